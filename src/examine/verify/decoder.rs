//! Decodes a blob once for all rules. After a fault it continues with the next feature or layer, where it can.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::blob_report::{BlobReport, LayerReport, LayerReports};
use super::check::{AreaView, FeatureView, LayerView, RuleCheck, ShapeView};
use super::crossings::{CrossingFinder, each_crossing};
use super::footprint::{Footprint, PresentLayers, Sampler};
use super::geometry::simple::SimpleRings;
use super::identity::{CutFeature, SideSpans};
use super::keys::{Keys, ReportedKinds};
use super::layer_table::{LayerId, LayerTable};
use super::rule::Rule;
use super::rules::{RuleChecks, for_each};
use super::settings::VerifySettings;
use super::style_watch::{StyleWatch, WatchedLayer};
use crate::base::feature::rings::{Polygons, bounds};
use crate::base::feature::{Geometry, GeometryType, Paths};
use crate::base::support::text::lossy;
use crate::base::tile::TileFilter;
use crate::examine::schema::LayerSchema;
use crate::read::archive::{BlobFault, BlobFaultKind};
use crate::read::format::mvt::{self, Cause, Fault, Feature, Layer, PlainFeature};

/// A blob's list of reports is allocated at its exact size, up to this many layers, because a report is large.
const MAX_LAYERS_RESERVED: usize = 32;

/// What one thread has looked up about a layer name, so that it need not do so for every blob.
struct KnownLayer<'a> {
    id: LayerId,
    is_wanted: bool,
    is_line_layer: bool,
    is_area_layer: bool,
    schema: Option<&'a LayerSchema>,
    /// The indices of the style layers that read this layer.
    painters: Vec<usize>,
    /// The number of the last blob that had the layer.
    last_blob: u64,
    /// How many features the layers of this name have in that blob.
    features_in_blob: usize,
    reported_kinds: ReportedKinds,
}

/// Decodes one feature after another, and shows each to the [`RuleChecks`]. It reuses its buffers.
#[derive(Default)]
struct FeatureDecoder {
    checks: RuleChecks,
    keys: Keys,
    crossings: CrossingFinder,
    cut_features: Vec<CutFeature>,
    geometry: Geometry,
    paths: Paths,
    /// This stays empty. It stands for the paths of a point feature.
    no_paths: Paths,
    polygons: Polygons,
    simple_rings: SimpleRings,
    is_simple: Vec<bool>,
}

/// Turns blobs into reports. Each thread has one.
pub(super) struct Decoder<'a> {
    settings: &'a VerifySettings,
    filter: &'a TileFilter,
    layers: &'a LayerTable,
    style: Option<&'a StyleWatch<'a>>,
    known_layers: FxHashMap<Vec<u8>, KnownLayer<'a>>,
    /// The number of blobs decoded so far.
    blobs: u64,
    features: FeatureDecoder,
    /// This has no content between blobs. It keeps the memory of a layer's tables.
    spare_layer: Layer<'static>,
    /// The blobs of one batch that cover nothing and cross no edge share one footprint for each set of layers.
    bare_footprints: FxHashMap<PresentLayers, Arc<Footprint>>,
}

impl<'a> Decoder<'a> {
    pub fn new(
        settings: &'a VerifySettings,
        filter: &'a TileFilter,
        layers: &'a LayerTable,
        style: Option<&'a StyleWatch<'a>>,
    ) -> Self {
        Self {
            settings,
            filter,
            layers,
            style,
            known_layers: FxHashMap::default(),
            blobs: 0,
            features: FeatureDecoder::default(),
            spare_layer: Layer::default(),
            bare_footprints: FxHashMap::default(),
        }
    }

    /// Stops sharing the footprints of earlier blobs. Another thread may be using those by now, and two threads that
    /// count the references to one footprint slow each other down.
    pub fn start_batch(&mut self) {
        self.bare_footprints.clear();
    }

