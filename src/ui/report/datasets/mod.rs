//! The report of `--all`, which has each dataset's own report and a summary.

use askama::Template;
use itertools::Itertools;

use super::page::{MAX_BYTES, shown};
use super::{Block, Exit, JsonFields, Report};
use crate::base::support::text::counted;

const SCRIPT: &str = include_str!("page.js");

pub(crate) struct DatasetReport {
    pub dataset: String,
    pub report: Report,
}

impl DatasetReport {
    fn status(&self) -> &str {
        self.report.fields["status"].as_str().unwrap_or_default()
    }

    fn passed(&self) -> bool {
        self.report.exit == Exit::Pass
    }

    /// Returns whether the dataset passed and has no change to report.
    pub fn is_quiet(&self) -> bool {
        let has_impact = self.report.fields.get("impact").is_some_and(|impact| impact != "none");
        self.passed() && !has_impact
    }

    fn summary_row(&self) -> [String; 3] {
        [self.dataset.clone(), self.status().to_owned(), (self.report.exit as u8).to_string()]
    }

    /// Returns the heading that is printed above the dataset's report.
    pub fn title(&self) -> Report {
        Report::new(self.report.exit, self.status()).headline(format!("dataset {}", self.dataset))
    }
}

/// The reports of all datasets. There is always at least one.
pub(crate) struct AllDatasets {
    pub command: String,
    pub reports: Vec<DatasetReport>,
}

#[derive(Template)]
#[template(path = "ui/report/datasets/page.html")]
struct AllDatasetsPage<'a> {
    headline: String,
    passed: bool,
    reports: &'a [DatasetReport],
    /// The headline of each dataset's page, for the index.
    headlines: Vec<String>,
    /// The HTML of each dataset's page, escaped for the `srcdoc` attribute of a frame.
    frames: Vec<String>,
}

/// Escapes HTML for an attribute in single quotes. A page has few single quotes, so this adds few bytes.
fn quoted(html: &str) -> String {
    html.replace('&', "&amp;").replace('\'', "&#39;")
}

/// Formats a count of datasets, such as `2 pass`. It writes `2 with findings`, because `2 findings` would mislead.
fn tally(datasets: usize, status: &str) -> String {
    let link = if status == "findings" { " with" } else { "" };
    format!("{datasets}{link} {}", status.replace('_', " "))
}

impl AllDatasets {
    /// Returns the first report that has the highest exit code.
    fn worst(&self) -> &DatasetReport {
        // `max_by_key` returns the last of equal items, so the order is reversed.
        self.reports.iter().rev().max_by_key(|each| each.report.exit).expect("there is a dataset")
    }

    fn headline(&self) -> String {
        let counts = self.reports.iter().map(DatasetReport::status).sorted().dedup_with_count();
        let counts = counts.map(|(count, status)| tally(count, status)).join(", ");
        let has_area = self.reports.iter().any(|each| each.report.fields.get("area").is_some_and(|it| !it.is_null()));
        let area = if has_area { ", only in the area of --bbox and --zoom" } else { "" };
        format!("{} of {}{area}: {counts}", self.command, counted(self.reports.len() as u64, "dataset"))
    }

    /// Returns three pieces for Markdown: the headline, and the start and the end of the fold around what passed.
    pub fn markdown_frame(&self) -> [Report; 3] {
        let blocks = [
            Block::Headline(self.headline()),
            Block::FoldStart("the summary, and the datasets that passed"),
            Block::FoldEnd,
        ];
        blocks.map(|block| Report::done().block(block))
    }

    /// Returns the summary, which has the highest exit code. Its JSON contains every dataset's report.
    pub fn summary(&self) -> Report {
        let worst = self.worst();
        let datasets = self.reports.iter().map(|each| each.report.json(Some(&self.command))).collect_vec();
        let mut summary = Report::new(worst.report.exit, worst.status())
            .headline(self.headline())
            .table(["dataset", "status", "exit code"], self.reports.iter().map(DatasetReport::summary_row))
            .with(JsonFields::Datasets { datasets });
        if let Some(error) = worst.report.fields.get("error") {
            summary.fields.insert("error".into(), error.clone());
        }
        summary
    }

    /// Takes each dataset's page out of its report, and combines them into one self-contained page. The pages share one
    /// size limit. They are added from the smallest up, so that large pages can use the bytes that small ones do not.
    pub fn take_html(&mut self) -> String {
        let mut frames = vec![String::new(); self.reports.len()];
        let mut headlines = frames.clone();
        let pages =
            self.reports.iter_mut().enumerate().filter_map(|(index, each)| Some((index, each.report.page.take()?)));
        let smallest_first = pages.sorted_by_cached_key(|(_, page)| page.to_string().len());
        let mut room = MAX_BYTES;
        let mut pages_left = smallest_first.len();
        for (index, mut page) in smallest_first {
            page.shrink_to(room / pages_left, |html| quoted(html).len());
            headlines[index] = shown(&page.headline);
            frames[index] = quoted(&page.to_string());
            room = room.saturating_sub(frames[index].len());
            pages_left -= 1;
        }
        let passed = self.worst().passed();
        AllDatasetsPage { headline: self.headline(), passed, reports: &self.reports, headlines, frames }.to_string()
    }
}
