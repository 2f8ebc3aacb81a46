//! Finds git's ignore rules that keep a dataset's files out of commits. With such a rule, every check passes locally
//! and the committed baseline is incomplete.

use std::fmt;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::{Dataset, is_part_of_baseline};
use crate::base::support::error::Result;
use crate::base::support::git::{IgnoreRule, IgnoredPath};
use crate::base::support::text::counted;

const FOLDERS: [&str; 2] = ["corpus", "store"];
const REMOVE_THE_RULE: &str = "remove that rule, or narrow it";

/// One ignore rule, and the files of one dataset that it matches.
#[derive(Serialize)]
pub(crate) struct Ignored {
    #[serde(flatten)]
    rule: IgnoreRule,
    /// The paths of the ignored files, from the project's root. The list is never empty.
    files: Vec<String>,
    #[serde(rename = "cure")]
    fix: String,
}

impl fmt::Display for Ignored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let IgnoreRule { source, line, pattern } = &self.rule;
        let count = counted(self.files.len() as u64, "file");
        let example = &self.files[0];
        write!(f, "git will not commit {count}, such as {example}, because of `{pattern}` at {source}:{line}; ")?;
        f.write_str(&self.fix)
    }
}

/// Says how to stop a rule from ignoring the baseline.
///
/// An exception in `corpus/.gitignore` or `store/.gitignore` is best, because it undoes only this rule, and only for
/// tilegate's folders. But git reads no exception inside a folder that is itself ignored.
fn suggested_fix(dataset: &Dataset, rule: &IgnoreRule, files: &[String], ignored_folders: &[IgnoredPath]) -> String {
    let mut gitignores = Vec::new();
    for folder in FOLDERS {
        if !files.iter().any(|file| Path::new(file).starts_with(folder)) {
            continue;
        }
        if !can_have_exception(folder, rule, ignored_folders) {
            return REMOVE_THE_RULE.to_owned();
        }
        gitignores.push(dataset.project.path(format!("{folder}/.gitignore")).display().to_string());
    }
    if !rule.matches_at_any_depth() {
        return REMOVE_THE_RULE.to_owned();
    }
    format!("add the line `!{}` to {}", rule.pattern, gitignores.join(" and "))
}

/// Whether an exception in the `.gitignore` of `folder` would help. It would not if the rule itself is in that folder,
/// or if the whole folder is ignored.
fn can_have_exception(folder: &str, rule: &IgnoreRule, ignored_folders: &[IgnoredPath]) -> bool {
    let contains_rule = Path::new(&rule.source).iter().any(|name| name == folder);
    !contains_rule && ignored_folders.iter().all(|ignored| ignored.path != folder)
}

/// Returns each rule that makes git ignore some of the dataset's files. The result is empty outside a repository.
pub(crate) fn find(dataset: &Dataset) -> Result<Vec<Ignored>> {
    let git = dataset.project.git();
    if !git.has_repository() {
        return Ok(Vec::new());
    }
    let [corpus, store] = FOLDERS.map(|folder| format!("{folder}/{}", dataset.name));
    let pathspecs = [&corpus, &store, "corpus/style.toml", "corpus/.gitattributes", "store/.gitattributes"];
    let mut paths = git.ignored_files(&pathspecs)?;
    paths.retain(|path| is_part_of_baseline(&dataset.project.path(path)));
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    // Git is also asked about `corpus/` and `store/` themselves, because the fix depends on whether they are ignored.
    paths.extend(FOLDERS.map(str::to_owned));
    let (folders, files): (Vec<_>, Vec<_>) =
        git.ignore_rules(&paths)?.into_iter().partition(|ignored| FOLDERS.contains(&ignored.path.as_str()));
    let by_rule = files.into_iter().map(|file| (file.rule, file.path)).into_group_map();
    let mut found = Vec::new();
    for (rule, files) in by_rule.into_iter().sorted() {
        let fix = suggested_fix(dataset, &rule, &files, &folders);
        found.push(Ignored { rule, files, fix });
    }
    Ok(found)
}

/// Turns the result of [`find`] into warnings. An error becomes a warning too.
pub(crate) fn warnings(dataset: &str, found: &Result<Vec<Ignored>>) -> Vec<String> {
    match found {
        Ok(rules) => rules.iter().map(|ignored| format!("{dataset}: {ignored}")).collect(),
        Err(cause) => vec![format!("{dataset}: cannot tell whether git ignores the baseline: {cause}")],
    }
}

impl Dataset {
    /// Returns warnings about the files that git ignores. A command calls this after it has written the baseline.
    pub fn ignore_warnings(&self) -> Vec<String> {
        warnings(&self.name, &find(self))
    }
}
