//! `tilegate rings`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::args::ArchiveArgs;
use super::output::Format;
use super::session::Session;
use crate::base::support::disk;
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::base::support::text::{lossy, without_ci_commands};
use crate::examine::inspect::rings::dump;
use crate::read::archive::Archive;
use crate::ui::report::{JsonFields, Report};

/// List how MapLibre groups every polygon's rings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate rings tiles.pmtiles -o rings.txt")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", value_parser = super::args::output::document_path)]
    output: Option<PathBuf>,
}

/// The text around the listing, and the way in which its lines are escaped.
struct Frame {
    opening: &'static str,
    closing: &'static str,
    /// Escapes the lines of one tile.
    escape: fn(&str) -> String,
}

/// The listing without any change, for a file or for JSON.
const EXACT: Frame = Frame { opening: "", closing: "", escape: str::to_owned };
/// The listing for standard output, where a CI system could read a layer's name as a command.
const PRINTED: Frame = Frame { escape: without_ci_commands, ..EXACT };
/// A Markdown code block. Every line starts with a tile's address, so no name in the archive can close the block.
const FENCED: Frame = Frame { opening: "```text\n", closing: "```\n", ..PRINTED };

/// Writes the listing to `out`, which errors call `name`. A closed pipe stops the listing, and is not an error.
fn stream(archive: &Archive, pool: &Pool, frame: &Frame, out: impl Write + Send, name: &Path) -> Result<()> {
    let mut out = BufWriter::new(out);
    let mut is_closed = false;
    let mut checked = |written: io::Result<()>| {
        is_closed |= written.as_ref().is_err_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe);
        written.map_err(|cause| Error::io(name, cause))
    };
    let opened = checked(out.write_all(frame.opening.as_bytes()));
    let listed =
        opened.and_then(|()| dump(archive, pool, |text| checked(out.write_all((frame.escape)(text).as_bytes()))));
    // The closing text is written even after an error, so that a Markdown block is not left open.
    let ended = checked(out.write_all(frame.closing.as_bytes()).and_then(|()| out.flush()));
    if is_closed { Ok(()) } else { listed.and(ended) }
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let archive = session.open(&self.archive.path(session)?)?;
        let pool = &session.pool;
        let standard_output = Path::new("standard output");
        // Only JSON keeps the listing in memory. The other formats write it while it is produced.
        let mut listing = Vec::new();
        match (&self.output, session.global.format) {
            (Some(path), _) => disk::stream_output(path, |file| stream(&archive, pool, &EXACT, file, path))?,
            (None, Format::Json) => stream(&archive, pool, &EXACT, &mut listing, Path::new("memory"))?,
            (None, Format::Text | Format::Junit) => stream(&archive, pool, &PRINTED, io::stdout(), standard_output)?,
            (None, Format::Markdown) => stream(&archive, pool, &FENCED, io::stdout(), standard_output)?,
        }
        let done = format!("listed the rings of {}", archive.path.display());
        let report = match session.global.format {
            Format::Markdown => Report::done().text([done]),
            Format::Text | Format::Json | Format::Junit => Report::done().note(done),
        };
        let output = self.output.as_deref().map(Path::to_string_lossy);
        Ok(report
            .with_archive(&archive.path)
            .with(JsonFields::Rings { output, lines: lossy(&listing).lines().collect() }))
    }
}
