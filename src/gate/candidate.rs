//! Builds a *candidate*: the baseline that an archive would give. Its new objects are pending, and not stored yet.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::base::support::error::{Error, ErrorKind, Result};
use crate::base::support::text::grouped;
use crate::base::tile::{Address, Ids, zoom_ids};
use crate::examine::render::Style;
use crate::examine::verify::deepest_zoom;
use crate::gate::baseline::manifest::{Manifest, PictureSpec};
use crate::gate::baseline::pictures::{self, PictureStyle, PinReader, RenderedPictures};
use crate::gate::baseline::roots::Pictures;
use crate::gate::baseline::{Baseline, Contract, Dataset, MapRecord, Roots, StoredFormat};
use crate::read::archive::Archive;
use crate::snapshot::census::{self, Census, Drawn, Extras, FreshCensus, PaintPlan, Sizes};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::{Scan, receipts};
use crate::snapshot::store::{
    DigestBuilder, Mode, NodeKind, ObjectId, ObjectKind, ObjectName, PendingObjects, Store, TreeDigest, TreeSide, Trees,
};

/// This many leaves are about 100 MB of text. A larger baseline goes into git only if the user asks for mode `leaves`.
const MAX_LEAVES_UNASKED: u64 = 3000;

pub(super) struct Candidate {
    pub baseline: Baseline,
    /// What the scan found. It covers only the scanned zooms.
    pub fresh: FreshCensus,
    pub warnings: Vec<String>,
}

impl Candidate {
    pub fn without_census(baseline: Baseline) -> Self {
        Self { baseline, fresh: FreshCensus::default(), warnings: Vec::new() }
    }
}

/// Refuses the baseline of an archive that has no tiles.
pub(super) fn require_tiles(baseline: &Baseline, archive: &Archive) -> Result<()> {
    if baseline.roots.trees.zooms.is_empty() {
        return Err(archive.refusal("it has no tiles, and an empty baseline would check nothing"));
    }
    Ok(())
}

/// Adds an object for each zoom's census to `pending`, and returns their ids.
fn add_census(census: &Census, pending: &mut PendingObjects) -> Result<BTreeMap<u8, ObjectId>> {
    census.0.iter().map(|(&z, zoom)| Ok((z, pending.add(ObjectKind::ZoomCensus(z), &zoom.to_text())?))).collect()
}

/// Adds the objects that record a style and what it drew to `pending`.
fn add_map(style: &MapStyle, drawn: &Drawn, pending: &mut PendingObjects) -> Result<MapRecord> {
    let objects =
        drawn.to_texts().into_iter().map(|(z, text)| pending.add(ObjectKind::Drawn(z), &text).map(|id| (z, id)));
    Ok(MapRecord {
        drawn: objects.try_collect()?,
        style: pending.add(ObjectKind::MapStyle, &style.to_record())?,
        deepest: drawn.deepest,
    })
}

fn too_many_leaves(archive: &Archive) -> Error {
    let limit = grouped(MAX_LEAVES_UNASKED);
    let cause = format!("with one hash for each tile, the baseline needs over {limit} files, too many for git");
    let advice = "use --mode buckets, which stores one hash for each group of tiles and still covers every \
                  tile; or force it with --mode leaves";
    archive.refusal(cause).hint(advice)
}

/// Hashes every tile and takes the census, in one pass. The nodes of the trees are added to `pending`.
fn scan_tiles(
    scan: Scan<'_>,
    mode: Option<Mode>,
    extras: Extras<'_>,
    pending: &mut PendingObjects,
) -> Result<(TreeDigest, FreshCensus)> {
    let mut leaves = 0;
    let mut builder = DigestBuilder::new(mode.unwrap_or(Mode::Leaves), |name: ObjectName, text: &[u8]| {
        leaves += u64::from(matches!(name.label, ObjectKind::Node(NodeKind::Leaf, _)));
        if mode.is_none() && leaves > MAX_LEAVES_UNASKED {
            return Err(too_many_leaves(scan.archive));
        }
        pending.insert(name, text)
    });
    let fresh = census::take(scan, extras, |row| builder.push(row))?;
    Ok((builder.finish()?, fresh))
}

