//! `duplicate-line`: in the line layers, a line that equals another in either direction; minor if under 8 pixels
//! of it are inside the tile, or if the two differ in kind.
//!
//! Why it matters: dashes fill in, and translucent lines darken.
//!
//! Features differ in kind if they differ in `kind`, `kind_detail` (also after `pmap:`), `class`, `subclass`, `type`,
//! `admin_level`, `disputed`, `maritime`, `claimed_by` or `worldview`. A feature with none of these keys matches every
//! kind.
//!
//! Lines of different kinds may follow the same path, for example a border and the limit of a claim. So that is only
//! minor.

use super::prelude::*;
use crate::examine::verify::geometry::distance::length_inside;
use crate::read::format::mvt::Layer;

/// A shorter line is about one dash long, so nobody sees that it is drawn twice.
const MIN_PIXELS: f64 = 8.0;

/// The keys by which the common schemas tell one kind of line from another, and by which styles choose between them.
const KIND_KEYS: [&str; 12] = [
    "admin_level",
    "claimed_by",
    "class",
    "disputed",
    "kind",
    "kind_detail",
    "maritime",
    "pmap:kind",
    "pmap:kind_detail",
    "subclass",
    "type",
    "worldview",
];

/// A feature's value for each of [`KIND_KEYS`].
type Kind<'a> = [Option<Value<'a>>; KIND_KEYS.len()];

/// Returns the kind of a feature. It ignores tags that cannot be read, because the rule `structure` reports those.
fn kind_of<'a>(layer: &Layer<'a>, feature: usize) -> Kind<'a> {
    let mut kind = Kind::default();
    if let Ok(feature) = Feature::parse(layer.features[feature]) {
        for (key, value) in layer.attributes(&feature).flatten() {
            if let Some(nth) = KIND_KEYS.iter().position(|known| known.as_bytes() == key) {
                kind[nth] = Some(value.clone().by_value());
            }
        }
    }
    kind
}

/// A line in whichever of its two directions sorts first, so that a line and its reverse are equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct UndirectedLine {
    points: Vec<Point>,
    feature: usize,
}

#[derive(Default)]
pub(crate) struct DuplicateLine {
    lines: Vec<UndirectedLine>,
}

/// Reports each line of `copies` after the first. They all have the same points. `kinds` caches each feature's kind.
fn report_copies<'a>(
    copies: &[UndirectedLine],
    layer: &LayerView<'a>,
    kinds: &mut FxHashMap<usize, Kind<'a>>,
    report: &mut LayerReport,
) {
    let first = &copies[0];
    let is_long = length_inside(&first.points, layer.layer.extent().into()) >= MIN_PIXELS * layer.pixel();
    let also_in = |feature| format!("the line from {} is also in feature {feature}", format_point(first.points[0]));
    let no_kind = Kind::default();
    let mut first_of_kind = FxHashMap::default();
    for (nth, line) in copies.iter().enumerate() {
        report.findings.feature = Some(line.feature);
        let kind = kinds.entry(line.feature).or_insert_with(|| kind_of(layer.layer, line.feature));
        // Find an earlier copy of the same kind. A feature that has no kind matches every kind.
        let alike = if *kind == no_kind {
            Some(first.feature)
        } else {
            first_of_kind.get(&*kind).or(first_of_kind.get(&no_kind)).copied()
        };
        first_of_kind.entry(kind.clone()).or_insert(line.feature);
        if nth > 0 {
            let is_visible = is_long && alike.is_some();
            report.findings.add_by_visibility(is_visible, Rule::DuplicateLine, || match alike {
                Some(earlier) => also_in(earlier),
                None => format!("{}, which is of another kind", also_in(first.feature)),
            });
        }
    }
}

impl RuleCheck for DuplicateLine {
    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, _: &mut LayerReport) {
        for line in shape.checked_lines() {
            let mut points = line.to_vec();
            if line.iter().rev().lt(line) {
                points.reverse();
            }
            self.lines.push(UndirectedLine { points, feature: shape.feature });
        }
    }

    fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        self.lines.sort_unstable();
        let mut kinds = FxHashMap::default();
        for copies in self.lines.chunk_by(|a, b| a.points == b.points).filter(|copies| copies.len() > 1) {
            report_copies(copies, layer, &mut kinds, report);
        }
        self.lines.clear();
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.has_line_layer()
    }
}
