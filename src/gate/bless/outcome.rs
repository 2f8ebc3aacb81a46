//! What a `bless` did, or why it did nothing.

use std::path::PathBuf;

use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::base::support::verdict::Verdict;
use crate::gate::baseline::{Dataset, Roots, Written};
use crate::gate::gc::{self, Usage};
use crate::gate::{Comparison, Drifted};

/// How a `bless` ended. Nothing was written unless the outcome is `Blessed`, `Rotated` or `Unchanged`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Blessed,
    Rotated,
    Unchanged,
    /// There is a baseline, and no rotation was asked for.
    NeedsRotation,
    /// The change is not the expected one.
    Unexpected,
    /// A zoom grew by more than was allowed.
    Overgrown,
    Drifted,
}

/// What changed, or would, against one baseline.
pub(crate) struct Replaced {
    /// `the baseline`, or a merge parent.
    pub name: &'static str,
    pub comparison: Comparison,
}

pub(crate) struct Blessed {
    pub outcome: Outcome,
    /// The archive's name in reports.
    pub archive: PathBuf,
    pub roots: Roots,
    pub replaced: Vec<Replaced>,
    /// Only for a rotation that depends on `drift`.
    pub drifted: Option<Drifted>,
    pub written: Written,
    /// The garbage that was deleted afterwards, if that was asked for and done.
    pub swept: Option<Usage>,
    pub warnings: Vec<String>,
}

impl Blessed {
    /// Deletes what the baseline no longer needs, unless it was left alone. The rotation stands even if that fails.
    pub fn sweep(&mut self, dataset: &Dataset, pool: &Pool) {
        if matches!(self.verdict(), Ok(Verdict::Pass)) {
            match gc::sweep(dataset, pool) {
                Ok(swept) => self.swept = Some(swept),
                Err(cause) => self.warnings.push(format!("garbage may be left: {cause}")),
            }
        }
    }

    /// How many changes lie outside the expected scopes, and how many scopes have no change.
    pub(super) fn unexpected_changes(&self) -> usize {
        let expectations = self.replaced.iter().flat_map(|old| &old.comparison.expectation);
        expectations.map(|expectation| expectation.unexpected.len() + expectation.unmet.len()).sum()
    }

    pub fn breaks_style(&self) -> bool {
        self.replaced.iter().any(|old| !old.comparison.style_breaks.is_empty())
    }

    /// An error if the baseline was left alone by a refusal.
    pub fn verdict(&self) -> Result<Verdict> {
        match self.outcome {
            Outcome::Blessed | Outcome::Rotated | Outcome::Unchanged => Ok(Verdict::Pass),
            Outcome::Drifted => Ok(Verdict::Findings),
            Outcome::NeedsRotation => Err(Error::refused("nothing was written: add --rotate to replace the baseline")),
            Outcome::Overgrown => Err(Error::refused("nothing was written: the tiles grew by more than --max-growth")),
            Outcome::Unexpected if self.breaks_style() => {
                let refusal = Error::refused("nothing was written: the change breaks the map's style");
                Err(refusal.hint("fix the style, or add --allow style-broken:ID for each style layer that may break"))
            }
            Outcome::Unexpected => {
                Err(Error::refused("nothing was written: the change is not the one that was expected"))
            }
        }
    }
}
