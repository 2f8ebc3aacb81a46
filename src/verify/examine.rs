//! Holds one tile to every rule, going on past whatever it can.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::crossing::Crossings;
use super::lines::{self, Parts};
use super::polygons::{self, MAX_DEVIATION, MAX_VERTICES, Tessellator};
use super::{Rule, Settings, simple};
use crate::feature::rings::{MAX_RINGS, Polygons, bounds, fills_tile};
use crate::feature::{CommandId, Geometry, GeometryType, Paths, Point, Value};
use crate::format::mvt::{self, Feature, Layer};
use crate::support::text::{grouped, lossy};
use crate::tile::TileFilter;

const FARTHEST_EXTENTS: i64 = 32;

/// All findings of one rule in one layer of a tile, with the first as the example.
pub(super) struct Finding {
    pub rule: Rule,
    pub count: u64,
    pub feature: Option<usize>,
    pub detail: String,
}

#[derive(Default)]
pub(super) struct AreaFacts {
    pub features: u64,
    pub ring_sizes: Vec<u64>,
    pub repeated_vertices: u64,
    pub fills: u64,
}

#[derive(Default)]
pub(super) struct LayerReport {
    /// `None` for what concerns the tile as a whole.
    pub name: Option<String>,
    pub findings: Vec<Finding>,
    pub polygons: u64,
    pub worst_deviation: f64,
    pub most_rings: u64,
    /// Only for an area layer, and only if geometry statistics were asked for.
    pub area: Option<AreaFacts>,
    /// The feature being examined.
    feature: Option<usize>,
}

impl LayerReport {
    fn add(&mut self, rule: Rule, detail: impl FnOnce() -> String) {
        match self.findings.iter_mut().find(|finding| finding.rule == rule) {
            Some(finding) => finding.count += 1,
            None => self.findings.push(Finding { rule, count: 1, feature: self.feature, detail: detail() }),
        }
    }

    #[inline(always)]
    fn add_if(&mut self, broken: bool, rule: Rule, detail: &str) {
        if broken {
            self.add(rule, || detail.to_owned());
        }
    }

    fn only(name: Option<String>, rule: Rule, detail: String) -> Self {
        Self { name, findings: vec![Finding { rule, count: 1, feature: None, detail }], ..Self::default() }
    }
}

pub(super) type TileReport = Vec<LayerReport>;

pub(super) struct Examiner<'a> {
    settings: &'a Settings,
    filter: &'a TileFilter,
    declared: Option<&'a [String]>,
    /// For each key of the layer, the first row with its text.
    key_rows: Vec<usize>,
    /// For each such row, the last feature that used it.
    key_users: Vec<usize>,
    geometry: Geometry,
    paths: Paths,
    polygons: Polygons,
    tessellator: Tessellator,
    crossings: Crossings,
    /// For each ring of the feature, whether it is known not to touch itself.
    simple: Vec<bool>,
}

fn place([x, y]: Point) -> String {
    format!("{x},{y}")
}

impl<'a> Examiner<'a> {
    pub fn new(settings: &'a Settings, filter: &'a TileFilter, declared: Option<&'a [String]>) -> Self {
        let (key_rows, key_users, geometry, paths, polygons, tessellator, crossings, simple) = Default::default();
        Self {
            settings,
            filter,
            declared,
            key_rows,
            key_users,
            geometry,
            paths,
            polygons,
            tessellator,
            crossings,
            simple,
        }
    }

    pub fn blob(&mut self, inflated: Result<&[u8], String>) -> TileReport {
        let tile = match inflated {
            Ok(tile) => tile,
            Err(cause) => return vec![LayerReport::only(None, Rule::Compression, cause)],
        };
        let mut reports = Vec::new();
        let mut layer = Layer::default();
        let mut names = FxHashSet::default();
        for bytes in mvt::layers(tile) {
            match bytes.map_err(mvt::Fault::from).and_then(|bytes| layer.refill(bytes)) {
                Ok(()) if self.filter.takes_layer(layer.name()) => {
                    reports.push(self.layer(&layer, !names.insert(layer.name())))
                }
                Err(fault) if fault.layer.as_ref().is_none_or(|name| self.filter.takes_layer(name.as_bytes())) => {
                    reports.push(LayerReport::only(fault.layer, Rule::Structure, fault.cause.to_string()));
                }
                _ => {}
            }
        }
        reports
    }

