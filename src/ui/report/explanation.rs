//! What changed, in the census's words: the explanation, what was not expected, and what breaks the style.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::lines::explanation_lines;
use super::region::region_edges;
use super::{Item, Report, Shown};
use crate::base::support::sides::Sides;
use crate::base::support::text::{lossy, shell};
use crate::base::tile::{Address, MapPoint};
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

/// What one style layer drew, and what it draws.
#[derive(Serialize)]
pub(super) struct DrawnJson<'a> {
    style_layer: Value,
    zooms: &'a [u8],
    #[serde(flatten)]
    figures: Sides<u64>,
}

pub(super) fn drawn_json(statements: &[Statement]) -> Vec<DrawnJson<'_>> {
    statements.iter().map(|it| DrawnJson { style_layer: it.value(), zooms: &it.zooms, figures: it.figures }).collect()
}

#[derive(Serialize)]
struct StatementJson<'a> {
    layer: Option<String>,
    zooms: &'a [u8],
    kind: &'a str,
    key: Option<String>,
    value: Value,
    #[serde(flatten)]
    states: Sides<Value>,
    features: Option<u64>,
    values: Option<Vec<Value>>,
    numbers: Option<Sides<Spread>>,
    factor: Option<f64>,
    examples: Vec<Sides<Option<Value>>>,
    at: Option<(f64, f64)>,
    text: String,
}

fn statement_json(statement: &Statement) -> StatementJson<'_> {
    let detail = &statement.detail;
    let example = |example: &Example| example.as_ref().map(|value| value.as_ref().map(value_json));
    StatementJson {
        layer: statement.layer.as_deref().map(lossy),
        zooms: &statement.zooms,
        kind: statement.kind(),
        key: statement.key().map(|(key, _)| lossy(key)),
        value: statement.value(),
        states: statement.states(),
        features: statement.features(),
        values: detail.values.as_ref().map(|values| values.iter().map(value_json).collect()),
        numbers: detail.numbers,
        factor: statement.factor(),
        examples: detail.examples.iter().map(example).collect(),
        at: detail.at.map(MapPoint::lon_lat),
        text: statement.to_string(),
    }
}

#[derive(Serialize)]
pub(super) struct ExplainedJson<'a> {
    #[serde(flatten)]
    statement: StatementJson<'a>,
    style_layers: &'a Option<BTreeSet<String>>,
}

pub(super) fn explained_json(explained: &Explained) -> ExplainedJson<'_> {
    ExplainedJson { statement: statement_json(&explained.statement), style_layers: &explained.style_layers }
}

/// `place` follows what the finding says.
pub(super) fn finding_text(finding: &Finding, place: &str) -> String {
    format!("{}: {finding}{place}{}", finding.statement.subject(), readers_text(finding))
}

#[derive(Serialize)]
struct RegionJson {
    tile: Address,
    bbox: [f64; 4],
}

#[derive(Serialize)]
pub(super) struct FindingJson<'a> {
    #[serde(flatten)]
    statement: StatementJson<'a>,
    rule: DriftRule,
    region: Option<RegionJson>,
    regions: Vec<Address>,
    cause: Option<StatementJson<'a>>,
    measure: Measure,
    style_layers: &'a Option<BTreeSet<String>>,
}

/// A finding has the fields of its statement, but its own text, and always figures for `old` and `new`.
pub(super) fn finding_json(finding: &Finding) -> FindingJson<'_> {
    let measure = finding.measure();
    let states = finding.statement.figures.map(|figure| match measure {
        Measure::Features | Measure::Tiles => Value::from(figure),
        Measure::Length | Measure::Area => Value::from(measure.in_tile_units(figure)),
    });
    FindingJson {
        statement: StatementJson { states, text: finding.to_string(), ..statement_json(&finding.statement) },
        rule: finding.rule,
        region: finding.region.map(|region| RegionJson { tile: region.ancestor(), bbox: region_edges(region) }),
        regions: finding.regions.iter().map(|region| region.ancestor()).collect(),
        cause: finding.cause.as_ref().map(statement_json),
        measure,
        style_layers: &finding.style_layers,
    }
}

#[derive(Serialize)]
pub(super) struct ExplanationJson<'a> {
    explanation: Vec<ExplainedJson<'a>>,
    narrowest_scopes: Vec<String>,
    unexpected: Option<Vec<StatementJson<'a>>>,
    unmet_scopes: Option<Vec<String>>,
    drawn: Option<Vec<DrawnJson<'a>>>,
    same_map: Option<bool>,
    style_broken: Vec<FindingJson<'a>>,
}

pub(super) fn explanation_json(comparison: &Comparison) -> ExplanationJson<'_> {
    let spelled = |scopes: &[Scope]| scopes.iter().map(ToString::to_string).collect();
    let expectation = comparison.expectation.as_ref();
    ExplanationJson {
        explanation: comparison.explanation.iter().flatten().map(explained_json).collect(),
        narrowest_scopes: spelled(&comparison.narrowest_scopes),
        unexpected: expectation.map(|expectation| expectation.unexpected.iter().map(statement_json).collect()),
        unmet_scopes: expectation.map(|expectation| spelled(&expectation.unmet)),
        drawn: comparison.map.as_ref().map(|map| drawn_json(&map.statements)),
        same_map: comparison.map.as_ref().map(MapChange::is_same),
        style_broken: comparison.style_breaks.iter().map(finding_json).collect(),
    }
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
