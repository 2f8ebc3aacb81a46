//! Reads the TOML files that users write. Errors name the file and the line.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::disk;
use super::error::{At, Error, Result};

/// The text of a TOML file. It is kept after parsing, so that later errors can name a line too.
pub(crate) struct TomlFile {
    path: PathBuf,
    text: String,
    /// The offset of each line feed in the text.
    line_ends: Vec<usize>,
}

impl TomlFile {
    pub fn new(path: &Path, text: &str) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { path: path.to_owned(), text: text.to_owned(), line_ends }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(path, &std::fs::read_to_string(path).at(path)?))
    }

    /// Reads a file that may be missing, and then counts as empty. A broken link is an error, because the user expects
    /// its settings to apply.
    pub fn read_optional(path: &Path) -> Result<Self> {
        if disk::may_exist(path) { Self::read(path) } else { Ok(Self::new(path, "")) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|cause| self.error(cause.span().unwrap_or(0..0), cause.message()))
    }

    /// Returns the folder that contains the file.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Returns `FILE, line N` for a byte range of the text.
    pub fn source_line(&self, span: Range<usize>) -> String {
        let line = 1 + self.line_ends.partition_point(|&end| end < span.start);
        format!("{}, line {line}", self.path.display())
    }

    /// Returns a refusal that names the file, and the line on which `span` starts.
    pub fn error(&self, span: Range<usize>, cause: impl Display) -> Error {
        Error::refused(format!("{}: {cause}", self.source_line(span)))
    }
}
