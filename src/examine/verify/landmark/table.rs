//! Reads a `[[landmark]]` of `verify.toml`, and says what it expects at each zoom.

use std::num::NonZeroU64;

use itertools::Itertools;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::Conditions;
use crate::base::support::text::quoted;
use crate::base::tile::{Bounds, Zooms};
use crate::examine::verify::geometry::TILE_PIXELS;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "LandmarkTable")]
pub(crate) struct Landmark {
    pub name: String,
    pub place: Place,
    /// The zooms to test. If neither this nor `from_zoom` is set, the archive's highest zoom is tested.
    pub zooms: Option<Zooms>,
    /// The features must be at this zoom and at every higher one, and at no lower one.
    pub from_zoom: Option<u8>,
    pub layer: String,
    pub id: Option<u64>,
    /// The conditions that select the features. The file calls them `where`.
    pub attributes: Conditions,
    /// The conditions that every selected feature must meet.
    pub require: Conditions,
    /// Whether the landmark passes only if it selects no feature.
    pub absent: bool,
    /// The minimum number of features that the landmark must select.
    pub at_least: u64,
}

/// How many features a landmark expects to select at one zoom.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CountExpectation {
    Present,
    Absent,
    /// There may be any number, and only `require` is tested.
    Optional,
}

impl Landmark {
    /// Returns a landmark that asks for any one feature of a layer at the highest zoom.
    pub fn in_layer(layer: &str) -> Self {
        Self {
            name: String::new(),
            place: Place::Anywhere,
            zooms: None,
            from_zoom: None,
            layer: layer.to_owned(),
            id: None,
            attributes: Conditions::default(),
            require: Conditions::default(),
            absent: false,
            at_least: 1,
        }
    }

    /// Returns what the landmark expects at zoom `z`, or `None` if it does not test that zoom. Clients overzoom the
    /// tiles of zoom `deepest`, so those tiles stand for every higher zoom too.
    pub fn expectation(&self, z: u8, deepest: u8) -> Option<CountExpectation> {
        if let Some(first) = self.from_zoom {
            return Some(if z < first.min(deepest) { CountExpectation::Absent } else { CountExpectation::Present });
        }
        let is_listed = match self.zooms {
            Some(zooms) => (zooms.min.min(deepest)..=zooms.max).contains(&z),
            None => z == deepest,
        };
        if is_listed {
            Some(if self.absent { CountExpectation::Absent } else { CountExpectation::Present })
        } else if self.zooms.is_none() && !self.require.is_empty() {
            // Without a list of zooms, `require` is tested at every zoom that has the features.
            Some(CountExpectation::Optional)
        } else {
            None
        }
    }

    /// Describes the selection for a message, such as ` with id 7, class = "town"`. It is empty if the landmark selects
    /// every feature.
    pub fn selection(&self) -> String {
        let id = self.id.map(|id| format!("id {id}"));
        let attributes = (!self.attributes.is_empty()).then(|| self.attributes.to_string());
        let parts = id.into_iter().chain(attributes).join(", ");
        if parts.is_empty() { parts } else { format!(" with {parts}") }
    }
}

#[derive(Clone, Copy, Debug, derive_more::Display)]
pub(crate) enum Place {
    /// A point on the map. A line or point feature counts as there if it is at most `within` pixels away.
    #[display("at {},{}", point.longitude, point.latitude)]
    At { point: LonLat, within: f64 },
    #[display("in {_0}")]
    Box(Bounds),
    #[display("anywhere")]
    Anywhere,
}

/// The default for `within`, in pixels.
const DEFAULT_WITHIN: f64 = 4.0;

/// A landmark as it is written in the file, before it is validated.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LandmarkTable {
    name: String,
    at: Option<LonLat>,
    #[serde(default, deserialize_with = "bbox")]
    bbox: Option<Bounds>,
    #[serde(default, deserialize_with = "crate::compare::known::parsed")]
    zooms: Option<Zooms>,
    #[serde(default, deserialize_with = "crate::compare::known::parsed")]
    from_zoom: Option<Zooms>,
    layer: String,
    id: Option<u64>,
    #[serde(default, rename = "where")]
    attributes: Conditions,
    require: Option<Conditions>,
    #[serde(default)]
    absent: bool,
    #[serde(default, deserialize_with = "pixels")]
    within: Option<f64>,
    at_least: Option<NonZeroU64>,
}

impl TryFrom<LandmarkTable> for Landmark {
    type Error = String;

    fn try_from(table: LandmarkTable) -> Result<Self, String> {
        let LandmarkTable {
            name,
            at,
            bbox,
            zooms,
            from_zoom,
            layer,
            id,
            attributes,
            require,
            absent,
            within,
            at_least,
        } = table;
        let wrong = |cause: &str| Err(format!("landmark {}: {cause}", quoted(&name)));
        let place = match (at, bbox) {
            (Some(_), Some(_)) => return wrong("give `at` or `bbox`, not both"),
            (Some(point), None) => Place::At { point, within: within.unwrap_or(DEFAULT_WITHIN) },
            (None, _) if within.is_some() => return wrong("`within` needs `at`"),
            (None, Some(bounds)) => Place::Box(bounds),
            (None, None) => Place::Anywhere,
        };
        let contradictions = [
            ("`absent` and `at_least`", absent && at_least.is_some()),
            ("`absent` and `require`", absent && require.is_some()),
            ("`absent` and `from_zoom`", absent && from_zoom.is_some()),
        ];
        if let Some((keys, _)) = contradictions.iter().find(|(_, is_given)| *is_given) {
            return wrong(&format!("{keys} contradict each other"));
        }
        if zooms.is_some() && from_zoom.is_some() {
            return wrong("give `zooms` or `from_zoom`, not both");
        }
        if from_zoom.is_some_and(|zooms| zooms.single().is_none()) {
            return wrong("`from_zoom` must be one zoom, and not a range");
        }
        if require.as_ref().is_some_and(Conditions::is_empty) {
            return wrong("`require` is empty, so it tests nothing");
        }
        let from_zoom = from_zoom.and_then(Zooms::single);
        let require = require.unwrap_or_default();
        let at_least = at_least.map_or(1, NonZeroU64::get);
        Ok(Self { name, place, zooms, from_zoom, layer, id, attributes, require, absent, at_least })
    }
}

fn bbox<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Bounds>, D::Error> {
    // The numbers are joined into text, so that `Bounds` validates them as it does a flag.
    let bounds: Bounds = Vec::<f64>::deserialize(input)?.iter().join(",").parse().map_err(D::Error::custom)?;
    if bounds.west > bounds.east {
        let cause = "west is greater than east; to cross the antimeridian, give a landmark for each side";
        return Err(D::Error::custom(cause));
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

fn pixels<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    let pixels = f64::deserialize(input)?;
    if (0.0..=TILE_PIXELS).contains(&pixels) {
        Ok(Some(pixels))
    } else {
        Err(D::Error::custom(format!("expected 0 to {TILE_PIXELS} pixels")))
    }
}
