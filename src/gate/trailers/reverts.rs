//! Finds the commits that a later one has reverted, whose trailers no longer count.
//!
//! A revert names its commit by id, but a rebase gives that commit another id. The commit is then found by its diff,
//! which is the opposite of the revert's, or failing that by its title. If several commits fit, all count as reverted,
//! since a trailer that is dropped can only make the gate stricter.

use std::collections::BTreeSet;

use super::squash::{self, OriginalMessage};
use crate::base::support::error::Result;
use crate::base::support::git::{CommitMessage, Git};

/// The start of the line that `git revert` writes into its message.
const REVERTS: &str = "This reverts commit ";
/// `git revert --reference` shortens an id to this many digits, or more.
const MIN_ID_DIGITS: usize = 4;

/// How a revert names the commit that it undoes.
struct RevertTarget {
    id: Option<String>,
    title: Option<String>,
}

/// The id of a commit, if the text starts with one.
pub(super) fn leading_id(text: &str) -> Option<&str> {
    let word = text.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let is_id = word.len() >= MIN_ID_DIGITS && word.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_id.then_some(word)
}

/// Returns the title of the reverted commit, if `title` is that of a revert.
fn reverted_title(title: &str) -> Option<String> {
    let (verb, quoted) = title.split_once(" \"")?;
    // A host may add the number of the pull request after the quotes.
    let (inner, _) = quoted.rsplit_once('"')?;
    match verb {
        "Revert" => Some(inner.to_owned()),
        "Reapply" => Some(format!("Revert \"{inner}\"")),
        _ => None,
    }
}

/// The title in `ID (TITLE, DATE).`, which is how `git revert --reference` names a commit.
fn referenced_title(reference: &str) -> Option<String> {
    let (_, rest) = reference.split_once(" (")?;
    let (title, _) = rest.split_once("), reversing").map_or(rest, |(own, _)| own).rsplit_once(", ")?;
    Some(title.to_owned())
}

/// Returns the commits that a message reverts. The result is empty if the message is not a revert.
fn targets(part: &OriginalMessage) -> Vec<RevertTarget> {
    let title = reverted_title(part.title());
    let mut targets = Vec::new();
    for reference in part.text.lines().filter_map(|line| line.strip_prefix(REVERTS)) {
        let id = leading_id(reference).map(str::to_owned);
        targets.push(RevertTarget { id, title: referenced_title(reference).or(title.clone()) });
    }
    if targets.is_empty() && title.is_some() {
        targets.push(RevertTarget { id: None, title });
    }
    targets
}

fn has_id(part: &OriginalMessage, id: &str) -> bool {
    part.ids.iter().any(|own| own.starts_with(id))
}

/// The commits whose trailers are being read.
struct CommitHistory<'a> {
    git: &'a Git,
    messages: &'a [CommitMessage],
    head: &'a str,
}

impl CommitHistory<'_> {
    fn message(&self, id: &str) -> Option<&CommitMessage> {
        self.messages.iter().find(|message| message.id.starts_with(id))
    }

    /// The id of a commit, and if it is a merge, the ids of the commits that it brought in.
    fn with_merged_commits(&self, id: &str) -> Result<Vec<String>> {
        match self.message(id) {
            Some(merge) if merge.parents.len() > 1 => {
                let merged = self.git.messages_between(&merge.parents[0], &merge.id)?;
                Ok(merged.into_iter().map(|message| message.id).collect())
            }
            _ => Ok(vec![id.to_owned()]),
        }
    }

    /// The ids of the earlier commits whose change is the opposite of the revert's.
    fn undone_by_change(&self, revert: &OriginalMessage, earlier: &[OriginalMessage]) -> Result<Vec<String>> {
        let Some(parent) = self.message(revert.commit()).and_then(|message| message.parents.first()) else {
            return Ok(Vec::new());
        };
        let undone_change = self.git.patch_id(revert.commit(), parent)?;
        let mut ids = Vec::new();
        let commits: BTreeSet<&str> = earlier.iter().map(OriginalMessage::commit).collect();
        for message in commits.into_iter().filter_map(|id| self.message(id)) {
            if let [parent] = &message.parents[..]
                && !undone_change.is_empty()
                && self.git.patch_id(parent, &message.id)? == undone_change
            {
                ids.push(message.id.clone());
            }
        }
        Ok(ids)
    }

    /// The indices in `earlier` of the parts that a revert undoes.
    fn undone(
        &self,
        revert: &OriginalMessage,
        target: &RevertTarget,
        earlier: &[OriginalMessage],
    ) -> Result<Vec<usize>> {
        let ids = match &target.id {
            Some(id) if earlier.iter().any(|part| has_id(part, id)) => self.with_merged_commits(id)?,
            // The target is older than these commits, so none of them is undone.
            Some(id) if self.git.message_of_ancestor(id, self.head).is_some() => return Ok(Vec::new()),
            _ => self.undone_by_change(revert, earlier)?,
        };
        let is_undone = |part: &OriginalMessage| match &target.title {
            Some(title) if ids.is_empty() => part.titles.contains(title),
            _ => ids.iter().any(|id| has_id(part, id)),
        };
        Ok((0..earlier.len()).filter(|&index| is_undone(&earlier[index])).collect())
    }

    /// Returns the messages of the commits that are applied again. There are such commits if the target is itself a
    /// revert, and is older than the commits of this history.
    fn applied_again(&self, target: &RevertTarget) -> Vec<OriginalMessage> {
        let older_targets = self.older_parts(target).iter().flat_map(targets).collect::<Vec<RevertTarget>>();
        older_targets.iter().flat_map(|original| self.older_parts(original)).collect()
    }

    /// Returns the messages of a target that is older than the commits of this history. For a merge, these are the
    /// messages of the commits that it brought in.
    fn older_parts(&self, target: &RevertTarget) -> Vec<OriginalMessage> {
        let id = target.id.as_ref().filter(|id| self.message(id).is_none());
        let Some(message) = id.and_then(|id| self.git.message_of_ancestor(id, self.head)) else {
            return Vec::new();
        };
        let messages = match &message.parents[..] {
            [parent, _, ..] => self.git.messages_between(parent, &message.id).unwrap_or_default(),
            _ => vec![message],
        };
        messages.iter().flat_map(squash::parts).collect()
    }
}

/// The parts of the messages that no later commit has reverted, the oldest first. `head` is the id of the last commit.
pub(super) fn standing_parts(git: &Git, messages: &[CommitMessage], head: &str) -> Result<Vec<OriginalMessage>> {
    let history = CommitHistory { git, messages, head };
    let parts: Vec<OriginalMessage> = messages.iter().flat_map(squash::parts).collect();
    let mut reverted = BTreeSet::new();
    let mut standing = Vec::new();
    // The newest comes first, so that a revert that was itself reverted undoes nothing.
    for (index, part) in parts.iter().enumerate().rev() {
        if reverted.contains(&index) {
            continue;
        }
        for target in targets(part) {
            reverted.extend(history.undone(part, &target, &parts[..index])?);
            standing.extend(history.applied_again(&target));
        }
        standing.push(part.clone());
    }
    standing.reverse();
    Ok(standing)
}
