//! `store` verifies a dataset's objects, counts them, and deletes the garbage.
//!
//! Garbage is an object that the baseline does not refer to, or a *draft* (a temporary file) that a killed process
//! left behind.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::support::disk::{self, Access, DRAFT_PREFIX};
use crate::base::support::error::{At, Error, Result};
use crate::base::support::pool::Pool;
use crate::base::support::remedy::Remedy;
use crate::base::tile::EVERYWHERE;
use crate::gate::baseline::ignored::{self, Ignored};
use crate::gate::baseline::uncommitted::Uncommitted;
use crate::gate::baseline::{Baseline, Dataset, Project, Roots};
use crate::snapshot::canon::CanonicalTile;
use crate::snapshot::scan::receipts;
use crate::snapshot::store::{ObjectKind, ObjectName, Store};

/// A number of files, and their total size.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Usage {
    pub files: u64,
    pub bytes: u64,
}

impl Usage {
    fn add(&mut self, path: &Path) -> Result<()> {
        self.files += 1;
        self.bytes += std::fs::symlink_metadata(path).at(path)?.len();
        Ok(())
    }
}

/// What to do while taking an inventory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Task {
    /// Checks every hash.
    Survey,
    /// Parses every object as well.
    Verify,
    /// Checks every hash, then deletes the garbage.
    Sweep,
}

/// Whether an inventory includes the drafts that lie directly in `corpus/` and `store/`, which belong to no dataset.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SharedDrafts {
    Include,
    Skip,
}

/// What a dataset's folders contain.
pub(crate) struct Inventory {
    pub roots: Roots,
    /// The objects that the baseline refers to, counted by their kind.
    pub by_kind: BTreeMap<&'static str, Usage>,
    pub garbage: Vec<PathBuf>,
    pub garbage_usage: Usage,
    /// The objects that git needs and lacks. They are never garbage. It is an error if git could not list them.
    pub uncommitted: Result<Uncommitted>,
    /// The rules that make git ignore files of the baseline. It is an error if git could not list them.
    pub ignored: Result<Vec<Ignored>>,
    /// The files in the dataset's store that are neither objects nor drafts. They are never deleted.
    pub unrecognised: Vec<PathBuf>,
}

impl Inventory {
    /// Returns the total size of the objects that the baseline refers to.
    pub fn usage(&self) -> Usage {
        Usage {
            files: self.by_kind.values().map(|usage| usage.files).sum(),
            bytes: self.by_kind.values().map(|usage| usage.bytes).sum(),
        }
    }

    /// Whether git ignores any file of the baseline, and so would not commit all of it.
    pub fn is_partly_ignored(&self) -> bool {
        self.ignored.as_ref().is_ok_and(|rules| !rules.is_empty())
    }

    fn add_garbage(&mut self, path: PathBuf) -> Result<()> {
        self.garbage_usage.add(&path)?;
        self.garbage.push(path);
        Ok(())
    }

    /// Sorts the files in a dataset's store into objects in use, garbage and unrecognised files.
    fn add_store(&mut self, store: &Path, names: &[String], reachable: &BTreeSet<ObjectName>) -> Result<()> {
        for name in names {
            let path = store.join(name);
            // A folder is never an object, whatever its name is.
            let object = match ObjectName::parse(name) {
                Some(object) if path.is_file() => Some(object),
                _ => None,
            };
            match object {
                Some(object) if reachable.contains(&object) => {
                    self.by_kind.entry(object.label.kind()).or_default().add(&path)?;
                }
                Some(object) if self.uncommitted.as_ref().is_ok_and(|objects| objects.contains(&object)) => {}
                None if !name.starts_with(DRAFT_PREFIX) => self.unrecognised.push(path),
                _ => self.add_garbage(path)?,
            }
        }
        Ok(())
    }

    fn add_drafts(&mut self, folder: &Path) -> Result<()> {
        disk::drafts_in(folder)?.into_iter().try_for_each(|path| self.add_garbage(path))
    }

    /// Adds the drafts in the folders that all datasets share. A live process has a folder's lock while it writes a
    /// draft there, so any draft that is seen under that lock was left by a killed process.
    fn add_shared_drafts(&mut self, project: &Project, pool: &Pool) -> Result<()> {
        for folder in [project.path("corpus"), project.path("store")] {
            let _lock = disk::lock(&folder, Access::Read, pool)?;
            self.add_drafts(&folder)?;
        }
        Ok(())
    }

