//! Joins lines end to end, so that a picture does not depend on how they were cut into features and parts.
//!
//! The caller breaks all lines that have the same paint into [`Segment`]s, and [`joined`] builds lines from them again.
//! The result depends only on the segments, and not on their order.

use itertools::Itertools;

use crate::base::feature::Point;

/// Where more ends than this meet in one point, none are joined, because trying every pair would take too long.
const MAX_JOINED_ENDS: usize = 8;

/// A straight piece of a line, from its first point to its second. The two points differ.
pub(super) type Segment = [Point; 2];

/// Whether a line would be drawn differently if it ran the other way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Direction {
    Matters,
    Ignored,
}

pub(super) fn segments_of(line: &[Point]) -> impl Iterator<Item = Segment> {
    line.windows(2).filter(|pair| pair[0] != pair[1]).map(|pair| [pair[0], pair[1]])
}

/// Returns the shortest integer step from one point towards another. It stays the same if the segment is cut in two.
fn heading(from: Point, to: Point) -> [i64; 2] {
    let step = [to[0] - from[0], to[1] - from[1]];
    // Euclid's algorithm finds the greatest common divisor of the two components.
    let mut divisor = step[0].abs();
    let mut rest = step[1].abs();
    while rest != 0 {
        let remainder = divisor % rest;
        divisor = rest;
        rest = remainder;
    }
    step.map(|along| along / divisor)
}

/// One of the two ends of a segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct End {
    segment: usize,
    /// This is 0 for the segment's first point, and 1 for its second point.
    side: usize,
}

impl End {
    fn opposite(self) -> Self {
        Self { side: 1 - self.side, ..self }
    }
}

/// Two ends that lie on the same point and could be joined.
struct Joint {
    ends: [End; 2],
    /// The cosine of the angle between the two segments. It is -1 if they make a straight line.
    cosine: f64,
}

/// The segments, and which of their ends are joined.
struct Network {
    segments: Vec<Segment>,
    /// For each of the two ends of each segment, the end that it is joined to.
    partners: Vec<[Option<End>; 2]>,
    /// For each segment, whether it is already part of a line.
    is_traced: Vec<bool>,
}

impl Network {
    /// Joins the ends that meet in each point, the straightest pairs first. Each end gets at most one partner.
    fn new(segments: Vec<Segment>, direction: Direction) -> Self {
        let count = segments.len();
        let mut network = Self { segments, partners: vec![[None; 2]; count], is_traced: vec![false; count] };
        let ends = network.ends().sorted_unstable_by_key(|&end| (network.point(end), end)).collect_vec();
        let mut joints = Vec::new();
        for meeting in ends.chunk_by(|&a, &b| network.point(a) == network.point(b)) {
            if meeting.len() <= MAX_JOINED_ENDS {
                joints.extend(network.possible_joints(meeting, direction));
            }
        }
        for Joint { ends: [a, b], .. } in joints {
            if network.partner(a).is_none() && network.partner(b).is_none() {
                network.partners[a.segment][a.side] = Some(b);
                network.partners[b.segment][b.side] = Some(a);
            }
        }
        network
    }

    fn ends(&self) -> impl Iterator<Item = End> + use<> {
        (0..self.segments.len()).flat_map(|segment| [0, 1].map(|side| End { segment, side }))
    }

    fn point(&self, end: End) -> Point {
        self.segments[end.segment][end.side]
    }

    fn partner(&self, end: End) -> Option<End> {
        self.partners[end.segment][end.side]
    }

    fn heading(&self, end: End) -> [i64; 2] {
        heading(self.point(end), self.point(end.opposite()))
    }

    /// Lists the ways to join two of the ends that meet in one point, the straightest first.
    fn possible_joints(&self, meeting: &[End], direction: Direction) -> Vec<Joint> {
        let mut joints = Vec::new();
        for [a, b] in meeting.iter().copied().sorted_by_key(|&end| self.heading(end)).array_combinations() {
            let headings = [self.heading(a), self.heading(b)];
            // A line may turn back on itself, but not at a junction.
            let turns_back = headings[0] == headings[1] && meeting.len() > 2;
            let reverses_one = direction == Direction::Matters && a.side == b.side;
            if !turns_back && !reverses_one {
                let [[ax, ay], [bx, by]] = headings.map(|heading| heading.map(|along| along as f64));
                let cosine = (ax * bx + ay * by) / ((ax * ax + ay * ay) * (bx * bx + by * by)).sqrt();
                joints.push(Joint { ends: [a, b], cosine });
            }
        }
        joints.sort_by(|a, b| a.cosine.total_cmp(&b.cosine));
        joints
    }

