//! Converts a legacy function, such as `{"stops": [[5, 1], [9, 2]]}`, to an expression with the same values.
//!
//! The reference is MapLibre's renderer. MapLibre's migration tool, which `maplibre-expr` follows, cannot be used: it
//! drops repeated stops, and for some functions it writes expressions that are not valid.

use itertools::Itertools;
use maplibre_expr::convert::convert_token_string;
use serde_json::{Value as Json, json};

/// The input of a stop, and the expression for its output.
type Stop<'a> = (&'a Json, Json);

/// A legacy function, with what is needed to convert it.
struct Function<'a> {
    /// The function's JSON object.
    members: &'a Json,
    /// The property's entry in the style specification.
    spec: &'a Json,
    /// The function's `type`: `identity`, `exponential`, `interval` or `categorical`.
    kind: &'a str,
}

/// Converts a legacy function to an expression. An error says why MapLibre would reject the function.
pub(super) fn to_expression(members: &Json, spec: &Json) -> Result<Json, String> {
    let function = Function { members, spec, kind: members["type"].as_str().unwrap_or(default_kind(spec)) };
    if function.kind == "identity" {
        return function.identity();
    }
    let stops = function.stops()?;
    if stops[0].0.is_object() {
        function.of_zoom_and_key(&stops)
    } else if members["property"].is_null() {
        function.curve(function.kind, &members["base"], json!(["zoom"]), &stops)
    } else {
        function.of_key(&members["base"], &stops)
    }
}

/// Returns the `type` that a function of this property has if it gives none.
fn default_kind(spec: &Json) -> &'static str {
    if spec["expression"]["interpolated"] == true { "exponential" } else { "interval" }
}

/// Returns the expression for a constant. A list or an object must be wrapped in `literal`.
fn constant(value: &Json) -> Json {
    if value.is_array() || value.is_object() { json!(["literal", value]) } else { value.clone() }
}

/// Makes the inputs of the stops distinct, as an expression requires.
///
/// A repeated input means a jump: the curve runs up to the first output for that input, and continues from the last.
/// The first stop is therefore moved to the next smaller double. At the very start of a curve, the first output still
/// applies at the input itself, so there the last stop is moved to the next larger double.
fn separated<'a>(stops: &'a [Stop<'_>]) -> Result<Vec<(f64, &'a Json)>, String> {
    let mut numbered: Vec<(f64, &Json)> = Vec::new();
    for (input, output) in stops {
        numbered.push((input.as_f64().ok_or_else(|| format!("the stop {input} is not a number"))?, output));
    }
    let mut separate = Vec::new();
    for group in numbered.chunk_by(|a, b| a.0 == b.0) {
        match *group {
            [(input, first), .., (_, last)] if separate.is_empty() => {
                separate.extend([(input, first), (input.next_up(), last)]);
            }
            [(input, first), .., (_, last)] => separate.extend([(input.next_down(), first), (input, last)]),
            _ => separate.extend(group),
        }
    }
    Ok(separate)
}

