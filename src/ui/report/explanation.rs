//! The JSON of statements and findings, and of the whole explanation of a change.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::{About, Item, region_edges};
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::{Address, MapPoint};
use crate::compare::drift::{BudgetFinding, DriftRule, Measure};
use crate::compare::explain::{Claim, Scope, Spread, Statement, shown_names, value_json};
use crate::compare::facts::ValueExample;
use crate::gate::{Comparison, Explained, Impact};
use crate::snapshot::census::Amounts;

/// Returns a suffix that names the style layers that still read a removed key or layer. It may be empty.
fn readers_text(finding: &BudgetFinding) -> String {
    let is_of_reading =
        finding.rule == DriftRule::StyleBroken && !matches!(finding.statement.claim, Claim::Drawn { .. });
    match &finding.style_layers {
        Some(ids) if is_of_reading => format!("; still read by {}", shown_names(ids)),
        _ => String::new(),
    }
}

/// The number of points in some features, their length in tile widths, and their area in tiles.
#[derive(Serialize)]
struct AmountsJson {
    points: u64,
    length: f64,
    area: f64,
}

fn amounts_json(amounts: Amounts) -> AmountsJson {
    AmountsJson {
        points: amounts.points,
        length: Measure::Length.in_tile_units(amounts.length),
        area: Measure::Area.in_tile_units(amounts.area),
    }
}

fn sizes_json(statement: &Statement) -> Option<Sides<AmountsJson>> {
    statement.detail.amounts.map(|amounts| amounts.map(amounts_json))
}

/// How much one style layer draws, before and after the change.
#[derive(Serialize)]
pub(super) struct DrawnJson<'a> {
    style_layer: Value,
    zooms: &'a [u8],
    #[serde(flatten)]
    figures: Sides<u64>,
    amounts: Option<Sides<AmountsJson>>,
}

pub(super) fn drawn_json(statements: &[Statement]) -> Vec<DrawnJson<'_>> {
    statements
        .iter()
        .map(|it| DrawnJson { style_layer: it.value(), zooms: &it.zooms, figures: it.figures, amounts: sizes_json(it) })
        .collect()
}

#[derive(Serialize)]
pub(super) struct StatementJson<'a> {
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
    amounts: Option<Sides<AmountsJson>>,
    text: String,
}

fn example_json(example: &ValueExample) -> Sides<Option<Value>> {
    example.as_ref().map(|value| value.as_ref().map(value_json))
}

pub(super) fn statement_json(statement: &Statement) -> StatementJson<'_> {
    let detail = &statement.detail;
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
        examples: detail.examples.iter().map(example_json).collect(),
        at: detail.at.map(MapPoint::lon_lat),
        amounts: sizes_json(statement),
        text: statement.to_string(),
    }
}

/// A statement, with the style layers that read its subject.
#[derive(Serialize)]
pub(super) struct ExplainedJson<'a> {
    #[serde(flatten)]
    statement: StatementJson<'a>,
    style_layers: &'a Option<BTreeSet<String>>,
}

pub(super) fn explained_json(explained: &Explained) -> ExplainedJson<'_> {
    ExplainedJson { statement: statement_json(&explained.statement), style_layers: &explained.style_layers }
}

/// Returns the list item for a finding. The text `place` is added after the finding's description.
pub(super) fn finding_item(finding: &BudgetFinding, place: &str) -> Item {
    let text = format!("{}: {finding}{place}{}", finding.statement.subject(), readers_text(finding));
    Item::about(text, About::statement(&finding.statement))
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

/// Returns the JSON of a finding. It has the fields of the finding's statement, except that `text` is the finding's own
/// and `old` and `new` are always numbers.
pub(super) fn finding_json(finding: &BudgetFinding) -> FindingJson<'_> {
    let measure = finding.measure();
    let states = finding.statement.figures.map(|figure| match measure {
        Measure::Features | Measure::Tiles => Value::from(figure),
        Measure::Length | Measure::Area => Value::from(measure.in_tile_units(figure)),
    });
    FindingJson {
        statement: StatementJson { states, text: finding.to_string(), ..statement_json(&finding.statement) },
        rule: finding.rule,
        region: finding.region.map(|region| RegionJson { tile: region.ancestor(), bbox: region_edges(region) }),
        regions: finding.regions().iter().map(|region| region.ancestor()).collect(),
        cause: finding.cause.as_ref().map(statement_json),
        measure,
        style_layers: &finding.style_layers,
    }
}

/// The fields that explain a comparison. `unexpected` and `unmet_scopes` are `null` if the user gave no scopes, and the
/// fields about what is drawn are `null` if the map's style was not compared.
#[derive(Serialize)]
pub(super) struct ExplanationJson<'a> {
    impact: Impact,
    losses: Vec<ExplainedJson<'a>>,
    explanation: Vec<ExplainedJson<'a>>,
    narrowest_scopes: Vec<String>,
    unexpected: Option<Vec<StatementJson<'a>>>,
    unmet_scopes: Option<Vec<String>>,
    drawn: Option<Vec<DrawnJson<'a>>>,
    undrawn: Option<Vec<StatementJson<'a>>>,
    other_map_changes: Option<&'a [String]>,
    same_map: Option<bool>,
    style_broken: Vec<FindingJson<'a>>,
}

fn scopes_json(scopes: &[Scope]) -> Vec<String> {
    scopes.iter().map(ToString::to_string).collect()
}

pub(super) fn explanation_json(comparison: &Comparison) -> ExplanationJson<'_> {
    let expectation = comparison.expectation.as_ref();
    ExplanationJson {
        impact: comparison.impact(),
        losses: comparison.losses.iter().map(explained_json).collect(),
        explanation: comparison.explanation.iter().flatten().map(explained_json).collect(),
        narrowest_scopes: scopes_json(&comparison.narrowest_scopes),
        unexpected: expectation.map(|expectation| expectation.unexpected.iter().map(statement_json).collect()),
        unmet_scopes: expectation.map(|expectation| scopes_json(&expectation.unmet)),
        drawn: comparison.map.as_ref().map(|map| drawn_json(&map.statements)),
        undrawn: comparison.map.as_ref().map(|map| map.undrawn.iter().map(statement_json).collect()),
        other_map_changes: comparison.map.as_ref().map(|map| &map.others[..]),
        same_map: comparison.is_same_map(),
        style_broken: comparison.style_breaks.iter().map(finding_json).collect(),
    }
}
