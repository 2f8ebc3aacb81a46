//! Reads a style layer's filter as MapLibre's renderer does.
//!
//! The renderer decides once for the whole filter whether it is a legacy filter or an expression. MapLibre's migration
//! tool, which `maplibre-expr` follows, decides separately for each part, and gives `!=` a different meaning. This
//! module therefore converts legacy filters itself.

use maplibre_expr::{Expr, ParseErrorKind, Type, parse, typecheck};
use serde_json::{Value as Json, json};

use super::Inputs;
use super::newer::with_stand_ins;

/// The syntax of a filter. The order of the variants matters: a combination has the largest syntax among its parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Syntax {
    /// The filter means the same in both syntaxes.
    Either,
    Legacy,
    Expression,
}

/// Splits a list into its operator and its operands.
fn split(filter: &Json) -> Option<(&str, &[Json])> {
    let (operator, operands) = filter.as_array()?.split_first()?;
    Some((operator.as_str().unwrap_or_default(), operands))
}

/// Returns the syntax of a filter. If any part can only be an expression, the whole filter is an expression.
fn syntax(filter: &Json) -> Syntax {
    let Some((operator, operands)) = split(filter) else {
        return if filter.is_boolean() { Syntax::Either } else { Syntax::Legacy };
    };
    match (operator, operands) {
        ("all" | "any", _) => operands.iter().map(syntax).max().unwrap_or(Syntax::Either),
        ("none" | "!in" | "!has", _) | ("has" | "in", []) | ("in", [_]) => Syntax::Legacy,
        ("has", [key, ..]) if key == "$id" || key == "$type" => Syntax::Legacy,
        ("has", [_]) => Syntax::Either,
        ("in", [key, first, ..]) if key.is_string() && !first.is_array() => Syntax::Legacy,
        ("==" | "!=" | "<" | "<=" | ">" | ">=", [left, right]) if !left.is_array() && !right.is_array() => {
            Syntax::Legacy
        }
        _ => Syntax::Expression,
    }
}

/// Finds a legacy condition inside an expression. The renderer reads its key as a plain string, so the condition has
/// the same result for every feature.
pub(super) fn misread_condition(filter: &Json) -> Option<&Json> {
    if syntax(filter) == Syntax::Legacy {
        return None;
    }
    let conditions: Vec<&Json> = match split(filter)? {
        ("all" | "any" | "!", operands) => operands.iter().collect(),
        ("case", [arms @ .., _fallback]) => arms.iter().step_by(2).collect(),
        _ => Vec::new(),
    };
    conditions.into_iter().find_map(|condition| {
        let is_legacy = condition.is_array() && syntax(condition) == Syntax::Legacy;
        if is_legacy { Some(condition) } else { misread_condition(condition) }
    })
}

/// Returns whether MapLibre's migration tool keeps the meaning of this filter. The tool changes the meaning of a `!=`
/// inside `any` or `none`, and of a filter that mixes the two syntaxes.
pub(super) fn survives_migration(filter: &Json) -> bool {
    match split(filter) {
        _ if syntax(filter) != Syntax::Legacy => misread_condition(filter).is_none(),
        Some(("all", operands)) => operands.iter().all(survives_migration),
        Some(("any" | "none", operands)) => !operands.iter().any(has_inequality),
        _ => true,
    }
}

/// Whether a legacy filter has a `!=` at any depth.
fn has_inequality(filter: &Json) -> bool {
    split(filter).is_some_and(|(operator, operands)| operator == "!=" || operands.iter().any(has_inequality))
}

/// Converts the key of a legacy condition to the expression that reads it. It first checks that the `values` that are
/// compared with the key are valid.
fn legacy_operand(key: &Json, values: &[Json]) -> Result<Json, String> {
    if let Some(value) = values.iter().find(|value| value.is_null() || value.is_array() || value.is_object()) {
        return Err(format!("a legacy filter cannot compare with {value}"));
    }
    match key.as_str() {
        Some("$type") => match values.iter().find(|value| !is_geometry_type(value)) {
            Some(value) => Err(format!("`$type` must be \"Point\", \"LineString\" or \"Polygon\", not {value}")),
            None => Ok(json!(["geometry-type"])),
        },
        Some("$id") => Ok(json!(["id"])),
        Some(name) => Ok(json!(["get", name])),
        None => Err(format!("it mixes the legacy syntax with the expression {key}")),
    }
}

