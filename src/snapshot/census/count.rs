//! Counts one tile into its zoom's census while the tile is hashed.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::attributes::{AttributeCounter, AttributeTarget, Share};
use super::headings::{GROUPS, LineSums, TileWeights};
use super::key::{MAX_VALUE_LENGTH, type_index};
use super::labels::{is_name_key, is_translation_key};
use super::measure::{MeasuredGeometry, Ruler};
use super::name_table::Name;
use super::paint::{PaintCounter, PaintedFeature};
use super::pick::Picker;
use super::regions_builder::key_mark;
use super::sample::SHAPE_SKETCH_SIZE;
use super::tables::{Tables, TileKey, TileValue, short_hash};
use super::zoom::{GEOMETRY_TYPE_NAMES, LayerMarks, geometry_type_index};
use super::{Amounts, IsRepeated, PaintPlan, ZoomCensus};
use crate::base::feature::{Geometry, GeometryType, Value};
use crate::base::support::stats::add;
use crate::base::support::text::ungarbled;
use crate::base::tile::{Ids, zoom_of};
use crate::read::format::mvt::{self, Fault};
use crate::snapshot::canon::{
    AttributesHash, FeatureParts, Fingerprint, Hash, HashedFeature, HashedLayer, Hasher, LayerParts, Mark, Observer,
    Order, Policy, TileHash, Weight,
};

/// The tiles of one zoom that share a blob. The blob is counted once, and the result is scaled by these figures.
#[derive(Clone, Copy)]
pub(super) struct Uses {
    /// The weight of these tiles in every fingerprint.
    weight: Weight,
    heading_weights: TileWeights,
    tiles: u64,
    /// The id of the first of these tiles. Samples record it as the place of a feature.
    first_id: u64,
}

impl Uses {
    pub fn of(ids: &Ids) -> Self {
        Self {
            weight: Weight::of(ids),
            heading_weights: TileWeights::of(ids),
            tiles: ids.end - ids.start,
            first_id: ids.start,
        }
    }

    /// Adds tiles whose ids come after those of `self`.
    pub fn add(&mut self, later: Self) {
        self.weight += later.weight;
        self.heading_weights.add(later.heading_weights);
        self.tiles += later.tiles;
    }
}

/// The amounts of each layer of a tile. They are stored inline, because most tiles of a planet have only one or two
/// layers, and a heap allocation would be freed by a different thread than the one that made it.
type LayerAmounts = SmallVec<[(Name, Amounts); 2]>;

/// Pairs of a [`key_mark`] and the number of features that have that key.
type KeyHolders = SmallVec<[(u64, u64); 2]>;

/// The results for one blob that the trees and the regions need.
pub(super) struct CountedTile {
    pub hash: TileHash,
    /// The amounts of each layer in a single tile with this blob.
    pub layers: LayerAmounts,
    /// The number of features that have each key. Keys for translated names, such as `name:de`, are left out.
    pub keys: KeyHolders,
}

/// Working memory that is reused from one tile to the next.
#[derive(Default)]
pub(super) struct Buffers {
    tables: Tables,
    attributes: AttributeCounter,
    geometry: Geometry,
    /// The heading sums of the current layer's lines.
    headings: [LineSums; GROUPS],
    /// A hash of the geometry of each point feature of the current layer that lies inside the tile.
    spots: Vec<u64>,
    /// The shapes of the current layer that its sketch has admitted. A shape that is added twice is a repeated shape.
    sampled_shapes: FxHashSet<u64>,
    /// The entries for [`CountedTile::keys`] from the layers that are finished.
    key_holders: Vec<(u64, u64)>,
    /// The number of layers with each name that the tile has had so far, by the hash of the name.
    occurrences: FxHashMap<Hash, u64>,
}

