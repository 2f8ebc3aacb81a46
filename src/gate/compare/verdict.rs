//! Computes the verdict and the [`Impact`] of a finished [`Comparison`].
//!
//! The verdict has three levels, and each adds one test to the level before it: the change is the declared one, it
//! breaks no style layer, and it stays within the limit on growth.

use serde::Serialize;

use super::Comparison;
use crate::base::support::verdict::Verdict;
use crate::gate::Growth;

/// What a change means for those who use the map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Impact {
    /// No tile differs, and the style draws what it drew.
    None,
    /// Something differs, and the map has lost nothing.
    Compatible,
    /// The map has lost something, or its style is broken.
    Breaking,
}

impl Comparison {
    /// Says what the change means for users of the map. An expected loss is still [`Impact::Breaking`].
    pub fn impact(&self) -> Impact {
        let changes_map = self.map.as_ref().is_some_and(|map| !map.is_same()) || self.unrecorded_edit.is_some();
        if !self.losses.is_empty() || !self.style_breaks.is_empty() {
            Impact::Breaking
        } else if self.content_differs() || changes_map {
            Impact::Compatible
        } else {
            Impact::None
        }
    }

    /// Whether every style layer draws what it drew, and would on any other data. Returns `None` if this was not
    /// checked.
    pub fn is_same_map(&self) -> Option<bool> {
        match &self.map {
            Some(map) if self.unrecorded_edit.is_none() => Some(map.is_same() && self.style_breaks.is_empty()),
            _ => None,
        }
    }

    /// Whether a zoom grew by more than the limit allows.
    pub fn is_overgrown(&self) -> bool {
        self.growth.as_ref().is_some_and(Growth::is_over_limit)
    }

    pub fn verdict(&self) -> Verdict {
        if self.is_overgrown() { Verdict::Mismatch } else { self.verdict_on_content() }
    }

    /// Returns the verdict without regard to the limit on growth.
    pub fn verdict_on_content(&self) -> Verdict {
        if self.expects_something && !self.style_breaks.is_empty() {
            Verdict::Mismatch
        } else {
            self.verdict_on_intent()
        }
    }

    /// Says whether the change is the one that was declared, even if it breaks the style.
    pub fn verdict_on_intent(&self) -> Verdict {
        match &self.expectation {
            _ if self.expects_same_map && self.is_same_map() != Some(true) => Verdict::Mismatch,
            Some(expectation) if expectation.is_met() => Verdict::Expected,
            None if !self.content_differs() => Verdict::Pass,
            None if self.expects_same_map => Verdict::Expected,
            Some(_) | None => Verdict::Mismatch,
        }
    }
}
