//! Runs the `git` program to read history. Only `write` changes a repository, although a partial clone may also fetch.
//!
//! A [`Git`] stands for the repository as it is seen from one folder. Each of its methods runs git and parses what git
//! prints, for example into a [`Commit`] or into the [`TreeEntry`] of a file. [`GitFiles`] reads the content of many
//! files through one long-lived process, so that a baseline can be read from a commit without a checkout.
//!
//! `branches` finds merge bases, and reads the commits of a branch. `snapshots` lists the states that a user can return
//! to, such as stashes. `ignore` finds the files that `git add` would skip, and the rule that ignores each of them.
//! `write` makes a patch or a commit.

mod branches;
mod files;
mod ignore;
mod snapshots;
mod write;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) use branches::CommitMessage;
pub(crate) use files::GitFiles;
pub(crate) use ignore::{IgnoreRule, IgnoredPath};
use itertools::Itertools;
pub(crate) use snapshots::Snapshot;
pub(crate) use write::write_patch;

use super::disk::{in_temp, real_path};
use super::error::{Error, Result};
use super::text::lossy;

/// Git sets these variables for hooks and aliases. They are often relative paths, which are wrong in any other folder.
const LOCATION_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// A full id has at least this many digits, which is the length of a SHA-1 hash.
pub(crate) const FULL_ID_DIGITS: usize = 40;
/// Messages name a commit by this many digits of its id.
pub(crate) const SHORT_ID_DIGITS: usize = 10;

/// The environment variable that stops git from treating a path as a pattern.
const LITERAL_PATHS: &str = "GIT_LITERAL_PATHSPECS";

/// The commit name that means the index. It is empty, as in git's own `:PATH` syntax.
const INDEX: &str = "";

/// Returns the nearest folder at or above `start` that contains `.git`. It does not run git.
pub(crate) fn top_level(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(".git").exists())
}

/// Git as seen from one folder; paths are relative to that folder.
#[derive(Clone)]
pub(crate) struct Git {
    folder: PathBuf,
}

/// One commit in the history of a file.
pub(crate) struct Commit {
    pub id: String,
    /// The first parent. The oldest commit of a shallow clone appears to have none.
    pub parent: Option<String>,
    /// The second parent, which only a merge has.
    pub second_parent: Option<String>,
    /// The date of the commit, as `YYYY-MM-DD`.
    pub date: String,
    pub subject: String,
}

/// A file or folder in a commit.
pub(crate) struct TreeEntry {
    pub path: String,
    /// Git's id of its content.
    pub id: String,
}

impl TreeEntry {
    /// Returns the last part of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Parses a record of `ls-tree` or `ls-files --stage`. Returns `None` for one side of a merge conflict.
    fn parse(record: &str) -> Option<Self> {
        let (fields, path) = record.split_once('\t')?;
        // `ls-files` prints `MODE ID STAGE`, where stage 0 means no conflict. `ls-tree` prints `MODE TYPE ID`.
        match fields.split(' ').collect::<Vec<_>>()[..] {
            [_, id, "0"] | [_, "blob" | "tree" | "commit", id] => Some(Self { path: path.into(), id: id.into() }),
            _ => None,
        }
    }
}

impl Commit {
    const LOG_FORMAT: &str = "--format=%H%n%P%n%cs%n%s";

    fn parse(record: &str) -> Option<Self> {
        let (id, parents, date, subject) = record.splitn(4, '\n').map(str::to_owned).collect_tuple()?;
        let mut parents = parents.split_whitespace().map(str::to_owned);
        Some(Self { id, parent: parents.next(), second_parent: parents.next(), date, subject })
    }
}

/// Returns the error for a git process that could not be started.
fn failed(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::NotFound => Error::could_not_run("git is not on the PATH"),
        _ => Error::could_not_run(format!("git: {cause}")),
    }
}

/// The error for a revision that does not exist. Any other error from git is quoted, since its cause may differ.
const UNKNOWN_REVISION: &str = "git rev-parse: fatal: Needed a single revision";

fn beyond_shallow_clone() -> Error {
    let fix = "run `git fetch --unshallow` to get the history, or set `fetch-depth: 0` in GitHub Actions";
    Error::refused(format!("this clone is shallow, and has no such commit; {fix}"))
}

