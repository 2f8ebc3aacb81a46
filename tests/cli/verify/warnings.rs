//! The warnings that judge a layer or a tile as a whole: much of a defect fires them, and a little does not.

use itertools::Itertools;

use crate::kit::verify::*;
use crate::kit::*;

fn count(set: &Set, rule: &str) -> u64 {
    report_with(set.pmtiles(), "")["counts"][rule].as_u64().unwrap()
}

/// Tiles 4/2/2 to 4/7/7.
fn block(tile_at: impl Fn(i32, i32) -> Option<Vec<u8>>) -> Set {
    let tiles = (2..8).cartesian_product(2..8).filter_map(|(x, y)| Some((format!("4/{x}/{y}"), tile_at(x, y)?)));
    let empty = Set { zooms: [4, 4], ..Set::of("4/2/2", Vec::new()) }.without("4/2/2");
    tiles.fold(empty, |set, (address, tile)| set.put(&address, tile))
}

#[test]
fn a_hole_among_tiles_whose_polygons_run_into_it_is_missing() {
    let filled = || land([polygon(&[square(-64, -64, 4224)])]);
    let island = || land([polygon(&[square(900, 900, 99)])]);
    let lacking = |holes: &[(i32, i32)]| block(|x, y| (!holes.contains(&(x, y))).then(filled));
    assert_eq!(count(&lacking(&[]), "missing-tile"), 0);
    assert_eq!(count(&lacking(&[(4, 4)]), "missing-tile"), 1);
    assert_eq!(count(&lacking(&[(4, 3), (4, 4), (3, 4), (5, 4), (6, 6)]), "missing-tile"), 5);
    assert_eq!(count(&lacking(&[(2, 2), (4, 2), (7, 4), (6, 4), (4, 7)]), "missing-tile"), 0, "bays in the rim");
    assert_eq!(count(&lacking(&[(4, 4)]).put("4/4/3", island()), "missing-tile"), 1);
    assert_eq!(count(&lacking(&[]).put("4/4/4", vec![0xff]), "missing-tile"), 0, "it is damaged, not absent");
    assert_eq!(count(&block(|x, y| ((x, y) != (4, 4)).then(island)), "missing-tile"), 0);
    assert_eq!(report_with(lacking(&[(4, 4)]).pmtiles(), "--tile 4/4/3")["rules"]["missing-tile"], "not_run");
}

#[test]
fn lines_that_mostly_jump_at_the_edges_are_a_seam() {
    let roads = |shift: &dyn Fn(i32, i32) -> i32| {
        let level = |x: i32, y: i32, n: i32| 500 * n + 9 * y + shift(x % 2, n);
        let road = |level: i32| line(&[[-64, level], [4160, level]]);
        let narrow = |x: i32, y: i32| (x < 4).then(|| land((1..8).map(|n| road(level(x, y, n)))));
        count(&block(narrow), "line-seam")
    };
    assert_eq!(roads(&|odd, _| 40 * odd), 1);
    assert_eq!(roads(&|odd, n| if n > 3 { 40 * odd } else { 0 }), 1);
    assert_eq!(roads(&|odd, n| if n > 5 { 40 * odd } else { 0 }), 0);
    assert_eq!(roads(&|odd, _| 8 * odd), 0);
}

#[test]
fn much_of_a_layer_twice_is_a_duplicate_whatever_the_ids() {
    let house = |n: i32| polygon(&[square(60 * n, 9, 40)]).with("kind", "house");
    let doubled =
        |copies: Vec<Shape>| count(&Set::of("3/4/2", land((0..60).map(house).chain(copies))), "duplicate-feature");
    assert_eq!(doubled((0..60).map(house).collect()), 1);
    assert_eq!(doubled((0..10).map(|n| house(n).id(n as u64)).collect()), 1);
    let turned =
        |n: i32| polygon(&[square(60 * n, 9, 40).into_iter().cycle().skip(1).take(4).collect()]).with("kind", "house");
    assert_eq!(doubled((0..60).map(turned).collect()), 1);
    assert_eq!(doubled((0..5).map(house).collect()), 0);
    assert_eq!(doubled((0..60).map(|n| house(n).with("part", "roof")).collect()), 0);
    let trees = |id: fn(i32) -> i32| land((0..60).map(|n| points(&[[n / 2, 5]]).id(id(n) as u64)));
    assert_eq!(count(&Set::of("3/4/2", trees(|n| n / 2)), "duplicate-feature"), 1);
    assert_eq!(count(&Set::of("3/4/2", trees(|n| n)), "duplicate-feature"), 0);
}

