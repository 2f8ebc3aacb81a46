//! `verify` fails only what a person would see, and says what is wrong in a user's words.

use crate::kit::verify::{Lake, Outcome, clean, fails, looped, warns};
use crate::kit::*;

fn verify_tile(name: &str, bytes: Vec<u8>) -> Run {
    Repo::without_git().write(name, bytes).run(&format!("verify {name} --format json"))
}

fn verify_layer(layer: Layer) -> Run {
    verify_tile("a.pmtiles", Set::of("3/4/2", tile([layer])).pmtiles())
}

fn outcome(layer: Layer) -> Outcome {
    Outcome::of(&verify_layer(layer).json())
}

fn of_version(version: u32, shape: Shape) -> Layer {
    Layer { version: Some(version), ..layer("land", [shape]) }
}

#[test]
fn a_doubled_line_is_an_error_only_within_one_kind() {
    let border = |kind: &str| line(&[[0, 0], [900, 0]]).with("kind", kind);
    let of = |lines: &[Shape]| outcome(layer("boundaries", lines.to_vec()));
    assert_eq!(of(&[border("country"), border("overlay_limit")]), warns("duplicate-line"));
    let at_level = |level| border("admin").with("admin_level", V::Int(level));
    assert_eq!(of(&[at_level(2), at_level(4)]), warns("duplicate-line"));
    assert_eq!(of(&[at_level(2), at_level(2)]), fails("duplicate-line"));
    assert_eq!(of(&[at_level(2), at_level(4), at_level(2)]), fails("duplicate-line"));
    let bare = || line(&[[0, 0], [900, 0]]);
    assert_eq!(of(&[at_level(2), bare()]), fails("duplicate-line"));
    assert_eq!(of(&[bare(), at_level(2)]), fails("duplicate-line"));
    let as_double = border("admin").with("admin_level", V::Double(2.0));
    assert_eq!(of(&[at_level(2), as_double]), fails("duplicate-line"));
    let named = |name: &str| border("country").with("name", name);
    assert_eq!(of(&[named("Spain").id(1), named("France").id(2)]), fails("duplicate-line"));
}

#[test]
fn only_version_2_is_held_to_the_grammar_and_the_message_names_the_bad_command() {
    let then = |more: &[u32]| {
        let rings = polygon(&[square(0, 0, 99), square(200, 0, 99)]);
        raw(3, &[&rings.geometry, more].concat())
    };
    let ring_of_one_vertex = then(&[9, 2, 2, 15]);
    verify_layer(of_version(1, ring_of_one_vertex.clone())).exits(0);
    verify_layer(of_version(2, ring_of_one_vertex)).exits(0).says(
        "command 7 is ClosePath(1) after LineTo(3) ClosePath(1) MoveTo(1), where a polygon needs LineTo(2 or more)",
    );
    let open_ring = then(&[9, 0, 200, 18, 40, 0, 0, 40]);
    assert_eq!(outcome(of_version(1, open_ring.clone())), clean());
    verify_layer(of_version(2, open_ring)).exits(1).says("the commands end after").says("needs ClosePath(1)");
}

#[test]
fn what_a_viewer_misreads_is_an_error_in_version_1_too() {
    verify_layer(of_version(1, raw(2, &[10, 2, 2, 9, 2, 2, 10, 4, 4]))).exits(1).says("command 0 is LineTo(1), where");
    for shape in [raw(1, &[9, 2, 2, 10, 4, 4]), raw(2, &[17, 2, 2, 40, 4]), raw(2, &[9, 2, 2, 11])] {
        assert_eq!(outcome(of_version(1, shape)), fails("commands"));
    }
    assert_eq!(outcome(of_version(1, raw(1, &[9, 2, 2, 9, 4, 4]))), clean());
}

