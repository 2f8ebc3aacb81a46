//! Lays two archives' runs side by side.

use itertools::Itertools;

use crate::archive::{Blob, Entries, Entry};
use crate::scan::Job;
use crate::support::error::Result;
use crate::tile::{Ids, TileFilter};

/// A run over which neither side changes its blob.
pub(super) struct Pair {
    pub ids: Ids,
    /// Old, then new; `None` where an archive lacks these tiles.
    pub sides: [Option<Entry>; 2],
}

impl Job for Pair {
    type Key = [[u64; 2]; 2];

    fn key(&self) -> Self::Key {
        self.sides.map(|side| side.map_or([u64::MAX; 2], |entry| entry.key()))
    }

    fn blobs(&self) -> [Option<Blob>; 2] {
        self.sides.map(|side| Some(side?.blob))
    }
}

pub(super) fn overlay<'a>(
    old: Entries<'a>,
    new: Entries<'a>,
    filter: &'a TileFilter,
) -> impl Iterator<Item = Result<Pair>> + Send + 'a {
    let mut streams = [old.fuse(), new.fuse()];
    let mut heads = [None::<Entry>; 2];
    let mut next = move || -> Result<Option<Pair>> {
        for (head, stream) in heads.iter_mut().zip(&mut streams) {
            if head.is_none_or(|entry| entry.tiles() == 0) {
                *head = stream.next().transpose()?;
            }
        }
        let Some(start) = heads.iter().flatten().map(|entry| entry.first).min() else { return Ok(None) };
        let end = heads
            .iter()
            .flatten()
            .map(|entry| if entry.first == start { entry.end } else { entry.first })
            .fold(u64::MAX, u64::min);
        let sides = heads.each_mut().map(|head| {
            let entry = head.as_mut().filter(|entry| entry.first == start)?;
            entry.first = end;
            Some(entry.over(start..end))
        });
        Ok(Some(Pair { ids: start..end, sides }))
    };
    let narrowed = |pair: Pair| {
        filter
            .within_bounds(pair.ids)
            .map(move |ids| Pair { sides: pair.sides.map(|side| Some(side?.over(ids.clone()))), ids })
    };
    std::iter::from_fn(move || next().transpose()).map_ok(narrowed).flatten_ok()
}