    /// Checks one blob. `inflated` is its decompressed tile, or the reason why there is none.
    pub fn blob(&mut self, inflated: Result<&[u8], BlobFault>) -> BlobReport {
        let mut footprint = Footprint::default();
        let layers = match inflated {
            Ok(tile) => self.tile(tile, &mut footprint),
            Err(fault) => {
                let rule = if fault.kind == BlobFaultKind::Undecodable { Rule::Structure } else { Rule::Compression };
                LayerReports::from_buf([LayerReport::undecodable(None, rule, fault.to_string())])
            }
        };
        footprint.is_unknown |= layers.iter().any(|report| !report.is_decoded);
        footprint.layers.sort_by_key(|footprint| footprint.layer);
        footprint.layers.dedup_by_key(|footprint| footprint.layer);
        footprint.cut_features = self.features.cut_features.drain(..).collect();
        footprint.cut_features.sort_unstable_by_key(|cut| (cut.order(), cut.feature));
        footprint.present_layers.extend(layers.iter().filter(|it| it.features > 0).filter_map(|it| it.layer));
        BlobReport { layers, footprint: self.shared(footprint) }
    }

    /// Wraps a footprint in an `Arc`, and reuses an earlier one if the footprint has only a list of layers. That saves
    /// an allocation, and lets `EdgeWalk` merge neighbouring tiles that have the same footprint.
    fn shared(&mut self, footprint: Footprint) -> Arc<Footprint> {
        let Footprint { is_unknown, layers, lines, cut_features, present_layers } = &footprint;
        if *is_unknown || !layers.is_empty() || !lines.is_empty() || !cut_features.is_empty() {
            return Arc::new(footprint);
        }
        self.bare_footprints.entry(present_layers.clone()).or_insert_with(|| Arc::new(footprint)).clone()
    }

    fn tile(&mut self, tile: &[u8], footprint: &mut Footprint) -> LayerReports {
        self.blobs += 1;
        let mut reports = LayerReports::with_capacity(mvt::layers(tile).take(MAX_LAYERS_RESERVED).count());
        let mut layer = std::mem::take(&mut self.spare_layer).emptied();
        for bytes in mvt::layers(tile) {
            match bytes.map_err(Fault::from).and_then(|bytes| layer.refill(bytes)) {
                Ok(()) => reports.extend(self.layer(&layer, footprint)),
                Err(fault) if fault.layer.as_ref().is_none_or(|name| self.filter.takes_layer(name.as_bytes())) => {
                    let id = fault.layer.map(|name| self.layers.id(&name));
                    reports.push(LayerReport::undecodable(id, Rule::Structure, fault.cause.to_string()));
                }
                Err(_) => {}
            }
        }
        self.spare_layer = layer.emptied();
        for_each!(check in self.features.checks => check.end_tile(&mut reports));
        reports
    }

    fn learn_layer(&mut self, name: &[u8]) {
        let text = lossy(name);
        let known = KnownLayer {
            id: self.layers.id(&text),
            is_wanted: self.filter.takes_layer(name),
            is_line_layer: self.settings.line_layers.contains(&text),
            is_area_layer: self.settings.area_layers.contains(&text),
            schema: self.settings.schema.as_ref().and_then(|schema| schema.layers.get(&text)),
            painters: self.style.map(|style| style.painters_of(&text)).unwrap_or_default(),
            last_blob: 0,
            features_in_blob: 0,
            reported_kinds: ReportedKinds::default(),
        };
        if !known.is_wanted {
            self.layers.mark_filtered_out(known.id);
        }
        self.known_layers.insert(name.to_vec(), known);
    }

    /// Checks one layer, and adds it to `footprint`. Returns `None` if the filter excludes the layer.
    fn layer(&mut self, layer: &Layer<'_>, footprint: &mut Footprint) -> Option<LayerReport> {
        let known = match self.known_layers.get_mut(layer.name()) {
            Some(known) => known,
            None => {
                self.learn_layer(layer.name());
                self.known_layers.get_mut(layer.name())?
            }
        };
        if !known.is_wanted {
            return None;
        }
        let earlier_features = (known.last_blob == self.blobs).then_some(known.features_in_blob);
        known.last_blob = self.blobs;
        known.features_in_blob = earlier_features.unwrap_or(0) + layer.features.len();
        let view = LayerView {
            id: known.id,
            layer,
            earlier_features,
            is_line_layer: known.is_line_layer,
            is_area_layer: known.is_area_layer,
            schema: known.schema,
            is_closed: self.settings.schema.as_ref().is_some_and(|schema| schema.is_closed),
            style: self.style.map(|watch| WatchedLayer { watch, painters: &known.painters }),
        };
        let mut report = LayerReport {
            layer: Some(known.id),
            is_decoded: true,
            features: layer.features.len(),
            ..LayerReport::default()
        };
        if self.settings.geometry_stats && view.is_area_layer {
            report.ring_counts = Some(Box::default());
        }
        let mut sampler = Sampler::new(layer.extent());
        let features = &mut self.features;
        for_each!(check in features.checks => check.layer(&view, &mut report));
        features.keys.start_layer(layer);
        for index in 0..layer.features.len() {
            footprint.is_unknown |= !features.decode(&view, index, &mut sampler, &mut report);
        }
        for_each!(check in features.checks => check.end_layer(&view, &mut report));
        footprint.layers.extend(sampler.finish(known.id));
        footprint.lines.extend(features.crossings.finish(known.id));
        // With a filter, this thread's earlier reports may have been for tiles that are not judged, and so were
        // ignored. Every key must then be reported again.
        if self.filter.is_narrowed() {
            known.reported_kinds.clear();
        }
        report.key_uses = features.keys.new_uses(layer, &mut known.reported_kinds);
        Some(report)
    }
}

