//! Generates pairs of small maps that differ by a few edits, and answers questions about them by brute force.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use itertools::Itertools;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;

use crate::base::feature::{GeometryType, Value};
use crate::base::support::sides::Sides;
use crate::snapshot::canon::{Order, Policy};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::store::Mode;
use crate::testing::slow;
use crate::testing::tiles::{self, Shape, V};

pub const ZOOMS: [u8; 2] = [1, 2];
/// The names of layers and keys come from the same small pool, so that they often collide.
pub const WORDS: [&str; 3] = ["a", "b", "c"];
/// All the keys, including `d`, which an edit renames a key to.
pub const KEYS: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Clone, Debug)]
pub struct Feature {
    /// The geometry type as MVT numbers it: 1 for a point, 2 for a line and 3 for a polygon.
    kind: u32,
    /// This number sets both the place and the size of the feature.
    size: i32,
    /// Whether a line runs in the opposite direction.
    pub is_reversed: bool,
    id: Option<u64>,
    attributes: Vec<(String, V)>,
}

impl Feature {
    fn shape(&self) -> Shape {
        let shape = match self.kind {
            1 => tiles::points(&[[self.size, 0]]),
            2 if self.is_reversed => tiles::line(&[[3 * self.size, 4 * self.size], [0, 0]]),
            2 => tiles::line(&[[0, 0], [3 * self.size, 4 * self.size]]),
            _ => tiles::polygon(&[tiles::square(0, 0, self.size)]),
        };
        Shape { id: self.id, attributes: self.attributes.clone(), ..shape }
    }

    pub fn type_name(&self) -> &'static str {
        ["point", "line", "polygon"][self.kind as usize - 1]
    }

    /// The name and the place of the feature, if it is a named point.
    pub fn label(&self) -> Option<(&str, i32)> {
        if self.kind != 1 {
            return None;
        }
        let name = self.attributes.iter().find(|(key, _)| key == "name")?;
        if let V::Text(text) = &name.1 { Some((text, self.size)) } else { None }
    }

    pub fn geometry_type(&self) -> GeometryType {
        GeometryType(self.kind.into())
    }

    pub fn context(&self, style: &MapStyle) -> maplibre_expr::EvaluationContext {
        let attributes = self.attributes.iter().map(|(key, value)| (key.as_bytes(), to_value(value)));
        style.context(self.geometry_type(), self.id, attributes)
    }

    pub fn vertices(&self) -> u64 {
        [1, 2, 4][self.kind as usize - 1]
    }

    pub fn length(&self) -> u64 {
        if self.kind == 2 { 5 * self.size as u64 } else { 0 }
    }

    pub fn area(&self) -> u64 {
        if self.kind == 3 { (self.size * self.size) as u64 } else { 0 }
    }

    /// The number of points, the length and the area of the feature.
    pub fn sizes(&self) -> [u64; 3] {
        [u64::from(self.kind == 1), self.length(), self.area()]
    }

    /// The feature's values for a key. Equal numbers of different types become the same value.
    pub fn values_of<'a>(&'a self, key: &'a str, policy: &'a Policy) -> impl Iterator<Item = Value<'static>> {
        let own = self.attributes.iter().filter(move |(each, _)| each == key && !policy.ignores_key(key.as_bytes()));
        own.map(|(_, value)| to_value(value).by_value())
    }

    /// A text that identifies the feature by its geometry, and by its id unless the policy ignores ids.
    fn identity(&self, policy: &Policy) -> String {
        let id = if policy.ignore_ids.is_empty() { self.id } else { None };
        format!("{} {} {} {id:?}", self.kind, self.size, self.is_reversed)
    }
}

#[derive(Clone, Debug)]
pub struct Layer {
    name: String,
    features: Vec<Feature>,
}

