//! The pieces of SVG that every kind of picture shares.

use std::fmt::Write;

use itertools::Itertools;

use super::crop::{Crop, LayerCrop};
pub(crate) use super::units::{SIDE, unit};
use crate::base::feature::rings::{MAX_RINGS, Polygons};
use crate::base::feature::{GeometryType, Point};
use crate::base::support::text::{lossy, xml};
use crate::snapshot::canon::Feature;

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

/// Opens a picture of a part of a tile, to be shown as an image.
pub(crate) fn open_crop(crop: Crop, background: &str) -> String {
    let Crop { left, top, side, .. } = crop;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"{}\" stroke-linejoin=\"round\" stroke-linecap=\"round\">\
         <rect x=\"{left}\" y=\"{top}\" width=\"{side}\" height=\"{side}\" fill=\"{}\"/>",
        crop.view_box(),
        xml(background)
    )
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
        Self::within(feature, None)
    }

    /// With a crop, it is right only inside it.
    pub fn within(feature: &Feature<'_>, crop: Option<LayerCrop>) -> Self {
        let mut outline = Self { data: String::new(), double_area: 0, clamped: false };
        if crop.is_some_and(|crop| !crop.shows_feature(feature)) {
            return outline;
        }
        let paths = feature.geometry.paths();
        let add = |data: &mut String, path: &[Point], closed: bool| match crop.map(|crop| crop.trim(path)) {
            Some(trimmed) if trimmed.is_empty() => {}
            Some(trimmed) => trace(data, &trimmed, closed),
            None => trace(data, path, closed),
        };
        match feature.kind {
            GeometryType::POLYGON => Polygons::of(&paths).iter().for_each(|polygon| {
                polygon.rings.iter().for_each(|ring| add(&mut outline.data, paths.get(ring.index), true));
                outline.double_area = outline.double_area.saturating_add(polygon.rings[0].double_area.unsigned_abs());
                outline.clamped |= polygon.all_rings > MAX_RINGS;
            }),
            GeometryType::POINT => {
                let shown = paths.points.iter().filter(|&&point| crop.is_none_or(|crop| crop.shows(&[point])));
                outline.data = shown.map(|[x, y]| format!("M{x} {y}h0")).collect();
            }
            _ => paths.iter().for_each(|path| add(&mut outline.data, path, false)),
        }
        outline
    }
}
