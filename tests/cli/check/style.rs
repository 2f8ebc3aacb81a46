//! What the map's own style draws: `style-broken`, and `--expect-same-map`.

use crate::kit::*;

fn style(layers: &[Json]) -> String {
    let sources = json!({"s": {"type": "vector", "url": "https://example.com/tiles.json?key=SECRET"}});
    json!({"version": 8, "sources": sources, "glyphs": "https://example.com/SECRET", "layers": layers}).to_string()
}

fn style_layer(id: &str, members: Json) -> Json {
    let mut layer = json!({"id": id, "type": "line", "source": "s", "source-layer": "roads"});
    layer.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    layer
}

fn filtered(id: &str, filter: Json) -> Json {
    style_layer(id, json!({"filter": filter}))
}

/// 60 features at each of zooms 3 and 4.
fn roads(edit: impl Fn(i32, Shape) -> Shape) -> Set {
    let road = |n: i32| {
        let class = ["minor", "major"][n as usize % 2];
        edit(n, polygon(&[square(40 * n, 9, 30)]).with("class", class).with("lanes", V::Int(2)).with("ref", "A1"))
    };
    let tile = || tile([layer("roads", (0..60).map(road))]);
    Set { zooms: [3, 4], ..Set::of("3/4/2", tile()) }.put("4/8/4", tile())
}

fn without(mut shape: Shape, key: &str) -> Shape {
    shape.attributes.retain(|(each, _)| each != key);
    shape
}

fn blessed(layers: &[Json]) -> Repo {
    let repo = Repo::new();
    repo.write("corpus/a/map-style.json", style(layers))
        .archive("a", &roads(|_, road| road))
        .run("bless a.pmtiles")
        .exits(0);
    repo.commit("bless");
    repo
}

#[test]
fn whatever_empties_a_style_layer_breaks_it_in_every_gate() {
    type Edit = fn(i32, Shape) -> Shape;
    let icon = json!({"type": "symbol", "layout": {"icon-image": "{ref}"}});
    let cases: [(Json, Edit); 6] = [
        (filtered("it", json!(["!has", "is_bridge"])), |_, road| road.with("is_bridge", V::Bool(false))),
        (filtered("it", json!(["==", "$type", "Polygon"])), |n, road| Shape {
            attributes: road.attributes,
            ..line(&[[n, 0], [n, 9]])
        }),
        (filtered("it", json!([">=", "lanes", 2])), |_, road| without(road, "lanes").with("lanes", V::Int(1))),
        (filtered("it", json!(["has", ["concat", "r", "ef"]])), |_, road| without(road, "ref")),
        (filtered("it", json!(["!=", "class", "minor"])), |_, road| without(road, "class").with("class", "minor")),
        (style_layer("it", icon), |_, road| without(road, "ref").with("ref", "")),
    ];
    for (layer, edit) in cases {
        let repo = blessed(&[layer]);
        assert!(repo.files("store").values().all(|object| !String::from_utf8_lossy(object).contains("SECRET")));
        repo.archive("b", &roads(edit));
        for gate in ["check b.pmtiles --expect roads", "drift b.pmtiles"] {
            repo.run(gate).exits(1).says("style-broken").says("it z3-22: draws ").omits("guess");
        }
        repo.run("check b.pmtiles --expect roads --allow style-broken").exits(0);
        repo.run("bless --rotate b.pmtiles --expect roads").exits(2);
        repo.run("bless --rotate b.pmtiles --expect roads --allow style-broken").exits(0);
        let diffed = repo.run("diff HEAD --expect roads --format json").exits(1).json();
        assert_eq!([&diffed["drawn"][0]["style_layer"], &diffed["drawn"][0]["new"]], [&json!("it"), &json!(0)]);
        repo.run("diff HEAD --expect roads --allow style-broken").exits(0);
    }
}