impl Layer {
    /// Removes the classes that the scopes name, and sorts the other features so that their order no longer matters.
    /// Returns whether the layer should be kept.
    fn mask_classes(&mut self, scopes: &[ModelScope], z: u8, policy: &Policy) -> bool {
        let mut is_masked = false;
        for scope in scopes.iter().filter(|scope| scope.reaches(&self.name, z)) {
            if let ScopePart::Class(key, value, _) = &scope.part {
                self.features.retain(|feature| !feature.values_of(key, policy).contains(value));
                self.features.sort_by_key(|feature| slow::canonical(&tiles::land([feature.shape()]), policy));
                is_masked = true;
            }
        }
        !is_masked || !self.features.is_empty()
    }
}

fn encode(layers: &[Layer]) -> Vec<u8> {
    tiles::tile(layers.iter().map(|layer| tiles::layer(&layer.name, layer.features.iter().map(Feature::shape))))
}

/// The layers of each tile, by the tile's zoom and column. Every tile is in row 0.
#[derive(Clone, Debug)]
pub struct Map(BTreeMap<(u8, u32), Vec<Layer>>);

impl Map {
    /// Writes the map as a folder of tiles. An extra tile 0/0/0 keeps the archive from being empty.
    pub fn write_folder(&self, folder: &Path) {
        for ((z, x), layers) in self.0.iter().chain([(&(0, 0), &Vec::new())]) {
            std::fs::create_dir_all(folder.join(format!("{z}/{x}"))).unwrap();
            std::fs::write(folder.join(format!("{z}/{x}/0.mvt")), encode(layers)).unwrap();
        }
    }

