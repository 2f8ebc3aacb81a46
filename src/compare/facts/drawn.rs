//! Compares what is drawn: the old tiles in the old style with the new tiles in the new style.

use std::collections::{BTreeMap, BTreeSet};

use super::abandoned::{fall_of_named_classes, has_abandoned_feature};
use super::{Fact, Facts, FrameChange, LayerFacts, Unknown};
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::snapshot::canon::{Hash, Mark};
use crate::snapshot::census::{Amounts, ByMapZoom, Census, Drawn, DrawnPart, DrawnTally, Figures, ShownNames};
use crate::snapshot::map_style::{MAX_MAP_ZOOM, MapStyle, Painter};

/// The old and the new map: their styles, and what the censuses counted as drawn.
pub(crate) struct DrawnMaps<'a> {
    pub styles: Sides<&'a MapStyle>,
    pub drawn: Sides<Drawn>,
    pub is_same_style: bool,
    /// What the old style draws from the new tiles. It is set if the styles differ and the tiles were available.
    pub new_in_old_style: Option<Drawn>,
}

impl DrawnMaps<'_> {
    /// Whether [`DrawnMaps::add_shown_names`] may change a census. With most styles it changes nothing.
    pub fn has_shown_names(&self) -> bool {
        !self.drawn.old.names.is_empty()
    }

    /// Lets the keys that the style shows as text count as names in both censuses.
    pub fn add_shown_names(&self, censuses: Sides<&mut Census>) {
        let new = self.new_in_old_style.as_ref().unwrap_or(&self.drawn.new);
        ShownNames::replace_in(Sides { old: &self.drawn.old.names, new: &new.names }, censuses);
    }
}

/// The facts of one style layer at one zoom of the map.
#[derive(Clone, Copy)]
pub(crate) struct DrawnZoom {
    /// What the style layer with this id draws on each side.
    pub tallies: Sides<DrawnTally>,
    /// What the style layer's successor draws.
    pub successor: DrawnTally,
    /// What the old style's layer draws from the new tiles.
    pub in_old_style: Fact<DrawnTally>,
    /// The part of `in_old_style` that the new style does not show at all.
    pub orphaned: Fact<Amounts>,
    /// Whether the style layer's source layer is proved to be unchanged in the tiles of this zoom.
    pub keeps_tiles: bool,
    /// Whether the style layer showed a sampled feature that is still in the tiles, and that nothing shows now.
    pub has_abandoned_feature: bool,
    /// The total loss of the classes that the style layer names and that shrank by half or more.
    pub fall_of_named_classes: Amounts,
}

/// The facts of one style layer.
pub(crate) struct StyleLayerFacts<'a> {
    pub painters: Sides<Option<&'a Painter>>,
    /// The layer of the new style that takes over from this one. That is the layer with the same id. If there is none,
    /// it is a new layer that selects the same features, or else a new layer of the same type and source layer that
    /// draws nothing.
    pub successor: Option<&'a Painter>,
    /// The zooms at which the style layer draws different features, or draws them differently.
    pub changes: BTreeMap<u8, DrawnZoom>,
    /// Whether the style layer paints its features in a different order, where the policy checks the order.
    pub is_reordered: bool,
}

impl<'a> StyleLayerFacts<'a> {
    /// The new style's layer, or else the old style's.
    pub fn painter(&self) -> &'a Painter {
        self.painters.latest()
    }

    /// The old style's layer, or else the new style's.
    fn earliest(&self) -> &'a Painter {
        self.painters.swapped().latest()
    }

    /// Whether the new style is still meant to draw that part at this zoom.
    pub fn wants(&self, part: DrawnPart, zoom: u8) -> bool {
        self.successor.is_some_and(|painter| part.is_wanted_by(painter, zoom))
    }
}