impl<'a> Function<'a> {
    /// Returns the stops, of which there must be at least one. `{tokens}` are filled in only in a function of the zoom.
    fn stops(&self) -> Result<Vec<Stop<'a>>, String> {
        let listed = self.members["stops"].as_array().filter(|stops| !stops.is_empty());
        let has_tokens = self.spec["tokens"] == true && self.members["property"].is_null();
        let mut stops = Vec::new();
        for stop in listed.ok_or("a function needs at least one stop")? {
            stops.push(match stop.as_array().map(Vec::as_slice) {
                Some([input, Json::String(text)]) if has_tokens => (input, convert_token_string(text)),
                Some([input, output]) => (input, constant(output)),
                _ => return Err(format!("the stop {stop} is not a pair")),
            });
        }
        Ok(stops)
    }

    /// Returns the expression that reads the function's key.
    fn input(&self) -> Result<Json, String> {
        let key = self.members["property"].as_str().ok_or("this kind of function needs a `property`")?;
        Ok(json!(["get", key]))
    }

    /// Returns the expression for a feature whose value does not fit the function. If there is no default at all, the
    /// expression fails, which leaves the property unset. That expression reads the feature, so that it fails when it
    /// is evaluated and not when it is compiled.
    fn fallback(&self) -> Result<Json, String> {
        match self.members.get("default").or(self.spec.get("default")) {
            Some(default) => Ok(constant(default)),
            None => Ok(json!(["error", ["to-string", self.input()?]])),
        }
    }

    /// Returns an expression that gives `output` if the key's value has this type, and the fallback if not.
    fn if_input_is(&self, type_name: &Json, output: Json) -> Result<Json, String> {
        Ok(json!(["case", ["==", ["typeof", self.input()?], type_name], output, self.fallback()?]))
    }

    /// Converts an identity function. It gives the key's own value if that fits the property, and the fallback if not.
    fn identity(&self) -> Result<Json, String> {
        let input = self.input()?;
        let fallback = self.fallback()?;
        match self.spec["type"].as_str().unwrap_or_default() {
            "color" => self.if_input_is(&json!("string"), json!(["to-color", input, fallback])),
            "formatted" | "resolvedImage" => Ok(json!(["case", ["!=", input, null], ["to-string", input], fallback])),
            "enum" => Ok(json!(["match", input, self.spec["values"], input, fallback])),
            "padding" | "numberArray" => self.if_input_is(&json!("number"), input),
            _ => self.if_input_is(&self.spec["type"], input),
        }
    }

    /// Returns a `step` or an `interpolate` expression over `input`. `base` is the base of an exponential curve.
    fn curve(&self, kind: &str, base: &Json, input: Json, stops: &[Stop<'_>]) -> Result<Json, String> {
        let stops = separated(stops)?;
        let pairs = stops.iter().flat_map(|(input, output)| [json!(input), (*output).clone()]);
        let start = match (kind, self.members["colorSpace"].as_str()) {
            ("interval", _) => vec![json!("step"), input, stops[0].1.clone()],
            ("exponential", space) => {
                let operator = match space {
                    Some(space @ ("hcl" | "lab")) if self.spec["type"] == "color" => format!("interpolate-{space}"),
                    _ => "interpolate".to_owned(),
                };
                vec![json!(operator), json!(["exponential", base.as_f64().unwrap_or(1.0)]), input]
            }
            _ => return Err(format!("a function of the type {kind:?} cannot have these stops")),
        };
        Ok(start.into_iter().chain(pairs).collect())
    }

    /// Converts a function whose input is the value of a key.
    fn of_key(&self, base: &Json, stops: &[Stop<'_>]) -> Result<Json, String> {
        let input = self.input()?;
        if self.kind != "categorical" {
            let curve = self.curve(self.kind, base, json!(["number", input]), stops)?;
            return self.if_input_is(&json!("number"), curve);
        }
        if let Some(value) = stops.iter().map(|(value, _)| value.to_string()).duplicates().next() {
            return Err(format!("two stops have the value {value}"));
        }
        let arms = stops.iter().flat_map(|(value, output)| [json!(["==", input, value]), output.clone()]);
        Ok([json!("case")].into_iter().chain(arms).chain([self.fallback()?]).collect())
    }

    /// Converts a function of both the zoom and a key. The result is a curve over the zoom, with a function of the key
    /// at each stop. `base` applies only to the curve over the zoom.
    fn of_zoom_and_key(&self, stops: &[Stop<'_>]) -> Result<Json, String> {
        let mut zoom_stops: Vec<Stop<'_>> = Vec::new();
        for group in stops.chunk_by(|a, b| a.0["zoom"].as_f64() == b.0["zoom"].as_f64()) {
            let key_stops = group.iter().map(|(input, output)| (&input["value"], output.clone())).collect_vec();
            zoom_stops.push((&group[0].0["zoom"], self.of_key(&Json::Null, &key_stops)?));
        }
        self.curve(default_kind(self.spec), &self.members["base"], json!(["zoom"]), &zoom_stops)
    }
}
