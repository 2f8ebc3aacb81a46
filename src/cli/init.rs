//! `tilegate init`.

use serde_json::json;

use super::args::ArchiveArgs;
use super::session::Session;
use crate::archive::Archive;
use crate::baseline::Declared;
use crate::gate::init;
use crate::report::Report;
use crate::support::error::Result;

/// Write a first style and a manifest of telling tiles; overwrites nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate init tiles.pmtiles")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let archive = Archive::open(&self.archive.path(session)?)?;
        let dataset = session.project.choose_or_name(session.named(), &archive.path)?;
        let started = init::init(&dataset, &archive, &session.pool)?;
        let files = started
            .files
            .iter()
            .map(|(path, written)| format!("{} {}", if *written { "wrote" } else { "kept" }, path.display()));
        let tiles = || started.tiles.iter();
        let bless = if dataset.file("roots").exists() { "render-manifest" } else { "bless" };
        Ok(Report::done()
.headline(format!("started dataset {} from {}", dataset.name, archive.path.display()))
.text(files)
.table(["tile", "chosen as"], tiles().map(|(tile, role)| [tile.to_string(), (*role).to_owned()]))
.next([session.suggest(&dataset, &Declared::default()).on(bless, &archive.path)])
.with(json!({
    "dataset": dataset.name, "archive": archive.path.to_string_lossy(),
    "files": started.files.iter().map(|(path, written)| json!({"path": path.to_string_lossy(), "written": written})).collect::<Vec<_>>(),
    "tiles": tiles().map(|(tile, role)| json!({"tile": tile, "note": role})).collect::<Vec<_>>(),
})))
    }
}
