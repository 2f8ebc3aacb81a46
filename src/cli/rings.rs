//! `tilegate rings`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::ArchiveArgs;
use super::output::Format;
use super::session::Session;
use crate::archive::Archive;
use crate::render::ring_dump::dump;
use crate::report::Report;
use crate::support::disk::Draft;
use crate::support::error::Result;
use crate::support::error::{At, Error};
use crate::support::text::lossy;
use crate::support::work::Work;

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
fn stream(archive: &Archive, work: &Work, out: impl Write + Send, name: &Path) -> Result<()> {
    let (mut out, mut closed) = (BufWriter::new(out), false);
    let mut failed = |cause: io::Error| {
        closed = cause.kind() == io::ErrorKind::BrokenPipe;
        Error::io(name, cause)
    };
    let outcome = dump(archive, work, |text| out.write_all(text.as_bytes()).map_err(&mut failed))
        .and_then(|()| out.flush().map_err(failed));
    if closed { Ok(()) } else { outcome }
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let archive = Archive::open(&self.archive.path(session)?)?;
        let (work, mut lines) = (&session.work, Vec::new());
        match &self.output {
            Some(path) if path.symlink_metadata().is_ok_and(|found| !found.is_file()) => {
                stream(&archive, work, std::fs::File::create(path).at(path)?, path)?
            }
            Some(path) => {
                let draft = Draft::new(path)?;
                stream(&archive, work, draft.file.as_file(), path)?;
                draft.publish()?;
            }
            None if session.global.format == Format::Json => stream(&archive, work, &mut lines, Path::new("memory"))?,
            None => stream(&archive, work, io::stdout(), Path::new("standard output"))?,
        }
        let (output, lines) = (self.output.as_deref().map(Path::to_string_lossy), lossy(&lines));
        let facts = json!({"archive": archive.path.to_string_lossy(), "output": output, "lines": lines.lines().collect::<Vec<_>>()});
        Ok(Report::done().note(format!("listed the rings of {}", archive.path.display())).with(facts))
    }
}
