//! A throwaway baseline of the archive, and a place for its mutated copy.

use std::path::{Path, PathBuf};

use super::trial::{Reaction, Trial};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::examine::mutate::{self, Mutation, Op};
use crate::gate::baseline::{Dataset, Project};
use crate::gate::{Bless, BlessPurpose, ComparisonDetail, ModeChoice};
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::store::Mode;

/// A trial lists only a few tiles, and needs no pictures.
pub(super) const DETAIL: ComparisonDetail = ComparisonDetail { limit: 3, pictures: false };

/// A temporary dataset whose baseline is the unchanged archive.
pub(super) struct TrialDataset<'a> {
    /// The path of `original`. For an archive that is not PMTiles, it is the path of a PMTiles copy.
    pub original_path: PathBuf,
    pub original: Archive,
    pub dataset: Dataset,
    /// The path to which each mutated copy is written.
    pub copy: PathBuf,
    pub policy: Policy,
    pub pool: &'a Pool,
}

impl<'a> TrialDataset<'a> {
    /// Blesses `original`, which is the archive at `path`, into a new project in `folder`.
    pub fn new(path: &Path, mut original: Archive, folder: &Path, pool: &'a Pool) -> Result<Self> {
        let mut original_path = path.to_owned();
        if original.header().is_none() {
            // A mutated copy is PMTiles, whose header always declares zooms. So the baseline's contract must declare
            // them too.
            original_path = folder.join("original.pmtiles");
            mutate::copy(&original, None, pool, &original_path)?;
            original = Archive::open(&original_path)?;
        }
        let dataset = Project::locate(Some(folder))?.dataset("calibration")?;
        let bless =
            Bless { mode: ModeChoice::Exactly(Mode::Leaves), ..Bless::new(&dataset, BlessPurpose::Trial, pool) };
        bless.run(&original_path)?;
        let copy = folder.join("mutated.pmtiles");
        Ok(Self { original_path, original, dataset, copy, policy: Policy::default(), pool })
    }

    pub fn mutation(&self, op: Op) -> Mutation<'_> {
        let seed = Mutation::DEFAULT_SEED;
        Mutation { archive: &self.original, op, tile: None, seed, policy: &self.policy, pool: self.pool }
    }

    /// Runs one trial on the defect in the copy, and another on the op's twin, which overwrites the copy.
    /// `try_copy` is given the name of the trial and the reaction to expect.
    pub fn try_with_twin(&self, op: Op, try_copy: impl Fn(String, Reaction) -> Result<Trial>) -> Result<Vec<Trial>> {
        let mut trials = vec![try_copy(op.to_string(), Reaction::Fired)?];
        if op.has_twin() && self.mutation(op).write_twin(&self.copy)?.is_some() {
            trials.push(try_copy(format!("twin of {op}"), Reaction::Cleared)?);
        }
        Ok(trials)
    }
}
