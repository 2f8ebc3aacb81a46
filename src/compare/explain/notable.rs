//! Which changes of a count are worth a statement.

use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, LayerFacts};

/// Whether the two sides are proved to have the same features, but for their attributes.
pub(super) fn keeps_features(layer: &LayerFacts) -> bool {
    matches!(&layer.kept, Fact::Known(kept) if kept.features)
}

/// Whether a count among the layer's features is worth a statement. Where features came and went, that takes a change
/// that is large, and that their net number does not account for.
pub(super) fn stands_out(layer: &LayerFacts, counts: Sides<u64>) -> bool {
    const MIN_CHANGE: u64 = 5;
    let signed = |counts: Sides<u64>| i128::from(counts.new) - i128::from(counts.old);
    let net = signed(layer.features);
    let change = counts.new.abs_diff(counts.old);
    let is_large = change >= MIN_CHANGE && change >= counts.old / 5;
    !(net.min(0)..=net.max(0)).contains(&signed(counts)) && (is_large || keeps_features(layer))
}
