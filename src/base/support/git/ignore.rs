//! Finds the files that `git add` would skip, and the rule that ignores each of them.

use itertools::Itertools;
use serde::Serialize;

use super::Git;
use crate::base::support::error::Result;

/// A line of a `.gitignore` or of a similar file, such as `.git/info/exclude`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct IgnoreRule {
    /// The path of the file that has the rule. It is absolute, or relative to the top level of the repository.
    pub source: String,
    pub line: u64,
    pub pattern: String,
}

impl IgnoreRule {
    /// Whether the rule matches a name at any depth. Such a rule means the same in another folder's `.gitignore`.
    pub fn matches_at_any_depth(&self) -> bool {
        !self.pattern.trim_start_matches("**/").trim_end_matches('/').contains('/')
    }
}

pub(crate) struct IgnoredPath {
    pub path: String,
    pub rule: IgnoreRule,
}

impl Git {
    /// The files at or under `paths` that are ignored and not tracked.
    pub fn ignored_files(&self, paths: &[&str]) -> Result<Vec<String>> {
        let options = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"];
        self.records(&[&options, paths].concat())
    }

    /// Whether a file is neither tracked nor ignored, so that `git commit -a` would leave it out.
    pub fn is_untracked(&self, path: &str) -> bool {
        self.records(&["ls-files", "-z", "--others", "--exclude-standard", "--", path]).is_ok_and(|it| !it.is_empty())
    }

    /// Returns each of `paths` that is ignored, with its rule. At least one path must be ignored, or git fails.
    pub fn ignore_rules(&self, paths: &[String]) -> Result<Vec<IgnoredPath>> {
        let args = ["check-ignore", "-z", "--verbose", "--no-index", "--stdin"];
        let input = paths.iter().map(|path| format!("{path}\0")).join("");
        let mut command = self.command();
        // `check-ignore` fails if literal paths are turned on. It does not expand wildcards anyway.
        command.env_remove(super::LITERAL_PATHS).stdin(super::input_of(&input)?);
        let listing = super::output_of(command, &args)?;
        let mut ignored = Vec::new();
        for (source, line, pattern, path) in listing.split_terminator('\0').tuples() {
            let Ok(line) = line.parse() else { continue };
            // Git also lists the paths that a negated rule matches, but those are not ignored.
            if !pattern.starts_with('!') {
                let rule = IgnoreRule { source: source.into(), line, pattern: pattern.into() };
                ignored.push(IgnoredPath { path: path.into(), rule });
            }
        }
        Ok(ignored)
    }
}
