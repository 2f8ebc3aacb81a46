//! `tilegate init`.

use super::args::{ArchiveArgs, ContractArgs};
use super::session::Session;
use crate::archive::Archive;
use crate::gate::init::init;
use crate::report::{self, Report};
use crate::support::error::Result;

/// Write a dataset's first settings, a style and a manifest of telling tiles; overwrites nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate init tiles.pmtiles --input monaco.osm.pbf")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    contract: ContractArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let archive = Archive::open(&self.archive.path(session)?)?;
        let dataset = session.project.choose_for_init(session.named(), &archive, &session.pool)?;
        let declared = self.contract.declared();
        let started = init(&dataset, &archive, dataset.first_config(&archive.path, &declared)?, &session.pool)?;
        let suggest = session.suggest(&dataset, &declared);
        let gate = if dataset.file("roots").exists() {
            suggest.on("render-manifest", &archive.path)
        } else {
            suggest.gated("bless", &archive.path)
        };
        let report = report::init::init(&dataset.name, &archive.path, &started);
        Ok(report.next([suggest.on("verify", &archive.path), gate]))
    }
}
