//! The map's style as the rules see it, with a record of the style layers that have drawn nothing so far.
//!
//! Nearly every style layer draws something in the first tile of its zooms, and `style-unmet` then stops evaluating it.
//! The result does not depend on when a thread learns of that: a style layer that never draws is evaluated everywhere.

use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;
use maplibre_expr::EvaluationContext;

use crate::base::tile::MAX_ZOOM;
use crate::read::format::mvt::{Feature, Layer};
use crate::snapshot::map_style::{MAX_MAP_ZOOM, MapStyle, Painter, Sprites};

pub(super) struct StyleWatch<'a> {
    pub style: &'a MapStyle,
    pub sprites: Option<&'a Sprites>,
    /// The highest zoom of the tiles that the style requests.
    pub deepest: u8,
    /// For each of the style's painters, whether it has drawn a feature.
    has_drawn: Vec<AtomicBool>,
}

/// The style layers that read one layer of the tiles.
#[derive(Clone, Copy)]
pub(super) struct WatchedLayer<'a> {
    pub watch: &'a StyleWatch<'a>,
    /// Indices into the style's painters.
    pub painters: &'a [usize],
}

impl<'a> StyleWatch<'a> {
    /// Creates a watch in which nothing is drawn yet. `deepest` is the archive's highest zoom.
    pub fn new(style: &'a MapStyle, sprites: Option<&'a Sprites>, deepest: u8) -> Self {
        let has_drawn = style.painters.iter().map(|_| AtomicBool::new(false)).collect();
        Self { style, sprites, deepest: style.deepest_zoom(deepest), has_drawn }
    }

    pub fn painters_of(&self, source_layer: &str) -> Vec<usize> {
        self.style.painters.iter().positions(|painter| painter.source_layer == source_layer).collect()
    }

    /// Returns the zooms of the map at which a style layer is drawn.
    pub fn active_zooms(&self, painter: &Painter) -> impl Iterator<Item = u8> {
        (0..=self.deepest.clamp(MAX_MAP_ZOOM, MAX_ZOOM)).filter(|&zoom| painter.is_active(zoom))
    }

    /// Calls `visit` at each zoom of the map where a style layer selects the context's feature, with the context set to
    /// that zoom. A filter that does not read the zoom is evaluated only once.
    pub fn each_selecting_zoom(
        &self,
        painter: &Painter,
        context: &mut EvaluationContext,
        mut visit: impl FnMut(u8, &EvaluationContext),
    ) {
        let mut selects = None;
        for zoom in self.active_zooms(painter) {
            context.zoom = Some(zoom.into());
            if painter.filter_inputs.zoom {
                selects = None;
            }
            if *selects.get_or_insert_with(|| painter.selects(context)) {
                visit(zoom, context);
            }
        }
    }

    /// Returns the zooms of the map at which tiles of zoom `z` are drawn, with a bit for each.
    pub fn zooms_served_by(&self, z: u8) -> u32 {
        let served = self.style.zooms_served_by(z, self.deepest);
        served.filter(|&zoom| zoom <= MAX_ZOOM).fold(0, |zooms, zoom| zooms | 1 << zoom)
    }

    pub fn context(&self, layer: &Layer<'_>, feature: &Feature<'_>) -> EvaluationContext {
        let attributes = layer.attributes(feature).flatten().map(|(key, value)| (key, value.clone()));
        self.style.context(feature.kind(), feature.id, attributes)
    }

    pub fn has_drawn(&self, painter: usize) -> bool {
        self.has_drawn[painter].load(Ordering::Relaxed)
    }

    pub fn note_drawn(&self, painter: usize) {
        self.has_drawn[painter].store(true, Ordering::Relaxed);
    }
}
