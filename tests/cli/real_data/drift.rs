//! `drift` on other producers' files.

use crate::kit::*;

fn is_under(tile: &Json, ancestor: &Json) -> bool {
    let number = |tile: &Json, key: &str| tile[key].as_u64().unwrap();
    let levels = number(tile, "z").checked_sub(number(ancestor, "z"));
    levels.is_some_and(|levels| ["x", "y"].iter().all(|axis| number(tile, axis) >> levels == number(ancestor, axis)))
}

/// `TILEGATE_DRIFT_SEEDS` sets how many weeks are simulated.
#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn simulated_weeks_pass_and_each_loss_planted_among_them_is_found() {
    let seeds: u64 = std::env::var("TILEGATE_DRIFT_SEEDS").map_or(2, |seeds| seeds.parse().unwrap());
    let defects = [("lost-lake", "region"), ("flood", "region"), ("lost-key", "key-lost")];
    for (name, budget, defects) in [
        ("monaco-elivagar.pmtiles", "", &defects[..]),
        ("firenze-protomaps.pmtiles", "", &defects),
        // It has no sea, and none of its polygons reaches the default `min_area`.
        ("monaco-tilemaker-a.mbtiles", "", &defects[1..]),
        ("monaco-tilemaker-a.mbtiles", "min_area = 0.02", &defects),
    ] {
        let repo = with_real_data();
        repo.write("corpus/d/drift.toml", format!("[budget]\n{budget}"));
        repo.run(&format!("bless archives/{name} --dataset d")).exits(0);
        let mut wrong = Vec::new();
        for seed in 1..=seeds {
            repo.run(&format!("mutate archives/{name} -o week.pmtiles --op weekly-edits --seed {seed}")).exits(0);
            let week = repo.json("drift week.pmtiles");
            if week["status"] != "pass" {
                wrong.push(format!("seed {seed}, a false alarm: {}", week["findings"]));
            }
            for (op, rule) in defects.iter().copied() {
                let planted = repo.json(&format!("mutate week.pmtiles -o faulty.pmtiles --op {op}"));
                let names_it = |finding: &Json| {
                    let is_in_place = rule != "region" || is_under(&finding["region"]["tile"], &planted["under"]);
                    finding["rule"] == rule
                        && finding["layer"] == planted["layer"]
                        && finding["key"] == planted["key"]
                        && is_in_place
                };
                if !repo.json("drift faulty.pmtiles")["findings"].as_array().unwrap().iter().any(names_it) {
                    wrong.push(format!("seed {seed}, missed: {planted}"));
                }
            }
        }
        println!("{name} {budget}: {seeds} weeks, {} defects in each, {} wrong", defects.len(), wrong.len());
        assert_eq!(wrong, [""; 0], "{name}");
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn each_change_of_the_country_has_its_known_drift() {
    let repo = with_real_data();
    repo.run("bless country/good.pmtiles --map-style country/style.json").exits(0);
    for (name, rule) in [
        ("flow-in-thousands", "number"),
        ("flow-sentinel", "number"),
        ("wild-number", "number"),
        ("flow-missing", "key-share"),
        ("subtype-missing", "key-share"),
        ("trunk-as-motorway", "value-share"),
        ("tidal-scrambled", "type-changed"),
        ("garbled-names", "names"),
        ("country-labels-lost", "label"),
        ("absent-tiles", "tile-lost"),
    ] {
        repo.run(&format!("drift country/{name}.pmtiles")).exits(1).says(&format!("  {rule}: "));
    }
    repo.run("drift country/flow-up-2-percent.pmtiles").exits(0);
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn each_defect_of_the_coast_has_its_known_drift() {
    let repo = with_real_data();
    repo.run("bless coast/good.pmtiles --map-style coast/style.json").exits(0);
    for (name, words) in [
        ("empty-strings", "style-broken: road-name"),
        ("layer-failed", "region: roads z8: 100% less length"),
        ("invented-country", "label: places z2-5: the label \"Nowheria\" is new"),
        ("no-attribution", "attribution: metadata"),
        ("disputed-unmarked", "style-broken: disputed"),
        ("islands-drowned", "region: water"),
    ] {
        repo.run(&format!("drift coast/{name}.pmtiles")).exits(1).says(words);
    }
    for name in ["good", "points-unbuffered"] {
        repo.run(&format!("drift coast/{name}.pmtiles")).exits(0);
    }
}
