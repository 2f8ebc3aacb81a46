//! Pictures in the map's own style.

use serde_json::json;

use crate::kit::*;

const COPY: &str = "corpus/a/tiles/z3-x4-y2.svg";

fn style(park: &str) -> String {
    let layer = |id: &str, kind: &str, layout: serde_json::Value, paint: serde_json::Value| {
        json!({"id": id, "type": kind, "source": "s", "source-layer": "land", "filter": ["==", "kind", id],
            "layout": layout, "paint": paint})
    };
    let width = json!(["interpolate", ["linear"], ["zoom"], 2, 1, 4, 3]);
    let rank = json!(["to-number", ["get", "rank"]]);
    let layers = [
        json!({"id": "paper", "type": "background", "paint": {"background-color": "hsl(0, 0%, 20%)"}}),
        layer("park", "fill", json!({}), json!({"fill-color": park, "fill-opacity": 0.5})),
        layer("hidden", "fill", json!({"visibility": "none"}), json!({})),
        layer("hatched", "fill", json!({}), json!({"fill-pattern": "hatch"})),
        layer("road", "line", json!({}), json!({"line-width": width, "line-gap-width": 3, "line-dasharray": [2, 1]})),
        layer("well", "circle", json!({}), json!({"circle-radius": 2})),
        layer("street", "symbol", json!({"text-field": "{name}", "symbol-placement": "line"}), json!({})),
        layer("town", "symbol", json!({"text-field": "{name}", "symbol-sort-key": rank}), json!({})),
    ];
    json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": layers}).to_string()
}

fn area(kind: &str, x: i32) -> Shape {
    polygon(&[square(x, 0, 100)]).with("kind", kind)
}

fn render(shapes: impl IntoIterator<Item = Shape>) -> Run {
    let repo = Repo::without_git();
    repo.write("style.json", style("rgba(255, 0, 0, 0.5)")).archive("a", &Set::of("3/4/2", land(shapes)));
    repo.run("render a.pmtiles 3/4/2 --map-style style.json").exits(0)
}

#[test]
fn shapes_take_the_paint_of_the_tiles_zoom_at_512_pixels_a_tile() {
    let road = line(&[[0, 200], [400, 200]]).with("kind", "road");
    render([area("park", 0), road, points(&[[100, 100]]).with("kind", "well")])
        .says(r##"fill="#333333""##)
        .says(r##"fill="#ff0000" fill-opacity="0.25""##)
        .says(r#"stroke-width="8""#)
        .says(r#"stroke-dasharray="16 8""#)
        .says("M0 90l200 0M0 110l200 0")
        .says("M42 50a8 8");
}

#[test]
fn a_label_at_the_edge_moves_inwards_and_one_beyond_it_is_left_to_the_next_tile() {
    let town = |x: i32| render([points(&[[x, 2000]]).with("kind", "town").with("name", "aaaaa")]);
    town(0).says("<tspan x=\"102\"");
    town(-10).omits("<text");
}

#[test]
fn what_is_not_drawn_leaves_the_picture_alone_and_one_drawn_feature_is_one_line() {
    let plain = render([area("park", 0), area("park", 200)]).out;
    let unseen = [area("hidden", 400), area("hatched", 400), area("other", 400), area("park", 5000)];
    let tagged = [area("park", 200).with("a", "b"), area("park", 0).id(9)];
    assert_eq!(render(tagged.into_iter().chain(unseen)).out, plain);
    let more = render([0, 200, 600].map(|x| area("park", x))).out;
    let added: Vec<&str> = more.lines().filter(|line| !plain.lines().any(|old| old == *line)).collect();
    assert_eq!(added.len(), 1, "{added:?}");
}

#[test]
fn labels_stay_text_and_give_way_by_sort_key_and_style_layer() {
    let town = |name: &str, rank: &str, y: i32| {
        points(&[[2000, y]]).with("kind", "town").with("name", name).with("rank", rank)
    };
    let street =
        |name: &str, from: i32, y: i32| line(&[[from, y], [1700, y]]).with("kind", "street").with("name", name);
    let towns = [town("Lesser", "2", 1000), town("<b>&", "1", 1010), town("Apart", "3", 2000)];
    let streets = [street("Under", 2300, 2000), street("Free", 2300, 3000), street("Short", 1710, 3500)];
    let svg = render(towns.into_iter().chain(streets)).says("matrix(1 0 0 1 1000 1500)").out;
    let document = roxmltree::Document::parse(&svg).unwrap();
    let labels = document.descendants().filter(|node| node.has_tag_name("text"));
    let texts: Vec<&str> = labels.filter_map(|label| label.descendants().find_map(|node| node.text())).collect();
    assert_eq!(texts, ["Free", "<b>&", "Apart"]);
}

#[test]
fn pinned_pictures_follow_an_edit_of_the_map_style_with_no_archive() {
    let repo = Repo::new();
    let set = Set::of("3/4/2", land([area("park", 0)]));
    repo.write("style.json", style("red")).archive("a", &set);
    repo.run("init a.pmtiles --map-style style.json").exits(0).omits("style.toml");
    repo.run("init a.pmtiles --map-style style.json").exits(0);
    repo.run("bless").exits(0);
    assert!(repo.read(COPY).contains("#ff0000"));
    assert_eq!(repo.run("render 3/4/2").exits(0).out, repo.read(COPY));

    repo.write("style.json", style("red").replace(':', ":\n")).run("check").exits(0);
    repo.write("style.json", style("blue")).run("check").exits(3).says("style.json").says("bless --rotate");
    repo.remove("a.pmtiles").run("render-manifest").exits(0);
    assert!(repo.read(COPY).contains("#0000ff"));
    repo.archive("a", &set).run("check").exits(0);
}

#[test]
fn a_map_style_that_cannot_apply_is_refused() {
    let repo = Repo::new();
    repo.archive("a", &Set::of("3/4/2", land([area("park", 0)])));
    repo.write("style.json", style("red")).write("other.json", style("red").replace("land", "sea"));
    repo.run("render a.pmtiles 3/4/2 --map-style other.json").exits(0).says("uses none of the layers");
    repo.run("init a.pmtiles --map-style other.json").exits(2).says("none of this style's source layers");
    repo.run("init a.pmtiles").exits(0);
    repo.run("init a.pmtiles --map-style style.json").exits(2).says("already exists");
    repo.write("corpus/a/dataset.toml", "pictures = \"map\"").run("bless a.pmtiles").exits(2).says("no map style");
}
