//! `tilegate drift`.

use super::args::{AllowedParser, ArchiveArgs, ContractArgs, GrowthArgs, HtmlArgs, MapStyleArgs};
use super::session::Session;
use crate::base::support::error::Result;
use crate::compare::drift::DriftRule;
use crate::compare::known::Allowed;
use crate::gate::Drift;
use crate::ui::report::{self, Report};

/// Compare a build from new data with the baseline: any losses?
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate drift tiles.pmtiles --map-style style.json --html drift.html")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    contract: ContractArgs,
    /// Ignore a rule; NAME limits this to one layer or style layer; repeatable
    #[arg(long, value_name = "RULE[:NAME]", value_delimiter = ',', value_parser = AllowedParser(DriftRule::ALL))]
    allow: Vec<Allowed<DriftRule>>,
    #[command(flatten)]
    map_style: MapStyleArgs,
    #[command(flatten)]
    growth: GrowthArgs,
    #[command(flatten)]
    html: HtmlArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let dataset = &session.dataset()?;
        let map_style = self.map_style.read(session)?;
        let drift = Drift {
            dataset,
            declared: &session.declared,
            allow: &self.allow,
            map_style: map_style.as_ref(),
            max_growth: self.growth.max_growth,
            pool: &session.pool,
        };
        let drifted = drift.run(|| self.archive.path(session))?;
        let report = report::gate::drift(&dataset.name, &drifted, &session.suggest(dataset));
        self.html.attach(report, |report| Ok(report::gate::drift_page(report, &drifted)))
    }
}
