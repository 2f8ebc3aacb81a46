//! `tile-lost`: a zoom is gone; a tile is gone or empty while others remain under it or all around it; or over 10% of a
//! zoom's tiles are.
//!
//! Minimum: for the last, 20 tiles.
//!
//! Why it matters: the map has holes.

use std::collections::BTreeMap;

use super::judged::Judged;
use super::{Budget, DriftRule, Finding};
use crate::base::support::sides::Sides;
use crate::base::support::text::counted;
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{Fact, TileFacts};

/// A tile also goes when its last feature is deleted, so a few at the map's edge are within the budget.
pub(super) fn judge(zooms: &BTreeMap<u8, TileFacts>, budget: Budget, judged: &mut Judged) {
    for (&z, tiles) in zooms.iter().filter(|(_, tiles)| tiles.lost > 0) {
        let mut find = |claim: Claim, lost: u64| {
            let statement = Statement::new(None, z, claim, Sides { old: tiles.filled, new: tiles.filled - lost });
            judged.findings.push(Finding { region: tiles.first_lost, ..Finding::new(DriftRule::TileLost, statement) });
        };
        let figures = Sides { old: tiles.filled, new: tiles.filled - tiles.lost };
        let are_many = tiles.lost as f64 >= budget.min_tiles;
        match &tiles.holes {
            _ if figures.new == 0 || are_many && budget.is_over_percent(figures) => find(Claim::TilesLost, tiles.lost),
            Fact::Known(holes) if holes.is_empty() => {}
            Fact::Known(holes) => find(Claim::Holes, holes.len() as u64),
            Fact::Unknown(_) if are_many => find(Claim::TilesLost, tiles.lost),
            Fact::Unknown(why) => {
                let what = format!("whether {} left a hole", counted(tiles.lost, "lost tile"));
                judged.cannot_judge(DriftRule::TileLost, None, z, &what, *why);
            }
        }
    }
}
