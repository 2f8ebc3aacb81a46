//! A small tileset of roads, and styles that draw it.

use crate::kit::*;

pub fn style(layers: &[Json]) -> String {
    let sources = json!({"s": {"type": "vector", "url": "https://example.com/tiles.json?key=SECRET"}});
    json!({"version": 8, "sources": sources, "glyphs": "https://example.com/SECRET", "layers": layers}).to_string()
}

pub fn style_layer(id: &str, members: Json) -> Json {
    let mut layer = json!({"id": id, "type": "line", "source": "s", "source-layer": "roads"});
    layer.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    layer
}

pub fn filtered(id: &str, filter: Json) -> Json {
    style_layer(id, json!({"filter": filter}))
}

/// 60 features at each of zooms 3 and 4.
pub fn roads(edit: impl Fn(i32, Shape) -> Shape) -> Set {
    let road = |n: i32| {
        let class = ["minor", "major"][n as usize % 2];
        edit(n, polygon(&[square(40 * n, 9, 30)]).with("class", class).with("lanes", V::Int(2)).with("ref", "A1"))
    };
    let tile = || tile([layer("roads", (0..60).map(road))]);
    Set { zooms: [3, 4], ..Set::of("3/4/2", tile()) }.put("4/8/4", tile())
}

pub fn without(mut shape: Shape, key: &str) -> Shape {
    shape.attributes.retain(|(each, _)| each != key);
    shape
}

/// With a tileset blessed and committed as dataset `a`, under a style of these layers.
pub fn blessed_with(set: &Set, layers: &[Json]) -> Repo {
    let repo = Repo::new();
    repo.write("corpus/a/map-style.json", style(layers)).archive("a", set).run("bless a.pmtiles").exits(0);
    repo.commit("bless");
    repo
}

pub fn blessed(layers: &[Json]) -> Repo {
    blessed_with(&roads(|_, road| road), layers)
}
