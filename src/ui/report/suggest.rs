//! Builds the commands that a report suggests, with the flags that make them refer to the same baseline.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::base::support::disk::real_path;
use crate::base::support::error::Error;
use crate::base::support::remedy::Remedy;
use crate::base::support::text::{shell, shell_path};
use crate::gate::baseline::{Dataset, DatasetConfig, Declared};
use crate::gate::trailers::Trailers;
use crate::read::archive::{display_name, name_to_store, with_variables_filled};

/// A placeholder for the archive that was blessed, which may not be the one that the user has just given.
pub(super) const OLD_ARCHIVE: &str = "OLD";
/// A placeholder for the user's URL when it contains secrets, and so must not be printed.
const URL_WITH_SECRETS: &str = "URL";

/// Builds suggested commands for one dataset.
#[derive(Clone)]
pub(crate) struct Suggest {
    /// The value of `--root`.
    root: Option<PathBuf>,
    dataset: Dataset,
    config: DatasetConfig,
    /// Whether the commands include `--dataset`.
    names_dataset: bool,
    /// The values of `--input` and `--set`.
    flags: Declared,
    /// The archive as the user typed it. A URL may still contain its secrets here.
    typed_archive: Option<PathBuf>,
}

/// Returns the `--trailer` flags of `git commit`, each with a leading space.
pub(super) fn trailer_flags(trailers: &Trailers) -> String {
    trailers.lines().iter().map(|line| format!(" --trailer {}", shell(line))).collect()
}

/// Returns the command that adds trailers to a branch in an empty commit.
pub(super) fn declaring_commit(trailers: &Trailers) -> String {
    format!("git commit --allow-empty -m 'Declare the change to the map'{}", trailer_flags(trailers))
}

impl Suggest {
    /// Creates the builder. `root`, `named` and `flags` come from the user's `--root`, `--dataset`, `--input` and
    /// `--set`. The commands include `--dataset` if the user gave it, or if the project has another dataset.
    pub fn new(root: Option<&Path>, dataset: &Dataset, named: bool, flags: &Declared) -> Self {
        let others = dataset.project.datasets().unwrap_or_default();
        Self {
            root: root.map(Path::to_owned),
            dataset: dataset.clone(),
            config: dataset.config().unwrap_or_default(),
            names_dataset: named || others.iter().any(|other| other.name != dataset.name),
            flags: flags.clone(),
            typed_archive: None,
        }
    }

    pub fn with_typed_archive(self, archive: Option<&Path>) -> Self {
        Self { typed_archive: archive.map(Path::to_owned), ..self }
    }

    /// Returns a copy whose commands always include `--dataset`. A rotation that changes the contract needs that flag.
    pub fn naming_dataset(&self) -> Self {
        Self { names_dataset: true, ..self.clone() }
    }

    /// Returns the user's `--input` and `--set` flags, except those that `dataset.toml` already contains.
    fn declared_flags(&self) -> String {
        let in_file = &self.config.declared;
        let real_paths = |declared: &Declared| declared.inputs.iter().map(|path| real_path(path)).collect_vec();
        let mut flags = String::new();
        if real_paths(&self.flags) != real_paths(in_file) {
            flags.extend(self.flags.inputs.iter().map(|path| format!(" --input {}", shell_path(path))));
        }
        for (key, value) in self.flags.settings.iter().filter(|setting| !in_file.settings.contains(setting)) {
            flags += &format!(" --set {}", shell(&format!("{key}={value}")));
        }
        flags
    }

    /// Returns a command line with `--root` and `--dataset` if they are needed.
    pub fn plain(&self, command: &str) -> String {
        let mut line = format!("tilegate {command}");
        if let Some(root) = &self.root {
            line += &format!(" --root {}", shell_path(root));
        }
        if self.names_dataset && !command.contains(" --dataset ") {
            line += &format!(" --dataset {}", self.dataset.name);
        }
        line
    }

    /// Returns a command line that runs `command` on an archive.
    pub fn on(&self, command: &str, archive: &Path) -> String {
        let mut line = command.to_owned();
        if let Some(word) = self.archive_word(archive) {
            line += &format!(" {word}");
        }
        let absent_statuses = &self.dataset.project.crawl.absent_statuses;
        if !absent_statuses.is_empty() && *absent_statuses != self.config.absent_statuses {
            line += &format!(" --absent-status {}", absent_statuses.iter().join(","));
        }
        self.plain(&line)
    }

