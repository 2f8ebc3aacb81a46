//! Evaluates a style layer's properties for one feature, and converts them to the values that SVG needs.

use maplibre_expr::{EvaluationContext, Value};

use super::PIXEL;
use crate::snapshot::map_style::Painter;

/// Numbers are clamped to this value, which is far larger than any picture but still short to write.
const MAX_NUMBER: f64 = 1e9;

/// Rounds to two decimals. The result is never `-0`.
pub(super) fn rounded(number: f64) -> f64 {
    (number * 100.0).round() / 100.0 + 0.0
}

/// A style layer together with the feature for which its properties are evaluated.
#[derive(Clone, Copy)]
pub(super) struct Look<'a> {
    pub painter: &'a Painter,
    pub context: &'a EvaluationContext,
}

fn number(value: &Value) -> f64 {
    match value {
        Value::Number(number) if !number.is_nan() => number.clamp(-MAX_NUMBER, MAX_NUMBER),
        _ => 0.0,
    }
}

impl Look<'_> {
    fn value(self, name: &str) -> Value {
        self.painter.value(name, self.context)
    }

    pub fn has(self, name: &str) -> bool {
        !self.text(name).is_empty()
    }

    pub fn is_true(self, name: &str) -> bool {
        matches!(self.value(name), Value::Bool(true))
    }

    pub fn number(self, name: &str) -> f64 {
        number(&self.value(name))
    }

    /// Reads a property that is in pixels, and converts it to picture units.
    pub fn length(self, name: &str) -> f64 {
        rounded(self.number(name) * PIXEL)
    }

    pub fn numbers(self, name: &str) -> Vec<f64> {
        match self.value(name) {
            Value::Array(items) => items.iter().map(number).collect(),
            _ => Vec::new(),
        }
    }

    pub fn pair(self, name: &str) -> [f64; 2] {
        self.numbers(name).try_into().unwrap_or_default()
    }

    /// Reads a property as text. For a list, this is its first item. It is empty if the property has no text.
    pub fn text(self, name: &str) -> String {
        match self.value(name) {
            Value::String(text) | Value::Image { name: text, .. } => text,
            Value::Formatted(sections) => sections.into_iter().map(|section| section.text).collect(),
            Value::Array(items) => match items.into_iter().next() {
                Some(Value::String(text)) => text,
                _ => String::new(),
            },
            _ => String::new(),
        }
    }

    /// Returns the SVG attributes that paint with the properties named by `colour` and `opacity`. `role` is either
    /// `fill` or `stroke`. Returns `None` if the colour is unset or transparent.
    pub fn ink(self, role: &str, colour: &str, opacity: &str) -> Option<String> {
        let Value::Color(colour) = self.value(colour) else { return None };
        let [red, green, blue] = [colour.r, colour.g, colour.b].map(|part| (part * 255.0).round() as u8);
        let opacity = rounded(colour.a * self.number(opacity).clamp(0.0, 1.0));
        let translucence = if opacity < 1.0 { format!(" {role}-opacity=\"{opacity}\"") } else { String::new() };
        (opacity > 0.0).then(|| format!(" {role}=\"#{red:02x}{green:02x}{blue:02x}\"{translucence}"))
    }
}
