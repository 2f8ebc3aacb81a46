//! What the rules of `drift` find.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::DriftRule;
use crate::base::feature::Value;
use crate::base::tile::Cell;
use crate::compare::explain::{Claim, KeyClaim, Statement};
use crate::snapshot::census::{Amounts, Dimension, Name, TILE_AREA, TILE_WIDTH};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Measure {
    Area,
    Length,
    Features,
    Tiles,
}

impl Measure {
    pub(super) fn of(dimension: Dimension) -> Self {
        match dimension {
            Dimension::Points => Self::Features,
            Dimension::Length => Self::Length,
            Dimension::Area => Self::Area,
        }
    }

    /// A figure in the unit that users know: a tile's area, a tile's width, a feature or a tile.
    pub fn in_tile_units(self, figure: u64) -> f64 {
        let unit = match self {
            Self::Area => TILE_AREA,
            Self::Length => TILE_WIDTH,
            Self::Features | Self::Tiles => 1,
        };
        figure as f64 / unit as f64
    }
}

/// One of the figures of [`Amounts`], and the claim that it changed.
pub(super) struct Amount {
    pub measure: Measure,
    pub claim: Claim,
    pub of: fn(Amounts) -> u64,
}

pub(super) const AMOUNTS: [Amount; 3] = [
    Amount { measure: Measure::Area, claim: Claim::Area, of: |amounts| amounts.area },
    Amount { measure: Measure::Length, claim: Claim::Length, of: |amounts| amounts.length },
    Amount { measure: Measure::Features, claim: Claim::Features, of: |amounts| amounts.features },
];

/// A statement that is over the budget of a rule.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub rule: DriftRule,
    pub statement: Statement,
    /// Where it is, or where it shows best.
    pub region: Option<Cell>,
    /// The cells that hold all of it. There are none if it is about a whole zoom.
    pub places: Vec<Cell>,
    /// A change of one value that accounts for most of it.
    pub cause: Option<Statement>,
    /// The style layers that read what it is about; `None` with no style.
    pub style_layers: Option<BTreeSet<String>>,
    /// For the rule `style-broken`: whether features that the style layer drew are still in the tiles, and not drawn.
    pub is_still_shipped: bool,
}

impl Finding {
    pub fn new(rule: DriftRule, statement: Statement) -> Self {
        Self {
            rule,
            statement,
            region: None,
            places: Vec::new(),
            cause: None,
            style_layers: None,
            is_still_shipped: false,
        }
    }

    /// A finding that lies in one cell.
    pub fn at(place: Cell, rule: DriftRule, statement: Statement) -> Self {
        Self { region: Some(place), places: vec![place], ..Self::new(rule, statement) }
    }

    /// Whether it is about some regions that touch. Its `region` is then the one that changed most.
    pub fn is_regional(&self) -> bool {
        self.rule == DriftRule::Region || self.statement.claim == Claim::FeaturesAppeared
    }

    /// The regions of a regional finding. Any other has none.
    pub fn regions(&self) -> &[Cell] {
        if self.is_regional() { &self.places } else { &[] }
    }

    /// Whether `part` is one of the findings that were joined into this one.
    pub(super) fn includes(&self, part: &Self) -> bool {
        let is_alike = self.rule == part.rule && self.is_loss() == part.is_loss() && self.layer() == part.layer();
        is_alike
            && self.statement.claim == part.statement.claim
            && part.regions().iter().all(|it| self.places.contains(it))
    }

    pub fn layer(&self) -> Option<&[u8]> {
        self.statement.layer.as_deref()
    }

    pub fn key(&self) -> Option<&Name> {
        self.statement.key().map(|(key, _)| key)
    }

    pub fn value(&self) -> Option<&Value<'static>> {
        self.statement.key().and_then(|(_, claim)| claim.value())
    }

    pub fn measure(&self) -> Measure {
        match self.statement.claim {
            Claim::Area | Claim::Key { claim: KeyClaim::ValueArea(_), .. } => Measure::Area,
            Claim::Length | Claim::Key { claim: KeyClaim::ValueLength(_), .. } => Measure::Length,
            Claim::TilesLost | Claim::Holes => Measure::Tiles,
            _ => Measure::Features,
        }
    }

    /// The cell that its region covers at the deepest of its zooms.
    pub fn region_at_own_zoom(&self) -> Option<Cell> {
        let region = self.region?;
        let z = self.statement.zooms.last().copied()?.min(region.z);
        Cell::under(Cell::holding(region.ids().start, z.min(region.level)).ancestor(), z)
    }

    pub fn is_loss(&self) -> bool {
        self.statement.figures.new <= self.statement.figures.old
    }
}

/// What it says of its statement's subject.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let measure = self.measure();
        let figures = self.statement.figures.map(|figure| measure.in_tile_units(figure));
        match measure {
            Measure::Length => write!(f, "{} ({:.2} -> {:.2} tile widths)", self.statement, figures.old, figures.new),
            Measure::Area => write!(f, "{} ({:.2} -> {:.2} tiles)", self.statement, figures.old, figures.new),
            Measure::Features | Measure::Tiles => self.statement.fmt(f),
        }?;
        if self.is_still_shipped {
            f.write_str("; features that it drew are still in the tiles, and nothing draws them")?;
        }
        self.cause.as_ref().map_or(Ok(()), |cause| write!(f, "; {cause}"))
    }
}

/// Joins the findings that say the same thing of different zooms, and orders them by rule and then by size.
pub(crate) fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut joined: BTreeMap<_, Finding> = BTreeMap::new();
    for finding in findings.into_iter().sorted_by_key(|finding| finding.statement.zooms.first().copied()) {
        let Statement { layer, claim, .. } = &finding.statement;
        let own_region = finding.regions().first().copied();
        let join = |earlier: &mut Finding| {
            earlier.statement.join(&finding.statement);
            earlier.region = finding.region;
            earlier.places.extend(&finding.places);
            if let Some(readers) = &mut earlier.style_layers {
                readers.extend(finding.style_layers.iter().flatten().cloned());
            }
        };
        let sameness =
            (finding.rule, layer.clone(), claim.clone(), own_region, finding.is_loss(), finding.is_still_shipped);
        joined.entry(sameness).and_modify(join).or_insert_with(|| finding.clone());
    }
    let rank = |finding: &Finding| {
        let figures = finding.statement.figures;
        // Of labels, those that a map shows first matter most, and a name more than its translations.
        let label_rank = match &finding.statement.claim {
            Claim::Label { claim, .. } => Some((finding.statement.zooms[0], claim.clone())),
            _ => None,
        };
        (finding.rule, label_rank, finding.measure(), Reverse(figures.new.abs_diff(figures.old)))
    };
    joined.into_values().sorted_by_key(rank).collect()
}
