//! Compares two censuses. It states only what they prove, and has a statement for every difference.

use std::collections::{BTreeMap, BTreeSet};

use super::explain_keys::key_claims;
use super::statement::merged;
use super::wire_order::WireOrders;
use super::zoom::{GEOMETRY_TYPE_NAMES, geometry_type_index};
use super::{Census, Claim, KeyClaim, LayerCensus, Name, NameTable, Statement, TILE_AREA, TILE_WIDTH, ZoomCensus};
use crate::canon::{Order, Policy};
use crate::feature::GeometryType;
use crate::support::sides::Sides;

/// What can be trusted in a comparison.
#[derive(Clone, Copy)]
pub(crate) enum Evidence<'a> {
    /// The two sides have other policies, so their fingerprints mean nothing to each other.
    CountsOnly,
    Fingerprints {
        policy: &'a Policy,
        /// The zooms at which a tile with no layer came or went, or which are folded so that one may have.
        zooms_with_empty_tile_changes: &'a BTreeSet<u8>,
    },
}

/// What differs in one layer at one zoom, as far as scopes need to know.
#[derive(Clone, Debug, Default)]
pub(super) struct Difference {
    pub z: u8,
    /// `None` for what belongs to no listed layer.
    pub layer: Option<Name>,
    /// The keys that changed, or may have.
    pub keys: BTreeSet<Name>,
    /// Whether geometry changed, or may have.
    pub touches_geometry: bool,
    /// Whether it is proved that nothing changed but `keys`.
    pub is_only_keys: bool,
    /// Whether it is proved that nothing changed but coordinates.
    pub is_only_geometry: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Explanation {
    /// Each is of one zoom.
    pub(super) statements: Vec<Statement>,
    pub(super) differences: Vec<Difference>,
}

/// A claim with its figures.
pub(super) struct Fact<C> {
    pub claim: C,
    pub figures: Sides<u64>,
}

/// One layer at one zoom, which both sides have.
#[derive(Clone, Copy)]
pub(super) struct LayerPair<'a> {
    pub layers: Sides<&'a LayerCensus>,
    pub has_fingerprints: bool,
}

