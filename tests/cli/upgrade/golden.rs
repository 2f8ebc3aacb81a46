//! Each released format opens, and tiles still hash as they did when it was released.

use super::{DATASETS, GOLDEN, GOLDEN_2, GOLDEN_3, GOLDEN_4, copy, flags};
use crate::kit::*;

#[test]
fn released_baselines_open_whole_and_have_no_garbage() {
    for repo in [GOLDEN, GOLDEN_2, GOLDEN_3, GOLDEN_4].map(copy) {
        repo.run("store verify").exits(0);
        repo.run("store gc --check").exits(0);
    }
}

#[test]
fn formats_2_to_4_still_tell_their_archive_from_another() {
    for repo in [GOLDEN_2, GOLDEN_3, GOLDEN_4].map(copy) {
        for flags in DATASETS.map(flags) {
            assert_eq!(repo.json(&format!("check known.pmtiles {flags}"))["leaves_decoded"], 0, "the receipts vouch");
            repo.run(&format!("check known.pmtiles {flags} --decode-all")).exits(0);
            repo.run(&format!("check known.pmtiles {flags} --list-tiles")).exits(0);
            repo.run(&format!("check other.pmtiles {flags}")).exits(1).says("the layer is gone (1 feature)");
            repo.run(&format!("check other.pmtiles {flags} --list-tiles")).exits(1).says("3/4/2");
        }
    }
}

#[test]
fn a_rotation_of_format_3_writes_the_released_trees_and_pictures() {
    let repo = copy(GOLDEN_3);
    let released = repo.baseline();
    repo.shell("rm -r store corpus/*/contract.json corpus/*/tiles").exits(0);
    for (archive, dataset) in [("known", "leaves"), ("known", "buckets"), ("town", "town")] {
        repo.run(&format!("bless --rotate {archive}.pmtiles {}", flags(dataset))).exits(0);
    }
    let rotated = repo.baseline();
    let new_lines = ["format ", "census ", "regions ", "drawn ", "renderer ", "seal "];
    let has_new_figures = |line: &&str| new_lines.iter().any(|it| line.starts_with(it));
    for (path, bytes) in released.iter().filter(|(path, _)| path.starts_with("corpus/")) {
        let [old, new] = [bytes, &rotated[path]].map(|bytes| String::from_utf8_lossy(bytes));
        let [old, new] = [&old, &new].map(|text| text.lines().filter(|it| !has_new_figures(it)).collect::<Vec<_>>());
        assert_eq!(old, new, "{path}");
    }
}

#[test]
fn pictures_of_an_earlier_renderer_are_stale_unless_the_baseline_is_of_that_release() {
    let repo = copy(GOLDEN_3);
    let check = format!("check known.pmtiles {}", flags("leaves"));
    assert!(repo.read("corpus/leaves/roots").contains("\nrenderer 1\n"));
    repo.run(&check).exits(0);

    repo.run(&format!("upgrade known.pmtiles {}", flags("leaves"))).exits(0);
    let roots = repo.read("corpus/leaves/roots");
    let (before_renderer, _) = roots.split_once("renderer ").unwrap();
    let body = format!("{before_renderer}renderer 1\n");
    repo.write("corpus/leaves/roots", format!("{body}seal {}\n", blake3::hash(body.as_bytes())));
    repo.run(&check).exits(3).says("another version of the renderer");
    repo.run("render-manifest --dataset leaves").exits(0);
    assert_eq!(repo.read("corpus/leaves/roots"), roots);
}

#[test]
fn the_released_census_and_record_of_the_map_agree_with_fresh_ones() {
    let repo = copy(GOLDEN_3);
    let flags = "--set golden=1 --dataset town";
    repo.run(&format!("drift town.pmtiles {flags} --max-growth 0")).exits(0);
    repo.run(&format!("check town.pmtiles {flags} --expect-same-map")).exits(0);
    repo.run("mutate town.pmtiles -o smaller.pmtiles --op drop-tile --tile 1/0/0").exits(0);
    repo.run(&format!("check smaller.pmtiles {flags} --expect-same-map"))
        .exits(1)
        .says("roads z1")
        .says("sizes: total -");
}

/// Every kind of value, geometry and irregularity, in the tiles of `known.pmtiles`.
fn known() -> Set {
    let values =
        ["é %=".into(), V::Float(1.5), V::Double(-0.0), V::Int(-1), V::Uint(u64::MAX), V::Sint(-2), V::Bool(true)];
    let valued = values
        .into_iter()
        .zip(["a", "b", "c", "d", "e", "f", "g"])
        .fold(points(&[[1, 2], [-3, 9000]]).id(0), |shape, (value, key)| shape.with(key, value));
    let long: Path = (0..300).map(|n| [n * 7 % 4096, n * n % 4096]).collect();
    let irregular = [raw(2, &[9, 0, 0, 10, 2, 2, 15]), raw(7, &[]), points(&[[0, 0]]).with("k", "x").with("k", "y")];
    let shapes = [
        shape(2, &[long, vec![[5, 5], [6, 6]]]),
        polygon(&[square(200, 0, 9), square(0, 0, 99), hole(20, 20, 5), hole(9, 9, 5)]),
    ];
    let untyped = Layer { values: vec![Value { value: None }], ..layer("land", [points(&[[0, 0]]).with("k", "x")]) };
    let set = Set { compression: PLAIN, ..Set::small() }
        .put("2/0/0", land([valued]))
        .put("2/1/0", land(shapes))
        .put("2/1/1", land(irregular));
    set.put("2/0/1", tile([untyped, layer("land", [])]))
        .put("2/3/3", tile([Layer { extent: Some(512), version: None, ..layer("", []) }]))
}

#[test]
fn the_golden_archive_holds_the_known_tiles() {
    assert!(std::fs::read(format!("{GOLDEN}/known.pmtiles")).unwrap() == known().pmtiles());
}

fn hash_of(bytes: &[u8]) -> u128 {
    xxhash_rust::xxh3::xxh3_128(bytes)
}

fn hash_of_words(words: &[u128]) -> u128 {
    hash_of(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())
}

#[test]
fn a_tile_hash_is_what_the_format_document_says() {
    let stream = hash_of(&[&[9, 20, 20][..], &[0; 29]].concat());
    let key = hash_of(b"n") | 1;
    let value = hash_of_words(&[5 << 64 | 7]).wrapping_add(1);
    let header = 4096 << 64 | 2;
    let feature = hash_of_words(&[stream, hash_of_words(&[key, value]), 1 << 64, 0]);
    let tile = hash_of_words(&[hash_of_words(&[hash_of(b"land"), feature, header, 0]), 0]);
    let objects = Repo::blessed(&Set::of("3/4/2", numbered(7))).files("store");
    assert!(objects.values().any(|object| *object == format!("3 4 2 1 {tile:032x}\n").as_bytes()));
}
