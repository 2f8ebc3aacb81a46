//! What makes two builds comparable.

use crate::kit::*;

fn built(edit: impl Fn(&mut Json)) -> Set {
    let mut block = json!({
        "schema": 1, "input": {"name": "x.pbf", "bytes": 9, "features": {"locations_on_ways": true}},
        "config": {"simplify": 1, "list": [1, 2]},
        "build": {"tool": {"commit": "abc", "dirty": false}}, "execution": {"seconds": 4},
    });
    edit(&mut block);
    Set::small().meta("elivagar", block)
}

#[test]
fn a_gated_difference_is_refused_by_path_before_content() {
    let repo = Repo::blessed(&built(|_| ()));
    for (set, field) in [
        (built(|block| block["config"]["simplify"] = json!(2)).without("3/4/2"), "config.simplify: 1 -> 2"),
        (built(|block| block["config"]["new"] = json!({"key": true})), "config.new.key: null -> true"),
        (built(|block| block["config"]["list"][1] = json!("2")), "config.list.1: 2 -> \"2\""),
        (built(|block| block["input"]["bytes"] = json!(null)), "input.bytes: 9 -> null"),
        (Set { zooms: [0, 4], ..built(|_| ()) }, "archive.max_zoom: 3 -> 4"),
        (built(|block| block["schema"] = json!(2)), "schema 2"),
        (Set::small(), "config.simplify: 1 -> null"),
    ] {
        assert!(repo.archive("b", &set).run("check b.pmtiles").exits(2).says(field).changes().is_empty());
    }
}

#[test]
fn diagnostic_fields_pass_and_leave_the_baseline_as_it_is() {
    let repo = Repo::blessed(&built(|_| ()));
    let before = repo.baseline();
    let other = built(|block| {
        block["build"]["tool"]["commit"] = json!("def");
        block["execution"] = json!(0);
        block["config"]["absent"] = json!(null);
        block["config"]["simplify"] = json!(1.0);
    });
    repo.archive("b", &other).run("check b.pmtiles").exits(0).omits("warning");
    repo.run("bless --rotate b.pmtiles").exits(0).says("unchanged");
    assert!(repo.baseline() == before);
}

#[test]
fn a_rotation_that_changes_a_gated_field_needs_the_dataset_named() {
    let repo = Repo::blessed(&built(|_| ()));
    repo.archive("b", &built(|block| block["input"]["bytes"] = json!(10)))
        .run("bless --rotate b.pmtiles")
        .exits(2)
        .says("--dataset a");
    repo.run("bless --rotate b.pmtiles --dataset a").exits(0).says("input.bytes: 9 -> 10");
    repo.run("diff HEAD").exits(0).says("input.bytes: 9 -> 10");
}

#[test]
fn bless_turns_away_builds_that_cannot_be_reproduced() {
    let repo = Repo::without_git();
    for (set, cause) in [
        (built(|block| block["build"]["deps"] = json!([{"dirty": true}])), "build.deps.0.dirty is true"),
        (built(|block| block["input"]["features"] = json!({})), "locations_on_ways"),
        (Set { compression: ZSTD, ..built(|_| ()) }, "gzip MVT"),
    ] {
        repo.archive("a", &set).run("bless a.pmtiles").exits(2).says(cause);
        assert!(repo.baseline().is_empty());
    }
    repo.archive("a", &built(|block| block["build"]["tool"]["dirty"] = json!(null)))
        .run("bless a.pmtiles")
        .exits(0)
        .says("build.tool.dirty is null");
    let generic =
        Set { compression: ZSTD, ..Set::small() }.meta("provenance", json!({"schema": 1, "input": {"sum": 1}}));
    repo.archive("b", &generic).run("bless b.pmtiles --dataset b").exits(0).omits("warning");
}

#[test]
fn a_derived_contract_gates_the_replication_state_and_not_the_generator() {
    let planetiler = |seq: &str, version: &str| {
        Set::small().meta("planetiler:osm:osmosisreplicationseq", json!(seq)).meta("planetiler:version", json!(version))
    };
    let repo = Repo::blessed(&planetiler("7", "0.8"));
    planetiler("7", "0.9").mbtiles(&repo, "b.mbtiles", "");
    repo.run("check b.mbtiles").exits(0);
    repo.archive("b", &planetiler("8", "0.8"))
        .run("check b.pmtiles")
        .exits(2)
        .says("osmosisreplicationseq: \"7\" -> \"8\"");
}

#[test]
fn input_and_set_are_gated_on_bless_and_check_alike() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small()).run("bless a.pmtiles --root bare").exits(0).says("nothing identifies the input");
    repo.write("in", "one").write("twin", "one").write("other", "two");
    repo.run("bless a.pmtiles --input in --set tol=1").exits(0).omits("nothing identifies");
    repo.run("check a.pmtiles --set tol=1 --input twin").exits(0);
    repo.run("check a.pmtiles --set tol=1 --input other").exits(2).says("xxh3_128");
    repo.run("check a.pmtiles --set tol=2 --input in").exits(2).says("set.tol: \"1\" -> \"2\"");
    repo.run("check a.pmtiles").exits(2).says("flags that `bless` was given");
}

