//! What a comparison tells a reader: the impact and the losses first, then what fails a gate, then all else that changed.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::explanation::finding_item;
use super::lines::{explanation_lines, loss_lines};
use super::{About, Item, Report, Shown};
use crate::base::support::text::{counted, shell};
use crate::compare::drift::DriftRule;
use crate::compare::explain::{Scope, Statement, shown_names};
use crate::gate::{Comparison, Explained, Impact, MapChange, Reordering};

const MAX_STYLE_LINES: usize = 6;

pub(super) fn expect_flags(scopes: &[Scope]) -> String {
    scopes.iter().map(|scope| format!(" --expect {}", shell(&scope.to_string()))).collect()
}

/// The `--allow` flags that the user gave, which a suggested command needs too.
pub(super) fn allow_flags(comparison: &Comparison) -> String {
    comparison.allowed.iter().map(|allowed| format!(" --allow {}", shell(&allowed.to_string()))).collect()
}

/// The lines for statements that name no style layers.
pub(super) fn statement_lines<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Vec<Item> {
    let plain = |statement: &Statement| Explained { statement: statement.clone(), style_layers: None };
    explanation_lines(&statements.into_iter().map(plain).collect_vec())
}

/// A few lines, and one that counts the rest.
pub(super) fn first_few(items: impl IntoIterator<Item = impl Into<Item>>) -> Vec<Item> {
    let mut items: Vec<Item> = items.into_iter().map(Into::into).collect();
    let few = if items.len() > MAX_STYLE_LINES { MAX_STYLE_LINES - 1 } else { items.len() };
    for (index, item) in items.iter_mut().enumerate() {
        item.shown = if index < few { Shown::Always } else { Shown::InFull };
    }
    if few < items.len() {
        let rest = format!("and {} more; --limit 0 lists them all", items.len() - few);
        items.push(Item::new(rest, Shown::WhenLimited));
    }
    items
}

/// A statement on a line of its own, after its subject.
fn statement_item(statement: &Statement) -> Item {
    Item::about(format!("{}: {statement}", statement.subject()), About::statement(statement))
}

/// As in `breaking (2 losses, 1 broken style layer)`.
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
    let is_partly_judged = !comparison.warnings.is_empty() || comparison.unrecorded_edit.is_some();
    match impact {
        Impact::Breaking => format!("{impact} ({})", causes.join(", ")),
        Impact::Compatible if is_partly_judged => format!("{impact}, as far as it could be judged"),
        Impact::Compatible | Impact::None => impact.to_string(),
    }
}

pub(super) fn broken_style_lines(comparison: &Comparison) -> Vec<Item> {
    first_few(comparison.style_breaks.iter().map(|finding| finding_item(finding, "")))
}

/// Says how to accept the broken style layers, if they are meant to be.
fn allowing_line(comparison: &Comparison) -> Option<String> {
    let ids: BTreeSet<&String> = comparison.broken_style_layers().collect();
    let flag = |id: &str| format!("--allow {}", shell(&format!("{}:{id}", DriftRule::StyleBroken)));
    let flags = match ids.len() {
        0 => return None,
        1..=MAX_STYLE_LINES => ids.into_iter().map(|id| flag(id)).join(" "),
        _ => flag("ID") + " for each style layer",
    };
    Some(format!("if the style may break there, add {flags}"))
}

/// What changed, less what the losses and the statements in `told` have said.
pub(super) fn other_changes(comparison: &Comparison, told: &[&Statement]) -> Vec<Item> {
    let is_told = |statement: &Statement| {
        let mut losses = comparison.losses.iter().map(|loss| &loss.statement).chain(told.iter().copied());
        losses.any(|loss| {
            (&loss.layer, &loss.claim, &loss.zooms) == (&statement.layer, &statement.claim, &statement.zooms)
        })
    };
    let untold = comparison.explanation.iter().flatten().filter(|explained| !is_told(&explained.statement));
    explanation_lines(&untold.cloned().collect_vec())
}

/// Says that every style layer draws what it drew, and what that claim leaves out.
fn same_map_line(map: &MapChange) -> String {
    let claim = "every style layer draws what it drew";
    if map.unordered_layers.is_empty() {
        return claim.to_owned();
    }
    let layers = shown_names(&map.unordered_layers);
    format!("{claim}; the order of features was not compared, since the policy does not gate it in {layers}")
}

impl Report {
    pub(super) fn impact(self, comparison: &Comparison) -> Self {
        let line = format!("impact: {}", impact_text(comparison));
        if comparison.impact() == Impact::Breaking { self.alert(line) } else { self.text([line]) }
    }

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

    /// What is drawn differently, less what the broken style layers have said.
    pub(super) fn map_change(self, comparison: &Comparison) -> Self {
        let Some(map) = &comparison.map else { return self };
        let is_told = |statement: &Statement| {
            let broken = comparison.style_breaks.iter().filter(|finding| finding.statement.claim == statement.claim);
            let zooms: BTreeSet<&u8> = broken.flat_map(|finding| &finding.statement.zooms).collect();
            statement.zooms.iter().all(|zoom| zooms.contains(zoom))
        };
        let untold = map.statements.iter().filter(|statement| !is_told(statement));
        let title =
            if map.is_same_style { "drawn differently" } else { "drawn differently, with the style's own edits" };
        self.text((comparison.is_same_map() == Some(true)).then(|| same_map_line(map)))
            .ranked(title, first_few(map.others.iter().cloned().map(Item::from).chain(untold.map(statement_item))))
            .ranked("shipped, and not drawn", first_few(map.undrawn.iter().map(statement_item)))
    }

    fn reordering(self, reordering: &Reordering) -> Self {
        let finding = format!("only the order of features changed, in {}", shown_names(&reordering.layers));
        let condition = "if your generator's order varies from run to run";
        match &reordering.accepted_by {
            Some(layers) => self
                .text([format!("{finding}; {condition}, change the policy and rotate")])
                .commands("in policy.toml", [format!("ordered_layers = {}", serde_json::json!(layers))]),
            None => {
                self.text([format!("{finding}; {condition}, take it out of `ordered_by` in policy.toml and rotate")])
            }
        }
    }
}
