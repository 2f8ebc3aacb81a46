//! A report as Markdown, for a pull-request comment.

use itertools::Itertools;

use super::limit::cut_ranked;
use super::{Aside, Block, Item, NEXT, Report, Table};
use crate::base::support::text::{inert_document, printable, shorten, without_ci_commands};

// `--limit 0` removes these three limits.
const MAX_CELL_LENGTH: usize = 60;
const MAX_LINE_LENGTH: usize = 1000;
const MAX_EXCEPTIONS: usize = 20;

/// Returns whether the character at `at` is between two letters or digits. An underscore there is not emphasis.
fn is_inside_word(chars: &[char], at: usize) -> bool {
    at > 0 && chars[at - 1].is_alphanumeric() && chars.get(at + 1).is_some_and(|next| next.is_alphanumeric())
}

/// Shortens and escapes text so that it cannot form markup, a link or a mention.
fn escaped(text: &str, max_length: usize) -> String {
    let chars: Vec<char> = shorten(printable(text).trim_start(), max_length).chars().collect();
    // A line that starts with `1. ` or `1) ` would become an item of a numbered list.
    let digits = chars.iter().take_while(|c| c.is_ascii_digit()).count();
    let may_start_list = digits > 0 && chars.get(digits + 1).is_none_or(|&next| next == ' ');
    let mut out = String::new();
    for (at, &c) in chars.iter().enumerate() {
        match c {
            '<' => out += "&lt;",
            '&' => out += "&amp;",
            '_' if is_inside_word(&chars, at) => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => out.extend(['\\', c]),
            '>' | '-' | '+' if at == 0 => out.extend(['\\', c]),
            '.' | ')' if may_start_list && at == digits => out.extend(['\\', c]),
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

    fn markdown_row(&self, cells: &[String]) -> String {
        let max_length = self.max_length(MAX_CELL_LENGTH);
        format!("| {} |\n", cells.iter().map(|cell| escaped(cell, max_length)).join(" | "))
    }

    fn markdown_table(&self, table: &Table) -> String {
        let rule = (0..table.head.len()).map(|column| if table.is_numeric(column) { "--:" } else { "---" }).join("|");
        let rows = table.rows.iter().map(|row| self.markdown_row(row)).join("");
        format!("{}|{rule}|\n{rows}", self.markdown_row(&table.head))
    }

    fn markdown_list(&self, title: &str, items: &[Item]) -> String {
        let mut list = format!("**{}**\n\n", self.markdown_line(title));
        for item in items {
            list += &format!("- {}\n", self.markdown_line(&item.unaligned_text()));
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

    /// Returns the report as Markdown. It repeats the asides, because its readers do not see standard error.
    pub fn to_markdown(&self) -> String {
        let asides =
            self.limited_asides().iter().map(|Aside { kind, text }| format!("{kind}: {text}").into()).collect_vec();
        // The notes go before the suggested commands, so that the report still ends with the commands.
        let ends_with_next = matches!(self.blocks.last(), Some(Block::Commands(NEXT, _)));
        let (body, next) = self.blocks.split_at(self.blocks.len() - usize::from(ends_with_next));
        let mut parts = body.iter().map(|block| self.markdown_block(block)).collect_vec();
        if !asides.is_empty() {
            let title = if self.blocks.is_empty() { "tilegate has no verdict" } else { "notes" };
            parts.push(self.markdown_list(title, &asides));
        }
        parts.extend(next.iter().map(|block| self.markdown_block(block)));
        without_ci_commands(&parts.join("\n"))
    }
}
