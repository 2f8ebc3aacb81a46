//! Works out, once before a scan, what a map style reads from each layer of the tiles.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Name, is_name_key};
use crate::snapshot::map_style::{Inputs, KeyUse, MapStyle, Painter, StateKey};

/// How a style's layers use one key.
#[derive(Clone, Copy, Default)]
pub(super) struct KeyRole {
    /// How the filters use the key. It is `None` if no filter reads it.
    pub in_filters: Option<KeyUse>,
    /// The key's bit in a bit set of the keys that properties read. It is 0 if no property reads the key. Several keys
    /// may share a bit.
    pub paint_bit: u64,
    /// Whether the key is the source layer's [`StateKey`].
    pub is_state_key: bool,
}

/// What a style reads from one layer of the tiles.
#[derive(Default)]
pub(super) struct SourceLayer {
    pub name: String,
    /// The style layers that draw this layer. Each is an index into the style's painters, and the bit set of the keys
    /// that its properties read.
    pub painters: Vec<(usize, u64)>,
    pub keys: FxHashMap<Box<[u8]>, KeyRole>,
    /// The role of any key that is not in `keys`.
    pub other_keys: KeyRole,
    /// The keys that a style layer shows as text, in sorted order. Keys that are name keys anyway are left out.
    pub text_keys: Vec<Name>,
    pub reads_id: bool,
    /// What identifies a feature for `feature-state`. It is `None` unless a style layer reads `feature-state`.
    pub state_key: Option<StateKey>,
}

/// A map style that is prepared for scanning one archive.
pub(crate) struct PaintPlan<'a> {
    pub(super) style: &'a MapStyle,
    /// The highest zoom of the tiles that the style requests.
    pub(super) deepest: u8,
    pub(super) source_layers: Vec<SourceLayer>,
    pub(super) by_name: FxHashMap<&'a [u8], usize>,
}

impl SourceLayer {
    /// `painters` are the style layers that draw one layer of the tiles, with their indices. It must not be empty.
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
                let new_role = KeyRole { paint_bit: next_bit, ..KeyRole::default() };
                bits |= layer.keys.entry(key.as_bytes().into()).or_insert(new_role).paint_bit;
            }
            layer.other_keys.paint_bit |= u64::from(properties.every_key);
            layer.painters.push((*index, bits));
        }
        layer.reads_id |= filters.id;
        for (key, key_use) in &filters.keys {
            layer.keys.entry(key.as_bytes().into()).or_insert(layer.other_keys).in_filters = Some(*key_use);
        }
        if filters.every_key {
            for role in layer.keys.values_mut() {
                role.in_filters = Some(KeyUse::Value);
            }
            layer.other_keys.in_filters = Some(KeyUse::Value);
        }
        let shown = painters.iter().flat_map(|(_, painter)| painter.text_keys()).map(str::as_bytes);
        layer.text_keys = shown.filter(|key| !is_name_key(key)).sorted().dedup().map(Name::from).collect();
        layer.state_key = painters.iter().find_map(|(_, painter)| painter.state_key.clone());
        if let Some(StateKey::Promoted(key)) = &layer.state_key {
            layer.keys.entry(key.as_bytes().into()).or_insert(layer.other_keys).is_state_key = true;
        }
        layer
    }
}

impl<'a> PaintPlan<'a> {
    /// Prepares a style for an archive whose highest zoom is `deepest`.
    pub fn new(style: &'a MapStyle, deepest: u8) -> Self {
        let mut painters: FxHashMap<&[u8], Vec<(usize, &Painter)>> = FxHashMap::default();
        for (index, painter) in style.painters.iter().enumerate() {
            painters.entry(painter.source_layer.as_bytes()).or_default().push((index, painter));
        }
        let by_name = painters.keys().enumerate().map(|(index, name)| (*name, index)).collect();
        let source_layers = painters.values().map(|painters| SourceLayer::of(painters)).collect();
        Self { style, deepest: style.deepest_zoom(deepest), source_layers, by_name }
    }

    /// Returns a plan that draws nothing. It is used for a style that cannot read the archive.
    pub fn blank(self) -> Self {
        Self { by_name: FxHashMap::default(), ..self }
    }
}
