//! Splits the message of a squashed commit into the messages that were joined in it.
//!
//! `git merge --squash` lists its commits as `git log` does, the newest first, and indents each message. GitHub starts
//! each message with `* `. `git rebase -i` joins the messages without any marker, so there only a revert can be
//! recognised, by its title.

use crate::base::support::git::CommitMessage;

const GIT_SQUASH_TITLE: &str = "Squashed commit of the following:";
const GIT_INDENT: &str = "    ";
const GITHUB_BULLET: &str = "* ";
const REVERT_TITLES: [&str; 2] = ["Revert \"", "Reapply \""];

/// The message of one commit, as it was before any squash.
#[derive(Clone, Default)]
pub(super) struct OriginalMessage {
    /// The id of the commit that contains this message, and then any known ids that it had before it was squashed.
    pub ids: Vec<String>,
    /// The title of the commit that contains this message, and then its own title if that is different.
    pub titles: Vec<String>,
    pub text: String,
}

impl OriginalMessage {
    pub fn commit(&self) -> &str {
        &self.ids[0]
    }

    pub fn title(&self) -> &str {
        self.text.trim_start().lines().next().unwrap_or_default().trim_end()
    }

    /// Starts an empty part inside this one. `id` is the id that its commit had before the squash, if that is known.
    fn inner(&self, id: Option<&str>) -> Self {
        let ids = self.ids.iter().map(String::as_str).chain(id).map(str::to_owned).collect();
        Self { ids, titles: self.titles.clone(), text: String::new() }
    }

    fn add_line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }

    /// Splits this message into its parts, the oldest first. A listed commit may be a squash itself, so it is split
    /// too.
    fn split(mut self) -> Vec<Self> {
        self.titles.push(self.title().to_owned());
        if !self.text.lines().any(|line| line.trim_end() == GIT_SQUASH_TITLE) {
            return self.split_at_titles();
        }
        let (own, listed) = self.take_listed_commits();
        listed.into_iter().rev().flat_map(Self::split).chain(own.split_at_titles()).collect()
    }

    /// Returns what is left of this message, and the commits that `git merge --squash` has listed in it.
    fn take_listed_commits(&self) -> (Self, Vec<Self>) {
        let mut own = self.inner(None);
        let mut listed: Vec<Self> = Vec::new();
        let mut is_in_commit = false;
        let mut lines = self.text.lines().map(str::trim_end);
        while let Some(line) = lines.next() {
            if let Some(id) = line.strip_prefix("commit ").and_then(super::reverts::leading_id) {
                // The author and the date follow, up to an empty line.
                lines.find(|line| line.is_empty());
                listed.push(self.inner(Some(id)));
                is_in_commit = true;
                continue;
            }
            is_in_commit &= line.is_empty() || line.starts_with(GIT_INDENT);
            match listed.last_mut() {
                Some(commit) if is_in_commit => commit.add_line(line.strip_prefix(GIT_INDENT).unwrap_or_default()),
                _ => own.add_line(line),
            }
        }
        (own, listed)
    }

    /// Starts a new part at each paragraph of one line that looks like the title of a squashed commit.
    fn split_at_titles(self) -> Vec<Self> {
        let lines: Vec<&str> = self.text.trim_start().lines().map(str::trim_end).collect();
        let mut parts = Vec::new();
        let mut part = self.inner(None);
        for (index, line) in lines.iter().enumerate() {
            let stands_alone = index > 0 && lines[index - 1].is_empty() && lines.get(index + 1) == Some(&"");
            match title_in(line) {
                Some(title) if stands_alone => {
                    parts.push(std::mem::replace(&mut part, self.inner(None)));
                    part.titles.push(title.to_owned());
                    part.add_line(title);
                }
                _ => part.add_line(line),
            }
        }
        parts.push(part);
        parts
    }
}

/// Returns the title in a line that may start the message of a squashed commit.
fn title_in(line: &str) -> Option<&str> {
    let is_revert = REVERT_TITLES.iter().any(|start| line.starts_with(start));
    if is_revert { Some(line) } else { line.strip_prefix(GITHUB_BULLET) }
}

/// The parts of a commit's message, the oldest first.
pub(super) fn parts(message: &CommitMessage) -> Vec<OriginalMessage> {
    OriginalMessage { ids: vec![message.id.clone()], titles: Vec::new(), text: message.text.clone() }.split()
}
