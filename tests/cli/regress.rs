//! The classes of `regress`, its tolerance, its filters and its examples.

use crate::kit::*;

fn compared(old: Vec<u8>, new: Vec<u8>, flags: &str) -> Json {
    let repo = Repo::without_git();
    repo.archive("old", &Set::of("3/4/2", old))
        .archive("new", &Set::of("3/4/2", new))
        .json(&format!("regress new.pmtiles --against old.pmtiles {flags}"))
}

fn dot(x: i32) -> Shape {
    points(&[[x, 0]])
}

#[test]
fn each_difference_falls_in_its_class() {
    for (old, new, expected) in [
        (land([]), tile([layer("land", []), layer("ocean", [dot(1)])]), "layers_added 1"),
        (land([dot(1)]), tile([]), "layers_removed 1"),
        (land([dot(1)]), tile([Layer { extent: Some(9), ..layer("land", [dot(1)]) }]), "layers_changed 1"),
        (land([dot(1)]), land([dot(1), dot(1)]), "features_added 1"),
        (land([dot(1).id(1)]), land([dot(1).id(2)]), "features_added 1, features_removed 1"),
        (
            land([dot(1).with("k", "a"), dot(2).with("k", "b")]),
            land([dot(2).with("k", "c"), dot(1).with("k", "d")]),
            "attributes_changed 2",
        ),
        (land([dot(1).id(1).with("k", "a")]), land([dot(9).id(1)]), "attributes_changed 1, structural_moved 1"),
        (land([dot(1).id(1), dot(50).id(1)]), land([dot(51).id(1), dot(2).id(1)]), "tolerance_moved 2"),
        (land([dot(1).with("k", "a")]), land([dot(2).with("k", "b")]), "features_added 1, features_removed 1"),
        (
            land([dot(1).with("k", V::Int(1))]),
            land([dot(2).with("k", V::Uint(1))]),
            "attributes_changed 1, tolerance_moved 1",
        ),
    ] {
        assert_eq!(regress_classes(&compared(old, new, "--tol 1")), expected);
    }
}

#[test]
fn a_nudge_passes_only_with_a_tolerance_and_a_budget() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small()).run("mutate a.pmtiles -o b.pmtiles --op nudge-geometry --tile 3/4/2").exits(0);
    for (flags, code) in [("", 1), ("--tol 1", 1), ("--max-moved 1", 1), ("--tol 1 --max-moved 1", 0)] {
        repo.run(&format!("regress b.pmtiles --against a.pmtiles {flags}")).exits(code);
    }
}

#[test]
fn no_tolerance_covers_a_change_of_structure() {
    let a = [0, 0];
    let b = [10, 0];
    let c = [20, 0];
    let d = [30, 0];
    for (old, new) in [
        (line(&[a, b, [10, 9]]), line(&[[10, 9], b, a])),
        (line(&[a, b]), line(&[[10, 1], [0, 1]])),
        (line(&[a, b, [10, 9], a]), line(&[a, [10, 9], b, a])),
        (line(&[a, b, c, d]), line(&[a, c, b, d])),
        (line(&[a, b, c]), shape(2, &[vec![a, b], vec![b, c]])),
        (line(&[a, b, [10, 9], a]), polygon(&[vec![a, b, [10, 9]]])),
        (polygon(&[square(0, 0, 9)]), polygon(&[hole(0, 0, 9)])),
        (polygon(&[square(0, 0, 99), hole(9, 9, 9)]), polygon(&[square(0, 0, 99), square(9, 9, 9)])),
        (polygon(&[square(0, 0, 99), hole(1, 1, 1)]), polygon(&[square(0, 0, 99)])),
        (points(&[a]), points(&[a, a])),
    ] {
        for tolerance in [0, 1, 5000] {
            let report = compared(
                land([old.clone().id(1)]),
                land([new.clone().id(1)]),
                &format!("--tol {tolerance} --max-moved 9"),
            );
            assert_eq!(regress_classes(&report), "structural_moved 1", "{old:?} at {tolerance}");
            assert_eq!(report["exit_code"], 1);
        }
    }
}

