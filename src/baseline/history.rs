//! `diff` and `log`: baselines read from other folders and from git, with no archive and no checkout.

use std::path::Path;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::snapshot::roots_path;
use super::{Comparison, Dataset, Detail, Project, Snapshot};
use crate::store::{Changes, Source, ZoomChanges};
use crate::support::disk::Access;
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::git::{Commit, Git, GitFiles};
use crate::support::work::Work;
use crate::tile::{Address, EVERYWHERE, HeatMaps};

pub(super) struct Revisions {
    git: Git,
    files: Arc<Mutex<GitFiles>>,
}

impl Revisions {
    pub fn new(project: &Project) -> Result<Self> {
        let git = project.git();
        Ok(Self { files: Arc::new(Mutex::new(git.files()?)), git })
    }

    pub fn at(&self, revision: &str) -> Result<Source> {
        Ok(self.commit(self.git.resolve(revision)?, revision))
    }

    fn commit(&self, id: String, name: &str) -> Source {
        Source::Commit { files: Arc::clone(&self.files), id, name: name.to_owned() }
    }
}

pub(crate) struct Diffed {
    pub dataset: String,
    pub comparison: Comparison,
    pub objects_read: u64,
    /// Where the new side has tiles, if pictures were asked for.
    pub coverage: HeatMaps,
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
    work: &Work,
) -> Result<Diffed> {
    let (old, new) = (locate(project, old)?, new.map_or(Ok((project.source(), None)), |new| locate(project, new))?);
    let name = match (dataset, new.1.as_ref().or(old.1.as_ref())) {
        (Some(name), _) => project.dataset(name)?.name,
        (None, Some(name)) if new.1.is_some() || project.dataset(name)?.corpus().exists() => name.clone(),
        (None, folder) => project
            .choose(None)?
            .map(|only| only.name)
            .or(folder.cloned())
            .map_or_else(|| dataset_in(project, &old.0), Ok)?,
    };
    let _lock = project.dataset(&name)?.lock(Access::Read, work)?;
    let [old, new] = [old, new].map(|(source, own)| Snapshot::open(&source, own.as_ref().unwrap_or(&name)));
    let (old, new) = (old?, new?);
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
    let coverage = if detail.pictures { new.side().coverage(&comparison.tiles)? } else { HeatMaps::default() };
    Ok(Diffed {
        dataset: name,
        comparison,
        objects_read: old.store.objects_read() + new.store.objects_read(),
        coverage,
    })
}

pub(crate) struct Rotation {
    pub commit: Commit,
    /// What it changed against its first parent, or why that is not known.
    pub changes: Result<ZoomChanges, String>,
}

pub(crate) struct Log {
    pub rotations: Vec<Rotation>,
    /// Older commits that touched `roots` and were not looked at.
    pub left_out: u64,
    pub shallow: bool,
}

fn changes_in(revisions: &Revisions, dataset: &str, commit: &Commit, tile: Option<Address>) -> Result<ZoomChanges> {
    let at = |id: &String| revisions.commit(id.clone(), &id[..10]);
    let new = Snapshot::open(&at(&commit.id), dataset)?;
    let mut parent = commit.parent.as_ref().map(at);
    if parent.as_ref().map(|parent| parent.read(&roots_path(dataset))).transpose()?.flatten().is_none() {
        parent = None;
    }
    let (within, mut changes) = (tile.map_or(EVERYWHERE.to_vec(), |tile| vec![tile.ids()]), Changes::new(0));
    match parent.map(|parent| Snapshot::open(&parent, dataset)).transpose()? {
        Some(old) if old.roots.policy != new.roots.policy => {
            return Err(Error::baseline("the policy changed, so tiles cannot be compared"));
        }
        Some(old) if old.roots.root == new.roots.root => {}
        Some(old) => old.side().changes_to(new.side(), &within, |mut change| {
            change.ids = tile.map_or(change.ids, Address::ids);
            changes.add(change);
        })?,
        None if tile.is_none() => changes.totals.added = new.roots.trees.tiles(),
        None => new.side().each_row(&within, |row| {
            *if row.bucket.is_some() { &mut changes.totals.buckets } else { &mut changes.totals.added } = 1;
            Ok(())
        })?,
    }
    Ok(changes.totals)
}

/// The commits that changed a dataset's `roots`, newest first; with `tile`, those that changed it, or may have.
pub(crate) fn log(dataset: &Dataset, tile: Option<Address>, limit: usize) -> Result<Log> {
    let revisions = Revisions::new(&dataset.project)?;
    let commits = if revisions.git.resolve("HEAD").is_ok() {
        revisions.git.history(&roots_path(&dataset.name))?
    } else {
        Vec::new()
    };
    if commits.is_empty() {
        return Err(Error::baseline(format!("{}: no commit holds this baseline", dataset.file("roots").display())));
    }
    let (mut commits, mut rotations) = (commits.into_iter(), Vec::new());
    while rotations.len() < limit
        && let Some(commit) = commits.next()
    {
        // A merge that kept its first parent's baseline rotated nothing.
        let roots = |id: &String| revisions.commit(id.clone(), id).read(&roots_path(&dataset.name));
        if commit.parent.as_ref().map(roots).transpose()? == Some(roots(&commit.id)?) {
            continue;
        }
        match changes_in(&revisions, &dataset.name, &commit, tile) {
            Ok(changes) if tile.is_some() && changes == ZoomChanges::default() => {}
            Err(error) if error.kind() != ErrorKind::Baseline => return Err(error),
            changes => rotations.push(Rotation { commit, changes: changes.map_err(|error| error.to_string()) }),
        }
    }
    Ok(Log { rotations, left_out: commits.len() as u64, shallow: revisions.git.is_shallow() })
}
