//! `style-broken`: what the map's own style no longer draws.

use super::styled::*;
use crate::kit::*;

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
            repo.run(gate).exits(1).says("style-broken").says("it z3-22: draws ");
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
    repo.run("drift most.pmtiles").exits(1).says("it z3-22: draws text on 83% less area");
    repo.run("check most.pmtiles --expect roads").exits(1);
    repo.run("check few.pmtiles --expect roads").exits(0);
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
    rotated.exits(2 * code).says(if is_broken { "--allow style-broken:" } else { "rotated" });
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
        // The roads are still shipped, and nothing draws them now.
        (vec![symbols("it", "", json!(""))], true),
    ] {
        is_broken_in_every_gate(&old, &new, &renamed, is_broken);
    }

    let with_idle_layer = |text: Json| {
        let mut idle = symbols("idle", "shield", text.clone());
        idle["filter"] = json!(["==", "class", "motorway"]);
        [symbols("it", "shield", text), idle]
    };
    is_broken_in_every_gate(&with_idle_layer(json!("{ref}")), &with_idle_layer(json!("{number}")), &renamed, false);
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
fn a_feature_that_is_invisible_is_not_drawn() {
    let by_class = |major: Json, other: Json| json!(["match", ["get", "class"], "major", major, other]);
    let dots = |paint: Json| json!({"type": "circle", "paint": paint});
    let labels = |text: Json, size: Json| json!({"type": "symbol", "layout": {"text-field": text, "text-size": size}});
    let cases = [
        json!({"type": "fill", "paint": {"fill-color": by_class(json!("red"), json!("transparent"))}}),
        json!({"type": "fill", "paint": {"fill-color": by_class(json!("red"), json!("rgba(9, 9, 9, 0)"))}}),
        json!({"type": "fill", "paint": {"fill-opacity": by_class(json!(0.4), json!(0))}}),
        json!({"paint": {"line-width": by_class(json!(2), json!(0))}}),
        dots(json!({"circle-radius": by_class(json!(2), json!(0))})),
        labels(json!("{ref}"), by_class(json!(12), json!(0))),
    ];
    for members in cases {
        let repo = blessed(&[style_layer("it", members)]);
        // The key stays, so that only the evaluation can tell.
        repo.archive("hidden", &roads(|_, road| with_value(road, "class", "other")));
        repo.run("check hidden.pmtiles --expect roads").exits(1).says("it z3-22: draws 60 -> 0");
        let twin = roads(|n, road| if n % 2 == 0 { with_value(road, "class", "other") } else { road });
        repo.archive("twin", &twin).run("check twin.pmtiles --expect roads --expect-same-map").exits(0);
    }
}

#[test]
fn a_feature_that_fades_in_during_a_zoom_is_drawn_there() {
    let fading = |from: f64| json!(["interpolate", ["linear"], ["zoom"], from, 0, from + 1.0, 1]);
    let repo = blessed(&[style_layer("it", json!({"paint": {"line-opacity": fading(3.5)}}))]);
    let drawn_zooms = || {
        let report = repo.json("inspect a.pmtiles --map-style corpus/a/map-style.json");
        report["drawn"][0]["z"].clone()
    };
    assert_eq!(drawn_zooms(), 3);
    repo.write("corpus/a/map-style.json", style(&[style_layer("it", json!({"paint": {"line-opacity": fading(4.0)}}))]));
    assert_eq!(drawn_zooms(), 4);
}

#[test]
fn a_label_with_nothing_but_its_fixed_words_has_no_text() {
    for text in
        [json!("{ref} m"), json!(["concat", ["get", "ref"], " m"]), json!(["format", ["get", "ref"], {}, " m", {}])]
    {
        let layers = [symbols("it", "", text)];
        for (value, is_broken) in [("", true), ("7", false)] {
            is_broken_in_every_gate(&layers, &layers, &roads(|_, road| with_value(road, "ref", value)), is_broken);
        }
    }
}

