//! Spells out the commands that a report suggests, with the flags that they need to mean the same baseline.

use std::path::Path;

use itertools::Itertools;

use crate::baseline::{Dataset, Declared};
use crate::support::text::{shell, shell_path};

pub(crate) struct Suggest {
    /// `--root` and `--dataset`, as far as they were given.
    place: String,
    declared: String,
    git_add: Option<String>,
}

impl Suggest {
    pub fn new(root: Option<&Path>, dataset: &Dataset, named: bool, declared: &Declared) -> Self {
        let root = root.map(|root| format!(" --root {}", shell_path(root)));
        let place = root.into_iter().chain(named.then(|| format!(" --dataset {}", dataset.name))).join("");
        let inputs = declared.inputs.iter().map(|path| format!(" --input {}", shell_path(path)));
        let declared = inputs
            .chain(declared.settings.iter().map(|(key, value)| format!(" --set {}", shell(&format!("{key}={value}")))))
            .join("");
        Self { place, declared, git_add: dataset.project.is_in_git().then(|| dataset.project.git_add()) }
    }

    pub fn plain(&self, command: &str) -> String {
        format!("tilegate {command}{}", self.place)
    }

    pub fn on(&self, command: &str, archive: &Path) -> String {
        self.plain(&format!("{command} {}", shell_path(archive)))
    }

    /// For `bless` and `check`, which take the declared fields.
    pub fn gated(&self, command: &str, archive: &Path) -> String {
        self.on(command, archive) + &self.declared
    }

    pub fn commit(&self) -> Option<String> {
        self.git_add.as_ref().map(|add| format!("{add} && git commit"))
    }
}
