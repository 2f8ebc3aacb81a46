//! The trials of the rules of `verify`.

use itertools::Itertools;

use super::scratch::Scratch;
use super::trial::{Reaction, Trial};
use crate::archive::Archive;
use crate::mutate::{Op, Planted};
use crate::support::error::Result;
use crate::tile::TileFilter;
use crate::verify::{Rule, Settings, verify};

fn rule_for(op: Op) -> Option<Rule> {
    match op {
        Op::ReversedWinding => Some(Rule::Winding),
        Op::ClosepathCursor => Some(Rule::MisattachedHole),
        Op::RingCap => Some(Rule::RingCap),
        Op::CrossedRing => Some(Rule::SelfIntersection),
        Op::DuplicateLine => Some(Rule::DuplicateLine),
        _ => None,
    }
}

/// The op's rule must count more in the planted tile than it did there before.
pub(super) fn mutated(scratch: &Scratch<'_>, op: Op, planted: &Planted) -> Result<Vec<Trial>> {
    let Some(rule) = rule_for(op) else { return Ok(Vec::new()) };
    let settings = Settings { line_layers: Vec::from_iter(planted.layer.clone()).into(), ..Settings::default() };
    let filter = TileFilter { tiles: planted.tile.into_iter().collect(), ..TileFilter::default() };
    let before = verify(&scratch.original, &settings, &filter, scratch.pool)?;
    let after = verify(&Archive::open(&scratch.copy)?, &settings, &filter, scratch.pool)?;
    let found = Reaction::fired_if(after.count(rule) > before.count(rule));
    let examples = after.examples.iter().filter(|example| example.rule == rule);
    let tiles = examples.filter_map(|example| example.tile).unique().collect();
    Ok(vec![Trial { tiles, ..Trial::new(op, format!("verify {rule}"), Reaction::Fired, found) }])
}
