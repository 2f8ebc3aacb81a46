//! A baseline opened for reading: a stored one, or a candidate whose new objects are still in a spool.

use std::collections::BTreeSet;

use super::roots::Unreadable;
use super::{Contract, Dataset, Roots};
use crate::canon::Policy;
use crate::store::{Census, Child, Label, NodeKind, ObjectName, PendingObjects, Side, Source, Store};
use crate::support::error::{Error, Result};
use crate::support::pool::Pool;

pub(crate) struct Baseline {
    pub roots: Roots,
    pub store: Store,
    pub pending: PendingObjects,
}

pub(crate) fn roots_path(dataset: &str) -> String {
    format!("corpus/{dataset}/roots")
}

pub(crate) fn unreadable(source: &Source, dataset: &str, why: &Unreadable) -> Error {
    let error = Error::baseline(format!("{}: {why}", source.describe(&roots_path(dataset))));
    match why {
        Unreadable::Newer(_) => error.hint("upgrade tilegate"),
        Unreadable::Damaged(_) => with_repair(error, dataset),
        Unreadable::Conflicted => error
            .hint("do not pick a side: resolve the sources, build the merged code, then run")
            .hint(format!("  tilegate bless --rotate --dataset {dataset} ARCHIVE"))
            .hint("  tilegate store gc")
            .hint("  git add -A corpus store"),
    }
}

fn with_repair(error: Error, dataset: &str) -> Error {
    error.hint(format!(
        "restore it from git, or write it again with `tilegate bless --rotate --dataset {dataset} ARCHIVE`"
    ))
}

impl Baseline {
    /// Reads `roots`, and no object yet.
    pub fn open(source: &Source, dataset: &str) -> Result<Self> {
        let Some(bytes) = source.read(&roots_path(dataset))? else {
            let missing =
                Error::baseline(format!("{}: the baseline is missing", source.describe(&roots_path(dataset))));
            return Err(missing.hint(format!("make one with `tilegate bless --dataset {dataset} ARCHIVE`")));
        };
        let roots = Roots::parse(&bytes).map_err(|why| unreadable(source, dataset, &why))?;
        Ok(Self { roots, store: Store::new(source.clone(), dataset), pending: PendingObjects::new() })
    }

    /// Opens a dataset's baseline and verifies every object that it reaches, whose names are returned too.
    pub fn open_verified(dataset: &Dataset, pool: &Pool) -> Result<(Self, BTreeSet<ObjectName>)> {
        let snapshot = Self::open(&dataset.project.source(), &dataset.name)?;
        let names = snapshot.verify(pool).map_err(|error| with_repair(error, &dataset.name))?;
        Ok((snapshot, names))
    }

    pub fn verify(&self, pool: &Pool) -> Result<BTreeSet<ObjectName>> {
        let names = self.reachable(|node| self.read(&node.name(), |text| node.parse_rollup(text)))?;
        pool.map_in_order(names.iter().map(Ok), || (), |(), name| self.store.bytes(name).map(drop), Ok)?;
        Ok(names)
    }

    pub fn reachable(&self, children: impl Fn(&Child) -> Result<Vec<Child>>) -> Result<BTreeSet<ObjectName>> {
        let (mut names, mut nodes): (BTreeSet<ObjectName>, _) =
            (self.roots.loose_objects().collect(), self.roots.trees.zooms.clone());
        while let Some(node) = nodes.pop() {
            if names.insert(node.name()) && node.level == NodeKind::Rollup {
                nodes.extend(children(&node)?);
            }
        }
        Ok(names)
    }

    pub fn side(&self) -> Side<'_> {
        Side { trees: &self.roots.trees, store: &self.store, pending: &self.pending }
    }

    pub fn read<T>(&self, name: &ObjectName, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.side().read(name, parse)
    }

    pub fn text(&self, name: &ObjectName) -> Result<String> {
        self.read(name, |text| Some(text.to_owned()))
    }

    pub fn contract(&self) -> Result<Contract> {
        self.read(&self.roots.contract.named(Label::Contract), Contract::parse)
    }

    pub fn census(&self) -> Result<Census> {
        self.read(&self.roots.census.named(Label::Census), Census::parse)
    }

    pub fn policy(&self) -> Result<Policy> {
        self.read(&self.roots.policy.named(Label::Policy), |text| serde_json::from_str(text).ok())
    }
}
