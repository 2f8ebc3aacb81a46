//! Lists the states of the files that a user can return to, other than HEAD.

use super::{Git, INDEX, SHORT_ID_DIGITS};
use crate::base::support::disk;
use crate::base::support::error::Result;
use crate::base::support::text::lossy;

/// The files in which `--autostash` records its stash until a rebase or a merge ends. `git stash list` omits it.
const AUTOSTASH_FILES: [&str; 3] = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];

/// One state of the files, such as a stash or the tip of a branch.
pub(crate) struct Snapshot {
    /// The name for messages, such as `branch main` or `stash@{0}`.
    pub name: String,
    /// The id of a commit, or [`INDEX`].
    pub commit: String,
    /// The commit in which `git stash -u` put the untracked files.
    pub untracked: Option<String>,
}

impl Snapshot {
    pub fn new(name: &str, commit: &str) -> Self {
        Self { name: name.to_owned(), commit: commit.to_owned(), untracked: None }
    }
}

impl Git {
    /// Returns the index, every stash, and the tip of every local branch.
    pub fn snapshots(&self) -> Result<Vec<Snapshot>> {
        let mut snapshots = vec![Snapshot::new("the index", INDEX)];
        // `stash list` treats a broken ref as an empty list. This glob fails on a broken ref, but not on a missing one.
        self.run(&["rev-list", "--no-walk", "--glob=refs/stas[h]", "--"])?;
        let stashes = self.run(&["stash", "list", "--no-show-signature", "--format=%H"])?;
        for (number, id) in stashes.lines().enumerate() {
            snapshots.extend(self.stash(&format!("stash@{{{number}}}"), id)?);
        }
        for file in AUTOSTASH_FILES {
            let path = self.folder.join(self.run(&["rev-parse", "--git-path", file])?);
            if let Some(id) = disk::read_optional(&path)? {
                snapshots.extend(self.stash("the autostash", lossy(&id).trim())?);
            }
        }
        // Unlike `for-each-ref`, `log` fails on a branch that it cannot read.
        let tips = self.run(&["log", "--no-show-signature", "--no-walk", "--branches", "--format=%H %S", "--"])?;
        let tips = tips.lines().filter_map(|line| line.split_once(' '));
        snapshots.extend(tips.map(|(id, branch)| Snapshot::new(&format!("branch {branch}"), id)));
        Ok(snapshots)
    }

    /// The commits that changed a file, in the history of any branch, tag or working tree.
    pub fn snapshots_of_file(&self, path: &str) -> Result<Vec<Snapshot>> {
        let args = ["rev-list", "--full-history", "--exclude=refs/stash", "--all", "--", path];
        let ids = self.run(&args)?;
        Ok(ids.lines().map(|id| Snapshot::new(&format!("commit {id:.SHORT_ID_DIGITS$}"), id)).collect())
    }

    /// Returns the working tree and the index that a stash saved. The parents of a stash commit are its base, the saved
    /// index, and optionally a commit with the untracked files.
    fn stash(&self, name: &str, id: &str) -> Result<Vec<Snapshot>> {
        let id = self.resolve(id)?;
        let parents = self.run(&["rev-parse", &format!("{id}^@")])?;
        let mut parents = parents.lines().skip(1);
        let index = parents.next();
        let untracked = parents.next().map(str::to_owned);
        let mut snapshots = Vec::new();
        for commit in [id.as_str()].into_iter().chain(index) {
            snapshots.push(Snapshot { untracked: untracked.clone(), ..Snapshot::new(name, commit) });
        }
        Ok(snapshots)
    }
}
