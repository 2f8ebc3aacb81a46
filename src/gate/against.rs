//! Uses parts of an archive in place of what a baseline does not hold, after proving that they match it.

use crate::baseline::Baseline;
use crate::scan::Scan;
use crate::store::{Builder, Change, Changes, Mode, PendingObjects, Side, Trees};
use crate::support::error::Result;
use crate::tile::{Address, EVERYWHERE, Ids};

/// The scanned tiles, each under its own hash.
fn leaves(scan: Scan<'_>) -> Result<(Trees, PendingObjects)> {
    let mut pending = PendingObjects::new();
    let mut builder = Builder::new(Mode::Leaves, |name, text: &[u8]| pending.insert(name, text));
    scan.run(None, |row| builder.push(row))?;
    Ok((builder.finish()?, pending))
}

/// Hashes the runs in `scan.within`, which must be whole buckets, and refuses unless the baseline agrees on all of them.
pub(super) fn proven(baseline: &Baseline, scan: Scan<'_>) -> Result<(Trees, PendingObjects)> {
    let (trees, pending) = leaves(scan)?;
    let mut first = None;
    baseline.side().changes_to(
        Side { trees: &trees, pending: &pending, store: &baseline.store },
        scan.within,
        |change| first = first.take().or(Some(change)),
    )?;
    let Some(change) = first else { return Ok((trees, pending)) };
    let tile = Address::from_id(change.ids.start.max(scan.within[0].start));
    let place = change.bucket.map_or(format!("tile {tile}"), |cell| format!("bucket {} {}", cell.z, cell.ancestor()));
    Err(scan
        .archive
        .refusal(format!("it does not match the baseline in {place}"))
        .hint("give the archive that was blessed"))
}

/// The changes from `old` to `new`, with each differing bucket replaced by its differing tiles.
pub(super) fn name_tiles(
    old: &Baseline,
    new: &Baseline,
    old_scan: Scan<'_>,
    new_scan: Scan<'_>,
    limit: usize,
) -> Result<Changes> {
    let mut changes = Changes::new(limit);
    let mut buckets = Vec::<Ids>::new();
    // Tiles with rows of their own are at the shallow zooms, so they come first and the order holds.
    old.side().changes_to(new.side(), EVERYWHERE, |change: Change| {
        if change.bucket.is_some() { buckets.push(change.ids) } else { changes.add(change) }
    })?;
    let before = proven(old, Scan { within: &buckets, ..old_scan })?;
    let after = leaves(Scan { within: &buckets, ..new_scan })?;
    let [before, after] = [&before, &after].map(|(trees, pending)| Side { trees, pending, store: &old.store });
    before.changes_to(after, EVERYWHERE, |change| changes.add(change))?;
    Ok(changes)
}
