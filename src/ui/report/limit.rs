//! `--limit`: cuts every list of a report, and says what it left out.

use super::{Block, Item, NEXT, Report, Shown};
use crate::base::support::text::counted;

/// What is left of a ranked list.
pub(super) struct Cut {
    pub items: Vec<Item>,
    /// How many items are not there, and have none that stands for them.
    pub left_out: u64,
}

/// The first `limit` items, except that the kept ones all stay, and take the places of others.
pub(super) fn cut_ranked(items: &[Item], limit: usize) -> Cut {
    let hidden = if limit == usize::MAX { Shown::WhenLimited } else { Shown::InFull };
    let items: Vec<&Item> = items.iter().filter(|item| item.shown != hidden).collect();
    let is_kept = |item: &Item| item.shown != Shown::IfThereIsRoom;
    let mut room = limit.saturating_sub(items.iter().filter(|item| is_kept(item)).count());
    let mut has_room = || room.checked_sub(1).map(|rest| room = rest).is_some();
    let kept: Vec<Item> = items.iter().copied().filter(|item| is_kept(item) || has_room()).cloned().collect();
    Cut { left_out: (items.len() - kept.len()) as u64, items: kept }
}

/// Returns how many it cut.
fn cut<T>(items: &mut Vec<T>, limit: usize) -> u64 {
    items.drain(limit.min(items.len())..).count() as u64
}

/// The line that says how many items a list lacks, if it lacks any.
pub(super) fn left_out(count: u64, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("{} left out; --limit 0 lists them all", counted(count, noun)))
}

impl Report {
    /// For text and Markdown; JSON is as it was. `usize::MAX` lifts every cap, that on the length of a line too.
    pub fn limited(mut self, limit: usize) -> Self {
        self.limit = limit;
        for mut block in std::mem::take(&mut self.blocks) {
            let note = match &mut block {
                Block::Table(table) => left_out(cut(&mut table.rows, limit), "more row"),
                Block::Commands(NEXT, _) => None,
                Block::List(_, items) => left_out(cut(items, limit), "more line"),
                Block::Lines(lines) | Block::Commands(_, lines) => left_out(cut(lines, limit), "more line"),
                Block::Ranked(title, items) => {
                    let kept = cut_ranked(items, limit);
                    block = Block::List(std::mem::take(title), kept.items);
                    left_out(kept.left_out, "smaller change")
                }
                Block::Headline(_) | Block::Section(_) | Block::Text(_) | Block::Alert(_) | Block::Raw(_) => None,
                Block::Exceptions(..) | Block::FoldStart(_) | Block::FoldEnd => None,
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
