//! The landmarks of `verify.toml`.

use super::*;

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
