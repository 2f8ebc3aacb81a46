//! Opens an archive for a dataset, which says what to fetch if it is a tile server.

use std::path::Path;

use super::{Contract, Dataset, Project};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::read::archive::{Archive, Area, Crawl, is_url};

impl Dataset {
    /// What `dataset.toml` says, else what was blessed. A damaged contract is for the gates to report.
    fn area(&self) -> Result<Area> {
        let text = std::fs::read_to_string(self.file("contract.json")).unwrap_or_default();
        let blessed = Contract::parse(&text).map(|contract| Area::from_json(&contract.json()["archive"]["area"]));
        Ok(self.config()?.area.or(blessed.unwrap_or_default()))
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

    /// What the flags say, and else the dataset.
    pub fn crawl_for(&self, dataset: Option<&Dataset>) -> Result<Crawl> {
        let area = dataset.map(Dataset::area).transpose()?.unwrap_or_default();
        Ok(Crawl { area: self.crawl.area.clone().or(area), ..self.crawl.clone() })
    }
}