    fn tiles<'a>(&'a self, zooms: &'a [u8]) -> impl Iterator<Item = (&'a (u8, u32), &'a Vec<Layer>)> {
        self.0.iter().filter(|((z, _), _)| zooms.contains(z))
    }

    pub fn layers<'a>(&'a self, name: &'a str, zooms: &'a [u8]) -> impl Iterator<Item = &'a Layer> {
        self.tiles(zooms).flat_map(|(_, layers)| layers).filter(move |layer| layer.name == name)
    }

    pub fn features<'a>(&'a self, name: &'a str, zooms: &'a [u8]) -> impl Iterator<Item = &'a Feature> {
        self.layers(name, zooms).flat_map(|layer| &layer.features)
    }

    /// The column and the place of each point that has this name.
    pub fn label_places(&self, layer: &str, z: u8, name: &str) -> BTreeSet<(u32, i32)> {
        let mut places = BTreeSet::new();
        for ((_, x), layers) in self.tiles(&[z]) {
            let labels = layers
                .iter()
                .filter(|each| each.name == layer)
                .flat_map(|each| &each.features)
                .filter_map(Feature::label);
            places.extend(labels.filter(|(own, _)| *own == name).map(|(_, place)| (*x, place)));
        }
        places
    }

    /// Returns the features of a layer at one zoom. Each comes with a text that gives its tile, its layer's index among
    /// the layers of that name in the tile, and its geometry.
    pub fn placed_features(&self, name: &str, z: u8) -> Vec<(String, &Feature)> {
        let mut placed = Vec::new();
        for (tile, layers) in self.0.iter().filter(|((own, _), _)| *own == z) {
            for (turn, layer) in layers.iter().filter(|layer| layer.name == name).enumerate() {
                placed.extend(
                    layer
                        .features
                        .iter()
                        .map(|it| (format!("{tile:?} {turn} {} {} {}", it.kind, it.size, it.is_reversed), it)),
                );
            }
        }
        placed
    }

    pub fn tiles_with(&self, name: &str, zooms: &[u8]) -> u64 {
        self.tiles(zooms).filter(|(_, layers)| layers.iter().any(|layer| layer.name == name)).count() as u64
    }

    pub fn empty_tiles(&self, zooms: &[u8]) -> u64 {
        self.tiles(zooms).filter(|(_, layers)| layers.is_empty()).count() as u64
    }

    /// Returns the values of a key, sorted. Each comes with a text that identifies the feature that has it.
    pub fn values(&self, name: &str, key: &str, zooms: &[u8], policy: &Policy) -> Vec<(String, Value<'static>)> {
        let mut values = Vec::new();
        for (tile, layers) in self.tiles(zooms) {
            for (turn, layer) in layers.iter().filter(|layer| layer.name == name).enumerate() {
                for (index, feature) in layer.features.iter().enumerate() {
                    let position = policy.is_ordered(name.as_bytes()).then_some(index);
                    let holder = format!("{tile:?} {turn} {position:?} {}", feature.identity(policy));
                    let own = feature
                        .attributes
                        .iter()
                        .filter(|(each, _)| each == key && !policy.ignores_key(key.as_bytes()));
                    values.extend(own.map(|(_, value)| (holder.clone(), policy.canonical_value(to_value(value)))));
                }
            }
        }
        values.into_iter().sorted().collect()
    }

    /// The canonical form of one layer in each tile of a zoom that has it.
    pub fn layer_text(&self, name: &str, z: u8, policy: &Policy) -> Vec<(u32, String)> {
        let own = |((_, x), layers): (&(u8, u32), &Vec<Layer>)| {
            let own = layers.iter().filter(|layer| layer.name == name).cloned().collect_vec();
            (!own.is_empty()).then(|| (*x, slow::canonical(&encode(&own), policy)))
        };
        self.tiles(&[z]).filter_map(own).collect()
    }

    /// Returns, for each tile, as much of the order of a layer's features as the policy checks.
    pub fn paint_order(&self, name: &str, z: u8, policy: &Policy) -> Vec<Vec<String>> {
        let step = |feature: &Feature| match policy.order(name.as_bytes()) {
            Order::Any => String::new(),
            Order::Exact => slow::canonical(&tiles::land([feature.shape()]), policy),
            Order::By(keys) => {
                let last_value = |key: &String| feature.attributes.iter().rfind(|(each, _)| each == key).cloned();
                format!("{:?}", keys.iter().map(last_value).collect_vec())
            }
        };
        let zooms = [z];
        let steps = self.layers(name, &zooms).map(|layer| layer.features.iter().map(step).collect_vec());
        let is_exact = policy.is_ordered(name.as_bytes());
        steps.map(|steps| if is_exact { steps } else { steps.into_iter().dedup().collect() }).collect()
    }

    pub fn renamed(&self, from: &str, to: &str) -> Self {
        let mut map = self.clone();
        map.0.values_mut().flatten().filter(|layer| layer.name == from).for_each(|layer| layer.name = to.into());
        map
    }

    /// Returns a copy of the map without anything that the scopes allow to change.
    pub fn masked(&self, scopes: &[ModelScope], policy: &Policy) -> Self {
        let mut map = self.clone();
        for ((z, _), layers) in &mut map.0 {
            layers.retain_mut(|layer| layer.mask_classes(scopes, *z, policy));
            for scope in scopes {
                layers.retain(|layer| !(scope.reaches(&layer.name, *z) && scope.part == ScopePart::Whole));
                let reached = layers.iter_mut().filter(|layer| scope.reaches(&layer.name, *z));
                for feature in reached.flat_map(|layer| &mut layer.features) {
                    match &scope.part {
                        ScopePart::Geometry => *feature = Feature { size: 1, is_reversed: false, ..feature.clone() },
                        ScopePart::Direction => feature.is_reversed = false,
                        ScopePart::Ids => feature.id = None,
                        ScopePart::Key(key) => feature.attributes.retain(|(each, _)| each != key),
                        ScopePart::Class(..) | ScopePart::More => {}
                        ScopePart::Attributes | ScopePart::Whole => feature.attributes.clear(),
                    }
                }
            }
        }
        map
    }

    pub fn repeats_a_layer(&self) -> bool {
        self.0.values().any(|layers| !layers.iter().map(|layer| &layer.name).all_unique())
    }

    pub fn repeats_a_key(&self) -> bool {
        let mut features = self.0.values().flatten().flat_map(|layer| &layer.features);
        features.any(|feature| !feature.attributes.iter().map(|(key, _)| key).all_unique())
    }

    pub fn has_coinciding_features(&self, policy: &Policy) -> bool {
        self.0
            .values()
            .flatten()
            .any(|layer| !layer.features.iter().map(|feature| feature.identity(policy)).all_unique())
    }
}

