//! Lays two archives' runs side by side.

use super::Sides;
use crate::base::support::error::Result;
use crate::base::tile::Ids;
use crate::read::archive::{Blob, Entries, Entry};
use crate::snapshot::scan::Job;

/// A run over which neither side changes its blob.
pub(crate) struct RunPair {
    pub ids: Ids,
    /// `None` where an archive lacks these tiles.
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

/// One archive's entries, and what is left of the first.
struct Cursor<'a> {
    entries: std::iter::Fuse<Entries<'a>>,
    head: Option<Entry>,
}

impl Cursor<'_> {
    fn peek(&mut self) -> Result<Option<Entry>> {
        if self.head.is_none_or(|entry| entry.tiles() == 0) {
            self.head = self.entries.next().transpose()?;
        }
        Ok(self.head)
    }

    /// Cuts a run off the first entry, if that is where it starts.
    fn take(&mut self, ids: Ids) -> Option<Entry> {
        let entry = self.head.as_mut().filter(|entry| entry.first == ids.start)?;
        entry.first = ids.end;
        Some(entry.over(ids))
    }
}

pub(super) fn side_by_side<'a>(entries: Sides<Entries<'a>>) -> impl Iterator<Item = Result<RunPair>> + Send + 'a {
    let mut cursors = entries.map(|entries| Cursor { entries: entries.fuse(), head: None });
    let mut next = move || -> Result<Option<RunPair>> {
        let heads = cursors.as_mut().try_map(Cursor::peek)?.into_iter().flatten();
        let Some(start) = heads.clone().map(|entry| entry.first).min() else { return Ok(None) };
        let next_edges = heads.map(|entry| if entry.first == start { entry.end } else { entry.first });
        let end = next_edges.fold(u64::MAX, u64::min);
        Ok(Some(RunPair { ids: start..end, entries: cursors.as_mut().map(|cursor| cursor.take(start..end)) }))
    };
    std::iter::from_fn(move || next().transpose())
}
