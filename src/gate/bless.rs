//! `bless`: makes an archive a dataset's baseline.

use std::path::{Path, PathBuf};

use super::candidate::{self, Candidate};
use super::drift::Yardstick;
use super::gc::{self, Usage};
use super::map::Styles;
use super::previous::Previous;
use super::{Comparison, Detail, Drift, Drifted, Intent, contract};
use crate::base::support::disk::{self, Access};
use crate::base::support::error::{At, Error, ErrorKind, Result};
use crate::base::support::pool::Pool;
use crate::base::support::remedy::Remedy;
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::support::verdict::Verdict;
use crate::compare::drift::{DriftRule, StyleFacts};
use crate::gate::baseline::{Baseline, Contract, Dataset, Declared, FormatParts, Roots, Written, publish};
use crate::read::archive::Archive;
use crate::snapshot::canon::{Policy, Scheme};
use crate::snapshot::census::Extras;
use crate::snapshot::scan::{PolicyNames, Scan, receipts};
use crate::snapshot::store::{Label, Mode, ObjectId, ObjectName};

/// Why an archive is blessed, which decides what it may replace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose<'a> {
    /// A first baseline. One that exists is left alone.
    Start,
    /// A throwaway baseline, which may be of a build that a real one must not be.
    Trial,
    /// A rotation that keeps the contract's gated fields.
    Rotate,
    /// A rotation of a dataset that was named, so its contract may change too.
    RotateWithContract,
    /// A rotation to a build from new data, unless `drift` has findings.
    RotateIfNoDrift { allow: &'a [DriftRule] },
    /// Rewrites in the newest format the baseline that has these roots, which the archive has passed.
    Upgrade(&'a Roots),
}

impl Purpose<'_> {
    fn replaces(self) -> bool {
        !matches!(self, Self::Start | Self::Trial)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ModeChoice {
    /// The baseline's, or for a first one leaves, unless that would be huge.
    Keep,
    /// At the baseline's bucket zoom if it has one, else the default.
    Buckets,
    Exactly(Mode),
}

pub(crate) struct Bless<'a> {
    pub dataset: &'a Dataset,
    pub declared: &'a Declared,
    pub purpose: Purpose<'a>,
    pub mode: ModeChoice,
    pub detail: Detail,
    pub intent: Intent<'a>,
    pub pool: &'a Pool,
}

/// Only the first three have written anything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Blessed,
    Rotated,
    Unchanged,
    /// There is a baseline, and no rotation was asked for.
    NeedsRotation,
    /// The change is not the expected one.
    Unexpected,
    /// A zoom grew by more than was allowed.
    Overgrown,
    Drifted,
}

/// What changed, or would, against one baseline.
pub(crate) struct Replaced {
    /// `the baseline`, or a merge parent.
    pub name: &'static str,
    pub comparison: Comparison,
}

pub(crate) struct Blessed {
    pub outcome: Outcome,
    /// The archive's name in reports.
    pub archive: PathBuf,
    pub roots: Roots,
    pub replaced: Vec<Replaced>,
    /// Only for [`Purpose::RotateIfNoDrift`].
    pub drifted: Option<Drifted>,
    pub written: Written,
    /// The garbage that was deleted afterwards, if that was asked for and done.
    pub swept: Option<Usage>,
    pub warnings: Vec<String>,
}

impl Blessed {
    /// Deletes what the baseline no longer needs, unless it was left alone. The rotation stands even if that fails.
    pub fn sweep(&mut self, dataset: &Dataset, pool: &Pool) {
        if matches!(self.verdict(), Ok(Verdict::Pass)) {
            match gc::sweep(dataset, pool) {
                Ok(swept) => self.swept = Some(swept),
                Err(cause) => self.warnings.push(format!("garbage may be left: {cause}")),
            }
        }
    }

    pub fn breaks_style(&self) -> bool {
        self.replaced.iter().any(|old| !old.comparison.style_breaks.is_empty())
    }

    /// An error if the baseline was left alone by a refusal.
    pub fn verdict(&self) -> Result<Verdict> {
        match self.outcome {
            Outcome::Blessed | Outcome::Rotated | Outcome::Unchanged => Ok(Verdict::Pass),
            Outcome::Drifted => Ok(Verdict::Findings),
            Outcome::NeedsRotation => Err(Error::refused("nothing was written: add --rotate to replace the baseline")),
            Outcome::Overgrown => Err(Error::refused("nothing was written: the tiles grew by more than --max-growth")),
            Outcome::Unexpected if self.breaks_style() => {
                let refusal = Error::refused("nothing was written: the change breaks the map's style");
                Err(refusal.hint("mend the style, or add --allow style-broken"))
            }
            Outcome::Unexpected => {
                Err(Error::refused("nothing was written: the change is not the one that was expected"))
            }
        }
    }
}