/// The running sums for the layer that is being hashed.
#[derive(Default)]
struct OpenLayer {
    /// The layer's row in [`ZoomCensus::layers`].
    row: usize,
    name_hash: Hash,
    /// The number of earlier layers in the tile that have the same name.
    occurrence: u64,
    is_ordered: bool,
    /// Whether any point of this layer can enter the sample of labels. It is `None` until the first point is found.
    may_have_labels: Option<bool>,
    extent: u32,
    /// A hash of the layer's extent, version and `occurrence`.
    header: Mark,
    /// The amounts so far in one tile. Its number of features is also the index of the next feature.
    inside_tile: Amounts,
    feature_sum: Mark,
    geometry_types: [u64; GEOMETRY_TYPE_NAMES.len()],
    ruler: Ruler,
    /// This field and the next two are the sums for the fingerprints of the same names in `LayerCensus`.
    content: Hash,
    without_attributes: Hash,
    without_geometry: Hash,
    marks: LayerMarks,
}

/// The observer that counts one tile.
struct TileCounter<'a, 'p> {
    tile: &'a [u8],
    uses: Uses,
    policy: &'a Policy,
    zoom: &'a mut ZoomCensus,
    buffers: &'a mut Buffers,
    paint_counters: &'a mut [PaintCounter<'p>],
    layer: OpenLayer,
    amounts: LayerAmounts,
}

impl TileCounter<'_, '_> {
    /// Returns the position of the next feature, as far as it is part of the tile's content. The high half says which
    /// of the layers with this name the feature is in. The low half is its index if the layer is ordered, and 0 if not.
    #[inline(always)]
    fn position(&self) -> Hash {
        let index = if self.layer.is_ordered { self.layer.inside_tile.features } else { 0 };
        Hash(u128::from(self.layer.occurrence) << 64 | u128::from(index))
    }

    #[inline(always)]
    fn count_attributes(&mut self, feature: &HashedFeature<'_>, share: &Share) {
        if feature.parts.attributes.repeats_key {
            return self.count_attributes_with_repeats(feature.tags, share);
        }
        let Buffers { tables, attributes, .. } = &mut *self.buffers;
        let layer = self.zoom.layers.at(self.layer.row);
        let mut target = AttributeTarget { tile: self.tile, policy: self.policy, tables, layer };
        // This loop does not use `Tables::attributes`, because that would cost a function call for each tag.
        for pair in mvt::tags(feature.tags, &tables.keys, &tables.values) {
            if let Ok((key, value)) = pair
                && key.hash != Hash::IGNORED_KEY
            {
                attributes.add_tag([key.index, value.index], share, &mut target);
            }
        }
    }

    /// Counts the attributes of a feature that has some key twice. For such a feature, the order of the keys matters,
    /// and so does the order of one key's values.
    #[cold]
    fn count_attributes_with_repeats(&mut self, tags: &[u8], share: &Share) {
        let identity = share.identity;
        let Buffers { tables, attributes, .. } = &mut *self.buffers;
        let layer = self.zoom.layers.at(self.layer.row);
        let mut target = AttributeTarget { tile: self.tile, policy: self.policy, tables, layer };
        let pairs = tables.attributes(tags).collect_vec();
        let mut earlier_uses: FxHashMap<Hash, u128> = FxHashMap::default();
        for (key, value) in &pairs {
            // Each repeat of a key is tied to its number, so that swapping two of its values changes the fingerprint.
            let turn = earlier_uses.entry(key.hash).or_default();
            let own_identity = if *turn == 0 { identity } else { identity.tied_to(Hash::of_words([*turn])) };
            *turn += 1;
            attributes.add_tag([key.index, value.index], &Share { identity: own_identity, ..*share }, &mut target);
        }
        target.layer.key_orders.add(pairs.iter().map(|(key, _)| &self.tile[key.range.clone()]), identity);
    }

    /// Adds a feature to the layer's marks. `rest` is a hash of everything in the feature except its coordinates.
    #[inline(always)]
    fn add_marks(&mut self, parts: &FeatureParts, measured: &MeasuredGeometry, position: Hash, rest: Mark) {
        let marks = &mut self.layer.marks;
        let body = Mark::mix(parts.geometry.mark().0, parts.attributes.hash.mark().0);
        marks.without_ids += Mark::mix(body.0, position.mark().0 << 8 ^ parts.kind.0);
        marks.without_direction += Mark::mix(measured.undirected.0, rest.0);
        marks.ends += measured.ends.times(rest);
        marks.undirected_ends += measured.undirected_ends.times(rest);
    }

