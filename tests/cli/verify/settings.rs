//! Flags, `verify.toml`, and the one that `init` writes.

use itertools::Itertools;

use crate::kit::verify::*;
use crate::kit::*;

#[test]
fn flags_and_the_settings_file_move_the_levels() {
    let spur = || of("land", [line(&[A, B, C, B])]);
    assert_eq!(verified_with(spur(), "--line-layers land"), warns("spur"));
    assert_eq!(verified_with(spur(), "--line-layers land --deny spur"), fails("spur"));
    assert_eq!(verified_with(of("land", [looped()]), "--area-layers land"), fails("self-intersection"));
    assert_eq!(verified_with(of("ocean", [looped()]), "--allow self-intersection"), clean());
    let repo = Repo::without_git();
    assert_eq!(repo.write("a.pmtiles", spur()).json("verify a.pmtiles")["rules"]["spur"], "not_run");
    repo.write("corpus/a/verify.toml", "\u{feff}line_layers = ['land']\r\ndeny = ['spur']\r\n");
    repo.run("verify a.pmtiles").exits(1);
    repo.run("verify a.pmtiles --allow spur").exits(0);
    repo.write("corpus/a/verify.toml", "\nallow = ['spurs']");
    repo.run("verify a.pmtiles").exits(2).says("verify.toml, line 2");
}

#[test]
fn a_layer_that_is_neither_seen_nor_declared_is_refused_in_a_flag_and_named_in_the_file() {
    let repo = Repo::without_git();
    let layers = tile([layer("land", [dot()]), layer("roads", [dot()])]);
    repo.archive("a", &Set::of("3/4/2", layers)).write("corpus/a/verify.toml", "allow = ['coverage']");
    for flag in ["--area-layers", "--line-layers"] {
        repo.run(&format!("verify a.pmtiles {flag} land,raods")).exits(2).says(flag).says("\"raods\"");
        repo.run(&format!("verify a.pmtiles {flag} roads,ocean")).exits(0);
        repo.run(&format!("verify a.pmtiles {flag} roads --layer land")).exits(0);
        repo.run(&format!("verify a.pmtiles {flag} ''")).exits(0);
    }
    repo.write("corpus/a/verify.toml", "allow = ['coverage']\narea_layers = ['ocaen', 'ocean']");
    let report = repo.json("verify a.pmtiles");
    assert_eq!(report["exit_code"], 0);
    let warning = "area_layers in verify.toml names layer \"ocaen\", which is not in the tiles or the metadata";
    assert_eq!(report["warnings"], json!([warning]));
}

#[test]
fn findings_are_counted_per_addressed_tile_past_bad_tiles_less_the_known_ones() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small().put("0/0/0", b"junk".to_vec()).run("3/0/0", 16, land([with_holes(501)])));
    let report = repo.json("verify a.pmtiles");
    assert_eq!([&report["counts"]["structure"], &report["counts"]["ring-cap"]], [1, 16]);
    assert_eq!(report["findings"][1]["most_rings"], 502);
    assert_eq!(repo.json("verify a.pmtiles --tile 3/1/1")["error_count"], 1);
    let known = |fields: &str| format!("[[known]]\nrule = 'ring-cap'\n{fields}\n");
    repo.write("corpus/a/verify.toml", known("layer = 'land'\ntile = '3/0/0'") + &known("layer = 'ocean'"));
    let report = repo.json("verify a.pmtiles --zoom 3");
    assert_eq!([&report["counts"]["ring-cap"], &report["known"]], [15, 1]);
    assert_ne!(report["examples"][0]["tile"], json!({"z": 3, "x": 0, "y": 0}));
    repo.run("verify a.pmtiles").says("known exception 2 (ring-cap) matches nothing");
}

#[test]
fn a_known_seam_or_gap_is_excused_in_its_tile_alone() {
    let repo = Repo::without_git();
    repo.archive(
        "a",
        &lake_without(|layer, tile| layer == "ocean" && ["4/9/9", "4/10/10"].contains(&tile)).without("3/5/4"),
    );
    let known = |rule: &str, tile: &str| format!("[[known]]\nrule = '{rule}'\ntile = '{tile}'\n");
    repo.write("corpus/a/verify.toml", known("seam", "4/9/9") + &known("zoom-gap", "3/5/4"));
    let report = repo.json("verify a.pmtiles");
    assert_eq!([&report["counts"]["seam"], &report["counts"]["zoom-gap"], &report["known"]], [4, 0, 5]);
}

