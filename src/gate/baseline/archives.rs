//! Opens an archive for a dataset, which says what to fetch if it is a tile server.

use std::path::Path;

use super::{Baseline, Contract, Dataset, Project};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::read::archive::{Archive, Area, Crawl, is_url};

impl Dataset {
    /// The area that was blessed. A damaged baseline is for the gates to report, and `contract.json` may still tell.
    fn blessed_area(&self) -> Area {
        let stored = Baseline::open(&self.project.source(), &self.name).and_then(|baseline| baseline.contract());
        let copy = || Contract::parse(&std::fs::read_to_string(self.file("contract.json")).ok()?);
        stored.ok().or_else(copy).map(|contract| contract.area()).unwrap_or_default()
    }

    pub fn open_archive(&self, path: &Path, pool: &Pool) -> Result<Archive> {
        self.project.open_with_faults(path, || Ok(Some(self.clone())), pool)?.whole()
    }
}

impl Project {
    /// `dataset` is asked only for a URL.
    pub fn open_with_faults(
        &self,
        path: &Path,
        dataset: impl FnOnce() -> Result<Option<Dataset>>,
        pool: &Pool,
    ) -> Result<Archive> {
        let dataset = is_url(path).then(dataset).transpose()?.flatten();
        Archive::crawl(path, &self.crawl_for(dataset.as_ref())?, pool)
    }

    /// What the flags say, else `dataset.toml`, and else the baseline.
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