    /// Counts what each map style draws of a feature. `amounts` is the feature's total in all tiles that share the
    /// blob.
    #[inline(always)]
    fn paint(&mut self, feature: &HashedFeature<'_>, amounts: Amounts) {
        if self.paint_counters.is_empty() {
            return;
        }
        let frame = Mark::mix(self.layer.occurrence, u64::from(self.layer.extent) << 8 ^ feature.parts.kind.0);
        let painted = PaintedFeature {
            feature,
            tables: &self.buffers.tables,
            tile: self.tile,
            policy: self.policy,
            amounts,
            outline: Mark::mix(feature.parts.geometry.mark().0, frame.0),
            weight: self.uses.weight.mark(),
        };
        // Each style is told at which zooms the style before it shows the feature.
        let mut shown_before = u32::MAX;
        for counter in &mut *self.paint_counters {
            shown_before = counter.count(&painted, shown_before);
        }
    }

    /// Offers a feature to each of the layer's samples. For most features, this only costs a comparison with the
    /// threshold of each sample.
    #[inline(always)]
    fn pick(&mut self, feature: &HashedFeature<'_>, measured: &MeasuredGeometry) {
        let Buffers { tables, geometry, spots, sampled_shapes, .. } = &mut *self.buffers;
        let picker = Picker { tile: self.tile, tile_id: self.uses.first_id, tables, policy: self.policy, feature };
        let OpenLayer { row, name_hash, ruler, may_have_labels, .. } = &mut self.layer;
        let census = self.zoom.layers.at(*row);
        // A feature is offered to the sample without its id, and then with it. A missing id is hashed as 0, so the bits
        // of a real id are inverted to keep the id 0 distinct from a missing id.
        for id in [Some(0), feature.parts.id.map(|id| !id)].into_iter().flatten() {
            let hash = Mark::mix(measured.undirected.0, id).0;
            if census.sample.admits(hash) {
                picker.sample(hash, &mut census.sample);
            }
        }
        let shape = u64::from(measured.undirected.0 as u32);
        if census.shapes.admits(shape) {
            let is_repeated = !sampled_shapes.insert(shape);
            census.shapes.insert(shape, IsRepeated(is_repeated), SHAPE_SKETCH_SIZE);
        }
        let mut position = || ruler.position(feature, geometry);
        let attributes = short_hash(feature.parts.attributes.hash);
        // Features without attributes cannot be distinguished from each other, so they are not used as anchors.
        if attributes != 0 && census.anchors.admits(attributes) {
            picker.anchor(attributes, &mut position, &mut census.anchors);
        }
        let is_point_inside = measured.inside_tile.points > 0;
        if is_point_inside {
            spots.push(measured.undirected.0);
            let has_names = || tables.keys.iter().any(|key| key.is_name);
            if *may_have_labels.get_or_insert_with(|| has_names() && tables.may_name_one_of(&census.labels)) {
                picker.label(*name_hash, |key, _| key.is_name, &mut position, &mut census.labels);
            }
        }
        for counter in &mut *self.paint_counters {
            counter.names.count(&picker, *name_hash, is_point_inside, &mut position);
        }
    }
}

/// Returns a chain of the paint order for each non-empty subset of the `ordered_by` keys, in the order of the subsets'
/// bit masks. `steps` has `keys` hashes for each step, one for the value of each key.
fn subset_chains(steps: &[Hash], keys: usize) -> Vec<Hash> {
    let mut chains = Vec::with_capacity((1 << keys) - 1);
    for mask in 1..1_usize << keys {
        let subset_steps = steps.chunks(keys).map(|step| chain_of_subset(step, mask));
        chains.push(subset_steps.dedup().fold(Hash::default(), Hash::then));
    }
    chains
}

/// Returns the chain of those values whose bit is set in `mask`.
fn chain_of_subset(values: &[Hash], mask: usize) -> Hash {
    let mut chain = Hash::default();
    for (index, value) in values.iter().enumerate() {
        if mask >> index & 1 == 1 {
            chain = chain.then(*value);
        }
    }
    chain
}

