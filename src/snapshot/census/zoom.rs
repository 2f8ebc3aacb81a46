//! The census of one zoom, and of each layer in it. A shared blob counts once for each tile that uses it.

use super::key::{KeyCensus, MAX_VALUES};
use super::labels::{cut_translations, max_labels};
use super::name_table::{NameTable, Others, TableRow};
use super::sample::{ANCHORS, NAME_SKETCH_SIZE, SAMPLE_SIZE, SHAPE_SKETCH_SIZE};
use super::wire_order::{OrderHolders, WireOrders};
use super::{Amounts, Anchor, Figures, Headings, IsRepeated, Labels, Pile, Sample, SampledFeature, Sketch};
use crate::base::feature::GeometryType;
use crate::base::support::stats::add;
use crate::snapshot::canon::{Fingerprint, Mark};

// These limits apply to all layers of a zoom together, so that its object stays small whatever the tiles contain.
const MAX_KEYS_IN_ZOOM: usize = 4096;
const MAX_VALUES_IN_ZOOM: usize = 8192;
const MAX_SAMPLE_BYTES_IN_ZOOM: usize = 96 << 10;
const MAX_SKETCHED_NAMES_IN_ZOOM: usize = 8192;
const MAX_SKETCHED_SHAPES_IN_ZOOM: usize = 4096;

/// The geometry types, in the order of [`LayerCensus::geometry_types`].
pub(crate) const GEOMETRY_TYPE_NAMES: [&str; 4] = ["point", "line", "polygon", "unknown"];

#[inline(always)]
pub(crate) fn geometry_type_index(kind: GeometryType) -> usize {
    match kind {
        GeometryType::POINT => 0,
        GeometryType::LINE => 1,
        GeometryType::POLYGON => 2,
        _ => 3,
    }
}

/// Marks that distinguish a change of ids, or of the direction of lines, from other changes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LayerMarks {
    /// A mark of everything except ids.
    pub without_ids: Mark,
    /// A mark of everything except the direction of lines.
    pub without_direction: Mark,
    /// A mark of where each feature's lines start and end.
    pub ends: Mark,
    /// A mark of those start and end points that does not change if a line is reversed.
    pub undirected_ends: Mark,
}

impl LayerMarks {
    #[inline(always)]
    pub(super) fn map(self, change: impl Fn(Mark) -> Mark) -> Self {
        Self {
            without_ids: change(self.without_ids),
            without_direction: change(self.without_direction),
            ends: change(self.ends),
            undirected_ends: change(self.undirected_ends),
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        self.without_ids += other.without_ids;
        self.without_direction += other.without_direction;
        self.ends += other.ends;
        self.undirected_ends += other.undirected_ends;
    }
}

/// The statistics of one layer at one zoom. No fingerprint covers the layer's name, so that a rename can be proved.
#[derive(Clone, Debug, Default)]
pub(crate) struct LayerCensus {
    /// The number of tiles that have the layer.
    pub tiles: u64,
    /// The number of features, and the size of what lies inside the tiles.
    pub amounts: Amounts,
    /// The number of features of each geometry type.
    pub geometry_types: [u64; GEOMETRY_TYPE_NAMES.len()],
    pub vertices: u64,
    /// The highest MVT version that the layer has in any tile.
    pub version: u32,
    /// The largest extent that the layer has in any tile.
    pub extent: u32,
    /// A fingerprint of everything except the order of features.
    pub content: Fingerprint,
    /// A fingerprint of everything except attributes.
    pub without_attributes: Fingerprint,
    /// A fingerprint of everything except coordinates.
    pub without_geometry: Fingerprint,
    /// Fingerprints of the order of features, as far as the policy checks it. There are none by default, and there is
    /// one for an ordered layer. Under `ordered_by`, there is one for each non-empty subset of the keys, and its index
    /// is the subset's bit mask minus one.
    pub paint_orders: Vec<Fingerprint>,
    pub marks: LayerMarks,
    /// A sum of the hashes of the features, which covers their whole content but not their position in the layer. Each
    /// counted value has such a sum too, so the features of some classes can be subtracted from the layer.
    pub feature_sum: Mark,
    pub headings: Headings,
    pub sample: Sample,
    /// A sample of the layer's distinct geometries, in tile coordinates and regardless of ids.
    pub shapes: Sketch<IsRepeated>,
    /// A sample of the positions of the layer's features, by the hash of their attributes.
    pub anchors: Sketch<Anchor>,
    /// A sample of the layer's distinct names, in any language.
    pub names: Sketch,
    pub labels: Labels,
    /// The largest group of the layer's points that have the same position.
    pub pile: Pile,
    pub keys: NameTable<KeyCensus>,
    /// The order of the keys in features that repeat a key.
    pub key_orders: WireOrders,
    /// The layer's size in the tiles. It is set only in a census that has just been taken, because a baseline stores it
    /// in [`Sizes`](super::Sizes).
    pub(super) bytes: u64,
}

impl LayerCensus {
    pub fn features(&self) -> u64 {
        self.amounts.features
    }

