//! The report of `--all`: each dataset's own report, and what they come to.

use askama::Template;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Exit, Report};
use crate::support::text::counted;

const SCRIPT: &str = include_str!("page.js");

pub(crate) struct DatasetReport {
    pub dataset: String,
    pub report: Report,
    /// Its own `--html` page, if pages were asked for.
    pub page: String,
}

impl DatasetReport {
    pub fn new(dataset: String, mut report: Report, page: String) -> Self {
        // That page is not kept as a file of its own.
        report.asides.retain(|(kind, text)| *kind != "note" || !text.starts_with("wrote "));
        Self { dataset, report, page }
    }

    fn status(&self) -> &str {
        self.report.fields["status"].as_str().unwrap_or_default()
    }

    fn passed(&self) -> bool {
        self.report.exit == Exit::Pass
    }

    fn to_json(&self, command: &str) -> Value {
        let mut fields: Value = serde_json::from_str(&self.report.to_json(Some(command))).expect("a report is JSON");
        fields["dataset"] = json!(self.dataset);
        fields
    }

    /// What stands above its report.
    pub fn title(&self) -> Report {
        Report::new(self.report.exit, self.status()).headline(format!("dataset {}", self.dataset))
    }
}

/// Of one or more datasets.
pub(crate) struct AllDatasets {
    pub command: String,
    pub reports: Vec<DatasetReport>,
}

#[derive(Template)]
#[template(path = "report/datasets/page.html")]
struct AllDatasetsPage<'a> {
    headline: String,
    passed: bool,
    reports: &'a [DatasetReport],
}

impl AllDatasets {
    /// The first of those with the greatest exit code.
    fn worst(&self) -> &DatasetReport {
        self.reports.iter().rev().max_by_key(|each| each.report.exit).expect("there is a dataset")
    }

    fn headline(&self) -> String {
        let counts = self.reports.iter().map(DatasetReport::status).sorted().dedup_with_count();
        let counts = counts.map(|(count, status)| format!("{count} {}", status.replace('_', " "))).join(", ");
        format!("{} of {}: {counts}", self.command, counted(self.reports.len() as u64, "dataset"))
    }

    /// It has the greatest exit code, and in JSON it holds every dataset's report.
    pub fn summary(&self) -> Report {
        let worst = self.worst();
        let row = |each: &DatasetReport| {
            [each.dataset.clone(), each.status().to_owned(), (each.report.exit as u8).to_string()]
        };
        let datasets = self.reports.iter().map(|each| each.to_json(&self.command)).collect_vec();
        let mut summary = Report::new(worst.report.exit, worst.status())
            .headline(self.headline())
            .table(["dataset", "status", "exit code"], self.reports.iter().map(row))
            .with(json!({"datasets": datasets}));
        if let Some(error) = worst.report.fields.get("error") {
            summary = summary.with(json!({"error": error}));
        }
        summary
    }

    /// One self-contained page that holds each dataset's page.
    pub fn to_html(&self) -> String {
        AllDatasetsPage { headline: self.headline(), passed: self.worst().passed(), reports: &self.reports }.to_string()
    }
}