impl Observer for TileCounter<'_, '_> {
    #[inline(always)]
    fn key(&mut self, range: Range<usize>, hash: Hash) {
        let is_name = is_name_key(&self.tile[range.clone()]);
        self.buffers.attributes.sizes.add_key(range.len());
        let keys = &mut self.buffers.tables.keys;
        keys.push(TileKey { range, index: keys.len(), hash, is_name, row: None.into(), holders: 0.into() });
    }

    #[inline(always)]
    fn value(&mut self, range: Range<usize>, value: &Value<'_>, hash: Hash) {
        let is_short = match value {
            Value::String(text) => text.len() <= MAX_VALUE_LENGTH,
            Value::Irregular(_) => false,
            _ => true,
        };
        let is_garbled = matches!(value, Value::String(text) if !text.is_ascii() && ungarbled(text).is_some());
        let number = value.number().unwrap_or(f64::NAN);
        self.buffers.attributes.add_value(range.len());
        let values = &mut self.buffers.tables.values;
        values.push(TileValue {
            range,
            index: values.len(),
            hash,
            type_index: type_index(value),
            is_short,
            is_garbled,
            number,
        });
    }

    fn start_layer(&mut self, name: &[u8], extent: u32, version: u32) {
        self.zoom.layers.keep_small();
        self.buffers.spots.clear();
        self.buffers.sampled_shapes.clear();
        let name_hash = Hash::of(name);
        let occurrences = self.buffers.occurrences.entry(name_hash).or_default();
        self.layer = OpenLayer {
            row: self.zoom.layers.index_of_hashed(name, name_hash),
            name_hash,
            occurrence: *occurrences,
            is_ordered: self.policy.is_ordered(name),
            extent,
            header: Mark::mix(u64::from(extent) << 32 | u64::from(version), *occurrences),
            ruler: Ruler::new(extent),
            ..OpenLayer::default()
        };
        *occurrences += 1;
        for counter in &mut *self.paint_counters {
            counter.start_layer(
                zoom_of(self.uses.first_id),
                name,
                self.layer.is_ordered,
                &self.buffers.tables,
                self.tile,
            );
        }
    }

    #[inline(always)]
    fn feature(&mut self, feature: &HashedFeature<'_>) {
        // These two hashes each leave out one part of the feature, and have the feature's position in its place.
        let position = self.position();
        let attributes = AttributesHash { hash: position, repeats_key: false };
        let without_attributes = FeatureParts { attributes, ..feature.parts }.hash();
        let without_geometry = FeatureParts { geometry: position, ..feature.parts }.hash();
        let headings = &mut self.buffers.headings[without_geometry.0 as usize % GROUPS];
        let measured = self.layer.ruler.measure(feature, &mut self.buffers.geometry, headings);
        // `amounts` is the feature's total in all tiles that share the blob.
        let mut amounts = measured.inside_tile;
        if self.uses.tiles > 1 {
            amounts.add(measured.inside_tile, self.uses.tiles - 1);
        }
        let feature_sum = Mark::mix(feature.hash.mark().0, self.layer.header.0).times(self.uses.weight.mark());
        let share = Share { amounts, identity: self.uses.weight.tied_to(without_attributes), feature_sum };
        self.layer.without_attributes += without_attributes;
        self.layer.without_geometry += without_geometry;
        self.layer.content += feature.hash;
        self.layer.inside_tile.add(measured.inside_tile, 1);
        self.layer.feature_sum += feature_sum;
        self.layer.geometry_types[geometry_type_index(feature.parts.kind)] += 1;
        self.add_marks(&feature.parts, &measured, position, without_geometry.mark());
        self.count_attributes(feature, &share);
        self.pick(feature, &measured);
        self.paint(feature, amounts);
    }

