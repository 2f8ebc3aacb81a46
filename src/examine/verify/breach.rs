//! How a tile can break its schema.

use crate::base::feature::GeometryType;
use crate::base::support::text::quoted;
use crate::base::tile::{MAX_ZOOM, Zooms};
use crate::examine::schema::ValueBreach;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Breach {
    UnlistedLayer,
    MissingLayer,
    UnlistedKey,
    Geometry(GeometryType),
    OutsideZooms(Zooms),
    Value(ValueBreach),
    /// Fewer features have the key than must.
    Rare {
        share: f64,
        least: f64,
    },
}

impl Breach {
    /// Whether each value is worth an example of its own. A thousand numbers that are too large are not.
    pub fn is_listed_by_value(self) -> bool {
        self == Self::Value(ValueBreach::Unlisted)
    }

    pub fn describe(self, key: Option<&str>, value: Option<&serde_json::Value>) -> String {
        let key = key.unwrap_or_default();
        let json = value.unwrap_or_default();
        let value = if json.is_null() { "not a finite number".to_owned() } else { json.to_string() };
        match self {
            Self::UnlistedLayer => "the schema does not list the layer".into(),
            Self::MissingLayer => "the schema requires the layer, and no tile has a feature of it".into(),
            Self::UnlistedKey => format!("the schema does not list the key {}", quoted(key)),
            Self::Geometry(kind) => format!("the layer may not have features of the type {}", kind.name()),
            Self::OutsideZooms(Zooms { min, max: MAX_ZOOM }) => format!("the layer may not be there before z{min}"),
            Self::OutsideZooms(zooms) => format!("the layer may be only at z{zooms}"),
            Self::Value(ValueBreach::Kind) => {
                let kind = match json {
                    serde_json::Value::String(_) => "string",
                    serde_json::Value::Bool(_) => "boolean",
                    _ => "number",
                };
                format!("{key} may not be a {kind}, and is {value}")
            }
            Self::Value(ValueBreach::Below(min)) => format!("{key} must be at least {min}, and is {value}"),
            Self::Value(ValueBreach::Above(max)) => format!("{key} may be at most {max}, and is {value}"),
            Self::Value(ValueBreach::Unlisted) => format!("{key} = {value} is not among the allowed values"),
            Self::Rare { share, least } => {
                // Rounded down, so that a near miss does not read as the very share that is asked for.
                let percent = (share * 1000.0).floor() / 10.0;
                format!("{key} is missing: {percent}% of the features have it, and {}% must", (least * 100.0) as f32)
            }
        }
    }
}