    /// Returns the argument that names an archive in a suggested command.
    ///
    /// A URL with secrets must not be printed, and without its secrets it may lead to different tiles. If
    /// `dataset.toml` has that URL, this returns `None`, because no argument is needed. For any other such URL it
    /// returns a placeholder.
    fn archive_word(&self, archive: &Path) -> Option<String> {
        let own = self.own_archive();
        // `archive` may have lost its secrets already, so this looks for the form in which the user gave it.
        let mut known = self.typed_archive.as_deref().into_iter().chain([own]);
        let given = known.find(|given| display_name(given) == display_name(archive)).unwrap_or(archive);
        if name_to_store(given) == given.to_string_lossy() {
            return Some(shell_path(given));
        }
        let is_own = given == own || with_variables_filled(own).is_ok_and(|filled| filled == given.to_string_lossy());
        if is_own { None } else { Some(URL_WITH_SECRETS.to_owned()) }
    }

    /// Returns a command line for the archive in `dataset.toml`, or for a placeholder if that file names none.
    pub fn on_own_archive(&self, command: &str) -> String {
        self.on(command, self.own_archive())
    }

    fn own_archive(&self) -> &Path {
        self.config.archive.as_deref().unwrap_or(Path::new(Remedy::ARCHIVE))
    }

    /// Returns a command line like [`Self::on`], with `--input` and `--set` added.
    pub fn gated(&self, command: &str, archive: &Path) -> String {
        self.on(command, archive) + &self.declared_flags()
    }

    /// Returns a `bless --rotate --gc` command with some extra flags.
    pub fn rotation(&self, flags: &str, archive: &Path) -> String {
        self.gated(&format!("bless --rotate{flags}"), archive) + " --gc"
    }

    /// Returns the path of one of the dataset's files.
    pub fn file(&self, name: &str) -> PathBuf {
        self.dataset.file(name)
    }

    /// Returns the value to suggest for `--against`.
    pub fn old_archive(&self) -> &'static str {
        if self.config.published.is_some() { DatasetConfig::PUBLISHED } else { OLD_ARCHIVE }
    }

    /// Returns the command that commits the baseline together with the code and the style that produced it.
    pub fn commit(&self, trailers: &Trailers) -> Option<String> {
        let project = &self.dataset.project;
        if !project.git().has_repository() {
            return None;
        }
        let mut add = project.git_add();
        if let Some(style) = &self.config.map_style
            && project.git().is_untracked(&project.path_from_root(style))
        {
            add += &format!(" {}", shell_path(style));
        }
        Some(format!("{add} && git commit -a{}", trailer_flags(trailers)))
    }

    /// Returns the commands to suggest when `bless` finds an existing baseline. If the archive does not belong to the
    /// dataset, it may be a different tileset, so a command that starts a second dataset is suggested too.
    pub fn after_refused_bless(&self, archive: &Path, rotation: &Self) -> Vec<String> {
        let rotate = rotation.rotation("", archive);
        let selection = self.dataset.project.select(None, Some(archive));
        let is_unknown_archive = selection.by_archive().is_ok_and(|selected| selected.is_empty());
        if self.names_dataset || !is_unknown_archive {
            return vec![rotate];
        }
        let second = Dataset { name: Dataset::name_from(archive), ..self.dataset.clone() };
        let start = Self::new(self.root.as_deref(), &second, true, &self.flags);
        let start = start.with_typed_archive(self.typed_archive.as_deref()).gated("bless", archive);
        vec![
            format!("{rotate}  # if it is a new build of {}", self.dataset.name),
            format!("{start}  # if it is another tileset"),
        ]
    }

    /// Adds the user's archive and flags to the commands in an error's hints.
    pub fn complete_hints(&self, error: Error, archive: Option<&Path>) -> Error {
        let archive = archive.unwrap_or(self.own_archive());
        error.format_remedies(|remedy| {
            let words = remedy.words().unwrap_or_default();
            match remedy {
                Remedy::Init | Remedy::Inspect | Remedy::RenderManifest => self.on(&words, archive),
                Remedy::Drift | Remedy::Bless(_) => self.gated(&words, archive),
                Remedy::Upgrade(_) => self.gated(&words, Path::new(OLD_ARCHIVE)),
                Remedy::Rotate(_) => self.gated(&words, archive) + " --gc",
                Remedy::Gc => self.plain(&words),
                Remedy::Stage => self.dataset.project.git_add(),
            }
        })
    }
}
