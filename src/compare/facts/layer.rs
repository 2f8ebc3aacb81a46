//! The facts of one layer at one zoom.

use std::collections::BTreeSet;

use super::sample::Pairs;
use super::{Evidence, Fact, KeyFacts, LabelFacts, Row, ShapeFacts, SketchFacts, Unknown};
use crate::base::feature::GeometryType;
use crate::base::support::sides::Sides;
use crate::snapshot::canon::{Mark, Order};
use crate::snapshot::census::{
    Aligned, Amounts, Figures, GEOMETRY_TYPE_NAMES, Headings, LayerCensus, MAX_LABEL_ZOOM, Name, NameTable, WireOrders,
    geometry_type_index, is_name_key, is_plain_name_key,
};

/// The facts of one layer at one zoom. Every figure is 0 on a side that lacks the layer.
pub(crate) struct LayerFacts {
    pub is_present: Sides<bool>,
    pub tiles: Sides<u64>,
    pub features: Sides<u64>,
    /// The amounts that lie inside the tiles, without their buffers.
    pub amounts: Fact<Sides<Amounts>>,
    pub geometry_types: Sides<[u64; GEOMETRY_TYPE_NAMES.len()]>,
    pub vertices: Sides<u64>,
    pub version: Sides<u32>,
    pub extent: Sides<u32>,
    pub keys: Vec<Row<KeyFacts>>,
    /// Whether any feature has one key twice.
    pub repeats_a_key: Sides<bool>,
    /// What the fingerprints prove to be unchanged.
    pub kept: Fact<Unchanged>,
    /// The sum of the hashes of the layer's features. The sums of some classes can be subtracted from it.
    pub feature_sum: Fact<Sides<Mark>>,
    /// If the layer is gone, these are the layers that it may have been renamed to: the new ones with the same content.
    pub rename_candidates: Vec<Name>,
    pub reading: Fact<LayerReading>,
    pub labels: Fact<LabelFacts>,
    pub shapes: Fact<ShapeFacts>,
    /// The features that both sides sampled.
    pub(super) pairs: Pairs,
}

/// What the census records about a layer's points and names.
pub(crate) struct LayerReading {
    pub points_inside: Sides<u64>,
    pub names: SketchFacts,
}

/// What the marks prove about a layer whose features differ in more than their attributes.
#[derive(Clone, Copy, Default)]
pub(crate) struct KeptParts {
    /// Whether only the ids of features changed.
    pub all_but_ids: bool,
    /// Whether only the direction of lines changed.
    pub all_but_direction: bool,
    /// Whether some line is known to run in the opposite direction. Other things may have changed too.
    pub has_reversed_lines: bool,
}

impl KeptParts {
    fn between(layers: Sides<&LayerCensus>, pairs: &Pairs, evidence: Evidence<'_>) -> Self {
        // If the geometry and the ids are the same, there is nothing for the marks to tell apart.
        if layers.map(|layer| layer.without_attributes).are_equal() {
            return Self::default();
        }
        let marks = layers.map(|layer| layer.marks);
        let all_but_direction = marks.map(|marks| marks.without_direction).are_equal();
        // The lines have the same end points as before, but some start where they used to end.
        let has_swapped_ends =
            marks.map(|marks| marks.undirected_ends).are_equal() && !marks.map(|marks| marks.ends).are_equal();
        // The headings show a reversal even if the coordinates changed too, as long as nothing else did.
        let has_turned_headings = layers.map(|layer| layer.without_geometry).are_equal()
            && match evidence.count(Figures::Headings, layers.map(|layer| &layer.headings)) {
                Fact::Known(headings) => Headings::show_reversal(headings),
                // The warning about the baseline's format tells the user that this was not checked.
                Fact::Unknown(_) => false,
            };
        Self {
            all_but_ids: marks.map(|marks| marks.without_ids).are_equal(),
            all_but_direction,
            has_reversed_lines: all_but_direction || has_swapped_ends || has_turned_headings || pairs.has_reversed_line,
        }
    }
}

