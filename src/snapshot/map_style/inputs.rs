//! Finds what the value of an expression depends on, and which constants it compares attribute values with.

use std::collections::{BTreeMap, BTreeSet};

use maplibre_expr::{EvaluationContext, Expr, Value};
use serde_json::json;

use super::Literal;
use super::newer::UNKNOWN_INPUT;
use crate::snapshot::canon::{Hash, Mark};

/// The operators that read state which the map's application sets. They are evaluated with the default state.
const STATES: [&str; 2] = ["feature-state", "global-state"];
/// The entry in [`Inputs::unevaluated`] for a `coalesce` over images, which cannot be evaluated without the sprite.
pub(super) const CHOICE_OF_IMAGE: &str = "image";
/// The operators whose value varies within one feature, so that an expression that uses them has no single value.
const GRADIENTS: [&str; 4] = ["line-progress", "heatmap-density", "elevation", "accumulated"];

/// How an expression uses a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum KeyUse {
    /// It only tests whether the feature has the key.
    Presence,
    /// It reads the key's value.
    Value,
}

/// Everything that the value of one or more expressions depends on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    pub zoom: bool,
    /// The stops of the expression's zoom curves that lie between two whole zooms.
    pub fractional_stops: Vec<f64>,
    /// The keys that the expression names, and how it uses each of them.
    pub keys: BTreeMap<String, KeyUse>,
    /// For each key, the constants that the expression tests its value against for equality.
    pub compared: BTreeMap<String, BTreeSet<Literal>>,
    /// Whether the expression may read any key, because it computes a key's name or reads all attributes at once.
    pub every_key: bool,
    pub id: bool,
    pub geometry_type: bool,
    /// The operators that cannot be evaluated from tiles and zoom alone.
    pub unevaluated: BTreeSet<String>,
}

/// The attribute values and constants that an expression may return as its own value. They are tracked to find
/// indirect comparisons: `["==", ["coalesce", ["get", "a"], ""], "x"]` compares the key `a` with `"x"`.
#[derive(Clone, Default)]
struct Outputs {
    keys: BTreeSet<String>,
    /// The keys whose values went through `to-string` or `to-number`.
    converted_keys: BTreeSet<String>,
    literals: BTreeSet<Literal>,
    /// The members of constant lists.
    members: BTreeSet<Literal>,
}

/// The variables that the enclosing `let` expressions bind.
type Variables = BTreeMap<String, Outputs>;

impl Outputs {
    /// Returns the outputs of a constant. A list gives `members`, and any other value gives a literal.
    fn of_constant(value: &Value) -> Self {
        match value {
            Value::Array(items) => Self { members: items.iter().filter_map(Literal::of).collect(), ..Self::default() },
            other => Self { literals: Literal::of(other).into_iter().collect(), ..Self::default() },
        }
    }

    /// Returns the outputs of an expression that may evaluate to any one of `choices`.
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

    /// Returns the outputs after a conversion to a string or a number.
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

    /// Records the operators that `newer` replaced by placeholders as unevaluated.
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

    /// Returns the operators that make the evaluated value meaningless. These are all unevaluated operators except the
    /// state operators, which have default values.
    pub fn unchecked(&self) -> impl Iterator<Item = &String> {
        self.unevaluated.iter().filter(|operator| !STATES.contains(&operator.as_str()))
    }

    /// Returns whether the value can differ from one feature to the next.
    pub fn has_feature(&self) -> bool {
        !self.keys.is_empty() || self.every_key || self.id || self.geometry_type
    }

    /// Returns whether the evaluated value is meaningless. An edit of the expression could then change the map without
    /// changing that value.
    pub(super) fn cannot_be_evaluated(&self) -> bool {
        self.unchecked().next().is_some()
    }

    /// Returns a hash of everything that the expression reads from a feature. It is used in place of the expression's
    /// value when that cannot be evaluated.
    pub(super) fn mark(&self, context: &EvaluationContext) -> Mark {
        let feature = &context.feature;
        let mut read = Vec::new();
        for (key, value) in &feature.properties {
            let key_use = if self.every_key { Some(KeyUse::Value) } else { self.keys.get(key).copied() };
            match key_use {
                Some(KeyUse::Value) => read.push((key, Some((value.type_name(), value.to_string())))),
                Some(KeyUse::Presence) => read.push((key, None)),
                None => {}
            }
        }
        let id = if self.id { feature.id.as_ref().map(Value::to_string) } else { None };
        Hash::of(json!([read, id]).to_string().as_bytes()).mark()
    }

