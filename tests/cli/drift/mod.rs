//! `drift`: its rules, its budgets and its reports.

mod blind_spots;
mod rules;
mod values;
