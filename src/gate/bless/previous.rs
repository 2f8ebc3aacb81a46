//! Reads the baseline that `bless` would replace. It may be missing, or too broken to open.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::base::support::error::{Error, Result};
use crate::gate::baseline::Revisions;
use crate::gate::baseline::open::{roots_path, unreadable};
use crate::gate::baseline::roots::Unreadable;
use crate::gate::baseline::{Baseline, Dataset, Roots};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::store::{Mode, ObjectId, ObjectKind, Store};

/// The names that git gives the sides of an unfinished merge, rebase, cherry-pick or revert.
const MERGE_PARENTS: [&str; 5] = ["HEAD", "MERGE_HEAD", REBASE_HEAD, "CHERRY_PICK_HEAD", "REVERT_HEAD"];
const REBASE_HEAD: &str = "REBASE_HEAD";

/// The baseline that a dataset has before the bless. The default value means that it has none.
#[derive(Default)]
pub(super) struct Previous {
    /// The baselines to compare with, each with its name in reports. This is the existing baseline or, if that is
    /// conflicted, the baseline of each merge parent.
    pub baselines: Vec<(&'static str, Baseline)>,
    /// Why the existing baseline cannot be opened.
    pub open_error: Option<Error>,
    /// The existing baseline's mode. It is `None` if there is no baseline, or if the mode cannot be read.
    pub mode: Option<Mode>,
    /// The map styles that `roots` names. A conflicted `roots` may name two.
    styles: BTreeSet<ObjectId>,
}

impl Previous {
    /// Reads the existing baseline. It fails on a newer format, which must never be overwritten.
    pub fn read(dataset: &Dataset) -> Result<Self> {
        let source = dataset.project.source();
        let name = &dataset.name;
        let Some(bytes) = source.read(&roots_path(name))? else { return Ok(Self::default()) };
        let styles = Roots::salvage_map_styles(&bytes);
        let why = match Roots::parse(&bytes) {
            Ok(roots) => {
                let mode = Some(roots.trees.mode);
                let baseline = Baseline::stored(roots, &source, name);
                return Ok(Self { baselines: vec![("the baseline", baseline)], open_error: None, mode, styles });
            }
            Err(why @ Unreadable::Newer(_)) => return Err(unreadable(&source, name, &why)),
            Err(why) => why,
        };
        let mut baselines = Vec::new();
        if why == Unreadable::Conflicted
            && let Ok(revisions) = Revisions::new(&dataset.project)
        {
            for parent in MERGE_PARENTS {
                // Git can leave `REBASE_HEAD` behind after a rebase has finished.
                if parent == REBASE_HEAD && !revisions.git.is_rebasing() {
                    continue;
                }
                if let Ok(source) = revisions.at(parent)
                    && let Ok(baseline) = Baseline::open(&source, name)
                {
                    baselines.push((parent, baseline));
                }
            }
        }
        Ok(Self {
            baselines,
            open_error: Some(unreadable(&source, name, &why)),
            mode: Roots::salvage_mode(&bytes),
            styles,
        })
    }

    /// Returns the names of the merge's parents, if the existing baseline is conflicted.
    pub fn merge_parents(&self) -> Vec<&'static str> {
        if self.open_error.is_some() { self.baselines.iter().map(|(name, _)| *name).collect() } else { Vec::new() }
    }

    /// Uses the baseline of one parent of a conflicted merge as the existing baseline.
    pub fn choose_parent(&mut self, parent: &str) {
        if self.merge_parents().contains(&parent) {
            self.baselines.retain(|(name, _)| *name == parent);
            self.open_error = None;
        }
    }

    /// The map style for a rotation to keep, even if the rest of the baseline cannot be read.
    pub fn recorded_style(&self, dataset: &Dataset) -> Result<Option<MapStyle>> {
        let Ok(id) = self.styles.iter().at_most_one() else {
            let roots = dataset.file("roots");
            return Err(Error::refused(format!(
                "{}: the two sides of the merge record different map styles",
                roots.display()
            )));
        };
        let store = Store::new(dataset.project.source(), &dataset.name);
        id.map(|id| store.read(&id.named(ObjectKind::MapStyle), MapStyle::from_record)).transpose()
    }

    pub fn roots(&self) -> Option<&Roots> {
        self.current().map(|baseline| &baseline.roots)
    }

    /// Whether there is a `roots` file, even one that cannot be read.
    pub fn exists(&self) -> bool {
        self.open_error.is_some() || !self.baselines.is_empty()
    }

    /// Returns the existing baseline, if its `roots` can be read.
    pub fn current(&self) -> Option<&Baseline> {
        if self.open_error.is_some() {
            return None;
        }
        self.baselines.first().map(|(_, baseline)| baseline)
    }
}
