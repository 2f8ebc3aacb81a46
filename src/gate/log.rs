//! `log`: the commits that rotated a baseline, and what each changed.

use crate::baseline::open::roots_path;
use crate::baseline::{Baseline, Dataset, Revisions};
use crate::store::{Changes, ZoomChanges};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::git::Commit;
use crate::tile::{Address, EVERYWHERE};

pub(crate) struct Rotation {
    pub commit: Commit,
    /// What it changed against its first parent, or why that is not known.
    pub changes: Result<ZoomChanges, String>,
}

pub(crate) struct Log {
    pub rotations: Vec<Rotation>,
    /// Older commits that touched `roots` and were not looked at.
    pub left_out: u64,
    pub shallow: bool,
}

fn changes_in(revisions: &Revisions, dataset: &str, commit: &Commit, tile: Option<Address>) -> Result<ZoomChanges> {
    let at = |id: &String| revisions.commit(id.clone(), &id[..10]);
    let new = Baseline::open(&at(&commit.id), dataset)?;
    let mut parent = commit.parent.as_ref().map(at);
    if parent.as_ref().map(|parent| parent.read(&roots_path(dataset))).transpose()?.flatten().is_none() {
        parent = None;
    }
    let within = tile.map_or(EVERYWHERE.to_vec(), |tile| vec![tile.ids()]);
    let mut changes = Changes::new(0);
    match parent.map(|parent| Baseline::open(&parent, dataset)).transpose()? {
        Some(old) if old.roots.policy != new.roots.policy => {
            return Err(Error::baseline("the policy changed, so tiles cannot be compared"));
        }
        Some(old) if old.roots.root == new.roots.root => {}
        Some(old) => old.side().changes_to(new.side(), &within, |mut change| {
            change.ids = tile.map_or(change.ids, Address::ids);
            changes.add(change);
        })?,
        None if tile.is_none() => changes.totals.added = new.roots.trees.tiles(),
        None => new.side().each_row(&within, |row| {
            *if row.bucket.is_some() { &mut changes.totals.buckets } else { &mut changes.totals.added } = 1;
            Ok(())
        })?,
    }
    Ok(changes.totals)
}

/// The commits that changed a dataset's `roots`, newest first; with `tile`, those that changed it, or may have.
pub(crate) fn log(dataset: &Dataset, tile: Option<Address>, limit: usize) -> Result<Log> {
    let revisions = Revisions::new(&dataset.project)?;
    let commits = if revisions.git.resolve("HEAD").is_ok() {
        revisions.git.history(&roots_path(&dataset.name))?
    } else {
        Vec::new()
    };
    if commits.is_empty() {
        return Err(Error::baseline(format!("{}: no commit holds this baseline", dataset.file("roots").display())));
    }
    let mut commits = commits.into_iter();
    let mut rotations = Vec::new();
    while rotations.len() < limit
        && let Some(commit) = commits.next()
    {
        // A merge that kept its first parent's baseline rotated nothing.
        let roots = |id: &String| revisions.commit(id.clone(), id).read(&roots_path(&dataset.name));
        if commit.parent.as_ref().map(roots).transpose()? == Some(roots(&commit.id)?) {
            continue;
        }
        match changes_in(&revisions, &dataset.name, &commit, tile) {
            Ok(changes) if tile.is_some() && changes == ZoomChanges::default() => {}
            Err(error) if error.kind() != ErrorKind::Baseline => return Err(error),
            changes => rotations.push(Rotation { commit, changes: changes.map_err(|error| error.to_string()) }),
        }
    }
    Ok(Log { rotations, left_out: commits.len() as u64, shallow: revisions.git.is_shallow() })
}
