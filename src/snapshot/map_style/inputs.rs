//! What the value of an expression depends on.

use std::collections::{BTreeMap, BTreeSet};

use maplibre_expr::{EvaluationContext, Expr, Value};
use serde_json::json;

use crate::snapshot::canon::{Hash, Mark};

/// What the map's application gives an expression. Here each takes its default.
const STATES: [&str; 2] = ["feature-state", "global-state"];
/// What varies within one feature, so that no one value stands for the expression.
const GRADIENTS: [&str; 4] = ["line-progress", "heatmap-density", "elevation", "accumulated"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum KeyUse {
    /// Only whether a feature has it.
    Presence,
    Value,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    pub zoom: bool,
    /// The stops of its curves that lie between two whole zooms.
    pub fractional_stops: Vec<f64>,
    pub keys: BTreeMap<String, KeyUse>,
    /// Whether it computes a key's name, or takes all attributes at once.
    pub every_key: bool,
    pub id: bool,
    pub geometry_type: bool,
    /// The operators that cannot be evaluated from tiles and zoom alone.
    pub unevaluated: BTreeSet<String>,
}

fn is_image(expression: &Expr) -> bool {
    match expression {
        Expr::Assert(_, inner) | Expr::Coerce(_, inner) => is_image(inner),
        other => matches!(other, Expr::Call { op, .. } if op == "image"),
    }
}

impl Inputs {
    pub(super) fn of(expression: &Expr) -> Self {
        let mut inputs = Self::default();
        inputs.visit(expression);
        inputs
    }

    pub fn has_feature(&self) -> bool {
        !self.keys.is_empty() || self.every_key || self.id || self.geometry_type
    }

    /// Whether an edit of the expression can show on the map, and not in its evaluated value.
    pub(super) fn hides_edits(&self) -> bool {
        self.unevaluated.iter().any(|operator| !STATES.contains(&operator.as_str()))
    }

    /// Stands for all that it reads of a feature, for when its value cannot.
    pub(super) fn mark(&self, context: &EvaluationContext) -> Mark {
        let feature = &context.feature;
        let read = feature.properties.iter().filter_map(|(key, value)| match self.keys.get(key) {
            Some(KeyUse::Presence) if !self.every_key => Some((key, None)),
            None if !self.every_key => None,
            _ => Some((key, Some((value.type_name(), value.to_string())))),
        });
        let id = feature.id.as_ref().filter(|_| self.id).map(Value::to_string);
        Hash::of(json!([read.collect::<Vec<_>>(), id]).to_string().as_bytes()).mark()
    }

    pub fn add(&mut self, other: &Self) {
        self.zoom |= other.zoom;
        other.keys.iter().for_each(|(key, key_use)| self.use_key(key, *key_use));
        self.every_key |= other.every_key;
        self.id |= other.id;
        self.geometry_type |= other.geometry_type;
        self.unevaluated.extend(other.unevaluated.iter().cloned());
    }

    fn use_key(&mut self, key: &str, key_use: KeyUse) {
        let known = self.keys.entry(key.to_owned()).or_insert(key_use);
        *known = key_use.max(*known);
    }

    fn visit_call(&mut self, operator: &str, arguments: &[Expr]) {
        match (operator, arguments) {
            ("get", [Expr::Literal(Value::String(key))]) => self.use_key(key, KeyUse::Value),
            ("has", [Expr::Literal(Value::String(key))]) => self.use_key(key, KeyUse::Presence),
            ("get" | "has", [_]) | ("properties", _) => self.every_key = true,
            // Which image is chosen depends on the sprite.
            ("coalesce", [preferred @ .., _]) if preferred.iter().any(is_image) => {
                _ = self.unevaluated.insert("image".into())
            }
            ("zoom", _) => self.zoom = true,
            ("id", _) => self.id = true,
            ("geometry-type", _) => self.geometry_type = true,
            _ if STATES.contains(&operator) || GRADIENTS.contains(&operator) => {
                _ = self.unevaluated.insert(operator.into())
            }
            _ => {}
        }
    }

    /// Paint takes a feature's id from this key, if the source has a `promoteId`.
    pub(super) fn promote_id(&mut self, key: &str) {
        if self.id {
            self.use_key(key, KeyUse::Value);
            self.unevaluated.insert("promoteId".into());
        }
    }

    fn visit(&mut self, expression: &Expr) {
        if let Expr::Step { input, stops, .. } | Expr::Interpolate { input, stops, .. } = expression
            && Self::of(input).zoom
        {
            self.fractional_stops.extend(stops.iter().map(|(zoom, _)| *zoom).filter(|zoom| zoom.fract() != 0.0));
        }
        let parts: Vec<&Expr> = match expression {
            Expr::Literal(_) | Expr::Var(_) => Vec::new(),
            Expr::Within(_) | Expr::Distance(_) => {
                self.unevaluated
                    .insert(if matches!(expression, Expr::Within(_)) { "within" } else { "distance" }.into());
                Vec::new()
            }
            Expr::Call { op, args } => {
                self.visit_call(op, args);
                args.iter().collect()
            }
            Expr::Let { bindings, body } => bindings.iter().map(|(_, bound)| bound).chain([&**body]).collect(),
            Expr::Match { input, arms, default } => {
                arms.iter().map(|(_, arm)| arm).chain([&**input, default]).collect()
            }
            Expr::Step { input, output0, stops } => {
                stops.iter().map(|(_, stop)| stop).chain([&**input, output0]).collect()
            }
            Expr::Interpolate { input, stops, .. } => stops.iter().map(|(_, stop)| stop).chain([&**input]).collect(),
            Expr::Format(sections) => {
                let options = sections.iter().flat_map(|it| [&it.scale, &it.font, &it.text_color, &it.vertical_align]);
                options.flatten().chain(sections.iter().map(|section| &section.content)).collect()
            }
            Expr::Collator { case_sensitive, diacritic_sensitive, locale } => {
                [case_sensitive, diacritic_sensitive, locale].into_iter().flatten().map(|part| &**part).collect()
            }
            Expr::NumberFormat { value, locale, currency, min_fraction_digits, max_fraction_digits, unit } => {
                let options = [locale, currency, min_fraction_digits, max_fraction_digits, unit];
                options.into_iter().flatten().chain([value]).map(|part| &**part).collect()
            }
            Expr::Assert(_, inner) | Expr::Coerce(_, inner) => vec![inner],
        };
        parts.into_iter().for_each(|part| self.visit(part));
    }
}