#[test]
fn odd_commands_are_an_error_only_if_maplibre_draws_them_wrongly() {
    let triangle = [9, 0, 0, 18, 200, 0, 0, 200];
    let ring = |end: &[u32]| raw(3, &[&triangle, end].concat());
    for (shape, what) in [
        (ring(&[23]), "ClosePath(2)"),
        (ring(&[2, 15]), "LineTo(0) in a ring"),
        (ring(&[15, 9, 2, 2, 10, 4, 4, 15]), "a ring of two vertices"),
        (ring(&[10, 199, 199]), "a ring that a LineTo closes"),
        (raw(2, &[9, 2, 2, 2, 9, 4, 4, 10, 40, 4]), "a line that has collapsed"),
        (raw(2, &[9, 2, 2, 10, 40, 4, 10, 4, 40]), "a line in two LineTo commands"),
        (raw(1, &[9, 2, 2, 9, 4, 4]), "points in two MoveTo commands"),
        (raw(3, &[9, 399, 0, 18, 200, 0, 0, 200]), "an open ring in the buffer"),
        (raw(2, &[9, 2, 2, 2, 9, 400, 4, 2]), "two lines that have collapsed"),
    ] {
        let report = verify_layer(of_version(2, shape)).json();
        assert_eq!([&report["exit_code"], &report["counts"]["commands"]], [0, 1], "{what}");
    }
    for (shape, what) in [
        (ring(&[7]), "ClosePath(0)"),
        (ring(&[9, 400, 400, 18, 200, 0, 0, 200, 15]), "an open ring before a closed one"),
        (ring(&[23, 10, 400, 2]), "a LineTo after ClosePath(2)"),
        (ring(&[1 << 30 | 7]), "a ClosePath that exhausts the memory"),
        (raw(2, &[25, 2, 2, 40, 4, 4, 40]), "a line of MoveTo alone"),
        (raw(2, &[9, 2, 2, 9, 40, 4, 9, 4, 40]), "a MoveTo for each vertex"),
        (raw(2, &[9, 2, 2, 18, 400, 4, 4, 400, 15]), "a ClosePath in an open line"),
        (raw(2, &[1, 18, 2, 2, 40, 4]), "a line that starts with MoveTo(0)"),
    ] {
        assert_eq!(verify_layer(of_version(2, shape)).json()["rules"]["commands"], "error", "{what}");
    }
    assert_eq!(outcome(of_version(1, raw(2, &[9, 2, 2, 2, 10, 4, 4]))), warns("commands"));
}

#[test]
fn a_misattached_sliver_is_an_error_only_if_it_spoils_a_pixel() {
    let sliver = |x: i32| vec![[x, 2], [x + 19, 3], [x + 20, 3]];
    let of = |outer: Path, hole: Path| verify_layer(layer("land", [polygon(&[outer, hole])])).json();
    let in_islet = of(square(0, 0, 5), sliver(1));
    assert_eq!([&in_islet["exit_code"], &in_islet["counts"]["misattached-hole"]], [0, 1]);
    assert_eq!(Outcome::of(&of(square(0, 0, 999), sliver(-99))), warns("misattached-hole"));
    assert_eq!(of(square(0, 0, 999), sliver(3000))["rules"]["misattached-hole"], "error");
    assert_eq!(of(square(0, 0, 5), hole(1, 1, 99))["rules"]["misattached-hole"], "error");
}

#[test]
fn an_unknown_version_is_named_and_told_from_a_missing_one() {
    let dot = || points(&[[1, 1]]);
    verify_layer(of_version(3, dot())).exits(0).says("the layer has version 3").omits("no version");
    verify_layer(Layer { version: None, ..layer("land", [dot()]) }).exits(0).says("the layer has no version");
}

#[test]
fn a_second_stream_is_told_from_trailing_bytes() {
    for (compression, name) in [(GZIP, "gzip"), (ZSTD, "zstd")] {
        let first = compress(compression, &town());
        let followed_by = |more: &[u8]| verify_tile("a.pbf", [&first, more].concat()).exits(1);
        followed_by(&first).says(&format!("a second {name} stream from byte {}", first.len())).omits("trailing");
        followed_by(b"junk").says("4 trailing bytes").omits("second");
    }
}

