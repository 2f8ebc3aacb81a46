//! Writes a baseline in a safe order: first the objects, then `roots`, and last the readable copies.
//!
//! The *readable copies* are `contract.json` and the pictures in `tiles/`. They repeat some objects under names that a
//! reviewer can read.
//!
//! Until `roots` is replaced, no object of the old baseline has changed. If the run stops after that, the new baseline
//! is complete, and at worst a copy is out of date.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Baseline, Dataset, Roots};
use crate::base::support::disk::{self, ClosedDraft, DraftFile};
use crate::base::support::error::{At, Result};
use crate::base::support::pool::Pool;
use crate::base::support::text::lossy;
use crate::base::support::{interrupt, platform};
use crate::snapshot::store::{ObjectKind, ObjectName};

/// The patterns of the files that tilegate writes under `corpus/`, for `.gitattributes`.
const CORPUS_FILES: [&str; 3] = ["*/roots", "*/contract.json", "*/tiles/*.svg"];
/// The patterns of the objects' labels. Each kind is listed, since a project may keep files of its own under `store/`.
const OBJECTS: [&str; 13] = [
    "leaf-z*",
    "rollup-z*",
    "census",
    "contract",
    "policy",
    "pin-z*",
    "svg-z*",
    "census-z*",
    "regions",
    "receipts",
    "sizes",
    "mapstyle",
    "drawn-z*",
];

/// What [`publish`] changed on the disk.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Written {
    pub objects_written: u64,
    /// The number of pending objects whose files were there already, with the right content.
    pub objects_reused: u64,
    pub roots_changed: bool,
    pub copies_written: u64,
    pub copies_removed: u64,
}

/// The changes to make to the readable copies after `roots` has been replaced.
#[derive(Default)]
struct CopyUpdates {
    /// The temporary files that will replace the copies.
    drafts: Vec<ClosedDraft>,
    /// The pictures that the new baseline no longer has.
    orphans: Vec<PathBuf>,
}

/// Returns the path of each readable copy, with the object that it must equal. The object is `None` for an SVG file
/// that exists and should not.
pub(crate) fn readable_copies(dataset: &Dataset, roots: &Roots) -> Result<BTreeMap<PathBuf, Option<ObjectName>>> {
    let folder = dataset.file("tiles");
    let mut copies = BTreeMap::new();
    for name in disk::names_in(&folder)?.into_iter().filter(|name| name.ends_with(".svg")) {
        copies.insert(folder.join(name), None);
    }
    for (spec, id) in &roots.pictures.svgs {
        copies.insert(folder.join(spec.file_name()), Some(id.named(ObjectKind::Svg(spec.tile))));
    }
    copies.insert(dataset.file("contract.json"), Some(roots.contract.named(ObjectKind::Contract)));
    Ok(copies)
}

/// Stores a baseline. The caller must hold the dataset's write lock.
pub(crate) fn publish(dataset: &Dataset, baseline: &Baseline, pool: &Pool) -> Result<Written> {
    let corpus_rules = CORPUS_FILES.map(|files| format!("{files} text eol=lf"));
    add_attributes(&dataset.project.path("corpus"), &corpus_rules, pool)?;
    let store_rules = OBJECTS.map(|label| format!("*/*.{label} text eol=lf -merge linguist-generated"));
    add_attributes(&dataset.project.path("store"), &store_rules, pool)?;

    let mut written = write_objects(&dataset.store(), baseline, pool)?;
    // Every copy is written to a temporary file before `roots` is replaced. So a full disk leaves the old baseline
    // intact, and its copies up to date.
    let copies = draft_copies(dataset, baseline, pool)?;
    written.copies_written = copies.drafts.len() as u64;
    written.copies_removed = copies.orphans.len() as u64;

    // An interrupt has to wait from here on, so that `roots` and the copies change together.
    let _hold = interrupt::hold();
    written.roots_changed = disk::ensure(&dataset.file("roots"), baseline.roots.to_text().as_bytes())?;
    platform::sync_folder(&dataset.corpus()).at(&dataset.corpus())?;
    // Orphans are deleted first. On a file system that ignores case, an orphan and a new copy can be the same file.
    for path in &copies.orphans {
        std::fs::remove_file(path).at(path)?;
    }
    copies.drafts.into_iter().try_for_each(ClosedDraft::publish)?;
    Ok(written)
}

/// Adds the missing rules to a folder's `.gitattributes`. Without them, `core.autocrlf` would break the hashes, and a
/// merge would write mixed content into files that are named by their hash.
fn add_attributes(folder: &Path, rules: &[String], pool: &Pool) -> Result<()> {
    // Every dataset shares the file. The lock also keeps gc from deleting the temporary file while it is written.
    let _lock = disk::lock_created(folder, pool)?;
    let path = folder.join(".gitattributes");
    let mut bytes = disk::read_optional(&path)?.unwrap_or_default();
    let present = lossy(&bytes);
    for rule in rules.iter().filter(|rule| !present.lines().any(|line| line == **rule)) {
        if !bytes.is_empty() && !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        bytes.extend(format!("{rule}\n").bytes());
    }
    disk::ensure(&path, &bytes).map(drop)
}

/// Writes each pending object whose file is missing or has different content.
fn write_objects(store: &Path, baseline: &Baseline, pool: &Pool) -> Result<Written> {
    let mut written = Written::default();
    pool.for_disk().map_in_order(
        baseline.pending.names().map(Ok),
        || (),
        |(), name: &ObjectName| {
            let text = baseline.text(name)?;
            disk::ensure(&store.join(name.to_string()), text.as_bytes())
        },
        |was_written: bool| {
            written.objects_written += u64::from(was_written);
            written.objects_reused += u64::from(!was_written);
            Ok(())
        },
    )?;
    platform::sync_folder(store).at(store)?;
    Ok(written)
}

/// Writes a temporary file for each readable copy that has to change, and lists the copies to delete.
fn draft_copies(dataset: &Dataset, baseline: &Baseline, pool: &Pool) -> Result<CopyUpdates> {
    let mut updates = CopyUpdates::default();
    let mut wanted = Vec::new();
    for (path, object) in readable_copies(dataset, &baseline.roots)? {
        match object {
            Some(object) => wanted.push((path, object)),
            None => updates.orphans.push(path),
        }
    }
    pool.map_in_order(
        wanted.into_iter().map(Ok),
        || (),
        |(), (path, object)| DraftFile::unless_equal(&path, baseline.text(&object)?.as_bytes()),
        |draft: Option<ClosedDraft>| {
            updates.drafts.extend(draft);
            Ok(())
        },
    )?;
    Ok(updates)
}
