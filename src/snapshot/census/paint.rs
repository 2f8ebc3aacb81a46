//! Counts what a style draws while tiles are hashed.
//!
//! An expression takes far longer than a hash, so features are sorted into *classes* that agree in every value that the
//! style reads of them, and each class is evaluated once. The filters' keys come first: they are few, and the style
//! layers that they select decide which further keys matter.

use std::ops::RangeInclusive;

use maplibre_expr::EvaluationContext;
use rustc_hash::FxHashMap;

use super::drawn::{Drawn, DrawnTally};
use super::tables::Tables;
use crate::base::feature::GeometryType;
use crate::base::support::stats::add;
use crate::base::tile::MAX_ZOOM;
use crate::snapshot::canon::{HashedFeature, Mark, Policy};
use crate::snapshot::map_style::{Inputs, KeyUse, MapStyle, Painter};

/// Past this many remembered results, the classes are added up and forgotten.
const MAX_REMEMBERED: usize = 1 << 18;
const ZOOMS: usize = MAX_ZOOM as usize + 1;

/// What a style's layers read of one key.
#[derive(Clone, Copy, Default)]
struct KeyRole {
    in_filters: Option<KeyUse>,
    /// Its bit in [`Selection::paint_keys`]; 0 if no property reads it. Keys may share a bit.
    paint_bit: u64,
}

/// What a style reads of one layer of the tiles.
#[derive(Default)]
struct SourceLayer {
    name: String,
    /// Indices into the style's painters, each with the bits of the keys that its properties read.
    painters: Vec<(usize, u64)>,
    keys: FxHashMap<Box<[u8]>, KeyRole>,
    /// Of any key that is not listed.
    other_keys: KeyRole,
    reads_id: bool,
}

/// A style, made ready for one archive.
pub(crate) struct PaintPlan<'a> {
    style: &'a MapStyle,
    deepest: u8,
    source_layers: Vec<SourceLayer>,
    by_name: FxHashMap<&'a [u8], usize>,
}

impl SourceLayer {
    fn of(painters: &[(usize, &Painter)]) -> Self {
        let mut layer = Self { name: painters[0].1.source_layer.clone(), ..Self::default() };
        let mut filters = Inputs::default();
        for (index, painter) in painters {
            filters.add(&painter.filter_inputs);
            let properties = painter.property_inputs();
            layer.reads_id |= properties.id;
            let mut bits = if properties.every_key { u64::MAX } else { 0 };
            for key in properties.keys.keys() {
                let next_bit = 1 << (layer.keys.len() % 64);
                bits |= layer
                    .keys
                    .entry(key.as_bytes().into())
                    .or_insert(KeyRole { in_filters: None, paint_bit: next_bit })
                    .paint_bit;
            }
            layer.other_keys.paint_bit |= u64::from(properties.every_key);
            layer.painters.push((*index, bits));
        }
        layer.reads_id |= filters.id;
        for (key, key_use) in &filters.keys {
            layer.keys.entry(key.as_bytes().into()).or_insert(layer.other_keys).in_filters = Some(*key_use);
        }
        if filters.every_key {
            layer
                .keys
                .values_mut()
                .chain([&mut layer.other_keys])
                .for_each(|role| role.in_filters = Some(KeyUse::Value));
        }
        layer
    }
}

impl<'a> PaintPlan<'a> {
    /// `deepest` is the archive's deepest zoom.
    pub fn new(style: &'a MapStyle, deepest: u8) -> Self {
        let mut painters: FxHashMap<&[u8], Vec<(usize, &Painter)>> = FxHashMap::default();
        for (index, painter) in style.painters.iter().enumerate() {
            painters.entry(painter.source_layer.as_bytes()).or_default().push((index, painter));
        }
        let by_name = painters.keys().enumerate().map(|(index, name)| (*name, index)).collect();
        let source_layers = painters.values().map(|painters| SourceLayer::of(painters)).collect();
        Self { style, deepest: style.deepest_zoom(deepest), source_layers, by_name }
    }

    pub fn deepest(&self) -> u8 {
        self.deepest
    }
}

/// A style layer, and the zooms at which it selects a feature, a bit each.
struct Selected {
    painter: usize,
    zooms: u32,
}

/// What the filters make of a feature.
struct Selection {
    selected: Vec<Selected>,
    paint_keys: u64,
    /// The one class of all such features, if no property tells them apart.
    only_class: Option<usize>,
}

/// How one style layer draws a class at one zoom.
struct Stroke {
    /// Its index in [`PaintCounter::tallies`].
    slot: u32,
    is_textless: bool,
    look: Mark,
}

struct Class {
    /// Its index in [`PaintCounter::used_features`].
    origin: usize,
    strokes: Vec<Stroke>,
    /// The fingerprint is of geometry alone.
    tally: DrawnTally,
}

/// The feature that is being counted, and its tile.
pub(super) struct Painted<'a> {
    pub feature: &'a HashedFeature<'a>,
    pub tables: &'a Tables,
    pub tile: &'a [u8],
    pub policy: &'a Policy,
    pub tiles: u64,
    /// Stands for its geometry in those tiles.
    pub identity: Mark,
}

