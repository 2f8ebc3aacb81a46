//! Keeps the footprints of one zoom until the next two have been read: in memory while they are few, then on disk.
//!
//! Each run is one record of 64-bit words: its start, its end and its number of layers, and then nine words for each
//! layer. A run that covers nothing has no record.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;

use super::footprint::{Blocks, Footprint, LayerFootprint};
use super::layer_table::LayerId;

const MAX_BYTES_IN_MEMORY: usize = 4 << 20;
const BUFFER_BYTES: usize = 64 << 10;
/// A record has this in place of the number of layers if its tiles cannot be decoded.
const UNKNOWN: u64 = u64::MAX;

/// Positions along the Hilbert curve of one zoom, from 0.
pub(super) type Positions = Range<u64>;

pub(super) struct SpoolWriter(BufWriter<SpooledTempFile>);

impl Default for SpoolWriter {
    fn default() -> Self {
        Self(BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new(MAX_BYTES_IN_MEMORY)))
    }
}

impl SpoolWriter {
    /// Appends a run. Runs must come in order. The samples along the sides are not kept.
    pub fn add(&mut self, positions: Positions, footprint: &Footprint) -> io::Result<()> {
        if !footprint.is_unknown && footprint.layers.is_empty() {
            return Ok(());
        }
        if footprint.is_unknown {
            return self.write([positions.start, positions.end, UNKNOWN]);
        }
        self.write([positions.start, positions.end, footprint.layers.len() as u64])?;
        for layer in &footprint.layers {
            self.write([layer.layer.0.into()])?;
            self.write(layer.quarters.map(|blocks| blocks.full))?;
            self.write(layer.quarters.map(|blocks| blocks.touched))?;
        }
        Ok(())
    }

    fn write<const N: usize>(&mut self, words: [u64; N]) -> io::Result<()> {
        self.0.write_all(words.map(u64::to_ne_bytes).as_flattened())
    }

    pub fn finish(self) -> io::Result<SpoolReader> {
        let mut reader = SpoolReader::over(self.0.into_inner()?);
        reader.rewind()?;
        Ok(reader)
    }
}

pub(super) struct SpoolReader {
    file: BufReader<SpooledTempFile>,
    /// The positions of the record that was read last. `footprint` is the footprint in that record.
    positions: Positions,
    footprint: Footprint,
    /// An empty footprint, for the positions that no record covers.
    absent: Footprint,
}

impl Default for SpoolReader {
    fn default() -> Self {
        Self::over(SpooledTempFile::new(0))
    }
}

/// The footprint of all tiles from the requested position up to `end`.
pub(super) struct Span<'a> {
    pub footprint: &'a Footprint,
    pub end: u64,
}

impl SpoolReader {
    fn over(file: SpooledTempFile) -> Self {
        let file = BufReader::with_capacity(BUFFER_BYTES, file);
        Self { file, positions: 0..0, footprint: Footprint::default(), absent: Footprint::default() }
    }

    pub fn rewind(&mut self) -> io::Result<()> {
        self.positions = 0..0;
        self.file.rewind()
    }

    /// Returns the span that contains a position. Positions must be requested in ascending order.
    pub fn at(&mut self, position: u64) -> io::Result<Span<'_>> {
        while self.positions.end <= position {
            self.read_record()?;
        }
        Ok(if position < self.positions.start {
            Span { footprint: &self.absent, end: self.positions.start }
        } else {
            Span { footprint: &self.footprint, end: self.positions.end }
        })
    }

    fn read_record(&mut self) -> io::Result<()> {
        if self.file.fill_buf()?.is_empty() {
            self.positions = u64::MAX..u64::MAX;
            return Ok(());
        }
        let [start, end, layers] = self.read()?;
        self.positions = start..end;
        self.footprint.is_unknown = layers == UNKNOWN;
        self.footprint.layers.clear();
        if self.footprint.is_unknown {
            return Ok(());
        }
        for _ in 0..layers {
            let [id] = self.read()?;
            let full: [u64; 4] = self.read()?;
            let touched: [u64; 4] = self.read()?;
            let quarters = std::array::from_fn(|index| Blocks { full: full[index], touched: touched[index] });
            let layer = LayerId(id as u32);
            self.footprint.layers.push(LayerFootprint { layer, sides: Default::default(), quarters });
        }
        Ok(())
    }

    fn read<const N: usize>(&mut self) -> io::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.file.read_exact(words.as_flattened_mut())?;
        Ok(words.map(u64::from_ne_bytes))
    }
}