/// A fallback draws whatever `major` does not, so no feature is left undrawn.
fn with_fallback() -> [Json; 2] {
    [filtered("all", json!(true)), filtered("major", json!(["==", "class", "major"]))]
}

#[test]
fn a_style_layer_is_broken_from_a_loss_of_half() {
    let repo = blessed(&with_fallback());
    for (demoted, code) in [(28, 0), (30, 1), (58, 1)] {
        repo.archive("b", &roads(|n, road| if n < demoted { with_value(road, "class", "minor") } else { road }));
        repo.run("check b.pmtiles --expect roads.class").exits(code);
    }
}

#[test]
fn features_that_were_declared_to_go_break_a_style_layer_only_if_none_is_left() {
    let repo = blessed(&with_fallback());
    let with_majors = |count: usize| {
        let class = |n: i32| ["minor", "major"][n as usize % 2];
        let kept = (0..60).filter(|n| n % 2 == 0 || (*n as usize) < 2 * count);
        let road = |n: i32| polygon(&[square(40 * n, 9, 30)]).with("class", class(n)).with("lanes", V::Int(2));
        let deepest = tile([layer("roads", kept.map(|n| road(n).with("ref", "A1")))]);
        roads(|_, road| road).put("4/8/4", deepest)
    };
    repo.archive("few", &with_majors(2)).archive("none", &with_majors(0));
    repo.run("check few.pmtiles --expect roads.class=major").exits(1).says("major z4-22: draws 93% less area");
    repo.run("check few.pmtiles --expect roads.class=major:less").exits(0);
    repo.run("check none.pmtiles --expect roads.class=major:less").exits(1).says("major z4-22: draws 30 -> 0");
}

#[test]
fn features_that_nothing_draws_any_more_break_the_style_and_a_new_class_does_not() {
    let repo = blessed(&[filtered("it", json!(["in", "class", "major", "minor"]))]);
    repo.archive("b", &roads(|n, road| if n == 7 { with_value(road, "class", "Major") } else { road }));
    repo.run("check b.pmtiles --expect roads.class").exits(1).says("still in the tiles, and nothing draws them");

    let mut more = roads(|_, road| road);
    let track = layer("roads", [polygon(&[square(0, 0, 30)]).with("class", "track")]);
    more = more.put("4/8/5", tile([track]));
    let added = repo.archive("b", &more).run("check b.pmtiles --expect roads.class=track:more").exits(0);
    added.says("impact: compatible").says("in the tiles, but not drawn:\n  roads z4-22");
}

#[test]
fn a_key_that_is_gone_breaks_each_style_layer_that_still_reads_it() {
    // No road of this extract is a motorway, so that style layer draws nothing before or after.
    let reading = |key: &str| [filtered("all", json!(true)), filtered("idle", json!(["==", key, "motorway"]))];
    let renamed = roads(|n, road| without(road, "class").with("kind", ["minor", "major"][n as usize % 2]));
    is_broken_in_every_gate(&reading("class"), &reading("class"), &renamed, true);
    is_broken_in_every_gate(&reading("class"), &reading("kind"), &renamed, false);
    let repo = blessed(&reading("class"));
    repo.archive("b", &renamed).run("check b.pmtiles --expect-same-map").exits(1).says("still read by idle");
}

#[test]
fn an_allowance_can_name_one_style_layer() {
    let by_class = |class: &str| filtered(class, json!(["==", "class", class]));
    let repo = blessed(&[by_class("major"), by_class("minor")]);
    repo.archive("b", &roads(|_, road| with_value(road, "class", "other")));
    let check = |flags: &str| repo.run(&format!("check b.pmtiles --expect roads {flags}"));
    check("--allow style-broken:major").exits(1).says("--allow style-broken:minor");
    check("--allow style-broken:major --allow style-broken:minor").exits(0);
    check("--allow style-broken:majr").exits(2).says("majr");

    let drift = |flags: &str| repo.run(&format!("drift b.pmtiles --allow style-broken {flags}"));
    drift("").exits(1).says("value-lost");
    drift("--allow value-lost:roads").exits(0);
    drift("--allow value-lost:raods").exits(2).says("raods");
}

