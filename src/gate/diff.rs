//! `diff`: compares two baselines, read from folders or from git, with no archive and no checkout.

use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use super::{Comparison, Detail, Incomparable, Intent};
use crate::baseline::open::roots_path;
use crate::baseline::{Baseline, Project, Revisions};
use crate::store::Source;
use crate::support::disk::Access;
use crate::support::error::{At, Error, Result};
use crate::support::pool::Pool;
use crate::support::sides::Sides;
use crate::support::verdict::Verdict;
use crate::tile::TileGrids;

pub(crate) struct Diff<'a> {
    pub project: &'a Project,
    /// The dataset that the user named, if any.
    pub dataset: Option<&'a str>,
    pub detail: Detail,
    pub intent: Intent<'a>,
    pub pool: &'a Pool,
}

pub(crate) struct Diffed {
    pub dataset: String,
    pub comparison: Comparison,
    /// Why there are only counts, and no verdict.
    refusal: Option<Error>,
    pub objects_read: u64,
    /// Where the new side has tiles, if pictures were asked for.
    pub coverage: TileGrids,
    pub warnings: Vec<String>,
}

impl Diffed {
    pub fn verdict(&self) -> Result<Verdict> {
        self.refusal.clone().map_or(Ok(self.comparison.verdict()), Err)
    }
}

/// Where one side is.
struct Location {
    source: Source,
    /// Its dataset, if the side itself says so.
    dataset: Option<String>,
}

fn locate(project: &Project, side: &str) -> Result<Location> {
    let path = Path::new(side);
    if path.is_dir() {
        let real = path.canonicalize().at(path)?;
        let root = real.parent().filter(|parent| parent.ends_with("corpus")).and_then(Path::parent);
        if let Some((root, name)) = root.zip(real.file_name()) {
            let dataset = Some(name.to_string_lossy().into_owned());
            return Ok(Location { source: Source::Folder(root.to_owned()), dataset });
        }
    }
    let neither = |cause: Error| {
        let error = Error::refused(format!("{side} is neither a corpus/<dataset> folder nor a git revision ({cause})"));
        if path.is_file() { error.hint("to compare two archives, use `tilegate regress`") } else { error }
    };
    let source = Revisions::new(project).and_then(|revisions| revisions.at(side)).map_err(neither)?;
    Ok(Location { source, dataset: None })
}

/// The only dataset of a commit, for a working tree that has none.
fn dataset_in(project: &Project, source: &Source) -> Result<String> {
    let Source::Commit { id, name, .. } = source else { return Err(project.no_baseline()) };
    let names = project
        .git()
        .names_in(id, "corpus")?
        .into_iter()
        .filter(|name| matches!(source.read(&roots_path(name)), Ok(Some(_))));
    let several = |mut names: itertools::ExactlyOneError<_>| {
        Error::refused(format!("{name} holds several datasets: {}", names.join(", "))).hint("name one with --dataset")
    };
    names.at_most_one().map_err(several)?.ok_or_else(|| project.no_baseline())
}

fn refusal(cause: Incomparable, baselines: Sides<&Baseline>) -> Result<Error> {
    let (plural, settings) = match cause {
        Incomparable::Policy => ("policies", baselines.try_map(Baseline::policy)?.map(|policy| json!(policy))),
        Incomparable::Scheme => ("schemes", baselines.map(|side| json!(side.roots.scheme().name()))),
    };
    let message =
        format!("the two baselines were blessed under different {plural}, so their tile hashes cannot be compared");
    Ok(Error::refused(message)
        .hint(format!("old {}: {}", cause.name(), settings.old))
        .hint(format!("new {}: {}", cause.name(), settings.new))
        .hint("compare the two archives with `tilegate regress`"))
}

impl Diff<'_> {
    /// Each side is a git revision or a `corpus/<dataset>` folder; no `new` means the working tree.
    pub fn run(&self, old: &str, new: Option<&str>) -> Result<Diffed> {
        let working_tree = || Ok(Location { source: self.project.source(), dataset: None });
        let locations = Sides {
            old: locate(self.project, old)?,
            new: new.map_or_else(working_tree, |new| locate(self.project, new))?,
        };
        let name = self.dataset_name(locations.as_ref())?;
        let _lock = self.project.dataset(&name)?.lock(Access::Read, self.pool)?;
        let opened = locations.try_map(|side| Baseline::open(&side.source, side.dataset.as_ref().unwrap_or(&name)))?;
        let baselines = opened.as_ref();
        let refusal = Incomparable::between(baselines).map(|cause| refusal(cause, baselines)).transpose()?;
        if refusal.is_none() {
            self.intent.require_census(baselines.old, &name)?;
        }
        let comparison = Comparison::between(baselines, self.detail, self.intent)?;
        Ok(Diffed {
            coverage: comparison.coverage(baselines.new, self.detail)?,
            comparison,
            refusal,
            objects_read: baselines.old.store.objects_read() + baselines.new.store.objects_read(),
            warnings: baselines.new.roots.format_warning(&name).into_iter().collect(),
            dataset: name,
        })
    }

    /// The named dataset, else the one that a folder names and the project has, else the project's only one.
    fn dataset_name(&self, locations: Sides<&Location>) -> Result<String> {
        if let Some(name) = self.dataset {
            return Ok(self.project.dataset(name)?.name);
        }
        if let Some(name) = &locations.new.dataset {
            return Ok(name.clone());
        }
        if let Some(name) = &locations.old.dataset
            && self.project.dataset(name)?.corpus().exists()
        {
            return Ok(name.clone());
        }
        let only = self.project.select(None, None).if_any()?.map(|dataset| dataset.name);
        only.or_else(|| locations.old.dataset.clone())
            .map_or_else(|| dataset_in(self.project, &locations.old.source), Ok)
    }
}
