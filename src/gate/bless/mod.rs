//! `bless` makes an archive a dataset's baseline.
//!
//! A [`Bless`] holds what the user asked for, and its [`BlessPurpose`] says what it may replace. A run has four steps:
//!
//! 1. `prepare` reads the policy, the contract and the styles, and refuses what it can before any tile is read.
//! 2. `scan` decodes every tile into a `Candidate`, which is a baseline whose objects are not stored yet.
//! 3. `decide` compares the candidate with what it would replace. It runs under the dataset's write lock.
//! 4. `write` stores the candidate, unless `decide` found an obstacle.
//!
//! The result is a [`BlessResult`], whose [`BlessOutcome`] says what happened.

mod outcome;
mod prepare;
mod previous;
pub(super) mod reuse;

use std::path::Path;

pub(crate) use self::outcome::{BlessOutcome, BlessResult, Replaced};
use self::prepare::Prepared;
use self::previous::Previous;
use super::candidate::{self, Candidate};
use super::drift::MeasuredBuild;
use super::{Comparison, ComparisonContext, ComparisonDetail, Drift, DriftResult, Intent};
use crate::base::support::disk::Access;
use crate::base::support::error::{At, Error, ErrorKind, Result};
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::verdict::Verdict;
use crate::compare::facts::EvaluatedStyle;
use crate::gate::baseline::{Baseline, Contract, Dataset, Declared, FieldChange, Roots, Written, publish};
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::Extras;
use crate::snapshot::scan::{PolicyNames, Scan};
use crate::snapshot::store::Mode;

const CHOOSE_A_STYLE: &str = "give the map's style with --map-style, or remove the recorded one with --no-map-style";

/// Why an archive is blessed, which decides what it may replace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BlessPurpose<'a> {
    /// Creates a first baseline. An existing baseline is not changed.
    Start,
    /// Creates a temporary baseline. It accepts builds that a real baseline refuses, such as one with no tiles.
    Trial,
    /// A rotation that keeps the contract's gated fields.
    Rotate,
    /// A rotation of a dataset that the user named, so its contract may change too.
    RotateWithContract,
    /// A rotation to a build from new data, unless `drift` has findings.
    RotateIfNoDrift,
    /// Rewrites a baseline in the newest format. The roots are those that the archive was checked against.
    Upgrade(&'a Roots),
}

impl BlessPurpose<'_> {
    fn replaces(self) -> bool {
        !matches!(self, Self::Start | Self::Trial)
    }
}

/// How the mode of the new baseline is chosen. The mode says whether there is a hash for each tile or for each bucket.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ModeChoice {
    /// Keeps the baseline's mode. A first baseline gets mode `leaves`, and is refused if it would be too large for git.
    Keep,
    /// Uses mode `buckets`, with the baseline's bucket zoom if it has one, and otherwise with the default zoom.
    Buckets,
    Exactly(Mode),
}

/// The arguments of one run of `bless`.
pub(crate) struct Bless<'a> {
    pub dataset: &'a Dataset,
    /// The flags `--input` and `--set`. They override the dataset's settings.
    pub declared: &'a Declared,
    pub purpose: BlessPurpose<'a>,
    pub mode: ModeChoice,
    pub detail: ComparisonDetail,
    pub intent: Intent<'a>,
    /// Whether the new baseline records no map style. If this is false and no style is given, the recorded one is kept.
    pub drops_map_style: bool,
    pub pool: &'a Pool,
}

impl<'a> Bless<'a> {
    /// Creates a bless that keeps the baseline's mode, and that declares and expects nothing.
    pub fn new(dataset: &'a Dataset, purpose: BlessPurpose<'a>, pool: &'a Pool) -> Self {
        Self {
            dataset,
            declared: Declared::NOTHING,
            purpose,
            mode: ModeChoice::Keep,
            detail: ComparisonDetail::default(),
            intent: Intent::default(),
            drops_map_style: false,
            pool,
        }
    }