#[test]
fn a_style_edit_alone_passes_a_plain_check_and_has_an_impact() {
    let drawing = |class: &str, colour: &str| {
        let major = json!({"filter": ["==", "class", class], "paint": {"line-color": colour}});
        [style_layer("major", major), filtered("minor", json!(["==", "class", "minor"]))]
    };
    let repo = blessed(&drawing("major", "red"));
    for (layers, impact) in [
        (drawing("major", "#f00"), "none"),
        (drawing("major", "blue"), "compatible"),
        (drawing("majr", "red"), "breaking"),
    ] {
        repo.write("corpus/a/map-style.json", style(&layers));
        assert_eq!(repo.run("check a.pmtiles --format json").exits(0).json()["impact"], impact);
        repo.run("bless --rotate a.pmtiles").exits(0);
        assert_eq!(repo.json("diff HEAD")["impact"], impact);
        assert_eq!(repo.run("diff HEAD").out.contains("but the style is broken"), impact == "breaking");
        repo.git("checkout -q .").exits(0);
    }

    // Until a rotation records the edit, `diff` has one record on both sides, and claims nothing of it.
    repo.write("corpus/a/map-style.json", style(&drawing("majr", "red")));
    repo.run("diff HEAD").says("was edited").omits("draws the same as before");
    repo.commit("edit").run("diff HEAD~ HEAD").says("was edited").omits("draws the same as before");
}

#[test]
fn the_tiles_are_not_blamed_for_what_the_style_moved_to_another_layer() {
    let repo = blessed(&[filtered("all", json!(true))]);
    let split = [filtered("all", json!(["==", "class", "major"])), filtered("minor", json!(["==", "class", "minor"]))];
    repo.write("corpus/a/map-style.json", style(&split)).archive("b", &roads(|_, road| without(road, "ref")));
    repo.run("check b.pmtiles --expect roads.ref").exits(0).says("including edits of the style").omits("style-broken");
}

#[test]
fn with_no_record_what_the_style_draws_is_not_judged() {
    let repo = Repo::blessed(&roads(|_, road| road));
    repo.write("style.json", style(&with_fallback()));
    repo.archive("b", &roads(|_, road| with_value(road, "class", "minor")));
    let unrecorded = repo.run("check b.pmtiles --expect roads --map-style style.json").exits(0);
    unrecorded.says("not checked: what each style layer draws").omits("draws the same as before");
    repo.archive("c", &roads(|_, road| without(road, "class")));
    repo.run("check c.pmtiles --expect roads --map-style style.json").exits(1).says("still read by major");
    repo.run("check a.pmtiles --expect-same-map --map-style style.json").exits(3).says("no record");
}

#[test]
fn a_rotation_keeps_the_recorded_style_until_it_is_removed() {
    let repo = Repo::blessed(&roads(|_, road| road));
    repo.write("style.json", style(&with_fallback())).run("bless --rotate a.pmtiles --map-style style.json").exits(0);
    repo.remove("style.json").archive("b", &roads(|_, road| with_value(road, "class", "minor")));
    repo.archive("a", &roads(|_, road| without(road, "ref"))).run("bless --rotate a.pmtiles").exits(0);
    repo.run("check b.pmtiles --expect roads").exits(1).says("major z3-22: draws 60 -> 0");
    repo.run("bless --rotate a.pmtiles --no-map-style").exits(0).says("is removed");
    repo.run("check b.pmtiles --expect roads").exits(0);
}

