//! `tilegate digest`.

use std::path::PathBuf;

use serde_json::json;

use super::args::ArchiveArgs;
use super::session::Session;
use crate::archive::Archive;
use crate::canon::SCHEME;
use crate::report::Report;
use crate::scan::Digest;
use crate::scan::Scan;
use crate::support::error::Result;
use crate::support::text::counted;

/// Print the root hash of an archive's content; needs no baseline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate digest tiles.pmtiles")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// The policy [default: the named or only dataset's, else none]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let (policy, source) = session.policy(self.policy.as_deref())?;
        let archive = Archive::open(&self.archive.path(session)?)?;
        let Digest { root, trees, .. } = Digest::only(Scan::new(&archive, &policy, &session.pool))?;
        let zooms: Vec<_> =
            trees.zooms.iter().map(|top| json!({"z": top.cell.z, "tiles": top.tiles, "id": top.id})).collect();
        Ok(Report::done()
.note(format!("{} has {}; policy: {source}", archive.path.display(), counted(trees.tiles(), "tile")))
.lines(vec![format!("root {root}")])
.with(json!({"archive": archive.path.to_string_lossy(), "policy": source, "scheme": SCHEME, "root": root, "tiles": trees.tiles(), "zooms": zooms})))
    }
}
