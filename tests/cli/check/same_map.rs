//! `--expect-same-map`, and the styles that cannot be evaluated.

use super::styled::*;
use crate::kit::*;

#[test]
fn the_same_map_passes_a_migration_a_slimming_and_a_refactoring_and_nothing_that_shows() {
    let drawing = |key: &str, colour: &str| {
        let paint = json!({"line-color": ["match", ["get", key], "major", colour, "#000"], "line-width": {"stops": [[3, 1], [9, 5]]}});
        [style_layer("roads", json!({"paint": paint})), filtered("wide", json!([">", "lanes", 1]))]
    };
    let repo = blessed(&drawing("class", "red"));
    let migrated = roads(|n, road| without(road, "class").with("kind", ["minor", "major"][n as usize % 2]));
    let mut swapped = drawing("class", "red");
    swapped.reverse();
    let mut spelled_out = drawing("class", "#f00");
    spelled_out[1]["paint"] = json!({"line-width": 1});
    let usual = roads(|_, road| road);
    for (tiles, layers, code) in [
        (&migrated, drawing("kind", "red"), 0),
        (&migrated, drawing("class", "red"), 1),
        (&roads(|n, road| without(road, "ref").id(n as u64)), drawing("class", "red"), 0),
        (&roads(|n, road| if n == 7 { without(road, "class") } else { road }), drawing("class", "red"), 1),
        (&usual, spelled_out, 0),
        (&usual, drawing("class", "#f10"), 1),
        (&usual, swapped, 1),
    ] {
        repo.write("corpus/a/map-style.json", style(&layers)).archive("b", tiles);
        repo.run("check b.pmtiles --expect-same-map").exits(code);
        repo.run("bless --rotate b.pmtiles --expect-same-map").exits(2 * code);
        repo.run("bless --rotate b.pmtiles").exits(0);
        repo.run("diff HEAD --expect-same-map").exits(code);
        repo.git("checkout -q .").exits(0);
    }
    repo.write("corpus/a/map-style.json", style(&drawing("class", "blue")))
        .run("diff HEAD --expect-same-map")
        .exits(2)
        .says("was edited");
}

#[test]
fn the_same_map_has_the_same_light_and_an_ignored_id_is_named() {
    let layers = [style_layer("wide", json!({"paint": {"line-width": ["to-number", ["id"], 1]}}))];
    let repo = blessed(&layers);
    repo.run("check a.pmtiles --expect-same-map").exits(0).omits("not evaluated");
    let mut lit: Json = serde_json::from_str(&style(&layers)).unwrap();
    lit["light"] = json!({"color": "red"});
    repo.write("corpus/a/map-style.json", lit.to_string()).run("check a.pmtiles --expect-same-map").exits(1);
    repo.write("corpus/a/policy.toml", "ignore_ids = ['roads']");
    repo.run("bless --rotate a.pmtiles").says("not evaluated: the id, which the policy ignores, in style layer wide");
}

#[test]
fn what_cannot_be_evaluated_is_named_and_what_maplibre_rejects_is_refused() {
    let hover = json!({"paint": {"line-opacity": ["case", ["boolean", ["feature-state", "hover"], false], 1, 0.5]}});
    let repo = blessed(&[style_layer("roads", hover)]);
    repo.run("check a.pmtiles --expect-same-map").exits(0).says("`feature-state`, in style layer roads");
    for (members, words) in [
        (json!({"paint": {"line-colour": "red"}}), "`line-colour`"),
        (json!({"paint": {"line-width": "wide"}}), "`line-width`"),
        (json!({"paint": {"line-color": ["gett", "c"]}}), "`line-color`"),
        (json!({"paint": {"fill-color": "red"}}), "`fill-color`"),
        (json!({"layout": {"line-cap": "pointy"}}), "`line-cap`"),
        (json!({"filter": ["==", ["get"], 1]}), "`filter`"),
        (json!({"type": "lines"}), "`type`"),
    ] {
        repo.write("bad.json", style(&[style_layer("odd one", members)]));
        repo.run("check a.pmtiles --map-style bad.json").exits(2).says("bad.json: layer \"odd one\"").says(words);
    }
}