    /// Follows the joined segments from one end, until they stop or come back to it.
    fn trace(&mut self, start: End) -> Vec<Point> {
        let mut line = vec![self.point(start)];
        let mut next = Some(start);
        while let Some(end) = next.filter(|end| !self.is_traced[end.segment]) {
            self.is_traced[end.segment] = true;
            let point = self.point(end.opposite());
            if matches!(line[..], [.., before, last] if is_straight(before, last, point)) {
                line.pop();
            }
            line.push(point);
            next = self.partner(end.opposite());
        }
        line
    }
}

fn is_straight(before: Point, middle: Point, after: Point) -> bool {
    heading(before, middle) == heading(middle, after)
}

/// Rotates a closed line so that it starts at its smallest corner. A start that is not a corner is removed.
fn from_smallest_corner(mut ring: Vec<Point>) -> Vec<Point> {
    ring.pop();
    if is_straight(ring[ring.len() - 1], ring[0], ring[1]) {
        ring.remove(0);
    }
    let start = (0..ring.len()).min_by_key(|&index| [ring[index], ring[(index + 1) % ring.len()]]);
    ring.rotate_left(start.unwrap_or(0));
    ring.push(ring[0]);
    ring
}

/// Joins segments into lines, and returns the lines sorted. A line has a vertex only where it bends. Where more than
/// two ends meet, the straightest pair is joined first, so a road continues through a junction.
pub(super) fn joined(mut segments: Vec<Segment>, direction: Direction) -> Vec<Vec<Point>> {
    if direction == Direction::Ignored {
        segments.iter_mut().for_each(|segment| segment.sort_unstable());
    }
    segments.sort_unstable();
    let mut network = Network::new(segments, direction);
    let mut lines = Vec::new();
    for end in network.ends() {
        let can_start = end.side == 0 || direction == Direction::Ignored;
        if can_start && network.partner(end).is_none() && !network.is_traced[end.segment] {
            let line = network.trace(end);
            lines.push(in_fixed_direction(line, direction, |line| line));
        }
    }
    // The segments that are left have no free end, so they form closed lines.
    for end in network.ends() {
        if !network.is_traced[end.segment] {
            let ring = network.trace(end);
            lines.push(in_fixed_direction(ring, direction, from_smallest_corner));
        }
    }
    lines.sort_unstable();
    lines
}

/// Returns the smaller of a line and its reverse if the direction is ignored, and the line itself if it matters.
/// `restart` is applied to each candidate first, and may move the start of a closed line.
fn in_fixed_direction(line: Vec<Point>, direction: Direction, restart: fn(Vec<Point>) -> Vec<Point>) -> Vec<Point> {
    if direction == Direction::Matters {
        return restart(line);
    }
    let reversed = line.iter().rev().copied().collect();
    restart(line).min(restart(reversed))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// Splits segments into their shortest integer steps, and returns the steps sorted.
    fn unit_steps(segments: impl Iterator<Item = Segment>, direction: Direction) -> Vec<Segment> {
        let mut steps = Vec::new();
        for [mut from, to] in segments {
            while from != to {
                let [x, y] = heading(from, to);
                let mut step = [from, [from[0] + x, from[1] + y]];
                from = step[1];
                if direction == Direction::Ignored {
                    step.sort_unstable();
                }
                steps.push(step);
            }
        }
        steps.sort_unstable();
        steps
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn joined_lines_cover_what_their_segments_do_in_whatever_order_those_come(
            lines in prop::collection::vec(prop::collection::vec([0..5_i64, 0..5_i64], 2..8), 0..6),
            direction in prop::sample::select(vec![Direction::Matters, Direction::Ignored]),
        ) {
            let segments = lines.iter().flat_map(|line| segments_of(line)).collect_vec();
            let result = joined(segments.clone(), direction);
            let covered = unit_steps(result.iter().flat_map(|line| segments_of(line)), direction);
            prop_assert_eq!(covered, unit_steps(segments.iter().copied(), direction));
            prop_assert_eq!(joined(segments.into_iter().rev().collect(), direction), result);
        }
    }
}
