//! Follows a sample of a layer's points from one zoom to the next, in a fixed amount of memory.
//!
//! A point's identity is a hash, and the sample of a zoom contains the points with the smallest hashes. While the next
//! zoom is read, each of its points is looked up in that sample.

use crate::examine::verify::geometry::TILE_PIXELS;
use crate::examine::verify::identity::KnownPoint;
use crate::examine::verify::rules::prelude::*;
use crate::read::archive::Entry;

const SAMPLE_SIZE: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub tile: Address,
    pub point: KnownPoint,
}

impl Sighting {
    /// Returns the point's position on the whole map, in pixels of its zoom.
    pub fn pixel(&self) -> [f64; 2] {
        let corner = [self.tile.x, self.tile.y];
        [0, 1].map(|axis| (f64::from(corner[axis]) + f64::from(self.point.at[axis])) * TILE_PIXELS)
    }
}

/// One point at two zooms. Distances are in pixels of the lower zoom.
#[derive(Clone, Copy)]
pub(super) struct PointMove {
    pub from: Sighting,
    pub to: Sighting,
}

impl PointMove {
    /// Returns how far the point moved to the right and down.
    pub fn step(&self) -> [f64; 2] {
        let scale = f64::from(self.to.tile.z - self.from.tile.z).exp2();
        let [right, down] = [0, 1].map(|axis| self.to.pixel()[axis] / scale - self.from.pixel()[axis]);
        // The shorter way may lead across the antimeridian.
        let world = f64::from(self.from.tile.z).exp2() * TILE_PIXELS;
        [right - (right / world).round() * world, down]
    }

    pub fn pixels(&self) -> f64 {
        let [right, down] = self.step();
        right.hypot(down)
    }
}

/// How often an identity occurs at one zoom.
#[derive(Clone, Copy)]
enum Occurrences {
    Never,
    Once(Sighting),
    Repeatedly,
}

impl Occurrences {
    /// Notes that each tile of a run has the point.
    fn add(&mut self, run: &Entry, point: &KnownPoint) {
        *self = match self {
            Self::Never if run.tiles() == 1 => Self::Once(Sighting { tile: run.address(), point: *point }),
            _ => Self::Repeatedly,
        };
    }
}

#[derive(Default)]
pub(super) struct PointSample {
    z: u8,
    /// The sample of this zoom, by identity.
    own: BTreeMap<u64, Occurrences>,
    /// The smallest identity that the sample had no room for.
    min_dropped: Option<u64>,
    /// The unique points in the sample of the previous zoom, each with how often this zoom has it.
    previous: FxHashMap<u64, (Sighting, Occurrences)>,
}

impl PointSample {
    pub fn zoom(&self) -> u8 {
        self.z
    }

    pub fn add(&mut self, run: &Entry, points: &[KnownPoint]) {
        for point in points {
            if let Some((_, seen)) = self.previous.get_mut(&point.identity) {
                seen.add(run, point);
            }
            if self.min_dropped.is_none_or(|dropped| point.identity < dropped) {
                self.own.entry(point.identity).or_insert(Occurrences::Never).add(run, point);
                if self.own.len() > SAMPLE_SIZE {
                    self.min_dropped = self.own.pop_last().map(|(identity, _)| identity);
                }
            }
        }
    }

    /// Returns the moves of the points that are unique both at the previous zoom and at this one.
    pub fn moves(&self) -> Vec<PointMove> {
        let moves = self.previous.values().filter_map(|&(from, seen)| match seen {
            Occurrences::Once(to) => Some(PointMove { from, to }),
            Occurrences::Never | Occurrences::Repeatedly => None,
        });
        moves.sorted_by_key(|it| it.from.point.identity).collect()
    }

    /// Starts a higher zoom, and returns the moves into the zoom that has just ended.
    pub fn start_zoom(&mut self, z: u8) -> Vec<PointMove> {
        let moves = self.moves();
        self.z = z;
        self.min_dropped = None;
        self.previous.clear();
        for (identity, seen) in std::mem::take(&mut self.own) {
            if let Occurrences::Once(sighting) = seen {
                self.previous.insert(identity, (sighting, Occurrences::Never));
            }
        }
        moves
    }
}