    fn end_layer(&mut self, hashed: &HashedLayer, parts: &LayerParts, paint_order: &[Hash]) {
        let Uses { weight, tiles, .. } = self.uses;
        let open = &self.layer;
        self.amounts.push((self.zoom.layers.name_at(open.row).clone(), open.inside_tile));
        let census = self.zoom.layers.at(open.row);
        add(&mut census.tiles, u64::from(open.occurrence == 0), tiles);
        census.amounts.add(open.inside_tile, tiles);
        census.feature_sum += open.feature_sum;
        if open.geometry_types[geometry_type_index(GeometryType::LINE)] > 0 {
            census.headings.add_tiles(&std::mem::take(&mut self.buffers.headings), self.uses.heading_weights);
        }
        for (sum, count) in census.geometry_types.iter_mut().zip(open.geometry_types) {
            add(sum, count, tiles);
        }
        add(&mut census.vertices, hashed.vertices, tiles);
        census.version = census.version.max(parts.version);
        census.extent = census.extent.max(parts.extent);
        // Each fingerprint also covers the layer's version, extent and occurrence, but not its name.
        let member = |features: Hash| Hash::of_words([features.0, parts.header(), open.occurrence.into()]);
        census.content.add(member(open.content), weight);
        census.without_attributes.add(member(open.without_attributes), weight);
        census.without_geometry.add(member(open.without_geometry), weight);
        census.marks.add(open.marks.map(|mark| Mark::mix(mark.0, open.header.0).times(weight.mark())));
        let chains = match self.policy.order(&self.tile[hashed.name.clone()]) {
            Order::Any => Vec::new(),
            Order::Exact => vec![parts.features],
            Order::By(keys) => subset_chains(paint_order, keys.len()),
        };
        census.paint_orders.resize(chains.len(), Fingerprint::default());
        for (sum, chain) in census.paint_orders.iter_mut().zip(chains) {
            sum.add(member(chain), weight);
        }
        add(&mut census.bytes, hashed.bytes, tiles);
        let Buffers { tables, attributes, .. } = &mut *self.buffers;
        attributes.finish(tiles, &mut AttributeTarget { tile: self.tile, policy: self.policy, tables, layer: census });
        census.keys.keep_small();
        census.pile.add_tile(&mut self.buffers.spots, self.uses.first_id);
        for key in self.buffers.tables.keys.iter().filter(|key| key.holders.get() > 0) {
            if !is_translation_key(&self.tile[key.range.clone()]) {
                self.buffers.key_holders.push((key_mark(open.name_hash, key.hash), key.holders.get()));
            }
        }
        self.buffers.tables.clear();
        self.buffers.attributes.clear();
    }
}

/// Counts tiles. Each thread has its own `Counter`.
pub(super) struct Counter<'p> {
    hasher: Hasher<'p>,
    policy: &'p Policy,
    buffers: Buffers,
    /// One counter for each map style.
    pub paint_counters: Vec<PaintCounter<'p>>,
}

impl<'p> Counter<'p> {
    pub fn new(policy: &'p Policy, styles: &'p [PaintPlan<'p>]) -> Self {
        Self {
            hasher: Hasher::new(policy),
            policy,
            buffers: Buffers::default(),
            paint_counters: styles.iter().map(PaintCounter::new).collect(),
        }
    }

    /// Hashes a tile and adds it to `zoom`. After an error, `zoom` is partly updated and must not be used.
    pub fn count(&mut self, tile: &[u8], uses: Uses, zoom: &mut ZoomCensus) -> Result<CountedTile, Fault> {
        self.buffers.tables.clear();
        self.buffers.attributes.clear();
        self.buffers.occurrences.clear();
        self.buffers.key_holders.clear();
        let mut counter = TileCounter {
            tile,
            uses,
            policy: self.policy,
            zoom,
            buffers: &mut self.buffers,
            paint_counters: &mut self.paint_counters,
            layer: OpenLayer::default(),
            amounts: LayerAmounts::new(),
        };
        let hash = self.hasher.observed_tile(tile, &mut counter)?;
        let layers = counter.amounts;
        zoom.presence.add_weight(uses.weight);
        if layers.is_empty() {
            zoom.empty_tiles += uses.tiles;
            zoom.empty_presence.add_weight(uses.weight);
        }
        // There are fewer names than layers only if a name is repeated. In that case the order of the layers matters.
        if self.buffers.occurrences.len() < layers.len() {
            zoom.layer_orders.add(layers.iter().map(|(name, _)| &**name), uses.weight);
        }
        Ok(CountedTile { hash, layers, keys: KeyHolders::from_slice(&self.buffers.key_holders) })
    }
}
