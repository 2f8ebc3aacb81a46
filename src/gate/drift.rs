//! `drift` is the gate for a build from new data. It compares the build's census with the baseline's, within budgets.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use itertools::Itertools;

use super::check::unmatched_policy_names;
use super::map::Styles;
use super::{Growth, Intent, NamedPlace, contract};
use crate::base::support::disk::{self, Access};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::verdict::Verdict;
use crate::base::tile::{Address, Cell, zoom_ids};
use crate::compare::drift::{
    BudgetFinding, Budgets, BuildFacts, DriftRule, Findings, require_allowed_layers, require_allowed_style_layers,
};
use crate::compare::explain::{Claim, Statement, drawn_statements};
use crate::compare::facts::{EvaluatedStyle, Facts, RegionFacts, StyleFacts, TileFacts, TraceFinder};
use crate::compare::known::Allowed;
use crate::examine::verify;
use crate::gate::baseline::{Baseline, Contract, ContractChanges, Dataset, Declared, FieldChange};
use crate::read::archive::{Archive, Entry};
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{self, Census, Extras, FreshCensus, Name, Regions, Sizes};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::{Scan, receipts};
use crate::snapshot::store::{Builder, Changes, PendingObjects, TreeSide};

/// The arguments of one run of `drift`.
pub(crate) struct Drift<'a> {
    pub dataset: &'a Dataset,
    pub declared: &'a Declared,
    /// The rules to silence, besides those in the dataset's file.
    pub allow: &'a [Allowed<DriftRule>],
    pub map_style: Option<&'a MapStyle>,
    /// By how many percent the stored size of a zoom may grow.
    pub max_growth: Option<f64>,
    pub pool: &'a Pool,
}

pub(crate) struct DriftResult {
    /// The archive's name in reports.
    pub archive: PathBuf,
    pub findings: Findings,
    /// What the style draws differently, if the baseline has a record of it.
    pub drawn: Vec<Statement>,
    /// The dataset's `drift.toml`, which need not exist.
    pub settings_file: PathBuf,
    /// For each listed finding, a tile of the archive in its region, if it has any there.
    pub example_tiles: Vec<Option<Address>>,
    /// The regions in which the baseline has anything.
    pub covered: Vec<Cell>,
    /// The tiles that differ, at the highest zoom of each finding that has no place of its own.
    pub changed_tiles: Changes,
    /// The baseline's labels, if there are findings to map.
    pub places: Vec<NamedPlace>,
    /// The archive, still open, for a page to draw its maps from. It is `None` if the caller opened it.
    pub opened: Option<Archive>,
    /// The fields of the contract that differ from the baseline's.
    pub contract: Vec<FieldChange>,
    /// The change in size. It is `None` in a rotation, where the [`Comparison`](super::Comparison) has it.
    pub growth: Option<Growth>,
    pub warnings: Vec<String>,
}

impl DriftResult {
    /// Keeps only the findings that pass a test, and their example tiles.
    pub(super) fn retain(&mut self, keep: impl Fn(&BudgetFinding) -> bool) {
        let listed = std::mem::take(&mut self.findings.listed).into_iter().zip(std::mem::take(&mut self.example_tiles));
        (self.findings.listed, self.example_tiles) = listed.filter(|(finding, _)| keep(finding)).unzip();
    }

    pub fn verdict(&self) -> Verdict {
        if self.growth.as_ref().is_some_and(Growth::is_over_limit) {
            Verdict::Findings
        } else {
            self.findings.verdict()
        }
    }
}

/// Everything that a build is compared with. It is read before the scan, so that a bad file is reported at once.
pub(super) struct Reference {
    census: Census,
    regions: Regions,
    policy: Policy,
    budgets: Budgets,
    /// The settings of `verify`. Only their landmarks are used.
    verify_settings: verify::VerifySettings,
    contract: ContractChanges,
}

/// The measurements of the build that is checked.
#[derive(Clone, Copy)]
pub(super) struct MeasuredBuild<'a> {
    pub census: &'a Census,
    /// The build's regions, measured at the same zoom as the baseline's. `None` if the build lacks that zoom.
    pub regions: Option<&'a Regions>,
}

impl<'a> MeasuredBuild<'a> {
    pub fn of(fresh: &'a FreshCensus) -> Self {
        Self { census: &fresh.census, regions: fresh.compared_regions.as_ref() }
    }
}

impl<'a> Drift<'a> {
    /// Creates a run that declares and allows nothing, and has no style.
    pub fn new(dataset: &'a Dataset, pool: &'a Pool) -> Self {
        Self { dataset, declared: Declared::NOTHING, allow: &[], map_style: None, max_growth: None, pool }
    }