#[test]
fn displacement_is_measured_to_segments_and_rounded_up() {
    for (old, new, displacement) in [
        (line(&[[0, 0], [7, 3], [70, 30]]), line(&[[0, 0], [70, 30]]), 0),
        (line(&[[0, 0], [50, 3], [99, 0]]), line(&[[0, 0], [99, 0]]), 3),
        (dot(0), points(&[[1, 1]]), 2),
        (polygon(&[square(0, 0, 9), square(50, 0, 9)]), polygon(&[square(51, 0, 9), square(1, 0, 9)]), 1),
    ] {
        let report = compared(land([old]), land([new]), &format!("--tol {displacement} --max-moved 1"));
        assert_eq!(report["layers"][0]["displacement"]["max"], displacement);
        assert_eq!(report["exit_code"], 0);
    }
}

#[test]
fn counts_are_per_addressed_tile_and_a_repeated_pair_is_drawn_once() {
    let road = |surface: &str, lanes: i64| land([dot(1).with("surface", surface), dot(lanes as i32 * 100)]);
    let repo = Repo::without_git();
    repo.archive("a", &Set::small().run("3/0/0", 16, road("paved", 1)).put("0/0/0", road("mud", 1)));
    repo.archive(
        "b",
        &Set::small().run("3/0/0", 16, road("asphalt", 1)).put("0/0/0", road("dirt", 2)).without("1/0/0"),
    );
    repo.run("regress b.pmtiles --against a.pmtiles --overlay all")
        .exits(1)
        .says("land.surface: 17 features, most often \"paved\" -> \"asphalt\"");
    assert_eq!(repo.files("all").len(), 3);
    repo.run("regress b.pmtiles --against a.pmtiles --overlay one --overlay-max 1").exits(1);
    assert_eq!(repo.files("one").into_keys().collect::<Vec<_>>(), ["one/z0-x0-y0.svg"]);
    let overlay = repo.read("one/z0-x0-y0.svg");
    assert!(
        roxmltree::Document::parse(&overlay).is_ok()
            && overlay.contains("land - surface: &quot;mud&quot; -&gt; &quot;dirt&quot;")
            && overlay.contains("class=\"marker\"")
    );
}

#[test]
fn it_can_be_narrowed_and_says_so() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small()).run("mutate a.pmtiles -o b.pmtiles --op duplicate-line").exits(0).says("3/4/2");
    for (hit, miss) in [
        ("--tile 3/4/2", "--tile 3/0/0"),
        ("--zoom 3", "--zoom 0-2"),
        ("--layer boundaries", "--layer land"),
        ("--bbox 5,45,6,46", "--bbox -179,70,-170,80"),
        ("--at 5,45 --zoom 3", "--at -179,80 --zoom 3"),
    ] {
        repo.run(&format!("regress b.pmtiles --against a.pmtiles {hit}")).exits(1).says("narrowed to");
        repo.run(&format!("regress b.pmtiles --against a.pmtiles {miss}")).exits(0).says("narrowed to");
    }
    repo.run("regress b.pmtiles --against a.pmtiles --zoom 9").exits(2).says("neither archive has a tile");
}

#[test]
fn a_slip_in_a_layers_name_is_refused_and_not_passed() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small());
    for command in ["regress a.pmtiles --against a.pmtiles", "verify a.pmtiles"] {
        repo.run(&format!("{command} --layer boundaries")).exits(0);
        repo.run(&format!("{command} --layer land,boundary")).exits(2).says("\"boundary\"");
    }
}

#[test]
fn a_nearly_closed_line_whose_end_passes_its_start_is_not_reversed() {
    let ending = |y: i32| land([line(&[[0, 0], [500, 0], [500, 500], [0, 500], [0, y]])]);
    assert_eq!(regress_classes(&compared(ending(1), ending(-1), "--tol 2")), "tolerance_moved 1");
}

#[test]
fn moving_one_of_two_equal_features_is_no_reordering() {
    let repo = Repo::without_git();
    let starting_at = |first: i32| Set::of("3/4/2", land([dot(first), dot(50), dot(0)]));
    repo.archive("a", &starting_at(0)).archive("b", &starting_at(1)).write("p.toml", "ordered_layers = ['*']");
    repo.run("regress b.pmtiles --against a.pmtiles --policy p.toml --tol 1 --max-moved 1").exits(0);
}

