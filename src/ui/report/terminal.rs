//! A report as terminal text. The colours are stripped on the way out where they are not wanted.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::limit::cut_ranked;
use super::{Block, Exit, Item, Report, Table};
use crate::base::support::text::{inert_document, inert_line};

/// Each exception takes several lines, and a terminal cannot fold them away. So if there are more, it only counts them.
const MAX_EXCEPTIONS: usize = 2;

fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", inert_line(text))
}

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

fn table(table: &Table) -> String {
    let lines: Vec<Vec<String>> = [&table.head]
        .into_iter()
        .chain(&table.rows)
        .map(|row| row.iter().map(|cell| inert_line(cell)).collect())
        .collect();
    let layout = |column: usize| {
        (lines.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(60), table.is_numeric(column))
    };
    let columns: Vec<(usize, bool)> = (0..table.head.len()).map(layout).collect();
    let aligned = |(cell, &(width, right)): (&String, &(usize, bool))| {
        if right { format!("{cell:>width$}") } else { format!("{cell:width$}") }
    };
    let line = |(index, row): (usize, &Vec<String>)| {
        let style = if index == 0 { Style::new().bold() } else { Style::new() };
        format!("  {style}{}{style:#}\n", row.iter().zip(&columns).map(aligned).join("  ").trim_end())
    };
    lines.iter().enumerate().map(line).collect()
}

impl Report {
    /// The text for a terminal, without its colours.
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
            if !(out.is_empty() || is_prose && after_prose) {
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
                    let most = if tables.len() > MAX_EXCEPTIONS { 0 } else { MAX_EXCEPTIONS };
                    titled(title, self.exception_lines(tables, most).iter())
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

    /// What goes to standard error, whatever the format.
    pub fn asides(&self) -> String {
        let line = |(kind, text): &(&str, String)| {
            let colour = match *kind {
                "error" => AnsiColor::Red,
                "warning" => AnsiColor::Yellow,
                _ => AnsiColor::Cyan,
            };
            format!("{}: {}\n", paint(colour.on_default().bold(), kind), inert_line(text))
        };
        self.limited_asides().iter().map(line).collect()
    }
}
