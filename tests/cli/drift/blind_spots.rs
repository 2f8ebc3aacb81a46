//! Damage that hides behind a limit of the census, a budget or a scope. Each has a harmless twin.

use crate::kit::*;

/// One tile with 3,000 points in the layer `poi`.
fn points_with(attributes: impl Fn(i32, Shape) -> Shape) -> Set {
    Set::of("3/4/2", tile([layer("poi", (0..3000).map(|n| attributes(n, points(&[[n, 7]]))))]))
}

fn class_of(n: i32) -> &'static str {
    ["shop", "cafe", "bank"][n as usize % 3]
}

#[test]
fn a_key_or_a_value_that_is_lost_in_part_or_scrambled_fails_drift_and_breaks_the_style() {
    let shops = json!({"id": "dots", "type": "circle", "source": "s", "source-layer": "poi", "filter": ["==", "class", "shop"]});
    let style = json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": [shops]});
    let repo = Repo::new();
    repo.write("corpus/a/map-style.json", style.to_string());
    repo.archive("a", &points_with(|n, point| point.with("class", class_of(n)))).run("bless a.pmtiles").exits(0);
    let kept_on =
        |every: i32| points_with(|n, point| if n % 100 < every { point.with("class", class_of(n)) } else { point });
    let moved = |percent: i32| {
        points_with(|n, point| point.with("class", if n % 3 == 0 && n % 100 < percent { "cafe" } else { class_of(n) }))
    };
    let scrambled = points_with(|n, point| point.with("class", format!("way/{n}").as_str()));
    for (damaged, rule) in [(scrambled, "value-lost"), (kept_on(4), "key-share"), (moved(90), "value-share")] {
        assert_eq!(drift_rules(&repo, &damaged, "--allow style-broken"), [rule]);
        assert_eq!(drift_rules(&repo, &damaged, &format!("--allow {rule}")), ["style-broken"]);
        repo.run("bless --rotate --if-no-drift b.pmtiles").exits(1);
    }
    for twin in [kept_on(95), moved(10)] {
        assert!(drift_rules(&repo, &twin, "").is_empty());
    }
}

#[test]
fn ids_that_all_become_one_value_fail_and_new_ids_pass() {
    let repo = Repo::blessed(&points_with(|n, point| point.with("ref", format!("a{n}").as_str())));
    assert_eq!(drift_rules(&repo, &points_with(|_, point| point.with("ref", "NULL")), ""), ["value-lost"]);
    assert!(drift_rules(&repo, &points_with(|n, point| point.with("ref", format!("b{n}").as_str())), "").is_empty());
}

#[test]
fn a_key_cannot_vanish_behind_many_keys_or_a_long_one() {
    let long_key = "k".repeat(300);
    let languages = |n: i32| format!("name:{}", n % 520);
    let short_keys = |n: i32| format!("k{}", n % 520);
    let crowds: [&dyn Fn(i32) -> String; 3] = [&languages, &short_keys, &|_| long_key.clone()];
    for crowd in crowds {
        let built = |has_population: bool, word: &str| {
            points_with(|n, point| {
                let point = point.with(&crowd(n), word);
                if has_population { point.with("population", V::Int(n.into())) } else { point }
            })
        };
        let repo = Repo::blessed(&built(true, "a"));
        assert_eq!(drift_rules(&repo, &built(false, "a"), ""), ["key-lost"]);
        repo.archive("b", &built(true, "b")).run("drift b.pmtiles").exits(0).says("not checked: poi z3: some keys");
    }
}

#[test]
fn features_that_are_still_counted_but_no_longer_drawn_fail() {
    let shops = |edit: fn(Shape) -> Shape| layer("poi", (0..99).map(|n| edit(points(&[[n, 7]]).with("class", "shop"))));
    let usual = || shops(|point| point);
    let repo = Repo::blessed(&Set::of("3/4/2", tile([usual()])));
    for (layers, words) in [
        (vec![shops(|point| Shape { kind: Some(0), ..point })], "99 -> 0 points"),
        (vec![shops(|point| Shape { geometry: Vec::new(), ..point })], "100% fewer vertices"),
        (vec![Layer { extent: Some(65536), ..usual() }], "extent 4096 -> 65536"),
        (vec![shops(|point| point.with("class", "bank"))], "repeat a key"),
        (vec![usual(), layer("poi", [points(&[[1, 1]])])], "repeat a layer's name"),
    ] {
        repo.archive("b", &Set::of("3/4/2", tile(layers))).run("drift b.pmtiles").exits(1).says(words);
    }
    assert!(drift_rules(&repo, &Set::of("3/4/2", tile([shops(|point| point.with("new", "key"))])), "").is_empty());
}

