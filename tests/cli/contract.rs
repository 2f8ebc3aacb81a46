//! What makes two builds comparable.

use crate::kit::*;

fn built(edit: impl Fn(&mut Json)) -> Set {
    let mut block = json!({
        "schema": 1, "input": {"name": "x.pbf", "bytes": 9, "features": {"locations_on_ways": true}},
        "config": {"simplify": 1, "list": [1, 2]}, "build": {"tool": {"commit": "abc", "dirty": false}}, "execution": {"seconds": 4},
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
        block["input"]["name"] = json!("y.pbf");
        block["config"]["absent"] = json!(null);
        block["config"]["simplify"] = json!(1.0);
    });
    repo.archive("b", &other).run("check b.pmtiles").exits(0).says("warning: the input was renamed");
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
    repo.remove("corpus/a/roots").run("bless a.pmtiles").exits(0).says("starts the baseline afresh");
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
