//! The landmarks of `verify.toml`.

use crate::kit::verify::*;
use crate::kit::*;

/// In the middle of the lake, and in tile 4/10/10.
const LAKE: &str = "at = [50, -50]\nlayer = 'ocean'";

fn with_landmark(set: &Set, fields: &str) -> Run {
    let repo = Repo::without_git();
    repo.archive("a", set).write("corpus/a/verify.toml", format!("[[landmark]]\nname = 'Here'\n{fields}"));
    repo.run("verify a.pmtiles")
}

#[test]
fn a_polygon_must_cover_its_landmark_at_every_zoom_with_the_given_attributes() {
    let drained = lake_without(|layer, tile| layer == "ocean" && tile == "4/10/10");
    with_landmark(&lake(), &format!("{LAKE}\nzooms = '0-14'\nwhere = {{ kind = 'lake', depth = 30.0 }}")).exits(0);
    with_landmark(&lake(), &format!("{LAKE}\nwhere = {{ depth = '30' }}")).exits(1).says("with depth = \"30\"");
    with_landmark(&drained, &format!("{LAKE}\nzooms = '0-3'")).exits(0);
    with_landmark(&drained, &format!("{LAKE}\nzooms = 9")).exits(1).says("4/10/10").says("\"Here\": zoom 4 at 50,-50");
    with_landmark(&lake().without("4/10/10"), LAKE).exits(1);
}

#[test]
fn an_absent_landmark_must_not_be_covered_and_a_hole_does_not_cover() {
    let dry = |at: &str| with_landmark(&Set::small(), &format!("at = {at}\nlayer = 'ocean'\nabsent = true"));
    dry("[22, 56]").exits(0);
    dry("[2, 56]").exits(1).says("must have no feature").says("--feature 0");
}

#[test]
fn a_line_or_a_point_must_lie_within_some_pixels_even_in_the_next_tile() {
    // At zoom 3 a degree of longitude is 11.4 pixels.
    let set = Set::of("3/4/3", land([points(&[[0, 4095]]), line(&[[2048, 0], [2048, 4000]])]));
    for (fields, code) in [
        ("at = [-0.3, 0.01]", 0),
        ("at = [-0.4, 0.01]", 1),
        ("at = [-0.4, 0.01]\nwithin = 5", 0),
        ("at = [22.8, 20]", 0),
        ("at = [22.9, 20]", 1),
    ] {
        with_landmark(&set, &format!("layer = 'land'\n{fields}")).exits(code);
    }
}

#[test]
fn a_typo_in_a_landmark_is_named() {
    let absent = |fields: &str| with_landmark(&lake(), &format!("at = [50, -50]\nabsent = true\n{fields}"));
    absent("layer = 'ocaen'").exits(0).says("warning: landmark \"Here\" names layer \"ocaen\"");
    absent("layer = 'ocean'\nwhere = { kidn = 'lake' }").exits(0).says("names key \"kidn\"");
    absent("layer = 'ocean'\nwhere = { kind = 'sea' }").exits(0).says("cannot fail");
    for fields in ["at = [46, 120]", "at = [1]", "at = [1, 2]\nzooms = '9-3'", "at = [1, 2]\nwithin = -1"] {
        with_landmark(&lake(), &format!("layer = 'ocean'\n{fields}")).exits(2).says("verify.toml, line");
    }
}

/// A museum and two shops in 3/4/3, of which one is in the buffer of 3/5/3 too, and a road through both.
fn town_square() -> Set {
    let poi = |x: i32, class: &str, name: &str| points(&[[x, 2048]]).with("class", class).with("name", name);
    let road = |x: i32| line(&[[x - 900, 99], [x + 900, 99]]).with("class", "road");
    let west = [poi(2048, "shop", "Bakery"), poi(2148, "attraction", "Museum"), poi(4090, "shop", "Kiosk"), road(4096)];
    Set::of("3/4/3", land(west)).put("3/5/3", land([poi(-6, "shop", "Kiosk"), road(0)]))
}

