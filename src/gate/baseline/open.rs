//! Opens a baseline for reading. It is either a stored baseline, or a candidate whose new objects are still pending.

use std::collections::{BTreeMap, BTreeSet};

use super::contract::TileRuns;
use super::roots::Unreadable;
use super::{Contract, ContractChanges, Dataset, Roots, StoredFormat, older};
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::base::support::remedy::Remedy;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{Census, Drawn, Regions, Sizes, Totals};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::receipts::{self, LeafSpan, Receipt};
use crate::snapshot::store::{Child, NodeKind, ObjectKind, ObjectName, PendingObjects, Source, Store, TreeSide};

/// A baseline whose objects are read and parsed on demand. Nothing is cached, so each call reads its objects again.
pub(crate) struct Baseline {
    pub roots: Roots,
    pub store: Store,
    /// The objects that this run has made and has not stored yet.
    pub pending: PendingObjects,
}

/// The style that a baseline was blessed with, and what it drew.
pub(crate) struct RecordedMap {
    pub style: MapStyle,
    pub drawn: Drawn,
}

/// Returns the path of a dataset's `roots` from the project's root, in the form that git uses.
pub(crate) fn roots_path(dataset: &str) -> String {
    format!("corpus/{dataset}/roots")
}

/// Returns the error for a `roots` that cannot be read, with advice on how to fix it.
pub(crate) fn unreadable(source: &Source, dataset: &str, why: &Unreadable) -> Error {
    let error = Error::baseline(format!("{}: {why}", source.describe(&roots_path(dataset))));
    match why {
        Unreadable::Newer(_) => error.hint("upgrade tilegate"),
        Unreadable::Damaged(_) => with_repair(error, dataset),
        Unreadable::Conflicted => error
            .hint("do not pick a side: resolve the sources, build the merged code, then run")
            .step(Remedy::Rotate(Some(dataset.into())))
            .step(Remedy::Stage)
            .hint("those commands also resolve the conflicts under store/, and in contract.json and tiles/"),
    }
}

fn with_repair(error: Error, dataset: &str) -> Error {
    error.advise("restore it from git, or write it again with", Remedy::Rotate(Some(dataset.into())))
}

impl Baseline {
    /// Reads `roots`, and no object yet.
    pub fn open(source: &Source, dataset: &str) -> Result<Self> {
        let Some(bytes) = source.read(&roots_path(dataset))? else {
            let missing =
                Error::baseline(format!("{}: the baseline is missing", source.describe(&roots_path(dataset))));
            return Err(missing.advise("make one with", Remedy::Bless(Some(dataset.into()))));
        };
        let roots = Roots::parse(&bytes).map_err(|why| unreadable(source, dataset, &why))?;
        Ok(Self::stored(roots, source, dataset))
    }

    /// A baseline that has no pending objects yet.
    pub fn stored(roots: Roots, source: &Source, dataset: &str) -> Self {
        Self { roots, store: Store::new(source.clone(), dataset), pending: PendingObjects::new() }
    }

    /// Opens a dataset's baseline, and verifies every object that it refers to. It also returns those objects' names.
    pub fn open_verified(dataset: &Dataset, pool: &Pool) -> Result<(Self, BTreeSet<ObjectName>)> {
        let baseline = Self::open(&dataset.project.source(), &dataset.name)?;
        let names = baseline.verify(pool).map_err(|error| with_repair(error, &dataset.name))?;
        Ok((baseline, names))
    }

    /// Checks the hash of every object, and returns their names.
    pub fn verify(&self, pool: &Pool) -> Result<BTreeSet<ObjectName>> {
        let names = self.reachable(|node| self.read(&node.name(), |text| node.parse_rollup(text)))?;
        pool.map_in_order(names.iter().map(Ok), || (), |(), name| self.store.bytes(name).map(drop), Ok)?;
        Ok(names)
    }

    /// Returns the names of all the objects that the baseline refers to. `children` reads the children of a rollup.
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

