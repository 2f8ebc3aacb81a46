//! `structure`: what MVT 2.1 forbids in a tile, layer, value or tag; a repeated layer name or key; text that is not
//! UTF-8; `tags` or `geometry` in pieces; undecodable MLT.
//!
//! Why it matters: a viewer fails the tile, or keeps only the last repeat.
//!
//! vector-tile-js 3.0 keeps the last piece of a geometry, and reads each piece of `tags` alone.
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
        let mut forbid = |is_broken: bool, detail: &str| report.findings.add_if(is_broken, Rule::Structure, detail);
        forbid(view.is_repeated, "an earlier layer has the same name (MVT 2.1, 4.1)");
        forbid(layer.name.is_none(), "the layer has no name (MVT 2.1, 4.1)");
        match layer.version {
            Some(1 | 2) => {}
            Some(other) => forbid(true, &format!("the layer has version {other}, and MVT has only versions 1 and 2")),
            None => forbid(true, "the layer has no version (MVT 2.1, 4.1)"),
        }
        forbid(layer.extent == Some(0), "the layer's extent is 0");
        let not_text = "a name, key or value is not UTF-8";
        for value in &layer.values {
            match value {
                Value::Irregular(_) => forbid(true, "a value has no type, or several (MVT 2.1, 4.1)"),
                Value::String(text) => forbid(!is_text(text), not_text),
                _ => {}
            }
        }
        for text in layer.keys.iter().chain(&layer.name) {
            forbid(!is_text(text), not_text);
        }
    }

    #[inline(always)]
    fn feature(&mut self, FeatureView { feature, .. }: FeatureView<'_>, report: &mut LayerReport) {
        let mut forbid = |is_broken: bool, detail: &str| report.findings.add_if(is_broken, Rule::Structure, detail);
        forbid(feature.in_pieces, "`tags` or `geometry` is in pieces, which MapLibre does not join");
        let has_type = feature.kind.is_some_and(|kind| kind <= GeometryType::POLYGON);
        forbid(!has_type, "the geometry type is missing or invalid (MVT 2.1, 4.2)");
        forbid(feature.geometry.is_empty(), "the feature has no geometry (MVT 2.1, 4.2)");
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.archive.tile_format() == TileFormat::Mvt && verification.contents.tiles > 0
    }
}
