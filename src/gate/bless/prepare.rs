//! The steps of `bless` that come before any tile is read. Each of them can refuse the run.

use std::borrow::Cow;

use itertools::Itertools;

use super::previous::Previous;
use super::{Bless, BlessPurpose, CHOOSE_A_STYLE, ModeChoice};
use crate::base::support::disk;
use crate::base::support::error::{Error, Result};
use crate::base::support::text::lossy;
use crate::gate::baseline::{Baseline, Contract};
use crate::gate::drift::Reference;
use crate::gate::map::Styles;
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::store::Mode;

/// Everything that the steps `scan` and `decide` need, apart from the tiles.
pub(super) struct Prepared<'a> {
    pub archive: &'a Archive,
    pub policy: Policy,
    pub contract: Contract,
    /// The mode of the new baseline. It is `None` if neither the user nor an earlier baseline has chosen one.
    pub mode: Option<Mode>,
    pub styles: Styles<'a>,
    /// What `drift` compares the build with. It is `None` unless the rotation depends on `drift`.
    pub drift_reference: Option<Reference>,
    pub warnings: Vec<String>,
}

impl<'a> Bless<'a> {
    /// Reads the existing baseline. Only an unconditional rotation accepts a broken one, because any other run needs
    /// the baseline to check the change. In a conflicted merge, the baseline of `parent` can be used instead.
    pub(super) fn read_previous(&self, parent: Option<&str>) -> Result<Previous> {
        let name = &self.dataset.name;
        let mut previous = Previous::read(self.dataset)?;
        if let Some(parent) = parent {
            previous.choose_parent(parent);
        }
        if let Some(error) = &previous.open_error
            && (self.is_conditional() || !self.purpose.replaces())
        {
            return Err(error.clone());
        }
        if self.is_conditional() {
            let old = previous.current().ok_or_else(|| self.dataset.project.no_baseline())?;
            if let BlessPurpose::Upgrade(passed) = self.purpose {
                self.require_unchanged(&previous, Some(passed))?;
            } else {
                old.require_reliable_hash(name)?;
                self.intent.require_records(old, name)?;
            }
        }
        Ok(previous)
    }

    pub(super) fn prepare(&self, archive: &'a Archive, previous: &Previous) -> Result<Prepared<'a>> {
        let policy = self.read_policy(previous)?;
        let contract = self.dataset.contract_of(archive, self.declared)?;
        let warnings = if self.purpose == BlessPurpose::Trial { Vec::new() } else { contract.admit(archive)? };
        self.guard_contract(previous, &contract, archive)?;
        let drift_reference = match (self.purpose, previous.current()) {
            (BlessPurpose::RotateIfNoDrift, Some(old)) => Some(self.drift().reference(old, archive, &contract)?),
            _ => None,
        };
        // An unconditional rotation can replace a baseline whose record of the map is damaged.
        let recording = previous.current().filter(|old| self.is_conditional() || old.recorded_map().is_ok());
        let style = match self.intent.map_style {
            _ if self.drops_map_style => None,
            Some(given) => Some(Cow::Borrowed(given)),
            None => previous.recorded_style(self.dataset).map_err(|error| error.hint(CHOOSE_A_STYLE))?.map(Cow::Owned),
        };
        let styles = Styles::new(style, recording, archive)?;
        styles.require_readable()?;
        Ok(Prepared { archive, policy, contract, mode: self.mode(previous)?, styles, drift_reference, warnings })
    }

    /// Reads `policy.toml`. A conditional bless refuses a changed policy, under which the hashes are not comparable.
    fn read_policy(&self, previous: &Previous) -> Result<Policy> {
        let path = self.dataset.file("policy.toml");
        let policy = Policy::read_optional(&path)?;
        if self.is_conditional()
            && previous.current().map(Baseline::policy).transpose()?.is_some_and(|old| old != policy)
        {
            let cause = "the policy differs from the baseline's, so the change cannot be checked";
            let refusal = Error::refused(format!("{}: {cause}", path.display()));
            return Err(refusal.hint("first update the baseline for the new policy alone, with `bless --rotate`"));
        }
        Ok(policy)
    }

    /// Chooses the mode of the new baseline. It never guesses the mode of a baseline that is damaged or was deleted.
    fn mode(&self, previous: &Previous) -> Result<Option<Mode>> {
        // A `contract.json` without `roots` shows that there was a baseline.
        let had_baseline =
            previous.exists() || (self.purpose.replaces() && self.dataset.file("contract.json").exists());
        match (self.mode, previous.mode) {
            (ModeChoice::Exactly(mode), _) | (ModeChoice::Buckets, Some(mode @ Mode::Buckets(_))) => Ok(Some(mode)),
            (ModeChoice::Buckets, _) => Ok(Some(Mode::Buckets(Mode::DEFAULT_BUCKET_ZOOM))),
            (ModeChoice::Keep, None) if had_baseline => {
                let roots = self.dataset.file("roots");
                let lost = format!("{}: the baseline's mode cannot be read", roots.display());
                Err(Error::refused(lost).hint("add --mode leaves or --mode buckets"))
            }
            (ModeChoice::Keep, kept) => Ok(kept),
        }
    }

    /// Refuses two dangerous changes of the contract. With `--expect`, the bounds or zooms must not hide a tile.
    /// Without `--dataset`, no gated field may change, so that other data cannot replace the only dataset by accident.
    pub(super) fn guard_contract(&self, previous: &Previous, contract: &Contract, archive: &Archive) -> Result<()> {
        if let Some(old) = previous.current()
            && self.intent.expects_something()
        {
            old.contract_changes(contract, archive)?.refuse_hiding_under_expect(&archive.path.display())?;
        }
        if self.purpose != BlessPurpose::Rotate {
            return Ok(());
        }
        let readable: Vec<&Baseline> =
            previous.baselines.iter().map(|(_, old)| old).filter(|old| old.contract().is_ok()).collect();
        let mut gated = Vec::new();
        for old in &readable {
            gated.extend(old.contract_changes(contract, archive)?.gated());
        }
        // If no stored contract can be read, its readable copy is the best evidence of what the dataset was.
        if readable.is_empty()
            && let Some(bytes) = disk::read_optional(&self.dataset.file("contract.json"))?
            && let Some(copy) = Contract::parse(&lossy(&bytes))
        {
            gated = copy.changes_for(contract, archive)?.gated();
        }
        if gated.is_empty() {
            return Ok(());
        }
        // Both parents of a merge may differ from the archive in the same way.
        let gated = gated.into_iter().unique_by(ToString::to_string);
        let name = &self.dataset.name;
        let refusal = archive
            .refusal(format!("this would change the contract (the build's inputs and settings) of dataset {name}"));
        let advice = format!("if that is intended, add --dataset {name}; a different name starts a second dataset");
        Err(refusal.with_fields(gated).hint(advice))
    }
}