#[test]
fn a_lost_contract_object_still_guards_a_rotation_through_its_copy() {
    let repo = Repo::blessed(&built(|_| ()));
    repo.shell("rm store/a/*.contract").exits(0);
    repo.archive("b", &Set::small()).run("bless --rotate b.pmtiles").exits(2).says("--dataset a");
    repo.remove("corpus/a/roots").run("bless a.pmtiles").exits(0).says("starts a new baseline");
}

#[test]
fn a_block_in_a_string_and_a_zoom_with_a_fraction_read_as_the_clean_ones() {
    let repo = Repo::blessed(&built(|_| ()));
    let block = built(|_| ()).metadata["elivagar"].to_string();
    repo.archive("b", &Set::small().meta("elivagar", json!(block))).run("check b.pmtiles").exits(0);
    for (zoom, code) in [("3.0", 0), ("deep", 2)] {
        built(|_| ()).mbtiles(&repo, zoom, &format!("UPDATE metadata SET value = '{zoom}' WHERE name = 'maxzoom'"));
        repo.run(&format!("check {zoom}")).exits(code).omits("contract");
    }
}

/// A copy of the archive whose header has these bounds.
fn bounded(set: &Set, edges: [i32; 4]) -> Vec<u8> {
    let mut bytes = set.pmtiles();
    bytes[102..118].copy_from_slice(&edges.map(|degrees| (degrees * 10_000_000).to_le_bytes()).concat());
    bytes
}

#[test]
fn bounds_are_gated_only_where_they_shut_out_a_tile() {
    // Tile 3/4/2 is from 0 to 45 east, and from 41 to 67 north.
    let set = Set::of("3/4/2", town());
    let repo = Repo::blessed(&set);
    let before = repo.baseline();
    for (edges, code) in
        [([0, 0, 0, 0], 2), ([46, 0, 90, 80], 2), ([-9, 0, 0, 80], 2), ([0, 0, 9, 40], 2), ([44, 60, 45, 61], 0)]
    {
        let run = repo.write("b.pmtiles", bounded(&set, edges)).run("check b.pmtiles").exits(code);
        assert_eq!(run.err.contains("archive.bounds") && run.err.contains("tile 3/4/2"), code == 2);
    }
    repo.run("bless --rotate b.pmtiles").exits(0).says("unchanged");
    assert!(repo.baseline() == before);
    repo.write("b.pmtiles", bounded(&set, [0, 0, 0, 0])).run("bless --rotate b.pmtiles").exits(2).says("--dataset a");
    repo.run("bless --rotate b.pmtiles --dataset a").exits(0);
    repo.run("bless --rotate a.pmtiles").exits(0).says("rotated");
    repo.run("check b.pmtiles").exits(2);
}

#[test]
fn a_minimum_zoom_is_gated_only_where_it_hides_a_tile() {
    let from = |min_zoom: u8| Set { zooms: [min_zoom, 3], ..Set::of("2/0/0", town()).put("3/4/2", town()) };
    let repo = Repo::blessed(&from(1));
    repo.archive("b", &from(0)).run("check b.pmtiles").exits(0);
    repo.archive("b", &from(2)).run("check b.pmtiles").exits(0);
    repo.archive("b", &from(3)).run("check b.pmtiles").exits(2).says("archive.min_zoom: 1 -> 3");
}

#[test]
fn a_warning_about_the_contract_lasts_until_a_rotation() {
    let repo = Repo::blessed(&built(|_| ()));
    for (set, warning) in [
        (built(|block| block["input"]["name"] = json!("y.pbf")), "the input was renamed"),
        (built(|_| ()).meta("attribution", json!("© someone")), "the attribution changed"),
        (built(|_| ()).meta("vector_layers", json!([{"id": "land"}])), "vector_layers changed: boundaries.id is gone"),
    ] {
        repo.archive("b", &set).run("check b.pmtiles").exits(0).says(warning);
        repo.run("bless --rotate b.pmtiles").exits(0).says("rotated");
        repo.run("check b.pmtiles").exits(0).omits("warning");
    }
}

#[test]
fn planetilers_placeholder_identifies_nothing_and_its_source_may_have_any_name() {
    let replicated = |source: &str, sequence: &str, time: &str| {
        let set = Set::small().meta(&format!("planetiler:{source}:osmosisreplicationseq"), json!(sequence));
        set.meta(&format!("planetiler:{source}:osmosisreplicationtime"), json!(time))
    };
    let repo = Repo::without_git();
    repo.archive("a", &replicated("osm", "0", "1970-01-01T00:00:00Z"))
        .run("bless a.pmtiles")
        .says("nothing identifies");
    repo.archive("b", &Set::small()).run("check b.pmtiles").exits(0);
    let extract = |sequence: &str| replicated("extract", sequence, "2026-01-01T00:00:00Z");
    repo.archive("a", &extract("7")).run("bless --rotate --dataset a a.pmtiles").exits(0).omits("nothing identifies");
    repo.archive("b", &extract("8")).run("check b.pmtiles").exits(2).says("extract:osmosisreplicationseq");
}
