//! Compares the summaries of two builds. The result is a set of plain facts: a figure had one value and now has
//! another, or the figure cannot be known.
//!
//! `Facts::between` takes the old and the new `Census`. It returns a `ZoomFacts` for each zoom, which has a
//! `LayerFacts` for each layer, which has a `KeyFacts` for each key. Layers and keys come as `Row` values. A census
//! lists only a limited number of names, so the last row may be `Unlisted`, with one sum for all the other names.
//!
//! Most figures are a `Sides`, which is an old and a new value. A figure that may not be comparable is a `Fact`, which
//! is either known or `Unknown` with a reason. `Evidence` decides most of these: fingerprints prove nothing unless both
//! sides have the same policy, and an older baseline may not have recorded some figures.
//!
//! Three more comparisons have their own inputs. `TileFacts` finds lost tiles in the two sides' trees, `RegionFacts`
//! compares what each layer has in each region, and `StyleFacts` compares what the map's style draws. A `TraceFinder`
//! reads the tiles around a gap in the new build, to see whether anything belongs there.
//!
//! Nothing is filtered here. The explanation, the scopes, drift's budgets and the style's checks all read these facts,
//! and each of them has to say what it does with a fact that is unknown.

mod abandoned;
mod drawn;
mod frame;
mod key;
mod labels;
mod layer;
mod regions;
mod sample;
mod style;
mod table;
mod tiles;
mod traces;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use drawn::{DrawnFacts, DrawnMaps, DrawnZoom, StyleLayerFacts};
pub(crate) use frame::{FrameChange, MovedLayer};
pub(crate) use key::{KeyFacts, KeyReading, ValueCounts, paired};
pub(crate) use labels::{LabelChange, LabelFacts, LabelFate, place_of_label};
pub(crate) use layer::{LayerFacts, Unchanged};
pub(crate) use regions::{AmountsByRegion, KeyRegions, RegionFacts};
pub(crate) use sample::{ShapeFacts, SketchFacts, ValueExample};
pub(crate) use style::{EvaluatedStyle, StyleFacts};
pub(crate) use table::{Row, Unlisted};
pub(crate) use tiles::{Gaps, TileFacts};
pub(crate) use traces::{TraceFinder, has_content_inside};

use crate::base::support::sides::Sides;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{Census, Figures, Name, WireOrders, ZoomCensus};

/// Something that a comparison found out, or the reason why it could not.
///
/// It has no `Option`-like methods on purpose: code that reads a fact has to write out what it does with an unknown
/// one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fact<T> {
    Known(T),
    Unknown(Unknown),
}

/// Why something cannot be known. The text of a variant completes a warning, after the word "since".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub(crate) enum Unknown {
    #[strum(to_string = "the two builds have different policies")]
    OtherPolicy,
    #[strum(to_string = "the two builds have different map styles")]
    OtherStyle,
    #[strum(to_string = "the baseline's format does not record that")]
    NotRecorded,
    #[strum(to_string = "there are too many values to count")]
    TooManyValues,
    #[strum(to_string = "names are not counted one by one")]
    NamesAreNotCounted,
    #[strum(to_string = "there are too many for the baseline's statistics to list")]
    TooManyNames,
    #[strum(to_string = "a key that `ordered_by` names has changed")]
    OrderKeysChanged,
    #[strum(to_string = "a tile repeats a layer's name, or a feature repeats a key")]
    Repeats,
    #[strum(to_string = "the archive does not have that zoom")]
    ZoomIsGone,
    #[strum(to_string = "the baseline has only one hash for each group of tiles (mode `buckets`)")]
    Buckets,
    #[strum(to_string = "the tiles themselves were not read")]
    NoTiles,
}

/// Decides which figures of two censuses can be compared.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    /// The policy of both sides. It is `None` if their policies differ, so that their fingerprints cannot be compared.
    policy: Option<&'a Policy>,
    /// The figures that at least one side did not record.
    unrecorded: &'a [Figures],
}

impl Evidence<'_> {
    /// The evidence for figures that have no fingerprints, such as the regions.
    const COUNTS_ONLY: Self = Self { policy: None, unrecorded: &[] };

    /// Makes a fact from fingerprints. It is known only if both sides have the same policy.
    fn prove<T>(self, proof: impl FnOnce(&Policy) -> T) -> Fact<T> {
        self.policy.map_or(Fact::Unknown(Unknown::OtherPolicy), |policy| Fact::Known(proof(policy)))
    }

    /// Makes a fact from figures that do not depend on the policy. It is known only if both sides recorded them.
    fn count<T>(self, figures: Figures, counts: T) -> Fact<T> {
        if self.unrecorded.contains(&figures) { Fact::Unknown(Unknown::NotRecorded) } else { Fact::Known(counts) }
    }

    /// Makes a fact from figures that depend on the policy. It is known only if both sides recorded them, and have the
    /// same policy.
    fn read<T>(self, figures: Figures, reading: impl FnOnce() -> T) -> Fact<T> {
        if self.unrecorded.contains(&figures) { Fact::Unknown(Unknown::NotRecorded) } else { self.prove(|_| reading()) }
    }
}

/// The facts of one zoom.
pub(crate) struct ZoomFacts {
    pub layers: Vec<Row<LayerFacts>>,
    /// How many tiles have no layer.
    pub empty_tiles: Sides<u64>,
    /// Whether any tile has two layers with the same name.
    pub repeats_a_layer: Sides<bool>,
    pub kept: Fact<ZoomKept>,
}

