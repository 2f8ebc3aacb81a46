//! Arranges statements in the lines of a report.
//!
//! The statements are grouped by layer and [`StatementTopic`], which is usually one key. Within a topic, short
//! statements share a line. A topic with many lines shows only the first few, so that one key cannot fill the report.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{About, Item, Shown};
use crate::base::support::text::counted;
use crate::compare::explain::{Claim, KeyClaim, Statement};
use crate::gate::Explained;
use crate::snapshot::census::{Name, is_name_key};

const MAX_STATEMENTS_IN_LINE: usize = 3;
const MAX_LINES_OF_TOPIC: usize = 4;
const MAX_SUBJECT_WIDTH: usize = 40;

/// The subject that several statements in one layer have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
enum StatementTopic {
    Key(Name),
    /// The layer's names and labels, in any language.
    Names,
    /// A topic that contains only the statement with this index.
    Own(usize),
}

fn topic(index: usize, statement: &Statement) -> StatementTopic {
    match &statement.claim {
        Claim::Key { key, .. } if !is_name_key(key) => StatementTopic::Key(key.clone()),
        Claim::Key { .. } | Claim::NamesLost | Claim::Label { .. } => StatementTopic::Names,
        _ => StatementTopic::Own(index),
    }
}

/// Returns whether a statement is short enough to share a line with others.
fn is_short(statement: &Statement) -> bool {
    match &statement.claim {
        Claim::Key { claim, .. } => {
            claim.value().is_some() || matches!(claim, KeyClaim::Removed | KeyClaim::Merged { .. })
        }
        Claim::Label { .. } => true,
        _ => false,
    }
}

/// Groups items by a key. The groups are in the order in which their first items appear.
fn in_order<T, K: Eq + std::hash::Hash>(items: impl Iterator<Item = T>, key: impl Fn(usize, &T) -> K) -> Vec<Vec<T>> {
    let groups = items.enumerate().into_group_map_by(|(index, item)| key(*index, item)).into_values();
    groups.sorted_by_key(|group| group[0].0).map(|group| group.into_iter().map(|(_, item)| item).collect()).collect()
}

/// What the statements on one line have in common.
#[derive(PartialEq, Eq, Hash)]
enum LineKey {
    /// Short statements share a line if they have these zooms.
    Zooms(Vec<u8>),
    /// The long statement with this index has a line of its own.
    Own(usize),
}

fn line_key(index: usize, statement: &Statement) -> LineKey {
    if is_short(statement) { LineKey::Zooms(statement.zooms.clone()) } else { LineKey::Own(index) }
}

/// Splits the statements of one topic into lines. Short statements with the same zooms share a line, with decreases
/// first. Minor statements are dropped unless the topic has no others.
fn lines_of_topic(mut members: Vec<&Explained>) -> Vec<Vec<&Explained>> {
    if members.iter().any(|explained| !explained.statement.is_minor) {
        members.retain(|explained| !explained.statement.is_minor);
    }
    let mut lines = Vec::new();
    for mut group in in_order(members.into_iter(), |index, explained| line_key(index, &explained.statement)) {
        group.sort_by_key(|explained| !explained.statement.is_decrease());
        lines.extend(group.chunks(MAX_STATEMENTS_IN_LINE).map(<[_]>::to_vec));
    }
    lines
}

/// Returns the lines for losses. `--limit` does not remove them, but a key with many losses still gets only a few.
pub(super) fn loss_lines(losses: &[Explained]) -> Vec<Item> {
    let mut items = explanation_lines(losses);
    for item in &mut items {
        if item.shown == Shown::IfThereIsRoom {
            item.shown = Shown::Always;
        }
    }
    items
}

/// Returns one line for statements that have the same subject. The subject is padded to `width`.
fn line_item(members: &[&Explained], width: usize, shown: Shown) -> Item {
    let statements = members.iter().map(|explained| &explained.statement).collect_vec();
    let subject = statements[0].subject();
    let text = format!("{subject:width$}  {}", Statement::joined(&statements));
    Item { shown, subject: Some(subject), ..Item::about(text, About::statement(&members[0].statement)) }
}

/// Returns the line that counts the hidden statements of a topic.
fn summary_item(hidden: &[&Explained], width: usize) -> Item {
    let zooms: BTreeSet<u8> = hidden.iter().flat_map(|explained| explained.statement.zooms.clone()).collect();
    let subject = Statement { zooms: Vec::from_iter(zooms), ..hidden[0].statement.clone() }.subject();
    let more = counted(hidden.len() as u64, "more such change");
    let text = format!("{subject:width$}  and {more}; --limit 0 lists them all");
    Item { subject: Some(subject), ..Item::new(text, Shown::WhenLimited) }
}

/// Returns the lines for all statements, with their subjects aligned in a column.
pub(super) fn explanation_lines(explanation: &[Explained]) -> Vec<Item> {
    let widths = explanation.iter().map(|explained| explained.statement.subject().chars().count());
    let width = widths.max().unwrap_or(0).min(MAX_SUBJECT_WIDTH);
    let topic_key = |index: usize, each: &&Explained| (each.statement.layer.clone(), topic(index, &each.statement));
    let mut items = Vec::new();
    for members in in_order(explanation.iter(), topic_key) {
        let mut lines = lines_of_topic(members);
        // If some lines are hidden, one line is needed to count them.
        let hidden =
            if lines.len() > MAX_LINES_OF_TOPIC { lines.split_off(MAX_LINES_OF_TOPIC - 1) } else { Vec::new() };
        for line in &lines {
            let has_decrease = line.iter().any(|explained| explained.statement.is_decrease());
            items.push(line_item(line, width, if has_decrease { Shown::Always } else { Shown::IfThereIsRoom }));
        }
        for line in &hidden {
            items.push(line_item(line, width, Shown::InFull));
        }
        if !hidden.is_empty() {
            items.push(summary_item(&hidden.concat(), width));
        }
    }
    items
}
