//! Hashes a tile in one pass over its bytes, with no allocation per feature.

use std::ops::Range;

use super::observer::NoObserver;
use super::scheme::Attributes;
use super::shape::Shaper;
use super::stream::{HashedGeometry, PlainStream, Stream};
use super::{FeatureParts, Hash, HashedFeature, HashedLayer, LayerParts, Observer, Order, Policy, TileHash};
use crate::base::feature::{Geometry, GeometryType, Value};
use crate::read::format::mvt::{self, Cause, DEFAULT_EXTENT, DEFAULT_VERSION, Fault, Feature, LayerField};

const KEY_SLOTS: usize = 4096;

pub(crate) struct Hasher<'p> {
    policy: &'p Policy,
    layers: Vec<HashedLayer>,
    keys: Vec<Hash>,
    values: Vec<Hash>,
    /// Where the current layer's features are in the tile.
    features: Vec<Range<usize>>,
    paint_order: Vec<Hash>,
    /// For each slot, the last feature that had a key falling in it. A second visit may be a repeated key.
    key_slots: Box<[u32; KEY_SLOTS]>,
    /// Numbers the features, for `key_slots`.
    serial: u32,
    sorted: Vec<Hash>,
    scratch: Vec<u8>,
    geometry: Geometry,
    shaper: Shaper,
}

/// The fields of a layer that stand once.
struct LayerHeader<'a> {
    name: &'a [u8],
    version: u32,
    extent: u32,
}

/// What a feature adds to its layer.
struct FeatureSummary {
    hash: Hash,
    vertices: u64,
}

