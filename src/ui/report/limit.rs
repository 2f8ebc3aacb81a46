//! `--limit`: cuts every list of a report, and says what it left out.

use super::{Block, Item, NEXT, Report, Shown};
use crate::base::support::text::counted;
use crate::gate::Detail;

/// Without `--limit`, a list of details has this many lines, so that it does not bury the answer.
const USUAL_DETAILS: usize = 10;

/// The most lines that a list may have. `usize::MAX` lifts every cap, including the cap on the length of a line.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub lists: usize,
    /// For the runs of tiles that differ, and the other lists that Markdown folds away.
    details: usize,
}

impl Limits {
    /// `given` is the user's `--limit`, in which 0 lifts every cap.
    pub fn new(given: Option<usize>) -> Self {
        match given {
            None => Self { lists: Detail::DEFAULT_LIMIT, details: USUAL_DETAILS },
            Some(0) => Self { lists: usize::MAX, details: usize::MAX },
            Some(limit) => Self { lists: limit, details: limit },
        }
    }
}

/// What is left of a ranked list.
pub(super) struct Cut {
    pub items: Vec<Item>,
    /// How many items are not there, and have none that stands for them.
    pub left_out: u64,
}

impl Cut {
    /// Takes the first `limit` items, except that every essential item stays, and takes the place of another.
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

/// Cuts a ranked list for text and Markdown.
pub(super) fn cut_ranked(items: &[Item], limit: usize) -> Cut {
    let hidden = if limit == usize::MAX { Shown::WhenLimited } else { Shown::InFull };
    let items: Vec<&Item> = items.iter().filter(|item| item.shown != hidden).collect();
    Cut::of(&items, limit, |item| item.shown != Shown::IfThereIsRoom)
}

/// Returns how many it cut.
fn cut<T>(items: &mut Vec<T>, limit: usize) -> u64 {
    items.drain(limit.min(items.len())..).count() as u64
}

/// The line that says how many items a list lacks, if it lacks any.
pub(super) fn left_out(count: u64, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("{} left out; --limit 0 lists them all", counted(count, noun)))
}

/// The line that follows the first runs of tiles that differ, if there are more.
pub(super) fn runs_left_out(count: u64) -> Option<String> {
    let advice = "`check`, `diff` and `regress` list every tile with --list-tiles";
    (count > 0).then(|| format!("{} left out; {advice}", counted(count, "more line")))
}

impl Report {
    /// Cuts the lists of text and Markdown. It does not change the JSON.
    pub fn limited(mut self, limits: Limits) -> Self {
        let limit = limits.lists;
        self.limit = limit;
        let mut is_in_fold = false;
        for mut block in std::mem::take(&mut self.blocks) {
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

    /// The lines of the first `usual` exceptions, or of all if every cap is lifted. A comment counts the others.
    pub(super) fn exception_lines(&self, tables: &[String], usual: usize) -> Vec<String> {
        let most = if self.limit == usize::MAX { usize::MAX } else { usual.min(self.limit) };
        let mut lines: Vec<String> = tables.iter().take(most).flat_map(|it| it.lines()).map(str::to_owned).collect();
        if let Some(note) = left_out(tables.len().saturating_sub(most) as u64, "exception") {
            lines.push(format!("# {note}"));
        }
        lines
    }

    /// The asides, with no more of a kind than the limit. Errors and hints all stay.
    pub(super) fn limited_asides(&self) -> Vec<(&'static str, String)> {
        let mut shown = Vec::new();
        let mut seen = std::collections::BTreeMap::<&str, usize>::new();
        for (kind, text) in &self.asides {
            let count = seen.entry(kind).or_default();
            *count += usize::from(["warning", "differs"].contains(kind));
            shown.extend((*count <= self.limit).then(|| (*kind, text.clone())));
        }
        let cut = seen.values().map(|count| count.saturating_sub(self.limit) as u64).sum();
        shown.extend(left_out(cut, "more message").map(|note| ("note", note)));
        shown
    }
}