impl<'a> Bless<'a> {
    /// In the baseline's mode, with nothing declared or expected.
    pub fn new(dataset: &'a Dataset, purpose: Purpose<'a>, pool: &'a Pool) -> Self {
        let mode = ModeChoice::Keep;
        Self {
            dataset,
            declared: Declared::NOTHING,
            purpose,
            mode,
            detail: Detail::default(),
            intent: Intent::default(),
            pool,
        }
    }

    pub fn run(&self, path: &Path) -> Result<Blessed> {
        let previous = self.read_previous()?;
        self.run_on(&self.dataset.open_archive(path, self.pool)?, &previous)
    }

    pub(super) fn run_on(&self, archive: &Archive, previous: &Previous) -> Result<Blessed> {
        let dataset = self.dataset;
        let scheme = self.scheme(previous);
        let policy = self.read_policy(previous, scheme)?;
        let contract = contract::of_archive(dataset, archive, self.declared, scheme)?;
        let mut warnings = if self.purpose == Purpose::Trial { Vec::new() } else { contract.admit(archive)? };
        self.guard_contract(previous, &contract, archive)?;
        let compared_regions =
            self.yardstick(previous, archive, &contract)?.map(|yardstick| yardstick.regions_to_compare());
        let scan = Scan::new(archive, &policy, scheme, self.pool);
        // A baseline whose record is damaged can still be replaced.
        let recording = previous.current().filter(|old| self.is_conditional() || old.recorded_map().is_ok());
        let recorded_roots = recording.map(|old| old.roots.clone());
        let map_style = self.intent.map_style.filter(|_| scheme != Scheme::One);
        let styles = Styles::new(map_style, recording, archive)?;
        let extras = Extras { compared_regions, styles: &styles.plans(), ..Extras::default() };
        let Candidate { baseline: mut new, fresh, warnings: picture_warnings } =
            candidate::from_scratch(dataset, scan, &contract, self.mode(previous)?, extras, map_style)?;
        if let Some((style, fresh)) = map_style.zip(fresh.as_ref()) {
            style.require_any_layer(
                fresh.census.layer_names().iter().map(String::as_str),
                &archive.path.display().to_string(),
            )?;
        }
        if new.roots.trees.zooms.is_empty() && self.purpose != Purpose::Trial {
            return Err(archive.refusal("it holds no tiles, and a baseline of nothing would gate nothing"));
        }
        warnings
            .extend([picture_warnings, archive.warnings(), PolicyNames::missing_from(&policy, &[archive])?].concat());
        warnings.extend(new.roots.format_warning(&dataset.name));
        warnings.extend(styles.warnings(&policy));
        warnings.extend(
            styles.guess_warning().filter(|_| self.is_conditional() && !matches!(self.purpose, Purpose::Upgrade(_))),
        );
        if styles.has_record() && map_style.is_none() {
            warnings.push("no map style is given, so the new baseline records none; add --map-style to keep it".into());
        }

        // The lock is taken only now, so that a refusal leaves no folder behind. Another bless may have finished since.
        std::fs::create_dir_all(dataset.corpus()).at(&dataset.corpus())?;
        let _lock = dataset.lock(Access::Write, self.pool)?;
        let previous = self.read_previous()?;
        if self.scheme(&previous) != scheme {
            return Err(Error::baseline(format!("baseline {} was upgraded during this run", dataset.name)));
        }
        self.guard_contract(&previous, &contract, archive)?;
        let is_same_baseline = previous.current().map(|old| &old.roots) == recorded_roots.as_ref();
        let drawn =
            fresh.as_ref().filter(|_| is_same_baseline).and_then(|fresh| styles.compare(&fresh.drawn, |_| false));
        let style = styles.facts(drawn.as_ref());
        let replaced = self.compare(&previous, &new, style, &mut warnings)?;
        let drifted = match (self.yardstick(&previous, archive, &contract)?, previous.current(), fresh) {
            (Some(yardstick), Some(old), Some(fresh)) => {
                let trees = Sides { old, new: &new }.map(Baseline::side);
                Some(self.drift().judge(&yardstick, trees, archive, &fresh, style)?)
            }
            _ => None,
        };
        let mut written = Written::default();
        let outcome = match self.obstacle(&previous, &replaced, drifted.as_ref()) {
            Some(outcome) => outcome,
            None => {
                if let Some(old) = previous.current() {
                    // Growth that has been allowed is recorded, or it would be held against every later build.
                    if self.intent.max_growth.is_none() {
                        keep_receipts_if_alike(old, &mut new)?;
                    }
                    keep_contract_if_alike(old, &mut new, &contract, archive)?;
                }
                written = publish::publish(dataset, &new, self.pool)?;
                warnings.extend(dataset.ignore_warnings());
                match (previous.exists(), written.roots_changed) {
                    (false, _) => Outcome::Blessed,
                    (true, true) => Outcome::Rotated,
                    (true, false) => Outcome::Unchanged,
                }
            }
        };
        Ok(Blessed {
            outcome,
            archive: archive.path.clone(),
            roots: new.roots,
            replaced,
            drifted,
            written,
            swept: None,
            warnings,
        })
    }

