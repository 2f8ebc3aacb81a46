//! The facts that samples give: features that both sides sampled, and how many of the old names, values and
//! shapes are left.

use std::collections::BTreeMap;

use crate::base::feature::{GeometryType, Value};
use crate::base::support::sides::Sides;
use crate::snapshot::census::{
    AttributeWords, LayerCensus, Name, NameMark, Pile, Sample, SampledAttributes, SampledFeature, Sketch,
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
    /// How many sampled shapes have a name on both sides, and how many of those have the same one.
    pub named: Sides<u64>,
    pub piles: Sides<Pile>,
}

impl ShapeFacts {
    pub(super) fn between(layers: Sides<&LayerCensus>) -> Self {
        let mut named = Sides::same(0);
        for (hash, old) in &layers.old.shapes.members {
            if let Some(new) = layers.new.shapes.members.get(hash)
                && ![old, new].contains(&&NameMark::default())
            {
                named.old += 1;
                named.new += u64::from(old == new);
            }
        }
        let distinct = SketchFacts::between(layers.map(|layer| &layer.shapes));
        Self { distinct, named, piles: layers.map(|layer| layer.pile) }
    }
}
