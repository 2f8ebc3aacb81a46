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

#[derive(Clone)]
pub(crate) struct Property {
    pub name: String,
    pub inputs: Inputs,
    pub is_paint: bool,
    expression: Expr,
    /// For a `text-field` that joins fixed text to values of the feature: the same without the fixed text.
    data_parts: Option<Expr>,
    /// For a property that can give images: the expression that gives them.
    pub(super) images: Option<Expr>,
    spec: &'static Json,
    default: Value,
    /// Stands for its name, and for its text if its value hides edits.
    identity: Mark,
}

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

/// Whether a value is among those of an enum, if the property is one.
fn is_listed(value: &Value, spec: &Json) -> bool {
    match (value, spec["values"].as_array()) {
        (Value::String(word), Some(words)) => words.iter().any(|listed| listed == word),
        (Value::Array(items), Some(_)) => items.iter().all(|item| is_listed(item, spec)),
        _ => true,
    }
}

fn is_in_range(name: &str, number: f64) -> bool {
    match name.rsplit('-').next() {
        Some("opacity") => (0.0..=1.0).contains(&number),
        Some("width" | "radius" | "size") => number >= 0.0,
        _ => true,
    }
}

/// The value of a property that a style layer leaves out. `Null` if there is none.
pub(crate) fn default_value(name: &str) -> Value {
    let evaluated =
        |spec: &Json| evaluate(&compile(spec.get("default")?, spec).ok()?.0, &EvaluationContext::new()).ok();
    property_spec(name).and_then(evaluated).unwrap_or(Value::Null)
}

impl Property {
    /// An error says why MapLibre would reject it.
    pub(super) fn parse(name: &str, json: &Json, is_paint: bool) -> Result<Self, String> {
        let spec = property_spec(name).ok_or("MapLibre has no such property")?;
        let (expression, inputs) = compile(json, spec)?;
        let takes = |parameter: &str| {
            spec["expression"]["parameters"].as_array().is_some_and(|all| all.contains(&json!(parameter)))
        };
        if inputs.has_feature() && !takes("feature") {
            return Err("it cannot depend on a feature".into());
        }
        if inputs.zoom && !takes("zoom") {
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
        let text =
            if inputs.hides_edits() { with_plain_numbers(&migrate_colors(json)).to_string() } else { String::new() };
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

    /// For a `text-field` that has text: whether any is left without the fixed parts, such as the `m` of `{ele} m`.
    pub(super) fn has_text_from_data(&self, context: &EvaluationContext) -> bool {
        self.data_parts.as_ref().is_none_or(|parts| evaluate(parts, context).is_ok_and(|text| has_text(&text)))
    }

    /// As in MapLibre, whatever fails gives the default.
    pub fn value(&self, context: &EvaluationContext) -> Value {
        match evaluate(&self.expression, context) {
            Ok(Value::Null) | Err(_) => self.default.clone(),
            Ok(Value::Number(number)) if number.is_nan() => self.default.clone(),
            Ok(value) if !is_listed(&value, self.spec) => self.default.clone(),
            Ok(value) => value,
        }
    }

    /// Whether a `text-field` or an `icon-image` can show anything at this zoom, for some feature.
    pub(super) fn may_show(&self, zoom: u8) -> bool {
        let inputs = Inputs::of(branch_at(&self.expression, zoom));
        let varies = inputs.has_feature() || !inputs.unevaluated.is_empty();
        varies || is_shown(&self.value(&EvaluationContext::new().with_zoom(zoom.into())))
    }

    /// Stands for its having this value. The default is 0, as if the property were left out.
    pub(super) fn mark(&self, value: &Value) -> Mark {
        let [own, default] = [value, &self.default].map(|value| {
            let mut bytes = Vec::new();
            match value {
                // A sort key is only compared, and at full precision.
                Value::Number(rank) if self.name.ends_with("-sort-key") => bytes.extend((rank + 0.0).to_le_bytes()),
                _ => write_value(value, &mut bytes),
            }
            bytes
        });
        if own == default && !self.inputs.hides_edits() {
            return Mark::default();
        }
        Mark::mix(self.identity.0, Hash::of(&own).mark().0)
    }
}

/// What a step over the zoom chooses. Any other expression is its own branch.
fn branch_at(expression: &Expr, zoom: u8) -> &Expr {
    let is_zoom = |input: &Expr| matches!(input, Expr::Call { op, .. } if op == "zoom");
    match expression {
        Expr::Assert(_, inner) | Expr::Coerce(_, inner) => branch_at(inner, zoom),
        Expr::Step { input, output0, stops } if is_zoom(input) => {
            let reached = stops.iter().rfind(|(start, _)| *start <= f64::from(zoom));
            reached.map_or(output0, |(_, output)| output)
        }
        other => other,
    }
}

/// A number is rounded as the graphics card would, so two spellings of one curve agree.
fn write_value(value: &Value, out: &mut Vec<u8>) {
    let number = |number: &f64, out: &mut Vec<u8>| out.extend((*number as f32 + 0.0).to_le_bytes());
    let text = |text: &str, out: &mut Vec<u8>| out.extend(text.bytes().chain([0xff]));
    match value {
        Value::Bool(truth) => out.push(u8::from(*truth)),
        Value::Number(one) => number(one, out),
        Value::NumberArray(numbers) => numbers.iter().for_each(|each| number(each, out)),
        Value::Padding(numbers) => numbers.iter().for_each(|each| number(each, out)),
        Value::String(name) | Value::Image { name, .. } => text(name, out),
        Value::Color(colour) => [colour.r, colour.g, colour.b, colour.a].iter().for_each(|part| number(part, out)),
        Value::ColorArray(colours) => colours.iter().for_each(|colour| write_value(&Value::Color(*colour), out)),
        Value::Array(items) => items.iter().for_each(|item| write_value(item, out)),
        Value::Formatted(sections) => {
            for section in sections.iter().filter(|section| !section.text.is_empty() || section.image.is_some()) {
                let image = section.image.as_ref().map(|(name, _)| name);
                let words = [Some(&section.text), image, section.font_stack.as_ref(), section.vertical_align.as_ref()];
                words.into_iter().for_each(|word| text(word.map_or("", String::as_str), out));
                number(&section.scale.unwrap_or(1.0), out);
                write_value(&section.text_color.map_or(Value::Null, Value::Color), out);
            }
        }
        Value::Null | Value::Object(_) | Value::Projection(_) | Value::Collator { .. } => {}
    }
}
