//! The canonical form and the hash of a decoded geometry.

use super::{Hash, Policy};
use crate::base::feature::{Command, CommandId, Component, Geometry, GeometryType, Point};
use crate::base::support::varint;

/// Working memory that lasts from one geometry to the next.
#[derive(Default)]
pub(super) struct Shaper {
    components: Vec<Component>,
    bytes: Vec<u8>,
    spare: Geometry,
    rings: Vec<std::ops::Range<usize>>,
}

/// Where the least rotation of a ring starts, in linear time.
fn least_rotation(ring: &[Point]) -> usize {
    let size = ring.len();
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
        b += usize::from(a == b);
        equal = 0;
    }
    a.min(b)
}

impl Shaper {
    /// Splits a geometry into `self.components`, first turning its rings if the policy frees their starts.
    fn split(&mut self, geometry: &mut Geometry, kind: GeometryType, policy: &Policy) -> bool {
        let regular = geometry.split(kind, &mut self.components);
        if regular && kind == GeometryType::POLYGON && policy.any_ring_start {
            self.turn_rings(geometry);
        }
        regular
    }

    fn turn_rings(&mut self, geometry: &mut Geometry) {
        let out = &mut self.spare;
        out.points.clear();
        out.commands.clear();
        for component in &mut self.components {
            self.rings.clear();
            let mut start = component.points.start;
            for commands in geometry.commands[component.commands.clone()].chunks(3) {
                let end = start + 1 + commands[1].points();
                let span = start..end - usize::from(geometry.points[start] == geometry.points[end - 1]);
                let ring = &mut geometry.points[span.clone()];
                ring.rotate_left(least_rotation(ring));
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

    pub fn make_canonical(&mut self, geometry: &mut Geometry, kind: GeometryType, policy: &Policy) {
        let is_simple = geometry
            .commands
            .iter()
            .map(|command| if command.id == CommandId::Move { command.count as usize } else { 0 })
            .sum::<usize>()
            < 2;
        if (!is_simple || policy.any_ring_start) && self.split(geometry, kind, policy) && self.components.len() > 1 {
            self.components.sort_unstable_by_key(|component| (geometry.part(component).1, geometry.part(component).0));
            *geometry = geometry.rearranged(&self.components);
        }
    }

    /// The sum over the components of the hash of the stream that would draw each alone.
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
        self.components.iter().for_each(|component| sum += stream(geometry.part(component)));
        sum
    }
}
