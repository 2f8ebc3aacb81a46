//! Pictures of tiles that lie deeper than the archive goes.

use serde_json::{Value as Json, json};

use crate::kit::*;

/// Tile 5/17/9 is the square from 1024 to 2048 of tile 3/4/2.
const COPY: &str = "corpus/a/tiles/z5-x17-y9.svg";

/// A road across the pinned square, a well in it, a park around it, and another well that is far from it.
fn town_with(well: [i32; 2], far_well: [i32; 2]) -> Set {
    let shapes = [
        line(&[[0, 1536], [4096, 1536]]).with("kind", "road"),
        points(&[well, far_well]).with("kind", "well"),
        polygon(&[square(0, 0, 4096), hole(1100, 1100, 100), hole(3000, 3000, 100)]).with("kind", "park"),
    ];
    Set { zooms: [2, 3], ..Set::of("3/4/2", land(shapes)).put("2/2/1", land([points(&[[768, 768]])])) }
}

fn first_town() -> Set {
    town_with([1280, 1792], [4000, 100])
}

fn style(source: Json) -> String {
    let width = json!(["interpolate", ["linear"], ["zoom"], 3, 1, 5, 10]);
    let layers = json!([
        {"id": "roads", "type": "line", "source": "s", "source-layer": "land", "filter": ["==", "kind", "road"],
            "paint": {"line-width": width}},
        {"id": "wells", "type": "circle", "source": "s", "source-layer": "land", "filter": ["==", "$type", "Point"],
            "minzoom": 5},
    ]);
    json!({"version": 8, "sources": {"s": source}, "layers": layers}).to_string()
}

fn pinned() -> Repo {
    let repo = Repo::new();
    repo.archive("a", &first_town()).run("pin 5/17/9 --dataset a").exits(0);
    repo.run("bless a.pmtiles").exits(0).omits("lacks");
    repo
}

#[test]
fn a_deep_pin_is_cut_from_the_deepest_tile_and_render_agrees() {
    let repo = pinned();
    repo.run("check a.pmtiles").exits(0);
    let rendered = repo.run("render a.pmtiles 5/17/9").exits(0);
    assert_eq!(rendered.out, repo.read(COPY));
    rendered
        .says("<title>5/17/9</title>")
        .says("d=\"M-512 2048L4608 2048\"")
        .says("d=\"M1024 3072h0\"")
        .says("d=\"M-512 -512L4608 -512 4608 4608 -512 4608ZM304 304L304 704 704 704 704 304Z\"");
}

#[test]
fn the_style_is_evaluated_at_the_zoom_of_the_pin() {
    let repo = Repo::new();
    repo.write("style.json", style(json!({"type": "vector"}))).archive("a", &first_town());
    repo.run("init a.pmtiles --map-style style.json").exits(0);
    repo.run("pin 5/17/9").exits(0);
    repo.run("bless").exits(0);
    let rendered = repo.run("render 5/17/9").exits(0).says("stroke-width=\"40\"").says("M492 1536a20 20");
    assert_eq!(rendered.out, repo.read(COPY));
    repo.run("render 3/4/2").exits(0).says("stroke-width=\"4\"").omits("wells");

    repo.write("style.json", style(json!({"type": "vector"})).replace(",10]", ",20]")).remove("a.pmtiles");
    repo.run("render-manifest").exits(0);
    assert!(repo.read(COPY).contains("stroke-width=\"80\""));
}

#[test]
fn the_maxzoom_of_the_styles_source_decides_which_tile_is_enlarged() {
    let repo = Repo::without_git();
    repo.archive("a", &first_town());
    let command = "render a.pmtiles 5/17/9 --map-style style.json";
    repo.write("style.json", style(json!({"type": "vector", "maxzoom": 2})));
    repo.run(command).exits(0).says("M1004 1024a20 20").omits("roads");
    repo.write("style.json", style(json!({"type": "vector", "maxzoom": 4})));
    repo.run(command).exits(2).says("there is no tile 4/8/4");
}

#[test]
fn a_deep_picture_changes_with_what_it_shows_and_not_with_the_rest_of_the_tile() {
    let repo = pinned();
    let blessed = repo.read(COPY);
    repo.archive("far", &town_with([1280, 1792], [4000, 200])).run("check far.pmtiles").exits(1).omits(".svg");
    repo.archive("near", &town_with([1290, 1792], [4000, 100]));
    repo.run("check near.pmtiles --html page.html").exits(1).says("z5-x17-y9.svg changed");
    assert!(repo.read("page.html").contains("M1064 3072h0"));
    repo.run("bless --rotate far.pmtiles").exits(0);
    assert_eq!(repo.read(COPY), blessed);
    repo.run("bless --rotate near.pmtiles").exits(0);
    assert!(repo.read(COPY).contains("M1064 3072h0"));
}

#[test]
fn a_deep_picture_does_not_show_where_a_line_was_cut_even_at_the_edge_of_its_buffer() {
    let [start, at_edge, end] = [[0, 1000], [896, 1500], [2000, 1600]];
    let pictures =
        [vec![line(&[start, at_edge, end])], vec![line(&[start, at_edge]), line(&[at_edge, end])]].map(|lines| {
            let repo = Repo::without_git();
            repo.archive("a", &Set::of("3/4/2", land(lines)))
                .run("render a.pmtiles 5/17/9")
                .exits(0)
                .says("M-512 1904L")
                .out
        });
    assert_eq!(pictures[0], pictures[1]);
}

#[test]
fn a_new_deep_pin_needs_an_archive_whose_deepest_tile_matches() {
    for mode in ["leaves", "buckets --bucket-zoom 1"] {
        let repo = Repo::new();
        repo.archive("a", &first_town()).run(&format!("bless a.pmtiles --mode {mode}")).exits(0);
        repo.run("pin 5/17/9").exits(0);
        repo.run("render-manifest").exits(2).says("tile 5/17/9 is newly pinned");
        repo.archive("b", &town_with([1290, 1792], [4000, 100]));
        repo.run("render-manifest b.pmtiles").exits(2).says("does not match the baseline");
        repo.run("render-manifest a.pmtiles").exits(0);
        assert_eq!(repo.read(COPY), pinned().read(COPY));
    }
}

#[test]
fn a_tile_that_is_missing_within_the_archives_zooms_is_not_made_up() {
    let repo = pinned();
    repo.run("render a.pmtiles 3/5/2").exits(2).says("there is no tile 3/5/2");
    repo.run("render a.pmtiles 5/20/8").exits(2).says("there is no tile 3/5/2");
    repo.run("pin 5/20/8").exits(0);
    repo.run("render-manifest a.pmtiles").exits(0).says("5/20/8, which the archive lacks");
}

#[test]
fn the_deepest_possible_tile_can_be_drawn() {
    let tile = format!("31/{}/{}", 9_u32 << 27, 5_u32 << 27);
    pinned().run(&format!("render a.pmtiles {tile}")).exits(0).says("M-512 -512L4608 -512 4608 4608 -512 4608Z");
}
