//! A `[[landmark]]` of `verify.toml`: a fact about the world that every build must keep.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use itertools::Itertools;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::geometry::TILE_PIXELS;
use crate::base::tile::{Bounds, Zooms};
use crate::snapshot::map_style::Literal;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "LandmarkTable")]
pub(crate) struct Landmark {
    pub name: String,
    pub place: Place,
    /// `None` is the archive's deepest.
    pub zooms: Option<Zooms>,
    pub layer: String,
    pub attributes: BTreeMap<String, Literal>,
    /// Whether the fact is that no such feature is there.
    pub absent: bool,
    pub at_least: u64,
}

#[derive(Clone, Copy, Debug, derive_more::Display)]
pub(crate) enum Place {
    /// A line or a point may be `within` that many pixels.
    #[display("at {},{}", point.longitude, point.latitude)]
    At { point: LonLat, within: f64 },
    #[display("in {_0}")]
    Box(Bounds),
    #[display("anywhere")]
    Anywhere,
}

const DEFAULT_WITHIN: f64 = 4.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LandmarkTable {
    name: String,
    at: Option<LonLat>,
    #[serde(default, deserialize_with = "bbox")]
    bbox: Option<Bounds>,
    #[serde(default, deserialize_with = "crate::compare::known::parsed")]
    zooms: Option<Zooms>,
    layer: String,
    #[serde(default, rename = "where", deserialize_with = "attributes")]
    attributes: BTreeMap<String, Literal>,
    #[serde(default)]
    absent: bool,
    #[serde(default, deserialize_with = "pixels")]
    within: Option<f64>,
    at_least: Option<NonZeroU64>,
}

impl TryFrom<LandmarkTable> for Landmark {
    type Error = String;

    fn try_from(table: LandmarkTable) -> Result<Self, String> {
        let LandmarkTable { name, at, bbox, zooms, layer, attributes, absent, within, at_least } = table;
        let wrong = |cause: &str| Err(format!("landmark {name:?}: {cause}"));
        let place = match (at, bbox) {
            (Some(_), Some(_)) => return wrong("give `at` or `bbox`, not both"),
            (Some(point), None) => Place::At { point, within: within.unwrap_or(DEFAULT_WITHIN) },
            (None, _) if within.is_some() => return wrong("`within` needs `at`"),
            (None, Some(bounds)) => Place::Box(bounds),
            (None, None) => Place::Anywhere,
        };
        if absent && at_least.is_some() {
            return wrong("`absent` and `at_least` contradict each other");
        }
        Ok(Self { name, place, zooms, layer, attributes, absent, at_least: at_least.map_or(1, NonZeroU64::get) })
    }
}

fn bbox<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Bounds>, D::Error> {
    let bounds: Bounds = Vec::<f64>::deserialize(input)?.iter().join(",").parse().map_err(D::Error::custom)?;
    if bounds.west > bounds.east {
        return Err(D::Error::custom("west is beyond east; across the antimeridian, give a landmark for each side"));
    }
    Ok(Some(bounds))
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

fn pixels<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    let pixels = f64::deserialize(input)?;
    if (0.0..=TILE_PIXELS).contains(&pixels) {
        Ok(Some(pixels))
    } else {
        Err(D::Error::custom(format!("expected 0 to {TILE_PIXELS} pixels")))
    }
}
