//! What the hash covers, absorbs and refuses. The hash, the SVG and `regress` must agree on each case.

use prost::Message;

use crate::kit::*;

macro_rules! cases {
    ($same:literal: $($name:ident: $old:expr, $new:expr;)*) => {$(
        #[test]
        fn $name() {
            let old: Vec<u8> = $old;
            let new: Vec<u8> = $new;
            assert_ne!(old, new);
            assert_eq!(is_same_tile(&Repo::without_git(), &old, &new), $same);
        }
    )*};
}

fn dot() -> Shape {
    points(&[[1, 1]])
}

fn valued(value: V) -> Vec<u8> {
    land([dot().with("k", value)])
}

fn edited(edit: impl Fn(&mut Layer)) -> Vec<u8> {
    let mut layer = layer("land", [dot().with("a", "x").with("b", "y")]);
    edit(&mut layer);
    tile([layer])
}

fn add_unused_rows(layer: &mut Layer) {
    layer.keys.push("c".into());
    layer.values.push(Value { value: Some(V::Int(9)) });
}

fn repeat_first_rows(layer: &mut Layer) {
    layer.keys.push("a".into());
    layer.values.push(layer.values[0].clone());
    layer.features[0].tags = vec![2, 2, 1, 1];
}

fn stream(kind: u32, numbers: &[u32]) -> Vec<u8> {
    land([raw(kind, numbers)])
}

fn rings(rings: &[Path]) -> Vec<u8> {
    land([polygon(rings)])
}

fn many_holes(last_side: i32) -> Vec<u8> {
    let mut all = vec![square(0, 0, 4000)];
    all.extend((0..500).map(|n| hole(n * 7, 9, 5)));
    all.push(hole(9, 99, last_side));
    rings(&all)
}

fn flat(x: i32) -> Path {
    vec![[x, 0], [x, 5], [x, 9]]
}

