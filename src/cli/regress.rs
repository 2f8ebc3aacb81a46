//! `tilegate regress`.

use std::path::{Path, PathBuf};

use super::args::HtmlArgs;
use super::args::{AgainstArgs, ArchiveArgs, FilterArgs};
use super::session::Session;
use crate::archive::Archive;
use crate::baseline::Contract;
use crate::regress::overlay::Overlay;
use crate::regress::{Note, Regress, Regressed};
use crate::report::Report;
use crate::report::page::Page;
use crate::report::regress::Review;
use crate::support::disk;
use crate::support::error::Error;
use crate::support::error::Result;
use crate::tile::Address;

/// Say which features differ between two archives
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tilegate regress new.pmtiles --against old.pmtiles --html review.html\n  tilegate regress new.pmtiles --against old.pmtiles --tol 1 --max-moved 200"
)]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    against: AgainstArgs,
    /// The greatest move that can be tolerated, in extent units
    #[arg(long, value_name = "N", default_value_t = 0)]
    tol: u64,
    /// How many tolerated moves may pass
    #[arg(long, value_name = "M", default_value_t = 0)]
    max_moved: u64,
    /// How many differences to spell out
    #[arg(long, value_name = "N", default_value_t = 10)]
    max_examples: usize,
    /// Write an SVG of each differing tile into this folder
    #[arg(long, value_name = "DIR")]
    overlay: Option<PathBuf>,
    /// How many overlays to write, the most changed tiles first
    #[arg(long, value_name = "N", default_value_t = 50)]
    overlay_max: usize,
    #[command(flatten)]
    html: HtmlArgs,
    /// The policy [default: the named or only dataset's, else none]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    filter: FilterArgs,
}

/// From the most changed tiles, a fair share from each.
fn examples(regress: &Regress<'_>, result: &Regressed, most: usize) -> Result<Vec<(Address, Note)>> {
    let mut examples = Vec::new();
    let tiles = result.standouts().count().min(most);
    for (done, standout) in result.standouts().take(tiles).enumerate() {
        let share = (most - examples.len()) / (tiles - done);
        regress
            .revisit(standout, |diff| examples.extend(diff.notes().take(share).map(|note| (standout.tile, note))))?;
    }
    Ok(examples)
}

fn write_overlays(regress: &Regress<'_>, result: &Regressed, folder: &Path, most: usize) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for standout in result.standouts().take(most) {
        let svg = regress.revisit(standout, |diff| Overlay::document(diff, &format!("Tile {standout}")))?;
        paths.push(folder.join(standout.tile.stem() + ".svg"));
        disk::write_output(&paths[paths.len() - 1], svg.as_bytes())?;
    }
    Ok(paths)
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let (policy, source) = session.policy(self.policy.as_deref())?;
        let filter = &self.filter.into_filter()?;
        let no_old = || Error::refused("no old archive is given").hint("give --against PATH, or --against-commit HASH");
        let old = self.against.optional(session, &self.archive)?.ok_or_else(no_old)?;
        let new = self.archive.path(session)?;
        let old = &Archive::open(&old)?;
        let new = &Archive::open(&new)?;
        let standouts = self.max_examples.max(self.overlay_max).max(Page::MAX_TILES);
        let regress = &Regress {
            old,
            new,
            policy: &policy,
            filter,
            tolerance: self.tol,
            limit: session.limit(),
            standouts,
            pool: &session.pool,
        };
        let result = &regress.run()?;
        let overlays =
            self.overlay.map_or(Ok(Vec::new()), |folder| write_overlays(regress, result, &folder, self.overlay_max))?;
        let review = Review {
            regress,
            result,
            max_moved: self.max_moved,
            policy: source,
            examples: examples(regress, result, self.max_examples)?,
            overlays,
        };
        let report = review.report().warn(Contract::provenance_warnings(old, new));
        self.html.write(report, |report| Page::of_regress(report, regress, result, &session.style(None)?))
    }
}
