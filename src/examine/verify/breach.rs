//! The ways in which a tile can violate its schema, and the message for each.

use crate::base::feature::GeometryType;
use crate::base::support::text::quoted;
use crate::base::tile::{MAX_ZOOM, Zooms};
use crate::examine::schema::ValueBreach;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum SchemaBreach {
    UnlistedLayer,
    MissingLayer,
    UnlistedKey,
    Geometry(GeometryType),
    OutsideZooms(Zooms),
    Value(ValueBreach),
    /// The key is on `share` of the layer's features, but the schema requires at least the share `least`.
    Rare {
        share: f64,
        least: f64,
    },
}

impl SchemaBreach {
    /// Whether each distinct value gets its own example. That helps for values that are not in the schema's list, but
    /// not for a thousand numbers that are all too large.
    pub fn is_listed_by_value(self) -> bool {
        self == Self::Value(ValueBreach::Unlisted)
    }

    pub fn describe(self, key: Option<&str>, value: Option<&serde_json::Value>) -> String {
        let key = key.unwrap_or_default();
        let json = value.unwrap_or_default();
        let value = if json.is_null() { "not a finite number".to_owned() } else { json.to_string() };
        match self {
            Self::UnlistedLayer => "the schema does not list the layer".into(),
            Self::MissingLayer => "the schema requires the layer, but no tile has a feature in it".into(),
            Self::UnlistedKey => format!("the schema does not list the key {}", quoted(key)),
            Self::Geometry(kind) => format!("the layer may not have features of the type {}", kind.name()),
            Self::OutsideZooms(Zooms { min, max: MAX_ZOOM }) => format!("the layer is not allowed below z{min}"),
            Self::OutsideZooms(zooms) => format!("the layer is allowed only at z{zooms}"),
            Self::Value(ValueBreach::Kind) => {
                let kind = match json {
                    serde_json::Value::String(_) => "string",
                    serde_json::Value::Bool(_) => "boolean",
                    _ => "number",
                };
                format!("{key} may not be a {kind}, but is {value}")
            }
            Self::Value(ValueBreach::Below(min)) => format!("{key} must be at least {min}, but is {value}"),
            Self::Value(ValueBreach::Above(max)) => format!("{key} must be at most {max}, but is {value}"),
            Self::Value(ValueBreach::Unlisted) => format!("{key} = {value} is not among the allowed values"),
            Self::Rare { share, least } => {
                // The share is rounded down, so that 89.99% is not shown as the 90% that the schema requires.
                let percent = (share * 1000.0).floor() / 10.0;
                let required = (least * 100.0) as f32;
                format!("{key} is on only {percent}% of the features, but the schema requires {required}%")
            }
        }
    }
}
