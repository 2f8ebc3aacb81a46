//! What the census holds of one zoom, and of each layer in it. Counts are per addressed tile.

use super::Amounts;
use super::key::{KeyCensus, MAX_VALUES};
use super::name_table::{NameTable, Others, TableRow};
use super::wire_order::{Places, WireOrders};
use crate::canon::Fingerprint;
use crate::feature::GeometryType;
use crate::support::stats::add;

/// Over all the layers of a zoom, so that its object stays small whatever the tiles hold.
const MAX_KEYS_IN_ZOOM: usize = 4096;
const MAX_VALUES_IN_ZOOM: usize = 8192;

/// The geometry types, in the order of [`LayerCensus::geometry_types`].
pub(super) const GEOMETRY_TYPE_NAMES: [&str; 4] = ["point", "line", "polygon", "unknown"];

#[inline(always)]
pub(super) fn geometry_type_index(kind: GeometryType) -> usize {
    match kind {
        GeometryType::POINT => 0,
        GeometryType::LINE => 1,
        GeometryType::POLYGON => 2,
        _ => 3,
    }
}

/// The layer's own name is in none of its fingerprints, so that a rename can be proved.
#[derive(Clone, Debug, Default)]
pub(crate) struct LayerCensus {
    pub tiles: u64,
    pub amounts: Amounts,
    /// How many features have each type.
    pub geometry_types: [u64; GEOMETRY_TYPE_NAMES.len()],
    pub vertices: u64,
    /// The greatest in any tile.
    pub version: u32,
    /// The greatest in any tile.
    pub extent: u32,
    /// Of everything but the order of features.
    pub content: Fingerprint,
    /// Of everything but attributes.
    pub without_attributes: Fingerprint,
    /// Of everything but coordinates.
    pub without_geometry: Fingerprint,
    /// Of as much of the order of features as the policy gates: none; one, in an ordered layer; or under `ordered_by`
    /// one for each non-empty subset of its keys, at the subset's bit mask less one.
    pub paint_orders: Vec<Fingerprint>,
    pub keys: NameTable<KeyCensus>,
    /// Of the features that repeat a key.
    pub key_orders: WireOrders,
}

impl LayerCensus {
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
        self.version = self.version.max(other.version);
        self.extent = self.extent.max(other.extent);
        self.content += other.content;
        self.without_attributes += other.without_attributes;
        self.without_geometry += other.without_geometry;
        self.paint_orders.resize(other.paint_orders.len(), Fingerprint::default());
        for (sum, order) in self.paint_orders.iter_mut().zip(other.paint_orders) {
            *sum += order;
        }
        self.keys.merge(other.keys);
        self.key_orders.merge(other.key_orders);
    }

    fn summary(&self) -> Others {
        let mut fingerprint = self.content;
        fingerprint += self.paint_orders.last().copied().unwrap_or_default();
        Others { count: self.amounts.features, fingerprint }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ZoomCensus {
    /// Of which tiles there are.
    pub presence: Fingerprint,
    /// How many tiles have no layer.
    pub empty_tiles: u64,
    /// Of which those are.
    pub empty_places: Fingerprint,
    pub layers: NameTable<LayerCensus>,
    /// Of the tiles that repeat a layer's name.
    pub layer_orders: WireOrders,
}

impl ZoomCensus {
    pub(super) fn merge(&mut self, other: Self) {
        self.presence += other.presence;
        add(&mut self.empty_tiles, other.empty_tiles, 1);
        self.empty_places += other.empty_places;
        self.layers.merge(other.layers);
        self.layer_orders.merge(other.layer_orders);
    }

    /// Brings every table within its limit, once all the tiles are counted.
    pub(super) fn cut_to_size(&mut self) {
        self.layers.cut(LayerCensus::MAX_ROWS);
        self.layer_orders.cut(Places::MAX_ROWS);
        self.layers.rows_mut().for_each(|layer| layer.keys.cut(KeyCensus::MAX_ROWS));
        let mut max_keys = KeyCensus::MAX_ROWS;
        while self.layers.iter().map(|(_, layer)| layer.keys.len().min(max_keys)).sum::<usize>() > MAX_KEYS_IN_ZOOM {
            max_keys /= 2;
        }
        for layer in self.layers.rows_mut() {
            layer.keys.cut(max_keys);
            layer.key_orders.cut(Places::MAX_ROWS);
        }
        let keys = self.layers.iter().flat_map(|(_, layer)| layer.keys.iter());
        let value_rows: Vec<usize> = keys.filter_map(|(_, key)| Some(key.category_counts()?.len())).collect();
        let mut max_values = MAX_VALUES;
        while value_rows.iter().filter(|&&rows| rows <= max_values).sum::<usize>() > MAX_VALUES_IN_ZOOM {
            max_values /= 2;
        }
        for key in self.layers.rows_mut().flat_map(|layer| layer.keys.rows_mut()) {
            key.counts.take_if(|counts| counts.len() > max_values);
        }
    }
}
