//! Describes what a `bless` did, or why it did nothing.

use std::path::PathBuf;

use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::base::support::verdict::Verdict;
use crate::gate::baseline::{Dataset, Roots, Written};
use crate::gate::gc::{self, Usage};
use crate::gate::{Comparison, DriftResult};

/// How a `bless` ended. Nothing was written unless the outcome is `Blessed`, `Rotated` or `Unchanged`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BlessOutcome {
    /// The dataset's first baseline was written.
    Blessed,
    /// The baseline was replaced by a different one.
    Rotated,
    /// The new baseline is the same as the old one, so `roots` did not change.
    Unchanged,
    /// There is a baseline, and no rotation was asked for.
    NeedsRotation,
    /// The change is not the expected one.
    Unexpected,
    /// A zoom grew by more than was allowed.
    Overgrown,
    /// The rotation depends on `drift`, which has findings.
    Drifted,
}

/// The comparison with one baseline that was replaced, or would have been.
pub(crate) struct Replaced {
    /// What a report calls that baseline: `the baseline`, or the name of a merge parent.
    pub name: &'static str,
    pub comparison: Comparison,
}

pub(crate) struct BlessResult {
    pub outcome: BlessOutcome,
    /// The archive's name in reports.
    pub archive: PathBuf,
    /// The roots of the new baseline, whether or not it was written.
    pub roots: Roots,
    pub replaced: Vec<Replaced>,
    /// The result of `drift`, if the rotation depends on it.
    pub drifted: Option<DriftResult>,
    pub written: Written,
    /// The garbage that was deleted afterwards, if that was asked for and done.
    pub swept: Option<Usage>,
    pub warnings: Vec<String>,
}

impl BlessResult {
    /// Deletes the objects that the baseline no longer needs, unless the bless was refused. A failure is only a
    /// warning, since the rotation is already complete.
    pub fn sweep(&mut self, dataset: &Dataset, pool: &Pool) {
        if matches!(self.verdict(), Ok(Verdict::Pass)) {
            match gc::sweep(dataset, pool) {
                Ok(swept) => self.swept = Some(swept),
                Err(cause) => self.warnings.push(format!("unused objects may be left in the store: {cause}")),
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

    /// Returns the verdict, or an error if the bless refused to write the baseline.
    pub fn verdict(&self) -> Result<Verdict> {
        match self.outcome {
            BlessOutcome::Blessed | BlessOutcome::Rotated | BlessOutcome::Unchanged => Ok(Verdict::Pass),
            BlessOutcome::Drifted => Ok(Verdict::Findings),
            BlessOutcome::NeedsRotation => {
                Err(Error::refused("nothing was written: add --rotate to replace the baseline"))
            }
            BlessOutcome::Overgrown => {
                Err(Error::refused("nothing was written: the tiles grew by more than --max-growth"))
            }
            BlessOutcome::Unexpected if self.breaks_style() => {
                let refusal = Error::refused("nothing was written: the change breaks the map's style");
                Err(refusal.hint("fix the style, or add --allow style-broken:ID for each style layer that may break"))
            }
            BlessOutcome::Unexpected => {
                Err(Error::refused("nothing was written: the change is not the one that was expected"))
            }
        }
    }
}