    /// Blesses the archive at `path`. If a test of the change fails, that is the result's outcome, and not an error.
    pub fn run(&self, path: &Path) -> Result<BlessResult> {
        let previous = Previous::read(self.dataset)?;
        let bless = self.with_configured_growth_limit(&previous)?;
        let parents = previous.merge_parents();
        if self.intent.expects_something() && self.purpose != BlessPurpose::RotateIfNoDrift && !parents.is_empty() {
            return bless.replace_either(&parents, &self.dataset.open_archive(path, self.pool)?);
        }
        let previous = bless.read_previous(None)?;
        bless.replace(&previous, None, &self.dataset.open_archive(path, self.pool)?)
    }

    /// Like [`Bless::run`], for an archive that is open already.
    pub(super) fn run_on(&self, archive: &Archive) -> Result<BlessResult> {
        self.replace(&self.read_previous(None)?, None, archive)
    }

    /// Applies the `max_growth` of `dataset.toml`, unless there is no baseline that the archive can be compared with.
    fn with_configured_growth_limit(&self, previous: &Previous) -> Result<Self> {
        let intent = self.intent.with_configured_growth_limit(self.dataset)?;
        let policy = Policy::read_optional(&self.dataset.file("policy.toml")).ok();
        // The baseline is verified only if there is a limit, because that reads every object.
        let is_comparable = previous.current().is_some_and(|old| {
            intent.max_growth.is_some()
                && old.verify(self.pool).is_ok()
                && old.require_reliable_hash(&self.dataset.name).is_ok()
                && old.policy().ok() == policy
        });
        Ok(if is_comparable && self.purpose.replaces() { Self { intent, ..*self } } else { Self { ..*self } })
    }

