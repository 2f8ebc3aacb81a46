//! `tilegate check`.

use super::args::{AgainstArgs, AllowArgs, ArchiveArgs, AreaArgs, ContractArgs, HtmlArgs, IntentArgs, ListArgs};
use super::session::Session;
use crate::base::support::error::Result;
use crate::gate::baseline::Dataset;
use crate::gate::{ArchivePaths, Check, CheckResult, Shortcuts};
use crate::ui::report::page::Page;
use crate::ui::report::{self, Report};

/// Compare a build with the baseline: did any tile change?
#[derive(clap::Args)]
#[command(after_help = "Example:
  tilegate check tiles.pmtiles --html review.html
  tilegate check tiles.pmtiles --expect streets.surface --expect 'buildings:geometry@14'
  tilegate check tiles.pmtiles --bbox 7.40,43.72,7.44,43.76 --zoom 12-14")]
pub(super) struct Args {
    #[command(flatten)]
    check: CheckArgs,
    #[command(flatten)]
    intent: IntentArgs,
    #[command(flatten)]
    waived: AllowArgs,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    area: AreaArgs,
}

/// The arguments that `check` shares with `upgrade`.
#[derive(clap::Args)]
pub(super) struct CheckArgs {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    against: AgainstArgs,
    #[command(flatten)]
    contract: ContractArgs,
    /// Decode every tile, even if the baseline or the cache already knows its bytes
    #[arg(long, hide_short_help = true)]
    decode_all: bool,
    #[command(flatten)]
    html: HtmlArgs,
}

impl CheckArgs {
    /// Returns a check of the whole map that expects no change. The caller may set another intent and area.
    pub fn check<'a>(&self, session: &'a Session, dataset: &'a Dataset) -> Check<'a> {
        let shortcuts = match session.cache() {
            _ if self.decode_all => Shortcuts::None,
            Some(folder) => Shortcuts::ReceiptsAndCache { folder },
            None => Shortcuts::Receipts,
        };
        let detail = session.detail(self.html.is_wanted());
        Check { declared: &session.declared, shortcuts, detail, ..Check::new(dataset, &session.pool) }
    }

    /// Returns the path of the archive to check, and that of the old archive if the user gave one.
    pub fn paths(&self, session: &Session) -> Result<ArchivePaths> {
        Ok((self.archive.path(session)?, self.against.optional(session, &self.archive)?))
    }

    /// Attaches the page of the check to the report if the user gave `--html`.
    pub fn attach_page(&self, session: &Session, report: Report, checked: &CheckResult) -> Result<Report> {
        self.html.attach(report, |report| {
            let mut page = Page::of_comparison(report, &checked.comparison, &checked.coverage);
            page.add_backdrops(&checked.archive);
            if let Some(features) = &checked.features {
                let regress = checked.regress(features, &session.pool);
                page.add_changed_tiles(&regress, &features.regressed, &session.style(None)?)?;
            }
            Ok(page)
        })
    }
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let dataset = &session.dataset()?;
        let map_style = self.intent.map_style.read(session)?;
        let intent = self.intent.get(map_style.as_ref(), &self.waived.allow).with_configured_growth_limit(dataset)?;
        let area = &self.area.filter();
        let check = Check { intent, area, ..self.check.check(session, dataset) };
        if let Some(mut list) = self.list.start(session)? {
            let listed = check.list(|| self.check.paths(session), |change| list.add_change(change))?;
            return list.finish(listed);
        }
        let checked = check.run(|| self.check.paths(session))?;
        let report = report::gate::check(&dataset.name, &checked, &session.suggest(dataset));
        self.check.attach_page(session, report, &checked)
    }
}
