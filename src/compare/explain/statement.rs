//! Defines a `Statement`, which is one thing that two censuses prove about a change.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::detail::{Move, StatementDetail};
use super::factor::Factor;
use super::{shown_name, value_json};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::base::support::stats::add;
use crate::base::support::text::lossy;
use crate::base::tile::ZoomList;
use crate::compare::facts::{LabelChange, LabelFate, StyleFacts};
use crate::snapshot::census::{DrawnPart, Name};

/// What a statement says. Its figures count features, unless the variant's comment names something else.
///
/// The name of a variant is its `kind` in JSON, so renaming one changes the output. See [`Statement::kind`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Claim {
    LayerRemoved,
    LayerAdded,
    LayerRenamed {
        to: Name,
    },
    /// The layer had a row in the census. Now it is either gone or beyond the census's limit.
    LayerUnlisted,
    Features,
    /// The layer has only points, and only those in the tiles' buffers changed in number.
    BufferCopies,
    GeometryType(&'static str),
    Vertices,
    /// The figures count the points that lie inside their tiles, and not in a buffer.
    PointsInside,
    /// The figures count the tiles that have the layer.
    Tiles,
    Length,
    Area,
    LongSegments,
    /// Ids changed, and nothing else.
    Ids,
    /// Some lines run in the opposite direction.
    Direction,
    /// The figures are the number of distinct old names, and how many are left. With many names, they are estimates.
    NamesLost,
    /// The figures count labels.
    Label {
        name: Name,
        claim: LabelFate,
    },
    /// Coordinates changed, and nothing else. The figures count vertices.
    Geometry,
    /// The features are not the same ones, and the census cannot say more.
    Content,
    PaintOrder,
    /// Values that `ordered_by` reads changed, so it is unknown whether the order changed too.
    PaintOrderUnknown,
    Extent(Sides<u32>),
    Version(Sides<u32>),
    Key {
        key: Name,
        claim: KeyClaim,
    },
    /// Attributes changed, in a way that no listed key shows.
    Attributes,
    /// The figures count the attributes of the keys that the census has no row for.
    OtherKeys,
    /// The figures are the number of tiles that had content, and how many of them still do.
    TilesLost,
    /// This is like `TilesLost`, but only tiles that have other tiles under or all around them count as lost.
    Holes,
    /// The figures count the tiles with no layer.
    EmptyTiles,
    LayerOrder,
    /// The figures count the features that a style layer draws. The detail has their points, length and area.
    Drawn {
        style_layer: String,
        part: DrawnPart,
    },
    /// The figures count the features of a layer that no style layer draws.
    Undrawn,
    /// A landmark of `verify.toml` is false.
    Landmark {
        name: String,
        cause: String,
    },
    /// The figures are the number of sampled shapes, and how many of them were not replaced by other shapes.
    ShapesChanged,
    /// The figures are the number of sampled shapes that had no copy, and how many of them still have none.
    Copies,
    /// The figures count the points in a place where the map had almost nothing.
    FeaturesAppeared,
    /// The figures count the features that lie far outside the old map.
    FeaturesStrayed,
    /// The figures count the points in the layer's largest group of points that lie on one spot.
    Pile,
    /// The archive had this attribution, and now has none.
    AttributionRemoved(String),
    /// Some tile now has two layers with the same name.
    RepeatedLayers,
    /// Some feature now has one key twice.
    RepeatedKeys,
    /// A layer that the census has no row for changed.
    OtherLayers,
}

