//! A report as terminal text. The text always has colours, and the output stream removes them if they are not wanted.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::limit::cut_ranked;
use super::{Aside, AsideKind, Block, Exit, Item, Report, Table};
use crate::base::support::text::{inert_document, inert_line};

/// A terminal report with more exceptions than this only counts them. Each takes several lines, and a terminal cannot
/// collapse them.
const MAX_EXCEPTIONS: usize = 2;

fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", inert_line(text))
}

/// Returns a title in bold, with the items indented under it.
fn titled<'a>(title: &str, items: impl Iterator<Item = &'a String>) -> String {
    format!(
        "{}:\n{}",
        paint(Style::new().bold(), title),
        items.map(|item| format!("  {}\n", inert_line(item))).join("")
    )
}

fn list(title: &str, items: &[Item]) -> String {
    let mut lines = Vec::new();
    for item in items {
        lines.push(item.text.clone());
        if let Some(command) = &item.command {
            lines.push(format!("  {command}"));
        }
    }
    titled(title, lines.iter())
}

/// A column is padded to at most this width. Longer cells are still printed in full.
const MAX_COLUMN_WIDTH: usize = 60;

struct Column {
    width: usize,
    is_numeric: bool,
}

impl Column {
    fn pad(&self, cell: &str) -> String {
        let width = self.width;
        if self.is_numeric { format!("{cell:>width$}") } else { format!("{cell:width$}") }
    }
}

fn table(table: &Table) -> String {
    let lines: Vec<Vec<String>> = [&table.head]
        .into_iter()
        .chain(&table.rows)
        .map(|row| row.iter().map(|cell| inert_line(cell)).collect())
        .collect();
    let mut columns = Vec::new();
    for index in 0..table.head.len() {
        let widest = lines.iter().map(|row| row[index].chars().count()).max().unwrap_or(0);
        columns.push(Column { width: widest.min(MAX_COLUMN_WIDTH), is_numeric: table.is_numeric(index) });
    }
    let mut out = String::new();
    for (index, row) in lines.iter().enumerate() {
        let style = if index == 0 { Style::new().bold() } else { Style::new() };
        let cells = row.iter().zip(&columns).map(|(cell, column)| column.pad(cell)).join("  ");
        out += &format!("  {style}{}{style:#}\n", cells.trim_end());
    }
    out
}

fn aside_line(Aside { kind, text }: &Aside) -> String {
    let colour = match kind {
        AsideKind::Error => AnsiColor::Red,
        AsideKind::Warning => AnsiColor::Yellow,
        AsideKind::Note | AsideKind::Differs | AsideKind::Hint => AnsiColor::Cyan,
    };
    format!("{}: {}\n", paint(colour.on_default().bold(), &kind.to_string()), inert_line(text))
}

impl Report {
    /// Returns the terminal text without colours.
    pub fn to_plain_text(&self) -> String {
        anstream::adapter::strip_str(&self.to_text()).to_string()
    }

    pub fn to_text(&self) -> String {
        let colour = match self.exit {
            Exit::Pass => AnsiColor::Green,
            Exit::Fail => AnsiColor::Red,
            _ => AnsiColor::Yellow,
        };
        let mut out = String::new();
        let mut after_prose = true;
        for block in self.blocks.iter().filter(|block| !matches!(block, Block::FoldStart(_) | Block::FoldEnd)) {
            let is_prose = matches!(block, Block::Headline(_) | Block::Text(_) | Block::Alert(_));
            // Blocks are separated by an empty line, except that consecutive lines of prose form one paragraph.
            let continues_paragraph = is_prose && after_prose;
            if !out.is_empty() && !continues_paragraph {
                out.push('\n');
            }
            after_prose = is_prose || matches!(block, Block::Section(_));
            out += &match block {
                Block::Headline(text) => paint(colour.on_default().bold(), text) + "\n",
                Block::Section(title) => paint(Style::new().bold().underline(), title) + "\n",
                Block::Text(text) => inert_line(text) + "\n",
                Block::Alert(text) => paint(AnsiColor::Red.on_default().bold(), text) + "\n",
                Block::Table(rows) => table(rows),
                Block::List(title, items) => list(title, items),
                Block::Ranked(title, items) => list(title, &cut_ranked(items, usize::MAX).items),
                Block::Exceptions(title, tables) => {
                    let shown = if tables.len() > MAX_EXCEPTIONS { 0 } else { MAX_EXCEPTIONS };
                    titled(title, self.exception_lines(tables, shown).iter())
                }
                Block::Lines(lines) | Block::TileRuns(lines, _) => {
                    lines.iter().map(|line| inert_line(line) + "\n").collect()
                }
                Block::Commands(title, commands) => titled(title, commands.iter()),
                Block::FoldStart(_) | Block::FoldEnd => String::new(),
                Block::Raw(document) => inert_document(document),
            };
        }
        out
    }

    /// Returns the text for standard error, which is the same in every format.
    pub fn asides(&self) -> String {
        self.limited_asides().iter().map(aside_line).collect()
    }
}
