//! The rules that judge a tile alone.

use crate::kit::verify::*;
use crate::kit::*;

fn edited_layer(edit: impl Fn(&mut Layer), shape: Shape) -> Vec<u8> {
    let mut layer = layer("land", [shape]);
    edit(&mut layer);
    holding(tile([layer]))
}

fn of_rings(rings: &[Path]) -> Vec<u8> {
    of("land", [polygon(rings)])
}

/// A line of this many vertices, which never meets itself.
fn zigzag(vertices: i32) -> Path {
    (0..vertices).map(|n| [n % 2 * 4000 + n % 16, n / 16]).collect()
}

#[test]
fn structure() {
    assert_eq!(verified(holding([land([dot()]), land([]), land([dot()])].concat())), fails("structure"));
    assert_eq!(verified(holding([land([dot()]), land([])].concat())), warns("structure"));
    assert_eq!(verified(of("land", [dot().with("k", "a").with("k", "a")])), warns("structure"));
    assert_eq!(verified(edited_layer(|layer| layer.values.push(Value { value: None }), dot())), fails("structure"));
    assert_eq!(verified(holding(town())), clean());
    assert_eq!(verified(of("land", [dot().with("k", "a").with("k", "b")])), fails("structure"));
    assert_eq!(verified(of("land", [dot().with("k", "a"), dot().with("k", "b")])), clean());
    let text = land([dot().with("k", "é")]);
    let broken_text = text.iter().map(|&byte| if byte == 0xa9 { b'x' } else { byte }).collect();
    assert_eq!(verified(holding(broken_text)), fails("structure"));
    assert_eq!(verified(holding(text)), clean());
    assert_eq!(verified(holding(wire_feature(&[0x18, 1, 0x22, 1, 9, 0x22, 2, 2, 2]))), fails("structure"));
    assert_eq!(verified(holding(wire_feature(&[0x18, 1, 0x22, 3, 9, 2, 2]))), clean());
}

#[test]
fn commands() {
    assert_eq!(verified(of("land", [raw(3, &[9, 0, 0, 18, 40, 0, 0, 40, 7])])), fails("commands"));
    assert_eq!(verified(of("land", [raw(3, &[9, 0, 0, 18, 4, 0, 0, 4, 7])])), warns("commands"));
    assert_eq!(verified(of("land", [raw(3, &[9, 0, 0, 18, 4, 0, 0, 4, 15])])), clean());
}

#[test]
fn winding_is_fixed_only_from_version_2() {
    assert_eq!(verified(of_rings(&[hole(0, 0, 9)])), fails("winding"));
    assert_eq!(verified(edited_layer(|layer| layer.version = Some(1), polygon(&[hole(0, 0, 9)]))), clean());
}

#[test]
fn a_faulty_polygon_is_minor_if_it_is_under_a_pixel_or_only_in_the_buffer() {
    assert_eq!(verified(of_rings(&[hole(0, 0, 7)])), warns("winding"));
    assert_eq!(verified(of_rings(&[hole(0, 0, 7), square(100, 0, 99)])).code, 1);
    assert_eq!(verified(of_rings(&[hole(4096, 0, 60)])), warns("winding"));
    assert_eq!(verified(of_rings(&[hole(4080, 0, 60)])), fails("winding"));
    let overlapping_holes = |x: i32| of_rings(&[square(x, 0, 99), hole(x + 9, 9, 50), hole(x + 20, 20, 50)]);
    assert_eq!(verified(overlapping_holes(-99)), warns("tessellation"));
    assert_eq!(verified(overlapping_holes(-50)), fails("tessellation"));
}

#[test]
fn tessellation_is_an_error_from_a_pixel_on() {
    assert_eq!(verified(of_rings(&[square(0, 0, 99), hole(9, 9, 50), hole(20, 20, 50)])), fails("tessellation"));
    assert_eq!(verified(of("land", [with_holes(2)])), clean());
    let speck = || polygon(&[square(0, 0, 9), hole(1, 1, 5), hole(2, 2, 5)]);
    assert_eq!(verified(of("land", [speck()])), warns("tessellation"));
    assert_eq!(verified_with(of("land", [speck()]), "--deny tessellation"), fails("tessellation"));
    assert_eq!(verified(edited_layer(|layer| layer.extent = Some(256), speck())), fails("tessellation"));
}

#[test]
fn a_misattached_hole_is_an_error_from_a_pixel_on() {
    let with_hole = |left: i32, side: i32| verified(of_rings(&[square(0, 0, 999), hole(left, 5, side)]));
    assert_eq!(with_hole(991, 16), fails("misattached-hole"));
    assert_eq!(with_hole(990, 16), warns("misattached-hole"));
    assert_eq!(with_hole(-100, 7), warns("misattached-hole"));
    assert_eq!(with_hole(983, 16), clean());
}

#[test]
fn ring_cap() {
    assert_eq!(verified(of("land", [with_holes(500)])), fails("ring-cap"));
    assert_eq!(verified(of("land", [with_holes(499)])), clean());
}

#[test]
fn self_intersection_is_an_error_only_in_area_layers() {
    assert_eq!(verified(of("ocean", [looped()])), fails("self-intersection"));
    assert_eq!(verified(of("land", [looped()])), warns("self-intersection"));
    assert_eq!(verified(of("ocean", [polygon(&[vec![A, [20, 0], [20, 20], [10, 0], [0, 20]]])])), clean());
    assert_eq!(verified(of("land", [line(&[A, C, B, [0, 9]])])), clean());
}

