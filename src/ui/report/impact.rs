//! The text that explains a comparison: first the impact and the losses, then what fails a gate, then other changes.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::explanation::finding_item;
use super::lines::{explanation_lines, loss_lines};
use super::{About, Item, Report, Shown};
use crate::base::support::text::{counted, shell};
use crate::compare::drift::DriftRule;
use crate::compare::explain::{Scope, Statement, shown_names};
use crate::gate::{Comparison, Explained, Impact, MapChange, Reordering};

/// The maximum number of lines in a list that [`first_few`] shortens, and of `--allow` flags that a report spells out.
const FEW_LINES: usize = 6;

/// Returns an `--expect` flag for each scope, each with a leading space.
pub(super) fn expect_flags(scopes: &[Scope]) -> String {
    scopes.iter().map(|scope| format!(" --expect {}", shell(&scope.to_string()))).collect()
}

/// Returns the `--allow` flags that the user gave, so that a suggested command can repeat them.
pub(super) fn allow_flags(comparison: &Comparison) -> String {
    comparison.allowed.iter().map(|allowed| format!(" --allow {}", shell(&allowed.to_string()))).collect()
}

/// Returns the lines for statements that have no list of style layers.
pub(super) fn statement_lines<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Vec<Item> {
    let plain = |statement: &Statement| Explained { statement: statement.clone(), style_layers: None };
    explanation_lines(&statements.into_iter().map(plain).collect_vec())
}

/// Marks the items so that a limited report shows only the first few, and adds an item that counts the rest.
pub(super) fn first_few(items: impl IntoIterator<Item = impl Into<Item>>) -> Vec<Item> {
    let mut items: Vec<Item> = items.into_iter().map(Into::into).collect();
    let few = if items.len() > FEW_LINES { FEW_LINES - 1 } else { items.len() };
    for (index, item) in items.iter_mut().enumerate() {
        item.shown = if index < few { Shown::Always } else { Shown::InFull };
    }
    if few < items.len() {
        let rest = format!("and {} more; --limit 0 lists them all", items.len() - few);
        items.push(Item::new(rest, Shown::WhenLimited));
    }
    items
}

/// Returns an item with the statement's subject and then the statement.
fn statement_item(statement: &Statement) -> Item {
    Item::about(format!("{}: {statement}", statement.subject()), About::statement(statement))
}

/// Describes the impact, for example as `breaking (2 losses, 1 broken style layer)`.
fn impact_text(comparison: &Comparison) -> String {
    let impact = comparison.impact();
    let losses = comparison.losses.len();
    let broken = comparison.broken_style_layers().count();
    let mut causes = Vec::new();
    match losses {
        0 => {}
        1 => causes.push("1 loss".to_owned()),
        _ => causes.push(format!("{losses} losses")),
    }
    if broken > 0 {
        causes.push(counted(broken as u64, "broken style layer"));
    }
    let is_partly_checked = !comparison.warnings.is_empty() || comparison.unrecorded_edit.is_some();
    match impact {
        Impact::Breaking => format!("{impact} ({})", causes.join(", ")),
        Impact::Compatible if is_partly_checked => format!("{impact}, as far as it could be checked"),
        Impact::Compatible | Impact::None => impact.to_string(),
    }
}

pub(super) fn broken_style_lines(comparison: &Comparison) -> Vec<Item> {
    first_few(comparison.style_breaks.iter().map(|finding| finding_item(finding, "")))
}

/// Returns a line with the flags that accept the broken style layers, if there are any.
fn allowing_line(comparison: &Comparison) -> Option<String> {
    let ids: BTreeSet<&String> = comparison.broken_style_layers().collect();
    let flag = |id: &str| format!("--allow {}", shell(&format!("{}:{id}", DriftRule::StyleBroken)));
    let flags = match ids.len() {
        0 => return None,
        1..=FEW_LINES => ids.into_iter().map(|id| flag(id)).join(" "),
        _ => flag("ID") + " for each style layer",
    };
    Some(format!("to accept the broken style layers, add {flags}"))
}

/// Returns the lines for the changes that are neither losses nor in `reported`, since those are listed elsewhere.
pub(super) fn other_changes(comparison: &Comparison, reported: &[&Statement]) -> Vec<Item> {
    let mut listed = comparison.losses.iter().map(|loss| &loss.statement).collect_vec();
    listed.extend(reported);
    let mut others = Vec::new();
    for explained in comparison.explanation.iter().flatten() {
        if !listed.iter().any(|statement| is_same_change(statement, &explained.statement)) {
            others.push(explained.clone());
        }
    }
    explanation_lines(&others)
}

