//! `tilegate ci`.

use std::path::{Path, PathBuf};

use super::args::output::{document_path, picture_folder};
use super::args::{AllowedParser, ContractArgs, GrowthArgs, MapStyleArgs};
use super::session::Session;
use crate::base::support::disk;
use crate::base::support::error::Result;
use crate::gate::ci::{Ci, Gates, NewBaseline};
use crate::gate::trailers::{Allowance, RULE_NAMES};
use crate::ui::report::Report;
use crate::ui::report::ci::{CiReport, INDEX_PAGE};
use crate::ui::report::page::Page;

/// A workflow that publishes the patch sets this variable to the command that downloads it.
const PATCH_DOWNLOAD: &str = "TILEGATE_PATCH_DOWNLOAD";

/// Check a branch's build, and decide whether it may merge
#[derive(clap::Args)]
#[command(after_help = "Example:
  tilegate ci --base origin/main
  tilegate ci --format markdown --html pages --patch rotation.patch
  tilegate ci --commit")]
pub(super) struct Args {
    /// Check only this archive [default: the archive in each dataset.toml]
    archive: Option<PathBuf>,
    /// The branch to merge into [default: from GitHub's or GitLab's variables, or the remote's default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The gates that must pass: any of verify, check and drift
    #[arg(long, value_name = "A,B", default_value = "verify,check")]
    gates: Vec<Gates>,
    /// Fail a branch that changes tiles and has no Tilegate-Expect trailer
    #[arg(long)]
    require_expect: bool,
    /// Accept a change that tilegate cannot check, such as a new policy, after a person has reviewed it
    #[arg(long)]
    accept_no_verdict: bool,
    /// Ignore a rule, as a Tilegate-Allow trailer does; repeatable
    #[arg(long, value_name = "RULE[:NAME]", value_parser = AllowedParser(&RULE_NAMES), hide_possible_values = true)]
    allow: Vec<Allowance>,
    /// If a baseline does not match the build, write a patch for `git apply` that updates it
    #[arg(long, value_name = "FILE", value_parser = document_path)]
    patch: Option<PathBuf>,
    /// On the main branch: check everything merged since the last baseline update, then update the baseline and commit
    #[arg(long, conflicts_with_all = ["base", "patch"])]
    commit: bool,
    /// Also write HTML reports into this folder
    #[arg(long = "html", value_name = "DIR", value_parser = picture_folder)]
    pages: Option<PathBuf>,
    #[command(flatten)]
    contract: ContractArgs,
    #[command(flatten)]
    map_style: MapStyleArgs,
    #[command(flatten)]
    growth: GrowthArgs,
}

fn write_page(folder: &Path, name: &str, page: Page) -> Result<()> {
    disk::write_output(&folder.join(name), page.into_html().as_bytes())
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let report = self.decide(session);
        // A failure gets a page too, so that nobody mistakes the page of an earlier run for this run's result.
        if let (Some(folder), Err(error)) = (&self.pages, &report) {
            write_page(folder, INDEX_PAGE, Page::of_failure(&Report::failure(error)))?;
        }
        report
    }

    /// Returns what to do with the new baseline if the committed one does not match the build.
    fn new_baseline(&self) -> NewBaseline<'_> {
        match &self.patch {
            Some(path) => NewBaseline::WritePatch(path),
            None if self.commit => NewBaseline::Commit,
            None => NewBaseline::Discard,
        }
    }

    /// Runs the gates, writes the pages of `--html`, and returns the report.
    fn decide(&self, session: &Session) -> Result<Report> {
        let ci = Ci {
            project: &session.project,
            dataset: session.named(),
            archive: self.archive.as_deref(),
            base: self.base.as_deref(),
            gates: self.gates.iter().copied().reduce(Gates::with).unwrap_or_default(),
            declared: &session.declared,
            map_style: self.map_style.map_style.as_deref(),
            map_source: self.map_style.map_source.as_deref(),
            allow: &self.allow,
            max_growth: self.growth.max_growth,
            requires_expect: self.require_expect,
            accepts_no_verdict: self.accept_no_verdict,
            new_baseline: self.new_baseline(),
            detail: session.detail(self.pages.is_some()),
            pool: &session.pool,
        };
        let suggest = &|dataset: &_| session.suggest(dataset);
        let download = std::env::var(PATCH_DOWNLOAD).ok().filter(|command| !command.is_empty());
        let patch_download = download.as_deref();
        // With `--commit`, the message of the commit is the report without its suggested commands.
        let decision =
            &ci.run(|decision| CiReport { decision, suggest, patch_download }.commit_message(session.limits()))?;
        let view = CiReport { decision, suggest, patch_download };
        let report = view.report();
        if let Some(folder) = &self.pages {
            let mut index = Page::new(&report);
            for (name, page) in view.pages(session.limit())? {
                index.add_link(&name, &page);
                write_page(folder, &name, page)?;
            }
            write_page(folder, INDEX_PAGE, index)?;
        }
        Ok(report)
    }
}
