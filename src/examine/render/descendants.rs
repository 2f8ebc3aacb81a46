//! Fills the polygons of a tile, and draws the rings of its descendants over them, to show what simplification lost.

use super::limit;
use super::svg::{self, Outline};
use crate::base::feature::GeometryType;
use crate::base::support::error::{Error, Result};
use crate::base::support::text::{counted, quoted, xml};
use crate::base::tile::{Address, Cell};
use crate::read::archive::{Archive, Entry, Reader};
use crate::snapshot::canon::{CanonicalTile, Policy};

/// The maximum number of zooms between a tile and its descendants. With 4^8 descendants, their detail is already finer
/// than the picture's pixels.
const MAX_LEVELS: u8 = 8;

pub(crate) struct ZoomOverlay {
    pub svg: String,
    /// The number of descendant tiles that were drawn.
    pub descendants: u64,
}

/// Returns an SVG group for each layer that has polygons.
///
/// `paint` returns the attributes of a group. Its argument is the number of layer units in one picture unit.
fn polygons(tile: &CanonicalTile<'_>, paint: impl Fn(f64) -> String) -> String {
    let mut out = String::new();
    for layer in &tile.layers {
        let polygons = layer.features.iter().filter(|feature| feature.kind == GeometryType::POLYGON);
        let paths: String = polygons.map(|feature| format!("<path d=\"{}\"/>\n", Outline::of(feature).data)).collect();
        if !paths.is_empty() {
            out += &format!("<g{} {}>\n{paths}</g>\n", svg::scale(layer.extent), paint(svg::unit(layer.extent)));
        }
    }
    out
}

fn decode<'t>(archive: &Archive, entry: &Entry, bytes: &'t [u8], layers: &[String]) -> Result<CanonicalTile<'t>> {
    limit::decode(bytes, layers, &Policy::default()).map_err(|cause| archive.tile_refusal(entry, cause))
}

/// Draws the tile at `address` together with its descendants at zoom `detail`.
pub(crate) fn zoom_overlay(archive: &Archive, address: Address, detail: u8, layers: &[String]) -> Result<ZoomOverlay> {
    let allowed = address.z + 1..=address.z + MAX_LEVELS;
    let cell = match Cell::under(address, detail) {
        Some(cell) if allowed.contains(&detail) => cell,
        _ => {
            let message = format!("--detail-zoom must be 1 to {MAX_LEVELS} higher than the zoom of tile {address}");
            return Err(Error::refused(message));
        }
    };
    let (entry, bytes) = archive.tile(address)?;
    let own = polygons(&decode(archive, &entry, &bytes, layers)?, |_| "fill=\"#56b4e9\" fill-opacity=\"0.5\"".into());
    let shift = detail - address.z;
    let mut reader = Reader::new(archive);
    let mut descendants = 0;
    let mut strokes = String::new();
    let across = f64::from(shift).exp2();
    for entry in archive.entries(&[cell.ids()])? {
        let entry = entry?;
        let tile = decode(archive, &entry, reader.tile(&entry)?, layers)?;
        let rings = polygons(&tile, |unit| format!("stroke-width=\"{}\"", 4.0 * across * unit));
        descendants += entry.tiles();
        if rings.is_empty() {
            continue;
        }
        for child in entry.ids().map(Address::from_id) {
            let side = svg::SIDE / across;
            let x = f64::from(child.x - (address.x << shift)) * side;
            let y = f64::from(child.y - (address.y << shift)) * side;
            // A nested `<svg>` clips its content. This hides the edges in the tile's buffer that only close a ring.
            let square = format!(r#"x="{x}" y="{y}" width="{side}" height="{side}""#);
            strokes += &format!("<svg {square} viewBox=\"0 0 4096 4096\">\n{rings}</svg>\n");
        }
    }
    if descendants == 0 {
        return Err(archive.refusal(format!("tile {address} has no descendants at zoom {detail}")));
    }
    if own.is_empty() && strokes.is_empty() {
        let in_layer = layers.first().map_or(String::new(), |layer| format!(" in layer {}", quoted(layer)));
        return Err(archive.refusal(format!("neither tile {address} nor its descendants have polygons{in_layer}")));
    }
    let legend =
        format!("Filled: tile {address}. Stroked: the rings of {} at zoom {detail}.", counted(descendants, "tile"));
    let svg = format!(
        "{}<svg width=\"4096\" height=\"4096\">\n{own}<g fill=\"none\" stroke=\"#d55e00\">\n{strokes}</g>\n</svg>\n\
         <path d=\"M0 4096H4096\" stroke=\"#888888\" stroke-width=\"4\"/>\n\
         <text x=\"48\" y=\"4200\" font-family=\"sans-serif\" font-size=\"72\">{}</text>\n</svg>\n",
        svg::open(&legend, 4256, "#ffffff"),
        xml(&legend)
    );
    Ok(ZoomOverlay { svg, descendants })
}