#[test]
fn several_tiles_with_one_round_greatest_number_are_capped() {
    let capped = |sizes: [i32; 4]| {
        let crowd = |x: i32| land((0..sizes[x as usize - 2]).map(|n| points(&[[n, x]])));
        count(&block(|x, y| (x < 6 && y == 2).then(|| crowd(x))), "feature-cap")
    };
    assert_eq!(capped([200, 200, 17, 200]), 3);
    assert_eq!(capped([1000, 999, 17, 1000]), 2);
    assert_eq!(capped([200, 200, 201, 200]), 0);
    assert_eq!(capped([203, 203, 17, 203]), 0);
    assert_eq!(capped([200, 200, 17, 199]), 0);
}

#[test]
fn text_that_is_encoded_twice_is_garbled_if_there_is_much_of_it() {
    let named = |odd: &str, times: i32| {
        let place =
            |n: i32| points(&[[n, 5]]).with("name", format!("{} {n}", if n < times { odd } else { "Zürich" }).as_str());
        Repo::without_git()
            .archive("a", &Set::of("3/4/2", land((0..100).map(place))))
            .run("verify a.pmtiles --deny garbled-text")
    };
    named("ZÃ¼rich", 100).exits(1).says("\"ZÃ¼rich 0\" is \"Zürich 0\" encoded as UTF-8 twice");
    named("Ð\u{9c}Ð¸Ñ\u{80}", 6).exits(1).says("Мир");
    named("ÐœÐ¸Ñ€", 6).exits(1).says("Мир");
    named("ZÃ¼rich", 2).exits(0);
    named("SÃO JOÃO", 100).exits(0);
}

#[test]
fn a_style_layer_that_draws_nothing_of_what_it_selects_is_unmet() {
    let styled = |members: Json| {
        let mut layer = json!({"id": "it", "type": "symbol", "source": "s", "source-layer": "land"});
        layer.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        let style = json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": [layer]});
        let towns = |key: &str| land((0..30).map(|n| points(&[[n, 5]]).with(key, "Town")));
        let set = Set { zooms: [3, 4], ..Set::of("3/4/2", towns("name")) }.put("4/8/4", towns("name:latin"));
        let repo = Repo::without_git();
        repo.archive("a", &set)
            .write("s.json", style.to_string())
            .run("verify a.pmtiles --map-style s.json --deny style-unmet")
    };
    styled(json!({"layout": {"text-field": "{name}"}})).exits(0);
    styled(json!({"layout": {"text-field": "{name}"}, "minzoom": 4}))
        .exits(1)
        .says("selects 30 features and draws none")
        .says("4/8/4");
    styled(json!({"layout": {"text-field": ["get", "title"]}})).exits(1).says("from \"title\"");
    styled(json!({"layout": {"text-field": "{title}", "icon-image": "dot"}})).exits(0);
    styled(json!({"layout": {"text-field": "{title}"}, "filter": ["has", "title"]})).exits(0);
    styled(json!({"layout": {"text-field": "{title} {subtitle}"}})).exits(1);
    styled(json!({"type": "fill"})).exits(1).says("they are points");
    styled(json!({"type": "circle", "source-layer": "lands"})).exits(1).says("neither has nor declares");
}

#[test]
fn a_lone_tile_has_no_neighbours() {
    let repo = Repo::without_git();
    let east = land([polygon(&[square(3000, 9, 1200)])]);
    repo.write("lone.pbf", &east).run("verify lone.pbf --deny seam").exits(0);
    repo.archive("a", &Set { zooms: [0, 0], ..Set::of("0/0/0", east) }).run("verify a.pmtiles --deny seam").exits(1);
}
