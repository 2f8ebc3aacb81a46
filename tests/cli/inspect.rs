//! `inspect`, and the geometry statistics.

use crate::kit::verify::*;
use crate::kit::*;

#[test]
fn geometry_stats_count_what_is_there() {
    let expected = json!([{
        "z": 3,
        "features": 17,
        "rings": 18,
        "largest_ring": 5,
        "p99_ring": 5,
        "repeated_vertices": 0,
        "whole_tile_fills": 16,
    }]);
    assert_eq!(report_with(Set::small().pmtiles(), "--geometry-stats")["geometry_stats"], expected);
}

#[test]
fn inspect_describes_an_archive_with_its_metadata_a_tile_and_a_feature() {
    let repo = Repo::without_git();
    let archive = repo.archive("a", &Set::small().meta("attribution", json!("© Us"))).json("inspect a.pmtiles");
    assert_eq!([&archive["tiles"], &archive["largest"][0]["tile"]["x"]], [26, 4]);
    assert_eq!(archive["zooms"][3]["layers"], json!(["boundaries", "land", "ocean"]));
    assert_eq!(archive["metadata"]["vector_layers"][0]["id"], "land");
    repo.run("inspect a.pmtiles").exits(0).says("attribution: \"© Us\"").says("declared layer");
    repo.run("inspect a.pmtiles --at 5,45 --zoom 3").exits(0).says("2 polygons").says("forest");
    repo.run("inspect a.pmtiles 3/4/2 --layer land --feature 2").exits(2).says("no feature 2");
}

fn style(layers: Json) -> String {
    json!({"version": 8, "sources": {"tiles": {"type": "vector"}}, "layers": layers}).to_string()
}

fn style_layer(id: &str, source_layer: &str, min_zoom: u8, filter: Json) -> Json {
    json!({
        "id": id,
        "type": "fill",
        "source": "tiles",
        "source-layer": source_layer,
        "minzoom": min_zoom,
        "filter": filter,
    })
}

#[test]
fn a_map_style_shows_what_is_lacking_and_what_the_unread_parts_cost() {
    let repo = Repo::without_git();
    let park = || polygon(&[square(0, 0, 9)]).with("kind", "park");
    let sea = || layer("ocean", [dot()]);
    let full = tile([layer("land", [park().with("note", "unused")]), sea()]);
    repo.archive("a", &Set { zooms: [2, 3], ..Set::of("3/4/2", full.clone()).put("2/0/0", land([park()])) });
    let layers = json!([
        style_layer("green", "land", 3, json!(["in", "kind", "park", "wood"])),
        style_layer("tall", "land", 16, json!(["has", "height"])),
        style_layer("houses", "buildings", 0, json!(true)),
    ]);
    let report = repo.write("style.json", style(layers)).json("inspect a.pmtiles --map-style style.json");
    let lacking = json!([
        {"layer": "buildings", "key": null, "value": null, "style_layers": ["houses"]},
        {"layer": "land", "key": "height", "value": null, "style_layers": ["tall"]},
        {"layer": "land", "key": "kind", "value": "wood", "style_layers": ["green"]},
    ]);
    assert_eq!(report["map_style"]["lacking"], lacking);
    let note_bytes = full.len() - tile([layer("land", [park()]), sea()]).len();
    let unread = json!([
        {"layer": "land", "key": null, "zooms": [2], "bytes": land([park()]).len()},
        {"layer": "ocean", "key": null, "zooms": [3], "bytes": tile([sea()]).len()},
        {"layer": "land", "key": "note", "zooms": [3], "bytes": note_bytes},
    ]);
    assert_eq!(report["map_style"]["unread"], unread);
    repo.run("inspect a.pmtiles --map-style style.json")
        .says("\"kind\" = \"wood\" in \"land\", at the zooms where style layer green reads it");
    let foreign = style(json!([style_layer("houses", "buildings", 0, json!(true))]));
    repo.write("style.json", &foreign).run("inspect a.pmtiles --map-style style.json").exits(2).says("none of");
    repo.write("corpus/a/map-style.json", &foreign).write("corpus/a/verify.toml", "");
    repo.run("inspect a.pmtiles").exits(0).says("map style is left out");
}

fn parks_and_a_wood() -> Repo {
    let repo = Repo::without_git();
    let area = |kind: &str| polygon(&[square(0, 0, 9)]).with("kind", kind);
    let full = tile([layer("land", [area("park"), area("wood"), area("park")]), layer("ocean", [dot()])]);
    repo.archive("a", &Set { zooms: [3, 3], ..Set::of("3/4/2", full) });
    let mut green = style_layer("green", "land", 3, json!(["==", "kind", "park"]));
    green["maxzoom"] = json!(6);
    green["paint"] = json!({"fill-color": "lime", "fill-opacity": ["step", ["zoom"], 0.5, 5, 1]});
    repo.write("style.json", style(json!([green, style_layer("blue", "land", 0, json!(["has", "depth"]))])));
    repo
}

