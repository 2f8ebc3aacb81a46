//! Draws labels as SVG text. Labels are placed one after another, and a label is dropped if its place is already taken.
//! No font is read, so the widths of labels are estimates.

use std::cmp::Reverse;
use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::look::{Look, rounded};
use super::path::{self, PictureBox, Position, direction, distance};
use super::{EvaluatedFeature, SIDE};
use crate::base::feature::GeometryType;
use crate::base::support::text::xml;
use crate::examine::render::lines::{self, Direction, Segment};
use crate::snapshot::map_style::Painter;

/// The distance from the middle of a row of text down to its baseline, in ems.
const BASELINE: f64 = 0.35;
/// How much wider than the estimate the viewer's font may be.
const WIDEST_FONT: f64 = 1.1;
/// Text is drawn straight, so it needs a nearly straight part of a line. The distance between the two ends of that part
/// must be at least this fraction of its length.
const STRAIGHTNESS: f64 = 0.96;
/// The positions along a line at which its label is tried, in order, as fractions of the line.
const SHARES_OF_LINE: [f64; 9] = [0.5, 0.375, 0.625, 0.25, 0.75, 0.125, 0.875, 0.0, 1.0];

/// Estimates the width of a letter in an ordinary sans-serif font.
fn width_in_ems(letter: char) -> f64 {
    match letter {
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | '\'' => 0.28,
        'f' | 'r' | 't' | '-' => 0.38,
        'm' | 'w' | 'M' | 'W' => 0.88,
        'A'..='Z' => 0.68,
        '\u{2e80}'.. => 1.0,
        _ => 0.58,
    }
}

/// The label of one feature, or of several lines that were joined, before it is placed.
struct DrawnLabel<'a> {
    look: Look<'a>,
    text: String,
    /// The SVG presentation attributes of the text.
    attributes: String,
    /// The font size, in picture units.
    size: f64,
    letter_spacing: f64,
    sort_key: f64,
    follows_line: bool,
    /// The lines that the label follows. If it follows no line, each part is a single position.
    parts: Vec<Vec<Position>>,
}

/// A label's SVG element, and the space that it takes.
struct Placement {
    element: String,
    centre: Position,
    boxes: Vec<PictureBox>,
}

fn length(line: &[Position]) -> f64 {
    line.windows(2).map(|pair| distance(pair[0], pair[1])).sum()
}

/// Returns the position that is `remaining` units along a line, or the end of the line if it is shorter than that.
fn position_along(line: &[Position], mut remaining: f64) -> Position {
    for pair in line.windows(2) {
        let step = distance(pair[0], pair[1]);
        if remaining <= step {
            return [0, 1].map(|axis| pair[0][axis] + (pair[1][axis] - pair[0][axis]) * remaining / step);
        }
        remaining -= step;
    }
    line[line.len() - 1]
}