fn is_same_change(a: &Statement, b: &Statement) -> bool {
    a.layer == b.layer && a.claim == b.claim && a.zooms == b.zooms
}

/// Returns whether the list of broken style layers already reports the statement at all of its zooms.
fn is_reported_as_broken(comparison: &Comparison, statement: &Statement) -> bool {
    let broken = comparison.style_breaks.iter().filter(|finding| finding.statement.claim == statement.claim);
    let zooms: BTreeSet<&u8> = broken.flat_map(|finding| &finding.statement.zooms).collect();
    statement.zooms.iter().all(|zoom| zooms.contains(zoom))
}

/// Returns the line that says that the map is unchanged. It names the layers whose feature order was not compared.
fn same_map_line(map: &MapChange) -> String {
    let claim = "every style layer draws the same as before";
    if map.unordered_layers.is_empty() {
        return claim.to_owned();
    }
    let layers = shown_names(&map.unordered_layers);
    format!(
        "{claim}; the order of features was not compared in {layers}; to compare it, set `ordered_layers` in \
         policy.toml"
    )
}

impl Report {
    /// Adds the line with the impact. A breaking impact is highlighted.
    pub(super) fn impact(self, comparison: &Comparison) -> Self {
        self.impact_with_note(comparison, "")
    }

    /// Adds the line with the impact, which ends with `note` if the impact is breaking.
    pub(super) fn impact_with_note(self, comparison: &Comparison, note: &str) -> Self {
        let line = format!("impact: {}", impact_text(comparison));
        if comparison.impact() == Impact::Breaking { self.alert(line + note) } else { self.text([line]) }
    }

    /// Adds the whole explanation of a comparison, with the most important lists first.
    pub(super) fn explanation(mut self, comparison: &Comparison) -> Self {
        self = self
            .impact(comparison)
            .text(comparison.unrecorded_edit.clone())
            .ranked("losses", loss_lines(&comparison.losses))
            .ranked("style-broken", broken_style_lines(comparison))
            .text(allowing_line(comparison));
        if !comparison.allowed.is_empty() {
            self = self.text([format!("allowed: {}", comparison.allowed.iter().unique().join(", "))]);
        }
        if let Some(expectation) = &comparison.expectation {
            self = self
                .ranked("not expected", statement_lines(&expectation.unexpected))
                .text(expectation.unprovable.iter().cloned())
                .list("expected, but did not happen", expectation.unmet.iter().map(ToString::to_string));
        }
        let what_changed = other_changes(comparison, &[]);
        // If the user expects the same map, what is drawn decides the verdict, so it is listed first.
        self = if comparison.expects_same_map {
            self.map_change(comparison).ranked("what changed", what_changed)
        } else {
            self.ranked("what changed", what_changed).map_change(comparison)
        };
        match &comparison.reordering {
            Some(reordering) => self.reordering(reordering),
            None => self,
        }
    }

    /// Adds what the style draws differently, except what the list of broken style layers already reports.
    pub(super) fn map_change(self, comparison: &Comparison) -> Self {
        let Some(map) = &comparison.map else { return self };
        let others = map.statements.iter().filter(|statement| !is_reported_as_broken(comparison, statement));
        let title =
            if map.is_same_style { "drawn differently" } else { "drawn differently, including edits of the style" };
        self.text((comparison.is_same_map() == Some(true)).then(|| same_map_line(map)))
            .ranked(title, first_few(map.others.iter().cloned().map(Item::from).chain(others.map(statement_item))))
            .ranked("in the tiles, but not drawn", first_few(map.undrawn.iter().map(statement_item)))
    }

    /// Adds advice for a build in which only the order of features changed.
    fn reordering(self, reordering: &Reordering) -> Self {
        let finding = format!("only the order of features changed, in {}", shown_names(&reordering.layers));
        let condition = "if your generator's order varies from run to run";
        match &reordering.accepted_by {
            Some(layers) => self
                .text([format!("{finding}; {condition}, change the policy and update the baseline")])
                .commands("in policy.toml", [format!("ordered_layers = {}", serde_json::json!(layers))]),
            None => self.text([format!(
                "{finding}; {condition}, remove the layer from `ordered_by` in policy.toml and update the baseline"
            )]),
        }
    }
}
