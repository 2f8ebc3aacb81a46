//! `tilegate calibrate`.

use super::args::ArchiveArgs;
use super::session::Session;
use crate::base::support::error::Result;
use crate::gate::calibrate::calibrate;
use crate::read::archive::display_name;
use crate::ui::report::{self, Report};

/// Test that the gates catch defects added to your archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate calibrate tiles.pmtiles")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let path = self.archive.path(session)?;
        let calibrated = calibrate(&path, session.open(&path)?, &session.pool)?;
        Ok(report::mutate::calibrate(&display_name(&path), &calibrated))
    }
}
