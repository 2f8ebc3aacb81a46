//! Computes the canonical form and the hash of a decoded geometry. This is the general path, and `stream` is the fast
//! path that must agree with it.

use super::{Hash, Policy};
use crate::base::feature::{Command, CommandId, Component, Geometry, GeometryType, Point};
use crate::base::support::varint;

/// Canonicalises and hashes geometries. Its fields are working memory that is reused from one geometry to the next.
#[derive(Default)]
pub(super) struct Shaper {
    components: Vec<Component>,
    bytes: Vec<u8>,
    spare: Geometry,
    rings: Vec<std::ops::Range<usize>>,
}

/// Returns the index at which the lexicographically smallest rotation of a ring starts. It takes linear time.
fn smallest_rotation(ring: &[Point]) -> usize {
    let size = ring.len();
    // `a` and `b` are two candidate starts, and their rotations agree in the first `equal` points. When the next points
    // differ, neither the larger candidate nor the `equal` starts after it can be the smallest, so they are skipped.
    let mut a = 0;
    let mut b = 1;
    let mut equal = 0;
    while a < size && b < size && equal < size {
        match ring[(a + equal) % size].cmp(&ring[(b + equal) % size]) {
            std::cmp::Ordering::Equal => {
                equal += 1;
                continue;
            }
            std::cmp::Ordering::Greater => a += equal + 1,
            std::cmp::Ordering::Less => b += equal + 1,
        }
        if a == b {
            b += 1;
        }
        equal = 0;
    }
    a.min(b)
}

impl Shaper {
    /// Splits a geometry into `self.components`, and returns whether it is regular. Under the `any_ring_start` policy,
    /// it also normalises the rings of a regular polygon.
    fn split(&mut self, geometry: &mut Geometry, kind: GeometryType, policy: &Policy) -> bool {
        let regular = geometry.split(kind, &mut self.components);
        if regular && kind == GeometryType::POLYGON && policy.any_ring_start {
            self.normalise_rings(geometry);
        }
        regular
    }

    /// Drops each ring's last point if it repeats the first, rotates the ring to its smallest rotation, and sorts the
    /// holes of each polygon.
    fn normalise_rings(&mut self, geometry: &mut Geometry) {
        let out = &mut self.spare;
        out.points.clear();
        out.commands.clear();
        for component in &mut self.components {
            self.rings.clear();
            let mut start = component.points.start;
            // Each ring has three commands: MoveTo, LineTo and ClosePath.
            for commands in geometry.commands[component.commands.clone()].chunks(3) {
                let end = start + 1 + commands[1].points();
                let span = start..end - usize::from(geometry.points[start] == geometry.points[end - 1]);
                let ring = &mut geometry.points[span.clone()];
                ring.rotate_left(smallest_rotation(ring));
                self.rings.push(span);
                start = end;
            }
            self.rings[1..].sort_unstable_by_key(|hole| &geometry.points[hole.clone()]);
            let first = out.points.len();
            for ring in &self.rings {
                out.commands.extend([
                    Command::MOVE,
                    Command { id: CommandId::Line, count: ring.len() as u32 - 1 },
                    Command::CLOSE,
                ]);
                out.points.extend_from_slice(&geometry.points[ring.clone()]);
            }
            component.points = first..out.points.len();
        }
        std::mem::swap(geometry, out);
    }

    /// Puts a geometry in canonical form by sorting its components. An irregular geometry is left as it is.
    pub fn make_canonical(&mut self, geometry: &mut Geometry, kind: GeometryType, policy: &Policy) {
        let moves = geometry.commands.iter().filter(|command| command.id == CommandId::Move);
        let parts: usize = moves.map(|command| command.count as usize).sum();
        if parts < 2 && !policy.any_ring_start {
            return;
        }
        let regular = self.split(geometry, kind, policy);
        if regular && self.components.len() > 1 {
            self.components.sort_unstable_by_key(|component| (geometry.part(component).1, geometry.part(component).0));
            *geometry = geometry.rearranged(&self.components);
        }
    }

    /// Returns the geometry's hash. Each component is hashed as the command stream that would draw it alone, and these
    /// hashes are added. An irregular geometry is hashed as one stream.
    pub fn hash(&mut self, geometry: &mut Geometry, kind: GeometryType, policy: &Policy) -> Hash {
        let regular = self.split(geometry, kind, policy);
        let mut stream = |(commands, points): (&[Command], &[Point])| {
            self.bytes.clear();
            Geometry::numbers(commands, points, |number| varint::write(number, &mut self.bytes));
            Hash::stream(&self.bytes)
        };
        if !regular {
            return stream((&geometry.commands, &geometry.points));
        }
        let mut sum = Hash::default();
        for component in &self.components {
            sum += stream(geometry.part(component));
        }
        sum
    }
}
