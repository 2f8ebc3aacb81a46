//! The parts of MapLibre's expressions that `maplibre-expr` cannot evaluate.
//!
//! Each is replaced by a stand-in of the same type, so that the rest of the expression can still be checked and its
//! inputs found. The value of such an expression means nothing, and its style layer is reported as not judged.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

/// A stand-in calls this operator so that the library cannot fold it into a constant. Real style layers never use it.
pub(super) const UNKNOWN_INPUT: &str = "accumulated";

const CAMERA_OPERATORS: [&str; 3] = ["pitch", "bearing", "distance-from-camera"];
const INTERPOLATIONS: [&str; 2] = ["interpolate-oklch", "interpolate-oklab"];
const COLOUR_FUNCTIONS: [&str; 3] = ["oklch(", "oklab(", "color("];

/// Like `maplibre_expr::is_expression`, but it knows the newer operators too.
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

/// Replaces what it can inside a call, and returns the stand-in for the whole call if it needs one.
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
                // A list of labels such as `["pitch"]` only looks like a call.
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
