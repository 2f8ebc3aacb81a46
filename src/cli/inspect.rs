//! `tilegate inspect`.

use super::args::{ArchiveArgs, AtArgs, MapStyleArgs};
use super::session::Session;
use crate::archive::Archive;
use crate::baseline::{Contract, Declared};
use crate::inspect::{self, OpenTile};
use crate::report::{self, Report};
use crate::support::error::{Error, Result};
use crate::tile::Address;

const EXAMPLES: &str = "\
Example:
  tilegate inspect tiles.pmtiles
  tilegate inspect tiles.pmtiles --map-style style.json
  tilegate inspect tiles.pmtiles 7/68/39 --layer ocean --feature 0";

/// Describe an archive, a tile or a feature, or how an archive fits a map style
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// The tile
    #[arg(value_name = "Z/X/Y")]
    tile: Option<Address>,
    #[command(flatten)]
    at: AtArgs,
    /// Only this layer of the tile
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Only this feature, by its place in the layer, from 0
    #[arg(long, value_name = "N", requires = "layer")]
    feature: Option<usize>,
    #[command(flatten)]
    map_style: MapStyleArgs,
}

impl Args {
    pub fn run(mut self, session: &Session) -> Result<Report> {
        let tile = self.archive.take_tile(self.tile)?;
        let archive = Archive::open_with_faults(&self.archive.path(session)?)?;
        if self.at.or(tile)?.is_none() && archive.single_tile().is_none() && self.layer.is_none() {
            return self.whole_archive(&archive, session);
        }
        if self.map_style.is_given() {
            return Err(Error::refused("a map style is held against a whole archive, not a tile"));
        }
        let tile = self.at.required(tile, Some(&archive))?;
        let open = OpenTile::read(&archive, tile)?;
        let layer = self.layer.as_deref();
        Ok(match layer.zip(self.feature) {
            Some((layer, index)) => {
                report::inspect::feature(&archive, tile, layer, index, &open.feature(layer, index)?)
            }
            None => report::inspect::tile(&archive, &open.facts(layer)?),
        })
    }

    fn whole_archive(&self, archive: &Archive, session: &Session) -> Result<Report> {
        let fit = self
            .map_style
            .read(session)
            .and_then(|style| style.map(|style| inspect::style_fit(archive, &style, &session.pool)).transpose());
        let fit = match fit {
            // The dataset's own style must not keep anyone from looking at another archive, or a damaged one.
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
