//! Finds the objects that are needed by a `roots` in git, but were not committed with it.
//!
//! `git stash` and `git commit -a` take `roots` and leave out the new objects, which are untracked. The files in the
//! working tree may then be the only copies, so gc must not delete them.

use std::collections::BTreeSet;

use serde::Serialize;

use super::open::roots_path;
use super::roots::Unreadable;
use super::{Baseline, Dataset, Revisions, Roots};
use crate::base::support::error::{ErrorKind, Result};
use crate::base::support::git::Snapshot;
use crate::snapshot::store::{Child, ObjectName, Store};

type Objects = BTreeSet<ObjectName>;

#[derive(Default)]
pub(crate) struct Uncommitted {
    /// The objects that HEAD needs and lacks, whether or not they are in the working tree.
    pub of_head: Objects,
    /// The other objects to keep, grouped by what needs them.
    pub kept: Vec<KeptObjects>,
}

/// Objects that would be garbage if a stash, a branch, an earlier commit or the index did not need them.
#[derive(Serialize)]
pub(crate) struct KeptObjects {
    /// The name of the stash, branch, commit or index that needs the objects.
    pub needed_by: String,
    pub objects: Objects,
    /// Whether an earlier commit needs them. A branch can still commit them, but an earlier commit cannot change.
    #[serde(skip)]
    pub is_history: bool,
}

impl Uncommitted {
    /// Finds the objects to keep. `unreached` are the objects in the working tree that its own baseline does not use.
    pub fn find(dataset: &Dataset, unreached: &Objects) -> Result<Self> {
        if !dataset.project.git().has_repository() {
            return Ok(Self::default());
        }
        let history = DatasetHistory { dataset, revisions: Revisions::new(&dataset.project)? };
        let head = history.revisions.git.head()?.map(|id| Snapshot::new("HEAD", &id));
        let of_head = match &head {
            Some(head) => history.lacking(head)?,
            None => Objects::new(),
        };
        let mut garbage = unreached - &of_head;
        if garbage.is_empty() {
            return Ok(Self { of_head, kept: Vec::new() });
        }
        let git = &history.revisions.git;
        let in_head = match &head {
            Some(head) => history.stored_in(head)?,
            None => Objects::new(),
        };
        let mut kept = history.take_needed(git.snapshots()?, &mut garbage, &in_head)?;
        // Git already has a copy of every object in HEAD, so the history is read only for the other objects.
        // An ordinary rotation leaves none of those.
        let mut only_copies = &garbage - &in_head;
        if !only_copies.is_empty() {
            let rotations = git.snapshots_of_file(&roots_path(&dataset.name))?;
            let needed = history.take_needed(rotations, &mut only_copies, &in_head)?;
            kept.extend(needed.into_iter().map(|kept| KeptObjects { is_history: true, ..kept }));
        }
        Ok(Self { of_head, kept })
    }

    pub fn contains(&self, object: &ObjectName) -> bool {
        self.of_head.contains(object) || self.kept.iter().any(|kept| kept.objects.contains(object))
    }
}

struct DatasetHistory<'a> {
    dataset: &'a Dataset,
    revisions: Revisions,
}

impl DatasetHistory<'_> {
    /// Takes out of `garbage` the objects that the snapshots need. `in_head` has the objects that HEAD contains.
    fn take_needed(
        &self,
        snapshots: Vec<Snapshot>,
        garbage: &mut Objects,
        in_head: &Objects,
    ) -> Result<Vec<KeptObjects>> {
        let mut kept = Vec::new();
        for snapshot in snapshots {
            if garbage.is_empty() {
                break;
            }
            let objects = match self.lacking(&snapshot) {
                Ok(lacking) => &*garbage & &lacking,
                // The snapshot's baseline is of a newer format, or in LFS. It may need any object, so only the objects
                // that HEAD has a copy of may be deleted.
                Err(error) if error.kind() == ErrorKind::Baseline => &*garbage - in_head,
                Err(error) => return Err(error),
            };
            if !objects.is_empty() {
                garbage.retain(|object| !objects.contains(object));
                kept.push(KeptObjects { needed_by: snapshot.name, objects, is_history: false });
            }
        }
        Ok(kept)
    }

    fn objects_in(&self, commit: &str) -> Result<Objects> {
        let names = self.revisions.git.names_in(commit, &format!("store/{}", self.dataset.name))?;
        Ok(names.iter().filter_map(|name| ObjectName::parse(name)).collect())
    }

    fn stored_in(&self, snapshot: &Snapshot) -> Result<Objects> {
        self.objects_in(&snapshot.commit)
    }

    /// Returns the objects that a snapshot's `roots` refers to, and that checking out the snapshot would not restore.
    fn lacking(&self, snapshot: &Snapshot) -> Result<Objects> {
        let dataset = self.dataset;
        let source = self.revisions.commit(snapshot.commit.clone(), &snapshot.name);
        let roots = source.read(&roots_path(&dataset.name))?.map(|bytes| Roots::parse(&bytes));
        if matches!(roots, None | Some(Err(Unreadable::Conflicted | Unreadable::Damaged(_)))) {
            return Ok(Objects::new());
        }
        let in_git = Baseline::open(&source, &dataset.name)?;
        let working = Store::new(dataset.project.source(), &dataset.name);
        let stored = self.stored_in(snapshot)?;
        let reachable = in_git.reachable(|node| {
            let name = node.name();
            let is_on_disk = dataset.store().join(name.to_string()).exists();
            // The tree may be split between git and the working tree, so each rollup is read from wherever it is.
            match (is_on_disk, stored.contains(&name)) {
                (true, true) => children_in(&working, node).or_else(|_| children_in(&in_git.store, node)),
                (true, false) => children_in(&working, node),
                (false, true) => children_in(&in_git.store, node),
                (false, false) => Ok(Vec::new()),
            }
        })?;
        let lacking = &reachable - &stored;
        match &snapshot.untracked {
            // A stash keeps its untracked files in a commit of their own.
            Some(commit) => Ok(&lacking - &self.objects_in(commit)?),
            None => Ok(lacking),
        }
    }
}

fn children_in(store: &Store, rollup: &Child) -> Result<Vec<Child>> {
    store.read(&rollup.name(), |text| rollup.parse_rollup(text))
}
