//! `tilegate upgrade`.

use super::check::CheckArgs;
use super::session::Session;
use crate::base::support::error::Result;
use crate::gate;
use crate::ui::report::{self, Report};

/// Rewrite the baseline in the newest format
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate upgrade tiles.pmtiles")]
pub(super) struct Args {
    #[command(flatten)]
    check: CheckArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let dataset = &session.dataset()?;
        let upgraded = gate::upgrade(&self.check.check(session, dataset), || self.check.paths(session))?;
        let report = report::gate::upgrade(&dataset.name, &upgraded, &session.suggest(dataset));
        self.check.attach_page(session, report, &upgraded.checked)
    }
}
