//! Stores a feature's drawing commands and points without loss, splits them into components, and traces them as a
//! viewer does.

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

/// The absolute x and y of a vertex. No tile within the size limit can move the cursor past 2^58.
pub(crate) type Point = [i64; 2];

/// Returns twice the signed area of a ring. It is positive for an exterior ring, which runs clockwise on screen.
pub(crate) fn double_area(ring: &[Point]) -> i128 {
    let Some(mut previous) = ring.last() else { return 0 };
    let mut sum = 0_i128;
    for point in ring {
        sum = sum.wrapping_add(i128::from(previous[0] - point[0]) * i128::from(previous[1] + point[1]));
        previous = point;
    }
    sum
}

/// MVT's three commands: MoveTo, LineTo and ClosePath. The numbers are their ids in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum CommandId {
    Move = 1,
    Line = 2,
    Close = 7,
}

/// A command, and the number of times that it is repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Command {
    pub id: CommandId,
    pub count: u32,
}

impl Command {
    pub const MOVE: Self = Self { id: CommandId::Move, count: 1 };
    pub const CLOSE: Self = Self { id: CommandId::Close, count: 1 };

    /// Returns the number of points that follow this command.
    pub fn points(self) -> usize {
        if self.id == CommandId::Close { 0 } else { self.count as usize }
    }
}

/// The commands of a feature and their points. Each command takes the next [`Command::points`] points.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Geometry {
    pub points: Vec<Point>,
    pub commands: Vec<Command>,
}

/// A point, a line, or an outer ring with its holes. The ranges are indices into the lists of a [`Geometry`].
#[derive(Clone, Debug)]
pub(crate) struct Component {
    pub commands: Range<usize>,
    pub points: Range<usize>,
}

impl Geometry {
    /// Yields each command with its points.
    pub fn steps(&self) -> impl Iterator<Item = (Command, &[Point])> {
        steps(&self.commands, &self.points)
    }

    /// Whether the commands follow the grammar of MVT 2.1, 4.3.4, for their type.
    pub fn is_grammatical(&self, kind: GeometryType) -> bool {
        match kind {
            _ if self.commands.is_empty() => false,
            GeometryType::POINT => matches!(self.commands[..], [Command { id: CommandId::Move, count: 1.. }]),
            GeometryType::LINE => {
                let mut lines = self.commands.chunks(2);
                lines.all(|line| matches!(line, [Command::MOVE, Command { id: CommandId::Line, count: 1.. }]))
            }
            GeometryType::POLYGON => {
                let mut rings = self.commands.chunks(3);
                rings.all(|ring| {
                    matches!(ring, [Command::MOVE, Command { id: CommandId::Line, count: 2.. }, Command::CLOSE])
                })
            }
            _ => false,
        }
    }

    /// Fills `components` with the components of this geometry, whose order has no meaning. Returns false if the
    /// geometry is irregular (it breaks the grammar, or has a ring with no area), because it then has no components.
    ///
    /// The component of a point has an empty range of commands. Each point is drawn by [`Command::MOVE`].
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
            // A ring with the same winding as the first ring starts a new component, and any other ring is a hole.
            // Lines all get the same sign, so each line starts a new component.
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

    /// Returns the commands and the points that draw one component.
    pub fn part(&self, component: &Component) -> (&[Command], &[Point]) {
        let commands =
            if component.commands.is_empty() { &[Command::MOVE] } else { &self.commands[component.commands.clone()] };
        (commands, &self.points[component.points.clone()])
    }

    /// Returns a geometry that draws the given components in the given order. This geometry must be regular.
    pub fn rearranged(&self, components: &[Component]) -> Self {
        let points = components.iter().flat_map(|component| self.part(component).1).copied().collect();
        let commands: Vec<Command> =
            components.iter().flat_map(|component| &self.commands[component.commands.clone()]).copied().collect();
        Self { points, commands: if commands.is_empty() { self.commands.clone() } else { commands } }
    }

    /// Returns the paths that MapLibre gets from this geometry. [`Paths::trace`] does the same with reused memory.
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

/// The points, lines or rings that MapLibre gets from a geometry, even from an irregular one. The last point of a
/// closed ring is a copy of its first point.
#[derive(Clone, Debug, Default)]
pub(crate) struct Paths {
    pub points: Vec<Point>,
    /// The index in `points` at which each path starts.
    starts: Vec<usize>,
}

impl Paths {
    /// Replaces the paths with those of `geometry`.
    pub fn trace(&mut self, geometry: &Geometry) {
        self.points.clear();
        self.starts.clear();
        // Most geometries are one line or one ring.
        if let [Command::MOVE, Command { id: CommandId::Line, .. }, rest @ ..] = &geometry.commands[..]
            && matches!(rest, [] | [Command::CLOSE])
        {
            self.starts.push(0);
            self.points.extend_from_slice(&geometry.points);
            if !rest.is_empty() {
                self.points.push(geometry.points[0]);
            }
            return;
        }
        for (command, points) in geometry.steps() {
            match (command.id, self.starts.last()) {
                (CommandId::Move, _) => {
                    self.starts.extend(self.points.len()..self.points.len() + points.len());
                    self.points.extend_from_slice(points);
                }
                // A command before the first MoveTo has no path to add to.
                (_, None) => {}
                (CommandId::Line, _) => self.points.extend_from_slice(points),
                // More than two copies would draw nothing new. The count comes from the tile, so it must not decide how
                // much memory is allocated.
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