/// The things that fingerprints prove to be unchanged in a layer. A field is true if its part is unchanged.
#[derive(Clone)]
pub(crate) struct Unchanged {
    pub everything: bool,
    pub all_but_paint_order: bool,
    /// Whether the features are the same, apart from their attributes.
    pub features: bool,
    /// Whether the features are the same, apart from their coordinates.
    pub attributes: bool,
    /// The listed keys that are not proved to be the same.
    pub changed_keys: BTreeSet<Name>,
    /// Whether the unlisted keys are the same, and so is the order of keys where that order counts as content.
    pub other_keys: bool,
    /// Whether the features are painted in the same order, as far as the policy checks it.
    pub paint_order: Fact<bool>,
    /// What the marks prove. Every field is false if a side has no marks.
    pub parts: KeptParts,
}

impl Unchanged {
    fn between(layers: Sides<&LayerCensus>, keys: &[Row<KeyFacts>], parts: KeptParts, order: Order<'_>) -> Self {
        let features = layers.map(|layer| layer.without_attributes).are_equal();
        let attributes = layers.map(|layer| layer.without_geometry).are_equal();
        let mut changed_keys = BTreeSet::new();
        let mut unlisted_keys = true;
        for row in keys {
            match row {
                Row::Named(_, KeyFacts { kept: Fact::Known(kept), .. }) if kept.values => {}
                Row::Named(name, _) => {
                    changed_keys.insert(name.clone());
                }
                Row::Unlisted(unlisted) => unlisted_keys = unlisted.is_kept == Fact::Known(true),
            }
        }
        // A key's fingerprint includes the geometry and ids of its features, so it also changes when only those do.
        if attributes && !features || parts.all_but_ids {
            changed_keys.clear();
        }
        let key_orders = layers.map(|layer| &layer.key_orders);
        let key_order = !WireOrders::differ(key_orders, &changed_keys.iter().map(|key| &**key).collect());
        Self {
            everything: layers.old.has_content_of(layers.new),
            all_but_paint_order: layers.map(|layer| layer.content).are_equal(),
            features,
            attributes,
            other_keys: unlisted_keys && key_order,
            paint_order: keeps_paint_order(layers, order, &changed_keys),
            changed_keys,
            parts,
        }
    }

    /// Whether it is proved that nothing changed but the values of `changed_keys`.
    pub fn all_but_keys(&self) -> bool {
        self.features && !self.changed_keys.is_empty() && self.other_keys && self.paint_order == Fact::Known(true)
    }

    /// Whether it is proved that nothing changed but coordinates.
    ///
    /// If two features without ids swap their attributes, `attributes` is true, as if they had swapped places. But
    /// `features` is then true too, because all the shapes are the same, so that does not count as a change of
    /// geometry.
    pub fn all_but_geometry(&self) -> bool {
        self.attributes && !self.features && self.paint_order == Fact::Known(true)
    }

    /// Whether it is proved that nothing changed but the ids of features.
    pub fn all_but_ids(&self) -> bool {
        self.parts.all_but_ids && self.paint_order == Fact::Known(true)
    }
}

/// Whether the features are painted in the same order, as far as the policy checks it. `ordered_by` records the order
/// as a sequence of values. If those values changed, the order may have changed too, and that cannot always be known.
fn keeps_paint_order(layers: Sides<&LayerCensus>, order: Order<'_>, changed_keys: &BTreeSet<Name>) -> Fact<bool> {
    let keys = match order {
        // `Any` ignores the order. With `Exact`, each feature's position is already part of every other fingerprint.
        Order::Any | Order::Exact => return Fact::Known(true),
        Order::By(keys) => keys,
    };
    if layers.map(|layer| layer.paint_orders.last()).are_equal() {
        return Fact::Known(true);
    }
    // There is a fingerprint for each subset of the keys, at the index of the subset's bit mask minus one. A difference
    // in the one for the unchanged keys proves that the order changed.
    let unchanged = keys.iter().enumerate().filter(|(_, key)| !changed_keys.contains(key.as_bytes()));
    let mask: usize = unchanged.map(|(index, _)| 1 << index).sum();
    if mask > 0 && !layers.map(|layer| layer.paint_orders.get(mask - 1)).are_equal() {
        Fact::Known(false)
    } else {
        Fact::Unknown(Unknown::OrderKeysChanged)
    }
}