/// Reads the tiles of the manifest from the archive, and paints their pictures.
fn paint_manifest(
    manifest: &Manifest,
    style: &PictureStyle,
    scan: Scan<'_>,
    pending: &mut PendingObjects,
) -> Result<RenderedPictures> {
    let pinned = manifest.0.iter().map(|spec| spec.tile).collect_vec();
    let deepest = deepest_zoom(scan.archive)?;
    let mut pins = PinReader::new(scan.archive, deepest, scan.policy, style, &pinned)?;
    pictures::paint(manifest, style, pending, |tile| pins.text(tile))
}

/// Builds a candidate for `bless`, from the whole archive and the dataset's files.
///
/// Without a `mode`, it uses mode `leaves`, and refuses an archive whose baseline would be too large for git.
/// `map_style` is recorded in the candidate, and must be the first of the styles in `extras`.
pub(super) fn from_scratch(
    dataset: &Dataset,
    scan: Scan<'_>,
    contract: &Contract,
    mode: Option<Mode>,
    extras: Extras<'_>,
    map_style: Option<&MapStyle>,
) -> Result<Candidate> {
    // These two files are read first, so that a mistake in them is reported before the long scan.
    let style = dataset.picture_style()?;
    let manifest = Manifest::read(&dataset.file("manifest.toml"))?;
    let mut pending = PendingObjects::new();
    let (digest, fresh) = scan_tiles(scan, mode, extras, &mut pending)?;
    let store = Store::new(dataset.project.source(), &dataset.name);
    let leaves = TreeSide { trees: &digest.trees, store: &store, pending: &pending }.leaves()?;
    let receipts = receipts::take(scan.archive, &receipts::spans(&leaves), scan.pool)?;
    let RenderedPictures { pictures, warnings } = paint_manifest(&manifest, &style, scan, &mut pending)?;
    let map = match (map_style, fresh.drawn.first()) {
        (Some(style), Some(drawn)) => Some(add_map(style, drawn, &mut pending)?),
        _ => None,
    };
    let quarters = fresh.stored_regions.quarters();
    let roots = Roots {
        format: StoredFormat::NEWEST,
        root: digest.root(),
        trees: digest.trees,
        unfolded: digest.unfolded,
        contract: pending.add(ObjectKind::Contract, &contract.to_text())?,
        census: add_census(&fresh.census, &mut pending)?,
        regions: quarters.map(|part| pending.add(ObjectKind::Regions, &part.to_text())).try_collect()?,
        receipts: Some(pending.add(ObjectKind::Receipts, &receipts::to_text(&receipts))?),
        sizes: Some(pending.add(ObjectKind::Sizes, &Sizes::of(&fresh.census).to_text())?),
        map,
        policy: pending.add(ObjectKind::Policy, &scan.policy.to_text())?,
        pictures,
    };
    Ok(Candidate { baseline: Baseline { roots, store, pending }, fresh, warnings })
}

/// Combines two sets of trees. It takes `zooms` from `scanned`, and the other zooms from `recorded`.
fn spliced(recorded: &Trees, scanned: Trees, zooms: &BTreeSet<u8>) -> Trees {
    let kept = recorded.zooms.iter().copied().filter(|top| !zooms.contains(&top.cell.z));
    Trees { mode: scanned.mode, zooms: kept.chain(scanned.zooms).sorted_by_key(|top| top.cell.z).collect() }
}

