//! `tilegate mutate`.

use std::path::PathBuf;

use serde_json::json;

use super::args::{ArchiveArgs, AtArgs};
use super::session::Session;
use crate::archive::Archive;
use crate::mutate::{Mutation, Op};
use crate::report::Report;
use crate::support::error::Result;
use crate::tile::Address;

/// Copy an archive with one planted defect, or with noise alone
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tilegate mutate tiles.pmtiles -o nudged.pmtiles --op nudge-geometry --tile 7/68/39"
)]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// The PMTiles file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What to change
    #[arg(long, value_enum)]
    op: Op,
    /// The tile to change [default: the first that the op applies to]
    #[arg(long, value_name = "Z/X/Y")]
    tile: Option<Address>,
    #[command(flatten)]
    at: AtArgs,
    /// The policy [default: the named or only dataset's, else none]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let archive = &Archive::open(&self.archive.path(session)?)?;
        let op = self.op;
        let tile = self.at.or(self.tile)?;
        let (policy, _) = session.policy(self.policy.as_deref())?;
        let nothing = || {
            archive.refusal(format!(
                "{} has nothing that {op} works on",
                tile.map_or("it".into(), |tile| format!("tile {tile}"))
            ))
        };
        let planted = Mutation { archive, op, tile, policy: &policy, pool: &session.pool }
            .write(&self.output)?
            .ok_or_else(nothing)?;
        let place = planted.tile.map_or("every tile".into(), |tile| format!("tile {tile}"));
        let layer = planted.layer.as_ref().map(|layer| format!(", layer {layer:?}")).unwrap_or_default();
        Ok(Report::done()
.text([format!("wrote {}: {} with {op} in {place}{layer}", self.output.display(), archive.path.display())])
.with(json!({"archive": archive.path.to_string_lossy(), "output": self.output.to_string_lossy(), "op": op, "tile": planted.tile, "layer": planted.layer})))
    }
}
