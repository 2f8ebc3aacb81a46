//! A report as Markdown, cut short enough for a pull-request comment.

use itertools::Itertools;

use super::{Block, Report, Table};
use crate::support::text::{grouped, printable, shorten};

const MAX_ROWS: usize = 25;
const MAX_ITEMS: usize = 10;
const MAX_LINES: usize = 40;
const MAX_CELL_LENGTH: usize = 60;
const MAX_LINE_LENGTH: usize = 240;

/// Text that forms no markup, link or mention.
fn escaped(text: &str, longest: usize) -> String {
    let (chars, mut out): (Vec<char>, _) = (shorten(&printable(text), longest).chars().collect(), String::new());
    for (at, &c) in chars.iter().enumerate() {
        let in_word =
            at > 0 && chars[at - 1].is_alphanumeric() && chars.get(at + 1).is_some_and(|next| next.is_alphanumeric());
        match c {
            '<' => out += "&lt;",
            '&' => out += "&amp;",
            '_' if in_word => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => out.extend(['\\', c]),
            '>' | '-' | '+' if at == 0 => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out.replace('@', "@&#8203;").replace("://", ":&#8203;//").replace("www.", "www&#8203;.")
}

fn rest(all: usize, shown: usize) -> String {
    if all > shown { format!("\nand {} more\n", grouped((all - shown) as u64)) } else { String::new() }
}

fn table(table: &Table) -> String {
    let row =
        |cells: &Vec<String>| format!("| {} |\n", cells.iter().map(|cell| escaped(cell, MAX_CELL_LENGTH)).join(" | "));
    let rule = (0..table.head.len()).map(|column| if table.is_numeric(column) { "--:" } else { "---" }).join("|");
    format!(
        "{}|{rule}|\n{}{}",
        row(&table.head),
        table.rows.iter().take(MAX_ROWS).map(row).join(""),
        rest(table.rows.len(), MAX_ROWS)
    )
}

fn list(title: &str, items: &[String]) -> String {
    let bullets = items.iter().take(MAX_ITEMS).map(|item| format!("- {}\n", escaped(item, MAX_LINE_LENGTH))).join("");
    format!("**{}**\n\n{bullets}{}", escaped(title, MAX_LINE_LENGTH), rest(items.len(), MAX_ITEMS))
}

/// No line of these starts with text from outside, so none can close the fence.
fn fenced(lines: &[String]) -> String {
    format!(
        "```text\n{}```\n{}",
        lines.iter().take(MAX_LINES).map(|line| printable(line) + "\n").join(""),
        rest(lines.len(), MAX_LINES)
    )
}

impl Report {
    pub fn to_markdown(&self) -> String {
        let block = |block: &Block| match block {
            Block::Headline(text) => format!("### {}\n", escaped(text, 2 * MAX_LINE_LENGTH)),
            Block::Text(text) => escaped(text, 2 * MAX_LINE_LENGTH) + "\n",
            Block::Table(rows) => table(rows),
            Block::List(title, items) => list(title, items),
            Block::Lines(lines) => fenced(lines),
            Block::Next(commands) => format!("**next**\n\n{}", fenced(commands)),
            Block::Raw(document) => document.clone(),
        };
        let asides: Vec<String> = self.asides.iter().map(|(kind, text)| format!("{kind}: {text}")).collect();
        let title = if self.blocks.is_empty() { "tilegate has no verdict" } else { "notes" };
        self.blocks.iter().map(block).chain((!asides.is_empty()).then(|| list(title, &asides))).join("\n")
    }
}
