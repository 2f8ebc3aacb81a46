//! `commands`: geometry outside the grammar of its type, which is laxer in version 1; an unknown or truncated command.
//!
//! Why it matters: a viewer fails the tile, or draws stray shapes.
//!
//! The grammar came with version 2. A version 1 layer is held only to what a viewer needs in order to draw it: no
//! LineTo in a point or before any MoveTo, no MoveTo or LineTo of no vertices, and no ClosePath count over 1.
//!
//! The decoder reports an unknown or truncated command.

use super::prelude::*;
use crate::base::feature::{Command, CommandId};
use crate::read::format::TileFormat;

/// Before the one that is wrong.
const COMMANDS_SHOWN: usize = 3;

#[derive(Default)]
pub(crate) struct Commands;

fn spell(command: &Command) -> String {
    let name = match command.id {
        CommandId::Move => "MoveTo",
        CommandId::Line => "LineTo",
        CommandId::Close => "ClosePath",
    };
    format!("{name}({})", command.count)
}

/// The first command that a grammar does not allow.
struct Breach {
    /// The number of commands, if they end too soon.
    index: usize,
    expected: &'static str,
}

/// For commands that are known to break the grammar of MVT 2.1, 4.3.4.
fn version_2_breach(commands: &[Command], kind: GeometryType) -> Option<Breach> {
    let breach_at = |index: usize| {
        let command = commands.get(index).copied();
        let is = |id, min_count| command.is_some_and(|command| command.id == id && command.count >= min_count);
        let step = index % if kind == GeometryType::POLYGON { 3 } else { 2 };
        let expected = match (kind, step) {
            (GeometryType::POINT, 0) if !is(CommandId::Move, 1) => "MoveTo(1 or more)",
            (GeometryType::POINT, 1) => "no more commands",
            (GeometryType::LINE | GeometryType::POLYGON, 0) if command != Some(Command::MOVE) => "MoveTo(1)",
            (GeometryType::LINE, 1) if !is(CommandId::Line, 1) => "LineTo(1 or more)",
            (GeometryType::POLYGON, 1) if !is(CommandId::Line, 2) => "LineTo(2 or more)",
            (GeometryType::POLYGON, 2) if command != Some(Command::CLOSE) => "ClosePath(1)",
            _ => return None,
        };
        Some(Breach { index, expected })
    };
    (0..=commands.len()).find_map(breach_at)
}

/// A viewer loses the vertices of a line that has no start, and takes those of a point's line for more points.
/// It reads a vertex after every MoveTo and LineTo, and closes a path as often as it is told to.
fn version_1_breach(commands: &[Command], kind: GeometryType) -> Option<Breach> {
    let mut has_start = false;
    commands.iter().enumerate().find_map(|(index, command)| {
        has_start |= command.id == CommandId::Move;
        let expected = match command.id {
            CommandId::Line if !has_start || kind == GeometryType::POINT => "MoveTo",
            CommandId::Move | CommandId::Line if command.count == 0 => "a count of 1 or more",
            CommandId::Close if command.count > 1 => "ClosePath(1)",
            CommandId::Move | CommandId::Line | CommandId::Close => return None,
        };
        Some(Breach { index, expected })
    })
}

fn describe(Breach { index, expected }: Breach, commands: &[Command], kind: GeometryType) -> String {
    let found = match commands.get(index) {
        Some(command) => format!("command {index} is {}", spell(command)),
        None => "the commands end".to_owned(),
    };
    let before = commands[index.saturating_sub(COMMANDS_SHOWN)..index].iter().map(spell).join(" ");
    let after = if before.is_empty() { before } else { format!(" after {before}") };
    format!("{found}{after}, where a {} needs {expected}", kind.name())
}

#[cold]
fn report_breach(shape: &ShapeView<'_>, report: &mut LayerReport) {
    let commands = &shape.geometry.commands;
    let is_version_1 = shape.layer.layer.version == Some(1);
    let find_breach = if is_version_1 { version_1_breach } else { version_2_breach };
    let source = if is_version_1 { "even in version 1" } else { "(MVT 2.1, 4.3.4)" };
    if let Some(breach) = find_breach(commands, shape.kind) {
        report.findings.add(Rule::Commands, || format!("{} {source}", describe(breach, commands, shape.kind)));
    }
}

impl RuleCheck for Commands {
    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
        if !shape.geometry.is_grammatical(shape.kind) {
            report_breach(shape, report);
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.archive.tile_format() == TileFormat::Mvt && !verification.contents.layers.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::feature::Geometry;

    #[test]
    fn whatever_breaks_the_grammar_has_a_breach_to_report() {
        let ids = [CommandId::Move, CommandId::Line, CommandId::Close];
        let alphabet = ids.into_iter().cartesian_product(0..3).map(|(id, count)| Command { id, count });
        for commands in (1..=5).flat_map(|length| vec![alphabet.clone(); length].into_iter().multi_cartesian_product())
        {
            let geometry = Geometry { commands, points: Vec::new() };
            for kind in [GeometryType::POINT, GeometryType::LINE, GeometryType::POLYGON] {
                let has_breach = version_2_breach(&geometry.commands, kind).is_some();
                assert!(geometry.is_grammatical(kind) || has_breach, "{geometry:?} as a {}", kind.name());
            }
        }
    }
}