/// Runs a git command, and returns its output without the line feeds at the end. If git fails, the result is a refusal
/// that quotes what git said.
fn output_of(mut command: Command, args: &[&str]) -> Result<String> {
    let output = command.args(args).output().map_err(failed)?;
    if !output.status.success() {
        let complaint = lossy(&output.stderr).split_whitespace().join(" ");
        return Err(Error::refused(format!("git {}: {complaint}", args[0])));
    }
    Ok(lossy(&output.stdout).trim_end_matches('\n').to_owned())
}

/// Returns the value that git would use for one of [`LOCATION_VARIABLES`] in the current folder, as an absolute path.
fn inherited_location(name: &str) -> Option<PathBuf> {
    let path = match std::env::var_os(name) {
        Some(path) => path,
        // If GIT_DIR is set and GIT_WORK_TREE is not, the current folder is the top level.
        None if name == "GIT_WORK_TREE" && std::env::var_os("GIT_DIR").is_some() => ".".into(),
        None => return None,
    };
    std::path::absolute(path).ok()
}

/// Writes text to a file for git's standard input. A pipe could fill up and deadlock while git's output is unread.
fn input_of(text: &str) -> Result<File> {
    let mut file = in_temp(tempfile::tempfile())?;
    in_temp(file.write_all(text.as_bytes()))?;
    in_temp(file.rewind())?;
    Ok(file)
}

impl Git {
    pub fn new(folder: &Path) -> Self {
        // The added `.` makes an empty path mean the current folder.
        Self { folder: folder.join(".") }
    }

    fn is_in_checkout(&self) -> bool {
        top_level(&real_path(&self.folder)).is_some()
    }

    /// Whether the folder seems to belong to a repository. This does not run git.
    pub fn has_repository(&self) -> bool {
        self.is_in_checkout() || std::env::var_os("GIT_DIR").is_some()
    }

