//! Finds the ranges of tile ids in which two archives store the same bytes at the same addresses.
//!
//! The archives are cut into stretches, and each stretch is hashed into a receipt. Stretches with equal receipts need
//! no further comparison. This saves time because the comparison pair by pair walks both directories on one thread,
//! which is most of the work for a planet.

use itertools::Itertools;

use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::stats::add;
use crate::base::tile::{END_ID, EVERYWHERE, Ids, zoom_of};
use crate::read::archive::{Archive, Entry, Reader, Reading};
use crate::snapshot::scan::receipts::{self, LeafSpan};

const ENTRIES_PER_STRETCH: usize = 2048;

/// Sorted ranges of tile ids. The two lists together cover every tile.
#[derive(Default)]
pub(super) struct Stretches {
    pub same: Vec<Ids>,
    pub others: Vec<Ids>,
}

/// Consecutive tiles of one zoom that both archives store identically.
pub(super) struct SameRun {
    pub ids: Ids,
    /// The sum of the sizes of all these tiles.
    pub stored_bytes: u64,
}

/// Joins the entries that follow each other without a gap, so that the summary need not count them one by one.
pub(super) fn joined(entries: impl Iterator<Item = Result<Entry>>) -> impl Iterator<Item = Result<SameRun>> {
    let runs = entries.map_ok(|entry| {
        let mut stored_bytes = 0;
        add(&mut stored_bytes, entry.blob.size.into(), entry.tiles());
        SameRun { ids: entry.ids(), stored_bytes }
    });
    runs.coalesce(|earlier, later| match (earlier, later) {
        (Ok(earlier), Ok(later))
            if earlier.ids.end == later.ids.start && zoom_of(earlier.ids.start) == zoom_of(later.ids.start) =>
        {
            let stored_bytes = earlier.stored_bytes.saturating_add(later.stored_bytes);
            Ok(Ok(SameRun { ids: earlier.ids.start..later.ids.end, stored_bytes }))
        }
        apart => Err(apart),
    })
}

/// Splits all tile ids into the stretches that are stored identically and the others.
///
/// Returns `None` if this would mean downloading an archive twice.
pub(super) fn stretches(archives: Sides<&Archive>, pool: &Pool) -> Result<Option<Stretches>> {
    if archives.into_iter().any(|archive| matches!(archive.reading(), Reading::InOrder)) {
        return Ok(None);
    }
    let mut cuts = vec![0];
    for (number, entry) in archives.new.entries(EVERYWHERE)?.enumerate() {
        let entry = entry?;
        if number == 0 {
            // An archive of images may not declare its tile format. Reading one tile detects that and returns an error.
            Reader::new(archives.new).read(&entry)?;
        } else if number % ENTRIES_PER_STRETCH == 0 {
            cuts.push(entry.first);
        }
    }
    let ends = cuts.into_iter().chain([END_ID]);
    let spans = ends.tuple_windows().map(|(start, end)| LeafSpan::of_no_leaf(start..end)).collect_vec();
    let taken = archives.try_map(|archive| receipts::take(archive, &spans, pool))?;
    let mut stretches = Stretches::default();
    for (span, (old, new)) in spans.into_iter().zip(taken.old.iter().zip(&taken.new)) {
        let runs = if old == new { &mut stretches.same } else { &mut stretches.others };
        match runs.last_mut() {
            Some(last) if last.end == span.ids.start => last.end = span.ids.end,
            _ => runs.push(span.ids),
        }
    }
    Ok(Some(stretches))
}
