//! Counts one tile into its zoom's census while the tile is hashed.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::amounts::Measures;
use super::key::{MAX_VALUE_LENGTH, may_hold_categories, owned, type_index};
use super::name_table::Name;
use super::zoom::{GEOMETRY_TYPE_NAMES, geometry_type_index};
use super::{Amounts, LayerCensus, ZoomCensus};
use crate::canon::{
    Attributes, FeatureParts, Fingerprint, Hash, HashedFeature, HashedLayer, Hasher, LayerParts, Observer, Order,
    Policy, Scheme, TileHash, Weight,
};
use crate::feature::{Geometry, GeometryType, Value};
use crate::format::mvt::{self, Fault};
use crate::support::stats::add;
use crate::tile::Ids;

/// The tiles of one zoom that share a blob.
#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    weight: Weight,
    tiles: u64,
}

impl Uses {
    pub fn of(ids: &Ids) -> Self {
        Self { weight: Weight::of(ids), tiles: ids.end - ids.start }
    }

    pub fn add(&mut self, more: Self) {
        self.weight += more.weight;
        self.tiles += more.tiles;
    }
}

pub(super) struct CountedTile {
    pub hash: TileHash,
    /// What one such tile holds.
    pub layers: Vec<(Name, Amounts)>,
}

/// A row of a layer's table of keys.
struct TileKey {
    place: Range<usize>,
    hash: Hash,
    /// Its row in the census, once a feature has used it. An unused key is no content.
    row: std::cell::Cell<Option<usize>>,
}

/// A row of a layer's table of values.
struct TileValue {
    place: Range<usize>,
    hash: Hash,
    type_index: usize,
    is_short: bool,
}

/// Working memory that lasts from one tile to the next.
#[derive(Default)]
pub(super) struct Buffers {
    keys: Vec<TileKey>,
    values: Vec<TileValue>,
    geometry: Geometry,
    /// How many layers of each name the tile has had so far.
    occurrences: FxHashMap<Hash, u64>,
}

/// The sums over the layer that is being hashed.
#[derive(Default)]
struct OpenLayer {
    row: usize,
    /// How many layers of its name came before it in the tile.
    occurrence: u64,
    is_ordered: bool,
    features: u64,
    geometry_types: [u64; GEOMETRY_TYPE_NAMES.len()],
    measures: Measures,
    content: Hash,
    without_attributes: Hash,
    without_geometry: Hash,
}

struct AttributeCounter<'a> {
    tile: &'a [u8],
    /// How many tiles each attribute counts for.
    tiles: u64,
    policy: &'a Policy,
}

impl AttributeCounter<'_> {
    #[inline(always)]
    fn count(&self, key: &TileKey, value: &TileValue, place: Weight, layer: &mut LayerCensus) {
        let row = match key.row.get() {
            Some(row) => row,
            None => self.find_row(key, layer),
        };
        let census = layer.keys.at(row);
        add(&mut census.types[value.type_index], self.tiles, 1);
        census.holders.add_place(place);
        census.values.add(value.hash, place);
        if value.is_short {
            census.count_value(value.hash, self.tiles, || {
                let parsed = Value::parse(&self.tile[value.place.clone()]).expect("it has just been hashed");
                owned(self.policy.canonical_value(parsed))
            });
        }
    }

    fn find_row(&self, key: &TileKey, layer: &mut LayerCensus) -> usize {
        let name = &self.tile[key.place.clone()];
        let row = layer.keys.index_of(name);
        layer.keys.at(row).counts.take_if(|_| !may_hold_categories(name));
        key.row.set(Some(row));
        row
    }
}

struct TileCounter<'a> {
    tile: &'a [u8],
    uses: Uses,
    policy: &'a Policy,
    zoom: &'a mut ZoomCensus,
    buffers: &'a mut Buffers,
    layer: OpenLayer,
    amounts: Vec<(Name, Amounts)>,
}

