//! `check` on other producers' files.

use crate::kit::*;

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn each_fault_of_the_island_has_its_known_verdict() {
    let repo = with_real_data();
    repo.run("bless island/island.pmtiles").exits(0);
    for (name, code, text) in [
        ("island.pmtiles", 0, "pass"),
        ("island.mbtiles", 0, "pass"),
        ("short-data-length.pmtiles", 0, "warning"),
        ("infinity-in-metadata.mbtiles", 0, "warning"),
        ("zero-bounds.pmtiles", 2, "archive.bounds"),
        ("gzip-as-none.pmtiles", 2, "gzip"),
        ("double-gzip.pmtiles", 2, "gzip"),
        ("maxzoom-too-deep.mbtiles", 2, "archive.max_zoom"),
        ("no-tiles.mbtiles", 1, "the layer is gone"),
        ("flipped-y.pmtiles", 1, "removed"),
        ("seam.pmtiles", 1, "changed 5 19 11"),
        ("lake-gone-at-z3.pmtiles", 1, "water z3"),
        ("pyramid-hole.pmtiles", 1, "removed"),
        ("roads-stop-at-z4.pmtiles", 1, "the layer is gone"),
        ("no-buffer.pmtiles", 1, "changed"),
        ("far-vertex.pmtiles", 1, "changed"),
        ("long-line.pmtiles", 1, "changed"),
        ("huge-id.pmtiles", 1, "changed"),
        ("type-flip.pmtiles", 1, "people: string values on 0 -> 1"),
        ("heavy-tile.pmtiles", 1, "changed"),
    ] {
        repo.run(&format!("check island/{name}")).exits(code).says(text);
    }
    repo.run("regress island/key-value-swap.pmtiles --against island/key-value-plain.pmtiles").exits(1);
    repo.run("bless island/key-value-plain.pmtiles --root pair").exits(0);
    repo.run("check island/key-value-swap.pmtiles --root pair").exits(1);
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn two_runs_of_tilemaker_are_one_baseline_and_its_paint_order_can_be_gated() {
    let repo = with_real_data();
    repo.write("corpus/a/policy.toml", "[ordered_by]\ntransportation = ['brunnel']");
    repo.run("bless archives/monaco-tilemaker-a.mbtiles --dataset a").exits(0);
    let blessed = repo.baseline();
    repo.run("check archives/monaco-tilemaker-b.mbtiles").exits(0);
    repo.run("bless --rotate archives/monaco-tilemaker-b.mbtiles").exits(0).says("unchanged");
    assert!(repo.baseline() == blessed);

    repo.write("any-order.toml", "");
    repo.run("mutate archives/monaco-tilemaker-a.mbtiles -o reversed.pmtiles --op shuffle --policy any-order.toml")
        .exits(0);
    repo.run("check reversed.pmtiles").exits(1).says("paint order");
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn the_faults_of_the_island_have_their_known_results() {
    let repo = Repo::without_git();
    copy_real_data(&repo, "island/island.pmtiles", "island.pmtiles");
    repo.run("bless island.pmtiles").exits(0);
    for (name, code, message) in [
        ("short-data-length.pmtiles", 0, "declares a length of 100 for the tile data"),
        ("infinity-in-metadata.mbtiles", 0, "`json` is ignored"),
        ("gzip-as-none.pmtiles", 2, "is compressed with gzip"),
        ("double-gzip.pmtiles", 2, "is compressed twice"),
    ] {
        copy_real_data(&repo, &format!("island/{name}"), name);
        repo.run(&format!("check {name}")).exits(code).says(message);
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn each_change_of_the_country_is_told_in_a_few_lines() {
    let repo = with_real_data();
    repo.run("bless country/good.pmtiles").exits(0);
    for (name, words) in [
        ("flow-in-thousands", "flow ÷ 1,000"),
        ("flow-sentinel", "-> -9,999"),
        ("wild-number", "-> 9,000,007,919"),
        ("flow-missing", "(100% -> 60% of the layer)"),
        ("subtype-missing", "subtype: on "),
        ("flow-up-2-percent", "flow × 1.02"),
        ("trunk-as-motorway", "trunk -> motorway"),
        ("tidal-scrambled", "-> \"way/"),
        ("garbled-names", "Ã"),
        ("oneway-reversed", "lines reversed"),
        ("id-suffix", "only ids changed"),
        ("bridge-false", "bridge is new: always false"),
        ("class-to-kind", "class renamed to kind"),
    ] {
        let checked = repo.run(&format!("check country/{name}.pmtiles")).exits(1).says(words);
        let headings = ["losses", "what changed"].into_iter().filter(|it| checked.out.contains(&format!("{it}:\n")));
        let lines: Vec<String> = headings.flat_map(|heading| lines_under(heading, &checked)).collect();
        assert!(lines.len() <= 5, "{name}: {lines:#?}");
    }
    repo.run("check country/country-labels-lost.pmtiles")
        .says("the labels \"Dükono\", \"Kukané\" and \"Mirune\" are gone")
        .says("the labels \"Rasora\" and \"Tatule\" are gone");
    repo.run("check country/oneway-reversed.pmtiles --expect roads:geometry").exits(1);
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn the_census_of_real_tiles_is_the_same_for_any_threads_container_and_order() {
    let repo = with_real_data();
    let census = |archive: &str, threads: u8| {
        let _ = std::fs::remove_dir_all(repo.path("corpus"));
        repo.run(&format!("bless {archive} --dataset d --threads {threads}")).exits(0);
        let is_of_census = |line: &&str| line.starts_with("census") || line.starts_with("regions");
        repo.read("corpus/d/roots").lines().filter(is_of_census).map(str::to_owned).collect::<Vec<_>>()
    };
    for archive in ["archives/monaco-tilemaker-a.mbtiles", "archives/monaco-elivagar.pmtiles"] {
        repo.run(&format!("mutate {archive} -o shuffled.pmtiles --op shuffle")).exits(0);
        assert_eq!(census(archive, 1), census("shuffled.pmtiles", 3), "{archive}");
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn a_fat_buffer_and_a_dropped_key_are_named_with_their_bytes() {
    let repo = with_real_data();
    repo.run("bless country/good.pmtiles").exits(0);
    repo.run("check country/fat-buffer.pmtiles").exits(1).says("total +6.6%").says("road_names +50.05 kB");
    repo.run("check country/ref-dropped.pmtiles").exits(1).says("total -23%").says("gauges.ref -179.77 kB");
}

/// The style layers that some findings name.
fn style_layers(findings: &Json) -> Vec<&str> {
    let lists = findings.as_array().unwrap().iter().filter_map(|finding| finding["style_layers"].as_array());
    let ids = std::collections::BTreeSet::from_iter(lists.flatten().map(|id| id.as_str().unwrap()));
    ids.into_iter().collect()
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn each_style_case_of_the_country_has_its_known_result() {
    let repo = with_real_data();
    let style = "--map-style country/style.json";
    repo.run(&format!("bless country/good.pmtiles {style}")).exits(0);
    for (name, broken) in [
        ("tidal-scrambled", &["tidal"][..]),
        ("bridge-false", &["trunk"]),
        ("style-reads-name", &["city", "country"]),
        ("ref-dropped", &[]),
    ] {
        let checked = repo.json(&format!("check country/{name}.pmtiles {style}"));
        assert_eq!(style_layers(&checked["style_broken"]), broken, "{name}");
        let drifted = repo.json(&format!("drift country/{name}.pmtiles {style}"));
        assert_eq!(style_layers(&drifted["findings"]), broken, "{name}");
    }
    repo.run("check country/class-to-kind.pmtiles --expect-same-map --map-style country/style-migrated.json").exits(0);
    repo.run(&format!("check country/class-to-kind.pmtiles --expect-same-map {style}")).exits(1);
    repo.run(&format!("check country/ref-dropped.pmtiles --expect-same-map {style}")).exits(0);
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn each_defect_of_the_coast_is_named() {
    let repo = with_real_data();
    copy_real_data(&repo, "coast/style.json", "style.json");
    repo.run("init coast/good.pmtiles --map-style style.json").exits(0);
    repo.run("bless").exits(0);
    for (name, words) in [
        ("empty-strings", &["impact: breaking", "-> \"\"", "style-broken:\n  road-name"][..]),
        ("invented-country", &["the label \"Nowheria\" is new"]),
        ("shifted-north", &["moved by as much as 699 km (at z2)"]),
        ("points-unbuffered", &["impact: compatible", "only copies in the tiles' buffers are gone"]),
        ("disputed-unmarked", &["style-broken:\n  disputed"]),
        ("straight-borders-lost", &["boundaries z2-4  5% less length"]),
        ("short-roads-dropped", &["losses:\n  roads z5-7  bridge is gone", "3% less length"]),
        ("cracks", &["districts z3-7    8% less area"]),
    ] {
        words.iter().fold(repo.run(&format!("check coast/{name}.pmtiles")).exits(1), |run, words| run.says(words));
    }
    repo.run("check coast/stale-labels.pmtiles").exits(1).omits("2,027");
}