    fn layer(&mut self, layer: &Layer<'_>, repeated: bool) -> LayerReport {
        let name = lossy(layer.name());
        let area = (self.settings.geometry_stats && self.settings.is_area_layer(&name)).then(AreaFacts::default);
        let mut report = LayerReport { area, ..LayerReport::default() };
        let mut parts = self.settings.is_line_layer(&name).then(Parts::default);
        report.add_if(
            self.declared.is_some_and(|declared| !declared.contains(&name)),
            Rule::Coverage,
            "vector_layers does not declare this layer",
        );
        report.add_if(repeated, Rule::Structure, "an earlier layer has the same name (MVT 2.1, 4.1)");
        report.add_if(layer.name.is_none(), Rule::Structure, "the layer has no name (MVT 2.1, 4.1)");
        report.add_if(
            !matches!(layer.version, Some(1 | 2)),
            Rule::Structure,
            "the layer's version is missing, or neither 1 nor 2 (MVT 2.1, 4.1)",
        );
        report.add_if(layer.extent == Some(0), Rule::Structure, "the layer's extent is 0");
        report.add_if(layer.extent.is_none(), Rule::Degenerate, "the layer omits its extent");
        for value in &layer.values {
            report.add_if(
                matches!(value, Value::Irregular(_)),
                Rule::Structure,
                "a value has no type, or several (MVT 2.1, 4.1)",
            );
        }
        let strings =
            layer.values.iter().filter_map(|value| if let Value::String(text) = value { Some(&**text) } else { None });
        for text in strings.chain(layer.keys.iter().copied()).chain(layer.name).filter(|text| !text.is_ascii()) {
            report.add_if(str::from_utf8(text).is_err(), Rule::Structure, "a name, key or value is not UTF-8");
        }
        self.index_keys(layer);
        for (index, bytes) in layer.features.iter().enumerate() {
            report.feature = Some(index);
            match Feature::parse(bytes) {
                Ok(feature) => {
                    self.structure(layer, &feature, index, &mut report);
                    self.geometry(layer, &feature, parts.as_mut(), &mut report);
                }
                Err(cause) => report.add(Rule::Structure, || cause.to_string()),
            }
        }
        for (feature, earlier, start) in parts.iter_mut().flat_map(Parts::duplicates) {
            report.feature = Some(feature);
            report.add(Rule::DuplicateLine, || format!("the line from {} is also in feature {earlier}", place(start)));
        }
        LayerReport { name: Some(name), ..report }
    }

    fn index_keys(&mut self, layer: &Layer<'_>) {
        let sorted: Vec<usize> = (0..layer.keys.len()).sorted_unstable_by_key(|&row| layer.keys[row]).collect();
        self.key_rows.resize(sorted.len(), 0);
        for same in sorted.chunk_by(|&a, &b| layer.keys[a] == layer.keys[b]) {
            same.iter().for_each(|&row| self.key_rows[row] = same[0]);
        }
        self.key_users.clear();
        self.key_users.resize(sorted.len(), usize::MAX);
    }

    fn structure(&mut self, layer: &Layer<'_>, feature: &Feature<'_>, index: usize, report: &mut LayerReport) {
        report.add_if(
            feature.in_pieces,
            Rule::Structure,
            "`tags` or `geometry` is repeated; MapLibre keeps only the last",
        );
        report.add_if(
            feature.kind.is_none_or(|kind| kind > GeometryType::POLYGON),
            Rule::Structure,
            "the geometry type is missing or invalid (MVT 2.1, 4.2)",
        );
        report.add_if(feature.geometry.is_empty(), Rule::Structure, "the feature has no geometry (MVT 2.1, 4.2)");
        report.add_if(feature.kind == Some(GeometryType::default()), Rule::Degenerate, "the geometry type is UNKNOWN");
        for pair in mvt::tags(&feature.tags, &self.key_rows, &layer.values) {
            match pair {
                Ok((&row, _)) if std::mem::replace(&mut self.key_users[row], index) == index => {
                    report.add(Rule::Structure, || {
                        format!("key {:?} is repeated (MVT 2.1, 4.4)", lossy(layer.keys[row]))
                    });
                }
                Ok(_) => {}
                Err(cause) => report.add(Rule::Structure, || cause.to_string()),
            }
        }
    }