#[test]
fn a_map_style_counts_what_is_drawn_and_what_never_is() {
    let repo = parks_and_a_wood();
    let report = repo.json("inspect a.pmtiles --map-style style.json");
    assert_eq!(report["drawn"], json!([3, 4, 5].map(|z| json!({"style_layer": "green", "z": z, "features": 2}))));
    let undrawn = json!([
        {"layer": "land", "z": 3, "features": 1, "shipped": 3},
        {"layer": "ocean", "z": 3, "features": 1, "shipped": 1},
    ]);
    assert_eq!(report["undrawn"], undrawn);
    repo.run("inspect a.pmtiles --map-style style.json").says("1 of 2 style layers").says("land z3: 1 of 3 features");
}

#[test]
fn a_tile_says_how_each_feature_is_drawn() {
    let repo = parks_and_a_wood();
    let features = &repo.json("inspect a.pmtiles 3/4/2 --map-style style.json")["features"];
    let look = |zooms: &[u8], opacity: f64| {
        let paint = json!({"fill-color": "rgba(0,255,0,1)", "fill-opacity": opacity});
        json!({"style_layer": "green", "zooms": zooms, "paint": paint, "layout": {}})
    };
    assert_eq!(features[0]["style_layers"], json!([look(&[3, 4], 0.5), look(&[5], 1.0)]));
    let wood = repo.json("inspect a.pmtiles 3/4/2 --layer land --feature 1 --map-style style.json");
    assert_eq!(wood["features"], json!([{"layer": "land", "feature": 1, "style_layers": []}]));
}

#[test]
fn what_cannot_be_evaluated_is_held_to_the_values_that_it_reads() {
    let world = json!({"type": "Polygon", "coordinates": [[[-90, -80], [90, -80], [90, 80], [-90, 80], [-90, -80]]]});
    let mut icons = style_layer("icons", "land", 0, json!(true));
    icons["type"] = json!("symbol");
    icons["layout"] = json!({"icon-image": ["coalesce", ["image", "rare"], ["image", ["get", "kind"]]]});
    let mut inside = style_layer("inside", "land", 0, json!(["all", ["within", world], ["==", ["get", "kind"], "a"]]));
    inside["type"] = json!("circle");
    for style_layer in [icons, inside] {
        let repo = Repo::without_git();
        let set = |kind: &str, note: &str| Set::of("3/4/2", land([dot().with("kind", kind).with("note", note)]));
        repo.archive("a", &set("a", "old")).write("style.json", style(json!([style_layer])));
        repo.run("bless a.pmtiles --map-style style.json").exits(0);
        repo.archive("a", &set("a", "new")).run("check a.pmtiles --expect-same-map").exits(0);
        repo.archive("a", &set("b", "old")).run("check a.pmtiles --expect-same-map").exits(1);
    }
}

#[test]
fn a_source_that_asks_for_other_tiles_draws_another_map() {
    let repo = parks_and_a_wood();
    repo.run("bless a.pmtiles --map-style style.json").exits(0);
    let original = repo.read("style.json");
    for (member, exit) in [(r#""scheme":"xyz""#, 0), (r#""scheme":"tms""#, 1), (r#""bounds":[0,0,1,1]"#, 1)] {
        repo.write("style.json", original.replace(r#""vector""#, &format!(r#""vector",{member}"#)));
        repo.run("check a.pmtiles --map-style style.json --expect-same-map").exits(exit);
    }
}

#[test]
fn a_step_that_moves_between_two_whole_zooms_draws_another_map() {
    let repo = parks_and_a_wood();
    let fading = |opacity: Json| {
        let mut green = style_layer("green", "land", 0, json!(true));
        green["paint"] = json!({"fill-opacity": opacity});
        repo.write("style.json", style(json!([green])))
    };
    let check = "check a.pmtiles --map-style style.json --expect-same-map";
    fading(json!(["step", ["zoom"], 0, 5.6, 1])).run("bless a.pmtiles --map-style style.json").exits(0);
    fading(json!({"type": "interval", "stops": [[0, 0], [5.6, 1]]})).run(check).exits(0);
    fading(json!(["step", ["zoom"], 0, 5.9, 1])).run(check).exits(1);
}

#[test]
fn a_promoted_id_and_a_large_sort_key_are_part_of_the_map() {
    for (group, name, value) in
        [("paint", "circle-radius", json!(["id"])), ("layout", "circle-sort-key", json!(["get", "n"]))]
    {
        let repo = Repo::without_git();
        let mut dots = style_layer("dots", "land", 0, json!(true));
        dots["type"] = json!("circle");
        dots[group] = json!({name: ["to-number", value]});
        let set = |n: &str, note: &str| Set::of("3/4/2", land([dot().with("n", n).with("note", note)]));
        repo.write("style.json", style(json!([dots])).replace(r#""vector""#, r#""vector","promoteId":"n""#));
        repo.archive("a", &set("33554432", "old")).run("bless a.pmtiles --map-style style.json").exits(0);
        repo.archive("a", &set("33554432", "new")).run("check a.pmtiles --expect-same-map").exits(0);
        repo.archive("a", &set("33554433", "old")).run("check a.pmtiles --expect-same-map").exits(1);
    }
}