#[test]
fn a_symbol_layer_that_keeps_its_icons_and_loses_its_text_is_broken() {
    let shields = |layout: Json| style_layer("it", json!({"type": "symbol", "layout": layout}));
    let repo = blessed(&[shields(json!({"icon-image": "shield", "text-field": "{ref}"}))]);
    repo.archive("renamed", &roads(|_, road| without(road, "ref").with("number", "A1")));
    repo.archive("blank", &roads(|_, road| without(road, "ref").with("ref", " ")));
    repo.archive("most", &roads(|n, road| if n < 50 { without(road, "ref") } else { road }));
    repo.archive("few", &roads(|n, road| if n < 2 { without(road, "ref") } else { road }));
    for archive in ["renamed", "blank"] {
        let checked = repo.run(&format!("check {archive}.pmtiles --expect roads"));
        checked.exits(1).says("style-broken:\n  it z3-22: draws text on 120 -> 0");
    }
    repo.run("drift most.pmtiles").exits(1).says("it z3-22: draws text on 120 -> 20");
    repo.run("check most.pmtiles --expect roads").exits(0);
    repo.run("drift few.pmtiles").exits(0);

    for layout in [json!({"icon-image": "shield", "text-field": "{number}"}), json!({"icon-image": "shield"})] {
        repo.write("migrated.json", style(&[shields(layout)]));
        repo.run("check renamed.pmtiles --expect roads --map-style migrated.json").exits(0);
    }

    repo.run("bless --rotate renamed.pmtiles").exits(0);
    let diffed = repo.run("diff HEAD --expect roads --format json").exits(1).json();
    assert_eq!(diffed["style_broken"][0]["kind"], "drawn-text");
    repo.commit("without text").run("check blank.pmtiles --expect roads").exits(0);
}

fn symbols(id: &str, icon: &str, text: Json) -> Json {
    style_layer(id, json!({"type": "symbol", "layout": {"icon-image": icon, "text-field": text}}))
}

/// Asks `check`, `bless` and `diff` about new tiles under a new style.
fn is_broken_in_every_gate(old: &[Json], new: &[Json], tiles: &Set, is_broken: bool) {
    let code = i32::from(is_broken);
    let repo = blessed(old);
    repo.write("corpus/a/map-style.json", style(new)).archive("b", tiles);
    repo.run("check b.pmtiles --expect roads").exits(code);
    let rotated = repo.run("bless --rotate b.pmtiles --expect roads");
    rotated.exits(2 * code).says(if is_broken { "or add --allow style-broken" } else { "rotated" });
    repo.run("bless --rotate b.pmtiles").exits(0);
    let diffed = repo.run("diff HEAD --expect roads --format json").exits(code).json();
    assert_eq!(diffed["style_broken"] != json!([]), is_broken, "{new:?}");
}

#[test]
fn an_edit_of_the_style_layer_hides_no_loss_unless_it_mends_it() {
    let renamed = roads(|_, road| without(road, "ref").with("number", "A1"));
    let old = [symbols("it", "shield", json!("{ref}"))];
    for (new, is_broken) in [
        (vec![symbols("it", "badge", json!("{ref}"))], true),
        (vec![symbols("it", "badge", json!("{number}"))], false),
        (vec![symbols("it", "shield", json!("{numbr}"))], true),
        (vec![symbols("it", "", json!("{numbr}"))], true),
        (vec![symbols("it-2", "shield", json!("{ref}"))], true),
        (vec![symbols("it-2", "shield", json!("{number}"))], false),
        (vec![symbols("it", "shield", json!("{number}")), symbols("added", "badge", json!("{ref}"))], true),
        (vec![symbols("it", "shield", json!(""))], false),
        (vec![symbols("it", "", json!(""))], false),
    ] {
        is_broken_in_every_gate(&old, &new, &renamed, is_broken);
    }

    let with_idle_layer = |text: Json| {
        let mut idle = symbols("idle", "shield", text.clone());
        idle["filter"] = json!(["==", "class", "motorway"]);
        [symbols("it", "shield", text), idle]
    };
    let either = json!(["coalesce", ["get", "number"], ["get", "ref"]]);
    is_broken_in_every_gate(&with_idle_layer(json!("{ref}")), &with_idle_layer(either), &renamed, false);
}

#[test]
fn text_may_go_at_the_zooms_where_the_style_stops_asking_for_it() {
    let shallow = tile([layer("roads", (0..60).map(|n| polygon(&[square(40 * n, 9, 30)]).with("class", "minor")))]);
    let tiles = roads(|_, road| road).without("3/4/2").put("3/4/2", shallow);
    let old = [symbols("it", "shield", json!("{ref}"))];
    for (text, is_broken) in [
        (json!(["step", ["zoom"], "", 4, ["get", "ref"]]), false),
        (json!({"stops": [[0, ""], [4, "{ref}"]]}), false),
        (json!(["step", ["zoom"], "", 3, ["get", "ref"]]), true),
    ] {
        is_broken_in_every_gate(&old, &[symbols("it", "shield", text)], &tiles, is_broken);
    }
}