    /// Adds the inputs of another expression, except its `fractional_stops`.
    pub fn add(&mut self, other: &Self) {
        self.zoom |= other.zoom;
        for (key, key_use) in &other.keys {
            self.use_key(key, *key_use);
        }
        for (key, literals) in &other.compared {
            self.compared.entry(key.clone()).or_default().extend(literals.iter().cloned());
        }
        self.every_key |= other.every_key;
        self.id |= other.id;
        self.geometry_type |= other.geometry_type;
        self.unevaluated.extend(other.unevaluated.iter().cloned());
    }

    /// Records a use of a key. If the key is used in both ways, reading its value counts.
    pub(super) fn use_key(&mut self, key: &str, key_use: KeyUse) {
        let known = self.keys.entry(key.to_owned()).or_insert(key_use);
        *known = key_use.max(*known);
    }

    /// Applies the source's `promoteId`. A property that reads the feature's id then reads this key.
    pub(super) fn promote_id(&mut self, key: &str) {
        if self.id {
            self.use_key(key, KeyUse::Value);
            self.unevaluated.insert("promoteId".into());
        }
    }

    /// Records that the keys which `operand` may return are compared with `literals`.
    fn compare(&mut self, operand: &Outputs, literals: &BTreeSet<Literal>) {
        for key in operand.keys.union(&operand.converted_keys) {
            let compared = self.compared.entry(key.clone()).or_default();
            compared.extend(literals.iter().cloned());
            if operand.converted_keys.contains(key) {
                compared.extend(literals.iter().filter_map(Literal::before_conversion));
            }
        }
    }

    /// Records the inputs that an operator reads by itself, apart from what its arguments read.
    fn note_operator(&mut self, operator: &str, arguments: &[Expr]) {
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
    }

    /// Records the inputs of a call and the comparisons that it makes, and returns what it may evaluate to.
    fn visit_call(&mut self, operator: &str, arguments: &[Expr], variables: &Variables) -> Outputs {
        self.note_operator(operator, arguments);
        // With a second argument, `get` and `has` read from that object and not from the feature.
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

    /// Records each key that the expression `name` may evaluate to, and returns the values of those keys as outputs.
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

    /// Visits the input of a curve. If the input is the zoom, it also records the curve's fractional stops.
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

    /// Visits the input and the arms of a `match`, and returns what the arms may evaluate to.
    fn visit_match(
        &mut self,
        input: &Expr,
        arms: &[(Vec<Value>, Expr)],
        default: &Expr,
        variables: &Variables,
    ) -> Outputs {
        let input = self.visit(input, variables);
        let labels = arms.iter().flat_map(|(labels, _)| labels).filter_map(Literal::of).collect();
        self.compare(&input, &labels);
        self.visit_all(arms.iter().map(|(_, arm)| arm).chain([default]), variables)
    }

    /// Visits the bindings of a `let` and then its body, and returns what the body may evaluate to.
    fn visit_let(&mut self, bindings: &[(String, Expr)], body: &Expr, variables: &Variables) -> Outputs {
        let mut inner = variables.clone();
        for (name, bound) in bindings {
            inner.insert(name.clone(), self.visit(bound, variables));
        }
        self.visit(body, &inner)
    }

    /// Records the inputs of an expression, and returns what the expression may evaluate to.
    fn visit(&mut self, expression: &Expr, variables: &Variables) -> Outputs {
        // An expression that may pass on the value of one of its parts returns early. Any other expression computes a
        // new value, so its `parts` are visited only for their inputs.
        let parts: Vec<&Expr> = match expression {
            Expr::Literal(value) => return Outputs::of_constant(value),
            Expr::Var(name) => return variables.get(name).cloned().unwrap_or_default(),
            Expr::Call { op, args } => return self.visit_call(op, args, variables),
            Expr::Assert(_, inner) => return self.visit(inner, variables),
            Expr::Coerce(_, inner) => return self.visit(inner, variables).converted(),
            Expr::Let { bindings, body } => return self.visit_let(bindings, body, variables),
            Expr::Match { input, arms, default } => return self.visit_match(input, arms, default, variables),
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
                // The library formats every number as in English, whatever the locale is.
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
