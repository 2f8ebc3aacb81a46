//! Finds the layers and zooms that hold only some of their features.
//!
//! tippecanoe drops points at shallow zooms, and one new point changes which ones survive. The rules judge little more than
//! amounts there. They judge labels, names and numbers at the zooms that are full.

use std::collections::BTreeSet;

use crate::base::feature::GeometryType;
use crate::compare::facts::{Fact, Facts, LayerFacts, deepest_old_zoom};
use crate::read::archive::ThinnedZooms;
use crate::snapshot::census::Name;

/// Each pair of a layer and a zoom that is thinned.
pub(crate) struct Thinning(BTreeSet<(Name, u8)>);

/// Whether a layer of points has nearly as many as at its deepest zoom, on both sides.
fn has_all_points(layer: &LayerFacts, deepest: &LayerFacts) -> bool {
    let (Fact::Known(own), Fact::Known(all)) = (layer.amounts, deepest.amounts) else { return false };
    layer.has_only_points() && own.zip(all).into_iter().all(|(own, all)| own.points >= all.points - all.points / 200)
}

impl Thinning {
    /// The metadata speaks of the whole archive, so the census decides which layers are meant. A layer's deepest zoom never
    /// counts as thinned, so that each layer is judged in full somewhere, whatever the metadata says.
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

    /// The shallowest zoom at which the layer is thinned.
    pub(super) fn first_zoom(&self, layer: &Name) -> Option<u8> {
        self.0.range((layer.clone(), 0)..=(layer.clone(), u8::MAX)).next().map(|(_, z)| *z)
    }

    pub(super) fn includes_any_layer(&self, z: u8) -> bool {
        self.0.iter().any(|(_, thinned)| *thinned == z)
    }
}
