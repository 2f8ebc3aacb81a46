//! The cache folder: a few slots, each a database with a lock and a seal.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use crate::canon::Hash;
use crate::support::disk::names_in;

const MAX_SLOTS: usize = 8;
const MAX_SLOT_BYTES: u64 = 128 << 20;

fn files(folder: &Path) -> impl Iterator<Item = walkdir::DirEntry> + use<> {
    WalkDir::new(folder).sort_by_file_name().into_iter().flatten().filter(|entry| entry.file_type().is_file())
}

fn size(folder: &Path) -> u64 {
    files(folder).filter_map(|entry| entry.metadata().ok()).map(|found| found.len()).sum()
}

fn try_lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|handle| handle.try_lock().is_ok())
}

/// A locked slot. sled can panic on damaged files, so it is given only those that were sealed when it last closed.
pub(super) struct Slot {
    folder: PathBuf,
    _lock: File,
}

impl Slot {
    pub fn take(shelf: &Path, executable: Hash, scope: Hash) -> Option<Self> {
        let folder = shelf.join(format!("{executable}-{scope}"));
        if !folder.exists() {
            fs::create_dir_all(&folder).ok()?;
            trim(shelf, None);
        }
        let lock = try_lock(&folder)?;
        let database = folder.join("sled");
        let seal = folder.join("seal");
        let sealed = fs::read_to_string(&seal).is_ok_and(|recorded| Some(recorded) == contents(&database));
        if database.exists() && (!sealed || size(&database) > MAX_SLOT_BYTES) {
            fs::remove_dir_all(&database).ok()?;
        }
        Some(Self { folder, _lock: lock })
    }

    pub fn database(&self) -> PathBuf {
        self.folder.join("sled")
    }
}

fn contents(database: &Path) -> Option<String> {
    files(database).map(|file| Hash::of_file(file.path()).ok().map(|(_, hash)| format!("{hash}\n"))).collect()
}

impl Drop for Slot {
    fn drop(&mut self) {
        let _ = fs::write(self.folder.join("seal"), contents(&self.database()).unwrap_or_default());
    }
}

/// Deletes the slots used least lately, and those of any executable but `keep`. Other files are left alone.
pub(super) fn trim(shelf: &Path, keep: Option<Hash>) -> u64 {
    let slot = |name: String| {
        let (executable, _scope): (Hash, Hash) =
            name.split('-').map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?.into_iter().collect_tuple()?;
        let folder = shelf.join(name);
        let used = fs::metadata(folder.join("seal")).or_else(|_| fs::metadata(&folder)).ok()?.modified().ok()?;
        Some((Reverse(used), executable, folder))
    };
    let slots = names_in(shelf).unwrap_or_default().into_iter().filter_map(slot).sorted().enumerate();
    let unwanted =
        slots.filter(|(rank, (_, executable, _))| *rank >= MAX_SLOTS || keep.is_some_and(|keep| keep != *executable));
    let delete = |folder: &Path| {
        let _lock = try_lock(folder)?;
        let freed = size(folder);
        fs::remove_dir_all(folder).ok().map(|()| freed)
    };
    unwanted.filter_map(|(_, (_, _, folder))| delete(&folder)).sum()
}
