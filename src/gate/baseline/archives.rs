//! Opens an archive for a dataset. If the archive is a tile server, the dataset says which tiles to fetch.

use std::path::Path;

use super::{Baseline, Contract, Dataset, Project};
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::read::archive::{Archive, Area, Crawl, folder_of_template, is_url};

impl Dataset {
    /// Returns the area that was blessed. If the baseline is damaged, it tries `contract.json`, and leaves it to the
    /// gates to report the damage.
    fn blessed_area(&self) -> Area {
        let stored = Baseline::open(&self.project.source(), &self.name).and_then(|baseline| baseline.contract());
        let contract = stored.ok().or_else(|| self.readable_contract());
        contract.map(|contract| contract.area()).unwrap_or_default()
    }

    /// Says which setting of `dataset.toml` names a missing file, and what to do. Returns `None` if no setting does.
    fn missing_path_hint(&self, path: &Path) -> Option<String> {
        let config = self.config().ok()?;
        let (setting, fix) = if config.archive.as_deref() == Some(path) {
            ("archive", "build the tiles first")
        } else if config.declared.inputs.iter().any(|input| input == path) {
            ("inputs", "put the file there")
        } else if config.map_style.as_deref() == Some(path) {
            ("map_style", "put the file there")
        } else if config.published.as_deref() == Some(path) {
            ("published", "put the file there")
        } else {
            return None;
        };
        let file = self.file(Self::CONFIG);
        Some(format!(
            "the path {} comes from `{setting}` in {}; {fix}, or fix the path",
            path.display(),
            file.display()
        ))
    }

    fn readable_contract(&self) -> Option<Contract> {
        Contract::parse(&std::fs::read_to_string(self.file("contract.json")).ok()?)
    }

    /// Opens an archive, and refuses a single tile or a damaged tileset. For a tile server, this dataset says which
    /// tiles to fetch.
    pub fn open_archive(&self, path: &Path, pool: &Pool) -> Result<Archive> {
        self.project.open_with_faults(path, || Ok(Some(self.clone())), pool)?.whole()
    }
}

impl Project {
    /// Opens an archive, even one with faults. `dataset` is called only if `path` is a URL.
    pub fn open_with_faults(
        &self,
        path: &Path,
        dataset: impl FnOnce() -> Result<Option<Dataset>>,
        pool: &Pool,
    ) -> Result<Archive> {
        let dataset = if is_url(path) { dataset()? } else { None };
        Archive::crawl(path, &self.crawl_for(dataset.as_ref())?, pool)
            .map_err(|error| self.explain_missing(error, &[path]))
    }

    /// Adds a hint to `error` for each of `paths` that does not exist, and that a `dataset.toml` names. The user may
    /// not have typed such a path, so the hint says where it comes from.
    pub fn explain_missing(&self, mut error: Error, paths: &[impl AsRef<Path>]) -> Error {
        for path in paths.iter().map(AsRef::as_ref) {
            if is_url(path) || folder_of_template(path).exists() {
                continue;
            }
            let datasets = self.datasets().unwrap_or_default();
            if let Some(hint) = datasets.iter().find_map(|dataset| dataset.missing_path_hint(path)) {
                error = error.hint(hint);
            }
        }
        error
    }

    /// Returns what to fetch from a tile server. The flags override `dataset.toml`, which overrides the baseline.
    pub fn crawl_for(&self, dataset: Option<&Dataset>) -> Result<Crawl> {
        let mut crawl = self.crawl.clone();
        let Some(dataset) = dataset else { return Ok(crawl) };
        let config = dataset.config()?;
        crawl.area = crawl.area.or(config.area).or(dataset.blessed_area());
        if crawl.absent_statuses.is_empty() {
            crawl.absent_statuses = config.absent_statuses;
        }
        Ok(crawl)
    }
}
