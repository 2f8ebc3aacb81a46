use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;

use super::assign::{Signature, nearest};
use super::{Regress, RegressSettings, Sides, displacement};
use crate::base::feature::Point;
use crate::base::support::pool::Pool;
use crate::base::support::verdict::Verdict;
use crate::read::archive::Archive;
use crate::snapshot::canon::{CanonicalTile, Policy};
use crate::snapshot::scan::Scan;
use crate::testing::pairs::tile_pair;
use crate::testing::{seeded, tiles};

fn signatures(points: &[Point]) -> Vec<Signature> {
    points.iter().map(|point| Signature::of(&[*point])).collect()
}

/// Returns the smallest whole distance within which `point` has a segment of `line`. It uses only integer arithmetic.
fn slow_distance(point: [i32; 2], line: &[[i32; 2]]) -> u64 {
    let within = |reach: i128, segment: &[[i32; 2]]| {
        let from_start = |to: [i32; 2]| [0, 1].map(|axis| i128::from(to[axis] - segment[0][axis]));
        let [px, py] = from_start(point);
        let [dx, dy] = from_start(segment[1]);
        let along = px * dx + py * dy;
        let length = dx * dx + dy * dy;
        let beside = 0 < along && along < length && (dx * py - dy * px).pow(2) <= reach * reach * length;
        beside || (px * px + py * py).min((px - dx).pow(2) + (py - dy).pow(2)) <= reach * reach
    };
    (0..).find(|&reach| line.windows(2).any(|segment| within(reach, segment))).unwrap() as u64
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn regress_finds_no_difference_exactly_when_the_roots_are_equal((sides, policy) in tile_pair()) {
        let folder = tempfile::tempdir().unwrap();
        let pool = &Pool::new(std::num::NonZeroUsize::new(1));
        let [old, new] = [0, 1].map(|side| {
            let path = folder.path().join(format!("{side}.mvt"));
            std::fs::write(&path, &sides[side]).unwrap();
            Archive::crawl(&path, &Default::default(), pool).unwrap()
        });
        let root = |archive| Scan::new(archive, &policy, pool).digest().unwrap().root();
        let same = root(&old) == root(&new);
        let settings = RegressSettings { tolerance: 2, ..RegressSettings::default() };
        let regressed = Regress { settings, ..Regress::new(&old, &new, &policy, pool) }.run().unwrap();
        prop_assert_eq!(regressed.verdict() == Verdict::Pass, same);
        prop_assert_eq!(regressed.summary.changes.totals.tiles() == 0, same);
        prop_assert_eq!(regressed.examples.is_empty(), same);
        prop_assert_eq!(regressed.summary.groups().is_empty(), same);
    }

    #[test]
    fn pairing_costs_no_more_than_the_best_of_all_pairings(
        old in vec([0..40_i64, 0..40], 0..6),
        new in vec([0..40_i64, 0..40], 0..6),
    ) {
        let old = signatures(&old);
        let new = signatures(&new);
        let (few, many) = if old.len() <= new.len() { (&old, &new) } else { (&new, &old) };
        let cost = |chosen: Vec<&Signature>| few.iter().zip(chosen).map(|(a, b)| a.cost(b)).sum::<i64>();
        let best = many.iter().permutations(few.len()).map(cost).min();
        let pairs = nearest(&old, &new);
        prop_assert_eq!(pairs.len(), few.len());
        prop_assert!(pairs.iter().map(|pair| pair.old).all_unique() && pairs.iter().map(|pair| pair.new).all_unique());
        prop_assert_eq!(Some(pairs.iter().map(|pair| old[pair.old].cost(&new[pair.new])).sum()), best);
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn displacement_equals_trying_every_segment(
        old in vec([0..300, 0..300], 2..400),
        new in prop_oneof![vec([0..300, 0..300], 2..6), vec([0..300, 0..300], 300..400)],
    ) {
        let bytes = Sides { old: &old, new: &new }.map(|points| tiles::land([tiles::line(points)]));
        let decoded = bytes.as_ref().map(|bytes| CanonicalTile::decode(bytes, &Policy::default()).unwrap());
        let features = decoded.as_ref().map(|tile| &tile.layers[0].features[0]);
        let farthest = |from: &[[i32; 2]], to| from.iter().map(|point| slow_distance(*point, to)).max().unwrap();
        let expected = farthest(&old, &new).max(farthest(&new, &old));
        prop_assert_eq!(displacement::between(features.old, features.new), expected);
    }
}

#[test]
fn fifty_thousand_features_that_moved_together_pair_with_themselves() {
    let old: Vec<Point> = (0..50_000).map(|n| [n % 250 * 4, n / 250 * 4]).collect();
    let new: Vec<Point> = old.iter().map(|[x, y]| [x + 7, y + 3]).collect();
    assert_eq!(nearest(&signatures(&old), &signatures(&new)).into_iter().filter(Sides::are_equal).count(), 50_000);
}

#[test]
fn fifty_thousand_features_that_each_moved_a_little_pair_with_themselves() {
    let old: Vec<Point> = (0..50_000).map(|n| [n % 250 * 16, n / 250 * 16]).collect();
    let new: Vec<Point> = old.iter().zip(0..).map(|([x, y], n)| [x + n * n % 7 % 3 - 1, y + n % 11 % 3 - 1]).collect();
    assert_eq!(nearest(&signatures(&old), &signatures(&new)).into_iter().filter(Sides::are_equal).count(), 50_000);
}

#[test]
fn features_that_all_moved_to_one_spot_still_all_pair() {
    let old: Vec<Point> = (0..50_000).map(|n| [n, -n]).collect();
    assert_eq!(nearest(&signatures(&old), &signatures(&[[5, 5]; 50_000])).len(), 50_000);
}
