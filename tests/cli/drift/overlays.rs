//! `drift` on layers of points: thinned zooms, names under any key, codes, joins, datums and piles.

use super::passes;
use crate::kit::*;

/// A number that looks random, and is the same for the same arguments.
fn scattered(n: i32, salt: i32) -> i32 {
    (xxhash_rust::xxh3::xxh3_64(&[n, salt].map(i32::to_le_bytes).concat()) % 1_000_003) as i32
}

fn spot(n: i32) -> Shape {
    points(&[[scattered(n, 1) % 4096, scattered(n, 2) % 4096]])
}

fn one_tile(count: i32, shape: impl Fn(i32) -> Shape) -> Set {
    Set::of("3/4/2", tile([layer("poi", (0..count).map(shape))]))
}

fn named(n: i32) -> Shape {
    spot(n).with("name", format!("Town {n}").as_str())
}

/// Towns at zoom `z`, and at zoom 2 those that `survivor` picks, as tippecanoe would thin them.
fn thinned(z: u8, towns: &[Shape], survivor: usize) -> Set {
    let survivors = towns.iter().skip(survivor).step_by(3).cloned();
    let mut strategies = vec![json!({"dropped_by_rate": 9}); z.into()];
    strategies.push(json!({}));
    let set = Set { zooms: [2, z], ..Set::of("2/0/0", tile([layer("poi", survivors)])) };
    set.put(&format!("{z}/0/0"), tile([layer("poi", towns.to_vec())])).meta("strategies", strategies.into())
}

#[test]
fn a_thinned_zoom_may_keep_other_points_and_the_full_zoom_is_judged_in_its_place() {
    let towns: Vec<Shape> = (0..180).map(|n| named(n).with("third", ["a", "b", "c"][n as usize % 3])).collect();
    for z in [4, 14] {
        let repo = Repo::blessed(&thinned(z, &towns, 0));
        let one_more = [&towns[..], &[named(999)]].concat();
        repo.archive("b", &thinned(z, &one_more, 1)).run("drift b.pmtiles").exits(0).omits("not checked");
        assert_eq!(drift_rules(&repo, &thinned(z, &towns[5..], 1), ""), ["label"]);
        repo.run("drift b.pmtiles").says(&format!("poi z{z}: the label \"Town 4\" is gone"));
        assert_eq!(passes(&repo, &thinned(z, &towns[1..], 1)), z == 14);
    }
}

#[test]
fn only_the_metadata_of_thinning_excuses_other_points_and_never_at_the_deepest_zoom() {
    let towns: Vec<Shape> = (0..180).map(named).collect();
    let unlisted = |survivor: usize| thinned(4, &towns, survivor).meta("strategies", json!([{"detail_reduced": 1}]));
    assert_eq!(drift_rules(&Repo::blessed(&unlisted(0)), &unlisted(1), ""), ["label", "names"]);

    let everywhere =
        |towns: &[Shape]| thinned(4, towns, 0).meta("strategies", json!(vec![json!({"dropped_as_needed": 1}); 5]));
    assert_eq!(drift_rules(&Repo::blessed(&everywhere(&towns)), &everywhere(&towns[1..]), ""), ["label"]);

    let repo = Repo::new();
    let as_a_row = "INSERT INTO metadata VALUES ('strategies', '[{}, {}, {\"dropped_by_rate\": 9}]')";
    for (name, survivor) in [("c.mbtiles", 0), ("d.mbtiles", 1)] {
        let mut set = thinned(4, &towns, survivor);
        set.metadata.as_object_mut().unwrap().remove("strategies");
        set.mbtiles(&repo, name, as_a_row);
    }
    repo.run("bless c.mbtiles").exits(0);
    repo.run("drift d.mbtiles").exits(0);
}

#[test]
fn a_thinned_zoom_still_may_not_lose_its_points_or_a_key() {
    let towns: Vec<Shape> = (0..900).map(|n| named(n).with("kind", "town")).collect();
    let repo = Repo::blessed(&thinned(4, &towns, 0));
    let with_shallow = |shapes: Vec<Shape>| thinned(4, &towns, 0).put("2/0/0", tile([layer("poi", shapes)]));
    assert_eq!(drift_rules(&repo, &with_shallow(towns[..100].to_vec()), ""), ["amount"]);
    assert_eq!(drift_rules(&repo, &with_shallow((0..300).map(named).collect()), ""), ["key-lost"]);
}

