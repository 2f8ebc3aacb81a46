//! Draws both sides of a changed tile in one picture.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::example::attribute_list;
use super::feature_diff::FeatureDiff;
use super::{Describer, DifferenceSubject, Sides, TileDiff};
use crate::base::feature::rings::bounds;
use crate::base::feature::{GeometryType, Point};
use crate::base::support::text::{grouped, shorten, xml};
use crate::examine::render::crop::{Crop, LayerCrop};
use crate::examine::render::svg::{self, Outline};
use crate::snapshot::canon::CanonicalFeature;

/// How the features of one kind of change are stroked.
#[derive(Clone, Copy)]
pub(crate) struct Pen {
    class: &'static str,
    pub colour: &'static str,
    pub meaning: &'static str,
    width: f64,
}

// The colours are from Okabe and Ito's palette, which colour-blind readers can tell apart.
// The old side is wider, so it still shows where the new one lies on top of it.
const OLD: Pen = Pen { class: "old", colour: "#d55e00", meaning: "removed, or before", width: 14.0 };
const NEW: Pen = Pen { class: "new", colour: "#0072b2", meaning: "added, or after", width: 6.0 };
const RETAGGED: Pen = Pen { class: "retagged", colour: "#009e73", meaning: "attributes changed", width: 9.0 };
const UNCHANGED: Pen = Pen { class: "unchanged", colour: "#b4b4b4", meaning: "unchanged", width: 3.0 };

/// The width of the border around the tile, in picture units. Geometry in a tile's buffer can change too.
const MARGIN: f64 = 256.0;
/// A move or a feature smaller than this, in picture units, gets a marker.
const HARD_TO_SEE: f64 = 64.0;
const MARKER_RADIUS: f64 = 110.0;
const MAX_MARKERS: usize = 60;
/// The maximum number of differences that are described below the picture.
const MAX_EXAMPLES: usize = 12;
/// The maximum number of attributes in the tooltip of a feature.
pub(crate) const MAX_TITLED_ATTRIBUTES: usize = 16;
/// The distance between two lines of text below the picture, in picture units.
const LINE_HEIGHT: u32 = 84;

/// Returns a feature's id and its first attributes, for example `id 7, kind="park", +2 more`.
pub(crate) fn feature_title(feature: &CanonicalFeature<'_>, max_attributes: usize) -> String {
    let attributes = attribute_list(feature, feature.attributes.iter().take(max_attributes));
    match feature.id {
        Some(id) if attributes.is_empty() => format!("id {id}"),
        Some(id) => format!("id {id}, {attributes}"),
        None => attributes,
    }
}

/// A feature, or some of its parts, ready to be drawn.
struct Path<'t> {
    feature: &'t CanonicalFeature<'t>,
    /// The `d` attribute of the SVG path.
    data: String,
    /// The index of the feature's [`FeatureDiff`] in its layer. It is `None` if these parts did not change.
    index: Option<usize>,
}

impl<'t> Path<'t> {
    fn new(feature: &'t CanonicalFeature<'t>, index: Option<usize>, crop: Option<LayerCrop>) -> Self {
        Self { feature, data: Outline::within(feature, crop).data, index }
    }

    /// Returns the path data of each point, line or ring, without the leading `M`.
    fn parts(&self) -> impl Iterator<Item = &str> {
        self.data.split('M').skip(1)
    }

    fn with_parts(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self { data: self.parts().filter(|part| keep(part)).flat_map(|part| ["M", part]).collect(), ..*self }
    }

    /// Returns the SVG element. Only a changed feature gets a title, and an index by which a page can find it.
    fn element(&self, pen: Pen, unit: f64) -> String {
        let paint = match self.feature.kind {
            GeometryType::POLYGON => String::new(),
            GeometryType::POINT => format!(r#" class="dot" stroke-width="{}""#, 4.0 * pen.width * unit),
            _ => r#" fill="none""#.into(),
        };
        let data = &self.data;
        let Some(index) = self.index else { return format!("<path{paint} d=\"{data}\"/>\n") };
        let title = xml(&feature_title(self.feature, MAX_TITLED_ATTRIBUTES));
        format!("<path{paint} data-feature=\"{index}\" d=\"{data}\"><title>{title}</title></path>\n")
    }
}

/// The paths of one layer, grouped by the pen that draws them.
#[derive(Default)]
struct LayerPaths<'t> {
    unchanged: Vec<Path<'t>>,
    retagged: Vec<Path<'t>>,
    old: Vec<Path<'t>>,
    new: Vec<Path<'t>>,
}