#[test]
fn a_slip_in_the_datasets_name_or_a_second_dataset_never_drops_the_settings() {
    let repo = Repo::without_git();
    repo.write("a.pmtiles", of("land", [line(&[A, B, B])])).write("corpus/a/verify.toml", "deny = ['degenerate']");
    repo.run("verify a.pmtiles --dataset aa").exits(2).says("no such dataset").says("the datasets are: a");
    repo.run("bless a.pmtiles --dataset b").exits(0);
    repo.archive("c", &Set::small()).run("verify c.pmtiles").exits(2).says("several datasets");
    repo.run("verify a.pmtiles --dataset a").exits(1);
    repo.run("verify a.pmtiles --dataset b").exits(0);
}

#[test]
fn init_names_the_archives_own_layers_denies_seams_and_gaps_and_pins_the_densest_tile() {
    let names = ["water", "waterway", "water_name", "boundary", "building"];
    let shapes = || [polygon(&[square(0, 0, 9)]), line(&[A, B])];
    let city = land((0..9000).map(|n| points(&[[n % 100, n / 100]])));
    let declared = names.iter().chain(&["land"]).map(|name| json!({"id": name})).collect_vec();
    let set = Set::of("3/4/2", tile(names.map(|name| layer(name, shapes())))).put("3/0/0", city);
    let repo = Repo::without_git();
    let started = repo.archive("a", &set.meta("vector_layers", json!(declared))).json("init a.pmtiles");
    assert_eq!(started["tiles"][0], json!({"tile": {"z": 3, "x": 0, "y": 0}, "note": "the densest tile"}));
    let settings: toml::Table = repo.read("corpus/a/verify.toml").parse().unwrap();
    let expected = json!({"deny": ["seam", "zoom-gap"], "area_layers": ["water"], "line_layers": ["boundary"]});
    assert_eq!(json!(settings), expected);
    assert_eq!(repo.json("verify")["rules"]["duplicate-line"], "clear");
    repo.archive("b", &lake())
        .run("init b.pmtiles")
        .exits(0)
        .says("style.toml has no colours for the layers \"boundaries\", \"ocean\"");
}

#[test]
fn the_library_uses_the_map_style_in_its_options() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::of("3/4/2", land((0..30).map(|n| points(&[[n, 5]]).with("name", "Town")))));
    let options = tilegate::Options::new().root(repo.path("")).map_style(repo.path("style.json"));
    let verify = || tilegate::verify(repo.path("a.pmtiles"), &options);
    assert!(verify().unwrap_err().to_string().contains("style.json"));
    for (text, is_unmet) in [("{name}", false), ("{title}", true)] {
        let layer = json!({"id": "it", "type": "symbol", "source": "s", "source-layer": "land", "layout": {"text-field": text}});
        repo.write(
            "style.json",
            json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": [layer]}).to_string(),
        );
        assert_eq!(verify().unwrap().findings.iter().any(|finding| finding.rule == "style-unmet"), is_unmet);
    }
}

#[test]
fn the_library_gives_the_commands_verdict_under_the_datasets_settings() {
    let repo = Repo::without_git();
    repo.archive("a", &lake().without("3/5/5"));
    let options = tilegate::Options::new().root(repo.path(""));
    assert!(tilegate::verify(repo.path("a.pmtiles"), &options).unwrap().passed());
    repo.write("corpus/a/verify.toml", "deny = ['zoom-gap']");
    let verified = tilegate::verify(repo.path("a.pmtiles"), &options).unwrap();
    assert_eq!(verified.verdict, tilegate::Verdict::Findings);
    let [finding] = &verified.findings[..] else { panic!("{verified}") };
    assert!(finding.rule == "zoom-gap" && finding.is_error && finding.z == Some(3), "{finding:?}");
    assert!(verified.to_string().contains("zoom-gap in tile 3/5/5"));
}

#[test]
fn an_allowance_can_name_one_layer() {
    let both = || holding(tile([layer("land", [looped()]), layer("ocean", [looped()])]));
    let allowing = |names: &str| verified_with(both(), &format!("--area-layers land,ocean --allow {names}"));
    assert_eq!(allowing("self-intersection:land"), fails("self-intersection"));
    assert_eq!(allowing("self-intersection:land,self-intersection:ocean"), clean());
    let misspelled = Repo::without_git().write("a.pmtiles", both()).run("verify a.pmtiles --allow spur:lnad");
    misspelled.exits(2).says("spur:lnad");
}