#[test]
fn labels_are_found_under_any_usual_key_and_under_any_that_the_style_shows() {
    for (key, needs_style) in [("NAME", false), ("title", false), ("nom", false), ("libellé", true)] {
        let countries = |first_named: i32| {
            one_tile(180, |n| if n < first_named { spot(n) } else { spot(n).with(key, format!("Land {n}").as_str()) })
        };
        let repo = Repo::new();
        if needs_style {
            let layout = json!({"text-field": ["get", key]});
            let text = json!({"id": "t", "type": "symbol", "source": "s", "source-layer": "poi", "layout": layout});
            let style = json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": [text]});
            repo.write("corpus/a/map-style.json", style.to_string());
        }
        repo.archive("a", &countries(0)).run("bless a.pmtiles").exits(0);
        assert_eq!(drift_rules(&repo, &countries(5), ""), ["label"], "{key}");
        repo.run("check b.pmtiles").exits(1).says("the labels \"Land 3\" and \"Land 4\" are gone");
        for command in ["drift", "bless --rotate --if-no-drift"] {
            repo.run(&format!("{command} b.pmtiles")).exits(1).says("the label \"Land 4\" is gone");
        }
        let with_population = |n: i32| spot(n).with(key, format!("Land {n}").as_str()).with("people", V::Int(n.into()));
        assert!(passes(&repo, &one_tile(180, with_population)));
    }
}

#[test]
fn each_label_of_a_small_layer_counts_and_a_layer_can_have_its_own_percentage() {
    let built = |counts: [i32; 2], renamed: [i32; 2]| {
        let layers = ["countries", "towns"].into_iter().enumerate().map(|(index, name)| {
            let shape = |n: i32| if n < renamed[index] { spot(n).with("name", "Vandalville") } else { named(n) };
            layer(name, (0..counts[index]).map(shape))
        });
        Set::of("7/4/2", tile(layers))
    };
    let counts = [300, 1000];
    let repo = Repo::blessed(&built(counts, [0, 0]));
    assert_eq!(drift_rules(&repo, &built(counts, [1, 0]), ""), ["label"]);
    assert!(passes(&repo, &built(counts, [0, 1])));
    repo.write("corpus/a/drift.toml", "[layer.towns]\nlabel_percent = 0");
    assert_eq!(drift_rules(&repo, &built(counts, [0, 1]), ""), ["label"]);
    repo.write("corpus/a/drift.toml", "[layer.towns]\nlabel_percent = 9");
    assert!(passes(&repo, &built(counts, [0, 40])));

    let counts = [300, 9000];
    let repo = Repo::blessed(&built(counts, [0, 0]));
    assert_eq!(drift_rules(&repo, &built(counts, [1, 0]), ""), ["label"]);
    repo.archive("b", &built(counts, [0, 9])).run("drift b.pmtiles").exits(0).omits("not checked");
    assert_eq!(drift_rules(&repo, &built(counts, [0, 500]), ""), ["label"]);
}

#[test]
fn a_new_label_fails_only_among_the_first_that_the_map_shows() {
    let built = |first: i32, later: i32| {
        let deep = tile([layer("poi", (0..later).map(named))]);
        Set { zooms: [3, 7], ..one_tile(first, named) }.put("7/0/0", deep)
    };
    let repo = Repo::blessed(&built(10, 100));
    assert_eq!(drift_rules(&repo, &built(11, 100), ""), ["label"]);
    repo.run("drift b.pmtiles").says("the label \"Town 10\" is new");
    assert!(passes(&repo, &built(10, 101)));
    assert!(passes(&Repo::blessed(&built(400, 400)), &built(401, 401)));
}

