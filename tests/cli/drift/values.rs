//! `drift` on numbers, names, labels and landmarks, and what its reports offer.

use crate::kit::*;

fn prices(change: impl Fn(i32, f64) -> Option<f64>) -> Set {
    places(|n, point| match change(n, f64::from(200_000 + n * n * 97)) {
        Some(price) => point.with("price", V::Double(price)),
        None => point,
    })
}

#[test]
fn an_overlay_may_move_by_a_few_percent_and_not_change_unit_or_lose_a_column() {
    let repo = Repo::blessed(&prices(|_, price| Some(price)));
    type Change = fn(i32, f64) -> Option<f64>;
    let cases: [(Change, &[&str]); 10] = [
        (|_, price| Some(price * 1.02), &[]),
        (|n, price| Some(price * (0.95 + f64::from(n % 10) / 100.0)), &[]),
        (|n, price| (n % 20 > 0).then_some(price), &[]),
        (|_, price| Some(price / 1000.0), &["number"]),
        (|_, price| Some(price * 1.609), &["number"]),
        (|_, _| Some(0.0), &["number"]),
        (|_, _| Some(-1.0), &["number"]),
        (|n, price| Some(if n % 4 == 0 { 0.0 } else { price }), &["number"]),
        (|n, price| Some(if n == 5 { price * 1e4 } else { price }), &["number"]),
        (|n, price| (n % 3 > 0).then_some(price), &["key-share"]),
    ];
    for (change, expected) in cases {
        assert_eq!(drift_rules(&repo, &prices(change), ""), expected);
        let report = repo.json("drift b.pmtiles");
        let findings = report["findings"].as_array().unwrap();
        assert!(findings.len() <= 3 && findings.iter().all(|finding| finding["key"] == "price"), "{report}");
    }
}

#[test]
fn each_accident_to_a_label_is_named_with_its_place() {
    let repo = Repo::blessed(&towns(|_, town| town));
    let one = |edit: fn(Shape) -> Shape| towns(|n, town| if n == 7 { edit(town) } else { town });
    let later = one(|town| town)
        .put("3/4/2", one(|town| Shape { attributes: Vec::new(), ..town }).runs[&id("3/4/2")].1.clone());
    for (damaged, words) in [
        (one(|town| with_value(town, "name", "Vandalville")), "\"Évry 7\" is now \"Vandalville\"; at 0.769,66.360"),
        (one(|town| with_value(town, "name:ru", "В")), "name:ru \"Эври 7\" -> \"В\""),
        (one(|town| Shape { attributes: Vec::new(), ..town }), "\"Évry 7\" is gone"),
        (one(|town| Shape { geometry: points(&[[140, 170]]).geometry, ..town }), "moved by as much as 49 km (at z3)"),
        (later, "no longer shows before z4"),
    ] {
        assert_eq!(drift_rules(&repo, &damaged, ""), ["label"]);
        repo.run("bless --rotate --if-no-drift b.pmtiles").exits(1).says(words);
    }
    assert!(drift_rules(&repo, &one(|town| town.with("name:de", "Neu")), "").is_empty());
    assert!(drift_rules(&repo, &one(|town| Shape { geometry: points(&[[141, 71]]).geometry, ..town }), "").is_empty());
    repo.write("corpus/a/drift.toml", "[budget]\nlabel_zoom = 2");
    assert!(drift_rules(&repo, &one(|town| with_value(town, "name", "Vandalville")), "").is_empty());
    let renamed = |every: i32| {
        towns(|n, town| if n % every == 0 { with_value(with_value(town, "name", "x"), "name:ru", "x") } else { town })
    };
    assert_eq!(drift_rules(&repo, &renamed(5), ""), ["names"]);
    assert!(drift_rules(&repo, &renamed(25), "").is_empty());
}

#[test]
fn among_very_many_labels_a_few_may_change() {
    let built = |renamed: i32| {
        let town = |n: i32| {
            points(&[[n, 9]]).with("name", format!("{} {n}", if n < renamed { "New" } else { "Old" }).as_str())
        };
        Set::of("3/4/2", tile([layer("places", (0..1250).map(town))]))
    };
    let repo = Repo::blessed(&built(0));
    assert!(drift_rules(&repo, &built(20), "").is_empty());
    assert_eq!(drift_rules(&repo, &built(21), ""), ["label"]);
    assert!(repo.run("drift b.pmtiles").says("and more: 12 label").out.lines().count() <= 23);
}

