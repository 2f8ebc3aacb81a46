//! The pieces of SVG that every kind of picture shares.

use std::fmt::Write;

use itertools::Itertools;

use super::crop::{Crop, LayerCrop};
pub(crate) use super::crop::{SIDE, unit};
use crate::base::feature::rings::{MAX_RINGS, Polygons};
use crate::base::feature::{GeometryType, Point};
use crate::base::support::text::{lossy, xml};
use crate::snapshot::canon::CanonicalFeature;

/// Returns the start of a picture that is one tile wide and `height` units high. One pixel is four units.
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

/// Returns the start of a picture of a part of a tile. The picture is meant to be embedded as an image.
pub(crate) fn open_crop(crop: Crop, background: &str) -> String {
    let Crop { left, top, side, .. } = crop;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"{}\" stroke-linejoin=\"round\" stroke-linecap=\"round\">\
         <rect x=\"{left}\" y=\"{top}\" width=\"{side}\" height=\"{side}\" fill=\"{}\"/>",
        crop.view_box(),
        xml(background)
    )
}

/// Returns the `transform` attribute that scales a layer to picture units, so that its paths can keep their integer
/// coordinates. The result is empty if no scaling is needed.
pub(crate) fn scale(extent: u32) -> String {
    if unit(extent) == 1.0 { String::new() } else { format!(" transform=\"scale({})\"", 1.0 / unit(extent)) }
}

/// Returns a feature's id and attributes, for example `id 7, kind=park, name=Jardin`.
pub(crate) fn caption(feature: &CanonicalFeature<'_>) -> String {
    let attributes = feature.attributes.iter().map(|(key, value)| format!("{}={value}", lossy(key)));
    feature.id.map(|id| format!("id {id}")).into_iter().chain(attributes).join(", ")
}

/// Appends the path data of a line or, if `closed` is true, of a ring.
pub(crate) fn trace(data: &mut String, points: &[Point], closed: bool) {
    // `Z` draws the last edge of a ring, so a repeated first vertex is left out.
    let open = if closed && points.len() > 1 && points.first() == points.last() {
        &points[..points.len() - 1]
    } else {
        points
    };
    for (index, [x, y]) in open.iter().enumerate() {
        // `L` applies to all later vertices, so they need only a space.
        let _ = write!(data, "{}{x} {y}", ["M", "L", " "][index.min(2)]);
    }
    if closed {
        data.push('Z');
    }
}

/// A feature as MapLibre would draw it.
pub(crate) struct Outline {
    /// The SVG path data. Each point is a stroke of length 0, which a round line cap turns into a dot.
    pub data: String,
    /// Twice the area of the outer rings. It is 0 for points and lines.
    pub double_area: u128,
    /// Whether holes were dropped because a polygon has more than [`MAX_RINGS`] rings.
    pub clamped: bool,
}

impl Outline {
    pub fn of(feature: &CanonicalFeature<'_>) -> Self {
        Self::within(feature, None)
    }

    /// Returns the outline of a feature. If there is a crop, the outline is correct only inside the crop.
    pub fn within(feature: &CanonicalFeature<'_>, crop: Option<LayerCrop>) -> Self {
        let mut outline = Self { data: String::new(), double_area: 0, clamped: false };
        if crop.is_some_and(|crop| !crop.shows_feature(feature)) {
            return outline;
        }
        let paths = feature.geometry.paths();
        match feature.kind {
            GeometryType::POLYGON => {
                for polygon in Polygons::of(&paths).iter() {
                    for ring in polygon.rings.iter() {
                        outline.add_path(paths.get(ring.index), true, crop);
                    }
                    let outer_area = polygon.rings[0].double_area.unsigned_abs();
                    outline.double_area = outline.double_area.saturating_add(outer_area);
                    outline.clamped |= polygon.all_rings > MAX_RINGS;
                }
            }
            GeometryType::POINT => {
                let shown = paths.points.iter().filter(|&&point| crop.is_none_or(|crop| crop.shows(&[point])));
                outline.data = shown.map(|[x, y]| format!("M{x} {y}h0")).collect();
            }
            _ => {
                for path in paths.iter() {
                    outline.add_path(path, false, crop);
                }
            }
        }
        outline
    }

    fn add_path(&mut self, path: &[Point], closed: bool, crop: Option<LayerCrop>) {
        match crop.map(|crop| crop.trim(path)) {
            Some(trimmed) if trimmed.is_empty() => {}
            Some(trimmed) => trace(&mut self.data, &trimmed, closed),
            None => trace(&mut self.data, path, closed),
        }
    }
}
