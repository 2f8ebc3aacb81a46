//! The global options, and the state that a command needs while it runs.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::output::{self, Format};
use crate::base::support::error::{Error, ErrorKind, Result};
use crate::base::support::pool::Pool;
use crate::examine::render::Style;
use crate::gate::ComparisonDetail;
use crate::gate::baseline::{Dataset, DatasetSelection, Declared, Project};
use crate::read::archive::{Archive, Crawl};
use crate::snapshot::scan::Cache;
use crate::ui::report::{Limits, Report, Suggest};

#[derive(Clone, clap::Args)]
pub(super) struct Global {
    /// The dataset to use [default: the one that the archive belongs to, or the only one in corpus/]
    #[arg(long, global = true, value_name = "NAME")]
    pub dataset: Option<String>,
    /// The folder that contains corpus/ and store/ [default: the git root, or the current folder]
    #[arg(long, global = true, value_name = "DIR", hide_short_help = true)]
    pub root: Option<PathBuf>,
    /// The output format; junit works only with verify
    #[arg(long, global = true, value_enum, default_value = "text")]
    pub format: Format,
    /// Show at most N lines of each list, but always show losses; 0 means no limit [default: 40, or 10 for tile lists]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub limit: Option<usize>,
    /// How many threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub threads: Option<NonZeroUsize>,
    /// Do not read or write the cache of tile hashes
    #[arg(long, global = true, hide_short_help = true)]
    pub no_cache: bool,
}

/// What a command needs besides its own arguments. With `--all`, each dataset gets a new session.
pub(super) struct Session {
    pub global: Global,
    pub project: Project,
    pub pool: Pool,
    /// The archive's path, if the user gave it on the command line.
    archive: Option<PathBuf>,
    /// The values of `--input` and `--set`. Both are empty for a command that does not take these flags.
    pub declared: Declared,
    /// The warnings from [`Self::warn`], which [`Self::finish`] adds to the report.
    warnings: RefCell<Vec<String>>,
}

impl Session {
    pub fn new(global: Global, archive: Option<PathBuf>, declared: Declared, crawl: Crawl) -> Result<Self> {
        let mut project = Project::locate(global.root.as_deref())?;
        project.crawl = crawl;
        let pool = Pool::new(global.threads).watched(Box::new(output::watcher()));
        Ok(Self { global, project, pool, archive, declared, warnings: RefCell::default() })
    }

    /// Opens a tileset. It refuses a single tile and a damaged archive.
    pub fn open(&self, path: &Path) -> Result<Archive> {
        self.open_with_faults(path)?.whole()
    }

    /// Opens a tileset or a single tile, even if parts of it are damaged.
    pub fn open_with_faults(&self, path: &Path) -> Result<Archive> {
        self.project.open_with_faults(path, || self.optional_dataset(), &self.pool)
    }

    /// Adds a warning that is shown even if the command then fails.
    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().push(warning);
    }

    /// Adds the session's warnings to the report, and applies `--limit`.
    pub fn finish(&self, report: Report) -> Report {
        report.warn(self.warnings.take()).limited(self.limits())
    }

    /// Returns the value of `--dataset`.
    pub fn named(&self) -> Option<&str> {
        self.global.dataset.as_deref()
    }

    /// Returns what the user gave to choose a dataset. Each command decides how strictly to resolve it.
    pub fn selection(&self) -> DatasetSelection<'_> {
        self.project.select(self.named(), self.archive.as_deref())
    }

    /// Returns the dataset that `--dataset` names. Without that flag, it returns the archive's dataset or the only one.
    pub fn dataset(&self) -> Result<Dataset> {
        self.selection().required()
    }

    /// Returns the dataset, or `None` if there is none or if several are possible.
    pub fn optional_dataset(&self) -> Result<Option<Dataset>> {
        self.selection().if_clear()
    }

    /// Returns the path of one of the dataset's settings files, for a command that can also run without a dataset.
    pub fn optional_file(&self, name: &str) -> Result<Option<PathBuf>> {
        self.selection().optional_file(name)
    }

    /// Adds the user's archive and flags to the commands in an error's hints, so that they can be run as printed.
    pub fn complete_hints(&self, error: Error) -> Error {
        let archive = self.archive.as_deref();
        let dataset = match archive {
            Some(archive) => self.project.choose_or_name(self.named(), archive),
            None => self.dataset(),
        };
        let Ok(dataset) = dataset else { return error };
        // An unknown name is probably a typo, so the advice to make its baseline would start a second dataset.
        if error.kind() == ErrorKind::Baseline
            && self.named().is_some()
            && let Some(hint) = dataset.unknown_name_hint()
        {
            return Error::baseline(error).hint(hint);
        }
        self.suggest(&dataset).complete_hints(error, archive)
    }

    /// Returns the maximum number of lines in a list.
    pub fn limit(&self) -> usize {
        self.limits().lists
    }

    pub fn limits(&self) -> Limits {
        Limits::new(self.global.limit)
    }

    /// Returns how much detail a comparison must collect. `pictures` says whether an HTML page will be written.
    pub fn detail(&self, pictures: bool) -> ComparisonDetail {
        ComparisonDetail { limit: self.limit(), pictures }
    }

    /// Returns the folder of the cache of tile hashes, or `None` if the cache is not used.
    pub fn cache(&self) -> Option<PathBuf> {
        if self.global.no_cache { None } else { Cache::default_folder() }
    }

    /// Returns the builder of suggested commands for a dataset, which repeats the user's flags in them.
    pub fn suggest(&self, dataset: &Dataset) -> Suggest {
        Suggest::new(self.global.root.as_deref(), dataset, self.named().is_some(), &self.declared)
            .with_typed_archive(self.archive.as_deref())
    }

    /// Reads the style for pictures from `file`. The default is the project's style, or the built-in one.
    pub fn style(&self, file: Option<&Path>) -> Result<Style> {
        let Some(file) = file else { return Style::read_or_built_in(&self.project.style()) };
        match Style::read(file) {
            // A JSON file is probably a MapLibre style, so advice on the right flag helps more than a TOML error.
            Err(_) if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) => {
                let refusal = Error::refused(format!("{}: --style takes tilegate's own TOML style", file.display()));
                Err(refusal.hint(
"for a MapLibre style, use --map-style of `render`, `check`, `diff`, `drift`, `inspect` and `review`",
))
            }
            other => other,
        }
    }
}
