//! Compares `seam` and `zoom-gap` with a brute-force version that tries every sample of every tile.

use std::collections::BTreeMap;

use itertools::Itertools;
use proptest::prelude::*;

use super::pyramid::{Quarter, child, parent};
use super::{Rule, VerifyResult, VerifySettings, verify};
use crate::base::support::pool::Pool;
use crate::base::tile::{Address, Bounds, Ids, TileFilter, first_id, zoom_ids, zoom_of};
use crate::read::archive::pmtiles::{Header, Writer};
use crate::read::archive::{Archive, Compression};
use crate::testing::seeded;
use crate::testing::tiles::{Layer, layer, polygon, tile};

const LAYERS: [&str; 2] = ["land", "water"];
const DEEPEST: u8 = 4;

/// A four-sided polygon, perhaps with a hole, in sixteenths of a tile.
#[derive(Clone, Debug)]
struct Patch {
    layer: usize,
    rings: Vec<Vec<[i32; 2]>>,
}

#[derive(Clone, Debug)]
struct Content {
    extent: i32,
    patches: Vec<Patch>,
}

impl Content {
    fn encode(&self) -> Vec<u8> {
        let scaled = |ring: &Vec<[i32; 2]>| ring.iter().map(|point| point.map(|at| at * self.extent / 16)).collect();
        let encode_layer = |(index, name): (usize, &str)| {
            let patches = self.patches.iter().filter(|patch| patch.layer == index);
            let shapes = patches.map(|patch| polygon(&patch.rings.iter().map(scaled).collect_vec()));
            Layer { extent: Some(self.extent as u32), ..layer(name, shapes) }
        };
        tile(LAYERS.into_iter().enumerate().map(encode_layer))
    }

    /// `point` is in shares of the tile. Every ring is convex, so a point is inside if it is on one side of all edges.
    fn covers(&self, layer: usize, point: [f64; 2]) -> bool {
        let [x, y] = point.map(|share| share * 16.0);
        let encloses = |ring: &Vec<[i32; 2]>| {
            let corners = ring.iter().map(|corner| corner.map(f64::from));
            let side = |(a, b): ([f64; 2], [f64; 2])| (b[0] - a[0]) * (y - a[1]) > (b[1] - a[1]) * (x - a[0]);
            corners.circular_tuple_windows().map(side).all_equal()
        };
        let is_in = |patch: &Patch| encloses(&patch.rings[0]) && !patch.rings[1..].iter().any(encloses);
        self.patches.iter().any(|patch| patch.layer == layer && is_in(patch))
    }
}

/// Generates a patch. Its east side may lean, with a slope that never passes exactly through a sample.
fn patch() -> impl Strategy<Value = Patch> {
    let low = || prop::sample::select(vec![-1, -1, -1, 0, 2, 5]);
    let high = || prop::sample::select(vec![17, 17, 17, 16, 13, 8]);
    let has_hole = prop::bool::weighted(0.2);
    (0..2_usize, [low(), low(), high(), high()], any::<bool>(), has_hole).prop_map(|(layer, sides, leans, has_hole)| {
        let [left, top, right, bottom] = sides;
        let lean = if leans && (bottom - top) % 2 == 1 { 2 } else { 0 };
        let mut rings = vec![vec![[left, top], [right, top], [right + lean, bottom], [left, bottom]]];
        if has_hole {
            rings.push(vec![[6, 6], [6, 8], [8, 8], [8, 6]]);
        }
        Patch { layer, rings }
    })
}

fn content() -> impl Strategy<Value = Content> {
    let extent = prop::sample::select(vec![512, 4096, 4800, 8192]);
    (extent, prop::collection::vec(patch(), 0..4)).prop_map(|(extent, patches)| Content { extent, patches })
}

struct Map {
    contents: Vec<Content>,
    /// Each run, with the index of its content.
    runs: Vec<(Ids, usize)>,
}

impl Map {
    /// Lays runs end to end, from pairs of a length and an index into `contents`. An index past the end makes a gap.
    fn new(contents: Vec<Content>, lengths: &[(u64, usize)]) -> Self {
        let mut runs = Vec::new();
        let mut start = 0;
        for &(length, index) in lengths.iter().cycle() {
            let end = (start + length.min(1 << zoom_of(start) << 1)).min(first_id(DEEPEST + 1));
            if start == end {
                break;
            }
            if index < contents.len() {
                runs.push((start..end, index));
            }
            start = end;
        }
        Self { contents, runs }
    }

    fn at(&self, z: u8, x: i64, y: i64) -> Option<&Content> {
        let id = Address::new(z.into(), x.rem_euclid(1 << z), y).ok()?.id();
        self.runs.iter().find(|(ids, _)| ids.contains(&id)).map(|&(_, index)| &self.contents[index])
    }

