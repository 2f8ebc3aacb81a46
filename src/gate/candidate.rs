//! The baseline that an archive would make, with its new objects still pending.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::base::support::error::{ErrorKind, Result};
use crate::base::support::text::grouped;
use crate::base::tile::{Address, Ids, zoom_ids};
use crate::examine::render::Style;
use crate::gate::baseline::manifest::{Manifest, PictureSpec};
use crate::gate::baseline::pictures::{self, Painted, PictureStyle, PinReader};
use crate::gate::baseline::roots::Pictures;
use crate::gate::baseline::{Baseline, Contract, Dataset, FormatParts, MapRecord, Roots, Summaries};
use crate::snapshot::canon::Scheme;
use crate::snapshot::census::{self, Census, Drawn, Extras, FreshCensus, PaintPlan, Sizes, Totals};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::{Scan, receipts};
use crate::snapshot::store::{
    Digest, DigestBuilder, Label, Mode, NodeKind, ObjectId, ObjectName, PendingObjects, Side, Store, Trees,
};

/// About 100 MB of text: more than belongs in git unless it is asked for.
const MAX_LEAVES_UNASKED: u64 = 3000;

pub(super) struct Candidate {
    pub baseline: Baseline,
    /// Its census as it was taken, with more values counted than are stored. Format 1 has none.
    pub fresh: Option<FreshCensus>,
    pub warnings: Vec<String>,
}

/// The census of one format or the other.
enum Counted {
    Totals(Totals),
    Census(Box<FreshCensus>),
}

/// Decodes every tile in `scan.within`, and hands each object of their trees to `keep`.
fn scan_trees(
    scan: Scan<'_>,
    mode: Mode,
    extras: Extras<'_>,
    keep: impl FnMut(ObjectName, &[u8]) -> Result<()> + Send,
) -> Result<(Digest, Counted)> {
    let mut builder = DigestBuilder::new(mode, keep);
    let counted = match scan.scheme {
        Scheme::One => Counted::Totals(Totals::take(scan, |row| builder.push(row))?),
        Scheme::Two => Counted::Census(Box::new(census::take(scan, extras, |row| builder.push(row))?)),
    };
    Ok((builder.finish()?, counted))
}

fn add_census(census: &Census, pending: &mut PendingObjects) -> Result<BTreeMap<u8, ObjectId>> {
    census.0.iter().map(|(&z, zoom)| Ok((z, pending.add(Label::ZoomCensus(z), &zoom.to_text())?))).collect()
}

fn add_map(style: &MapStyle, drawn: &Drawn, pending: &mut PendingObjects) -> Result<MapRecord> {
    let objects = drawn.to_texts().into_iter().map(|(z, text)| pending.add(Label::Drawn(z), &text).map(|id| (z, id)));
    Ok(MapRecord {
        drawn: objects.try_collect()?,
        style: pending.add(Label::MapStyle, &style.to_record())?,
        deepest: drawn.deepest,
    })
}

/// For `bless`: from the whole archive and the dataset's files. No `mode` means leaves, unless that would be huge.
///
/// `map_style` is recorded, and is the first of the styles in `extras`.
pub(super) fn from_scratch(
    dataset: &Dataset,
    scan: Scan<'_>,
    contract: &Contract,
    mode: Option<Mode>,
    extras: Extras<'_>,
    map_style: Option<&MapStyle>,
) -> Result<Candidate> {
    let style = dataset.picture_style()?;
    let manifest = Manifest::read(&dataset.file("manifest.toml"))?;
    let mut pending = PendingObjects::new();
    let mut leaves = 0;
    let keep = |name: ObjectName, text: &[u8]| {
        leaves += u64::from(matches!(name.label, Label::Node(NodeKind::Leaf, _)));
        if mode.is_none() && leaves > MAX_LEAVES_UNASKED {
            let cause =
                format!("the baseline would take over {} leaves, too much for git", grouped(MAX_LEAVES_UNASKED));
            let advice = "use --mode buckets, which still covers every tile; or insist with --mode leaves";
            return Err(scan.archive.refusal(cause).hint(advice));
        }
        pending.insert(name, text)
    };
    let (digest, counted) =
        scan_trees(scan, mode.unwrap_or(Mode::Leaves), Extras { stored_regions: true, ..extras }, keep)?;
    let store = Store::new(dataset.project.source(), &dataset.name);
    let root = digest.root();
    let (format, fresh) = match counted {
        Counted::Totals(totals) => (FormatParts::One { census: pending.add(Label::Census, &totals.to_text())? }, None),
        Counted::Census(fresh) => {
            let leaves = Side { trees: &digest.trees, store: &store, pending: &pending }.leaves()?;
            let receipts = receipts::take(scan.archive, &receipts::spans(&leaves), scan.pool)?;
            let parts = Summaries {
                unfolded: digest.unfolded,
                census: add_census(&fresh.census, &mut pending)?,
                format: Roots::NEWEST_FORMAT,
                regions: fresh
                    .stored_regions
                    .quarters()
                    .map(|part| pending.add(Label::Regions, &part.to_text()))
                    .try_collect()?,
                map: map_style
                    .zip(fresh.drawn.first())
                    .map(|(style, drawn)| add_map(style, drawn, &mut pending))
                    .transpose()?,
                receipts: pending.add(Label::Receipts, &receipts::to_text(&receipts))?,
                sizes: Some(pending.add(Label::Sizes, &Sizes::of(&fresh.census).to_text())?),
            };
            (FormatParts::Later(parts), Some(*fresh))
        }
    };
    let mut pins = PinReader::new(scan.archive, scan.policy, manifest.0.iter().map(|spec| spec.tile))?;
    let Painted { pictures, warnings } = pictures::paint(&manifest, &style, &mut pending, |tile| pins.text(tile))?;
    let contract = pending.add(Label::Contract, &contract.to_text())?;
    let policy = pending.add(Label::Policy, &scan.policy.to_text())?;
    let roots = Roots { root, trees: digest.trees, contract, policy, format, pictures };
    Ok(Candidate { baseline: Baseline { roots, store, pending }, fresh, warnings })
}

