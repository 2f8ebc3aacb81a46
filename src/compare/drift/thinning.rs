//! Finds the layers and zooms that are *thinned*, which means that they have only some of their features.
//!
//! tippecanoe drops points at low zooms, and one new point changes which ones survive. At those zooms, the rules check
//! little more than amounts. They check labels, names and numbers at the zooms that have every feature.

use std::collections::BTreeSet;

use crate::base::feature::GeometryType;
use crate::compare::facts::{Fact, Facts, LayerFacts, deepest_old_zoom};
use crate::read::archive::ThinnedZooms;
use crate::snapshot::census::Name;

/// The pairs of a layer and a zoom that are thinned.
pub(crate) struct Thinning(BTreeSet<(Name, u8)>);

/// Whether a layer of points has nearly as many as at its highest zoom, on both sides.
fn has_all_points(layer: &LayerFacts, deepest: &LayerFacts) -> bool {
    let (Fact::Known(own), Fact::Known(all)) = (layer.amounts, deepest.amounts) else { return false };
    layer.has_only_points() && own.zip(all).into_iter().all(|(own, all)| own.points >= all.points - all.points / 200)
}

impl Thinning {
    /// Finds the thinned layers. The metadata describes the whole archive, so the census decides which layers it means.
    /// A layer's highest zoom never counts as thinned, so each layer is fully checked at one zoom at least.
    pub fn of(zooms: &ThinnedZooms, facts: &Facts) -> Self {
        let by_type = [
            (GeometryType::POINT, &zooms.points),
            (GeometryType::LINE, &zooms.lines),
            (GeometryType::POLYGON, &zooms.polygons),
        ];
        let mut thinned = BTreeSet::new();
        for (name, layers) in facts.by_layer() {
            let Some((deepest_zoom, deepest)) = deepest_old_zoom(&layers) else { continue };
            for (&z, layer) in layers.range(..deepest_zoom) {
                let is_listed = by_type.iter().any(|(kind, zooms)| layer.has_type(*kind) && zooms.contains(&z));
                if is_listed && !has_all_points(layer, deepest) {
                    thinned.insert((name.clone(), z));
                }
            }
        }
        Self(thinned)
    }

    pub(super) fn includes(&self, layer: &Name, z: u8) -> bool {
        self.0.contains(&(layer.clone(), z))
    }

    /// The lowest zoom at which the layer is thinned.
    pub(super) fn first_zoom(&self, layer: &Name) -> Option<u8> {
        self.0.range((layer.clone(), 0)..=(layer.clone(), u8::MAX)).next().map(|(_, z)| *z)
    }

    /// Whether any layer is thinned at this zoom.
    pub(super) fn includes_any_layer(&self, z: u8) -> bool {
        self.0.iter().any(|(_, thinned)| *thinned == z)
    }
}
