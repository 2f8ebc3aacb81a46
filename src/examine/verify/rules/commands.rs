//! `commands`: an unknown or truncated command, or commands that the geometry type does not allow; minor if MapLibre
//! still draws what was meant.
//!
//! Why it matters: a viewer rejects the tile, or draws stray shapes.
//!
//! MapLibre's decoder, vector-tile-js 3.0, skips a command whose count is 0. A path that has collapsed draws nothing,
//! and a second ClosePath only repeats a vertex. So these are the errors:
//!
//! - A LineTo in a point or before any MoveTo, whose vertices become points or are lost.
//! - A ClosePath that is repeated more often than MapLibre can index.
//! - A line or polygon whose vertices all come from MoveTo, so that nothing is drawn.
//! - A MoveTo of several vertices in a line or polygon, which are not joined.
//! - A ring of three or more vertices that does not end on its start, whose outline then lacks a corner.
//! - A LineTo after a ring's ClosePath, which draws on from the ring's start.
//! - A ClosePath in a line that is not closed, which draws a straight line back to its start.
//!
//! The grammar was introduced in version 2, so only the first three apply to a version 1 layer. The others are minor in
//! a feature that is smaller than a pixel, or that lies only in the buffer.
//!
//! The decoder reports an unknown or truncated command.

use super::prelude::*;
use super::renderer_limit::MAX_VERTICES;
use crate::base::feature::{Command, CommandId, Geometry};
use crate::read::format::TileFormat;

/// A message shows this many commands before the wrong one.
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
struct GrammarBreach {
    /// The index of the command. It equals the number of commands if they end too soon.
    index: usize,
    expected: &'static str,
}

/// Finds the first command that breaks the grammar of MVT 2.1, 4.3.4. The commands must be known to break it, because
/// the end of a valid line or polygon would count as a missing MoveTo.
fn version_2_breach(commands: &[Command], kind: GeometryType) -> Option<GrammarBreach> {
    let commands_per_path = if kind == GeometryType::POLYGON { 3 } else { 2 };
    for index in 0..=commands.len() {
        let command = commands.get(index).copied();
        let is = |id, min_count| command.is_some_and(|command| command.id == id && command.count >= min_count);
        let expected = match (kind, index % commands_per_path) {
            (GeometryType::POINT, 0) if !is(CommandId::Move, 1) => "MoveTo(1 or more)",
            (GeometryType::POINT, 1) => "no more commands",
            (GeometryType::LINE | GeometryType::POLYGON, 0) if command != Some(Command::MOVE) => "MoveTo(1)",
            (GeometryType::LINE, 1) if !is(CommandId::Line, 1) => "LineTo(1 or more)",
            (GeometryType::POLYGON, 1) if !is(CommandId::Line, 2) => "LineTo(2 or more)",
            (GeometryType::POLYGON, 2) if command != Some(Command::CLOSE) => "ClosePath(1)",
            _ => continue,
        };
        return Some(GrammarBreach { index, expected });
    }
    None
}

/// Finds a command that a viewer cannot read as it was meant, in a layer of any version.
fn misread_command(commands: &[Command], kind: GeometryType) -> Option<GrammarBreach> {
    let has_only_moves = commands.iter().all(|command| command.id == CommandId::Move);
    let vertices: usize = commands.iter().map(|command| command.points()).sum();
    if kind != GeometryType::POINT && has_only_moves && vertices > 1 {
        return Some(GrammarBreach { index: commands.len(), expected: "a LineTo" });
    }
    let mut has_start = false;
    commands.iter().enumerate().filter(|(_, command)| command.count > 0).find_map(|(index, command)| {
        has_start |= command.id == CommandId::Move;
        let expected = match command.id {
            CommandId::Line if !has_start || kind == GeometryType::POINT => "MoveTo",
            // MapLibre adds a vertex each time that it closes a path.
            CommandId::Close if command.count as usize > MAX_VERTICES => "ClosePath(1)",
            CommandId::Move | CommandId::Line | CommandId::Close => return None,
        };
        Some(GrammarBreach { index, expected })
    })
}

