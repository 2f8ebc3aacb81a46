//! Draws the background of a map that is zoomed in too far for the country outlines to be useful. The background is a
//! simplified drawing of an archive's tiles, or of a baseline's pinned tiles if there is no archive.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::square::{SIDE, Square};
use super::tile::image;
use crate::base::tile::{Address, MapPoint};
use crate::examine::render::crop::Crop;
use crate::examine::render::{Picture, Style, limit, svg};
use crate::read::archive::{Archive, Reader};
use crate::snapshot::canon::{CanonicalTile, Policy};

/// The maximum size of the backdrop of one map.
const MAX_BYTES: usize = 160_000;
/// The sizes of the smallest detail to draw, in the map's units. If a drawing is too large, the next size is tried.
const GRAINS: [f64; 3] = [1.5, 3.0, 6.0];

/// One tile as an element of the map, at each grain.
type Drawings = [String; GRAINS.len()];

/// Returns the zoom at which one tile is about as large as the view.
fn zoom_of_view(view: Square) -> u8 {
    -view.side.log2() as u8
}

/// Returns the tiles of zoom `z` that the view covers.
fn tiles_under(view: Square, z: u8) -> Vec<Address> {
    let tiles = f64::from(z).exp2();
    let range = |start: f64| (start * tiles) as u32..((start + view.side) * tiles).ceil().min(tiles) as u32;
    range(view.left).cartesian_product(range(view.top)).map(|(x, y)| Address { z, x, y }).collect()
}

fn draw_tile(tile: &CanonicalTile<'_>, style: &Style, address: Address, view: Square) -> Drawings {
    let square = Square::of(address);
    let [x, y] = view.position(MapPoint { x: square.left, y: square.top });
    let side = square.side * SIDE / view.side;
    GRAINS.map(|grain| {
        let picture = Picture::of_crop(tile, style, address, Crop { grain: grain * svg::SIDE / side, ..Crop::TILE });
        format!(r#"<image x="{x:.1}" y="{y:.1}" width="{side:.1}" height="{side:.1}" href="{}"/>"#, image(&picture.svg))
    })
}

/// Joins the tiles at the finest grain that fits in [`MAX_BYTES`]. Returns `None` if none fits or there are no tiles.
fn finest(tiles: &[Drawings]) -> Option<String> {
    let mut drawings = (0..GRAINS.len()).map(|grain| tiles.iter().map(|tile| &tile[grain]).join(""));
    drawings.find(|drawing| (1..=MAX_BYTES).contains(&drawing.len()))
}

/// Draws one tile, or returns `None` if it cannot be read. That is not an error, because the backdrop is optional.
fn draw_from_archive(archive: &Archive, style: &Style, address: Address, view: Square) -> Option<Drawings> {
    let entry = archive.entries(&[address.ids()]).ok()?.next()?.ok()?;
    let mut reader = Reader::new(archive);
    let tile = limit::decode(reader.tile(&entry).ok()?, &[], &Policy::default()).ok()?;
    Some(draw_tile(&tile, style, address, view))
}

/// Returns the backdrop as SVG elements in the map's units, or an empty string if the archive has nothing there. It
/// uses no zoom above the map's own zoom `max_zoom`, unless the view is smaller than a tile of that zoom.
pub(super) fn of_archive(archive: &Archive, style: &Style, view: Square, max_zoom: u8) -> String {
    let usual = zoom_of_view(view);
    // The zoom just above the view's own has a good amount of detail. The others are tried if it is empty or too large.
    for z in [usual + 1, usual + 2, usual].into_iter().filter(|&z| z <= max_zoom || max_zoom < usual) {
        let tiles = tiles_under(view, z).into_iter().filter_map(|tile| draw_from_archive(archive, style, tile, view));
        if let Some(drawing) = finest(&tiles.collect_vec()) {
            return drawing;
        }
    }
    String::new()
}

/// The pinned tiles of a baseline, with the lowest zoom first.
pub(super) struct Pins<'a>(Vec<(Address, CanonicalTile<'a>)>);

impl<'a> Pins<'a> {
    pub fn parse(texts: &'a BTreeMap<Address, String>) -> Self {
        let tiles = texts.iter().filter_map(|(address, text)| Some((*address, CanonicalTile::from_text(text)?)));
        Self(tiles.sorted_by_key(|(address, _)| address.z).collect())
    }

    /// Draws the pins whose zoom suits the view. Higher zooms are drawn on top of lower ones.
    pub fn draw(&self, style: &Style, view: Square) -> String {
        let usual = zoom_of_view(view);
        let mut tiles = Vec::new();
        for (address, tile) in &self.0 {
            if (usual.saturating_sub(4)..=usual + 2).contains(&address.z) && Square::of(*address).overlaps(view) {
                tiles.push(draw_tile(tile, style, *address, view));
            }
        }
        // If the drawing is too large, the pins of the highest zooms are dropped first, because they cover least area.
        (1..=tiles.len()).rev().find_map(|count| finest(&tiles[..count])).unwrap_or_default()
    }
}
