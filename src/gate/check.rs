//! `check` compares an archive with a dataset's baseline. A run has these steps:
//!
//! 1. `open` verifies the baseline, and refuses an archive whose contract differs.
//! 2. `rescan` finds the zooms in which the archive differs, and decodes as few tiles as it can.
//! 3. `rebuild` takes the census of those zooms, and makes the baseline that the archive would give.
//! 4. `conclude` compares the two baselines, and looks for files that are out of date.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;

use super::candidate::Candidate;
use super::map::Styles;
use super::rescan::{Rescanned, rescan};
use super::{
    Comparison, ComparisonContext, ComparisonDetail, Intent, OutdatedFile, against, candidate, contract, stale,
};
use crate::base::support::disk::{Access, real_path};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::verdict::Verdict;
use crate::base::tile::{Ids, TileFilter, TileGrids};
use crate::examine::regress::{IfTooLarge, Regress, RegressSettings, Regressed};
use crate::gate::baseline::{Baseline, ContractChanges, Dataset, Declared, Roots};
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::scan::receipts::{self, LeafSpan, Receipt};
use crate::snapshot::scan::{Cache, PolicyNames, Scan};
use crate::snapshot::store::ObjectName;

/// The shortcuts that let a check decode fewer tiles. No shortcut can change a verdict.
#[derive(Clone, Debug)]
pub(crate) enum Shortcuts {
    /// Every tile is decoded.
    None,
    /// The tiles of a leaf are not decoded if their stored bytes still give the leaf's receipt.
    Receipts,
    /// Receipts are used, and the hashes of decoded tiles are also cached in a folder for later runs.
    ReceiptsAndCache { folder: PathBuf },
}

/// The archive to check, and the one that was blessed if the user has it.
pub(crate) type ArchivePaths = (PathBuf, Option<PathBuf>);

/// The arguments of one run of `check`.
pub(crate) struct Check<'a> {
    pub dataset: &'a Dataset,
    /// The flags `--input` and `--set`. They override the dataset's settings.
    pub declared: &'a Declared,
    pub shortcuts: Shortcuts,
    pub detail: ComparisonDetail,
    pub intent: Intent<'a>,
    /// The area that the verdict is for. For a tile server it only says what to fetch.
    pub area: &'a TileFilter,
    pub pool: &'a Pool,
}

/// A verified baseline, and an archive whose contract matches it. No tile has been read yet.
pub(super) struct OpenCheck {
    pub old: Baseline,
    /// The names of the baseline's objects.
    stored: BTreeSet<ObjectName>,
    /// The baseline's policy.
    pub policy: Policy,
    /// The tile ids that each leaf of the baseline covers.
    pub spans: Vec<LeafSpan>,
    /// The baseline's receipt for each span. It is `None` if the baseline has no receipts, or if shortcuts are off.
    pub recorded: Option<Vec<Receipt>>,
    pub archive: Archive,
    pub old_archive: Option<Archive>,
    pub contract_changes: ContractChanges,
}

impl OpenCheck {
    pub fn scan<'a>(&'a self, pool: &'a Pool) -> Scan<'a> {
        Scan::new(&self.archive, &self.policy, pool)
    }

    /// Returns the warnings that do not depend on the content of the tiles.
    pub fn warnings(&self, dataset: &str) -> Result<Vec<String>> {
        let mut warnings = [self.contract_changes.warnings(), self.archive.warnings()].concat();
        warnings.extend(unmatched_policy_names(&self.old, &self.policy)?);
        warnings.extend(self.old.roots.format.upgrade_warning(dataset));
        Ok(warnings)
    }
}

/// The baseline that the archive would give, and the styles that were evaluated on it.
pub(super) struct Rebuilt<'a> {
    pub candidate: Candidate,
    pub styles: Styles<'a>,
    /// The zooms that were scanned again. The candidate takes the other zooms from the baseline.
    pub zooms: BTreeSet<u8>,
}

/// The features that changed. They are found by comparing the differing tiles with those of the old archive.
pub(crate) struct FeatureChanges {
    pub old_archive: Archive,
    /// The ids of the tiles that differ.
    runs: Vec<Ids>,
    pub regressed: Regressed,
}

pub(crate) struct CheckResult {
    pub archive: Archive,
    /// The roots of the baseline that the archive was compared with.
    pub roots: Roots,
    policy: Policy,
    /// The number of tiles in the archive, or in the area if the check was narrowed.
    pub tiles: u64,
    pub comparison: Comparison,
    /// The changed features. They are found only if the user gave the old archive, and some tiles differ.
    pub features: Option<FeatureChanges>,
    /// The files next to `roots` that are out of date.
    pub stale: Vec<OutdatedFile>,
    /// Where the archive has tiles, if pictures were asked for.
    pub coverage: TileGrids,
    /// The number of leaves that had no matching receipt.
    pub leaves_decoded: u64,
    pub cache_hits: u64,
    pub warnings: Vec<String>,
}

