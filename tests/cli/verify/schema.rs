//! `verify --schema`, and `inspect --draft-schema`.

use itertools::Itertools;

use crate::kit::*;

const PARCELS: &str = "\
[layer.parcels]
geometry = ['polygon']
zooms = '3-4'

[layer.parcels.key.price]
kind = 'number'
min = 0.1
max = 1e9
present = 0.9

[layer.parcels.key.use]
values = ['home', 'shop']

[layer.parcels.key.'name:*']
kind = 'string'
";

fn parcel(n: i32) -> Shape {
    polygon(&[square(100 * n, 9, 50)]).with("use", ["home", "shop"][n as usize % 2]).with("name:de", "Haus")
}

/// Twenty good parcels, and then some others.
fn parcels(others: impl IntoIterator<Item = Shape>) -> Set {
    let good = (0..20).map(|n| parcel(n).with("price", V::Int(1000 + i64::from(n))));
    Set::of("3/4/2", tile([layer("parcels", good.chain(others))]))
        .meta("vector_layers", json!([{"id": "parcels", "fields": {}}]))
}

fn held_to(schema: &str, set: &Set) -> Run {
    Repo::without_git().archive("a", set).write("s.toml", schema).run("verify a.pmtiles --schema s.toml")
}

fn other() -> Shape {
    polygon(&[square(9, 900, 50)])
}

#[test]
fn one_feature_breaks_a_schema_and_its_twin_does_not() {
    let priced = |value: V| other().with("price", value);
    for (breach, words, twin) in [
        (priced("12".into()), "price may not be a string, but is \"12\"", priced(V::Int(12))),
        (priced(V::Int(0)), "price must be at least 0.1, but is 0", priced(V::Double(0.1))),
        (priced(V::Double(f64::NAN)), "price must be at least", priced(V::Float(0.1))),
        (priced(V::Int(1_000_000_001)), "must be at most 1000000000", priced(V::Int(1_000_000_000))),
        (other().with("use", "Home"), "use = \"Home\" is not among", other().with("use", "home")),
        (other().with("name:fr", V::Int(1)), "name:fr may not be a number", other().with("name", V::Int(1))),
        (points(&[[1, 1]]), "of the type point", other()),
    ] {
        held_to(PARCELS, &parcels([breach]))
            .exits(1)
            .says(words)
            .says("inspect a.pmtiles 3/4/2 --layer parcels --feature 20");
        held_to(PARCELS, &parcels([twin])).exits(0).omits("warning:");
    }
}

#[test]
fn a_share_a_zoom_and_a_closed_schema_are_held_to() {
    held_to(PARCELS, &parcels((20..22).map(parcel))).exits(0);
    held_to(PARCELS, &parcels((20..23).map(parcel)))
        .exits(1)
        .says("feature 20: price is on only 86.9% of the features, but the schema requires 90%");
    held_to(&PARCELS.replace("3-4", "4-5"), &parcels([])).exits(1).says("is allowed only at z4-5");
    let closed = format!("closed = true\n{PARCELS}");
    held_to(&closed, &parcels([])).exits(0);
    held_to(&closed, &parcels([other().with("owner", "x")])).exits(1).says("does not list the key \"owner\"");
    held_to(&closed, &parcels([]).put("3/4/3", land([other()]))).exits(1).says("does not list the layer");
}

