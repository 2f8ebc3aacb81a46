//! The names on a map.

use std::fmt::Write;

use super::square::{SIDE, Square};
use crate::base::support::text::{shorten, xml};
use crate::gate::NamedPlace;

const MAX_PLACE_NAMES: usize = 10;
const MAX_NAME_LENGTH: usize = 24;
/// The room that a name takes on the map. The style sheet sets its size.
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
pub(super) struct Names {
    boxes: Vec<NameBox>,
    pub svg: String,
}

impl Names {
    /// Centres the name on a position in the map's units, as far as the map's edges allow.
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

/// The first few of the places that lie in the view, as elements in the map's units.
pub(super) fn place_names(places: &[NamedPlace], view: Square) -> String {
    let mut names = Names::default();
    for place in places {
        let [x, y] = view.position(place.at);
        if (0.0..=SIDE).contains(&x) && (0.0..=SIDE).contains(&y) && names.boxes.len() < MAX_PLACE_NAMES {
            names.add(&place.name, x, y);
        }
    }
    names.svg
}
