//! Counts what a style draws while tiles are hashed.
//!
//! Evaluating an expression takes far longer than hashing, so features are grouped into *classes*, and each class is
//! evaluated only once. The features of a class agree in every value that the style reads from them.
//!
//! A feature's class is found in two steps. The first step looks only at the keys that filters read, which are few. It
//! gives a `FilterResult`, which lists the style layers that select the feature. The second step looks at the keys that
//! the properties of those style layers read, and gives the `PaintClass`.
//!
//! A set of zooms is stored as a `u32`, in which bit `z` is set for zoom `z`.

use std::ops::RangeInclusive;

use maplibre_expr::EvaluationContext;
use rustc_hash::FxHashMap;

use super::Amounts;
use super::drawn::{Drawn, DrawnTally};
use super::paint_plan::{KeyRole, PaintPlan};
use super::shown_names::ShownNameCounter;
use super::tables::Tables;
use crate::base::feature::GeometryType;
use crate::base::support::stats::add;
use crate::base::tile::MAX_ZOOM;
use crate::snapshot::canon::{HashedFeature, Mark, Policy};
use crate::snapshot::map_style::{DrawnContent, Ink, KeyUse, Painter, StateKey, Visibility};

/// A limit on the memory for selections and classes. Above it, the classes are added to the totals and then dropped.
const MAX_REMEMBERED: usize = 1 << 18;
const ZOOMS: usize = MAX_ZOOM as usize + 1;

/// A style layer, and the set of zooms at which its filter selects a feature.
struct SelectingLayer {
    painter: usize,
    zooms: u32,
}

/// The result of running all filters on a feature.
struct FilterResult {
    selected: Vec<SelectingLayer>,
    /// The bit set of the keys that the properties of the selected style layers read.
    paint_keys: u64,
    /// The class of every feature with this selection. It is set only if no property reads a key.
    only_class: Option<usize>,
}

/// How one style layer draws a class at one zoom.
struct Stroke {
    /// The index in [`PaintCounter::tallies`], which encodes the style layer and the zoom.
    slot: u32,
    visibility: Visibility,
    /// A hash of the evaluated paint and layout properties.
    look: Mark,
}

impl Stroke {
    fn zoom(&self) -> usize {
        self.slot as usize % ZOOMS
    }

    fn painter<'a>(&self, plan: &PaintPlan<'a>) -> &'a Painter {
        &plan.style.painters[self.slot as usize / ZOOMS]
    }

    /// Returns whether it is certain that the map shows this stroke.
    fn is_shown(&self, plan: &PaintPlan<'_>) -> bool {
        let painter = self.painter(plan);
        self.visibility.is_drawn() && !painter.is_hidden && painter.is_judged()
    }
}

/// A group of features that the style draws in the same way, and their running totals.
struct PaintClass {
    source_layer: usize,
    /// The zoom of the features' tiles.
    z: u8,
    strokes: Vec<Stroke>,
    /// The set of map zooms at which some style layer shows the class.
    shown: u32,
    /// Whether any style layer draws anything visible for the class.
    is_painted: bool,
    amounts: Amounts,
    /// A mark of the features' geometry.
    outlines: Mark,
    /// A mark of the features' geometry, each combined with the id that `feature-state` uses for it.
    outlines_with_ids: Mark,
    /// A mark of the features' geometry, each combined with its index among the painted features of an ordered layer.
    outlines_in_order: Mark,
}

/// The evaluated properties that are the same for every feature that a style layer draws at one zoom.
#[derive(Clone, Copy)]
struct Common {
    look: Mark,
    /// The ink of every feature. It is `None` if the ink depends on the feature.
    ink: Option<Ink>,
}

/// The feature that is being counted, and its tile.
pub(super) struct PaintedFeature<'a> {
    pub feature: &'a HashedFeature<'a>,
    pub tables: &'a Tables,
    pub tile: &'a [u8],
    pub policy: &'a Policy,
    /// The feature's amounts in all tiles that share the blob.
    pub amounts: Amounts,
    /// A hash of the feature's geometry.
    pub outline: Mark,
    /// The weight of the tiles that share the blob.
    pub weight: Mark,
}

