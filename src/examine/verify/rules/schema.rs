//! `schema`: a layer, key or value that the schema does not allow, or a required layer that no tile has.
//!
//! Why it matters: a style reads data that is not there.
//!
//! In this file, a *rule* is the entry for one key in a layer's schema, and is identified by its index there.

use super::prelude::*;
use crate::base::support::remedy::Remedy;
use crate::base::support::stats::add;
use crate::base::support::text::quoted;
use crate::examine::schema::{self, LayerSchema};
use crate::examine::verify::blob_report::KeyLack;
use crate::examine::verify::breach::SchemaBreach;
use crate::examine::verify::contents::LayerContents;

/// A row of the layer's table of keys.
#[derive(Clone, Copy)]
struct KeyRow {
    row: usize,
    /// The rule that applies to the key, if the schema lists it.
    rule: Option<usize>,
}

/// The features of one layer of a blob that have a key.
#[derive(Clone, Copy, Default)]
struct FeaturesWithKey {
    count: usize,
    /// One more than the index of the last feature that has the key.
    end: usize,
    /// The index of the first feature that lacks the key. All features before it have the key.
    unbroken_end: usize,
}
impl FeaturesWithKey {
    /// Notes that the feature at `index` has the key. Features must come in order, and a repeated key counts once.
    #[inline(always)]
    fn add(&mut self, index: usize) {
        self.count += usize::from(self.end <= index);
        self.unbroken_end += usize::from(self.unbroken_end == index);
        self.end = index + 1;
    }
}

/// The number of a layer's features that lack a key, in all tiles so far, and the first of them.
struct FeaturesWithoutKey {
    features: u64,
    tile: Address,
    feature: usize,
}

/// Tells one breach from the others in the same layer of a blob, so that equal breaches share one finding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum BreachId {
    Geometry(usize),
    Key { key_row: usize },
    Value { key_row: usize, value_row: usize },
}

#[derive(Default)]
pub(crate) struct Schema {
    // The steps that see a blob use these fields.
    /// For each layer and key that this thread has seen, the rule that applies.
    rules: FxHashMap<LayerId, FxHashMap<Box<[u8]>, Option<usize>>>,
    key_rows: Vec<KeyRow>,
    /// The numbers 0, 1, 2 and so on. With these in place of the values, `mvt::tags` returns the row of each value.
    value_rows: Vec<usize>,
    /// For each row of values, the last rule that it passed.
    passed: Vec<Option<usize>>,
    /// For each layer that this thread has seen, the rules that set `present`.
    presence_rules: FxHashMap<LayerId, Vec<usize>>,
    /// For each rule that sets `present`, the features of the current layer that have its key.
    holders: FxHashMap<usize, FeaturesWithKey>,
    /// For each breach in the current layer, the index of its finding in the layer's report.
    found: FxHashMap<BreachId, usize>,

    // The steps that see the runs use these fields.
    /// The name of each layer that the schema lists.
    layer_names: FxHashMap<LayerId, String>,
    /// The number of features of each such layer, in all tiles so far.
    features: FxHashMap<LayerId, u64>,
    /// For each layer and rule, the features that lack the key.
    lacking: FxHashMap<LayerId, BTreeMap<usize, FeaturesWithoutKey>>,
}

/// Converts a value to JSON. A number that is not finite becomes `null`.
fn json(value: &Value<'_>) -> serde_json::Value {
    let text = value.to_string();
    match value {
        Value::String(_) | Value::Irregular(_) => text.into(),
        _ => text.parse().unwrap_or_default(),
    }
}

fn finding(breach: SchemaBreach) -> VerifyFinding {
    VerifyFinding { breach: Some(breach), ..VerifyFinding::new(Rule::Schema, "") }
}

impl Schema {
    /// Counts a breach. `new` is called only for the first breach with this `id` in the layer.
    fn report(&mut self, id: BreachId, report: &mut LayerReport, new: impl FnOnce() -> VerifyFinding) {
        let findings = &mut report.findings;
        let index = *self.found.entry(id).or_insert_with(|| {
            findings.list.push(VerifyFinding { count: 0, feature: findings.feature, ..new() });
            findings.list.len() - 1
        });
        findings.list[index].count += 1;
    }