/// Returns the figures that a census must have recorded to have the labels of a layer with these keys.
fn label_figures(z: u8, keys: &[Row<KeyFacts>]) -> Figures {
    let has_unusual_names = Row::named(keys).any(|(key, _)| is_name_key(key) && !is_plain_name_key(key));
    if z > MAX_LABEL_ZOOM || has_unusual_names { Figures::AllNames } else { Figures::Labels }
}

/// Returns the new layers that have exactly the content of the layer that is `gone`.
fn find_rename_candidates(gone: &LayerCensus, aligned: &Aligned<'_, LayerCensus>) -> Vec<Name> {
    let added = aligned.rows.iter().filter(|(_, layers)| layers.old.is_none());
    let alike = added.filter(|(_, layers)| layers.latest().has_content_of(gone));
    alike.map(|(name, _)| Name::from(*name)).collect()
}

impl LayerFacts {
    /// Compares the layers of zoom `z`.
    pub(super) fn rows(z: u8, tables: Sides<&NameTable<LayerCensus>>, evidence: Evidence<'_>) -> Vec<Row<Self>> {
        let aligned = NameTable::align(tables);
        let absent = LayerCensus::default();
        Row::all(&aligned, evidence, |name, listed| {
            let layers = listed.map(|layer| layer.unwrap_or(&absent));
            let pairs = Pairs::between(layers.map(|layer| &layer.sample));
            let keys = KeyFacts::rows(layers.map(|layer| &layer.keys), &pairs, evidence);
            let is_proved_gone = evidence.policy.is_some() && listed.new.is_none();
            let rename_candidates =
                if is_proved_gone { find_rename_candidates(layers.old, &aligned) } else { Vec::new() };
            let parts = match evidence.read(Figures::Marks, || KeptParts::between(layers, &pairs, evidence)) {
                Fact::Known(parts) => parts,
                Fact::Unknown(_) => KeptParts::default(),
            };
            Self {
                is_present: listed.map(|layer| layer.is_some()),
                tiles: layers.map(|layer| layer.tiles),
                features: layers.map(LayerCensus::features),
                amounts: evidence.count(Figures::Amounts, layers.map(|layer| layer.amounts)),
                geometry_types: layers.map(|layer| layer.geometry_types),
                vertices: layers.map(|layer| layer.vertices),
                version: layers.map(|layer| layer.version),
                extent: layers.map(|layer| layer.extent),
                repeats_a_key: layers.map(|layer| !layer.key_orders.is_empty()),
                kept: evidence.prove(|policy| Unchanged::between(layers, &keys, parts, policy.order(name))),
                feature_sum: evidence.read(Figures::Classes, || layers.map(|layer| layer.feature_sum)),
                reading: evidence.read(Figures::NamesAndPoints, || LayerReading {
                    points_inside: layers.map(|layer| layer.amounts.points),
                    names: SketchFacts::between(layers.map(|layer| &layer.names)),
                }),
                labels: evidence.read(label_figures(z, &keys), || {
                    LabelFacts::between(z, &name.into(), layers.map(|layer| &layer.labels))
                }),
                shapes: evidence.read(Figures::Sketches, || ShapeFacts::between(layers)),
                keys,
                rename_candidates,
                pairs,
            }
        })
    }

    /// Whether either side has features of this type.
    pub fn has_type(&self, kind: GeometryType) -> bool {
        self.geometry_types.into_iter().any(|counts| counts[geometry_type_index(kind)] > 0)
    }

    /// Whether every feature is a point, on both sides.
    pub fn has_only_points(&self) -> bool {
        self.geometry_types.map(|counts| counts[geometry_type_index(GeometryType::POINT)]) == self.features
    }

    pub fn key(&self, name: &[u8]) -> Option<&KeyFacts> {
        Row::find(&self.keys, name)
    }

    /// Whether the layer is proved to be unchanged. It is false if the two sides cannot be compared.
    pub fn is_unchanged(&self) -> bool {
        matches!(&self.kept, Fact::Known(kept) if kept.everything)
    }

    /// Whether the layer is proved to have the same features, with at most one of their keys, geometry or ids changed.
    pub(super) fn changed_in_one_way(&self) -> bool {
        match &self.kept {
            Fact::Known(kept) => {
                kept.everything || kept.all_but_keys() || kept.all_but_geometry() || kept.all_but_ids()
            }
            Fact::Unknown(_) => false,
        }
    }
}
