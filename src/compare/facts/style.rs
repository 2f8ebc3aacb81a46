//! The facts about the map's style that a comparison uses.

use super::{DrawnFacts, DrawnMaps, Facts};
use crate::snapshot::map_style::MapStyle;

/// The current map style, and what is drawn on both sides if the baseline recorded that.
pub(crate) struct EvaluatedStyle<'a> {
    pub today: &'a MapStyle,
    pub maps: Option<DrawnMaps<'a>>,
}

impl EvaluatedStyle<'_> {
    /// Whether the current style or a recorded one has a style layer with this id.
    pub fn has_layer(&self, id: &str) -> bool {
        let recorded = self.maps.iter().flat_map(|maps| maps.styles);
        recorded.chain([self.today]).any(|style| style.painters.iter().any(|painter| painter.id == id))
    }

    /// Like [`EvaluatedStyle::has_layer`], but the id may also be that of a background, or of the archive's source.
    pub fn has_id(&self, id: &str) -> bool {
        self.has_layer(id) || self.today.source == id || self.today.layer_ids().any(|own| own == id)
    }

    /// Whether the style itself differs between the two sides.
    pub fn is_edited(&self) -> bool {
        self.maps.as_ref().is_some_and(|maps| !maps.is_same_style)
    }
}

/// The facts about the map's style that statements and rules read.
pub(crate) struct StyleFacts<'a> {
    pub today: &'a MapStyle,
    /// The comparison of what is drawn. It is `None` unless both sides have counted what the style draws.
    pub drawn: Option<DrawnFacts<'a>>,
    /// The highest zoom that has any layer, on either side.
    pub deepest: u8,
}

impl<'a> StyleFacts<'a> {
    /// Compares what the style draws. `census` must have every zoom, unless neither the tiles nor the style changed.
    pub fn of(style: &'a EvaluatedStyle<'a>, census: &Facts) -> Self {
        let deepest = census.deepest_zooms();
        let drawn = style.maps.as_ref().map(|maps| DrawnFacts::between(maps, census));
        Self { today: style.today, drawn, deepest: deepest.old.max(deepest.new) }
    }
}
