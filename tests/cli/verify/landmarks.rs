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
    with_landmark(&drained, &format!("{LAKE}\nzooms = 9")).exits(1).says("4/10/10").says("\"Here\" at 50,-50");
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
fn a_slip_in_a_landmark_is_named() {
    let absent = |fields: &str| with_landmark(&lake(), &format!("at = [50, -50]\nabsent = true\n{fields}"));
    absent("layer = 'ocaen'").exits(0).says("warning: landmark \"Here\" names layer \"ocaen\"");
    absent("layer = 'ocean'\nwhere = { kidn = 'lake' }").exits(0).says("names key \"kidn\"");
    absent("layer = 'ocean'\nwhere = { kind = 'sea' }").exits(0).omits("warning:");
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
fn a_false_landmark_names_its_nearest_miss() {
    let at_the_bakery = |attributes: &str| {
        with_landmark(&town_square(), &format!("layer = 'land'\nat = [22.5, 21.943]\nwhere = {{ {attributes} }}"))
            .exits(1)
    };
    at_the_bakery("name = 'Museum', class = 'museum'")
        .says("113 km away, with class = \"attraction\"")
        .says("--feature 1");
    at_the_bakery("name = 'Bakery', floor = 1").says("found there, with no floor");
}

#[test]
fn a_landmark_that_contradicts_itself_is_refused_with_its_line() {
    for fields in [
        "at = [1, 1]\nbbox = [0, 0, 2, 2]",
        "within = 3",
        "absent = true\nat_least = 2",
        "at_least = 0",
        "bbox = [1, 2]",
    ] {
        with_landmark(&lake(), &format!("layer = 'ocean'\n{fields}")).exits(2).says("verify.toml, line ");
    }
}
