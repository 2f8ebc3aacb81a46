//! Finds the tiles that had content and no longer do, by comparing the hash trees of the two sides.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Fact, Unknown};
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::tile::{Address, Cell, Ids, MAX_ZOOM, clip, first_id, overlap, zoom_ids, zoom_of};
use crate::snapshot::canon::TileHash;
use crate::snapshot::census::Census;
use crate::snapshot::store::{Mode, TileChange, TreeSide};

/// The maximum number of lost tiles of one zoom that are examined one by one. The others are only counted.
const MAX_EXAMINED: usize = 1 << 16;
/// The maximum number of cells that describe where the lost tiles of one zoom are.
const MAX_PLACES: usize = 16;

/// The facts about the lost tiles of one zoom. A tile is *filled* if it exists and has a layer.
pub(crate) struct TileFacts {
    /// How many of the old side's tiles are filled.
    pub filled: u64,
    /// How many tiles were filled and no longer are. In mode `buckets`, this is the minimum that the counts prove.
    pub lost: u64,
    /// How many of the new side's tiles are filled.
    pub filled_now: u64,
    /// A few cells that contain the lost tiles.
    pub places: Vec<Cell>,
    /// The first lost tile, or its bucket.
    pub first_lost: Option<Cell>,
    pub gaps: Fact<Gaps>,
}

/// The lost tiles that look like holes, because of the tiles under or around them on the new side.
#[derive(Default)]
pub(crate) struct Gaps {
    /// The lost tiles that have a filled tile under them.
    pub above_filled: BTreeSet<u64>,
    /// The lost tiles in a patch that has filled tiles all around it.
    pub enclosed: BTreeSet<u64>,
    /// The tiles of both sets whose loss an edit of the data cannot explain, as it would have changed other tiles too.
    pub unexplained: BTreeSet<u64>,
}

/// Whether a tile exists and has a layer.
fn is_filled(hash: Option<TileHash>) -> bool {
    hash.is_some_and(|hash| hash != TileHash::of_empty_tile())
}

/// Returns the ids among `wanted` that are filled or lie in a bucket. `wanted` must be sorted and disjoint.
fn filled_runs(side: TreeSide<'_>, wanted: &[Ids]) -> Result<Vec<Ids>> {
    let mut runs = Vec::new();
    side.each_row(wanted, |row| {
        if row.bucket().is_some() || is_filled(row.tile_hash()) {
            runs.extend(clip(row.ids, wanted));
        }
        Ok(())
    })?;
    Ok(runs)
}

/// Iterates over the tiles that share an edge with a tile.
fn neighbours(id: u64) -> impl Iterator<Item = u64> {
    let Address { z, x, y } = Address::from_id(id);
    let beside = move |(dx, dy): (i64, i64)| Address::new(z.into(), i64::from(x) + dx, i64::from(y) + dy).ok();
    [(-1, 0), (1, 0), (0, -1), (0, 1)].into_iter().filter_map(beside).map(Address::id)
}

/// The ids of the four tiles under a tile. On the Hilbert curve they are consecutive.
fn children(id: u64) -> Ids {
    let z = zoom_of(id);
    let first = first_id(z + 1) + 4 * (id - first_id(z));
    first..first + 4
}

/// The `lost` tiles of zoom `z` that have a filled tile under them.
fn above_filled(new: TreeSide<'_>, z: u8, lost: &BTreeSet<u64>) -> Result<BTreeSet<u64>> {
    if z == MAX_ZOOM {
        return Ok(BTreeSet::new());
    }
    let filled = filled_runs(new, &lost.iter().copied().map(children).collect_vec())?;
    Ok(lost.iter().copied().filter(|&id| clip(children(id), &filled).next().is_some()).collect())
}

/// The `lost` tiles that lie in a patch with filled tiles all around it.
fn enclosed(new: TreeSide<'_>, lost: &BTreeSet<u64>) -> Result<BTreeSet<u64>> {
    let rim: BTreeSet<u64> = lost.iter().copied().flat_map(neighbours).filter(|id| !lost.contains(id)).collect();
    let filled = filled_runs(new, &rim.iter().map(|&id| id..id + 1).collect_vec())?;
    // This is a flood fill. It starts at the neighbours that are not filled, and removes each lost tile that it
    // reaches.
    let mut open = rim.into_iter().filter(|&id| clip(id..id + 1, &filled).next().is_none()).collect_vec();
    let mut enclosed = lost.clone();
    while let Some(id) = open.pop() {
        open.extend(neighbours(id).filter(|neighbour| enclosed.remove(neighbour)));
    }
    Ok(enclosed)
}

/// The ids among `wanted` at which the two sides differ.
fn changed_among(trees: Sides<TreeSide<'_>>, wanted: impl Iterator<Item = u64>) -> Result<BTreeSet<u64>> {
    let wanted = wanted.sorted().dedup().map(|id| id..id + 1).collect_vec();
    let mut changed = BTreeSet::new();
    trees
        .old
        .changes_to(trees.new, &wanted, |change: TileChange| changed.extend(clip(change.ids, &wanted).flatten()))?;
    Ok(changed)
}

/// Iterates over the parent of a lost tile, and over its neighbours. The `enclosed` tiles are left out.
fn beside_or_above(tile: Cell, enclosed: &BTreeSet<u64>) -> impl Iterator<Item = u64> {
    let parent = tile.at_level(tile.z.saturating_sub(1)).ancestor().id();
    neighbours(tile.ids().start).chain([parent]).filter(|id| !enclosed.contains(id))
}