    fn geometry(
        &mut self,
        layer: &Layer<'_>,
        feature: &Feature<'_>,
        parts: Option<&mut Parts>,
        report: &mut LayerReport,
    ) {
        let kind = feature.kind();
        if let Err(cause) = self.geometry.decode(&feature.geometry) {
            return report.add(Rule::Commands, || cause.to_string());
        }
        if self.geometry.commands.is_empty() || !(GeometryType::POINT..=GeometryType::POLYGON).contains(&kind) {
            return;
        }
        if !self.geometry.is_grammatical(kind) {
            let spelled = self.geometry.commands.iter().take(6).map(|command| {
                format!(
                    "{}({})",
                    ["MoveTo", "LineTo", "ClosePath"]
                        [usize::from(command.id > CommandId::Move) + usize::from(command.id > CommandId::Line)],
                    command.count
                )
            });
            report.add(Rule::Commands, || {
                format!(
                    "the commands are not those of a {} (MVT 2.1, 4.3.4); they start {}",
                    kind.name(),
                    spelled.format(" ")
                )
            });
        }
        let [low, high] = bounds(&self.geometry.points);
        let extent = i64::from(layer.extent());
        let is_far =
            low[0].min(low[1]) < -FARTHEST_EXTENTS * extent || high[0].max(high[1]) > (FARTHEST_EXTENTS + 1) * extent;
        report.add_if(is_far, Rule::Degenerate, "a coordinate is over 32 extents outside the tile");
        if kind == GeometryType::POINT {
            return;
        }
        self.paths.trace(&self.geometry);
        let mut repeats = 0;
        let mut repeated = [0; 2];
        for path in self.paths.iter() {
            path.windows(2)
                .filter(|pair| pair[0] == pair[1])
                .for_each(|pair| (repeats, repeated) = (repeats + 1, pair[0]));
        }
        if repeats > 0 {
            report.add(Rule::Degenerate, || format!("vertex {} is repeated", place(repeated)));
        }
        if let Some(area) = report.area.as_mut().filter(|_| kind == GeometryType::POLYGON) {
            area.features = area.features + 1;
            area.repeated_vertices = area.repeated_vertices + repeats;
            area.ring_sizes.extend(self.paths.iter().map(|ring| ring.len() as u64));
        }
        match (kind, parts, report.feature) {
            (GeometryType::POLYGON, ..) => self.polygon(layer, report),
            (_, Some(parts), Some(index)) => self.paths.iter().for_each(|line| {
                parts.add(line, index);
                report.add_if(lines::is_palindrome(line), Rule::Palindrome, "the line is its own reverse");
                lines::spur(line)
                    .into_iter()
                    .for_each(|vertex| report.add(Rule::Spur, || format!("the line returns to {}", place(vertex))));
            }),
            _ => {}
        }
    }

    fn polygon(&mut self, layer: &Layer<'_>, report: &mut LayerReport) {
        let paths = &self.paths;
        self.polygons.group(paths);
        let with_area: usize = self
            .polygons
            .iter()
            .filter(|polygon| polygon.rings[0].double_area != 0)
            .map(|polygon| polygon.all_rings)
            .sum();
        report.add_if(with_area < paths.len(), Rule::Degenerate, "a ring has no area");
        let inverted =
            layer.version == Some(2) && self.polygons.iter().next().is_some_and(|first| first.rings[0].double_area < 0);
        report.add_if(inverted, Rule::Winding, "the first ring is wound as a hole (MVT 2.1, 4.3.4.4)");
        self.simple.clear();
        self.simple.extend(paths.iter().map(simple::is_small_and_simple));
        for (index, ring) in paths.iter().enumerate().filter(|(index, _)| !self.simple[*index]) {
            if let Some([a, b]) = self.crossings.find(ring) {
                report.add(Rule::SelfIntersection, || {
                    format!("in ring {index} the edges from {} and {} cross", place(a), place(b))
                });
            }
        }
        for (number, polygon) in self.polygons.iter().enumerate() {
            report.polygons = report.polygons + 1;
            report.most_rings = report.most_rings.max(polygon.all_rings as u64);
            if let Some(area) = &mut report.area {
                area.fills += u64::from(fills_tile(&polygon, paths, layer.extent()));
            }
            if polygon.all_rings > MAX_RINGS {
                report.add(Rule::RingCap, || {
                    format!(
                        "polygon {number} has {} rings, of which MapLibre draws {MAX_RINGS}",
                        grouped(polygon.all_rings as u64)
                    )
                });
            }
            for hole in polygons::misattached(&polygon, paths) {
                report.add(Rule::MisattachedHole, || {
                    format!("ring {} is a hole of polygon {number}, but reaches outside its box", hole.index)
                });
            }
            let is_plain = matches!(polygon.rings, [only] if self.simple[only.index]);
            match if is_plain { Some(0.0) } else { self.tessellator.deviation(&polygon, paths) } {
                Some(deviation) if deviation > MAX_DEVIATION => {
                    report.worst_deviation = report.worst_deviation.max(deviation);
                    report.add(Rule::Tessellation, || {
                        format!(
                            "the triangles of polygon {number} deviate from its area by {}",
                            super::findings::share(deviation)
                        )
                    });
                }
                Some(_) => {}
                None => report.add(Rule::Degenerate, || {
                    format!(
                        "polygon {number} has over {} vertices, too many to tessellate",
                        grouped(MAX_VERTICES as u64)
                    )
                }),
            }
        }
    }
}
