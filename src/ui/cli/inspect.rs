//! `tilegate inspect`.

use super::args::{ArchiveArgs, MapStyleArgs, TileArgs};
use super::session::Session;
use crate::base::support::error::Result;
use crate::examine::inspect::{self, OpenTile};
use crate::examine::schema;
use crate::gate::baseline::{Contract, Declared};
use crate::read::archive::Archive;
use crate::snapshot::census::Census;
use crate::ui::report::{self, JsonFields, Report};

/// Describe an archive, a tile or a feature
#[derive(clap::Args)]
#[command(after_help = "Example:
  tilegate inspect tiles.pmtiles
  tilegate inspect tiles.pmtiles --map-style style.json
  tilegate inspect tiles.pmtiles --draft-schema > schema.toml
  tilegate inspect tiles.pmtiles 7/68/39 --layer ocean --feature 0")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    place: TileArgs,
    /// Show only this layer of the tile
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Show only the feature with this index in the layer, counted from 0
    #[arg(long, value_name = "N", requires = "layer")]
    feature: Option<usize>,
    /// Print a schema that the archive passes, for `verify --schema`
    #[arg(long, conflicts_with_all = ["tile", "at", "layer", "map_style"])]
    draft_schema: bool,
    /// Show how many bytes each zoom, layer and key takes
    #[arg(long, conflicts_with_all = ["tile", "at", "layer", "map_style", "draft_schema"])]
    sizes: bool,
    #[command(flatten)]
    map_style: MapStyleArgs,
}

fn draft_schema(archive: &Archive, session: &Session) -> Result<Report> {
    let draft = schema::draft(&Census::of(archive, &session.pool)?);
    let draft = draft.ok_or_else(|| archive.refusal("it has too many layers to draft a schema"))?;
    Ok(Report::done().with(JsonFields::DraftSchema { schema: &draft }).raw(draft))
}

impl Args {
    pub fn run(mut self, session: &Session) -> Result<Report> {
        self.archive.pass_on_tile(&mut self.place)?;
        let archive = session.open_with_faults(&self.archive.path(session)?)?;
        if self.draft_schema {
            return draft_schema(&archive, session);
        }
        if self.sizes {
            return Ok(report::inspect::sizes(&archive, &inspect::sizes(&archive, &session.pool)?));
        }
        if !self.place.is_given() && archive.single_tile().is_none() && self.layer.is_none() {
            return self.whole_archive(&archive, session);
        }
        let tile = self.place.required(Some(&archive))?;
        let open = OpenTile::read(&archive, tile)?;
        let layer = self.layer.as_deref();
        let report = match (layer, self.feature) {
            (Some(layer), Some(index)) => {
                report::inspect::feature(&archive, tile, layer, index, &open.feature(layer, index)?)
            }
            _ => report::inspect::tile(&archive, &open.facts(layer)?),
        };
        // For a single tile, the style is used only if the user gives `--map-style` or `--map-source`.
        let style = if self.map_style.is_given() { self.map_style.read(session)? } else { None };
        let Some(style) = style else { return Ok(report) };
        Ok(report::inspect::with_looks(report, &open.looks(&style, layer, self.feature)?))
    }

    /// Describes the whole archive, and how well it fits the map's style if there is one.
    fn whole_archive(&self, archive: &Archive, session: &Session) -> Result<Report> {
        let fit = match self.map_style.read(session) {
            Ok(Some(style)) => inspect::style_fit(archive, &style, &session.pool).map(Some),
            Ok(None) => Ok(None),
            Err(error) => Err(error),
        };
        let fit = match fit {
            // The user did not ask for the style, so an error here must not stop them from inspecting an unrelated
            // or damaged archive.
            Err(error) if !self.map_style.is_given() => {
                session.warn(format!("the dataset's map style is left out: {error}"));
                None
            }
            other => other?,
        };
        let facts = inspect::archive(archive, &session.pool)?;
        let report = report::inspect::archive(archive, &facts, Contract::of(archive, &Declared::default()));
        Ok(report::inspect::with_style_fit(report, fit.as_ref()))
    }
}