    pub fn has_content_of(&self, other: &Self) -> bool {
        self.content == other.content && self.paint_orders == other.paint_orders
    }
}

impl TableRow for LayerCensus {
    const MAX_ROWS: usize = 256;

    fn merge(&mut self, other: Self) {
        add(&mut self.tiles, other.tiles, 1);
        self.amounts.add(other.amounts, 1);
        for (sum, count) in self.geometry_types.iter_mut().zip(other.geometry_types) {
            add(sum, count, 1);
        }
        add(&mut self.vertices, other.vertices, 1);
        add(&mut self.bytes, other.bytes, 1);
        self.version = self.version.max(other.version);
        self.extent = self.extent.max(other.extent);
        self.content += other.content;
        self.without_attributes += other.without_attributes;
        self.without_geometry += other.without_geometry;
        self.paint_orders.resize(other.paint_orders.len(), Fingerprint::default());
        for (sum, order) in self.paint_orders.iter_mut().zip(other.paint_orders) {
            *sum += order;
        }
        self.feature_sum += other.feature_sum;
        self.headings.merge(&other.headings);
        self.marks.add(other.marks);
        self.sample.merge(other.sample, SAMPLE_SIZE);
        self.shapes.merge(other.shapes, SHAPE_SKETCH_SIZE);
        self.anchors.merge(other.anchors, ANCHORS);
        self.names.merge(other.names, NAME_SKETCH_SIZE);
        // Zoom 0 has the highest limit. The limit of the layer's own zoom is applied when the census is finished.
        self.labels.merge(other.labels, max_labels(0));
        self.pile.keep_larger(other.pile);
        self.keys.merge(other.keys);
        self.key_orders.merge(other.key_orders);
    }

    fn summary(&self) -> Others {
        let mut fingerprint = self.content;
        fingerprint += self.paint_orders.last().copied().unwrap_or_default();
        Others { count: self.features(), fingerprint }
    }
}

/// The statistics of one zoom.
#[derive(Clone, Debug, Default)]
pub(crate) struct ZoomCensus {
    /// A fingerprint of which tiles exist.
    pub presence: Fingerprint,
    /// The number of tiles that have no layer.
    pub empty_tiles: u64,
    /// A fingerprint of which tiles have no layer.
    pub empty_presence: Fingerprint,
    pub layers: NameTable<LayerCensus>,
    /// The order of the layers in tiles that repeat a layer's name.
    pub layer_orders: WireOrders,
    /// The groups of figures that were not recorded. This is empty for a census that has just been taken.
    pub unrecorded: &'static [Figures],
}

impl ZoomCensus {
    pub(super) fn merge(&mut self, other: Self) {
        self.presence += other.presence;
        add(&mut self.empty_tiles, other.empty_tiles, 1);
        self.empty_presence += other.empty_presence;
        self.layers.merge(other.layers);
        self.layer_orders.merge(other.layer_orders);
    }

