//! The report of `drift`, and its page.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use crate::base::support::text::{counted, lossy, shell};
use crate::base::support::verdict::Verdict;
use crate::base::tile::{Bounds, MapPoint};
use crate::compare::drift::{BudgetFinding, DriftRule};
use crate::gate::DriftResult;
use crate::ui::report::explanation::{DrawnJson, FindingJson, drawn_json, finding_item, finding_json};
use crate::ui::report::page::Page;
use crate::ui::report::sizes::{growth_json, growth_line};
use crate::ui::report::{Item, JsonFields, Report, Shown, Suggest, known_line, region_bounds};

/// The maximum number of lines in the list of findings, unless the user gives `--limit 0`.
const MAX_FINDING_LINES: usize = 10;

/// The comment on the rotation that is suggested after findings.
pub(super) const ACCEPT_ONCE: &str = "if all of these changes are correct, accept them this time only";

/// Returns the commands that show a finding: `inspect` on an example tile, and `regress` on the finding's region.
fn commands(drifted: &DriftResult, index: usize, suggest: &Suggest) -> Vec<String> {
    let finding = &drifted.findings.listed[index];
    if finding.rule == DriftRule::Attribution {
        return vec![suggest.on("inspect", &drifted.archive)];
    }
    let mut commands = Vec::new();
    if let Some(tile) = drifted.example_tiles[index] {
        commands.push(format!("{} {tile}", suggest.on("inspect", &drifted.archive)));
    }
    let mut regress = format!("{} --against {}", suggest.on("regress", &drifted.archive), suggest.old_archive());
    if let Some(region) = finding.region {
        // The box is made slightly smaller, so that it does not touch the neighbouring tiles.
        regress += &format!(" --bbox={}", region_bounds(region, 1.0 / 256.0));
    }
    if let Some(z) = finding.region_at_own_zoom().map(|cell| cell.z).or(finding.statement.zooms.first().copied()) {
        regress += &format!(" --zoom {z}");
    }
    // `--layer` splits its value at commas, so it cannot name a layer that has one.
    if let Some(name) = finding.layer().map(lossy)
        && !name.contains(',')
    {
        regress += &format!(" {}", shell(&format!("--layer={name}")));
    }
    commands.push(regress);
    commands
}

/// Returns a suffix that says where a finding is. A region is given by its centre, with fewer digits if it is large.
fn place(finding: &BudgetFinding) -> String {
    let Some(region) = finding.region else { return String::new() };
    if let Some((longitude, latitude)) = finding.statement.detail.at.map(MapPoint::lon_lat) {
        return format!("; at {longitude:.3},{latitude:.3}");
    }
    // An inset of half the side shrinks the box to the region's centre.
    let Bounds { west, north, .. } = region_bounds(region, 0.5);
    match finding.regions().len() {
        0 => format!("; see {}", region.ancestor()),
        1 => format!("; in {}, at {west},{north}", region.ancestor()),
        regions => format!("; in {regions} regions, most in {}, at {west},{north}", region.ancestor()),
    }
}

/// Returns the indexes of the findings that a limited report shows. It takes the first finding of each rule in each
/// layer, then the second of each, and so on, until the report is full.
fn findings_to_show(findings: &[BudgetFinding]) -> BTreeSet<usize> {
    let topics = findings.iter().enumerate().into_group_map_by(|(_, finding)| (finding.rule, finding.layer()));
    let by_turn = topics.values().flat_map(|topic| topic.iter().enumerate().map(|(turn, (index, _))| (turn, *index)));
    // If some findings do not fit, one line is needed to count them.
    let room = if findings.len() > MAX_FINDING_LINES { MAX_FINDING_LINES - 1 } else { MAX_FINDING_LINES };
    by_turn.sorted().take(room).map(|(_, index)| index).collect()
}

/// Returns an item for each finding, and a last item that counts the findings that a limited report hides.
pub(in crate::ui::report) fn finding_items(findings: &[BudgetFinding]) -> Vec<Item> {
    let shown = findings_to_show(findings);
    let mut items = Vec::new();
    let mut hidden_rules = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        let mut item = finding_item(finding, &place(finding));
        item.text = format!("{}: {}", finding.rule, item.text);
        if shown.contains(&index) {
            item.shown = Shown::Always;
        } else {
            item.shown = Shown::InFull;
            hidden_rules.push(finding.rule);
        }
        items.push(item);
    }
    if !hidden_rules.is_empty() {
        let counts = hidden_rules.iter().dedup_with_count().map(|(count, rule)| format!("{count} {rule}")).join(", ");
        items.push(Item::new(format!("and more: {counts}; --limit 0 lists them all"), Shown::WhenLimited));
    }
    items
}