#[test]
fn a_breach_is_counted_by_key_and_value_and_an_exception_covers_only_its_own() {
    let repo = Repo::without_git();
    let used = |n: i32, value: &str| polygon(&[square(100 * n, 900, 50)]).with("use", value).with("price", V::Int(5));
    repo.archive("a", &parcels([used(0, "mill"), used(1, "barn"), used(2, "barn")])).write("corpus/a/s.toml", PARCELS);
    let examples = |settings: &str| {
        let report =
            repo.write("corpus/a/verify.toml", format!("schema = 's.toml'\n{settings}")).json("verify a.pmtiles");
        report["examples"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {} {}", it["key"], it["value"], it["count"]))
            .join(", ")
    };
    assert_eq!(examples(""), r#""use" "barn" 2, "use" "mill" 1"#);
    assert_eq!(examples("[[known]]\nrule = 'schema'\nkey = 'use'\nvalue = 'barn'"), r#""use" "mill" 1"#);
    assert_eq!(examples("[[known]]\nrule = 'schema'\nkey = 'use'"), "");
}

#[test]
fn an_exception_for_one_tile_leaves_a_key_missing_from_another() {
    let bare = || tile([layer("parcels", (0..20).map(parcel))]);
    let repo = Repo::without_git();
    repo.write("corpus/a/s.toml", PARCELS);
    repo.write("corpus/a/verify.toml", "schema = 's.toml'\n[[known]]\nrule = 'schema'\ntile = '3/4/3'");
    repo.archive("a", &parcels([]).put("3/4/3", bare())).run("verify a.pmtiles").exits(0);
    repo.archive("a", &parcels([]).put("3/4/3", bare()).put("3/5/3", bare()))
        .run("verify a.pmtiles")
        .exits(1)
        .says("3/5/3");
}

#[test]
fn a_schema_amends_the_one_that_it_extends() {
    let repo = Repo::without_git();
    repo.archive("a", &parcels([other().with("use", "barn")])).write("in/base.toml", PARCELS);
    repo.write("in/s.toml", "extends = 'base.toml'\nlayer.parcels.key.use.values = ['home', 'shop', 'barn']");
    repo.run("verify a.pmtiles --schema in/s.toml").exits(0);
    repo.archive("a", &parcels([other().with("price", "free")])).run("verify a.pmtiles --schema in/s.toml").exits(1);
    repo.write("in/base.toml", "extends = 's.toml'")
        .run("verify a.pmtiles --schema in/s.toml")
        .exits(2)
        .says("extends itself");
}

#[test]
fn a_mistake_in_a_schema_is_refused_with_its_line() {
    for (from, to, words) in [
        ("geometry", "geometri", "line 2: unknown field `geometri`"),
        ("polygon", "area", "line 2: unknown variant `area`"),
        ("3-4", "4-3", "line 3: expected a zoom"),
        ("min = 0.1", "min = 2e9", "line 5: key \"price\": `min` is above `max`"),
        ("'number'", "'string'", "line 5: key \"price\": `min` and `max` can never apply"),
        ("0.9", "90", "line 9: expected a share"),
        ("['home', 'shop']", "[]", "line 12: an empty list"),
        ("['home', 'shop']", "['1']\nkind = 'number'", "line 11: key \"use\": \"1\" in `values` can never pass"),
        ("kind = 'string'", "present = 1", "line 14: key \"name:*\": `present` cannot apply"),
        ("[layer.parcels]", "extends = 'shortbred'\n[layer.parcels]", "line 1: shortbred"),
    ] {
        held_to(&PARCELS.replace(from, to), &parcels([])).exits(2).says(&format!("s.toml, {words}"));
    }
}

#[test]
fn a_rule_that_never_applies_is_named_and_a_schema_that_checks_nothing_is_refused() {
    held_to(&PARCELS.replace("key.use", "key.usage"), &parcels([]))
        .exits(0)
        .says("s.toml, line 11: no feature of layer");
    held_to(&format!("{PARCELS}[layer.raods]"), &parcels([])).exits(0).says("line 16: no tile has layer \"raods\"");
    held_to("", &parcels([])).exits(2).says("nothing would be checked");
    for preset in ["shortbread", "openmaptiles"] {
        held_to(&format!("extends = '{preset}'"), &parcels([])).exits(2).says("nothing would be checked");
    }
}

#[test]
fn a_required_layer_must_have_a_feature() {
    let schema = format!("{PARCELS}[layer.land]\nrequired = true");
    let with_land = |shapes: Vec<Shape>| {
        parcels([]).put("3/4/3", land(shapes)).meta("vector_layers", json!([{"id": "parcels"}, {"id": "land"}]))
    };
    held_to(&schema, &with_land(vec![other()])).exits(0);
    held_to(&schema, &with_land(vec![])).exits(1).says("in layer \"land\": the schema requires the layer");
    held_to(&schema, &parcels([])).exits(1).omits("never apply");
    held_to("[layer.land]\nrequired = true", &parcels([])).exits(1);
}

fn draft_of(set: &Set) -> String {
    Repo::without_git().archive("a", set).json("inspect a.pmtiles --draft-schema")["schema"].as_str().unwrap().into()
}

#[test]
fn a_draft_passes_its_archive_whatever_the_names_even_with_every_line_turned_on() {
    let odd = other().with("a\"b\u{1b}.*", "x").with("", V::Bool(true)).with("use", "home").with("price", "none");
    let draft = draft_of(&parcels([odd.clone()]));
    held_to(&draft, &parcels([odd.clone()])).exits(0).omits("never appl");
    let turn_on = |line: &str| line.strip_prefix("# ").filter(|rest| rest.contains(" = ")).unwrap_or(line).to_owned();
    let strict = draft.lines().map(turn_on).join("\n");
    held_to(&strict, &parcels([odd.clone()])).exits(0);
    held_to(&strict, &parcels([odd, other().with("use", "barn")])).exits(1);
}

#[test]
fn a_draft_passes_ordinary_edits_and_fails_a_lost_layer_or_key_and_a_changed_type() {
    let road = |n: i32| line(&[[n, 0], [n, 99]]).with("class", ["main", "minor"][n as usize % 2]).with("ref", "A1");
    let map = |roads: Vec<Shape>, park: Option<Shape>| {
        let layers = [layer("roads", roads)].into_iter().chain(park.map(|park| layer("parks", [park])));
        Set::of("3/4/2", tile(layers)).meta("vector_layers", json!([{"id": "roads"}, {"id": "parks"}]))
    };
    let roads = || (0..200).map(road).collect_vec();
    let park = || other().with("name", "Park");
    let draft = draft_of(&map(roads(), Some(park())));
    assert!(!draft.contains("A1"), "{draft}");
    let new_road = line(&[[0, 9], [99, 9]]).with("class", "track").with("ref", "B7");
    let edited =
        map([roads(), vec![new_road, line(&[[0, 19], [99, 19]])]].concat(), Some(park().with("name:es", "Parque")));
    held_to(&draft, &edited).exits(0);
    held_to(&draft, &map(roads(), None)).exits(1).says("in layer \"parks\": the schema requires the layer");
    let bare = (0..200).map(|n| line(&[[n, 0], [n, 99]]).with("ref", "A1")).collect();
    held_to(&draft, &map(bare, Some(park()))).exits(1).says("class is on only 0%");
    held_to(&draft, &map(roads(), Some(other().with("name", V::Int(5))))).exits(1).says("name may not be a number");
}

#[test]
fn the_presets_take_the_values_of_the_current_specifications_and_no_typos() {
    let drain = |kind: &str| layer("water_lines", [line(&[[0, 9], [99, 9]]).with("kind", kind)]);
    let poi = |key: &str, value: &str| layer("pois", [points(&[[9, 9]]).with(key, value)]);
    let landuse = |class: &str| layer("landuse", [other().with("class", class)]);
    for (preset, good, bad) in [
        ("shortbread", drain("drain"), drain("drian")),
        ("shortbread", poi("amenity", "fuel"), poi("amenity", "feul")),
        ("shortbread", poi("leisure", "park"), poi("leisure", "prak")),
        ("openmaptiles", landuse("parking"), landuse("parkign")),
    ] {
        for (layer, breaches) in [(good, 0), (bad, 1)] {
            let repo = Repo::without_git();
            let report = repo
                .archive("a", &Set::of("14/0/0", tile([layer])))
                .json(&format!("verify a.pmtiles --schema {preset}"));
            assert_eq!(report["counts"]["schema"], breaches, "{report}");
        }
    }
}
