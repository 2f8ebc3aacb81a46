//! Reads what a comparison needs from two baselines: the tiles that differ, and the facts of the censuses.

use std::collections::BTreeSet;

use super::{ComparisonContext, Incomparable};
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::tile::{EVERYWHERE, zoom_of};
use crate::compare::facts::Facts;
use crate::gate::baseline::Baseline;
use crate::snapshot::canon::{Policy, TileHash};
use crate::snapshot::census::Census;
use crate::snapshot::store::{Changes, TileChange};

/// Whether the two baselines have different tiles.
pub(super) fn content_differs(baselines: Sides<&Baseline>) -> bool {
    !baselines.map(|side| side.roots.root).are_equal()
}

/// The zooms at which some kinds of tile change were seen.
#[derive(Default)]
pub(super) struct NotableZooms {
    /// The zooms at which a tile with no layers was added or removed, or may have been inside a bucket.
    pub empty_tile_changes: BTreeSet<u8>,
    /// The zooms at which a tile lost its content, or may have lost it inside a bucket.
    pub lost_tiles: BTreeSet<u8>,
}

/// The result of one walk over the differences between two baselines' trees.
pub(super) struct TileListing {
    pub changes: Changes,
    pub zooms: NotableZooms,
}

impl TileListing {
    /// Lists up to `limit` changes, and counts them all. The listing is empty if the hashes cannot be compared.
    pub fn of(baselines: Sides<&Baseline>, limit: usize) -> Result<Self> {
        let mut listing = Self { changes: Changes::new(limit), zooms: NotableZooms::default() };
        if content_differs(baselines) && Incomparable::between(baselines).is_none() {
            let empty_tile = TileHash::of_empty_tile();
            baselines
                .old
                .side()
                .changes_to(baselines.new.side(), EVERYWHERE, |change| listing.add(change, empty_tile))?;
        }
        Ok(listing)
    }

    fn add(&mut self, change: TileChange, empty_tile: TileHash) {
        // The change of a bucket has no tile hash on either side, so its zoom is added to both sets.
        let is_filled = Sides { old: change.old, new: change.new }.map(|hash| hash.is_some_and(|it| it != empty_tile));
        if !is_filled.old && !is_filled.new {
            self.zooms.empty_tile_changes.insert(zoom_of(change.ids.start));
        }
        if is_filled.old && !is_filled.new || change.bucket.is_some() {
            self.zooms.lost_tiles.insert(zoom_of(change.ids.start));
        }
        self.changes.add(change);
    }
}

/// The censuses of both sides, and the facts that follow from comparing them.
pub(super) struct ReadCensuses {
    pub censuses: Sides<Census>,
    /// The old side's policy.
    pub policy: Policy,
    pub facts: Facts,
}

impl ReadCensuses {
    /// Reads both censuses. Returns `None` unless both sides have one.
    pub fn of(baselines: Sides<&Baseline>, context: ComparisonContext<'_>) -> Result<Option<Self>> {
        if !baselines.old.roots.has_census() || !baselines.new.roots.has_census() {
            return Ok(None);
        }
        // Scopes and styles are compared with every zoom. An explanation needs only the zooms that differ.
        let may_change_map = context.style.is_some_and(|style| content_differs(baselines) || style.is_edited());
        let needs_all = context.intent.is_limited_to_scopes() || may_change_map;
        let is_wanted = |z: u8| needs_all || baselines.old.roots.census.get(&z) != baselines.new.roots.census.get(&z);
        let mut censuses = baselines.try_map(|side| side.census(is_wanted))?;
        if let Some(maps) = context.style.and_then(|style| style.maps.as_ref()) {
            maps.add_shown_names(censuses.as_mut());
        }
        let needs_policy = context.style.is_some() || !censuses.new.0.is_empty();
        let policy = if needs_policy { baselines.old.policy()? } else { Policy::default() };
        let is_comparable = Incomparable::between(baselines).is_none();
        let facts = Facts::between(censuses.as_ref(), is_comparable.then_some(&policy));
        Ok(Some(Self { censuses, policy, facts }))
    }
}
