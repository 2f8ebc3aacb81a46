//! What changed, in the census's words: the explanation, what was not expected, and what breaks the style.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::gate::region_bounds;
use super::{Item, Report};
use crate::census::{Scope, Statement, shown_name, value_json};
use crate::drift::{Finding, Measure};
use crate::gate::{Comparison, Explained};
use crate::support::text::{lossy, shell};

/// The values of one key share a line, but no more than this many.
const MAX_VALUES_IN_LINE: usize = 3;
const MAX_SUBJECT_WIDTH: usize = 40;

pub(super) fn expect_flags(scopes: &[Scope]) -> String {
    scopes.iter().map(|scope| format!(" --expect {}", shell(&scope.to_string()))).collect()
}

fn readers_text(ids: Option<&BTreeSet<String>>) -> String {
    match ids {
        None => String::new(),
        Some(ids) if ids.is_empty() => "; no style layer reads it".to_owned(),
        Some(ids) => format!("; read by {}", ids.iter().map(|id| shown_name(id.as_bytes())).format(", ")),
    }
}

/// Puts the statements about one key's values on shared lines, what is gone first, and keeps the order of the lines.
fn share_lines(explanation: &[Explained]) -> Vec<Vec<&Explained>> {
    let line_key = |(index, explained): &(usize, &Explained)| {
        let statement = &explained.statement;
        let valued_key = statement.key().filter(|(_, claim)| claim.value().is_some());
        valued_key.map(|(key, _)| (statement.layer.clone(), statement.zooms.clone(), key.clone())).ok_or(*index)
    };
    let groups = explanation.iter().enumerate().into_group_map_by(line_key).into_values();
    let mut lines = Vec::new();
    for group in groups.sorted_by_key(|group| group[0].0) {
        let members = group.into_iter().map(|(_, explained)| explained);
        let losses_first = members.sorted_by_key(|explained| !explained.statement.is_loss()).collect_vec();
        lines.extend(losses_first.chunks(MAX_VALUES_IN_LINE).map(<[_]>::to_vec));
    }
    lines
}

pub(super) fn explanation_lines(explanation: &[Explained]) -> Vec<Item> {
    let widths = explanation.iter().map(|explained| explained.statement.subject().chars().count());
    let width = widths.max().unwrap_or(0).min(MAX_SUBJECT_WIDTH);
    let line = |members: Vec<&Explained>| {
        let claims = members.iter().map(|explained| &explained.statement).format("; ");
        let readers: Option<Vec<_>> = members.iter().map(|explained| explained.style_layers.clone()).collect();
        let readers = readers.map(|sets| sets.into_iter().flatten().collect());
        Item {
            text: format!("{:width$}  {claims}{}", members[0].statement.subject(), readers_text(readers.as_ref())),
            is_kept: members.iter().any(|explained| explained.statement.is_loss()),
        }
    };
    share_lines(explanation).into_iter().map(line).collect()
}

fn statement_json(statement: &Statement) -> Value {
    let states = statement.states();
    json!({
        "layer": statement.layer.as_deref().map(lossy),
        "zooms": statement.zooms,
        "kind": statement.kind(),
        "key": statement.key().map(|(key, _)| lossy(key)),
        "value": statement.value(),
        "old": states.old,
        "new": states.new,
        "features": statement.features(),
        "text": statement.to_string(),
    })
}

pub(super) fn explained_json(explained: &Explained) -> Value {
    let mut fields = statement_json(&explained.statement);
    fields["style_layers"] = json!(explained.style_layers);
    fields
}

/// `place` follows what the finding says.
pub(super) fn finding_text(finding: &Finding, place: &str) -> String {
    format!("{}: {finding}{place}{}", finding.place(), readers_text(finding.style_layers.as_ref()))
}

pub(super) fn finding_json(finding: &Finding) -> Value {
    let measure = finding.measure();
    let figures = finding.figures.map(|figure| match measure {
        Measure::Features => json!(figure),
        Measure::Length | Measure::Area => json!(measure.in_tile_units(figure)),
    });
    let region = finding.region.map(|region| {
        let bounds = region_bounds(region, 0.0);
        json!({"tile": region.ancestor(), "bbox": [bounds.west, bounds.south, bounds.east, bounds.north]})
    });
    json!({
        "rule": finding.rule,
        "layer": finding.layer.as_deref().map(lossy),
        "zooms": finding.zooms,
        "key": finding.key().map(|key| lossy(key)),
        "value": finding.value().map(value_json).or(finding.kind().map(Value::from)),
        "region": region,
        "measure": measure,
        "old": figures.old,
        "new": figures.new,
        "style_layers": finding.style_layers,
        "text": finding.to_string(),
    })
}

pub(super) fn explanation_json(comparison: &Comparison) -> Value {
    let spelled = |scopes: &[Scope]| scopes.iter().map(ToString::to_string).collect_vec();
    let expectation = comparison.expectation.as_ref();
    let unexpected = expectation.map(|expectation| expectation.unexpected.iter().map(statement_json));
    json!({
        "explanation": comparison.explanation.iter().flatten().map(explained_json).collect::<Value>(),
        "narrowest_scopes": spelled(&comparison.narrowest_scopes),
        "unexpected": unexpected.map(Value::from_iter),
        "unmet_scopes": expectation.map(|expectation| spelled(&expectation.unmet)),
        "style_broken": comparison.style_breaks.iter().map(finding_json).collect::<Value>(),
    })
}

impl Report {
    /// What fails a gate comes first.
    pub(super) fn explanation(mut self, comparison: &Comparison) -> Self {
        if let Some(expectation) = &comparison.expectation {
            let plain = |statement: &Statement| Explained { statement: statement.clone(), style_layers: None };
            self = self
                .ranked("not expected", explanation_lines(&expectation.unexpected.iter().map(plain).collect_vec()))
                .text(expectation.is_unprovable.then(|| UNPROVABLE.to_owned()))
                .list("expected, but did not happen", expectation.unmet.iter().map(ToString::to_string));
        }
        let broken = |finding: &Finding| Item { text: finding_text(finding, ""), is_kept: true };
        self.ranked("style-broken", comparison.style_breaks.iter().map(broken).collect())
            .ranked("what changed", explanation_lines(comparison.explanation.as_deref().unwrap_or_default()))
    }
}

const UNPROVABLE: &str = "where geometry and attributes both changed, only a scope of the whole layer can allow it";
