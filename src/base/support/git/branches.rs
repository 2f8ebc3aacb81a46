//! Finds where a branch starts, and which commits it has.

use itertools::Itertools;

use super::{Git, input_of, output_of};
use crate::base::support::error::{Error, Result};

/// The folders in which git keeps the state of a rebase until it ends.
const REBASE_FOLDERS: [&str; 2] = ["rebase-merge", "rebase-apply"];

/// A commit, with its whole message.
pub(crate) struct CommitMessage {
    pub id: String,
    pub parents: Vec<String>,
    pub text: String,
}

impl CommitMessage {
    fn parse(record: &str) -> Option<Self> {
        let (id, parents, text) = record.splitn(3, '\n').collect_tuple()?;
        let parents = parents.split_whitespace().map(str::to_owned).collect();
        Some(Self { id: id.to_owned(), parents, text: text.to_owned() })
    }
}

impl Git {
    /// Returns the commits that `selection` chooses, which is a list of arguments for `git log`.
    fn log_messages(&self, selection: &[&str]) -> Result<Vec<CommitMessage>> {
        let options = ["log", "--no-show-signature", "--encoding=UTF-8", "-z", "--format=%H%n%P%n%B"];
        let listing = self.run(&[&options[..], selection].concat())?;
        Ok(listing.split_terminator('\0').filter_map(CommitMessage::parse).collect())
    }

    /// The commits that `new` has and `old` lacks. Each comes after its parents.
    pub fn messages_between(&self, old: &str, new: &str) -> Result<Vec<CommitMessage>> {
        self.log_messages(&["--topo-order", "--reverse", &format!("{old}..{new}"), "--"])
    }

    /// Returns the commit with this id, which may be abbreviated, if it is `head` or an ancestor of `head`.
    pub fn message_of_ancestor(&self, id: &str, head: &str) -> Option<CommitMessage> {
        self.run(&["merge-base", "--is-ancestor", "--end-of-options", id, head]).ok()?;
        self.log_messages(&["-1", id, "--"]).ok()?.pop()
    }

    /// Returns the latest common ancestor of two commits.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<String> {
        self.run(&["merge-base", one, other]).map_err(|_| {
            if self.is_shallow() {
                super::beyond_shallow_clone()
            } else {
                Error::refused("the two commits share no history")
            }
        })
    }

    /// Whether a file exists in a commit, and has the same content in the working tree.
    pub fn is_unchanged_since(&self, commit: &str, path: &str) -> bool {
        self.lists(commit, path).unwrap_or(false) && self.run(&["diff", "--quiet", commit, "--", path]).is_ok()
    }

    /// The last commit that changed a file, in the history of `head`.
    pub fn last_change(&self, head: &str, path: &str) -> Result<Option<String>> {
        Ok(self.run(&["rev-list", "-1", head, "--", path])?.lines().next().map(str::to_owned))
    }

    /// The commits after `old` and up to `new` that changed a file, the oldest first.
    pub fn changes_between(&self, old: &str, new: &str, path: &str) -> Result<Vec<String>> {
        let listing = self.run(&["rev-list", "--topo-order", "--reverse", &format!("{old}..{new}"), "--", path])?;
        Ok(listing.lines().map(str::to_owned).collect())
    }

    /// A hash of the change from one commit to another, which ignores line numbers. It is empty if nothing changed.
    pub fn patch_id(&self, old: &str, new: &str) -> Result<String> {
        let patch = self.run(&["diff-tree", "-r", "-p", "-U0", old, new, "--"])? + "\n";
        let mut command = self.command();
        command.stdin(input_of(&patch)?);
        let answer = output_of(command, &["patch-id", "--stable"])?;
        Ok(answer.split(' ').next().unwrap_or_default().to_owned())
    }

    /// Returns the files that a commit has and HEAD does not. The paths are relative to the top level.
    pub fn deleted_since(&self, commit: &str) -> Result<Vec<String>> {
        let mut command = self.command();
        command.arg("-C").arg(format!("./{}", self.run(&["rev-parse", "--show-cdup"])?));
        let listing = output_of(command, &["diff-tree", "-r", "-z", "--name-only", "--diff-filter=D", commit, "HEAD"])?;
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Returns the remote that the clone was probably made from: the only remote if there is just one, or `origin`.
    pub fn main_remote(&self) -> Result<String> {
        let remotes = self.run(&["remote"])?;
        Ok(remotes.lines().exactly_one().unwrap_or("origin").to_owned())
    }

    /// The default branch of a remote, such as `origin/main`, if the clone has recorded it.
    pub fn default_branch(&self, remote: &str) -> Option<String> {
        self.run(&["symbolic-ref", "--quiet", "--short", &format!("refs/remotes/{remote}/HEAD")]).ok()
    }

    /// Whether a rebase is in progress. `REBASE_HEAD` is no proof of that, because git can leave it behind.
    pub fn is_rebasing(&self) -> bool {
        REBASE_FOLDERS
            .iter()
            .any(|name| self.run(&["rev-parse", "--git-path", name]).is_ok_and(|path| self.folder.join(path).exists()))
    }
}
