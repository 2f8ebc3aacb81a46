//! The report of `drift`, and its page.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::drift::{DriftRule, Finding};
use crate::gate::Drifted;
use crate::report::explanation::{finding_json, finding_text};
use crate::report::page::{CellMap, Mark, MarkKind, Page};
use crate::report::{Item, Report, Suggest};
use crate::support::text::{counted, lossy, shell};
use crate::support::verdict::Verdict;
use crate::tile::{Address, Bounds, Cell};

const MAX_MAPS: usize = 24;

/// A region's box in degrees. `inset` is the share of its side to leave off at each edge.
pub(crate) fn region_bounds(region: Cell, inset: f64) -> Bounds {
    let Address { z, x, y } = region.ancestor();
    let side = f64::from(z).exp2();
    let corner = |offset: f64| Address::lon_lat((f64::from(x) + offset) / side, (f64::from(y) + offset) / side);
    let precision = 10_f64.powf((side * 4.0).log10().ceil().max(2.0));
    let rounded = |degrees: f64| (degrees * precision).round() / precision;
    let (west, north) = corner(inset);
    let (east, south) = corner(1.0 - inset);
    Bounds { west: rounded(west), south: rounded(south), east: rounded(east), north: rounded(north) }
}

/// The commands that show a finding: a tile of the archive there, and the region against the old archive.
fn commands(drifted: &Drifted, index: usize, suggest: &Suggest) -> Vec<String> {
    let finding = &drifted.findings.listed[index];
    let tile = drifted.example_tiles[index];
    let mut commands: Vec<String> =
        tile.iter().map(|tile| format!("{} {tile}", suggest.on("inspect", &drifted.archive))).collect();
    let mut regress = format!("{} --against {}", suggest.on("regress", &drifted.archive), suggest.old_archive());
    // The inset keeps the box off the neighbouring tiles.
    regress.extend(finding.region.map(|region| format!(" --bbox={}", region_bounds(region, 1.0 / 256.0))));
    regress.extend(finding.zooms.last().map(|z| format!(" --zoom {z}")));
    // `--layer` splits its value at commas.
    let layer = finding.layer.as_deref().map(lossy).filter(|name| !name.contains(','));
    regress.extend(layer.map(|name| format!(" {}", shell(&format!("--layer={name}")))));
    commands.push(regress);
    commands
}

fn place(finding: &Finding) -> String {
    let Some(region) = finding.region else { return String::new() };
    let Bounds { west, south, east, north } = region_bounds(region, 0.0);
    let how = if finding.rule == DriftRule::Region { "in" } else { "see" };
    format!("; {how} {}, longitude {west} to {east}, latitude {south} to {north}", region.ancestor())
}

pub(super) fn drift_json(drifted: &Drifted, suggest: &Suggest) -> Value {
    let findings = &drifted.findings;
    let with_commands = |(index, finding): (usize, &Finding)| {
        let mut fields = finding_json(finding);
        fields["commands"] = json!(commands(drifted, index, suggest));
        fields
    };
    json!({
        "counts": findings.counts(),
        "findings": findings.listed.iter().enumerate().map(with_commands).collect::<Value>(),
        "known": findings.known,
        "allowed": findings.allowed,
    })
}

impl Report {
    pub(super) fn drift_findings(self, drifted: &Drifted, suggest: &Suggest) -> Self {
        let findings = &drifted.findings;
        let counts = findings.counts().into_iter().filter(|(_, count)| *count > 0);
        let item = |finding: &Finding| Item {
            text: format!("{}: {}", finding.rule.name(), finding_text(finding, &place(finding))),
            // A lost region may come by the thousand, and the page maps them all.
            is_kept: finding.rule != DriftRule::Region && finding.is_loss(),
        };
        // The largest finding of each rule in each layer stands for the others.
        let leading =
            findings.listed.iter().enumerate().unique_by(|(_, finding)| (finding.rule.name(), &finding.layer));
        let ways_to_see = leading.flat_map(|(index, _)| commands(drifted, index, suggest)).unique();
        let allowed = findings.allowed.iter().map(|rule| rule.name()).unique().join(", ");
        self.table(["rule", "findings"], counts.map(|(rule, count)| [rule.name().to_owned(), count.to_string()]))
            .ranked("findings", findings.listed.iter().map(item).collect())
            .text(
                (findings.known > 0).then(|| format!("known exceptions cover {}", counted(findings.known, "finding"))),
            )
            .text((!allowed.is_empty()).then(|| format!("allowed: {allowed}")))
            .commands("to see them", ways_to_see)
    }
}

pub(crate) fn drift(dataset: &str, drifted: &Drifted, suggest: &Suggest) -> Report {
    let archive = drifted.archive.display();
    let report = match drifted.verdict() {
        Verdict::Pass => Report::new(Verdict::Pass, "pass")
            .headline(format!("pass: {archive} is within the budgets of baseline {dataset}")),
        verdict => Report::new(verdict, "findings").headline(format!(
            "findings: {archive} has drifted from baseline {dataset}: {}",
            counted(drifted.findings.listed.len() as u64, "finding")
        )),
    };
    let purpose = if drifted.verdict() == Verdict::Pass { "make it the baseline" } else { "if all of it is right" };
    let inputs = drifted.contract.iter().filter(|field| field.is_of_input());
    report
        .list("input", inputs.map(ToString::to_string))
        .drift_findings(drifted, suggest)
        .next([format!("{}  # {purpose}", suggest.naming_dataset().gated("bless --rotate", &drifted.archive))])
        .with(drift_json(drifted, suggest))
        .with(json!({"dataset": dataset, "archive": drifted.archive.to_string_lossy(), "contract": drifted.contract}))
        .warn(drifted.warnings.clone())
}

/// A map for each layer that has findings in regions.
pub(crate) fn drift_page(report: &Report, drifted: &Drifted) -> Page {
    let mut page = Page::new(report);
    let in_regions = drifted.findings.listed.iter().filter(|finding| finding.rule == DriftRule::Region);
    let by_layer = in_regions.into_group_map_by(|finding| finding.place()).into_iter();
    let mark = |finding: &&Finding| {
        let kind = if finding.is_loss() { MarkKind::Removed } else { MarkKind::Added };
        Some(Mark { cell: finding.region?, kind, title: finding.to_string() })
    };
    let most_first = by_layer.sorted_by_key(|(layer, findings)| (std::cmp::Reverse(findings.len()), layer.clone()));
    for (layer, findings) in most_first.take(MAX_MAPS) {
        let map = CellMap { marks: findings.iter().filter_map(mark).collect(), covered: drifted.covered.clone() };
        page.add_map("Regions with findings", &format!("{layer}, {}", counted(findings.len() as u64, "region")), &map);
    }
    page
}
