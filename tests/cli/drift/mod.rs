//! `drift`: its rules, its budgets and its reports.

mod blind_spots;
mod exceptions;
mod overlays;
mod rules;
mod sparse;
mod values;