#[test]
#[cfg(feature = "mlt")]
fn mlt_that_cannot_be_read_is_explained() {
    const GEOMETRY: u8 = 4;
    let verify_columns = |columns: &[u8]| {
        let layer = [&[1, 4][..], b"land", &varints([4096]), columns].concat();
        verify_tile("a.mlt", [varints([layer.len() as u64]), layer].concat())
    };
    verify_columns(&[2, GEOMETRY, 31, 1, b'k', 0, 0, 0, 0]).exits(1).says("type 31").says("one plain type");
    // A stream is its type, its encoding, the numbers of its values and of its bytes, and those bytes.
    let one_polygon: &[u8] = &[0x30, 2, 1, 1, 2];
    let triangles: &[u8] = &[0x34, 2, 1, 1, 1, 0x21, 2, 3, 3, 0, 1, 2];
    let outlines: &[u8] = &[0x32, 2, 1, 1, 1, 0x33, 2, 1, 1, 3];
    let vertices: &[u8] = &[0x13, 0x42, 6, 6, 0, 0, 40, 0, 0, 40];
    verify_columns(&[&[1, GEOMETRY, 4], one_polygon, triangles, vertices].concat())
        .exits(1)
        .says("triangles with no outlines")
        .omits("index_buffer");
    verify_columns(&[&[1, GEOMETRY, 6], one_polygon, outlines, triangles, vertices].concat()).exits(0);
}

#[test]
fn rows_from_the_wrong_pole_are_named_and_true_seams_are_not_blamed_on_them() {
    let repo = Repo::without_git();
    let lake = Lake::default().set();
    lake.folder(&repo, "north", "pbf");
    for (path, bytes) in repo.files("north") {
        let numbers: Vec<u32> = path.split(['/', '.']).filter_map(|part| part.parse().ok()).collect();
        if let [z, x, y] = numbers[..] {
            repo.write(&format!("south/{z}/{x}/{}.pbf", (1 << z) - 1 - y), bytes);
        }
    }
    repo.run("verify south --deny seam").exits(1).says("the rows seem to count from the south");
    repo.run("verify north --deny seam").exits(0).omits("the rows seem");
    lake.mbtiles(&repo, "a.mbtiles", "UPDATE tiles SET tile_row = (1 << zoom_level) - 1 - tile_row");
    repo.run("verify a.mbtiles").says("the rows seem to count from the north");
    let omits = |layer: &str, tile: &str| layer == "ocean" && tile.ends_with("/9");
    Lake { omits, ..Lake::default() }.set().folder(&repo, "torn", "pbf");
    repo.run("verify torn --deny seam").exits(1).omits("the rows seem");
}

#[test]
fn the_settings_of_init_pass_their_archive_or_it_says_why_not() {
    let start = |set: &Set| {
        let repo = Repo::without_git();
        let run = repo.archive("a", set).run("init a.pmtiles").exits(0);
        (repo, run)
    };
    let sparse = Lake::default().set().without("3/5/5");
    let (repo, run) = start(&sparse);
    run.says("does not deny zoom-gap").omits("fails");
    assert_eq!(Outcome::of(&repo.json("verify")), warns("zoom-gap"));
    repo.run("init a.pmtiles").exits(0).omits("does not deny");

    let (repo, run) = start(&Lake::default().set());
    run.omits("warning");
    repo.run("verify").exits(0);
    assert_eq!(Outcome::of(&repo.archive("a", &sparse).json("verify")), fails("zoom-gap"));

    let omits = |layer: &str, tile: &str| layer == "ocean" && tile == "4/9/9";
    let (repo, run) = start(&Lake { omits, ..Lake::default() }.set());
    run.says("does not deny seam, since the archive has 4 seams").omits("fails");
    repo.run("verify").exits(0);

    let doubled = || line(&[[0, 9], [900, 9]]);
    let guessed = [layer("water", [looped()]), layer("boundary", [doubled(), doubled()]), layer("admin", [doubled()])];
    let (repo, run) = start(
        &Set::of("3/4/2", tile(guessed))
            .meta("vector_layers", json!([{"id": "water"}, {"id": "boundary"}, {"id": "admin"}])),
    );
    run.says("leaves \"water\" out of area_layers").says("leaves \"boundary\" out of line_layers").omits("fails");
    repo.run("verify").exits(0);
    assert!(repo.read("corpus/a/verify.toml").contains("line_layers = [\"admin\"]"));

    let (repo, run) = start(&Set::of("3/4/2", tile([layer("ocean", [looped()])])));
    run.says("fails `verify`, on self-intersection (1)");
    repo.run("verify").exits(1);
}
