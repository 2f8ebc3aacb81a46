//! Fills, lines and circles. Neighbours that are painted alike share a path, with a feature on each line.

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::look::{Look, rounded};
use super::path::{self, Bounds};
use super::{PIXEL, Subject};
use crate::snapshot::canon::Hash;
use crate::snapshot::map_style::{LayerType, Painter};

/// How a feature is painted.
#[derive(Default)]
struct Brush {
    attributes: String,
    sort_key: f64,
    /// How far from the geometry the paint reaches.
    reach: f64,
    /// A line is drawn once at each of these distances to its right.
    offsets: Vec<f64>,
    radius: f64,
}

/// The attributes of a shape that has an inside, an outline of this width, or both. `None` if it has neither.
fn inside_and_outline(inside: Option<String>, outline: Option<String>, width: f64) -> Option<String> {
    let Some(outline) = outline else { return inside };
    let inside = inside.as_deref().unwrap_or(" fill=\"none\"");
    Some(format!("{inside}{outline} stroke-width=\"{width}\""))
}

fn fill(look: Look<'_>, prefix: &str) -> Option<Brush> {
    let named = |name: &str| format!("{prefix}-{name}");
    if look.has(&named("pattern")) {
        return None;
    }
    let inside = look.ink("fill", &named("color"), &named("opacity"));
    let outline = look.ink("stroke", "fill-outline-color", "fill-opacity").filter(|_| look.is_true("fill-antialias"));
    let attributes = inside_and_outline(inside, outline, PIXEL / 2.0)?;
    Some(Brush { attributes, sort_key: look.number("fill-sort-key"), ..Brush::default() })
}

fn line(look: Look<'_>) -> Option<Brush> {
    let width = look.length("line-width");
    let ink = look.ink("stroke", "line-color", "line-opacity").filter(|_| width > 0.0 && !look.has("line-pattern"))?;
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
    if dashes.len() > 1 {
        let dashes = dashes.iter().map(|dash| rounded(dash.max(0.0) * width)).join(" ");
        let _ = write!(attributes, " stroke-dasharray=\"{dashes}\"");
    }
    let offset = look.length("line-offset");
    let gap = look.length("line-gap-width").max(0.0);
    let aside = (gap + width) / 2.0;
    let offsets = if gap > 0.0 { vec![offset - aside, offset + aside] } else { vec![offset] };
    let reach = offset.abs() + gap + width;
    Some(Brush { attributes, sort_key: look.number("line-sort-key"), reach, offsets, ..Brush::default() })
}

fn circle(look: Look<'_>) -> Option<Brush> {
    let width = look.length("circle-stroke-width");
    let inside = look.ink("fill", "circle-color", "circle-opacity");
    let outline = look.ink("stroke", "circle-stroke-color", "circle-stroke-opacity").filter(|_| width > 0.0);
    // MapLibre's stroke lies outside the radius, and SVG's astride it.
    let radius = rounded(look.length("circle-radius") + if outline.is_some() { width / 2.0 } else { 0.0 });
    let attributes = inside_and_outline(inside, outline, width)?;
    let sort_key = look.number("circle-sort-key");
    (radius > 0.0).then(|| Brush { attributes, sort_key, reach: radius + width, radius, ..Brush::default() })
}

struct Shape {
    brush: Brush,
    /// Of the bounds of a fill.
    area: f64,
    data: String,
}

impl Shape {
    /// `None` if nothing of it shows in the tile.
    fn of(painter: &Painter, subject: &Subject<'_>) -> Option<Self> {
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
        let view = Bounds::TILE.grown(brush.reach + right.abs() + down.abs());
        let mut data = String::new();
        let mut area = 0.0;
        for part in path::parts(subject).iter().filter(|part| view.meets(Bounds::of(part))) {
            match painter.layer_type {
                LayerType::Line => brush.offsets.iter().for_each(|&by| path::trace(&mut data, &path::beside(part, by))),
                LayerType::Circle => data.extend(part.iter().map(|&centre| path::circle(centre, brush.radius))),
                _ => {
                    area = Bounds::of(part).area().max(area);
                    path::trace(&mut data, part);
                }
            }
        }
        (!data.is_empty()).then_some(Self { brush, area, data })
    }
}

/// Remembers path data, since styles draw much twice: a road and its casing, a roof and its shadow.
#[derive(Default)]
pub(super) struct Shapes {
    ids: FxHashMap<String, String>,
}

impl Shapes {
    pub fn paint(&mut self, painter: &Painter, subjects: &[&Subject<'_>]) -> String {
        let mut shapes = subjects.iter().filter_map(|subject| Shape::of(painter, subject)).collect_vec();
        if !subjects.iter().any(|subject| subject.layer.ordered) {
            // Wire order is absorbed, and canonical order depends on what is not drawn. Small things go on top.
            shapes.sort_by(|a, b| {
                let by_area = b.area.total_cmp(&a.area);
                by_area.then_with(|| a.brush.attributes.cmp(&b.brush.attributes)).then_with(|| a.data.cmp(&b.data))
            });
        }
        shapes.sort_by(|a, b| a.brush.sort_key.total_cmp(&b.brush.sort_key));
        let mut elements = String::new();
        let mut runs_by_paint = FxHashMap::<&str, u64>::default();
        for run in shapes.chunk_by(|a, b| a.brush.attributes == b.brush.attributes) {
            let attributes = &run[0].brush.attributes;
            let data = run.iter().map(|shape| &shape.data).sorted().join("\n");
            if let Some(id) = self.ids.get(&data) {
                let _ = writeln!(elements, "<use href=\"#{id}\"{attributes}/>");
                continue;
            }
            // The id does not depend on the geometry, so that one new feature is one new line.
            let number = runs_by_paint.entry(attributes).and_modify(|runs| *runs += 1).or_default();
            let name = format!("{}\n{attributes}\n{number}", painter.id);
            let id = format!("p{:x}", Hash::of(name.as_bytes()).mark().0);
            let _ = writeln!(elements, "<g{attributes}><path id=\"{id}\" d=\"\n{data}\n\"/></g>");
            self.ids.insert(data, id);
        }
        elements
    }
}
