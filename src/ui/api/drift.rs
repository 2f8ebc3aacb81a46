//! The [`drift`] function and its result.

use std::path::Path;

use super::Options;
use crate::base::support::error::Error;
use crate::base::support::text::lossy;
use crate::base::support::verdict::Verdict;
use crate::compare::drift::BudgetFinding;
use crate::gate::Drift;
use crate::ui::report;

/// Something that a build from new data has lost, or has too much of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DriftFinding {
    /// The rule's name, such as `layer-lost`.
    pub rule: String,
    /// The layer's name. It is `None` for a finding about whole tiles, or about layers that the baseline does not count
    /// separately because there are too many.
    pub layer: Option<String>,
    /// The zooms of the finding, in ascending order.
    pub zooms: Vec<u8>,
    /// The key, if the finding is about a key.
    pub key: Option<String>,
    /// The value as text, if the finding is about a value.
    pub value: Option<String>,
    /// Where to look: west, south, east and north, in degrees.
    pub bounds: Option<[f64; 4]>,
    /// The ids of the style layers that read the affected data.
    pub style_layers: Vec<String>,
    /// The description of the finding, as in the report.
    pub text: String,
}

impl DriftFinding {
    pub(super) fn new(finding: &BudgetFinding) -> Self {
        Self {
            rule: finding.rule.name().to_owned(),
            layer: finding.layer().map(lossy),
            zooms: finding.statement.zooms.clone(),
            key: finding.key().map(|key| lossy(key)),
            value: finding.value().map(ToString::to_string),
            bounds: finding.region.map(report::region_edges),
            style_layers: finding.style_layers.iter().flatten().cloned().collect(),
            text: finding.to_string(),
        }
    }
}

/// The result of [`drift`]. It displays as the command's report.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "findings are not an error: assert `passed()`"]
pub struct Drifted {
    /// The verdict, which is [`Verdict::Pass`] or [`Verdict::Findings`].
    pub verdict: Verdict,
    /// The findings, sorted by rule. Within a rule, the largest comes first.
    pub findings: Vec<DriftFinding>,
    /// The warnings that the command would print.
    pub warnings: Vec<String>,
    report: String,
}

impl Drifted {
    /// Whether the command would exit 0.
    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Pass
    }
}

display_as!(Drifted, report);

/// Compares a build from new data with the dataset's baseline, as `tilegate drift` does.
///
/// # Errors
/// Fails if the baseline is missing, damaged or in format 1, or if the archive is invalid. It also fails if their
/// contracts (the build's inputs and settings) differ in anything except the input.
pub fn drift(archive: impl AsRef<Path>, options: &Options) -> Result<Drifted, Error> {
    let archive = archive.as_ref();
    let dataset = &options.project()?.select(options.dataset.as_deref(), Some(archive)).required()?;
    let map_style = options.read_map_style(dataset)?;
    let pool = options.pool();
    let drift = Drift {
        declared: &options.declared,
        allow: &options.allow,
        map_style: map_style.as_ref(),
        ..Drift::new(dataset, &pool)
    };
    let drifted = drift.run(|| Ok(archive.to_owned()))?;
    Ok(Drifted {
        verdict: drifted.verdict(),
        findings: drifted.findings.listed.iter().map(DriftFinding::new).collect(),
        report: options.text_of(report::gate::drift(&dataset.name, &drifted, &options.suggest(dataset))),
        warnings: drifted.warnings,
    })
}
