//! The pieces of SVG that every kind of picture shares.

use std::fmt::Write;

use itertools::Itertools;

use crate::canon::Feature;
use crate::feature::rings::{MAX_RINGS, Polygons};
use crate::feature::{GeometryType, Point};
use crate::support::text::{lossy, xml};

/// The side of a tile in a picture's units, whatever its extent.
pub(crate) const SIDE: f64 = 4096.0;

/// Opens a picture that is a tile wide and `height` units high, at four units a pixel.
pub(crate) fn open(title: &str, height: u32, background: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"1024\" height=\"{}\" viewBox=\"0 0 4096 {height}\" \
         fill-rule=\"nonzero\" stroke-linejoin=\"round\" stroke-linecap=\"round\">\n\
         <title>{}</title>\n<rect width=\"4096\" height=\"{height}\" fill=\"{}\"/>\n",
        height / 4,
        xml(title),
        xml(background)
    )
}

/// How many of a layer's units make one unit of the picture.
pub(crate) fn unit(extent: u32) -> f64 {
    f64::from(extent.max(1)) / SIDE
}

/// The attribute that lets a group keep its layer's whole coordinates.
pub(crate) fn scale(extent: u32) -> String {
    if unit(extent) == 1.0 { String::new() } else { format!(" transform=\"scale({})\"", 1.0 / unit(extent)) }
}

/// `id 7, kind=park, name=Jardin`.
pub(crate) fn caption(feature: &Feature<'_>) -> String {
    let attributes = feature.attributes.iter().map(|(key, value)| format!("{}={value}", lossy(key)));
    feature.id.map(|id| format!("id {id}")).into_iter().chain(attributes).join(", ")
}

pub(crate) fn trace(data: &mut String, points: &[Point], closed: bool) {
    let open = if closed && points.len() > 1 && points.first() == points.last() {
        &points[..points.len() - 1]
    } else {
        points
    };
    for (index, [x, y]) in open.iter().enumerate() {
        let _ = write!(data, "{}{x} {y}", ["M", "L", " "][index.min(2)]);
    }
    data.extend(closed.then_some('Z'));
}

/// A feature as MapLibre would draw it.
pub(crate) struct Outline {
    /// Path data. Each point is a stroke of no length, which a round cap makes a dot.
    pub data: String,
    pub double_area: u128,
    /// Whether the ring limit dropped holes.
    pub clamped: bool,
}

impl Outline {
    pub fn of(feature: &Feature<'_>) -> Self {
        let paths = feature.geometry.paths();
        let mut outline = Self { data: String::new(), double_area: 0, clamped: false };
        match feature.kind {
            GeometryType::POLYGON => Polygons::of(&paths).iter().for_each(|polygon| {
                polygon.rings.iter().for_each(|ring| trace(&mut outline.data, paths.get(ring.index), true));
                outline.double_area = outline.double_area.saturating_add(polygon.rings[0].double_area.unsigned_abs());
                outline.clamped |= polygon.all_rings > MAX_RINGS;
            }),
            GeometryType::POINT => outline.data = paths.points.iter().map(|[x, y]| format!("M{x} {y}h0")).collect(),
            _ => paths.iter().for_each(|path| trace(&mut outline.data, path, false)),
        }
        outline
    }
}