/// The facts of everything that the two styles draw.
pub(crate) struct DrawnFacts<'a> {
    pub maps: &'a DrawnMaps<'a>,
    /// The layers of the new style in paint order, followed by the layers that only the old style has.
    pub layers: Vec<StyleLayerFacts<'a>>,
    /// How much of each layer of the tiles nothing draws, at the zooms where that amount changed.
    pub undrawn: ByMapZoom<Sides<Amounts>>,
    /// Whether visibility, points, length and area are known. If not, only the counts of selected features may be read.
    pub sizes: Fact<()>,
    pub frame_changes: Vec<FrameChange>,
    /// The highest zoom of each side's tiles.
    archive_deepest: Sides<u8>,
}

/// The layers of the new style whose ids the old style does not have. Each may take over from a layer that is gone.
struct NewLayers<'a> {
    /// The layers by the hash of what they select.
    by_selection: BTreeMap<Hash, &'a Painter>,
    /// The layers that draw nothing, in paint order.
    idle: Vec<&'a Painter>,
}

impl<'a> NewLayers<'a> {
    fn of(maps: &DrawnMaps<'a>, old_by_id: &BTreeMap<&String, &Painter>) -> Self {
        let mut layers = Self { by_selection: BTreeMap::new(), idle: Vec::new() };
        for painter in maps.styles.new.painters.iter().filter(|painter| !old_by_id.contains_key(&painter.id)) {
            layers.by_selection.insert(painter.selection, painter);
            if !maps.drawn.new.has_any(&painter.id, DrawnPart::Features) {
                layers.idle.push(painter);
            }
        }
        layers
    }

    /// Finds the successor of a style layer whose id is gone. See [`StyleLayerFacts::successor`].
    fn successor_of(&self, gone: &Painter) -> Option<&'a Painter> {
        if let Some(renamed) = self.by_selection.get(&gone.selection) {
            return Some(renamed);
        }
        self.idle.iter().copied().find(|it| it.layer_type == gone.layer_type && it.source_layer == gone.source_layer)
    }
}

impl<'a> DrawnFacts<'a> {
    /// Compares what the two maps draw. `census` is the comparison of their tiles.
    pub(super) fn between(maps: &'a DrawnMaps<'a>, census: &Facts) -> Self {
        let lacks_sizes = maps.drawn.as_ref().into_iter().any(|drawn| drawn.unrecorded.contains(&Figures::Visible));
        let mut facts = Self {
            maps,
            layers: Vec::new(),
            undrawn: ByMapZoom::default(),
            sizes: if lacks_sizes { Fact::Unknown(Unknown::NotRecorded) } else { Fact::Known(()) },
            frame_changes: Vec::new(),
            archive_deepest: census.deepest_zooms(),
        };
        let by_id =
            maps.styles.map(|style| BTreeMap::from_iter(style.painters.iter().map(|painter| (&painter.id, painter))));
        let new_layers = NewLayers::of(maps, &by_id.old);
        let dropped = maps.styles.old.painters.iter().filter(|painter| !by_id.new.contains_key(&painter.id));
        for painter in maps.styles.new.painters.iter().chain(dropped) {
            let painters = by_id.as_ref().map(|side| side.get(&painter.id).copied());
            let successor = painters.new.or_else(|| new_layers.successor_of(painter));
            facts.layers.push(facts.style_layer(painters, successor, census));
        }
        if !lacks_sizes {
            facts.undrawn = facts.changes_in_undrawn(census);
        }
        facts.frame_changes =
            FrameChange::between(maps.styles, |id| maps.drawn.as_ref().map(|drawn| facts.paints_anything(drawn, id)));
        facts
    }

    /// Returns the tile zoom whose units are used for all amounts at this zoom of the map.
    pub fn tile_zoom(&self, zoom: u8) -> u8 {
        zoom.min(self.archive_deepest.old.max(self.archive_deepest.new))
    }

    /// Returns how many levels an amount must be zoomed in to have the units of [`DrawnFacts::tile_zoom`]. `deepest` is
    /// the highest zoom of the tiles that it was measured in.
    fn levels(&self, zoom: u8, deepest: u8) -> u8 {
        self.tile_zoom(zoom).saturating_sub(deepest)
    }

