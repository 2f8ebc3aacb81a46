//! Counts how many of an archive's features a map style draws, and how many it never draws.

use serde::Serialize;

use crate::base::support::text::lossy;
use crate::snapshot::census::{Census, Drawn, DrawnPart};
use crate::snapshot::map_style::MapStyle;

#[derive(Serialize)]
pub(crate) struct DrawnCount {
    pub style_layer: String,
    /// The zoom of the map, which can be higher than the zoom of the tiles.
    pub z: u8,
    pub features: u64,
}

/// The features that no style layer draws at any map zoom that uses their tiles.
#[derive(Serialize)]
pub(crate) struct UndrawnCount {
    pub layer: String,
    /// The zoom of the tiles.
    pub z: u8,
    pub features: u64,
    /// The total number of the layer's features at that zoom.
    pub shipped: u64,
}

#[derive(Serialize)]
pub(crate) struct DrawnCounts {
    /// The counts are sorted by paint order, and then by zoom.
    pub drawn: Vec<DrawnCount>,
    /// The counts are sorted by layer, and then by zoom.
    pub undrawn: Vec<UndrawnCount>,
    /// The style layers that draw nothing.
    #[serde(skip)]
    pub idle: Vec<String>,
}

impl DrawnCounts {
    pub(super) fn of(style: &MapStyle, census: &Census, drawn: &Drawn) -> Self {
        let mut counts = Self { drawn: Vec::new(), undrawn: undrawn(census, drawn), idle: Vec::new() };
        for id in style.painters.iter().map(|painter| &painter.id) {
            for z in drawn.layers.zooms(id) {
                let features = drawn.layers.get(id, z).amounts.features;
                if features > 0 {
                    counts.drawn.push(DrawnCount { style_layer: id.clone(), z, features });
                }
            }
            if !drawn.has_any(id, DrawnPart::Features) {
                counts.idle.push(id.clone());
            }
        }
        counts
    }
}

fn undrawn(census: &Census, drawn: &Drawn) -> Vec<UndrawnCount> {
    let mut counts = Vec::new();
    for (&z, zoom) in &census.0 {
        for (name, layer) in zoom.layers.iter() {
            let shipped = layer.features();
            let used = drawn.used_features.get(&(lossy(name), z)).copied().unwrap_or(0);
            if used < shipped {
                counts.push(UndrawnCount { layer: lossy(name), z, features: shipped - used, shipped });
            }
        }
    }
    counts.sort_by(|a, b| a.layer.cmp(&b.layer));
    counts
}
