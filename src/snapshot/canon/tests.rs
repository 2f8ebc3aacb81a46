use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::shape::Shaper;
use super::stream::Stream;
use super::{CanonicalTile, Hasher, Policy};
use crate::base::feature::{Geometry, GeometryType};
use crate::read::format::mvt::{Feature, PlainFeature};
use crate::testing::pairs::tile_pair;
use crate::testing::{seeded, slow, tiles};

/// Returns whether the fast path accepted the geometry. If it did, this asserts that it agrees with the general path.
fn fast_path_agrees(kind: GeometryType, bytes: &[u8], after: &[u8]) -> bool {
    let onward = &[bytes, after].concat();
    let Some(fast) = Stream { onward, size: bytes.len() }.hash(kind, &mut Vec::new()) else { return false };
    let mut geometry = Geometry::default();
    geometry.decode(bytes).expect("the fast path took what the plain one refuses");
    assert_eq!(fast.hash, Shaper::default().hash(&mut geometry, kind, &Policy::default()));
    assert_eq!(fast.vertices, geometry.points.len() as u64);
    true
}

fn point() -> impl Strategy<Value = [i32; 2]> {
    (-9000..9000, select(vec![0, 1, 70, -70, 40_000_000])).prop_map(<[i32; 2]>::from)
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    fn hashes_and_forms_are_equal_exactly_when_the_slow_forms_are((sides, policy) in tile_pair()) {
        let same = slow::canonical(&sides[0], &policy) == slow::canonical(&sides[1], &policy);
        let mut hasher = Hasher::new(&policy);
        prop_assert_eq!(hasher.tile(&sides[0]).unwrap() == hasher.tile(&sides[1]).unwrap(), same);
        let [old, new] = sides.each_ref().map(|bytes| CanonicalTile::decode(bytes, &policy).unwrap());
        prop_assert_eq!([old == new, old.to_text() == new.to_text()], [same; 2]);
    }

    #[test]
    fn pinned_text_gives_back_the_tile((sides, policy) in tile_pair()) {
        let tile = CanonicalTile::decode(&sides[1], &policy).unwrap();
        let text = tile.to_text();
        prop_assert_eq!(CanonicalTile::from_text(&text), Some(tile.clone()));
    }

    #[test]
    fn the_fast_path_agrees_with_the_plain_one_on_whole_and_on_damaged_geometry(
        kind in 1..4_u32,
        paths in vec(vec(point(), 3..24), 1..4),
        damage in vec((any::<usize>(), select(vec![0, 2, 9, 10, 15, 18, 0x7f, 0x80, 0x89, 0xff]), 0..3), 1..3),
        after in vec(any::<u8>(), 0..40),
    ) {
        let mut bytes = tiles::varints(tiles::shape(kind, &paths).geometry.into_iter().map(u64::from));
        let taken = fast_path_agrees(GeometryType(kind.into()), &bytes, &after);
        prop_assert!(taken || kind != 2, "every regular line takes the fast path");
        for (at, byte, how) in damage {
            let at = at % bytes.len();
            match how {
                0 => bytes[at] = byte,
                1 => bytes.insert(at, byte),
                _ => bytes.truncate(at + 1),
            }
            fast_path_agrees(GeometryType(kind.into()), &bytes, &after);
        }
    }

    #[test]
    fn the_plain_feature_parser_agrees_with_the_full_one(pieces in vec(select(vec![
        &[0x08, 5][..], &[0x08, 0x85, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 1],
        &[0x12, 2, 0, 0], &[0x12, 0], &[0x18, 1], &[0x18, 0x83, 0],
        &[0x22, 3, 9, 2, 2], &[0x22, 0x83, 0, 9, 2, 2], &[0x22, 9], &[0x28, 1], &[0x08],
    ]), 0..5)) {
        let bytes = pieces.concat();
        if let Some(plain) = Feature::parse_plain(&bytes) {
            let full = Feature::parse(&bytes).unwrap();
            let expected = PlainFeature { id: full.id, kind: full.kind(), tags: &full.tags, geometry: &full.geometry };
            prop_assert_eq!(plain, expected);
        }
    }
}

#[test]
fn the_generated_pairs_are_often_equal_and_often_not() {
    use proptest::strategy::ValueTree;
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let pairs = (0..1000).map(|_| tile_pair().new_tree(&mut runner).unwrap().current());
    let absorbed =
        pairs.filter(|([a, b], policy)| a != b && slow::canonical(a, policy) == slow::canonical(b, policy)).count();
    assert!((100..700).contains(&absorbed), "{absorbed} of 1000 differ in bytes alone");
}

#[test]
fn a_damaged_tile_is_refused_by_the_hasher_exactly_when_the_decoder_refuses_it() {
    let shapes = [
        tiles::polygon(&[tiles::square(0, 0, 900), tiles::hole(9, 9, 9)]).id(300).with("k", "v"),
        tiles::line(&[[1, 2], [3, 4]]),
    ];
    let whole = tiles::land(shapes);
    let policy = Policy::default();
    let hash = Hasher::new(&policy).tile(&whole).unwrap();
    let form = CanonicalTile::decode(&whole, &policy).unwrap();
    for (at, byte) in (0..whole.len()).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
        let mut bytes = whole.clone();
        bytes[at] = byte;
        let same_hash = Hasher::new(&policy).tile(&bytes).ok().map(|other| other == hash);
        assert_eq!(
            same_hash,
            CanonicalTile::decode(&bytes, &policy).ok().map(|other| other == form),
            "byte {at} as {byte}"
        );
    }
}
