//! The options of every command, resolved once.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::output::{self, Format};
use crate::baseline::{Dataset, Declared, Project};
use crate::canon::Policy;
use crate::gate::Detail;
use crate::render::Style;
use crate::report::{Report, Suggest};
use crate::scan::Cache;
use crate::support::error::Result;
use crate::support::pool::Pool;

#[derive(clap::Args)]
pub(super) struct Global {
    /// The dataset [default: the only one under corpus/]
    #[arg(long, global = true, value_name = "NAME")]
    pub dataset: Option<String>,
    /// The folder that holds corpus/ and store/ [default: the git root, else the current folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// What to print on standard output
    #[arg(long, global = true, value_enum, default_value = "text")]
    pub format: Format,
    /// List at most this many tiles, commits or examples; 0 lists all
    #[arg(long, global = true, value_name = "N", default_value_t = Detail::DEFAULT_LIMIT)]
    pub limit: usize,
    /// How many threads to use [default: one per core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Neither read nor write the cache of tile hashes
    #[arg(long, global = true)]
    pub no_cache: bool,
}

pub(super) struct Session {
    pub global: Global,
    pub project: Project,
    pub pool: Pool,
    warnings: RefCell<Vec<String>>,
}

impl Session {
    pub fn new(global: Global) -> Result<Self> {
        let project = Project::locate(global.root.as_deref())?;
        let pool = Pool::new(global.threads).watched(Box::new(output::watcher()));
        Ok(Self { global, project, pool, warnings: RefCell::default() })
    }

    /// Adds a warning that is shown even if the command then fails.
    pub fn warn(&self, warning: String) {
        self.warnings.borrow_mut().push(warning);
    }

    pub fn finish(&self, report: Report) -> Report {
        report.warn(self.warnings.take())
    }

    pub fn named(&self) -> Option<&str> {
        self.global.dataset.as_deref()
    }

    pub fn dataset(&self) -> Result<Dataset> {
        self.project.choose_existing(self.named())
    }

    pub fn limit(&self) -> usize {
        self.detail(false).limit
    }

    pub fn detail(&self, pictures: bool) -> Detail {
        Detail::new(self.global.limit, pictures)
    }

    pub fn cache(&self) -> Option<PathBuf> {
        Cache::default_folder().filter(|_| !self.global.no_cache)
    }

    pub fn suggest(&self, dataset: &Dataset, declared: &Declared) -> Suggest {
        Suggest::new(self.global.root.as_deref(), dataset, self.named().is_some(), declared)
    }

    /// The policy of a command that needs no dataset, and where it is from.
    pub fn policy(&self, file: Option<&Path>) -> Result<(Policy, String)> {
        match file
            .map(Path::to_owned)
            .map_or_else(|| self.project.optional_file(self.named(), "policy.toml"), |file| Ok(Some(file)))?
        {
            Some(path) => Ok((Policy::read(&path)?, path.display().to_string())),
            None => Ok((Policy::default(), "the default".into())),
        }
    }

    pub fn style(&self, file: Option<&Path>) -> Result<Style> {
        file.map_or_else(|| Style::read_or_built_in(&self.project.style()), Style::read)
    }
}
