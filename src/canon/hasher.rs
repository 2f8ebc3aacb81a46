//! Hashes a tile in one pass over its bytes, with no allocation per feature.

use std::ops::Range;

use super::shape::Shaper;
use super::stream::Stream;
use super::{Hash, Policy};
use crate::feature::{Geometry, GeometryType, Value};
use crate::format::mvt::{self, Cause, DEFAULT_EXTENT, DEFAULT_VERSION, Fault, Feature, LayerField};

const KEY_SLOTS: usize = 4096;

/// What the hasher learnt of one layer.
#[derive(Clone, Debug)]
pub(crate) struct HashedLayer {
    /// Where its name is in the tile.
    pub name: Range<usize>,
    pub name_hash: Hash,
    pub hash: Hash,
    pub features: u64,
    pub vertices: u64,
}

pub(crate) struct Hasher<'p> {
    policy: &'p Policy,
    layers: Vec<HashedLayer>,
    /// An ignored key has the hash 0, so it weighs nothing in a sum.
    keys: Vec<Hash>,
    values: Vec<Hash>,
    features: Vec<Range<usize>>,
    /// For each slot, the last feature that had a key falling in it. A second visit may be a duplicate key.
    key_slots: Box<[u32; KEY_SLOTS]>,
    serial: u32,
    sorted: Vec<Hash>,
    scratch: Vec<u8>,
    geometry: Geometry,
    shaper: Shaper,
}

