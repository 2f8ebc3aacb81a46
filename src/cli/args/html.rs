//! `--html`: writes a command's page, or its refusal in the page's place.

use std::path::{Path, PathBuf};

use super::output::document_path;
use super::typed;
use crate::report::Report;
use crate::report::page::Page;
use crate::support::disk;
use crate::support::error::Result;

#[derive(clap::Args)]
pub(in crate::cli) struct HtmlArgs {
    /// Also write a self-contained page for review
    #[arg(long, value_name = "FILE", value_parser = document_path)]
    html: Option<PathBuf>,
}

fn write_page(path: &Path, page: &Page) -> Result<()> {
    disk::write_output(path, page.to_string().as_bytes())
}

impl HtmlArgs {
    /// The page that whichever command was typed is to write.
    pub fn path_in(matches: &clap::ArgMatches) -> Option<&Path> {
        typed::<PathBuf>(matches, "html").next().map(PathBuf::as_path)
    }

    pub fn is_wanted(&self) -> bool {
        self.html.is_some()
    }

    /// Writes the report's page if one is wanted, and says so in the report.
    pub fn write(&self, report: Report, make_page: impl FnOnce(&Report) -> Result<Page>) -> Result<Report> {
        let Some(path) = &self.html else { return Ok(report) };
        write_page(path, &make_page(&report)?)?;
        Ok(report.note(format!("wrote {}", path.display())))
    }

    /// Puts a failure where the page was asked for, so that an earlier run's page cannot pass for this one's.
    pub fn write_failure(matches: &clap::ArgMatches, failure: Report) -> Report {
        let Some(path) = Self::path_in(matches) else { return failure };
        match write_page(path, &Page::of_failure(&failure)) {
            Ok(()) => failure,
            Err(error) => failure.warn([format!("the page was not replaced: {error}")]),
        }
    }
}
