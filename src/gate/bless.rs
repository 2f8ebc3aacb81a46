//! `bless`: makes an archive a dataset's baseline.

use std::path::Path;

use serde::Serialize;

use super::previous::Previous;
use super::{Comparison, Detail};
use crate::archive::Archive;
use crate::baseline::manifest::Manifest;
use crate::baseline::{Baseline, Contract, Dataset, Declared, Roots, Written, pictures, publish};
use crate::canon::Policy;
use crate::render::Style;
use crate::scan::Digest;
use crate::scan::Scan;
use crate::store::{Census, Label, Mode, NodeKind, ObjectName, PendingObjects, Store};
use crate::support::disk::{self, Access};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::pool::Pool;
use crate::support::text::{grouped, lossy};

/// About 100 MB of text: more than belongs in git unless it is asked for.
const MAX_LEAVES_UNASKED: u64 = 3000;

pub(crate) struct Bless<'a> {
    pub dataset: &'a Dataset,
    /// Whether the user spelled the dataset's name out.
    pub dataset_named: bool,
    pub archive: &'a Path,
    pub declared: &'a Declared,
    pub rotate: bool,
    /// A throwaway baseline, which may be of a build that a real one must not be.
    pub trial: bool,
    /// `None` keeps the mode.
    pub mode: Option<Mode>,
    /// Whether a bucket zoom in `mode` was asked for, and is not just the default.
    pub bucket_zoom_named: bool,
    pub detail: Detail,
    pub pool: &'a Pool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Blessed,
    Rotated,
    Unchanged,
    /// There is a baseline, and no rotation was asked for. Nothing was written.
    Refused,
}

pub(crate) struct Blessed {
    pub outcome: Outcome,
    pub roots: Roots,
    /// What changed, or would, against each named baseline.
    pub comparisons: Vec<(&'static str, Comparison)>,
    pub written: Written,
    pub warnings: Vec<String>,
}

impl Bless<'_> {
    pub fn run(&self) -> Result<Blessed> {
        let previous = Previous::read(self.dataset)?;
        self.refuse_if_broken(&previous)?;
        let archive = Archive::open(self.archive)?;
        let contract = Contract::of(&archive, self.declared)?;
        let mut warnings = if self.trial { Vec::new() } else { contract.admit(&archive)? };
        self.guard_contract(&previous, &contract)?;
        let mut new = self.candidate(&archive, &contract, self.mode(&previous)?, &mut warnings)?;

        // The lock is taken only now, so that a refusal leaves no folder behind. Another bless may have finished since.
        std::fs::create_dir_all(self.dataset.corpus()).at(&self.dataset.corpus())?;
        let _lock = self.dataset.lock(Access::Write, self.pool)?;
        let previous = Previous::read(self.dataset)?;
        self.refuse_if_broken(&previous)?;
        self.guard_contract(&previous, &contract)?;
        let comparisons = self.compare(&previous, &new, &mut warnings)?;
        if previous.exists() && !self.rotate {
            return Ok(Blessed {
                outcome: Outcome::Refused,
                roots: new.roots,
                comparisons,
                written: Written::default(),
                warnings,
            });
        }
        if let Some(old) = previous.in_place() {
            keep_contract_if_alike(old, &mut new, &contract)?;
        }
        let written = publish::publish(self.dataset, &new, self.pool)?;
        let outcome = match (previous.exists(), written.roots_changed) {
            (false, _) => Outcome::Blessed,
            (true, true) => Outcome::Rotated,
            (true, false) => Outcome::Unchanged,
        };
        Ok(Blessed { outcome, roots: new.roots, comparisons, written, warnings })
    }

    /// Only a rotation goes on over a broken baseline.
    fn refuse_if_broken(&self, previous: &Previous) -> Result<()> {
        match (&previous.trouble, self.rotate) {
            (Some(trouble), false) => Err(trouble.clone()),
            _ => Ok(()),
        }
    }

    /// `None` if nobody has chosen one.
    fn mode(&self, previous: &Previous) -> Result<Option<Mode>> {
        let had_one = previous.exists() || (self.rotate && self.dataset.file("contract.json").exists());
        match (self.mode, previous.mode) {
            (Some(Mode::Buckets(_)), kept @ Some(Mode::Buckets(_))) if !self.bucket_zoom_named => Ok(kept),
            (None, None) if had_one => {
                let lost =
                    Error::refused(format!("{}: the baseline's mode is lost", self.dataset.file("roots").display()));
                Err(lost.hint("add --mode leaves or --mode buckets"))
            }
            (asked, kept) => Ok(asked.or(kept)),
        }
    }

