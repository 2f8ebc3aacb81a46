//! `tilegate rings`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::ArchiveArgs;
use super::output::Format;
use super::session::Session;
use crate::archive::Archive;
use crate::inspect::rings::dump;
use crate::report::Report;
use crate::support::disk::Draft;
use crate::support::error::Result;
use crate::support::error::{At, Error};
use crate::support::pool::Pool;
use crate::support::text::lossy;

/// List how the rings of every polygon are grouped, as MapLibre groups them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate rings tiles.pmtiles -o rings.txt")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", value_parser = super::output::document_path)]
    output: Option<PathBuf>,
}

/// Stops without complaint if the reader goes away.
fn stream(archive: &Archive, pool: &Pool, out: impl Write + Send, name: &Path) -> Result<()> {
    let mut out = BufWriter::new(out);
    let mut closed = false;
    let mut failed = |cause: io::Error| {
        closed = cause.kind() == io::ErrorKind::BrokenPipe;
        Error::io(name, cause)
    };
    let outcome = dump(archive, pool, |text| out.write_all(text.as_bytes()).map_err(&mut failed))
        .and_then(|()| out.flush().map_err(failed));
    if closed { Ok(()) } else { outcome }
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let archive = Archive::open(&self.archive.path(session)?)?;
        let pool = &session.pool;
        let mut lines = Vec::new();
        match &self.output {
            Some(path) if path.symlink_metadata().is_ok_and(|found| !found.is_file()) => {
                stream(&archive, pool, std::fs::File::create(path).at(path)?, path)?
            }
            Some(path) => {
                let draft = Draft::new(path)?;
                stream(&archive, pool, draft.file.as_file(), path)?;
                draft.publish()?;
            }
            None if session.global.format == Format::Json => stream(&archive, pool, &mut lines, Path::new("memory"))?,
            None => stream(&archive, pool, io::stdout(), Path::new("standard output"))?,
        }
        let output = self.output.as_deref().map(Path::to_string_lossy);
        let lines = lossy(&lines);
        let facts = json!({"archive": archive.path.to_string_lossy(), "output": output, "lines": lines.lines().collect::<Vec<_>>()});
        Ok(Report::done().note(format!("listed the rings of {}", archive.path.display())).with(facts))
    }
}