impl CheckResult {
    /// Returns the verdict. A mismatch takes priority over files that are out of date.
    pub fn verdict(&self) -> Verdict {
        match self.comparison.verdict() {
            Verdict::Pass | Verdict::Expected if !self.stale.is_empty() => Verdict::Stale,
            verdict => verdict,
        }
    }

    /// Returns the comparison that found `features`, so that the caller can draw its tiles.
    pub fn regress<'a>(&'a self, features: &'a FeatureChanges, pool: &'a Pool) -> Regress<'a> {
        Regress { within: &features.runs, ..Regress::new(&features.old_archive, &self.archive, &self.policy, pool) }
    }
}

impl<'a> Check<'a> {
    /// Creates a check that uses receipts, and that declares and expects nothing.
    pub fn new(dataset: &'a Dataset, pool: &'a Pool) -> Self {
        Self {
            dataset,
            declared: Declared::NOTHING,
            shortcuts: Shortcuts::Receipts,
            detail: ComparisonDetail::default(),
            intent: Intent::default(),
            area: TileFilter::ALL,
            pool,
        }
    }

    /// Runs the check. `paths` is called only after the baseline has been verified.
    pub fn run(&self, paths: impl FnOnce() -> Result<ArchivePaths>) -> Result<CheckResult> {
        let _lock = self.dataset.lock(Access::Read, self.pool)?;
        let open = self.open(paths)?;
        let rescanned = self.rescan(&open)?;
        self.finish(open, rescanned)
    }

    /// Does everything that can refuse the run before a tile is read. The caller must hold the dataset's lock.
    pub(super) fn open(&self, paths: impl FnOnce() -> Result<ArchivePaths>) -> Result<OpenCheck> {
        let (old, stored) = Baseline::open_verified(self.dataset, self.pool)?;
        old.require_reliable_hash(&self.dataset.name)?;
        self.intent.require_records(&old, &self.dataset.name)?;
        self.open_archives(old, stored, paths)
    }

    /// Opens the archives, and checks the contract. `stored` names the objects of `old`, which must be verified.
    pub(super) fn open_archives(
        &self,
        old: Baseline,
        stored: BTreeSet<ObjectName>,
        paths: impl FnOnce() -> Result<ArchivePaths>,
    ) -> Result<OpenCheck> {
        let dataset = self.dataset;
        let policy = old.policy()?;
        let spans = receipts::spans(&old.side().leaves()?);
        let receipts = old.receipts(&spans)?;
        let recorded = match self.shortcuts {
            Shortcuts::None => None,
            Shortcuts::Receipts | Shortcuts::ReceiptsAndCache { .. } => receipts,
        };

        let (path, old_path) = paths()?;
        let archive = dataset.open_archive(&path, self.pool)?;
        if self.area_in(&archive).is_some() {
            self.intent.require_none_for_area(dataset)?;
        }
        let old_archive = old_path.as_deref().map(|path| dataset.open_archive(path, self.pool)).transpose()?;
        let contract = dataset.contract_of(&archive, self.declared)?;
        let contract_changes = contract::require_match(dataset, &old, &archive, &contract, |_| false)?;
        Ok(OpenCheck { old, stored, policy, spans, recorded, archive, old_archive, contract_changes })
    }