/// Returns the SVG presentation attributes of a label's text, or `None` if the text is transparent.
fn text_attributes(look: Look<'_>, size: f64, letter_spacing: f64) -> Option<String> {
    let ink = look.ink("fill", "text-color", "text-opacity")?;
    let mut attributes = format!(" font-size=\"{size}\"{ink}");
    let font = look.text("text-font").to_lowercase();
    if font.contains("bold") {
        attributes += r#" font-weight="bold""#;
    }
    if font.contains("italic") {
        attributes += r#" font-style="italic""#;
    }
    if letter_spacing != 0.0 {
        let _ = write!(attributes, r#" letter-spacing="{letter_spacing}""#);
    }
    // The halo is limited to an eighth of the text size, because MapLibre's glyphs have no room for a wider one.
    let halo_width = rounded(2.0 * look.length("text-halo-width").min(size / 8.0));
    if halo_width > 0.0
        && let Some(halo) = look.ink("stroke", "text-halo-color", "text-opacity")
    {
        let _ = write!(attributes, r#"{halo} stroke-width="{halo_width}" stroke-linejoin="round""#);
        attributes += r#" paint-order="stroke""#;
    }
    Some(attributes)
}

/// Returns which way a `text-anchor` moves the centre of a label from its point, as -1, 0 or 1 on each axis. For
/// example, `left` puts the left end of the text at the point, so the centre moves to the right.
fn anchor_direction(anchor: &str) -> [f64; 2] {
    [("left", "right"), ("top", "bottom")]
        .map(|(near, far)| f64::from(i8::from(anchor.contains(near)) - i8::from(anchor.contains(far))))
}

impl<'a> DrawnLabel<'a> {
    /// Returns `None` if the feature has no visible text. The label has no position until [`DrawnLabel::set_parts`] is
    /// called.
    fn of(painter: &'a Painter, subject: &'a EvaluatedFeature<'_>) -> Option<Self> {
        let look = Look { painter, context: &subject.context };
        let text = look.text("text-field");
        let text = match look.text("text-transform").as_str() {
            "uppercase" => text.trim().to_uppercase(),
            "lowercase" => text.trim().to_lowercase(),
            _ => text.trim().to_owned(),
        };
        let size = look.length("text-size");
        if size <= 0.0 || text.is_empty() {
            return None;
        }
        let letter_spacing = rounded(look.number("text-letter-spacing") * size);
        let attributes = text_attributes(look, size, letter_spacing)?;

        let follows_line =
            look.text("symbol-placement") != "point" && look.text("text-rotation-alignment") != "viewport";
        let sort_key = look.number("symbol-sort-key");
        Some(Self { look, text, attributes, size, letter_spacing, sort_key, follows_line, parts: Vec::new() })
    }

    /// Finds where the label may go, given the points, lines or rings that it names.
    fn set_parts(&mut self, mut parts: Vec<Vec<Position>>, kind: GeometryType) {
        parts.retain(|part| !part.is_empty());
        let is_on_line = self.look.text("symbol-placement") != "point";
        if kind == GeometryType::POLYGON && !is_on_line {
            let largest = parts.iter().map(|ring| PictureBox::of(ring)).max_by(|a, b| a.area().total_cmp(&b.area()));
            parts = largest.into_iter().map(|bounds| vec![bounds.centre()]).collect();
        } else if !self.follows_line {
            let share = if is_on_line { 0.5 } else { 0.0 };
            parts = parts.iter().map(|part| vec![position_along(part, share * length(part))]).collect();
        }
        self.parts = parts;
    }

    fn width(&self, text: &str) -> f64 {
        text.chars().map(|letter| width_in_ems(letter) * self.size + self.letter_spacing).sum()
    }

    /// Breaks the text at spaces and after hyphens, into rows of about equal width.
    fn rows(&self) -> Vec<String> {
        let max_width = self.look.number("text-max-width").max(1.0) * self.size;
        let mut rows = Vec::new();
        for paragraph in self.text.lines() {
            let even_width = self.width(paragraph) / (self.width(paragraph) / max_width).ceil();
            let mut row = String::new();
            for word in paragraph.split_inclusive([' ', '-']) {
                if !row.is_empty() && self.width(&row) + self.width(word) / 2.0 > even_width {
                    rows.push(row.trim().to_owned());
                    row.clear();
                }
                row += word;
            }
            rows.push(row.trim().to_owned());
        }
        rows
    }

    /// Places the label at a point, and moves it inwards if the edge of the picture would cut it. Returns `None` if the
    /// point is outside the tile.
    fn at_point(&self, point: Position) -> Option<Placement> {
        if !PictureBox::TILE.contains(PictureBox::of(&[point])) {
            return None;
        }
        let rows = self.rows();
        let row_height = self.look.number("text-line-height") * self.size;
        let width = rows.iter().map(|row| self.width(row)).fold(0.0, f64::max);
        let half = [width / 2.0, row_height * rows.len() as f64 / 2.0];
        let sides = anchor_direction(&self.look.text("text-anchor"));
        let offset = self.look.pair("text-offset");
        let centre = [0, 1].map(|axis| {
            let wanted = point[axis] + offset[axis] * self.size + sides[axis] * half[axis];
            let margin = half[axis] * WIDEST_FONT;
            wanted.max(margin).min(SIDE - margin)
        });
        let corners = [-1.0, 1.0].map(|sign| [0, 1].map(|axis| centre[axis] + sign * half[axis]));
        let mut element = format!("<text text-anchor=\"middle\"{}>", self.attributes);
        for (index, row) in rows.iter().enumerate() {
            let baseline = corners[0][1] + (index as f64 + 0.5) * row_height + BASELINE * self.size;
            let [x, y] = [centre[0], baseline].map(|along| along.round() as i64);
            let _ = write!(element, "<tspan x=\"{x}\" y=\"{y}\">{}</tspan>", xml(row));
        }
        Some(Placement { element: element + "</text>\n", centre, boxes: vec![PictureBox::of(&corners)] })
    }

    /// Places the label straight and upright on a line. `share` runs from 0 at the start of the line to 1 at its end.
    /// Returns `None` if the line is too short or too curved there, or if the label would leave the tile.
    fn on_line(&self, line: &[Position], share: f64) -> Option<Placement> {
        let width = self.width(&self.text);
        let slack = length(line) - width;
        if slack < 0.0 || width <= 0.0 {
            return None;
        }
        let [start, middle, end] = [0.0, 0.5, 1.0].map(|part| position_along(line, share * slack + part * width));
        if distance(start, end) < STRAIGHTNESS * width {
            return None;
        }
        // The text always reads from left to right, whichever way the line runs.
        let [cosine, sine] = if start[0] < end[0] { direction(start, end) } else { direction(end, start) };
        let centre = [0, 1].map(|axis| (start[axis] + 2.0 * middle[axis] + end[axis]) / 4.0);
        let letters = self.text.chars().count();
        // One box around slanted text would take far too much room, so each letter has its own.
        let letter_box = |index: usize| {
            let along = ((index as f64 + 0.5) / letters as f64 - 0.5) * width;
            PictureBox::of(&[[centre[0] + cosine * along, centre[1] + sine * along]]).grown(self.size / 2.0)
        };
        let boxes = (0..letters).map(letter_box).collect_vec();
        let [x, y] = centre.map(|along| along.round() as i64);
        let baseline = ((BASELINE + self.look.pair("text-offset")[1]) * self.size).round() as i64;
        let turn = [cosine, sine, -sine, cosine].map(rounded).iter().join(" ");
        let element = format!(
            "<text text-anchor=\"middle\"{} transform=\"matrix({turn} {x} {y})\" y=\"{baseline}\">{}</text>\n",
            self.attributes,
            xml(&self.text.replace('\n', " "))
        );
        boxes.iter().all(|letter| PictureBox::TILE.contains(*letter)).then_some(Placement { element, centre, boxes })
    }
}

/// Lines are joined under one label if all of these fields are equal.
#[derive(PartialEq, Eq, Hash)]
struct LineName {
    text: String,
    attributes: String,
    sort_key_bits: u64,
    extent: u32,
}

/// The lines that share a label.
struct NamedLines {
    /// The label's index in the list of labels.
    label: usize,
    segments: Vec<Segment>,
}

/// Makes the labels of a style layer, in the order of their features.
///
/// MapLibre joins lines that have the same text before it places labels along them, and so does this function. Labels
/// at the start or the centre of a line are not joined, so they depend on how the lines were cut.
fn labels_of<'a>(painter: &'a Painter, subjects: &[&'a EvaluatedFeature<'_>]) -> Vec<DrawnLabel<'a>> {
    let mut labels = Vec::new();
    let mut by_name = FxHashMap::<LineName, NamedLines>::default();
    for subject in subjects {
        let Some(mut label) = DrawnLabel::of(painter, subject) else { continue };
        if subject.feature.kind != GeometryType::LINE || label.look.text("symbol-placement") != "line" {
            label.set_parts(path::parts(subject), subject.feature.kind);
            labels.push(label);
            continue;
        }
        let name = LineName {
            text: label.text.clone(),
            attributes: label.attributes.clone(),
            sort_key_bits: label.sort_key.to_bits(),
            extent: subject.layer.extent,
        };
        let named = by_name.entry(name).or_insert(NamedLines { label: labels.len(), segments: Vec::new() });
        named.segments.extend(path::segments(subject, PictureBox::TILE));
        // Only the first line with this name adds a label. The later ones add only their segments.
        if named.label == labels.len() {
            labels.push(label);
        }
    }
    for (name, named) in by_name {
        let joined = lines::joined(named.segments, Direction::Ignored);
        let mut parts = joined.iter().map(|line| path::scaled(line, name.extent)).collect_vec();
        parts.sort_by_cached_key(|line| Reverse(length(line) as i64));
        labels[named.label].set_parts(parts, GeometryType::LINE);
    }
    labels
}