    /// Resolves a conflicted baseline, if the archive differs as expected from the baseline of either parent.
    ///
    /// The user's scopes describe their own change. That is the difference from `MERGE_HEAD` when they merge the main
    /// branch into theirs, and from `HEAD` when they rebase.
    fn replace_either(&self, parents: &[&'static str], archive: &Archive) -> Result<BlessResult> {
        let mut refused = Vec::new();
        for &parent in parents {
            let previous = self.read_previous(Some(parent));
            match previous.and_then(|previous| self.replace(&previous, Some(parent), archive)) {
                Ok(blessed) if blessed.verdict().is_ok() => return Ok(blessed),
                attempt => refused.push(attempt),
            }
        }
        // Every attempt was refused. The one with the fewest unexpected changes is probably the one that the user
        // meant.
        let closest = refused.into_iter().min_by_key(|attempt| match attempt {
            Ok(blessed) => blessed.unexpected_changes(),
            Err(_) => usize::MAX,
        });
        closest.expect("there is a parent")
    }

    /// Runs the four steps. `parent` is the side of a conflicted merge that `before` was read from, if any.
    fn replace(&self, before: &Previous, parent: Option<&str>, archive: &Archive) -> Result<BlessResult> {
        let prepared = self.prepare(archive, before)?;
        let candidate = self.scan(&prepared)?;

        // The lock is taken only now, so that a refusal leaves no folder behind.
        std::fs::create_dir_all(self.dataset.corpus()).at(&self.dataset.corpus())?;
        let _lock = self.dataset.lock(Access::Write, self.pool)?;
        // Another bless may have finished during the scan.
        let previous = self.read_previous(parent)?;
        if self.is_conditional() {
            self.require_unchanged(&previous, before.roots())?;
        }
        self.guard_contract(&previous, &prepared.contract, archive)?;

        let is_same_baseline = previous.roots() == before.roots();
        let mut blessed = self.decide(&prepared, &previous, &candidate, is_same_baseline)?;
        if blessed.outcome == BlessOutcome::Blessed {
            self.write(&prepared, &previous, candidate.baseline, &mut blessed)?;
        }
        Ok(blessed)
    }

    /// Decodes every tile into a candidate. It refuses a style that uses none of the archive's layers.
    fn scan(&self, prepared: &Prepared<'_>) -> Result<Candidate> {
        let Prepared { archive, policy, contract, mode, styles, drift_reference, .. } = prepared;
        let extras = Extras {
            stored_regions: true,
            compared_regions: drift_reference.as_ref().map(|reference| reference.region_zoom()),
            styles: &styles.plans(),
        };
        let scan = Scan::new(archive, policy, self.pool);
        let candidate = candidate::from_scratch(self.dataset, scan, contract, *mode, extras, styles.today())?;
        if let Some(style) = styles.today() {
            let layers = candidate.fresh.census.layer_names();
            let archive_name = archive.path.display().to_string();
            if let Err(refusal) = style.require_any_layer(layers.iter().map(String::as_str), &archive_name) {
                // If the user gave no style, this is the recorded one, and the hint says how to replace it.
                return Err(if self.intent.map_style.is_some() { refusal } else { refusal.hint(CHOOSE_A_STYLE) });
            }
        }
        if self.purpose != BlessPurpose::Trial {
            candidate::require_tiles(&candidate.baseline, archive)?;
        }
        Ok(candidate)
    }

    /// Decides the outcome, and writes nothing. The outcome is [`BlessOutcome::Blessed`] if the candidate may be
    /// stored.
    ///
    /// `is_same_baseline` says whether `previous` is still the baseline that the run was prepared for.
    fn decide(
        &self,
        prepared: &Prepared<'_>,
        previous: &Previous,
        candidate: &Candidate,
        is_same_baseline: bool,
    ) -> Result<BlessResult> {
        let Candidate { baseline: new, fresh, .. } = candidate;
        let mut style = prepared.styles.evaluated_at_all_zooms(&fresh.drawn);
        if !is_same_baseline {
            // The record of the old map came from a baseline that has been replaced since, so it is not compared.
            style = style.map(|style| EvaluatedStyle { maps: None, ..style });
        }
        let style = style.as_ref();
        let mut warnings = self.warnings(prepared, previous, candidate)?;
        let replaced = self.compare(previous, new, &prepared.contract, style, &mut warnings)?;
        let drifted = match (&prepared.drift_reference, previous.current()) {
            (Some(reference), Some(old)) => {
                let trees = Sides { old, new }.map(Baseline::side);
                Some(reference.apply_rules(trees, Some(prepared.archive), MeasuredBuild::of(fresh), style)?)
            }
            _ => None,
        };
        Ok(BlessResult {
            outcome: self.obstacle(previous, &replaced, drifted.as_ref()).unwrap_or(BlessOutcome::Blessed),
            archive: prepared.archive.path.clone(),
            roots: new.roots.clone(),
            replaced,
            drifted,
            written: Written::default(),
            swept: None,
            warnings,
        })
    }

    /// Stores `new`, and records in `blessed` what was written.
    fn write(
        &self,
        prepared: &Prepared<'_>,
        previous: &Previous,
        mut new: Baseline,
        blessed: &mut BlessResult,
    ) -> Result<()> {
        if let Some(old) = previous.current() {
            reuse::keep_what_is_alike(old, &mut new, &prepared.contract, prepared.archive, self.intent.max_growth)?;
        }
        blessed.written = publish::publish(self.dataset, &new, self.pool)?;
        blessed.roots = new.roots;
        blessed.warnings.extend(self.dataset.ignore_warnings());
        if previous.exists() {
            blessed.outcome =
                if blessed.written.roots_changed { BlessOutcome::Rotated } else { BlessOutcome::Unchanged };
        }
        Ok(())
    }

    /// Returns the run of `drift` for [`BlessPurpose::RotateIfNoDrift`]. It has no limit on growth, because the
    /// comparison applies that.
    fn drift(&self) -> Drift<'a> {
        Drift {
            dataset: self.dataset,
            declared: self.declared,
            allow: self.intent.allow,
            map_style: self.intent.map_style,
            max_growth: None,
            pool: self.pool,
        }
    }

    /// Whether the bless writes only if the change from the baseline passes a test.
    fn is_conditional(&self) -> bool {
        self.intent.sets_conditions()
            || matches!(self.purpose, BlessPurpose::RotateIfNoDrift | BlessPurpose::Upgrade(_))
    }

