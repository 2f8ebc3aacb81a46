//! A feature's command stream: decoded without loss, cut into components, and traced as a viewer traces it.

use std::ops::Range;

use super::wire::narrow;
use super::{Cause, Kind, rings};
use crate::support::varint::{self, unzigzag, zigzag};

/// Absolute x and y. No tile within the size limit can move a cursor past 2^58.
pub(crate) type Point = [i64; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Op {
    Move = 1,
    Line = 2,
    Close = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Command {
    pub op: Op,
    pub count: u32,
}

impl Command {
    pub const MOVE: Self = Self { op: Op::Move, count: 1 };
    pub const CLOSE: Self = Self { op: Op::Close, count: 1 };

    /// How many points follow it.
    pub fn points(self) -> usize {
        if self.op == Op::Close { 0 } else { self.count as usize }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Geometry {
    pub points: Vec<Point>,
    pub commands: Vec<Command>,
}

/// A point, a line, or an outer ring with its holes: the stretches of a [`Geometry`] that it takes.
#[derive(Clone, Debug)]
pub(crate) struct Component {
    pub commands: Range<usize>,
    pub points: Range<usize>,
}

impl Geometry {
    pub fn decode(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        self.points.clear();
        self.commands.clear();
        self.points.reserve(bytes.len() / 2);
        let (mut at, mut cursor) = (0, [0_i64; 2]);
        let next = |at: &mut usize| varint::read(bytes, at).ok_or(Cause::Truncated).and_then(narrow);
        while at < bytes.len() {
            let word = next(&mut at)?;
            let op = match word & 7 {
                1 => Op::Move,
                2 => Op::Line,
                7 => Op::Close,
                other => return Err(Cause::Command(other)),
            };
            let command = Command { op, count: word >> 3 };
            if command.points() > (bytes.len() - at) / 2 {
                return Err(Cause::Truncated);
            }
            self.commands.push(command);
            for _ in 0..command.points() {
                cursor[0] += unzigzag(next(&mut at)?.into());
                cursor[1] += unzigzag(next(&mut at)?.into());
                self.points.push(cursor);
            }
        }
        Ok(())
    }

    /// Each command with its points.
    pub fn steps(&self) -> impl Iterator<Item = (Command, &[Point])> {
        steps(&self.commands, &self.points)
    }

    /// The numbers of the stream that draws `commands` from the origin.
    #[inline]
    pub fn numbers(commands: &[Command], points: &[Point], mut emit: impl FnMut(u64)) {
        let mut cursor = [0; 2];
        for (command, points) in steps(commands, points) {
            emit(u64::from(command.count) << 3 | command.op as u64);
            for &point in points {
                emit(zigzag(point[0] - cursor[0]));
                emit(zigzag(point[1] - cursor[1]));
                cursor = point;
            }
        }
    }

    /// Whether the commands follow the grammar of MVT 2.1, 4.3.4, for their type.
    pub fn is_grammatical(&self, kind: Kind) -> bool {
        let line = |command: &Command, least: u32| command.op == Op::Line && command.count >= least;
        let all = |size: usize, test: &dyn Fn(&[Command]) -> bool| {
            !self.commands.is_empty() && self.commands.chunks(size).all(test)
        };
        match kind {
            Kind::POINT => matches!(self.commands[..], [Command { op: Op::Move, count: 1.. }]),
            Kind::LINE => all(2, &|part| matches!(part, [Command::MOVE, to] if line(to, 1))),
            Kind::POLYGON => all(3, &|part| matches!(part, [Command::MOVE, to, Command::CLOSE] if line(to, 2))),
            _ => false,
        }
    }

    /// Lists the components, whose order means nothing. False if the geometry is irregular, and so has none.
    ///
    /// Points have no commands of their own: each is drawn by [`Command::MOVE`].
    pub fn split(&self, kind: Kind, components: &mut Vec<Component>) -> bool {
        components.clear();
        if !self.is_grammatical(kind) {
            return false;
        }
        if kind == Kind::POINT {
            components.extend((0..self.points.len()).map(|at| Component { commands: 0..0, points: at..at + 1 }));
            return true;
        }
        let (size, mut end, mut outer_sign) = (if kind == Kind::LINE { 2 } else { 3 }, 0, None);
        for first in (0..self.commands.len()).step_by(size) {
            let points = end..end + 1 + self.commands[first + 1].points();
            end = points.end;
            let sign = if kind == Kind::LINE { 1 } else { rings::double_area(&self.points[points.clone()]).signum() };
            match components.last_mut() {
                _ if sign == 0 => return false,
                Some(outer) if outer_sign != Some(sign) => (outer.commands.end, outer.points.end) = (first + size, end),
                _ => components.push(Component { commands: first..first + size, points }),
            }
            outer_sign.get_or_insert(sign);
        }
        true
    }

    pub fn part(&self, component: &Component) -> (&[Command], &[Point]) {
        let commands =
            if component.commands.is_empty() { &[Command::MOVE] } else { &self.commands[component.commands.clone()] };
        (commands, &self.points[component.points.clone()])
    }

    /// The geometry that draws these components of a regular one, in their order.
    pub fn rearranged(&self, components: &[Component]) -> Self {
        let points = components.iter().flat_map(|component| self.part(component).1).copied().collect();
        let commands: Vec<Command> =
            components.iter().flat_map(|component| &self.commands[component.commands.clone()]).copied().collect();
        Self { points, commands: if commands.is_empty() { self.commands.clone() } else { commands } }
    }

    pub fn paths(&self) -> Paths {
        let mut paths = Paths::default();
        paths.trace(self);
        paths
    }
}

fn steps<'a>(commands: &'a [Command], mut points: &'a [Point]) -> impl Iterator<Item = (Command, &'a [Point])> {
    commands
        .iter()
        .map(move |&command| (command, points.split_off(..command.points()).expect("counts match the points")))
}

/// The points, lines or rings that MapLibre gets from a geometry, however irregular. A closed ring ends on its start.
#[derive(Clone, Debug, Default)]
pub(crate) struct Paths {
    pub points: Vec<Point>,
    starts: Vec<usize>,
}

impl Paths {
    pub fn trace(&mut self, geometry: &Geometry) {
        self.points.clear();
        self.starts.clear();
        for (command, points) in geometry.steps() {
            match (command.op, self.starts.last()) {
                (Op::Move, _) => {
                    self.starts.extend(self.points.len()..self.points.len() + points.len());
                    self.points.extend_from_slice(points);
                }
                (_, None) => {}
                (Op::Line, _) => self.points.extend_from_slice(points),
                // Further copies draw nothing more, and a count must not size an allocation.
                (Op::Close, Some(&start)) => {
                    self.points.extend(std::iter::repeat_n(self.points[start], command.count.min(2) as usize))
                }
            }
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    pub fn get(&self, index: usize) -> &[Point] {
        &self.points[self.starts[index]..self.starts.get(index + 1).copied().unwrap_or(self.points.len())]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Point]> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }
}