/// Builds a candidate for `check`. It copies the baseline `old`, and scans only `zooms` from the archive.
///
/// The candidate pins the same tiles as the baseline. It also keeps the baseline's receipts, regions and record of the
/// map, since it is only compared and never stored.
///
/// `stored` names the objects of `old`. A node that is among them is not kept as a pending object.
pub(super) fn from_zooms(
    dataset: &Dataset,
    old: &Baseline,
    stored: &BTreeSet<ObjectName>,
    scan: Scan<'_>,
    zooms: &BTreeSet<u8>,
    styles: &[PaintPlan<'_>],
) -> Result<Candidate> {
    let mut new = Baseline::stored(old.roots.clone(), &old.store.source, &dataset.name);
    if zooms.is_empty() {
        return Ok(Candidate::without_census(new));
    }
    let within: Vec<Ids> = zooms.iter().copied().map(zoom_ids).collect();
    let mut builder = DigestBuilder::new(old.roots.trees.mode, |name: ObjectName, text: &[u8]| {
        if stored.contains(&name) { Ok(()) } else { new.pending.insert(name, text) }
    });
    let extras = Extras { styles, ..Extras::default() };
    let fresh = census::take(Scan { within: &within, ..scan }, extras, |row| builder.push(row))?;
    let digest = builder.finish()?;

    new.roots.trees = spliced(&old.roots.trees, digest.trees, zooms);
    new.roots.unfolded = spliced(&old.roots.unfolded, digest.unfolded, zooms);
    new.roots.root = new.roots.unfolded.hash();
    new.roots.census.retain(|z, _| !zooms.contains(z));
    new.roots.census.extend(add_census(&fresh.census, &mut new.pending)?);
    if let Some(mut sizes) = old.sizes()? {
        // A zoom with the same content keeps its old sizes, because the receipts decide whether it was decoded at all.
        sizes.replace_zooms(|z| old.roots.trees.top(z) != new.roots.trees.top(z), Sizes::of(&fresh.census));
        new.roots.sizes = Some(new.pending.add(ObjectKind::Sizes, &sizes.to_text())?);
    }
    let warnings = repaint_changed_pins(dataset, old, &mut new, scan, zooms)?;
    Ok(Candidate { baseline: new, fresh, warnings })
}

/// Paints the pictures of the pinned tiles that changed, and returns warnings.
///
/// A pinned tile that has grown too large to draw gives a warning, since an error would hide the verdict.
fn repaint_changed_pins(
    dataset: &Dataset,
    old: &Baseline,
    new: &mut Baseline,
    scan: Scan<'_>,
    zooms: &BTreeSet<u8>,
) -> Result<Vec<String>> {
    let content_differs = old.roots.root != new.roots.root;
    let deepest = deepest_zoom(scan.archive)?;
    let Pictures { pins, svgs, .. } = &mut new.roots.pictures;
    // A pin beyond the maximum zoom is cut from a tile of a lower zoom, so a change at another zoom can alter it.
    let may_differ = |tile: &Address| zooms.contains(&tile.z) || (content_differs && tile.z > deepest);
    let suspects: Vec<Address> = pins.keys().copied().filter(may_differ).collect();
    // A style that cannot be read is not an error here. The check reports its file as out of date.
    let style = dataset.picture_style().unwrap_or_else(|_| PictureStyle::Plain(Style::built_in()));
    let mut reader = PinReader::new(scan.archive, deepest, scan.policy, &style, &suspects)?;
    let mut warnings = Vec::new();
    for tile in suspects {
        let mut text = match reader.text(tile) {
            Err(too_large) if too_large.kind() == ErrorKind::Refused => {
                warnings.push(too_large.to_string());
                continue;
            }
            text => text?,
        };
        if text.as_ref().map(ObjectId::of) == pins[&tile] {
            continue;
        }
        // The picture of the whole tile sorts before the tile's other pictures, so the range starts there.
        let whole_tile = PictureSpec::new(tile, Vec::new());
        let recorded = svgs.range(&whole_tile..).map(|(spec, _)| spec).take_while(|spec| spec.tile == tile);
        let mut manifest = Manifest(recorded.cloned().collect());
        if pins[&tile].is_none() {
            // The old archive lacked this tile, so the baseline records no picture of it.
            manifest.0.insert(whole_tile);
        }
        let painted = pictures::paint(&manifest, &style, &mut new.pending, |_| Ok(text.take()))?.pictures;
        for spec in &manifest.0 {
            svgs.remove(spec);
        }
        svgs.extend(painted.svgs);
        pins.extend(painted.pins);
    }
    Ok(warnings)
}
