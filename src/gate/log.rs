//! `log` lists the commits that rotated a baseline, and what each of them changed.

use std::collections::VecDeque;

use super::evidence::content_differs;
use super::map::Records;
use super::{Comparison, ComparisonContext, Incomparable, Intent};
use crate::base::support::error::{Error, ErrorKind, Result};
use crate::base::support::git::{Commit, SHORT_ID_DIGITS};
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::text::quoted;
use crate::base::tile::Address;
use crate::gate::baseline::open::roots_path;
use crate::gate::baseline::prefetch::{Reads, prefetch};
use crate::gate::baseline::{Baseline, Dataset, Revisions};
use crate::snapshot::store::{Changes, Source, TileChange, ZoomChanges};

pub(crate) struct RotationChanges {
    /// The numbers of tiles and buckets that differ, over all zooms.
    pub totals: ZoomChanges,
    /// The full comparison. It is `None` for a first baseline, and when the filter names a tile.
    pub comparison: Option<Box<Comparison>>,
}

/// One commit that changed the baseline.
pub(crate) struct Rotation {
    pub commit: Commit,
    /// If the commit merged a branch, the commits of that branch that rotated the baseline.
    pub merged: Vec<Commit>,
    /// What the commit changed compared with its first parent, or why that is not known.
    pub changes: Result<RotationChanges, String>,
}

pub(crate) struct Log {
    pub rotations: Vec<Rotation>,
    /// The number of older commits that changed `roots` and were not looked at.
    pub left_out: u64,
    /// Whether the clone is shallow, so that older rotations may be missing.
    pub shallow: bool,
    pub format_warning: Option<String>,
}

/// Chooses the rotations to list. At most one of its two fields is set.
#[derive(Clone, Copy)]
pub(crate) struct LogFilter<'a> {
    pub tile: Option<Address>,
    pub layer: Option<&'a str>,
}

/// Lists the commits that changed a dataset's `roots`, newest first. With a filter, it lists only the commits that
/// changed the filter's tile or layer, or may have changed it.
pub(crate) fn log(dataset: &Dataset, filter: LogFilter<'_>, limit: usize, pool: &Pool) -> Result<Log> {
    let revisions = Revisions::new(&dataset.project)?;
    let mut commits: VecDeque<Commit> = match revisions.git.head()? {
        Some(_) => revisions.git.history("HEAD", &roots_path(&dataset.name))?.into(),
        None => VecDeque::new(),
    };
    if commits.is_empty() {
        return Err(Error::baseline(format!("{}: no commit contains this baseline", dataset.file("roots").display())));
    }
    revisions.prefetch_versions(&roots_path(&dataset.name));
    let mut rotations = Vec::new();
    while rotations.len() < limit
        && let Some(commit) = commits.pop_front()
    {
        let mut merged = merged_rotations(&revisions, dataset, &commit)?;
        if !merged.is_empty() {
            commits.retain(|older| merged.iter().all(|merged| merged.id != older.id));
        }
        // The report names the branch's own commits, and not the merges into the branch.
        merged.retain(|commit| commit.second_parent.is_none());
        let changes = match changes_in(&revisions, dataset, &commit, filter, pool) {
            Ok(None) => continue,
            Ok(Some(changes)) if filter.tile.is_some() && changes.totals == ZoomChanges::default() => continue,
            Ok(Some(changes)) => Ok(changes),
            Err(error) if error.kind() == ErrorKind::Baseline => Err(error.to_string()),
            Err(error) => return Err(error),
        };
        rotations.push(Rotation { commit, merged, changes });
    }
    // Adding a layer counts as changing it. So if no rotation changed the layer, the dataset never had it.
    if let Some(layer) = filter.layer
        && rotations.is_empty()
    {
        return Err(Error::refused(format!("no committed baseline of {} has a layer {}", dataset.name, quoted(layer))));
    }
    let working = Baseline::open(&dataset.project.source(), &dataset.name).ok();
    let format_warning = working.and_then(|working| working.roots.format.upgrade_warning(&dataset.name));
    Ok(Log { format_warning, rotations, left_out: commits.len() as u64, shallow: revisions.git.is_shallow() })
}

