//! How many of an archive's features a map style draws, and how many it never does.

use serde::Serialize;

use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::text::lossy;
use crate::examine::verify::deepest_zoom;
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{self, Census, Drawn, Extras, PaintPlan};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::Scan;

#[derive(Serialize)]
pub(crate) struct DrawnCount {
    pub style_layer: String,
    /// Of the map.
    pub z: u8,
    pub features: u64,
}

/// The features that no style layer draws, at any zoom that their tiles serve.
#[derive(Serialize)]
pub(crate) struct UndrawnCount {
    pub layer: String,
    /// Of the tiles.
    pub z: u8,
    pub features: u64,
    /// All the layer's features at that zoom.
    pub shipped: u64,
}

#[derive(Serialize)]
pub(crate) struct DrawnCounts {
    /// In paint order, and then by zoom.
    pub drawn: Vec<DrawnCount>,
    /// By layer, and then by zoom.
    pub undrawn: Vec<UndrawnCount>,
    /// The style layers that draw nothing.
    #[serde(skip)]
    pub idle: Vec<String>,
}

impl DrawnCounts {
    pub(super) fn of(archive: &Archive, style: &MapStyle, pool: &Pool) -> Result<Self> {
        let policy = Policy::default();
        let plans = [PaintPlan::new(style, deepest_zoom(archive)?)];
        let scan = Scan::new(archive, &policy, pool);
        let fresh = census::take(scan, Extras { styles: &plans, ..Extras::default() }, |_| Ok(()))?;
        let drawn = &fresh.drawn[0];
        let mut counts = Self { drawn: Vec::new(), undrawn: undrawn(&fresh.census, drawn), idle: Vec::new() };
        for id in style.painters.iter().map(|painter| &painter.id) {
            match drawn.layers.get(id) {
                Some(zooms) => counts.drawn.extend(zooms.iter().map(|(&z, tally)| DrawnCount {
                    style_layer: id.clone(),
                    z,
                    features: tally.features,
                })),
                None => counts.idle.push(id.clone()),
            }
        }
        Ok(counts)
    }
}

fn undrawn(census: &Census, drawn: &Drawn) -> Vec<UndrawnCount> {
    let mut counts = Vec::new();
    for (&z, zoom) in &census.0 {
        for (name, layer) in zoom.layers.iter() {
            let shipped = layer.geometry_types.into_iter().fold(0, u64::saturating_add);
            let used = drawn.used_features.get(&(lossy(name), z)).copied().unwrap_or(0);
            if used < shipped {
                counts.push(UndrawnCount { layer: lossy(name), z, features: shipped - used, shipped });
            }
        }
    }
    counts.sort_by(|a, b| a.layer.cmp(&b.layer));
    counts
}
