//! Handles the newer parts of MapLibre's expression syntax, which `maplibre-expr` cannot evaluate.
//!
//! Each such part is replaced by a *stand-in*, which is a placeholder of the same type. The rest of the expression can
//! then still be type-checked, and its inputs can be found. The value of such an expression is meaningless, so reports
//! say that whatever depends on it is not checked.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

/// A stand-in calls this operator so that the library cannot optimise it into a constant. Real style layers never use
/// it.
pub(super) const UNKNOWN_INPUT: &str = "accumulated";

const CAMERA_OPERATORS: [&str; 3] = ["pitch", "bearing", "distance-from-camera"];
const INTERPOLATIONS: [&str; 2] = ["interpolate-oklch", "interpolate-oklab"];
const COLOUR_FUNCTIONS: [&str; 3] = ["oklch(", "oklab(", "color("];

/// Does the same as `maplibre_expr::is_expression`, but also recognises the newer operators.
pub(super) fn is_expression(json: &Json) -> bool {
    let mut newer = CAMERA_OPERATORS.iter().chain(&INTERPOLATIONS).chain(&["semiliteral"]);
    maplibre_expr::is_expression(json) || newer.any(|operator| json[0] == *operator)
}

/// Returns the expression with its stand-ins, and the names of what they replace. `is_colour` says whether the
/// expression gives a colour.
pub(super) fn with_stand_ins(expression: &Json, is_colour: bool) -> (Json, BTreeSet<String>) {
    let mut readable = expression.clone();
    let mut replaced = BTreeSet::new();
    replace(&mut readable, is_colour, &mut replaced);
    (readable, replaced)
}

/// Replaces the newer syntax at any depth of `json`, and adds the name of each replaced part to `replaced`.
fn replace(json: &mut Json, is_colour: bool, replaced: &mut BTreeSet<String>) {
    match json {
        Json::String(text) if is_colour => {
            let spelling = text.trim_start().to_lowercase();
            if let Some(function) = COLOUR_FUNCTIONS.iter().find(|function| spelling.starts_with(**function)) {
                replaced.insert(format!("{function})"));
                *json = json!("grey");
            }
        }
        Json::Object(options) => {
            for (name, option) in options {
                replace(option, name == "text-color", replaced);
            }
        }
        Json::Array(parts) => {
            if let Some(stand_in) = replace_in_call(parts, is_colour, replaced) {
                *json = stand_in;
            }
        }
        _ => {}
    }
}

/// Replaces the newer syntax in the arguments of a call. If the whole call needs a stand-in, it returns that stand-in.
fn replace_in_call(parts: &mut [Json], is_colour: bool, replaced: &mut BTreeSet<String>) -> Option<Json> {
    let operator = parts.first()?.as_str()?.to_owned();
    match (operator.as_str(), &mut parts[1..]) {
        ("literal", [Json::Array(_) | Json::Object(_)]) => None,
        ("semiliteral", [Json::Array(items)]) => {
            // The items become variables that nothing uses, so that their inputs are still found.
            let mut stand_in = vec![json!("let"), json!("none"), json!(0)];
            for (index, item) in items.iter_mut().enumerate() {
                replace(item, is_colour, replaced);
                stand_in.extend([json!(format!("item{index}")), item.take()]);
            }
            // This body has no type that is known in advance, so it passes the type check wherever the list stood.
            stand_in.push(json!(["get", ["to-string", [UNKNOWN_INPUT]], ["literal", {}]]));
            replaced.insert(operator);
            Some(Json::Array(stand_in))
        }
        ("semiliteral", [constant]) => Some(json!(["literal", constant])),
        (name, []) if CAMERA_OPERATORS.contains(&name) => {
            replaced.insert(operator);
            Some(json!(0))
        }
        (name, arguments) => {
            let count = arguments.len();
            for (index, argument) in arguments.iter_mut().enumerate() {
                // In a `match`, a list of labels such as `["pitch"]` looks like a call, but is not one.
                let is_label = name == "match" && index % 2 == 1 && index + 1 < count;
                if !is_label {
                    replace(argument, is_colour || name == "to-color", replaced);
                }
            }
            if INTERPOLATIONS.contains(&name) {
                parts[0] = json!("interpolate-lab");
                replaced.insert(operator);
            }
            None
        }
    }
}
