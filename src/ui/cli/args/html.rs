//! `--html`: attaches an HTML page to a report, and writes it. A run that fails writes a page with the error.

use std::path::{Path, PathBuf};

use super::output::document_path;
use super::typed;
use crate::base::support::disk;
use crate::base::support::error::{Error, Result};
use crate::ui::report::Report;
use crate::ui::report::page::Page;

#[derive(clap::Args)]
pub(in crate::ui::cli) struct HtmlArgs {
    /// Also write the report as a self-contained HTML page
    #[arg(long, value_name = "FILE", value_parser = document_path)]
    html: Option<PathBuf>,
}

impl HtmlArgs {
    /// Returns the path of `--html`, for any command.
    pub fn path_in(matches: &clap::ArgMatches) -> Option<&Path> {
        typed::<PathBuf>(matches, "html").next().map(PathBuf::as_path)
    }

    pub fn is_wanted(&self) -> bool {
        self.html.is_some()
    }

    /// Attaches a page to the report if the user gave `--html`.
    pub fn attach(&self, mut report: Report, make_page: impl FnOnce(&Report) -> Result<Page>) -> Result<Report> {
        if self.is_wanted() {
            report.page = Some(Box::new(make_page(&report)?));
        }
        Ok(report)
    }

    /// Returns the report of an error. It gets a page too, so that nobody mistakes the page of an earlier run for this
    /// run's result.
    pub fn failure(matches: &clap::ArgMatches, error: &Error) -> Report {
        let mut failure = Report::failure(error);
        if Self::path_in(matches).is_some() {
            failure.page = Some(Box::new(Page::of_failure(&failure)));
        }
        failure
    }

    /// Writes the report's page if it has one. If the page of a verdict cannot be written, the run fails.
    pub fn save(matches: &clap::ArgMatches, mut report: Report) -> Report {
        let (Some(path), Some(page)) = (Self::path_in(matches), report.page.take()) else { return report };
        let has_no_verdict = page.has_no_verdict;
        match disk::write_output(path, page.into_html().as_bytes()) {
            Ok(()) if has_no_verdict => report,
            Ok(()) => report.note(format!("wrote {}", path.display())),
            Err(error) if has_no_verdict => report.warn([format!("the page was not replaced: {error}")]),
            // This call cannot recurse again, because the page of a failure has no verdict.
            Err(error) => Self::save(matches, Self::failure(matches, &error)),
        }
    }
}