#[test]
fn a_duplicate_line_is_an_error_from_eight_pixels_inside_the_tile_and_only_in_line_layers() {
    let [far, corner] = [[900, 0], [900, 900]];
    let twice = |from: [i32; 2], to: [i32; 2]| verified(of("boundaries", [line(&[from, to]), line(&[from, to])]));
    assert_eq!(verified(of("boundaries", [line(&[A, far, corner]), line(&[corner, far, A])])), fails("duplicate-line"));
    assert_eq!(verified(of("boundaries", [shape(2, &[vec![A, far], vec![A, far]])])), fails("duplicate-line"));
    assert_eq!(twice(A, [64, 0]), fails("duplicate-line"));
    assert_eq!(twice(A, [63, 0]), warns("duplicate-line"));
    assert_eq!(twice([-9, 0], [-9, 4000]), warns("duplicate-line"));
    assert_eq!(twice([4050, 50], [4200, 50]), warns("duplicate-line"));
    assert_eq!(twice([-99, 50], [4200, 50]), fails("duplicate-line"));
    assert_eq!(verified(of("boundaries", [shape(2, &[vec![A, far], vec![far, corner]])])), clean());
    assert_eq!(verified(of("land", [line(&[A, far]), line(&[A, far])])), clean());
}

#[test]
fn palindromes_and_spurs() {
    assert_eq!(verified(of("boundaries", [line(&[A, B, C, B, A])])), warns("palindrome spur"));
    assert_eq!(verified(of("boundaries", [line(&[A, B, C, B, [20, 0]])])), warns("spur"));
    assert_eq!(verified(of("boundaries", [line(&[A, B, C, A])])), clean());
    assert_eq!(verified(of("land", [line(&[A, B, A])])), clean());
}

#[test]
fn degenerate() {
    assert_eq!(verified(of("land", [line(&[A, B, B])])), warns("degenerate"));
    assert_eq!(verified(of("land", [points(&[B, B])])), clean());
    assert_eq!(verified(of_rings(&[square(0, 0, 9), vec![A, B, [20, 0]]])), warns("degenerate"));
    assert_eq!(verified(of_rings(&[vec![A, B, C]])), clean());
    assert_eq!(verified(of("land", [raw(0, &[9, 2, 2])])), warns("degenerate"));
    assert_eq!(verified(of("land", [raw(1, &[9, 2, 2])])), clean());
    assert_eq!(verified(of("land", [points(&[[0, -32 * 4096 - 1]])])), warns("degenerate renderer-limit"));
    assert_eq!(verified(of("land", [points(&[[0, -32 * 4096]])])), warns("renderer-limit"));
}

#[test]
fn renderer_limits_are_exact() {
    let with_extent = |extent, shape| verified(edited_layer(|layer| layer.extent = extent, shape));
    assert_eq!(with_extent(None, dot()), warns("degenerate renderer-limit"));
    assert_eq!(with_extent(Some(512), line(&[[-1024, 0], [0, 1024]])), clean());
    assert_eq!(with_extent(Some(512), line(&[[-1025, 0], [0, 1024]])), warns("renderer-limit"));
    assert_eq!(with_extent(Some(512), line(&[[-1024, 0], [0, 1025]])), warns("renderer-limit"));
    assert_eq!(verified(of("land", [dot().id(1 << 53)])), clean());
    assert_eq!(verified(of("land", [dot().id((1 << 53) + 1)])), warns("renderer-limit"));
    assert_eq!(verified(of("land", [shape(2, &[zigzag(65_535), zigzag(9)])])), clean());
    assert_eq!(verified(of("land", [line(&zigzag(65_536))])), warns("renderer-limit"));
}

#[test]
fn a_ring_of_200_000_vertices_is_searched_but_not_tessellated() {
    let tooth = |y: i32| if y % 2 == 0 { [[0, y], [4000, y]] } else { [[4000, y], [0, y]] };
    let comb: Path = (0..100_000).flat_map(tooth).chain([[-5, 99_999], [-5, 0]]).collect();
    let mut layer = layer("ocean", [polygon(&[comb])]);
    layer.extent = Some(1 << 17);
    let report = report_with(holding(tile([layer])), "");
    assert_eq!(Outcome::of(&report), warns("degenerate renderer-limit"));
    assert_eq!(report["examples"][0]["detail"], "a polygon has 200,003 vertices, but MapLibre's limit is 65,535");
}

#[test]
fn a_tile_over_a_limit_that_the_user_set_is_an_error() {
    let size = compress(GZIP, &town()).len();
    let less = size - 1;
    let repo = Repo::without_git();
    repo.write("a.pmtiles", holding(town()));
    let run = |settings: &str| repo.write("corpus/a/verify.toml", settings).run("verify a.pmtiles");
    run(&format!("max_tile_bytes = {size}")).exits(0);
    run(&format!("max_tile_bytes = {less}")).exits(1).says("max_tile_bytes is");
    run(&format!("[max_tile_bytes_by_zoom]\n'0-3' = {less}")).exits(1).says("the limit for z0-3 is");
    run(&format!("max_tile_bytes = 1\n[max_tile_bytes_by_zoom]\n3 = {size}")).exits(0).omits("warning:");
    run(&format!("max_tile_bytes = {less}\n[max_tile_bytes_by_zoom]\n'0-2' = {size}")).exits(1);
    run("[max_tile_bytes_by_zoom]\n'4-9' = 1")
        .exits(0)
        .says("the limit \"4-9\" of max_tile_bytes_by_zoom never applies");
    run("[max_tile_bytes_by_zoom]\n'0-8' = 1\n'8-14' = 2").exits(2).says("gives zoom 8 two limits");
    run("[max_tile_bytes_by_zoom]\nz3 = 1").exits(2).says("verify.toml, line 1: key \"z3\"");
}
