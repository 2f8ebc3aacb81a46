//! `tilegate render`.

use std::path::PathBuf;

use serde_json::json;

use super::args::{ArchiveArgs, AtArgs, PolicyArgs};
use super::output;
use super::session::Session;
use crate::archive::Archive;
use crate::render::{Picture, limit};
use crate::report::Report;
use crate::support::error::Result;
use crate::tile::Address;

const EXAMPLES: &str = "\
Example:
  tilegate render tiles.pmtiles 7/68/39 -o tile.svg
  tilegate render tiles.pmtiles --at 7.42,43.73 --zoom 14 --layers streets,land";

/// Draw one tile as SVG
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
    /// Draw only these layers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    layers: Vec<String>,
    /// The style [default: corpus/style.toml, else the built-in one]
    #[arg(long, value_name = "FILE")]
    style: Option<PathBuf>,
    #[command(flatten)]
    policy: PolicyArgs,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE", value_parser = super::output::document_path)]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(mut self, session: &Session) -> Result<Report> {
        let tile = self.archive.take_tile(self.tile)?;
        let (policy, source) = self.policy.read_if_clear(session)?;
        let style = session.style(self.style.as_deref())?;
        let archive = Archive::open_with_faults(&self.archive.path(session)?)?;
        let address = self.at.required(tile, Some(&archive))?;
        let (entry, bytes) = archive.tile(address)?;
        let refusal = |cause| archive.tile_refusal(&entry, cause);
        let tile = limit::decode(&bytes, &self.layers, &policy).map_err(refusal)?;
        limit::check_drawable(&tile).map_err(refusal)?;
        let picture = Picture::preview(&tile, &self.layers, &style, address);
        let what = format!("tile {address} of {}; policy: {source}", archive.path.display());
        let facts = json!({"archive": archive.path.to_string_lossy(), "tile": address, "policy": source});
        Ok(output::picture(picture.svg, what, self.output.as_deref())?.warn(picture.warnings).with(facts))
    }
}