fn is_geometry_type(value: &Json) -> bool {
    matches!(value.as_str(), Some("Point" | "LineString" | "Polygon"))
}

/// Converts a legacy `<`, `<=`, `>` or `>=`. For a value of a different type, the legacy comparison is false, but an
/// expression would fail. The result therefore tests the type first.
fn legacy_ordering(operator: &str, operand: &Json, value: &Json) -> Json {
    let (type_name, comparison) = match value {
        Json::Bool(truth) => ("boolean", json!([operator, ["to-number", operand], u8::from(*truth)])),
        Json::String(_) => ("string", json!([operator, operand, value])),
        _ => ("number", json!([operator, operand, value])),
    };
    json!(["all", ["==", ["typeof", operand], type_name], comparison])
}

/// Converts a legacy `has`. Every feature has a `$type`.
fn legacy_presence(key: &str) -> Json {
    match key {
        "$type" => json!(true),
        "$id" => json!(["!=", ["id"], null]),
        _ => json!(["has", key]),
    }
}

/// Converts a legacy `all` or `any`.
fn legacy_combination(operator: &str, conditions: &[Json]) -> Result<Json, String> {
    let mut expression = vec![json!(operator)];
    for condition in conditions {
        expression.push(from_legacy(condition)?);
    }
    Ok(Json::Array(expression))
}

/// Converts a legacy filter to an expression. An error says why MapLibre would reject the filter.
fn from_legacy(filter: &Json) -> Result<Json, String> {
    Ok(match split(filter).unwrap_or_default() {
        (operator @ ("all" | "any"), conditions) => legacy_combination(operator, conditions)?,
        ("none", conditions) => json!(["!", legacy_combination("any", conditions)?]),
        ("in" | "!in", []) => json!(true),
        ("has", [Json::String(key)]) => legacy_presence(key),
        ("!has", [Json::String(key)]) => json!(["!", legacy_presence(key)]),
        ("in", [key, values @ ..]) => json!(["in", legacy_operand(key, values)?, ["literal", values]]),
        ("!in", [key, values @ ..]) => json!(["!", ["in", legacy_operand(key, values)?, ["literal", values]]]),
        (operator @ ("==" | "!="), [key, values @ ..]) if values.len() == 1 => {
            json!([operator, legacy_operand(key, values)?, values[0]])
        }
        (operator @ ("<" | "<=" | ">" | ">="), [key, values @ ..]) if values.len() == 1 && key != "$type" => {
            legacy_ordering(operator, &legacy_operand(key, values)?, &values[0])
        }
        _ => {
            return Err(format!("{filter} is not valid in the legacy syntax, which the rest of the filter uses"));
        }
    })
}

/// Compiles a filter in either syntax, and finds its inputs. An error says why MapLibre would reject the filter.
pub(super) fn compile(filter: &Json) -> Result<(Expr, Inputs), String> {
    let modern = if syntax(filter) == Syntax::Legacy { from_legacy(filter)? } else { filter.clone() };
    let (readable, replaced) = with_stand_ins(&modern, false);
    let parsed = parse(&readable).map_err(|cause| cause.to_string())?;
    let expression = match typecheck(&parsed, Some(&Type::Boolean), false) {
        Ok(checked) => checked,
        // Unlike a property, a filter may read the zoom anywhere.
        Err(cause) if matches!(cause.kind, ParseErrorKind::Zoom(_)) => parsed,
        Err(cause) => return Err(cause.to_string()),
    };
    let inputs = Inputs::of(&expression).with_replaced(replaced);
    if inputs.reads_feature_state() {
        return Err("it cannot depend on `feature-state`".into());
    }
    Ok((expression, inputs))
}
