//! What changed, in the census's words: the explanation, what was not expected, and what breaks the style.

use itertools::Itertools;
use serde_json::{Value, json};

use super::lines::explanation_lines;
use super::region::region_bounds;
use super::{Item, Report, Shown};
use crate::base::support::text::{lossy, shell};
use crate::base::tile::MapPoint;
use crate::compare::drift::{DriftRule, Finding, Measure};
use crate::compare::explain::{Claim, Scope, Spread, Statement, shown_name, value_json};
use crate::compare::facts::Example;
use crate::gate::{Comparison, Explained, MapChange};

const MAX_READERS_NAMED: usize = 3;
const MAX_STYLE_LINES: usize = 6;

pub(super) fn expect_flags(scopes: &[Scope]) -> String {
    scopes.iter().map(|scope| format!(" --expect {}", shell(&scope.to_string()))).collect()
}

/// Those of a guess.
fn readers_text(finding: &Finding) -> String {
    let is_guess = finding.rule == DriftRule::StyleBroken && !matches!(finding.statement.claim, Claim::Drawn { .. });
    let Some(ids) = finding.style_layers.as_ref().filter(|_| is_guess) else { return String::new() };
    let more =
        ids.len().checked_sub(MAX_READERS_NAMED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    let named = ids.iter().take(MAX_READERS_NAMED).map(|id| shown_name(id.as_bytes())).join(", ");
    format!("; read by {named}{}", more.unwrap_or_default())
}

/// A few lines, and one that counts the rest.
fn first_few(lines: Vec<String>) -> Vec<Item> {
    let shown = if lines.len() > MAX_STYLE_LINES { MAX_STYLE_LINES - 1 } else { lines.len() };
    let rest = format!("and {} more; --limit 0 lists them all", lines.len() - shown);
    let summary = (shown < lines.len()).then_some(Item { text: rest, shown: Shown::WhenLimited });
    let item = |(index, text): (usize, String)| Item {
        text,
        shown: if index < shown { Shown::Always } else { Shown::InFull },
    };
    lines.into_iter().enumerate().map(item).chain(summary).collect()
}

pub(super) fn drawn_json(statements: &[Statement]) -> Value {
    let fields = |it: &Statement| json!({"style_layer": it.value(), "zooms": it.zooms, "old": it.figures.old, "new": it.figures.new});
    statements.iter().map(fields).collect()
}

fn statement_json(statement: &Statement) -> Value {
    let states = statement.states();
    let detail = &statement.detail;
    let example = |example: &Example| json!(example.as_ref().map(|value| value.as_ref().map(value_json)));
    let spread = |spread: Spread| json!({"least": spread.least, "greatest": spread.greatest, "mean": spread.mean});
    json!({
        "layer": statement.layer.as_deref().map(lossy),
        "zooms": statement.zooms,
        "kind": statement.kind(),
        "key": statement.key().map(|(key, _)| lossy(key)),
        "value": statement.value(),
        "old": states.old,
        "new": states.new,
        "features": statement.features(),
        "values": detail.values.as_ref().map(|values| values.iter().map(value_json).collect::<Value>()),
        "numbers": detail.numbers.map(|numbers| numbers.map(spread)),
        "factor": statement.factor(),
        "examples": detail.examples.iter().map(example).collect::<Value>(),
        "at": detail.at.map(MapPoint::lon_lat),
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
    format!("{}: {finding}{place}{}", finding.statement.subject(), readers_text(finding))
}

pub(super) fn finding_json(finding: &Finding) -> Value {
    let measure = finding.measure();
    let figures = finding.statement.figures.map(|figure| match measure {
        Measure::Features | Measure::Tiles => json!(figure),
        Measure::Length | Measure::Area => json!(measure.in_tile_units(figure)),
    });
    let region = finding.region.map(|region| {
        let bounds = region_bounds(region, 0.0);
        json!({"tile": region.ancestor(), "bbox": [bounds.west, bounds.south, bounds.east, bounds.north]})
    });
    let mut fields = statement_json(&finding.statement);
    fields["rule"] = json!(finding.rule);
    fields["region"] = json!(region);
    fields["regions"] = finding.regions.iter().map(|region| json!(region.ancestor())).collect();
    fields["cause"] = json!(finding.cause.as_ref().map(statement_json));
    fields["measure"] = json!(measure);
    fields["old"] = figures.old;
    fields["new"] = figures.new;
    fields["style_layers"] = json!(finding.style_layers);
    fields["text"] = json!(finding.to_string());
    fields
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
        "drawn": comparison.map.as_ref().map(|map| drawn_json(&map.statements)),
        "same_map": comparison.map.as_ref().map(MapChange::is_same),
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
        let broken = &comparison.style_breaks;
        self = self.ranked("style-broken", first_few(broken.iter().map(|finding| finding_text(finding, "")).collect()));
        let what_changed = explanation_lines(comparison.explanation.as_deref().unwrap_or_default());
        match &comparison.map {
            Some(map) if comparison.expects_same_map => {
                self.map_change(map, broken).ranked("what changed", what_changed)
            }
            Some(map) => self.ranked("what changed", what_changed).map_change(map, broken),
            None => self.ranked("what changed", what_changed),
        }
    }

    /// Less what `broken` has said.
    fn map_change(self, map: &MapChange, broken: &[Finding]) -> Self {
        if map.is_same() {
            return self.text(["every style layer draws what it drew".to_owned()]);
        }
        let untold = map.statements.iter().filter(|it| broken.iter().all(|finding| finding.statement != **it));
        let lines = untold.map(|statement| format!("{}: {statement}", statement.subject())).chain(map.others.clone());
        let title = if map.is_same_style { "drawn otherwise" } else { "drawn otherwise, with the style's own edits" };
        self.ranked(title, first_few(lines.collect()))
    }
}

const UNPROVABLE: &str = "where geometry and attributes both changed, only a scope of the whole layer can allow it";
