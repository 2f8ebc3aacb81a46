//! Sets statements out in lines, a few for each key.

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

/// Within a layer, what several statements are about.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Topic {
    Key(Name),
    /// Its names and labels, in any language.
    Names,
    /// The statement with this index stands alone.
    Own(usize),
}

fn topic(index: usize, statement: &Statement) -> Topic {
    match &statement.claim {
        Claim::Key { key, .. } if !is_name_key(key) => Topic::Key(key.clone()),
        Claim::Key { .. } | Claim::NamesLost | Claim::Label { .. } => Topic::Names,
        _ => Topic::Own(index),
    }
}

fn is_short(statement: &Statement) -> bool {
    match &statement.claim {
        Claim::Key { claim, .. } => {
            claim.value().is_some() || matches!(claim, KeyClaim::Removed | KeyClaim::Merged { .. })
        }
        Claim::Label { .. } => true,
        _ => false,
    }
}

/// Groups items by a key, in the order of each group's first.
fn in_order<T, K: Eq + std::hash::Hash>(items: impl Iterator<Item = T>, key: impl Fn(usize, &T) -> K) -> Vec<Vec<T>> {
    let groups = items.enumerate().into_group_map_by(|(index, item)| key(*index, item)).into_values();
    groups.sorted_by_key(|group| group[0].0).map(|group| group.into_iter().map(|(_, item)| item).collect()).collect()
}

/// Short statements of the same zooms share a line, what is gone first.
fn lines_of_topic(mut members: Vec<&Explained>) -> Vec<Vec<&Explained>> {
    if members.iter().any(|explained| !explained.statement.is_minor) {
        members.retain(|explained| !explained.statement.is_minor);
    }
    let line_key = |index: usize, explained: &&Explained| {
        is_short(&explained.statement).then(|| explained.statement.zooms.clone()).ok_or(index)
    };
    let mut lines = Vec::new();
    for mut group in in_order(members.into_iter(), line_key) {
        group.sort_by_key(|explained| !explained.statement.is_decrease());
        lines.extend(group.chunks(MAX_STATEMENTS_IN_LINE).map(<[_]>::to_vec));
    }
    lines
}

/// The lines of losses. No limit cuts them, though a key with many still takes only a few.
pub(super) fn loss_lines(losses: &[Explained]) -> Vec<Item> {
    let mut items = explanation_lines(losses);
    items.iter_mut().filter(|item| item.shown == Shown::IfThereIsRoom).for_each(|item| item.shown = Shown::Always);
    items
}

pub(super) fn explanation_lines(explanation: &[Explained]) -> Vec<Item> {
    let widths = explanation.iter().map(|explained| explained.statement.subject().chars().count());
    let width = widths.max().unwrap_or(0).min(MAX_SUBJECT_WIDTH);
    let shown = |members: &[&Explained]| {
        if members.iter().any(|explained| explained.statement.is_decrease()) {
            Shown::Always
        } else {
            Shown::IfThereIsRoom
        }
    };
    let line = |members: &[&Explained], shown: Shown| {
        let claims = members.iter().map(|explained| &explained.statement).format("; ");
        let text = format!("{:width$}  {claims}", members[0].statement.subject());
        Item { shown, ..Item::about(text, About::statement(&members[0].statement)) }
    };
    let summary = |members: &[&Explained]| {
        let zooms: BTreeSet<u8> = members.iter().flat_map(|explained| explained.statement.zooms.clone()).collect();
        let subject = Statement { zooms: Vec::from_iter(zooms), ..members[0].statement.clone() }.subject();
        let more = counted(members.len() as u64, "more such change");
        let text = format!("{subject:width$}  and {more}; --limit 0 lists them all");
        Item::new(text, Shown::WhenLimited)
    };
    let topic_key = |index: usize, each: &&Explained| (each.statement.layer.clone(), topic(index, &each.statement));
    let mut items = Vec::new();
    for members in in_order(explanation.iter(), topic_key) {
        let mut lines = lines_of_topic(members);
        let folded =
            if lines.len() > MAX_LINES_OF_TOPIC { lines.split_off(MAX_LINES_OF_TOPIC - 1) } else { Vec::new() };
        items.extend(lines.iter().map(|members| line(members, shown(members))));
        items.extend(folded.iter().map(|members| line(members, Shown::InFull)));
        items.extend((!folded.is_empty()).then(|| summary(&folded.concat())));
    }
    items
}
