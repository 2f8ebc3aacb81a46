//! A baseline opened for reading: a stored one, or a candidate whose new objects are still pending.

use std::collections::{BTreeMap, BTreeSet};

use super::roots::Unreadable;
use super::{Contract, Dataset, Format2, FormatParts, Roots};
use crate::canon::Policy;
use crate::census::{Census, Regions, Totals, ZoomCensus};
use crate::scan::receipts::{self, LeafSpan, Receipt};
use crate::store::{Child, Label, NodeKind, ObjectName, PendingObjects, Side, Source, Store};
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
            .hint("  git add -A corpus store")
            .hint("those commands also settle the conflicts under store/, and in contract.json and tiles/"),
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
        let baseline = Self::open(&dataset.project.source(), &dataset.name)?;
        let names = baseline.verify(pool).map_err(|error| with_repair(error, &dataset.name))?;
        Ok((baseline, names))
    }

    pub fn verify(&self, pool: &Pool) -> Result<BTreeSet<ObjectName>> {
        let names = self.reachable(|node| self.read(&node.name(), |text| node.parse_rollup(text)))?;
        pool.map_in_order(names.iter().map(Ok), || (), |(), name| self.store.bytes(name).map(drop), Ok)?;
        Ok(names)
    }

    pub fn reachable(&self, children: impl Fn(&Child) -> Result<Vec<Child>>) -> Result<BTreeSet<ObjectName>> {
        let mut names: BTreeSet<ObjectName> = self.roots.loose_objects().collect();
        let mut nodes = self.roots.trees.zooms.clone();
        while let Some(node) = nodes.pop() {
            if names.insert(node.name()) && node.kind == NodeKind::Rollup {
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

    /// The census of the wanted zooms. Format 1 has none.
    pub fn census(&self, is_wanted: impl Fn(u8) -> bool) -> Result<Option<Census>> {
        let Some(parts) = self.roots.format_2() else { return Ok(None) };
        let mut census = Census::default();
        for (&z, id) in parts.census.iter().filter(|(z, _)| is_wanted(**z)) {
            census.0.insert(z, self.read(&id.named(Label::ZoomCensus(z)), ZoomCensus::parse)?);
        }
        Ok(Some(census))
    }

    /// Each layer's totals, which either format gives.
    pub fn totals(&self) -> Result<Totals> {
        match self.roots.format {
            FormatParts::One { census } => self.read(&census.named(Label::Census), Totals::parse),
            FormatParts::Two(_) => Ok(Totals::of(&self.census(|_| true)?.unwrap_or_default())),
        }
    }

    pub fn regions(&self, parts: &Format2) -> Result<Regions> {
        self.read(&parts.regions.named(Label::Regions), Regions::parse)
    }

    /// A receipt for each of `spans`, which are those of its leaves. Format 1 has none.
    pub fn receipts(&self, spans: &[LeafSpan]) -> Result<Option<Vec<Receipt>>> {
        let fits =
            |receipts: &Vec<Receipt>| receipts.iter().map(|each| each.cell).eq(spans.iter().map(|each| each.leaf.cell));
        let read = |parts: &Format2| {
            self.read(&parts.receipts.named(Label::Receipts), |text| receipts::parse(text).filter(fits))
        };
        self.roots.format_2().map(read).transpose()
    }

    /// The stored size of each zoom's tiles when they were blessed. Format 1 does not record it.
    pub fn stored_bytes(&self) -> Result<Option<BTreeMap<u8, u64>>> {
        let read = |parts: &Format2| self.read(&parts.receipts.named(Label::Receipts), receipts::parse);
        Ok(self.roots.format_2().map(read).transpose()?.map(|receipts| receipts::bytes_by_zoom(&receipts)))
    }

    /// `purpose` is what needs format 2.
    pub fn require_format_2(&self, dataset: &str, purpose: &str) -> Result<&Format2> {
        self.roots.format_2().ok_or_else(|| {
            let roots = self.store.source.describe(&roots_path(dataset));
            Error::baseline(format!("{roots}: the baseline is of format 1, and {purpose} needs format 2"))
                .hint(format!("with a build that passes `check`, run `tilegate upgrade --dataset {dataset} ARCHIVE`"))
        })
    }

    pub fn policy(&self) -> Result<Policy> {
        self.read(&self.roots.policy.named(Label::Policy), |text| serde_json::from_str(text).ok())
    }
}