    /// Runs the gate. `path` gives the archive, and is called only after the baseline has been verified.
    pub fn run(&self, path: impl FnOnce() -> Result<PathBuf>) -> Result<DriftResult> {
        let dataset = self.dataset;
        let _lock = dataset.lock(Access::Read, self.pool)?;
        let (old, _) = Baseline::open_verified(dataset, self.pool)?;
        old.require_reliable_hash(&dataset.name)?;
        Intent { map_style: self.map_style, ..Intent::default() }.require_records(&old, &dataset.name)?;
        let archive = self.dataset.open_archive(&path()?, self.pool)?;
        let contract = dataset.contract_of(&archive, self.declared)?;
        let reference = self.reference(&old, &archive, &contract)?;

        let mut pending = PendingObjects::new();
        let mut builder = Builder::new(old.roots.trees.mode, |name, text| pending.insert(name, text));
        let scan = Scan::new(&archive, &reference.policy, self.pool);
        let styles = Styles::new(self.map_style.map(Cow::Borrowed), Some(&old), &archive)?;
        let plans = styles.plans_to_compare();
        let extras = Extras { stored_regions: false, compared_regions: Some(reference.region_zoom()), styles: &plans };
        let fresh = census::take(scan, extras, |row| builder.push(row))?;
        let new = TreeSide { trees: &builder.finish()?, store: &old.store, pending: &pending };
        let style = styles.evaluated_at_all_zooms(&fresh.drawn);
        let trees = Sides { old: old.side(), new };
        let mut drifted = reference.apply_rules(trees, Some(&archive), MeasuredBuild::of(&fresh), style.as_ref())?;
        if old.roots.trees.zooms == new.trees.zooms {
            drifted.warnings.extend(FieldChange::forgotten_build_warning(&drifted.contract));
        }
        let stored_bytes = Sides {
            old: old.stored_bytes()?.unwrap_or_default(),
            new: receipts::stored_bytes_by_zoom(&archive, &new.trees.zooms)?,
        };
        let max_growth = self.max_growth.or(dataset.config()?.max_growth);
        let sizes = Sides { old: old.sizes()?, new: Some(Sizes::of(&fresh.census)) };
        drifted.growth = Some(Growth::between(stored_bytes, sizes, max_growth));
        drifted.warnings.extend(styles.warnings(&reference.policy).into_iter().chain(styles.no_record_warning()));
        // An empty archive normally has findings. If they are all allowed, it must still not pass.
        if fresh.census.0.is_empty() && drifted.verdict() == Verdict::Pass {
            return Err(archive.refusal("it has no tiles"));
        }
        drifted.warnings.extend(archive.warnings());
        drifted.warnings.extend(old.roots.format.upgrade_warning(&dataset.name));
        drifted.warnings.extend(unmatched_policy_names(&old, &reference.policy)?);
        drifted.opened = Some(archive);
        Ok(drifted)
    }

    /// Reads what `drift` needs from the baseline. It refuses a change of any gated field other than the inputs.
    pub(super) fn reference(&self, old: &Baseline, archive: &Archive, contract: &Contract) -> Result<Reference> {
        let changes = contract::require_match(self.dataset, old, archive, contract, FieldChange::is_of_input)?;
        self.reference_with_changes(changes, old)
    }

    /// Reads what `drift` needs from the baseline. It records the changes of the contract, and refuses none of them.
    pub(super) fn reference_with_changes(&self, contract: ContractChanges, old: &Baseline) -> Result<Reference> {
        let mut budgets = self.dataset.budgets()?;
        budgets.allow.extend_from_slice(self.allow);
        let verify_file =
            Some(self.dataset.file(verify::VerifySettings::FILE_NAME)).filter(|path| disk::may_exist(path));
        Ok(Reference {
            contract,
            census: old.full_census()?,
            regions: old.regions()?,
            policy: old.policy()?,
            budgets,
            verify_settings: verify::VerifySettings::resolve(verify_file.as_deref(), verify::Overrides::default())?,
        })
    }
}

impl Reference {
    /// The zoom of the baseline's regions, for which the scan must measure the archive too.
    pub fn region_zoom(&self) -> u8 {
        self.regions.z
    }