/// The labels that have been placed so far.
#[derive(Default)]
pub(super) struct PlacedLabels {
    taken: Vec<PictureBox>,
    /// The centres of the labels on lines, by text. They keep a street with many pieces from being labelled on each.
    centres: FxHashMap<String, Vec<Position>>,
}

impl PlacedLabels {
    /// Places the labels of one style layer where there is still room, and returns their SVG elements.
    pub fn lay_out(&mut self, painter: &Painter, subjects: &[&EvaluatedFeature<'_>]) -> String {
        let mut labels = labels_of(painter, subjects);
        if !subjects.iter().any(|subject| subject.layer.ordered) {
            // The order may depend only on what is drawn. Large text comes first, and then long lines.
            labels.sort_by_cached_key(|label| {
                let span: f64 = label.parts.iter().map(|part| length(part)).sum();
                let positions = label.parts.concat().into_iter().flatten().map(|along| along as i64).collect_vec();
                (-label.size as i64, -span as i64, label.text.clone(), positions, label.attributes.clone())
            });
        }
        labels.sort_by(|a, b| a.sort_key.total_cmp(&b.sort_key));
        let mut elements = String::new();
        for label in &labels {
            for part in &label.parts {
                let Some(placement) = self.find_room(label, part) else { continue };
                elements += &placement.element;
                if !label.look.is_true("text-ignore-placement") {
                    self.taken.extend(placement.boxes);
                }
                if label.look.text("symbol-placement") != "point" {
                    self.centres.entry(label.text.clone()).or_default().push(placement.centre);
                }
            }
        }
        elements
    }

    /// Returns the first placement of the label on one of its parts for which there is still room.
    fn find_room(&self, label: &DrawnLabel<'_>, part: &[Position]) -> Option<Placement> {
        if label.follows_line {
            let mut tried = SHARES_OF_LINE.iter().filter_map(|&share| label.on_line(part, share));
            tried.find(|placement| self.is_free(label, placement))
        } else {
            label.at_point(part[0]).filter(|placement| self.is_free(label, placement))
        }
    }

    /// Whether a placement is far enough from the labels with the same text, and overlaps no label unless it may.
    fn is_free(&self, label: &DrawnLabel<'_>, placement: &Placement) -> bool {
        let look = label.look;
        let spacing = if look.text("symbol-placement") == "point" { 0.0 } else { look.length("symbol-spacing") / 2.0 };
        let mut namesakes = self.centres.get(&label.text).into_iter().flatten();
        if namesakes.any(|&centre| distance(centre, placement.centre) < spacing) {
            return false;
        }
        let padding = look.length("text-padding");
        let collides = |wanted: &PictureBox| self.taken.iter().any(|taken| taken.meets(wanted.grown(padding)));
        look.is_true("text-allow-overlap") || !placement.boxes.iter().any(collides)
    }
}
