//! `log`: the commits that rotated a baseline, and what each changed.

use super::evidence::content_differs;
use super::map::Records;
use super::{Comparison, Incomparable, Intent, Terms};
use crate::base::support::error::{Error, ErrorKind, Result};
use crate::base::support::git::{Commit, SHORT_ID_DIGITS};
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::tile::Address;
use crate::gate::baseline::open::roots_path;
use crate::gate::baseline::prefetch::{Reads, prefetch};
use crate::gate::baseline::{Baseline, Dataset, Revisions};
use crate::snapshot::store::{Change, Changes, Source, ZoomChanges};

pub(crate) struct RotationChanges {
    pub totals: ZoomChanges,
    /// `None` for a first baseline, and when one tile is asked about.
    pub comparison: Option<Box<Comparison>>,
}

pub(crate) struct Rotation {
    pub commit: Commit,
    /// What it changed against its first parent, or why that is not known.
    pub changes: Result<RotationChanges, String>,
}

pub(crate) struct Log {
    pub rotations: Vec<Rotation>,
    /// Older commits that touched `roots` and were not looked at.
    pub left_out: u64,
    pub shallow: bool,
    pub format_warning: Option<String>,
}

/// The commits that changed a dataset's `roots`, newest first; with `tile`, those that changed it, or may have.
pub(crate) fn log(dataset: &Dataset, tile: Option<Address>, limit: usize, pool: &Pool) -> Result<Log> {
    let revisions = Revisions::new(&dataset.project)?;
    let commits = match revisions.git.head()? {
        Some(_) => revisions.git.history(&roots_path(&dataset.name))?,
        None => Vec::new(),
    };
    if commits.is_empty() {
        return Err(Error::baseline(format!("{}: no commit holds this baseline", dataset.file("roots").display())));
    }
    revisions.prefetch_versions(&roots_path(&dataset.name));
    let mut commits = commits.into_iter();
    let mut rotations = Vec::new();
    while rotations.len() < limit
        && let Some(commit) = commits.next()
    {
        let changes = match changes_in(&revisions, dataset, &commit, tile, pool) {
            Ok(None) => continue,
            Ok(Some(changes)) if tile.is_some() && changes.totals == ZoomChanges::default() => continue,
            Ok(Some(changes)) => Ok(changes),
            Err(error) if error.kind() == ErrorKind::Baseline => Err(error.to_string()),
            Err(error) => return Err(error),
        };
        rotations.push(Rotation { commit, changes });
    }
    let working = Baseline::open(&dataset.project.source(), &dataset.name).ok();
    let format_warning = working.and_then(|working| working.roots.format.upgrade_warning(&dataset.name));
    Ok(Log { format_warning, rotations, left_out: commits.len() as u64, shallow: revisions.git.is_shallow() })
}

/// `None` for a merge that kept its first parent's baseline, and so rotated nothing.
fn changes_in(
    revisions: &Revisions,
    dataset: &Dataset,
    commit: &Commit,
    tile: Option<Address>,
    pool: &Pool,
) -> Result<Option<RotationChanges>> {
    if commit.parent.is_none() && revisions.git.records_a_parent(&commit.id)? {
        return Err(Error::baseline("the shallow clone ends here, so this baseline may be of any earlier commit"));
    }
    let source_of = |id: &String| revisions.commit(id.clone(), &id[..SHORT_ID_DIGITS]);
    let roots_in = |source: &Source| source.read(&roots_path(&dataset.name));
    let source = source_of(&commit.id);
    let new = Baseline::open(&source, &dataset.name);
    let Some(parent) = commit.parent.as_ref().map(source_of) else {
        return changes_from_nothing(&new?, tile).map(Some);
    };
    match (Baseline::open(&parent, &dataset.name), new) {
        (Ok(old), Ok(new)) if old.roots == new.roots => Ok(None),
        (Ok(old), Ok(new)) => changes_between(dataset, Sides { old: &old, new: &new }, tile, pool).map(Some),
        (Err(_), Ok(new)) if roots_in(&parent)?.is_none() => changes_from_nothing(&new, tile).map(Some),
        (Err(_), Err(_)) if roots_in(&parent)? == roots_in(&source)? => Ok(None),
        (_, Err(error)) | (Err(error), _) => Err(error),
    }
}

fn changes_between(
    dataset: &Dataset,
    baselines: Sides<&Baseline>,
    tile: Option<Address>,
    pool: &Pool,
) -> Result<RotationChanges> {
    if let Some(cause) = Incomparable::between(baselines) {
        return Err(Error::baseline(format!("the {cause} changed, so tiles cannot be compared")));
    }
    prefetch(baselines, tile.map_or(Reads::Changes, Reads::Tile));
    let Some(tile) = tile else {
        let records = Records::read(baselines)?;
        let style = records.evaluated(None);
        let terms = Terms { dataset, intent: Intent::default(), style: style.as_ref(), pool };
        let comparison = Comparison::of_tiles(baselines, 0, terms)?;
        return Ok(RotationChanges { totals: comparison.tiles.totals, comparison: Some(Box::new(comparison)) });
    };
    let mut changes = Changes::new(0);
    if content_differs(baselines) {
        baselines.old.side().changes_to(baselines.new.side(), &[tile.ids()], |change| {
            changes.add(Change { ids: tile.ids(), ..change });
        })?;
    }
    Ok(RotationChanges { totals: changes.totals, comparison: None })
}

fn changes_from_nothing(new: &Baseline, tile: Option<Address>) -> Result<RotationChanges> {
    let mut changes = ZoomChanges::default();
    match tile {
        None => changes.added = new.roots.trees.tiles(),
        Some(tile) => new.side().each_row(&[tile.ids()], |row| {
            match row.bucket() {
                Some(_) => changes.buckets = 1,
                None => changes.added = 1,
            }
            Ok(())
        })?,
    }
    Ok(RotationChanges { totals: changes, comparison: None })
}
