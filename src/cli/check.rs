//! `tilegate check`.

use super::args::HtmlArgs;
use super::args::{AgainstArgs, ArchiveArgs, ContractArgs};
use super::session::Session;
use crate::baseline::Declared;
use crate::gate::Check;
use crate::report;
use crate::report::Report;
use crate::report::page::Page;
use crate::support::error::Result;

/// Check every tile of an archive against the baseline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate check tiles.pmtiles --html review.html")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    against: AgainstArgs,
    #[command(flatten)]
    contract: ContractArgs,
    #[command(flatten)]
    html: HtmlArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let dataset = &session.dataset()?;
        let declared = &Declared::from(self.contract);
        let check = Check {
            dataset,
            declared,
            cache: session.cache(),
            detail: session.detail(self.html.is_wanted()),
            pool: &session.pool,
        };
        let checked =
            check.run(|| Ok((self.archive.path(session)?, self.against.optional(session, &self.archive)?)))?;
        let report = report::gate::check(&dataset.name, &checked, &session.suggest(dataset, declared));
        self.html.write(report, |report| Ok(Page::of_comparison(report, &checked.comparison, &checked.coverage)))
    }
}