    /// Returns a style layer's tally in a form that can be compared with the tallies of the other side.
    fn tally(&self, drawn: &Drawn, id: &str, zoom: u8) -> DrawnTally {
        let tally = drawn.layers.get(id, zoom);
        match self.sizes {
            Fact::Known(()) => tally.zoomed_in(self.levels(zoom, drawn.deepest)),
            Fact::Unknown(_) => tally.ignoring_visibility(),
        }
    }

    /// Whether the style layer paints anything at any zoom.
    fn paints_anything(&self, drawn: &Drawn, id: &str) -> bool {
        drawn.layers.zooms(id).any(|zoom| self.tally(drawn, id, zoom).fingerprint != Mark::default())
    }

    /// Like [`DrawnFacts::tally`], but it leaves out invisible features even if the other side counted them. So a style
    /// layer that becomes invisible counts as broken, even if the baseline did not record visibility.
    fn visible_tally(&self, drawn: &Drawn, id: &str, zoom: u8) -> DrawnTally {
        let mut tally = self.tally(drawn, id, zoom);
        tally.amounts.features = drawn.layers.get(id, zoom).amounts.features;
        tally
    }

    /// Returns the facts of a layer in the tiles that serve a zoom of the map. Returns `None` if the two sides serve it
    /// from tiles of different zooms.
    fn served_layer<'c>(&self, source_layer: &str, zoom: u8, census: &'c Facts) -> Option<&'c LayerFacts> {
        let zooms = self.archive_deepest.map(|deepest| deepest.min(zoom));
        if zooms.are_equal() { census.layer(zooms.new, source_layer.as_bytes()) } else { None }
    }

    /// Compares what one style layer draws at each zoom of the map.
    fn style_layer(
        &self,
        painters: Sides<Option<&'a Painter>>,
        successor: Option<&'a Painter>,
        census: &Facts,
    ) -> StyleLayerFacts<'a> {
        let DrawnMaps { drawn, is_same_style, .. } = self.maps;
        let mut layer = StyleLayerFacts { painters, successor, changes: BTreeMap::new(), is_reordered: false };
        let Painter { id, source_layer, .. } = layer.earliest();
        let has_same_source = drawn.old.deepest == drawn.new.deepest;
        let zooms: BTreeSet<u8> = drawn.as_ref().into_iter().flat_map(|side| side.layers.zooms(id)).collect();
        for zoom in zooms {
            let served = self.served_layer(source_layer, zoom, census);
            // The same style draws the same from the same tiles.
            if served.is_some_and(LayerFacts::is_unchanged) && *is_same_style && has_same_source {
                continue;
            }
            let tallies = drawn.as_ref().map(|side| self.tally(side, id, zoom));
            layer.is_reordered |= tallies.old.order != tallies.new.order;
            if !tallies.map(|tally| (tally.amounts.features, tally.fingerprint)).are_equal() {
                let change = self.changed_zoom(&layer, zoom, tallies, served);
                layer.changes.insert(zoom, change);
            }
        }
        layer
    }

    /// Collects the facts of a zoom at which a style layer draws differently. `served` is its layer of the tiles.
    fn changed_zoom(
        &self,
        layer: &StyleLayerFacts<'_>,
        zoom: u8,
        tallies: Sides<DrawnTally>,
        served: Option<&LayerFacts>,
    ) -> DrawnZoom {
        let DrawnMaps { styles, drawn, is_same_style, new_in_old_style } = self.maps;
        let Painter { id, definition, .. } = layer.earliest();
        let keeps_tiles = served.is_some_and(LayerFacts::is_unchanged);
        let successor = layer.successor.map(|new| self.visible_tally(&drawn.new, &new.id, zoom)).unwrap_or_default();
        let is_unedited =
            drawn.old.deepest == drawn.new.deepest && layer.successor.is_some_and(|new| new.definition == *definition);
        // If the old style was not run on the new tiles, the result is still known when only one of the two changed.
        let in_old_style = match new_in_old_style {
            Some(evaluated) => Fact::Known(self.visible_tally(evaluated, id, zoom)),
            None if keeps_tiles => Fact::Known(tallies.old),
            None if *is_same_style || is_unedited => Fact::Known(successor),
            None => Fact::Unknown(Unknown::OtherStyle),
        };
        let orphaned = match new_in_old_style {
            Some(evaluated) if evaluated.deepest == drawn.new.deepest => Fact::Known(evaluated.orphaned.get(id, zoom)),
            _ => Fact::Unknown(Unknown::OtherStyle),
        };
        let mut change = DrawnZoom {
            tallies,
            successor,
            in_old_style,
            orphaned,
            keeps_tiles,
            has_abandoned_feature: false,
            fall_of_named_classes: Amounts::default(),
        };
        // The census's samples and classes come from the archive's highest zoom, which a source may never request.
        if let Some(served) = served
            && let Some(old) = layer.painters.old
            && drawn.as_ref().map(|side| side.deepest) == self.archive_deepest
        {
            change.has_abandoned_feature = has_abandoned_feature(*styles, *is_same_style, old, served, zoom);
            if let Some(new) = layer.successor {
                change.fall_of_named_classes = fall_of_named_classes(Sides { old, new }, served);
            }
        }
        change
    }

    /// Returns the amounts of a layer in the tiles whose zooms go up to `deepest`, at a zoom of the map. Unknown
    /// amounts count as zero.
    fn amounts_in_tiles(&self, census: &Facts, name: &[u8], zoom: u8, deepest: u8) -> Sides<Amounts> {
        let Some(layer) = census.layer(deepest.min(zoom), name) else { return Sides::default() };
        match layer.amounts {
            Fact::Known(amounts) => amounts.map(|amounts| amounts.zoomed_in(self.levels(zoom, deepest))),
            Fact::Unknown(_) => Sides::default(),
        }
    }

    /// Finds where the undrawn amount of a layer changed. That amount is what the census has of the layer, minus what
    /// the style shows of it.
    fn changes_in_undrawn(&self, census: &Facts) -> ByMapZoom<Sides<Amounts>> {
        let mut undrawn = ByMapZoom::default();
        let names: BTreeSet<&[u8]> = census.named_layers().map(|(_, name, _)| &**name).collect();
        for (name, zoom) in itertools::iproduct!(names, 0..=MAX_MAP_ZOOM) {
            let layer_name = lossy(name);
            let shipped = Sides {
                old: self.amounts_in_tiles(census, name, zoom, self.archive_deepest.old).old,
                new: self.amounts_in_tiles(census, name, zoom, self.archive_deepest.new).new,
            };
            let shown = self
                .maps
                .drawn
                .as_ref()
                .map(|drawn| drawn.shown.get(&layer_name, zoom).zoomed_in(self.levels(zoom, drawn.deepest)));
            let amounts = shipped.zip(shown).map(|(shipped, shown)| shipped.beyond(shown));
            if !amounts.are_equal() {
                *undrawn.entry(&layer_name, zoom) = amounts;
            }
        }
        undrawn
    }

    /// Adds up amounts at some zooms of the map. The highest zoom of the tiles counts only once, even if it serves
    /// several zooms of the map.
    pub fn total(&self, by_zoom: &BTreeMap<u8, Sides<Amounts>>) -> Sides<Amounts> {
        let deepest = self.maps.drawn.as_ref().zip(self.archive_deepest).map(|(drawn, own)| drawn.deepest.min(own));
        Sides {
            old: total_of(by_zoom.iter().map(|(zoom, amounts)| (*zoom, amounts.old)), deepest.old),
            new: total_of(by_zoom.iter().map(|(zoom, amounts)| (*zoom, amounts.new)), deepest.new),
        }
    }
}

/// Adds up the amounts of one side. Of the map zooms that the `deepest` tiles serve, only the one with the most
/// features is counted.
fn total_of(by_zoom: impl Iterator<Item = (u8, Amounts)>, deepest: u8) -> Amounts {
    let mut total = Amounts::default();
    let mut from_deepest = Amounts::default();
    for (zoom, amounts) in by_zoom {
        if zoom < deepest {
            total.add(amounts, 1);
        } else if amounts.features > from_deepest.features {
            from_deepest = amounts;
        }
    }
    total.add(from_deepest, 1);
    total
}
