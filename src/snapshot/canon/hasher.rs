//! Hashes a tile in one pass over its bytes, with no allocation per feature.

use std::ops::Range;

use super::observer::NoObserver;
use super::scheme::AttributesHash;
use super::shape::Shaper;
use super::stream::{HashedGeometry, PlainStream, Stream};
use super::{FeatureParts, Hash, HashedFeature, HashedLayer, LayerParts, Observer, Order, Policy, TileHash};
use crate::base::feature::{Geometry, GeometryType, Value};
use crate::read::format::mvt::{self, Cause, DEFAULT_EXTENT, DEFAULT_VERSION, Fault, Feature, LayerField};

/// The size of the table that detects repeated keys. See `Hasher::key_slots`.
const KEY_SLOTS: usize = 4096;

/// Hashes tiles under one policy. It reuses its buffers from one tile to the next, so each thread should keep one.
pub(crate) struct Hasher<'p> {
    policy: &'p Policy,
    layers: Vec<HashedLayer>,
    /// The hashes of the current layer's keys, in the order of its table.
    keys: Vec<Hash>,
    /// The hashes of the current layer's values, in the order of its table.
    values: Vec<Hash>,
    /// The positions of the current layer's features in the tile.
    features: Vec<Range<usize>>,
    paint_order: Vec<Hash>,
    /// A cheap test for a feature that has the same key twice. A key's hash selects a slot, and the slot stores the
    /// `serial` of the last feature that used it. If a feature uses a slot twice, it may have a repeated key.
    key_slots: Box<[u32; KEY_SLOTS]>,
    /// The number of the current feature. Because it changes for each feature, `key_slots` never needs to be cleared.
    serial: u32,
    /// Working memory for finding repeated layer names and keys.
    sorted: Vec<Hash>,
    scratch: Vec<u8>,
    geometry: Geometry,
    shaper: Shaper,
}

/// The fields that a layer has only once.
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

/// Returns the position of `part` in `whole`. `part` must be a subslice of `whole`.
#[inline(always)]
fn range_in(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// Returns whether any two of the hashes are equal. It sorts the slice.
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

    /// Returns the layers of the tile that was hashed last, in wire order.
    pub fn layers(&self) -> &[HashedLayer] {
        &self.layers
    }

    pub fn tile(&mut self, tile: &[u8]) -> Result<TileHash, Fault> {
        self.observed_tile(tile, &mut NoObserver)
    }

    /// Hashes an uncompressed MVT tile, and reports its parts to `observer`.
    pub fn observed_tile(&mut self, tile: &[u8], observer: &mut impl Observer) -> Result<TileHash, Fault> {
        self.layers.clear();
        for layer in mvt::layers(tile) {
            let hashed = self.layer(tile, layer?, observer)?;
            self.layers.push(hashed);
        }
        self.sorted.clear();
        self.sorted.extend(self.layers.iter().map(|layer| layer.name_hash));
        let repeats_name = has_repeats(&mut self.sorted);
        // The order of layers matters only if two of them have the same name.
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

    /// Hashes a layer's keys and values, and records the positions of its features.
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
            // Fields of one kind usually follow each other. A loop for each kind is much faster than one loop for all.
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
            // Most values are short strings (tag 0x0a) or small integers (tag 0x20), so these skip the full parser.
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

    /// Hashes a feature on the fast path, which handles the encoding that tile generators normally write. For any
    /// other feature it returns `None` without calling the observer, and the caller must use `any_feature`.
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
        let id = if with_id { id } else { None };
        let parts = FeatureParts { geometry: geometry_hash, attributes, id, kind };
        let hash = parts.hash();
        observer.feature(&HashedFeature { parts, hash, tags, geometry, plain: Some(PlainStream(stream)) });
        Some(FeatureSummary { hash, vertices })
    }

    /// Hashes a feature on the general path. This path defines the hash, and it reports every error in a feature.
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
        let id = if with_id { feature.id } else { None };
        let parts = FeatureParts { geometry, attributes, id, kind: feature.kind() };
        let hash = parts.hash();
        observer.feature(&HashedFeature { parts, hash, tags: &feature.tags, geometry: &feature.geometry, plain: None });
        Ok(FeatureSummary { hash, vertices: self.geometry.points.len() as u64 })
    }

    /// Hashes the attributes of a feature, except those whose keys the policy ignores.
    #[inline(always)]
    fn attributes(&mut self, tags: &[u8]) -> Result<AttributesHash, Cause> {
        self.serial = self.serial.wrapping_add(1);
        let mut sum = Hash::default();
        let mut may_repeat_key = false;
        for pair in mvt::tags(tags, &self.keys, &self.values) {
            let (&key, &value) = pair?;
            if key != Hash::IGNORED_KEY {
                sum += Hash::of_words([key.0, value.0]);
                // The lowest bit of a key's hash is always set, so it is not used to select the slot.
                let slot = &mut self.key_slots[(key.0 >> 1) as usize % KEY_SLOTS];
                may_repeat_key |= std::mem::replace(slot, self.serial) == self.serial;
            }
        }
        let chain = if may_repeat_key { self.chain_if_key_repeats(tags) } else { None };
        Ok(AttributesHash { hash: chain.unwrap_or(sum), repeats_key: chain.is_some() })
    }

    /// Returns the chain of the attributes if a key really is repeated. Map viewers keep the last value of a repeated
    /// key, so in that case the order of the attributes matters.
    #[cold]
    fn chain_if_key_repeats(&mut self, tags: &[u8]) -> Option<Hash> {
        let pairs =
            || mvt::tags(tags, &self.keys, &self.values).flatten().filter(|(key, _)| **key != Hash::IGNORED_KEY);
        self.sorted.clear();
        self.sorted.extend(pairs().map(|(key, _)| key));
        let attributes = pairs().map(|(key, value)| Hash::of_words([key.0, value.0]));
        has_repeats(&mut self.sorted).then(|| attributes.fold(Hash::default(), Hash::then))
    }

    /// Appends the hashes of each feature's values for `keys` to `self.paint_order`. A missing value counts as 0. A
    /// feature is skipped if it has the same values as the feature before it.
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
