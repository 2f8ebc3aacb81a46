//! `drift`: its rules, its budgets and its reports.

mod blind_spots;
mod exceptions;
mod overlays;
mod rules;
mod sparse;
mod values;

use crate::kit::{Repo, Set, drift_rules};

fn passes(repo: &Repo, set: &Set) -> bool {
    drift_rules(repo, set, "").is_empty()
}