    /// Returns the trees together with the places to read their nodes from, as one side of a comparison.
    pub fn side(&self) -> TreeSide<'_> {
        TreeSide { trees: &self.roots.trees, store: &self.store, pending: &self.pending }
    }

    /// Reads and parses an object, which may be pending or stored. It is an error if `parse` returns `None`.
    pub fn read<T>(&self, name: &ObjectName, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.side().read(name, parse)
    }

    pub fn text(&self, name: &ObjectName) -> Result<String> {
        self.read(name, |text| Some(text.to_owned()))
    }

    pub fn contract(&self) -> Result<Contract> {
        self.read(&self.roots.contract.named(ObjectKind::Contract), |text| self.roots.format.parse_contract(text))
    }

    /// Returns how the contract `new` differs, in the fields that this baseline records. `tiles` says where the new
    /// build has tiles.
    pub fn contract_changes(&self, new: &Contract, tiles: &impl TileRuns) -> Result<ContractChanges> {
        let mut changes = self.contract()?.changes_for(&self.roots.format.recorded_part(new), tiles)?;
        changes.thinned.add(new.thinned_zooms());
        Ok(changes)
    }

    /// Returns the census of every zoom.
    pub fn full_census(&self) -> Result<Census> {
        self.census(|_| true)
    }

    /// Returns the census of the wanted zooms.
    pub fn census(&self, is_wanted: impl Fn(u8) -> bool) -> Result<Census> {
        let mut census = Census::default();
        for (&z, id) in self.roots.census.iter().filter(|(z, _)| is_wanted(**z)) {
            let name = id.named(ObjectKind::ZoomCensus(z));
            // A candidate can have fresh objects beside stored ones of an older format.
            let format = if self.pending.contains(&name) { StoredFormat::NEWEST } else { self.roots.format };
            census.0.insert(z, self.read(&name, |text| format.parse_census(text))?);
        }
        Ok(census)
    }

    /// Returns each layer's totals. Even a baseline with no census has them.
    pub fn totals(&self) -> Result<Totals> {
        match self.roots.format.totals_object() {
            Some(name) => self.read(&name, older::parse_totals),
            None => Ok(Totals::of(&self.full_census()?)),
        }
    }

    /// Returns the figures of each region. They are stored in several objects, which are joined here.
    pub fn regions(&self) -> Result<Regions> {
        let mut parts = Vec::new();
        for id in &self.roots.regions {
            parts.push(self.read(&id.named(ObjectKind::Regions), |text| self.roots.format.parse_regions(text))?);
        }
        Ok(parts.into_iter().reduce(Regions::join).unwrap_or_default())
    }

    /// Returns the recorded style and what it drew, or `None` if the baseline was blessed with no map style.
    pub fn recorded_map(&self) -> Result<Option<RecordedMap>> {
        let Some(record) = &self.roots.map else { return Ok(None) };
        let style = self.read(&record.style.named(ObjectKind::MapStyle), MapStyle::from_record)?;
        Ok(self.drawn_by(&style)?.map(|drawn| RecordedMap { style, drawn }))
    }

    /// What the recorded style drew, for a caller that has parsed that `style` already.
    pub fn drawn_by(&self, style: &MapStyle) -> Result<Option<Drawn>> {
        let Some(record) = &self.roots.map else { return Ok(None) };
        let mut drawn = Drawn { deepest: record.deepest, ..Drawn::default() };
        for (z, id) in &record.drawn {
            self.read(&id.named(ObjectKind::Drawn(*z)), |text| self.roots.format.read_drawn(&mut drawn, text))?;
        }
        self.roots.format.finish_drawn(&mut drawn, style);
        Ok(Some(drawn))
    }

    /// Returns a receipt for each of `spans`, which must be those of this baseline's leaves. Returns `None` if the
    /// baseline has no receipts.
    pub fn receipts(&self, spans: &[LeafSpan]) -> Result<Option<Vec<Receipt>>> {
        let Some(id) = self.roots.receipts else { return Ok(None) };
        let receipts = self.read(&id.named(ObjectKind::Receipts), |text| {
            let receipts = receipts::parse(text)?;
            let fits_spans = receipts.iter().map(|receipt| receipt.cell).eq(spans.iter().map(|span| span.leaf.cell));
            fits_spans.then_some(receipts)
        })?;
        Ok(Some(receipts))
    }

    /// Returns the stored size of each zoom at the time of the bless, or `None` if the baseline has no receipts.
    pub fn stored_bytes(&self) -> Result<Option<BTreeMap<u8, u64>>> {
        let Some(id) = self.roots.receipts else { return Ok(None) };
        Ok(Some(receipts::bytes_by_zoom(&self.read(&id.named(ObjectKind::Receipts), receipts::parse)?)))
    }

    /// Returns the bytes of each layer and key, if the baseline records them.
    pub fn sizes(&self) -> Result<Option<Sizes>> {
        self.roots.sizes.map(|id| self.read(&id.named(ObjectKind::Sizes), Sizes::parse)).transpose()
    }

    pub fn policy(&self) -> Result<Policy> {
        self.read(&self.roots.policy.named(ObjectKind::Policy), |text| serde_json::from_str(text).ok())
    }
}