/// One thread's counts under one style.
pub(super) struct PaintCounter<'a> {
    plan: &'a PaintPlan<'a>,
    /// The layer that is being counted, unless the style has no use for it.
    open: Option<usize>,
    z: u8,
    /// For each row of that layer's table of keys.
    roles: Vec<KeyRole>,
    selections: FxHashMap<Mark, Selection>,
    class_indices: FxHashMap<Mark, usize>,
    classes: Vec<Class>,
    remembered: usize,
    /// By style layer, and then by zoom.
    tallies: Vec<DrawnTally>,
    common_looks: Vec<Option<Mark>>,
    /// By source layer, and then by the tiles' zoom.
    used_features: Vec<u64>,
}

fn bits(zooms: u32) -> impl Iterator<Item = u8> {
    (0..=MAX_ZOOM).filter(move |zoom| zooms >> zoom & 1 == 1)
}

impl<'a> PaintCounter<'a> {
    pub fn new(plan: &'a PaintPlan<'a>) -> Self {
        let slots = plan.style.painters.len() * ZOOMS;
        Self {
            plan,
            open: None,
            z: 0,
            roles: Vec::new(),
            selections: FxHashMap::default(),
            class_indices: FxHashMap::default(),
            classes: Vec::new(),
            remembered: 0,
            tallies: vec![DrawnTally::default(); slots],
            common_looks: vec![None; slots],
            used_features: vec![0; plan.source_layers.len() * ZOOMS],
        }
    }

    fn served_zooms(&self) -> RangeInclusive<u8> {
        self.plan.style.zooms_served_by(self.z, self.plan.deepest)
    }

    pub fn start_layer(&mut self, z: u8, name: &[u8], tables: &Tables, tile: &[u8]) {
        if self.remembered > MAX_REMEMBERED {
            self.add_up_classes();
        }
        self.z = z;
        self.open = self.plan.by_name.get(name).copied().filter(|_| !self.served_zooms().is_empty());
        let Some(layer) = self.open.map(|index| &self.plan.source_layers[index]) else { return };
        self.roles.clear();
        self.roles.extend(
            tables.keys.iter().map(|key| layer.keys.get(&tile[key.range.clone()]).copied().unwrap_or(layer.other_keys)),
        );
    }

    /// Stands for the attributes that `key_use` chooses.
    #[inline(always)]
    fn attribute_sum(&self, painted: &Painted<'_>, key_use: impl Fn(KeyRole) -> Option<KeyUse>) -> Mark {
        let mut sum = Mark::default();
        for (key, value) in painted.tables.attributes(painted.feature.tags) {
            match key_use(self.roles[key.index]) {
                Some(KeyUse::Value) => sum += Mark::mix(key.hash.0 as u64, value.hash.0 as u64),
                Some(KeyUse::Presence) => sum += key.hash.mark(),
                None => {}
            }
        }
        sum
    }

    #[inline(always)]
    pub fn count(&mut self, painted: &Painted<'_>) {
        let Some(open) = self.open else { return };
        let parts = &painted.feature.parts;
        let id = parts.id.filter(|_| self.plan.source_layers[open].reads_id).map_or(0, |id| Mark::mix(id, 0).0);
        let mut key = Mark::mix((open as u64) << 8 | u64::from(self.z), parts.kind.0 ^ id);
        // The last value of a repeated key counts, which no sum can tell.
        key += if parts.attributes.repeats_key {
            parts.attributes.hash.mark()
        } else {
            self.attribute_sum(painted, |role| role.in_filters)
        };
        let (only_class, paint_keys) = match self.selections.get(&key) {
            Some(selection) => (selection.only_class, selection.paint_keys),
            None => self.select(open, key, painted),
        };
        let class = only_class.unwrap_or_else(|| {
            let values =
                self.attribute_sum(painted, |role| (role.paint_bit & paint_keys != 0).then_some(KeyUse::Value));
            let class_key = Mark::mix(key.0, values.0);
            self.class_indices.get(&class_key).copied().unwrap_or_else(|| {
                let class = self.add_class(open, key, painted);
                self.class_indices.insert(class_key, class);
                class
            })
        });
        let tally = &mut self.classes[class].tally;
        add(&mut tally.features, painted.tiles, 1);
        tally.fingerprint += painted.identity;
    }

    /// Only the attributes that the style reads are copied.
    fn context(&self, painted: &Painted<'_>) -> EvaluationContext {
        let is_read = |role: KeyRole| role.in_filters.is_some() || role.paint_bit != 0;
        let read = painted.tables.attributes(painted.feature.tags).filter(|(key, _)| is_read(self.roles[key.index]));
        let attributes =
            read.map(|(key, value)| (&painted.tile[key.range.clone()], value.parse(painted.tile, painted.policy)));
        self.plan.style.context(painted.feature.parts.kind, painted.feature.parts.id, attributes)
    }

