//! `store`: verifies a dataset's objects, counts them, and sweeps those that nothing reaches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use crate::baseline::Revisions;
use crate::baseline::{Baseline, Dataset, Roots};
use crate::canon::Tile;
use crate::store::{Child, Label, ObjectName, Source, Store};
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
    fn add(&mut self, path: &std::path::Path) -> Result<()> {
        self.files = self.files + 1;
        self.bytes = self.bytes + std::fs::symlink_metadata(path).at(path)?.len();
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
    pub uncommitted: BTreeSet<ObjectName>,
    pub unrecognised: Vec<PathBuf>,
}

fn uncommitted(dataset: &Dataset, working: &Baseline) -> Option<BTreeSet<ObjectName>> {
    let source = dataset.project.is_in_git().then(|| Revisions::new(&dataset.project).ok()?.at("HEAD").ok())??;
    let (Source::Commit { id, .. }, Ok(head)) = (&source, Baseline::open(&source, &dataset.name)) else { return None };
    let committed: BTreeSet<String> =
        dataset.project.git().names_in(id, &format!("store/{}", dataset.name)).ok()?.into_iter().collect();
    let children = |node: &Child| {
        Ok([working, &head]
            .iter()
            .find_map(|side| side.read(&node.name(), |text| node.parse_rollup(text)).ok())
            .unwrap_or_default())
    };
    Some(head.reachable(children).ok()?.into_iter().filter(|name| !committed.contains(&name.to_string())).collect())
}

fn parse_all(snapshot: &Baseline) -> Result<()> {
    snapshot.side().each_row(EVERYWHERE, |_| Ok(()))?;
    snapshot.contract()?;
    snapshot.census()?;
    snapshot.policy()?;
    let mut pins = snapshot.roots.loose_objects().filter(|name| matches!(name.label, Label::Pin(_)));
    pins.try_for_each(|name| snapshot.read(&name, |text| Tile::from_text(text).map(drop)))
}

/// Fails, having deleted nothing, unless the baseline is whole.
pub(crate) fn take_inventory(dataset: &Dataset, task: Task, pool: &Pool) -> Result<Inventory> {
    let _lock = dataset.lock(if task == Task::Sweep { Access::Write } else { Access::Read }, pool)?;
    let (snapshot, reachable) = Baseline::open_verified(dataset, pool)?;
    if task == Task::Verify {
        parse_all(&snapshot)?;
    }
    let uncommitted = uncommitted(dataset, &snapshot).unwrap_or_default();
    let mut found = Inventory {
        roots: snapshot.roots,
        by_kind: BTreeMap::new(),
        garbage: Vec::new(),
        garbage_usage: Usage::default(),
        uncommitted,
        unrecognised: Vec::new(),
    };
    for folder in [dataset.store(), dataset.corpus(), dataset.file("tiles")] {
        let in_store = folder == dataset.store();
        for name in disk::names_in(&folder)? {
            let path = folder.join(&name);
            match ObjectName::parse(&name).filter(|_| in_store && path.is_file()) {
                Some(object) if reachable.contains(&object) => {
                    found.by_kind.entry(object.label.kind()).or_default().add(&path)?
                }
                Some(object) if found.uncommitted.contains(&object) => {}
                None if !name.starts_with(DRAFT_PREFIX) => found.unrecognised.extend(in_store.then_some(path)),
                _ => {
                    found.garbage_usage.add(&path)?;
                    found.garbage.push(path);
                }
            }
        }
    }
    if task == Task::Sweep {
        found.garbage.iter().try_for_each(|path| std::fs::remove_file(path).at(path))?;
    }
    Ok(found)
}

/// The name and text of the one object whose name starts with `start`.
pub(crate) fn cat(datasets: &[Dataset], start: &str) -> Result<(ObjectName, String)> {
    let mut found = Vec::new();
    for dataset in datasets {
        let names =
            disk::names_in(&dataset.store())?.into_iter().filter(|name| name.starts_with(&start.to_lowercase()));
        found.extend(names.filter_map(|name| ObjectName::parse(&name)).map(|name| (name, dataset)));
    }
    match found.iter().unique_by(|(name, _)| name.id).collect::<Vec<_>>()[..] {
        [(name, dataset)] => Ok((*name, Store::new(dataset.project.source(), &dataset.name).text(name)?)),
        [] => Err(Error::refused(format!("no object's id starts with {start}"))),
        ref several => {
            Err(Error::refused(format!("the ids of {} objects start with {start}", several.len()))
                .hint("give more digits"))
        }
    }
}