fn to_value(value: &V) -> Value<'static> {
    match value {
        V::Text(text) => Value::String(text.clone().into_bytes().into()),
        V::Int(number) => Value::Int(*number),
        V::Uint(number) => Value::Uint(*number),
        V::Bool(truth) => Value::Bool(*truth),
        other => unreachable!("{other:?} is never generated"),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ScopePart {
    Whole,
    Geometry,
    Direction,
    Ids,
    Key(String),
    More,
    /// A class, given as a key, a value, and the suffix `:more`, `:less` or none.
    Class(String, Value<'static>, &'static str),
    /// All the keys together. No scope that a user can type means this.
    Attributes,
}

#[derive(Clone, Debug)]
pub struct ModelScope {
    pub layer: Option<String>,
    pub part: ScopePart,
    pub zoom: Option<u8>,
}

impl ModelScope {
    fn reaches(&self, layer: &str, z: u8) -> bool {
        self.layer.as_ref().is_none_or(|own| own == layer) && self.zoom.is_none_or(|own| own == z)
    }

    /// Whether the scope allows every change at this zoom, in any layer or outside the layers.
    fn opens_zoom(&self, z: u8) -> bool {
        self.layer.is_none() && self.part == ScopePart::Whole && self.reaches("", z)
    }
}

impl fmt::Display for ModelScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = match &self.part {
            ScopePart::Key(key) => format!(".{key}"),
            ScopePart::Class(key, value @ Value::String(_), trend) => format!(".{key}=\"{value}\"{trend}"),
            ScopePart::Class(key, value, trend) => format!(".{key}={value}{trend}"),
            ScopePart::More => ":more".into(),
            ScopePart::Geometry => ":geometry".into(),
            ScopePart::Direction => ":direction".into(),
            ScopePart::Ids => ":ids".into(),
            ScopePart::Whole | ScopePart::Attributes => String::new(),
        };
        write!(
            f,
            "{}{part}{}",
            self.layer.as_deref().unwrap_or("*"),
            self.zoom.iter().map(|z| format!("@{z}")).join("")
        )
    }
}

/// One generated test case: two maps, the settings to compare them with, and lists of scopes to try.
#[derive(Clone, Debug)]
pub struct Case {
    pub maps: Sides<Map>,
    pub policy: Policy,
    pub mode: Mode,
    /// Whether an edit changed the order of layers, features or attributes.
    pub is_reordered: bool,
    pub scope_lists: Vec<Vec<ModelScope>>,
}

impl Case {
    pub fn differing_layers(&self) -> BTreeSet<(String, u8)> {
        let differs = |(name, z): &(String, u8)| {
            !self.maps.as_ref().map(|map| map.layer_text(name, *z, &self.policy)).are_equal()
        };
        WORDS.map(str::to_owned).into_iter().cartesian_product(ZOOMS).filter(differs).collect()
    }

    /// How many tiles had a layer and now have none.
    pub fn lost_tiles(&self, zooms: &[u8]) -> u64 {
        let is_lost = |(tile, layers): &(&(u8, u32), &Vec<Layer>)| {
            !layers.is_empty() && self.maps.new.0.get(tile).is_none_or(Vec::is_empty)
        };
        self.maps.old.tiles(zooms).filter(is_lost).count() as u64
    }

    pub fn keeps_paint_order(&self, name: &str, z: u8) -> bool {
        self.maps.as_ref().map(|map| map.paint_order(name, z, &self.policy)).are_equal()
    }

    /// Whether a layer is the same on both sides once this part is removed.
    pub fn is_same_without(&self, name: &str, z: u8, part: ScopePart) -> bool {
        let mask = [ModelScope { layer: Some(name.to_owned()), part, zoom: None }];
        self.maps.as_ref().map(|map| map.masked(&mask, &self.policy).layer_text(name, z, &self.policy)).are_equal()
    }

