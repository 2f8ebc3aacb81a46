//! Asks the `git` program about history. Nothing here writes to a repository.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::error::{Error, Result};
use super::text::lossy;

/// The nearest folder at or above `start` that holds `.git`. Needs no git program.
pub(crate) fn top_level(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(".git").exists())
}

/// Git as seen from one folder; paths are relative to that folder.
#[derive(Clone)]
pub(crate) struct Git {
    folder: PathBuf,
}

pub(crate) struct Commit {
    pub id: String,
    pub parent: Option<String>,
    pub date: String,
    pub subject: String,
}

fn failed(cause: io::Error) -> Error {
    Error::could_not_run(format!("git: {cause}"))
}

impl Git {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.args(["--no-optional-locks", "--literal-pathspecs", "-C"]).arg(&self.folder);
        command
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        let output = self.command().args(args).stdin(Stdio::null()).output().map_err(failed)?;
        if !output.status.success() {
            return Err(Error::refused(format!("git {}: {}", args[0], lossy(&output.stderr).trim())));
        }
        Ok(lossy(&output.stdout).trim_end_matches('\n').to_owned())
    }

    /// The full id of the commit that the user's text names.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        let found = self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
        let is_id = !found.is_empty() && found.bytes().all(|b| b.is_ascii_hexdigit());
        if is_id { Ok(found) } else { Err(Error::refused(format!("{revision} does not name one commit"))) }
    }

    pub fn short_head(&self) -> Result<String> {
        self.run(&["rev-parse", "--short", "HEAD"])
    }

    /// Tracked files that differ from HEAD, by their paths from the top level.
    pub fn modified(&self) -> Result<Vec<String>> {
        let listing = self.run(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"])?;
        Ok(listing.split_terminator('\0').filter_map(|line| line.get(3..)).map(str::to_owned).collect())
    }

    /// The path from the top level to this folder, with its last slash.
    pub fn prefix(&self) -> Result<String> {
        self.run(&["rev-parse", "--show-prefix"])
    }

    /// The names in one folder of a commit.
    pub fn names_in(&self, commit: &str, folder: &str) -> Result<Vec<String>> {
        let listing = self.run(&["ls-tree", "-z", "--name-only", commit, "--", &format!("{folder}/")])?;
        Ok(listing.split_terminator('\0').filter_map(|path| path.rsplit('/').next()).map(str::to_owned).collect())
    }

    /// The commits that changed one file, newest first.
    pub fn history(&self, path: &str) -> Result<Vec<Commit>> {
        let listing = self.run(&[
            "log",
            "--no-show-signature",
            "--no-follow",
            "--full-history",
            "--date-order",
            "-z",
            "--format=%H%n%P%n%cs%n%s",
            "--",
            path,
        ])?;
        let commit = |record: &str| {
            let mut lines = record.splitn(4, '\n').map(str::to_owned);
            let id = lines.next()?;
            let parents = lines.next()?;
            let parent = parents.split_whitespace().next().map(str::to_owned);
            Some(Commit { id, parent, date: lines.next()?, subject: lines.next()? })
        };
        Ok(listing.split_terminator('\0').filter_map(commit).collect())
    }

    pub fn is_shallow(&self) -> bool {
        self.run(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    pub fn files(&self) -> Result<GitFiles> {
        let prefix = self.prefix()?;
        let mut command = self.command();
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(failed)?;
        let answers = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(GitFiles { child, answers, prefix })
    }
}

/// Reads files of any commit through one long-lived process.
pub(crate) struct GitFiles {
    child: Child,
    answers: BufReader<ChildStdout>,
    prefix: String,
}

impl GitFiles {
    pub fn read(&mut self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let question = format!("{commit}:{}{path}", self.prefix);
        if question.contains('\n') {
            return Err(Error::refused(format!("git cannot look up {question}: it holds a line break")));
        }
        self.ask(&question).map_err(failed)
    }

    fn ask(&mut self, question: &str) -> io::Result<Option<Vec<u8>>> {
        self.child.stdin.as_mut().expect("stdin is piped").write_all(format!("{question}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        if header.ends_with(" missing\n") {
            return Ok(None);
        }
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<usize>().ok());
        let mut bytes = vec![0; size.ok_or(io::ErrorKind::UnexpectedEof)? + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(bytes))
    }
}

impl Drop for GitFiles {
    fn drop(&mut self) {
        // Waiting closes its input, which is how it is told to end.
        let _ = self.child.wait();
    }
}
