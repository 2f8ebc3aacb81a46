//! Recognises the same feature in two tiles, for the rules that compare it between them.
//!
//! An edge between two tiles cuts lines and polygons. Each tile's `Footprint` lists the pieces that have an id as
//! [`CutFeature`]s, and `attribute-seam` compares the two lists. `missing-layer` needs no ids: it only checks that a
//! layer continues beyond the edge. A point is in one tile of each zoom, so `feature-jump` compares a [`KnownPoint`]
//! across zooms.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::crossings::STEPS;
use super::layer_table::LayerId;
use super::pyramid::Side;
use crate::base::feature::Value;
use crate::read::format::mvt::{Feature, Layer};
use crate::snapshot::canon::Mark;
use crate::snapshot::census::is_name_key;

/// A number whose key has one of these words may describe only the piece in one tile, as Protomaps' `pmap:area` does.
const MEASURE_WORDS: [&[u8]; 4] = [b"area", b"length", b"perimeter", b"_clip_"];
/// A key with one of these endings, such as `area_code`, is a category and not a measurement.
const CATEGORY_ENDINGS: [&[u8]; 5] = [b"class", b"code", b"id", b"kind", b"type"];

/// Whether an attribute describes the whole feature, and so must be the same in every piece of it.
pub(super) fn is_of_whole_feature(key: &[u8], value: &Value<'_>) -> bool {
    let has_word = |word: &&[u8]| key.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word));
    let ends_with = |ending: &&[u8]| key[key.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending);
    value.number().is_none() || !MEASURE_WORDS.iter().any(has_word) || CATEGORY_ENDINGS.iter().any(ends_with)
}

/// Hashes of the attributes that pass [`is_of_whole_feature`]. The order of the attributes and the types of their
/// numbers make no difference.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct AttributeHashes {
    /// The hash of the names, or 0 if the feature has no name.
    pub names: u64,
    /// The hash of all other attributes.
    pub others: u64,
}

impl AttributeHashes {
    pub fn of(layer: &Layer<'_>, feature: &Feature<'_>) -> Self {
        let mut hashes = Self::default();
        for (key, value) in layer.attributes(feature).flatten().filter(|(key, value)| is_of_whole_feature(key, value)) {
            let hash = Mark::mix(FxBuildHasher.hash_one(key), FxBuildHasher.hash_one(value.clone().by_value()));
            let sum = if is_name_key(key) { &mut hashes.names } else { &mut hashes.others };
            *sum = sum.wrapping_add(hash.0);
        }
        hashes
    }

    /// Whether two pieces have the same attributes. A producer may leave the names off a piece that is too small for a
    /// label, so the names are compared only if both pieces have some.
    pub fn agree_with(self, other: Self) -> bool {
        self.others == other.others && (self.names == other.names || self.names == 0 || other.names == 0)
    }
}

/// Returns the feature's id, unless it is 0. Some producers write 0 for every feature that has no id.
pub(super) fn own_id(feature: &Feature<'_>) -> Option<u64> {
    feature.id.filter(|&id| id != 0)
}

/// A point that lies inside its tile, and has a name or an id.
#[derive(Clone, Copy)]
pub(super) struct KnownPoint {
    /// A hash of the point's name. For a point with no name, it is a hash of the id and the attributes.
    pub identity: u64,
    pub is_named: bool,
    pub id: Option<u64>,
    pub feature: usize,
    /// The point's position, in shares of the tile's width and height.
    pub at: [f32; 2],
}

/// A line or polygon that has an id, and crosses one side of its tile.
#[derive(Clone, Copy, Debug)]
pub(super) struct CutFeature {
    pub layer: LayerId,
    pub side: Side,
    /// The first and the last place where it crosses the side, in [`STEPS`].
    pub span: [u16; 2],
    pub id: u64,
    pub attributes: AttributeHashes,
    pub feature: usize,
}

impl CutFeature {
    /// A footprint sorts its cut features by this.
    pub fn order(&self) -> (u8, LayerId, u16) {
        (self.side as u8, self.layer, self.span[0])
    }
}

/// The first and the last place where one feature crosses each side of its tile, in shares of the side.
#[derive(Default)]
pub(super) struct SideSpans([Option<[f64; 2]>; 4]);

impl SideSpans {
    #[inline(always)]
    pub fn add(&mut self, side: Side, share: f64) {
        let [first, last] = self.0[side as usize].get_or_insert([share; 2]);
        *first = first.min(share);
        *last = last.max(share);
    }

    /// Adds the feature at `index` of its layer to `cut`, once for each side that it crosses.
    #[inline(always)]
    pub fn add_cut_features(
        &self,
        id: LayerId,
        layer: &Layer<'_>,
        index: usize,
        feature: &Feature<'_>,
        cut: &mut Vec<CutFeature>,
    ) {
        let Some(feature_id) = own_id(feature) else { return };
        let mut attributes = None;
        for side in Side::ALL {
            let Some(span) = self.0[side as usize].filter(|&[first, last]| first < 1.0 && last > 0.0) else { continue };
            cut.push(CutFeature {
                layer: id,
                side,
                span: span.map(|share| (share.clamp(0.0, 1.0) * f64::from(STEPS)) as u16),
                id: feature_id,
                attributes: *attributes.get_or_insert_with(|| AttributeHashes::of(layer, feature)),
                feature: index,
            });
        }
    }
}