/// The tops of `scanned` at `zooms`, and those of `recorded` at the others.
fn spliced(recorded: &Trees, scanned: Trees, zooms: &BTreeSet<u8>) -> Trees {
    let kept = recorded.zooms.iter().copied().filter(|top| !zooms.contains(&top.cell.z));
    Trees { mode: scanned.mode, zooms: kept.chain(scanned.zooms).sorted_by_key(|top| top.cell.z).collect() }
}

/// For `check`: the baseline with the `zooms` that may differ taken afresh from the archive, under the recorded pins.
///
/// Its receipts, regions and record of the map stay the baseline's, since it is only compared, never stored.
pub(super) fn from_zooms(
    dataset: &Dataset,
    old: &Baseline,
    stored: &BTreeSet<ObjectName>,
    scan: Scan<'_>,
    zooms: &BTreeSet<u8>,
    styles: &[PaintPlan<'_>],
) -> Result<Candidate> {
    let store = Store::new(dataset.project.source(), &dataset.name);
    let mut new = Baseline { roots: old.roots.clone(), store, pending: PendingObjects::new() };
    if zooms.is_empty() {
        return Ok(Candidate { baseline: new, fresh: None, warnings: Vec::new() });
    }
    let within: Vec<Ids> = zooms.iter().copied().map(zoom_ids).collect();
    let mode = old.roots.trees.mode;
    let keep =
        |name: ObjectName, text: &[u8]| if stored.contains(&name) { Ok(()) } else { new.pending.insert(name, text) };
    let (digest, counted) =
        scan_trees(Scan { within: &within, ..scan }, mode, Extras { styles, ..Extras::default() }, keep)?;
    new.roots.trees = spliced(&old.roots.trees, digest.trees, zooms);
    let fresh = match (counted, &mut new.roots.format) {
        (Counted::Census(fresh), FormatParts::Later(parts)) => {
            parts.census.retain(|z, _| !zooms.contains(z));
            parts.census.extend(add_census(&fresh.census, &mut new.pending)?);
            if let Some(mut sizes) = old.sizes()? {
                // Whether a zoom of the same content was decoded at all depends on the receipts.
                let differs = |z: u8| old.roots.trees.top(z) != new.roots.trees.top(z);
                sizes.replace_zooms(differs, Sizes::of(&fresh.census));
                parts.sizes = Some(new.pending.add(Label::Sizes, &sizes.to_text())?);
            }
            parts.unfolded = spliced(&parts.unfolded, digest.unfolded, zooms);
            new.roots.root = parts.unfolded.hash();
            Some(*fresh)
        }
        (Counted::Totals(mut totals), FormatParts::One { census }) => {
            totals.0.extend(old.totals()?.0.into_iter().filter(|(z, _)| !zooms.contains(z)));
            *census = new.pending.add(Label::Census, &totals.to_text())?;
            // In buckets mode, format 1 keeps nothing from which the other zooms' part of the root could be found.
            new.roots.root = if mode == Mode::Leaves { new.roots.trees.hash() } else { scan.digest()?.root() };
            None
        }
        _ => unreachable!("the scan has the baseline's scheme"),
    };
    let warnings = repaint_changed_pins(dataset, &mut new, scan, zooms)?;
    Ok(Candidate { baseline: new, fresh, warnings })
}

/// A pinned tile that has grown too large to draw is a warning, since it must not hide the verdict.
fn repaint_changed_pins(
    dataset: &Dataset,
    new: &mut Baseline,
    scan: Scan<'_>,
    zooms: &BTreeSet<u8>,
) -> Result<Vec<String>> {
    let Pictures { pins, svgs, .. } = &mut new.roots.pictures;
    let suspects: Vec<Address> = pins.keys().copied().filter(|tile| zooms.contains(&tile.z)).collect();
    let mut reader = PinReader::new(scan.archive, scan.policy, suspects.iter().copied())?;
    // An unreadable style is reported as staleness, beside the verdict.
    let style = dataset.picture_style().unwrap_or_else(|_| PictureStyle::Plain(Style::built_in()));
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
        let whole_tile = PictureSpec::new(tile, Vec::new());
        let recorded = svgs.range(&whole_tile..).map(|(spec, _)| spec).take_while(|spec| spec.tile == tile);
        let mut manifest = Manifest(recorded.cloned().collect());
        manifest.0.extend(pins[&tile].is_none().then_some(whole_tile));
        let painted = pictures::paint(&manifest, &style, &mut new.pending, |_| Ok(text.take()))?.pictures;
        for spec in &manifest.0 {
            svgs.remove(spec);
        }
        svgs.extend(painted.svgs);
        pins.extend(painted.pins);
    }
    Ok(warnings)
}
