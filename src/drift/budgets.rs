//! `drift.toml`: how much may change between two builds, overall and by layer, and the known exceptions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::{DriftRule, Finding, Measure};
use crate::census::{Census, value_json};
use crate::support::error::Result;
use crate::support::sides::Sides;
use crate::support::toml_file::TomlFile;
use crate::tile::{Address, Cell, Zooms};

/// A change is a finding if it is over its percentage and also reaches its minimum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    down_percent: f64,
    up_percent: f64,
    pub min_features: f64,
    /// In tile widths.
    min_length: f64,
    /// In tiles.
    pub min_area: f64,
}

impl Budget {
    pub const DEFAULT: Self =
        Self { down_percent: 10.0, up_percent: 50.0, min_features: 20.0, min_length: 1.0, min_area: 0.25 };

    pub fn reaches_minimum(&self, measure: Measure, figure: u64) -> bool {
        let minimum = match measure {
            Measure::Features => self.min_features,
            Measure::Length => self.min_length,
            Measure::Area => self.min_area,
        };
        measure.in_tile_units(figure) >= minimum
    }

    pub fn is_exceeded(&self, measure: Measure, figures: Sides<u64>) -> bool {
        let change = figures.new.abs_diff(figures.old);
        let percent = if figures.new < figures.old { self.down_percent } else { self.up_percent };
        let is_over = percent.is_finite() && 100.0 * change as f64 > percent * figures.old as f64;
        is_over && self.reaches_minimum(measure, change)
    }
}

type Setting = Option<Spanned<f64>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BudgetTable {
    down_percent: Setting,
    up_percent: Setting,
    min_features: Setting,
    min_length: Setting,
    min_area: Setting,
}

impl BudgetTable {
    fn over(&self, base: Budget, file: &TomlFile) -> Result<Budget> {
        let number = |setting: &Setting, default: f64| match setting {
            Some(given) if *given.get_ref() >= 0.0 => Ok(*given.get_ref()),
            Some(given) => Err(file.error(given.span(), "a budget must be 0 or more")),
            None => Ok(default),
        };
        Ok(Budget {
            down_percent: number(&self.down_percent, base.down_percent)?,
            up_percent: number(&self.up_percent, base.up_percent)?,
            min_features: number(&self.min_features, base.min_features)?,
            min_length: number(&self.min_length, base.min_length)?,
            min_area: number(&self.min_area, base.min_area)?,
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownTable {
    rule: DriftRule,
    layer: String,
    zooms: Option<Spanned<toml::Value>>,
    key: Option<String>,
    value: Option<serde_json::Value>,
    region: Option<Spanned<String>>,
    #[serde(rename = "note")]
    _note: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BudgetsFile {
    allow: Vec<DriftRule>,
    budget: BudgetTable,
    layer: BTreeMap<String, BudgetTable>,
    known: Vec<KnownTable>,
}

/// Matches the findings that agree with all that it gives.
struct KnownException {
    rule: DriftRule,
    layer: String,
    zooms: Option<Zooms>,
    key: Option<String>,
    value: Option<serde_json::Value>,
    /// A tile that holds the region.
    region: Option<Address>,
}

impl KnownException {
    fn from_table(table: KnownTable, file: &TomlFile) -> Result<Self> {
        let zooms = table.zooms.map(|zooms| {
            let text = zooms.get_ref().as_str().map_or_else(|| zooms.get_ref().to_string(), str::to_owned);
            text.parse().map_err(|cause| file.error(zooms.span(), cause))
        });
        let region = table.region.map(|tile| tile.get_ref().parse().map_err(|cause| file.error(tile.span(), cause)));
        let KnownTable { rule, layer, key, value, .. } = table;
        Ok(Self { rule, layer, zooms: zooms.transpose()?, key, value, region: region.transpose()? })
    }

    fn matches(&self, finding: &Finding) -> bool {
        let holds = |tile: Address, region: Cell| {
            tile.z <= region.level && Cell::holding(region.ids().start, tile.z).ancestor() == tile
        };
        finding.rule == self.rule
            && finding.layer.as_deref() == Some(self.layer.as_bytes())
            && self.zooms.is_none_or(|zooms| finding.zooms.iter().all(|&z| zooms.contains(z)))
            && self.key.as_ref().is_none_or(|key| finding.key().is_some_and(|own| **own == *key.as_bytes()))
            && self.value.as_ref().is_none_or(|value| finding.value().is_some_and(|own| value_json(own) == *value))
            && self.region.is_none_or(|tile| finding.region.is_some_and(|region| holds(tile, region)))
    }
}

pub(crate) struct Budgets {
    path: PathBuf,
    pub allow: Vec<DriftRule>,
    overall: Budget,
    by_layer: BTreeMap<String, Budget>,
    known: Vec<KnownException>,
}

impl Budgets {
    /// An absent file gives the defaults.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &TomlFile::read_optional(path)?)
    }

    pub fn parse(path: &Path, file: &TomlFile) -> Result<Self> {
        let tables: BudgetsFile = file.parse()?;
        let overall = tables.budget.over(Budget::DEFAULT, file)?;
        let mut by_layer = BTreeMap::new();
        for (layer, table) in tables.layer {
            by_layer.insert(layer, table.over(overall, file)?);
        }
        let known = tables.known.into_iter().map(|table| KnownException::from_table(table, file));
        Ok(Self { path: path.to_owned(), allow: tables.allow, overall, by_layer, known: known.collect::<Result<_>>()? })
    }

    pub(super) fn overall(&self) -> Budget {
        self.overall
    }

    pub(super) fn of_layer(&self, layer: &[u8]) -> Budget {
        str::from_utf8(layer).ok().and_then(|name| self.by_layer.get(name)).copied().unwrap_or(self.overall)
    }

    pub(super) fn knows(&self, finding: &Finding) -> bool {
        self.known.iter().any(|exception| exception.matches(finding))
    }

    /// A warning for each layer or key that the file names and neither build has.
    pub(super) fn unmatched_names(&self, censuses: Sides<&Census>) -> Vec<String> {
        let budgeted = self.by_layer.keys().map(|layer| (layer, None));
        let excepted = self.known.iter().map(|exception| (&exception.layer, exception.key.as_ref()));
        let warning = |(layer, key): (&String, Option<&String>)| {
            let all = censuses.into_iter().flat_map(Census::layers);
            let mut rows = all.filter(|(name, _)| *name == layer.as_bytes());
            let is_matched = rows.any(|(_, row)| key.is_none_or(|key| row.keys.get(key.as_bytes()).is_some()));
            let key = key.map(|key| format!("key {key:?} of ")).unwrap_or_default();
            (!is_matched)
                .then(|| format!("{} names {key}layer {layer:?}, which neither build has", self.path.display()))
        };
        budgeted.chain(excepted).filter_map(warning).collect()
    }
}