impl LayerPair<'_> {
    pub fn features(&self) -> Sides<u64> {
        self.layers.map(|layer| layer.amounts.features)
    }

    /// Whether the two sides have the same features, but for their attributes.
    pub fn keeps_features(&self) -> bool {
        self.has_fingerprints && self.layers.map(|layer| layer.without_attributes).are_equal()
    }

    fn keeps_attributes(&self) -> bool {
        self.has_fingerprints && self.layers.map(|layer| layer.without_geometry).are_equal()
    }

    /// Whether a count among the layer's features is worth a statement. Where features came and went, that takes a
    /// change that is large, and that their net number does not account for.
    pub fn stands_out(&self, counts: Sides<u64>) -> bool {
        const MIN_CHANGE: u64 = 5;
        let signed = |counts: Sides<u64>| i128::from(counts.new) - i128::from(counts.old);
        let net = signed(self.features());
        let change = counts.new.abs_diff(counts.old);
        let is_large = change >= MIN_CHANGE && change >= counts.old / 5;
        !(net.min(0)..=net.max(0)).contains(&signed(counts)) && (is_large || self.keeps_features())
    }

    /// Whether the paint order is the same once the `ignored` keys are taken out of `ordered_by`.
    fn keeps_paint_order(&self, order: Order<'_>, ignored: &BTreeSet<Name>) -> bool {
        // In an ordered layer, each feature's position is in every other fingerprint.
        let Order::By(keys) = order else { return true };
        let kept = keys.iter().enumerate().filter(|(_, key)| !ignored.contains(key.as_bytes()));
        let mask: usize = kept.map(|(index, _)| 1 << index).sum();
        mask == 0 || self.layers.map(|layer| layer.paint_orders.get(mask - 1)).are_equal()
    }

    fn difference(&self, order: Order<'_>) -> Difference {
        let aligned = NameTable::align(self.layers.map(|layer| &layer.keys));
        let differing = aligned.rows.iter().filter(|(_, keys)| !keys.map(|key| Some(key?.values)).are_equal());
        let mut keys: BTreeSet<Name> = differing.map(|(name, _)| Name::from(*name)).collect();
        let is_only_geometry = self.keeps_attributes() && self.keeps_paint_order(order, &BTreeSet::new());
        if !self.keeps_features() && self.keeps_attributes() {
            keys.clear();
        }
        let key_orders = self.layers.map(|layer| &layer.key_orders);
        let is_only_keys = self.keeps_features()
            && !keys.is_empty()
            && aligned.others.are_equal()
            && !WireOrders::differ(key_orders, &keys.iter().map(|key| &**key).collect())
            && self.keeps_paint_order(order, &keys);
        let touches_geometry = is_only_geometry || !self.keeps_features();
        Difference { keys, touches_geometry, is_only_keys, is_only_geometry, ..Difference::default() }
    }

    /// Of how much the layer holds.
    fn amount_facts(&self) -> Vec<Fact<Claim>> {
        let mut facts = Vec::new();
        let mut state = |claim: Claim, figures: Sides<u64>, is_worth_it: bool| {
            facts.extend((is_worth_it && !figures.are_equal()).then_some(Fact { claim, figures }));
        };
        let features = self.features();
        state(Claim::Features, features, true);
        state(Claim::Tiles, self.layers.map(|layer| layer.tiles), features.are_equal());
        for (index, name) in GEOMETRY_TYPE_NAMES.into_iter().enumerate() {
            let counts = self.layers.map(|layer| layer.geometry_types[index]);
            let came_or_went = (counts.old == 0 || counts.new == 0) && counts != features;
            state(Claim::GeometryType(name), counts, came_or_went || self.stands_out(counts));
        }
        let is_notable =
            |figures: Sides<u64>, always: u64| figures.new.abs_diff(figures.old) >= always.min(figures.old / 100);
        // Where a type came or went, its count has said so.
        let keeps_type = |kind: GeometryType| {
            self.layers.into_iter().all(|layer| layer.geometry_types[geometry_type_index(kind)] > 0)
        };
        let length = self.layers.map(|layer| layer.amounts.length);
        state(Claim::Length, length, keeps_type(GeometryType::LINE) && is_notable(length, TILE_WIDTH));
        let area = self.layers.map(|layer| layer.amounts.area);
        state(Claim::Area, area, keeps_type(GeometryType::POLYGON) && is_notable(area, TILE_AREA / 4));
        facts
    }

    fn facts(&self, order: Order<'_>, difference: &Difference) -> Vec<Fact<Claim>> {
        let fact = |claim: Claim| Fact { claim, figures: self.features() };
        if self.has_fingerprints && self.layers.map(|layer| layer.content).are_equal() {
            return vec![fact(Claim::PaintOrder)];
        }
        let mut facts = self.amount_facts();
        let extents = self.layers.map(|layer| layer.extent);
        facts.extend((!extents.are_equal()).then(|| fact(Claim::Extent(extents))));
        let versions = self.layers.map(|layer| layer.version);
        facts.extend((!versions.are_equal()).then(|| fact(Claim::Version(versions))));
        if self.has_fingerprints && !self.keeps_features() {
            if self.keeps_attributes() {
                facts.push(Fact { claim: Claim::Geometry, figures: self.layers.map(|layer| layer.vertices) });
            } else if self.features().are_equal() && extents.are_equal() && versions.are_equal() {
                facts.push(fact(Claim::Content));
            }
        }
        facts.extend(key_claims(self));
        let is_proved = self.keeps_features() || self.keeps_attributes();
        let keeps_paint_order = self.keeps_paint_order(order, &difference.keys);
        if is_proved && !keeps_paint_order {
            facts.push(fact(Claim::PaintOrder));
        } else if self.keeps_features() && !difference.is_only_keys {
            facts.push(fact(Claim::Attributes));
        }
        facts
    }
}

/// About how many features a fact concerns, in a layer of `features`.
fn size(fact: &Fact<Claim>, features: u64) -> u64 {
    let Sides { old, new } = fact.figures;
    let share_of_layer =
        || (u128::from(features) * u128::from(old.abs_diff(new)) / u128::from(old.max(new).max(1))) as u64;
    let size = match &fact.claim {
        Claim::Length | Claim::Area | Claim::Geometry => share_of_layer(),
        Claim::LayerRenamed { .. } | Claim::Extent(_) | Claim::Version(_) => new,
        Claim::Key { claim: KeyClaim::Renamed { .. } | KeyClaim::Type(_), .. } => new,
        _ => old.abs_diff(new),
    };
    size.max(1)
}

impl Explanation {
    /// A zoom that only one census holds is empty in the other.
    pub fn of(censuses: Sides<&Census>, evidence: Evidence<'_>) -> Self {
        let mut explanation = Self::default();
        let empty = ZoomCensus::default();
        for z in censuses.into_iter().flat_map(|census| census.0.keys().copied()).collect::<BTreeSet<u8>>() {
            explanation.add_zoom(z, censuses.map(|census| census.0.get(&z).unwrap_or(&empty)), evidence);
        }
        explanation
    }

    /// With zooms that say the same thing merged, and the largest change first.
    pub fn statements(&self) -> Vec<Statement> {
        merged(&self.statements)
    }

