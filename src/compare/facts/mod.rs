//! Compares the summaries of two builds, and gives plain facts: a figure was this and is now that, or it cannot be
//! known.
//!
//! `Facts::between` takes the old and the new `Census`. It gives a `ZoomFacts` for each zoom, which holds a
//! `LayerFacts` for each layer, which holds a `KeyFacts` for each key. Layers and keys come as `Row` values. A census
//! lists only so many names, so the last row may be `Unlisted`, with one sum for all the other names.
//!
//! Most figures are a `Sides`, which is an old and a new value. Whatever may not be comparable is a `Fact`, which is
//! either known or `Unknown` with a reason. `Evidence` decides most of these: fingerprints prove nothing unless both
//! sides have the same policy, and an older baseline may not have recorded some figures.
//!
//! Three more comparisons have inputs of their own. `TileFacts` finds lost tiles in the two sides' trees, `RegionFacts`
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
pub(crate) use layer::{Kept, LayerFacts};
pub(crate) use regions::{KeyRegions, RegionFacts};
pub(crate) use sample::{Example, ShapeFacts, SketchFacts};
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
    #[strum(to_string = "the two sides have other policies")]
    OtherPolicy,
    #[strum(to_string = "the two sides have other styles")]
    OtherStyle,
    #[strum(to_string = "the baseline's format does not record that")]
    NotRecorded,
    #[strum(to_string = "there are too many values to count")]
    TooManyValues,
    #[strum(to_string = "names are not counted one by one")]
    NamesAreNotCounted,
    #[strum(to_string = "they are beyond the census's limits")]
    TooManyNames,
    #[strum(to_string = "a key of ordered_by changed")]
    OrderKeysChanged,
    #[strum(to_string = "a tile repeats a layer's name, or a feature repeats a key")]
    Repeats,
    #[strum(to_string = "the archive lacks that zoom")]
    ZoomIsGone,
    #[strum(to_string = "buckets mode only counts their tiles")]
    Buckets,
    #[strum(to_string = "the tiles themselves could not be looked at")]
    NoTiles,
}

/// What can be trusted in a comparison.
#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    /// `None` if the two sides have other policies, so that their fingerprints mean nothing to each other.
    policy: Option<&'a Policy>,
    /// The figures that one side or both did not record.
    unrecorded: &'a [Figures],
}

impl Evidence<'_> {
    const COUNTS_ONLY: Self = Self { policy: None, unrecorded: &[] };

    /// What fingerprints prove, if they can be compared.
    fn prove<T>(self, proof: impl FnOnce(&Policy) -> T) -> Fact<T> {
        self.policy.map_or(Fact::Unknown(Unknown::OtherPolicy), |policy| Fact::Known(proof(policy)))
    }

    /// What some figures show under any policy, if both sides recorded them.
    fn count<T>(self, figures: Figures, counts: T) -> Fact<T> {
        if self.unrecorded.contains(&figures) { Fact::Unknown(Unknown::NotRecorded) } else { Fact::Known(counts) }
    }

    /// What some figures show that depend on the policy, if both sides recorded them under the same one.
    fn read<T>(self, figures: Figures, reading: impl FnOnce() -> T) -> Fact<T> {
        if self.unrecorded.contains(&figures) { Fact::Unknown(Unknown::NotRecorded) } else { self.prove(|_| reading()) }
    }
}

pub(crate) struct ZoomFacts {
    pub layers: Vec<Row<LayerFacts>>,
    /// How many tiles have no layer.
    pub empty_tiles: Sides<u64>,
    /// Whether any tile has two layers of one name.
    pub repeats_a_layer: Sides<bool>,
    pub kept: Fact<ZoomKept>,
}

/// What fingerprints prove to be the same at one zoom.
#[derive(Clone, Copy)]
pub(crate) struct ZoomKept {
    /// Which tiles there are.
    pub tiles: bool,
    /// Which of them have no layer.
    pub empty_tiles: bool,
    /// The order of layers where it is content, less the layers whose features came or went.
    pub layer_order: bool,
}

/// The facts of one layer at each of its zooms.
pub(crate) type LayerZooms<'a> = BTreeMap<u8, &'a LayerFacts>;

/// The deepest zoom at which the old side has a layer, and the layer's facts at that zoom.
pub(crate) fn deepest_old_zoom<'a>(zooms: &LayerZooms<'a>) -> Option<(u8, &'a LayerFacts)> {
    zooms.iter().rfind(|(_, layer)| layer.is_present.old).map(|(&z, &layer)| (z, layer))
}

/// By zoom. A zoom that only one census holds is empty in the other.
#[derive(Default)]
pub(crate) struct Facts(pub BTreeMap<u8, ZoomFacts>);

impl Facts {
    /// `policy` is `None` if the two sides do not share one.
    pub fn between(censuses: Sides<&Census>, policy: Option<&Policy>) -> Self {
        let empty = ZoomCensus::default();
        let stored_zooms = censuses.into_iter().flat_map(|census| census.0.values());
        let unrecorded: Vec<Figures> = stored_zooms.flat_map(|zoom| zoom.unrecorded).copied().collect();
        let evidence = Evidence { policy, unrecorded: &unrecorded };
        let zooms: BTreeSet<u8> = censuses.into_iter().flat_map(|census| census.0.keys().copied()).collect();
        let compare =
            |z: u8| ZoomFacts::between(z, censuses.map(|census| census.0.get(&z).unwrap_or(&empty)), evidence);
        let mut facts = Self(zooms.into_iter().map(|z| (z, compare(z))).collect());
        facts.spread_measurements();
        facts
    }

    /// A key that is a measurement at one zoom is one at all, even where it has few values.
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

    /// `None` if neither side has a row for the layer at that zoom.
    pub fn layer(&self, z: u8, name: &[u8]) -> Option<&LayerFacts> {
        Row::find(&self.0.get(&z)?.layers, name)
    }

    /// The deepest zoom at which each side has any layer.
    pub fn deepest_zooms(&self) -> Sides<u8> {
        let mut deepest = Sides::same(0);
        for (z, _, layer) in self.named_layers() {
            deepest = deepest.zip(layer.is_present).map(|(so_far, is_present)| if is_present { z } else { so_far });
        }
        deepest
    }

    /// The facts of each layer at each of its zooms.
    pub fn by_layer(&self) -> BTreeMap<&Name, LayerZooms<'_>> {
        let mut layers: BTreeMap<&Name, LayerZooms<'_>> = BTreeMap::new();
        for (z, name, layer) in self.named_layers() {
            layers.entry(name).or_default().insert(z, layer);
        }
        layers
    }

    /// The layers that have a row on both sides, with their zooms. A verdict must read the unlisted ones too.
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