    /// Fails unless the existing baseline is still the `tested` one. A test of one baseline says nothing about another.
    fn require_unchanged(&self, previous: &Previous, tested: Option<&Roots>) -> Result<()> {
        if previous.roots() == tested {
            return Ok(());
        }
        Err(Error::baseline(format!("baseline {} was replaced during this run", self.dataset.name)))
    }

    fn warnings(&self, prepared: &Prepared<'_>, previous: &Previous, candidate: &Candidate) -> Result<Vec<String>> {
        let Prepared { archive, policy, styles, .. } = prepared;
        let mut warnings = [prepared.warnings.clone(), candidate.warnings.clone(), archive.warnings()].concat();
        warnings.extend(PolicyNames::missing_from(policy, &[archive])?);
        warnings.extend(styles.warnings(policy));
        if self.is_conditional() && !matches!(self.purpose, BlessPurpose::Upgrade(_)) {
            warnings.extend(styles.no_record_warning());
        }
        if self.drops_map_style && previous.current().is_some_and(|old| old.roots.map.is_some()) {
            warnings.push("the record of the map's style is removed, so what it draws is no longer checked".into());
        }
        warnings.extend(previous.open_error.iter().map(|error| format!("{error}; it is replaced")));
        if !previous.exists() && self.dataset.file("contract.json").exists() {
            let roots = self.dataset.file("roots");
            let consequence = "so this starts a new baseline; git may still have the old one";
            warnings.push(format!("{} was missing, {consequence}", roots.display()));
        }
        Ok(warnings)
    }

    /// Compares `new` with each baseline that it would replace. `contract` is the archive's, which names the inputs.
    fn compare(
        &self,
        previous: &Previous,
        new: &Baseline,
        contract: &Contract,
        style: Option<&EvaluatedStyle<'_>>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Replaced>> {
        // The bless will keep the existing baseline. If that is damaged, the damage is the more useful thing to report.
        if let Some(old) = previous.current()
            && !self.purpose.replaces()
        {
            old.verify(self.pool)?;
        }
        let mut replaced = Vec::new();
        for (name, old) in &previous.baselines {
            // An upgrade has proved that nothing changed.
            if old.roots.root != new.roots.root && !matches!(self.purpose, BlessPurpose::Upgrade(_)) {
                warnings.extend(old.roots.format.comparison_warning(name));
            }
            let context = ComparisonContext { dataset: self.dataset, intent: self.intent, style, pool: self.pool };
            match Comparison::between(Sides { old, new }, self.detail, context) {
                Ok(mut comparison) => {
                    if let Ok(old_contract) = old.contract() {
                        contract.name_changed_files(&old_contract, &mut comparison.contract);
                    }
                    if old.roots.root == new.roots.root {
                        warnings.extend(FieldChange::forgotten_build_warning(&comparison.contract));
                    }
                    warnings.extend(comparison.warnings.clone());
                    replaced.push(Replaced { name, comparison });
                }
                // An unconditional rotation may replace a damaged baseline, so it continues without the comparison.
                Err(error) if error.kind() == ErrorKind::Baseline && !self.intent.sets_conditions() => {
                    warnings.push(format!("cannot say what changed against {name}: {error}"))
                }
                Err(error) => return Err(error),
            }
        }
        Ok(replaced)
    }

    /// Returns the reason not to write the candidate, if there is one.
    fn obstacle(
        &self,
        previous: &Previous,
        replaced: &[Replaced],
        drifted: Option<&DriftResult>,
    ) -> Option<BlessOutcome> {
        let is_expected = replaced.first().is_some_and(|old| old.comparison.verdict_on_content() != Verdict::Mismatch);
        if previous.exists() && !self.purpose.replaces() {
            Some(BlessOutcome::NeedsRotation)
        } else if self.intent.expects_something() && !is_expected {
            Some(BlessOutcome::Unexpected)
        } else if replaced.iter().any(|old| old.comparison.is_overgrown()) {
            Some(BlessOutcome::Overgrown)
        } else if drifted.is_some_and(|drifted| drifted.verdict() != Verdict::Pass) {
            Some(BlessOutcome::Drifted)
        } else {
            None
        }
    }
}