#[test]
fn numeric_codes_are_judged_by_value_however_many_they_are() {
    for (codes, count) in [(20, 2000), (1100, 24_000)] {
        let coded =
            |merge: fn(i32) -> i32| one_tile(count, |n| spot(n).with("code", V::Int((100 + merge(n % codes)).into())));
        let repo = Repo::blessed(&coded(|code| code));
        assert_eq!(drift_rules(&repo, &coded(|code| code / 2 * 2), ""), ["value-lost"], "{codes}");
        let few_recoded = |n: i32| spot(n).with("code", V::Int((100 + if n < 20 { 0 } else { n % codes }).into()));
        assert!(passes(&repo, &one_tile(count, few_recoded)));
    }
    let measured = |rise: i32| one_tile(2000, |n| spot(n).with("metres", V::Int((900 + rise + n % 500).into())));
    assert!(passes(&Repo::blessed(&measured(0)), &measured(15)));
}

/// The shop on spot `n` has the name, the kind and the price of the rows that are given.
fn shop(n: i32, [name, kind, price]: [i32; 3]) -> Shape {
    let kind = ["cafe", "bank", "inn", "bar", "pub"][scattered(kind, 3) as usize % 5];
    let price = V::Double(f64::from(scattered(price, 4)) / 100.0);
    spot(n).with("name", format!("Shop {name}").as_str()).with("kind", kind).with("price", price)
}

#[test]
fn a_join_that_is_off_by_a_row_fails_in_any_column_and_an_update_of_every_value_passes() {
    let deep = |shape: &dyn Fn(i32) -> Shape| Set::of("14/4/2", tile([layer("poi", (0..2000).map(shape))]));
    let usual = |n: i32| shop(n, [n; 3]).id(n as u64).with("row", V::Int(n.into()));
    let repo = Repo::blessed(&deep(&usual));
    for (offsets, keys) in [([1, 1, 1], "kind name price"), ([0, 1, 0], "kind"), ([0, 0, 1], "price")] {
        let joined = |n: i32| shop(n, offsets.map(|offset| n + offset)).id(n as u64).with("row", V::Int(n.into()));
        assert_eq!(drift_rules(&repo, &deep(&joined), ""), ["reshuffle"]);
        let report = repo.json("drift b.pmtiles");
        let mut named: Vec<&str> =
            report["findings"].as_array().unwrap().iter().map(|it| it["key"].as_str().unwrap()).collect();
        named.sort();
        assert_eq!(named.join(" "), keys);
    }
    let with_other_ids = |n: i32| shop(n, [n + 1; 3]).id(n as u64 + 1).with("row", V::Int(n.into()));
    assert_eq!(drift_rules(&repo, &deep(&with_other_ids), ""), ["reshuffle"]);
    let other_kind_and_id = |n: i32| shop(n, [n, n + 1, n]).id(n as u64 + 1).with("row", V::Int(n.into()));
    assert_eq!(drift_rules(&repo, &deep(&other_kind_and_id), ""), ["reshuffle"]);

    let sorted_otherwise = |n: i32| shop(n, [n; 3]).id(n as u64).with("row", V::Int((1999 - n).into()));
    assert!(passes(&repo, &deep(&sorted_otherwise)));
    assert!(passes(&repo, &deep(&|n| usual(n).id(n as u64 + 1))));
    let dearer = |n: i32| {
        let mut shop = usual(n);
        shop.attributes.retain(|(key, _)| key != "price");
        shop.with("price", V::Double(f64::from(scattered(n, 4)) / 97.0))
    };
    assert!(passes(&repo, &deep(&dearer)));
}

#[test]
fn a_wrong_datum_or_rounding_fails_and_a_survey_of_some_features_passes() {
    let moved = |change: fn(i32, i32) -> i32| {
        one_tile(500, |n| points(&[[change(n, scattered(n, 1) % 4000), scattered(n, 2) % 4000]]))
    };
    let repo = Repo::blessed(&moved(|_, x| x));
    assert_eq!(drift_rules(&repo, &moved(|_, x| x + 2), ""), ["shift"]);
    assert_eq!(drift_rules(&repo, &moved(|_, x| x / 16 * 16), ""), ["shift"]);
    assert!(passes(&repo, &moved(|n, x| if n % 5 == 0 { x + 2 } else { x })));
    repo.write("corpus/a/drift.toml", "[layer.poi]\nsample_percent = 5");
    assert_eq!(drift_rules(&repo, &moved(|n, x| if n % 5 == 0 { x + 2 } else { x }), ""), ["shift"]);
}

