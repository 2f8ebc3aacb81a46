//! `render-manifest` brings the pictures up to date with the style and the manifest. It never changes the root hash.

use std::path::Path;

use itertools::Itertools;

use super::{OutdatedFile, against, stale};
use crate::base::support::disk::Access;
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::base::support::remedy::Remedy;
use crate::base::tile::{Address, Cell, Ids, MAX_ZOOM, clip};
use crate::examine::verify::deepest_zoom;
use crate::gate::baseline::manifest::Manifest;
use crate::gate::baseline::pictures::{self, PictureStyle, PinReader, RenderedPictures};
use crate::gate::baseline::{Baseline, Dataset, Roots, Written, publish};
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::scan::Scan;
use crate::snapshot::store::{ObjectKind, PendingObjects};

pub(crate) struct RenderedManifest {
    pub pictures: u64,
    pub written: Written,
    /// The files that are still out of date, and that only a rotation can fix.
    pub stale: Vec<OutdatedFile>,
    pub warnings: Vec<String>,
}

/// Returns a reader for the newly pinned `tiles`, after proving that the archive matches the baseline at those tiles.
/// Returns `None` if the baseline has none of them. No archive is needed then.
fn new_pins<'a>(
    old: &Baseline,
    archive: Option<&'a Archive>,
    policy: &'a Policy,
    style: &PictureStyle,
    tiles: &[Address],
    pool: &Pool,
) -> Result<Option<PinReader<'a>>> {
    let deepest = match archive {
        Some(archive) => deepest_zoom(archive)?,
        None => old.roots.trees.zooms.last().map_or(0, |top| top.cell.z),
    };
    // The baseline can confirm only whole rows, so `within` has the whole bucket of each tile that a pin is read from.
    let sources = tiles.iter().flat_map(|&tile| [tile, style.source_of(tile, deepest)]).collect_vec();
    let level = old.roots.trees.mode.bucket_zoom().unwrap_or(MAX_ZOOM);
    let row_ids = |tile: &Address| Cell::containing(tile.id(), level).ids();
    let within: Vec<Ids> = sources.iter().map(row_ids).sorted_by_key(|ids| ids.start).dedup().collect();
    let mut rows: Vec<Ids> = Vec::new();
    old.side().each_row(&within, |row| {
        rows.push(row.ids);
        Ok(())
    })?;
    // A tile can be pinned only if the baseline has a row for it, or for the tile that it is cut from.
    let mut present = Vec::new();
    for &tile in tiles {
        let own_sources = [tile, style.source_of(tile, deepest)];
        if own_sources.iter().any(|source| clip(source.ids(), &rows).next().is_some()) {
            present.push(tile);
        }
    }
    let Some(tile) = present.first() else { return Ok(None) };
    let archive = archive.ok_or_else(|| {
        Error::refused(format!("tile {tile} is newly pinned, and the baseline has only its hash"))
            .advise("give the archive that was blessed:", Remedy::RenderManifest)
    })?;
    let within: Vec<Ids> = within.into_iter().filter(|ids| clip(ids.clone(), &rows).next().is_some()).collect();
    against::proven(old, Scan { within: &within, ..Scan::new(archive, policy, pool) })?;
    PinReader::new(archive, deepest, policy, style, &present).map(Some)
}

/// Paints every picture of the manifest again, and stores them. `archive` is needed only for newly pinned tiles.
pub(crate) fn render_manifest(dataset: &Dataset, archive: Option<&Path>, pool: &Pool) -> Result<RenderedManifest> {
    let _lock = dataset.lock(Access::Write, pool)?;
    let (old, _) = Baseline::open_verified(dataset, pool)?;
    old.require_reliable_hash(&dataset.name)?;
    let style = dataset.picture_style()?;
    let manifest = Manifest::read(&dataset.file("manifest.toml"))?;
    let archive = archive.map(|path| dataset.open_archive(path, pool)).transpose()?;
    let mut pending = PendingObjects::new();
    let policy = old.policy()?;
    let listed = manifest.0.iter().map(|spec| spec.tile).dedup();
    let unpinned = listed.filter(|tile| !old.roots.pictures.pins.contains_key(tile)).collect_vec();
    let mut reader = new_pins(&old, archive.as_ref(), &policy, &style, &unpinned, pool)?;
    // A tile that is pinned already is painted from its stored text.
    let text_of = |tile: Address| match old.roots.pictures.pins.get(&tile) {
        Some(id) => id.map(|id| old.text(&id.named(ObjectKind::Pin(tile)))).transpose(),
        None => match &mut reader {
            Some(reader) => reader.text(tile),
            None => Ok(None),
        },
    };
    let RenderedPictures { pictures, mut warnings } = pictures::paint(&manifest, &style, &mut pending, text_of)?;
    warnings.extend(old.roots.format.upgrade_warning(&dataset.name));
    let new = Baseline { roots: Roots { pictures, ..old.roots }, store: old.store, pending };
    let written = publish::publish(dataset, &new, pool)?;
    warnings.extend(dataset.ignore_warnings());
    Ok(RenderedManifest {
        pictures: new.roots.pictures.svgs.len() as u64,
        written,
        stale: stale::find(dataset, &new.roots)?,
        warnings,
    })
}
