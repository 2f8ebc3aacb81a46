//! Sorts differences into groups that say the same thing, and samples groups fairly.

use std::cmp::Reverse;
use std::fmt;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::DifferenceClass;
use crate::base::support::text::counted;

/// The layer name that is reported when a whole tile was added or removed.
pub(crate) const EVERY_LAYER: &str = "*";

/// What the differences of one group have in common. A category is an attribute as text: `kind = "park"`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum DiffKind {
    TileRemoved,
    LayerRemoved,
    FeatureRemoved { category: Option<String> },
    KeyRemoved { key: String },
    KeyReplaced { old: String, new: String },
    TypeChanged { key: String, old: &'static str, new: &'static str },
    ValueChanged { key: String },
    KeyAdded { key: String },
    LayerChanged,
    Moved { tolerated: bool },
    FeatureAdded { category: Option<String> },
    LayerAdded,
    TileAdded,
}

impl DiffKind {
    pub fn class(&self) -> DifferenceClass {
        match self {
            Self::TileRemoved => DifferenceClass::TilesRemoved,
            Self::LayerRemoved => DifferenceClass::LayersRemoved,
            Self::FeatureRemoved { .. } => DifferenceClass::FeaturesRemoved,
            Self::KeyRemoved { .. }
            | Self::KeyReplaced { .. }
            | Self::TypeChanged { .. }
            | Self::ValueChanged { .. }
            | Self::KeyAdded { .. } => DifferenceClass::AttributesChanged,
            Self::LayerChanged => DifferenceClass::LayersChanged,
            Self::Moved { tolerated: true } => DifferenceClass::ToleranceMoved,
            Self::Moved { tolerated: false } => DifferenceClass::StructuralMoved,
            Self::FeatureAdded { .. } => DifferenceClass::FeaturesAdded,
            Self::LayerAdded => DifferenceClass::LayersAdded,
            Self::TileAdded => DifferenceClass::TilesAdded,
        }
    }

    /// Returns the broad family of this kind. HTML pages filter and colour differences by family.
    pub fn family(&self) -> &'static str {
        match self.class() {
            DifferenceClass::TilesRemoved | DifferenceClass::LayersRemoved | DifferenceClass::FeaturesRemoved => {
                "removed"
            }
            DifferenceClass::TilesAdded | DifferenceClass::LayersAdded | DifferenceClass::FeaturesAdded => "added",
            DifferenceClass::AttributesChanged => "attributes",
            DifferenceClass::LayersChanged | DifferenceClass::ToleranceMoved | DifferenceClass::StructuralMoved => {
                "geometry"
            }
        }
    }

    fn is_loss(&self) -> bool {
        matches!(self, Self::TileRemoved | Self::LayerRemoved | Self::FeatureRemoved { .. } | Self::KeyRemoved { .. })
    }

    /// Returns the noun for counting differences of this kind.
    pub fn unit(&self) -> &'static str {
        match self {
            Self::TileRemoved | Self::TileAdded | Self::LayerRemoved | Self::LayerAdded | Self::LayerChanged => "tile",
            _ => "feature",
        }
    }
}

impl fmt::Display for DiffKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TileRemoved => write!(f, "tile removed"),
            Self::LayerRemoved => write!(f, "layer removed"),
            Self::FeatureRemoved { category } => write!(f, "{} removed", category.as_deref().unwrap_or("features")),
            Self::KeyRemoved { key } => write!(f, "key {key} removed"),
            Self::KeyReplaced { old, new } => write!(f, "{old} replaced by {new}, with its value"),
            Self::TypeChanged { key, old, new } => write!(f, "{key}: {old} -> {new}"),
            Self::ValueChanged { key } => write!(f, "{key}: value changed"),
            Self::KeyAdded { key } => write!(f, "key {key} added"),
            Self::LayerChanged => write!(f, "version, extent or order changed"),
            Self::Moved { tolerated: true } => write!(f, "moved within the tolerance"),
            Self::Moved { tolerated: false } => write!(f, "geometry changed"),
            Self::FeatureAdded { category } => write!(f, "{} added", category.as_deref().unwrap_or("features")),
            Self::LayerAdded => write!(f, "layer added"),
            Self::TileAdded => write!(f, "tile added"),
        }
    }
}

/// Differences are in the same group if they have the same layer and kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupKey {
    pub layer: String,
    pub kind: DiffKind,
}

impl GroupKey {
    /// Returns the key without its category. This key is used when there are too many groups to keep categories apart.
    pub fn without_category(&self) -> Self {
        let mut key = self.clone();
        if let DiffKind::FeatureRemoved { category } | DiffKind::FeatureAdded { category } = &mut key.kind {
            *category = None;
        }
        key
    }

    /// Whether a difference of the group `other` can be counted in this one.
    pub fn takes(&self, other: &Self) -> bool {
        let is_catch_all = matches!(
            self.kind,
            DiffKind::FeatureRemoved { category: None } | DiffKind::FeatureAdded { category: None }
        );
        self == other || is_catch_all && *self == other.without_category()
    }
}

/// The differences of one kind in one layer.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
#[display("{}: {} ({})", key.layer, key.kind, counted(*count, key.kind.unit()))]
pub(crate) struct Group {
    pub key: GroupKey,
    pub count: u64,
}

impl Group {
    /// Returns a sort key that puts losses first, and larger groups before smaller ones.
    pub fn rank(&self) -> impl Ord + use<> {
        (!self.key.kind.is_loss(), Reverse(self.count), self.key.clone())
    }
}

impl Serialize for Group {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct GroupFields<'a> {
            layer: &'a str,
            class: DifferenceClass,
            change: String,
            count: u64,
        }
        let GroupKey { layer, kind } = &self.key;
        GroupFields { layer, class: kind.class(), change: kind.to_string(), count: self.count }.serialize(serializer)
    }
}

/// Reorders items so that the first item of every key comes before the second item of any key, and so on. Within each
/// such round, the items keep their order.
pub(crate) fn interleave<T, K: Eq + Hash>(items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut seen = FxHashMap::<K, usize>::default();
    let mut in_rounds = Vec::with_capacity(items.len());
    for item in items {
        let round = seen.entry(key(&item)).or_default();
        *round += 1;
        in_rounds.push((*round, item));
    }
    in_rounds.sort_by_key(|(round, _)| *round);
    in_rounds.into_iter().map(|(_, item)| item).collect()
}

/// Reorders items so that every prefix of the list is a fair sample. The classes take turns, the layers take turns
/// within a class, and the groups take turns within a layer.
pub(crate) fn in_fair_order<T>(items: Vec<T>, group: impl Fn(&T) -> &GroupKey) -> Vec<T> {
    let by_group = interleave(items, |item| group(item).clone());
    let by_layer = interleave(by_group, |item| (group(item).kind.class(), group(item).layer.clone()));
    interleave(by_layer, |item| group(item).kind.class())
}
