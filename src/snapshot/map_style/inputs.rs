//! Finds what the value of an expression depends on, and which constants it compares attribute values with.

use std::collections::{BTreeMap, BTreeSet};

use maplibre_expr::{EvaluationContext, Expr, Value};
use serde_json::json;

use super::Literal;
use super::newer::UNKNOWN_INPUT;
use crate::snapshot::canon::{Hash, Mark};

/// What the map's application gives an expression. Here each takes its default.
const STATES: [&str; 2] = ["feature-state", "global-state"];
/// This stands for a `coalesce` over images, which cannot be evaluated without the sprite.
pub(super) const CHOICE_OF_IMAGE: &str = "image";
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
    /// The constants that it tests the value of each key against for equality.
    pub compared: BTreeMap<String, BTreeSet<Literal>>,
    /// Whether it computes a key's name, or takes all attributes at once.
    pub every_key: bool,
    pub id: bool,
    pub geometry_type: bool,
    /// The operators that cannot be evaluated from tiles and zoom alone.
    pub unevaluated: BTreeSet<String>,
}

/// The attribute values and constants that an expression may pass on as its own value.
#[derive(Clone, Default)]
struct Outputs {
    keys: BTreeSet<String>,
    /// The keys whose values went through `to-string` or `to-number`.
    converted_keys: BTreeSet<String>,
    literals: BTreeSet<Literal>,
    /// The members of constant lists.
    members: BTreeSet<Literal>,
}

/// What the enclosing `let` expressions bind.
type Variables = BTreeMap<String, Outputs>;

impl Outputs {
    fn of_constant(value: &Value) -> Self {
        match value {
            Value::Array(items) => Self { members: items.iter().filter_map(Literal::of).collect(), ..Self::default() },
            other => Self { literals: Literal::of(other).into_iter().collect(), ..Self::default() },
        }
    }

