//! Removes the findings that known exceptions accept, and writes the exception that would accept a given finding.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{BudgetFinding, DriftRule};
use crate::base::support::text::lossy;
use crate::base::tile::{Address, Cell, Zooms};
use crate::compare::explain::{Claim, KeyClaim};
use crate::compare::facts::LabelFate;
use crate::compare::known::{FindingSubject, Known};

/// A printed exception names at most this many tiles of one zoom. If it needs more, it names larger tiles.
const MAX_TILES_NAMED: usize = 16;

/// Whether an exception is about a finding that has not been joined with others yet. The fields `change` and `to` are
/// not compared here.
pub(super) fn covers(known: &Known<DriftRule>, finding: &BudgetFinding) -> bool {
    let value = Some(finding.statement.value()).filter(|value| !value.is_null());
    let subject = |zoom: Option<u8>| FindingSubject {
        rule: finding.rule,
        layer: finding.layer(),
        zoom,
        key: finding.key().map(|key| &**key),
        value: value.as_ref(),
    };
    let is_in_place = !finding.places.is_empty() && finding.places.iter().all(|place| known.covers(*place));
    let zooms = &finding.statement.zooms;
    // The first test is for a finding about the metadata, which has no zooms.
    known.is_about(&subject(zooms.first().copied()))
        && zooms.iter().all(|&z| known.is_about(&subject(Some(z))))
        && known.kind.as_ref().is_none_or(|kind| kind == finding.statement.kind())
        && (known.is_everywhere() || is_in_place)
}

/// Whether a joined finding has the outcome and the direction that an exception gives, and is no larger than it allows.
fn accepts_change(known: &Known<DriftRule>, finding: &BudgetFinding) -> bool {
    let is_within = |limit: f64| finding.change().is_some_and(|it| it * limit >= 0.0 && it.abs() <= limit.abs());
    known.change.is_none_or(is_within) && (known.to.is_none() || known.to == finding.outcome())
}

/// Removes the findings that an exception accepts from `found`, and returns them. Returns `None` if the exception is
/// about none of them.
///
/// The size in an exception refers to a finding as a report shows it, so `join` must join findings as a report does.
pub(super) fn take_accepted(
    known: &Known<DriftRule>,
    found: &mut Vec<BudgetFinding>,
    join: impl Fn(Vec<BudgetFinding>) -> Vec<BudgetFinding>,
) -> Option<Vec<BudgetFinding>> {
    let covered = found.extract_if(.., |finding| covers(known, finding)).collect_vec();
    if covered.is_empty() {
        return None;
    }
    // The size is tested on the joined findings. If one of them is too large, all its parts go back into `found`.
    let mut not_accepted = join(covered.clone());
    not_accepted.retain(|whole| !accepts_change(known, whole));
    let (refused, accepted): (Vec<BudgetFinding>, Vec<BudgetFinding>) =
        covered.into_iter().partition(|part| not_accepted.iter().any(|whole| whole.includes(part)));
    found.extend(refused);
    Some(accepted)
}

/// Rounds away from zero, to four significant digits or to a whole number. An exception with the rounded size therefore
/// still accepts the finding that it was written for.
fn rounded_up(number: f64) -> f64 {
    let decimals = (3.0 - number.abs().log10().floor()).clamp(0.0, 12.0);
    let scale = 10_f64.powf(decimals);
    let nearest = (number.abs() * scale).round();
    let size = if nearest / scale >= number.abs() { nearest / scale } else { (nearest + 1.0) / scale };
    size.copysign(number)
}

/// Whether a cell lies within a larger one.
fn is_under(cell: Cell, other: Cell) -> bool {
    other.level < cell.level && cell.at_level(other.level).ancestor() == other.ancestor()
}

/// Returns a few tiles that contain all the places. No tile of the result lies under another.
fn tiles_containing(places: &[Cell]) -> Vec<Address> {
    let cells = Cell::covering(places.iter().copied(), MAX_TILES_NAMED);
    let outermost = cells.iter().filter(|cell| !cells.iter().any(|other| is_under(**cell, *other)));
    outermost.map(|cell| cell.ancestor()).sorted().dedup().collect()
}

impl BudgetFinding {
    /// How much the finding's subject rose or fell, in the unit that its text uses. It is `None` if it has no size.
    fn change(&self) -> Option<f64> {
        let detail = &self.statement.detail;
        let figures = self.statement.figures;
        let change = match &self.statement.claim {
            Claim::Label { .. } => detail.moved?.metres / 1000.0,
            Claim::ShapesChanged if detail.moved.is_some() => detail.moved?.metres / 1000.0,
            Claim::Key { claim: KeyClaim::Numbers, .. } => detail.numbers.map(|it| it.new.mean - it.old.mean)?,
            Claim::Key { claim: KeyClaim::Uncounted(_) | KeyClaim::FewValues(_), .. } => return None,
            Claim::Extent(_) | Claim::RepeatedKeys | Claim::RepeatedLayers => return None,
            Claim::Landmark { .. } | Claim::AttributionRemoved(_) => return None,
            _ if self.is_loss() => -self.measure().in_tile_units(figures.old - figures.new),
            _ => self.measure().in_tile_units(figures.new - figures.old),
        };
        change.is_finite().then_some(change)
    }

    /// What the finding's subject was changed to, for a change that a size cannot describe.
    fn outcome(&self) -> Option<Json> {
        match &self.statement.claim {
            Claim::Label { claim: LabelFate::Later { z }, .. } => Some(json!(z)),
            Claim::Label { claim: LabelFate::Renamed { .. } | LabelFate::Translated { .. }, .. } | Claim::Extent(_) => {
                // TOML has no null, so a name that is gone is written as an empty one.
                let new = self.statement.states().new;
                Some(if new.is_null() { json!("") } else { new })
            }
            Claim::Key { claim: KeyClaim::Numbers, .. } => {
                self.statement.detail.numbers.map(|numbers| json!([numbers.new.least, numbers.new.greatest]))
            }
            Claim::Label { claim: LabelFate::OtherNames, .. } => Some(json!("")),
            _ => None,
        }
    }

    /// Returns the narrowest exception that accepts the whole finding.
    pub fn exception(&self) -> Known<DriftRule> {
        let zooms = &self.statement.zooms;
        // The exception for a landmark can also be written in `verify.toml`, which does not accept `kind`.
        let kind = (self.rule != DriftRule::Landmark).then(|| self.statement.kind().to_owned());
        Known {
            rule: self.rule,
            layer: self.layer().map(lossy),
            zooms: zooms.first().zip(zooms.last()).map(|(&min, &max)| Zooms { min, max }),
            key: self.key().map(|key| lossy(key)),
            value: Some(self.statement.value()).filter(|value| !value.is_null()),
            tile: None,
            region: tiles_containing(&self.places),
            kind,
            change: self.change().map(rounded_up),
            to: self.outcome(),
            _note: None,
        }
    }
}
