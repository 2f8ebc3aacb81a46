//! Defines a `BudgetFinding`, which is what a rule of `drift` reports, and joins findings across zooms.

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

/// What the figures of a finding measure.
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

    /// Converts a figure to the unit that users know: a tile's area, a tile's width, a feature or a tile.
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
pub(super) struct ChangedAmount {
    pub measure: Measure,
    pub claim: Claim,
    /// Reads the figure from some amounts.
    pub of: fn(Amounts) -> u64,
}

pub(super) const AMOUNTS: [ChangedAmount; 3] = [
    ChangedAmount { measure: Measure::Area, claim: Claim::Area, of: |amounts| amounts.area },
    ChangedAmount { measure: Measure::Length, claim: Claim::Length, of: |amounts| amounts.length },
    ChangedAmount { measure: Measure::Features, claim: Claim::Features, of: |amounts| amounts.features },
];

/// A statement that is over the budget of a rule.
#[derive(Clone, Debug)]
pub(crate) struct BudgetFinding {
    pub rule: DriftRule,
    pub statement: Statement,
    /// Where the finding is, or where it is easiest to see.
    pub region: Option<Cell>,
    /// The cells that contain the whole finding. There are none if it is about a whole zoom.
    pub places: Vec<Cell>,
    /// A change of one value that explains most of the finding.
    pub cause: Option<Statement>,
    /// The style layers that read what the finding is about. It is `None` if the map has no style.
    pub style_layers: Option<BTreeSet<String>>,
    /// For the rule `style-broken`: whether features that the style layer drew are still in the tiles, and not drawn.
    pub is_still_shipped: bool,
}

impl BudgetFinding {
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

    /// Creates a finding that lies in one cell.
    pub fn at(place: Cell, rule: DriftRule, statement: Statement) -> Self {
        Self { region: Some(place), places: vec![place], ..Self::new(rule, statement) }
    }

    /// Whether the finding is about a group of regions that touch. Its `region` is then the one that changed most.
    pub fn is_regional(&self) -> bool {
        self.rule == DriftRule::Region || self.statement.claim == Claim::FeaturesAppeared
    }

    /// The regions of a regional finding. Any other finding has none.
    pub fn regions(&self) -> &[Cell] {
        if self.is_regional() { &self.places } else { &[] }
    }

    /// Merges in a finding that says the same thing about higher zooms.
    fn join(&mut self, higher: &Self) {
        self.statement.join(&higher.statement);
        self.region = higher.region;
        self.places.extend(&higher.places);
        if let Some(readers) = &mut self.style_layers {
            readers.extend(higher.style_layers.iter().flatten().cloned());
        }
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

    /// What the finding's figures measure.
    pub fn measure(&self) -> Measure {
        match self.statement.claim {
            Claim::Area | Claim::Key { claim: KeyClaim::ValueArea(_), .. } => Measure::Area,
            Claim::Length | Claim::Key { claim: KeyClaim::ValueLength(_), .. } => Measure::Length,
            Claim::TilesLost | Claim::Holes => Measure::Tiles,
            _ => Measure::Features,
        }
    }

    /// Returns the cell that the finding's region covers at the highest of the finding's zooms.
    pub fn region_at_own_zoom(&self) -> Option<Cell> {
        let region = self.region?;
        let z = self.statement.zooms.last().copied()?.min(region.z);
        Cell::under(Cell::containing(region.ids().start, z.min(region.level)).ancestor(), z)
    }

    /// Whether the figure did not rise. A finding whose two figures are equal counts as a loss.
    pub fn is_loss(&self) -> bool {
        self.statement.figures.new <= self.statement.figures.old
    }
}

/// Writes what the finding says about its statement's subject, without the subject itself.
impl fmt::Display for BudgetFinding {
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

/// Joins the findings that say the same thing about different zooms, and sorts them by rule and then by size.
pub(crate) fn merged(findings: Vec<BudgetFinding>) -> Vec<BudgetFinding> {
    let mut joined: BTreeMap<_, BudgetFinding> = BTreeMap::new();
    for finding in findings.into_iter().sorted_by_key(|finding| finding.statement.zooms.first().copied()) {
        let Statement { layer, claim, .. } = &finding.statement;
        // Regional findings in different parts of the map stay apart, and so do losses and gains.
        let own_region = finding.regions().first().copied();
        let group =
            (finding.rule, layer.clone(), claim.clone(), own_region, finding.is_loss(), finding.is_still_shipped);
        joined.entry(group).and_modify(|earlier| earlier.join(&finding)).or_insert(finding);
    }
    joined.into_values().sorted_by_key(sort_key).collect()
}

fn sort_key(finding: &BudgetFinding) -> impl Ord + use<> {
    let figures = finding.statement.figures;
    // The labels that a map shows at the lowest zooms matter most, and a name matters more than its translations.
    let label_rank = match &finding.statement.claim {
        Claim::Label { claim, .. } => Some((finding.statement.zooms[0], claim.clone())),
        _ => None,
    };
    (finding.rule, label_rank, finding.measure(), Reverse(figures.new.abs_diff(figures.old)))
}