#[test]
fn an_inline_image_or_an_invisible_character_is_no_text() {
    let inline = [symbols("it", "", json!(["format", ["image", "dot"], {}, ["get", "ref"], {}]))];
    let plain = [symbols("it", "shield", json!("{ref}"))];
    for (layers, text, is_broken) in
        [(&inline, "", true), (&inline, "B2", false), (&plain, "\u{200b}\0", true), (&plain, "\u{200b}B2", false)]
    {
        is_broken_in_every_gate(layers, layers, &roads(|_, road| without(road, "ref").with("ref", text)), is_broken);
    }
}

#[test]
fn a_few_labels_drift_only_if_all_of_them_go() {
    let labelled = |count: i32| roads(move |n, road| if n < count { road } else { without(road, "ref") });
    let repo = Repo::new();
    repo.write("corpus/a/map-style.json", style(&[symbols("it", "shield", json!("{ref}"))]));
    repo.archive("a", &labelled(4)).run("bless a.pmtiles").exits(0);
    repo.archive("b", &labelled(1)).run("drift b.pmtiles").exits(0);
    repo.archive("b", &labelled(0)).run("drift b.pmtiles").exits(1).says("it z3-22: draws text on 8 -> 0");
}

#[test]
fn the_deepest_tiles_serve_every_deeper_zoom() {
    let repo = blessed(&[filtered("all", json!(true))]);
    let mut shallower = roads(|_, road| road).without("4/8/4");
    shallower.zooms = [3, 3];
    repo.archive("b", &shallower).run("bless --rotate b.pmtiles --dataset a").exits(0).omits("style-broken");
    repo.git("checkout -q .").exits(0);
    let only_buildings =
        Set { zooms: [3, 5], ..roads(|_, road| road) }.put("5/16/8", tile([layer("buildings", [points(&[[1, 1]])])]));
    repo.archive("b", &only_buildings)
        .run("bless --rotate b.pmtiles --dataset a --expect buildings")
        .exits(2)
        .says("all z5-22: draws 60 -> 0");
}

#[test]
fn a_style_edit_alone_fails_nothing_and_the_tiles_are_not_blamed_for_it() {
    let repo = blessed(&[
        filtered("major", json!(["==", "class", "major"])),
        filtered("minor", json!(["==", "class", "minor"])),
    ]);
    let edited = [
        filtered("major", json!(["==", "class", "motorway"])),
        filtered("minor", json!(["all", ["==", "class", "minor"], ["!has", "x"]])),
    ];
    repo.write("corpus/a/map-style.json", style(&edited));
    assert_eq!(repo.run("check a.pmtiles --format json").exits(0).json()["leaves_decoded"], 0);
    repo.archive("b", &roads(|_, road| without(road, "ref")));
    repo.run("check b.pmtiles --expect roads.ref").exits(0).says("with the style's own edits").omits("style-broken");
    repo.run("drift a.pmtiles").exits(0);
    repo.archive("b", &roads(|_, road| without(road, "class").with("class", "major")));
    repo.run("check b.pmtiles --expect roads.class").exits(1).says("style-broken:\n  minor z3-22: draws 60 -> 0\n\n");
}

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
fn with_no_record_the_style_is_a_guess_and_proves_nothing() {
    let repo = Repo::blessed(&roads(|_, road| road));
    repo.write("style.json", style(&[filtered("major", json!(["==", "class", "major"]))]));
    repo.archive("b", &roads(|_, road| without(road, "class")));
    repo.run("check b.pmtiles --expect roads --map-style style.json").exits(1).says("is a guess").says("read by major");
    repo.run("check a.pmtiles --expect-same-map --map-style style.json").exits(3).says("no record");
    repo.run("bless --rotate a.pmtiles --map-style style.json").exits(0);
    repo.run("check b.pmtiles --expect roads").exits(1).says("major z3-22: draws 60 -> 0");
    repo.run("bless --rotate a.pmtiles").exits(0).says("records none");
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
