//! `tilegate init`.

use std::path::PathBuf;

use super::args::{ArchiveArgs, ContractArgs, map_style_path};
use super::session::Session;
use crate::base::support::error::{Error, Result};
use crate::gate::init::{archive_location, first_config, init};
use crate::snapshot::map_style::MapStyle;
use crate::ui::report::{self, Report};

/// Set up a dataset: write its settings and choose tiles to pin
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate init tiles.pmtiles --input monaco.osm.pbf")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    contract: ContractArgs,
    /// The map's MapLibre style; it is recorded in dataset.toml and used to draw the pictures
    #[arg(long, value_name = "STYLE.json", value_parser = map_style_path)]
    map_style: Option<PathBuf>,
    /// The id of the style's source that the archive provides [default: the only vector source]
    #[arg(long, value_name = "ID", requires = "map_style", hide_short_help = true)]
    map_source: Option<String>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let path = self.archive.path(session)?;
        for input in &session.declared.inputs {
            if input.try_exists().is_ok_and(|exists| !exists) {
                return Err(Error::io(input, std::io::ErrorKind::NotFound.into()));
            }
        }
        // For a tile server, the dataset says which area to fetch. So this does not fall back to the only dataset,
        // which may be for a different area.
        let own_dataset = || match session.named() {
            Some(_) => session.optional_dataset(),
            None => Ok(session.selection().by_archive()?.pop()),
        };
        let archive = session.project.open_with_faults(&path, own_dataset, &session.pool)?.whole()?;
        let dataset = session.project.choose_for_init(session.named(), &archive, &session.pool)?;
        let map_style = MapStyle::read_optional(self.map_style.as_deref(), self.map_source.as_deref())?;
        let location = archive_location(&dataset, &path)?;
        let config = first_config(&dataset, &location, &archive, &session.declared, map_style.as_ref())?;
        let started = init(&dataset, &archive, config, map_style.as_ref(), &session.pool)?;
        let suggest = session.suggest(&dataset).with_typed_archive(Some(&location));
        // A dataset that already has a baseline needs only the pictures of its new pins.
        let gate = if dataset.file("roots").exists() {
            suggest.on("render-manifest", &location)
        } else {
            suggest.gated("bless", &location)
        };
        let report = report::init::init(&dataset.name, &archive, &started);
        Ok(report.warn(report::init::secret_warnings(&path, &location)).next([suggest.on("verify", &location), gate]))
    }
}