/// Counts what one style draws. Each thread has its own counter.
pub(super) struct PaintCounter<'a> {
    plan: &'a PaintPlan<'a>,
    /// The index of the current layer in `plan.source_layers`. It is `None` if the style does not use the layer.
    open: Option<usize>,
    z: u8,
    /// The number of the current layer's features that have been painted. It is `None` unless the layer is ordered.
    turn: Option<u64>,
    /// The role of each key in the current layer's table of keys.
    roles: Vec<KeyRole>,
    /// The result of the filters, by a hash of all that they read. Such a result is called a *selection*.
    selections: FxHashMap<Mark, FilterResult>,
    /// The index of a class in `classes`, by a hash of its selection and of the values that its properties read.
    class_indices: FxHashMap<Mark, usize>,
    classes: Vec<PaintClass>,
    /// A rough measure of the memory that `selections` and `classes` use. See [`MAX_REMEMBERED`].
    remembered: usize,
    /// The totals for each style layer and map zoom, at index `style layer * ZOOMS + zoom`. `common` and `orphaned` use
    /// the same indices.
    tallies: Vec<DrawnTally>,
    common: Vec<Option<Common>>,
    orphaned: Vec<Amounts>,
    /// The amounts that are shown, at index `source layer * ZOOMS + map zoom`.
    shown: Vec<Amounts>,
    /// The number of features that are drawn, at index `source layer * ZOOMS + tile zoom`.
    used_features: Vec<u64>,
    pub names: ShownNameCounter,
}

