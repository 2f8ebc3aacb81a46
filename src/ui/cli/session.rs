//! The options of every command, resolved once.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::output::{self, Format};
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::examine::render::Style;
use crate::gate::Detail;
use crate::gate::baseline::{Dataset, Declared, Project, Selection};
use crate::read::archive::{Archive, Crawl};
use crate::snapshot::scan::Cache;
use crate::ui::report::{Limits, Report, Suggest};

#[derive(Clone, clap::Args)]
pub(super) struct Global {
    /// The dataset [default: the archive's, else the only one under corpus/]
    #[arg(long, global = true, value_name = "NAME")]
    pub dataset: Option<String>,
    /// The folder that holds corpus/ and store/ [default: the git root, else the current folder]
    #[arg(long, global = true, value_name = "DIR", hide_short_help = true)]
    pub root: Option<PathBuf>,
    /// What to print on standard output; junit is for verify
    #[arg(long, global = true, value_enum, default_value = "text")]
    pub format: Format,
    /// Cut each list at this many lines, but never a loss; 0 lifts every cap [default: 40, and 10 for lists of tiles]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub limit: Option<usize>,
    /// How many threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    pub threads: Option<NonZeroUsize>,
    /// Neither read nor write the cache of tile hashes
    #[arg(long, global = true, hide_short_help = true)]
    pub no_cache: bool,
}

pub(super) struct Session {
    pub global: Global,
    pub project: Project,
    pub pool: Pool,
    /// The archive's path, if it was typed.
    archive: Option<PathBuf>,
    /// `--input` and `--set`, as typed. Both are empty for a command that does not take them.
    pub declared: Declared,
    warnings: RefCell<Vec<String>>,
}

impl Session {
    pub fn new(global: Global, archive: Option<PathBuf>, declared: Declared, crawl: Crawl) -> Result<Self> {
        let mut project = Project::locate(global.root.as_deref())?;
        project.crawl = crawl;
        let pool = Pool::new(global.threads).watched(Box::new(output::watcher()));
        Ok(Self { global, project, pool, archive, declared, warnings: RefCell::default() })
    }

    pub fn open(&self, path: &Path) -> Result<Archive> {
        self.open_with_faults(path)?.whole()
    }

    pub fn open_with_faults(&self, path: &Path) -> Result<Archive> {
        self.project.open_with_faults(path, || self.optional_dataset(), &self.pool)
    }

    /// Adds a warning that is shown even if the command then fails.
    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().push(warning);
    }

    pub fn finish(&self, report: Report) -> Report {
        report.warn(self.warnings.take()).limited(self.limits())
    }

    pub fn named(&self) -> Option<&str> {
        self.global.dataset.as_deref()
    }

    pub fn selection(&self) -> Selection<'_> {
        self.project.select(self.named(), self.archive.as_deref())
    }

    /// The named dataset, else the archive's, else the only one.
    pub fn dataset(&self) -> Result<Dataset> {
        self.selection().required()
    }

    /// `None` if there is no dataset, or no telling which.
    pub fn optional_dataset(&self) -> Result<Option<Dataset>> {
        self.selection().if_clear()
    }

    /// One of the dataset's files of settings, for a command that also runs with no dataset.
    pub fn optional_file(&self, name: &str) -> Result<Option<PathBuf>> {
        self.selection().optional_file(name)
    }

    /// Makes the commands in an error's hints work as they are printed.
    pub fn complete_hints(&self, error: Error) -> Error {
        let archive = self.archive.as_deref();
        let dataset = match archive {
            Some(archive) => self.project.choose_or_name(self.named(), archive),
            None => self.dataset(),
        };
        match dataset {
            Ok(dataset) => self.suggest(&dataset).complete_hints(error, archive),
            Err(_) => error,
        }
    }

    pub fn limit(&self) -> usize {
        self.limits().lists
    }

    pub fn limits(&self) -> Limits {
        Limits::new(self.global.limit)
    }

    pub fn detail(&self, pictures: bool) -> Detail {
        Detail { limit: self.limit(), pictures }
    }

    pub fn cache(&self) -> Option<PathBuf> {
        Cache::default_folder().filter(|_| !self.global.no_cache)
    }

    pub fn suggest(&self, dataset: &Dataset) -> Suggest {
        Suggest::new(self.global.root.as_deref(), dataset, self.named().is_some(), &self.declared)
            .with_typed_archive(self.archive.as_deref())
    }

    /// The style of pictures: the given one, else the project's, else the built-in one.
    pub fn style(&self, file: Option<&Path>) -> Result<Style> {
        let Some(file) = file else { return Style::read_or_built_in(&self.project.style()) };
        Style::read(file).map_err(|error| {
            if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
                return error;
            }
            Error::refused(format!("{}: --style takes tilegate's own TOML style", file.display())).hint(
                "a MapLibre style goes to --map-style, of `render`, `check`, `diff`, `drift`, `inspect` and `review`",
            )
        })
    }
}
