//! In a partial clone, fetches in batches the objects that a comparison will read. Git would fetch them one by one.

use std::collections::BTreeSet;

use super::Baseline;
use crate::base::support::error::Result;
use crate::base::support::git::Git;
use crate::base::support::sides::Sides;
use crate::base::tile::Address;
use crate::snapshot::store::{Child, NodeKind, ObjectName};

/// What a comparison reads.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reads {
    /// The nodes that differ on the path to one tile.
    Tile(Address),
    /// The nodes that differ, and the objects that are not part of a tree.
    Changes,
    /// The same as `Changes`, and also the new side's whole tree at each zoom that differs.
    ChangesAndCoverage,
}

/// Fetches one batch for each level of the trees. An error is ignored, because the read that needs an object will
/// report it, and can name the object.
pub(crate) fn prefetch(baselines: Sides<&Baseline>, reads: Reads) {
    let clones = baselines.map(|side| side.store.source.partial_clone());
    if let Some(git) = clones.old.or(clones.new) {
        let _ = fetch_levels(&git, baselines, reads);
    }
}

/// Walks down both sides' trees together. The names of one level's nodes are known only after the level above is read.
fn fetch_levels(git: &Git, baselines: Sides<&Baseline>, reads: Reads) -> Result<()> {
    let mut loose: Sides<BTreeSet<ObjectName>> = match reads {
        Reads::Tile(_) => Sides::default(),
        Reads::Changes | Reads::ChangesAndCoverage => baselines.map(|side| side.roots.loose_objects().collect()),
    };
    let tops = baselines.map(|side| side.roots.trees.zooms.clone());
    let mut level = differing(&tops, reads);
    loop {
        // The loose objects are taken in the first round, so they are fetched only once.
        let names = level.as_ref().zip(loose.as_mut()).map(|(nodes, loose)| &names_of(nodes) | &std::mem::take(loose));
        if names.old.is_empty() && names.new.is_empty() {
            return Ok(());
        }
        let blobs = baselines.zip(names).try_map(|(side, names)| side.store.blob_ids(&names))?;
        git.fetch_blobs(&[blobs.old, blobs.new].concat())?;
        let below = baselines.zip(level.as_ref()).try_map(|(side, nodes)| children(side, nodes))?;
        level = differing(&below, reads);
        if reads == Reads::ChangesAndCoverage {
            level.new = below.new;
        }
    }
}

fn names_of(nodes: &[Child]) -> BTreeSet<ObjectName> {
    nodes.iter().map(Child::name).collect()
}

/// Returns the nodes of one level that the comparison will read. It never reads a node that both sides have.
fn differing(level: &Sides<Vec<Child>>, reads: Reads) -> Sides<Vec<Child>> {
    let shared = &names_of(&level.old) & &names_of(&level.new);
    let is_read = |node: &Child| match reads {
        _ if shared.contains(&node.name()) => false,
        Reads::Tile(tile) => node.cell.ids().contains(&tile.id()),
        Reads::Changes | Reads::ChangesAndCoverage => true,
    };
    level.as_ref().map(|nodes| nodes.iter().copied().filter(is_read).collect())
}

fn children(side: &Baseline, nodes: &[Child]) -> Result<Vec<Child>> {
    let mut children = Vec::new();
    for node in nodes.iter().filter(|node| node.kind == NodeKind::Rollup) {
        children.extend(side.store.read(&node.name(), |text| node.parse_rollup(text))?);
    }
    Ok(children)
}