#[test]
fn a_correct_migration_passes_with_the_settings_of_init_and_the_suggested_command_keeps_the_claim() {
    let drawing = |key: &str| style(&[filtered("major", json!(["==", key, "major"]))]);
    let repo = Repo::new();
    repo.write("style.json", drawing("class")).archive("a", &roads(|_, road| road));
    repo.run("init a.pmtiles --map-style style.json").exits(0);
    repo.run("bless").exits(0);
    repo.commit("bless").write("style.json", drawing("kind"));
    repo.archive("a", &roads(|n, road| without(road, "class").with("kind", ["minor", "major"][n as usize % 2])));
    let report = repo.run("check --expect-same-map").exits(0).out;
    let command = report.lines().last().unwrap().replacen("tilegate", "$T", 1);
    assert!(command.contains("bless --rotate --expect-same-map"), "{report}");
    repo.shell(&command).exits(0);
    repo.run("check").exits(0);
}

/// The style of `layers`, with more members in its source.
fn with_source(layers: &[Json], members: Json) -> String {
    let mut edited: Json = style(layers).parse().unwrap();
    edited["sources"]["s"].as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    edited.to_string()
}

#[test]
fn a_source_that_asks_for_tiles_that_the_archive_lacks_is_another_map() {
    let layers = [filtered("it", json!(true))];
    let repo = blessed(&layers);
    let template = ["https://example.com/{z}/{x}/{y}.pbf"];
    for (members, code) in [
        (json!({"maxzoom": 4}), 0),
        (json!({"maxzoom": 4, "tiles": template, "tileSize": 512, "encoding": "mvt"}), 0),
        (json!({"maxzoom": 5}), 1),
        (json!({"maxzoom": 3}), 1),
        (json!({"tileSize": 256}), 1),
        (json!({"encoding": "mlt"}), 1),
    ] {
        repo.write("corpus/a/map-style.json", with_source(&layers, members));
        repo.run("check a.pmtiles --expect-same-map").exits(code);
    }
    let mut unbounded: Json = style(&layers).parse().unwrap();
    unbounded["sources"]["s"] = json!({"type": "vector", "tiles": template});
    repo.write("corpus/a/map-style.json", unbounded.to_string());
    repo.run("check a.pmtiles --expect-same-map").exits(1).says("it z5-22: draws 60 -> 0 features");
}

#[test]
fn feature_state_needs_the_id_or_the_promoted_key() {
    let hover = json!({"paint": {"line-opacity": ["case", ["boolean", ["feature-state", "hover"], false], 1, 0.5]}});
    let layers = [style_layer("it", hover)];
    let with_ids = |n: i32, road: Shape| road.id(n as u64 + 1);
    let without_ids = roads(|_, road| road);
    let without_refs = roads(|n, road| without(with_ids(n, road), "ref"));
    for (source, [ids_code, refs_code]) in [(json!({}), [1, 0]), (json!({"promoteId": "ref"}), [0, 1])] {
        let repo = Repo::new();
        repo.write("corpus/a/map-style.json", with_source(&layers, source));
        repo.archive("a", &roads(with_ids)).run("bless a.pmtiles").exits(0);
        repo.archive("b", &without_ids).run("check b.pmtiles --expect-same-map").exits(ids_code);
        repo.archive("b", &without_refs).run("check b.pmtiles --expect-same-map").exits(refs_code);
    }
}

