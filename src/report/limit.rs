//! `--limit`: cuts every list of a report, and says what it left out.

use super::{Block, Item, Report};
use crate::support::text::counted;

/// The first `limit` items, except that the kept ones all stay, and take the places of others.
pub(super) fn cut_ranked(items: &[Item], limit: usize) -> Vec<String> {
    let mut room = limit.saturating_sub(items.iter().filter(|item| item.is_kept).count());
    let mut has_room = || room.checked_sub(1).map(|rest| room = rest).is_some();
    items.iter().filter(|item| item.is_kept || has_room()).map(|item| item.text.clone()).collect()
}

/// Returns how many it cut.
fn cut<T>(items: &mut Vec<T>, limit: usize) -> usize {
    items.drain(limit.min(items.len())..).count()
}

fn left_out(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("{} left out; --limit 0 lists them all", counted(count as u64, noun)))
}

impl Report {
    /// For text and Markdown; JSON is as it was. `usize::MAX` lifts every cap, that on the length of a line too.
    pub fn limited(mut self, limit: usize) -> Self {
        self.limit = limit;
        for mut block in std::mem::take(&mut self.blocks) {
            let note = match &mut block {
                Block::Table(table) => left_out(cut(&mut table.rows, limit), "more row"),
                Block::List(_, lines) | Block::Lines(lines) | Block::Commands(_, lines) => {
                    left_out(cut(lines, limit), "more line")
                }
                Block::Ranked(title, items) => {
                    let lines = cut_ranked(items, limit);
                    let note = left_out(items.len() - lines.len(), "smaller change");
                    block = Block::List(std::mem::take(title), lines);
                    note
                }
                Block::Headline(_) | Block::Text(_) | Block::Next(_) | Block::Raw(_) => None,
            };
            self.blocks.push(block);
            self.blocks.extend(note.map(Block::Text));
        }
        self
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
        let cut = seen.values().map(|count| count.saturating_sub(self.limit)).sum();
        shown.extend(left_out(cut, "more message").map(|note| ("note", note)));
        shown
    }
}