#[test]
fn lines_that_are_only_split_lose_nothing() {
    let cut_into = |pieces: i32| {
        let piece = move |n: i32, y: i32| line(&[[n * 1200 / pieces, y], [(n + 1) * 1200 / pieces, y]]);
        Set::of("3/4/2", tile([layer("roads", (0..40).flat_map(|y| (0..pieces).map(move |n| piece(n, 9 * y))))]))
    };
    for [old, new] in [[1, 6], [6, 1]] {
        let repo = blessed_with(&cut_into(old), &[filtered("it", json!(true))]);
        let checked = repo.archive("b", &cut_into(new)).run("check b.pmtiles --expect roads:more").exits(0);
        checked.says("impact: compatible").says("it z3-22: draws about the same length").omits("draws 40");
    }
}

/// Roads of these classes and lengths, in one tile.
fn classed(roads: impl Iterator<Item = (&'static str, i32)>) -> Set {
    let road = |(n, (class, length)): (i32, (&str, i32))| line(&[[0, 9 * n], [length, 9 * n]]).with("class", class);
    Set::of("3/4/2", tile([layer("roads", (0..).zip(roads).map(road))]))
}

#[test]
fn a_gain_in_the_same_style_layer_hides_no_features_that_are_left_undrawn() {
    let layers = [filtered("it", json!(["in", "class", "major", "minor"]))];
    let many = |class: &'static str, count: usize| std::iter::repeat_n((class, 900), count);

    // The sample misses the one minor road, but its class is named in the filter.
    let repo = blessed_with(&classed(many("major", 300).chain(many("minor", 1))), &layers);
    for (class, code) in [("Minor", 1), ("major", 0)] {
        repo.archive("b", &classed(many("major", 300).chain(many(class, 1)).chain(many("major", 50))));
        repo.run("check b.pmtiles --expect roads").exits(code);
    }

    // These two changes have the same amounts. Only the sample knows which roads are drawn now.
    let repo = blessed_with(&classed(many("minor", 100).chain(many("track", 100))), &layers);
    for ([first, second], code) in [(["Minor", "major"], 1), (["major", "Minor"], 0)] {
        repo.archive("b", &classed(many(first, 100).chain(many(second, 100))));
        repo.run("check b.pmtiles --expect roads.class").exits(code);
        repo.run("bless --rotate b.pmtiles --dataset a").exits(0);
        repo.run("diff HEAD --expect roads.class").exits(code);
        repo.git("checkout -q .").exits(0);
    }
}

#[test]
fn a_new_id_hides_no_typo() {
    let renamed = roads(|_, road| without(road, "ref").with("number", "A1"));
    let labelled = |id: &str, text: &str| [filtered("all", json!(true)), symbols(id, "", json!(text))];
    is_broken_in_every_gate(&labelled("it", "{ref}"), &labelled("refs", "{numbr}"), &renamed, true);
    is_broken_in_every_gate(&labelled("it", "{ref}"), &labelled("refs", "{number}"), &renamed, false);
}

#[test]
fn a_line_of_less_than_a_pixel_may_collapse() {
    for (length, code) in [(7, 0), (9, 1)] {
        let repo = blessed_with(&classed([("border", length)].into_iter()), &[filtered("it", json!(true))]);
        repo.archive("b", &classed([("border", 0)].into_iter()));
        repo.run("check b.pmtiles --expect roads").exits(code);
    }
}

#[test]
fn a_point_has_no_line_for_a_label_to_follow() {
    let placed = |placement: &str| {
        let layout = json!({"text-field": "{name}", "symbol-placement": placement});
        [style_layer("it", json!({"type": "symbol", "source-layer": "poi", "layout": layout}))]
    };
    let repo = blessed_with(&towns(|_, town| town), &placed("point"));
    repo.write("corpus/a/map-style.json", style(&placed("line")));
    repo.run("check a.pmtiles").exits(0).says("impact: breaking").says("it z3-22: draws 400 -> 0");
}
