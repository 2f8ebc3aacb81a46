//! Finds lines that double back.

use itertools::Itertools;

use crate::base::feature::Point;

/// Returns a vertex that the line comes back to after leaving it. The last vertex of a closed loop does not count.
pub(crate) fn spur(line: &[Point]) -> Option<Point> {
    let mut visited: Vec<Point> = line.iter().copied().dedup().collect();
    if visited.len() > 3 && visited.first() == visited.last() {
        visited.pop();
    }
    visited.sort_unstable();
    visited.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
