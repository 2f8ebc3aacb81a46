use std::path::Path;

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value as Json, json};

use super::{Literal, MapStyle, Painter};
use crate::base::feature::Value;

fn parse(style: &Json, source: Option<&str>) -> Result<MapStyle, String> {
    MapStyle::parse(Path::new("style.json"), &style.to_string(), source).map_err(|error| error.to_string())
}

/// Returns a style with one layer, which has `members` in addition to what every layer needs.
fn style_with(members: &Json) -> Json {
    let mut layer = json!({"id": "a", "type": "symbol", "source": "tiles", "source-layer": "roads"});
    layer.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    json!({"sources": {"tiles": {"type": "vector"}}, "layers": [layer]})
}

fn layer(members: &Json) -> Painter {
    parse(&style_with(members), None).unwrap().painters.remove(0)
}

/// Describes the keys that a layer reads and the constants that it compares them with, as `key=literal,literal key`.
fn reads(layer: &Painter) -> String {
    let describe = |key: &String| match layer.literals_for(key).join(",") {
        literals if literals.is_empty() => key.clone(),
        literals => format!("{key}={literals}"),
    };
    layer.inputs.keys.keys().map(describe).join(" ")
}

#[track_caller]
fn filter_reads(filter: &str, expected: &str) {
    assert_eq!(reads(&layer(&json!({"filter": filter.parse::<Json>().unwrap()}))), expected);
}

#[track_caller]
fn layout_reads(layout: &str, expected: &str) {
    assert_eq!(reads(&layer(&json!({"layout": layout.parse::<Json>().unwrap()}))), expected);
}

