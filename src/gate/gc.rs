//! `store`: verifies a dataset's objects, counts them, and sweeps those that nothing reaches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::baseline::open::roots_path;
use crate::baseline::roots::Unreadable;
use crate::baseline::{Baseline, Dataset, Revisions, Roots};
use crate::canon::Tile;
use crate::scan::receipts;
use crate::store::{Child, Label, ObjectName, Store};
use crate::support::disk::{self, Access, DRAFT_PREFIX};
use crate::support::error::{At, Error, Result};
use crate::support::pool::Pool;
use crate::tile::EVERYWHERE;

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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Task {
    /// Checks every hash.
    Survey,
    /// Parses every object as well.
    Verify,
    /// Checks every hash, then deletes the garbage.
    Sweep,
}

pub(crate) struct Inventory {
    pub roots: Roots,
    pub by_kind: BTreeMap<&'static str, Usage>,
    pub garbage: Vec<PathBuf>,
    pub garbage_usage: Usage,
    /// Objects that HEAD's `roots` names and HEAD lacks. They may be the only copies, so they are never garbage.
    /// An error if git did not say which they are.
    pub uncommitted: Result<BTreeSet<ObjectName>>,
    pub unrecognised: Vec<PathBuf>,
}

impl Inventory {
    /// Of the objects that the baseline reaches.
    pub fn usage(&self) -> Usage {
        Usage {
            files: self.by_kind.values().map(|usage| usage.files).sum(),
            bytes: self.by_kind.values().map(|usage| usage.bytes).sum(),
        }
    }

    fn add_garbage(&mut self, path: PathBuf) -> Result<()> {
        self.garbage_usage.add(&path)?;
        self.garbage.push(path);
        Ok(())
    }

    fn add_store(&mut self, store: &Path, reachable: &BTreeSet<ObjectName>) -> Result<()> {
        for name in disk::names_in(store)? {
            let path = store.join(&name);
            match ObjectName::parse(&name).filter(|_| path.is_file()) {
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
        let mut drafts = disk::names_in(folder)?.into_iter().filter(|name| name.starts_with(DRAFT_PREFIX));
        drafts.try_for_each(|name| self.add_garbage(folder.join(name)))
    }

    fn sweep(&self, dataset: &Dataset) -> Result<()> {
        if let Err(cause) = &self.uncommitted
            && !self.garbage.is_empty()
        {
            let store = dataset.store();
            let message = format!("{}: nothing was deleted, since HEAD may need any object: {cause}", store.display());
            return Err(Error::could_not_run(message).hint("run `tilegate store gc` again once git can read HEAD"));
        }
        self.garbage.iter().try_for_each(|path| std::fs::remove_file(path).at(path))
    }
}

/// Fails, having deleted nothing, unless the baseline is whole.
pub(crate) fn take_inventory(dataset: &Dataset, task: Task, pool: &Pool) -> Result<Inventory> {
    let access = if task == Task::Sweep { Access::Write } else { Access::Read };
    let _lock = dataset.lock(access, pool)?;
    let (baseline, reachable) = Baseline::open_verified(dataset, pool)?;
    if task == Task::Verify {
        parse_all(&baseline)?;
    }
    let mut inventory = Inventory {
        uncommitted: uncommitted(dataset, &baseline),
        roots: baseline.roots,
        by_kind: BTreeMap::new(),
        garbage: Vec::new(),
        garbage_usage: Usage::default(),
        unrecognised: Vec::new(),
    };
    inventory.add_store(&dataset.store(), &reachable)?;
    inventory.add_drafts(&dataset.corpus())?;
    inventory.add_drafts(&dataset.file("tiles"))?;
    if task == Task::Sweep {
        inventory.sweep(dataset)?;
    }
    Ok(inventory)
}

fn parse_all(baseline: &Baseline) -> Result<()> {
    baseline.side().each_row(EVERYWHERE, |_| Ok(()))?;
    baseline.contract()?;
    baseline.totals()?;
    baseline.receipts(&receipts::spans(&baseline.side().leaves()?))?;
    baseline.roots.format_2().map(|parts| baseline.regions(parts)).transpose()?;
    baseline.policy()?;
    let mut pins = baseline.roots.loose_objects().filter(|name| matches!(name.label, Label::Pin(_)));
    pins.try_for_each(|name| baseline.read(&name, |text| Tile::from_text(text).map(drop)))
}

/// The objects that HEAD's `roots` reaches and that HEAD lacks.
fn uncommitted(dataset: &Dataset, working: &Baseline) -> Result<BTreeSet<ObjectName>> {
    let git = dataset.project.git();
    let head_id = if git.has_repository() { git.head()? } else { None };
    let Some(head_id) = head_id else { return Ok(BTreeSet::new()) };
    let source = Revisions::new(&dataset.project)?.commit(head_id.clone(), "HEAD");
    let head_roots = source.read(&roots_path(&dataset.name))?.map(|bytes| Roots::parse(&bytes));
    if matches!(head_roots, None | Some(Err(Unreadable::Conflicted | Unreadable::Damaged(_)))) {
        return Ok(BTreeSet::new());
    }
    let head = Baseline::open(&source, &dataset.name)?;
    let committed = git.names_in(&head_id, &format!("store/{}", dataset.name))?;
    let committed: BTreeSet<ObjectName> = committed.iter().filter_map(|name| ObjectName::parse(name)).collect();
    let children = |node: &Child| {
        let name = node.name();
        let read = |side: &Baseline| side.read(&name, |text| node.parse_rollup(text));
        match (dataset.store().join(name.to_string()).exists(), committed.contains(&name)) {
            (true, true) => read(working).or_else(|_| read(&head)),
            (true, false) => read(working),
            (false, true) => read(&head),
            (false, false) => Ok(Vec::new()),
        }
    };
    Ok(&head.reachable(children)? - &committed)
}

pub(crate) struct Object {
    pub name: ObjectName,
    pub text: String,
}

/// The one object whose name starts with `start`.
pub(crate) fn cat(datasets: &[Dataset], start: &str) -> Result<Object> {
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
    Ok(Object { name, text })
}
