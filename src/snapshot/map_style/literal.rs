//! The constants that a style compares attribute values with.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::base::feature::Value;
use crate::base::support::text::quoted;

/// A constant in a style. As in JavaScript, every number is a double, and values of different kinds are never equal.
#[derive(Clone, Debug, Serialize, Deserialize, derive_more::Display)]
#[serde(untagged, expecting = "expected a string, a number or a boolean")]
pub(crate) enum Literal {
    #[display("{}", quoted(_0))]
    String(String),
    Number(f64),
    Boolean(bool),
}

impl Literal {
    /// Converts a constant of an expression. Returns `None` unless it is a string, a number or a boolean.
    pub(super) fn of(constant: &maplibre_expr::Value) -> Option<Self> {
        match constant {
            maplibre_expr::Value::String(text) => Some(Self::String(text.clone())),
            maplibre_expr::Value::Number(number) => Some(Self::Number(*number)),
            maplibre_expr::Value::Bool(truth) => Some(Self::Boolean(*truth)),
            _ => None,
        }
    }

    /// Returns the value of a different kind that `to-string` or `to-number` would turn into this one, if there is one.
    pub(super) fn before_conversion(&self) -> Option<Self> {
        match self {
            Self::String(text) => serde_json::from_str(text).ok().filter(|other: &Self| other.to_string() == *text),
            Self::Number(number) => Some(Self::String(number.to_string())),
            Self::Boolean(_) => None,
        }
    }

    /// Returns whether MapLibre treats this constant and an attribute value as equal.
    pub fn matches(&self, value: &Value<'_>) -> bool {
        match (self, value) {
            (Self::String(text), Value::String(bytes)) => text.as_bytes() == &bytes[..],
            (Self::Number(number), _) => value.number() == Some(*number),
            (Self::Boolean(truth), Value::Bool(other)) => truth == other,
            _ => false,
        }
    }

    /// Does the same as [`Literal::matches`], but 0.1 also matches the 32-bit float that is nearest to 0.1. This is
    /// used for constants in a user's settings.
    pub fn matches_at_its_precision(&self, value: &Value<'_>) -> bool {
        match self {
            Self::Number(number) => value.number() == Some(value.at_own_precision(*number)),
            other => other.matches(value),
        }
    }
}

/// Strings sort first, then numbers, and then booleans.
impl Ord for Literal {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Boolean(a), Self::Boolean(b)) => a.cmp(b),
            (Self::String(_), _) | (_, Self::Boolean(_)) => Ordering::Less,
            (Self::Boolean(_), _) | (_, Self::String(_)) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Literal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Literal {}