#[test]
fn a_move_that_nobody_can_see_passes_and_an_exception_for_a_small_one_accepts_no_greater() {
    let moved = |units: i32| {
        let shape =
            |n: i32| points(&[[scattered(n, 1) % 3000 + units, scattered(n, 2) % 4000]]).with("ref", V::Int(n.into()));
        Set::of("14/8000/8000", tile([layer("poi", (0..500).map(shape))]))
    };
    let repo = Repo::blessed(&moved(0));
    assert!(passes(&repo, &moved(2)));
    assert_eq!(drift_rules(&repo, &moved(20), ""), ["shift"]);
    repo.run("drift b.pmtiles").says("most by 12 m or less");
    repo.write("corpus/a/drift.toml", repo.json("drift b.pmtiles")["findings"][0]["accept"].as_str().unwrap());
    assert!(passes(&repo, &moved(20)) && !passes(&repo, &moved(300)));
}

#[test]
fn the_largest_towns_may_not_vanish_together_and_a_typo_may_be_fixed() {
    let people = |n: i32| V::Int(if n < 25 { 900_000 } else { 1000 + i64::from(n) });
    let towns = |kept: std::ops::Range<i32>| Set::of("3/4/2", land(kept.map(|n| spot(n).with("people", people(n)))));
    let repo = Repo::blessed(&towns(0..2500));
    assert_eq!(drift_rules(&repo, &towns(25..2500), ""), ["number"]);
    assert!(passes(&repo, &towns(0..2475)));
    assert!(passes(&Repo::blessed(&towns(24..2500)), &towns(25..2500)));
}

#[test]
fn rows_that_are_appended_twice_fail_and_as_many_new_ones_pass() {
    let repo = Repo::blessed(&one_tile(2000, spot));
    assert_eq!(drift_rules(&repo, &one_tile(2500, |n| spot(n % 2000)), ""), ["amount"]);
    repo.run("drift b.pmtiles").says("sampled features now have an exact copy");
    assert!(passes(&repo, &one_tile(2500, spot)));
}

#[test]
fn features_that_are_thrown_far_away_fail_and_a_second_town_passes() {
    let built = |at_home: i32, away: i32| {
        let lines = |count: i32| tile([layer("roads", (0..count).map(|n| line(&[[0, n], [99, n]])))]);
        let home = Set::of("14/8000/6000", lines(at_home));
        if away > 0 { home.put("14/10000/8100", lines(away)) } else { home }
    };
    let repo = Repo::blessed(&built(500, 0));
    assert_eq!(drift_rules(&repo, &built(470, 30), ""), ["pile-up"]);
    assert!(passes(&repo, &built(500, 30)));
}

#[test]
fn bounds_that_follow_the_data_may_shut_out_a_tile_that_holds_only_a_buffer() {
    let built = |x_in_next_tile: i32| {
        Set::of("3/4/2", land([points(&[[4090, 99]])])).put("3/5/2", land([points(&[[x_in_next_tile, 99]])]))
    };
    let repo = Repo::blessed(&built(-6));
    for (x, code) in [(-6, 0), (99, 2)] {
        let mut bytes = built(x).pmtiles();
        bytes[102..118].copy_from_slice(&[10, 50, 44, 60].map(|edge: i32| (edge * 10_000_000).to_le_bytes()).concat());
        repo.write("b.pmtiles", bytes).run("drift b.pmtiles").exits(code);
    }
}

#[test]
fn points_that_pile_up_on_a_spot_or_in_an_empty_region_fail() {
    let repo = Repo::blessed(&one_tile(3000, spot));
    let elsewhere = |shapes: Vec<Shape>| one_tile(3000, spot).put("3/4/4", tile([layer("poi", shapes)]));
    assert_eq!(drift_rules(&repo, &elsewhere(vec![points(&[[0, 0]]); 30]), ""), ["pile-up"]);
    repo.run("drift b.pmtiles").says(": 1 finding").says("30 points now lie on one spot; see 3/4/4");
    assert_eq!(drift_rules(&repo, &elsewhere((0..143).map(spot).collect()), ""), ["pile-up"]);
    assert_eq!(drift_rules(&repo, &one_tile(3000, |n| spot(n.max(30))), ""), ["pile-up"]);
    assert!(passes(&repo, &elsewhere((0..30).map(spot).collect())));
    assert!(passes(&repo, &one_tile(3143, spot)));
}

