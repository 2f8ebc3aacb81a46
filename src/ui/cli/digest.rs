//! `tilegate digest`.

use serde_json::json;

use super::args::{ArchiveArgs, PolicyArgs};
use super::session::Session;
use crate::base::support::error::Result;
use crate::base::support::text::counted;
use crate::gate::{self, Digested};
use crate::snapshot::canon::Scheme;
use crate::snapshot::store::Child;
use crate::ui::report::Report;

/// Print the root hash of an archive's content
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate digest tiles.pmtiles")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    /// The tile hash, 1 or 2 [default: that of the dataset's baseline, else 2]
    #[arg(long, value_name = "N", value_parser = scheme)]
    scheme: Option<Scheme>,
}

fn scheme(text: &str) -> Result<Scheme, &'static str> {
    Scheme::ALL.into_iter().find(|scheme| text.parse() == Ok(scheme.number())).ok_or("expected 1 or 2")
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let (policy, source) = self.policy.read(session)?;
        let archive = session.open(&self.archive.path(session)?)?;
        let dataset = session.optional_dataset()?;
        let Digested { scheme, trees, warnings } =
            gate::digest(&archive, &policy, dataset.as_ref(), self.scheme, &session.pool)?;
        let zoom = |top: &Child| json!({"z": top.cell.z, "tiles": top.tiles, "id": top.id});
        let tiles = counted(trees.tiles(), "tile");
        Ok(Report::done()
            .note(format!("{} has {tiles}; scheme {}; policy: {source}", archive.path.display(), scheme.number()))
            .warn(warnings)
            .lines(vec![format!("root {}", trees.hash())])
            .with(json!({
                "archive": archive.path.to_string_lossy(),
                "policy": source,
                "scheme": scheme.name(),
                "root": trees.hash(),
                "tiles": trees.tiles(),
                "zooms": trees.zooms.iter().map(zoom).collect::<Vec<_>>(),
            })))
    }
}
