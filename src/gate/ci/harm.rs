//! Finds the changes that are no losses, and that still must not merge unless they are declared.
//!
//! A build from the same data must not pass with damage that would stop a build from new data. So the rules of `drift`
//! that no loss stands for apply too, and so do two that only builds from the same data allow.

use crate::compare::drift::{DriftRule, Finding};
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::LabelFate;

/// Features count as dropped if their number falls by this share, and their length or area by the next.
const MIN_SHARE_OF_FEATURES: f64 = 0.1;
const MIN_SHARE_OF_SIZE: f64 = 0.01;

/// Whether a finding of `drift` is damage that the losses and the broken style layers do not already name.
pub(super) fn is_damage(finding: &Finding) -> bool {
    match finding.rule {
        // A label's point moves whenever the generator places it in another way.
        DriftRule::Label => !matches!(finding.statement.claim, Claim::Label { claim: LabelFate::Moved, .. }),
        DriftRule::Number | DriftRule::Spike => true,
        // A change of code may well add to a region.
        DriftRule::Region => finding.is_loss(),
        DriftRule::StyleBroken
        | DriftRule::Landmark
        | DriftRule::TileLost
        | DriftRule::LayerLost
        | DriftRule::KeyLost
        | DriftRule::ValueLost
        | DriftRule::TypeChanged
        | DriftRule::Names
        | DriftRule::KeyShare
        | DriftRule::ValueShare
        | DriftRule::Amount => false,
    }
}

fn falls_by(statement: &Statement, share: f64) -> bool {
    statement.figures.new as f64 <= (1.0 - share) * statement.figures.old as f64
}

/// The statements that say that lines were reversed, or that many small features were dropped.
///
/// Merging lines lowers only their number, and simplifying them only their length. If both fall, pieces are missing,
/// even though the length stays within its budget.
pub(super) fn damaging_statements<'a>(explanation: &[&'a Statement]) -> Vec<&'a Statement> {
    let is_fall_of_size =
        |it: &Statement| matches!(it.claim, Claim::Length | Claim::Area) && falls_by(it, MIN_SHARE_OF_SIZE);
    let is_fall_of_features = |it: &Statement| it.claim == Claim::Features && falls_by(it, MIN_SHARE_OF_FEATURES);
    let goes_with = |statement: &Statement, test: &dyn Fn(&Statement) -> bool| {
        explanation.iter().any(|other| test(other) && other.layer == statement.layer && other.shares_a_zoom(statement))
    };
    let is_damaging = |statement: &&Statement| {
        statement.claim == Claim::Direction
            || is_fall_of_features(statement) && goes_with(statement, &is_fall_of_size)
            || is_fall_of_size(statement) && goes_with(statement, &is_fall_of_features)
    };
    explanation.iter().copied().filter(is_damaging).collect()
}
