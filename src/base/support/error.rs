//! The one error type. Its kind decides the exit code.

use std::fmt::Display;
use std::io;
use std::path::Path;

use serde::Serialize;

use super::remedy::{Hint, Remedy};
use super::text::printable;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The usage is wrong, an archive is missing or invalid, or the contract (the build's inputs and settings) differs.
    /// Exit code 2.
    Refused,
    /// The baseline is missing, damaged, conflicted or of a newer format. Exit code 3.
    Baseline,
    /// The environment prevented the work, for example with a full disk or a missing permission. Exit code 4.
    CouldNotRun,
}

/// A failure that says nothing about tile content.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.0.message)]
pub struct Error(Box<Parts>);

/// The content of an [`Error`]. It is boxed, so that a `Result` stays small.
#[derive(Clone, Debug)]
struct Parts {
    kind: ErrorKind,
    message: String,
    hints: Vec<Hint>,
    /// Whether [`Error::final_hint`] was called, after which no hint is added.
    has_final_hint: bool,
    fields: Vec<ErrorField>,
}

/// One of the facts behind a refusal, as a line of text and as JSON.
#[derive(Clone, Debug)]
pub(crate) struct ErrorField {
    pub text: String,
    pub json: serde_json::Value,
}

impl Error {
    /// Why there is no verdict.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = printable(&message.to_string());
        Self(Box::new(Parts { kind, message, hints: Vec::new(), has_final_hint: false, fields: Vec::new() }))
    }

    pub(crate) fn refused(message: impl Display) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub(crate) fn baseline(message: impl Display) -> Self {
        Self::new(ErrorKind::Baseline, message)
    }

    pub(crate) fn could_not_run(message: impl Display) -> Self {
        Self::new(ErrorKind::CouldNotRun, message)
    }

    /// Converts an I/O error. A wrong path or invalid content is a refusal, because the user can fix it. Any other
    /// error is a problem of the environment.
    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, IsADirectory, NotADirectory, NotFound, UnexpectedEof};
        if cause.kind() == NotFound
            && let Ok(target) = path.read_link()
        {
            let [path, target] = [path, &target].map(Path::display);
            return Self::refused(format!("{path}: it is a symbolic link to {target}, which does not exist"));
        }
        let path = path.display();
        match cause.kind() {
            NotFound => Self::refused(format!("{path}: no such file or folder")),
            UnexpectedEof => Self::refused(format!("{path}: the file is truncated")),
            InvalidData | IsADirectory | NotADirectory => Self::refused(format!("{path}: {cause}")),
            _ => Self::could_not_run(format!("{path}: {cause}")),
        }
    }

    fn with_hint(mut self, hint: Hint) -> Self {
        if !self.0.has_final_hint {
            self.0.hints.push(hint);
        }
        self
    }

    /// Adds a hint on how to fix the error. It is shown under the message.
    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        self.with_hint(Hint::Text(hint.into()))
    }

    /// Adds a hint that consists of `words` followed by a command.
    pub(crate) fn advise(self, words: &str, remedy: Remedy) -> Self {
        self.with_hint(Hint::Advice(words.to_owned(), remedy))
    }

    /// Adds a command on a line of its own, as one of several steps.
    pub(crate) fn step(self, remedy: Remedy) -> Self {
        self.with_hint(Hint::Step(remedy))
    }

    /// Adds a hint and ignores all later ones. Use it where the callers know less about the cause than this code does.
    pub(crate) fn final_hint(self, hint: impl Into<String>) -> Self {
        let mut error = self.hint(hint);
        error.0.has_final_hint = true;
        error
    }

    /// Turns every hint into plain text, and uses `spell` to write out each command.
    pub(crate) fn format_remedies(mut self, spell: impl Fn(&Remedy) -> String) -> Self {
        self.0.hints = self.0.hints.iter().map(|hint| Hint::Text(hint.spelled(&spell))).collect();
        self
    }

    /// Attaches the facts behind a refusal, such as the fields of the contract that differ.
    pub(crate) fn with_fields(mut self, fields: impl IntoIterator<Item = impl Display + Serialize>) -> Self {
        let described =
            fields.into_iter().map(|field| ErrorField { text: field.to_string(), json: serde_json::json!(field) });
        self.0.fields = described.collect();
        self
    }

    /// Returns the hints as lines of text.
    pub(crate) fn hints(&self) -> Vec<String> {
        self.0.hints.iter().map(|hint| hint.spelled(Remedy::to_string)).collect()
    }

    pub(crate) fn fields(&self) -> &[ErrorField] {
        &self.0.fields
    }
}

/// Converts an I/O error into an [`Error`] that names the file.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(path, cause))
    }
}
