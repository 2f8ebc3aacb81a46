//! The pages of `regress`, `check` and `diff`: which groups of differences there are, where, and how they look.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::tile::TileSection;
use super::{CellMap, MAX_BYTES, MarkKind, Page, Part, shown};
use crate::canon::{Policy, Tile};
use crate::gate::{Comparison, PictureChange};
use crate::regress::{Group, Regress, Regressed, TileDiff};
use crate::render::{Picture, Style};
use crate::report::Report;
use crate::store::Changes;
use crate::support::error::Result;
use crate::support::text::counted;
use crate::tile::{Address, TileGrids, Zooms};

/// The most tiles of two archives that are drawn.
const MAX_TILES: usize = 24;

const NO_PICTURES: &str =
    "No pinned tile changed, so there are no pictures. `check --against OLD` and `regress` draw any changed tile.";

/// One group of differences in the list at the top of the page.
pub(super) struct GroupRow {
    pub layer: String,
    pub zooms: String,
    pub change: String,
    pub count: String,
    pub family: &'static str,
    /// The first tile on the page that lists one of them.
    pub anchor: Option<String>,
}

impl GroupRow {
    fn new(group: &Group, zooms: &BTreeSet<u8>) -> Self {
        let kind = &group.key.kind;
        Self {
            layer: shown(&group.key.layer),
            zooms: Zooms::in_words(zooms.iter().copied()),
            change: shown(&kind.to_string()),
            count: counted(group.count, kind.unit()),
            family: kind.family(),
            anchor: None,
        }
    }
}

/// A committed picture in the built-in style is painted again, to give other schemas' layers colours of their own.
fn pinned_picture(stored: &str, tile: &Tile<'_>, address: Address) -> String {
    let built_in = Style::built_in();
    let is_built_in = Picture::of_layers(tile, &[], &built_in, address).svg == stored;
    if is_built_in { Picture::preview(tile, &[], &built_in, address).svg } else { stored.to_owned() }
}

impl Page {
    /// The page of `regress`.
    pub fn of_regress(report: &Report, regress: &Regress<'_>, regressed: &Regressed, style: &Style) -> Result<Self> {
        let mut page = Self::new(report);
        page.add_change_maps(&regressed.summary.changes, &regressed.summary.coverage);
        page.add_changed_tiles(regress, regressed, style)?;
        Ok(page)
    }

    /// The page of `check` or `diff`. Its pictures are the pinned tiles, compared from their stored content.
    pub fn of_comparison(report: &Report, comparison: &Comparison, coverage: &TileGrids) -> Self {
        let mut page = Self::new(report);
        page.add_change_maps(&comparison.tiles, coverage);
        let mut room = page.room();
        let too_large = comparison.pictures.iter().filter(|change| !page.add_pinned_tile(change, &mut room)).count();
        page.leave_out_pictures(too_large as u64, "pinned tile");
        if comparison.content_differs() && comparison.pictures.is_empty() {
            page.summary.push(Part::Text(NO_PICTURES.into()));
        }
        page
    }

    fn add_change_maps(&mut self, changes: &Changes, coverage: &TileGrids) {
        let grids = &changes.grids;
        let kinds =
            [(&grids.changed, MarkKind::Changed), (&grids.added, MarkKind::Added), (&grids.removed, MarkKind::Removed)];
        let mut maps = BTreeMap::<u8, CellMap>::new();
        for (grids, kind) in kinds {
            for (z, grid) in &grids.0 {
                maps.entry(*z).or_default().marks.extend(CellMap::of_grid(grid, kind).marks);
            }
        }
        for (z, mut map) in maps {
            map.covered.extend(coverage.0.get(&z).into_iter().flat_map(|grid| &grid.cells).map(|(cell, _)| *cell));
            self.add_map("Where tiles changed", &format!("zoom {z}"), &map);
        }
    }

    /// Lists the groups of differences between two archives, and draws a fair sample of the tiles.
    pub fn add_changed_tiles(&mut self, regress: &Regress<'_>, regressed: &Regressed, style: &Style) -> Result<()> {
        self.summary.retain(|part| !matches!(part, Part::Text(text) if text == NO_PICTURES));
        let summary = &regressed.summary;
        let groups = summary.groups();
        let listed = self.first(&groups, "group").iter();
        let by_layer = listed.sorted_by_cached_key(|(group, _)| (group.key.layer.clone(), group.rank()));
        self.groups = by_layer.map(|(group, differences)| GroupRow::new(group, &differences.zooms)).collect();

        let mut room = self.room();
        let mut not_drawn = summary.changes.totals.tiles();
        for tile in summary.sample_of_tiles().take(MAX_TILES) {
            let section = regress.with_diff(tile.entries, |diff| {
                let least_bytes: usize = diff.tiles.into_iter().flatten().map(Picture::least_bytes).sum();
                (least_bytes <= room).then(|| {
                    let pictures = diff.tiles.map(|side| Some(Picture::preview(side?, &[], style, tile.address).svg));
                    TileSection::new(tile.address, &tile.to_string(), diff, pictures)
                })
            })?;
            if section.is_some_and(|section| self.add_tile(section, &mut room)) {
                not_drawn -= tile.tiles;
            }
        }
        self.leave_out_pictures(not_drawn, "differing tile");
        Ok(())
    }

    fn add_pinned_tile(&mut self, change: &PictureChange, room: &mut usize) -> bool {
        let contents = change.content.as_ref().map(Option::as_ref);
        if contents.into_iter().flatten().map(|content| content.svg.len()).sum::<usize>() > *room {
            return false;
        }
        let address = change.spec.tile;
        let tiles = contents.map(|content| Some(Tile::from_text(&content?.pin)?.only(&change.spec.layers)));
        let sides = contents.zip(tiles.as_ref());
        let pictures = sides.map(|(content, tile)| Some(pinned_picture(&content?.svg, tile.as_ref()?, address)));
        let diff = TileDiff::between(tiles.old.as_ref(), tiles.new.as_ref(), 0, &Policy::default());
        let file_name = change.spec.file_name();
        let mut section = TileSection::new(address, &format!("{address} ({file_name})"), &diff, pictures);
        section.anchor = file_name;
        self.add_tile(section, room)
    }

    /// How many bytes of pictures the page can still take.
    fn room(&self) -> usize {
        MAX_BYTES.saturating_sub(self.to_string().len())
    }

    /// Adds a tile's section if it fits, and says whether it did.
    fn add_tile(&mut self, mut section: TileSection, room: &mut usize) -> bool {
        section.is_open = self.tiles.is_empty();
        let html = section.to_string();
        let Some(rest) = room.checked_sub(html.len()) else { return false };
        *room = rest;
        for group in self.groups.iter_mut().filter(|group| group.anchor.is_none()) {
            group.anchor = section.shows(&group.layer, &group.change).then(|| section.anchor.clone());
        }
        self.tiles.push(html);
        true
    }

    fn leave_out_pictures(&mut self, tiles: u64, noun: &str) {
        if tiles > 0 {
            self.left_out.push(format!("the pictures of {}", counted(tiles, noun)));
        }
    }
}
