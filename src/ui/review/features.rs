//! Finds the features that the page highlights and shows in a table: those of one difference, or those under a click.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::Review;
use super::change_id::{ChangeId, changes};
use super::sight::Sight;
use crate::base::feature::rings::bounds;
use crate::base::feature::{GeometryType, Point, Value};
use crate::base::support::error::Result;
use crate::base::support::text::{lossy, shorten};
use crate::base::tile::Address;
use crate::examine::regress::{
    Describer, DifferenceExample, FeatureDiff, LayerDiff, Sides, TileDiff, displacement, wording,
};
use crate::snapshot::canon::CanonicalFeature;

/// The maximum number of features that are highlighted for a whole layer or tile.
const MAX_HIGHLIGHTED: usize = 500;
/// The maximum number of features that are listed for a click.
const MAX_CLICKED: usize = 20;
const MAX_VALUE_LENGTH: usize = 2000;
/// MapLibre does not draw a line that is smaller than this fraction of the tile's side.
const SMALLEST_LINE: f64 = 1.0 / 4096.0;

/// A position in a tile, as fractions of the tile's side from the top left corner.
#[derive(Clone, Copy)]
pub(super) struct TilePlace {
    pub tile: Address,
    pub x: f64,
    pub y: f64,
}

impl TilePlace {
    fn lon_lat(self) -> [f64; 2] {
        self.tile.point(self.x, self.y).lon_lat().into()
    }
}

/// The geometry that the page highlights for a feature, in longitudes and latitudes.
#[derive(Default, Serialize)]
struct Highlight {
    /// The feature's points, and one point for each line or ring that is too small to be drawn.
    points: Vec<[f64; 2]>,
    /// The feature's lines. A polygon is sent as the lines of its rings, so that an invalid polygon is shown unchanged.
    lines: Vec<Vec<[f64; 2]>>,
}

impl Highlight {
    fn of(feature: &CanonicalFeature<'_>, tile: Address, extent: u32) -> Self {
        let extent = f64::from(extent.max(1));
        let mut highlight = Self::default();
        for path in feature.geometry.paths().iter() {
            let places = path.iter().map(|&[x, y]| TilePlace { tile, x: x as f64 / extent, y: y as f64 / extent });
            let on_earth = places.map(TilePlace::lon_lat);
            let [low, high] = bounds(path);
            let size = (high[0] - low[0]).max(high[1] - low[1]) as f64 / extent;
            if feature.kind == GeometryType::POINT {
                highlight.points.extend(on_earth);
            } else if size < SMALLEST_LINE {
                highlight.points.extend(on_earth.take(1));
            } else {
                highlight.lines.push(on_earth.collect());
            }
        }
        highlight
    }
}

#[derive(Serialize)]
struct AttributeRow {
    key: String,
    #[serde(flatten)]
    texts: Sides<Option<String>>,
    differs: bool,
}

impl AttributeRow {
    /// Returns the row for one key. If the two values have different types, a value that is not a string is shown with
    /// its type, because `1` and `1.0` could look the same.
    fn new(key: &[u8], values: Sides<Option<&Value<'_>>>) -> Self {
        let types_differ = values.both().is_some_and(|values| !values.map(Value::type_name).are_equal());
        let text = |value: &Value<'_>| match value {
            Value::String(text) => wording::quoted(&shorten(&lossy(text), MAX_VALUE_LENGTH)),
            number if types_differ => format!("{number} ({})", number.type_name()),
            other => other.to_string(),
        };
        Self { key: lossy(key), texts: values.map(|value| value.map(text)), differs: !values.are_equal() }
    }
}

#[derive(Serialize)]
struct FeatureJson {
    layer: String,
    id: Option<String>,
    kind: &'static str,
    /// This is `added`, `removed`, `unchanged`, or a description of how the feature changed.
    status: String,
    attributes: Vec<AttributeRow>,
    geometry: Sides<Option<Highlight>>,
}

/// Describes how a feature changed, for [`FeatureJson::status`].
fn feature_status(diff: &FeatureDiff<'_>) -> String {
    match (diff.features.both(), diff.movement) {
        (None, _) if diff.features.new.is_some() => "added".into(),
        (None, _) => "removed".into(),
        (Some(both), Some(movement)) => wording::movement(both, movement.displacement),
        (Some(both), None) if both.are_equal() => "unchanged".into(),
        (Some(_), None) => "attributes changed".into(),
    }
}

impl FeatureJson {
    fn new(tile: Address, layer: &LayerDiff<'_>, diff: &FeatureDiff<'_>) -> Self {
        let features = diff.features;
        let mut values = BTreeMap::<&[u8], Sides<Option<&Value<'_>>>>::new();
        for (key, value) in features.old.into_iter().flat_map(|feature| &feature.attributes) {
            values.entry(key).or_default().old = Some(value);
        }
        for (key, value) in features.new.into_iter().flat_map(|feature| &feature.attributes) {
            values.entry(key).or_default().new = Some(value);
        }
        let rows = values.into_iter().map(|(key, values)| AttributeRow::new(key, values));
        Self {
            layer: lossy(layer.name),
            // The id is sent as text, because JavaScript rounds numbers over 2^53.
            id: features.latest().id.map(|id| id.to_string()),
            kind: features.latest().kind.name(),
            status: feature_status(diff),
            attributes: rows.sorted_by_key(|row| !row.differs).collect(),
            geometry: features
                .zip(layer.extents())
                .map(|(feature, extent)| Some(Highlight::of(feature?, tile, extent))),
        }
    }
}