#[test]
fn expressions_give_their_keys_and_the_literals_tested_for_equality() {
    filter_reads(r#"["all", ["==", ["get", "a"], "x"], ["!=", 2, ["get", "b"]], ["has", "c"]]"#, r#"a="x" b=2 c"#);
    filter_reads(r#"["!", ["in", ["get", "a"], ["literal", [true, 1.5, "x"]]]]"#, r#"a="x",1.5,true"#);
    filter_reads(r#"["match", ["get", "a"], ["get", "y"], true, "z", ["has", "b"], false]"#, r#"a="get","y","z" b"#);
    filter_reads(r#"[">=", ["get", "rank"], 3]"#, "rank");
    filter_reads(r#"["==", "x", ["get", "a", ["properties"]]]"#, r#"a="x""#);
}

#[test]
fn what_only_looks_like_a_key_or_a_comparison_is_left_out() {
    filter_reads(r#"["in", "part", ["get", "name"]]"#, "name");
    filter_reads(r#"["in", ["get", "name"], "a longer text"]"#, "name");
    filter_reads(r#"["==", ["get", "a", ["literal", {"a": ["get", "b"]}]], 1]"#, "");
    filter_reads(r#"["==", ["length", ["get", "ref"]], 2]"#, "ref");
    filter_reads(r#"["==", ["has", "a"], true]"#, "a");
    filter_reads(r#"["==", ["global-state", "shape"], ["geometry-type"]]"#, "");
    layout_reads(r#"{"text-font": ["Sans"], "text-field": ["concat", "{a}", ""]}"#, "");
}

#[test]
fn a_comparison_is_followed_through_what_passes_a_value_on() {
    filter_reads(r#"["==", ["coalesce", ["get", "a"], ["get", "b"], ""], "x"]"#, r#"a="x" b="x""#);
    filter_reads(r#"["==", ["case", ["get", "a"], ["get", "b"], 0], 1]"#, "a b=1");
    filter_reads(r#"["match", ["to-string", ["get", "a"]], ["1", "1.0", "x"], true, false]"#, r#"a="1","1.0","x",1"#);
    filter_reads(r#"["==", ["to-number", ["get", "a"]], 4]"#, r#"a="4",4"#);
    filter_reads(r#"["in", ["get", "a"], ["step", ["zoom"], ["literal", [1]], 9, ["literal", [2]]]]"#, "a=1,2");
    let inner = r#"["let", "v", ["get", "b"], "w", ["var", "v"], ["==", ["var", "w"], 1]]"#;
    filter_reads(&format!(r#"["let", "v", ["get", "a"], ["any", {inner}, ["==", ["var", "v"], 2]]]"#), "a=1,2 b");
}

#[test]
fn legacy_filters_functions_and_tokens_are_read() {
    filter_reads(r#"["all", ["==", "$type", "Point"], ["!in", "a", "x", 1], ["!has", "b"]]"#, r#"a="x",1 b"#);
    filter_reads(r#"["none", ["<", "rank", 3], ["in", "a", true], ["has", "$id"]]"#, "a=true rank");
    layout_reads(r#"{"text-field": "{a} {} {{name:de}}", "icon-image": {"stops": [[4, "{b}_11"]]}}"#, "a b name:de");
    layout_reads(r#"{"text-size": {"property": "a", "stops": [[1, 10]]}}"#, "a");
    let stops = r#"[[{"zoom": 1, "value": "x"}, 10], [{"zoom": 3, "value": "y"}, 12]]"#;
    layout_reads(
        &format!(r#"{{"text-size": {{"property": "a", "type": "categorical", "stops": {stops}}}}}"#),
        r#"a="x","y""#,
    );
    layout_reads(r#"{"text-field": ["format", ["get", "a"], {"font-scale": ["get", "b"]}]}"#, "a b");
}

#[test]
fn a_key_whose_name_is_computed_counts_as_reading_every_key() {
    let named_by = |name: Json| layer(&json!({"layout": {"text-field": ["get", name]}}));
    assert!(named_by(json!(["concat", "name:", ["global-state", "language"]])).inputs.every_key);
    let chosen = named_by(json!(["case", ["has", "wide"], "long", "short"]));
    assert_eq!(reads(&chosen), "long short wide");
}

#[test]
fn a_ref_layer_takes_all_but_its_paint_from_another_and_a_promoted_id_is_read() {
    let mut style = style_with(&json!({"minzoom": 5, "filter": ["has", "a"], "paint": {"text-opacity": ["get", "b"]}}));
    style["layers"]
        .as_array_mut()
        .unwrap()
        .insert(0, json!({"id": "r", "ref": "a", "paint": {"text-color": ["get", "c"]}}));
    style["sources"]["tiles"]["promoteId"] = json!({"roads": "osm_id", "water": "other"});
    let style = parse(&style, None).unwrap();
    assert_eq!(style.layers_of("roads").map(reads).collect_vec(), ["a c osm_id", "a b osm_id"]);
    assert!(!style.reads_zoom(&style.painters[0], 4, 14));
}

#[test]
fn the_deepest_tiles_serve_every_deeper_zoom() {
    let zooms = |members: Json, source: Json| {
        let mut style = style_with(&members);
        style["sources"]["tiles"].as_object_mut().unwrap().extend(source.as_object().unwrap().clone());
        let style = parse(&style, None).unwrap();
        (0..=14).filter(|&z| style.reads_zoom(&style.painters[0], z, 14)).collect_vec()
    };
    assert_eq!(zooms(json!({"minzoom": 3, "maxzoom": 5}), json!({})), [3, 4]);
    assert_eq!(zooms(json!({"minzoom": 3.5, "maxzoom": 5.5}), json!({})), [3, 4, 5]);
    assert_eq!(zooms(json!({"minzoom": 17}), json!({})), [14]);
    assert_eq!(zooms(json!({"minzoom": 12, "maxzoom": 14}), json!({})), [12, 13]);
    assert_eq!(zooms(json!({"minzoom": 13}), json!({"maxzoom": 12})), [12]);
    // These sources ask for tiles that the archive lacks.
    for source in [json!({"maxzoom": 15}), json!({"tiles": ["{z}/{x}/{y}"]})] {
        assert!(zooms(json!({"minzoom": 17}), source).is_empty());
    }
    assert_eq!(zooms(json!({"minzoom": 17}), json!({"maxzoom": 15, "sparse": true})), [14]);
}

#[test]
fn a_record_opens_even_if_one_of_its_layers_is_rejected() {
    let mut style = style_with(&json!({"filter": ["==", "class", null]}));
    assert!(parse(&style, None).is_err());
    style["source"] = json!("tiles");
    assert!(!MapStyle::from_record(&style.to_string()).unwrap().painters[0].is_judged());
}

#[test]
fn what_the_library_cannot_evaluate_still_gives_its_keys() {
    let unchecked = |members: Json| {
        let layer = layer(&members);
        format!("{}; {}", reads(&layer), layer.inputs.unevaluated.iter().join(" "))
    };
    let offset = json!(["semiliteral", [["get", "dx"], 0]]);
    assert_eq!(unchecked(json!({"layout": {"text-offset": offset}})), "dx; semiliteral");
    assert_eq!(unchecked(json!({"filter": ["all", ["<", ["pitch"], 60], ["has", "a"]]})), "a; pitch");
    let colour = json!(["case", ["has", "a"], "oklch(70% 0.1 20)", "red"]);
    assert_eq!(unchecked(json!({"paint": {"text-color": colour}})), "a; oklch()");
    // These only look like such syntax.
    assert_eq!(unchecked(json!({"filter": ["match", ["get", "a"], ["pitch"], true, false]})), r#"a="pitch"; "#);
    assert_eq!(unchecked(json!({"layout": {"text-field": "color(s)"}})), "; ");
}

#[test]
fn a_literal_equals_every_number_of_its_value_and_nothing_of_another_kind() {
    let layer = layer(&json!({"filter": ["in", "oneway", 1, "yes"]}));
    let compares = |key: &str, value: &Value<'_>| layer.literals_for(key).any(|literal| literal.matches(value));
    for equal in [Value::Uint(1), Value::Sint(1), Value::Float(1f32.to_bits()), Value::String(b"yes".into())] {
        assert!(compares("oneway", &equal) && !compares("other", &equal));
    }
    for unequal in [Value::Int(-1), Value::Bool(true), Value::String(b"1".into())] {
        assert!(!compares("oneway", &unequal));
    }
}

#[test]
fn several_vector_sources_need_a_choice() {
    let mut style = style_with(&json!({}));
    style["sources"]["overlay"] = json!({"type": "vector"});
    style["sources"]["hills"] = json!({"type": "raster-dem"});
    style["layers"].as_array_mut().unwrap().push(json!({"id": "h", "source": "hills"}));
    assert_eq!(parse(&style, None).unwrap().source, "tiles");
    style["layers"]
        .as_array_mut()
        .unwrap()
        .push(json!({"id": "b", "type": "line", "source": "overlay", "source-layer": "shops"}));
    assert!(parse(&style, None).err().unwrap().ends_with(r#"several vector sources: "overlay", "tiles""#));
    assert!(parse(&style, Some("hills")).err().unwrap().ends_with(r#"no vector source "hills""#));
    let overlay = parse(&style, Some("overlay")).unwrap();
    assert_eq!(overlay.painters.iter().map(|layer| &layer.id).collect_vec(), ["b"]);
    assert!(overlay.require_any_layer(["roads", "shops"].into_iter(), "it").is_ok());
    assert!(overlay.require_any_layer(["roads"].into_iter(), "it").is_err());
}

#[test]
fn a_faulty_style_is_refused_with_where_the_fault_is() {
    let refusal = |text: &str| MapStyle::parse(Path::new("s.json"), text, None).err().unwrap().to_string();
    assert!(refusal("{\n  version = 8").ends_with("at line 2 column 3"));
    assert!(refusal(&"[".repeat(100_000)).starts_with("s.json: not JSON"));
    assert!(refusal("[]").starts_with("s.json: not a MapLibre style"));
    for (members, cause) in [
        (json!({"id": 7}), "layers[0] has no `id`"),
        (json!({"ref": "a"}), "must name a layer that exists and has no `ref` itself"),
        (json!({"source": "tile"}), r#"layer "a": `source` "tile" is not in `sources`"#),
        (json!({"source-layer": null}), "`source-layer` must be a string"),
        (json!({"minzoom": "4"}), "`minzoom` must be a number"),
        (json!({"filter": "a == 1"}), "`filter` must be a list"),
    ] {
        assert!(refusal(&style_with(&members).to_string()).contains(cause), "{cause}");
    }
    assert!(
        MapStyle::parse(Path::new("s.json"), &format!("\u{feff}{}\r\n", style_with(&json!({"type": "line"}))), None)
            .is_ok()
    );
}

/// Generates arbitrary nestings of the operators that `Inputs` treats specially. Most of them are malformed.
fn any_expression() -> impl Strategy<Value = Json> {
    let words = "get has literal match case step let var == in !in all coalesce to-string properties {a} a".split(' ');
    let atoms = words.map(Json::from).chain([json!(1), json!(true), json!(null)]).collect_vec();
    let function = |stops| json!({"property": "a", "type": "categorical", "stops": stops});
    select(atoms).prop_recursive(
        5,
        60,
        5,
        move |inner| prop_oneof![4 => vec(inner.clone(), 0..5).prop_map(Json::Array), 1 => inner.prop_map(function)],
    )
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn no_malformed_expression_hides_a_sound_one_beside_it(junk in any_expression()) {
        let members = json!({"filter": ["all", junk, ["==", ["get", "kind"], "park"]]});
        // If MapLibre would reject the style, parsing fails, and so no condition is silently missed in that case
        // either.
        if let Ok(style) = parse(&style_with(&members), None) {
            prop_assert!(style.painters[0].literals_for("kind").eq([&Literal::String("park".into())]));
        }
    }
}

/// The property test above checks nothing for a style that is rejected, so enough styles must be accepted.
#[test]
fn many_generated_expressions_are_accepted_in_a_filter() {
    use proptest::strategy::ValueTree;
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let expressions = (0..1000).map(|_| any_expression().new_tree(&mut runner).unwrap().current());
    let filters = expressions.map(|junk| json!({"filter": ["all", junk, ["==", ["get", "kind"], "park"]]}));
    let accepted = filters.filter(|members| parse(&style_with(members), None).is_ok()).count();
    assert!(accepted >= 50, "only {accepted} of 1000 were accepted");
}

#[test]
#[ignore = "reads TILEGATE_TEST_DATA"]
fn real_styles_give_every_key_that_their_text_names() {
    let folder = Path::new(&std::env::var_os("TILEGATE_TEST_DATA").unwrap()).join("styles");
    for name in ["shortbread.json", "openmaptiles-positron.json"] {
        let style = MapStyle::read(&folder.join(name), None).unwrap();
        let definitions = style.json["layers"].as_array().unwrap().iter();
        for (layer, definition) in style.painters.iter().zip_eq(definitions.filter(|layer| layer["source"].is_string()))
        {
            let text = definition.to_string();
            let after = |start: &'static str| text.split(start).skip(1).map(|rest| rest.split(['"', '}']).next());
            let named = after(r#"["get",""#).chain(after(r#"["has",""#)).chain(after(r#""{"#)).flatten();
            assert_eq!(layer.inputs.keys.keys().collect_vec(), named.sorted().dedup().collect_vec(), "{}", layer.id);
        }
    }
    let positron = MapStyle::read(&folder.join("openmaptiles-positron.json"), None).unwrap();
    let tunnel = positron.painters.iter().find(|layer| layer.id == "tunnel_motorway_inner").unwrap();
    assert_eq!(reads(tunnel), r#"brunnel="tunnel" class="motorway""#);
}
