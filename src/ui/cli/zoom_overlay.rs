//! `tilegate zoom-overlay`.

use std::path::PathBuf;

use super::args::{ArchiveArgs, TileArgs};
use super::output;
use super::session::Session;
use crate::base::support::error::Result;
use crate::base::support::text::counted;
use crate::base::tile::MAX_ZOOM;
use crate::examine::render::descendants::zoom_overlay;
use crate::ui::report::{JsonFields, Report};

/// Draw a tile with the tiles of a higher zoom on top
#[derive(clap::Args)]
#[command(after_help = "Example:
  tilegate zoom-overlay tiles.pmtiles 7/68/39 --detail-zoom 10 --layer ocean -o lost.svg")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    place: TileArgs,
    /// The higher zoom, whose tiles are drawn on top
    #[arg(long, value_name = "Z", value_parser = clap::value_parser!(u8).range(..=i64::from(MAX_ZOOM)))]
    detail_zoom: u8,
    /// Draw only this layer [default: every layer with polygons]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", value_parser = super::args::output::document_path)]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(mut self, session: &Session) -> Result<Report> {
        self.archive.pass_on_tile(&mut self.place)?;
        let tile = self.place.required(None)?;
        let archive = session.open(&self.archive.path(session)?)?;
        let overlay = zoom_overlay(&archive, tile, self.detail_zoom, self.layer.as_slice())?;
        let what =
            format!("tile {tile} of {} under {}", archive.path.display(), counted(overlay.descendants, "descendant"));
        let fields = JsonFields::ZoomOverlay { tile, descendants: overlay.descendants };
        Ok(output::picture(overlay.svg, what, self.output.as_deref())?.with_archive(&archive.path).with(fields))
    }
}
