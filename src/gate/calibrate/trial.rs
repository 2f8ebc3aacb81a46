//! The results of `calibrate`: one [`Trial`] for each run of a gate.

use std::fmt;

use serde::Serialize;

use crate::base::support::verdict::Verdict;
use crate::base::tile::Address;

/// How a gate reacted to a copy of the archive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Reaction {
    /// The gate reported a change or a finding.
    Fired,
    /// The gate reported nothing.
    Cleared,
    /// The gate refused to compare the archive.
    Refused,
    /// The archive has nothing that the op works on.
    Skipped,
}

impl Reaction {
    pub(super) fn fired_if(has_fired: bool) -> Self {
        if has_fired { Self::Fired } else { Self::Cleared }
    }
}

/// One run of one gate on one archive.
#[derive(Serialize)]
pub(crate) struct Trial {
    /// The name of the change that was made to the archive, or `unchanged`.
    pub op: String,
    /// The command that was run, followed by the rule if the command has several.
    pub gate: String,
    pub expected: Reaction,
    pub found: Reaction,
    /// The tiles that the gate named.
    pub tiles: Vec<Address>,
    /// Whether the trial passed. Some trials test more than the reaction, for example where the change was found.
    pub ok: bool,
}

impl Trial {
    pub(super) fn new(op: impl fmt::Display, gate: impl fmt::Display, expected: Reaction, found: Reaction) -> Self {
        let ok = found == expected || found == Reaction::Skipped;
        Self { op: op.to_string(), gate: gate.to_string(), expected, found, tiles: Vec::new(), ok }
    }
}

pub(crate) struct Calibrated {
    pub trials: Vec<Trial>,
}

impl Calibrated {
    pub fn failures(&self) -> u64 {
        self.trials.iter().filter(|trial| !trial.ok).count() as u64
    }

    pub fn verdict(&self) -> Verdict {
        if self.failures() == 0 { Verdict::Pass } else { Verdict::Findings }
    }
}
