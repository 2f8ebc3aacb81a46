//! A feature's drawing commands and points: kept without loss, cut into components, and traced as a viewer traces it.

use std::ops::Range;

/// A geometry type, by the number that MVT gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GeometryType(pub u64);

impl GeometryType {
    pub const POINT: Self = Self(1);
    pub const LINE: Self = Self(2);
    pub const POLYGON: Self = Self(3);

    pub fn name(self) -> &'static str {
        match self {
            Self::POINT => "point",
            Self::LINE => "line",
            Self::POLYGON => "polygon",
            _ => "unknown",
        }
    }
}

/// Absolute x and y. No tile within the size limit can move a cursor past 2^58.
pub(crate) type Point = [i64; 2];

/// Twice the signed area. It is positive for an exterior ring, which runs clockwise on screen.
pub(crate) fn double_area(ring: &[Point]) -> i128 {
    let Some(mut previous) = ring.last() else { return 0 };
    let mut sum = 0_i128;
    for point in ring {
        sum = sum.wrapping_add(i128::from(previous[0] - point[0]) * i128::from(previous[1] + point[1]));
        previous = point;
    }
    sum
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum CommandId {
    Move = 1,
    Line = 2,
    Close = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Command {
    pub id: CommandId,
    pub count: u32,
}

impl Command {
    pub const MOVE: Self = Self { id: CommandId::Move, count: 1 };
    pub const CLOSE: Self = Self { id: CommandId::Close, count: 1 };

    /// How many points follow it.
    pub fn points(self) -> usize {
        if self.id == CommandId::Close { 0 } else { self.count as usize }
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
    /// Each command with its points.
    pub fn steps(&self) -> impl Iterator<Item = (Command, &[Point])> {
        steps(&self.commands, &self.points)
    }

    /// Whether the commands follow the grammar of MVT 2.1, 4.3.4, for their type.
    pub fn is_grammatical(&self, kind: GeometryType) -> bool {
        let is_line_to =
            |command: &Command, min_count: u32| command.id == CommandId::Line && command.count >= min_count;
        let is_line = |path: &[Command]| matches!(path, [Command::MOVE, to] if is_line_to(to, 1));
        let is_ring = |path: &[Command]| matches!(path, [Command::MOVE, to, Command::CLOSE] if is_line_to(to, 2));
        match kind {
            _ if self.commands.is_empty() => false,
            GeometryType::POINT => matches!(self.commands[..], [Command { id: CommandId::Move, count: 1.. }]),
            GeometryType::LINE => self.commands.chunks(2).all(is_line),
            GeometryType::POLYGON => self.commands.chunks(3).all(is_ring),
            _ => false,
        }
    }

    /// Lists the components, whose order means nothing. False if the geometry is irregular, and so has none.
    ///
    /// Points have no commands of their own: each is drawn by [`Command::MOVE`].
    pub fn split(&self, kind: GeometryType, components: &mut Vec<Component>) -> bool {
        components.clear();
        if !self.is_grammatical(kind) {
            return false;
        }
        if kind == GeometryType::POINT {
            components.extend((0..self.points.len()).map(|at| Component { commands: 0..0, points: at..at + 1 }));
            return true;
        }
        let commands_per_path = if kind == GeometryType::LINE { 2 } else { 3 };
        let mut points_end = 0;
        let mut outer_sign = None;
        for first in (0..self.commands.len()).step_by(commands_per_path) {
            let commands = first..first + commands_per_path;
            let points = points_end..points_end + 1 + self.commands[first + 1].points();
            points_end = points.end;
            // Every line is a component, as every outer ring is.
            let sign = if kind == GeometryType::LINE { 1 } else { double_area(&self.points[points.clone()]).signum() };
            match components.last_mut() {
                _ if sign == 0 => return false,
                Some(polygon) if outer_sign != Some(sign) => {
                    polygon.commands.end = commands.end;
                    polygon.points.end = points.end;
                }
                _ => components.push(Component { commands, points }),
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

/// Pairs each command with its points.
pub(crate) fn steps<'a>(
    commands: &'a [Command],
    mut points: &'a [Point],
) -> impl Iterator<Item = (Command, &'a [Point])> {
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
            match (command.id, self.starts.last()) {
                (CommandId::Move, _) => {
                    self.starts.extend(self.points.len()..self.points.len() + points.len());
                    self.points.extend_from_slice(points);
                }
                (_, None) => {}
                (CommandId::Line, _) => self.points.extend_from_slice(points),
                // Further copies draw nothing more, and a count must not size an allocation.
                (CommandId::Close, Some(&start)) => {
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
