//! `render-manifest`: brings the pictures up to date with the style and the manifest, and leaves `root` alone.

use std::path::Path;

use super::{Stale, against, stale};
use crate::archive::Archive;
use crate::baseline::manifest::Manifest;
use crate::baseline::{Baseline, Dataset, Roots, Written, pictures, publish};
use crate::render::Style;
use crate::scan::Scan;
use crate::store::{Label, PendingObjects};
use crate::support::disk::Access;
use crate::support::error::{Error, Result};
use crate::support::pool::Pool;
use crate::tile::{Address, Cell, MAX_ZOOM};

pub(crate) struct RenderedManifest {
    pub pictures: u64,
    pub written: Written,
    /// What only a rotation can mend.
    pub stale: Vec<Stale>,
    pub warnings: Vec<String>,
}

/// The text of a tile that was not pinned before.
fn new_pin(old: &Baseline, archive: Option<&Archive>, tile: Address, pool: &Pool) -> Result<Option<String>> {
    let within = [Cell::holding(tile.id(), old.roots.trees.mode.bucket_zoom().unwrap_or(MAX_ZOOM)).ids()];
    let mut present = false;
    old.side().each_row(&within, |_| {
        present = true;
        Ok(())
    })?;
    if !present {
        return Ok(None);
    }
    let needed = || {
        Error::refused(format!("tile {tile} is newly pinned, and the baseline holds only its hash"))
            .hint("give the archive that was blessed: `tilegate render-manifest ARCHIVE`")
    };
    let archive = archive.ok_or_else(needed)?;
    let policy = old.policy()?;
    against::proven(old, Scan { within: &within, ..Scan::new(archive, &policy, pool) })?;
    pictures::pin_text(archive, &policy, tile)
}

pub(crate) fn render_manifest(dataset: &Dataset, archive: Option<&Path>, pool: &Pool) -> Result<RenderedManifest> {
    let _lock = dataset.lock(Access::Write, pool)?;
    let (old, _) = Baseline::open_verified(dataset, pool)?;
    let style = Style::read_or_built_in(&dataset.project.style())?;
    let manifest = Manifest::read(&dataset.file("manifest.toml"))?;
    let archive = archive.map(Archive::open).transpose()?;
    let mut pending = PendingObjects::new();
    let text_of = |tile: Address| match old.roots.pictures.pins.get(&tile) {
        Some(id) => id.map(|id| old.text(&id.named(Label::Pin(tile)))).transpose(),
        None => new_pin(&old, archive.as_ref(), tile, pool),
    };
    let (pictures, warnings) = pictures::paint(&manifest, &style, &mut pending, text_of)?;
    let new = Baseline { roots: Roots { pictures, ..old.roots }, store: old.store, pending };
    let written = publish::publish(dataset, &new, pool)?;
    Ok(RenderedManifest {
        pictures: new.roots.pictures.svgs.len() as u64,
        written,
        stale: stale::find(dataset, &new.roots)?,
        warnings,
    })
}
