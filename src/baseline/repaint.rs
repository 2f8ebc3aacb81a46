//! `render-manifest`: brings the pictures up to date with the style and the manifest, and leaves `root` alone.

use std::path::Path;

use super::manifest::Manifest;
use super::{Dataset, Roots, Snapshot, Stale, Written, against, pictures, publish, stale};
use crate::archive::Archive;
use crate::render::Style;
use crate::scan::Scan;
use crate::store::{Label, Spool};
use crate::support::disk::Access;
use crate::support::error::{Error, Result};
use crate::support::work::Work;
use crate::tile::{Address, Cell, MAX_ZOOM};

pub(crate) struct Repainted {
    pub pictures: u64,
    pub written: Written,
    /// What only a rotation can mend.
    pub stale: Vec<Stale>,
    pub warnings: Vec<String>,
}

/// The text of a tile that was not pinned before.
fn new_pin(old: &Snapshot, archive: Option<&Archive>, tile: Address, work: &Work) -> Result<Option<String>> {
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
    let (archive, policy) = (archive.ok_or_else(needed)?, old.policy()?);
    against::proven(old, Scan { within: &within, ..Scan::new(archive, &policy, work) })?;
    pictures::pin_text(archive, &policy, tile)
}

pub(crate) fn repaint(dataset: &Dataset, archive: Option<&Path>, work: &Work) -> Result<Repainted> {
    let _lock = dataset.lock(Access::Write, work)?;
    let (old, _) = Snapshot::open_verified(dataset, work)?;
    let (style, manifest) =
        (Style::read_or_built_in(&dataset.project.style())?, Manifest::read(&dataset.file("manifest.toml"))?);
    let (archive, mut spool) = (archive.map(Archive::open).transpose()?, Spool::new());
    let text_of = |tile: Address| match old.roots.pictures.pins.get(&tile) {
        Some(id) => id.map(|id| old.text(&id.named(Label::Pin(tile)))).transpose(),
        None => new_pin(&old, archive.as_ref(), tile, work),
    };
    let (pictures, warnings) = pictures::paint(&manifest, &style, &mut spool, text_of)?;
    let new = Snapshot { roots: Roots { pictures, ..old.roots }, store: old.store, spool };
    let written = publish::publish(dataset, &new, work)?;
    Ok(Repainted {
        pictures: new.roots.pictures.svgs.len() as u64,
        written,
        stale: stale::find(dataset, &new.roots)?,
        warnings,
    })
}
