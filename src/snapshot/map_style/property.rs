//! One paint or layout property of a style layer, checked against the specification and ready to evaluate.

use maplibre_expr::convert::convert_token_string;
use maplibre_expr::migrate::migrate_colors;
use maplibre_expr::{EvaluationContext, Expr, Type, Value, evaluate, parse, typecheck};
use serde_json::{Value as Json, json};

use super::image::image_expression;
use super::newer::{is_expression, with_stand_ins};
use super::record::with_plain_numbers;
use super::spec::property_spec;
use super::text::{has_text, is_shown, remove_fixed_text};
use super::{Inputs, function};
use crate::snapshot::canon::{Hash, Mark};

/// One property that a style layer sets, such as `line-width`.
#[derive(Clone)]
pub(crate) struct Property {
    pub name: String,
    pub inputs: Inputs,
    /// Whether the property is under `paint`, and not under `layout`.
    pub is_paint: bool,
    expression: Expr,
    /// The expression without its fixed text. It is set only for a `text-field` that joins fixed text to values of the
    /// feature.
    data_parts: Option<Expr>,
    /// The expression that gives the property's images, if the property can give any.
    pub(super) images: Option<Expr>,
    /// The property's entry in the style specification.
    spec: &'static Json,
    default: Value,
    /// A hash of the property's name. It also covers the property's JSON text if the value cannot be evaluated.
    identity: Mark,
}

/// Returns the type that a property's expression must have, or `None` if any type is accepted.
fn expected_type(spec: &Json) -> Option<Type> {
    Some(match spec["type"].as_str()? {
        "number" => Type::Number,
        "boolean" => Type::Boolean,
        "color" => Type::Color,
        "enum" | "string" => Type::String,
        "formatted" => Type::Formatted,
        "resolvedImage" => Type::ResolvedImage,
        "padding" => Type::Padding,
        "numberArray" => Type::NumberArray,
        "colorArray" => Type::ColorArray,
        "variableAnchorOffsetCollection" => Type::VariableAnchorOffsetCollection,
        "array" => {
            let item = if spec["value"] == "number" { Type::Number } else { Type::String };
            Type::array(item, spec["length"].as_u64().map(|length| length as usize))
        }
        _ => return None,
    })
}

/// Compiles a property's value, which may be a constant, an expression, a legacy function or a string with `{tokens}`.
fn compile(json: &Json, spec: &Json) -> Result<(Expr, Inputs), String> {
    let modern = match json {
        Json::Object(_) => function::to_expression(json, spec)?,
        Json::String(text) if spec["tokens"] == true => convert_token_string(text),
        Json::Array(_) if !is_expression(json) => json!(["literal", json]),
        _ => json.clone(),
    };
    let (readable, replaced) = with_stand_ins(&modern, spec["type"] == "color");
    let parsed = parse(&readable).map_err(|cause| cause.to_string())?;
    let checked = typecheck(&parsed, expected_type(spec).as_ref(), spec["type"] == "string");
    let expression = checked.map_err(|cause| cause.to_string())?;
    let inputs = Inputs::of(&expression).with_replaced(replaced);
    Ok((expression, inputs))
}

/// Returns whether a value is one of those that the specification lists. It is always true if the property is not an
/// enum.
fn is_listed(value: &Value, spec: &Json) -> bool {
    match (value, spec["values"].as_array()) {
        (Value::String(word), Some(words)) => words.iter().any(|listed| listed == word),
        (Value::Array(items), Some(_)) => items.iter().all(|item| is_listed(item, spec)),
        _ => true,
    }
}

/// Returns whether a constant is allowed. An opacity lies from 0 to 1, and a width, radius or size is not negative.
fn is_in_range(name: &str, number: f64) -> bool {
    match name.rsplit('-').next() {
        Some("opacity") => (0.0..=1.0).contains(&number),
        Some("width" | "radius" | "size") => number >= 0.0,
        _ => true,
    }
}

/// Returns the value that a property has if a style layer leaves it out, or `Null` if it has no default.
pub(crate) fn default_value(name: &str) -> Value {
    property_spec(name).and_then(default_in_spec).unwrap_or(Value::Null)
}

fn default_in_spec(spec: &Json) -> Option<Value> {
    let (expression, _) = compile(spec.get("default")?, spec).ok()?;
    evaluate(&expression, &EvaluationContext::new()).ok()
}

/// Returns whether the specification allows a property to depend on `parameter`, such as `zoom` or `feature`.
fn may_depend_on(spec: &Json, parameter: &str) -> bool {
    spec["expression"]["parameters"].as_array().is_some_and(|all| all.contains(&json!(parameter)))
}

impl Property {
    /// Compiles and validates a property. An error says why MapLibre would reject it.
    pub(super) fn parse(name: &str, json: &Json, is_paint: bool) -> Result<Self, String> {
        let spec = property_spec(name).ok_or("MapLibre has no such property")?;
        let (expression, inputs) = compile(json, spec)?;
        if inputs.has_feature() && !may_depend_on(spec, "feature") {
            return Err("it cannot depend on a feature".into());
        }
        if inputs.zoom && !may_depend_on(spec, "zoom") {
            return Err("it cannot depend on the zoom".into());
        }
        if !is_expression(json) && !is_listed(&Value::from_json(json), spec) {
            return Err(format!("{json} is not one of {}", spec["values"]));
        }
        if !is_paint && inputs.reads_feature_state() {
            return Err("it cannot depend on `feature-state`".into());
        }
        if json.as_f64().is_some_and(|number| !is_in_range(name, number)) {
            return Err(format!("{json} is out of range"));
        }
        let text = if inputs.cannot_be_evaluated() {
            with_plain_numbers(&migrate_colors(json)).to_string()
        } else {
            String::new()
        };
        let identity = Mark::mix(Hash::of(name.as_bytes()).mark().0, Hash::of(text.as_bytes()).mark().0);
        let mut data_parts = expression.clone();
        let has_fixed_parts = name == "text-field" && inputs.has_feature() && remove_fixed_text(&mut data_parts);
        Ok(Self {
            name: name.to_owned(),
            inputs,
            is_paint,
            images: image_expression(name, &expression),
            expression,
            data_parts: has_fixed_parts.then_some(data_parts),
            spec,
            default: default_value(name),
            identity,
        })
    }