    /// Deletes the garbage. It deletes nothing if git could not say which objects it still needs.
    fn sweep(&self, dataset: &Dataset) -> Result<()> {
        if let Err(cause) = &self.uncommitted
            && !self.garbage.is_empty()
        {
            let store = dataset.store();
            let message = format!(
                "{}: nothing was deleted, since a commit or a stash may need any object: {cause}",
                store.display()
            );
            return Err(Error::could_not_run(message).advise("once git can read the repository, run", Remedy::Gc));
        }
        // A file may be gone already, because the gc of another dataset may have deleted a shared draft.
        self.garbage.iter().try_for_each(|path| disk::remove_if_present(path))
    }
}

/// Takes an inventory of each dataset. The drafts directly in `corpus/` and `store/` count as garbage of the first
/// dataset whose inventory succeeds.
pub(crate) fn take_inventories(datasets: &[Dataset], task: Task, pool: &Pool) -> Vec<Result<Inventory>> {
    let mut inventories: Vec<Result<Inventory>> = Vec::new();
    for dataset in datasets {
        let shared_drafts =
            if inventories.iter().all(Result::is_err) { SharedDrafts::Include } else { SharedDrafts::Skip };
        inventories.push(take_inventory(dataset, task, shared_drafts, pool));
    }
    inventories
}

/// Deletes a dataset's garbage, and returns how much it deleted.
pub(super) fn sweep(dataset: &Dataset, pool: &Pool) -> Result<Usage> {
    take_inventory(dataset, Task::Sweep, SharedDrafts::Include, pool).map(|inventory| inventory.garbage_usage)
}

/// Runs `task` on one dataset. If the baseline is missing or damaged, it fails and deletes nothing.
pub(super) fn take_inventory(
    dataset: &Dataset,
    task: Task,
    shared_drafts: SharedDrafts,
    pool: &Pool,
) -> Result<Inventory> {
    dataset.require_valid_name()?;
    let access = if task == Task::Sweep { Access::Write } else { Access::Read };
    let _lock = dataset.lock(access, pool)?;
    let (baseline, reachable) = Baseline::open_verified(dataset, pool)?;
    if task == Task::Verify {
        parse_all(&baseline)?;
    }
    let names = disk::names_in(&dataset.store())?;
    let present: BTreeSet<ObjectName> = names.iter().filter_map(|name| ObjectName::parse(name)).collect();
    let mut inventory = Inventory {
        uncommitted: Uncommitted::find(dataset, &(&present - &reachable)),
        ignored: ignored::find(dataset),
        roots: baseline.roots,
        by_kind: BTreeMap::new(),
        garbage: Vec::new(),
        garbage_usage: Usage::default(),
        unrecognised: Vec::new(),
    };
    inventory.add_store(&dataset.store(), &names, &reachable)?;
    inventory.add_drafts(&dataset.corpus())?;
    inventory.add_drafts(&dataset.file("tiles"))?;
    if shared_drafts == SharedDrafts::Include {
        inventory.add_shared_drafts(&dataset.project, pool)?;
    }
    if task == Task::Sweep {
        inventory.sweep(dataset)?;
    }
    Ok(inventory)
}

/// Parses the objects of a baseline. This finds an object that matches its hash, but is not well-formed.
fn parse_all(baseline: &Baseline) -> Result<()> {
    baseline.side().each_row(EVERYWHERE, |_| Ok(()))?;
    baseline.contract()?;
    baseline.totals()?;
    baseline.receipts(&receipts::spans(&baseline.side().leaves()?))?;
    baseline.regions()?;
    baseline.recorded_map()?;
    baseline.sizes()?;
    baseline.policy()?;
    let mut pins = baseline.roots.loose_objects().filter(|name| matches!(name.label, ObjectKind::Pin(_)));
    pins.try_for_each(|name| baseline.read(&name, |text| CanonicalTile::from_text(text).map(drop)))
}

pub(crate) struct StoredObject {
    pub name: ObjectName,
    pub text: String,
}

/// Returns the one object whose name starts with `start`.
pub(crate) fn cat(datasets: &[Dataset], start: &str) -> Result<StoredObject> {
    let lower_case = start.to_lowercase();
    let mut found = BTreeMap::new();
    for dataset in datasets {
        let names = disk::names_in(&dataset.store())?;
        for name in names.iter().filter(|name| name.starts_with(&lower_case)).flat_map(|name| ObjectName::parse(name)) {
            found.entry(name.id).or_insert((name, dataset));
        }
    }
    if found.len() > 1 {
        let ambiguous = Error::refused(format!("the ids of {} objects start with {start}", found.len()));
        return Err(ambiguous.hint("give more digits"));
    }
    let Some((name, dataset)) = found.into_values().next() else {
        return Err(Error::refused(format!("no object's id starts with {start}")));
    };
    let text = Store::new(dataset.project.source(), &dataset.name).text(&name)?;
    Ok(StoredObject { name, text })
}