/// Where `part`, which must be a slice of `whole`, lies in it.
#[inline(always)]
fn range_in(whole: &[u8], part: &[u8]) -> Range<usize> {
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
            paint_order: Vec::new(),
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

    pub fn tile(&mut self, tile: &[u8]) -> Result<TileHash, Fault> {
        self.observed_tile(tile, &mut NoObserver)
    }

    pub fn observed_tile(&mut self, tile: &[u8], observer: &mut impl Observer) -> Result<TileHash, Fault> {
        self.layers.clear();
        for layer in mvt::layers(tile) {
            let hashed = self.layer(tile, layer?, observer)?;
            self.layers.push(hashed);
        }
        self.sorted.clear();
        self.sorted.extend(self.layers.iter().map(|layer| layer.name_hash));
        let repeats_name = has_repeats(&mut self.sorted);
        let mut layers = Hash::default();
        for layer in &self.layers {
            if repeats_name { layers = layers.then(layer.hash) } else { layers += layer.hash }
        }
        Ok(TileHash::of(layers, repeats_name))
    }

    #[inline(always)]
    fn layer(&mut self, tile: &[u8], layer: &[u8], observer: &mut impl Observer) -> Result<HashedLayer, Fault> {
        let LayerHeader { name, version, extent } =
            self.read_fields(tile, layer, observer).map_err(|cause| cause.within(layer, None))?;
        observer.start_layer(name, extent, version);
        let order = self.policy.order(name);
        let is_chained = order == Order::Exact;
        let with_id = !self.policy.ignores_ids(name);
        let mut features = Hash::default();
        let mut vertices = 0;
        for index in 0..self.features.len() {
            let bytes = &tile[self.features[index].clone()];
            let feature = match self.plain_feature(tile, bytes, with_id, observer) {
                Some(feature) => feature,
                None => self.any_feature(bytes, with_id, observer).map_err(|cause| cause.within(layer, Some(index)))?,
            };
            if is_chained {
                features = features.then(feature.hash);
            } else {
                features += feature.hash;
            }
            vertices += feature.vertices;
        }
        self.paint_order.clear();
        if let Order::By(keys) = order {
            self.trace_paint_order(tile, keys);
        }
        let paint_order = self.paint_order.iter().fold(Hash::default(), |chain, value| chain.then(*value));
        let parts = LayerParts { name: Hash::of(name), features, version, extent, paint_order };
        let hashed = HashedLayer {
            name: range_in(tile, name),
            name_hash: parts.name,
            bytes: mvt::field_size(layer.len()),
            hash: parts.hash(),
            features: self.features.len() as u64,
            vertices,
        };
        observer.end_layer(&hashed, &parts, &self.paint_order);
        Ok(hashed)
    }

    /// Hashes a layer's keys and values, and notes where its features are.
    #[inline(always)]
    fn read_fields<'a>(
        &mut self,
        tile: &[u8],
        layer: &'a [u8],
        observer: &mut impl Observer,
    ) -> Result<LayerHeader<'a>, Cause> {
        self.keys.clear();
        self.values.clear();
        self.features.clear();
        let mut header = LayerHeader { name: &layer[..0], version: DEFAULT_VERSION, extent: DEFAULT_EXTENT };
        let mut fields = mvt::layer_fields(layer);
        loop {
            // Fields of one kind come together, and a loop for each kind is much quicker than one for all.
            while let Some(feature) = fields.short(LayerField::FEATURE) {
                self.features.push(range_in(tile, feature));
            }
            while let Some(key) = fields.short(LayerField::KEY) {
                self.add_key(tile, key, observer);
            }
            while let Some(value) = fields.short(LayerField::VALUE) {
                self.add_value(tile, value, observer)?;
            }
            let Some(field) = fields.next() else { return Ok(header) };
            match field? {
                LayerField::Feature(feature) => self.features.push(range_in(tile, feature)),
                LayerField::Value(value) => self.add_value(tile, value, observer)?,
                LayerField::Key(key) => self.add_key(tile, key, observer),
                LayerField::Name(name) => header.name = name,
                LayerField::Extent(extent) => header.extent = extent,
                LayerField::Version(version) => header.version = version,
            }
        }
    }

    #[inline(always)]
    fn add_key(&mut self, tile: &[u8], key: &[u8], observer: &mut impl Observer) {
        let hash = if self.policy.ignores_key(key) { Hash::IGNORED_KEY } else { Hash::key(key) };
        observer.key(range_in(tile, key), hash);
        self.keys.push(hash);
    }

    #[inline(always)]
    fn add_value(&mut self, tile: &[u8], message: &[u8], observer: &mut impl Observer) -> Result<(), Cause> {
        let range = range_in(tile, message);
        match *message {
            // Short strings and small numbers, which most values are.
            [0x0a, size @ ..0x80, ref text @ ..] if usize::from(size) == text.len() => {
                self.add_parsed_value(range, &Value::String(text.into()), observer)
            }
            [0x20, number @ ..0x80] => self.add_parsed_value(range, &Value::Int(number.into()), observer),
            _ => self.add_parsed_value(range, &self.policy.canonical_value(Value::parse(message)?), observer),
        }
        Ok(())
    }

    #[inline(always)]
    fn add_parsed_value(&mut self, range: Range<usize>, value: &Value<'_>, observer: &mut impl Observer) {
        let hash = Hash::value(value);
        observer.value(range, value, hash);
        self.values.push(hash);
    }

    /// The fast path, for a feature that is encoded as producers encode them.
    #[inline(always)]
    fn plain_feature(
        &mut self,
        tile: &[u8],
        bytes: &[u8],
        with_id: bool,
        observer: &mut impl Observer,
    ) -> Option<FeatureSummary> {
        let mvt::PlainFeature { id, kind, tags, geometry } = Feature::parse_plain(bytes)?;
        if self.policy.any_ring_start && kind == GeometryType::POLYGON {
            return None;
        }
        let stream = Stream { onward: &tile[range_in(tile, geometry).start..], size: geometry.len() };
        let HashedGeometry { hash: geometry_hash, vertices } = stream.hash(kind, &mut self.scratch)?;
        let attributes = self.attributes(tags).ok()?;
        let parts = FeatureParts { geometry: geometry_hash, attributes, id: id.filter(|_| with_id), kind };
        let hash = parts.hash();
        observer.feature(&HashedFeature { parts, hash, tags, geometry, plain: Some(PlainStream(stream)) });
        Some(FeatureSummary { hash, vertices })
    }

    /// The general path, which defines the hash and every refusal.
    #[inline(never)]
    fn any_feature(
        &mut self,
        bytes: &[u8],
        with_id: bool,
        observer: &mut impl Observer,
    ) -> Result<FeatureSummary, Cause> {
        let feature = Feature::parse(bytes)?;
        let attributes = self.attributes(&feature.tags)?;
        self.geometry.decode(&feature.geometry)?;
        let geometry = self.shaper.hash(&mut self.geometry, feature.kind(), self.policy);
        let parts = FeatureParts { geometry, attributes, id: feature.id.filter(|_| with_id), kind: feature.kind() };
        let hash = parts.hash();
        observer.feature(&HashedFeature { parts, hash, tags: &feature.tags, geometry: &feature.geometry, plain: None });
        Ok(FeatureSummary { hash, vertices: self.geometry.points.len() as u64 })
    }

    #[inline(always)]
    fn attributes(&mut self, tags: &[u8]) -> Result<Attributes, Cause> {
        self.serial = self.serial.wrapping_add(1);
        let mut sum = Hash::default();
        let mut may_repeat_key = false;
        for pair in mvt::tags(tags, &self.keys, &self.values) {
            let (&key, &value) = pair?;
            if key != Hash::IGNORED_KEY {
                sum += Hash::of_words([key.0, value.0]);
                let slot = &mut self.key_slots[(key.0 >> 1) as usize % KEY_SLOTS];
                may_repeat_key |= std::mem::replace(slot, self.serial) == self.serial;
            }
        }
        let chain = if may_repeat_key { self.chain_if_key_repeats(tags) } else { None };
        Ok(Attributes { hash: chain.unwrap_or(sum), repeats_key: chain.is_some() })
    }

    /// Viewers keep the last value of a repeated key, so then the order of attributes counts.
    #[cold]
    fn chain_if_key_repeats(&mut self, tags: &[u8]) -> Option<Hash> {
        let pairs =
            || mvt::tags(tags, &self.keys, &self.values).flatten().filter(|(key, _)| **key != Hash::IGNORED_KEY);
        self.sorted.clear();
        self.sorted.extend(pairs().map(|(key, _)| key));
        let attributes = pairs().map(|(key, value)| Hash::of_words([key.0, value.0]));
        has_repeats(&mut self.sorted).then(|| attributes.fold(Hash::default(), Hash::then))
    }

    /// Lists the values that each feature has for `keys`, 0 for none, unless the feature before it had the same.
    #[inline(never)]
    fn trace_paint_order(&mut self, tile: &[u8], keys: &[String]) {
        let wanted: Vec<Hash> = keys.iter().map(|key| Hash::key(key.as_bytes())).collect();
        let mut step = vec![Hash::default(); wanted.len()];
        for range in &self.features {
            let feature = Feature::parse(&tile[range.clone()]).expect("it has just been hashed");
            step.fill(Hash::default());
            for (key, value) in mvt::tags(&feature.tags, &self.keys, &self.values).flatten() {
                if let Some(index) = wanted.iter().position(|wanted| wanted == key) {
                    step[index] = *value;
                }
            }
            if !self.paint_order.ends_with(&step) {
                self.paint_order.extend(&step);
            }
        }
    }
}
