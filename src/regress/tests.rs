use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;

use super::assign::{Signature, nearest};
use super::{Regress, displacement};
use crate::archive::Archive;
use crate::canon::{Policy, Tile};
use crate::feature::Point;
use crate::scan::Digest;
use crate::scan::Scan;
use crate::support::pool::Pool;
use crate::testing::pairs::tile_pair;
use crate::testing::{seeded, tiles};
use crate::tile::TileFilter;

fn signatures(points: &[Point]) -> Vec<Signature> {
    points.iter().map(|point| Signature::of(&[*point])).collect()
}

/// The least whole distance within which a vertex has a segment, in integers throughout.
fn slow_distance(point: [i32; 2], line: &[[i32; 2]]) -> u64 {
    let within = |reach: i128, segment: &[[i32; 2]]| {
        let [[px, py], [dx, dy]] =
            [point, segment[1]].map(|to| [0, 1].map(|axis| i128::from(to[axis] - segment[0][axis])));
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
            Archive::open_with_faults(&path).unwrap()
        });
        let same = [&old, &new].map(|archive| Digest::only(Scan::new(archive, &policy, pool)).unwrap().root).iter().all_equal();
        let regress = Regress { old: &old, new: &new, policy: &policy, filter: &TileFilter::default(), tolerance: 2, limit: 1, standouts: 1, pool };
        let result = regress.run().unwrap();
        prop_assert_eq!([result.passes(0), result.tiles.totals.tiles() == 0], [same; 2]);
        for standout in result.standouts() {
            prop_assert!(regress.revisit(standout, |diff| diff.notes().count()).unwrap() > 0);
        }
    }

    #[test]
    fn pairing_costs_no_more_than_the_best_of_all_pairings(old in vec([0..40_i64, 0..40], 0..6), new in vec([0..40_i64, 0..40], 0..6)) {
        let old = signatures(&old);
        let new = signatures(&new);
        let (few, many) = if old.len() <= new.len() { (&old, &new) } else { (&new, &old) };
        let best = many.iter().permutations(few.len()).map(|chosen| few.iter().zip(chosen).map(|(a, b)| a.cost(b)).sum::<i64>()).min();
        let pairs = nearest(&old, &new);
        prop_assert!(pairs.len() == few.len() && pairs.iter().map(|pair| pair.0).all_unique() && pairs.iter().map(|pair| pair.1).all_unique());
        prop_assert_eq!(Some(pairs.iter().map(|&(a, b)| old[a].cost(&new[b])).sum()), best);
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn displacement_equals_trying_every_segment(old in vec([0..300, 0..300], 2..400), new in prop_oneof![vec([0..300, 0..300], 2..6), vec([0..300, 0..300], 300..400)]) {
        let bytes = [&old, &new].map(|points| tiles::land([tiles::line(points)]));
        let [a, b] = bytes.each_ref().map(|bytes| Tile::decode(bytes, &Policy::default()).unwrap().layers.remove(0).features.remove(0));
        let expected = old.iter().map(|point| slow_distance(*point, &new)).chain(new.iter().map(|point| slow_distance(*point, &old))).max();
        prop_assert_eq!(Some(displacement::between(&a, &b)), expected);
    }
}

#[test]
fn fifty_thousand_features_that_moved_together_pair_with_themselves() {
    let old: Vec<Point> = (0..50_000).map(|n| [n % 250 * 4, n / 250 * 4]).collect();
    let new: Vec<Point> = old.iter().map(|[x, y]| [x + 7, y + 3]).collect();
    assert_eq!(nearest(&signatures(&old), &signatures(&new)).into_iter().filter(|(a, b)| a == b).count(), 50_000);
}

#[test]
fn fifty_thousand_features_that_each_moved_a_little_pair_with_themselves() {
    let old: Vec<Point> = (0..50_000).map(|n| [n % 250 * 16, n / 250 * 16]).collect();
    let new: Vec<Point> = old.iter().zip(0..).map(|([x, y], n)| [x + n * n % 7 % 3 - 1, y + n % 11 % 3 - 1]).collect();
    assert_eq!(nearest(&signatures(&old), &signatures(&new)).into_iter().filter(|(a, b)| a == b).count(), 50_000);
}

#[test]
fn features_that_all_moved_to_one_spot_still_all_pair() {
    let old: Vec<Point> = (0..50_000).map(|n| [n, -n]).collect();
    assert_eq!(nearest(&signatures(&old), &signatures(&[[5, 5]; 50_000])).len(), 50_000);
}
