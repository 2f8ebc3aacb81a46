//! `structure`: what MVT 2.1 forbids in a tile, layer, value or tag; a repeated layer name or key; text that is not
//! UTF-8; `tags` or `geometry` split into several fields; undecodable MLT; minor if MapLibre loses no data.
//!
//! Why it matters: a viewer rejects the tile, or keeps only the last duplicate.
//!
//! MapLibre's decoder, vector-tile-js 3.0, keeps the last piece of a geometry and the last type of a value, and reads
//! each piece of `tags` alone. It ignores a layer's version, and a layer that has no features, so faults in those are
//! minor.
//!
//! The decoder reports a message or a tag that it cannot read, and a key that is on a feature twice.

use super::prelude::*;
use crate::read::format::TileFormat;

#[derive(Default)]
pub(crate) struct Structure;

fn is_text(bytes: &[u8]) -> bool {
    bytes.is_ascii() || str::from_utf8(bytes).is_ok()
}

impl RuleCheck for Structure {
    fn layer(&mut self, view: &LayerView<'_>, report: &mut LayerReport) {
        let layer = view.layer;
        let has_features = !layer.features.is_empty();
        let mut forbid = |is_visible: bool, detail: &str| {
            report.findings.add_by_visibility(is_visible, Rule::Structure, || detail.to_owned());
        };
        if let Some(earlier_features) = view.earlier_features {
            forbid(has_features && earlier_features > 0, "an earlier layer has the same name (MVT 2.1, 4.1)");
        }
        if layer.name.is_none() {
            forbid(has_features, "the layer has no name (MVT 2.1, 4.1)");
        }
        match layer.version {
            Some(1 | 2) => {}
            Some(other) => forbid(false, &format!("the layer has version {other}, but MVT has only versions 1 and 2")),
            None => forbid(false, "the layer has no version (MVT 2.1, 4.1)"),
        }
        if layer.extent == Some(0) {
            forbid(has_features, "the layer's extent is 0");
        }
        let not_text = "a name, key or value is not UTF-8";
        for value in &layer.values {
            match value {
                Value::Irregular(_) => forbid(true, "a value has no type, or several (MVT 2.1, 4.1)"),
                Value::String(text) if !is_text(text) => forbid(has_features, not_text),
                _ => {}
            }
        }
        for _ in layer.keys.iter().chain(&layer.name).filter(|text| !is_text(text)) {
            forbid(has_features, not_text);
        }
    }

    #[inline(always)]
    fn feature(&mut self, FeatureView { feature, .. }: FeatureView<'_>, report: &mut LayerReport) {
        let mut forbid = |is_broken: bool, detail: &str| report.findings.add_if(is_broken, Rule::Structure, detail);
        forbid(feature.in_pieces, "`tags` or `geometry` is split into several fields, which MapLibre does not join");
        let has_type = feature.kind.is_some_and(|kind| kind <= GeometryType::POLYGON);
        forbid(!has_type, "the geometry type is missing or invalid (MVT 2.1, 4.2)");
        forbid(feature.geometry.is_empty(), "the feature has no geometry (MVT 2.1, 4.2)");
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.archive.tile_format() == TileFormat::Mvt && verification.contents.tiles > 0
    }
}
