//! The pages of `regress`, `check` and `diff`, which show the groups of differences, their places and their pictures.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::examples::Examples;
use super::groups::GroupRow;
use super::tile::{MAX_WHOLE_TILE_BYTES, PageSection, TileSections};
use super::{MAX_BYTES, Page, PagePart};
use crate::base::support::error::Result;
use crate::base::support::text::counted;
use crate::base::tile::{Address, TileGrids};
use crate::examine::regress::{Regress, Regressed, TileDiff};
use crate::examine::render::crop::Crop;
use crate::examine::render::{Picture, Style};
use crate::gate::{Comparison, PictureChange};
use crate::snapshot::canon::{CanonicalTile, Policy};
use crate::ui::report::Report;

/// After every group has its examples, the most changed tiles are added until the page has at least this many sections
/// and at least [`MIN_PICTURE_BYTES`] of pictures.
const MIN_SECTIONS: usize = 24;
const MIN_PICTURE_BYTES: usize = 2_000_000;

const NO_PICTURES: &str =
    "No pinned tile changed, so there are no pictures. `check --against OLD` and `regress` draw any changed tile.";

/// The number of tiles that a page would draw if it had no size limit.
#[derive(Clone, Copy)]
pub(super) enum Drawable {
    /// The pinned tiles whose pictures changed. A baseline has the content of no other tiles.
    Pinned(u64),
    /// All tiles that differ, when both archives are available.
    Differing(u64),
}

/// Removes the `<title>` elements. They take most of a picture's bytes, and a browser does not show them in an image.
fn without_titles(svg: &str) -> String {
    svg.split("<title>").map(|part| part.split_once("</title>").map_or(part, |(_, rest)| rest)).collect()
}

/// Returns the SVG of a pinned tile. A picture in the built-in style is drawn again as a preview, so that layers that
/// the style does not know get their own colours.
fn pinned_picture(stored: &str, tile: &CanonicalTile<'_>, address: Address) -> String {
    let built_in = Style::built_in();
    if Picture::of_layers(tile, &[], &built_in, address).svg == stored {
        without_titles(&Picture::preview(tile, &[], &built_in, address).svg)
    } else {
        without_titles(stored)
    }
}

/// Returns the section for a pinned tile whose picture changed, or `None` if its pictures are too large for any page.
fn pinned_section(change: &PictureChange) -> Option<PageSection> {
    let contents = change.content.as_ref().map(Option::as_ref);
    if contents.into_iter().flatten().map(|content| content.svg.len()).sum::<usize>() > MAX_BYTES {
        return None;
    }
    let address = change.spec.tile;
    let tiles = contents.map(|content| Some(CanonicalTile::from_text(&content?.pin)?.only(&change.spec.layers)));
    let sides = contents.zip(tiles.as_ref());
    let pictures = sides.map(|(content, tile)| Some(pinned_picture(&content?.svg, tile.as_ref()?, address)));
    let diff = TileDiff::between(tiles.old.as_ref(), tiles.new.as_ref(), 0, &Policy::default());
    let file_name = change.spec.file_name();
    let mut sections = TileSections::new(address, &format!("{address} ({file_name})"), &diff);
    Some(sections.whole_with(file_name, Crop::TILE, pictures, MAX_WHOLE_TILE_BYTES))
}

impl Page {
    /// Returns the page of `regress`.
    pub fn of_regress(report: &Report, regress: &Regress<'_>, regressed: &Regressed, style: &Style) -> Result<Self> {
        let mut page = Self::new(report);
        page.add_change_maps(&regressed.summary.changes, &regressed.summary.coverage);
        page.add_backdrops(regress.new);
        page.add_changed_tiles(regress, regressed, style)?;
        Ok(page)
    }

    /// Returns the page of `check` or `diff`. Its pictures show the pinned tiles, whose content the baseline stores.
    pub fn of_comparison(report: &Report, comparison: &Comparison, coverage: &TileGrids) -> Self {
        let mut page = Self::new(report);
        page.add_size_plot(comparison.growth.as_ref());
        page.add_change_maps(&comparison.tiles, coverage);
        page.add_changed_layers(&comparison.layers);
        page.add_pins(&comparison.surroundings.pins);
        page.add_place_names(&comparison.surroundings.places);
        page.drawable = Some(Drawable::Pinned(comparison.pictures.len() as u64));
        page.add_sections(comparison.pictures.iter().filter_map(pinned_section));
        if comparison.content_differs() && comparison.pictures.is_empty() {
            page.summary.push(PagePart::Text(NO_PICTURES.into()));
        }
        page
    }

    /// Lists the groups of differences between two archives, and draws an example of each.
    pub fn add_changed_tiles(&mut self, regress: &Regress<'_>, regressed: &Regressed, style: &Style) -> Result<()> {
        self.summary.retain(|part| !matches!(part, PagePart::Text(text) if text == NO_PICTURES));
        let summary = &regressed.summary;
        let groups = summary.groups();
        let listed = self.first(&groups, "group");
        self.groups_left_out = groups.len() - listed.len();
        let by_layer = listed.iter().sorted_by_cached_key(|(group, _)| (group.key.layer.clone(), group.rank()));
        self.groups = by_layer.map(|(group, differences)| GroupRow::new(group, differences)).collect();
        self.drawable = Some(Drawable::Differing(summary.changes.totals.tiles() + summary.too_large.tiles));
        self.add_topics(&summary.places);

        // The room goes first to an example of each group, then to the pinned tiles, and then to the most changed
        // tiles.
        let pinned = std::mem::take(&mut self.sections);
        let mut examples = Examples::new(regress, style, listed, self.room());
        examples.draw_wanted(summary.most_changed_tiles().next())?;
        let drawn: BTreeSet<Address> = examples.sections.iter().map(|section| section.address).collect();
        for section in pinned.into_iter().filter(|section| !drawn.contains(&section.address)) {
            examples.add(Some(section));
        }
        for tile in summary.most_changed_tiles() {
            if examples.sections.len() >= MIN_SECTIONS && examples.bytes() >= MIN_PICTURE_BYTES {
                break;
            }
            if examples.sections.iter().all(|section| section.address != tile.address) {
                examples.draw(tile)?;
            }
        }
        self.sections = examples.sections;
        Ok(())
    }

    /// Adds each section that still fits in the page.
    fn add_sections(&mut self, sections: impl Iterator<Item = PageSection>) {
        let mut room = self.room();
        for section in sections {
            if let Some(rest) = room.checked_sub(section.html.len()) {
                room = rest;
                self.sections.push(section);
            }
        }
    }

    /// Counts the tiles and the groups that no section shows.
    pub(super) fn not_drawn(&self) -> Vec<String> {
        // A pinned picture can change only because its style changed. Its section then has no groups.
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
        let mut missing = Vec::new();
        if tiles > 0 {
            missing.push(format!("the pictures of {}", counted(tiles, noun)));
        }
        if groups > 0 {
            missing.push(format!("the examples of {}", counted(groups, "group")));
        }
        missing
    }
}
