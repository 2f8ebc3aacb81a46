//! Describes the archive that a branch has built, and finds out whether the branch's baseline matches it.

use std::borrow::Cow;

use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::gate::baseline::{Baseline, Contract, Dataset};
use crate::gate::bless::reuse;
use crate::gate::candidate::{self, Candidate};
use crate::gate::map::Styles;
use crate::gate::rescan::rescan;
use crate::gate::{OutdatedFile, stale};
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::Extras;
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::{Scan, receipts};
use crate::snapshot::store::Mode;

/// Why the branch's baseline is not the one that its build would give.
pub(crate) enum Outdated {
    /// The baseline is missing, damaged, conflicted or of a format that cannot pass an archive.
    Unusable(Error),
    /// The tiles differ.
    Tiles,
    /// The baseline records other inputs or settings of the build.
    Contract,
    /// The baseline records a different map style, or none.
    Style,
    /// Some of the files next to `roots` are out of date.
    Files(Vec<OutdatedFile>),
}

/// An archive, with everything that is needed to make a baseline of it.
pub(super) struct Build<'a> {
    pub dataset: &'a Dataset,
    pub archive: &'a Archive,
    pub contract: Contract,
    /// The style that the dataset names. Without one, it is the style that the branch's baseline records, or the
    /// base's if the branch's cannot be used.
    pub style: Option<MapStyle>,
    /// The mode of the branch's baseline, or else of the base's.
    pub mode: Option<Mode>,
    pub pool: &'a Pool,
}

impl Build<'_> {
    /// Returns why `own` is not the baseline of this build, or `None` if it is. `needs_style` says whether `own` must
    /// have a record of the style.
    pub fn outdates(&self, own: &Baseline, needs_style: bool) -> Result<Option<Outdated>> {
        let policy = own.policy()?;
        let spans = receipts::spans(&own.side().leaves()?);
        let scan = Scan::new(self.archive, &policy, self.pool);
        if !rescan(own, scan, &spans, own.receipts(&spans)?.as_deref())?.differing_zooms.is_empty() {
            return Ok(Some(Outdated::Tiles));
        }
        if !own.contract_changes(&self.contract, self.archive)?.gated().is_empty() {
            return Ok(Some(Outdated::Contract));
        }
        let has_other_style = match (&self.style, &own.roots.map) {
            (Some(style), Some(record)) => !record.is_of(style),
            (Some(_), None) => needs_style,
            (None, _) => false,
        };
        if has_other_style {
            return Ok(Some(Outdated::Style));
        }
        let stale = stale::find(self.dataset, &own.roots)?;
        Ok((!stale.is_empty()).then_some(Outdated::Files(stale)))
    }

    /// The styles to evaluate: today's, and the one that `recording` has a record of.
    pub fn styles(&self, recording: Option<&Baseline>) -> Result<Styles<'_>> {
        Styles::new(self.style.as_ref().map(Cow::Borrowed), recording, self.archive)
    }

    /// Decodes every tile. `compared_regions` is the zoom of the base's regions, if `drift` will need them.
    pub fn scan(&self, policy: &Policy, styles: &Styles<'_>, compared_regions: Option<u8>) -> Result<Candidate> {
        let extras = Extras { stored_regions: true, compared_regions, styles: &styles.plans() };
        let scan = Scan::new(self.archive, policy, self.pool);
        candidate::from_scratch(self.dataset, scan, &self.contract, self.mode, extras, styles.today())
    }

    /// Returns the baseline that `bless --rotate` would replace `own` with. It reuses `scanned` if that has the
    /// branch's policy, and otherwise scans the archive again.
    pub fn rotation(
        &self,
        scanned: Option<Baseline>,
        own: Option<&Baseline>,
        max_growth: Option<f64>,
    ) -> Result<Baseline> {
        self.contract.admit(self.archive)?;
        let styles = self.styles(None)?;
        styles.require_readable()?;
        let policy = Policy::read_optional(&self.dataset.file("policy.toml"))?;
        let mut new = match scanned {
            Some(baseline) if baseline.policy()? == policy => baseline,
            _ => self.scan(&policy, &styles, None)?.baseline,
        };
        candidate::require_tiles(&new, self.archive)?;
        if let Some(own) = own {
            reuse::keep_what_is_alike(own, &mut new, &self.contract, self.archive, max_growth)?;
        }
        Ok(new)
    }
}