cases! { false:
    a_layer_name_is_covered: edited(|_| ()), edited(|layer| layer.name = Some("Land".into()));
    a_layer_version_is_covered: edited(|_| ()), edited(|layer| layer.version = Some(1));
    an_extent_is_covered: edited(|_| ()), edited(|layer| layer.extent = Some(512));
    a_layer_without_features_is_covered: tile([]), land([]);
    an_id_is_covered: land([dot().id(1)]), land([dot().id(2)]);
    an_absent_id_is_not_zero: land([dot()]), land([dot().id(0)]);
    which_feature_has_an_id_is_covered: land([dot().id(0), points(&[[2, 2]])]), land([dot(), points(&[[2, 2]]).id(0)]);
    the_geometry_type_is_covered: stream(2, &[9, 0, 0, 10, 2, 2]), stream(0, &[9, 0, 0, 10, 2, 2]);
    an_integer_type_is_covered: valued(V::Int(1)), valued(V::Uint(1));
    a_float_is_not_a_double: valued(V::Float(1.0)), valued(V::Double(1.0));
    the_sign_of_zero_is_covered: valued(V::Double(0.0)), valued(V::Double(-0.0));
    which_key_has_which_value_is_covered:
        land([dot().with("a", "x").with("b", "y")]),
        land([dot().with("a", "y").with("b", "x")]);
    which_feature_has_an_attribute_is_covered:
        land([dot().with("a", "x").with("b", "y"), dot()]),
        land([dot().with("a", "x"), dot().with("b", "y")]);
    a_vertex_is_covered: land([line(&[[0, 0], [5, 5]])]), land([line(&[[0, 0], [5, 6]])]);
    line_direction_is_covered: land([line(&[[0, 0], [5, 5]])]), land([line(&[[5, 5], [0, 0]])]);
    a_ring_start_is_covered: rings(&[vec![[0, 0], [9, 0], [9, 9]]]), rings(&[vec![[9, 0], [9, 9], [0, 0]]]);
    hole_order_is_covered:
        rings(&[square(0, 0, 99), hole(1, 1, 5), hole(9, 9, 5)]),
        rings(&[square(0, 0, 99), hole(9, 9, 5), hole(1, 1, 5)]);
    which_polygon_has_a_hole_is_covered:
        rings(&[square(0, 0, 99), hole(9, 9, 5), square(1, 1, 99)]),
        rings(&[square(0, 0, 99), square(1, 1, 99), hole(9, 9, 5)]);
    a_hole_that_the_clamp_drops_is_covered: many_holes(1), many_holes(2);
    a_doubled_feature_does_not_cancel: land([dot()]), land([dot(), dot(), dot()]);
    a_doubled_component_does_not_cancel: land([dot()]), land([points(&[[1, 1]; 3])]);
    coordinates_do_not_wrap:
        stream(1, &[25, 0, 0, u32::MAX, 0, u32::MAX, 0]),
        stream(1, &[25, 0, 0, 0, 0, u32::MAX, 0]);

    layers_with_a_repeated_name_keep_their_order:
        tile([layer("a", []), layer("a", [dot()])]),
        tile([layer("a", [dot()]), layer("a", [])]);
    a_repeated_name_fixes_the_place_of_other_layers:
        tile(["a", "a", "b"].map(|name| layer(name, []))),
        tile(["a", "b", "a"].map(|name| layer(name, [])));
    repeated_keys_keep_their_order:
        land([dot().with("k", "x").with("k", "y")]),
        land([dot().with("k", "y").with("k", "x")]);
    a_closed_line_is_not_its_open_twin:
        stream(2, &[9, 0, 0, 18, 4, 0, 0, 4, 15]),
        stream(2, &[9, 0, 0, 18, 4, 0, 0, 4]);
    a_move_of_two_in_a_line_keeps_its_order: stream(2, &[17, 2, 2, 2, 2]), stream(2, &[17, 4, 4, 1, 1]);
    a_split_line_to_is_not_a_whole_one:
        stream(2, &[9, 0, 0, 10, 4, 0, 10, 0, 4]),
        stream(2, &[9, 0, 0, 18, 4, 0, 0, 4]);
    a_missing_close_path_is_covered: stream(3, &[9, 0, 0, 18, 4, 0, 0, 4]), stream(3, &[9, 0, 0, 18, 4, 0, 0, 4, 15]);
    a_zero_count_is_covered: stream(1, &[9, 2, 2]), stream(1, &[9, 2, 2, 1]);
    a_zero_area_ring_is_covered: rings(&[square(0, 0, 9), flat(1)]), rings(&[square(0, 0, 9), flat(2)]);
    a_zero_area_ring_fixes_the_order_of_polygons:
        rings(&[square(0, 0, 9), square(20, 0, 9), flat(1)]),
        rings(&[square(20, 0, 9), square(0, 0, 9), flat(1)]);
    an_unknown_type_keeps_its_order: stream(7, &[17, 2, 2, 2, 2]), stream(7, &[17, 4, 4, 1, 1]);
}

