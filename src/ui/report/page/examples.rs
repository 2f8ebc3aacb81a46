//! Chooses and draws an example of each group of differences, at each of its zooms.

use itertools::Itertools;

use super::tile::{MAX_WHOLE_TILE_BYTES, PageSection, TileSections};
use crate::base::support::error::Result;
use crate::examine::regress::{ChangedTile, Group, GroupDifferences, GroupKey, Regress, TileDiff, interleave};
use crate::examine::render::Style;
use crate::examine::render::crop::Crop;

const MAX_CROP_BYTES: usize = 100_000;
/// Every group gets one example. Examples at its other zooms are added up to this total.
const MAX_EXAMPLES: usize = 200;

/// An example that is still needed: a group at one zoom, and the tile of that zoom with most of its differences.
struct WantedExample {
    group: GroupKey,
    tile: ChangedTile,
}

impl WantedExample {
    fn is_met_by(&self, section: &PageSection) -> bool {
        section.address.z == self.tile.address.z && section.shows(&self.group)
    }
}

/// Returns the examples to draw, in order of priority. First comes one example for each group. The examples at other
/// zooms follow, ordered so that each layer gets one at each zoom before any layer gets a second.
fn wanted_examples(groups: &[(Group, &GroupDifferences)]) -> Vec<WantedExample> {
    let mut wanted = Vec::new();
    let mut at_other_zooms = Vec::new();
    for (group, differences) in groups {
        let best = differences.total.best_tile;
        wanted.push(WantedExample { group: group.key.clone(), tile: best });
        for at_zoom in differences.zooms.values().filter(|it| it.best_tile.address.z != best.address.z) {
            at_other_zooms.push(WantedExample { group: group.key.clone(), tile: at_zoom.best_tile });
        }
    }
    let in_turns = interleave(at_other_zooms, |it| (it.group.layer.clone(), it.tile.address.z));
    wanted.extend(in_turns.into_iter().take(MAX_EXAMPLES.saturating_sub(groups.len())));
    wanted
}

/// Draws examples, and divides the page's remaining bytes among those that are still needed.
pub(super) struct Examples<'a> {
    regress: &'a Regress<'a>,
    style: &'a Style,
    pub sections: Vec<PageSection>,
    /// The number of bytes that are still free.
    room: usize,
    /// The examples that have not been drawn yet, in order of priority.
    wanted: Vec<WantedExample>,
}

impl<'a> Examples<'a> {
    pub fn new(regress: &'a Regress<'a>, style: &'a Style, groups: &[(Group, &GroupDifferences)], room: usize) -> Self {
        Self { regress, style, sections: Vec::new(), room, wanted: wanted_examples(groups) }
    }

    /// Draws every wanted example that fits. If the tile `first` contains one of them, it is drawn first.
    pub fn draw_wanted(&mut self, first: Option<&ChangedTile>) -> Result<()> {
        let tiles = first.copied().into_iter().chain(self.wanted.iter().map(|wanted| wanted.tile)).collect_vec();
        for tile in tiles {
            if self.wanted.iter().any(|wanted| wanted.tile.address == tile.address) {
                self.draw(&tile)?;
                // An example that did not fit is no longer wanted, so the others can use its bytes.
                self.wanted.retain(|wanted| wanted.tile.address != tile.address);
            }
        }
        Ok(())
    }

    pub fn draw(&mut self, tile: &ChangedTile) -> Result<()> {
        self.regress.with_diff(tile.entries, |diff| self.draw_diff(tile, diff))
    }

    pub fn bytes(&self) -> usize {
        self.sections.iter().map(|section| section.html.len()).sum()
    }

    /// Adds a section if it fits, and marks the examples that it shows as done.
    pub fn add(&mut self, section: Option<PageSection>) {
        let Some(section) = section.filter(|section| section.html.len() <= self.room) else { return };
        self.room -= section.html.len();
        self.wanted.retain(|wanted| !wanted.is_met_by(&section));
        self.sections.push(section);
    }

    /// Returns the number of bytes that each wanted example may use.
    fn share(&self) -> usize {
        self.room / self.wanted.len().max(1)
    }

    /// Returns the groups whose example is still wanted from this tile.
    fn groups_in(&self, tile: &ChangedTile) -> Vec<GroupKey> {
        let here = self.wanted.iter().filter(|wanted| wanted.tile.address == tile.address);
        here.map(|wanted| wanted.group.clone()).collect()
    }

    /// Draws the whole tile if it fits in the bytes of its groups. Then draws a crop for each group not yet shown.
    fn draw_diff(&mut self, tile: &ChangedTile, diff: &TileDiff<'_>) {
        let mut sections = TileSections::new(tile.address, &tile.to_string(), diff);
        let shares = self.groups_in(tile).len().max(1) * self.share();
        let drawn_before = self.sections.len();
        self.add(sections.whole(self.style, shares.min(MAX_WHOLE_TILE_BYTES)));
        let mut groups = self.groups_in(tile);
        if groups.is_empty() && self.sections.len() > drawn_before {
            return;
        }
        let candidates = sections.candidates();
        // The tile was too large to draw whole, and no group needs it. It still gets one crop.
        if groups.is_empty() {
            groups.extend(candidates.first().map(|(difference, _)| difference.group.clone()));
        }
        for group in groups {
            if self.sections[drawn_before..].iter().any(|section| section.shows(&group)) {
                continue;
            }
            let anchor = format!("{}-{}", tile.address.stem(), self.sections.len() - drawn_before + 1);
            let max_bytes = self.share().min(MAX_CROP_BYTES);
            let of_group = candidates.iter().filter(|(difference, _)| group.takes(&difference.group));
            // A change inside the tile is preferred, because a change in the buffer has surroundings on one side only.
            let section = match of_group.min_by_key(|(_, focus)| !focus.lies_in(Crop::TILE)) {
                Some((difference, _)) => sections.crop(&anchor, difference, &candidates, self.style, max_bytes),
                // The candidates are only a sample, so they may have no difference of this group.
                None => match diff.differences().find(|other| group.takes(&other.group)) {
                    Some(difference) => sections.crop(&anchor, &difference, &candidates, self.style, max_bytes),
                    None => None,
                },
            };
            self.add(section);
        }
    }
}
