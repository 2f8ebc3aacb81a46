//! Reads `drift.toml`, which has the overall budget, the budgets of single layers, and the known exceptions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::budget::Minimums;
use super::{Budget, DriftRule};
use crate::base::support::error::Result;
use crate::base::support::text::quoted;
use crate::base::support::toml_file::TomlFile;
use crate::compare::facts::Facts;
use crate::compare::known::{Allowed, Known};
use crate::snapshot::census::Name;

/// A number that the file may set. It keeps its position in the file, so that an error can point at it.
type Setting = Option<Spanned<f64>>;

/// The table `[budget]`, or one `[layer.NAME]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BudgetTable {
    down_percent: Setting,
    up_percent: Setting,
    share_percent: Setting,
    min_features: Setting,
    min_length: Setting,
    min_area: Setting,
    min_tiles: Setting,
    names_percent: Setting,
    number_factor: Setting,
    range_factor: Setting,
    min_spikes: Setting,
    label_zoom: Setting,
    label_km: Setting,
    label_percent: Setting,
    sample_percent: Setting,
    shift_metres: Setting,
}

/// Returns the value of a setting, or `default` if it is not set. Refuses NaN, and a value below `minimum`.
fn at_least(minimum: f64, setting: &Setting, default: f64, file: &TomlFile) -> Result<f64> {
    match setting {
        Some(given) if *given.get_ref() >= minimum => Ok(*given.get_ref()),
        Some(given) => Err(file.error(given.span(), format!("this budget must be {minimum} or more"))),
        None => Ok(default),
    }
}

impl BudgetTable {
    /// Returns `base`, with the minimums of this table applied to it.
    fn minimums_over(&self, base: Minimums, file: &TomlFile) -> Result<Minimums> {
        Ok(Minimums {
            features: at_least(0.0, &self.min_features, base.features, file)?,
            length: at_least(0.0, &self.min_length, base.length, file)?,
            area: at_least(0.0, &self.min_area, base.area, file)?,
        })
    }

    /// Returns `base`, with the settings of this table applied to it.
    fn over(&self, base: Budget, file: &TomlFile) -> Result<Budget> {
        let number = |setting: &Setting, default: f64| at_least(0.0, setting, default, file);
        Ok(Budget {
            down_percent: number(&self.down_percent, base.down_percent)?,
            up_percent: number(&self.up_percent, base.up_percent)?,
            share_percent: number(&self.share_percent, base.share_percent)?,
            // A minimum that the user sets applies to every change, whether it is sharp or mild.
            minimums: self.minimums_over(base.minimums, file)?,
            mild_minimums: self.minimums_over(base.mild_minimums, file)?,
            min_lost_key: number(&self.min_features, base.min_lost_key)?.min(Budget::DEFAULT.min_lost_key),
            min_land_gain: number(&self.min_area, base.min_land_gain)?,
            checks_every_gain: base.checks_every_gain || self.up_percent.is_some(),
            min_tiles: number(&self.min_tiles, base.min_tiles)?,
            names_percent: number(&self.names_percent, base.names_percent)?,
            number_factor: at_least(1.0, &self.number_factor, base.number_factor, file)?,
            range_factor: at_least(1.0, &self.range_factor, base.range_factor, file)?,
            min_spikes: number(&self.min_spikes, base.min_spikes)?,
            label_zoom: number(&self.label_zoom, base.label_zoom)?,
            label_km: number(&self.label_km, base.label_km)?,
            label_percent: number(&self.label_percent, base.label_percent)?,
            sample_percent: number(&self.sample_percent, base.sample_percent)?,
            shift_metres: number(&self.shift_metres, base.shift_metres)?,
        })
    }
}

/// The content of `drift.toml`, before the defaults are applied.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct BudgetsFile {
    allow: Vec<DriftRule>,
    budget: BudgetTable,
    layer: BTreeMap<String, BudgetTable>,
    known: Vec<Known<DriftRule>>,
}

/// All the settings of `drift.toml`.
pub(crate) struct Budgets {
    pub path: PathBuf,
    pub allow: Vec<Allowed<DriftRule>>,
    /// The budget of every layer that has no table of its own.
    overall: Budget,
    by_layer: BTreeMap<String, Budget>,
    pub(super) known: Vec<Known<DriftRule>>,
}

impl Budgets {
    /// Reads the file. If it does not exist, the defaults are used.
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
        let allow = tables.allow.into_iter().map(Allowed::everywhere).collect();
        Ok(Self { path: path.to_owned(), allow, overall, by_layer, known: tables.known })
    }

    /// Adapts the budgets for two builds of the same data, where no gain can come from edits by mappers.
    pub fn with_every_gain_checked(mut self) -> Self {
        for budget in self.by_layer.values_mut().chain([&mut self.overall]) {
            budget.checks_every_gain = true;
        }
        self
    }

    /// Whether the rule is silenced for every layer.
    pub(super) fn allows(&self, rule: DriftRule) -> bool {
        self.allow.iter().any(|allowed| allowed.covers(rule, None))
    }

    /// Returns the budget of a layer. `None` selects the overall budget, which applies to whole tiles and to unlisted
    /// layers.
    pub(super) fn of_layer(&self, layer: Option<&Name>) -> Budget {
        let own = layer.and_then(|name| self.by_layer.get(str::from_utf8(name).ok()?));
        own.copied().unwrap_or(self.overall)
    }

    /// Returns a warning for each layer or key that the file names and that neither build has.
    pub(super) fn unmatched_names(&self, facts: &Facts) -> Vec<String> {
        let budgeted = self.by_layer.keys().map(|layer| (layer, None));
        let excepted = self.known.iter().filter_map(|known| Some((known.layer.as_ref()?, known.key.as_ref())));
        let mut warnings = Vec::new();
        for (layer, key) in budgeted.chain(excepted) {
            if !has_name(facts, layer, key) {
                let key = key.map(|key| format!("key {} of ", quoted(key))).unwrap_or_default();
                let path = self.path.display();
                warnings.push(format!("{path} names {key}layer {}, which neither build has", quoted(layer)));
            }
        }
        warnings
    }
}

/// Whether either build has the layer at some zoom, with the key if one is given.
fn has_name(facts: &Facts, layer: &str, key: Option<&String>) -> bool {
    let mut rows = facts.named_layers().filter(|(_, name, _)| ***name == *layer.as_bytes());
    rows.any(|(_, _, row)| key.is_none_or(|key| row.key(key.as_bytes()).is_some()))
}