    fn verify(&self, filter: &TileFilter) -> crate::base::support::error::Result<VerifyResult> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut writer = Writer::new(file.as_file()).unwrap();
        for (ids, index) in &self.runs {
            writer.add(ids.clone(), &Compression::Gzip.compress(&self.contents[*index].encode(), false)).unwrap();
        }
        let world = Bounds { west: -180.0, south: -90.0, east: 180.0, north: 90.0 };
        writer.finish(&Header::of_tileset(0, DEEPEST, world), b"{}").unwrap();
        verify(&Archive::open(file.path()).unwrap(), &VerifySettings::default(), filter, &Pool::new(None))
    }

    fn seams(&self, tile: Address, layer: usize) -> u64 {
        let [x, y] = [tile.x, tile.y].map(i64::from);
        let Some(own) = self.at(tile.z, x, y) else { return 0 };
        let has_seam = |&[right, down]: &[i64; 2]| {
            let Some(neighbour) = self.at(tile.z, x + right, y + down) else { return false };
            let is_missing = |sample: i32| {
                let along = (f64::from(sample) + 0.5) / 64.0;
                [-1.0 / 1024.0, 1.0 / 1024.0].into_iter().all(|offset| {
                    let across = (right + down).max(0) as f64 + offset;
                    let point = if down == 0 { [across, along] } else { [along, across] };
                    let theirs = [point[0] - right as f64, point[1] - down as f64];
                    neighbour.covers(layer, theirs) && !own.covers(layer, point)
                })
            };
            (0..64).map(is_missing).tuple_windows().any(|(a, b)| a && b)
        };
        [[-1, 0], [1, 0], [0, -1], [0, 1]].into_iter().filter(has_seam).count() as u64
    }

    /// Returns whether the samples of zoom `z` in a block of `tile` are covered, or `None` if only some of them are.
    fn block(&self, tile: Address, [column, row]: [i64; 2], z: u8, layer: usize) -> Option<bool> {
        let per_block = 2 << (z + 1 - tile.z);
        let first_x = (i64::from(tile.x) * 8 + column) * per_block;
        let first_y = (i64::from(tile.y) * 8 + row) * per_block;
        let Some(content) = self.at(z, first_x / 32, first_y / 32) else { return Some(false) };
        let share = |sample: i64| ((sample % 32) as f64 + 0.5) / 32.0;
        let samples = (first_x..first_x + per_block).cartesian_product(first_y..first_y + per_block);
        samples.map(|(x, y)| content.covers(layer, [share(x), share(y)])).all_equal_value().ok()
    }

    fn repeats_parent(&self, tile: Address, layer: usize) -> bool {
        let above = parent(tile).unwrap();
        // This looks at one quarter of a tile, with the blocks that the child in that quarter has.
        let seen =
            |tile: Address, quarter: Quarter, block: [i64; 2]| self.block(child(tile, quarter), block, tile.z, layer);
        let blocks = (0..8).cartesian_product(0..8).cartesian_product(Quarter::ALL);
        blocks.into_iter().all(|((x, y), quarter)| seen(tile, quarter, [x, y]) == seen(above, quarter, [x, y]))
    }

    fn zoom_gaps(&self, tile: Address, layer: usize) -> u64 {
        let shallowest = zoom_of(self.runs[0].0.start);
        let deepest = zoom_of(self.runs[self.runs.len() - 1].0.end - 1);
        let is_gap = |(column, row): (i64, i64)| {
            let at = |z: u8| self.block(tile, [column, row], z, layer);
            at(tile.z).is_some_and(|own| at(tile.z - 1) == Some(!own) && at(tile.z + 1) == Some(!own))
        };
        let is_between = shallowest < tile.z && tile.z < deepest;
        u64::from(is_between && (0..8).cartesian_product(0..8).any(is_gap) && !self.repeats_parent(tile, layer))
    }
}

/// The numbers of findings, by rule, zoom and layer.
type Counts = BTreeMap<(Rule, u8, String), u64>;

fn by_brute_force(map: &Map, tiles: impl Iterator<Item = u64>) -> Counts {
    let mut counts = Counts::new();
    for (tile, (layer, name)) in tiles.map(Address::from_id).cartesian_product(LAYERS.into_iter().enumerate()) {
        *counts.entry((Rule::Seam, tile.z, name.into())).or_default() += map.seams(tile, layer);
        *counts.entry((Rule::ZoomGap, tile.z, name.into())).or_default() += map.zoom_gaps(tile, layer);
    }
    counts.retain(|_, count| *count > 0);
    counts
}

fn reported(verified: &VerifyResult) -> Counts {
    let groups = verified.groups.iter().filter(|group| matches!(group.rule, Rule::Seam | Rule::ZoomGap));
    groups.map(|group| ((group.rule, group.z.unwrap(), group.layer.clone().unwrap()), group.count)).collect()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn seams_and_zoom_gaps_agree_with_trying_every_sample(
        contents in prop::collection::vec(content(), 4),
        lengths in prop::collection::vec((prop_oneof![1..4_u64, 1..40_u64], 0..5_usize), 7..20),
        chosen in zoom_ids(2).start..zoom_ids(3).end,
    ) {
        let map = Map::new(contents, &lengths);
        prop_assume!(!map.runs.is_empty());
        let verified = map.verify(&TileFilter::default()).unwrap();
        prop_assert_eq!(reported(&verified), by_brute_force(&map, 0..first_id(DEEPEST + 1)));
        for example in verified.examples.iter().filter(|example| example.spot.is_some()) {
            let tile = example.tile.unwrap();
            let found = by_brute_force(&map, tile.ids());
            prop_assert!(found.contains_key(&(example.rule, tile.z, example.layer.clone().unwrap())));
        }
        let filter = TileFilter { tiles: vec![Address::from_id(chosen)], ..TileFilter::default() };
        if let Ok(narrowed) = map.verify(&filter) {
            prop_assert_eq!(reported(&narrowed), by_brute_force(&map, chosen..chosen + 1));
        }
    }
}
