//! The rules of `drift`, and what they find.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::census::{Amounts, Name, TILE_AREA, TILE_WIDTH, percent_change, shown_name, shown_value, shown_zooms};
use crate::feature::Value;
use crate::support::sides::Sides;
use crate::support::stats::add;
use crate::support::text::{counted, grouped};
use crate::tile::Cell;

/// In the order of reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DriftRule {
    StyleBroken,
    LayerLost,
    KeyLost,
    ValueLost,
    TypeChanged,
    Amount,
    Region,
}

impl DriftRule {
    pub const ALL: [Self; 7] = [
        Self::StyleBroken,
        Self::LayerLost,
        Self::KeyLost,
        Self::ValueLost,
        Self::TypeChanged,
        Self::Amount,
        Self::Region,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::StyleBroken => "style-broken",
            Self::LayerLost => "layer-lost",
            Self::KeyLost => "key-lost",
            Self::ValueLost => "value-lost",
            Self::TypeChanged => "type-changed",
            Self::Amount => "amount",
            Self::Region => "region",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|rule| rule.name() == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Measure {
    Area,
    Length,
    Features,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::Area, Self::Length, Self::Features];

    pub fn of(self, amounts: Amounts) -> u64 {
        match self {
            Self::Area => amounts.area,
            Self::Length => amounts.length,
            Self::Features => amounts.features,
        }
    }

    /// A figure in the unit that users know: a tile's area, a tile's width, or a feature.
    pub fn in_tile_units(self, figure: u64) -> f64 {
        let unit = self.of(Amounts { features: 1, length: TILE_WIDTH, area: TILE_AREA });
        figure as f64 / unit as f64
    }
}

/// What a finding is about, within its layer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Layer,
    Key(Name),
    Value {
        key: Name,
        value: Value<'static>,
    },
    /// The values of one kind that a key has.
    Kind {
        key: Name,
        kind: &'static str,
    },
    Amount(Measure),
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub rule: DriftRule,
    /// `None` for the layers that share one row of the census.
    pub layer: Option<Name>,
    /// Ascending.
    pub zooms: Vec<u8>,
    pub subject: Subject,
    /// In the finding's [`Measure`], summed over the zooms.
    pub figures: Sides<u64>,
    /// Where it is, for the rule `region`. For the others, where it shows best.
    pub region: Option<Cell>,
    /// The style layers that read what it is about; `None` with no style.
    pub style_layers: Option<BTreeSet<String>>,
}

impl Finding {
    pub(super) fn new(rule: DriftRule, layer: &[u8], z: u8, subject: Subject, figures: Sides<u64>) -> Self {
        Self { rule, layer: Some(layer.into()), zooms: vec![z], subject, figures, region: None, style_layers: None }
    }

    pub fn key(&self) -> Option<&Name> {
        match &self.subject {
            Subject::Key(key) | Subject::Value { key, .. } | Subject::Kind { key, .. } => Some(key),
            Subject::Layer | Subject::Amount(_) => None,
        }
    }

    pub fn value(&self) -> Option<&Value<'static>> {
        if let Subject::Value { value, .. } = &self.subject { Some(value) } else { None }
    }

    pub fn kind(&self) -> Option<&'static str> {
        if let Subject::Kind { kind, .. } = self.subject { Some(kind) } else { None }
    }

    pub fn measure(&self) -> Measure {
        if let Subject::Amount(measure) = self.subject { measure } else { Measure::Features }
    }

    /// The cell that its region covers at the deepest of its zooms.
    pub fn region_at_own_zoom(&self) -> Option<Cell> {
        let region = self.region?;
        let z = *self.zooms.last()?;
        Cell::under(Cell::holding(region.ids().start, z.min(region.level)).ancestor(), z)
    }

    pub fn is_loss(&self) -> bool {
        self.figures.new <= self.figures.old
    }

    /// Its layer and zooms, as in `water z9-14`.
    pub fn place(&self) -> String {
        let layer = self.layer.as_ref().map_or("other layers".to_owned(), |name| shown_name(name));
        format!("{layer} {}", shown_zooms(&self.zooms))
    }
}

/// What it says of its [`Finding::place`].
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let features = self.figures.map(|count| counted(count, "feature"));
        let in_tiles = |noun: &str, unit: &str| {
            let Sides { old, new } = self.figures.map(|figure| self.measure().in_tile_units(figure));
            format!("{} ({old:.2} -> {new:.2} {unit})", percent_change(self.figures, "less", noun))
        };
        match &self.subject {
            Subject::Layer => write!(f, "the layer is gone ({})", features.old),
            Subject::Key(key) => write!(f, "{} is gone ({})", shown_name(key), features.old),
            Subject::Value { key, value } => {
                write!(f, "{} = {} is gone ({})", shown_name(key), shown_value(value), features.old)
            }
            Subject::Kind { key, kind } if self.is_loss() => {
                write!(f, "{} is no longer a {kind} ({})", shown_name(key), features.old)
            }
            Subject::Kind { key, kind } => write!(f, "{} is now a {kind} ({})", shown_name(key), features.new),
            Subject::Amount(Measure::Features) => write!(f, "{} -> {}", grouped(self.figures.old), features.new),
            Subject::Amount(Measure::Length) => f.write_str(&in_tiles("length", "tile widths")),
            Subject::Amount(Measure::Area) => f.write_str(&in_tiles("area", "tiles")),
        }
    }
}

/// Joins the findings that say the same thing of different zooms, and orders them by rule and then by size.
pub(crate) fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut joined: BTreeMap<_, Finding> = BTreeMap::new();
    for finding in findings {
        let sameness =
            (finding.rule, finding.layer.clone(), finding.subject.clone(), finding.region, finding.is_loss());
        let join = |earlier: &mut Finding| {
            earlier.zooms.extend(&finding.zooms);
            add(&mut earlier.figures.old, finding.figures.old, 1);
            add(&mut earlier.figures.new, finding.figures.new, 1);
            if let Some(readers) = &mut earlier.style_layers {
                readers.extend(finding.style_layers.iter().flatten().cloned());
            }
        };
        joined.entry(sameness).and_modify(join).or_insert_with(|| finding.clone());
    }
    let rank = |finding: &Finding| {
        (finding.rule, finding.measure(), Reverse(finding.figures.new.abs_diff(finding.figures.old)))
    };
    joined.into_values().sorted_by_key(rank).collect()
}
