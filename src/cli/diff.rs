//! `tilegate diff`.

use super::args::HtmlArgs;
use super::session::Session;
use crate::gate;
use crate::report;
use crate::report::Report;
use crate::report::page::Page;
use crate::support::error::Result;

/// Compare two baselines; needs no archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate diff HEAD~1 HEAD\n  tilegate diff ../other/corpus/denmark")]
pub(super) struct Args {
    /// A git revision, or the path of a corpus/DATASET folder
    old: String,
    /// Likewise [default: the working tree]
    new: Option<String>,
    #[command(flatten)]
    html: HtmlArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let new = self.new.as_deref();
        let detail = session.detail(self.html.is_wanted());
        let diffed = gate::diff(&session.project, session.named(), &self.old, new, detail, &session.pool)?;
        let report = report::gate::diff(&self.old, new, &diffed);
        self.html.write(report, |report| Ok(Page::of_comparison(report, &diffed.comparison, &diffed.coverage)))
    }
}
