//! Ways to run `verify`, and small archives to run it on.

use itertools::Itertools;

use super::*;

/// What a run of `verify` came to.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub code: i64,
    /// The rules that found something, in alphabetical order.
    pub rules: String,
}

impl Outcome {
    pub fn of(report: &Json) -> Self {
        let counts = report["counts"].as_object().unwrap_or_else(|| panic!("no counts in {report}"));
        let rules = counts.iter().filter(|(_, count)| **count != 0).map(|(rule, _)| rule).sorted().join(" ");
        Self { code: report["exit_code"].as_i64().unwrap(), rules }
    }
}

pub fn fails(rules: &str) -> Outcome {
    Outcome { code: 1, rules: rules.into() }
}

pub fn warns(rules: &str) -> Outcome {
    Outcome { code: 0, rules: rules.into() }
}

pub fn clean() -> Outcome {
    warns("")
}

pub fn report_with(archive: Vec<u8>, flags: &str) -> Json {
    Repo::without_git().write("a.pmtiles", archive).json(&format!("verify a.pmtiles {flags}"))
}

pub fn verified_with(archive: Vec<u8>, flags: &str) -> Outcome {
    Outcome::of(&report_with(archive, flags))
}

pub fn verified(archive: Vec<u8>) -> Outcome {
    verified_with(archive, "")
}

/// An archive whose only tile is 3/4/2.
pub fn holding(tile: Vec<u8>) -> Vec<u8> {
    Set::of("3/4/2", tile).pmtiles()
}

pub fn of(name: &str, shapes: impl IntoIterator<Item = Shape>) -> Vec<u8> {
    holding(tile([layer(name, shapes)]))
}

pub fn dot() -> Shape {
    points(&[[1, 1]])
}

pub fn with_holes(count: i32) -> Shape {
    let holes = (0..count).map(|n| hole(5 + n % 25 * 9, 5 + n / 25 * 9, 4));
    polygon(&std::iter::once(square(0, 0, 4000)).chain(holes).collect_vec())
}

/// Returns a polygon that crosses itself, with a loop that is too small to show in its area.
pub fn looped() -> Shape {
    polygon(&[vec![[0, 0], [900, 0], [900, 902], [902, 900], [0, 900]]])
}

pub const A: [i32; 2] = [0, 0];
pub const B: [i32; 2] = [9, 0];
pub const C: [i32; 2] = [9, 9];

/// A coherent map from zoom 0 to 4: a square lake in `ocean`, and a road across it in `boundaries`.
pub struct Lake {
    pub buffer: i32,
    /// Says which layer is left out of which tile.
    pub omits: fn(&str, &str) -> bool,
}

impl Default for Lake {
    fn default() -> Self {
        Self { buffer: 64, omits: |_, _| false }
    }
}

impl Lake {
    /// The lake reaches from 0.51 to 0.74 of the map's width and height, so 4/9/9 and 4/10/10 are all water.
    fn tile(&self, address: &str) -> Option<Vec<u8>> {
        let at = coord(id(address));
        let local = |share: f64, origin: u32| {
            let units = (share * f64::from(1 << at.z()) - f64::from(origin)) * 4096.0;
            (units as i32).clamp(-self.buffer, 4096 + self.buffer)
        };
        let [left, right] = [0.51, 0.74].map(|share| local(share, at.x()));
        let [top, road, bottom] = [0.51, 0.6, 0.74].map(|share| local(share, at.y()));
        if left == right || top == bottom {
            return None;
        }
        let water = polygon(&[vec![[left, top], [right, top], [right, bottom], [left, bottom]]]);
        let mut layers = vec![layer("ocean", [water.with("kind", "lake").with("depth", V::Int(30))])];
        if (1..4096).contains(&road) {
            layers.push(layer("boundaries", [line(&[[left, road], [right, road]])]));
        }
        layers.retain(|layer| !(self.omits)(layer.name.as_deref().unwrap(), address));
        Some(tile(layers))
    }

    pub fn set(&self) -> Set {
        let declared = ["ocean", "boundaries"].map(|name| json!({"id": name, "minzoom": 0, "maxzoom": 4}));
        let mut set = Set { zooms: [0, 4], ..Set::of("0/0/0", Vec::new()) }.meta("vector_layers", json!(declared));
        for at in (0..id("5/0/0")).map(coord) {
            let address = format!("{}/{}/{}", at.z(), at.x(), at.y());
            if let Some(tile) = self.tile(&address) {
                set = set.put(&address, tile);
            }
        }
        set
    }
}

pub fn lake() -> Set {
    Lake::default().set()
}

pub fn lake_without(omits: fn(&str, &str) -> bool) -> Set {
    Lake { omits, ..Lake::default() }.set()
}
