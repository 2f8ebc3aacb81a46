//! `tilegate render-manifest`.

use super::args::ArchiveArgs;
use super::session::Session;
use crate::baseline::{Declared, repaint};
use crate::report;
use crate::report::Report;
use crate::support::error::Result;

/// Bring the committed pictures up to date; only a new pin needs the archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate render-manifest")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let (dataset, archive) = (session.dataset()?, self.archive.optional(session)?);
        let repainted = repaint(&dataset, archive.as_deref(), &session.work)?;
        Ok(report::baseline::repaint(&dataset.name, &repainted, &session.suggest(&dataset, &Declared::default())))
    }
}
