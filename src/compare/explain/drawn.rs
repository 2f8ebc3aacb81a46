//! Makes the statements about what the map's style draws differently, and about what it does not draw.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Claim, Statement, StatementDetail};
use crate::base::support::sides::Sides;
use crate::compare::facts::{DrawnFacts, Fact};
use crate::snapshot::census::{Amounts, Dimension, DrawnPart, Name};
use crate::snapshot::map_style::Painter;

/// Amounts by the zoom of the map.
pub(crate) type AmountsByZoom = BTreeMap<u8, Sides<Amounts>>;

/// Whether a dimension changed by enough to report. Cutting lines differently changes a length by less than this.
pub(super) fn is_notable(dimension: Dimension, amounts: Sides<Amounts>) -> bool {
    let sizes = amounts.map(|amounts| amounts.of(dimension));
    let minimum = if dimension == Dimension::Points { 1 } else { dimension.pixel().max(sizes.old / 100) };
    sizes.new.abs_diff(sizes.old) >= minimum
}

/// Returns the direction of the first notable change, or `Equal` if there is none.
fn trend(amounts: Sides<Amounts>) -> Ordering {
    let notable = Dimension::ALL.into_iter().find(|&dimension| is_notable(dimension, amounts));
    notable.map_or(Ordering::Equal, |dimension| amounts.new.of(dimension).cmp(&amounts.old.of(dimension)))
}

impl Statement {
    /// Makes a statement whose zooms are zooms of the map, and not of the tiles.
    fn of_map_zooms(facts: &DrawnFacts<'_>, source_layer: &str, claim: Claim, by_zoom: &AmountsByZoom) -> Self {
        let total = facts.total(by_zoom);
        let layer = Name::from(source_layer.as_bytes());
        let statement = Self::new(Some(&layer), 0, claim, total.map(|amounts| amounts.features));
        let amounts = (facts.sizes == Fact::Known(())).then_some(total);
        Self {
            zooms: by_zoom.keys().copied().collect(),
            detail: StatementDetail { amounts, ..StatementDetail::default() },
            ..statement
        }
    }

    /// Makes the statement that a style layer draws these amounts at these zooms of the map.
    pub fn of_drawn(facts: &DrawnFacts<'_>, painter: &Painter, part: DrawnPart, by_zoom: &AmountsByZoom) -> Self {
        let claim = Claim::Drawn { style_layer: painter.id.clone(), part };
        Self::of_map_zooms(facts, &painter.source_layer, claim, by_zoom)
    }
}

/// Returns a change in thousandths of the larger of the two sizes.
fn thousandths(sizes: Sides<u64>) -> u128 {
    1000 * u128::from(sizes.new.abs_diff(sizes.old)) / u128::from(sizes.old.max(sizes.new).max(1))
}

/// The share of a style layer that changed in size, in thousandths.
fn changed_share(statement: &Statement) -> u128 {
    let Some(amounts) = statement.detail.amounts else { return thousandths(statement.figures) };
    Dimension::ALL.into_iter().map(|dimension| thousandths(amounts.map(|side| side.of(dimension)))).max().unwrap_or(0)
}

/// Returns a statement for each style layer and kind of change. The style layers that no longer draw anything come
/// first, and then the largest changes.
pub(crate) fn drawn_statements(facts: &DrawnFacts<'_>) -> Vec<Statement> {
    let mut statements = Vec::new();
    for layer in &facts.layers {
        // Zooms share a statement if they agree on which sides draw anything, and on the direction of the change.
        let mut groups: BTreeMap<(Sides<bool>, Ordering), AmountsByZoom> = BTreeMap::new();
        for (&zoom, change) in &layer.changes {
            let amounts = change.tallies.map(|tally| tally.amounts);
            let trend = match facts.sizes {
                Fact::Known(()) => trend(amounts),
                Fact::Unknown(_) => amounts.new.features.cmp(&amounts.old.features),
            };
            groups.entry((amounts.map(|amounts| amounts.features > 0), trend)).or_default().insert(zoom, amounts);
        }
        for by_zoom in groups.values() {
            statements.push(Statement::of_drawn(facts, layer.painter(), DrawnPart::Features, by_zoom));
        }
    }
    statements.sort_by_key(|it| (it.figures.new > 0, std::cmp::Reverse((changed_share(it), it.figures.new))));
    statements
}

/// Returns a statement for each layer of the tiles whose undrawn amount grew, for example because of a new class.
pub(crate) fn undrawn_statements(facts: &DrawnFacts<'_>) -> Vec<Statement> {
    let mut statements = Vec::new();
    for (source_layer, zooms) in &facts.undrawn.0 {
        let mut by_zoom = zooms.clone();
        by_zoom.retain(|_, amounts| amounts.new.features > amounts.old.features && trend(*amounts).is_gt());
        if !by_zoom.is_empty() {
            statements.push(Statement::of_map_zooms(facts, source_layer, Claim::Undrawn, &by_zoom));
        }
    }
    statements.into_iter().sorted_by_key(|statement| std::cmp::Reverse(statement.size)).collect()
}