    /// Whether masking hides a change that the scopes do not name: a paint order, swapped attributes, or a direction.
    fn is_disguised(&self, scopes: &[ModelScope]) -> bool {
        self.differing_layers().iter().any(|(name, z)| {
            let parts = scopes.iter().filter(|scope| scope.reaches(name, *z)).map(|scope| &scope.part).collect_vec();
            let hides_order = !self.policy.ordered_by.is_empty() && !self.keeps_paint_order(name, *z);
            let hides_swap = !parts.iter().any(|part| matches!(part, ScopePart::Key(_)))
                && self.is_same_without(name, *z, ScopePart::Attributes);
            let hides_direction = !parts.contains(&&ScopePart::Direction)
                && self.is_same_without(name, *z, ScopePart::Direction)
                && !self.is_same_without(name, *z, ScopePart::Attributes);
            let frees_order = |part: &&ScopePart| matches!(part, ScopePart::Whole | ScopePart::Class(..));
            !parts.iter().any(frees_order) && (hides_order || hides_swap || hides_direction)
        })
    }

    /// Replaces each scope that has a condition (`:more` or `:less`) with one for each layer and zoom that meets it.
    fn without_conditions(&self, scopes: &[ModelScope]) -> Vec<ModelScope> {
        let mut plain = Vec::new();
        for scope in scopes {
            if !matches!(scope.part, ScopePart::More | ScopePart::Class(..)) {
                plain.push(scope.clone());
                continue;
            }
            for (layer, z) in WORDS.into_iter().cartesian_product(ZOOMS).filter(|(it, z)| scope.reaches(it, *z)) {
                let part = match &scope.part {
                    ScopePart::Class(key, value, trend) => {
                        let sizes = self.sizes(layer, &[z], Some(key), Some(value));
                        let fell = |sizes: Sides<[u64; 3]>| (0..3).any(|index| sizes.new[index] < sizes.old[index]);
                        let is_against = *trend == ":more" && fell(sizes) || *trend == ":less" && fell(sizes.swapped());
                        (!is_against).then(|| scope.part.clone())
                    }
                    _ => (!self.has_loss(layer, z)).then_some(ScopePart::Whole),
                };
                plain.extend(part.map(|part| ModelScope { layer: Some(layer.into()), part, zoom: Some(z) }));
            }
        }
        plain
    }

    /// Whether every difference is inside a scope.
    pub fn is_within(&self, scopes: &[ModelScope]) -> bool {
        let scopes = &self.without_conditions(scopes);
        let masked = self.maps.as_ref().map(|map| map.masked(scopes, &self.policy));
        let is_alike = |tile: &(u8, u32)| match masked.as_ref().map(|map| map.0.get(tile)).both() {
            Some(layers) => layers.map(|layers| slow::canonical(&encode(layers), &self.policy)).are_equal(),
            None => {
                let had_layers = !self.maps.as_ref().map(|map| map.0.get(tile)).latest().is_empty();
                let keeps_layers = !masked.as_ref().map(|map| map.0.get(tile)).latest().is_empty();
                !keeps_layers && (had_layers || scopes.iter().any(|scope| scope.opens_zoom(tile.0)))
            }
        };
        masked.old.0.keys().chain(masked.new.0.keys()).all(is_alike) && !self.is_disguised(scopes)
    }

    pub fn layer_differs_in(&self, scope: &ModelScope) -> bool {
        let differs_outside_layers =
            |z: u8| scope.opens_zoom(z) && !self.is_within(&[ModelScope { zoom: Some(3 - z), ..scope.clone() }]);
        self.differing_layers().iter().any(|(name, z)| scope.reaches(name, *z))
            || ZOOMS.into_iter().any(differs_outside_layers)
    }

