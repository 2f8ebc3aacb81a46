//! The facts of what is drawn: the old tiles in the old style, against the new tiles in the new one.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Fact, Unknown};
use crate::base::support::sides::Sides;
use crate::snapshot::census::{Drawn, DrawnPart, DrawnTally};
use crate::snapshot::map_style::{MAX_MAP_ZOOM, MapStyle, Painter};

/// Both maps, as their censuses have them.
pub(crate) struct DrawnMaps<'a> {
    pub styles: Sides<&'a MapStyle>,
    pub drawn: Sides<Drawn>,
    /// The new tiles in the old style, if the styles differ and the tiles were at hand.
    pub new_in_old_style: Option<Drawn>,
}

/// Of one style layer at one zoom of the map.
#[derive(Clone, Copy)]
pub(crate) struct DrawnZoom {
    pub tallies: Sides<DrawnTally>,
    /// What the old style's layer draws from the new tiles.
    pub in_old_style: Fact<DrawnTally>,
    wants_features: bool,
    wants_text: bool,
}

impl DrawnZoom {
    /// Whether the new style still means to draw that part at this zoom.
    pub fn is_wanted(&self, part: DrawnPart) -> bool {
        match part {
            DrawnPart::Features => self.wants_features,
            DrawnPart::Texts => self.wants_text,
        }
    }
}

pub(crate) struct StyleLayerFacts {
    pub id: String,
    pub source_layer: String,
    /// As the old style has it.
    pub recorded: Option<Painter>,
    /// Whether both styles have it, with one filter, text and icon.
    pub selects_alike: bool,
    /// The zooms at which it draws otherwise.
    pub changes: BTreeMap<u8, DrawnZoom>,
}

pub(crate) struct DrawnFacts {
    /// In paint order, and then those that only the old style has.
    pub layers: Vec<StyleLayerFacts>,
    /// The zoom whose tiles serve the deeper ones.
    pub deepest: Sides<u8>,
    pub is_same_style: bool,
    /// Whether the layers that draw anything have the same order, and those outside the tiles are alike.
    pub keeps_frame: bool,
    /// What the new side draws.
    pub new: Drawn,
}

/// The ids of the layers that draw anything, in paint order. What the tiles have no part in is spelled out.
fn frame(style: &MapStyle, drawn: &Drawn) -> Vec<String> {
    let own: BTreeSet<&str> = style.painters.iter().map(|painter| painter.id.as_str()).collect();
    let describe = |id: &str| match style.backgrounds.iter().find(|background| background.id == id) {
        Some(background) => {
            let zooms = (0..=MAX_MAP_ZOOM).filter(|&zoom| background.is_active(zoom));
            Some(zooms.map(|zoom| background.common_look(zoom, &mut style.empty_context())).join(" "))
        }
        None if own.contains(id) => drawn.layers.contains_key(id).then(|| id.to_owned()),
        None => style.foreign_layer(id).map(|layer| layer.to_string()),
    };
    style.layer_ids().filter_map(describe).chain([style.scene().to_string()]).collect()
}

impl DrawnFacts {
    pub fn between(maps: DrawnMaps<'_>) -> Self {
        let is_same_style = maps.styles.map(MapStyle::to_record).are_equal();
        let by_id =
            maps.styles.map(|style| BTreeMap::from_iter(style.painters.iter().map(|painter| (&painter.id, painter))));
        let newcomers = maps.styles.new.painters.iter().filter(|painter| !by_id.old.contains_key(&painter.id));
        let renamed: BTreeMap<_, &Painter> = newcomers.map(|painter| (painter.selection, painter)).collect();
        let dropped = maps.styles.old.painters.iter().filter(|painter| !by_id.new.contains_key(&painter.id));
        let compare = |painter: &Painter| {
            let painters = by_id.as_ref().map(|side| side.get(&painter.id).copied());
            let selects_alike = painters.both().is_some_and(|both| both.map(|each| each.selection).are_equal());
            // A layer that only has a new id is still wanted, unless it draws under that one.
            let heir = renamed.get(&painter.selection).copied().filter(|_| painters.new.is_none());
            let by_zoom = maps.drawn.as_ref().into_iter().filter_map(|drawn| drawn.layers.get(&painter.id));
            let zooms = by_zoom.flat_map(BTreeMap::keys);
            let change = |&zoom: &u8| {
                let tallies = maps.drawn.as_ref().map(|drawn| drawn.tally(&painter.id, zoom));
                if tallies.are_equal() {
                    return None;
                }
                let [wants_features, wants_text] = DrawnPart::ALL.map(|part| match (painters.new, heir) {
                    (Some(new), _) => part.is_wanted_by(new, zoom),
                    (None, Some(heir)) => {
                        part.is_wanted_by(heir, zoom) && maps.drawn.new.tally(&heir.id, zoom).count(part) == 0
                    }
                    (None, None) => false,
                });
                let is_as_before = (selects_alike || heir.is_some()) && (wants_features || wants_text);
                let in_old_style = match &maps.new_in_old_style {
                    Some(drawn) => Fact::Known(drawn.tally(&painter.id, zoom)),
                    None if is_same_style || is_as_before => Fact::Known(tallies.new),
                    None => Fact::Unknown(Unknown::OtherStyle),
                };
                Some((zoom, DrawnZoom { tallies, in_old_style, wants_features, wants_text }))
            };
            let changes = zooms.filter_map(change).collect();
            StyleLayerFacts {
                id: painter.id.clone(),
                source_layer: painter.source_layer.clone(),
                recorded: painters.old.cloned(),
                selects_alike,
                changes,
            }
        };
        Self {
            layers: maps.styles.new.painters.iter().chain(dropped).map(compare).collect(),
            deepest: maps.drawn.as_ref().map(|drawn| drawn.deepest),
            is_same_style,
            keeps_frame: maps.styles.zip(maps.drawn.as_ref()).map(|(style, drawn)| frame(style, drawn)).are_equal(),
            new: maps.drawn.new.clone(),
        }
    }

    /// The count at some zooms of one layer. The deepest tiles count once, however many zooms they serve.
    pub fn count(&self, part: DrawnPart, zooms: &BTreeMap<u8, DrawnZoom>) -> Sides<u64> {
        let side = |deepest: u8, tally: fn(&DrawnZoom) -> DrawnTally| {
            let own = zooms.range(..deepest).map(|(_, zoom)| tally(zoom).count(part)).fold(0, u64::saturating_add);
            own.saturating_add(zooms.range(deepest..).map(|(_, zoom)| tally(zoom).count(part)).max().unwrap_or(0))
        };
        Sides {
            old: side(self.deepest.old, |zoom| zoom.tallies.old),
            new: side(self.deepest.new, |zoom| zoom.tallies.new),
        }
    }
}
