//! Ranges and lists of zooms, as they are typed and shown.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use itertools::Itertools;

use super::MAX_ZOOM;

/// One zoom or an inclusive range of them: `12` or `10-14`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Zooms {
    pub min: u8,
    pub max: u8,
}

impl FromStr for Zooms {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (min, max) = text.split_once('-').unwrap_or((text, text));
        match (min.parse(), max.parse()) {
            (Ok(min), Ok(max)) if min <= max && max <= MAX_ZOOM => Ok(Self { min, max }),
            _ => Err(format!("expected a zoom from 0 to {MAX_ZOOM}, or a range such as 10-14")),
        }
    }
}

impl fmt::Display for Zooms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.single() {
            Some(z) => write!(f, "{z}"),
            None => write!(f, "{}-{}", self.min, self.max),
        }
    }
}

impl Zooms {
    /// Returns the zoom if the range has only one.
    pub fn single(self) -> Option<u8> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn range(self) -> RangeInclusive<u8> {
        self.min..=self.max
    }

    pub fn contains(self, z: u8) -> bool {
        self.range().contains(&z)
    }

    /// Returns the smallest range that contains both ranges.
    pub fn hull(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Merges zooms into as few ranges as possible. The zooms may come in any order and may repeat.
    pub fn merged(zooms: impl IntoIterator<Item = u8>) -> impl Iterator<Item = Self> {
        let singles = zooms.into_iter().sorted_unstable().dedup().map(|z| Self { min: z, max: z });
        singles.coalesce(|a, b| if a.max + 1 == b.min { Ok(Self { min: a.min, max: b.max }) } else { Err((a, b)) })
    }
}

/// A set of zooms, stored as merged ranges. It is displayed in the form that `--zoom` accepts, such as `3,7-14`.
#[derive(derive_more::Display)]
#[display("{}", _0.iter().format(","))]
pub(crate) struct ZoomList(Vec<Zooms>);

impl ZoomList {
    /// Makes a list from zooms that may come in any order and may repeat.
    pub fn of(zooms: impl IntoIterator<Item = u8>) -> Self {
        Self(Zooms::merged(zooms).collect())
    }

    /// Returns the list with a `z` in front, such as `z3,7-14`, for text that does not say that the numbers are zooms.
    pub fn labelled(&self) -> String {
        format!("z{self}")
    }
}
