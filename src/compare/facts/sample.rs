//! The facts that come from samples: the features that both sides sampled, and how many of the old names, values and
//! shapes are left.

use std::collections::BTreeMap;

use super::labels::place_in_tile;
use crate::base::feature::{GeometryType, Value};
use crate::base::support::sides::Sides;
use crate::base::tile::zoom_of;
use crate::snapshot::census::{
    Anchor, AttributeWords, IsRepeated, LayerCensus, Name, Pile, Sample, SampledAttributes, SampledFeature, Sketch,
    TILE_WIDTH,
};

/// The old and the new value of a key on one sampled feature. A side is `None` if the feature lacks the key there.
pub(crate) type ValueExample = Sides<Option<Value<'static>>>;

/// The features that both sides sampled, each with its old and its new attributes.
#[derive(Default)]
pub(super) struct Pairs {
    /// Whether any sampled line runs in the opposite direction.
    pub has_reversed_line: bool,
    features: Vec<Sides<KnownFeature>>,
}

/// A sampled feature whose attributes are known, at least in part.
#[derive(PartialEq)]
pub(super) struct KnownFeature {
    pub geometry: GeometryType,
    pub values: BTreeMap<Name, Value<'static>>,
    /// Whether `values` has all the attributes of the feature.
    is_all: bool,
}

impl KnownFeature {
    fn of(feature: &SampledFeature) -> Option<Self> {
        let (words, is_all): (&AttributeWords, bool) = match &feature.attributes {
            SampledAttributes::All(words) => (words, true),
            SampledAttributes::Some(words) => (words, false),
            SampledAttributes::Ambiguous => return None,
        };
        Some(Self { geometry: feature.geometry, values: words.iter().collect(), is_all })
    }
}

impl Pairs {
    /// Pairs the features that have the same tile, id and geometry. The direction of lines is ignored.
    pub fn between(samples: Sides<&Sample>) -> Self {
        let mut pairs = Self::default();
        for (hash, old) in &samples.old.members {
            let new = samples.new.members.get(hash).filter(|new| new.tile_id == old.tile_id);
            if let Some(new) = new
                && let Some(attributes) = (Sides { old, new }).map(KnownFeature::of).both()
            {
                pairs.has_reversed_line |= old.direction != new.direction;
                pairs.features.push(attributes);
            }
        }
        pairs
    }

    /// Iterates over the pairs for which every attribute is known.
    pub fn fully_known(&self) -> impl Iterator<Item = &Sides<KnownFeature>> {
        self.features.iter().filter(|pair| pair.old.is_all && pair.new.is_all)
    }

    /// Returns the values of each pair that had or has the key, whether or not they changed.
    pub fn examples(&self, key: &[u8]) -> Vec<ValueExample> {
        let mut examples = Vec::new();
        for pair in &self.features {
            let values = pair.as_ref().map(|side| side.values.get(key).cloned());
            // If only some attributes were sampled, a missing value does not prove that the feature lacks the key.
            let is_known = (pair.old.is_all || values.old.is_some()) && (pair.new.is_all || values.new.is_some());
            if is_known && values != Sides::same(None) {
                examples.push(values);
            }
        }
        examples
    }
}

/// How many of the distinct members of a set, such as a layer's names, are left. A *sketch* is a sample of such a set:
/// the members whose hash is at most a threshold.
#[derive(Clone, Copy)]
pub(crate) struct SketchFacts {
    /// `old` is the number of old members in the range that both sketches cover. `new` is how many of them are left.
    pub sampled: Sides<u64>,
    /// The figures of `sampled`, scaled to the whole set. They are exact if both sketches have every member.
    pub estimated: Sides<u64>,
    /// How many of the members that both sketches cover are new.
    pub sampled_additions: u64,
}

impl SketchFacts {
    pub(super) fn between<T>(sketches: Sides<&Sketch<T>>) -> Self {
        // A sketch has 32-bit hashes, so a threshold covers `(threshold + 1) / 2^32` of the whole set.
        let threshold = sketches.old.threshold.min(sketches.new.threshold).min(u32::MAX.into());
        let covered = sketches.map(|sketch| sketch.members.range(..=threshold));
        let left = covered.old.clone().filter(|(hash, _)| sketches.new.members.contains_key(hash));
        let sampled = Sides { old: covered.old.count() as u64, new: left.count() as u64 };
        Self {
            sampled,
            estimated: sampled.map(|members| (members << 32) / (threshold + 1)),
            sampled_additions: covered.new.count() as u64 - sampled.new,
        }
    }

    /// Whether at least this percentage of the old members is left. The result is false if there were none.
    pub fn keeps(&self, percent: u64) -> bool {
        self.sampled.old > 0 && 100 * self.sampled.new >= percent * self.sampled.old
    }
}

/// The facts about the geometries of a layer.
#[derive(Clone, Copy)]
pub(crate) struct ShapeFacts {
    /// How many of the layer's distinct shapes are left.
    pub distinct: SketchFacts,
    /// `old` is the number of sampled shapes that had no exact copy in their tile and still exist. `new` is how many of
    /// them still have no copy.
    pub single: Sides<u64>,
    /// Three quarters of the sampled features moved by at most this many metres. It is never less than one unit of the
    /// tiles' grid. It is `None` if too few features can be recognised by their attributes.
    pub metres_moved: Option<f64>,
    /// The largest group of points that lie on one spot.
    pub piles: Sides<Pile>,
}

/// Computes [`ShapeFacts::metres_moved`] from the anchors that both sides have.
fn metres_moved(anchors: Sides<&Sketch<Anchor>>) -> Option<f64> {
    const MIN_PAIRS: usize = 4;
    let mut distances = Vec::new();
    for (hash, old) in &anchors.old.members {
        let Some(new) = anchors.new.members.get(hash) else { continue };
        let [from, to] = [old, new].map(|anchor| place_in_tile(anchor.tile_id, anchor.position));
        let unit = 1.0 / (TILE_WIDTH << zoom_of(old.tile_id)) as f64;
        distances.push(from.metres(from.distance(to).max(unit)));
    }
    distances.sort_by(f64::total_cmp);
    (distances.len() >= MIN_PAIRS).then(|| distances[(distances.len() * 3).div_ceil(4) - 1])
}

impl ShapeFacts {
    pub(super) fn between(layers: Sides<&LayerCensus>) -> Self {
        let mut single = Sides::same(0);
        for (hash, old) in &layers.old.shapes.members {
            if let (IsRepeated(false), Some(new)) = (old, layers.new.shapes.members.get(hash)) {
                single.old += 1;
                single.new += u64::from(new == old);
            }
        }
        Self {
            distinct: SketchFacts::between(layers.map(|layer| &layer.shapes)),
            single,
            metres_moved: metres_moved(layers.map(|layer| &layer.anchors)),
            piles: layers.map(|layer| layer.pile),
        }
    }
}
