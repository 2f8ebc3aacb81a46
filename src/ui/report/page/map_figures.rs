//! Adds maps to a page, one for each zoom at which tiles changed, with the data that the filter needs.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::map::{CellMap, MapExtras};
use super::names::place_names;
use super::{Page, backdrop, shown};
use crate::base::tile::{Address, TileGrids};
use crate::examine::regress::{DifferenceTopic, TopicPlaces};
use crate::examine::render::Style;
use crate::gate::NamedPlace;
use crate::read::archive::Archive;
use crate::snapshot::census::LayerChange;
use crate::snapshot::store::Changes;
use crate::ui::report::About;

/// If more layers than this changed at one zoom, the filter shows that zoom's map for every layer.
const MAX_CHANGED_LAYERS: usize = 200;

/// A map on a page, with its caption and the facts that the filter uses.
pub(super) struct MapFigure {
    pub map: CellMap,
    pub about: About,
    /// The layers that changed at the map's zoom, as JSON, if they are known. A layer may not be in every mark.
    pub changed_layers: Option<String>,
    pub caption: String,
    /// The SVG that is drawn under the marks.
    backdrop: String,
    /// The SVG of the place names that are drawn over the marks.
    place_names: String,
}

impl Page {
    pub(super) fn add_map(&mut self, title: &str, about: About, caption: &str, map: CellMap) {
        let about = About { layer: about.layer.as_deref().map(shown), ..about };
        self.gallery(title).maps.push(MapFigure {
            map,
            about,
            changed_layers: None,
            caption: shown(caption),
            backdrop: String::new(),
            place_names: String::new(),
        });
    }

    fn maps_mut(&mut self) -> impl Iterator<Item = &mut MapFigure> {
        self.galleries.iter_mut().flat_map(|gallery| &mut gallery.maps)
    }

    /// Adds a map for each zoom at which tiles differ. `coverage` says where there are tiles at all.
    pub(super) fn add_change_maps(&mut self, changes: &Changes, coverage: &TileGrids) {
        for &z in changes.zooms.keys() {
            let mut map = CellMap::default();
            map.mark_changes(changes, z);
            map.covered.extend(coverage.0.get(&z).into_iter().flat_map(|grid| &grid.cells).map(|(cell, _)| *cell));
            self.add_map("Where tiles changed", About { layer: None, zooms: vec![z] }, &format!("zoom {z}"), map);
        }
    }

    /// Records which layers changed at each map's zoom. A baseline does not say in which tiles they changed.
    pub(super) fn add_changed_layers(&mut self, changes: &[LayerChange]) {
        for figure in self.maps_mut() {
            let at_zoom = changes.iter().filter(|change| figure.about.zooms.contains(&change.z));
            let layers: BTreeSet<String> = at_zoom.map(|change| shown(&change.layer)).collect();
            if (1..=MAX_CHANGED_LAYERS).contains(&layers.len()) {
                figure.changed_layers = Some(serde_json::json!(layers).to_string());
            }
        }
    }

    /// Records in each mark which layers and families of differences its tiles have.
    pub(super) fn add_topics(&mut self, places: &TopicPlaces) {
        for (index, (topic, grids)) in places.grids.iter().enumerate() {
            self.topics.push(DifferenceTopic { layer: shown(&topic.layer), family: topic.family });
            for figure in self.maps_mut() {
                for grid in figure.about.zooms.iter().filter_map(|z| grids.0.get(z)) {
                    figure.map.set_topic(index, grid);
                }
            }
        }
    }

    /// Draws the archive under each map that is zoomed in too far for the country outlines.
    pub fn add_backdrops(&mut self, archive: &Archive) {
        let style = Style::built_in();
        for figure in self.maps_mut() {
            if let (Some(&z), Some(view)) = (figure.about.zooms.last(), figure.map.close_view()) {
                let drawing = backdrop::of_archive(archive, &style, view, z);
                if !drawing.is_empty() {
                    figure.backdrop = drawing;
                }
            }
        }
    }

    /// Draws a baseline's pinned tiles under each close map. A later backdrop from an archive replaces them.
    pub(super) fn add_pins(&mut self, texts: &BTreeMap<Address, String>) {
        if self.maps_mut().all(|figure| figure.map.close_view().is_none()) {
            return;
        }
        let pins = backdrop::Pins::parse(texts);
        let style = Style::built_in();
        for figure in self.maps_mut() {
            if let Some(view) = figure.map.close_view() {
                figure.backdrop = pins.draw(&style, view);
            }
        }
    }

    /// Names a few places on each close map, unless the map marks named points of its own.
    pub(super) fn add_place_names(&mut self, places: &[NamedPlace]) {
        for figure in self.maps_mut().filter(|figure| figure.map.points.is_empty()) {
            if let Some(view) = figure.map.close_view() {
                figure.place_names = place_names(places, view);
            }
        }
    }

    /// Draws a map, with a dot for each difference that the page lists at the map's zoom.
    pub(super) fn draw_map(&self, figure: &MapFigure) -> String {
        let sections = self
            .sections
            .iter()
            .filter(|section| figure.about.layer.is_none() && figure.about.zooms == [section.address.z]);
        let listed = sections.flat_map(|section| &section.places).collect_vec();
        figure.map.to_svg(&MapExtras { backdrop: &figure.backdrop, place_names: &figure.place_names, listed })
    }
}