    /// Applies the rules of `drift`. `new` and the new trees must come from the archive, under the baseline's policy.
    /// Without the archive, no landmark is tested, and no finding gets an example tile.
    pub fn apply_rules(
        &self,
        trees: Sides<TreeSide<'_>>,
        archive: Option<&Archive>,
        new: MeasuredBuild<'_>,
        style: Option<&EvaluatedStyle<'_>>,
    ) -> Result<DriftResult> {
        // The censuses are copied only if the names that the style shows have to be added to them.
        let mut censuses = Sides { old: &self.census, new: new.census }.map(Cow::Borrowed);
        if let Some(maps) = style.and_then(|style| style.maps.as_ref())
            && maps.has_shown_names()
        {
            maps.add_shown_names(censuses.as_mut().map(Cow::to_mut));
        }
        let censuses = censuses.as_ref().map(Cow::as_ref);
        let failed_landmarks = archive.map(|it| verify::failed_landmarks(it, &self.verify_settings)).transpose()?;
        let facts = BuildFacts {
            census: Facts::between(censuses, Some(&self.policy)),
            regions: RegionFacts::between(&self.regions, new.regions),
            failed_landmarks: failed_landmarks.into_iter().flatten().filter_map(landmark_finding).collect(),
            tiles: TileFacts::by_zoom(trees, censuses, |_| true)?,
            lost_attribution: self.contract.lost_attribution(),
            thinned: &self.contract.thinned,
            traces: TraceFinder::new(archive),
        };
        require_allowed_style_layers(&self.budgets.allow, style)?;
        require_allowed_layers(&self.budgets.allow, &facts.census)?;
        let style = style.map(|style| StyleFacts::of(style, &facts.census));
        let findings = Findings::of(&facts, &self.budgets, style.as_ref())?;
        Ok(DriftResult {
            archive: archive.map(|archive| archive.path.clone()).unwrap_or_default(),
            settings_file: self.budgets.path.clone(),
            drawn: style.and_then(|style| style.drawn).as_ref().map(drawn_statements).unwrap_or_default(),
            example_tiles: match archive {
                Some(archive) => example_tiles(archive, &findings.listed)?,
                None => vec![None; findings.listed.len()],
            },
            covered: self.regions.occupied(),
            changed_tiles: changed_tiles(trees, &findings.listed)?,
            places: if findings.listed.is_empty() { Vec::new() } else { NamedPlace::all_in(&self.census) },
            opened: None,
            // A renamed input gets no warning, because new data usually has a new name.
            warnings: findings.warnings.iter().cloned().chain(self.contract.metadata_warnings()).collect(),
            findings,
            contract: self.contract.fields.clone(),
            growth: None,
        })
    }
}

/// Turns a landmark that failed in `verify` into a finding of `drift`.
fn landmark_finding(example: verify::FindingExample) -> Option<BudgetFinding> {
    let tile = example.tile?;
    let layer = example.layer.map(|name| Name::from(name.as_bytes()));
    let claim = Claim::Landmark { name: example.value?.as_str()?.to_owned(), cause: example.detail };
    let statement = Statement::new(layer.as_ref(), tile.z, claim, Sides::default());
    Some(BudgetFinding::at(Cell::of_tile(tile), DriftRule::Landmark, statement))
}

/// Counts the tiles that differ at the highest zoom of each finding that has no place of its own.
fn changed_tiles(trees: Sides<TreeSide<'_>>, findings: &[BudgetFinding]) -> Result<Changes> {
    let without_place = findings.iter().filter(|finding| finding.places.is_empty());
    let zooms: BTreeSet<u8> = without_place.filter_map(|finding| finding.statement.zooms.last().copied()).collect();
    let mut changes = Changes::new(0);
    if !zooms.is_empty() {
        trees
            .old
            .changes_to(trees.new, &zooms.into_iter().map(zoom_ids).collect_vec(), |change| changes.add(change))?;
    }
    Ok(changes)
}

/// Returns the largest tile in each finding's region, since that tile is the most likely to show the change.
fn example_tiles(archive: &Archive, findings: &[BudgetFinding]) -> Result<Vec<Option<Address>>> {
    let cells: Vec<Option<Cell>> = findings.iter().map(BudgetFinding::region_at_own_zoom).collect();
    let mut largest: BTreeMap<Cell, Entry> = BTreeMap::new();
    // The cells of one level do not overlap, so one walk of the directory covers them all.
    for (level, cells) in cells.iter().flatten().into_group_map_by(|cell| cell.level) {
        let runs = cells.into_iter().map(|cell| cell.ids()).sorted_by_key(|ids| ids.start).dedup().collect_vec();
        for entry in archive.entries(&runs)? {
            let entry = entry?;
            let best = largest.entry(Cell::containing(entry.first, level)).or_insert(entry);
            if best.blob.size < entry.blob.size {
                *best = entry;
            }
        }
    }
    Ok(cells.into_iter().map(|cell| Some(largest.get(&cell?)?.address())).collect())
}