    fn layer_schema<'a>(&self, layer: LayerId, verification: &Verification<'a>) -> Option<&'a LayerSchema> {
        verification.settings.schema.as_ref()?.layers.get(self.layer_names.get(&layer)?)
    }

    /// Reports each required layer that no tile has. A layer that has no features counts as missing.
    fn report_missing_layers(
        &self,
        schema: &schema::Schema,
        verification: &Verification<'_>,
        totals: &mut FindingTotals<'_>,
    ) {
        for (name, _) in schema.layers.iter().filter(|(_, layer)| layer.is_required) {
            let id = verification.layers.id(name);
            let is_gone = self.features.get(&id).is_none_or(|&features| features == 0);
            if is_gone && verification.filter.takes_layer(name.as_bytes()) {
                totals.add(None, Some(id), &finding(SchemaBreach::MissingLayer));
            }
        }
    }

    /// Reports each key that is on a smaller share of the features than its `present` requires.
    fn report_rare_keys(&self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) {
        for (&layer, lacks) in &self.lacking {
            let Some(schema) = self.layer_schema(layer, verification) else { continue };
            for (&rule, lacking) in lacks {
                let key = &schema.keys[rule];
                let features = self.features[&layer];
                let share = (features - lacking.features) as f64 / features as f64;
                if let Some(least) = key.present.filter(|&least| share < least) {
                    let finding = VerifyFinding {
                        count: lacking.features,
                        feature: Some(lacking.feature),
                        key: Some(key.name.clone()),
                        ..finding(SchemaBreach::Rare { share, least })
                    };
                    totals.add_in_tile(lacking.tile, layer, &finding);
                }
            }
        }
    }
}

/// Warns about the layers and keys of the schema that no tile has, because a rule with a typo in its name would always
/// pass. It is normal for an extract to lack much of a preset, so a preset's layers get only a note.
fn warn_of_unused_rules(schema: &schema::Schema, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) {
    let mut absent_from_preset = Vec::new();
    for (name, layer) in schema.layers.iter().filter(|(name, _)| verification.filter.takes_layer(name.as_bytes())) {
        if let Some(seen) = verification.contents.layers.get(&verification.layers.id(name)) {
            warn_of_unused_keys(name, layer, seen, totals);
        } else if layer.is_required {
            // `report_missing_layers` reports this layer.
        } else if let Some(source_line) = &layer.source_line {
            let warning = format!("{source_line}: no tile has layer {}, so its rules never apply", quoted(name));
            totals.warnings.push(warning);
        } else {
            absent_from_preset.push(name);
        }
    }
    if !absent_from_preset.is_empty() {
        totals.notes.push(format!("no tile has these layers of the schema: {}", absent_from_preset.iter().join(", ")));
    }
}

/// Warns about each rule that the user wrote for a layer, but that applies to none of the keys that the layer has.
fn warn_of_unused_keys(name: &str, layer: &LayerSchema, seen: &LayerContents, totals: &mut FindingTotals<'_>) {
    let applied = seen.keys.keys().filter_map(|key| layer.rule_for(key)).counts();
    for (rule, key) in layer.keys.iter().enumerate() {
        // A key that must be present needs no warning, because `report_rare_keys` reports it.
        let is_optional = key.present.is_none_or(|share| share == 0.0);
        if applied.contains_key(&rule) || !is_optional {
            continue;
        }
        let Some(source_line) = &key.source_line else { continue };
        let cause = if key.is_pattern() && seen.keys.keys().any(|seen| key.matches(seen)) {
            format!("each key of layer {} that matches {} has a more specific rule", quoted(name), quoted(&key.name))
        } else {
            format!("no feature of layer {} has key {}", quoted(name), quoted(&key.name))
        };
        totals.warnings.push(format!("{source_line}: {cause}, so this rule never applies"));
    }
}

