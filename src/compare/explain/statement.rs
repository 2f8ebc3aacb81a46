//! A statement: one thing that two censuses prove about a change.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::detail::{Detail, Move};
use super::factor::Factor;
use super::{shown_name, value_json};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::base::support::stats::add;
use crate::base::support::text::lossy;
use crate::base::tile::ZoomList;
use crate::compare::facts::{LabelChange, LabelFate};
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
    /// It had a row in the census, and is now beyond the limit, or gone.
    LayerUnlisted,
    Features,
    /// The layer has only points, and as many of them inside its tiles as before.
    BufferCopies,
    GeometryType(&'static str),
    Vertices,
    PointsInside,
    /// The tiles that have the layer.
    Tiles,
    Length,
    Area,
    LongSegments,
    /// Ids changed, and nothing else.
    Ids,
    /// Some lines run the other way.
    Direction,
    /// It counts distinct names, and those of them that are left: an estimate, if they are many.
    NamesLost,
    /// It counts labels.
    Label {
        name: Name,
        claim: LabelFate,
    },
    /// Coordinates changed, and nothing else. It counts vertices.
    Geometry,
    /// The features are not the same ones, and the census cannot say more.
    Content,
    PaintOrder,
    /// Values that `ordered_by` reads changed, and a new order could hide behind them.
    PaintOrderUnknown,
    Extent(Sides<u32>),
    Version(Sides<u32>),
    Key {
        key: Name,
        claim: KeyClaim,
    },
    /// Attributes changed, in a way that no listed key shows.
    Attributes,
    /// It counts the attributes of the keys that the census has no row for.
    OtherKeys,
    /// It counts the tiles that held something, and those of them that still do.
    TilesLost,
    /// Likewise, of the lost tiles that have others under or all around them.
    Holes,
    /// It counts the tiles with no layer.
    EmptyTiles,
    LayerOrder,
    /// It counts the features that a style layer draws. Its detail has their points, length and area.
    Drawn {
        style_layer: String,
        part: DrawnPart,
    },
    /// It counts the features of a layer that no style layer draws.
    Undrawn,
    /// A landmark of `verify.toml` is false.
    Landmark {
        name: String,
        cause: String,
    },
    /// It counts the sampled shapes, and those of them that did not give way to others.
    ShapesChanged,
    /// It counts the sampled shapes that had no copy, and those of them that still have none.
    Copies,
    /// It counts the features of a place where the map had next to nothing.
    FeaturesAppeared,
    /// It counts the features that lie far outside the old map.
    FeaturesStrayed,
    /// It counts the points that lie on one spot, where the layer has most such.
    Pile,
    /// The archive had this attribution, and has none.
    AttributionRemoved(String),
    /// Some tile now has two layers of one name.
    RepeatedLayers,
    /// Some feature now has one key twice.
    RepeatedKeys,
    /// Some layer changed that the census has no row for.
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
    /// It had a row in the census, and is now beyond the limit, or gone.
    #[strum(serialize = "key-unlisted")]
    Unlisted,
    #[strum(serialize = "key-count")]
    Count,
    /// The length of the lines that have it changed.
    #[strum(serialize = "key-length")]
    Length,
    /// The area of the polygons that have it changed.
    #[strum(serialize = "key-area")]
    Area,
    /// Features that keep the key have it with another kind of value, or else another type of number.
    #[strum(serialize = "type-changed")]
    Type(Sides<&'static str>),
    TypeCount(&'static str),
    /// Values changed on features that are otherwise the same.
    #[strum(serialize = "values-changed")]
    Values,
    /// It had this many values, and now has too many to count.
    #[strum(serialize = "values-uncounted")]
    Uncounted(u64),
    /// It had too many values to count, and now has this many.
    #[strum(serialize = "values-collapsed")]
    FewValues(u64),
    /// It counts the features whose string was encoded as UTF-8 twice.
    #[strum(serialize = "values-garbled")]
    Garbled,
    /// It counts about how many distinct values it had, and how many of those are left.
    ValuesLost,
    /// It counts the sampled features that kept their shape, and those of them that also kept their value.
    #[strum(serialize = "values-reshuffled")]
    Reshuffled,
    ValueRemoved(Value<'static>),
    ValueAdded(Value<'static>),
    ValueCount(Value<'static>),
    ValueLength(Value<'static>),
    ValueArea(Value<'static>),
    /// The features that have this value changed, and their amounts did not.
    ClassChanged(Value<'static>),
    /// The features that lost the detail's values are just those that gained this one.
    #[strum(serialize = "values-merged")]
    Merged {
        into: Value<'static>,
    },
    /// The other way round.
    #[strum(serialize = "value-split")]
    Split {
        from: Value<'static>,
    },
    /// The figures of a measurement changed.
    #[strum(serialize = "values-changed")]
    Numbers,
    /// Likewise, and one factor fits all of its sample. A factor of 1 is a rounding.
    #[strum(serialize = "values-changed")]
    Scaled(Factor),
}

impl KeyClaim {
    pub fn value(&self) -> Option<&Value<'static>> {
        match self {
            Self::ValueRemoved(value) | Self::ValueAdded(value) | Self::ValueCount(value) => Some(value),
            Self::ValueLength(value) | Self::ValueArea(value) | Self::ClassChanged(value) => Some(value),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Statement {
    /// `None` if it is about whole tiles.
    pub layer: Option<Name>,
    /// Ascending. There are none if it is about the metadata.
    pub zooms: Vec<u8>,
    pub claim: Claim,
    /// Summed over the zooms.
    pub figures: Sides<u64>,
    /// About how many features it concerns. It only orders statements.
    pub size: u64,
    pub detail: Detail,
    /// Whether a reader needs it only if nothing else is said of its key.
    pub is_minor: bool,
}

/// Joins the statements that say the same thing of different zooms, and puts the largest first.
pub(crate) fn merged<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Vec<Statement> {
    let mut joined: BTreeMap<(&Option<Name>, &Claim, Ordering, bool), Statement> = BTreeMap::new();
    for statement in statements {
        let Statement { layer, claim, figures, .. } = statement;
        joined
            .entry((layer, claim, figures.old.cmp(&figures.new), statement.is_minor))
            .and_modify(|earlier| earlier.join(statement))
            .or_insert_with(|| statement.clone());
    }
    let distance = |statement: &Statement| statement.detail.moved.map_or(0, |moved| moved.metres as u64);
    joined.into_values().sorted_by_key(|statement| Reverse((statement.size, distance(statement)))).collect()
}

impl Statement {
    pub fn new(layer: Option<&Name>, z: u8, claim: Claim, figures: Sides<u64>) -> Self {
        let size = figures.new.abs_diff(figures.old);
        Self { layer: layer.cloned(), zooms: vec![z], claim, figures, size, detail: Detail::default(), is_minor: false }
    }

    pub fn of_label(z: u8, change: &LabelChange) -> Self {
        let moved = change.metres.map(|metres| Move { metres, z });
        let detail = Detail { at: Some(change.at), moved, ..Detail::default() };
        let figures =
            Sides { old: u64::from(change.fate != LabelFate::New), new: u64::from(change.fate != LabelFate::Gone) };
        let claim = Claim::Label { name: change.name.clone(), claim: change.fate.clone() };
        Self { detail, size: 1, ..Self::new(Some(&change.layer), z, claim, figures) }
    }

    /// Adds one that says the same of deeper zooms.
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

    /// Whether it says that something is gone, or that there is less of it. No limit cuts these from a report.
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

    /// Orders losses: first the layers, classes and keys that are gone, then changes of type, then what only shrank.
    pub fn loss_rank(&self) -> u8 {
        match &self.claim {
            Claim::LayerRemoved | Claim::LayerRenamed { .. } => 0,
            Claim::Key { claim: KeyClaim::ValueRemoved(Value::String(_)) | KeyClaim::Renamed { .. }, .. } => 1,
            Claim::Key { claim: KeyClaim::Removed | KeyClaim::Type(_) | KeyClaim::ValueRemoved(_), .. } => 2,
            Claim::Key { .. } => 4,
            _ => 3,
        }
    }

    /// The word for the claim in JSON.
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

    /// What it is about within its key or layer, for JSON.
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

    /// What it was and what it is, for JSON: names for a rename or a change of type, and else figures.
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

    /// What every sampled number of its key was multiplied by.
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

    /// Its layer and zooms, as in `water z9-14`.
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
