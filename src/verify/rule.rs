//! The rules of `verify`. `docs/verify.md` says what a viewer does with a tile that breaks each.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    Container,
    Metadata,
    Coverage,
    Compression,
    Structure,
    Commands,
    Winding,
    Tessellation,
    MisattachedHole,
    RingCap,
    SelfIntersection,
    DuplicateLine,
    Palindrome,
    Spur,
    Degenerate,
}

impl Rule {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no rule is hidden").get_name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Warning,
    Error,
}