    /// Computes the final statistics and applies the limits. Call it after all tiles have been counted.
    pub(super) fn finish(&mut self, z: u8) {
        for key in self.layers.rows_mut().flat_map(|layer| layer.keys.rows_mut()) {
            key.sum_up_numbers();
        }
        self.cut_to_size();
        self.cut_labels(max_labels(z));
        self.halve_until(
            MAX_SKETCHED_SHAPES_IN_ZOOM,
            SHAPE_SKETCH_SIZE,
            |layer| layer.shapes.members.len(),
            |layer, limit| layer.shapes.cut(limit),
        );
        self.halve_until(
            MAX_SAMPLE_BYTES_IN_ZOOM,
            SAMPLE_SIZE,
            |layer| layer.sample.members.values().map(SampledFeature::text_size).sum(),
            |layer, limit| layer.sample.cut(limit),
        );
        self.halve_until(
            MAX_SKETCHED_NAMES_IN_ZOOM,
            NAME_SKETCH_SIZE,
            |layer| layer.names.members.len(),
            |layer, limit| layer.names.cut(limit),
        );
    }

    /// Keeps at most `limit` labels in each layer, and one and a half times as many in the whole zoom.
    fn cut_labels(&mut self, limit: usize) {
        for layer in self.layers.rows_mut() {
            layer.labels.cut(limit);
        }
        self.halve_until(
            limit + limit / 2,
            limit,
            |layer| layer.labels.members.len(),
            |layer, limit| layer.labels.cut(limit),
        );
        cut_translations(self.layers.rows_mut().map(|layer| &mut layer.labels).collect());
    }

    /// Halves `limit` and cuts each layer to it, until the sizes of the layers add up to at most `total`.
    fn halve_until(
        &mut self,
        total: usize,
        mut limit: usize,
        size: impl Fn(&LayerCensus) -> usize,
        cut: impl Fn(&mut LayerCensus, usize),
    ) {
        while self.layers.iter().map(|(_, layer)| size(layer)).sum::<usize>() > total {
            limit /= 2;
            self.layers.rows_mut().for_each(|layer| cut(layer, limit));
        }
    }

    /// Brings every table within its limit.
    pub(super) fn cut_to_size(&mut self) {
        self.layers.cut(LayerCensus::MAX_ROWS);
        self.layer_orders.cut(OrderHolders::MAX_ROWS);
        self.cut_keys();
        self.cut_values();
    }

    /// Lowers the number of keys for each layer until the keys of the whole zoom fit.
    fn cut_keys(&mut self) {
        self.layers.rows_mut().for_each(|layer| layer.keys.cut(KeyCensus::MAX_ROWS));
        let mut max_keys = KeyCensus::MAX_ROWS;
        while self.layers.iter().map(|(_, layer)| layer.keys.len().min(max_keys)).sum::<usize>() > MAX_KEYS_IN_ZOOM {
            max_keys /= 2;
        }
        // A stored census does not record whether its limit was halved. If it may have been halved, the length of the
        // longest table is used as the limit, so that this table counts as full.
        let lengths = || self.layers.iter().map(|(_, layer)| layer.keys.len().min(max_keys));
        if lengths().sum::<usize>() > MAX_KEYS_IN_ZOOM / 2 {
            max_keys = lengths().max().unwrap_or(max_keys);
        }
        for layer in self.layers.rows_mut() {
            layer.keys.cut(max_keys);
            layer.key_orders.cut(OrderHolders::MAX_ROWS);
        }
    }

    /// Stops counting the values of the keys that have the most values, until the values of the whole zoom fit.
    fn cut_values(&mut self) {
        let keys = self.layers.iter().flat_map(|(_, layer)| layer.keys.iter());
        let value_rows: Vec<usize> = keys.filter_map(|(_, key)| Some(key.category_counts()?.len())).collect();
        let mut max_values = MAX_VALUES;
        while value_rows.iter().filter(|&&rows| rows <= max_values).sum::<usize>() > MAX_VALUES_IN_ZOOM {
            max_values /= 2;
        }
        for key in self.layers.rows_mut().flat_map(|layer| layer.keys.rows_mut()) {
            if key.counts.as_ref().is_some_and(|counts| counts.len() > max_values) {
                key.stop_counting();
            }
        }
    }
}
