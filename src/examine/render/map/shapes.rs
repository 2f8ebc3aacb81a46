//! Draws fills, lines and circles. Consecutive shapes with the same paint share one path, in which each shape has its
//! own row of text.

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::look::{Look, rounded};
use super::path::{self, PictureBox, Position};
use super::{EvaluatedFeature, PIXEL};
use crate::base::feature::GeometryType;
use crate::examine::render::lines::{self, Direction, Segment};
use crate::snapshot::canon::Hash;
use crate::snapshot::map_style::{LayerType, Painter};

/// Lines are kept within a margin around the tile, which is rounded up to a multiple of this. A road and its casing
/// then keep the same segments, and can share their path data.
const MARGIN_STEP: f64 = 16.0 * PIXEL;

/// How a feature is painted.
#[derive(Default)]
struct Brush {
    /// The SVG presentation attributes.
    attributes: String,
    sort_key: f64,
    /// How far from the geometry the paint reaches.
    reach: f64,
    /// A line is drawn once at each of these distances to its right.
    offsets: Vec<f64>,
    is_dashed: bool,
    radius: f64,
}

impl Brush {
    /// Returns the path data of one line. It is empty if the line is too short to draw.
    fn trace(&self, line: &[Position]) -> String {
        let mut data = String::new();
        for &offset in &self.offsets {
            path::trace(&mut data, &path::beside(line, offset));
        }
        data
    }

    /// The direction matters for a line that is offset to one side, because it would change sides if it were reversed.
    fn direction(&self) -> Direction {
        if self.offsets.iter().sum::<f64>() == 0.0 { Direction::Ignored } else { Direction::Matters }
    }
}

/// Combines the attributes of a shape's inside and of its outline, which is `width` wide. Returns `None` if the shape
/// has neither.
fn inside_and_outline(inside: Option<String>, outline: Option<String>, width: f64) -> Option<String> {
    let Some(outline) = outline else { return inside };
    let inside = inside.as_deref().unwrap_or(" fill=\"none\"");
    Some(format!("{inside}{outline} stroke-width=\"{width}\""))
}

/// Returns the brush of a `fill` or `fill-extrusion` layer, as `prefix` says. Patterns are not drawn.
fn fill(look: Look<'_>, prefix: &str) -> Option<Brush> {
    let named = |name: &str| format!("{prefix}-{name}");
    if look.has(&named("pattern")) {
        return None;
    }
    let inside = look.ink("fill", &named("color"), &named("opacity"));
    let outline =
        if look.is_true("fill-antialias") { look.ink("stroke", "fill-outline-color", "fill-opacity") } else { None };
    let attributes = inside_and_outline(inside, outline, PIXEL / 2.0)?;
    Some(Brush { attributes, sort_key: look.number("fill-sort-key"), ..Brush::default() })
}

/// Returns the brush of a `line` layer, or `None` if the line is invisible. Patterns are not drawn.
fn line(look: Look<'_>) -> Option<Brush> {
    let width = look.length("line-width");
    if width <= 0.0 || look.has("line-pattern") {
        return None;
    }
    let ink = look.ink("stroke", "line-color", "line-opacity")?;
    // A blur fades the edges inwards, so the line looks thinner.
    let solid_width = rounded(width - look.length("line-blur").clamp(0.0, width / 2.0));
    let mut attributes = format!(" fill=\"none\"{ink} stroke-width=\"{solid_width}\"");
    let _ = match look.text("line-join").as_str() {
        join @ ("round" | "bevel") => write!(attributes, " stroke-linejoin=\"{join}\""),
        _ => write!(attributes, " stroke-miterlimit=\"2\""),
    };
    if let cap @ ("round" | "square") = look.text("line-cap").as_str() {
        let _ = write!(attributes, " stroke-linecap=\"{cap}\"");
    }
    let dashes = look.numbers("line-dasharray");
    let is_dashed = dashes.len() > 1;
    if is_dashed {
        let dashes = dashes.iter().map(|dash| rounded(dash.max(0.0) * width)).join(" ");
        let _ = write!(attributes, " stroke-dasharray=\"{dashes}\"");
    }
    let offset = look.length("line-offset");
    let gap = look.length("line-gap-width").max(0.0);
    // A line with a gap is drawn as two lines, one on each side of the gap.
    let aside = (gap + width) / 2.0;
    let offsets = if gap > 0.0 { vec![offset - aside, offset + aside] } else { vec![offset] };
    let reach = offset.abs() + gap + width;
    Some(Brush { attributes, sort_key: look.number("line-sort-key"), reach, offsets, is_dashed, ..Brush::default() })
}