    /// Prepares a git command that runs in the folder. If the folder is inside a checkout, that checkout is the
    /// repository. The variables such as `GIT_DIR` are passed on only if the folder is outside every checkout.
    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.args(["--no-optional-locks", "-C"]).arg(&self.folder).env(LITERAL_PATHS, "1").stdin(Stdio::null());
        let is_in_checkout = self.is_in_checkout();
        for name in LOCATION_VARIABLES {
            let location = if is_in_checkout { None } else { inherited_location(name) };
            match location {
                Some(path) => command.env(name, path),
                None => command.env_remove(name),
            };
        }
        command
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        output_of(self.command(), args)
    }

    /// Runs a command that was given `-z`, and returns the records that it printed.
    fn records(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(args)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The full id of the commit that the user's text names.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        let found = self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]);
        let found = found.map_err(|cause| {
            if self.is_shallow() {
                beyond_shallow_clone()
            } else if cause.to_string() == UNKNOWN_REVISION {
                Error::refused(format!("this clone has no branch or revision {revision}"))
            } else {
                cause
            }
        })?;
        let is_id = !found.is_empty() && found.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_id { Ok(found) } else { Err(Error::refused(format!("{revision} does not name one commit"))) }
    }

    /// Returns the id of HEAD. It returns `None` only if git confirms that the branch has no commit yet.
    pub fn head(&self) -> Result<Option<String>> {
        match self.resolve("HEAD") {
            Err(_) if self.is_branch_unborn().unwrap_or(false) => Ok(None),
            resolved => resolved.map(Some),
        }
    }

    /// Whether HEAD names a branch that has no commit yet.
    fn is_branch_unborn(&self) -> Result<bool> {
        let branch = self.run(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(self.run(&["for-each-ref", &branch])?.is_empty())
    }

    pub fn short_head(&self) -> Result<String> {
        self.run(&["rev-parse", "--short", "HEAD"])
    }

    /// Returns the tracked files that differ from HEAD. The paths are relative to the top level.
    pub fn modified(&self) -> Result<Vec<String>> {
        let records = self.records(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"])?;
        // Each record has two status letters and a space before the path.
        Ok(records.iter().filter_map(|line| line.get(3..)).map(str::to_owned).collect())
    }

    /// Returns the path from the top level to this folder, with a trailing slash. At the top level it is empty.
    pub fn prefix(&self) -> Result<String> {
        self.run(&["rev-parse", "--show-prefix"])
    }

    /// Returns the entry at `path` in a commit or in the index. If `path` ends with a slash, it lists that folder.
    pub fn entries(&self, commit: &str, path: &str) -> Result<Vec<TreeEntry>> {
        let command = if commit == INDEX { ["ls-files", "--stage"] } else { ["ls-tree", commit] };
        let listing = self.run(&[command[0], "-z", command[1], "--", path])?;
        Ok(listing.split_terminator('\0').filter_map(TreeEntry::parse).collect())
    }

    /// The paths of the files at any depth in one folder of a commit.
    pub fn paths_under(&self, commit: &str, folder: &str) -> Result<Vec<String>> {
        self.records(&["ls-tree", "-r", "-z", "--name-only", commit, "--", &format!("{folder}/")])
    }

    /// The names in one folder of a commit.
    pub fn names_in(&self, commit: &str, folder: &str) -> Result<Vec<String>> {
        Ok(self.entries(commit, &format!("{folder}/"))?.iter().map(|entry| entry.name().to_owned()).collect())
    }

    /// Whether a commit's tree names a file, whether or not this clone has its content.
    pub fn lists(&self, commit: &str, path: &str) -> Result<bool> {
        Ok(!self.entries(commit, path)?.is_empty())
    }

    /// Makes a partial clone fetch the blobs among `ids` that it does not have, in one request.
    pub fn fetch_blobs(&self, ids: &[String]) -> Result<()> {
        let input: String = ids.iter().map(|id| format!("{id}\n")).collect();
        let mut command = self.command();
        command.stdin(input_of(&input)?).stdout(Stdio::null());
        // Before git can pack the blobs, it fetches all the missing ones together. The pack itself is thrown away.
        output_of(command, &["pack-objects", "--stdout", "--quiet", "--window=0", "--compression=0"]).map(drop)
    }

    /// Makes a partial clone fetch every version of one file in HEAD's history, in one request.
    pub fn fetch_versions(&self, path: &str) -> Result<()> {
        let options = ["--no-show-signature", "--no-follow", "--full-history", "--no-renames", "--root", "--cc"];
        let listing =
            self.run(&[&["log"][..], &options, &["--raw", "--no-abbrev", "--format=", "--", path]].concat())?;
        // Each line has the modes, the ids and the status. An id of zeros means that the file is absent on that side.
        let words = listing.lines().filter_map(|line| line.split_once('\t')).flat_map(|(fields, _)| fields.split(' '));
        let is_id = |word: &&str| word.len() >= FULL_ID_DIGITS && word.bytes().any(|digit| digit != b'0');
        self.fetch_blobs(&words.filter(is_id).map(str::to_owned).collect::<Vec<_>>())
    }

    /// The commits that changed one file, newest first. `range` is `HEAD`, or two ids with `..` between them.
    pub fn history(&self, range: &str, path: &str) -> Result<Vec<Commit>> {
        let options = ["--no-show-signature", "--no-follow", "--full-history", "--date-order", "-z"];
        let listing = self.run(&[&["log"][..], &options, &[Commit::LOG_FORMAT, range, "--", path]].concat())?;
        Ok(listing.split_terminator('\0').filter_map(Commit::parse).collect())
    }

    /// The files under a folder that a commit changed. A merge counts as changing none.
    pub fn paths_changed_by(&self, commit: &str, folder: &str) -> Result<Vec<String>> {
        let options = ["-r", "-z", "--root", "--no-commit-id", "--name-only", "--relative"];
        self.records(&[&["diff-tree"][..], &options, &[commit, "--", folder]].concat())
    }

    /// Whether a commit was made with a parent, even if a shallow clone hides it.
    pub fn records_a_parent(&self, commit: &str) -> Result<bool> {
        let object = self.run(&["cat-file", "commit", commit])?;
        Ok(object.lines().take_while(|line| !line.is_empty()).any(|line| line.starts_with("parent ")))
    }

    pub fn is_shallow(&self) -> bool {
        self.run(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    /// Whether the clone was made with `--filter`, and fetches content when it is needed.
    fn is_partial(&self) -> bool {
        self.run(&["config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"]).is_ok()
    }

    /// Whether a sparse checkout leaves out a file, or any file in a folder.
    pub fn sparse_checkout_omits(&self, path: &str) -> bool {
        if !self.has_repository() {
            return false;
        }
        // With `-t`, a file that the checkout leaves out has the tag `S`.
        let Ok(listing) = self.run(&["ls-files", "-t", "-z", "--", path]) else { return false };
        listing.split('\0').any(|entry| entry.starts_with("S "))
    }
}