/// Parses a feature, with the fast parser where possible. The fast parser cannot tell a missing type from the type
/// UNKNOWN, so those features go to the full parser.
#[inline(always)]
fn parse_feature(bytes: &[u8]) -> Result<Feature<'_>, Cause> {
    match Feature::parse_plain(bytes) {
        Some(PlainFeature { id, kind, tags, geometry }) if kind != GeometryType::default() => {
            Ok(Feature { id, kind: Some(kind), tags: tags.into(), geometry: geometry.into(), in_pieces: false })
        }
        _ => Feature::parse(bytes),
    }
}

impl FeatureDecoder {
    /// Shows one feature to the checks. Returns false if the feature or its geometry cannot be read.
    #[inline(always)]
    fn decode(&mut self, layer: &LayerView<'_>, index: usize, sampler: &mut Sampler, report: &mut LayerReport) -> bool {
        report.findings.feature = Some(index);
        let feature = match parse_feature(layer.layer.features[index]) {
            Ok(feature) => feature,
            Err(cause) => {
                report.findings.add(Rule::Structure, || cause.to_string());
                return false;
            }
        };
        let view = FeatureView { layer, index, feature: &feature };
        for_each!(check in self.checks => check.feature(view, report));
        self.keys.read_tags(layer.layer, index, &feature, &mut report.findings);
        if let Err(cause) = self.geometry.decode(&feature.geometry) {
            report.findings.add(Rule::Commands, || cause.to_string());
            return false;
        }
        let kind = feature.kind();
        if !self.geometry.commands.is_empty() && (GeometryType::POINT..=GeometryType::POLYGON).contains(&kind) {
            self.shape(view, kind, sampler, report);
        }
        true
    }

    /// Shows the decoded geometry to the checks, and records where it crosses the edges and what it covers.
    #[inline(always)]
    fn shape(&mut self, view: FeatureView<'_>, kind: GeometryType, sampler: &mut Sampler, report: &mut LayerReport) {
        let layer = view.layer;
        let geometry = &self.geometry;
        let paths = if kind == GeometryType::POINT {
            &self.no_paths
        } else {
            self.paths.trace(geometry);
            &self.paths
        };
        let shape = ShapeView {
            layer,
            feature: view.index,
            message: view.feature,
            kind,
            geometry,
            bounds: bounds(&geometry.points),
            paths,
        };
        for_each!(check in self.checks => check.shape(&shape, report));
        if kind == GeometryType::LINE || kind == GeometryType::POLYGON && view.feature.id.is_some() {
            let mut spans = SideSpans::default();
            each_crossing(paths, shape.bounds, layer.layer.extent(), |side, share| {
                spans.add(side, share);
                if kind == GeometryType::LINE {
                    self.crossings.add(side, share);
                }
            });
            spans.add_cut_features(layer.id, layer.layer, view.index, view.feature, &mut self.cut_features);
        }
        if kind != GeometryType::POLYGON {
            return;
        }
        self.polygons.group(paths);
        self.is_simple.clear();
        self.is_simple.extend(paths.iter().map(|ring| self.simple_rings.is_simple(ring)));
        let area =
            AreaView { layer, paths, polygons: &self.polygons, is_simple: &self.is_simple, bounds: shape.bounds };
        for_each!(check in self.checks => check.area(&area, report));
        for (number, polygon) in self.polygons.iter().enumerate() {
            report.polygons += 1;
            for_each!(check in self.checks => check.polygon(&area, number, &polygon, report));
            sampler.add(&polygon, paths, shape.bounds);
        }
        if let Some(counts) = &mut report.ring_counts {
            counts.add_feature(paths, &self.polygons, layer.layer.extent());
        }
    }
}