    /// Whether the scope is needed for some layer and zoom, because the part that it names differs there.
    pub fn part_differs_in(&self, scope: &ModelScope) -> bool {
        let maps = self.maps.as_ref();
        let differs = |(name, z): &(String, u8)| match &scope.part {
            ScopePart::Key(key) => {
                self.is_same_without(name, *z, ScopePart::Attributes)
                    && !maps.map(|map| map.values(name, key, &[*z], &self.policy)).are_equal()
            }
            part @ (ScopePart::Geometry | ScopePart::Direction | ScopePart::Ids) => {
                self.is_same_without(name, *z, part.clone())
                    && (*part != ScopePart::Geometry || !self.is_same_without(name, *z, ScopePart::Direction))
                    && !self.is_same_without(name, *z, ScopePart::Attributes)
            }
            ScopePart::Class(key, value, _) => {
                let members = |map: &Map| {
                    let mut members = map.placed_features(name, *z);
                    members.retain(|(_, feature)| feature.values_of(key, &self.policy).contains(value));
                    let text = |feature: &Feature| slow::canonical(&tiles::land([feature.shape()]), &self.policy);
                    members.into_iter().map(|(place, feature)| (place, text(feature))).sorted().collect_vec()
                };
                !maps.map(members).are_equal()
            }
            ScopePart::Whole | ScopePart::Attributes | ScopePart::More => true,
        };
        self.differing_layers().iter().filter(|(name, z)| scope.reaches(name, *z)).any(differs)
    }
}

fn word() -> impl Strategy<Value = String> {
    select(&WORDS[..]).prop_map(str::to_owned)
}

fn value() -> impl Strategy<Value = V> {
    select(vec!["a".into(), "b".into(), "1".into(), V::Int(1), V::Uint(1), V::Int(2), V::Bool(true)])
}

fn feature() -> impl Strategy<Value = Feature> {
    let distinct = btree_map(word(), value(), 0..4).prop_map(Vec::from_iter);
    let attributes = prop_oneof![30 => distinct, 1 => vec((word(), value()), 3..5)];
    let name = proptest::option::weighted(0.4, select(vec!["Alma", "Brno", "Cork", "Doha", "Essen"]));
    (1..4_u32, 1..40, select(vec![None, None, Some(0), Some(1)]), attributes, name).prop_map(
        |(kind, size, id, mut attributes, name)| {
            attributes.extend(name.map(|name| ("name".to_owned(), name.into())));
            Feature { kind, size, is_reversed: false, id, attributes }
        },
    )
}