    /// Returns the new selection's only class, and its keys.
    #[inline(never)]
    fn select(&mut self, open: usize, key: Mark, painted: &Painted<'_>) -> (Option<usize>, u64) {
        let mut context = self.context(painted);
        let mut selection = Selection { selected: Vec::new(), paint_keys: 0, only_class: None };
        for &(index, paint_keys) in &self.plan.source_layers[open].painters {
            let painter = &self.plan.style.painters[index];
            let mut is_selected = None;
            let mut zooms = 0;
            for zoom in self.served_zooms().filter(|&zoom| painter.is_active(zoom)) {
                context.zoom = Some(zoom.into());
                is_selected.take_if(|_| painter.filter_inputs.zoom);
                zooms |= u32::from(*is_selected.get_or_insert_with(|| painter.selects(&context))) << zoom;
            }
            if zooms != 0 {
                selection.selected.push(Selected { painter: index, zooms });
                selection.paint_keys |= paint_keys;
            }
        }
        let paint_keys = selection.paint_keys;
        self.remembered += 4 + selection.selected.len();
        self.selections.insert(key, selection);
        let only_class = (paint_keys == 0).then(|| self.add_class(open, key, painted));
        self.selections.entry(key).and_modify(|selection| selection.only_class = only_class);
        (only_class, paint_keys)
    }

    #[inline(never)]
    fn add_class(&mut self, open: usize, selection: Mark, painted: &Painted<'_>) -> usize {
        let mut context = self.context(painted);
        let mut strokes = Vec::new();
        for &Selected { painter: index, zooms } in &self.selections[&selection].selected {
            let painter = &self.plan.style.painters[index];
            let mut own = OwnLook::new(painter, painted.feature.parts.kind);
            for zoom in bits(zooms) {
                let slot = index * ZOOMS + usize::from(zoom);
                if let Some(mut look) = own.at(zoom, &mut context) {
                    look += *self.common_looks[slot].get_or_insert_with(|| painter.common_look(zoom, &mut context));
                    let look = Mark(Mark::mix(look.0, 0).0 | 1);
                    strokes.push(Stroke { slot: slot as u32, is_textless: own.is_textless, look });
                }
            }
        }
        self.remembered += 4 + strokes.len();
        self.classes.push(Class { origin: open * ZOOMS + usize::from(self.z), strokes, tally: DrawnTally::default() });
        self.classes.len() - 1
    }

    fn add_up_classes(&mut self) {
        for Class { origin, strokes, tally } in self.classes.drain(..) {
            if !strokes.is_empty() {
                add(&mut self.used_features[origin], tally.features, 1);
            }
            for Stroke { slot, is_textless, look } in strokes {
                let textless = if is_textless { tally.features } else { 0 };
                let fingerprint = tally.fingerprint.times(look);
                self.tallies[slot as usize].add(DrawnTally { features: tally.features, textless, fingerprint });
            }
        }
        self.selections.clear();
        self.class_indices.clear();
        self.remembered = 0;
    }

    pub fn add_to(&mut self, drawn: &mut Drawn) {
        self.add_up_classes();
        for (slot, tally) in self.tallies.iter().enumerate() {
            drawn.add(&self.plan.style.painters[slot / ZOOMS].id, (slot % ZOOMS) as u8, *tally);
        }
        for (origin, &features) in self.used_features.iter().enumerate().filter(|(_, features)| **features > 0) {
            let layer = self.plan.source_layers[origin / ZOOMS].name.clone();
            add(drawn.used_features.entry((layer, (origin % ZOOMS) as u8)).or_default(), features, 1);
        }
    }
}

/// What one style layer makes of one feature. What does not depend on the zoom is evaluated once.
struct OwnLook<'a> {
    painter: &'a Painter,
    geometry: GeometryType,
    content_reads_zoom: bool,
    shows: Option<bool>,
    /// At the zoom that was asked for last.
    is_textless: bool,
    at_any_zoom: Option<Mark>,
}

impl<'a> OwnLook<'a> {
    fn new(painter: &'a Painter, geometry: GeometryType) -> Self {
        let content_reads_zoom =
            painter.properties.iter().any(|property| property.is_content() && property.inputs.zoom);
        Self { painter, geometry, content_reads_zoom, shows: None, is_textless: false, at_any_zoom: None }
    }

    /// `None` if the feature does not show.
    fn at(&mut self, zoom: u8, context: &mut EvaluationContext) -> Option<Mark> {
        let painter = self.painter;
        context.zoom = Some(zoom.into());
        self.shows.take_if(|_| self.content_reads_zoom);
        if self.shows.is_none() {
            let shows = painter.shows(self.geometry, context);
            self.is_textless = shows && painter.lacks_text(context);
            self.shows = Some(shows);
        }
        (self.shows == Some(true)).then(|| {
            let mut look = painter.look(|inputs| inputs.has_feature() && inputs.zoom, zoom, context);
            look += *self.at_any_zoom.get_or_insert_with(|| {
                let mut look = painter.look(|inputs| inputs.has_feature() && !inputs.zoom, zoom, context);
                look += painter.unevaluated_look(context);
                look
            });
            look
        })
    }
}
