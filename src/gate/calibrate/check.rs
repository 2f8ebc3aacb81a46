//! The trials of `check`.

use std::path::Path;

use serde_json::json;

use super::scratch::{DETAIL, TrialDataset};
use super::trial::{Reaction, Trial};
use crate::base::support::error::Result;
use crate::base::tile::Address;
use crate::examine::mutate::{self, Op, Planted};
use crate::gate::{Check, CheckResult, Shortcuts};
use crate::read::archive::PROVENANCE_KEYS;

/// The names of the two gates in the report.
const GATE: &str = "check";
const RECEIPTS_GATE: &str = "check receipts";

fn check(scratch: &TrialDataset<'_>, archive: &Path) -> Result<CheckResult> {
    check_with(Shortcuts::Receipts, scratch, archive)
}

fn check_with(shortcuts: Shortcuts, scratch: &TrialDataset<'_>, archive: &Path) -> Result<CheckResult> {
    let check = Check { shortcuts, detail: DETAIL, ..Check::new(&scratch.dataset, scratch.pool) };
    check.run(|| Ok((archive.to_owned(), None)))
}

/// Tests that the receipts let `check` pass the original without decoding any of it.
pub(super) fn receipts_of_original(scratch: &TrialDataset<'_>) -> Result<Trial> {
    let has_missed = check(scratch, &scratch.original_path)?.leaves_decoded > 0;
    Ok(Trial::new("unchanged", RECEIPTS_GATE, Reaction::Cleared, Reaction::fired_if(has_missed)))
}

/// Tests that changed bytes miss a receipt, and that the roots and changed tiles are the same as without receipts.
pub(super) fn receipts_of_copy(scratch: &TrialDataset<'_>, op: Op) -> Result<Trial> {
    let quick = check(scratch, &scratch.copy)?;
    let thorough = check_with(Shortcuts::None, scratch, &scratch.copy)?.comparison;
    let agrees = quick.comparison.roots == thorough.roots && quick.comparison.tiles.listed == thorough.tiles.listed;
    let trial = Trial::new(op, RECEIPTS_GATE, Reaction::Fired, Reaction::fired_if(quick.leaves_decoded > 0));
    Ok(Trial { ok: trial.ok && agrees, ..trial })
}

/// Tests that the original matches its own baseline.
pub(super) fn unchanged(scratch: &TrialDataset<'_>) -> Result<Trial> {
    let differs = check(scratch, &scratch.original_path)?.comparison.content_differs();
    Ok(Trial::new("unchanged", GATE, Reaction::Cleared, Reaction::fired_if(differs)))
}

/// Records an op that found nothing to work on. That fails only for `drop-tile`, because an archive with no tile to
/// drop proves nothing about the gates.
pub(super) fn skipped(op: Op) -> Trial {
    Trial { ok: op != Op::DropTile, ..Trial::new(op, GATE, Reaction::Fired, Reaction::Skipped) }
}

/// Tests that a change of content is found where it was planted and nowhere else, and that noise is not found.
pub(super) fn mutated(scratch: &TrialDataset<'_>, op: Op, planted: &Planted) -> Result<Trial> {
    let comparison = check(scratch, &scratch.copy)?.comparison;
    let changes = &comparison.tiles.listed;
    let named = changes.iter().flat_map(|change| change.ids.clone()).take(DETAIL.limit);
    let tiles: Vec<Address> = named.map(Address::from_id).collect();
    let is_in_place = planted.cell.is_none_or(|cell| tiles.iter().all(|tile| cell.ids().contains(&tile.id())));
    let expected = Reaction::fired_if(!op.keeps_content());
    let trial = Trial::new(op, GATE, expected, Reaction::fired_if(comparison.content_differs()));
    Ok(Trial { ok: trial.ok && is_in_place, tiles, ..trial })
}

/// Tests that `check` refuses a copy whose metadata says that it was built from other inputs or settings.
pub(super) fn altered_contract(scratch: &TrialDataset<'_>) -> Result<Trial> {
    let mut metadata = scratch.original.metadata()?;
    let block_key =
        PROVENANCE_KEYS.into_iter().find(|key| metadata.0.get(*key).is_some_and(|block| block["schema"] == 1));
    match block_key {
        Some(key) => metadata.0[key]["config"] = json!({"altered": true}),
        None => {
            metadata.0.insert("planetiler:osm:osmosisreplicationseq".into(), "altered".into());
        }
    }
    mutate::copy(&scratch.original, Some(metadata), scratch.pool, &scratch.copy)?;
    let found = match check(scratch, &scratch.copy) {
        // Only a refusal of the contract lists the fields that differ.
        Err(refusal) if !refusal.fields().is_empty() => Reaction::Refused,
        other => Reaction::fired_if(other?.comparison.content_differs()),
    };
    Ok(Trial::new("altered contract", GATE, Reaction::Refused, found))
}