fn layers() -> impl Strategy<Value = Vec<Layer>> {
    let distinct = btree_map(word(), vec(feature(), 1..4), 1..3).prop_map(Vec::from_iter);
    let named = prop_oneof![12 => distinct, 1 => Just(Vec::new()), 1 => vec((word(), vec(feature(), 0..3)), 3..5)];
    named.prop_map(|named| named.into_iter().map(|(name, features)| Layer { name, features }).collect())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum EditKind {
    RemoveTile,
    EmptyTile,
    RenameLayer,
    RenameKey,
    /// Gives one value to every feature of a layer that has the key.
    SetValues,
    AddFeature,
    RemoveFeature,
    ChangeId,
    Resize,
    RemoveAttribute,
    AddAttribute,
    /// Two features swap their values of one key.
    SwapValues,
    /// Two features swap all their attributes.
    SwapAttributes,
    ReorderLayers,
    ReorderFeatures,
    ReorderAttributes,
    ReverseLines,
}

impl EditKind {
    /// The kinds to choose from. A kind that is listed twice is chosen twice as often.
    const CHOICES: [Self; 20] = [
        Self::RemoveTile,
        Self::EmptyTile,
        Self::RenameLayer,
        Self::RenameKey,
        Self::SetValues,
        Self::AddFeature,
        Self::RemoveFeature,
        Self::ChangeId,
        Self::Resize,
        Self::Resize,
        Self::RemoveAttribute,
        Self::AddAttribute,
        Self::SwapValues,
        Self::SwapValues,
        Self::SwapAttributes,
        Self::ReorderLayers,
        Self::ReorderFeatures,
        Self::ReorderAttributes,
        Self::ReverseLines,
        Self::ReverseLines,
    ];

    /// Whether the edit may change the order of layers, features or attributes.
    fn may_reorder(self) -> bool {
        matches!(self, Self::SwapAttributes | Self::ReorderLayers | Self::ReorderFeatures | Self::ReorderAttributes)
    }
}

/// A random edit of a map. Each kind of edit uses only the fields that it needs.
#[derive(Clone, Debug)]
struct Edit {
    kind: EditKind,
    /// This number selects the tile, the layer and the feature to edit.
    target: usize,
    words: [String; 2],
    value: V,
    feature: Feature,
}

impl Edit {
    /// Edits the map, and returns the scopes that the edit is meant to stay within. It may still go beyond them.
    fn apply(&self, map: &mut Map) -> Vec<ModelScope> {
        let [word, other_word] = self.words.clone();
        let tile = (ZOOMS[self.target % 2], (self.target / 2 % 2) as u32);
        let scope = |layer: &str, part: ScopePart| ModelScope { layer: Some(layer.into()), part, zoom: None };
        let whole_layers = |layers: &[Layer]| layers.iter().map(|layer| scope(&layer.name, ScopePart::Whole)).collect();
        match self.kind {
            EditKind::RemoveTile => return whole_layers(&map.0.remove(&tile).unwrap_or_default()),
            EditKind::EmptyTile => return whole_layers(&map.0.insert(tile, Vec::new()).unwrap_or_default()),
            EditKind::RenameLayer => {
                *map = map.renamed(&word, &other_word);
                return vec![scope(&word, ScopePart::Whole), scope(&other_word, ScopePart::Whole)];
            }
            EditKind::RenameKey | EditKind::SetValues => {
                let name = WORDS[self.target % 3];
                let is_rename = self.kind == EditKind::RenameKey;
                let layers = map.0.values_mut().flatten().filter(|layer| layer.name == name);
                let attributes =
                    layers.flat_map(|layer| &mut layer.features).flat_map(|feature| &mut feature.attributes);
                for (key, value) in attributes.filter(|(key, _)| *key == word) {
                    if is_rename { *key = "d".into() } else { *value = self.value.clone() }
                }
                let mut scopes = vec![scope(name, ScopePart::Key(word))];
                if is_rename {
                    scopes.push(scope(name, ScopePart::Key("d".into())));
                }
                return scopes;
            }
            _ => {}
        }
        let layers = map.0.entry(tile).or_default();
        if self.kind == EditKind::ReorderLayers {
            layers.reverse();
        }
        if layers.is_empty() {
            layers.push(Layer { name: word.clone(), features: Vec::new() });
        }
        let index = self.target / 4 % layers.len();
        vec![scope(&layers[index].name.clone(), self.edit_features(&mut layers[index].features))]
    }

    /// Edits the features of one layer in one tile, and returns the part of the layer that is meant to change.
    fn edit_features(&self, features: &mut Vec<Feature>) -> ScopePart {
        let key = self.words[0].clone();
        if features.is_empty() || self.kind == EditKind::AddFeature {
            features.push(self.feature.clone());
            return ScopePart::Whole;
        }
        let at = self.target / 12 % features.len();
        let value_at = |feature: &Feature| feature.attributes.iter().position(|(each, _)| *each == key);
        match self.kind {
            EditKind::RemoveFeature => drop(features.remove(at)),
            EditKind::ChangeId => features[at].id = self.feature.id,
            EditKind::Resize => features[at].size = self.feature.size,
            EditKind::RemoveAttribute => features[at].attributes.retain(|(each, _)| *each != key),
            EditKind::AddAttribute => features[at].attributes.push((key.clone(), self.value.clone())),
            EditKind::SwapValues => {
                if let Some((first, second)) = value_at(&features[0]).zip(value_at(&features[at])) {
                    let taken = features[0].attributes[first].1.clone();
                    features[0].attributes[first].1 = std::mem::replace(&mut features[at].attributes[second].1, taken);
                }
            }
            EditKind::SwapAttributes => {
                let taken = features[0].attributes.clone();
                features[0].attributes = std::mem::replace(&mut features[at].attributes, taken);
            }
            EditKind::ReverseLines => features.iter_mut().skip(at).for_each(|line| line.is_reversed = line.kind == 2),
            EditKind::ReorderFeatures => features.reverse(),
            EditKind::ReorderAttributes => features[at].attributes.reverse(),
            _ => {}
        }
        match self.kind {
            EditKind::RemoveFeature => ScopePart::Whole,
            EditKind::ChangeId => ScopePart::Ids,
            EditKind::ReverseLines => ScopePart::Direction,
            EditKind::Resize => ScopePart::Geometry,
            _ => ScopePart::Key(key),
        }
    }
}

fn policy() -> impl Strategy<Value = Policy> {
    let every_layer = || BTreeSet::from(["*".to_owned()]);
    let ordered_by = BTreeMap::from([("*".to_owned(), vec!["a".to_owned(), "b".to_owned()])]);
    prop_oneof![
        4 => Just(Policy::default()),
        1 => Just(Policy { ordered_layers: every_layer(), ..Policy::default() }),
        2 => Just(Policy { ordered_by, ..Policy::default() }),
        1 => Just(Policy { ignore_ids: every_layer(), numbers_by_value: true, ..Policy::default() }),
        1 => Just(Policy { ignore_attributes: ["c".to_owned()].into(), any_ring_start: true, ..Policy::default() }),
    ]
}

fn trend() -> impl Strategy<Value = &'static str> {
    select(vec!["", "", ":more", ":less"])
}

