//! Formats names, values, numbers and changes for reports.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::base::support::text::{grouped, lossy, quoted};
use crate::compare::facts::ValueExample;

/// Describes a change as a percentage, such as `12% less area`. `less` is the word for a decrease.
pub(crate) fn percent_change(figures: Sides<u64>, less: &str, noun: &str) -> String {
    if figures.old == 0 {
        return format!("{noun} where there was none");
    }
    let direction = if figures.new < figures.old { less } else { "more" };
    let percent = 100.0 * figures.new.abs_diff(figures.old) as f64 / figures.old as f64;
    let amount = match percent {
        ..1.0 => "under 1".to_owned(),
        // "100% less" would say that nothing is left.
        99.0.. if figures.new < figures.old && figures.new > 0 => "99".to_owned(),
        _ => grouped(percent.round() as u64),
    };
    format!("{amount}% {direction} {noun}")
}

/// Formats the name of a layer or a key. It is in quotes unless it is one plain word.
pub(crate) fn shown_name(name: &[u8]) -> String {
    let name = lossy(name);
    let is_word = name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-:.".contains(c));
    if is_word { name } else { quoted(name) }
}

/// Lists the first few names, and says how many more there are.
pub(crate) fn shown_names(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    const MAX_NAMES_SHOWN: usize = 3;
    let mut names = names.into_iter();
    let first = names.by_ref().take(MAX_NAMES_SHOWN).map(|name| shown_name(name.as_ref())).join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// Formats a value. A string is in quotes unless it is one plain word that does not look like a number or a boolean.
pub(crate) fn shown_value(value: &Value<'_>) -> String {
    let text = value.to_string();
    let is_word =
        text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let is_ambiguous = text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok();
    if matches!(value, Value::String(_)) && (!is_word || is_ambiguous) { quoted(text) } else { text }
}

pub(crate) fn value_json(value: &Value<'_>) -> Json {
    match value {
        Value::String(_) | Value::Irregular(_) => json!(value.to_string()),
        Value::Float(bits) => json!(f32::from_bits(*bits)),
        Value::Double(bits) => json!(f64::from_bits(*bits)),
        Value::Int(number) | Value::Sint(number) => json!(number),
        Value::Uint(number) => json!(number),
        Value::Bool(truth) => json!(truth),
    }
}

/// Formats a number with thousands separators. A fraction is rounded to `digits` significant digits, but the digits
/// before the point are kept. Very large and very small numbers use an exponent.
pub(crate) fn shown_number(number: f64, digits: usize) -> String {
    let size = number.abs();
    if size >= 9e15 || size < 1e-6 && size != 0.0 {
        return format!("{number:.0$e}", digits - 1);
    }
    let decimals = (digits as f64 - 1.0 - size.log10().floor()).clamp(0.0, 16.0) as usize;
    let text = format!("{size:.decimals$}");
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let sign = if number < 0.0 { "-" } else { "" };
    let joined = format!("{sign}{}.{}", grouped(whole.parse().unwrap_or(0)), fraction.trim_end_matches('0'));
    joined.trim_end_matches('.').to_owned()
}

/// Formats one side of an example, without rounding.
fn exact_example_value(value: &Option<Value<'_>>) -> String {
    match value {
        None => "(none)".to_owned(),
        Some(text @ Value::String(_)) => quoted(text),
        Some(value) => value.to_string(),
    }
}

/// Formats one side of an example, and rounds it if it is a number.
fn rounded_example_value(value: &Option<Value<'_>>) -> String {
    match value.as_ref().and_then(Value::number) {
        Some(number) => shown_number(number, 7),
        None => exact_example_value(value),
    }
}

/// Formats an example, such as `3,270 -> 3.27` or `"Main Street" -> (none)`. Numbers are rounded, unless that would
/// hide the change.
pub(crate) fn shown_example(example: &ValueExample) -> String {
    let mut shown = example.as_ref().map(rounded_example_value);
    if shown.are_equal() {
        shown = example.as_ref().map(exact_example_value);
    }
    format!("{} -> {}", shown.old, shown.new)
}

pub(crate) fn shown_label(name: &[u8]) -> String {
    quoted(lossy(name))
}

pub(crate) fn shown_distance(metres: f64) -> String {
    if metres < 1000.0 { format!("{metres:.0} m") } else { format!("{} km", shown_number(metres / 1000.0, 2)) }
}
