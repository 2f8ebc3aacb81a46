//! `commands`: geometry outside the grammar of its type. The decoder reports an unknown or truncated command.

use itertools::Itertools;

use super::prelude::*;
use crate::feature::{Command, CommandId};
use crate::format::TileFormat;

const COMMANDS_SHOWN: usize = 6;

#[derive(Default)]
pub(super) struct Commands;

fn spell(command: &Command) -> String {
    let name = match command.id {
        CommandId::Move => "MoveTo",
        CommandId::Line => "LineTo",
        CommandId::Close => "ClosePath",
    };
    format!("{name}({})", command.count)
}

impl RuleCheck for Commands {
    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
        if !shape.geometry.is_grammatical(shape.kind) {
            report.findings.add(Rule::Commands, || {
                let start = shape.geometry.commands.iter().take(COMMANDS_SHOWN).map(spell).join(" ");
                format!("the commands are not those of a {} (MVT 2.1, 4.3.4); they start {start}", shape.kind.name())
            });
        }
    }

    fn has_run(&self, verification: &Verification<'_>, contents: &Contents) -> bool {
        verification.archive.tile_format() == TileFormat::Mvt && !contents.layers.is_empty()
    }
}
