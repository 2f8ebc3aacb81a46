//! Finds where the map must look to show a difference.

use itertools::Itertools;
use serde::Serialize;

use crate::base::feature::rings::bounds;
use crate::base::feature::{GeometryType, Point};
use crate::base::tile::Address;
use crate::examine::regress::{FeatureDiff, LayerDiff};

/// A position in a tile, as fractions of the tile's side from the top left corner. The buffer lies below 0 and above 1.
type TilePosition = [f64; 2];
/// A straight piece of a line or a ring. A point is a piece whose two ends are the same.
type StraightPiece = [TilePosition; 2];

const TILE_CENTRE: TilePosition = [0.5; 2];

/// Where to look, in longitudes and latitudes.
#[derive(Serialize)]
pub(super) struct Sight {
    /// The south-west and north-east corners of the box around everything that differs.
    bounds: [[f64; 2]; 2],
    /// A point on the geometry that differs. The map goes there if the bounds do not fit on the screen, because the
    /// centre of the bounds may be empty.
    spot: [f64; 2],
    /// Whether the features are known to lie outside the tile, where a map draws the neighbouring tiles instead.
    is_in_buffer: bool,
}

/// Returns the vertices of a feature that moved. If there are none, it returns all its points or segments.
fn pieces_of(layer: &LayerDiff<'_>, diff: &FeatureDiff<'_>) -> Vec<StraightPiece> {
    let feature = diff.features.latest();
    let mut pieces: Vec<[Point; 2]> = Vec::new();
    if diff.movement.is_some() {
        pieces.extend(diff.unshared_vertices().into_iter().map(|vertex| [vertex; 2]));
    }
    if pieces.is_empty() {
        for path in feature.geometry.paths().iter() {
            if feature.kind == GeometryType::POINT || path.len() == 1 {
                pieces.extend(path.iter().map(|&point| [point; 2]));
            } else {
                pieces.extend(path.windows(2).map(|pair| [pair[0], pair[1]]));
            }
        }
    }
    let extent = f64::from(layer.extent_of(diff).max(1));
    pieces.iter().map(|piece| piece.map(|point| point.map(|along| along as f64 / extent))).collect()
}

/// Returns the position on a piece that is nearest to `target`.
fn nearest_on([from, to]: StraightPiece, target: TilePosition) -> TilePosition {
    let [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    if from == to {
        return from;
    }
    let share = ((target[0] - from[0]) * dx + (target[1] - from[1]) * dy) / (dx * dx + dy * dy);
    let share = share.clamp(0.0, 1.0);
    [from[0] + share * dx, from[1] + share * dy]
}

/// Returns the top left and the bottom right corner of the box around some positions.
fn corners(positions: &[TilePosition]) -> Option<[TilePosition; 2]> {
    let (left, right) = positions.iter().map(|position| position[0]).minmax().into_option()?;
    let (top, bottom) = positions.iter().map(|position| position[1]).minmax().into_option()?;
    Some([[left, top], [right, bottom]])
}

/// Whether the box around the old or the new geometry of a feature meets the tile.
fn may_reach_tile(layer: &LayerDiff<'_>, diff: &FeatureDiff<'_>) -> bool {
    let extent = i64::from(layer.extent_of(diff));
    diff.features.into_iter().flatten().any(|feature| {
        let [low, high] = bounds(&feature.geometry.points);
        (0..2).all(|axis| low[axis] <= extent && high[axis] >= 0)
    })
}

/// Returns how far a position is from the tile's centre. A position in the buffer is farther than any in the tile, and
/// a position that the map cannot show is infinitely far.
fn remoteness(tile: Address, position: TilePosition) -> f64 {
    if !(0.0..=1.0).contains(&tile.point(position[0], position[1]).y) {
        return f64::INFINITY;
    }
    (position[0] - TILE_CENTRE[0]).abs().max((position[1] - TILE_CENTRE[1]).abs())
}

/// Converts a position to longitude and latitude. A position beyond the map's northern or southern edge is moved onto
/// that edge, where MapLibre draws it.
fn lon_lat(tile: Address, [x, y]: TilePosition) -> [f64; 2] {
    let mut point = tile.point(x, y);
    point.y = point.y.clamp(0.0, 1.0);
    point.lon_lat().into()
}

impl Sight {
    /// Returns the sight that shows `features`. If they have no geometry, it shows the whole tile.
    pub fn of(tile: Address, features: &[(&LayerDiff<'_>, &FeatureDiff<'_>)]) -> Self {
        let pieces = features.iter().flat_map(|(layer, diff)| pieces_of(layer, diff)).collect_vec();
        let [[left, top], [right, bottom]] = corners(pieces.as_flattened()).unwrap_or([[0.0; 2], [1.0; 2]]);
        let candidates = pieces.iter().map(|&piece| nearest_on(piece, TILE_CENTRE));
        let spot = candidates.min_by(|&a, &b| remoteness(tile, a).total_cmp(&remoteness(tile, b)));
        Self {
            bounds: [lon_lat(tile, [left, bottom]), lon_lat(tile, [right, top])],
            spot: lon_lat(tile, spot.unwrap_or(TILE_CENTRE)),
            is_in_buffer: !pieces.is_empty() && !features.iter().any(|(layer, diff)| may_reach_tile(layer, diff)),
        }
    }
}