/// Returns the commits that rotated the baseline in a merged branch, if the merge took that branch's baseline.
///
/// The merge of a pull request is the usual case. The merge shows the sum of those commits' changes, so they are not
/// listed again. The result is empty for a merge that made a baseline of its own.
fn merged_rotations(revisions: &Revisions, dataset: &Dataset, commit: &Commit) -> Result<Vec<Commit>> {
    let (Some(parent), Some(branch)) = (&commit.parent, &commit.second_parent) else { return Ok(Vec::new()) };
    let path = roots_path(&dataset.name);
    let roots_in = |id: &str| Result::Ok(revisions.git.entries(id, &path)?.pop().map(|entry| entry.id));
    let roots = roots_in(&commit.id)?;
    if roots != roots_in(branch)? || roots == roots_in(parent)? {
        return Ok(Vec::new());
    }
    revisions.git.history(&format!("{parent}..{branch}"), &path)
}

/// Returns what a commit changed. Returns `None` for a merge that kept its first parent's baseline, and for a commit
/// that did not change the filter's layer.
fn changes_in(
    revisions: &Revisions,
    dataset: &Dataset,
    commit: &Commit,
    filter: LogFilter<'_>,
    pool: &Pool,
) -> Result<Option<RotationChanges>> {
    if commit.parent.is_none() && revisions.git.records_a_parent(&commit.id)? {
        return Err(Error::baseline("the shallow clone ends here, so this baseline may come from any earlier commit"));
    }
    let source_of = |id: &String| revisions.commit(id.clone(), &id[..SHORT_ID_DIGITS]);
    let roots_in = |source: &Source| source.read(&roots_path(&dataset.name));
    let source = source_of(&commit.id);
    let new = Baseline::open(&source, &dataset.name);
    let Some(parent) = commit.parent.as_ref().map(source_of) else {
        return changes_from_nothing(&new?, filter);
    };
    match (Baseline::open(&parent, &dataset.name), new) {
        (Ok(old), Ok(new)) if old.roots == new.roots => Ok(None),
        (Ok(old), Ok(new)) => changes_between(dataset, Sides { old: &old, new: &new }, filter, pool),
        // An unreadable `roots` is an error, unless the parent simply had none, or the commit did not touch it.
        (Err(_), Ok(new)) if roots_in(&parent)?.is_none() => changes_from_nothing(&new, filter),
        (Err(_), Err(_)) if roots_in(&parent)? == roots_in(&source)? => Ok(None),
        (_, Err(error)) | (Err(error), _) => Err(error),
    }
}

/// Compares the baselines of a commit and of its parent. With a tile in the filter, only that tile is compared.
fn changes_between(
    dataset: &Dataset,
    baselines: Sides<&Baseline>,
    LogFilter { tile, layer }: LogFilter<'_>,
    pool: &Pool,
) -> Result<Option<RotationChanges>> {
    if let Some(cause) = Incomparable::between(baselines) {
        return Err(Error::baseline(format!("the {cause} changed, so tiles cannot be compared")));
    }
    prefetch(baselines, tile.map_or(Reads::Changes, Reads::Tile));
    let Some(tile) = tile else {
        let records = Records::read(baselines)?;
        let style = records.evaluated(None);
        let context = ComparisonContext { dataset, intent: Intent::default(), style: style.as_ref(), pool };
        let mut comparison = Comparison::of_tiles(baselines, 0, context)?;
        if let Some(layer) = layer {
            comparison.keep_layer(layer);
            if !comparison.names_a_change() {
                return Ok(None);
            }
        }
        return Ok(Some(RotationChanges { totals: comparison.tiles.totals, comparison: Some(Box::new(comparison)) }));
    };
    let mut changes = Changes::new(0);
    if content_differs(baselines) {
        baselines.old.side().changes_to(baselines.new.side(), &[tile.ids()], |change| {
            changes.add(TileChange { ids: tile.ids(), ..change });
        })?;
    }
    Ok(Some(RotationChanges { totals: changes.totals, comparison: None }))
}

/// Returns the changes of a first baseline, in which every tile counts as added.
fn changes_from_nothing(new: &Baseline, filter: LogFilter<'_>) -> Result<Option<RotationChanges>> {
    if let Some(layer) = filter.layer
        && !new.totals()?.0.values().any(|layers| layers.contains_key(layer.as_bytes()))
    {
        return Ok(None);
    }
    let mut changes = ZoomChanges::default();
    match filter.tile {
        None => changes.added = new.roots.trees.tiles(),
        Some(tile) => new.side().each_row(&[tile.ids()], |row| {
            match row.bucket() {
                Some(_) => changes.buckets = 1,
                None => changes.added = 1,
            }
            Ok(())
        })?,
    }
    Ok(Some(RotationChanges { totals: changes, comparison: None }))
}
