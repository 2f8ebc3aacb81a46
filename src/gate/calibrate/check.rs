//! The trials of `check`.

use std::path::Path;

use serde_json::json;

use super::scratch::{DETAIL, Scratch};
use super::trial::{Reaction, Trial};
use crate::baseline::Declared;
use crate::gate::{Check, Checked};
use crate::mutate::{self, Op, Planted};
use crate::support::error::Result;
use crate::tile::Address;

const GATE: &str = "check";

fn check(scratch: &Scratch<'_>, archive: &Path) -> Result<Checked> {
    let declared = &Declared::default();
    let check = Check { dataset: &scratch.dataset, declared, cache: None, detail: DETAIL, pool: scratch.pool };
    check.run(|| Ok((archive.to_owned(), None)))
}

pub(super) fn unchanged(scratch: &Scratch<'_>) -> Result<Trial> {
    let differs = check(scratch, &scratch.original_path)?.comparison.content_differs();
    Ok(Trial::new("unchanged", GATE, Reaction::Cleared, Reaction::fired_if(differs)))
}

/// Without a tile to drop, nothing has been shown at all.
pub(super) fn skipped(op: Op) -> Trial {
    Trial { ok: op != Op::DropTile, ..Trial::new(op, GATE, Reaction::Fired, Reaction::Skipped) }
}

/// A change must be found where it was planted, and nowhere else.
pub(super) fn mutated(scratch: &Scratch<'_>, op: Op, planted: &Planted) -> Result<Trial> {
    let comparison = check(scratch, &scratch.copy)?.comparison;
    let changes = &comparison.tiles.listed;
    let named = changes.iter().flat_map(|change| change.ids.clone()).take(DETAIL.limit);
    let tiles: Vec<Address> = named.map(Address::from_id).collect();
    let is_in_place = planted.cell.is_none_or(|cell| tiles.iter().all(|tile| cell.ids().contains(&tile.id())));
    let expected = Reaction::fired_if(!op.keeps_content());
    let trial = Trial::new(op, GATE, expected, Reaction::fired_if(comparison.content_differs()));
    Ok(Trial { ok: trial.ok && is_in_place, tiles, ..trial })
}

pub(super) fn altered_contract(scratch: &Scratch<'_>) -> Result<Trial> {
    let mut metadata = scratch.original.metadata()?;
    let is_block = |key: &&str| metadata.0.get(*key).is_some_and(|block| block["schema"] == 1);
    match ["elivagar", "provenance"].into_iter().find(is_block) {
        Some(key) => metadata.0[key]["config"] = json!({"altered": true}),
        None => drop(metadata.0.insert("planetiler:osm:osmosisreplicationseq".into(), "altered".into())),
    }
    mutate::copy(&scratch.original, Some(metadata), scratch.pool, &scratch.copy)?;
    let found = match check(scratch, &scratch.copy) {
        Err(refusal) if !refusal.fields().is_empty() => Reaction::Refused,
        other => Reaction::fired_if(other?.comparison.content_differs()),
    };
    Ok(Trial::new("altered contract", GATE, Reaction::Refused, found))
}
