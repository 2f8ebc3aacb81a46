//! `drift`: each rule on a planted defect and on its harmless twin, the budgets, and the map's own style.

use crate::kit::*;

/// What one tile of [`country`] holds.
#[derive(Clone)]
struct District {
    lake_side: i32,
    shops: i32,
    key: &'static str,
    kind: V,
}

const USUAL: District = District { lake_side: 3000, shops: 30, key: "kind", kind: V::Int(1) };

fn district(District { lake_side, shops, key, kind }: District) -> Vec<u8> {
    let lake = (lake_side > 0).then(|| layer("water", [polygon(&[square(0, 0, lake_side)])]));
    let shop = |n: i32| points(&[[n, 5]]).with(key, kind.clone());
    tile(lake.into_iter().chain((shops > 0).then(|| layer("shops", (0..shops).map(shop)))))
}

/// The 64 tiles of zoom 3, all alike but for 3/4/2.
fn country(everywhere: District, one: District) -> Set {
    let mut set = Set::of("3/0/0", Vec::new());
    set.runs.extend((id("3/0/0")..id("4/0/0")).map(|id| (id, (1, district(everywhere.clone())))));
    set.put("3/4/2", district(one))
}

fn everywhere(district: District) -> Set {
    country(district.clone(), district)
}

#[test]
fn each_rule_fires_on_its_defect_and_not_on_its_twin() {
    let repo = Repo::blessed(&everywhere(USUAL));
    for (set, expected) in [
        (everywhere(District { lake_side: 2950, shops: 28, ..USUAL }), &[][..]),
        (everywhere(District { shops: 44, ..USUAL }), &[]),
        (everywhere(District { kind: V::Double(1.0), ..USUAL }), &[]),
        (everywhere(District { shops: 46, ..USUAL }), &["amount"]),
        (everywhere(District { shops: 26, ..USUAL }), &["amount"]),
        (everywhere(District { shops: 0, ..USUAL }), &["layer-lost", "region"]),
        (everywhere(District { key: "class", ..USUAL }), &["key-lost"]),
        (everywhere(District { kind: V::Int(2), ..USUAL }), &["value-lost"]),
        (everywhere(District { kind: "1".into(), ..USUAL }), &["type-changed"]),
        (country(USUAL, District { kind: "1".into(), shops: 19, ..USUAL }), &[]),
        (country(USUAL, District { lake_side: 0, ..USUAL }), &["region"]),
        (country(USUAL, District { lake_side: 2400, ..USUAL }), &[]),
        (country(USUAL, District { lake_side: 4096, ..USUAL }), &["region"]),
        (country(USUAL, District { shops: 10, ..USUAL }), &["region"]),
        (country(USUAL, District { shops: 300, ..USUAL }), &[]),
    ] {
        assert_eq!(drift_rules(&repo, &set, ""), expected);
    }
}

#[test]
fn a_finding_names_its_place_and_commands_that_show_it() {
    let repo = Repo::blessed(&everywhere(USUAL));
    repo.archive("b", &country(USUAL, District { lake_side: 0, ..USUAL }));
    repo.run("drift b.pmtiles --html page.html")
        .exits(1)
        .says("water z3: 100% less area")
        .says("in 3/4/2, at 22.5,55.78");
    assert!(repo.read("page.html").contains("Where the findings are"));
    let finding = &repo.json("drift b.pmtiles")["findings"][0];
    assert_eq!(finding["region"], json!({"tile": {"z": 3, "x": 4, "y": 2}, "bbox": [0.0, 40.98, 45.0, 66.51]}));
    let run = |index: usize| {
        let command = finding["commands"][index].as_str().unwrap();
        repo.shell(&command.replacen("tilegate", "$T", 1).replace("OLD", "a.pmtiles"))
    };
    run(0).exits(0).says("tile 3/4/2");
    run(1).exits(1).says("in 1 of 1 tile");
}

#[test]
fn budgets_exceptions_and_allow_move_the_verdict() {
    let repo = Repo::blessed(&everywhere(USUAL));
    let dry = country(USUAL, District { lake_side: 0, ..USUAL });
    let known = "[[known]]\nrule = 'region'\nlayer = 'water'\n";
    for (file, expected) in [
        ("[budget]\nmin_area = 1".to_owned(), &[][..]),
        ("[layer.water]\nmin_area = 1".to_owned(), &[]),
        ("[layer.shops]\nmin_area = 1".to_owned(), &["region"]),
        ("[layer.water]\ndown_percent = 1\nmin_area = 0.25".to_owned(), &["amount", "region"]),
        ("\u{feff}allow = ['region']\r\n".to_owned(), &[]),
        (format!("{known}region = '2/2/1'\nzooms = 3\nnote = 'drained'"), &[]),
        (format!("{known}region = '2/2/2'"), &["region"]),
        (format!("{known}zooms = '4-5'"), &["region"]),
    ] {
        assert_eq!(drift_rules(repo.write("corpus/a/drift.toml", &file), &dry, ""), expected, "{file}");
    }
    assert!(drift_rules(&repo, &dry, "--allow region").is_empty());
    repo.write("corpus/a/drift.toml", "[layer.watr]\nmin_area = 1")
        .run("drift b.pmtiles")
        .exits(1)
        .says("layer \"watr\"");
    repo.write("corpus/a/drift.toml", "[budget]\nmin_area = -1")
        .run("drift b.pmtiles")
        .exits(2)
        .says("drift.toml, line 2");
    repo.write("corpus/a/drift.toml", "\n\n[budgets]").run("drift b.pmtiles").exits(2).says("drift.toml, line 3");
}

