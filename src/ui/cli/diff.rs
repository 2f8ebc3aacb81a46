//! `tilegate diff`.

use super::args::{AllowArgs, AreaArgs, HtmlArgs, IntentArgs, ListArgs};
use super::session::Session;
use crate::base::support::error::{Error, Result};
use crate::gate::{Diff, Intent};
use crate::ui::report::page::Page;
use crate::ui::report::{self, Report};

/// Compare the baselines of two commits; needs no archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate diff HEAD~1 HEAD\n  tilegate diff ../other/corpus/denmark")]
pub(super) struct Args {
    /// The old baseline: a git revision, or the path of a corpus/DATASET folder
    old: String,
    /// The new baseline, given in the same way [default: the working tree]
    new: Option<String>,
    #[command(flatten)]
    intent: IntentArgs,
    /// Allow only the changes that the commits after OLD declare in Tilegate-Expect and Tilegate-Allow trailers
    #[arg(long, conflicts_with_all = ["expect", "expect_same_map"])]
    expect_from_commits: bool,
    #[command(flatten)]
    waived: AllowArgs,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    area: AreaArgs,
    #[command(flatten)]
    html: HtmlArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        if self.area.has_several_boxes() {
            return Err(Error::refused("`diff` takes only one --bbox"));
        }
        let new = self.new.as_deref();
        let map_style = self.intent.map_style.read(session)?;
        let intent = self.intent.get(map_style.as_ref(), &self.waived.allow);
        let diff = Diff {
            project: &session.project,
            dataset: session.named(),
            detail: session.detail(self.html.is_wanted()),
            intent: Intent { is_from_commits: self.expect_from_commits, ..intent },
            area: &self.area.filter(),
            pool: &session.pool,
        };
        if let Some(mut list) = self.list.start(session)? {
            let listed = diff.list(&self.old, new, |change| list.add_change(change))?;
            return list.finish(listed);
        }
        let diffed = diff.run(&self.old, new)?;
        let suggest = session.suggest(&session.project.dataset(&diffed.dataset)?);
        let report = report::gate::diff(&self.old, new, &diffed, &suggest);
        self.html.attach(report, |report| Ok(Page::of_comparison(report, &diffed.comparison, &diffed.coverage)))
    }
}