    fn state(&mut self, z: u8, layer: Option<&[u8]>, fact: Fact<Claim>, features: u64) {
        let size = size(&fact, features);
        let layer = layer.map(Name::from);
        self.statements.push(Statement { layer, zooms: vec![z], claim: fact.claim, figures: fact.figures, size });
    }

    fn add_zoom(&mut self, z: u8, zooms: Sides<&ZoomCensus>, evidence: Evidence<'_>) {
        let first_difference = self.differences.len();
        let aligned = NameTable::align(zooms.map(|zoom| &zoom.layers));
        self.add_whole_layers(z, &aligned.rows, evidence);
        for (name, layers) in &aligned.rows {
            if let Some(layers) = layers.both() {
                self.add_layer(z, name, layers, evidence);
            }
        }
        let others = Fact { claim: Claim::OtherLayers, figures: aligned.others.map(|others| others.count) };
        let empty_tiles = Fact { claim: Claim::EmptyTiles, figures: zooms.map(|zoom| zoom.empty_tiles) };
        let Evidence::Fingerprints { zooms_with_empty_tile_changes, .. } = evidence else {
            for fact in [others, empty_tiles].into_iter().filter(|fact| !fact.figures.are_equal()) {
                self.state(z, None, fact, 0);
            }
            return;
        };

        let mut outside_layers = Vec::new();
        outside_layers.extend((!aligned.others.are_equal()).then_some(others));
        // A tile that only loses or gains its last layer is a change in that layer.
        if !zooms.map(|zoom| zoom.empty_places).are_equal()
            && !zooms.map(|zoom| zoom.presence).are_equal()
            && zooms_with_empty_tile_changes.contains(&z)
        {
            outside_layers.push(empty_tiles);
        }
        let differences = self.differences[first_difference..].iter();
        let replaced = differences.filter(|difference| !difference.is_only_keys && !difference.is_only_geometry);
        let replaced: BTreeSet<&[u8]> = replaced.filter_map(|difference| difference.layer.as_deref()).collect();
        if WireOrders::differ(zooms.map(|zoom| &zoom.layer_orders), &replaced) {
            outside_layers.push(Fact { claim: Claim::LayerOrder, figures: Sides::default() });
        }
        if !outside_layers.is_empty() {
            self.differences.push(Difference { z, ..Difference::default() });
        }
        outside_layers.into_iter().for_each(|fact| self.state(z, None, fact, 0));
    }

    /// The layers that only one side has.
    fn add_whole_layers(&mut self, z: u8, rows: &BTreeMap<&[u8], Sides<Option<&LayerCensus>>>, evidence: Evidence<'_>) {
        let only_new = rows.iter().filter(|(_, layers)| layers.old.is_none());
        let mut added: Vec<(&[u8], &LayerCensus)> = only_new.map(|(name, layers)| (*name, layers.latest())).collect();
        for (name, layers) in rows.iter().filter(|(_, layers)| layers.both().is_none()) {
            let layer = layers.latest();
            let keys = layer.keys.iter().map(|(key, _)| Name::from(key)).collect();
            let name = Some(Name::from(*name));
            self.differences.push(Difference {
                z,
                layer: name.clone(),
                keys,
                touches_geometry: true,
                ..Difference::default()
            });
            if layers.new.is_some() {
                continue;
            }
            let features = layer.amounts.features;
            let has_fingerprints = matches!(evidence, Evidence::Fingerprints { .. });
            let fact = match added.iter().position(|(_, new)| has_fingerprints && new.has_content_of(layer)) {
                Some(index) => {
                    let claim = Claim::LayerRenamed { to: added.remove(index).0.into() };
                    Fact { claim, figures: Sides { old: features, new: features } }
                }
                None => Fact { claim: Claim::LayerRemoved, figures: Sides { old: features, new: 0 } },
            };
            self.state(z, name.as_deref(), fact, features);
        }
        for (name, layer) in added {
            let features = layer.amounts.features;
            self.state(
                z,
                Some(name),
                Fact { claim: Claim::LayerAdded, figures: Sides { old: 0, new: features } },
                features,
            );
        }
    }

    fn add_layer(&mut self, z: u8, name: &[u8], layers: Sides<&LayerCensus>, evidence: Evidence<'_>) {
        let order = match evidence {
            Evidence::Fingerprints { .. } if layers.old.has_content_of(layers.new) => return,
            Evidence::Fingerprints { policy, .. } => Some(policy.order(name)),
            Evidence::CountsOnly => None,
        };
        let pair = LayerPair { layers, has_fingerprints: order.is_some() };
        let order = order.unwrap_or(Order::Any);
        let difference = Difference { z, layer: Some(name.into()), ..pair.difference(order) };
        for fact in pair.facts(order, &difference) {
            self.state(z, Some(name), fact, pair.features().old.max(pair.features().new));
        }
        self.differences.push(difference);
    }
}