#[test]
fn a_layer_that_exists_only_outside_the_box_is_refused() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small());
    let over_the_sea = "regress a.pmtiles --against a.pmtiles --zoom 3 --bbox -179,70,-170,80";
    repo.run(&format!("{over_the_sea} --layer boundaries")).exits(2).says("\"boundaries\"");
    repo.run(&format!("{over_the_sea} --layer ocean")).exits(0);
}

#[test]
fn two_archives_with_no_tiles_do_not_pass() {
    let repo = Repo::without_git();
    Set::of("0/0/0", town()).mbtiles(&repo, "empty.mbtiles", "DELETE FROM tiles");
    repo.run("regress empty.mbtiles --against empty.mbtiles").exits(2).says("neither archive has a tile");
}

#[test]
fn a_box_lists_and_counts_the_runs_that_it_cuts() {
    let repo = Repo::without_git();
    for (stem, number) in [("a", 1), ("b", 2)] {
        repo.archive(stem, &Set::of("5/0/0", vec![]).run("5/0/0", 1024, numbered(number)));
    }
    let in_box =
        |limit: u8| repo.json(&format!("regress b.pmtiles --against a.pmtiles --bbox 1,1,60,50 --limit {limit}"));
    let whole = in_box(0);
    let runs = whole["changes"].as_array().unwrap();
    assert_eq!(runs.iter().map(|run| run["length"].as_u64().unwrap()).sum::<u64>(), 36);
    assert_eq!(whole["totals"]["attributes_changed"], 36);
    let cut = in_box(2);
    assert_eq!(cut["changes"], json!(runs[..2]));
    assert_eq!(cut["changes_left_out"], runs.len() - 2);
}

/// The `change` of each example.
fn examples(report: &Json) -> Vec<&str> {
    report["examples"].as_array().unwrap().iter().map(|example| example["change"].as_str().unwrap()).collect()
}