/// Where `part`, which must be a slice of `whole`, lies in it.
#[inline(always)]
fn place(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

fn has_repeats(hashes: &mut [Hash]) -> bool {
    hashes.sort_unstable();
    hashes.windows(2).any(|pair| pair[0] == pair[1])
}

impl<'p> Hasher<'p> {
    pub fn new(policy: &'p Policy) -> Self {
        Self {
            policy,
            layers: Vec::new(),
            keys: Vec::new(),
            values: Vec::new(),
            features: Vec::new(),
            key_slots: Box::new([0; KEY_SLOTS]),
            serial: 0,
            sorted: Vec::new(),
            scratch: Vec::new(),
            geometry: Geometry::default(),
            shaper: Shaper::default(),
        }
    }

    /// The layers of the tile that was hashed last, in wire order.
    pub fn layers(&self) -> &[HashedLayer] {
        &self.layers
    }

    pub fn tile(&mut self, tile: &[u8]) -> Result<Hash, Fault> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: the processor has just been found to have these features.
            return unsafe { self.tile_with_bit_instructions(tile) };
        }
        self.tile_anywhere(tile)
    }

    /// The same code, compiled for processors that can count and shift bits in one step.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn tile_with_bit_instructions(&mut self, tile: &[u8]) -> Result<Hash, Fault> {
        self.tile_anywhere(tile)
    }

    #[inline(always)]
    pub(super) fn tile_anywhere(&mut self, tile: &[u8]) -> Result<Hash, Fault> {
        self.layers.clear();
        for layer in mvt::layers(tile) {
            let summary = self.layer(tile, layer?)?;
            self.layers.push(summary);
        }
        self.sorted.clear();
        self.sorted.extend(self.layers.iter().map(|layer| layer.name_hash));
        let in_order = has_repeats(&mut self.sorted);
        let mut all = Hash::default();
        for layer in &self.layers {
            if in_order { all = all.then(layer.hash) } else { all += layer.hash }
        }
        Ok(Hash::tile(all))
    }

    #[inline(always)]
    fn layer(&mut self, tile: &[u8], layer: &[u8]) -> Result<HashedLayer, Fault> {
        self.keys.clear();
        self.values.clear();
        self.features.clear();
        let policy = self.policy;
        let placed = |cause: Cause| cause.within(layer, None);
        let mut name = &layer[..0];
        let mut version = DEFAULT_VERSION;
        let mut extent = DEFAULT_EXTENT;
        let mut fields = mvt::layer_fields(layer);
        loop {
            // Fields of one kind come together, and a loop for each kind is much quicker than one for all.
            while let Some(feature) = fields.short(LayerField::FEATURE) {
                self.features.push(place(tile, feature));
            }
            while let Some(key) = fields.short(LayerField::KEY) {
                self.add_key(key);
            }
            while let Some(value) = fields.short(LayerField::VALUE) {
                self.add_value(value).map_err(placed)?;
            }
            let Some(field) = fields.next() else { break };
            match field.map_err(placed)? {
                LayerField::Feature(feature) => self.features.push(place(tile, feature)),
                LayerField::Value(value) => self.add_value(value).map_err(placed)?,
                LayerField::Key(key) => self.add_key(key),
                LayerField::Name(text) => name = text,
                LayerField::Extent(number) => extent = number,
                LayerField::Version(number) => version = number,
            }
        }
        let ordered = policy.is_ordered(name);
        let with_ids = !policy.ignores_ids(name);
        let mut all = Hash::default();
        let mut vertices = 0;
        for index in 0..self.features.len() {
            let bytes = &tile[self.features[index].clone()];
            let feature =
                self.quick_feature(tile, bytes, with_ids).map_or_else(|| self.any_feature(bytes, with_ids), Ok);
            let (hash, count) = feature.map_err(|cause| cause.within(layer, Some(index)))?;
            if ordered {
                all = all.then(hash)
            } else {
                all += hash
            }
            vertices += count;
        }
        let name_hash = Hash::of(name);
        let hash = Hash::layer(name_hash, all, version, extent);
        Ok(HashedLayer { name: place(tile, name), name_hash, hash, features: self.features.len() as u64, vertices })
    }

    #[inline(always)]
    fn add_key(&mut self, key: &[u8]) {
        self.keys.push(if self.policy.ignores_key(key) { Hash(0) } else { Hash::key(key) });
    }

    #[inline(always)]
    fn add_value(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.values.push(match *bytes {
            // Short strings and small numbers, which most values are.
            [0x0a, size @ ..0x80, ref text @ ..] if usize::from(size) == text.len() => {
                Hash::value(&Value::String(text.into()))
            }
            [0x20, number @ ..0x80] => Hash::value(&Value::Int(number.into())),
            _ if self.policy.numbers_by_value => Hash::value(&Value::parse(bytes)?.by_value()),
            _ => Hash::value(&Value::parse(bytes)?),
        });
        Ok(())
    }

    /// The hash and vertex count of a feature that is encoded as producers encode them.
    #[inline(always)]
    fn quick_feature(&mut self, tile: &[u8], bytes: &[u8], with_id: bool) -> Option<(Hash, u64)> {
        let (id, kind, tags, geometry) = Feature::parse_plain(bytes)?;
        if self.policy.any_ring_start && kind == GeometryType::POLYGON {
            return None;
        }
        let stream = Stream { onward: &tile[place(tile, geometry).start..], size: geometry.len() };
        let (geometry, vertices) = stream.hash(kind, &mut self.scratch)?;
        Some((Hash::feature(geometry, self.attributes(tags).ok()?, id.filter(|_| with_id), kind), vertices))
    }

    /// The plain path, which defines the hash and every refusal.
    #[inline(never)]
    fn any_feature(&mut self, bytes: &[u8], with_id: bool) -> Result<(Hash, u64), Cause> {
        let feature = Feature::parse(bytes)?;
        let attributes = self.attributes(&feature.tags)?;
        self.geometry.decode(&feature.geometry)?;
        let geometry = self.shaper.hash(&mut self.geometry, feature.kind(), self.policy);
        let hash = Hash::feature(geometry, attributes, feature.id.filter(|_| with_id), feature.kind());
        Ok((hash, self.geometry.points.len() as u64))
    }

    #[inline(always)]
    fn attributes(&mut self, tags: &[u8]) -> Result<Hash, Cause> {
        self.serial = self.serial.wrapping_add(1);
        let mut sum = Hash::default();
        let mut suspect = false;
        for pair in mvt::tags(tags, &self.keys, &self.values) {
            let (&key, &value) = pair?;
            sum += key * value;
            suspect |=
                std::mem::replace(&mut self.key_slots[(key.0 >> 1) as usize % KEY_SLOTS], self.serial) == self.serial;
        }
        Ok(if suspect { self.attributes_in_order(tags).unwrap_or(sum) } else { sum })
    }

    /// The hash of attributes that have a duplicate key. Viewers keep the last, so their order counts.
    #[cold]
    fn attributes_in_order(&mut self, tags: &[u8]) -> Option<Hash> {
        let pairs = || mvt::tags(tags, &self.keys, &self.values).flatten().filter(|(key, _)| key.0 != 0);
        self.sorted.clear();
        self.sorted.extend(pairs().map(|(key, _)| key));
        has_repeats(&mut self.sorted)
            .then(|| pairs().fold(Hash::default(), |all, (&key, &value)| all.then(key * value)))
    }
}