/// A finding, with the commands that show it and the TOML that accepts it.
#[derive(Serialize)]
struct AdvisedFindingJson<'a> {
    #[serde(flatten)]
    finding: FindingJson<'a>,
    accept: String,
    commands: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct DriftJson<'a> {
    counts: BTreeMap<DriftRule, usize>,
    findings: Vec<AdvisedFindingJson<'a>>,
    drawn: Vec<DrawnJson<'a>>,
    known: u64,
    allowed: Vec<String>,
}

pub(super) fn drift_json<'a>(drifted: &'a DriftResult, suggest: &Suggest) -> DriftJson<'a> {
    let findings = &drifted.findings;
    let advised = findings.listed.iter().enumerate().map(|(index, finding)| AdvisedFindingJson {
        finding: finding_json(finding),
        accept: finding.exception().to_toml(),
        commands: commands(drifted, index, suggest),
    });
    DriftJson {
        counts: findings.counts(),
        findings: advised.collect(),
        drawn: drawn_json(&drifted.drawn),
        known: findings.known,
        allowed: findings.allowed.iter().map(ToString::to_string).collect(),
    }
}

impl Report {
    /// Adds the findings, the commands that show the first one, and the exceptions that would accept them.
    pub(super) fn drift_findings(self, drifted: &DriftResult, suggest: &Suggest) -> Self {
        let findings = &drifted.findings;
        let allowed = findings.allowed.iter().unique().join(", ");
        let first = if findings.listed.is_empty() { Vec::new() } else { commands(drifted, 0, suggest) };
        let accepting =
            format!("to accept a finding whenever it happens again, add it to {}", drifted.settings_file.display());
        let exceptions = findings.listed.iter().map(|finding| finding.exception().to_toml()).unique().collect();
        self.ranked("findings", finding_items(&findings.listed))
            .text(known_line(findings.known))
            .text((!allowed.is_empty()).then(|| format!("allowed: {allowed}")))
            .commands("to see the first finding; if it is a defect, fix the data and build again", first)
            .folded("how to accept them", |report| report.exceptions(accepting, exceptions))
    }
}

pub(crate) fn drift(dataset: &str, drifted: &DriftResult, suggest: &Suggest) -> Report {
    let archive = drifted.archive.display();
    let verdict = drifted.verdict();
    let (status, finding) = match drifted.findings.listed.len() as u64 {
        _ if verdict == Verdict::Pass => ("pass", format!("is within the budgets of baseline {dataset}")),
        0 => ("findings", format!("has grown too much from baseline {dataset}")),
        count => ("findings", format!("has drifted from baseline {dataset}: {}", counted(count, "finding"))),
    };
    let purpose = if verdict == Verdict::Pass { "make it the baseline" } else { ACCEPT_ONCE };
    let inputs = drifted.contract.iter().filter(|field| field.is_of_input());
    Report::new(verdict, status)
        .headline(format!("{status}: {archive} {finding}"))
        .overgrown_zooms(drifted.growth.as_ref())
        .drift_findings(drifted, suggest)
        .text(drifted.growth.as_ref().and_then(growth_line))
        .list("input", inputs.map(ToString::to_string))
        .next([format!("{}  # {purpose}", suggest.naming_dataset().rotation("", &drifted.archive))])
        .with(drift_json(drifted, suggest))
        .with(growth_json(drifted.growth.as_ref()))
        .with_dataset(dataset)
        .with_archive(&drifted.archive)
        .with(JsonFields::Drift { contract: &drifted.contract })
        .warn(drifted.warnings.clone())
}

pub(crate) fn drift_page(report: &Report, drifted: &DriftResult) -> Page {
    let mut page = Page::new(report);
    page.add_finding_maps(drifted);
    page.add_size_plot(drifted.growth.as_ref());
    if let Some(archive) = &drifted.opened {
        page.add_backdrops(archive);
    }
    page
}