cases! { true:
    layer_order_is_absorbed: tile([layer("a", []), layer("b", [dot()])]), tile([layer("b", [dot()]), layer("a", [])]);
    feature_order_is_absorbed: land([dot().id(1), dot().id(2)]), land([dot().id(2), dot().id(1)]);
    attribute_and_table_order_is_absorbed:
        land([dot().with("a", "x").with("b", "y")]),
        land([dot().with("b", "y").with("a", "x")]);
    unused_rows_are_absorbed:
        edited(|_| ()),
        edited(add_unused_rows);
    repeated_rows_are_absorbed:
        edited(|_| ()),
        edited(repeat_first_rows);
    point_order_is_absorbed: land([points(&[[1, 1], [900, 2]])]), land([points(&[[900, 2], [1, 1]])]);
    line_order_is_absorbed: land([shape(2, &[flat(1), flat(900)])]), land([shape(2, &[flat(900), flat(1)])]);
    polygon_order_is_absorbed:
        rings(&[square(0, 0, 99), hole(9, 9, 5), square(200, 0, 9)]),
        rings(&[square(200, 0, 9), square(0, 0, 99), hole(9, 9, 5)]);
    field_order_is_absorbed:
        wire_feature(&[8, 1, 0x18, 1, 0x22, 3, 9, 2, 2]),
        wire_feature(&[0x22, 3, 9, 2, 2, 0x18, 1, 8, 1]);
    varint_padding_is_absorbed:
        wire_feature(&[8, 1, 0x18, 1, 0x22, 3, 9, 2, 2]),
        wire_feature(&[0x88, 0, 0x81, 0, 0x18, 1, 0x22, 0x85, 0, 0x89, 0, 0x82, 0, 2]);
    an_omitted_extent_is_absorbed: edited(|_| ()), edited(|layer| layer.extent = None);
    an_omitted_version_is_absorbed: edited(|layer| layer.version = Some(1)), edited(|layer| layer.version = None);
    an_omitted_type_is_absorbed: wire_feature(&[0x18, 0, 0x22, 3, 9, 2, 2]), wire_feature(&[0x22, 3, 9, 2, 2]);
    pieces_of_packed_fields_are_joined:
        wire_feature(&[0x12, 2, 0, 0, 0x22, 3, 9, 2, 2]),
        wire_feature(&[0x12, 1, 0, 0x22, 1, 9, 0x12, 1, 0, 0x22, 2, 2, 2]);
    noise_around_irregular_geometry_is_still_absorbed:
        land([dot(), raw(2, &[9, 0, 0, 15])]),
        land([raw(2, &[9, 0, 0, 15]), dot()]);
}

#[test]
fn the_address_is_covered_and_an_empty_tile_is_not_an_absent_one() {
    let repo = Repo::blessed(&Set::small());
    let moved = repo.archive("b", &Set::small().without("3/4/2").put("3/4/3", town())).run("check b.pmtiles").exits(1);
    assert_eq!(moved.changes(), ["added 3 4 3", "removed 3 4 2"]);
    assert_eq!(
        repo.archive("b", &Set::small().put("3/7/7", tile([]))).run("check b.pmtiles").exits(1).changes(),
        ["added 3 7 7"]
    );
}

#[test]
fn what_cannot_be_decoded_is_refused_by_tile_layer_and_feature() {
    let in_layer = |extra: &[u8]| field(3, &[&layer("land", []).encode_to_vec(), extra].concat());
    let repo = Repo::without_git();
    for (bytes, message) in [
        ([town(), field(9, b"")].concat(), "unknown field 9"),
        (in_layer(&field(9, b"")), "layer \"land\": unknown field 9"),
        (in_layer(&field(4, &field(9, b""))), "layer \"land\": a value has unknown field 9"),
        (wire_feature(&field(9, b"")), "layer \"land\", feature 0: unknown field 9"),
        (town()[..40].to_vec(), "broken protobuf"),
        (wire_feature(&[0x22, 9, 9]), "layer \"land\", feature 0: broken protobuf"),
        (wire_feature(&[0x10, 0, 0x10, 0]), "layer \"land\", feature 0: `tags` or `geometry` is not packed"),
        (wire_feature(&[0x20, 9]), "layer \"land\", feature 0: `tags` or `geometry` is not packed"),
        (wire_feature(&[0x12, 2, 0, 1, 0x22, 3, 9, 2, 2]), "layer \"land\", feature 0: a tag index"),
        (wire_feature(&[0x12, 1, 0]), "layer \"land\", feature 0: `tags` has a key without a value"),
        (land([dot(), raw(2, &[9, 0, 0, 12])]), "layer \"land\", feature 1: unknown geometry command 4"),
        (stream(2, &[9, 0, 0, 18, 2, 2]), "layer \"land\", feature 0: the geometry is truncated"),
    ] {
        repo.archive("a", &Set::of("3/4/2", bytes))
            .run("digest a.pmtiles")
            .exits(2)
            .says(&format!("a.pmtiles: tile 3/4/2: {message}"));
    }
}
