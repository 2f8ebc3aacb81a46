//! A report as Markdown, for a pull-request comment.

use itertools::Itertools;

use super::limit::cut_ranked;
use super::{Block, Item, NEXT, Report, Table};
use crate::base::support::text::{inert_document, printable, shorten, without_ci_commands};

const MAX_CELL_LENGTH: usize = 60;
const MAX_LINE_LENGTH: usize = 1000;
const MAX_EXCEPTIONS: usize = 20;

/// Shortens and escapes text so that it cannot form markup, a link or a mention.
fn escaped(text: &str, max_length: usize) -> String {
    let chars: Vec<char> = shorten(printable(text).trim_start(), max_length).chars().collect();
    let is_alphanumeric = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric());
    let digits = chars.iter().take_while(|c| c.is_ascii_digit()).count();
    let ends_list_number = |at: usize| at > 0 && at == digits && chars.get(at + 1).is_none_or(|&next| next == ' ');
    let mut out = String::new();
    for (at, &c) in chars.iter().enumerate() {
        match c {
            '<' => out += "&lt;",
            '&' => out += "&amp;",
            '_' if is_alphanumeric(at.checked_sub(1)) && is_alphanumeric(Some(at + 1)) => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => out.extend(['\\', c]),
            '>' | '-' | '+' if at == 0 => out.extend(['\\', c]),
            '.' | ')' if ends_list_number(at) => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    // A zero-width space stops GitHub from recognising a mention or a link.
    out.replace('@', "@&#8203;").replace("://", ":&#8203;//").replace("www.", "www&#8203;.")
}

/// Puts text in a code block. The fence is longer than any run of backticks in the text, so the text cannot close it.
fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", text.trim_end_matches('\n'))
}

fn fenced_lines(lines: &[String]) -> String {
    fenced(&lines.iter().map(|line| printable(line)).join("\n"))
}

impl Report {
    /// Returns `usual`, or no limit with `--limit 0`.
    fn max_length(&self, usual: usize) -> usize {
        if self.limit == usize::MAX { usize::MAX } else { usual }
    }

    fn markdown_line(&self, text: &str) -> String {
        escaped(text, self.max_length(MAX_LINE_LENGTH))
    }

    fn markdown_table(&self, table: &Table) -> String {
        let cell = |cell: &String| escaped(cell, self.max_length(MAX_CELL_LENGTH));
        let row = |cells: &Vec<String>| format!("| {} |\n", cells.iter().map(cell).join(" | "));
        let rule = (0..table.head.len()).map(|column| if table.is_numeric(column) { "--:" } else { "---" }).join("|");
        format!("{}|{rule}|\n{}", row(&table.head), table.rows.iter().map(row).join(""))
    }

    fn markdown_list(&self, title: &str, items: &[Item]) -> String {
        let mut list = format!("**{}**\n\n", self.markdown_line(title));
        for item in items {
            list += &format!("- {}\n", self.markdown_line(&item.text));
            if let Some(command) = &item.command {
                // The indent makes the command a part of its bullet.
                for line in fenced(&printable(command)).lines() {
                    list += &format!("  {line}\n");
                }
            }
        }
        list
    }

    fn markdown_block(&self, block: &Block) -> String {
        match block {
            Block::Headline(text) => format!("### {}\n", self.markdown_line(text)),
            Block::Section(title) => format!("#### {}\n", self.markdown_line(title)),
            Block::Text(text) => self.markdown_line(text) + "\n",
            Block::Alert(text) => format!("**{}**\n", self.markdown_line(text)),
            Block::Table(table) => self.markdown_table(table),
            Block::List(title, items) => self.markdown_list(title, items),
            Block::Ranked(title, items) => self.markdown_list(title, &cut_ranked(items, usize::MAX).items),
            Block::Exceptions(title, tables) => {
                let lines = self.exception_lines(tables, MAX_EXCEPTIONS);
                format!("**{}**\n\n{}", self.markdown_line(title), fenced_lines(&lines))
            }
            Block::Lines(lines) | Block::TileRuns(lines, _) => fenced_lines(lines),
            Block::Commands(title, commands) => format!("**{title}**\n\n{}", fenced_lines(commands)),
            Block::FoldStart(title) => format!("<details><summary>{title}</summary>\n"),
            Block::FoldEnd => "</details>\n".to_owned(),
            Block::Raw(document) => fenced(&inert_document(document)),
        }
    }

    pub fn to_markdown(&self) -> String {
        let asides = self.limited_asides().iter().map(|(kind, text)| format!("{kind}: {text}").into()).collect_vec();
        let title = if self.blocks.is_empty() { "tilegate has no verdict" } else { "notes" };
        let notes = (!asides.is_empty()).then(|| self.markdown_list(title, &asides));
        // The notes go before the suggested commands, so that the report still ends with the commands.
        let ends_with_next = matches!(self.blocks.last(), Some(Block::Commands(NEXT, _)));
        let (body, next) = self.blocks.split_at(self.blocks.len() - usize::from(ends_with_next));
        let mut parts = body.iter().map(|block| self.markdown_block(block)).collect_vec();
        parts.extend(notes);
        parts.extend(next.iter().map(|block| self.markdown_block(block)));
        without_ci_commands(&parts.join("\n"))
    }
}
