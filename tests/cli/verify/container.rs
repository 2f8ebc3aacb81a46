//! The rules about the archive as a whole: `container`, `metadata`, `coverage` and `compression`.

use itertools::Itertools;

use crate::kit::verify::*;
use crate::kit::*;

// Places in the PMTiles header.
const ADDRESSED_TILES: usize = 72;
const TILE_ENTRIES: usize = 80;
const DISTINCT_BLOBS: usize = 88;
const CLUSTERED: usize = 96;
const TILE_COMPRESSION: usize = 98;
const BOUNDS: usize = 102;

fn patch(mut archive: Vec<u8>, at: usize, bytes: &[u8]) -> Vec<u8> {
    archive[at..at + bytes.len()].copy_from_slice(bytes);
    archive
}

fn patched(at: usize, bytes: &[u8]) -> Vec<u8> {
    patch(Set::small().pmtiles(), at, bytes)
}

fn with_bounds(set: &Set, degrees: [f64; 4]) -> Vec<u8> {
    patch(set.pmtiles(), BOUNDS, degrees.map(|edge| ((edge * 1e7) as i32).to_le_bytes()).as_flattened())
}

/// Entries are id, run, size and offset, over two blobs of one size.
fn by_hand(entries: &[[u64; 4]], is_clustered: bool) -> Vec<u8> {
    let metadata = Set::small().metadata.to_string();
    let blobs = [numbered(1), numbered(2)].concat();
    let archive = pmtiles_file([&directory(entries), metadata.as_bytes(), b"", &blobs], [PLAIN; 2], [1, 1]);
    patch(archive, CLUSTERED, &[is_clustered.into()])
}

fn as_mbtiles(set: &Set, sql: &str) -> Json {
    let repo = Repo::without_git();
    set.mbtiles(&repo, "a.mbtiles", sql);
    repo.json("verify a.mbtiles")
}

#[test]
fn the_headers_counts_must_be_those_of_the_directory() {
    for (place, right) in [(ADDRESSED_TILES, 26), (TILE_ENTRIES, 11), (DISTINCT_BLOBS, 11)] {
        assert_eq!(verified(patched(place, &[right + 1])), fails("container"));
        assert_eq!(verified(patched(place, &[right])), clean());
    }
}

#[test]
fn entries_must_be_filled_apart_and_as_clustered_as_declared() {
    let size = numbered(1).len() as u64;
    let backwards = [[1, 1, size, size], [2, 1, size, 0]];
    assert_eq!(verified(by_hand(&backwards, true)), fails("container"));
    assert_eq!(verified(by_hand(&backwards, false)), clean());
    assert_eq!(verified(by_hand(&[[1, 1, 0, 0]], false)), fails("container"));
    assert_eq!(verified(by_hand(&[[1, 1, size, 0]], true)), clean());
    assert_eq!(verified(by_hand(&[[1, 2, size, 0], [2, 1, size, 0]], false)), fails("container"));
    assert_eq!(verified(by_hand(&[[1, 1, size, 0], [2, 1, size, 0]], false)), clean());
}

#[test]
fn directories_and_zooms_must_be_within_the_javascript_clients_reach() {
    let with_levels = |leaf_levels| verified_with(Set { leaf_levels, ..Set::large() }.pmtiles(), "--allow zoom-gap");
    assert_eq!(with_levels(0), fails("container"), "the root directory ends too late");
    assert_eq!(with_levels(3), clean());
    assert_eq!(with_levels(4), fails("container"));
    assert_eq!(verified(Set::of("26/0/9000000", town()).pmtiles()), clean());
    assert_eq!(verified(Set::of("27/0/9000000", town()).pmtiles()), fails("container"));
}

#[test]
fn declared_zooms_must_hide_no_tile_and_promise_no_deeper_one_in_any_container() {
    for (zooms, expected) in [([0, 4], ""), ([0, 3], "container"), ([0, 5], "container"), ([1, 4], "container")] {
        let set = Set { zooms, ..lake() };
        assert_eq!(verified(set.pmtiles()).rules, expected, "{zooms:?}");
        assert_eq!(Outcome::of(&as_mbtiles(&set, "")).rules, expected, "{zooms:?}");
    }
    let report = report_with(lake().without("0/0/0").pmtiles(), "");
    assert_eq!(Outcome::of(&report), clean());
    assert_eq!(report["notes"][0], "the declared minimum zoom is 0, but the tiles start at zoom 1");
}