#[test]
fn one_stray_string_in_the_baseline_does_not_excuse_a_change_of_type() {
    let built = |strings: i32| {
        points_with(|n, point| point.with("rank", if n < strings { V::Text(n.to_string()) } else { V::Int(n.into()) }))
    };
    let repo = Repo::blessed(&built(1));
    assert_eq!(drift_rules(&repo, &built(3000), ""), ["type-changed"]);
    assert_eq!(drift_rules(&repo, &built(1200), "--allow number"), ["type-changed"]);
    assert!(drift_rules(&repo, &built(30), "").is_empty());
}

/// One point in each tile of zooms 0 to 3, and of the western half of zoom 4.
fn pyramid() -> Set {
    let mut set = Set { zooms: [0, 5], ..Set::of("0/0/0", Vec::new()) };
    let ids = (0..id("5/0/0")).filter(|&each| coord(each).z() < 4 || coord(each).x() < 8);
    set.runs = ids.map(|each| (each, (1, land([points(&[[1, 1]])])))).collect();
    set
}

#[test]
fn lost_zooms_and_holes_fail_and_a_tile_lost_at_the_edge_passes() {
    let repo = Repo::blessed(&pyramid());
    let mut shallow_zooms_gone = pyramid();
    shallow_zooms_gone.runs.retain(|&each, _| each >= id("2/0/0"));
    for (damaged, words) in [
        (shallow_zooms_gone, "* z0-1: gone or empty: 5 of 5 tiles"),
        (pyramid().without("3/3/0"), "with tiles under or around them: 1 of 64 tiles"),
        (pyramid().put("3/3/0", Vec::new()), "3/3/0"),
        (pyramid().without("4/3/3").without("4/3/4"), "2 of 128 tiles"),
    ] {
        assert_eq!(drift_rules(&repo, &damaged, ""), ["tile-lost"]);
        repo.run("drift b.pmtiles").says(words);
    }
    assert!(drift_rules(&repo, &pyramid().without("4/7/3"), "").is_empty());
    repo.write("corpus/a/drift.toml", "[[known]]\nrule = 'tile-lost'\nzooms = 3");
    assert!(drift_rules(&repo, &pyramid().without("3/3/0"), "").is_empty());

    repo.run("bless --rotate a.pmtiles --mode buckets --bucket-zoom 1").exits(0);
    repo.archive("b", &pyramid().without("4/3/3")).run("drift b.pmtiles").exits(0).says("1 lost tile left a hole");
}

#[test]
fn a_small_layer_that_is_gone_from_every_zoom_fails() {
    let with_capital = |address: &str| {
        pyramid().put(address, tile(["land", "capitals"].map(|name| layer(name, (1..4).map(|n| points(&[[n, 1]]))))))
    };
    let repo = Repo::blessed(&with_capital("2/1/1"));
    assert_eq!(drift_rules(&repo, &pyramid(), ""), ["layer-lost"]);
    assert!(drift_rules(&repo, &with_capital("3/1/1"), "").is_empty());
}

#[test]
fn a_stray_deeper_tile_does_not_switch_regions_off() {
    let lakes = |side_at_home: i32| {
        let lake = |side: i32| land([polygon(&[square(0, 0, side)])]);
        let mut set = Set { zooms: [3, 4], ..Set::of("3/0/0", Vec::new()) };
        set.runs = (id("3/0/0")..id("4/0/0")).map(|each| (each, (1, lake(3000)))).collect();
        set.put("3/4/2", lake(side_at_home))
    };
    let stray = |set: Set| set.put("4/0/0", land([points(&[[1, 1]])]));
    let repo = Repo::blessed(&lakes(3000));
    assert_eq!(drift_rules(&repo, &stray(lakes(100)), ""), ["region"]);
    repo.run("bless --rotate --if-no-drift b.pmtiles").exits(1);
    assert!(drift_rules(&repo, &stray(lakes(3000)), "").is_empty());
    repo.rotate(&stray(lakes(3000)), "stray").archive("b", &stray(lakes(100)));
    repo.run("drift b.pmtiles").exits(1).says("region: land z3");
}

