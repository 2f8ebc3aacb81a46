//! `tilegate render`.

use std::path::PathBuf;

use super::args::{ArchiveArgs, ChosenPolicy, PolicyArgs, TileArgs, map_style_path};
use super::output;
use super::session::Session;
use crate::base::support::error::Result;
use crate::examine::render::{Picture, limit, overzoom};
use crate::examine::verify::deepest_zoom;
use crate::gate::baseline::Dataset;
use crate::gate::baseline::pictures::PictureStyle;
use crate::snapshot::map_style::MapStyle;
use crate::ui::report::{JsonFields, Report};

/// Draw one tile as SVG
#[derive(clap::Args)]
#[command(after_help = "Example:
  tilegate render tiles.pmtiles 7/68/39 -o tile.svg
  tilegate render tiles.pmtiles --at 7.42,43.73 --zoom 14 --layers streets,land")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    place: TileArgs,
    /// Draw only these layers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    layers: Vec<String>,
    /// Draw with this tilegate palette, which is not a MapLibre style [default: the style of the dataset's pictures]
    #[arg(long, value_name = "PALETTE.toml", hide_short_help = true)]
    style: Option<PathBuf>,
    /// Draw the tile with this MapLibre style
    #[arg(long, value_name = "STYLE.json", value_parser = map_style_path, conflicts_with = "style")]
    map_style: Option<PathBuf>,
    /// The id of the style's source that the archive provides [default: the only vector source]
    #[arg(long, value_name = "ID", requires = "map_style", hide_short_help = true)]
    map_source: Option<String>,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", value_parser = super::args::output::document_path)]
    output: Option<PathBuf>,
}

impl Args {
    /// Returns the style that a flag names. Without a flag, it returns the style of the dataset's pinned pictures.
    fn style(&self, session: &Session) -> Result<PictureStyle> {
        if let Some(file) = &self.map_style {
            return Ok(PictureStyle::Map(Box::new(MapStyle::read(file, self.map_source.as_deref())?)));
        }
        // `render` gives no verdict, so it continues even if the dataset cannot be determined.
        match session.optional_dataset().ok().flatten().filter(Dataset::has_map_pictures) {
            Some(dataset) if self.style.is_none() => dataset.picture_style(),
            _ => session.style(self.style.as_deref()).map(PictureStyle::Plain),
        }
    }

    pub fn run(mut self, session: &Session) -> Result<Report> {
        self.archive.pass_on_tile(&mut self.place)?;
        let ChosenPolicy { policy, source } = self.policy.read_if_clear(session)?;
        let style = self.style(session)?;
        let archive = session.open_with_faults(&self.archive.path(session)?)?;
        let address = self.place.required(Some(&archive))?;
        // A map shows a zoom above the archive's highest by enlarging a tile of that highest zoom. So a missing tile
        // may be cut out of its ancestor.
        let drawn_from = match archive.find(address)? {
            Some(_) => address,
            None => style.source_of(address, deepest_zoom(&archive)?),
        };
        let (entry, bytes) = archive.tile(drawn_from)?;
        let refusal = |cause| archive.tile_refusal(&entry, cause);
        let tile = limit::decode(&bytes, &self.layers, &policy).map_err(refusal)?;
        let tile = overzoom::cut(tile, drawn_from, address);
        limit::check_drawable(&tile).map_err(refusal)?;
        let picture = match &style {
            PictureStyle::Plain(style) => Picture::preview(&tile, &self.layers, style, address),
            PictureStyle::Map(style) => Picture::of_map(&tile, &self.layers, style, address),
        };
        let what = format!("tile {address} of {}; policy: {source}", archive.path.display());
        let report = output::picture(picture.svg, what, self.output.as_deref())?.warn(picture.warnings);
        Ok(report.with_archive(&archive.path).with(JsonFields::Render { tile: address, policy: &source }))
    }
}
