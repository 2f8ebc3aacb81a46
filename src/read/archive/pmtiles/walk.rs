//! Walks the tree of directories in id order, and checks that a client's search would find every entry.

use super::directory::{Directory, DirectoryEntry};
use super::{FileSection, Pmtiles};
use crate::base::support::error::{Error, Result};
use crate::base::tile::{Address, END_ID, Ids, MAX_ZOOM, clip};
use crate::read::archive::{Blob, Entry, Inflater, Limit};

/// Directories that are nested more deeply than this are an error.
const MAX_DEPTH: usize = 8;
/// The walk stops after this many unreadable directories. Each costs a decompression and yields no tile, so without a
/// limit a damaged file could keep the walk busy for a very long time.
const MAX_BAD_DIRECTORIES: usize = 16;

/// A directory that the walk is in the middle of.
struct OpenDirectory {
    directory: Directory,
    section: FileSection,
    /// The ids that the next entry may have: after the previous entry, and inside the range of the parent's pointer.
    room: Ids,
    /// Whether no entry has been taken from the directory yet.
    is_at_start: bool,
}

/// Yields the tile entries of every directory that overlaps `within`. The caller may continue after an error.
pub(super) struct Walk<'a> {
    archive: &'a Pmtiles,
    within: &'a [Ids],
    inflater: Inflater,
    /// The directories from the root down to the current one.
    levels: Vec<OpenDirectory>,
    /// Whether the walk has tried to open the root.
    started: bool,
    bad_directories: usize,
    /// The maximum depth of the directories that were opened so far. The root has depth 1.
    pub deepest: usize,
    /// The largest file offset at which one of the leaf directories seen so far ends.
    pub leaves_end: u64,
}

fn describe_id(id: u64) -> String {
    if id < END_ID { format!("tile {}", Address::from_id(id)) } else { format!("tile id {id}") }
}

impl<'a> Walk<'a> {
    pub fn new(archive: &'a Pmtiles, within: &'a [Ids]) -> Self {
        Self {
            archive,
            within,
            inflater: Inflater::new(),
            levels: Vec::new(),
            started: false,
            bad_directories: 0,
            deepest: 0,
            leaves_end: 0,
        }
    }

    /// Opens the directory in `section` and makes it the current one. Its entries must lie within `room`.
    #[inline(never)]
    fn descend(&mut self, section: FileSection, room: Ids) -> Result<()> {
        let fault = |cause: &str| self.archive.fault(format!("the directory at byte {} {cause}", section.offset));
        if self.levels.iter().any(|level| level.section == section) {
            return Err(fault("points back to itself: the directories form a cycle"));
        }
        if self.levels.len() == MAX_DEPTH {
            return Err(fault(&format!("is past the directory depth limit of {MAX_DEPTH}")));
        }
        let bytes = self.archive.inflate_section(section, Limit::DIRECTORY, &mut self.inflater)?;
        let directory = Directory::parse(bytes).map_err(|cause| fault(&cause))?;
        match directory.next_id() {
            None if !self.levels.is_empty() => return Err(fault("is an empty leaf")),
            Some(id) if !self.levels.is_empty() && !room.contains(&id) => {
                return Err(fault(&format!("starts at {}, outside its parent pointer's id range", describe_id(id))));
            }
            _ => {}
        }
        self.levels.push(OpenDirectory { directory, section, room, is_at_start: true });
        self.deepest = self.deepest.max(self.levels.len());
        Ok(())
    }

    #[cold]
    fn entry_fault(&self, entry: &DirectoryEntry, cause: &str) -> Error {
        self.archive.fault(format!("the directory entry for {} {cause}", describe_id(entry.id)))
    }

    /// Returns the error for an entry whose ids are not inside `room`. `is_first` says whether it starts its directory.
    #[cold]
    fn misplaced(&self, entry: &DirectoryEntry, room: &Ids, is_first: bool) -> Error {
        if entry.id < room.start && !is_first {
            self.entry_fault(entry, "is unsorted or overlaps the entry before it")
        } else if room.end == END_ID {
            self.entry_fault(entry, &format!("reaches past the limit of zoom {MAX_ZOOM}"))
        } else {
            self.entry_fault(entry, "falls outside its parent pointer's id range")
        }
    }

    /// Opens the leaf directory that `pointer` points to.
    #[inline(never)]
    fn follow(&mut self, pointer: &DirectoryEntry, room: Ids) -> Result<()> {
        let section = self.archive.leaf_room.part(pointer.offset, pointer.size);
        let section = section.ok_or_else(|| self.entry_fault(pointer, "points outside the leaf directories"))?;
        self.leaves_end = self.leaves_end.max(section.end());
        self.descend(section, room).inspect_err(|_| {
            self.bad_directories += 1;
            if self.bad_directories == MAX_BAD_DIRECTORIES {
                self.levels.clear();
            }
        })
    }

    /// Converts an entry for tiles, and checks that its blob lies inside the tile data.
    #[inline(always)]
    fn tile(&self, entry: &DirectoryEntry) -> Result<Entry> {
        let section = self.archive.tile_room.part(entry.offset, entry.size);
        let section = section.ok_or_else(|| self.entry_fault(entry, "points outside the tile data"))?;
        if entry.size > Limit::TILE.bytes as u64 {
            return Err(self.entry_fault(entry, &Limit::TILE.exceeded()));
        }
        let blob = Blob { identity: [section.offset, entry.size], at: section.offset, size: entry.size as u32 };
        Ok(Entry { first: entry.id, end: entry.id + entry.run, blob })
    }

    /// Returns the next entry for tiles, and opens leaf directories on the way. Returns `None` at the end.
    #[inline(always)]
    fn advance(&mut self) -> Result<Option<Entry>> {
        if !self.started {
            self.started = true;
            self.descend(self.archive.header.root, 0..END_ID)?;
        }
        while let Some(level) = self.levels.last_mut() {
            let Some(entry) = level.directory.next() else {
                self.levels.pop();
                continue;
            };
            let room = level.room.clone();
            let is_first = std::mem::take(&mut level.is_at_start);
            let end = entry.id.saturating_add(entry.run.max(1));
            if entry.id < room.start || end > room.end {
                return Err(self.misplaced(&entry, &room, is_first));
            }
            level.room.start = end;
            if entry.run > 0 {
                return self.tile(&entry).map(Some);
            }
            // The entry points to a leaf directory, which covers the ids up to the next entry.
            let below = entry.id..level.directory.next_id().map_or(room.end, |next| next.clamp(end, room.end));
            if clip(below.clone(), self.within).next().is_some() {
                self.follow(&entry, below)?;
            }
        }
        Ok(None)
    }
}

impl Iterator for Walk<'_> {
    type Item = Result<Entry>;

    #[inline(always)]
    fn next(&mut self) -> Option<Result<Entry>> {
        self.advance().transpose()
    }
}
