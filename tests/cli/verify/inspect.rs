//! `inspect`, and the geometry statistics.

use super::*;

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
    repo.run("inspect a.pmtiles --map-style style.json").says("\"kind\" = \"wood\" in \"land\", at the zooms of green");
    repo.run("inspect a.pmtiles 3/4/2 --map-style style.json").exits(2);
    let foreign = style(json!([style_layer("houses", "buildings", 0, json!(true))]));
    repo.write("style.json", &foreign).run("inspect a.pmtiles --map-style style.json").exits(2).says("none of");
    repo.write("corpus/a/map-style.json", &foreign).write("corpus/a/verify.toml", "");
    repo.run("inspect a.pmtiles").exits(0).says("map style is left out");
}
