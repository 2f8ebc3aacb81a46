//! Merges the entries of two archives into pairs that cover the same tile ids.

use super::Sides;
use crate::base::support::error::Result;
use crate::base::tile::Ids;
use crate::read::archive::{Blob, Entries, Entry};
use crate::snapshot::scan::Job;

/// A range of tile ids in which neither archive changes its blob.
pub(crate) struct RunPair {
    pub ids: Ids,
    /// A side is `None` if its archive lacks these tiles.
    pub entries: Sides<Option<Entry>>,
}

impl Job for RunPair {
    type Key = Sides<Option<<Entry as Job>::Key>>;

    fn key(&self) -> Self::Key {
        self.entries.map(|entry| Some(entry?.key()))
    }

    fn blobs(&self) -> [Option<Blob>; 2] {
        let blobs = self.entries.map(|entry| Some(entry?.blob));
        [blobs.old, blobs.new]
    }
}

/// A position in the entries of one archive.
struct EntryCursor<'a> {
    entries: std::iter::Fuse<Entries<'a>>,
    /// The part of the current entry that has not been taken yet.
    head: Option<Entry>,
}

impl EntryCursor<'_> {
    fn peek(&mut self) -> Result<Option<Entry>> {
        if self.head.is_none_or(|entry| entry.tiles() == 0) {
            self.head = self.entries.next().transpose()?;
        }
        Ok(self.head)
    }

    /// Removes `ids` from the start of the current entry and returns that part. Returns `None` if the entry starts
    /// later.
    fn take(&mut self, ids: Ids) -> Option<Entry> {
        let entry = self.head.as_mut().filter(|entry| entry.first == ids.start)?;
        entry.first = ids.end;
        Some(entry.over(ids))
    }
}

/// Returns the next run that either archive has. It ends where an entry of either archive starts or ends.
fn next_pair(cursors: &mut Sides<EntryCursor<'_>>) -> Result<Option<RunPair>> {
    let heads = cursors.as_mut().try_map(EntryCursor::peek)?.into_iter().flatten();
    let Some(start) = heads.clone().map(|entry| entry.first).min() else { return Ok(None) };
    let next_edges = heads.map(|entry| if entry.first == start { entry.end } else { entry.first });
    let end = next_edges.fold(u64::MAX, u64::min);
    Ok(Some(RunPair { ids: start..end, entries: cursors.as_mut().map(|cursor| cursor.take(start..end)) }))
}

/// Returns the runs of both archives in id order.
pub(super) fn side_by_side<'a>(entries: Sides<Entries<'a>>) -> impl Iterator<Item = Result<RunPair>> + Send + 'a {
    let mut cursors = entries.map(|entries| EntryCursor { entries: entries.fuse(), head: None });
    std::iter::from_fn(move || next_pair(&mut cursors).transpose())
}
