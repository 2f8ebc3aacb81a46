//! A `[[landmark]]` of `verify.toml`: a fact about the world that every build must keep.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::geometry::TILE_PIXELS;
use crate::map_style::Literal;
use crate::tile::Zooms;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Landmark {
    pub name: String,
    pub at: LonLat,
    /// `None` is the archive's deepest.
    #[serde(default, deserialize_with = "zooms")]
    pub zooms: Option<Zooms>,
    pub layer: String,
    #[serde(default, rename = "where", deserialize_with = "attributes")]
    pub attributes: BTreeMap<String, Literal>,
    /// Whether the fact is that no such feature is there.
    #[serde(default)]
    pub absent: bool,
    /// How many pixels away a line or a point may be.
    #[serde(default = "Landmark::default_within", deserialize_with = "pixels")]
    pub within: f64,
}

impl Landmark {
    pub fn default_within() -> f64 {
        4.0
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub(crate) struct LonLat {
    pub longitude: f64,
    pub latitude: f64,
}

impl TryFrom<Vec<f64>> for LonLat {
    type Error = &'static str;

    fn try_from(degrees: Vec<f64>) -> Result<Self, Self::Error> {
        match degrees[..] {
            [longitude, latitude] if longitude.abs() <= 180.0 && latitude.abs() <= 85.06 => {
                Ok(Self { longitude, latitude })
            }
            _ => Err("expected [longitude, latitude] in degrees, longitude first, within 85 degrees of the equator"),
        }
    }
}

fn zooms<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Zooms>, D::Error> {
    let text = match toml::Value::deserialize(input)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(D::Error::custom)
}

fn attributes<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, Literal>, D::Error> {
    let attribute = |(key, value): (String, toml::Value)| match value {
        toml::Value::String(text) => Ok((key, Literal::String(text))),
        toml::Value::Integer(number) => Ok((key, Literal::Number(number as f64))),
        toml::Value::Float(number) => Ok((key, Literal::Number(number))),
        toml::Value::Boolean(truth) => Ok((key, Literal::Boolean(truth))),
        _ => Err(D::Error::custom(format!("the value of {key:?} must be a string, a number or a boolean"))),
    };
    toml::Table::deserialize(input)?.into_iter().map(attribute).collect()
}

fn pixels<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    let pixels = f64::deserialize(input)?;
    if (0.0..=TILE_PIXELS).contains(&pixels) {
        Ok(pixels)
    } else {
        Err(D::Error::custom(format!("expected 0 to {TILE_PIXELS} pixels")))
    }
}