/// What a statement says about one key. The name that `strum` gives a variant is its `kind` in JSON.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum KeyClaim {
    #[strum(serialize = "key-removed")]
    Removed,
    #[strum(serialize = "key-added")]
    Added,
    #[strum(serialize = "key-renamed")]
    Renamed {
        to: Name,
    },
    /// The key had a row in the census. Now it is either gone or beyond the census's limit.
    #[strum(serialize = "key-unlisted")]
    Unlisted,
    #[strum(serialize = "key-count")]
    Count,
    /// The length of the lines that have the key changed.
    #[strum(serialize = "key-length")]
    Length,
    /// The area of the polygons that have the key changed.
    #[strum(serialize = "key-area")]
    Area,
    /// Features that keep the key now have a different kind of value, or a different type of number.
    #[strum(serialize = "type-changed")]
    Type(Sides<&'static str>),
    TypeCount(&'static str),
    /// Values changed on features that are otherwise the same.
    #[strum(serialize = "values-changed")]
    Values,
    /// The key had this many values, and now has too many to count.
    #[strum(serialize = "values-uncounted")]
    Uncounted(u64),
    /// The key had too many values to count, and now has this many.
    #[strum(serialize = "values-collapsed")]
    FewValues(u64),
    /// The figures count the features whose string was encoded as UTF-8 twice.
    #[strum(serialize = "values-garbled")]
    Garbled,
    /// The figures estimate how many distinct values the key had, and how many of them are left.
    ValuesLost,
    /// The figures are the number of sampled features that kept their shape, and how many of them kept their value.
    #[strum(serialize = "values-reshuffled")]
    Reshuffled,
    ValueRemoved(Value<'static>),
    ValueAdded(Value<'static>),
    ValueCount(Value<'static>),
    ValueLength(Value<'static>),
    ValueArea(Value<'static>),
    /// The features that have this value changed, and their amounts did not.
    ClassChanged(Value<'static>),
    /// The features that gained this value are exactly those that lost the values in [`StatementDetail::values`].
    #[strum(serialize = "values-merged")]
    Merged {
        into: Value<'static>,
    },
    /// The features that lost this value are exactly those that gained the values in [`StatementDetail::values`].
    #[strum(serialize = "value-split")]
    Split {
        from: Value<'static>,
    },
    /// The minimum, maximum or mean of a measurement changed, or some of its sampled values did.
    #[strum(serialize = "values-changed")]
    Numbers,
    /// Every sampled value of a measurement was scaled by this factor. A factor of 1 means that they were rounded.
    #[strum(serialize = "values-changed")]
    Scaled(Factor),
}

impl KeyClaim {
    /// The value that the claim is about, if it is about a single one.
    pub fn value(&self) -> Option<&Value<'static>> {
        match self {
            Self::ValueRemoved(value) | Self::ValueAdded(value) | Self::ValueCount(value) => Some(value),
            Self::ValueLength(value) | Self::ValueArea(value) | Self::ClassChanged(value) => Some(value),
            _ => None,
        }
    }
}

/// One thing that two censuses prove about a change.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Statement {
    /// The layer that the statement is about. It is `None` for a statement about whole tiles.
    pub layer: Option<Name>,
    /// The zooms, in ascending order. A statement about the metadata has none.
    pub zooms: Vec<u8>,
    pub claim: Claim,
    /// The old and the new figure, each summed over the zooms. The claim says what they count.
    pub figures: Sides<u64>,
    /// An estimate of how many features the statement is about. It is only used for sorting.
    pub size: u64,
    pub detail: StatementDetail,
    /// Whether a reader needs the statement only if there is no other about its key.
    pub is_minor: bool,
}

/// Joins the statements that say the same thing about different zooms, and puts the largest first.
pub(crate) fn merged<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Vec<Statement> {
    let mut joined: BTreeMap<(&Option<Name>, &Claim, Ordering, bool), Statement> = BTreeMap::new();
    for statement in statements {
        let Statement { layer, claim, figures, .. } = statement;
        // A rise and a fall stay apart, so that their figures do not cancel each other.
        joined
            .entry((layer, claim, figures.old.cmp(&figures.new), statement.is_minor))
            .and_modify(|earlier| earlier.join(statement))
            .or_insert_with(|| statement.clone());
    }
    joined.into_values().sorted_by_key(|statement| Reverse((statement.size, statement.metres_moved()))).collect()
}

impl Statement {
    /// Creates a statement about one zoom, with no detail.
    pub fn new(layer: Option<&Name>, z: u8, claim: Claim, figures: Sides<u64>) -> Self {
        let size = figures.new.abs_diff(figures.old);
        Self {
            layer: layer.cloned(),
            zooms: vec![z],
            claim,
            figures,
            size,
            detail: StatementDetail::default(),
            is_minor: false,
        }
    }

    /// Creates the statement about one changed label. Each figure is 1 if that side has the label, and 0 if not.
    pub fn of_label(z: u8, change: &LabelChange) -> Self {
        let moved = change.metres.map(|metres| Move { metres, z });
        let detail = StatementDetail { at: Some(change.at), moved, ..StatementDetail::default() };
        let figures =
            Sides { old: u64::from(change.fate != LabelFate::New), new: u64::from(change.fate != LabelFate::Gone) };
        let claim = Claim::Label { name: change.name.clone(), claim: change.fate.clone() };
        Self { detail, size: 1, ..Self::new(Some(&change.layer), z, claim, figures) }
    }

    /// How far the statement's label or layer moved, in whole metres. It is 0 if nothing moved.
    fn metres_moved(&self) -> u64 {
        self.detail.moved.map_or(0, |moved| moved.metres as u64)
    }

    /// Merges in a statement that says the same thing about higher zooms.
    pub fn join(&mut self, deeper: &Self) {
        self.zooms.extend(&deeper.zooms);
        self.zooms.dedup();
        self.detail.join(&deeper.detail);
        add(&mut self.figures.old, deeper.figures.old, 1);
        add(&mut self.figures.new, deeper.figures.new, 1);
        add(&mut self.size, deeper.size, 1);
    }

    pub fn key(&self) -> Option<(&Name, &KeyClaim)> {
        if let Claim::Key { key, claim } = &self.claim { Some((key, claim)) } else { None }
    }

    /// Whether the statement says that something is gone or smaller. A report shows these even beyond its limits.
    pub fn is_decrease(&self) -> bool {
        let fell = self.figures.new < self.figures.old;
        match &self.claim {
            Claim::LayerRemoved | Claim::Key { claim: KeyClaim::Removed | KeyClaim::ValueRemoved(_), .. } => true,
            Claim::Features | Claim::GeometryType(_) | Claim::Length | Claim::Area | Claim::OtherLayers => fell,
            Claim::Key { claim: KeyClaim::Count | KeyClaim::ValueLength(_) | KeyClaim::ValueArea(_), .. } => fell,
            Claim::PointsInside | Claim::NamesLost | Claim::Label { .. } => fell,
            Claim::Key { claim: KeyClaim::Merged { .. }, .. } => true,
            _ => false,
        }
    }

    /// The sort key for losses: first the layers, classes and keys that are gone, then changes of type, and then what
    /// only shrank.
    pub fn loss_rank(&self) -> u8 {
        match &self.claim {
            Claim::LayerRemoved | Claim::LayerRenamed { .. } => 0,
            Claim::Key { claim: KeyClaim::ValueRemoved(Value::String(_)) | KeyClaim::Renamed { .. }, .. } => 1,
            Claim::Key { claim: KeyClaim::Removed | KeyClaim::Type(_) | KeyClaim::ValueRemoved(_), .. } => 2,
            Claim::Key { .. } => 4,
            _ => 3,
        }
    }

    /// The name of the claim in JSON.
    pub fn kind(&self) -> &'static str {
        match &self.claim {
            Claim::Drawn { part: DrawnPart::Texts, .. } => "drawn-text",
            Claim::Label { claim, .. } => match claim {
                LabelFate::Gone | LabelFate::Later { .. } => "label-removed",
                LabelFate::Renamed { .. } | LabelFate::Translated { .. } | LabelFate::OtherNames => "label-renamed",
                LabelFate::Moved => "label-moved",
                LabelFate::New => "label-added",
            },
            Claim::Key { claim, .. } => claim.into(),
            claim => claim.into(),
        }
    }

    /// The JSON field `value`: what the statement is about within its key or layer.
    pub fn value(&self) -> Json {
        match &self.claim {
            Claim::GeometryType(name) | Claim::Key { claim: KeyClaim::TypeCount(name), .. } => json!(name),
            Claim::Landmark { name, .. } | Claim::Drawn { style_layer: name, .. } => json!(name),
            Claim::Label { name, .. } => json!(lossy(name)),
            Claim::Key { claim: KeyClaim::Merged { into }, .. } => value_json(into),
            Claim::Key { claim: KeyClaim::Split { from }, .. } => value_json(from),
            Claim::Key { claim, .. } => claim.value().map_or(Json::Null, value_json),
            _ => Json::Null,
        }
    }

    /// The old and the new state for JSON. These are names for a rename or a change of type, and figures otherwise.
    pub fn states(&self) -> Sides<Json> {
        let names = |old: &[u8], new: &[u8]| Sides { old, new }.map(|name| json!(lossy(name)));
        match &self.claim {
            Claim::LayerRenamed { to } => names(self.layer.as_deref().unwrap_or_default(), to),
            Claim::Key { key, claim: KeyClaim::Renamed { to } } => names(key, to),
            Claim::Label { name, claim: LabelFate::Renamed { to } } => names(name, to),
            Claim::Label { claim: LabelFate::Translated { names, .. }, .. } => {
                names.as_ref().map(|name| name.as_ref().map_or(Json::Null, value_json))
            }
            Claim::Key { claim: KeyClaim::Type(types), .. } => types.map(|name| json!(name)),
            Claim::Extent(numbers) | Claim::Version(numbers) => numbers.map(|number| json!(number)),
            _ => self.figures.map(|figure| json!(figure)),
        }
    }

    /// The factor by which every sampled number of the key was multiplied, if the claim has one.
    pub fn factor(&self) -> Option<f64> {
        if let Claim::Key { claim: KeyClaim::Scaled(factor), .. } = self.claim { Some(factor.ratio()) } else { None }
    }

    /// How many features a rename or a change of type concerns.
    pub fn features(&self) -> Option<u64> {
        let is_transition = matches!(
            self.claim,
            Claim::LayerRenamed { .. } | Claim::Key { claim: KeyClaim::Renamed { .. } | KeyClaim::Type(_), .. }
        );
        is_transition.then_some(self.figures.new)
    }

    /// Returns the ids of the style layers that may read the statement's layer and key at its zooms, under the old name
    /// or a new one.
    ///
    /// A style layer that reads a key may be affected by any of its values, for example through `!=`.
    pub fn readers(&self, style: &StyleFacts<'_>) -> BTreeSet<String> {
        let mut layers: Vec<String> = self.layer.iter().map(|name| lossy(name)).collect();
        let mut keys: Vec<String> = self.key().iter().map(|(key, _)| lossy(key)).collect();
        match &self.claim {
            Claim::LayerRenamed { to } => layers.push(lossy(to)),
            Claim::Key { claim: KeyClaim::Renamed { to }, .. } => keys.push(lossy(to)),
            _ => {}
        }
        let mut ids = BTreeSet::new();
        for painter in &style.today.painters {
            let reads_layer = layers.is_empty() || layers.contains(&painter.source_layer);
            let reads_key = keys.is_empty() || keys.iter().any(|key| painter.may_read_key(key));
            if reads_layer && reads_key && self.zooms.iter().any(|&z| style.today.reads_zoom(painter, z, style.deepest))
            {
                ids.insert(painter.id.clone());
            }
        }
        ids
    }

    /// The statement's layer and zooms as text, such as `water z9-14`.
    pub fn subject(&self) -> String {
        if self.zooms.is_empty() {
            return "metadata".to_owned();
        }
        let layer = match (&self.claim, &self.layer) {
            (Claim::Drawn { style_layer, .. }, _) => shown_name(style_layer.as_bytes()),
            (_, Some(layer)) => shown_name(layer),
            (_, None) => "*".to_owned(),
        };
        format!("{layer} {}", ZoomList::of(self.zooms.iter().copied()).labelled())
    }
}
