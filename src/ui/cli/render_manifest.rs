//! `tilegate render-manifest`.

use super::args::ArchiveArgs;
use super::session::Session;
use crate::base::support::error::Result;
use crate::gate::render_manifest;
use crate::read::archive::folder_of_template;
use crate::ui::report::{self, Report};

/// Update the committed pictures of the pinned tiles
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate render-manifest")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let dataset = session.dataset()?;
        // Only a new pin needs the archive, so it is not an error if the archive has not been built.
        let built = dataset.config()?.archive.filter(|path| folder_of_template(path).exists());
        let archive = self.archive.optional(session)?.or(built);
        let rendered = render_manifest(&dataset, archive.as_deref(), &session.pool)?;
        Ok(report::gate::render_manifest(&dataset.name, &rendered, &session.suggest(&dataset)))
    }
}
