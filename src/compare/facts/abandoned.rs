//! Finds signs that a style layer no longer draws features that are still in the tiles. Its total amounts cannot show
//! this if the style layer gained other features in the same change.

use super::sample::KnownFeature;
use super::{Fact, LayerFacts, Row};
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::snapshot::census::{Amounts, Dimension};
use crate::snapshot::map_style::{MapStyle, Painter};

/// Whether a style layer shows a sampled feature at a zoom of the map. Returns `None` if the sample cannot tell.
fn shows(style: &MapStyle, painter: &Painter, feature: &KnownFeature, zoom: u8) -> Option<bool> {
    if painter.is_hidden || !painter.is_active(zoom) {
        return Some(false);
    }
    if !painter.is_judged() || painter.inputs.id {
        return None;
    }
    let attributes = feature.values.iter().map(|(key, value)| (&**key, value.clone()));
    let mut context = style.context(feature.geometry, None, attributes).with_zoom(zoom.into());
    Some(painter.selects(&context) && painter.draws(feature.geometry, zoom, &mut context))
}

/// Whether `painter`, a layer of the old style, showed a sampled feature that is still in the tiles and that no layer
/// of the new style shows.
pub(super) fn has_abandoned_feature(
    styles: Sides<&MapStyle>,
    is_same_style: bool,
    painter: &Painter,
    layer: &LayerFacts,
    zoom: u8,
) -> bool {
    // With the same style on both sides, only a feature whose attributes changed can have been abandoned.
    let mut pairs = layer.pairs.fully_known().filter(|pair| !is_same_style || pair.old != pair.new);
    pairs.any(|pair| {
        let mut candidates = styles.new.layers_of(&painter.source_layer);
        shows(styles.old, painter, &pair.old, zoom) == Some(true)
            && candidates.all(|candidate| shows(styles.new, candidate, &pair.new, zoom) == Some(false))
    })
}

/// Adds up the losses of the classes that a style layer names. A class counts if both the old and the new version of
/// the style layer compare a key with its value, and if it lost at least half of its points, length or area.
pub(super) fn fall_of_named_classes(painters: Sides<&Painter>, layer: &LayerFacts) -> Amounts {
    let mut total = Amounts::default();
    for (key, facts) in Row::named(&layer.keys) {
        let (Fact::Known(reading), Fact::Known(_)) = (&facts.reading, &facts.values.new) else { continue };
        let key = lossy(key);
        for (value, tallies) in &reading.tallies {
            let is_named = |painter: &Painter| painter.literals_for(&key).any(|literal| literal.matches(value));
            let fall = tallies.old.amounts.beyond(tallies.new.amounts);
            let is_halved = |it: Dimension| fall.of(it) >= tallies.new.amounts.of(it).max(it.pixel());
            if painters.into_iter().all(is_named) && Dimension::ALL.into_iter().any(is_halved) {
                total.add(fall, 1);
            }
        }
    }
    total
}
