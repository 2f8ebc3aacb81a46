//! The extra information that a statement shows beside its claim. When statements are joined, so are their details.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::base::support::stats::add;
use crate::base::tile::MapPoint;
use crate::compare::facts::ValueExample;
use crate::snapshot::census::{Amounts, Numbers};

/// A statement shows at most this many sampled features.
const MAX_EXAMPLES: usize = 2;

/// The minimum, maximum and mean of a key's numbers. Unlike quantiles, these can be combined across zooms.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(crate) struct Spread {
    #[serde(skip)]
    count: f64,
    pub least: f64,
    pub greatest: f64,
    pub mean: f64,
}

impl From<Numbers> for Spread {
    fn from(numbers: Numbers) -> Self {
        Self { count: numbers.count as f64, least: numbers.least, greatest: numbers.greatest, mean: numbers.mean }
    }
}

impl Spread {
    fn join(self, other: Self) -> Self {
        let count = self.count + other.count;
        let mean = self.mean * (self.count / count) + other.mean * (other.count / count);
        Self { count, least: self.least.min(other.least), greatest: self.greatest.max(other.greatest), mean }
    }
}

/// How far a label, or a whole layer, moved at one zoom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Move {
    pub metres: f64,
    pub z: u8,
}

/// The extra information of a statement. Each claim uses only a few of the fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct StatementDetail {
    /// How many features the layer has. It is set only for a claim about a key.
    pub layer_features: Sides<u64>,
    /// For a new key, these are all its values, if they are counted. For a merge or a split, they are the other values.
    pub values: Option<BTreeSet<Value<'static>>>,
    /// The statistics of a measurement.
    pub numbers: Option<Sides<Spread>>,
    /// The old and new values of a few sampled features.
    pub examples: Vec<ValueExample>,
    /// Where a label was.
    pub at: Option<MapPoint>,
    /// The largest move of a label or a layer at any of the statement's zooms.
    pub moved: Option<Move>,
    /// The amounts that a style layer draws, or that nothing draws. It is `None` if the baseline did not record them.
    pub amounts: Option<Sides<Amounts>>,
}

impl StatementDetail {
    pub fn with_examples(self, examples: impl IntoIterator<Item = ValueExample>) -> Self {
        Self { examples: examples.into_iter().unique().take(MAX_EXAMPLES).collect(), ..self }
    }

    /// Merges in the detail of a higher zoom. The place of that zoom is used, because it is more exact.
    pub(super) fn join(&mut self, deeper: &Self) {
        add(&mut self.layer_features.old, deeper.layer_features.old, 1);
        add(&mut self.layer_features.new, deeper.layer_features.new, 1);
        self.values = self.values.as_ref().zip(deeper.values.as_ref()).map(|(own, more)| own | more);
        self.numbers = self.numbers.zip(deeper.numbers).map(|(own, more)| own.zip(more).map(|(a, b)| a.join(b)));
        self.examples = self.examples.iter().chain(&deeper.examples).unique().take(MAX_EXAMPLES).cloned().collect();
        self.at = deeper.at;
        self.moved = self.moved.into_iter().chain(deeper.moved).max_by(|a, b| a.metres.total_cmp(&b.metres));
    }
}
