//! Compares parts of an archive with a baseline.
//!
//! A baseline stores hashes, and not the tiles. When a command needs the old tiles, it reads them from the old archive
//! (`--against`), after proving that they match the baseline's hashes.

use super::narrow::visit_in_area;
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::tile::{Address, EVERYWHERE, Ids, TileFilter, zoom_of};
use crate::gate::baseline::Baseline;
use crate::read::archive::Archive;
use crate::snapshot::scan::Scan;
use crate::snapshot::store::{Builder, Changes, Mode, PendingObjects, TileChange, TreeSide, Trees};

/// The trees of just the tiles that were scanned.
pub(super) struct ScannedTrees {
    trees: Trees,
    pending: PendingObjects,
}

impl ScannedTrees {
    /// Hashes the tiles in `scan.within`. The objects of the trees stay pending, and are never stored.
    fn of(scan: Scan<'_>, mode: Mode) -> Result<Self> {
        let mut pending = PendingObjects::new();
        let mut builder = Builder::new(mode, |name, text: &[u8]| pending.insert(name, text));
        scan.rows(|row| builder.push(row))?;
        Ok(Self { trees: builder.finish()?, pending })
    }

    /// Returns these trees as one side of a comparison. A node that is not pending is read from the baseline's store.
    fn side<'a>(&'a self, baseline: &'a Baseline) -> TreeSide<'a> {
        TreeSide { trees: &self.trees, store: &baseline.store, pending: &self.pending }
    }

    fn first_change_from(&self, baseline: &Baseline, within: &[Ids]) -> Result<Option<TileChange>> {
        let mut first = None;
        baseline.side().changes_to(self.side(baseline), within, |change| _ = first.get_or_insert(change))?;
        Ok(first)
    }
}

/// Whether any tile in `scan.within`, which must be whole buckets, differs from the baseline.
pub(super) fn differs(baseline: &Baseline, scan: Scan<'_>) -> Result<bool> {
    let mut differs = false;
    changes(baseline, scan, |_| differs = true)?;
    Ok(differs)
}

/// Visits what differs from the baseline in `scan.within`, which must be whole buckets.
pub(super) fn changes(baseline: &Baseline, scan: Scan<'_>, visit: impl FnMut(TileChange)) -> Result<()> {
    let scanned = ScannedTrees::of(scan, baseline.roots.trees.mode)?;
    baseline.side().changes_to(scanned.side(baseline), scan.within, visit)
}

/// Hashes the tiles in `scan.within`, which must be whole buckets. It refuses the archive if any of them differs from
/// the baseline.
pub(super) fn proven(baseline: &Baseline, scan: Scan<'_>) -> Result<ScannedTrees> {
    let scanned = ScannedTrees::of(scan, Mode::Leaves)?;
    let Some(change) = scanned.first_change_from(baseline, scan.within)? else { return Ok(scanned) };
    // A change may start before the part that was scanned. The message names a tile inside that part.
    let tile = Address::from_id(change.ids.start.max(scan.within[0].start));
    let place = match change.bucket {
        Some(cell) => format!("bucket {} {}", cell.z, cell.ancestor()),
        None => format!("tile {tile}"),
    };
    let refusal = scan.archive.refusal(format!("it does not match the baseline in {place}"));
    Err(refusal.hint("give the archive that was blessed"))
}

/// The tiles that differ. They are listed one by one, even inside buckets.
pub(super) struct DifferingTiles {
    pub changes: Changes,
    /// The sorted ids of all the tiles that differ. Unlike the list in `changes`, this one has no limit.
    pub runs: Vec<Ids>,
}

impl DifferingTiles {
    fn add(&mut self, change: TileChange) {
        append(&mut self.runs, &change.ids);
        self.changes.add(change);
    }
}

/// Appends `ids` to the sorted `runs`. It extends the last run if the two are adjacent and of the same zoom.
pub(super) fn append(runs: &mut Vec<Ids>, ids: &Ids) {
    match runs.last_mut() {
        Some(last) if last.end == ids.start && zoom_of(last.start) == zoom_of(ids.start) => last.end = ids.end,
        _ => runs.push(ids.clone()),
    }
}

/// Visits the tiles that differ in the buckets of `new_scan.within`. It first proves that the old archive matches the
/// baseline in those buckets.
pub(super) fn changes_in_buckets(
    baseline: &Baseline,
    old_archive: &Archive,
    new_scan: Scan<'_>,
    visit: impl FnMut(TileChange),
) -> Result<()> {
    let before = proven(baseline, Scan { archive: old_archive, ..new_scan })?;
    let after = ScannedTrees::of(new_scan, Mode::Leaves)?;
    before.side(baseline).changes_to(after.side(baseline), EVERYWHERE, visit)
}

/// Lists the tiles that differ in `area`. It reads only the differing tiles or buckets of the old archive, and proves
/// that they match the old baseline.
pub(super) fn differing_tiles(
    baselines: Sides<&Baseline>,
    old_archive: &Archive,
    new_scan: Scan<'_>,
    area: &TileFilter,
    limit: usize,
) -> Result<DifferingTiles> {
    let mut differing = DifferingTiles { changes: Changes::new(limit), runs: Vec::new() };
    let mut buckets = Vec::new();
    // Tiles with rows of their own are at lower zooms than any bucket. So handling the buckets last keeps the order.
    baselines.old.side().changes_to(baselines.new.side(), EVERYWHERE, |change| {
        visit_in_area(area, change, |part| match part.bucket {
            Some(_) => append(&mut buckets, &part.ids),
            None => differing.add(part),
        });
    })?;
    let old_scan = Scan { archive: old_archive, ..new_scan };
    proven(baselines.old, Scan { within: &differing.runs, ..old_scan })?;
    if !buckets.is_empty() {
        changes_in_buckets(baselines.old, old_archive, Scan { within: &buckets, ..new_scan }, |change| {
            visit_in_area(area, change, |part| differing.add(part));
        })?;
    }
    Ok(differing)
}
