//! Writes a baseline in the order that keeps it whole: objects, then `roots`, then the review copies.
//!
//! Until `roots` is renamed, nothing that the old baseline reaches has changed. After it, a copy can only be stale.

use std::path::Path;

use serde::Serialize;

use super::review_copies;
use super::{Baseline, Dataset};
use crate::store::ObjectName;
use crate::support::error::{At, Result};
use crate::support::pool::Pool;
use crate::support::text::lossy;
use crate::support::{disk, interrupt};

const CORPUS_FILES: [&str; 3] = ["*/roots", "*/contract.json", "*/tiles/*.svg"];
/// By kind, since a project may keep files of its own under `store/`.
const OBJECTS: [&str; 7] = ["leaf-z*", "rollup-z*", "census", "contract", "policy", "pin-z*", "svg-z*"];

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Written {
    pub objects_written: u64,
    pub objects_reused: u64,
    pub roots_changed: bool,
    pub copies_written: u64,
    pub copies_removed: u64,
}

/// Without these, `core.autocrlf` breaks hashes and a merge writes mixed content into hash-named files.
fn add_attributes(folder: &Path, lines: &[String]) -> Result<()> {
    let path = folder.join(".gitattributes");
    let mut bytes = disk::read_optional(&path)?.unwrap_or_default();
    let present = lossy(&bytes);
    for line in lines.iter().filter(|line| !present.lines().any(|known| known == **line)) {
        bytes.extend(bytes.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
        bytes.extend(format!("{line}\n").bytes());
    }
    disk::ensure(&path, &bytes).map(drop)
}

/// The caller holds the dataset's write lock.
pub(crate) fn publish(dataset: &Dataset, snapshot: &Baseline, pool: &Pool) -> Result<Written> {
    let store = dataset.store();
    let mut written = Written::default();
    add_attributes(&dataset.project.path("corpus"), &CORPUS_FILES.map(|files| format!("{files} text eol=lf")))?;
    add_attributes(
        &dataset.project.path("store"),
        &OBJECTS.map(|label| format!("*/*.{label} text eol=lf -merge linguist-generated")),
    )?;
    let ensure =
        |(): &mut (), name: &ObjectName| disk::ensure(&store.join(name.to_string()), snapshot.text(name)?.as_bytes());
    pool.map_in_order(
        snapshot.pending.names().map(Ok),
        || (),
        ensure,
        |wrote| {
            *if wrote { &mut written.objects_written } else { &mut written.objects_reused } += 1;
            Ok(())
        },
    )?;
    disk::sync_folder(&store)?;

    // Every copy is drafted before `roots` moves, so a full disk leaves the old baseline fresh as well as whole.
    let mut drafts = Vec::new();
    let mut orphans = Vec::new();
    for (path, object) in review_copies(dataset, &snapshot.roots)? {
        match object.map(|object| snapshot.text(&object)).transpose()? {
            Some(text) => drafts.extend(disk::Draft::unless_equal(&path, text.as_bytes())?),
            None => orphans.push(path),
        }
    }
    let _hold = interrupt::hold();
    written.roots_changed = disk::ensure(&dataset.file("roots"), snapshot.roots.to_text().as_bytes())?;
    disk::sync_folder(&dataset.corpus())?;
    written.copies_written = drafts.len() as u64;
    written.copies_removed = orphans.len() as u64;
    drafts.into_iter().try_for_each(disk::Draft::publish)?;
    orphans.iter().try_for_each(|path| std::fs::remove_file(path).at(path))?;
    Ok(written)
}