/// Returns the lost tiles of zoom `z` that an edit of the data cannot explain.
///
/// An edit that empties a tile also changes a tile under it. At the highest zoom there are no tiles under it, but an
/// edit that empties several tiles also changes a tile beside or above them.
fn unexplained(
    trees: Sides<TreeSide<'_>>,
    z: u8,
    above_filled: &BTreeSet<u64>,
    enclosed: &BTreeSet<u64>,
) -> Result<BTreeSet<u64>> {
    let changed = changed_among(trees, above_filled.iter().copied().flat_map(children))?;
    let mut tiles = above_filled.clone();
    tiles.retain(|&id| !children(id).any(|child| changed.contains(&child)));

    let mut patches = Cell::patches(enclosed.difference(above_filled).map(|&id| Cell::containing(id, z)).collect());
    patches.retain(|patch| patch.len() > 1);
    let changed = changed_among(trees, patches.iter().flatten().flat_map(|tile| beside_or_above(*tile, enclosed)))?;
    patches.retain(|patch| {
        !patch.iter().flat_map(|tile| beside_or_above(*tile, enclosed)).any(|id| changed.contains(&id))
    });
    tiles.extend(patches.into_iter().flatten().map(|tile| tile.ids().start));
    Ok(tiles)
}

/// Counts the tiles of zoom `z` in each bucket of this level.
fn count_buckets(side: TreeSide<'_>, z: u8, level: u8) -> Result<BTreeMap<Cell, u64>> {
    let mut counts: BTreeMap<Cell, u64> = BTreeMap::new();
    side.each_row(&[zoom_ids(z)], |row| {
        // A side that is stored in a finer mode has runs, which may span several buckets.
        let mut ids = row.ids.clone();
        while !ids.is_empty() {
            let cell = Cell::containing(ids.start, level);
            let part = overlap(&cell.ids(), &ids);
            *counts.entry(cell).or_default() += row.tiles().min(part.end - part.start);
            ids.start = part.end;
        }
        Ok(())
    })?;
    Ok(counts)
}

impl TileFacts {
    /// Returns the facts of each wanted zoom of the old side. Both sides must have the same policy.
    pub fn by_zoom(
        trees: Sides<TreeSide<'_>>,
        censuses: Sides<&Census>,
        is_wanted: impl Fn(u8) -> bool,
    ) -> Result<BTreeMap<u8, Self>> {
        let mode = trees.old.trees.mode.coarser(trees.new.trees.mode);
        let mut facts = BTreeMap::new();
        for top in trees.old.trees.zooms.iter().filter(|top| is_wanted(top.cell.z)) {
            let z = top.cell.z;
            let empty = censuses.map(|census| census.0.get(&z).map_or(0, |zoom| zoom.empty_tiles));
            let filled = top.tiles.saturating_sub(empty.old);
            let zoom = match mode {
                Mode::Buckets(bucket_zoom) if z > bucket_zoom => {
                    Self::in_buckets(trees, z, bucket_zoom, filled, empty)?
                }
                Mode::Buckets(_) | Mode::Leaves => {
                    let tiles_now = trees.new.trees.top(z).map_or(0, |top| top.tiles);
                    Self::tile_by_tile(trees, z, Sides { old: filled, new: tiles_now.saturating_sub(empty.new) })?
                }
            };
            facts.insert(z, zoom);
        }
        Ok(facts)
    }

    /// Compares the hash of each tile of zoom `z`. `filled` is the number of filled tiles on each side.
    fn tile_by_tile(trees: Sides<TreeSide<'_>>, z: u8, filled: Sides<u64>) -> Result<Self> {
        let mut lost = 0;
        let mut examined = BTreeSet::new();
        trees.old.changes_to(trees.new, &[zoom_ids(z)], |change: TileChange| {
            if is_filled(change.old) && !is_filled(change.new) {
                lost += change.ids.end - change.ids.start;
                examined.extend(change.ids.take(MAX_EXAMINED - examined.len()));
            }
        })?;
        let enclosed = enclosed(trees.new, &examined)?;
        let above_filled = above_filled(trees.new, z, &examined)?;
        let gaps = Gaps { unexplained: unexplained(trees, z, &above_filled, &enclosed)?, above_filled, enclosed };
        let lost_tiles = examined.iter().map(|&id| Cell::containing(id, z));
        let are_all_examined = examined.len() as u64 == lost;
        Ok(Self {
            filled: filled.old,
            lost,
            filled_now: filled.new,
            first_lost: lost_tiles.clone().next(),
            places: if are_all_examined { Cell::covering(lost_tiles, MAX_PLACES) } else { vec![Cell::whole(z)] },
            gaps: Fact::Known(gaps),
        })
    }

    /// Compares the number of tiles in each bucket. `empty` is the number of tiles with no layer, which a bucket counts
    /// like any other tile.
    fn in_buckets(trees: Sides<TreeSide<'_>>, z: u8, level: u8, filled: u64, empty: Sides<u64>) -> Result<Self> {
        let counts = trees.try_map(|side| count_buckets(side, z, level))?;
        let mut absent = 0;
        let mut fallen = Vec::new();
        for (cell, tiles) in &counts.old {
            let fall = tiles.saturating_sub(counts.new.get(cell).copied().unwrap_or(0));
            if fall > 0 {
                absent += fall;
                fallen.push(*cell);
            }
        }
        let filled_now = counts.new.values().sum::<u64>().saturating_sub(empty.new);
        Ok(Self {
            filled,
            // The absent tiles may have been those with no layer, so only the rest of them are known to be lost.
            lost: absent.saturating_sub(empty.old).max(filled.saturating_sub(filled_now)),
            filled_now,
            first_lost: fallen.first().copied(),
            places: Cell::covering(fallen, MAX_PLACES),
            gaps: Fact::Unknown(Unknown::Buckets),
        })
    }
}