#[test]
fn a_landmark_may_be_in_a_box_or_anywhere_and_each_feature_counts_once() {
    for (fields, code) in [
        ("where = { name = 'Kiosk' }", 0),
        ("where = { name = 'Kiosk' }\nabsent = true", 1),
        ("where = { name = 'Bank' }", 1),
        ("where = { name = 'Bank' }\nabsent = true", 0),
        ("where = { class = 'shop' }\nat_least = 2", 0),
        ("where = { class = 'shop' }\nat_least = 3", 1),
        ("where = { class = 'road' }\nat_least = 2", 1),
        ("where = { class = 'shop' }\nbbox = [20, 20, 25, 25]", 0),
        ("where = { class = 'shop' }\nbbox = [20, 20, 25, 25]\nat_least = 2", 1),
        ("where = { class = 'shop' }\nbbox = [20, 25, 25, 30]", 1),
        ("where = { class = 'road' }\nbbox = [40, 35, 41, 41]", 0),
        ("where = { class = 'road' }\nbbox = [40, 30, 41, 35]", 1),
    ] {
        with_landmark(&town_square(), &format!("layer = 'land'\n{fields}")).exits(code);
    }
    with_landmark(&lake(), "layer = 'ocean'\nbbox = [49.9, -50.1, 50, -50]").exits(0);
}

#[test]
fn a_copy_in_a_neighbours_buffer_is_neither_a_second_feature_nor_a_stand_in() {
    let at_the_kiosk = "layer = 'land'\nat = [44.95, 21.943]";
    with_landmark(&town_square(), at_the_kiosk).exits(0);
    with_landmark(&town_square().put("3/4/3", land([dot()])), at_the_kiosk).exits(1);
    let lane = |x: i32| land([line(&[[x, 2000], [x, 2100]]).id(1)]);
    let set = Set::of("3/4/3", lane(4090)).put("3/5/3", lane(-6));
    with_landmark(&set, at_the_kiosk).exits(0);
    with_landmark(&set, &format!("{at_the_kiosk}\nat_least = 2")).exits(1);
}

#[test]
fn a_false_landmark_names_its_nearest_miss() {
    let at_the_bakery = |attributes: &str| {
        with_landmark(&town_square(), &format!("layer = 'land'\nat = [22.5, 21.943]\nwhere = {{ {attributes} }}"))
            .exits(1)
    };
    at_the_bakery("name = 'Museum', class = 'museum'")
        .says("113 km away, with name = \"Museum\", class = \"attraction\"")
        .says("--feature 1");
    with_landmark(&town_square(), "layer = 'land'\nwhere = { name = 'Musem' }").says("match has name = \"Museum\"");
    at_the_bakery("name = 'Bakery', floor = 1").says("found there, with name = \"Bakery\", no floor");
}

#[test]
fn a_landmark_that_contradicts_itself_is_refused_with_its_line() {
    for fields in [
        "at = [1, 1]\nbbox = [0, 0, 2, 2]",
        "within = 3",
        "absent = true\nat_least = 2",
        "at_least = 0",
        "bbox = [1, 2]",
        "from_zoom = 3\nzooms = 4",
        "from_zoom = 3\nabsent = true",
        "from_zoom = 99",
        "require = {}",
        "require = { name = '*' }\nabsent = true",
        "where = { kind = [] }",
        "id = -1",
    ] {
        with_landmark(&lake(), &format!("layer = 'ocean'\n{fields}")).exits(2).says("verify.toml, line ");
    }
}

/// A map of zooms 0 to 3, with the points that `places` gives for each zoom.
fn places(places: impl Fn(u8) -> Vec<Shape>) -> Set {
    let set = Set { zooms: [0, 3], ..Set::of("0/0/0", land(places(0))) };
    (1..=3).fold(set, |set, z| set.put(&format!("{z}/0/0"), land(places(z))))
}

fn place(id: u64, class: &str, name: &str) -> Shape {
    points(&[[id as i32, 9]]).id(id).with("class", class).with("name", name)
}

#[test]
fn a_feature_must_be_at_every_zoom_from_its_first_and_at_none_before() {
    let test = |is_there: fn(u8) -> bool, fields: &str| {
        let set = places(|z| {
            [place(1, "country", "Andorra")]
                .into_iter()
                .chain(is_there(z).then(|| place(7, "town", "Ordino")))
                .collect()
        });
        with_landmark(&set, &format!("layer = 'land'\nid = 7\n{fields}"))
    };
    test(|z| z >= 2, "from_zoom = 2\nrequire = { class = 'town' }")
        .exits(0)
        .says("pass     \"Here\", checked at z0-3")
        .omits("warning:");
    test(|z| z >= 3, "from_zoom = 2").exits(1).says("zoom 2 has no feature with id 7; the next zoom that has one is 3");
    test(|z| z >= 1, "from_zoom = 2")
        .exits(1)
        .says("zoom 1 must have no feature with id 7, but has one, with id 7, name");
    test(|z| z == 1 || z == 3, "from_zoom = 1").exits(1).says("FAIL     \"Here\" at z2\n");
    test(|z| z < 3, "from_zoom = 0").exits(1).says("the last zoom that has one is 2");
    test(|_| false, "from_zoom = 2").exits(1).says("the closest match has id 1, name = \"Andorra\"");
    test(|z| z >= 2, "from_zoom = 2\nrequire = { class = 'city' }")
        .exits(1)
        .says("class = \"town\", which must have class = \"city\"");
    test(|z| z >= 3, "from_zoom = 16").exits(0).says("is tested from zoom 3");
}

