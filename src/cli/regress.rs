//! `tilegate regress`.

use std::path::{Path, PathBuf};

use super::args::{AgainstArgs, ArchiveArgs, FilterArgs, HtmlArgs, PolicyArgs};
use super::session::Session;
use crate::archive::Archive;
use crate::baseline::Contract;
use crate::regress::overlay::Overlay;
use crate::regress::{Regress, Regressed, Settings};
use crate::report::page::Page;
use crate::report::{self, Report};
use crate::scan::PolicyNames;
use crate::support::disk;
use crate::support::error::Error;
use crate::support::error::Result;

const EXAMPLES: &str = "\
Example:
  tilegate regress new.pmtiles --against old.pmtiles --html review.html
  tilegate regress new.pmtiles --against old.pmtiles --tol 1 --max-moved 200";

/// Say which features differ between two archives
#[derive(clap::Args)]
#[command(
after_help = EXAMPLES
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
    #[arg(long, value_name = "DIR", value_parser = super::output::picture_folder)]
    overlay: Option<PathBuf>,
    /// How many overlays to write, the most changed tiles first
    #[arg(long, value_name = "N", default_value_t = 50)]
    overlay_max: usize,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    filter: FilterArgs,
}

/// For the commands that cannot do without one.
pub(super) fn old_archive(against: &AgainstArgs, new: &ArchiveArgs, session: &Session) -> Result<PathBuf> {
    let not_given = || Error::refused("no old archive is given").hint("give --against PATH, or --against-commit HASH");
    against.optional(session, new)?.ok_or_else(not_given)
}

fn write_overlays(regress: &Regress<'_>, regressed: &Regressed, folder: &Path, most: usize) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for tile in regressed.summary.most_changed_tiles().take(most) {
        let svg = regress.with_diff(tile.entries, |diff| Overlay::document(diff, &format!("Tile {tile}")))?;
        let path = folder.join(tile.address.stem() + ".svg");
        disk::write_output(&path, svg.as_bytes())?;
        paths.push(path);
    }
    Ok(paths)
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let (policy, policy_source) = self.policy.read(session)?;
        let filter = &self.filter.into_filter()?;
        let old = old_archive(&self.against, &self.archive, session)?;
        let new = self.archive.path(session)?;
        let old = &Archive::open(&old)?;
        let new = &Archive::open(&new)?;
        let settings = Settings {
            tolerance: self.tol,
            max_moved: self.max_moved,
            limit: session.limit(),
            max_examples: self.max_examples,
            max_tiles: self.overlay_max.max(Settings::default().max_tiles),
        };
        let regress = &Regress { filter, settings, ..Regress::new(old, new, &policy, &session.pool) };
        let regressed = &regress.run()?;
        let overlays = match &self.overlay {
            Some(folder) => write_overlays(regress, regressed, folder, self.overlay_max)?,
            None => Vec::new(),
        };
        let report = report::regress::regress(regress, regressed, &policy_source, &overlays);
        let report = report.warn(old.warnings()).warn(new.warnings()).warn(Contract::provenance_warnings(old, new));
        let report = report.warn(PolicyNames::missing_from(&policy, &[new, old])?);
        self.html.write(report, |report| Page::of_regress(report, regress, regressed, &session.style(None)?))
    }
}