/// Returns the brush of a `circle` layer, or `None` if the circle is invisible.
fn circle(look: Look<'_>) -> Option<Brush> {
    let width = look.length("circle-stroke-width");
    let inside = look.ink("fill", "circle-color", "circle-opacity");
    let outline = if width > 0.0 { look.ink("stroke", "circle-stroke-color", "circle-stroke-opacity") } else { None };
    // MapLibre draws the stroke outside the radius, but SVG centres the stroke on the radius.
    let radius = rounded(look.length("circle-radius") + if outline.is_some() { width / 2.0 } else { 0.0 });
    let attributes = inside_and_outline(inside, outline, width)?;
    let sort_key = look.number("circle-sort-key");
    (radius > 0.0).then(|| Brush { attributes, sort_key, reach: radius + width, radius, ..Brush::default() })
}

/// One feature as one style layer draws it.
struct Shape {
    brush: Brush,
    /// For a fill, the area of the largest bounding box of its rings. It is 0 for lines and circles.
    area: f64,
    /// The path data of a fill, of each circle, or of each line that is not joined with others.
    rows: Vec<String>,
    /// The pieces of solid lines, which are still to be joined with those of other features.
    segments: Vec<Segment>,
    extent: u32,
}

impl Shape {
    /// Returns `None` if no part of the feature is visible in the tile.
    fn of(painter: &Painter, subject: &EvaluatedFeature<'_>) -> Option<Self> {
        let look = Look { painter, context: &subject.context };
        let (prefix, mut brush) = match painter.layer_type {
            LayerType::Line => ("line", line(look)?),
            LayerType::Circle => ("circle", circle(look)?),
            LayerType::FillExtrusion => ("fill-extrusion", fill(look, "fill-extrusion")?),
            _ => ("fill", fill(look, "fill")?),
        };
        let [right, down] = look.pair(&format!("{prefix}-translate")).map(|pixels| rounded(pixels * PIXEL));
        if [right, down] != [0.0; 2] {
            let _ = write!(brush.attributes, " transform=\"translate({right} {down})\"");
        }
        brush.reach += right.abs() + down.abs();
        let view = PictureBox::TILE.grown(brush.reach);
        let mut shape = Self { brush, area: 0.0, rows: Vec::new(), segments: Vec::new(), extent: subject.layer.extent };
        // Dashes start again with each piece of a line, so it matters where a dashed line was cut.
        let is_solid_line = painter.layer_type == LayerType::Line && !shape.brush.is_dashed;
        if is_solid_line && subject.feature.kind == GeometryType::LINE {
            let margin = (shape.brush.reach / MARGIN_STEP).ceil() * MARGIN_STEP;
            shape.segments = path::segments(subject, PictureBox::TILE.grown(margin));
        } else {
            let mut parts = path::parts(subject);
            parts.retain(|part| view.meets(PictureBox::of(part)));
            shape.add_rows(painter.layer_type, &parts);
        }
        (!shape.rows.is_empty() || !shape.segments.is_empty()).then_some(shape)
    }