#[test]
fn each_kind_of_difference_has_words_of_its_own() {
    let a = [0, 0];
    let b = [10, 0];
    let c = [10, 9];
    let tagged = |key: &str, value: V| dot(1).with(key, value);
    let long = |end: &str| tagged("k", V::Text("x".repeat(200) + end));
    let ending = |end: &str| format!("\"…{}{end}\"", "x".repeat(20));
    for (old, new, words) in [
        (tagged("k", V::Int(1)), tagged("k", "1".into()), r#"k: 1 -> "1", in point"#),
        (tagged("k", V::Int(1)), tagged("k", V::Uint(1)), "k: 1 (int) -> 1 (uint)"),
        (tagged("k", "(none)".into()), dot(1), r#"k: "(none)" -> (none)"#),
        (tagged("k", "दिल्ली".into()), tagged("k", "a\"b".into()), r#"k: "दिल्ली" -> "a\"b""#),
        (tagged("k", "v".into()), tagged("j", "v".into()), "k replaced by j, with its value"),
        (tagged("k", "v".into()), tagged("j", "w".into()), r#"k: "v" -> (none)"#),
        (long("a"), long("b"), &format!("k: {} -> {}", ending("a"), ending("b"))),
        (line(&[a, b, c]), line(&[c, b, a]), "direction reversed: line"),
        (polygon(&[vec![a, b, c]]), polygon(&[vec![a, c, b]]), "winding reversed"),
        (polygon(&[vec![a, b, c]]), polygon(&[vec![b, c, a]]), "same segments, with another start"),
        (line(&[a, [5, 0], b]), line(&[a, b]), "same outline, 3 -> 2 vertices"),
        (line(&[a, b, c, a]), polygon(&[vec![a, b, c]]), "line became polygon"),
        (line(&[a, b]), line(&[a, c]), "moved by 9 units: line"),
    ] {
        let report = compared(land([old.id(1)]), land([new.id(1)]), "");
        assert!(examples(&report)[0].starts_with(words), "{words}: {:?}", examples(&report));
    }
}

#[test]
fn json_gives_the_commonest_values_unquoted() {
    let report = compared(land([dot(1).with("k", "a")]), land([dot(1).with("k", "b")]), "");
    assert_eq!(report["attributes"], json!([{"layer": "land", "key": "k", "features": 1, "old": "a", "new": "b"}]));
}

#[test]
fn a_feature_is_named_by_the_attributes_that_set_it_apart() {
    let poi = |x: i32, subclass: &str, brand: &str| {
        let shared = dot(x).with("access", "yes").with("badge", "none").with("class", "shop");
        shared.with("name:de", "Laden").with("name", "Shop").with("subclass", subclass).with("wares", brand)
    };
    let report =
        compared(land([poi(1, "bakery", "bread"), poi(2, "pharmacy", "pills")]), land([poi(1, "bakery", "bread")]), "");
    assert_eq!(
        examples(&report),
        [r#"removed: point at 2,0 (name="Shop", subclass="pharmacy", wares="pills", +4 more)"#]
    );
}

#[test]
fn many_small_moves_push_a_renamed_hospital_out_of_neither_the_examples_nor_the_page() {
    let repo = Repo::without_git();
    for (stem, shift, name) in [("a", 0, "St Mary"), ("b", 1, "St Anne")] {
        let houses = |row: i32| (0..120).map(move |n| points(&[[n * 9 + shift, row]]).id(n as u64));
        let mut set = Set::of("6/63/0", land([dot(1).with("kind", "hospital").with("name", name)]));
        set.runs.extend((0..60).map(|row| (id("6/0/0") + row as u64, (1, land(houses(row))))));
        repo.archive(stem, &set);
    }
    repo.run("regress b.pmtiles --against a.pmtiles --max-examples 2 --html page.html")
        .exits(1)
        .says("6/63/0 land - name:");
    assert!(repo.read("page.html").contains("Tile 6/63/0"));
}

#[test]
fn a_cut_list_has_as_many_added_features_as_removed_ones() {
    let from_id = |first: u64| land((0..50).map(|n| dot(n as i32).id(first + n)));
    let report = compared(from_id(0), from_id(100), "");
    assert_eq!(examples(&report).iter().filter(|change| change.starts_with("added")).count(), 5);
}

#[test]
fn coinciding_features_whose_numbers_change_type_show_nothing_else() {
    let both = |first: V, second: V| land([dot(1).with("n", first), dot(1).with("n", second)]);
    let report = compared(both(V::Uint(1), V::Sint(-2)), both(V::Int(1), V::Int(-2)), "");
    assert_eq!(report["hints"], json!([{"policy": "numbers_by_value = true", "tiles": 1}]));
}

#[test]
fn review_refuses_what_it_cannot_serve_before_it_listens() {
    let repo = Repo::without_git();
    let layers = json!([{"id": "l", "type": "fill", "source": "s", "source-layer": "x"}]);
    let foreign = json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": layers});
    repo.archive("a", &Set::small()).write("foreign.json", foreign.to_string());
    for (flags, cause) in [
        ("", "no old archive"),
        ("--against b.pmtiles", "b.pmtiles: no such file"),
        ("--against a.pmtiles --maplibre .", "npm install maplibre-gl@"),
        ("--against a.pmtiles --map-style foreign.json", "none of this style's source layers"),
    ] {
        repo.run(&format!("review a.pmtiles {flags}")).exits(2).says(cause);
    }
}

#[test]
fn overlays_never_replace_a_baselines_pictures() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small()).archive("b", &Set::small().put("3/4/2", numbered(1)));
    repo.run("pin 3/4/2 --dataset a").exits(0);
    repo.run("bless a.pmtiles").exits(0);
    let before = repo.baseline();
    repo.run("regress b.pmtiles --against a.pmtiles --overlay corpus/a/tiles").exits(2);
    assert!(repo.baseline() == before);
}

#[test]
fn json_lists_every_group_with_losses_first() {
    let repo = Repo::without_git();
    let shop = |id: u64, x: i32| points(&[[x, 1]]).id(id).with("kind", "shop");
    repo.archive("a", &Set::of("3/4/2", land([shop(1, 10), shop(2, 20), shop(3, 30)])));
    repo.archive("b", &Set::of("3/4/2", land([shop(1, 11), shop(2, 21)])));
    let groups = json!([
        {"layer": "land", "class": "features_removed", "change": "kind = \"shop\" removed", "count": 1},
        {"layer": "land", "class": "structural_moved", "change": "geometry changed", "count": 2},
    ]);
    assert_eq!(repo.json("regress b.pmtiles --against a.pmtiles --limit 1")["groups"], groups);
    assert_eq!(repo.json("regress a.pmtiles --against a.pmtiles")["groups"], json!([]));
}
