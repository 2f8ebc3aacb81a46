//! `tilegate diff`.

use super::args::{HtmlArgs, IntentArgs};
use super::session::Session;
use crate::baseline::Declared;
use crate::gate::Diff;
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
    intent: IntentArgs,
    #[command(flatten)]
    html: HtmlArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let new = self.new.as_deref();
        let detail = session.detail(self.html.is_wanted());
        let intent = self.intent.read(session)?;
        let diff = Diff {
            project: &session.project,
            dataset: session.named(),
            detail,
            intent: intent.get(),
            pool: &session.pool,
        };
        let diffed = diff.run(&self.old, new)?;
        let suggest = session.suggest(&session.project.dataset(&diffed.dataset)?, Declared::NOTHING);
        let report = report::gate::diff(&self.old, new, &diffed, &suggest);
        self.html.write(report, |report| Ok(Page::of_comparison(report, &diffed.comparison, &diffed.coverage)))
    }
}