/// Returns two lists of scopes for the classes of one key that changed in any layer: all but the first, and all.
fn class_scopes(case: &Case, key: &str, trend: &'static str) -> [Vec<ModelScope>; 2] {
    let mut scopes = Vec::new();
    for layer in WORDS {
        let features = case.maps.as_ref().into_iter().flat_map(|map| map.features(layer, &ZOOMS));
        for value in features.flat_map(|feature| feature.values_of(key, &case.policy)).unique() {
            let scope =
                ModelScope { layer: Some(layer.into()), part: ScopePart::Class(key.into(), value, trend), zoom: None };
            if case.part_differs_in(&scope) {
                scopes.push(scope);
            }
        }
    }
    [scopes.iter().skip(1).cloned().collect(), scopes]
}

fn scope() -> impl Strategy<Value = ModelScope> {
    let part = prop_oneof![
        2 => select(vec![ScopePart::Whole, ScopePart::Whole, ScopePart::Geometry, ScopePart::Direction, ScopePart::Ids]),
        1 => word().prop_map(ScopePart::Key),
        1 => Just(ScopePart::More),
        1 => (word(), value(), trend()).prop_map(|(key, it, trend)| ScopePart::Class(key, to_value(&it).by_value(), trend)),
    ];
    let zoom = proptest::option::weighted(0.3, select(&ZOOMS[..]));
    (proptest::option::weighted(0.8, word()), part, zoom).prop_map(|(layer, part, zoom)| ModelScope {
        layer,
        part,
        zoom,
    })
}

pub fn case() -> impl Strategy<Value = Case> {
    let map = btree_map((select(&ZOOMS[..]), 0..2_u32), layers(), 2..5).prop_map(Map);
    let kind = (0..EditKind::CHOICES.len() as u8).prop_map(|index| EditKind::CHOICES[usize::from(index)]);
    let edit = (kind, 0..36_usize, [word(), word()], value(), feature())
        .prop_map(|(kind, target, words, value, feature)| Edit { kind, target, words, value, feature });
    let mode = select(vec![Mode::Leaves, Mode::Leaves, Mode::Buckets(0), Mode::Buckets(1)]);
    (map, vec(edit, 1..4), policy(), mode, vec(vec(scope(), 1..3), 3), trend()).prop_map(
        |(old, edits, policy, mode, mut scope_lists, trend)| {
            let mut new = old.clone();
            let meant = edits.iter().map(|edit| edit.apply(&mut new)).collect_vec();
            // One list has the scopes of every edit, and another leaves out those of the first edit.
            scope_lists.extend([meant.concat(), meant[1..].concat()].into_iter().filter(|scopes| !scopes.is_empty()));
            let is_reordered = edits.iter().any(|edit| edit.kind.may_reorder());
            let mut case = Case { maps: Sides { old, new }, policy, mode, is_reordered, scope_lists };
            let of_classes = WORDS.into_iter().flat_map(|key| class_scopes(&case, key, trend)).collect_vec();
            case.scope_lists.extend(of_classes.into_iter().filter(|scopes| !scopes.is_empty()));
            case.scope_lists.push(vec![ModelScope { layer: None, part: ScopePart::More, zoom: None }]);
            case
        },
    )
}
