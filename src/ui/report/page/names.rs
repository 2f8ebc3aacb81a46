//! Writes the names of places on a map.

use std::fmt::Write;

use super::square::{SIDE, Square};
use crate::base::support::text::{shorten, xml};
use crate::gate::NamedPlace;

const MAX_PLACE_NAMES: usize = 10;
const MAX_NAME_LENGTH: usize = 24;
/// The approximate width of a letter on the map. This and [`NAME_HEIGHT`] must match the font size in the style sheet.
const LETTER_WIDTH: f64 = 5.0;
pub(super) const NAME_HEIGHT: f64 = 11.0;

/// The box that a name takes on a map.
struct NameBox {
    x: f64,
    y: f64,
    width: f64,
}

/// Writes names on a map, and leaves out each that would cover an earlier one.
#[derive(Default)]
pub(super) struct NameWriter {
    boxes: Vec<NameBox>,
    pub svg: String,
}

impl NameWriter {
    /// Adds a name centred on a position in the map's units. The name is moved if it would cross the map's edge.
    pub fn add(&mut self, name: &str, x: f64, y: f64) {
        let name = shorten(name, MAX_NAME_LENGTH);
        let width = LETTER_WIDTH * name.chars().count() as f64;
        let x = x.clamp(width / 2.0, SIDE - width / 2.0);
        let y = y.clamp(NAME_HEIGHT / 2.0, SIDE - NAME_HEIGHT / 2.0);
        let overlaps =
            |other: &NameBox| (other.x - x).abs() < other.width.midpoint(width) && (other.y - y).abs() < NAME_HEIGHT;
        if !self.boxes.iter().any(overlaps) {
            self.boxes.push(NameBox { x, y, width });
            let _ = write!(self.svg, r#"<text x="{x:.0}" y="{y:.0}">{}</text>"#, xml(&name));
        }
    }
}

/// Returns SVG elements for the names of the first few places that lie in the view.
pub(super) fn place_names(places: &[NamedPlace], view: Square) -> String {
    let mut names = NameWriter::default();
    for place in places {
        let [x, y] = view.position(place.at);
        if (0.0..=SIDE).contains(&x) && (0.0..=SIDE).contains(&y) && names.boxes.len() < MAX_PLACE_NAMES {
            names.add(&place.name, x, y);
        }
    }
    names.svg
}
