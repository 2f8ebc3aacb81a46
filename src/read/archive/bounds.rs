//! The box that an archive says its tiles lie in.

use std::fmt;

use itertools::Itertools;

/// In degrees. They may be empty or impossible.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DeclaredBounds {
    pub west: f64,
    pub south: f64,
    pub east: f64,
    pub north: f64,
}

impl DeclaredBounds {
    /// West, south, east and north.
    pub fn edges(self) -> [f64; 4] {
        [self.west, self.south, self.east, self.north]
    }
}

impl fmt::Display for DeclaredBounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.edges().iter().format(",").fmt(f)
    }
}