#[test]
fn the_weekly_job_accepts_new_input_and_nothing_else() {
    let repo = Repo::new();
    repo.write("old.osm", "1").write("new.osm", "2").archive("a", &everywhere(USUAL));
    repo.run("bless a.pmtiles --input old.osm --set tol=1").exits(0);
    let before = repo.baseline();
    repo.archive("good", &everywhere(District { shops: 31, ..USUAL }))
        .archive("bad", &everywhere(District { key: "k", ..USUAL }));
    repo.run("check good.pmtiles --input new.osm --set tol=1").exits(2).says("tilegate drift good.pmtiles");
    for command in ["drift", "bless --rotate --if-no-drift --dataset a"] {
        repo.run(&format!("{command} good.pmtiles --input new.osm --set tol=2")).exits(2).says("set.tol");
        repo.run(&format!("{command} bad.pmtiles --input new.osm --set tol=1")).exits(1).says("kind is gone");
    }
    assert!(repo.baseline() == before);
    repo.run("bless --rotate --if-no-drift good.pmtiles --input new.osm --set tol=1").exits(0).says("rotated");
    repo.run("check good.pmtiles --input new.osm --set tol=1").exits(0);
}

fn style(layers: Json) -> String {
    json!({"version": 8, "sources": {"tiles": {"type": "vector"}}, "layers": layers}).to_string()
}

fn style_layer(id: &str, source_layer: &str, filter: Json) -> Json {
    json!({"id": id, "type": "line", "source": "tiles", "source-layer": source_layer, "filter": filter})
}

#[test]
fn a_style_layer_that_loses_what_it_reads_is_named_and_fails_the_gates() {
    let repo = Repo::new();
    let mut shallow = style_layer("shallow_chemists", "poi", json!(["==", "subclass", "pharmacy"]));
    shallow["maxzoom"] = json!(2);
    let layers = json!([
        style_layer("bridges", "transportation", json!(["==", ["get", "brunnel"], "bridge"])),
        style_layer("arrows", "transportation", json!(["==", "oneway", 1])),
        style_layer("cafes", "poi", json!(["==", "subclass", "cafe"])),
        style_layer("never_there", "aeroway", json!(["has", "ref"])),
        shallow,
    ]);
    repo.write("corpus/a/map-style.json", style(layers)).archive("a", &usual_streets()).run("bless a.pmtiles").exits(0);
    repo.commit("bless").archive("renamed", &streets("structure", V::Int(1), "pharmacy"));
    repo.archive("retyped", &streets("brunnel", "1".into(), "pharmacy"));
    repo.archive("unread", &streets("brunnel", V::Int(1), "bakery"));
    for (archive, broken) in [("renamed", "bridges z1-22: draws"), ("retyped", "arrows z1-22: draws")] {
        for gate in ["drift --allow key-lost,type-changed", "check --expect transportation"] {
            repo.run(&format!("{gate} {archive}.pmtiles")).exits(1).says(broken).omits("never_there");
            repo.run(&format!("{gate} {archive}.pmtiles --allow style-broken")).exits(0);
        }
    }
    let options = tilegate::Options::new().root(repo.path(""));
    for (options, is_broken) in [(options.clone(), true), (options.allow_broken_style_layer("bridges"), false)] {
        let findings = tilegate::drift(repo.path("renamed.pmtiles"), &options).unwrap().findings;
        assert_eq!(findings.iter().any(|finding| finding.rule == "style-broken"), is_broken);
    }
    repo.run("check unread.pmtiles --expect poi").exits(0).omits("style-broken");
    repo.run("bless --rotate renamed.pmtiles --expect transportation").exits(2).says("bridges");
    repo.run("bless --rotate renamed.pmtiles").exits(0);
    repo.run("diff HEAD").exits(1).says("still read by bridges");
}

#[test]
fn a_style_of_another_schema_or_no_json_is_refused() {
    let repo = Repo::blessed(&usual_streets());
    repo.write("other.json", style(json!([style_layer("roads", "streets", json!(true))]))).write("style.txt", "a = 1");
    for command in ["check a.pmtiles", "drift a.pmtiles", "diff HEAD"] {
        repo.run(&format!("{command} --map-style other.json")).exits(2).says("none of this style's source layers");
        repo.run(&format!("{command} --map-style style.txt")).exits(2).says("not JSON");
    }
}

#[test]
fn the_library_finds_drift() {
    let repo = Repo::blessed(&everywhere(USUAL));
    let options = tilegate::Options::new().root(repo.path(""));
    assert!(tilegate::drift(repo.path("a.pmtiles"), &options).unwrap().passed());
    repo.archive("b", &country(USUAL, District { lake_side: 0, ..USUAL }));
    let drifted = tilegate::drift(repo.path("b.pmtiles"), &options).unwrap();
    assert!(!drifted.passed() && drifted.to_string().contains("3/4/2"));
    assert_eq!(drifted.findings[0].rule, "region");
    assert_eq!(drifted.findings[0].layer.as_deref(), Some("water"));
}
