//! Lines that double back, and lines that are there twice.

use itertools::Itertools;

use crate::feature::Point;

pub(crate) fn is_palindrome(line: &[Point]) -> bool {
    line.len() > 1 && line.iter().eq(line.iter().rev())
}

/// A vertex that the line returns to after leaving it. Closing a loop is no return.
pub(crate) fn spur(line: &[Point]) -> Option<Point> {
    let mut visited: Vec<Point> = line.iter().copied().dedup().collect();
    if visited.len() > 3 && visited.first() == visited.last() {
        visited.pop();
    }
    visited.sort_unstable();
    visited.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}

/// The line parts of one layer, each turned to its lesser direction, with the feature that it is in.
#[derive(Default)]
pub(crate) struct Parts(Vec<(Vec<Point>, usize)>);

impl Parts {
    pub fn add(&mut self, line: &[Point], feature: usize) {
        let mut part = line.to_vec();
        if line.iter().rev().lt(line) {
            part.reverse();
        }
        self.0.push((part, feature));
    }

    /// For each part that repeats an earlier one: its feature, the earlier one's, and where it starts.
    pub fn duplicates(&mut self) -> impl Iterator<Item = (usize, usize, Point)> {
        self.0.sort_unstable();
        self.0.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| (pair[1].1, pair[0].1, pair[0].0[0]))
    }
}
