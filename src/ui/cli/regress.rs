//! `tilegate regress`.

use std::path::{Path, PathBuf};

use super::args::{AgainstArgs, ArchiveArgs, ChosenPolicy, FilterArgs, HtmlArgs, ListArgs, PolicyArgs};
use super::session::Session;
use crate::base::support::disk;
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::examine::regress::overlay::Overlay;
use crate::examine::regress::{Regress, RegressSettings, Regressed};
use crate::gate::Listed;
use crate::gate::baseline::Contract;
use crate::snapshot::scan::PolicyNames;
use crate::ui::report::page::Page;
use crate::ui::report::{self, Report};

/// Compare two archives, feature by feature
#[derive(clap::Args)]
#[command(after_help = "Example:
  tilegate regress new.pmtiles --against old.pmtiles --html review.html
  tilegate regress new.pmtiles --against old.pmtiles --tol 1 --max-moved 200")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    against: AgainstArgs,
    /// Tolerate a feature that moved by at most N extent units
    #[arg(long, value_name = "N", default_value_t = 0)]
    tol: u64,
    /// Fail if there are more than M tolerated moves
    #[arg(long, value_name = "M", default_value_t = 0)]
    max_moved: u64,
    /// How many differences to describe in detail
    #[arg(long, value_name = "N", default_value_t = 10, hide_short_help = true)]
    max_examples: usize,
    /// Write an SVG of each differing tile into this folder
    #[arg(long, value_name = "DIR", value_parser = super::args::output::picture_folder, conflicts_with = "list_tiles")]
    overlay: Option<PathBuf>,
    /// How many overlays to write, the most changed tiles first
    #[arg(long, value_name = "N", default_value_t = 50, hide_short_help = true)]
    overlay_max: usize,
    #[command(flatten)]
    html: HtmlArgs,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    filter: FilterArgs,
}

/// Returns the warnings about each archive, and about any difference in how the two were built.
fn archive_warnings(regress: &Regress<'_>) -> Vec<String> {
    let Sides { old, new } = regress.archives();
    [old.warnings(), new.warnings(), Contract::provenance_warnings(old, new)].concat()
}

/// Writes an overlay of the `limit` tiles that changed most into `folder`, and returns the paths of the files.
fn write_overlays(regress: &Regress<'_>, regressed: &Regressed, folder: &Path, limit: usize) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for tile in regressed.summary.most_changed_tiles().take(limit) {
        let svg = regress.with_diff(tile.entries, |diff| Overlay::document(diff, &format!("Tile {tile}")))?;
        let path = folder.join(tile.address.stem() + ".svg");
        disk::write_output(&path, svg.as_bytes())?;
        paths.push(path);
    }
    Ok(paths)
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let ChosenPolicy { policy, source: policy_source } = self.policy.read(session)?;
        let filter = &self.filter.into_filter()?;
        let Sides { old, new } = &self.against.open_both(session, &self.archive)?;
        let settings = RegressSettings {
            tolerance: self.tol,
            max_moved: self.max_moved,
            limit: session.limit(),
            max_examples: self.max_examples,
            max_tiles: self.overlay_max.max(RegressSettings::default().max_tiles),
            ..RegressSettings::default()
        };
        let regress = &Regress { filter, settings, ..Regress::new(old, new, &policy, &session.pool) };
        if let Some(mut list) = self.list.start(session)? {
            let settings = RegressSettings { max_examples: 0, ..settings };
            let without_examples = Regress { settings, ..*regress };
            let regressed = without_examples.run_and_visit(|tiles| tiles.runs().for_each(|ids| list.add_run(ids)))?;
            return list.finish(Listed { verdict: regressed.verdict(), warnings: archive_warnings(regress) });
        }
        let regressed = &regress.run()?;
        let overlays = match &self.overlay {
            Some(folder) => write_overlays(regress, regressed, folder, self.overlay_max)?,
            None => Vec::new(),
        };
        let report = report::regress::regress(regress, regressed, &policy_source, &overlays);
        let report = report.warn(archive_warnings(regress)).warn(PolicyNames::missing_from(&policy, &[new, old])?);
        self.html.attach(report, |report| Page::of_regress(report, regress, regressed, &session.style(None)?))
    }
}
