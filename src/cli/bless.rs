//! `tilegate bless`.

use super::args::{ArchiveArgs, ContractArgs};
use super::session::Session;
use crate::baseline::Declared;
use crate::gate::Bless;
use crate::report;
use crate::report::Report;
use crate::store::Mode;
use crate::support::error::Error;
use crate::support::error::Result;

/// Make an archive the baseline
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tilegate bless tiles.pmtiles --input extract.osm.pbf\n  tilegate bless --rotate tiles.pmtiles --input extract.osm.pbf"
)]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// Replace the baseline that is there
    #[arg(long)]
    rotate: bool,
    /// How much of the tile hashes to keep [default: the baseline's, else leaves]
    #[arg(long, value_enum)]
    mode: Option<ModeName>,
    /// In buckets mode, the deepest zoom whose tiles keep rows of their own [default: the baseline's, else 7]
    #[arg(long, value_name = "Z", value_parser = clap::value_parser!(u8).range(..=i64::from(Mode::MAX_BUCKET_ZOOM)))]
    bucket_zoom: Option<u8>,
    #[command(flatten)]
    contract: ContractArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ModeName {
    /// A row for every run of tiles
    Leaves,
    /// Deep tiles folded by their ancestor, for planets
    Buckets,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let mode = match (self.mode, self.bucket_zoom) {
            (None, None) => None,
            (Some(ModeName::Leaves), None) => Some(Mode::Leaves),
            (Some(ModeName::Leaves), Some(_)) => return Err(Error::refused("--bucket-zoom goes with --mode buckets")),
            (_, zoom) => Some(Mode::Buckets(zoom.unwrap_or(Mode::DEFAULT_BUCKET_ZOOM))),
        };
        let archive = &self.archive.path(session)?;
        let declared = &Declared::from(self.contract);
        let dataset = &session.project.choose_or_name(session.named(), archive)?;
        let dataset_named = session.named().is_some();
        let bucket_zoom_named = self.bucket_zoom.is_some();
        let detail = session.detail(false);
        let pool = &session.pool;
        let bless = Bless {
            dataset,
            dataset_named,
            archive,
            declared,
            rotate: self.rotate,
            trial: false,
            mode,
            bucket_zoom_named,
            detail,
            pool,
        };
        Ok(report::gate::bless(&dataset.name, archive, &bless.run()?, &session.suggest(dataset, declared)))
    }
}
