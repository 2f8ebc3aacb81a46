//! `tilegate bless`.

use super::args::{AllowedParser, ArchiveArgs, ContractArgs, HtmlArgs, IntentArgs};
use super::session::Session;
use crate::base::support::error::{Error, Result};
use crate::base::tile::TileGrids;
use crate::compare::drift::DriftRule;
use crate::compare::known::Allowed;
use crate::gate::{Bless, BlessPurpose, BlessResult, ModeChoice};
use crate::snapshot::store::Mode;
use crate::ui::report::page::Page;
use crate::ui::report::{self, Report};

/// Record a build as the baseline
#[derive(clap::Args)]
#[command(after_help = "Example:
  tilegate bless tiles.pmtiles --input extract.osm.pbf
  tilegate bless --rotate --gc --expect streets.surface tiles.pmtiles --input extract.osm.pbf
  tilegate bless --rotate --gc --if-no-drift tiles.pmtiles --input newer.osm.pbf")]
#[command(mut_arg("expect", |arg| arg.requires("rotate")), mut_arg("expect_same_map", |arg| arg.requires("rotate")))]
#[command(mut_arg("max_growth", |arg| arg.requires("rotate")))]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// Replace the existing baseline
    #[arg(long)]
    rotate: bool,
    /// Afterwards, delete the stored objects that are no longer needed, as `store gc` does
    #[arg(long)]
    gc: bool,
    /// For a build from new data: replace the baseline only if `drift` finds nothing
    #[arg(long, requires = "rotate")]
    if_no_drift: bool,
    /// Ignore the rule style-broken, or any rule with --if-no-drift; NAME limits this to one layer or style layer;
    /// repeatable
    #[arg(long, value_name = "RULE[:NAME]", value_delimiter = ',', value_parser = AllowedParser(DriftRule::ALL))]
    #[arg(requires = "rotate", hide_possible_values = true)]
    allow: Vec<Allowed<DriftRule>>,
    #[command(flatten)]
    intent: IntentArgs,
    /// Do not record a map style, and remove the one that the baseline has
    #[arg(long, conflicts_with_all = ["map_style", "map_source", "expect_same_map"], hide_short_help = true)]
    no_map_style: bool,
    /// How the baseline stores tile hashes [default: the baseline's current mode, or leaves]
    #[arg(long, value_enum)]
    mode: Option<ModeName>,
    /// With --mode buckets, the highest zoom that keeps one hash for each tile
    /// [default: the baseline's current value, or 7]
    #[arg(long, value_name = "Z", value_parser = clap::value_parser!(u8).range(..=i64::from(Mode::MAX_BUCKET_ZOOM)))]
    #[arg(hide_short_help = true)]
    bucket_zoom: Option<u8>,
    #[command(flatten)]
    contract: ContractArgs,
    #[command(flatten)]
    html: HtmlArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ModeName {
    /// One hash for each tile
    Leaves,
    /// At high zooms, one hash for each group of tiles; for maps of the whole planet
    Buckets,
}

/// Returns the page for `--html`. It shows the findings of drift if drift ran, and otherwise the changes from the
/// baseline that was replaced.
fn page(report: &Report, blessed: &BlessResult) -> Page {
    match (&blessed.drifted, blessed.replaced.first()) {
        (Some(drifted), _) => report::gate::drift_page(report, drifted),
        (None, Some(replaced)) => Page::of_comparison(report, &replaced.comparison, &TileGrids::default()),
        (None, None) => Page::new(report),
    }
}

impl Args {
    /// Combines `--mode` and `--bucket-zoom`. `--bucket-zoom` alone means mode `buckets`.
    fn mode(&self) -> Result<ModeChoice> {
        Ok(match (self.mode, self.bucket_zoom) {
            (None, None) => ModeChoice::Keep,
            (Some(ModeName::Leaves), None) => ModeChoice::Exactly(Mode::Leaves),
            (Some(ModeName::Leaves), Some(_)) => return Err(Error::refused("--bucket-zoom needs --mode buckets")),
            (Some(ModeName::Buckets), None) => ModeChoice::Buckets,
            (_, Some(zoom)) => ModeChoice::Exactly(Mode::Buckets(zoom)),
        })
    }

    /// Returns what the flags allow `bless` to replace. `--rotate` may also change the contract only if the user names
    /// the dataset.
    fn purpose(&self, session: &Session) -> BlessPurpose<'static> {
        match (self.rotate, session.named()) {
            _ if self.if_no_drift => BlessPurpose::RotateIfNoDrift,
            (true, Some(_)) => BlessPurpose::RotateWithContract,
            (true, None) => BlessPurpose::Rotate,
            (false, _) => BlessPurpose::Start,
        }
    }

    pub fn run(self, session: &Session) -> Result<Report> {
        let mode = self.mode()?;
        if !self.if_no_drift
            && let Some(rule) = self.allow.iter().find(|it| it.rule != DriftRule::StyleBroken)
        {
            return Err(Error::refused(format!("--allow {rule} needs --if-no-drift")));
        }
        let archive = &self.archive.path(session)?;
        let dataset = &session.project.choose_or_name(session.named(), archive)?;
        let map_style = if self.no_map_style { None } else { self.intent.map_style.read_for(dataset)? };
        let bless = Bless {
            dataset,
            declared: &session.declared,
            purpose: self.purpose(session),
            mode,
            detail: session.detail(self.html.is_wanted()),
            intent: self.intent.get(map_style.as_ref(), &self.allow),
            drops_map_style: self.no_map_style,
            pool: &session.pool,
        };
        let mut blessed = bless.run(archive)?;
        if self.gc {
            blessed.sweep(dataset, &session.pool);
        }
        let report = report::gate::bless(&dataset.name, &blessed, &session.suggest(dataset));
        self.html.attach(report, |report| Ok(page(report, &blessed)))
    }
}
