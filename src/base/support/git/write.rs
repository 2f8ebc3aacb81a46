//! Makes a patch, or a commit.

use std::fs::File;
use std::path::Path;

use super::{Git, failed, input_of, output_of};
use crate::base::support::error::{Error, Result};
use crate::base::support::text::lossy;

/// Writes a patch for `git apply` that turns the folder `scratch/a` into the folder `scratch/b`.
pub(crate) fn write_patch(scratch: &Path, patch: File) -> Result<()> {
    let mut command = Git::new(scratch).command();
    // The user's git settings must not change the form of the patch.
    command.args(["-c", "core.autocrlf=false", "diff", "--no-index", "--no-prefix", "--no-renames", "--binary", "-U3"]);
    command.args(["--no-ext-diff", "--no-textconv", "--no-color", "--", "a", "b"]).stdout(patch);
    let output = command.output().map_err(failed)?;
    match output.status.code() {
        // Exit code 1 means that the folders differ.
        Some(0 | 1) => Ok(()),
        _ => Err(Error::could_not_run(format!("git diff: {}", lossy(&output.stderr).trim()))),
    }
}

impl Git {
    /// Fails if git has no identity for the author or the committer of a commit.
    pub fn require_identity(&self) -> Result<()> {
        if ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].iter().all(|name| self.run(&["var", name]).is_ok()) {
            return Ok(());
        }
        Err(Error::refused("git has no name or e-mail address to make a commit with")
            .hint("set them with `git config user.name NAME` and `git config user.email ADDRESS`"))
    }

    /// Stages every change at or under `paths`, and commits the index. Returns the id of the new commit.
    pub fn commit(&self, paths: &[String], message: &str) -> Result<String> {
        for path in paths {
            self.run(&["add", "--all", "--", path])?;
        }
        let mut command = self.command();
        command.stdin(input_of(message)?);
        output_of(command, &["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"])?;
        self.resolve("HEAD")
    }
}
