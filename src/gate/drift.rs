//! `drift`: the gate for a build from new data.

use std::path::PathBuf;

use itertools::Itertools;

use super::check::unmatched_policy_names;
use super::{Intent, contract};
use crate::archive::{Archive, Entry};
use crate::baseline::{Baseline, Contract, Dataset, Declared, FieldChange};
use crate::canon::Scheme;
use crate::census::{self, Taken};
use crate::drift::{Budgets, Build, DriftRule, Finding, Findings};
use crate::map_style::MapStyle;
use crate::scan::Scan;
use crate::support::disk::Access;
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::support::sides::Sides;
use crate::support::verdict::Verdict;
use crate::tile::{Address, Cell};

pub(crate) struct Drift<'a> {
    pub dataset: &'a Dataset,
    pub declared: &'a Declared,
    /// The rules to silence, besides those in the dataset's file.
    pub allow: &'a [DriftRule],
    pub map_style: Option<&'a MapStyle>,
    pub pool: &'a Pool,
}

pub(crate) struct Drifted {
    /// The archive's name in reports.
    pub archive: PathBuf,
    pub findings: Findings,
    /// For each listed finding, a tile of the archive in its region, if it has any there.
    pub example_tiles: Vec<Option<Address>>,
    /// The regions in which the baseline has anything.
    pub covered: Vec<Cell>,
    pub contract: Vec<FieldChange>,
    pub warnings: Vec<String>,
}

impl Drifted {
    pub fn verdict(&self) -> Verdict {
        self.findings.verdict()
    }
}

impl<'a> Drift<'a> {
    /// With nothing declared or allowed, and no style.
    pub fn new(dataset: &'a Dataset, pool: &'a Pool) -> Self {
        Self { dataset, declared: Declared::NOTHING, allow: &[], map_style: None, pool }
    }

    /// `path` gives the archive. It is called once the baseline is known whole.
    pub fn run(&self, path: impl FnOnce() -> Result<PathBuf>) -> Result<Drifted> {
        let dataset = self.dataset;
        let _lock = dataset.lock(Access::Read, self.pool)?;
        let (old, _) = Baseline::open_verified(dataset, self.pool)?;
        old.require_format_2(&dataset.name, "drift")?;
        Intent { scopes: &[], map_style: self.map_style }.require_census(&old, &dataset.name)?;
        let archive = Archive::open(&path()?)?;
        let contract = contract::of_archive(dataset, &archive, self.declared, Scheme::Two)?;
        // Whatever would refuse the run after the scan should refuse it before.
        self.budgets()?;
        contract::hold(dataset, &old, &archive, &contract, FieldChange::is_of_input)?;

        let policy = old.policy()?;
        let taken = census::take(Scan::new(&archive, &policy, Scheme::Two, self.pool), |_| Ok(()))?;
        let mut drifted = self.judge(&old, &archive, &contract, &taken)?;
        if taken.census.0.is_empty() && drifted.verdict() == Verdict::Pass {
            return Err(archive.refusal("it holds no tiles"));
        }
        drifted.warnings.extend(archive.warnings());
        drifted.warnings.extend(unmatched_policy_names(&old, &policy)?);
        Ok(drifted)
    }

    fn budgets(&self) -> Result<Budgets> {
        let mut budgets = Budgets::read(&self.dataset.file("drift.toml"))?;
        budgets.allow.extend(self.allow);
        Ok(budgets)
    }

    /// `taken` is the census of the archive, under the baseline's policy.
    pub(super) fn judge(
        &self,
        old: &Baseline,
        archive: &Archive,
        contract: &Contract,
        taken: &Taken,
    ) -> Result<Drifted> {
        let changes = contract::hold(self.dataset, old, archive, contract, FieldChange::is_of_input)?;
        let old_census = old.census(|_| true)?.unwrap_or_default();
        let old_regions = old.regions(old.require_format_2(&self.dataset.name, "drift")?)?;
        let builds = Sides {
            old: Build { census: &old_census, regions: &old_regions },
            new: Build { census: &taken.census, regions: &taken.regions },
        };
        let findings = Findings::between(builds, &self.budgets()?, self.map_style);
        Ok(Drifted {
            archive: archive.path.clone(),
            example_tiles: example_tiles(archive, &findings.listed)?,
            covered: old_regions.occupied(),
            // New data usually has a new name.
            warnings: findings.warnings.iter().cloned().chain(changes.metadata_warnings()).collect(),
            findings,
            contract: changes.fields,
        })
    }
}

/// The largest tile in each finding's region, which is the likeliest to show something. One walk finds them all.
fn example_tiles(archive: &Archive, findings: &[Finding]) -> Result<Vec<Option<Address>>> {
    let cells: Vec<Option<Cell>> = findings.iter().map(Finding::region_at_own_zoom).collect();
    let distinct: Vec<Cell> = cells.iter().flatten().copied().sorted_by_key(|cell| cell.ids().start).dedup().collect();
    let mut largest: Vec<Option<Entry>> = vec![None; distinct.len()];
    let index_of = |id: u64| distinct.partition_point(|cell| cell.ids().end <= id);
    for entry in archive.entries(&distinct.iter().map(|cell| cell.ids()).collect_vec())? {
        let entry = entry?;
        let best = &mut largest[index_of(entry.first)];
        if best.is_none_or(|best| best.blob.size < entry.blob.size) {
            *best = Some(entry);
        }
    }
    Ok(cells.into_iter().map(|cell| Some(largest[index_of(cell?.ids().start)]?.address())).collect())
}