    fn any_of<'a>(choices: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for choice in choices {
            all.keys.extend(choice.keys.iter().cloned());
            all.converted_keys.extend(choice.converted_keys.iter().cloned());
            all.literals.extend(choice.literals.iter().cloned());
            all.members.extend(choice.members.iter().cloned());
        }
        all
    }

    fn converted(mut self) -> Self {
        self.converted_keys.append(&mut self.keys);
        self
    }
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
        inputs.visit(expression, &Variables::new());
        inputs
    }

    /// Notes what the stand-ins of the expression replace.
    pub(super) fn with_replaced(mut self, replaced: BTreeSet<String>) -> Self {
        if !replaced.is_empty() {
            self.unevaluated.remove(UNKNOWN_INPUT);
            self.unevaluated.extend(replaced);
        }
        self
    }

    pub fn reads_feature_state(&self) -> bool {
        self.unevaluated.contains("feature-state")
    }

    /// The operators that make its evaluated value meaningless. The others take their defaults.
    pub fn unjudged(&self) -> impl Iterator<Item = &String> {
        self.unevaluated.iter().filter(|operator| !STATES.contains(&operator.as_str()))
    }

    pub fn has_feature(&self) -> bool {
        !self.keys.is_empty() || self.every_key || self.id || self.geometry_type
    }

    /// Whether an edit of the expression can show on the map, and not in its evaluated value.
    pub(super) fn hides_edits(&self) -> bool {
        self.unjudged().next().is_some()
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
        for (key, literals) in &other.compared {
            self.compared.entry(key.clone()).or_default().extend(literals.iter().cloned());
        }
        self.every_key |= other.every_key;
        self.id |= other.id;
        self.geometry_type |= other.geometry_type;
        self.unevaluated.extend(other.unevaluated.iter().cloned());
    }

    pub(super) fn use_key(&mut self, key: &str, key_use: KeyUse) {
        let known = self.keys.entry(key.to_owned()).or_insert(key_use);
        *known = key_use.max(*known);
    }

    /// Paint takes a feature's id from this key, if the source has a `promoteId`.
    pub(super) fn promote_id(&mut self, key: &str) {
        if self.id {
            self.use_key(key, KeyUse::Value);
            self.unevaluated.insert("promoteId".into());
        }
    }

    fn compare(&mut self, operand: &Outputs, literals: &BTreeSet<Literal>) {
        for key in operand.keys.union(&operand.converted_keys) {
            let compared = self.compared.entry(key.clone()).or_default();
            compared.extend(literals.iter().cloned());
            if operand.converted_keys.contains(key) {
                compared.extend(literals.iter().filter_map(Literal::before_conversion));
            }
        }
    }

    fn visit_call(&mut self, operator: &str, arguments: &[Expr], variables: &Variables) -> Outputs {
        match (operator, arguments) {
            ("get" | "has", [Expr::Literal(Value::String(_))]) => {}
            ("get" | "has", [_]) | ("properties", _) => self.every_key = true,
            // Which image is chosen depends on the sprite.
            ("coalesce", [preferred @ .., _]) if preferred.iter().any(is_image) => {
                self.unevaluated.insert(CHOICE_OF_IMAGE.into());
            }
            ("zoom", _) => self.zoom = true,
            ("id", _) => self.id = true,
            ("geometry-type", _) => self.geometry_type = true,
            _ if STATES.contains(&operator) || GRADIENTS.contains(&operator) => {
                self.unevaluated.insert(operator.into());
            }
            _ => {}
        }
        let reads_feature =
            arguments.get(1).is_none_or(|object| matches!(object, Expr::Call { op, .. } if op == "properties"));
        let operands: Vec<Outputs> = arguments.iter().map(|argument| self.visit(argument, variables)).collect();
        match (operator, &operands[..]) {
            ("get", [name, ..]) if reads_feature => return self.read_attribute(name, KeyUse::Value),
            ("has", [name, ..]) if reads_feature => _ = self.read_attribute(name, KeyUse::Presence),
            ("==" | "!=", [left, right, ..]) => {
                self.compare(left, &right.literals);
                self.compare(right, &left.literals);
            }
            ("in" | "index-of", [needle, haystack, ..]) => self.compare(needle, &haystack.members),
            ("case", [arms @ .., fallback]) => {
                return Outputs::any_of(arms.iter().skip(1).step_by(2).chain([fallback]));
            }
            ("coalesce" | "string" | "number" | "boolean" | "downcase" | "upcase", _) => {
                return Outputs::any_of(&operands);
            }
            ("to-string" | "to-number", _) => return Outputs::any_of(&operands).converted(),
            _ => {}
        }
        Outputs::default()
    }

    /// Notes each key that the expression `name` may stand for, and returns the values of those keys.
    fn read_attribute(&mut self, name: &Outputs, key_use: KeyUse) -> Outputs {
        let mut value = Outputs::default();
        for literal in &name.literals {
            if let Literal::String(key) = literal {
                self.use_key(key, key_use);
                value.keys.insert(key.clone());
            }
        }
        value
    }

    /// Visits the input of a curve, and notes the curve's stops if they are zooms.
    fn visit_curve_input(&mut self, input: &Expr, stops: &[(f64, Expr)], variables: &Variables) {
        if Self::of(input).zoom {
            self.fractional_stops.extend(stops.iter().map(|(zoom, _)| *zoom).filter(|zoom| zoom.fract() != 0.0));
        }
        self.visit(input, variables);
    }

    /// Visits each expression, and returns what any of them may evaluate to.
    fn visit_all<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr>, variables: &Variables) -> Outputs {
        let choices: Vec<Outputs> = expressions.into_iter().map(|part| self.visit(part, variables)).collect();
        Outputs::any_of(&choices)
    }

    fn visit(&mut self, expression: &Expr, variables: &Variables) -> Outputs {
        // These are the parts of an expression that computes a value of its own.
        let parts: Vec<&Expr> = match expression {
            Expr::Literal(value) => return Outputs::of_constant(value),
            Expr::Var(name) => return variables.get(name).cloned().unwrap_or_default(),
            Expr::Call { op, args } => return self.visit_call(op, args, variables),
            Expr::Assert(_, inner) => return self.visit(inner, variables),
            Expr::Coerce(_, inner) => return self.visit(inner, variables).converted(),
            Expr::Let { bindings, body } => {
                let mut inner = variables.clone();
                for (name, bound) in bindings {
                    inner.insert(name.clone(), self.visit(bound, variables));
                }
                return self.visit(body, &inner);
            }
            Expr::Match { input, arms, default } => {
                let input = self.visit(input, variables);
                self.compare(&input, &arms.iter().flat_map(|(labels, _)| labels).filter_map(Literal::of).collect());
                return self.visit_all(arms.iter().map(|(_, arm)| arm).chain([&**default]), variables);
            }
            Expr::Step { input, output0, stops } => {
                self.visit_curve_input(input, stops, variables);
                return self.visit_all(stops.iter().map(|(_, stop)| stop).chain([&**output0]), variables);
            }
            Expr::Interpolate { input, stops, .. } => {
                self.visit_curve_input(input, stops, variables);
                stops.iter().map(|(_, stop)| stop).collect()
            }
            Expr::Within(_) | Expr::Distance(_) => {
                let operator = if matches!(expression, Expr::Within(_)) { "within" } else { "distance" };
                self.unevaluated.insert(operator.into());
                Vec::new()
            }
            Expr::Format(sections) => {
                let options = sections.iter().flat_map(|it| [&it.scale, &it.font, &it.text_color, &it.vertical_align]);
                options.flatten().chain(sections.iter().map(|section| &section.content)).collect()
            }
            Expr::Collator { case_sensitive, diacritic_sensitive, locale } => {
                [case_sensitive, diacritic_sensitive, locale].into_iter().flatten().map(|part| &**part).collect()
            }
            Expr::NumberFormat { value, locale, currency, min_fraction_digits, max_fraction_digits, unit } => {
                // The library writes every number as in English.
                if locale.is_some() {
                    self.unevaluated.insert("locale".into());
                }
                let options = [locale, currency, min_fraction_digits, max_fraction_digits, unit];
                options.into_iter().flatten().chain([value]).map(|part| &**part).collect()
            }
        };
        self.visit_all(parts, variables);
        Outputs::default()
    }
}
