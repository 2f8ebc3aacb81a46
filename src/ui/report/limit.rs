//! `--limit`: shortens the lists of a report, and says how much was left out.

use std::collections::BTreeMap;

use super::{Aside, AsideKind, Block, Item, NEXT, Report, Shown};
use crate::base::support::text::counted;
use crate::gate::ComparisonDetail;

/// The number of lines in a list of details without `--limit`. It is small so that the details do not hide the verdict.
const USUAL_DETAILS: usize = 10;

/// The maximum number of lines in a list. `usize::MAX` removes every limit, including the limit on a line's length.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The limit for every list that `details` does not cover.
    pub lists: usize,
    /// The limit for the runs of tiles that differ, and for the other lists that Markdown collapses.
    details: usize,
}

impl Limits {
    /// Returns the limits for the user's `--limit`, where 0 means no limit.
    pub fn new(given: Option<usize>) -> Self {
        match given {
            None => Self { lists: ComparisonDetail::DEFAULT_LIMIT, details: USUAL_DETAILS },
            Some(0) => Self { lists: usize::MAX, details: usize::MAX },
            Some(limit) => Self { lists: limit, details: limit },
        }
    }
}

/// A ranked list after it was shortened.
pub(super) struct Cut {
    pub items: Vec<Item>,
    /// The number of removed items, not counting those that a summary item already counts.
    pub left_out: u64,
}

impl Cut {
    /// Keeps every essential item, and then the first of the other items until there are `limit` in total.
    pub fn of(items: &[&Item], limit: usize, is_essential: fn(&Item) -> bool) -> Self {
        let mut room = limit.saturating_sub(items.iter().filter(|item| is_essential(item)).count());
        let mut cut = Self { items: Vec::new(), left_out: 0 };
        for &item in items {
            if is_essential(item) {
                cut.items.push(item.clone());
            } else if room > 0 {
                room -= 1;
                cut.items.push(item.clone());
            } else {
                cut.left_out += 1;
            }
        }
        cut
    }
}

/// Shortens a ranked list for text and Markdown.
pub(super) fn cut_ranked(items: &[Item], limit: usize) -> Cut {
    // A summary item stands for the `InFull` items, so exactly one of the two kinds is shown.
    let hidden = if limit == usize::MAX { Shown::WhenLimited } else { Shown::InFull };
    let items: Vec<&Item> = items.iter().filter(|item| item.shown != hidden).collect();
    Cut::of(&items, limit, |item| item.shown != Shown::IfThereIsRoom)
}

/// Keeps the first `limit` items, and returns how many it removed.
fn cut<T>(items: &mut Vec<T>, limit: usize) -> u64 {
    items.drain(limit.min(items.len())..).count() as u64
}

/// Returns the line that says how many items were left out of a list, or `None` if the count is 0.
pub(super) fn left_out(count: u64, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("{} left out; --limit 0 lists them all", counted(count, noun)))
}

/// Returns the line that says how many runs of differing tiles were left out, or `None` if the count is 0.
pub(super) fn runs_left_out(count: u64) -> Option<String> {
    let advice = "`check`, `diff` and `regress` list every tile with --list-tiles";
    (count > 0).then(|| format!("{} left out; {advice}", counted(count, "more line")))
}

impl Report {
    /// Shortens the lists for text and Markdown. The JSON does not change.
    pub fn limited(mut self, limits: Limits) -> Self {
        let limit = limits.lists;
        self.limit = limit;
        let mut is_in_fold = false;
        for mut block in std::mem::take(&mut self.blocks) {
            // Each arm shortens its block, and returns the line that says how much it left out.
            let note = match &mut block {
                Block::Table(table) => left_out(cut(&mut table.rows, limit), "more row"),
                Block::Commands(NEXT, _) => None,
                Block::TileRuns(lines, further) => runs_left_out(*further + cut(lines, limits.details)),
                Block::List(_, items) if is_in_fold => left_out(cut(items, limits.details), "more line"),
                Block::List(_, items) => left_out(cut(items, limit), "more line"),
                Block::Lines(lines) | Block::Commands(_, lines) => left_out(cut(lines, limit), "more line"),
                Block::Ranked(title, items) => {
                    let kept = cut_ranked(items, limit);
                    block = Block::List(std::mem::take(title), kept.items);
                    left_out(kept.left_out, "smaller change")
                }
                Block::Headline(_) | Block::Section(_) | Block::Text(_) | Block::Alert(_) | Block::Raw(_) => None,
                Block::Exceptions(..) => None,
                Block::FoldStart(_) | Block::FoldEnd => {
                    is_in_fold = matches!(block, Block::FoldStart(_));
                    None
                }
            };
            if !matches!(&block, Block::List(_, lines) if lines.is_empty()) {
                self.blocks.push(block);
            }
            self.blocks.extend(note.map(Block::Text));
        }
        self
    }

    /// Returns the lines of the first `usual` exceptions, and a TOML comment that counts the others. With `--limit 0`
    /// it returns the lines of all exceptions.
    pub(super) fn exception_lines(&self, tables: &[String], usual: usize) -> Vec<String> {
        let limit = if self.limit == usize::MAX { usize::MAX } else { usual.min(self.limit) };
        let mut lines: Vec<String> = tables.iter().take(limit).flat_map(|it| it.lines()).map(str::to_owned).collect();
        if let Some(note) = left_out(tables.len().saturating_sub(limit) as u64, "exception") {
            lines.push(format!("# {note}"));
        }
        lines
    }

    /// Returns the asides. Warnings and `differs` lines are each cut at the limit, and all other kinds are kept.
    pub(super) fn limited_asides(&self) -> Vec<Aside> {
        let mut shown = Vec::new();
        let mut counts = BTreeMap::<AsideKind, usize>::new();
        let mut hidden = 0;
        for aside in &self.asides {
            let count = counts.entry(aside.kind).or_default();
            *count += 1;
            if *count > self.limit && matches!(aside.kind, AsideKind::Warning | AsideKind::Differs) {
                hidden += 1;
            } else {
                shown.push(aside.clone());
            }
        }
        if let Some(text) = left_out(hidden, "more message") {
            shown.push(Aside { kind: AsideKind::Note, text });
        }
        shown
    }
}
