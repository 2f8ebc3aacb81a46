//! The trials of `drift`: a week's edits pass, and each loss that is planted among them is found.

use std::path::Path;

use super::scratch::TrialDataset;
use super::trial::{Reaction, Trial};
use crate::base::support::error::Result;
use crate::base::tile::{Cell, EVERYWHERE, is_water_layer};
use crate::compare::drift::{Budget, BudgetFinding, DriftRule};
use crate::examine::mutate::{Mutation, Op, Planted};
use crate::gate::baseline::Baseline;
use crate::gate::{Drift, DriftResult};
use crate::read::archive::Archive;

/// Whether the defect reaches the minimum size that the default budgets count. It is correct for a smaller one to pass.
fn is_over_budget(scratch: &TrialDataset<'_>, op: Op, planted: &Planted) -> Result<bool> {
    let baseline = Baseline::open(&scratch.dataset.project.source(), &scratch.dataset.name)?;
    match (&planted.layer, &planted.key) {
        (Some(layer), Some(key)) => is_common_key(&baseline, layer, key),
        _ => Ok(planted.area.is_some_and(|area| area >= minimum_area(&baseline, op, planted))),
    }
}

/// Returns the smallest area that the default budgets report for a defect. The minimum is higher for a flood
/// in a layer that is not water.
fn minimum_area(baseline: &Baseline, op: Op, planted: &Planted) -> f64 {
    let is_land_gain = op == Op::Flood && !planted.layer.as_deref().is_some_and(is_water_layer);
    if !is_land_gain {
        return Budget::DEFAULT.minimums.area;
    }
    let tiles = baseline.roots.trees.zooms.iter().map(|top| top.tiles).max().unwrap_or(0);
    Budget::vast_area(tiles).max(Budget::DEFAULT.min_land_gain)
}

/// Whether, at some zoom, enough features of the layer have the key for the default budgets to report its loss.
fn is_common_key(baseline: &Baseline, layer: &str, key: &str) -> Result<bool> {
    let census = baseline.full_census()?;
    let rows = census.layers().filter(|(name, _)| *name == layer.as_bytes());
    let mut counts = rows.filter_map(|(_, row)| Some(row.keys.get(key.as_bytes())?.features()));
    Ok(counts.any(|features| features as f64 >= Budget::DEFAULT.minimums.features))
}

fn drift(scratch: &TrialDataset<'_>, archive: &Path) -> Result<DriftResult> {
    Drift::new(&scratch.dataset, scratch.pool).run(|| Ok(archive.to_owned()))
}

/// Whether a finding is about the planted layer, and about the planted key if there is one.
fn is_about(finding: &BudgetFinding, planted: &Planted) -> bool {
    finding.layer() == planted.layer.as_deref().map(str::as_bytes)
        && planted.key.as_ref().is_none_or(|key| finding.key().is_some_and(|own| **own == *key.as_bytes()))
}

/// Whether a finding is about the planted defect. If the defect has no key, the finding must also name its region.
fn names_the_defect(finding: &BudgetFinding, planted: &Planted) -> bool {
    let is_in_place = |cell: Cell| finding.regions().iter().any(|region| region.ids().contains(&cell.ids().start));
    is_about(finding, planted) && (planted.key.is_some() || planted.cell.is_some_and(is_in_place))
}

/// Returns the rule of `drift` that must find the op's defect when that is the only change.
fn rule_for(op: Op) -> Option<DriftRule> {
    match op {
        Op::LostZoom => Some(DriftRule::TileLost),
        Op::ThinnedKey => Some(DriftRule::KeyShare),
        Op::MergedValues => Some(DriftRule::ValueShare),
        Op::ScaledNumbers => Some(DriftRule::Number),
        Op::GarbledNames => Some(DriftRule::Names),
        Op::RenamedLabel | Op::InventedLabel => Some(DriftRule::Label),
        Op::ReshuffledValues => Some(DriftRule::Reshuffle),
        Op::ShiftedLayer => Some(DriftRule::Shift),
        Op::PileUp => Some(DriftRule::PileUp),
        Op::RegionalKey => Some(DriftRule::Region),
        Op::LostAttribution => Some(DriftRule::Attribution),
        Op::Spikes => Some(DriftRule::Spike),
        _ => None,
    }
}

/// Tests that the op's rule names the layer and key of the defect, and does not fire on the op's twin.
///
/// The copy must contain the defect when this starts. The twin may overwrite it.
pub(super) fn mutated(scratch: &TrialDataset<'_>, op: Op, planted: &Planted) -> Result<Vec<Trial>> {
    let Some(rule) = rule_for(op) else { return Ok(Vec::new()) };
    scratch.try_with_twin(op, |name, expected| {
        // The defect must be found in its own layer and key. For the twin, any finding of the rule is a failure.
        let findings = drift(scratch, &scratch.copy)?.findings.listed;
        let has_fired = findings
            .iter()
            .any(|finding| finding.rule == rule && (expected == Reaction::Cleared || is_about(finding, planted)));
        Ok(Trial::new(name, format!("drift {rule}"), expected, Reaction::fired_if(has_fired)))
    })
}

/// Tests that a week of edits passes, and that losses which are planted among those edits are found.
pub(super) fn trials(scratch: &TrialDataset<'_>) -> Result<Vec<Trial>> {
    let edited_path = scratch.copy.with_file_name("edited.pmtiles");
    let is_empty = scratch.original.entries(EVERYWHERE)?.next().is_none();
    if is_empty || scratch.mutation(Op::WeeklyEdits).write(&edited_path)?.is_none() {
        return Ok(vec![Trial::new(Op::WeeklyEdits, "drift", Reaction::Cleared, Reaction::Skipped)]);
    }
    let has_findings = !drift(scratch, &edited_path)?.findings.listed.is_empty();
    let mut trials = vec![Trial::new(Op::WeeklyEdits, "drift", Reaction::Cleared, Reaction::fired_if(has_findings))];
    let edited = Archive::open(&edited_path)?;
    for op in [Op::LostLake, Op::Flood, Op::LostKey] {
        let rule = if op == Op::LostKey { DriftRule::KeyLost } else { DriftRule::Region };
        let planted = Mutation { archive: &edited, ..scratch.mutation(op) }.write(&scratch.copy)?;
        let gate = format!("drift {rule}");
        let planted = match planted {
            Some(planted) if is_over_budget(scratch, op, &planted)? => planted,
            _ => {
                trials.push(Trial::new(op, gate, Reaction::Fired, Reaction::Skipped));
                continue;
            }
        };
        let findings = drift(scratch, &scratch.copy)?.findings.listed;
        let found = findings.iter().find(|finding| finding.rule == rule && names_the_defect(finding, &planted));
        let tiles = found.and_then(|finding| finding.region).map(Cell::ancestor).into_iter().collect();
        trials.push(Trial { tiles, ..Trial::new(op, gate, Reaction::Fired, Reaction::fired_if(found.is_some())) });
    }
    Ok(trials)
}