impl TileCounter<'_> {
    /// Where the next feature stands, if that is content: in which layer of its name, and where in an ordered one.
    #[inline(always)]
    fn position(&self) -> Hash {
        let index = if self.layer.is_ordered { self.layer.features } else { 0 };
        Hash(u128::from(self.layer.occurrence) << 64 | u128::from(index))
    }

    /// `place` stands for the feature, without its attributes, in these tiles.
    #[inline(always)]
    fn count_attributes(&mut self, feature: &HashedFeature<'_>, place: Weight) {
        if feature.parts.attributes.repeats_key {
            return self.count_attributes_with_repeats(feature.tags, place);
        }
        let attributes = AttributeCounter { tile: self.tile, tiles: self.uses.tiles, policy: self.policy };
        let layer = self.zoom.layers.at(self.layer.row);
        for pair in mvt::tags(feature.tags, &self.buffers.keys, &self.buffers.values) {
            if let Ok((key, value)) = pair
                && key.hash != Hash::IGNORED_KEY
            {
                attributes.count(key, value, place, layer);
            }
        }
    }

    /// The order of such a feature's keys is content, and so is that of one key's values.
    #[cold]
    fn count_attributes_with_repeats(&mut self, tags: &[u8], place: Weight) {
        let attributes = AttributeCounter { tile: self.tile, tiles: self.uses.tiles, policy: self.policy };
        let layer = self.zoom.layers.at(self.layer.row);
        let all = mvt::tags(tags, &self.buffers.keys, &self.buffers.values).flatten();
        let pairs = all.filter(|(key, _)| key.hash != Hash::IGNORED_KEY).collect_vec();
        let mut earlier_uses: FxHashMap<Hash, u128> = FxHashMap::default();
        for (key, value) in &pairs {
            let turn = earlier_uses.entry(key.hash).or_default();
            let own_place = if *turn == 0 { place } else { place.tied_to(Hash::of_words([*turn])) };
            *turn += 1;
            attributes.count(key, value, own_place, layer);
        }
        layer.key_orders.add(pairs.iter().map(|(key, _)| &self.tile[key.place.clone()]), place);
    }

    #[inline(always)]
    fn measure(&mut self, feature: &HashedFeature<'_>) {
        let measures = &mut self.layer.measures;
        let geometry = &mut self.buffers.geometry;
        match (feature.parts.kind, feature.plain) {
            (GeometryType::LINE, Some(stream)) => measures.add_plain_line(stream),
            (GeometryType::POLYGON, Some(stream)) => measures.add_plain_polygon(stream),
            (GeometryType::LINE, None) => {
                geometry.decode(feature.geometry).expect("it has just been hashed");
                measures.add_line(geometry);
            }
            (GeometryType::POLYGON, None) => {
                geometry.decode(feature.geometry).expect("it has just been hashed");
                measures.add_polygon(geometry);
            }
            _ => {}
        }
    }
}

/// The chain of `ordered_by` steps under each non-empty subset of its `keys` keys.
fn subset_chains(steps: &[Hash], keys: usize) -> Vec<Hash> {
    let chain = |mask: usize| {
        let is_kept = |(index, _): &(usize, &Hash)| mask >> index & 1 == 1;
        let project = |step: &[Hash]| {
            step.iter().enumerate().filter(is_kept).fold(Hash::default(), |chain, (_, value)| chain.then(*value))
        };
        steps.chunks(keys).map(project).dedup().fold(Hash::default(), Hash::then)
    };
    (1..1 << keys).map(chain).collect()
}