/// Lists the zooms in a set of zooms.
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
            turn: None,
            roles: Vec::new(),
            selections: FxHashMap::default(),
            class_indices: FxHashMap::default(),
            classes: Vec::new(),
            remembered: 0,
            tallies: vec![DrawnTally::default(); slots],
            common: vec![None; slots],
            orphaned: vec![Amounts::default(); slots],
            shown: vec![Amounts::default(); plan.source_layers.len() * ZOOMS],
            used_features: vec![0; plan.source_layers.len() * ZOOMS],
            names: ShownNameCounter::default(),
        }
    }

    fn served_zooms(&self) -> RangeInclusive<u8> {
        self.plan.style.zooms_served_by(self.z, self.plan.deepest)
    }

    pub fn start_layer(&mut self, z: u8, name: &[u8], is_ordered: bool, tables: &Tables, tile: &[u8]) {
        if self.remembered > MAX_REMEMBERED {
            self.add_up_classes();
        }
        self.z = z;
        self.turn = is_ordered.then_some(0);
        self.open = if self.served_zooms().is_empty() { None } else { self.plan.by_name.get(name).copied() };
        let layer = self.open.map(|index| &self.plan.source_layers[index]);
        self.names.start_layer(z, name, layer.map_or(&[], |layer| &layer.text_keys), tables, tile);
        let Some(layer) = layer else { return };
        self.roles.clear();
        self.roles.extend(
            tables.keys.iter().map(|key| layer.keys.get(&tile[key.range.clone()]).copied().unwrap_or(layer.other_keys)),
        );
    }

    /// Returns a hash of some of the feature's attributes. `key_use` decides for each key whether the hash covers its
    /// value, only its presence, or nothing.
    #[inline(always)]
    fn attribute_sum(&self, painted: &PaintedFeature<'_>, key_use: impl Fn(KeyRole) -> Option<KeyUse>) -> Mark {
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

    /// Returns a hash of the id by which an application refers to the feature when it sets the feature's state.
    fn state_id(&self, state_key: &StateKey, painted: &PaintedFeature<'_>) -> Mark {
        match state_key {
            StateKey::Id => painted.feature.parts.id.map_or(Mark::default(), |id| Mark::mix(id, 0)),
            StateKey::Promoted(_) => {
                let attributes = painted.tables.attributes(painted.feature.tags);
                let promoted = attributes.filter(|(key, _)| self.roles[key.index].is_state_key).last();
                // A promoted number that could be a feature id gives the same hash as that id.
                promoted.map_or(Mark::default(), |(_, value)| match value.number {
                    number if number.is_nan() => value.hash.mark(),
                    id if id as u64 as f64 == id => Mark::mix(id as u64, 0),
                    number => Mark::mix(number.to_bits(), 1),
                })
            }
        }
    }

    /// Counts a feature, and returns the set of zooms at which the style shows it. `shown_before` is the set of zooms
    /// at which the previous style shows it.
    #[inline(always)]
    pub fn count(&mut self, painted: &PaintedFeature<'_>, shown_before: u32) -> u32 {
        let Some(open) = self.open else { return 0 };
        let index = self.class_of(open, painted);
        let state_id = self.plan.source_layers[open].state_key.as_ref().map(|key| self.state_id(key, painted));
        let class = &mut self.classes[index];
        class.amounts.add(painted.amounts, 1);
        class.outlines += painted.outline.times(painted.weight);
        if let Some(id) = state_id {
            class.outlines_with_ids += Mark::mix(painted.outline.0, id.0).times(painted.weight);
        }
        if let Some(turn) = &mut self.turn
            && class.is_painted
        {
            class.outlines_in_order += Mark::mix(painted.outline.0, *turn).times(painted.weight);
            *turn += 1;
        }
        let orphaned_zooms = class.shown & !shown_before;
        if orphaned_zooms != 0 {
            for stroke in class.strokes.iter().filter(|stroke| orphaned_zooms >> stroke.zoom() & 1 == 1) {
                if stroke.is_shown(self.plan) {
                    self.orphaned[stroke.slot as usize].add(painted.amounts, 1);
                }
            }
        }
        class.shown
    }

    /// Returns the index of the feature's class, and adds the class if it is new.
    #[inline(always)]
    fn class_of(&mut self, open: usize, painted: &PaintedFeature<'_>) -> usize {
        let parts = &painted.feature.parts;
        let id = match parts.id {
            Some(id) if self.plan.source_layers[open].reads_id => Mark::mix(id, 0).0,
            _ => 0,
        };
        let mut key = Mark::mix((open as u64) << 8 | u64::from(self.z), parts.kind.0 ^ id);
        // If a key is repeated, its last value is the one that counts. A sum cannot show which value is last, so the
        // hash of all attributes is used, which depends on their order.
        key += if parts.attributes.repeats_key {
            parts.attributes.hash.mark()
        } else {
            self.attribute_sum(painted, |role| role.in_filters)
        };
        let (only_class, paint_keys) = match self.selections.get(&key) {
            Some(selection) => (selection.only_class, selection.paint_keys),
            None => self.select(open, key, painted),
        };
        if let Some(class) = only_class {
            return class;
        }
        let values = self.attribute_sum(painted, |role| (role.paint_bit & paint_keys != 0).then_some(KeyUse::Value));
        let class_key = Mark::mix(key.0, values.0);
        if let Some(&class) = self.class_indices.get(&class_key) {
            return class;
        }
        let class = self.add_class(open, key, painted);
        self.class_indices.insert(class_key, class);
        class
    }

    /// Returns the context in which expressions are evaluated for the feature. It contains only the attributes that the
    /// style reads.
    fn context(&self, painted: &PaintedFeature<'_>) -> EvaluationContext {
        let is_read = |role: KeyRole| role.in_filters.is_some() || role.paint_bit != 0;
        let read = painted.tables.attributes(painted.feature.tags).filter(|(key, _)| is_read(self.roles[key.index]));
        let attributes =
            read.map(|(key, value)| (&painted.tile[key.range.clone()], value.parse(painted.tile, painted.policy)));
        self.plan.style.context(painted.feature.parts.kind, painted.feature.parts.id, attributes)
    }

    /// Runs the filters on a feature, and stores the result as the selection for `key`. Returns the `only_class` and
    /// the `paint_keys` of that selection.
    #[inline(never)]
    fn select(&mut self, open: usize, key: Mark, painted: &PaintedFeature<'_>) -> (Option<usize>, u64) {
        let mut context = self.context(painted);
        let mut selection = FilterResult { selected: Vec::new(), paint_keys: 0, only_class: None };
        for &(index, paint_keys) in &self.plan.source_layers[open].painters {
            let painter = &self.plan.style.painters[index];
            let mut is_selected = None;
            let mut zooms = 0;
            for zoom in self.served_zooms().filter(|&zoom| painter.is_active(zoom)) {
                context.zoom = Some(zoom.into());
                // A filter that does not read the zoom is evaluated only once.
                if painter.filter_inputs.zoom {
                    is_selected = None;
                }
                zooms |= u32::from(*is_selected.get_or_insert_with(|| painter.selects(&context))) << zoom;
            }
            if zooms != 0 {
                selection.selected.push(SelectingLayer { painter: index, zooms });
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

    /// Evaluates the properties of the selected style layers for a feature, and returns the index of the new class.
    #[inline(never)]
    fn add_class(&mut self, open: usize, selection: Mark, painted: &PaintedFeature<'_>) -> usize {
        let mut context = self.context(painted);
        let mut strokes = Vec::new();
        for &SelectingLayer { painter: index, zooms } in &self.selections[&selection].selected {
            let painter = &self.plan.style.painters[index];
            let mut own = OwnLook::new(painter, painted.feature.parts.kind);
            for zoom in bits(zooms) {
                let slot = index * ZOOMS + usize::from(zoom);
                let common = *self.common[slot].get_or_insert_with(|| Common {
                    look: painter.common_look(zoom, &mut context),
                    ink: (!painter.ink_reads_feature()).then(|| painter.ink(zoom, &mut context)),
                });
                let ink = common.ink.unwrap_or_else(|| painter.ink(zoom, &mut context));
                if let Some(visibility) = own.content_at(zoom, &mut context).with(ink) {
                    let mut look = own.look_at(zoom, &mut context);
                    look += common.look;
                    strokes.push(Stroke { slot: slot as u32, visibility, look: Mark(Mark::mix(look.0, 0).0 | 1) });
                }
            }
        }
        self.remembered += 4 + strokes.len();
        let shown_strokes = strokes.iter().filter(|stroke| stroke.is_shown(self.plan));
        self.classes.push(PaintClass {
            source_layer: open,
            z: self.z,
            shown: shown_strokes.fold(0, |zooms, stroke| zooms | 1 << stroke.zoom()),
            is_painted: strokes.iter().any(|stroke| stroke.visibility != Visibility::Invisible),
            strokes,
            amounts: Amounts::default(),
            outlines: Mark::default(),
            outlines_with_ids: Mark::default(),
            outlines_in_order: Mark::default(),
        });
        self.classes.len() - 1
    }

    /// Adds every class to the totals, and then drops all classes and selections.
    fn add_up_classes(&mut self) {
        for class in self.classes.drain(..) {
            let first_slot = class.source_layer * ZOOMS;
            if class.strokes.iter().any(|stroke| stroke.visibility.is_drawn()) {
                add(&mut self.used_features[first_slot + usize::from(class.z)], class.amounts.features, 1);
            }
            for zoom in bits(class.shown) {
                self.shown[first_slot + usize::from(zoom)].add(class.amounts, 1);
            }
            for stroke in &class.strokes {
                self.tallies[stroke.slot as usize].add(class.tally(stroke, self.plan));
            }
        }
        self.selections.clear();
        self.class_indices.clear();
        self.remembered = 0;
    }

    /// Adds this thread's totals to `drawn`.
    pub fn add_to(&mut self, drawn: &mut Drawn) {
        self.add_up_classes();
        drawn.names.merge(self.names.finish());
        for (slot, (tally, orphaned)) in self.tallies.iter().zip(&self.orphaned).enumerate() {
            let id = &self.plan.style.painters[slot / ZOOMS].id;
            let zoom = (slot % ZOOMS) as u8;
            if tally.amounts.features > 0 || tally.invisible > 0 {
                drawn.layers.entry(id, zoom).add(*tally);
            }
            if orphaned.features > 0 {
                drawn.orphaned.entry(id, zoom).add(*orphaned, 1);
            }
        }
        for (slot, (shown, &used)) in self.shown.iter().zip(&self.used_features).enumerate() {
            let layer = &self.plan.source_layers[slot / ZOOMS].name;
            let zoom = (slot % ZOOMS) as u8;
            if shown.features > 0 {
                drawn.shown.entry(layer, zoom).add(*shown, 1);
            }
            if used > 0 {
                add(drawn.used_features.entry((layer.clone(), zoom)).or_default(), used, 1);
            }
        }
    }
}

impl PaintClass {
    /// Returns what the class adds to the totals of the style layer and zoom of one of its strokes.
    fn tally(&self, stroke: &Stroke, plan: &PaintPlan<'_>) -> DrawnTally {
        let outlines = if stroke.painter(plan).state_key.is_some() { self.outlines_with_ids } else { self.outlines };
        let fingerprint = outlines.times(stroke.look);
        let painted =
            DrawnTally { fingerprint, order: self.outlines_in_order.times(stroke.look), ..DrawnTally::default() };
        let Self { amounts, .. } = *self;
        match stroke.visibility {
            Visibility::Whole => DrawnTally { amounts, ..painted },
            Visibility::Textless => DrawnTally { amounts, textless: amounts, ..painted },
            Visibility::FixedTextOnly => DrawnTally { invisible: amounts.features, ..painted },
            Visibility::Invisible => {
                DrawnTally { invisible: amounts.features, invisible_fingerprint: fingerprint, ..DrawnTally::default() }
            }
        }
    }
}

/// Evaluates one style layer for one feature at several zooms. Results that do not depend on the zoom are reused.
struct OwnLook<'a> {
    painter: &'a Painter,
    geometry: GeometryType,
    content_reads_zoom: bool,
    content: Option<DrawnContent>,
    at_any_zoom: Option<Mark>,
}

impl<'a> OwnLook<'a> {
    fn new(painter: &'a Painter, geometry: GeometryType) -> Self {
        Self { painter, geometry, content_reads_zoom: painter.content_reads_zoom(), content: None, at_any_zoom: None }
    }

    fn content_at(&mut self, zoom: u8, context: &mut EvaluationContext) -> DrawnContent {
        context.zoom = Some(zoom.into());
        if self.content_reads_zoom {
            self.content = None;
        }
        *self.content.get_or_insert_with(|| self.painter.content(self.geometry, context))
    }

    fn look_at(&mut self, zoom: u8, context: &mut EvaluationContext) -> Mark {
        let painter = self.painter;
        let mut look = painter.look(|inputs| inputs.has_feature() && inputs.zoom, zoom, context);
        look += *self.at_any_zoom.get_or_insert_with(|| {
            let mut look = painter.look(|inputs| inputs.has_feature() && !inputs.zoom, zoom, context);
            look += painter.unevaluated_look(context);
            look
        });
        look
    }
}
