//! The walk over one style layer's filter, layout and paint that finds the keys and literals in them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::Literal;

/// The properties in whose strings `{key}` stands for a feature's value.
const TOKEN_PROPERTIES: [&str; 2] = ["text-field", "icon-image"];
/// What a legacy filter can test that is not an attribute.
const LEGACY_SPECIAL_KEYS: [&str; 2] = ["$type", "$id"];

/// What an expression may evaluate to, as far as can be told without a feature.
#[derive(Clone, Default)]
struct Outputs {
    /// The keys whose value it passes on.
    keys: BTreeSet<String>,
    /// The keys whose value it passes on through `to-string` or `to-number`.
    converted_keys: BTreeSet<String>,
    literals: BTreeSet<Literal>,
    /// The members of the literal arrays that it may be.
    members: BTreeSet<Literal>,
    /// Whether it may be anything else.
    computed: bool,
}

impl Outputs {
    fn computed() -> Self {
        Self { computed: true, ..Self::default() }
    }

    fn constant(json: &Json) -> Self {
        let members = json.as_array().into_iter().flatten().filter_map(Literal::from_json).collect();
        Self { literals: Literal::from_json(json).into_iter().collect(), members, ..Self::default() }
    }

    fn or(mut self, other: Self) -> Self {
        self.keys.extend(other.keys);
        self.converted_keys.extend(other.converted_keys);
        self.literals.extend(other.literals);
        self.members.extend(other.members);
        self.computed |= other.computed;
        self
    }
}

#[derive(Default)]
pub(super) struct Reads {
    pub keys: BTreeMap<String, BTreeSet<Literal>>,
    pub computed_keys: bool,
    /// What the enclosing `let`s bind, innermost last.
    let_frames: Vec<BTreeMap<String, Outputs>>,
}

/// An expression's or a filter's operator and its arguments.
fn call(json: &Json) -> Option<(&str, &[Json])> {
    let (operator, arguments) = json.as_array()?.split_first()?;
    Some((operator.as_str()?, arguments))
}

impl Reads {
    /// Notes that a key is read, and gives the literals that it is compared with.
    pub fn key(&mut self, key: &str) -> &mut BTreeSet<Literal> {
        self.keys.entry(key.to_owned()).or_default()
    }

    /// A filter in either syntax. The legacy one has a bare key where an expression has an operand.
    pub fn filter(&mut self, filter: &Json) {
        match call(filter) {
            Some(("all" | "any" | "none", parts)) => parts.iter().for_each(|part| self.filter(part)),
            Some(("==" | "!=" | "in" | "!in" | "has" | "!has", [Json::String(key), values @ ..]))
                if !values.iter().any(Json::is_array) =>
            {
                self.legacy_test(key, values);
            }
            Some(("<" | "<=" | ">" | ">=", [Json::String(key), bound])) if !bound.is_array() => {
                self.legacy_test(key, &[]);
            }
            _ => _ = self.expression(filter),
        }
    }

    fn legacy_test(&mut self, key: &str, values: &[Json]) {
        if !LEGACY_SPECIAL_KEYS.contains(&key) {
            self.key(key).extend(values.iter().filter_map(Literal::from_json));
        }
    }

    /// A style layer's `layout` or `paint`.
    pub fn properties(&mut self, properties: &Json) {
        for (name, value) in properties.as_object().into_iter().flatten() {
            let has_tokens = TOKEN_PROPERTIES.contains(&name.as_str());
            match value {
                Json::String(text) if has_tokens => self.tokens(text),
                Json::Object(_) => self.legacy_function(value, has_tokens),
                _ => _ = self.expression(value),
            }
        }
    }

    fn tokens(&mut self, text: &str) {
        for after_brace in text.split('{').skip(1) {
            if let Some((key, _)) = after_brace.split_once('}').filter(|(key, _)| !key.is_empty()) {
                self.key(key);
            }
        }
    }

    fn legacy_function(&mut self, function: &Json, has_tokens: bool) {
        let stops = function["stops"].as_array().into_iter().flatten();
        if let Some(key) = function["property"].as_str() {
            let inputs = stops.map(|stop| stop[0].get("value").unwrap_or(&stop[0]));
            let categories = inputs.filter(|_| function["type"] == "categorical");
            self.key(key).extend(categories.filter_map(Literal::from_json));
        } else if has_tokens {
            stops.filter_map(|stop| stop[1].as_str()).for_each(|text| self.tokens(text));
        }
    }

