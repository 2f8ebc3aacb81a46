//! Receipts spare work, and change no verdict.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::kit::*;

fn leaves_decoded(repo: &Repo, line: &str, code: i32) -> Json {
    repo.run(&format!("check {line} --format json")).exits(code).json()["leaves_decoded"].clone()
}

/// The same tile in other bytes: protobuf lets a layer state its version twice.
fn respelled(number: u64) -> Vec<u8> {
    let layer = prost::Message::encode_to_vec(&layer("land", [points(&[[10, 10]]).with("n", V::Uint(number))]));
    field(3, &[&[0x78, 2], &layer[..]].concat())
}

#[test]
fn only_the_leaves_whose_bytes_differ_are_decoded() {
    let repo = Repo::blessed(&Set::large());
    assert_eq!(leaves_decoded(&repo, "a.pmtiles", 0), 0);
    assert_eq!(leaves_decoded(&repo, "a.pmtiles --decode-all", 0), 8);
    repo.archive("noise", &Set::large().put("6/20/30", respelled(id("6/20/30"))));
    assert_eq!(leaves_decoded(&repo, "noise.pmtiles", 0), 1);
    repo.archive("one", &Set::large().put("6/20/30", town()));
    assert_eq!(leaves_decoded(&repo, "one.pmtiles", 1), 1);
    repo.archive("gzip", &Set { compression: GZIP, ..Set::large() });
    assert_eq!(leaves_decoded(&repo, "gzip.pmtiles", 0), 8);
    Set::large().mbtiles(&repo, "a.mbtiles", "");
    assert_eq!(leaves_decoded(&repo, "a.mbtiles", 0), 0, "receipts hold across containers");
}

#[test]
fn a_tile_outside_every_leaf_is_found() {
    let mut set = Set::large();
    set.runs.retain(|&first, _| first < id("6/0/0") + 2048);
    let repo = Repo::blessed(&set);
    for (tile, line) in [("6/63/0", "added 6 63 0"), ("5/1/1", "added 5 1 1")] {
        assert_eq!(repo.archive("b", &set.clone().put(tile, town())).run("check b.pmtiles").exits(1).changes(), [line]);
    }
}

#[test]
fn the_same_bytes_under_another_compression_are_not_taken_on_trust() {
    let repo = Repo::blessed(&Set::small());
    let mut mislabelled = Set::small().pmtiles();
    mislabelled[98] = ZSTD;
    repo.write("b.pmtiles", mislabelled).run("check b.pmtiles").exits(2).says("zstd");
}

#[test]
fn a_rotation_to_other_bytes_changes_no_file_unless_the_policy_changes_too() {
    let repo = Repo::blessed(&Set::small());
    let before = repo.baseline();
    repo.archive("b", &Set { compression: ZSTD, ..Set::small() })
        .run("bless --rotate b.pmtiles")
        .exits(0)
        .says("unchanged");
    assert!(repo.baseline() == before);

    let with_id = |id: Option<u64>| Set::of("3/4/2", land([Shape { id, ..points(&[[1, 1]]) }]));
    let repo = Repo::without_git();
    repo.archive("a", &with_id(Some(1)))
        .archive("b", &with_id(None))
        .write("corpus/a/policy.toml", "ignore_ids = ['*']");
    repo.run("bless a.pmtiles").exits(0);
    repo.remove("corpus/a/policy.toml").run("bless --rotate b.pmtiles").exits(0);
    repo.run("check a.pmtiles").exits(1);
}

#[test]
fn a_mismatch_gives_stored_size_by_zoom() {
    let plain = Set { compression: PLAIN, ..Set::of("3/4/2", numbered(1)) };
    let repo = Repo::blessed(&plain);
    repo.archive("a", &plain.run("3/4/2", 2, town())).run("check a.pmtiles").says("bytes before  bytes after");
    let sizes = json!([{"z": 3, "old": numbered(1).len(), "new": 2 * town().len()}]);
    assert_eq!(repo.json("check a.pmtiles")["sizes"], sizes);
    repo.run("bless --rotate a.pmtiles").exits(0);
    assert_eq!(repo.json("diff HEAD")["sizes"], sizes);
}

/// Eight small zooms of one leaf each, so that misses can come in a row, and one of two leaves.
fn deep() -> Set {
    let mut set = Set { zooms: [0, 9], compression: PLAIN, ..Set::of("0/0/0", numbered(0)) };
    let firsts = (1..8).map(|z| id(&format!("{z}/0/0"))).flat_map(|first| first..first + 3);
    set.runs.extend(firsts.chain((0..1100).map(|n| id("8/0/0") + 30 * n)).map(|id| (id, (1, numbered(id)))));
    set
}

fn edit(set: &mut Set, what: u8, place: usize) {
    let first = *set.runs.keys().nth(place % set.runs.len()).unwrap();
    match what {
        0 | 1 => {
            set.runs.range_mut(first..).take(1 + 12 * usize::from(what)).for_each(|(id, run)| run.1 = respelled(*id))
        }
        2 => drop(set.runs.insert(first, (1, numbered(first + 1)))),
        3 => drop(set.runs.insert(first, (1, land([points(&[[10, 10]]).with("n", V::Int(first as i64))])))),
        4 => drop(set.runs.remove(&first)),
        5 => set.runs.remove(&first).into_iter().for_each(|run| drop(set.runs.insert(first + 1, run))),
        6 => drop(set.runs.insert(id("8/255/0") + place as u64 % 2, (1, town()))),
        _ => set.compression = GZIP,
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn the_verdict_and_the_named_tiles_are_those_of_decoding_everything(
        edits in vec((0..8_u8, prop_oneof![0..24_usize, 0..1100_usize]), 1..5),
        policy in select(vec!["", "numbers_by_value = true"]),
        mode in select(vec!["--mode leaves", "--mode leaves", "--bucket-zoom 6"]),
    ) {
        let repo = Repo::without_git();
        repo.archive("a", &deep()).write("corpus/a/policy.toml", policy);
        repo.run(&format!("bless a.pmtiles {mode}")).exits(0);
        let mut set = deep();
        edits.into_iter().for_each(|(what, place)| edit(&mut set, what, place));
        let mut quick = repo.archive("b", &set).json("check b.pmtiles --limit 0");
        let thorough = repo.json("check b.pmtiles --limit 0 --decode-all");
        quick["leaves_decoded"] = thorough["leaves_decoded"].clone();
        prop_assert_eq!(&quick, &thorough);
        prop_assert_eq!(&quick["root"], &repo.json("digest b.pmtiles")["root"]);
    }
}