    /// Keeps an archive of other data from replacing the only dataset by accident.
    fn guard_contract(&self, previous: &Previous, contract: &Contract) -> Result<()> {
        let mut old: Vec<Contract> = previous.baselines.iter().filter_map(|(_, old)| old.contract().ok()).collect();
        if old.is_empty() {
            let copy = disk::read_optional(&self.dataset.file("contract.json"))?;
            old.extend(copy.and_then(|bytes| Contract::parse(&lossy(&bytes))));
        }
        let gated: Vec<_> = old.iter().flat_map(|old| old.changes_to(contract)).filter(|field| field.gated).collect();
        if gated.is_empty() || self.dataset_named || !self.rotate {
            return Ok(());
        }
        let name = &self.dataset.name;
        let refusal = Error::refused(format!(
            "{}: this rotation would change the contract of dataset {name}",
            self.archive.display()
        ));
        Err(refusal
            .with_fields(gated)
            .hint(format!("if that is meant, add --dataset {name}; another name starts a second dataset")))
    }

    fn candidate(
        &self,
        archive: &Archive,
        contract: &Contract,
        mode: Option<Mode>,
        warnings: &mut Vec<String>,
    ) -> Result<Baseline> {
        let dataset = self.dataset;
        let policy = Policy::read_optional(&dataset.file("policy.toml"))?;
        let style = Style::read_or_built_in(&dataset.project.style())?;
        let manifest = Manifest::read(&dataset.file("manifest.toml"))?;
        let mut pending = PendingObjects::new();
        let mut census = Census::default();
        let mut leaves = 0;
        let keep = |name: ObjectName, text: &[u8]| {
            leaves += u64::from(matches!(name.label, Label::Node(NodeKind::Leaf, _)));
            if mode.is_none() && leaves > MAX_LEAVES_UNASKED {
                let refusal = archive.refusal(format!(
                    "the baseline would take over {} leaves, too much for git",
                    grouped(MAX_LEAVES_UNASKED)
                ));
                return Err(
                    refusal.hint("use --mode buckets, which still covers every tile; or insist with --mode leaves")
                );
            }
            pending.insert(name, text)
        };
        let digest =
            Digest::of(Scan::new(archive, &policy, self.pool), mode.unwrap_or(Mode::Leaves), Some(&mut census), keep)?;
        warnings.extend(digest.trees.zooms.is_empty().then(|| format!("{} holds no tiles", archive.path.display())));
        let (pictures, picture_warnings) =
            pictures::paint(&manifest, &style, &mut pending, |tile| pictures::pin_text(archive, &policy, tile))?;
        warnings.extend(picture_warnings);
        let roots = Roots {
            root: digest.root,
            trees: digest.trees,
            contract: pending.add(Label::Contract, &contract.to_text())?,
            census: pending.add(Label::Census, &census.to_text())?,
            policy: pending.add(Label::Policy, &policy.to_text())?,
            pictures,
        };
        Ok(Baseline { roots, store: Store::new(dataset.project.source(), &dataset.name), pending })
    }

    fn compare(
        &self,
        previous: &Previous,
        new: &Baseline,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<(&'static str, Comparison)>> {
        warnings.extend(previous.trouble.iter().map(|trouble| format!("{trouble}; it is replaced")));
        if !previous.exists() && self.dataset.file("contract.json").exists() {
            let roots = self.dataset.file("roots");
            warnings.push(format!(
                "{} was missing, so this starts the baseline afresh; git may still have the old one",
                roots.display()
            ));
        }
        if let Some(old) = previous.in_place().filter(|_| !self.rotate) {
            old.verify(self.pool)?;
        }
        let mut comparisons = Vec::new();
        for (name, old) in &previous.baselines {
            match Comparison::between(old, new, self.detail) {
                Ok(comparison) => comparisons.push((*name, comparison)),
                Err(error) if error.kind() == ErrorKind::Baseline => {
                    warnings.push(format!("cannot say what changed against {name}: {error}"))
                }
                Err(error) => return Err(error),
            }
        }
        Ok(comparisons)
    }
}

/// A new commit hash or generator version alone is no reason for a new `roots`.
fn keep_contract_if_alike(old: &Baseline, new: &mut Baseline, contract: &Contract) -> Result<()> {
    let only_contract_differs = old.roots == Roots { contract: old.roots.contract, ..new.roots.clone() };
    if let Ok(kept) = old.contract()
        && only_contract_differs
        && kept.changes_to(contract).iter().all(|field| !field.gated)
    {
        new.pending.remove(&new.roots.contract.named(Label::Contract));
        new.roots.contract =
            new.pending.add(Label::Contract, &old.text(&old.roots.contract.named(Label::Contract))?)?;
    }
    Ok(())
}