    fn drift(&self) -> Drift<'a> {
        let allow = if let Purpose::RotateIfNoDrift { allow } = self.purpose { allow } else { &[] };
        Drift {
            dataset: self.dataset,
            declared: self.declared,
            allow,
            map_style: self.intent.map_style,
            max_growth: None,
            pool: self.pool,
        }
    }

    /// `None` unless the rotation depends on `drift`.
    fn yardstick(&self, previous: &Previous, archive: &Archive, contract: &Contract) -> Result<Option<Yardstick>> {
        let old = previous.current().filter(|_| matches!(self.purpose, Purpose::RotateIfNoDrift { .. }));
        old.map(|old| self.drift().yardstick(old, archive, contract)).transpose()
    }

    /// Whether it writes only if the change from the baseline passes a test.
    fn is_conditional(&self) -> bool {
        self.intent.sets_conditions() || matches!(self.purpose, Purpose::RotateIfNoDrift { .. } | Purpose::Upgrade(_))
    }

    /// Only a plain rotation goes on over a broken baseline. Any other needs it whole, to judge the change by.
    pub(super) fn read_previous(&self) -> Result<Previous> {
        let name = &self.dataset.name;
        let previous = Previous::read(self.dataset)?;
        if let Some(trouble) = previous.trouble.clone().filter(|_| self.is_conditional() || !self.purpose.replaces()) {
            return Err(trouble);
        }
        if self.is_conditional() {
            let old = previous.current().ok_or_else(|| self.dataset.project.no_baseline())?;
            if !matches!(self.purpose, Purpose::Upgrade(_)) {
                self.intent.require_census(old, name)?;
            }
            match self.purpose {
                Purpose::RotateIfNoDrift { .. } => drop(old.require_summaries(name, "--if-no-drift")?),
                Purpose::Upgrade(passed) if old.roots != *passed => {
                    return Err(Error::baseline(format!("baseline {name} was replaced during this run")));
                }
                _ => {}
            }
        }
        Ok(previous)
    }

    /// A rotation keeps the scheme, so format 1 stays as it is.
    fn scheme(&self, previous: &Previous) -> Scheme {
        previous.scheme.filter(|_| !matches!(self.purpose, Purpose::Upgrade(_))).unwrap_or(Scheme::NEWEST)
    }

    fn read_policy(&self, previous: &Previous, scheme: Scheme) -> Result<Policy> {
        let path = self.dataset.file("policy.toml");
        let policy = Policy::read_optional(&path)?;
        if scheme == Scheme::One && !policy.ordered_by.is_empty() {
            return Err(Error::baseline(format!("{}: ordered_by needs a later format than 1", path.display()))
                .advise("take it out, and run", Remedy::Upgrade(None))
                .hint("then put it back, and rotate"));
        }
        if self.is_conditional()
            && previous.current().map(Baseline::policy).transpose()?.is_some_and(|old| old != policy)
        {
            let cause = "the policy is not the baseline's, so the change cannot be judged";
            return Err(
                Error::refused(format!("{}: {cause}", path.display())).hint("rotate for the new policy alone first")
            );
        }
        Ok(policy)
    }

    /// `None` if nobody has chosen one.
    fn mode(&self, previous: &Previous) -> Result<Option<Mode>> {
        let had_one = previous.exists() || (self.purpose.replaces() && self.dataset.file("contract.json").exists());
        match (self.mode, previous.mode) {
            (ModeChoice::Exactly(mode), _) | (ModeChoice::Buckets, Some(mode @ Mode::Buckets(_))) => Ok(Some(mode)),
            (ModeChoice::Buckets, _) => Ok(Some(Mode::Buckets(Mode::DEFAULT_BUCKET_ZOOM))),
            (ModeChoice::Keep, None) if had_one => {
                let lost = format!("{}: the baseline's mode is lost", self.dataset.file("roots").display());
                Err(Error::refused(lost).hint("add --mode leaves or --mode buckets"))
            }
            (ModeChoice::Keep, kept) => Ok(kept),
        }
    }

    /// Keeps an archive of other data from replacing the only dataset by accident, and scopes from hiding tiles.
    fn guard_contract(&self, previous: &Previous, contract: &Contract, archive: &Archive) -> Result<()> {
        if let Some(old) = previous.current().filter(|_| self.intent.expects_something()) {
            old.contract()?.changes_for(contract, archive)?.refuse_hiding_under_expect(&archive.path.display())?;
        }
        if self.purpose != Purpose::Rotate {
            return Ok(());
        }
        let mut recorded: Vec<Contract> =
            previous.baselines.iter().filter_map(|(_, old)| old.contract().ok()).collect();
        if recorded.is_empty() {
            let copy = disk::read_optional(&self.dataset.file("contract.json"))?;
            recorded.extend(copy.and_then(|bytes| Contract::parse(&lossy(&bytes))));
        }
        let mut gated = Vec::new();
        for old in recorded {
            gated.extend(old.changes_for(contract, archive)?.gated());
        }
        if gated.is_empty() {
            return Ok(());
        }
        let name = &self.dataset.name;
        let refusal = archive.refusal(format!("this rotation would change the contract of dataset {name}"));
        let advice = format!("if that is meant, add --dataset {name}; another name starts a second dataset");
        Err(refusal.with_fields(gated).hint(advice))
    }

    fn compare(
        &self,
        previous: &Previous,
        new: &Baseline,
        style: Option<StyleFacts<'_>>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Replaced>> {
        warnings.extend(previous.trouble.iter().map(|trouble| format!("{trouble}; it is replaced")));
        if !previous.exists() && self.dataset.file("contract.json").exists() {
            let roots = self.dataset.file("roots");
            let afresh = "was missing, so this starts the baseline afresh; git may still have the old one";
            warnings.push(format!("{} {afresh}", roots.display()));
        }
        if let Some(old) = previous.current().filter(|_| !self.purpose.replaces()) {
            old.verify(self.pool)?;
        }
        let mut replaced = Vec::new();
        for (name, old) in &previous.baselines {
            match Comparison::between(Sides { old, new }, self.detail, self.intent, style) {
                Ok(comparison) => replaced.push(Replaced { name, comparison }),
                Err(error) if error.kind() == ErrorKind::Baseline && !self.intent.sets_conditions() => {
                    warnings.push(format!("cannot say what changed against {name}: {error}"))
                }
                Err(error) => return Err(error),
            }
        }
        Ok(replaced)
    }

    /// Why nothing is to be written, if that is so.
    fn obstacle(&self, previous: &Previous, replaced: &[Replaced], drifted: Option<&Drifted>) -> Option<Outcome> {
        let is_expected = replaced.first().is_some_and(|old| old.comparison.verdict_on_content() != Verdict::Mismatch);
        if previous.exists() && !self.purpose.replaces() {
            Some(Outcome::NeedsRotation)
        } else if self.intent.expects_something() && !is_expected {
            Some(Outcome::Unexpected)
        } else if replaced.iter().any(|old| old.comparison.is_overgrown()) {
            Some(Outcome::Overgrown)
        } else {
            drifted.filter(|drifted| drifted.verdict() != Verdict::Pass).map(|_| Outcome::Drifted)
        }
    }
}