#[test]
fn a_key_scope_does_not_accept_a_paint_order_that_hides_behind_its_key() {
    let road = |(n, level): (i32, i64)| line(&[[0, n], [9, n]]).with("level", V::Int(level)).with("ref", "a");
    let roads = |levels: [(i32, i64); 2]| tile([layer("roads", levels.map(road))]);
    let built = |first, second| Set::of("3/4/2", roads(first)).put("3/4/3", roads(second));
    let usual = [(1, 0), (2, 1)];
    let repo = Repo::new();
    repo.write("corpus/a/policy.toml", "ordered_by = { roads = ['level'] }");
    repo.archive("a", &built(usual, usual)).run("bless a.pmtiles").exits(0);
    repo.archive("b", &built([(1, 0), (2, 5)], [(2, 1), (1, 0)]));
    repo.run("check b.pmtiles").exits(1).says("the paint order may have changed");
    repo.run("check b.pmtiles --expect roads.level").exits(1).says("the paint order may have changed");
    repo.run("check b.pmtiles --expect roads").exits(0);
    let other_refs = tile([layer("roads", usual.map(road).map(|road| road.with("new", "b")))]);
    repo.archive("b", &built(usual, usual).put("3/4/3", other_refs)).run("check b.pmtiles --expect roads.new").exits(0);
}

#[test]
fn a_geometry_scope_does_not_accept_points_that_trade_names() {
    let pair = |names: [&str; 2], x: i32| {
        tile([layer("poi", [points(&[[x, 1]]).with("name", names[0]), points(&[[9, 9]]).with("name", names[1])])])
    };
    let built = |names| Set { zooms: [3, 4], ..Set::of("3/4/2", pair(names, 1)) };
    let repo = Repo::blessed(&built(["A", "B"]).put("4/8/4", pair(["A", "B"], 1)));
    repo.archive("b", &built(["B", "A"]).put("4/8/4", pair(["A", "B"], 2)));
    repo.run("check b.pmtiles --expect poi:geometry").exits(1).says("not expected:\n  poi z3  name");
    repo.archive("b", &built(["A", "B"]).put("4/8/4", pair(["A", "B"], 2)));
    repo.run("check b.pmtiles --expect poi:geometry").exits(0);
}

#[test]
fn no_scope_accepts_a_contract_that_hides_tiles() {
    let built = |value: &str| Set { zooms: [2, 3], ..Set::of("3/4/2", land([points(&[[1, 1]]).with("k", value)])) };
    let repo = Repo::blessed(&built("old"));
    let with_bounds = |degrees: [i32; 4]| {
        let mut bytes = built("new").pmtiles();
        bytes[102..118].copy_from_slice(&degrees.map(|edge| (edge * 10_000_000).to_le_bytes()).concat());
        bytes
    };
    let lower_max_zoom = Set { zooms: [2, 2], ..built("new") }.pmtiles();
    for (hiding, field) in [(with_bounds([0; 4]), "archive.bounds"), (lower_max_zoom, "archive.max_zoom")] {
        repo.write("b.pmtiles", hiding).run("check b.pmtiles").exits(2).says(field);
        repo.run("bless --rotate b.pmtiles --expect land.k --dataset a")
            .exits(2)
            .says("exclude tile 3/4/2")
            .says(field);
        repo.run("bless --rotate b.pmtiles --dataset a").exits(0).says(field).omits("for information only");
        repo.run("diff HEAD").exits(1).says(field).omits("for information only");
        repo.run("diff HEAD --expect land.k").exits(2).says("exclude tile 3/4/2");
        repo.git("checkout -q .").exits(0);
    }
    repo.write("b.pmtiles", with_bounds([0, 0, 90, 80])).run("bless --rotate b.pmtiles --expect land.k").exits(0);
    repo.run("diff HEAD --expect land.k").exits(0).says("for information only");
}

#[test]
fn a_flag_that_another_replaces_is_not_called_renamed() {
    let built = |key: &str, values: i32| points_with(|n, point| point.with(key, V::Int((n % values).into())));
    let repo = Repo::blessed(&built("ramp", 1));
    repo.archive("b", &built("layer", 1))
        .run("check b.pmtiles")
        .says("ramp is gone")
        .says("layer is new")
        .omits("renamed");
    repo.rotate(&built("ramp", 2), "two values").archive("b", &built("layer", 2));
    repo.run("check b.pmtiles").says("ramp renamed to layer");
}
