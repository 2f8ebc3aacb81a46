//! Formats 1, 2 and 3 are frozen. A failure here means that released baselines would be stranded: never update them.

use crate::kit::*;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden");
/// The same datasets in format 2, of the archive in `tests/golden`.
const GOLDEN_2: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden-2");
/// The same in format 3, and `town`, which has labels, many numbers, buffers and a map style.
const GOLDEN_3: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden-3");

/// The datasets of each, with the flags that they were blessed with.
const DATASETS: [(&str, &str); 2] = [("leaves", "--mode leaves"), ("buckets", "--mode buckets --bucket-zoom 1")];

fn copy(golden: &str) -> Repo {
    let repo = Repo::without_git();
    repo.shell(&format!("cp -R '{golden}'/. . && cp '{GOLDEN}/known.pmtiles' .")).exits(0);
    repo
}

#[test]
fn released_baselines_open_whole_and_still_tell_their_archive_from_another() {
    let gone = "the layer is gone (1 feature)";
    for (golden, loss) in [(GOLDEN, "z3 boundaries: 1 -> 0 features"), (GOLDEN_2, gone), (GOLDEN_3, gone)] {
        let repo = copy(golden);
        repo.run("store verify").exits(0);
        repo.run("mutate known.pmtiles -o other.pmtiles --op drop-tile --tile 3/4/2").exits(0);
        for (dataset, _) in DATASETS {
            let flags = format!("--set golden=1 --dataset {dataset}");
            repo.run(&format!("check known.pmtiles {flags}")).exits(0);
            repo.run(&format!("check known.pmtiles {flags} --decode-all")).exits(0);
            repo.run(&format!("check other.pmtiles {flags}")).exits(1).says(loss);
        }
    }
}

#[test]
fn released_receipts_still_vouch_for_every_leaf() {
    for repo in [GOLDEN_2, GOLDEN_3].map(copy) {
        for (dataset, _) in DATASETS {
            let checked = repo.json(&format!("check known.pmtiles --set golden=1 --dataset {dataset}"));
            assert_eq!(checked["leaves_decoded"], 0);
        }
    }
}

/// The lines of `roots` that formats 2 and 3 share.
fn without_census(roots: &str) -> Vec<&str> {
    let is_shared = |line: &&str| {
        !["format ", "census ", "regions ", "sizes ", "seal "].iter().any(|start| line.starts_with(start))
    };
    roots.lines().filter(is_shared).collect()
}

fn rotate(repo: &Repo) {
    repo.shell("rm -r store corpus/*/contract.json corpus/*/tiles").exits(0);
    for (dataset, flags) in DATASETS {
        repo.run(&format!("bless --rotate known.pmtiles --set golden=1 --dataset {dataset} {flags}")).exits(0);
    }
}

#[test]
fn a_rotation_of_format_1_writes_the_released_bytes() {
    let repo = copy(GOLDEN);
    let released = repo.baseline();
    rotate(&repo);
    assert!(repo.baseline() == released);
}

#[test]
fn a_rotation_of_format_3_writes_the_released_bytes() {
    let repo = copy(GOLDEN_3);
    let released = repo.baseline();
    rotate(&repo);
    repo.run("bless --rotate town.pmtiles --set golden=1 --dataset town").exits(0);
    assert!(repo.baseline() == released);
}

#[test]
fn the_released_census_and_record_of_the_map_agree_with_fresh_ones() {
    let repo = copy(GOLDEN_3);
    let flags = "--set golden=1 --dataset town";
    repo.run(&format!("drift town.pmtiles {flags} --max-growth 0")).exits(0);
    repo.run(&format!("check town.pmtiles {flags} --expect-same-map")).exits(0);
    repo.run("mutate town.pmtiles -o other.pmtiles --op drop-tile --tile 1/0/0").exits(0);
    repo.run(&format!("check other.pmtiles {flags} --expect-same-map"))
        .exits(1)
        .says("roads z1")
        .says("sizes: total -");
}

#[test]
fn an_upgrade_or_a_rotation_gives_the_trees_receipts_and_pictures_of_the_released_format_2() {
    let released = copy(GOLDEN_2).read("corpus/leaves/roots");
    let repos = [copy(GOLDEN), copy(GOLDEN_2), copy(GOLDEN_2)];
    for upgraded in &repos[..2] {
        upgraded.run("upgrade known.pmtiles --set golden=1 --dataset leaves").exits(0).says("to format 3");
    }
    rotate(&repos[2]);
    let roots = repos.map(|repo| repo.read("corpus/leaves/roots"));
    assert!(roots.iter().all(|each| *each == copy(GOLDEN_3).read("corpus/leaves/roots")));
    assert_eq!(without_census(&roots[0]), without_census(&released));
}

#[test]
fn format_2_serves_drift_and_scopes_warns_once_and_diff_has_a_verdict_across_its_upgrade() {
    let repo = copy(GOLDEN_2);
    let flags = "--set golden=1 --dataset leaves";
    repo.git("init -q").exits(0);
    repo.commit("format 2").run("mutate known.pmtiles -o other.pmtiles --op drop-tile --tile 3/4/2").exits(0);
    for (command, code) in [
        ("check known.pmtiles", 0),
        ("drift known.pmtiles", 0),
        ("drift other.pmtiles", 1),
        ("check other.pmtiles --expect '*@3'", 0),
    ] {
        assert_eq!(
            repo.run(&format!("{command} {flags}")).exits(code).err.matches("is of format 2").count(),
            1,
            "{command}"
        );
    }
    repo.run(&format!("bless --rotate --if-no-drift known.pmtiles {flags}")).exits(0).says("rotated");
    let across = repo.run("diff HEAD --dataset leaves --format json").exits(0).json();
    assert!(across["explanation"] == json!([]) && across["warnings"] == json!([]), "{across}");
    repo.run(&format!("bless --rotate other.pmtiles {flags}")).exits(0);
    repo.run("diff HEAD --dataset leaves").exits(1).says("the layer is gone").says("HEAD is of format 2");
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
    let set = Set::of("3/4/2", numbered(7));
    let has_leaf = |repo: &Repo, hash: u128| {
        repo.files("store").values().any(|object| *object == format!("3 4 2 1 {hash:032x}\n").as_bytes())
    };

    let feature = hash_of_words(&[!stream.wrapping_add(key.wrapping_mul(value)).wrapping_add(1 << 64)]);
    let scheme_1 = hash_of_words(&[hash_of_words(&[hash_of(b"land"), feature, header])]);
    assert!(has_leaf(&blessed_in_format_1(&set), scheme_1));

    let feature = hash_of_words(&[stream, hash_of_words(&[key, value]), 1 << 64, 0]);
    let scheme_2 = hash_of_words(&[hash_of_words(&[hash_of(b"land"), feature, header, 0]), 0]);
    assert!(has_leaf(&Repo::blessed(&set), scheme_2));
}

/// With `a.pmtiles` as dataset `a`, committed. A rotation keeps the format of the released `roots` that it replaces.
pub fn blessed_in_format_1(set: &Set) -> Repo {
    let repo = Repo::new();
    repo.archive("a", set).write("corpus/a/roots", std::fs::read(format!("{GOLDEN}/corpus/leaves/roots")).unwrap());
    repo.run("bless --rotate a.pmtiles").exits(0);
    assert!(repo.read("corpus/a/roots").starts_with("format 1\n"));
    repo.commit("bless");
    repo
}