/// Four gauges in each of 32 by 32 tiles. `lacks` says by its column and its number whether one lacks its flow.
fn gauges(lacks: impl Fn(u32, i32) -> bool) -> Set {
    let mut set = Set::of("5/0/0", Vec::new());
    for each in id("5/0/0")..id("6/0/0") {
        let gauge = |n: i32| {
            let gauge = spot(n).with("river", "Aa").with("kind", ["weir", "bridge"][n as usize % 2]);
            if lacks(coord(each).x(), n) { gauge } else { gauge.with("flow", V::Int(scattered(n, 5).into())) }
        };
        set.runs.insert(each, (1, tile([layer("gauges", (0..4).map(|n| gauge(4 * each as i32 + n)))])));
    }
    set
}

#[test]
fn a_key_that_is_lost_in_one_part_of_the_map_fails_and_the_same_number_of_scattered_gaps_passes() {
    let repo = Repo::blessed(&gauges(|_, n| n % 50 == 0));
    assert_eq!(drift_rules(&repo, &gauges(|x, n| n % 50 == 0 || (3..7).contains(&x)), ""), ["region"]);
    let report = repo.json("drift b.pmtiles");
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(finding["key"], "flow");
    assert!((-147.0..-90.0).contains(&finding["region"]["bbox"][0].as_f64().unwrap()), "{finding}");
    assert!(passes(&repo, &gauges(|_, n| n % 50 == 0 || scattered(n, 6) % 8 == 0)));
}

#[test]
fn garbling_fails_even_if_few_strings_are_not_ascii() {
    let built = |word: &str| {
        one_tile(3000, |n| named(n).with("city", format!("{}{n}", if n < 30 { word } else { "" }).as_str()))
    };
    let repo = Repo::blessed(&built("Zürich"));
    assert_eq!(drift_rules(&repo, &built("ZÃ¼rich"), ""), ["names"]);
    assert!(passes(&repo, &built("São Paulo")));
}

#[test]
fn a_lost_attribution_fails_and_a_reworded_one_passes() {
    let credited = |text: &str| one_tile(9, spot).meta("attribution", text.into());
    let repo = Repo::blessed(&credited("<a href='https://example.com'>© Survey</a>"));
    for lost in [one_tile(9, spot), credited(" "), credited("<a href='https://example.com'></a>")] {
        assert_eq!(drift_rules(&repo, &lost, ""), ["attribution"]);
        repo.run("bless --rotate --if-no-drift b.pmtiles")
            .exits(1)
            .says("metadata: the attribution \"© Survey\" is gone");
    }
    assert!(passes(&repo, &credited("© Survey, 2027")));

    let judge = |set: &Set, body: &str| {
        repo.sh("git checkout -qB change main")
            .rotate(set, &format!("Change\n\n{body}"))
            .run("ci a.pmtiles --base main --gates check")
    };
    judge(&one_tile(9, spot), "").exits(1).says("Tilegate-Allow: attribution");
    judge(&one_tile(9, spot), "Tilegate-Allow: attribution").exits(0);
    judge(&credited("© Survey, 2027"), "").exits(0);
}

#[test]
fn calibrate_tries_the_rules_for_overlays_with_their_twins() {
    let mut set = Set { zooms: [3, 4], ..one_tile(9, named) }.meta("attribution", "© Survey".into());
    for (index, each) in (id("4/8/4")..).take(6).enumerate() {
        let shops = (0..150).map(|n| 150 * index as i32 + n).map(|n| shop(n, [n; 3]));
        set.runs.insert(each, (1, tile([layer("poi", shops)])));
    }
    let report = Repo::without_git().archive("a", &set).json("calibrate a.pmtiles");
    for op in ["invented-label", "reshuffled-values", "shifted-layer", "pile-up", "regional-key", "lost-attribution"] {
        for (name, reaction) in [(op.to_owned(), "fired"), (format!("twin of {op}"), "cleared")] {
            let mut trials = report["trials"].as_array().unwrap().iter();
            let trial = trials.find(|it| it["op"] == name && it["gate"].as_str().unwrap().starts_with("drift"));
            assert_eq!(trial.map(|it| &it["found"]), Some(&json!(reaction)), "{name}");
        }
    }
}
