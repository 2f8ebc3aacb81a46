//! Generates a country of 400,000 tiles: 50,000 distinct ones of streets and buildings, among runs of sea.

use std::path::Path;

use crate::kit::{Set, Shape, V, id, layer, line, polygon, square, tile};

const DISTINCT: u64 = 50_000;

fn town(mut seed: u64) -> Vec<u8> {
    let mut below = |limit: u64| {
        seed = xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes());
        (seed % limit) as i32
    };
    let mut streets: Vec<Shape> = Vec::new();
    for _ in 0..below(50) {
        let mut at = [below(4096), below(4096)];
        let path: Vec<[i32; 2]> = (0..2 + below(14))
            .map(|_| {
                at = at.map(|axis| axis + below(200) - 100);
                at
            })
            .collect();
        let kind = ["primary", "residential", "service", "path"][below(4) as usize];
        streets.push(line(&path).id(below(1 << 30) as u64).with("kind", kind).with("lanes", V::Int(below(4).into())));
    }
    let buildings =
        (0..below(70)).map(|_| polygon(&[square(below(4096), below(4096), 5 + below(60))]).id(below(1 << 30) as u64));
    tile([layer("streets", streets), layer("buildings", buildings)])
}

/// Writes `old`; `few`, in which one distinct tile in 17 differs; and `all`, in which each does.
pub fn run(folder: &Path) {
    let sea = tile([layer("ocean", [polygon(&[square(0, 0, 4096)])])]);
    for (name, every) in [("old", 0), ("few", 17), ("all", 1)] {
        let mut set = Set { leaf_levels: 1, ..Set::of("14/0/0", Vec::new()) };
        for number in 0..DISTINCT {
            let first = id("14/0/0") + 8 * number;
            let differs = number.checked_rem(every) == Some(0);
            set.runs
                .extend([(first, (1, town(number + DISTINCT * u64::from(differs)))), (first + 1, (7, sea.clone()))]);
        }
        std::fs::write(folder.join(name), set.pmtiles()).expect("the scratch folder has room");
    }
}
