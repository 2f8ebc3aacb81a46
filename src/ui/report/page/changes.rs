//! The pages of `regress`, `check` and `diff`: which groups of differences there are, where, and how they look.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::tile::{Section, TileSections};
use super::{CellMap, MAX_BYTES, MarkKind, Page, Part, backdrop, shown};
use crate::base::support::error::Result;
use crate::base::support::text::counted;
use crate::base::tile::{Address, TileGrids, ZoomList};
use crate::examine::regress::{ChangedTile, Group, GroupKey, Regress, Regressed, TileDiff};
use crate::examine::render::crop::Crop;
use crate::examine::render::{Picture, Style};
use crate::gate::{Comparison, PictureChange};
use crate::read::archive::Archive;
use crate::snapshot::canon::{Policy, Tile};
use crate::snapshot::store::Changes;
use crate::ui::report::Report;

/// Once every group has an example, the most changed tiles are drawn until the page has this many sections.
const MIN_SECTIONS: usize = 24;
/// A tile that would take more is drawn in crops.
const MAX_WHOLE_TILE_BYTES: usize = 800_000;
const MAX_CROP_BYTES: usize = 100_000;

const NO_PICTURES: &str =
    "No pinned tile changed, so there are no pictures. `check --against OLD` and `regress` draw any changed tile.";

/// One group of differences in the list at the top of the page.
pub(super) struct GroupRow {
    pub key: GroupKey,
    pub layer: String,
    pub zooms: BTreeSet<u8>,
    pub change: String,
    pub count: String,
}

impl GroupRow {
    fn new(group: &Group, zooms: &BTreeSet<u8>) -> Self {
        let kind = &group.key.kind;
        Self {
            key: group.key.clone(),
            layer: shown(&group.key.layer),
            zooms: zooms.clone(),
            change: shown(&kind.to_string()),
            count: counted(group.count, kind.unit()),
        }
    }

    pub fn zooms_in_words(&self) -> String {
        ZoomList::of(self.zooms.iter().copied()).labelled()
    }
}

/// The tiles that a page would draw if it had the room.
#[derive(Clone, Copy)]
pub(super) enum Drawable {
    Pinned(u64),
    Differing(u64),
}

/// An image shows no titles, and they are most of a picture's bytes.
fn without_titles(svg: &str) -> String {
    svg.split("<title>").map(|part| part.split_once("</title>").map_or(part, |(_, rest)| rest)).collect()
}

/// A committed picture in the built-in style is painted again, to give other schemas' layers colours of their own.
fn pinned_picture(stored: &str, tile: &Tile<'_>, address: Address) -> String {
    let built_in = Style::built_in();
    if Picture::of_layers(tile, &[], &built_in, address).svg == stored {
        without_titles(&Picture::preview(tile, &[], &built_in, address).svg)
    } else {
        without_titles(stored)
    }
}

fn pinned_section(change: &PictureChange) -> Option<Section> {
    let contents = change.content.as_ref().map(Option::as_ref);
    if contents.into_iter().flatten().map(|content| content.svg.len()).sum::<usize>() > MAX_BYTES {
        return None;
    }
    let address = change.spec.tile;
    let tiles = contents.map(|content| Some(Tile::from_text(&content?.pin)?.only(&change.spec.layers)));
    let sides = contents.zip(tiles.as_ref());
    let pictures = sides.map(|(content, tile)| Some(pinned_picture(&content?.svg, tile.as_ref()?, address)));
    let diff = TileDiff::between(tiles.old.as_ref(), tiles.new.as_ref(), 0, &Policy::default());
    let file_name = change.spec.file_name();
    let mut sections = TileSections::new(address, &format!("{address} ({file_name})"), &diff);
    Some(sections.whole_with(file_name, Crop::TILE, pictures))
}

/// Shares a page's room among the groups that still lack an example.
struct Examples<'a> {
    style: &'a Style,
    sections: Vec<Section>,
    room: usize,
    /// Each with the tile that has the most of it.
    wanted: Vec<(GroupKey, ChangedTile)>,
}

impl Examples<'_> {
    fn share(&self) -> usize {
        self.room / self.wanted.len().max(1)
    }

    fn add(&mut self, section: Option<Section>) {
        let Some(section) = section.filter(|section| section.html.len() <= self.room) else { return };
        self.room -= section.html.len();
        self.wanted.retain(|(group, _)| !section.shows(group));
        self.sections.push(section);
    }

    fn groups_in(&self, tile: &ChangedTile) -> Vec<GroupKey> {
        self.wanted.iter().filter(|(_, best)| best.is_like(tile)).map(|(group, _)| group.clone()).collect()
    }

    /// Draws a tile whole if its groups' shares allow that, and a crop for each group that this leaves out.
    fn draw(&mut self, tile: &ChangedTile, diff: &TileDiff<'_>) {
        let mut sections = TileSections::new(tile.address, &tile.to_string(), diff);
        let shares = self.groups_in(tile).len().max(1) * self.share();
        let drawn_before = self.sections.len();
        self.add(sections.whole(self.style, shares.min(MAX_WHOLE_TILE_BYTES)));
        let mut groups = self.groups_in(tile);
        if groups.is_empty() && self.sections.len() > drawn_before {
            return;
        }
        let candidates = sections.candidates();
        if groups.is_empty() {
            groups.extend(candidates.first().map(|(difference, _)| difference.group.clone()));
        }
        for group in groups {
            if self.sections[drawn_before..].iter().any(|section| section.shows(&group)) {
                continue;
            }
            let anchor = format!("{}-{}", tile.address.stem(), self.sections.len() - drawn_before + 1);
            let max_bytes = self.share().min(MAX_CROP_BYTES);
            let mut crop = |around: &_| sections.crop(&anchor, around, &candidates, self.style, max_bytes);
            let of_group = candidates.iter().filter(|(difference, _)| group.takes(&difference.group));
            // A change in the buffer has surroundings on one side only.
            let section = match of_group.min_by_key(|(_, focus)| !focus.lies_in(Crop::TILE)) {
                Some((difference, _)) => crop(difference),
                None => diff.differences().find(|other| group.takes(&other.group)).and_then(|other| crop(&other)),
            };
            self.add(section);
        }
    }
}

