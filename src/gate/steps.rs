//! Checks a branch one rotation at a time, when its trailers declare both `same-map` and some scopes.
//!
//! For example, one commit may drop a key that nothing draws, and the next may add a class to the same layer. Together,
//! the two changes neither keep the map the same nor stay within the scope of that class. With the baseline that lies
//! between the commits, each change can be checked separately.

use itertools::Itertools;

use super::evidence::content_differs;
use super::map::Records;
use super::{Comparison, ComparisonContext, Intent};
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::support::verdict::Verdict;
use crate::gate::baseline::open::roots_path;
use crate::gate::baseline::{Baseline, Dataset, Revisions};

/// Clears the unexpected changes of `whole`, if the trailers declare the change of every rotation in the branch.
///
/// `whole` is the comparison of `baselines` under `context`, and `commits` has the ids of the commits at its two ends.
pub(super) fn accept_if_each_is_declared(
    whole: &mut Comparison,
    baselines: Sides<&Baseline>,
    commits: Sides<&str>,
    dataset: &Dataset,
    context: ComparisonContext<'_>,
) -> Result<()> {
    let Some(expectation) = &mut whole.expectation else { return Ok(()) };
    if expectation.is_met() || !context.intent.expects_same_map {
        return Ok(());
    }
    let name = &dataset.name;
    let revisions = Revisions::new(&dataset.project)?;
    let rotations = revisions.git.changes_between(commits.old, commits.new, &roots_path(name))?;
    // A baseline that cannot be read is skipped, so the baselines before and after it are compared with each other.
    let between = rotations.iter().flat_map(|id| Baseline::open(&revisions.commit(id.clone(), id), name));
    let between = between.collect_vec();
    let mut steps = [baselines.old].into_iter().chain(&between).chain([baselines.new]).tuple_windows();
    // A step that cannot be compared counts as not declared.
    if steps.all(|(old, new)| is_declared(Sides { old, new }, context).unwrap_or(false)) {
        expectation.unexpected.clear();
        expectation.unprovable.clear();
    }
    Ok(())
}

/// Whether the trailers declare the change of the tiles in one step. A broken style is not checked here, because that
/// is decided for the branch as a whole.
fn is_declared(step: Sides<&Baseline>, context: ComparisonContext<'_>) -> Result<bool> {
    if !content_differs(step) {
        return Ok(true);
    }
    let records = Records::read(step)?;
    let style = records.evaluated(None);
    let context =
        ComparisonContext { intent: Intent { allow: &[], ..context.intent }, style: style.as_ref(), ..context };
    let comparison = Comparison::of_tiles(step, 0, context)?;
    Ok(comparison.incomparable.is_none() && comparison.verdict_on_intent() != Verdict::Mismatch)
}