#[test]
fn every_selected_feature_must_have_what_is_required_at_every_zoom() {
    let test = |odd: Shape, odd_zoom: u8, fields: &str| {
        let usual = [place(1, "city", "Vella"), place(2, "town", "Ordino"), place(3, "farm", "")];
        let set = places(|z| usual.iter().cloned().chain((z == odd_zoom).then(|| odd.clone())).collect());
        with_landmark(
            &set,
            &format!("layer = 'land'\nwhere = {{ class = ['city', 'town'] }}\nrequire = {{ name = '*' }}\n{fields}"),
        )
    };
    test(place(4, "town", "Canillo"), 3, "").exits(0).omits("warning:");
    test(place(4, "town", ""), 3, "")
        .exits(1)
        .says("id 4, name = \"\", which must have name = \"*\"; 1 of the 3 selected features fail");
    test(place(4, "city", " "), 1, "")
        .exits(1)
        .says("FAIL     \"Here\" at z1\n")
        .says("1/0/0 --layer land --feature 3");
    test(dot().with("class", "town"), 3, "").exits(1).says("with no name");
    test(dot().with("class", "town"), 1, "zooms = '2-3'").exits(0);
}

#[test]
fn a_landmark_that_selects_nothing_fails_and_lists_the_values_in_use() {
    let set = places(|_| vec![place(1, "City", "Vella"), place(2, "Town", "Ordino")]);
    with_landmark(&set, "layer = 'land'\nwhere = { class = 'town' }\nrequire = { name = '*' }")
        .exits(1)
        .says("the other features have class = \"City\", \"Town\"");
}

#[test]
fn a_landmark_that_cannot_fail_is_named() {
    let with_class = |class: &'static str| places(move |z| vec![place(1, if z == 3 { class } else { "main" }, "A")]);
    let absent = |class, fields: &str| {
        with_landmark(&with_class(class), &format!("layer = 'land'\nzooms = '0-2'\nabsent = true\n{fields}")).exits(0)
    };
    absent("minor", "where = { class = 'minor' }").omits("warning:");
    absent("street", "where = { class = 'minor' }")
        .says("\"Here\" cannot fail: no zoom of layer \"land\" has a feature with class = \"minor\"");
    absent("minor", "where = { class = ['minor', 'pth'] }").says("tests less than it says").says("class = \"pth\"");
    absent("minor", "id = 2").says("cannot fail: no zoom of layer \"land\" has a feature with id 2");
    with_landmark(&with_class("minor"), "layer = 'land'\nat = [100, -50]\nabsent = true")
        .exits(0)
        .says("no tile at its place");
    with_landmark(&with_class("minor"), "layer = 'land'\nwhere = { class = ['minor', 'pth'] }")
        .exits(0)
        .says("class = \"pth\"");
}

#[test]
fn each_landmark_has_a_result_and_ci_names_every_one_that_fails() {
    let landmark = |name: &str, id: u64| format!("[[landmark]]\nname = '{name}'\nlayer = 'land'\nid = {id}\n");
    let known = "[[known]]\nrule = 'landmark'\nvalue = 'Known'\n";
    let repo = Repo::blessed(&places(|_| vec![place(1, "town", "Ordino")]));
    repo.write(
        "corpus/a/verify.toml",
        [landmark("Good", 1), landmark("Bad", 2), landmark("Worse", 3), landmark("Known", 4), known.into()].concat(),
    );
    let statuses = |flags: &str| {
        let report = repo.json(&format!("verify a.pmtiles {flags}"));
        report["landmarks"].as_array().unwrap().iter().map(|result| result["status"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(statuses(""), ["pass", "fail", "fail", "allowed"]);
    assert_eq!(statuses("--zoom 1"), ["not_run"; 4]);
    repo.commit("Add tests").run("ci a.pmtiles --base HEAD").exits(1).says("\"Bad\": zoom 3").says("\"Worse\": zoom 3");
}
