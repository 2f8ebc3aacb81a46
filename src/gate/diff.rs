//! `diff`: compares two baselines, read from folders or from git, with no archive and no checkout.

use std::path::Path;

use itertools::Itertools;

use super::{Comparison, Detail};
use crate::baseline::open::roots_path;
use crate::baseline::{Baseline, Project, Revisions};
use crate::store::Source;
use crate::support::disk::Access;
use crate::support::error::{At, Error, Result};
use crate::support::pool::Pool;
use crate::tile::TileGrids;

pub(crate) struct Diffed {
    pub dataset: String,
    pub comparison: Comparison,
    pub objects_read: u64,
    /// Where the new side has tiles, if pictures were asked for.
    pub coverage: TileGrids,
}

/// Where a side of `diff` is, and its dataset if the side itself says so.
fn locate(project: &Project, side: &str) -> Result<(Source, Option<String>)> {
    let path = Path::new(side);
    if path.is_dir() {
        let real = path.canonicalize().at(path)?;
        let root = real.parent().filter(|parent| parent.ends_with("corpus")).and_then(Path::parent);
        if let Some((root, name)) = root.zip(real.file_name()) {
            return Ok((Source::Folder(root.to_owned()), Some(name.to_string_lossy().into_owned())));
        }
    }
    let neither = |cause: Error| {
        Error::refused(format!("{side} is neither a corpus/<dataset> folder nor a git revision ({cause})"))
    };
    let source = Revisions::new(project).and_then(|revisions| revisions.at(side)).map_err(neither);
    source.map(|source| (source, None)).map_err(|error| {
        if path.is_file() { error.hint("to compare two archives, use `tilegate regress`") } else { error }
    })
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

/// Each side is a git revision or a `corpus/<dataset>` folder; no `new` means the working tree.
pub(crate) fn diff(
    project: &Project,
    dataset: Option<&str>,
    old: &str,
    new: Option<&str>,
    detail: Detail,
    pool: &Pool,
) -> Result<Diffed> {
    let old = locate(project, old)?;
    let new = new.map_or(Ok((project.source(), None)), |new| locate(project, new))?;
    let name = match (dataset, new.1.as_ref().or(old.1.as_ref())) {
        (Some(name), _) => project.dataset(name)?.name,
        (None, Some(name)) if new.1.is_some() || project.dataset(name)?.corpus().exists() => name.clone(),
        (None, folder) => project
            .choose(None)?
            .map(|only| only.name)
            .or(folder.cloned())
            .map_or_else(|| dataset_in(project, &old.0), Ok)?,
    };
    let _lock = project.dataset(&name)?.lock(Access::Read, pool)?;
    let [old, new] = [old, new].map(|(source, own)| Baseline::open(&source, own.as_ref().unwrap_or(&name)));
    let old = old?;
    let new = new?;
    if old.roots.policy != new.roots.policy {
        let [a, b] = [old.policy()?, new.policy()?].map(|policy| serde_json::json!(policy));
        let refusal = Error::refused(
            "the two baselines were blessed under different policies, so their tile hashes cannot be compared",
        );
        return Err(refusal
            .hint(format!("old policy: {a}"))
            .hint(format!("new policy: {b}"))
            .hint("compare the two archives with `tilegate regress`"));
    }
    let comparison = Comparison::between(&old, &new, detail)?;
    let coverage = if detail.pictures { new.side().coverage(&comparison.tiles)? } else { TileGrids::default() };
    Ok(Diffed {
        dataset: name,
        comparison,
        objects_read: old.store.objects_read() + new.store.objects_read(),
        coverage,
    })
}
