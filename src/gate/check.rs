//! `check`: the gate.
//!
//! It decides in this order: the baseline's integrity, the archive and its contract, content, staleness.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::map::Styles;
use super::rescan::rescan;
use super::{Comparison, Detail, Intent, Stale, against, candidate, contract, stale};
use crate::base::support::disk::Access;
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::verdict::Verdict;
use crate::base::tile::{Ids, TileGrids};
use crate::examine::regress::{IfTooLarge, Regress, Regressed, Settings};
use crate::gate::baseline::{Baseline, ContractChanges, Dataset, Declared, Roots};
use crate::read::archive::Archive;
use crate::snapshot::canon::{Policy, Scheme};
use crate::snapshot::scan::receipts::{self, LeafSpan, Receipt};
use crate::snapshot::scan::{Cache, PolicyNames, Scan};
use crate::snapshot::store::ObjectName;

/// What may spare a check from decoding tiles. Neither can change a verdict.
#[derive(Clone, Debug)]
pub(crate) enum Shortcuts {
    None,
    Receipts,
    ReceiptsAndCache { folder: PathBuf },
}

pub(crate) struct Check<'a> {
    pub dataset: &'a Dataset,
    pub declared: &'a Declared,
    pub shortcuts: Shortcuts,
    pub detail: Detail,
    pub intent: Intent<'a>,
    pub pool: &'a Pool,
}

/// A baseline that is whole, and an archive that keeps its contract. No tile has been read yet.
pub(super) struct OpenCheck {
    pub old: Baseline,
    stored: BTreeSet<ObjectName>,
    pub policy: Policy,
    pub spans: Vec<LeafSpan>,
    /// A receipt for each span, unless they are not to be used.
    pub recorded: Option<Vec<Receipt>>,
    pub archive: Archive,
    pub old_archive: Option<Archive>,
    pub contract_changes: ContractChanges,
}

/// The features that changed, from the old archive's copy of the differing tiles.
pub(crate) struct FeatureChanges {
    pub old_archive: Archive,
    runs: Vec<Ids>,
    pub regressed: Regressed,
}

pub(crate) struct Checked {
    pub archive: Archive,
    /// The baseline's.
    pub roots: Roots,
    policy: Policy,
    pub tiles: u64,
    pub comparison: Comparison,
    pub features: Option<FeatureChanges>,
    pub stale: Vec<Stale>,
    /// Where the archive has tiles, if pictures were asked for.
    pub coverage: TileGrids,
    pub leaves_decoded: u64,
    pub cache_hits: u64,
    pub warnings: Vec<String>,
}

impl Checked {
    /// A stale file never hides a mismatch.
    pub fn verdict(&self) -> Verdict {
        match self.comparison.verdict() {
            Verdict::Pass | Verdict::Expected if !self.stale.is_empty() => Verdict::Stale,
            verdict => verdict,
        }
    }

    /// The comparison that found `features`, so that its tiles can be drawn.
    pub fn regress<'a>(&'a self, features: &'a FeatureChanges, pool: &'a Pool) -> Regress<'a> {
        Regress { within: &features.runs, ..Regress::new(&features.old_archive, &self.archive, &self.policy, pool) }
    }
}

impl<'a> Check<'a> {
    /// With receipts, and nothing declared or expected.
    pub fn new(dataset: &'a Dataset, pool: &'a Pool) -> Self {
        let shortcuts = Shortcuts::Receipts;
        Self {
            dataset,
            declared: Declared::NOTHING,
            shortcuts,
            detail: Detail::default(),
            intent: Intent::default(),
            pool,
        }
    }

    /// `paths` gives the archive, and the old one if there is one. It is called once the baseline is known whole.
    pub fn run(&self, paths: impl FnOnce() -> Result<(PathBuf, Option<PathBuf>)>) -> Result<Checked> {
        let _lock = self.dataset.lock(Access::Read, self.pool)?;
        self.judge(self.open(paths)?)
    }

    pub(super) fn open(&self, paths: impl FnOnce() -> Result<(PathBuf, Option<PathBuf>)>) -> Result<OpenCheck> {
        let dataset = self.dataset;
        let (old, stored) = Baseline::open_verified(dataset, self.pool)?;
        self.intent.require_census(&old, &dataset.name)?;
        let policy = old.policy()?;
        let spans = receipts::spans(&old.side().leaves()?);
        let recorded = old.receipts(&spans)?.filter(|_| !matches!(self.shortcuts, Shortcuts::None));

        let (path, old_path) = paths()?;
        let archive = dataset.open_archive(&path, self.pool)?;
        let old_archive = old_path.as_deref().map(|path| dataset.open_archive(path, self.pool)).transpose()?;
        let contract = contract::of_archive(dataset, &archive, self.declared, old.roots.scheme())?;
        let contract_changes = contract::hold(dataset, &old, &archive, &contract, |_| false)?;
        Ok(OpenCheck { old, stored, policy, spans, recorded, archive, old_archive, contract_changes })
    }