impl<'t> LayerPaths<'t> {
    fn add(&mut self, diff: &FeatureDiff<'t>, index: usize, crops: Sides<Option<LayerCrop>>) {
        let paths = diff.features.zip(crops).map(|(feature, crop)| Some(Path::new(feature?, Some(index), crop)));
        match paths {
            Sides { old: Some(_), new: Some(new) } if diff.movement.is_none() => self.retagged.push(new),
            Sides { old: Some(old), new: Some(new) } => self.add_moved(old, new),
            Sides { old, new } => {
                self.old.extend(old);
                self.new.extend(new);
            }
        }
    }

    /// Adds a feature whose geometry changed. If its type and attributes are the same, the points, lines or rings that
    /// both sides share are drawn as unchanged.
    fn add_moved(&mut self, old: Path<'t>, new: Path<'t>) {
        let old_parts: FxHashSet<&str> = old.parts().collect();
        let new_parts: FxHashSet<&str> = new.parts().collect();
        let only_moved = old.feature.kind == new.feature.kind && old.feature.attributes == new.feature.attributes;
        if only_moved && old_parts != new_parts {
            self.unchanged.push(Path { index: None, ..old.with_parts(|part| new_parts.contains(part)) });
            self.old.push(old.with_parts(|part| !new_parts.contains(part)));
            self.new.push(new.with_parts(|part| !old_parts.contains(part)));
        } else {
            self.old.push(old);
            self.new.push(new);
        }
    }
}

