//! The rules that see tiles together.

use itertools::Itertools;

use crate::kit::verify::*;
use crate::kit::*;

fn sea() -> Vec<u8> {
    tile([layer("ocean", [polygon(&[square(-64, -64, 4224)])])])
}

fn first_tile(report: &Json) -> String {
    let tile = &report["examples"][0]["tile"];
    format!("{}/{}/{}", tile["z"], tile["x"], tile["y"])
}

#[test]
fn a_coherent_map_is_clear_of_every_rule_that_has_something_to_run_on() {
    let report = report_with(lake().pmtiles(), "");
    let rules = report["rules"].as_object().unwrap();
    assert_eq!(
        rules.iter().filter(|(_, status)| *status != "clear").map(|(rule, _)| rule).join(" "),
        "attribute-seam feature-jump landmark missing-icon schema style-unmet"
    );
}

#[test]
fn a_seam_is_found_in_the_tile_that_lacks_the_polygon_even_if_only_that_tile_is_chosen() {
    let holed = || lake_without(|layer, tile| layer == "ocean" && tile == "4/10/10").pmtiles();
    let report = report_with(holed(), "");
    assert_eq!(Outcome::of(&report), warns("seam"));
    assert_eq!(report["counts"]["seam"], 4);
    assert_eq!(first_tile(&report), "4/10/10");
    assert_eq!(verified_with(holed(), "--tile 4/10/10 --deny seam"), fails("seam"));
    assert_eq!(verified_with(holed(), "--tile 4/9/10"), clean());
    assert_eq!(verified(lake().without("4/10/10").pmtiles()), warns("missing-tile"), "an absent neighbour has no edge");
}

#[test]
fn a_seam_is_found_across_the_antimeridian_but_not_across_the_poles() {
    let with_dry = |address: &str| verified(Set::of("3/0/0", sea()).put(address, numbered(1)).pmtiles());
    assert_eq!(with_dry("3/7/0"), warns("seam"));
    assert_eq!(with_dry("3/0/7"), clean());
}

#[test]
fn a_tile_that_cannot_be_decoded_is_not_also_a_seam_or_a_gap() {
    assert_eq!(verified(lake().put("3/4/4", b"junk".to_vec()).pmtiles()), fails("structure"));
}

#[test]
fn a_zoom_gap_is_ground_missing_from_one_zoom_or_covered_at_only_one() {
    let gone_at_2 = || lake_without(|layer, tile| layer == "ocean" && tile.starts_with("2/")).pmtiles();
    assert_eq!(verified(gone_at_2()), warns("zoom-gap"));
    assert_eq!(verified_with(gone_at_2(), "--zoom 2"), warns("zoom-gap"));
    assert_eq!(verified_with(gone_at_2(), "--zoom 3"), clean());
    assert_eq!(verified(lake_without(|layer, tile| layer == "ocean" && tile < "3").pmtiles()), clean());
    let holed = report_with(lake().without("3/5/5").pmtiles(), "");
    assert_eq!(Outcome::of(&holed), warns("zoom-gap"));
    assert_eq!(first_tile(&holed), "3/5/5");
    let stray = lake().put("2/0/0", land([polygon(&[square(0, 0, 2000)])]));
    let declared = |zooms: [u8; 2]| {
        let land = json!({"id": "land", "minzoom": zooms[0], "maxzoom": zooms[1]});
        verified(stray.clone().meta("vector_layers", json!([{"id": "ocean"}, {"id": "boundaries"}, land])).pmtiles())
    };
    assert_eq!(declared([1, 3]), warns("zoom-gap"));
    assert_eq!(declared([2, 2]), clean());
}

#[test]
fn a_pattern_that_is_the_same_at_every_zoom_is_no_gap() {
    let pattern = land([polygon(&[square(0, 0, 3000)]), line(&[[0, 9], [99, 9]])]);
    assert_eq!(
        verified(Set { zooms: [0, 3], ..Set::of("0/0/0", Vec::new()) }.run("0/0/0", 85, pattern).pmtiles()),
        clean()
    );
}

#[test]
fn an_ocean_of_a_trillion_tiles_is_judged_without_being_expanded() {
    let tiles_at = |z: u32| 1_u64 << (2 * z);
    let ocean = |z: u32| Set::of(&format!("{z}/0/0"), sea()).run(&format!("{z}/0/0"), tiles_at(z), sea());
    let whole = Set { zooms: [18, 20], ..ocean(18) }.run("20/0/0", tiles_at(20), sea());
    assert_eq!(verified(whole.clone().run("19/0/0", tiles_at(19), sea()).pmtiles()), clean());
    assert_eq!(report_with(whole.pmtiles(), "")["counts"]["zoom-gap"], tiles_at(19));
    let west_half = tile([layer("ocean", [polygon(&[vec![[-64, -64], [2048, -64], [2048, 4160], [-64, 4160]]])])]);
    let striped = ocean(20).run("20/0/0", tiles_at(20), west_half);
    assert_eq!(report_with(striped.pmtiles(), "")["counts"]["seam"], tiles_at(20));
}

#[test]
fn lines_that_never_pass_an_edge_have_no_buffer() {
    let with_buffer = |buffer| verified(Lake { buffer, ..Lake::default() }.set().pmtiles());
    assert_eq!(with_buffer(0), warns("no-buffer"));
    assert_eq!(with_buffer(1), clean());
    let to_the_antimeridian = || land([line(&[[0, 9], [99, 9]])]);
    assert_eq!(
        verified(Set::of("3/0/1", to_the_antimeridian()).put("3/0/2", to_the_antimeridian()).pmtiles()),
        clean()
    );
}

#[test]
fn a_layer_must_keep_to_its_declared_zooms_and_reach_the_deepest_of_them() {
    let declared = |set: Set, zooms: [u8; 2]| {
        let roads = json!({"id": "boundaries", "minzoom": zooms[0], "maxzoom": zooms[1]});
        verified(set.meta("vector_layers", json!([{"id": "ocean"}, roads])).pmtiles())
    };
    let stops_at_3 = || lake_without(|layer, tile| layer == "boundaries" && tile.starts_with("4/"));
    assert_eq!(declared(stops_at_3(), [0, 4]), warns("layer-zooms"));
    assert_eq!(declared(stops_at_3(), [0, 3]), clean());
    assert_eq!(declared(lake(), [1, 4]), warns("layer-zooms"));
    assert_eq!(declared(lake(), [0, 3]), warns("layer-zooms"));
    assert_eq!(declared(lake(), [0, 14]), clean());
    assert_eq!(verified_with(lake().pmtiles(), "--zoom 0-3"), clean());
}

#[test]
fn a_key_may_mix_numbers_and_booleans_but_not_strings_with_them() {
    let with = |value: V| Set::small().put("3/7/7", land([dot(), dot().with("n", value)])).pmtiles();
    let report = report_with(with("5".into()), "");
    assert_eq!(Outcome::of(&report), warns("mixed-types"));
    assert_eq!(first_tile(&report), "3/7/7");
    assert_eq!(report["examples"][0]["detail"], "key \"n\" is a string here, and a number in tile 0/0/0, feature 0");
    assert_eq!(report["examples"][0]["key"], "n");
    assert_eq!(verified_with(with("5".into()), "--zoom 3"), clean());
    assert_eq!(verified(with(V::Double(0.5))), clean());
    assert_eq!(verified(with(V::Bool(true))), clean());
    assert_eq!(verified(Set::small().put("3/7/7", tile([layer("ocean", [dot().with("n", "5")])])).pmtiles()), clean());
}