    /// Returns whether a `text-field` that has text still has some without its fixed parts. For example, the `m` of
    /// `{ele} m` is a fixed part.
    pub(super) fn has_text_from_data(&self, context: &EvaluationContext) -> bool {
        self.data_parts.as_ref().is_none_or(|parts| evaluate(parts, context).is_ok_and(|text| has_text(&text)))
    }

    /// Evaluates the property. As in MapLibre, an error or an invalid result gives the default value.
    pub fn value(&self, context: &EvaluationContext) -> Value {
        match evaluate(&self.expression, context) {
            Ok(Value::Null) | Err(_) => self.default.clone(),
            Ok(Value::Number(number)) if number.is_nan() => self.default.clone(),
            Ok(value) if !is_listed(&value, self.spec) => self.default.clone(),
            Ok(value) => value,
        }
    }

    /// Returns whether a `text-field` or an `icon-image` can show anything at this zoom, for at least one feature.
    pub(super) fn may_show(&self, zoom: u8) -> bool {
        let inputs = Inputs::of(branch_at(&self.expression, zoom));
        let varies = inputs.has_feature() || !inputs.unevaluated.is_empty();
        varies || is_shown(&self.value(&EvaluationContext::new().with_zoom(zoom.into())))
    }

    /// Returns a hash of this property with this value. The default value gives 0, as if the property were left out,
    /// unless the property cannot be evaluated.
    pub(super) fn mark(&self, value: &Value) -> Mark {
        let own = self.value_bytes(value);
        let default = self.value_bytes(&self.default);
        if own == default && !self.inputs.cannot_be_evaluated() {
            return Mark::default();
        }
        Mark::mix(self.identity.0, Hash::of(&own).mark().0)
    }

    /// Returns the bytes that are hashed for a value of this property.
    fn value_bytes(&self, value: &Value) -> Vec<u8> {
        let mut bytes = Vec::new();
        match value {
            // A sort key is not rounded, because MapLibre only compares sort keys, and does so at full precision.
            Value::Number(rank) if self.name.ends_with("-sort-key") => bytes.extend((rank + 0.0).to_le_bytes()),
            _ => write_value(value, &mut bytes),
        }
        bytes
    }
}

/// If the expression is a `step` over the zoom, this returns the branch for `zoom`. If not, it returns the expression.
fn branch_at(expression: &Expr, zoom: u8) -> &Expr {
    match expression {
        Expr::Assert(_, inner) | Expr::Coerce(_, inner) => branch_at(inner, zoom),
        Expr::Step { input, output0, stops } if matches!(&**input, Expr::Call { op, .. } if op == "zoom") => {
            let reached = stops.iter().rfind(|(start, _)| *start <= f64::from(zoom));
            reached.map_or(output0, |(_, output)| output)
        }
        other => other,
    }
}

/// Appends numbers as 32-bit floats. A graphics card rounds them in the same way, and the rounding makes two ways of
/// writing one curve give the same bytes. Adding zero turns -0 into 0.
fn write_numbers(numbers: &[f64], out: &mut Vec<u8>) {
    for number in numbers {
        out.extend((*number as f32 + 0.0).to_le_bytes());
    }
}

/// Appends a string, and then the byte `ff`, which never occurs in UTF-8.
fn write_text(text: &str, out: &mut Vec<u8>) {
    out.extend(text.bytes().chain([0xff]));
}

/// Appends the bytes that are hashed for a value.
fn write_value(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Bool(truth) => out.push(u8::from(*truth)),
        Value::Number(number) => write_numbers(&[*number], out),
        Value::NumberArray(numbers) => write_numbers(numbers, out),
        Value::Padding(numbers) => write_numbers(numbers, out),
        Value::String(name) | Value::Image { name, .. } => write_text(name, out),
        Value::Color(colour) => write_numbers(&[colour.r, colour.g, colour.b, colour.a], out),
        Value::ColorArray(colours) => colours.iter().for_each(|colour| write_value(&Value::Color(*colour), out)),
        Value::Array(items) => items.iter().for_each(|item| write_value(item, out)),
        Value::Formatted(sections) => {
            for section in sections.iter().filter(|section| !section.text.is_empty() || section.image.is_some()) {
                let image = section.image.as_ref().map(|(name, _)| name);
                let words = [Some(&section.text), image, section.font_stack.as_ref(), section.vertical_align.as_ref()];
                for word in words {
                    write_text(word.map_or("", String::as_str), out);
                }
                write_numbers(&[section.scale.unwrap_or(1.0)], out);
                write_value(&section.text_color.map_or(Value::Null, Value::Color), out);
            }
        }
        Value::Null | Value::Object(_) | Value::Projection(_) | Value::Collator { .. } => {}
    }
}
