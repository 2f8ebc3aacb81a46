//! `tilegate inspect`.

use itertools::Itertools;

use super::args::{ArchiveArgs, AtArgs};
use super::session::Session;
use crate::archive::{Archive, Reader};
use crate::baseline::{Contract, Declared};
use crate::format::mvt::{self, Fault, Layer};
use crate::inspect;
use crate::report;
use crate::report::Report;
use crate::support::error::Result;
use crate::tile::Address;

/// Describe an archive, a tile or a feature
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tilegate inspect tiles.pmtiles\n  tilegate inspect tiles.pmtiles 7/68/39 --layer ocean --feature 0"
)]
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
}

impl Args {
    pub fn run(mut self, session: &Session) -> Result<Report> {
        let tile = self.archive.take_tile(self.tile)?;
        let archive = Archive::open_with_faults(&self.archive.path(session)?)?;
        if self.at.or(tile)?.is_none() && archive.single_tile().is_none() && self.layer.is_none() {
            let facts = inspect::archive(&archive, &session.pool)?;
            return Ok(report::inspect::archive(&archive, &facts, Contract::of(&archive, &Declared::default())));
        }
        let tile = self.at.required(tile, Some(&archive))?;
        let entry = archive.entry(tile)?;
        let mut reader = Reader::new(&archive);
        let (bytes, broken) = reader
            .read(&entry)?
            .inflate()
            .map_or_else(|fault| (&[][..], Some(fault.to_string())), |bytes| (bytes, None));
        let (mut layers, faults): (Vec<Layer<'_>>, Vec<Fault>) =
            mvt::layers(bytes).map(|layer| Layer::parse(layer?)).partition_result();
        if let Some(name) = &self.layer {
            let names = layers.iter().map(|layer| crate::support::text::lossy(layer.name())).join(", ");
            layers.retain(|layer| layer.name() == name.as_bytes());
            if layers.is_empty() && !faults.iter().any(|fault| fault.layer.as_ref() == Some(name)) {
                return Err(archive
                    .tile_refusal(&entry, format!("there is no layer {name:?}"))
                    .hint(format!("its layers: {names}")));
            }
        }
        if let Some((name, index)) = self.layer.zip(self.feature) {
            let absent = || {
                archive.tile_refusal(&entry, format!("layer {name:?} has no feature {index}; they are counted from 0"))
            };
            let layer = layers.iter().find(|layer| index < layer.features.len()).ok_or_else(absent)?;
            return Ok(report::inspect::feature(&archive, tile, &name, index, &inspect::feature(layer, index)));
        }
        let faults = broken.into_iter().chain(faults.iter().map(Fault::to_string)).collect();
        let sizes = [entry.blob.size.into(), bytes.len() as u64];
        Ok(report::inspect::tile(&archive, tile, sizes, &layers.iter().map(inspect::layer).collect_vec(), faults))
    }
}
