//! A style layer's properties for one feature, as the values that SVG takes.

use maplibre_expr::{EvaluationContext, Value};

use super::PIXEL;
use crate::snapshot::map_style::Painter;

/// Far beyond any picture, and short to write.
const MAX_NUMBER: f64 = 1e9;

/// To two decimals, and never `-0`.
pub(super) fn rounded(number: f64) -> f64 {
    (number * 100.0).round() / 100.0 + 0.0
}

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

    /// A property in pixels, in the picture's units.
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

    /// Of a list, the first.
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

    /// The attributes that paint with a colour, as the `fill` or the `stroke` that `role` names.
    /// `None` if the colour is unset or transparent.
    pub fn ink(self, role: &str, colour: &str, opacity: &str) -> Option<String> {
        let Value::Color(colour) = self.value(colour) else { return None };
        let [red, green, blue] = [colour.r, colour.g, colour.b].map(|part| (part * 255.0).round() as u8);
        let opacity = rounded(colour.a * self.number(opacity).clamp(0.0, 1.0));
        let translucence = if opacity < 1.0 { format!(" {role}-opacity=\"{opacity}\"") } else { String::new() };
        (opacity > 0.0).then(|| format!(" {role}=\"#{red:02x}{green:02x}{blue:02x}\"{translucence}"))
    }
}
