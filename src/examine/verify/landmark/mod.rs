//! A landmark is a named test of the map, which a user writes in `verify.toml`.
//!
//! `table` reads and checks a [`Landmark`]. It selects features by their layer, place, id and attributes, and
//! `place` and `condition` test those. At each of its zooms the landmark has a [`CountExpectation`] of the features
//! that it selects. A [`LandmarkSearch`] reads the tiles of one zoom, and reports what it found. The rule `landmark`
//! compares the two, and records a [`LandmarkResult`].

mod condition;
mod place;
mod search;
mod table;

use serde::Serialize;

pub(super) use self::condition::Conditions;
pub(super) use self::search::{Found, LandmarkSearch, Miss};
pub(super) use self::table::CountExpectation;
pub(crate) use self::table::{Landmark, LonLat, Place};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LandmarkStatus {
    Pass,
    Fail,
    /// The landmark fails, but the rule is allowed or an exception covers each failure.
    Allowed,
    /// A filter excludes the landmark's tiles or its layer, or the tiles have no addresses.
    NotRun,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LandmarkResult {
    pub name: String,
    pub status: LandmarkStatus,
    /// The zooms at which the landmark was tested.
    pub zooms: Vec<u8>,
    pub failed_zooms: Vec<u8>,
    /// What was found at the first zoom where the landmark failed.
    pub detail: Option<String>,
}
