//! Reads the content of files in commits, with no checkout.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use super::{Git, failed};
use crate::base::support::error::{Error, Result};

/// Listing a folder starts another process, which pays off only after this many reads.
const READS_BEFORE_LISTING: usize = 8;
/// The number of folders whose listing is kept. A comparison reads from `corpus/` and `store/` of two commits.
const MAX_FOLDERS_KEPT: usize = 4;

impl Git {
    /// Returns a reader for the files of any commit.
    pub fn files(&self) -> Result<GitFiles> {
        Ok(GitFiles {
            git: self.clone(),
            prefix: self.prefix()?,
            is_partial: self.is_partial(),
            batch: None,
            folders: Vec::new(),
        })
    }
}

/// Reads files of any commit through one long-lived process.
pub(crate) struct GitFiles {
    pub git: Git,
    /// Whether the clone was made with `--filter`, so that it may lack the content of files.
    pub is_partial: bool,
    /// The path from the top level to the folder of `git`.
    prefix: String,
    /// The `git cat-file` process. It is started on first use, and restarted after a failure. It fails, for example,
    /// when a partial clone cannot fetch a file.
    batch: Option<Batch>,
    /// The most recently used folders, with the latest at the end.
    folders: Vec<ReadFolder>,
}

/// A folder of one commit that files are being read from.
struct ReadFolder {
    commit: String,
    path: String,
    reads: usize,
    /// Git's id of each file, by its path. It is empty until the folder has been listed.
    ids: HashMap<String, String>,
}

impl GitFiles {
    /// Returns git's id of a file, but only after many files have been read from its folder. Reading by id is faster:
    /// for each path, git unpacks the folder's listing again, which takes as long as unpacking the file.
    fn id_of(&mut self, commit: &str, path: &str) -> Option<String> {
        let folder_path = &path[..=path.rfind('/')?];
        let known = self.folders.iter().position(|folder| folder.commit == commit && folder.path == folder_path);
        let mut folder = match known {
            Some(index) => self.folders.remove(index),
            None => ReadFolder { commit: commit.into(), path: folder_path.into(), reads: 0, ids: HashMap::new() },
        };
        folder.reads += 1;
        if folder.reads == READS_BEFORE_LISTING {
            let entries = self.git.entries(commit, folder_path).unwrap_or_default();
            folder.ids = entries.into_iter().map(|entry| (entry.path, entry.id)).collect();
        }
        let id = folder.ids.get(path).cloned();
        self.folders.push(folder);
        if self.folders.len() > MAX_FOLDERS_KEPT {
            self.folders.remove(0);
        }
        id
    }

    /// Reads a file from a commit. Returns `None` if git says that it is missing.
    pub fn read(&mut self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let question = format!("{commit}:{}{path}", self.prefix);
        if question.contains('\n') {
            return Err(Error::refused(format!("git cannot look up {question}: it contains a line break")));
        }
        let id = self.id_of(commit, path);
        // The process is put back only if it answers, so the next read after a failure starts a new one.
        let mut batch = match self.batch.take() {
            Some(batch) => batch,
            None => Batch::start(&self.git)?,
        };
        let unreadable = |_| Error::could_not_run(format!("git cat-file could not read {question}"));
        let answer = batch.ask(id.as_ref().unwrap_or(&question)).map_err(unreadable)?;
        self.batch = Some(batch);
        Ok(answer)
    }
}

/// A running `git cat-file --batch`.
struct Batch {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Batch {
    fn start(git: &Git) -> Result<Self> {
        let mut command = git.command();
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(failed)?;
        let answers = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(Self { child, answers })
    }

    /// Asks for one object by its id or as `COMMIT:PATH`. Git answers with the line `ID TYPE SIZE`, the content and a
    /// line feed, or with the line `QUESTION missing`.
    fn ask(&mut self, question: &str) -> io::Result<Option<Vec<u8>>> {
        self.child.stdin.as_mut().expect("stdin is piped").write_all(format!("{question}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        if header.ends_with(" missing\n") {
            return Ok(None);
        }
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<usize>().ok());
        let mut bytes_and_newline = vec![0; size.ok_or(io::ErrorKind::UnexpectedEof)? + 1];
        self.answers.read_exact(&mut bytes_and_newline)?;
        bytes_and_newline.pop();
        Ok(Some(bytes_and_newline))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // `wait` first closes the child's standard input, which makes it exit.
        let _ = self.child.wait();
    }
}
