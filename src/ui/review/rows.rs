//! Makes the rows of the list. Each row is one difference of a group. Rows are numbered from 0, highest zoom first.

use itertools::Itertools;
use serde::Serialize;

use super::Review;
use super::change_id::{ChangeId, changes};
use super::index::GroupFilter;
use crate::base::support::error::Result;
use crate::base::support::pool::locked;
use crate::base::tile::Address;
use crate::examine::regress::{Describer, DifferenceExample, GroupKey, TileDiff};

/// The number of rows that the page requests and shows at once.
const PAGE_LENGTH: usize = 25;

#[derive(Serialize)]
pub(super) struct ListRow {
    /// The number of this row in its group.
    row: usize,
    /// The tile's address, as `z/x/y`.
    tile: String,
    change_id: ChangeId,
    /// How many consecutive tiles have the same content.
    tiles: u64,
    #[serde(flatten)]
    example: DifferenceExample,
}

/// Whether and where the list has a difference.
#[derive(Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub(super) enum ListPosition {
    Listed {
        group: u32,
        row: usize,
    },
    /// The filter excludes the difference.
    Excluded,
    /// The comparison has not reached the difference's tile yet, or the index was full.
    NotIndexed,
    /// The archives have no such difference. This happens with a URL from before they were rebuilt.
    Absent,
}

/// Returns the group of each of a tile's differences, up to and including the difference with this id. The list is
/// empty if no difference has the id.
fn keys_up_to(diff: &TileDiff<'_>, id: ChangeId) -> Vec<GroupKey> {
    let changes = changes(diff);
    let count = changes.iter().position(|change| change.id == id).map_or(0, |index| index + 1);
    changes.into_iter().take(count).map(|change| change.difference.group).collect()
}

impl Review<'_> {
    /// Returns the page of a group's rows that contains `row`.
    pub(super) fn rows(&self, group: u32, zoom: Option<u8>, row: usize) -> Result<Vec<ListRow>> {
        let start = row - row % PAGE_LENGTH;
        let wanted = start..start.saturating_add(PAGE_LENGTH);
        let runs = locked(&self.index)
            .rows_by_run(group, zoom)
            .skip_while(|(_, rows)| rows.end <= wanted.start)
            .take_while(|(_, rows)| rows.start < wanted.end)
            .collect_vec();
        let mut page = Vec::new();
        for (ids, rows) in runs {
            let tile = Address::from_id(ids.start);
            let tiles = ids.end - ids.start;
            self.with_diff_of(tile, |diff| {
                let mut describer = Describer::new(diff);
                let all = changes(diff).into_iter();
                let of_group = all.filter(|found| locked(&self.index).group_id(&found.difference.group) == Some(group));
                for (row, change) in rows.zip(of_group).filter(|(row, _)| wanted.contains(row)) {
                    let example = describer.describe(&change.difference);
                    page.push(ListRow { row, tile: tile.to_string(), change_id: change.id, tiles, example });
                }
            })?;
        }
        Ok(page)
    }

    /// Finds the row of a tile's difference.
    pub(super) fn listing(&self, tile: Address, id: ChangeId, filter: &GroupFilter) -> Result<ListPosition> {
        let keys = self.with_diff_of(tile, |diff| keys_up_to(diff, id))?.unwrap_or_default();
        let Some((key, earlier)) = keys.split_last() else { return Ok(ListPosition::Absent) };
        if !filter.takes(key) || !filter.takes_zoom(tile.z) {
            return Ok(ListPosition::Excluded);
        }
        let index = locked(&self.index);
        let Some(group) = index.group_id(key) else { return Ok(ListPosition::NotIndexed) };
        let Some((_, rows)) = index.rows_by_run(group, filter.zoom).find(|(ids, _)| ids.contains(&tile.id())) else {
            return Ok(ListPosition::NotIndexed);
        };
        let earlier_in_tile = earlier.iter().filter(|key| index.group_id(key) == Some(group)).count();
        Ok(ListPosition::Listed { group, row: rows.start + earlier_in_tile })
    }
}