    /// Returns the area to narrow the comparison to, if there is one. A tile server needs no narrowing, because only
    /// that area was fetched from it.
    pub(super) fn area_in(&self, archive: &Archive) -> Option<&'a TileFilter> {
        (self.area.is_narrowed() && archive.area().is_none()).then_some(self.area)
    }

    pub(super) fn rescan(&self, open: &OpenCheck) -> Result<Rescanned> {
        let cache = match &self.shortcuts {
            Shortcuts::ReceiptsAndCache { folder } => Some(Cache::new(folder, &self.dataset.name, &open.policy)),
            Shortcuts::Receipts | Shortcuts::None => None,
        };
        let scan = Scan { cache: cache.as_ref(), ..open.scan(self.pool) };
        let mut rescanned = rescan(&open.old, scan, &open.spans, open.recorded.as_deref())?;
        if let Some(cache) = cache {
            rescanned.cache_hits = cache.hits();
            cache.save();
        }
        Ok(rescanned)
    }

    /// Gives the verdict, once the zooms that differ are known.
    pub(super) fn finish(&self, open: OpenCheck, rescanned: Rescanned) -> Result<CheckResult> {
        let rebuilt = self.rebuild(&open, rescanned.differing_zooms)?;
        let checked = self.conclude(open, rebuilt)?;
        Ok(CheckResult { leaves_decoded: rescanned.leaves_decoded, cache_hits: rescanned.cache_hits, ..checked })
    }

    /// Makes the candidate by scanning `zooms` again. If the record of the style is out of date, it scans every zoom.
    fn rebuild(&self, open: &OpenCheck, mut zooms: BTreeSet<u8>) -> Result<Rebuilt<'a>> {
        let styles = if zooms.is_empty() && Styles::can_be_skipped(self.intent, &open.old, &open.archive) {
            Styles::default()
        } else {
            Styles::new(self.intent.map_style.map(Cow::Borrowed), Some(&open.old), &open.archive)?
        };
        if styles.outdates_record() {
            zooms.extend(open.old.roots.trees.zooms.iter().map(|top| top.cell.z));
        }
        let scan = open.scan(self.pool);
        let candidate =
            candidate::from_zooms(self.dataset, &open.old, &open.stored, scan, &zooms, &styles.plans_to_compare())?;
        Ok(Rebuilt { candidate, styles, zooms })
    }

    /// Compares the candidate with the baseline. The result's `leaves_decoded` and `cache_hits` are left at zero.
    pub(super) fn conclude(&self, mut open: OpenCheck, rebuilt: Rebuilt<'_>) -> Result<CheckResult> {
        let Rebuilt { candidate, styles, zooms } = rebuilt;
        let new = &candidate.baseline;
        let baselines = Sides { old: &open.old, new };
        let style = styles.evaluated(&candidate.fresh.drawn, |z| !zooms.contains(&z));
        let context =
            ComparisonContext { dataset: self.dataset, intent: self.intent, style: style.as_ref(), pool: self.pool };
        let mut comparison = Comparison::between(baselines, self.detail, context)?;
        // The candidate still has the old contract and receipts, so these two parts come from the archive.
        comparison.contract = open.contract_changes.fields.clone();
        if let Some(growth) = &mut comparison.growth {
            growth.set_new_stored_bytes(&receipts::stored_bytes_by_zoom(&open.archive, &new.roots.trees.zooms)?);
        }
        if let Some(area) = self.area_in(&open.archive) {
            comparison.narrow_to(area, baselines, self.detail.limit)?;
        }
        let features = match open.old_archive.take() {
            Some(old_archive) if comparison.content_differs() => {
                Some(self.feature_changes(baselines, old_archive, open.scan(self.pool), &mut comparison)?)
            }
            _ => None,
        };
        let mut warnings = open.warnings(&self.dataset.name)?;
        warnings.extend(styles.warnings(&open.policy));
        warnings.extend(styles.no_record_warning());
        warnings.extend(comparison.warnings.clone());
        warnings.extend(candidate.warnings);
        Ok(CheckResult {
            tiles: comparison.narrowed.as_ref().map_or(new.roots.trees.tiles(), |narrowed| narrowed.tiles),
            coverage: comparison.coverage(new, self.detail)?,
            stale: self.stale_files(&open.old.roots, &comparison)?,
            comparison,
            features,
            leaves_decoded: 0,
            cache_hits: 0,
            warnings,
            roots: open.old.roots,
            policy: open.policy,
            archive: open.archive,
        })
    }

    /// Finds the files that are out of date.
    ///
    /// An edit of the map's style also makes the pictures that use it out of date. If the user declared the change, the
    /// style's file is not reported, because the rotation that accepts the change paints the pictures again.
    fn stale_files(&self, roots: &Roots, comparison: &Comparison) -> Result<Vec<OutdatedFile>> {
        if comparison.narrowed.is_some() {
            return Ok(Vec::new());
        }
        let mut stale = stale::find(self.dataset, roots)?;
        let is_allowed = !self.intent.allow.is_empty() && comparison.style_breaks.is_empty();
        if let Some(style) = self.intent.map_style
            && (self.intent.expects_something() || is_allowed)
            && comparison.map.as_ref().is_some_and(|map| !map.is_same_style)
        {
            stale.retain(|file| real_path(&file.path) != real_path(&style.path));
        }
        Ok(stale)
    }

    /// Finds the features that changed. It also replaces each bucket in `comparison` by the tiles that differ in it.
    fn feature_changes(
        &self,
        baselines: Sides<&Baseline>,
        old_archive: Archive,
        scan: Scan<'_>,
        comparison: &mut Comparison,
    ) -> Result<FeatureChanges> {
        let area = self.area_in(scan.archive);
        let within = area.unwrap_or(TileFilter::ALL);
        let differing = against::differing_tiles(baselines, &old_archive, scan, within, self.detail.limit)?;
        comparison.tiles = differing.changes;
        if let Some(area) = area {
            comparison.keep_area(area);
        }
        let settings = RegressSettings {
            limit: self.detail.limit,
            if_too_large: IfTooLarge::LeaveOut,
            ..RegressSettings::default()
        };
        let everywhere = Regress::new(&old_archive, scan.archive, scan.policy, self.pool);
        let regressed = Regress { within: &differing.runs, settings, ..everywhere }.run()?;
        Ok(FeatureChanges { old_archive, runs: differing.runs, regressed })
    }
}

/// Returns warnings about the layers and keys that the policy names and the baseline lacks.
pub(super) fn unmatched_policy_names(baseline: &Baseline, policy: &Policy) -> Result<Vec<String>> {
    let mut names = PolicyNames::in_census(policy);
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let census = baseline.full_census()?;
    // A name that the census does not list may still be in the tiles, unless the census lists every name.
    if !baseline.roots.has_census() || !census.names_everything() {
        return Ok(Vec::new());
    }
    for (name, layer) in census.layers() {
        names.meet_layer(name, |key| layer.keys.get(key).is_some());
    }
    Ok(names.warnings())
}
