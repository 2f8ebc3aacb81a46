//! A statement: one thing that two censuses prove about a change, and its words.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::Name;
use crate::feature::Value;
use crate::support::sides::Sides;
use crate::support::stats::add;
use crate::support::text::{counted, grouped, lossy};
use crate::tile::Zooms;

/// Each says what a statement's figures count, if that is not features.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Claim {
    LayerRemoved,
    LayerAdded,
    LayerRenamed {
        to: Name,
    },
    Features,
    GeometryType(&'static str),
    /// The tiles that have the layer.
    Tiles,
    Length,
    Area,
    /// Coordinates changed, and nothing else. It counts vertices.
    Geometry,
    /// The features are not the same ones, and the census cannot say more.
    Content,
    PaintOrder,
    Extent(Sides<u32>),
    Version(Sides<u32>),
    Key {
        key: Name,
        claim: KeyClaim,
    },
    /// Attributes changed, in a way that no listed key shows.
    Attributes,
    /// It counts the tiles with no layer.
    EmptyTiles,
    LayerOrder,
    /// Some layer changed that the census has no row for.
    OtherLayers,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum KeyClaim {
    Removed,
    Added,
    Renamed {
        to: Name,
    },
    Count,
    /// Features that keep the key have it with another kind of value, or else another type of number.
    Type(Sides<&'static str>),
    TypeCount(&'static str),
    /// Values changed on features that are otherwise the same.
    Values,
    ValueRemoved(Value<'static>),
    ValueAdded(Value<'static>),
    ValueCount(Value<'static>),
}

impl KeyClaim {
    pub fn value(&self) -> Option<&Value<'static>> {
        match self {
            Self::ValueRemoved(value) | Self::ValueAdded(value) | Self::ValueCount(value) => Some(value),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Statement {
    /// `None` if it is about whole tiles.
    pub layer: Option<Name>,
    /// Ascending.
    pub zooms: Vec<u8>,
    pub claim: Claim,
    /// Summed over the zooms.
    pub figures: Sides<u64>,
    /// About how many features it concerns. It only orders statements.
    pub size: u64,
}

/// Joins the statements that say the same thing of different zooms, and puts the largest first.
pub(super) fn merged<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Vec<Statement> {
    let mut joined: BTreeMap<(&Option<Name>, &Claim, Ordering), Statement> = BTreeMap::new();
    for statement in statements {
        let Statement { layer, claim, figures, .. } = statement;
        let join = |earlier: &mut Statement| {
            earlier.zooms.extend(&statement.zooms);
            add(&mut earlier.figures.old, figures.old, 1);
            add(&mut earlier.figures.new, figures.new, 1);
            add(&mut earlier.size, statement.size, 1);
        };
        joined
            .entry((layer, claim, figures.old.cmp(&figures.new)))
            .and_modify(join)
            .or_insert_with(|| statement.clone());
    }
    joined.into_values().sorted_by_key(|statement| Reverse(statement.size)).collect()
}

impl Statement {
    pub fn key(&self) -> Option<(&Name, &KeyClaim)> {
        if let Claim::Key { key, claim } = &self.claim { Some((key, claim)) } else { None }
    }

    /// Whether the map has lost something. No limit cuts these from a report.
    pub fn is_loss(&self) -> bool {
        let fell = self.figures.new < self.figures.old;
        match &self.claim {
            Claim::LayerRemoved | Claim::Key { claim: KeyClaim::Removed | KeyClaim::ValueRemoved(_), .. } => true,
            Claim::Features | Claim::GeometryType(_) | Claim::Length | Claim::Area | Claim::OtherLayers => fell,
            Claim::Key { claim: KeyClaim::Count, .. } => fell,
            _ => false,
        }
    }

    /// Its word in JSON.
    pub fn kind(&self) -> &'static str {
        match &self.claim {
            Claim::LayerRemoved => "layer-removed",
            Claim::LayerAdded => "layer-added",
            Claim::LayerRenamed { .. } => "layer-renamed",
            Claim::Features => "features",
            Claim::GeometryType(_) => "geometry-type",
            Claim::Tiles => "tiles",
            Claim::Length => "length",
            Claim::Area => "area",
            Claim::Geometry => "geometry",
            Claim::Content => "content",
            Claim::PaintOrder => "paint-order",
            Claim::Extent(_) => "extent",
            Claim::Version(_) => "version",
            Claim::Attributes => "attributes",
            Claim::EmptyTiles => "empty-tiles",
            Claim::LayerOrder => "layer-order",
            Claim::OtherLayers => "other-layers",
            Claim::Key { claim, .. } => match claim {
                KeyClaim::Removed => "key-removed",
                KeyClaim::Added => "key-added",
                KeyClaim::Renamed { .. } => "key-renamed",
                KeyClaim::Count => "key-count",
                KeyClaim::Type(_) => "type-changed",
                KeyClaim::TypeCount(_) => "type-count",
                KeyClaim::Values => "values-changed",
                KeyClaim::ValueRemoved(_) => "value-removed",
                KeyClaim::ValueAdded(_) => "value-added",
                KeyClaim::ValueCount(_) => "value-count",
            },
        }
    }

    /// What it is about within its key or layer, for JSON.
    pub fn value(&self) -> Json {
        match &self.claim {
            Claim::GeometryType(name) | Claim::Key { claim: KeyClaim::TypeCount(name), .. } => json!(name),
            Claim::Key { claim, .. } => claim.value().map_or(Json::Null, value_json),
            _ => Json::Null,
        }
    }

    /// What it was and what it is, for JSON: names for a rename or a change of type, and else figures.
    pub fn states(&self) -> Sides<Json> {
        let names = |old: &[u8], new: &[u8]| Sides { old, new }.map(|name| json!(lossy(name)));
        match &self.claim {
            Claim::LayerRenamed { to } => names(self.layer.as_deref().unwrap_or_default(), to),
            Claim::Key { key, claim: KeyClaim::Renamed { to } } => names(key, to),
            Claim::Key { claim: KeyClaim::Type(types), .. } => types.map(|name| json!(name)),
            Claim::Extent(numbers) | Claim::Version(numbers) => numbers.map(|number| json!(number)),
            _ => self.figures.map(|figure| json!(figure)),
        }
    }

    /// How many features a rename or a change of type concerns.
    pub fn features(&self) -> Option<u64> {
        let is_transition = matches!(
            self.claim,
            Claim::LayerRenamed { .. } | Claim::Key { claim: KeyClaim::Renamed { .. } | KeyClaim::Type(_), .. }
        );
        is_transition.then_some(self.figures.new)
    }

    /// Its layer and zooms, as in `water z9-14`.
    pub fn subject(&self) -> String {
        let layer = self.layer.as_ref().map_or("*".to_owned(), |name| shown_name(name));
        format!("{layer} {}", shown_zooms(&self.zooms))
    }

    fn write_key_claim(&self, f: &mut fmt::Formatter<'_>, key: &str, claim: &KeyClaim) -> fmt::Result {
        let Sides { old, new } = self.figures.map(grouped);
        let features = self.figures.map(|count| counted(count, "feature"));
        match claim {
            KeyClaim::Removed => write!(f, "{key} is gone ({})", features.old),
            KeyClaim::Added => write!(f, "{key} is new ({})", features.new),
            KeyClaim::Renamed { to } => write!(f, "{key} renamed to {} ({})", shown_name(to), features.new),
            KeyClaim::Count => write!(f, "{key}: on {old} -> {new} features"),
            KeyClaim::Type(types) => write!(f, "{key}: {} -> {} ({})", types.old, types.new, features.new),
            KeyClaim::TypeCount(name) => write!(f, "{key}: {name} values on {old} -> {new} features"),
            KeyClaim::Values => write!(f, "{key}: values changed, among {}", features.new),
            KeyClaim::ValueRemoved(value) => write!(f, "{key} = {} is gone ({old})", shown_value(value)),
            KeyClaim::ValueAdded(value) => write!(f, "{key} = {} is new ({new})", shown_value(value)),
            KeyClaim::ValueCount(value) => write!(f, "{key} = {}: {old} -> {new}", shown_value(value)),
        }
    }
}

/// What it says of its [`Statement::subject`].
impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = self.figures;
        let shift = |noun: &str| format!("{} -> {} {noun}s", grouped(figures.old), grouped(figures.new));
        let features = figures.map(|count| counted(count, "feature"));
        match &self.claim {
            Claim::LayerRemoved => write!(f, "the layer is gone ({})", features.old),
            Claim::LayerAdded => write!(f, "the layer is new ({})", features.new),
            Claim::LayerRenamed { to } => write!(f, "the layer is renamed to {} ({})", shown_name(to), features.new),
            Claim::Features => f.write_str(&shift("feature")),
            Claim::GeometryType(name) => f.write_str(&shift(name)),
            Claim::Tiles => write!(f, "in {}", shift("tile")),
            Claim::Length => f.write_str(&percent_change(figures, "less", "length")),
            Claim::Area => f.write_str(&percent_change(figures, "less", "area")),
            Claim::Geometry if figures.are_equal() => write!(f, "geometry only, as many vertices as before"),
            Claim::Geometry => write!(f, "geometry only, {}", percent_change(figures, "fewer", "vertices")),
            Claim::Content => write!(f, "still {}, but their geometry or ids changed", features.new),
            Claim::PaintOrder => write!(f, "the paint order changed"),
            Claim::Extent(extents) => write!(f, "extent {} -> {}", extents.old, extents.new),
            Claim::Version(versions) => write!(f, "version {} -> {}", versions.old, versions.new),
            Claim::Key { key, claim } => self.write_key_claim(f, &shown_name(key), claim),
            Claim::Attributes => write!(f, "attributes changed in a way that the census cannot tie to a key"),
            Claim::EmptyTiles if figures.are_equal() => write!(f, "other tiles than before have no layer"),
            Claim::EmptyTiles => write!(f, "{} with no layer", shift("tile")),
            Claim::LayerOrder => write!(f, "layers changed order, in tiles that repeat a layer's name"),
            Claim::OtherLayers => write!(f, "layers beyond the census's limit changed ({})", shift("feature")),
        }
    }
}

/// `12% less area`. `less` is the word for a fall.
pub(crate) fn percent_change(figures: Sides<u64>, less: &str, noun: &str) -> String {
    if figures.old == 0 {
        return format!("{noun} where there was none");
    }
    let direction = if figures.new < figures.old { less } else { "more" };
    let percent = 100.0 * figures.new.abs_diff(figures.old) as f64 / figures.old as f64;
    let amount = match percent {
        ..1.0 => "under 1".to_owned(),
        99.0.. if figures.new < figures.old && figures.new > 0 => "99".to_owned(),
        _ => grouped(percent.round() as u64),
    };
    format!("{amount}% {direction} {noun}")
}

/// `z7-14`, or `z5,7-9`.
pub(crate) fn shown_zooms(zooms: &[u8]) -> String {
    format!("z{}", Zooms::merged(zooms.iter().copied()).format(","))
}

/// A layer or a key, in quotes unless it is one plain word.
pub(crate) fn shown_name(name: &[u8]) -> String {
    let name = lossy(name);
    let is_word = name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-:.".contains(c));
    if is_word { name } else { format!("{name:?}") }
}

/// A string is in quotes unless it is one plain word that cannot be taken for a number or a boolean.
pub(crate) fn shown_value(value: &Value<'_>) -> String {
    let text = value.to_string();
    let is_word =
        text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let is_ambiguous = text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok();
    if matches!(value, Value::String(_)) && (!is_word || is_ambiguous) { format!("{text:?}") } else { text }
}

pub(crate) fn value_json(value: &Value<'_>) -> Json {
    match value {
        Value::String(_) | Value::Irregular(_) => json!(value.to_string()),
        Value::Float(bits) => json!(f32::from_bits(*bits)),
        Value::Double(bits) => json!(f64::from_bits(*bits)),
        Value::Int(number) | Value::Sint(number) => json!(number),
        Value::Uint(number) => json!(number),
        Value::Bool(truth) => json!(truth),
    }
}