impl Section {
    pub(super) fn shows(&self, group: &GroupKey) -> bool {
        self.groups.iter().any(|own| group.takes(own))
    }
}

impl Page {
    /// The page of `regress`.
    pub fn of_regress(report: &Report, regress: &Regress<'_>, regressed: &Regressed, style: &Style) -> Result<Self> {
        let mut page = Self::new(report);
        page.add_change_maps(&regressed.summary.changes, &regressed.summary.coverage);
        page.add_backdrops(regress.new);
        page.add_changed_tiles(regress, regressed, style)?;
        Ok(page)
    }

    /// The page of `check` or `diff`. Its pictures are the pinned tiles, compared from their stored content.
    pub fn of_comparison(report: &Report, comparison: &Comparison, coverage: &TileGrids) -> Self {
        let mut page = Self::new(report);
        page.add_size_plot(comparison.growth.as_ref());
        page.add_change_maps(&comparison.tiles, coverage);
        page.drawable = Some(Drawable::Pinned(comparison.pictures.len() as u64));
        page.add_sections(comparison.pictures.iter().filter_map(pinned_section));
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
                maps.entry(*z).or_default().mark_grid(grid, kind);
            }
        }
        for (z, mut map) in maps {
            map.covered.extend(coverage.0.get(&z).into_iter().flat_map(|grid| &grid.cells).map(|(cell, _)| *cell));
            self.add_map(Some(z), "Where tiles changed", &format!("zoom {z}"), &map);
        }
    }

    /// Draws the archive under each map of a zoom that is too close for the outline of the countries.
    pub fn add_backdrops(&mut self, archive: &Archive) {
        let style = &Style::built_in();
        for figure in self.galleries.iter_mut().flat_map(|gallery| &mut gallery.maps) {
            if let (Some(z), Some(view)) = (figure.zoom, figure.map.close_view()) {
                figure.backdrop = backdrop::draw(archive, style, view, z);
            }
        }
    }

    /// Lists the groups of differences between two archives, and draws an example of each.
    pub fn add_changed_tiles(&mut self, regress: &Regress<'_>, regressed: &Regressed, style: &Style) -> Result<()> {
        self.summary.retain(|part| !matches!(part, Part::Text(text) if text == NO_PICTURES));
        let summary = &regressed.summary;
        let groups = summary.groups();
        let listed = self.first(&groups, "group");
        let by_layer = listed.iter().sorted_by_cached_key(|(group, _)| (group.key.layer.clone(), group.rank()));
        self.groups = by_layer.map(|(group, differences)| GroupRow::new(group, &differences.zooms)).collect();
        self.drawable = Some(Drawable::Differing(summary.changes.totals.tiles() + summary.too_large.tiles));

        let pinned = std::mem::take(&mut self.sections);
        let wanted = listed.iter().map(|(group, differences)| (group.key.clone(), differences.best_tile)).collect();
        let mut examples = Examples { style, sections: Vec::new(), room: self.room(), wanted };
        let mut others = Vec::new();
        for tile in summary.sample_of_tiles() {
            if examples.groups_in(tile).is_empty() {
                others.push(tile);
            } else {
                regress.with_diff(tile.entries, |diff| examples.draw(tile, diff))?;
            }
        }
        let drawn: BTreeSet<Address> = examples.sections.iter().map(|section| section.address).collect();
        for section in pinned.into_iter().filter(|section| !drawn.contains(&section.address)) {
            examples.add(Some(section));
        }
        for tile in others.into_iter().take(MIN_SECTIONS.saturating_sub(examples.sections.len())) {
            if examples.sections.iter().all(|section| section.address != tile.address) {
                regress.with_diff(tile.entries, |diff| examples.draw(tile, diff))?;
            }
        }
        self.sections = examples.sections;
        Ok(())
    }

    /// Adds those that fit.
    fn add_sections(&mut self, sections: impl Iterator<Item = Section>) {
        let mut room = self.room();
        for section in sections {
            if let Some(rest) = room.checked_sub(section.html.len()) {
                room = rest;
                self.sections.push(section);
            }
        }
    }

    /// The first section that lists a difference of the group.
    pub(super) fn example_of(&self, group: &GroupRow) -> Option<&Section> {
        self.sections.iter().find(|section| section.shows(&group.key))
    }

    /// Counts the tiles and the groups that no section shows.
    pub(super) fn not_drawn(&self) -> Vec<String> {
        // A pinned picture also changes with its style, and then its tile does not differ.
        let differing = self.sections.iter().filter(|section| !section.groups.is_empty());
        let (wanted, drawn, noun) = match self.drawable {
            None => return Vec::new(),
            Some(Drawable::Pinned(tiles)) => (tiles, self.sections.len(), "pinned tile"),
            Some(Drawable::Differing(tiles)) => {
                (tiles, differing.unique_by(|section| section.address).count(), "differing tile")
            }
        };
        let tiles = wanted.saturating_sub(drawn as u64);
        let groups = self.groups.iter().filter(|group| self.example_of(group).is_none()).count() as u64;
        let of_tiles = (tiles > 0).then(|| format!("the pictures of {}", counted(tiles, noun)));
        let of_groups = (groups > 0).then(|| format!("the examples of {}", counted(groups, "group")));
        of_tiles.into_iter().chain(of_groups).collect()
    }
}
