//! `tilegate check`.

use std::path::PathBuf;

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
    /// Also write a self-contained page for review
    #[arg(long, value_name = "FILE", value_parser = super::output::document_path)]
    html: Option<PathBuf>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let dataset = &session.dataset()?;
        let declared = &Declared::from(self.contract);
        let check = Check {
            dataset,
            declared,
            cache: session.cache(),
            detail: session.detail(self.html.is_some()),
            pool: &session.pool,
        };
        let checked =
            check.run(|| Ok((self.archive.path(session)?, self.against.optional(session, &self.archive)?)))?;
        let report = report::gate::check(&dataset.name, &checked, &session.suggest(dataset, declared));
        match &self.html {
            Some(path) => Page::of_comparison(&report, &checked.comparison, &checked.coverage).write(path, report),
            None => Ok(report),
        }
    }
}
