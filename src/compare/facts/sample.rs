//! The facts that samples give: features that both sides sampled, and how many of the old names, values and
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

/// What one sampled feature had for a key, and has. `None` if it lacks the key.
pub(crate) type Example = Sides<Option<Value<'static>>>;

#[derive(Default)]
pub(super) struct Pairs {
    pub has_reversed_line: bool,
    features: Vec<Sides<KnownFeature>>,
}

#[derive(PartialEq)]
pub(super) struct KnownFeature {
    pub geometry: GeometryType,
    pub values: BTreeMap<Name, Value<'static>>,
    /// Whether those are all the attributes that it has.
    is_all: bool,
}

impl KnownFeature {
    fn of(feature: &SampledFeature) -> Option<Self> {
        let geometry = feature.geometry;
        let read =
            |words: &AttributeWords, is_all: bool| Some(Self { geometry, values: words.iter().collect(), is_all });
        match &feature.attributes {
            SampledAttributes::All(words) => read(words, true),
            SampledAttributes::Some(words) => read(words, false),
            SampledAttributes::Ambiguous => None,
        }
    }
}

impl Pairs {
    /// Two features are a pair if they have one tile, one id and one geometry, whichever way its lines run.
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

    /// The pairs of which every attribute is known.
    pub fn fully_known(&self) -> impl Iterator<Item = &Sides<KnownFeature>> {
        self.features.iter().filter(|pair| pair.old.is_all && pair.new.is_all)
    }

    /// For each pair that had or has the key, changed or not.
    pub fn examples(&self, key: &[u8]) -> Vec<Example> {
        let example = |pair: &Sides<KnownFeature>| {
            let values = pair.as_ref().map(|side| side.values.get(key).cloned());
            let is_known =
                pair.as_ref().zip(values.as_ref()).into_iter().all(|(side, value)| side.is_all || value.is_some());
            (is_known && values != Sides::same(None)).then_some(values)
        };
        self.features.iter().filter_map(example).collect()
    }
}

/// What became of the distinct members of a set, such as a layer's names.
#[derive(Clone, Copy)]
pub(crate) struct SketchFacts {
    /// How many of the old members both sketches cover, and how many of those are left.
    pub sampled: Sides<u64>,
    /// The same for all the members: exact if both sketches are whole, and else an estimate.
    pub estimated: Sides<u64>,
    /// How many of the members that both sketches cover are new.
    pub sampled_additions: u64,
}

impl SketchFacts {
    pub(super) fn between<T>(sketches: Sides<&Sketch<T>>) -> Self {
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

    /// Whether at least this percentage of the old members is left. That is not so if there were none.
    pub fn keeps(&self, percent: u64) -> bool {
        self.sampled.old > 0 && 100 * self.sampled.new >= percent * self.sampled.old
    }
}

/// What became of a layer's geometries.
#[derive(Clone, Copy)]
pub(crate) struct ShapeFacts {
    pub distinct: SketchFacts,
    /// How many sampled shapes were alone in their tile and are still there, and how many of those are still alone.
    pub single: Sides<u64>,
    /// A distance in metres that three quarters of the sampled features moved at most. It is at least the unit of the
    /// tiles' grid. It is `None` if too few features can be recognised by their attributes.
    pub metres_moved: Option<f64>,
    pub piles: Sides<Pile>,
}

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