#[test]
fn a_filter_that_mixes_the_two_syntaxes_is_another_map() {
    let major = json!(["match", ["get", "class"], "major", true, false]);
    let repo = blessed(&[filtered("it", json!(["all", ["==", "$type", "Polygon"], ["==", "class", "major"]]))]);
    for (first, code) in [(json!(["==", ["geometry-type"], "Polygon"]), 0), (json!(["==", "$type", "Polygon"]), 1)] {
        repo.write("corpus/a/map-style.json", style(&[filtered("it", json!(["all", first, major]))]));
        repo.run("check a.pmtiles --expect-same-map").exits(code);
    }
}

#[test]
fn a_line_break_in_a_label_is_part_of_the_map() {
    let labels = |separator: &[Json]| {
        let sections = [&[json!("format"), json!(["get", "ref"]), json!({})], separator, &[json!(["get", "class"])]];
        [style_layer("it", json!({"type": "symbol", "layout": {"text-field": sections.concat()}}))]
    };
    let repo = blessed(&labels(&[json!("\n"), json!({})]));
    for (separator, code) in [(&[json!("\n")][..], 0), (&[json!(" ")], 1), (&[], 1)] {
        repo.write("corpus/a/map-style.json", style(&labels(separator)));
        repo.run("check a.pmtiles --expect-same-map").exits(code);
    }
}

#[test]
fn a_layer_of_another_source_may_be_spelled_differently_and_is_named_if_it_changes() {
    let with_borders = |filter: Json| {
        let borders = json!({"id": "borders", "type": "line", "source": "other", "filter": filter});
        let mut both: Json = style(&[filtered("it", json!(true)), borders]).parse().unwrap();
        both["sources"]["other"] = json!({"type": "geojson", "data": "borders.json"});
        both.to_string()
    };
    let repo = Repo::new();
    repo.write("corpus/a/map-style.json", with_borders(json!(["==", "kind", "state"])));
    repo.archive("a", &roads(|_, road| road)).run("bless a.pmtiles").exits(0);
    repo.write("corpus/a/map-style.json", with_borders(json!(["==", ["get", "kind"], "state"])));
    repo.run("check a.pmtiles --expect-same-map").exits(0);
    repo.write("corpus/a/map-style.json", with_borders(json!(["==", ["get", "kind"], "county"])));
    repo.run("check a.pmtiles --expect-same-map").exits(1).says("borders: ");
}

#[test]
fn promoted_ids_that_collapse_are_another_map() {
    let hover = json!({"paint": {"line-opacity": ["case", ["boolean", ["feature-state", "hover"], false], 1, 0.5]}});
    let keyed = |id: fn(i32) -> V| roads(move |n, road| road.with("key", id(n)));
    let repo = Repo::new();
    repo.write("corpus/a/map-style.json", with_source(&[style_layer("it", hover)], json!({"promoteId": "key"})));
    repo.archive("a", &keyed(|n| V::Int((-1 - n).into()))).run("bless a.pmtiles").exits(0);
    repo.archive("b", &keyed(|_| V::Int(-1))).run("check b.pmtiles --expect-same-map").exits(1);
    repo.archive("b", &keyed(|n| V::Double((-1 - n).into()))).run("check b.pmtiles --expect-same-map").exits(0);
}

#[test]
fn the_locale_of_a_number_and_the_place_of_the_tiles_are_part_of_the_map() {
    let labels = |locale: &str| {
        let text = json!(["number-format", ["*", ["get", "lanes"], 1000.25], {"locale": locale}]);
        [style_layer("it", json!({"type": "symbol", "layout": {"text-field": text}}))]
    };
    let repo = blessed(&labels("en"));
    let check = |style: String| repo.write("corpus/a/map-style.json", style).run("check a.pmtiles --expect-same-map");
    check(with_source(&labels("en"), json!({"scheme": "xyz"}))).exits(0);
    check(style(&labels("de"))).exits(1);
    check(with_source(&labels("en"), json!({"scheme": "tms"}))).exits(1).says("the source's `scheme` was edited");
    check(with_source(&labels("en"), json!({"bounds": [0, 0, 1, 1]}))).exits(1).says("`bounds` was edited");
}