/// Finds a count that even version 1 does not allow.
fn invalid_count(commands: &[Command]) -> Option<GrammarBreach> {
    commands.iter().enumerate().find_map(|(index, command)| match command.id {
        CommandId::Move | CommandId::Line if command.count == 0 => {
            Some(GrammarBreach { index, expected: "a count of 1 or more" })
        }
        CommandId::Close if command.count > 1 => Some(GrammarBreach { index, expected: "ClosePath(1)" }),
        CommandId::Move | CommandId::Line | CommandId::Close => None,
    })
}

/// Whether a path has enough vertices to be a ring, but does not end on its start.
fn is_open(path: &[Point]) -> bool {
    path.len() >= 3 && path.first() != path.last()
}

/// Finds the command at which a line or ring is first drawn wrongly.
fn broken_path(geometry: &Geometry, kind: GeometryType) -> Option<GrammarBreach> {
    let is_polygon = kind == GeometryType::POLYGON;
    let mut path = Vec::new();
    let mut is_closed = false;
    for (index, (command, points)) in geometry.steps().enumerate().filter(|(_, (command, _))| command.count > 0) {
        match command.id {
            CommandId::Move if is_polygon && !is_closed && is_open(&path) => {
                return Some(GrammarBreach { index, expected: "ClosePath(1)" });
            }
            CommandId::Move if command.count > 1 => return Some(GrammarBreach { index, expected: "MoveTo(1)" }),
            CommandId::Line if is_closed && is_polygon => return Some(GrammarBreach { index, expected: "MoveTo(1)" }),
            CommandId::Close if !is_polygon && is_open(&path) => {
                return Some(GrammarBreach { index, expected: "no ClosePath" });
            }
            CommandId::Move => path.clear(),
            CommandId::Line | CommandId::Close => {}
        }
        path.extend_from_slice(points);
        is_closed = command.id == CommandId::Close;
    }
    if is_polygon && !is_closed && is_open(&path) {
        return Some(GrammarBreach { index: geometry.commands.len(), expected: "ClosePath(1)" });
    }
    None
}

fn describe(GrammarBreach { index, expected }: GrammarBreach, commands: &[Command], kind: GeometryType) -> String {
    let found = match commands.get(index) {
        Some(command) => format!("command {index} is {}", spell(command)),
        None => "the commands end".to_owned(),
    };
    let before = commands[index.saturating_sub(COMMANDS_SHOWN)..index].iter().map(spell).join(" ");
    let after = if before.is_empty() { before } else { format!(" after {before}") };
    format!("{found}{after}, where a {} needs {expected}", kind.name())
}

/// Reports a geometry that breaks the grammar. The finding names a command that is drawn wrongly if there is one, and
/// is only minor otherwise.
#[cold]
fn report_breach(shape: &ShapeView<'_>, report: &mut LayerReport) {
    let commands = &shape.geometry.commands;
    let is_version_1 = shape.layer.layer.version == Some(1);
    let mut visible = misread_command(commands, shape.kind);
    let [low, high] = shape.bounds;
    let is_large = (high[0] - low[0]).max(high[1] - low[1]) as f64 >= shape.layer.pixel();
    let can_be_seen = is_large && shape.layer.is_reached_by(shape.bounds);
    if visible.is_none() && !is_version_1 && shape.kind != GeometryType::POINT && can_be_seen {
        visible = broken_path(shape.geometry, shape.kind);
    }
    let is_visible = visible.is_some();
    let breach = match visible {
        Some(breach) => Some(breach),
        None if is_version_1 => invalid_count(commands),
        None => version_2_breach(commands, shape.kind),
    };
    let Some(breach) = breach else { return };
    let source = if is_version_1 { "even in version 1" } else { "(MVT 2.1, 4.3.4)" };
    let detail = || format!("{} {source}", describe(breach, commands, shape.kind));
    report.findings.add_by_visibility(is_visible, Rule::Commands, detail);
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