/// The first features of a list, and the length of the whole list.
#[derive(Default, Serialize)]
pub(super) struct FeatureList {
    features: Vec<FeatureJson>,
    total: usize,
}

/// One difference, and where the map must look to show it.
#[derive(Serialize)]
pub(super) struct DifferenceJson {
    #[serde(flatten)]
    example: DifferenceExample,
    sight: Sight,
    #[serde(flatten)]
    features: FeatureList,
}

/// Whether an edge crosses the horizontal ray that goes to the right from a point.
fn crosses_ray(from: Point, to: Point, [x, y]: [f64; 2]) -> bool {
    let [from_x, from_y] = from.map(|at| at as f64);
    let [to_x, to_y] = to.map(|at| at as f64);
    (from_y > y) != (to_y > y) && x < from_x + (y - from_y) / (to_y - from_y) * (to_x - from_x)
}

/// Whether a polygon contains a point, by the even-odd rule.
fn covers(feature: &CanonicalFeature<'_>, point: [f64; 2]) -> bool {
    let paths = feature.geometry.paths();
    let edges = paths.iter().flat_map(|ring| ring.iter().tuple_windows());
    edges.filter(|&(&from, &to)| crosses_ray(from, to, point)).count() % 2 == 1
}

/// Whether a feature covers a place or comes within `radius` of it. `radius` is a fraction of the tile's side.
fn is_at(feature: &CanonicalFeature<'_>, extent: u32, place: TilePlace, radius: f64) -> bool {
    let extent = f64::from(extent);
    let point = [place.x * extent, place.y * extent];
    feature.kind == GeometryType::POLYGON && covers(feature, point)
        || displacement::is_within(feature, point, radius * extent)
}

/// Whether the old or the new version of a feature is at a place.
fn is_either_side_at(layer: &LayerDiff<'_>, diff: &FeatureDiff<'_>, place: TilePlace, radius: f64) -> bool {
    let mut sides = diff.features.zip(layer.extents()).into_iter();
    sides.any(|(feature, extent)| feature.is_some_and(|feature| is_at(feature, extent, place, radius)))
}

impl Review<'_> {
    /// Calls `visit` with the differences of one tile. Returns `None` if neither archive has the tile.
    pub(super) fn with_diff_of<T>(&self, tile: Address, visit: impl FnOnce(&TileDiff<'_>) -> T) -> Result<Option<T>> {
        let entries = self.regress.archives().try_map(|archive| archive.find(tile))?;
        if entries.old.is_none() && entries.new.is_none() {
            return Ok(None);
        }
        self.regress.with_diff(entries, visit).map(Some)
    }

    /// Returns a difference with its features, or `None` if the tile has no difference with this id.
    pub(super) fn difference(&self, tile: Address, id: ChangeId) -> Result<Option<DifferenceJson>> {
        let found = self.with_diff_of(tile, |diff| {
            let difference = changes(diff).into_iter().find(|change| change.id == id)?.difference;
            let all = diff.features(difference.subject);
            let highlighted = &all[..all.len().min(MAX_HIGHLIGHTED)];
            let first = highlighted.iter().map(|(layer, feature)| FeatureJson::new(tile, layer, feature));
            Some(DifferenceJson {
                example: Describer::new(diff).describe(&difference),
                sight: Sight::of(tile, highlighted),
                features: FeatureList { features: first.collect(), total: all.len() },
            })
        })?;
        Ok(found.flatten())
    }

    /// Returns the features of either side at a place, whether or not the style draws them.
    ///
    /// Changed features come first. After that, points come before lines, lines before polygons, and small features
    /// before large ones.
    pub(super) fn features_at(&self, place: TilePlace, radius: f64) -> Result<FeatureList> {
        let found = self.with_diff_of(place.tile, |diff| {
            let mut hits = Vec::new();
            for layer in &diff.layers {
                let unchanged = layer.unchanged.iter().map(|feature| FeatureDiff::unchanged(feature));
                for feature in layer.features.iter().copied().chain(unchanged) {
                    if is_either_side_at(layer, &feature, place, radius) {
                        hits.push((layer, feature));
                    }
                }
            }
            hits.sort_by_cached_key(|(_, hit)| {
                let feature = hit.features.latest();
                let [low, high] = bounds(&feature.geometry.points);
                (hit.features.are_equal(), feature.kind, high[0] - low[0] + high[1] - low[1])
            });
            let first = hits.iter().take(MAX_CLICKED).map(|(layer, hit)| FeatureJson::new(place.tile, layer, hit));
            FeatureList { features: first.collect(), total: hits.len() }
        })?;
        Ok(found.unwrap_or_default())
    }
}