#[test]
fn bounds_must_be_possible_and_let_in_half_of_the_deepest_tiles_in_any_container() {
    // At zoom 4 the lake has four columns, which start at 0, 22.5, 45 and 67.5 degrees east.
    for (bounds, expected) in [
        ([3.0, -65.0, 87.0, -3.0], clean()),
        ([3.0, -65.0, 40.0, -3.0], clean()),
        ([3.0, -65.0, 20.0, -3.0], fails("container")),
        ([3.0, 3.0, 87.0, 65.0], fails("container")),
        ([0.0; 4], fails("container")),
        ([87.0, -65.0, 3.0, -3.0], fails("container")),
        ([-180.0, -85.0, 180.0, 91.0], fails("container")),
    ] {
        assert_eq!(verified(with_bounds(&lake(), bounds)), expected, "{bounds:?}");
        let row = format!("INSERT INTO metadata VALUES ('bounds', '{}')", bounds.iter().join(","));
        assert_eq!(Outcome::of(&as_mbtiles(&lake(), &row)), expected, "{bounds:?}");
    }
    let around_one_point = with_bounds(&Set::of("3/4/2", town()), [10.0, 50.0, 10.0, 50.0]);
    assert_eq!(verified(around_one_point), warns("container"));
}

#[test]
fn no_tiles_are_a_finding_and_never_a_pass() {
    let repo = Repo::without_git();
    lake().mbtiles(&repo, "a.mbtiles", "DELETE FROM tiles");
    repo.run("verify a.mbtiles").exits(1).says("there are no tiles");
    repo.run("verify a.mbtiles --allow container").exits(2).says("no tile can be read");
    repo.write("b.pmtiles", patched(TILE_COMPRESSION, &[ZSTD]));
    repo.run("verify b.pmtiles --allow compression").exits(2).says("no tile can be read");
}

#[test]
fn a_truncated_archive_never_passes_however_its_rule_is_silenced() {
    let repo = Repo::without_git();
    let whole = Set::small().pmtiles();
    repo.write("a.pmtiles", &whole[..whole.len() - 5]).run("verify a.pmtiles").exits(1).says("truncated");
    repo.run("verify a.pmtiles --allow container").exits(2).says("truncated");
    repo.write("b.pmtiles", patched(ADDRESSED_TILES, &[99])).run("verify b.pmtiles --allow container").exits(0);
    repo.write("corpus/a/verify.toml", "[[known]]\nrule = 'container'").run("verify a.pmtiles").exits(2);
}

#[test]
fn metadata_must_list_the_layers_where_clients_look() {
    let with = |metadata: Json| report_with(Set { metadata, ..Set::small() }.pmtiles(), "");
    assert_eq!(Outcome::of(&with(json!({}))), fails("metadata"));
    assert_eq!(Outcome::of(&with(json!("text"))), fails("metadata"));
    assert_eq!(verified(Set::small().meta("more", json!(1)).pmtiles()), clean());
    let nested = with(json!({"json": Set::small().metadata.to_string()}));
    assert!(nested["examples"][0]["detail"].as_str().unwrap().contains("inside the `json` string"), "{nested}");
}

#[test]
fn with_no_metadata_to_read_its_rules_are_not_run() {
    let repo = Repo::without_git();
    Set::small().folder(&repo, "tiles", "pbf");
    let report = repo.remove("tiles/metadata.json").json("verify tiles");
    assert_eq!(Outcome::of(&report), clean());
    assert_eq!([&report["rules"]["metadata"], &report["rules"]["coverage"]], ["not_run"; 2]);
}

#[test]
fn a_layer_must_be_declared() {
    assert_eq!(verified(of("roads", [dot()])), fails("coverage"));
    assert_eq!(verified(of("land", [dot()])), clean());
}

#[test]
fn a_tile_must_be_compressed_once_and_as_declared() {
    let detail = |archive: Vec<u8>| {
        let report = report_with(archive, "");
        assert_eq!(Outcome::of(&report), fails("compression"));
        report["examples"][0]["detail"].as_str().unwrap().to_owned()
    };
    assert!(detail(patched(TILE_COMPRESSION, &[ZSTD])).contains("zstd"));
    assert!(detail(patched(TILE_COMPRESSION, &[PLAIN])).contains("gzip"));
    assert!(detail(holding(compress(GZIP, &town()))).contains("twice"));
    assert_eq!(verified(patched(TILE_COMPRESSION, &[GZIP])), clean());
}