/// The things that fingerprints prove to be unchanged at one zoom.
#[derive(Clone, Copy)]
pub(crate) struct ZoomKept {
    /// Whether the same tiles exist.
    pub tiles: bool,
    /// Whether the same tiles have no layer.
    pub empty_tiles: bool,
    /// Whether the layers are in the same order, in the tiles where their order counts as content. Layers whose
    /// features were added or removed are left out of this comparison.
    pub layer_order: bool,
}

/// The facts of one layer at each of its zooms.
pub(crate) type LayerFactsByZoom<'a> = BTreeMap<u8, &'a LayerFacts>;

/// Returns the highest zoom at which the old side has a layer, and the layer's facts at that zoom.
pub(crate) fn deepest_old_zoom<'a>(zooms: &LayerFactsByZoom<'a>) -> Option<(u8, &'a LayerFacts)> {
    zooms.iter().rfind(|(_, layer)| layer.is_present.old).map(|(&z, &layer)| (z, layer))
}

/// The facts of each zoom. A zoom that only one census has counts as empty in the other.
#[derive(Default)]
pub(crate) struct Facts(pub BTreeMap<u8, ZoomFacts>);

impl Facts {
    /// Compares two censuses. `policy` is `None` if the two sides have different policies.
    pub fn between(censuses: Sides<&Census>, policy: Option<&Policy>) -> Self {
        let empty = ZoomCensus::default();
        let stored_zooms = censuses.into_iter().flat_map(|census| census.0.values());
        // If any zoom of either side lacks some figures, they are unknown at every zoom.
        let unrecorded: Vec<Figures> = stored_zooms.flat_map(|zoom| zoom.unrecorded).copied().collect();
        let evidence = Evidence { policy, unrecorded: &unrecorded };
        let zooms: BTreeSet<u8> = censuses.into_iter().flat_map(|census| census.0.keys().copied()).collect();
        let mut facts = Self::default();
        for z in zooms {
            let sides = censuses.map(|census| census.0.get(&z).unwrap_or(&empty));
            facts.0.insert(z, ZoomFacts::between(z, sides, evidence));
        }
        facts.spread_measurements();
        facts
    }

    /// Marks a key as a measurement at every zoom if it is one at any zoom, even where it has few values.
    fn spread_measurements(&mut self) {
        let mut measurements: BTreeSet<[Name; 2]> = BTreeSet::new();
        for (_, layer_name, layer) in self.named_layers() {
            let keys = Row::named(&layer.keys).filter(|(_, key)| key.is_measurement);
            measurements.extend(keys.map(|(key_name, _)| [layer_name.clone(), key_name.clone()]));
        }
        for (layer_name, layer) in self.0.values_mut().flat_map(|zoom| Row::named_mut(&mut zoom.layers)) {
            for (key_name, key) in Row::named_mut(&mut layer.keys) {
                key.is_measurement = measurements.contains(&[layer_name.clone(), key_name.clone()]);
            }
        }
    }

    /// Returns the facts of a layer at one zoom, or `None` if neither side has a row for it there.
    pub fn layer(&self, z: u8, name: &[u8]) -> Option<&LayerFacts> {
        Row::find(&self.0.get(&z)?.layers, name)
    }

    /// The highest zoom at which each side has any layer.
    pub fn deepest_zooms(&self) -> Sides<u8> {
        let mut deepest = Sides::same(0);
        for (z, _, layer) in self.named_layers() {
            deepest = deepest.zip(layer.is_present).map(|(so_far, is_present)| if is_present { z } else { so_far });
        }
        deepest
    }

    /// The facts of each layer at each of its zooms.
    pub fn by_layer(&self) -> BTreeMap<&Name, LayerFactsByZoom<'_>> {
        let mut layers: BTreeMap<&Name, LayerFactsByZoom<'_>> = BTreeMap::new();
        for (z, name, layer) in self.named_layers() {
            layers.entry(name).or_default().insert(z, layer);
        }
        layers
    }

    /// Iterates over the layers that are listed by name, each with its zoom. This skips the unlisted layers, so code
    /// that decides a verdict must read those too.
    pub fn named_layers(&self) -> impl Iterator<Item = (u8, &Name, &LayerFacts)> {
        self.0.iter().flat_map(|(&z, zoom)| Row::named(&zoom.layers).map(move |(name, layer)| (z, name, layer)))
    }
}

impl ZoomFacts {
    fn between(z: u8, zooms: Sides<&ZoomCensus>, evidence: Evidence<'_>) -> Self {
        let layers = LayerFacts::rows(z, zooms.map(|zoom| &zoom.layers), evidence);
        let kept = evidence.prove(|_| {
            let replaced = Row::named(&layers).filter(|(_, layer)| !layer.changed_in_one_way());
            let replaced: BTreeSet<&[u8]> = replaced.map(|(name, _)| &**name).collect();
            ZoomKept {
                tiles: zooms.map(|zoom| zoom.presence).are_equal(),
                empty_tiles: zooms.map(|zoom| zoom.empty_presence).are_equal(),
                layer_order: !WireOrders::differ(zooms.map(|zoom| &zoom.layer_orders), &replaced),
            }
        });
        let repeats_a_layer = zooms.map(|zoom| !zoom.layer_orders.is_empty());
        Self { layers, empty_tiles: zooms.map(|zoom| zoom.empty_tiles), repeats_a_layer, kept }
    }
}