    fn expression(&mut self, expression: &Json) -> Outputs {
        let Some((operator, arguments)) = call(expression) else {
            // The options of `format`, `number-format` and `collator` are objects of expressions.
            self.any_of(expression.as_object().into_iter().flat_map(|options| options.values()));
            return Outputs::constant(expression);
        };
        match (operator, arguments) {
            ("literal", [constant]) => Outputs::constant(constant),
            ("get" | "has", [name, object @ ..]) if object.iter().all(|object| object[0] == "properties") => {
                let value = self.attribute(name);
                if operator == "get" { value } else { Outputs::computed() }
            }
            ("properties", []) => {
                self.computed_keys = true;
                Outputs::computed()
            }
            ("==" | "!=", [left, right, collator @ ..]) => {
                let left = self.expression(left);
                let right = self.expression(right);
                self.any_of(collator);
                self.compare(&left, &right.literals);
                self.compare(&right, &left.literals);
                Outputs::computed()
            }
            ("in" | "index-of", [needle, haystack, start @ ..]) => {
                let needle = self.expression(needle);
                let haystack = self.expression(haystack);
                self.any_of(start);
                self.compare(&needle, &haystack.members);
                Outputs::computed()
            }
            ("match", [input, arms @ .., fallback]) => {
                let input = self.expression(input);
                let labels = arms.iter().step_by(2).map(Outputs::constant).fold(Outputs::default(), Outputs::or);
                self.compare(&input, &labels.literals);
                self.compare(&input, &labels.members);
                self.any_of(arms.iter().skip(1).step_by(2).chain([fallback]))
            }
            ("case", [arms @ .., fallback]) => {
                self.any_of(arms.iter().step_by(2));
                self.any_of(arms.iter().skip(1).step_by(2).chain([fallback]))
            }
            ("step", [input, outputs_and_stops @ ..]) => {
                self.expression(input);
                self.any_of(outputs_and_stops.iter().step_by(2))
            }
            ("coalesce" | "string" | "number" | "boolean" | "downcase" | "upcase", _) => self.any_of(arguments),
            ("to-string" | "to-number", _) => {
                let mut outputs = self.any_of(arguments);
                outputs.converted_keys.append(&mut outputs.keys);
                outputs
            }
            ("let", [bindings @ .., body]) => self.with_bindings(bindings, body),
            ("var", [Json::String(name)]) => self
                .let_frames
                .iter()
                .rev()
                .find_map(|frame| frame.get(name))
                .cloned()
                .unwrap_or_else(Outputs::computed),
            _ => {
                self.any_of(arguments);
                Outputs::computed()
            }
        }
    }

    /// Walks each expression, and gives what any of them may evaluate to.
    fn any_of<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Json>) -> Outputs {
        expressions.into_iter().fold(Outputs::default(), |outputs, expression| outputs.or(self.expression(expression)))
    }

    /// The value of the attribute whose key is the expression `name`.
    fn attribute(&mut self, name: &Json) -> Outputs {
        let name = self.expression(name);
        self.computed_keys |= name.computed || !name.keys.is_empty() || !name.converted_keys.is_empty();
        let mut value = Outputs::default();
        for literal in name.literals {
            if let Literal::String(key) = literal {
                self.key(&key);
                value.keys.insert(key);
            }
        }
        value
    }

    fn compare(&mut self, operand: &Outputs, literals: &BTreeSet<Literal>) {
        for key in operand.keys.iter().chain(&operand.converted_keys) {
            self.key(key).extend(literals.iter().cloned());
        }
        for key in &operand.converted_keys {
            self.key(key).extend(literals.iter().filter_map(Literal::before_conversion));
        }
    }

    fn with_bindings(&mut self, bindings: &[Json], body: &Json) -> Outputs {
        let frame = bindings
            .chunks_exact(2)
            .filter_map(|binding| Some((binding[0].as_str()?.to_owned(), self.expression(&binding[1]))))
            .collect();
        self.let_frames.push(frame);
        let outputs = self.expression(body);
        self.let_frames.pop();
        outputs
    }
}
