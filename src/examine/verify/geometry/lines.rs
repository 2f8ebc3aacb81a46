//! Lines that double back.

use itertools::Itertools;

use crate::base::feature::Point;

/// A vertex that the line returns to after leaving it. Closing a loop is no return.
pub(crate) fn spur(line: &[Point]) -> Option<Point> {
    let mut visited: Vec<Point> = line.iter().copied().dedup().collect();
    if visited.len() > 3 && visited.first() == visited.last() {
        visited.pop();
    }
    visited.sort_unstable();
    visited.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