    fn add_rows(&mut self, layer_type: LayerType, parts: &[Vec<Position>]) {
        match layer_type {
            LayerType::Line => self.rows.extend(parts.iter().map(|line| self.brush.trace(line))),
            LayerType::Circle => {
                self.rows.extend(parts.iter().flatten().map(|&centre| path::circle(centre, self.brush.radius)));
            }
            _ => {
                let mut data = String::new();
                for ring in parts {
                    self.area = PictureBox::of(ring).area().max(self.area);
                    path::trace(&mut data, ring);
                }
                self.rows.push(data);
            }
        }
        self.rows.retain(|row| !row.is_empty());
    }
}

/// Returns the path data of shapes that have the same attributes, in sorted rows. Solid lines are joined first.
fn path_data(shapes: &[Shape]) -> String {
    let mut rows = shapes.iter().flat_map(|shape| shape.rows.iter().cloned()).collect_vec();
    // Lines can be joined only if their coordinates have the same scale, and they are drawn at the same offsets.
    let joinable = shapes.iter().into_group_map_by(|shape| {
        let offsets = shape.brush.offsets.iter().map(|offset| offset.to_bits()).collect_vec();
        (shape.extent, offsets)
    });
    for group in joinable.into_values() {
        let Shape { brush, extent, .. } = group[0];
        let segments = group.iter().flat_map(|shape| &shape.segments).copied().collect();
        let reach = group.iter().map(|shape| shape.brush.reach).fold(0.0, f64::max);
        for line in lines::joined(segments, brush.direction()) {
            let positions = path::scaled(&line, *extent);
            if PictureBox::TILE.grown(reach).meets(PictureBox::of(&positions)) {
                rows.push(brush.trace(&positions));
            }
        }
    }
    rows.iter().filter(|row| !row.is_empty()).sorted().join("\n")
}

/// Draws shapes and remembers their path data for reuse. Styles often draw the same geometry twice, for example as a
/// road and its casing, or as a roof and its shadow.
#[derive(Default)]
pub(super) struct Shapes {
    /// The element id of each path that has been written, by its path data.
    ids: FxHashMap<String, String>,
}

impl Shapes {
    /// Returns the SVG elements for the features that one style layer draws.
    pub fn paint(&mut self, painter: &Painter, subjects: &[&EvaluatedFeature<'_>]) -> String {
        let mut shapes = subjects.iter().filter_map(|subject| Shape::of(painter, subject)).collect_vec();
        if !subjects.iter().any(|subject| subject.layer.ordered) {
            // The hash ignores the stored order, and the canonical order depends on attributes that are not drawn. So
            // the shapes are sorted by what is visible, with small shapes on top.
            shapes.sort_by(|a, b| {
                let by_area = b.area.total_cmp(&a.area);
                by_area.then_with(|| a.brush.attributes.cmp(&b.brush.attributes)).then_with(|| a.rows.cmp(&b.rows))
            });
        }
        shapes.sort_by(|a, b| a.brush.sort_key.total_cmp(&b.brush.sort_key));
        let mut elements = String::new();
        let mut runs_by_paint = FxHashMap::<&str, u64>::default();
        for run in shapes.chunk_by(|a, b| a.brush.attributes == b.brush.attributes) {
            let attributes = &run[0].brush.attributes;
            let data = path_data(run);
            if data.is_empty() {
                continue;
            }
            if let Some(id) = self.ids.get(&data) {
                let _ = writeln!(elements, "<use href=\"#{id}\"{attributes}/>");
                continue;
            }
            // The id does not depend on the geometry, so that one new feature adds only one line to a diff of the file.
            let number = runs_by_paint.entry(attributes).and_modify(|runs| *runs += 1).or_default();
            let name = format!("{}\n{attributes}\n{number}", painter.id);
            let id = format!("p{:x}", Hash::of(name.as_bytes()).mark().0);
            let _ = writeln!(elements, "<g{attributes}><path id=\"{id}\" d=\"\n{data}\n\"/></g>");
            self.ids.insert(data, id);
        }
        elements
    }
}
