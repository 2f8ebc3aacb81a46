//! Keeps new objects until they are written to a store.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Mutex;

use tempfile::SpooledTempFile;

use super::{ObjectId, ObjectKind, ObjectName};
use crate::base::support::disk::in_temp;
use crate::base::support::error::Result;
use crate::base::support::pool::locked;

/// When the objects take more bytes than this, they are moved from memory to a temporary file.
const MAX_PENDING_IN_MEMORY: usize = 16 << 20;

/// A set of objects that is kept in memory, or in an unnamed temporary file if it is large. Dropping it leaves no file
/// behind.
pub(crate) struct PendingObjects {
    file: Mutex<SpooledTempFile>,
    /// The position of each object's text in `file`.
    ranges: BTreeMap<ObjectName, Range<u64>>,
}

impl PendingObjects {
    pub fn new() -> Self {
        Self { file: Mutex::new(SpooledTempFile::new(MAX_PENDING_IN_MEMORY)), ranges: BTreeMap::new() }
    }

    /// Adds an object whose name is already known. [`PendingObjects::add`] computes the name.
    pub fn insert(&mut self, name: ObjectName, text: &[u8]) -> Result<()> {
        let file = self.file.get_mut().expect("no holder of the lock panics");
        let at = in_temp(file.seek(SeekFrom::End(0)))?;
        self.ranges.insert(name, at..at + text.len() as u64);
        in_temp(file.write_all(text))
    }

    /// Hashes a text, adds it as an object, and returns its id.
    pub fn add(&mut self, label: ObjectKind, text: &str) -> Result<ObjectId> {
        let id = ObjectId::of(text);
        self.insert(id.named(label), text.as_bytes())?;
        Ok(id)
    }

    pub fn contains(&self, name: &ObjectName) -> bool {
        self.ranges.contains_key(name)
    }

    /// Forgets an object. The space that its text takes is not reused.
    pub fn remove(&mut self, name: &ObjectName) {
        self.ranges.remove(name);
    }

    pub fn get(&self, name: &ObjectName) -> Result<Option<Vec<u8>>> {
        let Some(range) = self.ranges.get(name) else { return Ok(None) };
        let mut file = locked(&self.file);
        let mut text = vec![0; (range.end - range.start) as usize];
        in_temp(file.seek(SeekFrom::Start(range.start)))?;
        in_temp(file.read_exact(&mut text))?;
        Ok(Some(text))
    }

    pub fn names(&self) -> impl Iterator<Item = &ObjectName> + Send {
        self.ranges.keys()
    }
}