/// Returns an SVG group that draws `paths` with `pen`, or an empty string if there is nothing to draw.
fn group(paths: &[Path<'_>], layer: usize, extent: u32, pen: Pen) -> String {
    let unit = svg::unit(extent);
    let drawn = paths.iter().filter(|path| !path.data.is_empty());
    let elements: String = drawn.map(|path| path.element(pen, unit)).collect();
    if elements.is_empty() {
        return elements;
    }
    let Pen { class, colour, .. } = pen;
    let opacity = if class == UNCHANGED.class { 0.08 } else { 0.14 };
    let width = pen.width * unit;
    let paint = format!(r#"fill="{colour}" fill-opacity="{opacity}" stroke="{colour}" stroke-width="{width}""#);
    format!("<g class=\"{class}\" data-layer=\"{layer}\"{} {paint}>\n{elements}</g>\n", svg::scale(extent))
}

/// A position in picture units, clamped to the tile and its margin.
#[derive(Clone, Copy, Default)]
struct Position {
    x: f64,
    y: f64,
}

impl Position {
    fn of(point: Point, unit: f64) -> Self {
        let scaled = |at: i64| (at as f64 / unit).clamp(-MARGIN, svg::SIDE + MARGIN);
        Self { x: scaled(point[0]), y: scaled(point[1]) }
    }

    fn distance_to(&self, other: Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }
}

/// Returns the points to mark if a change is easy to miss, in the layer's units. Returns no points for a large change.
///
/// `unit` is the number of layer units in one picture unit. `share` is the fraction of the tile's width that is
/// visible.
fn hard_to_see(diff: &FeatureDiff<'_>, unit: f64, share: f64) -> Vec<Point> {
    let is_short = |length: f64| length < HARD_TO_SEE * share * unit;
    let feature = diff.features.latest();
    let points = &feature.geometry.points;
    if diff.movement.is_some_and(|movement| is_short(movement.displacement as f64)) {
        let moved = diff.unshared_vertices();
        return if moved.is_empty() { Vec::from_iter(points.first().copied()) } else { moved };
    }
    if feature.kind == GeometryType::POINT {
        return points.clone();
    }
    let [low, high] = bounds(points);
    let is_small = (0..2).all(|axis| is_short((high[axis] - low[axis]) as f64));
    let is_outside = (0..2).any(|axis| high[axis] < 0 || low[axis] as f64 > svg::SIDE * unit);
    let centre = [low[0].midpoint(high[0]), low[1].midpoint(high[1])];
    if is_small || is_outside { vec![centre] } else { Vec::new() }
}

/// Returns the fraction of the whole picture's width that a crop shows.
fn share_of_tile(crop: Option<Crop>) -> f64 {
    crop.map_or(1.0, |crop| crop.side / Overlay::SIDE)
}

/// The small changes in one square of a grid. Their marker goes at their mean position.
#[derive(Default)]
struct Cluster {
    sum: Position,
    count: f64,
}

/// Gathers the changes that are hard to see in a grid whose squares are as wide as the radius of a marker.
fn clusters(diff: &TileDiff<'_>, crop: Option<Crop>) -> BTreeMap<Point, Cluster> {
    let share = share_of_tile(crop);
    let radius = MARKER_RADIUS * share;
    let mut clusters = BTreeMap::<Point, Cluster>::new();
    for (layer, feature) in diff.features(DifferenceSubject::Tile) {
        let extent = layer.extent_of(feature);
        if crop.is_some_and(|crop| !crop.in_layer(extent).shows_feature(feature.features.latest())) {
            continue;
        }
        let unit = svg::unit(extent);
        let positions = hard_to_see(feature, unit, share).into_iter().map(|point| Position::of(point, unit));
        for Position { x, y } in positions.filter(|at| crop.is_none_or(|crop| crop.holds(at.x, at.y))) {
            let cluster = clusters.entry([x, y].map(|at| (at / radius).floor() as i64)).or_default();
            cluster.sum.x += x;
            cluster.sum.y += y;
            cluster.count += 1.0;
        }
    }
    clusters
}

/// Returns the centres of the markers for changes that are hard to see, the densest cluster first. A cluster gets no
/// marker of its own if its centre lies inside an earlier marker.
///
/// It returns at most `MAX_MARKERS + 1` centres. The extra one tells the caller that some markers are not drawn.
fn marker_centres(diff: &TileDiff<'_>, crop: Option<Crop>) -> Vec<Position> {
    let radius = MARKER_RADIUS * share_of_tile(crop);
    let mut centres: Vec<Position> = Vec::new();
    for Cluster { sum, count } in clusters(diff, crop).into_values().sorted_by(|a, b| b.count.total_cmp(&a.count)) {
        let centre = Position { x: (sum.x / count).round(), y: (sum.y / count).round() };
        if centres.len() <= MAX_MARKERS && centres.iter().all(|other| other.distance_to(centre) > radius) {
            centres.push(centre);
        }
    }
    centres
}

/// The part of a tile to look at for one difference, in the picture's units.
#[derive(Clone, Copy)]
pub(crate) struct Focus {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
    /// The changed vertex that is nearest to the centre.
    pub vertex: [f64; 2],
}

impl Focus {
    /// Returns the box around the vertices that moved. A feature with no such vertex is included as a whole.
    pub fn on(diff: &TileDiff<'_>, subject: DifferenceSubject) -> Self {
        let mut positions = Vec::new();
        for (layer, feature) in diff.features(subject) {
            let mut points = if feature.movement.is_some() { feature.unshared_vertices() } else { Vec::new() };
            if points.is_empty() {
                points.extend(&feature.features.latest().geometry.points);
            }
            let unit = svg::unit(layer.extent_of(feature));
            positions.extend(points.into_iter().map(|point| Position::of(point, unit)));
        }
        let range = |coordinate: fn(&Position) -> f64| {
            positions.iter().map(coordinate).minmax().into_option().unwrap_or((0.0, svg::SIDE))
        };
        let (left, right) = range(|position| position.x);
        let (top, bottom) = range(|position| position.y);
        let centre = Position { x: left.midpoint(right), y: top.midpoint(bottom) };
        let nearest = positions.into_iter().min_by(|a, b| a.distance_to(centre).total_cmp(&b.distance_to(centre)));
        let nearest = nearest.unwrap_or(centre);
        Self { left, top, right, bottom, vertex: [nearest.x, nearest.y] }
    }

    pub fn centre(self) -> [f64; 2] {
        [self.left.midpoint(self.right), self.top.midpoint(self.bottom)]
    }

    /// Returns the width or the height, whichever is larger.
    pub fn side(self) -> f64 {
        (self.right - self.left).max(self.bottom - self.top)
    }

    pub fn lies_in(self, crop: Crop) -> bool {
        crop.holds(self.left, self.top) && crop.holds(self.right, self.bottom)
    }
}

/// A picture of the differences in one tile.
pub(crate) struct Overlay {
    /// The SVG elements. The tile is 4,096 units wide, and the elements may reach into the margin around it.
    pub drawing: String,
    /// What the markers stand for.
    pub marker_meaning: &'static str,
}

impl Overlay {
    pub const SIDE: f64 = svg::SIDE + 2.0 * MARGIN;
    pub const VIEW_BOX: &str = "-256 -256 4608 4608";
    pub const PENS: [Pen; 4] = [OLD, NEW, RETAGGED, UNCHANGED];

    pub fn of(diff: &TileDiff<'_>) -> Self {
        Self::within(diff, None)
    }

    /// Draws the differences. If there is a crop, only what is visible in the crop is drawn.
    pub fn within(diff: &TileDiff<'_>, crop: Option<Crop>) -> Self {
        let frame = r##"fill="none" stroke="#666666" stroke-width="4" stroke-dasharray="24 24""##;
        let mut drawing = format!("<rect width=\"4096\" height=\"4096\" {frame}/>\n");
        // The changes of all layers are added last, so that no unchanged feature or marker covers them.
        let mut changes = String::new();
        for (index, layer) in diff.layers.iter().enumerate() {
            let extents = layer.extents();
            let crops = extents.map(|extent| Some(crop?.in_layer(extent)));
            let unchanged = layer.unchanged.iter().map(|feature| Path::new(feature, None, crops.old)).collect();
            let mut paths = LayerPaths { unchanged, ..LayerPaths::default() };
            for (feature_index, feature) in layer.features.iter().enumerate() {
                paths.add(feature, feature_index, crops);
            }
            drawing += &group(&paths.unchanged, index, extents.old, UNCHANGED);
            changes += &group(&paths.retagged, index, extents.new, RETAGGED);
            changes += &group(&paths.old, index, extents.old, OLD);
            changes += &group(&paths.new, index, extents.new, NEW);
        }
        let centres = marker_centres(diff, crop);
        let radius = (MARKER_RADIUS * share_of_tile(crop)).ceil();
        let paint = r##"fill="#f0e442" fill-opacity="0.3" stroke="#000000" stroke-width="8""##;
        for Position { x, y } in centres.iter().take(MAX_MARKERS) {
            let _ = writeln!(drawing, r#"<circle class="marker" cx="{x}" cy="{y}" r="{radius}" {paint}/>"#);
        }
        drawing += &changes;
        let marker_meaning = if centres.len() > MAX_MARKERS { "small changes (the densest)" } else { "small change" };
        Self { drawing, marker_meaning }
    }

    fn legend(&self) -> String {
        let label = |x: u32, text: &str| format!("<text x=\"{}\" y=\"4324\">{text}</text>\n", x + 88);
        let mut legend = String::new();
        for (Pen { colour, meaning, .. }, x) in Self::PENS.into_iter().zip([48, 860, 1570, 2390]) {
            let _ = writeln!(legend, r#"<rect x="{x}" y="4270" width="64" height="64" fill="{colour}"/>"#);
            legend += &label(x, meaning);
        }
        let ring = r##"<circle cx="2990" cy="4302" r="32" fill="#fbf7c6" stroke="#000000" stroke-width="8"/>"##;
        format!("{legend}{ring}\n{}", label(2962, self.marker_meaning))
    }

    /// Returns a complete SVG file with the drawing, a legend, and a sample of the differences in words.
    pub fn document(diff: &TileDiff<'_>, title: &str) -> String {
        let overlay = Self::of(diff);
        let mut describer = Describer::new(diff);
        let sample = diff.sample(MAX_EXAMPLES);
        let mut lines = sample.iter().map(|difference| describer.describe(difference).to_string()).collect_vec();
        let left_out = diff.differences().count() - sample.len();
        if left_out > 0 {
            lines.push(format!("and {} more", grouped(left_out as u64)));
        }
        let mut out = svg::open(title, 4520 + LINE_HEIGHT * lines.len() as u32, "#ffffff");
        let _ = writeln!(out, r#"<svg width="4096" height="4096" viewBox="{}">"#, Self::VIEW_BOX);
        out += &overlay.drawing;
        out += "</svg>\n<g font-family=\"sans-serif\" font-size=\"60\">\n";
        let _ = writeln!(out, r#"<text x="48" y="4200" font-size="76" font-weight="bold">{}</text>"#, xml(title));
        out += &overlay.legend();
        for (line, y) in lines.iter().zip((4470..).step_by(LINE_HEIGHT as usize)) {
            let _ = writeln!(out, r#"<text x="48" y="{y}">{}</text>"#, xml(&shorten(line, 115)));
        }
        out + "</g>\n</svg>\n"
    }
}
