//! Writes features in MVT's encoding, losing and changing nothing.

use rustc_hash::FxHashMap;

use super::LayerField;
use super::wire::{write_bytes, write_number};
use crate::base::feature::{Geometry, GeometryType, Value};
use crate::base::support::varint;

const VERSION: u64 = 2;

/// The table of a layer's keys or values. It maps the bytes of each row to its index.
#[derive(Default)]
struct IndexTable(FxHashMap<Box<[u8]>, u64>);

impl IndexTable {
    /// Returns the index of a row. A new row is also appended to `layer`, with the field number `field`.
    fn index(&mut self, row: &[u8], field: u8, layer: &mut Vec<u8>) -> u64 {
        if let Some(&index) = self.0.get(row) {
            return index;
        }
        let index = self.0.len() as u64;
        self.0.insert(row.into(), index);
        write_bytes(field, row, layer);
        index
    }
}

/// Writes one layer, feature by feature.
#[derive(Default)]
pub(in crate::read::format) struct LayerEncoder {
    /// The layer's own fields and its tables, which go before the features.
    head: Vec<u8>,
    features: Vec<u8>,
    keys: IndexTable,
    values: IndexTable,
    // The remaining fields are buffers that are reused for each feature.
    feature: Vec<u8>,
    packed: Vec<u8>,
    value: Vec<u8>,
}

impl LayerEncoder {
    pub fn new(name: &str, extent: u32) -> Self {
        let mut encoder = Self::default();
        // In a layer, field 15 is the version, field 1 is the name, and field 5 is the extent.
        write_number(15, VERSION, &mut encoder.head);
        write_bytes(1, name.as_bytes(), &mut encoder.head);
        write_number(5, extent.into(), &mut encoder.head);
        encoder
    }

    /// Returns the number of bytes that the layer has so far.
    pub fn size(&self) -> usize {
        self.head.len() + self.features.len()
    }

    /// Appends a feature. Its fields are 1 for the id, 2 for the tags, 3 for the type and 4 for the geometry.
    pub fn add<'a>(
        &mut self,
        id: Option<u64>,
        kind: GeometryType,
        geometry: &Geometry,
        attributes: impl Iterator<Item = (&'a str, Value<'a>)>,
    ) -> Result<(), String> {
        self.feature.clear();
        if let Some(id) = id {
            write_number(1, id, &mut self.feature);
        }

        self.packed.clear();
        for (key, value) in attributes {
            self.value.clear();
            value.write(&mut self.value);
            varint::write(self.keys.index(key.as_bytes(), LayerField::KEY, &mut self.head), &mut self.packed);
            varint::write(self.values.index(&self.value, LayerField::VALUE, &mut self.head), &mut self.packed);
        }
        write_bytes(2, &self.packed, &mut self.feature);
        write_number(3, kind.0, &mut self.feature);

        self.packed.clear();
        if !geometry.encode(&mut self.packed) {
            return Err("two neighbouring vertices are over 2^31 units apart".into());
        }
        write_bytes(4, &self.packed, &mut self.feature);
        write_bytes(LayerField::FEATURE, &self.feature, &mut self.features);
        Ok(())
    }

    /// Appends the layer to a tile.
    pub fn finish(mut self, tile: &mut Vec<u8>) {
        self.head.append(&mut self.features);
        write_bytes(3, &self.head, tile);
    }
}
