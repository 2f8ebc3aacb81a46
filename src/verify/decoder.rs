//! Decodes a blob once for all rules, going on past whatever it can.

use rustc_hash::FxHashMap;

use super::blob_report::{BlobReport, LayerReport};
use super::check::{Area, LayerView, Shape};
use super::geometry::simple::is_small_and_simple;
use super::keys::Keys;
use super::layer_table::{LayerId, LayerTable};
use super::rule::Rule;
use super::rules::Checks;
use super::settings::Settings;
use crate::feature::rings::{Polygons, bounds};
use crate::feature::{Geometry, GeometryType, Paths};
use crate::format::mvt::{self, Fault, Feature, Layer};
use crate::support::text::lossy;
use crate::tile::TileFilter;

/// What one thread knows of a layer's name.
struct LayerRole {
    id: LayerId,
    is_line_layer: bool,
    is_area_layer: bool,
    /// The number of the last blob that had the layer.
    last_blob: u64,
}

#[derive(Default)]
struct Buffers {
    geometry: Geometry,
    paths: Paths,
    polygons: Polygons,
    is_simple: Vec<bool>,
}

pub(super) struct Decoder<'a> {
    settings: &'a Settings,
    filter: &'a TileFilter,
    layers: &'a LayerTable,
    roles: FxHashMap<Vec<u8>, LayerRole>,
    blobs: u64,
    keys: Keys,
    buffers: Buffers,
    checks: Checks,
}

impl<'a> Decoder<'a> {
    pub fn new(settings: &'a Settings, filter: &'a TileFilter, layers: &'a LayerTable) -> Self {
        Self {
            settings,
            filter,
            layers,
            roles: FxHashMap::default(),
            blobs: 0,
            keys: Keys::default(),
            buffers: Buffers::default(),
            checks: Checks::default(),
        }
    }

    pub fn tile(&mut self, tile: &[u8]) -> BlobReport {
        self.blobs += 1;
        let mut blob = BlobReport::default();
        let mut layer = Layer::default();
        for bytes in mvt::layers(tile) {
            match bytes.map_err(Fault::from).and_then(|bytes| layer.refill(bytes)) {
                Ok(()) if self.filter.takes_layer(layer.name()) => self.layer(&layer, &mut blob),
                Err(fault) if fault.layer.as_ref().is_none_or(|name| self.filter.takes_layer(name.as_bytes())) => {
                    let id = fault.layer.map(|name| self.layers.id(&name));
                    blob.add_undecodable(id, Rule::Structure, fault.cause.to_string());
                }
                _ => {}
            }
        }
        blob
    }

    fn layer(&mut self, layer: &Layer<'_>, blob: &mut BlobReport) {
        let role = match self.roles.get_mut(layer.name()) {
            Some(role) => role,
            None => {
                let name = lossy(layer.name());
                self.roles.entry(layer.name().to_vec()).or_insert(LayerRole {
                    id: self.layers.id(&name),
                    is_line_layer: self.settings.line_layers.contains(&name),
                    is_area_layer: self.settings.area_layers.contains(&name),
                    last_blob: 0,
                })
            }
        };
        let view = LayerView {
            layer,
            is_repeated: std::mem::replace(&mut role.last_blob, self.blobs) == self.blobs,
            is_line_layer: role.is_line_layer,
            is_area_layer: role.is_area_layer,
        };
        let mut report = LayerReport { layer: Some(role.id), is_decoded: true, ..LayerReport::default() };
        if self.settings.geometry_stats && view.is_area_layer {
            report.ring_counts = Some(Box::default());
        }
        self.checks.layer(&view, &mut report);
        self.keys.start_layer(layer);
        for (index, bytes) in layer.features.iter().enumerate() {
            report.findings.feature = Some(index);
            match Feature::parse(bytes) {
                Ok(feature) => self.feature(&view, index, &feature, &mut report),
                Err(cause) => {
                    report.findings.add(Rule::Structure, || cause.to_string());
                }
            }
        }
        self.checks.end_layer(&view, &mut report);
        blob.layers.push(report);
    }

    #[inline(always)]
    fn feature(&mut self, layer: &LayerView<'_>, index: usize, feature: &Feature<'_>, report: &mut LayerReport) {
        self.checks.feature(feature, report);
        self.keys.read_tags(layer.layer, index, feature, &mut report.findings);
        let Buffers { geometry, paths, polygons, is_simple } = &mut self.buffers;
        if let Err(cause) = geometry.decode(&feature.geometry) {
            report.findings.add(Rule::Commands, || cause.to_string());
            return;
        }
        let kind = feature.kind();
        if geometry.commands.is_empty() || !(GeometryType::POINT..=GeometryType::POLYGON).contains(&kind) {
            return;
        }
        let no_paths = Geometry::default();
        paths.trace(if kind == GeometryType::POINT { &no_paths } else { geometry });
        let shape = Shape { layer, feature: index, kind, geometry, bounds: bounds(&geometry.points), paths };
        self.checks.shape(&shape, report);
        if kind != GeometryType::POLYGON {
            return;
        }
        polygons.group(paths);
        is_simple.clear();
        is_simple.extend(paths.iter().map(is_small_and_simple));
        let area = Area { layer, paths, polygons, is_simple };
        self.checks.area(&area, report);
        for (number, polygon) in polygons.iter().enumerate() {
            report.polygons += 1;
            self.checks.polygon(&area, number, &polygon, report);
        }
        if let Some(counts) = &mut report.ring_counts {
            counts.add_feature(paths, polygons, layer.layer.extent());
        }
    }
}