    pub(super) fn judge(&self, open: OpenCheck) -> Result<Checked> {
        let OpenCheck { old, stored, policy, spans, recorded, archive, old_archive, contract_changes } = open;
        let dataset = self.dataset;
        let scheme = old.roots.scheme();
        let scan = Scan::new(&archive, &policy, scheme, self.pool);
        let cache = match &self.shortcuts {
            Shortcuts::ReceiptsAndCache { folder } => Some(Cache::new(folder, &dataset.name, &policy, scheme)),
            Shortcuts::Receipts | Shortcuts::None => None,
        };
        let rescanned = rescan(&old, Scan { cache: cache.as_ref(), ..scan }, &spans, recorded.as_deref())?;
        let cache_hits = cache.as_ref().map_or(0, Cache::hits);
        cache.into_iter().for_each(Cache::save);
        // A build that passes needs no style.
        let needs_style = !rescanned.differing_zooms.is_empty() || self.intent.expects_same_map;
        let styles =
            Styles::new(self.intent.map_style.filter(|_| needs_style), Some(&old).filter(|_| needs_style), &archive)?;
        let mut zooms = rescanned.differing_zooms;
        if styles.outdates_record() {
            zooms.extend(old.roots.trees.zooms.iter().map(|top| top.cell.z));
        }
        let plans = styles.plans_to_compare();
        let candidate = candidate::from_zooms(dataset, &old, &stored, scan, &zooms, &plans)?;
        let baselines = Sides { old: &old, new: &candidate.baseline };
        let drawn = styles.compare(candidate.fresh.as_ref().map_or(&[], |fresh| &fresh.drawn), |z| !zooms.contains(&z));

        let mut comparison = Comparison::between(baselines, self.detail, self.intent, styles.facts(drawn.as_ref()))?;
        let mut warnings = contract_changes.warnings();
        warnings.extend(styles.warnings(&policy));
        warnings.extend(styles.guess_warning());
        comparison.contract = contract_changes.fields;
        if let Some(growth) = &mut comparison.growth {
            growth.set_new_stored_bytes(&receipts::stored_bytes_by_zoom(&archive, &baselines.new.roots.trees.zooms)?);
        }
        let features = match old_archive.filter(|_| comparison.content_differs()) {
            Some(old_archive) => Some(self.feature_changes(baselines, old_archive, scan, &mut comparison)?),
            None => None,
        };
        warnings.extend(archive.warnings());
        warnings.extend(unmatched_policy_names(&old, &policy)?);
        warnings.extend(old.roots.format_warning(&dataset.name));
        warnings.extend(self.unrecorded_bounds_warning(&archive, scheme)?);
        Ok(Checked {
            tiles: baselines.new.roots.trees.tiles(),
            coverage: comparison.coverage(baselines.new, self.detail)?,
            comparison,
            features,
            stale: stale::find(dataset, &old.roots)?,
            leaves_decoded: rescanned.leaves_decoded,
            cache_hits,
            warnings: [warnings, candidate.warnings].concat(),
            roots: old.roots,
            policy,
            archive,
        })
    }

    /// Also names the tiles inside the comparison's buckets.
    fn feature_changes(
        &self,
        baselines: Sides<&Baseline>,
        old_archive: Archive,
        scan: Scan<'_>,
        comparison: &mut Comparison,
    ) -> Result<FeatureChanges> {
        let differing = against::differing_tiles(baselines, &old_archive, scan, self.detail.limit)?;
        comparison.tiles = differing.changes;
        let settings = Settings { limit: self.detail.limit, if_too_large: IfTooLarge::LeaveOut, ..Settings::default() };
        let everywhere = Regress::new(&old_archive, scan.archive, scan.policy, self.pool);
        let regressed = Regress { within: &differing.runs, settings, ..everywhere }.run()?;
        Ok(FeatureChanges { old_archive, runs: differing.runs, regressed })
    }

    /// Format 1 records no bounds to hold an archive to, but empty ones are worth a word.
    fn unrecorded_bounds_warning(&self, archive: &Archive, scheme: Scheme) -> Result<Option<String>> {
        let bounds = archive.declared_bounds(&archive.metadata()?).filter(|_| scheme == Scheme::One);
        let empty = bounds.filter(|bounds| bounds.west == bounds.east || bounds.south >= bounds.north);
        Ok(empty
            .map(|bounds| format!("{}: its bounds {bounds} are empty, so clients show no map", archive.path.display())))
    }
}

/// The warnings for the layers and keys that the policy names and the baseline lacks.
pub(super) fn unmatched_policy_names(baseline: &Baseline, policy: &Policy) -> Result<Vec<String>> {
    let mut names = PolicyNames::in_census(policy);
    if names.is_empty() {
        return Ok(Vec::new());
    }
    match baseline.census(|_| true)? {
        Some(census) if !census.names_everything() => return Ok(Vec::new()),
        Some(census) => {
            census.layers().for_each(|(name, layer)| names.meet_layer(name, |key| layer.keys.get(key).is_some()))
        }
        None => baseline.totals()?.rows().for_each(|(_, name, _)| names.meet_layer(name, |_| true)),
    }
    Ok(names.warnings())
}
