//! Draws both sides of a changed tile in one picture.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::TileDiff;
use super::edit::FeatureChange;
use super::tile_diff::LayerDiff;
use crate::canon::Feature;
use crate::feature::rings::bounds;
use crate::feature::{GeometryType, Point};
use crate::render::svg::{self, Outline};
use crate::support::text::{grouped, shorten, xml};

struct Pen {
    class: &'static str,
    colour: &'static str,
    width: f64,
}

// From Okabe and Ito's palette, which stays apart for colour-blind readers.
// The old side is wider, so it still shows where the new one lies on top of it.
const OLD: Pen = Pen { class: "old", colour: "#d55e00", width: 14.0 };
const NEW: Pen = Pen { class: "new", colour: "#0072b2", width: 6.0 };
const RETAGGED: Pen = Pen { class: "retagged", colour: "#009e73", width: 9.0 };
const UNCHANGED: Pen = Pen { class: "unchanged", colour: "#b4b4b4", width: 3.0 };

/// Tiles hold geometry past their edges, and it changes too.
const MARGIN: f64 = 256.0;
/// A move or a feature smaller than this, in picture units, gets a marker.
const HARD_TO_SEE: f64 = 64.0;
const MARKER_RADIUS: f64 = 110.0;
const MAX_MARKERS: usize = 60;
const MAX_NOTES: usize = 12;
const LINE_HEIGHT: u32 = 84;

/// A feature, and the path data to draw for it.
type Mark<'a> = (&'a Feature<'a>, String);

fn whole<'a>(feature: &'a Feature<'a>) -> Mark<'a> {
    (feature, Outline::of(feature).data)
}

/// An edit's old side, its new side, and the points, lines or rings that a moved feature kept.
fn marks<'a>(edit: &FeatureChange<'a>) -> [Option<Mark<'a>>; 3] {
    let sides = [edit.old, edit.new].map(|side| side.map(whole));
    if let [Some((old, before)), Some((new, after))] = &sides {
        let [a, b] = [before, after].map(|data| data.split('M').skip(1).collect::<FxHashSet<&str>>());
        let pick = |data: &str, shared: bool| {
            data.split('M')
                .skip(1)
                .filter(|part| (a.contains(part) && b.contains(part)) == shared)
                .flat_map(|part| ["M", part])
                .collect()
        };
        if a != b && old.kind == new.kind && old.attributes == new.attributes {
            return [(*old, pick(before, false)), (*new, pick(after, false)), (*old, pick(before, true))].map(Some);
        }
    }
    let [old, new] = sides;
    [old, new, None]
}

fn group<'a>(marks: impl Iterator<Item = Mark<'a>>, extent: u32, Pen { class, colour, width }: Pen) -> String {
    let titled = class != UNCHANGED.class;
    let unit = svg::unit(extent);
    let opacity = if titled { 0.14 } else { 0.08 };
    let path = |(feature, data): Mark<'_>| {
        let paint = match feature.kind {
            GeometryType::POLYGON => String::new(),
            GeometryType::POINT => format!(" class=\"dot\" stroke-width=\"{}\"", 4.0 * width * unit),
            _ => " fill=\"none\"".into(),
        };
        let end = if titled { format!("><title>{}</title></path>", xml(&svg::caption(feature))) } else { "/>".into() };
        format!("<path{paint} d=\"{data}\"{end}\n")
    };
    let paint =
        format!("fill=\"{colour}\" fill-opacity=\"{opacity}\" stroke=\"{colour}\" stroke-width=\"{}\"", width * unit);
    match marks.filter(|(_, data)| !data.is_empty()).map(path).collect::<String>() {
        paths if paths.is_empty() => paths,
        paths => format!("<g class=\"{class}\"{} {paint}>\n{paths}</g>\n", svg::scale(extent)),
    }
}

/// Where an edit needs pointing out, in its layer's units.
fn spots(edit: &FeatureChange<'_>, unit: f64) -> Vec<Point> {
    let Some(feature) = edit.new.or(edit.old) else { return Vec::new() };
    if let (Some(old), Some(movement)) = (edit.old, edit.movement)
        && (movement.displacement as f64) < HARD_TO_SEE * unit
    {
        let [a, b] = [old, feature].map(|side| side.geometry.points.iter().copied().collect::<FxHashSet<Point>>());
        let moved: Vec<Point> = a.symmetric_difference(&b).copied().sorted_unstable().collect();
        return if moved.is_empty() { feature.geometry.points.iter().take(1).copied().collect() } else { moved };
    }
    let [low, high] = bounds(&feature.geometry.points);
    let is_small = [0, 1].iter().all(|&axis| ((high[axis] - low[axis]) as f64) < HARD_TO_SEE * unit);
    let is_outside = [0, 1].iter().any(|&axis| high[axis] < 0 || low[axis] as f64 > svg::SIDE * unit);
    if feature.kind == GeometryType::POINT {
        feature.geometry.points.clone()
    } else {
        Vec::from_iter((is_small || is_outside).then_some([0, 1].map(|axis| low[axis].midpoint(high[axis]))))
    }
}