impl RuleCheck for Schema {
    fn layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        let Some(schema) = layer.schema else {
            if layer.is_closed {
                report.findings.list.push(finding(SchemaBreach::UnlistedLayer));
            }
            return;
        };
        let rules = self.rules.entry(layer.id).or_default();
        self.key_rows.clear();
        for (row, &key) in layer.layer.keys.iter().enumerate() {
            let known = rules.get(key).copied();
            let rule = known.unwrap_or_else(|| *rules.entry(key.into()).or_insert(schema.rule_for(&lossy(key))));
            self.key_rows.push(KeyRow { row, rule });
        }
        let values = layer.layer.values.len();
        self.value_rows.extend(self.value_rows.len()..values);
        self.passed.clear();
        self.passed.resize(values, None);
        self.holders.clear();
        self.presence_rules
            .entry(layer.id)
            .or_insert_with(|| schema.keys.iter().positions(|key| key.present.is_some()).collect());
        self.found.clear();
    }

    #[inline(always)]
    fn feature(&mut self, FeatureView { layer, index, feature }: FeatureView<'_>, report: &mut LayerReport) {
        let Some(schema) = layer.schema else { return };
        let kind = feature.kind();
        if schema.geometry.as_ref().is_some_and(|kinds| !kinds.contains(&kind)) {
            self.report(BreachId::Geometry(kind.0 as usize), report, || finding(SchemaBreach::Geometry(kind)));
        }
        // The rows are moved out and put back below, so that `self` can be changed while they are read.
        let (key_rows, value_rows) = (std::mem::take(&mut self.key_rows), std::mem::take(&mut self.value_rows));
        for (key, &value_row) in mvt::tags(&feature.tags, &key_rows, &value_rows[..self.passed.len()]).flatten() {
            let about_key =
                |breach: SchemaBreach| VerifyFinding { key: Some(lossy(layer.layer.keys[key.row])), ..finding(breach) };
            let Some(rule) = key.rule else {
                if layer.is_closed {
                    self.report(BreachId::Key { key_row: key.row }, report, || about_key(SchemaBreach::UnlistedKey));
                }
                continue;
            };
            if schema.keys[rule].present.is_some() {
                self.holders.entry(rule).or_default().add(index);
            }
            if self.passed[value_row] == Some(rule) {
                continue;
            }
            let value = &layer.layer.values[value_row];
            match schema.keys[rule].breach(value) {
                None => self.passed[value_row] = Some(rule),
                Some(breach) => self.report(BreachId::Value { key_row: key.row, value_row }, report, || {
                    VerifyFinding { value: Some(json(value)), ..about_key(SchemaBreach::Value(breach)) }
                }),
            }
        }
        self.key_rows = key_rows;
        self.value_rows = value_rows;
    }

    fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        let features = layer.layer.features.len();
        for &rule in self.presence_rules.get(&layer.id).into_iter().flatten() {
            let holders = self.holders.get(&rule).copied().unwrap_or_default();
            if holders.count < features {
                let lacking = features - holders.count;
                report.key_lacks.push(KeyLack { rule, features: lacking, first: holders.unbroken_end });
            }
        }
    }

    fn start(&mut self, verification: &Verification<'_>, _: &mut FindingTotals<'_>) -> Result<()> {
        let names = verification.settings.schema.iter().flat_map(|schema| schema.layers.keys());
        self.layer_names = names.map(|name| (verification.layers.id(name), name.clone())).collect();
        Ok(())
    }

    fn run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) {
        if run.verification.settings.schema.is_none() {
            return;
        }
        let tiles = run.tiles();
        for (layer, report) in run.blob.by_layer() {
            let Some(schema) = self.layer_schema(layer, run.verification) else { continue };
            if let Some(zooms) = schema.zooms.filter(|zooms| !zooms.contains(run.zoom()) && report.features > 0) {
                totals.add(Some(&tiles), Some(layer), &finding(SchemaBreach::OutsideZooms(zooms)));
            }
            add(self.features.entry(layer).or_default(), report.features as u64, tiles.count());
            for lack in &report.key_lacks {
                // Only the end of the scan shows whether a key is too rare. But exceptions can name tiles, so they are
                // applied now, with a finding that is never reported.
                let key = Some(schema.keys[lack.rule].name.clone());
                let lacking =
                    VerifyFinding { key, count: lack.features as u64, ..VerifyFinding::new(Rule::Schema, "") };
                let Some(counted) = totals.without_known(Some(&tiles), Some(layer), &lacking) else { continue };
                let first = FeaturesWithoutKey {
                    features: 0,
                    tile: counted.first().expect("a run has tiles"),
                    feature: lack.first,
                };
                let all = self.lacking.entry(layer).or_default().entry(lack.rule).or_insert(first);
                add(&mut all.features, lacking.count, counted.tiles);
            }
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let Some(schema) = &verification.settings.schema else { return Ok(()) };
        self.report_rare_keys(verification, totals);
        if !verification.is_narrowed_to_tiles() && verification.has_addresses() {
            self.report_missing_layers(schema, verification, totals);
        }
        if !self.has_run(verification) {
            let cause = format!("no tile has a layer of the schema {}, so nothing would be checked", schema.name);
            if !verification.filter.is_narrowed() && !totals.has_errors() {
                return Err(verification.archive.refusal(cause).advise("to list the layers, run", Remedy::Inspect));
            }
            totals.warnings.push(cause);
        }
        if !verification.is_narrowed_to_tiles() {
            warn_of_unused_rules(schema, verification, totals);
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.settings.schema.as_ref().is_some_and(|schema| schema.is_closed || !self.features.is_empty())
    }
}
