//! Writes a baseline in the order that keeps it whole: objects, then `roots`, then the review copies.
//!
//! Until `roots` is renamed, nothing that the old baseline reaches has changed. After it, a copy can only be stale.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Baseline, Dataset, review_copies};
use crate::base::support::disk::{self, ClosedDraft, Draft};
use crate::base::support::error::{At, Result};
use crate::base::support::pool::Pool;
use crate::base::support::text::lossy;
use crate::base::support::{interrupt, platform};
use crate::snapshot::store::ObjectName;

const CORPUS_FILES: [&str; 3] = ["*/roots", "*/contract.json", "*/tiles/*.svg"];
/// By kind, since a project may keep files of its own under `store/`.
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

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Written {
    pub objects_written: u64,
    pub objects_reused: u64,
    pub roots_changed: bool,
    pub copies_written: u64,
    pub copies_removed: u64,
}

/// What must happen to the review copies once `roots` has moved.
#[derive(Default)]
struct CopyUpdates {
    drafts: Vec<ClosedDraft>,
    orphans: Vec<PathBuf>,
}

/// The caller holds the dataset's write lock.
pub(crate) fn publish(dataset: &Dataset, baseline: &Baseline, pool: &Pool) -> Result<Written> {
    let corpus_rules = CORPUS_FILES.map(|files| format!("{files} text eol=lf"));
    add_attributes(&dataset.project.path("corpus"), &corpus_rules, pool)?;
    let store_rules = OBJECTS.map(|label| format!("*/*.{label} text eol=lf -merge linguist-generated"));
    add_attributes(&dataset.project.path("store"), &store_rules, pool)?;

    let mut written = write_objects(&dataset.store(), baseline, pool)?;
    // Every copy is drafted before `roots` moves, so a full disk leaves the old baseline fresh as well as whole.
    let copies = draft_copies(dataset, baseline, pool)?;
    written.copies_written = copies.drafts.len() as u64;
    written.copies_removed = copies.orphans.len() as u64;

    let _hold = interrupt::hold();
    written.roots_changed = disk::ensure(&dataset.file("roots"), baseline.roots.to_text().as_bytes())?;
    platform::sync_folder(&dataset.corpus()).at(&dataset.corpus())?;
    // Orphans go first: where names ignore case, an orphan and a new copy can be one file.
    for path in &copies.orphans {
        std::fs::remove_file(path).at(path)?;
    }
    copies.drafts.into_iter().try_for_each(ClosedDraft::publish)?;
    Ok(written)
}

/// Without these, `core.autocrlf` breaks hashes and a merge writes mixed content into hash-named files.
fn add_attributes(folder: &Path, rules: &[String], pool: &Pool) -> Result<()> {
    // Every dataset shares the file, and gc must not take its draft for one that a killed process left.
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

fn write_objects(store: &Path, baseline: &Baseline, pool: &Pool) -> Result<Written> {
    let mut written = Written::default();
    let write = |(): &mut (), name: &ObjectName| {
        let text = baseline.text(name)?;
        disk::ensure(&store.join(name.to_string()), text.as_bytes())
    };
    let count = |was_written: bool| {
        written.objects_written += u64::from(was_written);
        written.objects_reused += u64::from(!was_written);
        Ok(())
    };
    pool.for_disk().map_in_order(baseline.pending.names().map(Ok), || (), write, count)?;
    platform::sync_folder(store).at(store)?;
    Ok(written)
}

fn draft_copies(dataset: &Dataset, baseline: &Baseline, pool: &Pool) -> Result<CopyUpdates> {
    let mut updates = CopyUpdates::default();
    let mut wanted = Vec::new();
    for (path, object) in review_copies(dataset, &baseline.roots)? {
        match object {
            Some(object) => wanted.push((path, object)),
            None => updates.orphans.push(path),
        }
    }
    let draft = |(): &mut (), (path, object): (PathBuf, ObjectName)| {
        Draft::unless_equal(&path, baseline.text(&object)?.as_bytes())
    };
    let keep = |draft: Option<ClosedDraft>| {
        updates.drafts.extend(draft);
        Ok(())
    };
    pool.map_in_order(wanted.into_iter().map(Ok), || (), draft, keep)?;
    Ok(updates)
}
