//! The classes of `regress`, its tolerance, and its aim.

use crate::kit::*;

fn compared(old: Vec<u8>, new: Vec<u8>, flags: &str) -> Json {
    let repo = Repo::without_git();
    repo.archive("old", &Set::of("3/4/2", old))
        .archive("new", &Set::of("3/4/2", new))
        .json(&format!("regress new.pmtiles --against old.pmtiles {flags}"))
}

/// The classes that are not zero.
fn classes(report: &Json) -> String {
    let counted = report["totals"].as_object().unwrap().iter().filter(|(_, count)| **count != 0);
    counted.map(|(class, count)| format!("{class} {count}")).collect::<Vec<_>>().join(", ")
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
    ] {
        assert_eq!(classes(&compared(old, new, "--tol 1")), expected);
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
fn no_tolerance_covers_a_change_of_course() {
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
            assert_eq!(
                (classes(&report).as_str(), &report["exit_code"]),
                ("structural_moved 1", &json!(1)),
                "{old:?} at {tolerance}"
            );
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
        assert_eq!(
            (&report["layers"][0]["displacement"]["max"], &report["exit_code"]),
            (&json!(displacement), &json!(0))
        );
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
fn it_can_be_aimed_and_says_so() {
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
    assert_eq!(classes(&compared(ending(1), ending(-1), "--tol 2")), "tolerance_moved 1");
}

#[test]
fn moving_one_of_two_equal_features_is_no_reordering() {
    let repo = Repo::without_git();
    let [old, new] = [0, 1].map(|first| Set::of("3/4/2", land([dot(first), dot(50), dot(0)])));
    repo.archive("a", &old).archive("b", &new).write("p.toml", "ordered_layers = ['*']");
    repo.run("regress b.pmtiles --against a.pmtiles --policy p.toml --tol 1 --max-moved 1").exits(0);
}
