//! One thread's access to an archive's blobs.

use super::mbtiles::Mbtiles;
use super::{Archive, Blob, Container, Entry, Inflater, Limit};
use crate::support::error::{At, Result};
use crate::support::platform;

/// Stored bytes, fetched a batch at a time where blobs are neighbours in a file.
struct Window<'a> {
    archive: &'a Archive,
    connection: Option<rusqlite::Connection>,
    bytes: Vec<u8>,
    /// The stretch of the file that `bytes` starts with.
    held: std::ops::Range<u64>,
    /// The stretch that the caller is about to ask for, blob by blob.
    expected: std::ops::Range<u64>,
}

impl Window<'_> {
    fn stored(&mut self, blob: &Blob) -> Result<&[u8]> {
        let file = match &self.archive.container {
            Container::Pmtiles(archive) => &archive.file,
            Container::Mbtiles(Mbtiles { copies: Some(copies), .. }) => copies,
            Container::Mbtiles(archive) => {
                let connection = self.connection.take().map_or_else(|| archive.connect(), Ok)?;
                archive.fetch(self.connection.insert(connection), blob, &mut self.bytes)?;
                return Ok(&self.bytes);
            }
            Container::Folder(folder) => {
                let (_, spellings) = self.archive.index()?.expect("a folder is indexed");
                folder.fetch(spellings, blob, &mut self.bytes)?;
                return Ok(&self.bytes);
            }
            Container::Single(_, bytes) => return Ok(bytes),
        };
        let wanted = blob.at..blob.at + u64::from(blob.size);
        if wanted.start < self.held.start || wanted.end > self.held.end {
            let end =
                if self.expected.contains(&wanted.start) { self.expected.end.max(wanted.end) } else { wanted.end };
            let size = (end - wanted.start) as usize;
            if self.bytes.len() < size {
                self.bytes.resize(size, 0);
            }
            self.held = 0..0;
            platform::read_exact_at(file, &mut self.bytes[..size], wanted.start).at(&self.archive.path)?;
            self.held = wanted.start..end;
        }
        Ok(&self.bytes[(wanted.start - self.held.start) as usize..][..blob.size as usize])
    }
}

pub(crate) struct Reader<'a> {
    window: Window<'a>,
    inflater: Inflater,
}

/// A blob that has been read but not yet decompressed.
pub(crate) struct Stored<'r> {
    pub bytes: &'r [u8],
    archive: &'r Archive,
    inflater: &'r mut Inflater,
}

impl<'r> Stored<'r> {
    /// An error says what is wrong with the blob.
    pub fn inflate(self) -> Result<&'r [u8], String> {
        let tile = self.inflater.inflate(self.archive.compression_of(self.bytes), self.bytes, Limit::TILE);
        tile.map_err(|cause| format!("the blob {cause}"))
    }

    /// The kind of image that the blob is, if it is one.
    fn raster_type(&self) -> Option<&'static str> {
        let signatures: [(&[u8], &str); 3] = [(b"\x89PNG", "PNG"), (b"\xff\xd8\xff", "JPEG"), (b"RIFF", "WebP")];
        let undeclared = self.archive.declared_compression().is_none();
        signatures.into_iter().find(|(start, _)| undeclared && self.bytes.starts_with(start)).map(|(_, name)| name)
    }
}

impl<'a> Reader<'a> {
    pub fn new(archive: &'a Archive) -> Self {
        let window = Window { archive, connection: None, bytes: Vec::new(), held: 0..0, expected: 0..0 };
        Self { window, inflater: Inflater::new() }
    }

    /// Announces the blobs that will be asked for next. If they lie close together, one read fetches them all.
    pub fn expect(&mut self, blobs: impl Iterator<Item = Blob>) {
        let mut start = u64::MAX;
        let mut end = 0;
        let mut total = 0;
        for blob in blobs {
            start = start.min(blob.at);
            end = end.max(blob.at + u64::from(blob.size));
            total = total + u64::from(blob.size);
        }
        self.window.expected = if end.saturating_sub(start) <= 2 * total { start..end } else { 0..0 };
    }

    pub fn read(&mut self, entry: &Entry) -> Result<Stored<'_>> {
        let archive = self.window.archive;
        let stored = Stored { bytes: self.window.stored(&entry.blob)?, archive, inflater: &mut self.inflater };
        match stored.raster_type() {
            Some(name) => {
                Err(archive
                    .tile_refusal(entry, format!("the tile type is {name}; only MVT vector tiles are supported")))
            }
            None => Ok(stored),
        }
    }

    pub fn stored(&mut self, entry: &Entry) -> Result<&[u8]> {
        self.read(entry).map(|stored| stored.bytes)
    }

    /// The decompressed tile.
    pub fn tile(&mut self, entry: &Entry) -> Result<&[u8]> {
        let archive = self.window.archive;
        self.read(entry)?.inflate().map_err(|cause| archive.tile_refusal(entry, cause))
    }
}
