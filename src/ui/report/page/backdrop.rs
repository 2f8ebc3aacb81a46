//! An archive's own tiles, drawn coarsely under a map that is too close for the outline of the countries.

use itertools::Itertools;

use super::map::{SIDE, Square};
use super::tile::image;
use crate::base::tile::Address;
use crate::examine::render::crop::Crop;
use crate::examine::render::{Picture, Style, limit, svg};
use crate::read::archive::{Archive, Reader};
use crate::snapshot::canon::Policy;

const MAX_BYTES: usize = 160_000;
/// The least detail, in the map's units. A coarser one is tried if the drawing is too large.
const GRAINS: [f64; 3] = [1.5, 3.0, 6.0];

fn tiles_under(view: Square, z: u8) -> Vec<Address> {
    let tiles = f64::from(z).exp2();
    let range = |start: f64| (start * tiles) as u32..((start + view.side) * tiles).ceil().min(tiles) as u32;
    range(view.left).cartesian_product(range(view.top)).map(|(x, y)| Address { z, x, y }).collect()
}

/// The tile as an element of the map, at each grain. A backdrop is only an aid, so a tile that cannot be read has none.
fn draw_tile(archive: &Archive, style: &Style, address: Address, view: Square) -> Option<[String; GRAINS.len()]> {
    let entry = archive.entries(&[address.ids()]).ok()?.next()?.ok()?;
    let mut reader = Reader::new(archive);
    let tile = limit::decode(reader.tile(&entry).ok()?, &[], &Policy::default()).ok()?;
    let square = Square::of(address);
    let scale = SIDE / view.side;
    let x = (square.left - view.left) * scale;
    let y = (square.top - view.top) * scale;
    let side = square.side * scale;
    Some(GRAINS.map(|grain| {
        let picture = Picture::of_crop(&tile, style, address, Crop { grain: grain * svg::SIDE / side, ..Crop::TILE });
        format!(r#"<image x="{x:.1}" y="{y:.1}" width="{side:.1}" height="{side:.1}" href="{}"/>"#, image(&picture.svg))
    }))
}

/// Elements in the map's units, from no deeper a zoom than `max_zoom`. Empty if the archive has nothing to show there.
pub(super) fn draw(archive: &Archive, style: &Style, view: Square, max_zoom: u8) -> String {
    let zoom_of_view = -view.side.log2() as u8;
    for z in [zoom_of_view + 1, zoom_of_view + 2, zoom_of_view].into_iter().filter(|&z| z <= max_zoom) {
        let tiles = tiles_under(view, z).into_iter().filter_map(|tile| draw_tile(archive, style, tile, view));
        let tiles = tiles.collect_vec();
        let mut drawings = (0..GRAINS.len()).map(|grain| tiles.iter().map(|tile| &tile[grain]).join(""));
        if let Some(drawing) = drawings.find(|drawing| (1..=MAX_BYTES).contains(&drawing.len())) {
            return drawing;
        }
    }
    String::new()
}