/// Puts the old object in the new one's place. It is written again, so a rotation still leaves every object whole.
fn swap_pending(new: &mut Baseline, unwanted: ObjectName, text: &str) -> Result<ObjectId> {
    new.pending.remove(&unwanted);
    new.pending.add(unwanted.label, text)
}

/// Other bytes for the same tiles are no reason for a new `roots`.
fn keep_receipts_if_alike(old: &Baseline, new: &mut Baseline) -> Result<()> {
    let is_alike = old.roots.trees == new.roots.trees && old.roots.policy == new.roots.policy;
    let Some(fresh) = new.roots.summaries().filter(|_| is_alike).map(|parts| parts.receipts) else { return Ok(()) };
    let Ok(Some(kept)) = old.receipts(&receipts::spans(&new.side().leaves()?)) else { return Ok(()) };
    let id = swap_pending(new, fresh.named(Label::Receipts), &receipts::to_text(&kept))?;
    let fresh_sizes = new.roots.summaries().and_then(|parts| parts.sizes);
    let sizes = match fresh_sizes.zip(old.sizes().ok().flatten()) {
        Some((fresh, kept)) => Some(swap_pending(new, fresh.named(Label::Sizes), &kept.to_text())?),
        None => fresh_sizes,
    };
    if let FormatParts::Later(parts) = &mut new.roots.format {
        parts.receipts = id;
        parts.sizes = sizes;
    }
    Ok(())
}

/// Nor is a new commit hash or generator version.
fn keep_contract_if_alike(old: &Baseline, new: &mut Baseline, contract: &Contract, archive: &Archive) -> Result<()> {
    let only_contract_differs = old.roots == Roots { contract: old.roots.contract, ..new.roots.clone() };
    if let Ok(kept) = old.contract()
        && only_contract_differs
        && kept.can_stand_for(contract, archive)?
    {
        let text = old.text(&old.roots.contract.named(Label::Contract))?;
        new.roots.contract = swap_pending(new, new.roots.contract.named(Label::Contract), &text)?;
    }
    Ok(())
}