#[test]
fn long_straight_roads_are_spikes_and_ferries_are_not() {
    let built = |class: &str, lines: i32| {
        let streets = (0..2000).map(|n| line(&[[0, n], [900, n]]).with("class", "street"));
        Set::of(
            "3/4/2",
            tile([layer(
                "roads",
                streets.chain((0..lines).map(|n| line(&[[0, n], [4096, 900]]).with("class", class))),
            )]),
        )
    };
    let repo = Repo::blessed(&built("street", 0));
    assert_eq!(drift_rules(&repo, &built("street", 10), ""), ["spike"]);
    assert!(
        drift_rules(&repo, &built("street", 9), "").is_empty()
            && drift_rules(&repo, &built("ferry", 30), "").is_empty()
    );
}

#[test]
fn regions_that_touch_are_one_finding_with_its_cause_and_the_lines_that_accept_it() {
    let built = |flooded: &[&str]| {
        let cover = |side: i32, class: &str| polygon(&[square(0, 0, side)]).with("class", class);
        let water = |shapes: Vec<Shape>| tile([layer("water", shapes)]);
        let mut set = Set::of("4/0/0", Vec::new());
        set.runs = (id("4/0/0")..id("5/0/0")).map(|each| (each, (1, water([cover(2000, "pond")].into())))).collect();
        flooded.iter().fold(set, |set, tile| set.put(tile, water([cover(2000, "pond"), cover(4096, "reef")].into())))
    };
    let repo = Repo::blessed(&built(&[]));
    repo.archive("b", &built(&["4/2/2", "4/3/2", "4/3/3"]));
    let report = repo
        .run("drift b.pmtiles")
        .exits(1)
        .says(": 1 finding")
        .says("; class = reef is new (3 features); in 3 regions");
    let printed: String = report
        .out
        .lines()
        .skip_while(|line| !line.contains("[[known]]"))
        .take_while(|line| !line.is_empty())
        .map(|line| format!("{line}\n"))
        .collect();
    assert_eq!(printed.replace("  ", ""), repo.json("drift b.pmtiles")["findings"][0]["accept"]);
    repo.write("corpus/a/drift.toml", printed).run("drift b.pmtiles").exits(0).omits("matches nothing");
    repo.run("drift a.pmtiles").exits(0).says("known exception 1 (region) matches nothing");
    repo.archive("b", &built(&["4/2/2", "4/9/9"])).run("drift b.pmtiles").exits(1).says("in 4/9/9");
}

#[test]
fn drift_holds_the_landmarks_and_one_exception_serves_both_files() {
    let lake = |side: i32| Set::of("3/4/2", land([polygon(&[square(0, 0, side)])]));
    let repo = Repo::blessed(&lake(2100));
    let landmark = "[[landmark]]\nname = 'the ford'\nat = [22.5, 55.77]\nlayer = 'land'\n";
    repo.write("corpus/a/verify.toml", landmark).run("drift a.pmtiles").exits(0);
    assert_eq!(drift_rules(&repo, &lake(2000), ""), ["landmark"]);
    repo.run("bless --rotate --if-no-drift b.pmtiles").exits(1).says("\"the ford\"");
    for (narrowing, code) in [
        ("value = 'the ford'\nzooms = 3", 0),
        ("region = '1/1/0'", 0),
        ("tile = '3/4/2'", 0),
        ("value = 'a well'", 1),
        ("region = '1/0/0'", 1),
    ] {
        let known = format!("[[known]]\nrule = 'landmark'\n{narrowing}");
        repo.write("corpus/a/verify.toml", landmark)
            .write("corpus/a/drift.toml", &known)
            .run("drift b.pmtiles")
            .exits(code);
        repo.remove("corpus/a/drift.toml").write("corpus/a/verify.toml", format!("{landmark}{known}"));
        repo.run("drift b.pmtiles").exits(code);
        repo.run("verify b.pmtiles --allow metadata").exits(code);
    }
}

#[test]
fn a_high_minimum_does_not_mute_a_lost_key() {
    let repo = Repo::blessed(&prices(|_, price| Some(price)));
    repo.write("corpus/a/drift.toml", "[budget]\nmin_features = 5000");
    assert_eq!(drift_rules(&repo, &prices(|_, _| None), ""), ["key-lost"]);
}