/// Centres that cover every spot, or the densest of them if that takes too many. Also says whether it did.
fn markers(diff: &TileDiff<'_>) -> (Vec<[f64; 2]>, bool) {
    let mut squares: BTreeMap<[i64; 2], ([f64; 2], f64)> = BTreeMap::new();
    for (layer, edit) in diff.layers.iter().flat_map(|layer| layer.edits.iter().map(move |edit| (layer, edit))) {
        let unit = svg::unit(extent(layer, usize::from(edit.new.is_some())));
        for spot in spots(edit, unit)
            .into_iter()
            .map(|spot| spot.map(|at| (at as f64 / unit).clamp(-MARGIN, svg::SIDE + MARGIN)))
        {
            let (sum, count) = squares.entry(spot.map(|at| (at / MARKER_RADIUS).floor() as i64)).or_default();
            *sum = [sum[0] + spot[0], sum[1] + spot[1]];
            *count = *count + 1.0;
        }
    }
    let mut centres: Vec<[f64; 2]> = Vec::new();
    for centre in squares
        .into_values()
        .sorted_by(|a, b| b.1.total_cmp(&a.1))
        .map(|(sum, count)| sum.map(|at| (at / count).round()))
    {
        if centres.iter().all(|other| (other[0] - centre[0]).hypot(other[1] - centre[1]) > MARKER_RADIUS) {
            if centres.len() == MAX_MARKERS {
                return (centres, true);
            }
            centres.push(centre);
        }
    }
    (centres, false)
}

fn extent(layer: &LayerDiff<'_>, side: usize) -> u32 {
    layer.sides[side].map_or(0, |layer| layer.extent)
}

pub(crate) struct Overlay {
    /// Elements in the tile's 4,096 units, reaching into the margin.
    pub drawing: String,
    pub markers: usize,
    pub markers_left_out: bool,
}

impl Overlay {
    pub const VIEW_BOX: &str = "-256 -256 4608 4608";
    pub const LEGEND: [(&str, &str); 4] = [
        (OLD.colour, "removed, or before"),
        (NEW.colour, "added, or after"),
        (RETAGGED.colour, "attributes changed"),
        (UNCHANGED.colour, "unchanged"),
    ];

    pub fn of(diff: &TileDiff<'_>) -> Self {
        let mut drawing = "<rect width=\"4096\" height=\"4096\" fill=\"none\" stroke=\"#666666\" stroke-width=\"4\" stroke-dasharray=\"24 24\"/>\n".to_owned();
        let only_retagged =
            |edit: &&FeatureChange<'_>| edit.old.is_some() && edit.new.is_some() && edit.movement.is_none();
        let mut changes = String::new();
        for layer in &diff.layers {
            let (retagged, others): (Vec<&FeatureChange<'_>>, Vec<&FeatureChange<'_>>) =
                layer.edits.iter().partition(only_retagged);
            let (old, new, kept): (Vec<_>, Vec<_>, Vec<_>) =
                others.into_iter().map(|edit| marks(edit).into()).collect();
            let unchanged = layer.unchanged.iter().copied().map(whole).chain(kept.into_iter().flatten());
            drawing += &group(unchanged, extent(layer, 0), UNCHANGED);
            changes += &group(retagged.into_iter().filter_map(|edit| edit.new).map(whole), extent(layer, 1), RETAGGED);
            changes += &group(old.into_iter().flatten(), extent(layer, 0), OLD);
            changes += &group(new.into_iter().flatten(), extent(layer, 1), NEW);
        }
        let (centres, markers_left_out) = markers(diff);
        let paint = "fill=\"#f0e442\" fill-opacity=\"0.3\" stroke=\"#000000\" stroke-width=\"8\"";
        for [x, y] in &centres {
            drawing += &format!("<circle class=\"marker\" cx=\"{x}\" cy=\"{y}\" r=\"{MARKER_RADIUS}\" {paint}/>\n");
        }
        drawing += &changes;
        Self { drawing, markers: centres.len(), markers_left_out }
    }

    /// A file that stands alone: the drawing, a legend, and the first differences in words.
    pub fn document(diff: &TileDiff<'_>, title: &str) -> String {
        let overlay = Self::of(diff);
        let mut notes = diff.notes();
        let mut lines: Vec<String> = notes.by_ref().take(MAX_NOTES).map(|note| note.to_string()).collect();
        lines.extend(
            Some(notes.count() as u64).filter(|&more| more > 0).map(|more| format!("and {} more", grouped(more))),
        );
        let mut out = svg::open(title, 4520 + LINE_HEIGHT * lines.len() as u32, "#ffffff");
        out += &format!(
            "<svg width=\"4096\" height=\"4096\" viewBox=\"{}\">\n{}</svg>\n",
            Self::VIEW_BOX,
            overlay.drawing
        );
        out += &format!(
            "<g font-family=\"sans-serif\" font-size=\"60\">\n<text x=\"48\" y=\"4200\" font-size=\"76\" font-weight=\"bold\">{}</text>\n",
            xml(title)
        );
        for ((colour, meaning), x) in Self::LEGEND.into_iter().zip([48, 860, 1570, 2390]) {
            out += &format!(
                "<rect x=\"{x}\" y=\"4270\" width=\"64\" height=\"64\" fill=\"{colour}\"/>\n<text x=\"{}\" y=\"4324\">{meaning}</text>\n",
                x + 88
            );
        }
        let meaning = if overlay.markers_left_out { "small changes (the densest)" } else { "small change" };
        out += &format!(
            "<circle cx=\"2990\" cy=\"4302\" r=\"32\" fill=\"#fbf7c6\" stroke=\"#000000\" stroke-width=\"8\"/>\n<text x=\"3050\" y=\"4324\">{meaning}</text>\n"
        );
        for (line, y) in lines.iter().zip((4470..).step_by(LINE_HEIGHT as usize)) {
            out += &format!("<text x=\"48\" y=\"{y}\">{}</text>\n", xml(&shorten(line, 115)));
        }
        out + "</g>\n</svg>\n"
    }
}