impl Observer for TileCounter<'_> {
    #[inline(always)]
    fn key(&mut self, place: Range<usize>, hash: Hash) {
        self.buffers.keys.push(TileKey { place, hash, row: None.into() });
    }

    #[inline(always)]
    fn value(&mut self, place: Range<usize>, value: &Value<'_>, hash: Hash) {
        let is_short = match value {
            Value::String(text) => text.len() <= MAX_VALUE_LENGTH,
            Value::Irregular(_) => false,
            _ => true,
        };
        self.buffers.values.push(TileValue { place, hash, type_index: type_index(value), is_short });
    }

    fn start_layer(&mut self, name: &[u8]) {
        self.zoom.layers.keep_small();
        let occurrences = self.buffers.occurrences.entry(Hash::of(name)).or_default();
        self.layer = OpenLayer {
            row: self.zoom.layers.index_of(name),
            occurrence: *occurrences,
            is_ordered: self.policy.is_ordered(name),
            ..OpenLayer::default()
        };
        *occurrences += 1;
    }

    #[inline(always)]
    fn feature(&mut self, feature: &HashedFeature<'_>) {
        // The position takes the place of the part that is left out.
        let position = self.position();
        let attributes = Attributes { hash: position, repeats_key: false };
        let without_attributes = Scheme::Two.feature(&FeatureParts { attributes, ..feature.parts });
        self.layer.without_attributes += without_attributes;
        self.layer.without_geometry += Scheme::Two.feature(&FeatureParts { geometry: position, ..feature.parts });
        self.layer.content += feature.hash;
        self.layer.features += 1;
        self.layer.geometry_types[geometry_type_index(feature.parts.kind)] += 1;
        self.count_attributes(feature, self.uses.weight.tied_to(without_attributes));
        self.measure(feature);
    }

    fn end_layer(&mut self, hashed: &HashedLayer, parts: &LayerParts, paint_order: &[Hash]) {
        let Uses { weight, tiles } = self.uses;
        let open = &self.layer;
        let amounts = open.measures.amounts(open.features, parts.extent);
        self.amounts.push((self.zoom.layers.name_at(open.row).clone(), amounts));
        let census = self.zoom.layers.at(open.row);
        add(&mut census.tiles, u64::from(open.occurrence == 0), tiles);
        census.amounts.add(amounts, tiles);
        for (sum, count) in census.geometry_types.iter_mut().zip(open.geometry_types) {
            add(sum, count, tiles);
        }
        add(&mut census.vertices, hashed.vertices, tiles);
        census.version = census.version.max(parts.version);
        census.extent = census.extent.max(parts.extent);
        let member = |features: Hash| Hash::of_words([features.0, parts.header(), open.occurrence.into()]);
        census.content.add(member(open.content), weight);
        census.without_attributes.add(member(open.without_attributes), weight);
        census.without_geometry.add(member(open.without_geometry), weight);
        let chains = match self.policy.order(&self.tile[hashed.name.clone()]) {
            Order::Any => Vec::new(),
            Order::Exact => vec![parts.features],
            Order::By(keys) => subset_chains(paint_order, keys.len()),
        };
        census.paint_orders.resize(chains.len(), Fingerprint::default());
        for (sum, chain) in census.paint_orders.iter_mut().zip(chains) {
            sum.add(member(chain), weight);
        }
        census.keys.keep_small();
        self.buffers.keys.clear();
        self.buffers.values.clear();
    }
}

/// One thread's means of counting tiles.
pub(super) struct Counter<'p> {
    hasher: Hasher<'p>,
    policy: &'p Policy,
    buffers: Buffers,
}

impl<'p> Counter<'p> {
    pub fn new(hasher: Hasher<'p>, policy: &'p Policy) -> Self {
        Self { hasher, policy, buffers: Buffers::default() }
    }

    /// After a fault, `zoom` is of no use.
    pub fn count(&mut self, tile: &[u8], uses: Uses, zoom: &mut ZoomCensus) -> Result<CountedTile, Fault> {
        self.buffers.keys.clear();
        self.buffers.values.clear();
        self.buffers.occurrences.clear();
        let buffers = &mut self.buffers;
        let mut counter = TileCounter {
            tile,
            uses,
            policy: self.policy,
            zoom,
            buffers,
            layer: OpenLayer::default(),
            amounts: Vec::new(),
        };
        let hash = self.hasher.observed_tile(tile, &mut counter)?;
        let layers = counter.amounts;
        zoom.presence.add_place(uses.weight);
        if layers.is_empty() {
            zoom.empty_tiles += uses.tiles;
            zoom.empty_places.add_place(uses.weight);
        }
        if self.buffers.occurrences.len() < layers.len() {
            zoom.layer_orders.add(layers.iter().map(|(name, _)| &**name), uses.weight);
        }
        Ok(CountedTile { hash, layers })
    }
}
