//! `tilegate digest`.

use super::args::{ArchiveArgs, ChosenPolicy, PolicyArgs};
use super::session::Session;
use crate::base::support::error::Result;
use crate::base::support::text::counted;
use crate::gate::{self, Digested};
use crate::snapshot::canon::SCHEME;
use crate::ui::report::json::TreeJson;
use crate::ui::report::{JsonFields, Report};

/// Print one hash for the content of all tiles in an archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate digest tiles.pmtiles")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    policy: PolicyArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let ChosenPolicy { policy, source } = self.policy.read(session)?;
        let archive = session.open(&self.archive.path(session)?)?;
        let Digested { trees, warnings } = gate::digest(&archive, &policy, &session.pool)?;
        let zooms = trees.zooms.iter().map(|top| TreeJson { z: top.cell.z, tiles: top.tiles, id: top.id }).collect();
        let tiles = counted(trees.tiles(), "tile");
        Ok(Report::done()
            .note(format!("{} has {tiles}; policy: {source}", archive.path.display()))
            .warn(warnings)
            .lines(vec![format!("root {}", trees.hash())])
            .with_archive(&archive.path)
            .with(JsonFields::Digest {
                policy: &source,
                scheme: SCHEME,
                root: trees.hash(),
                tiles: trees.tiles(),
                zooms,
            }))
    }
}
