//! The impact of a change, and its losses.

use crate::kit::*;

fn lake() -> Layer {
    layer("water", [polygon(&[square(0, 0, 900)])])
}

/// 100 roads of two classes, one ferry, and one lake in a tile of its own.
fn map(edit: impl Fn(i32, Shape) -> Option<Shape>) -> Set {
    let road = |n: i32| {
        let class = if n == 100 { "ferry" } else { ["minor", "major"][n as usize % 2] };
        edit(n, line(&[[0, 9 * n], [2000, 9 * n]]).with("class", class).with("lanes", V::Int(2)))
    };
    Set::of("3/4/2", tile([layer("roads", (0..=100).filter_map(road)), lake()])).put("3/4/3", tile([lake()]))
}

fn usual() -> Set {
    map(|_, road| Some(road))
}

fn without_lanes(mut road: Shape) -> Shape {
    road.attributes.pop();
    road
}

fn shortened(road: Shape, n: i32, length: i32) -> Shape {
    Shape { geometry: line(&[[0, 9 * n], [length, 9 * n]]).geometry, ..road }
}

#[test]
fn each_kind_of_loss_is_breaking_and_its_harmless_twin_is_not() {
    let repo = Repo::blessed(&usual());
    let cases = [
        (usual().put("3/4/2", tile([lake()])), "the layer is gone"),
        (map(|_, _| None), "100% less length"),
        (map(|n, road| (n != 100).then_some(road)), "class = ferry is gone"),
        (map(|_, road| Some(without_lanes(road))), "lanes is gone"),
        (map(|_, road| Some(without_lanes(road).with("lane_count", V::Int(2)))), "lanes is gone"),
        (map(|_, road| Some(without_lanes(road).with("lanes", "2"))), "lanes: number -> string"),
        (map(|n, road| Some(if n < 60 { without_lanes(road) } else { road })), "lanes: "),
        (map(|n, road| Some(shortened(road, n, 900))), "55% less length"),
        (
            map(|n, road| Some(if n % 2 == 1 { shortened(road, n, 900) } else { road })),
            "class = major: 55% less length",
        ),
        (usual().without("3/4/3"), "gone or empty: 1 of 2 tiles"),
    ];
    for (set, words) in cases {
        let checked = repo.archive("b", &set).run("check b.pmtiles").says("impact: breaking");
        assert!(lines_under("losses", &checked).iter().any(|line| line.contains(words)), "{words}: {}", checked.out);
    }
    for twin in [
        map(|n, road| (n != 99).then_some(road)),
        map(|_, road| Some(road.with("lit", V::Bool(true)))),
        map(|_, road| Some(without_lanes(road).with("lanes", V::Sint(2)))),
        map(|n, road| Some(shortened(road, n, 1990))),
        usual().put("3/4/4", land([points(&[[1, 1]])])),
    ] {
        repo.archive("b", &twin).run("check b.pmtiles").exits(1).says("impact: compatible").omits("losses");
    }
    assert_eq!(repo.json("check a.pmtiles")["impact"], "none");
}

#[test]
fn every_command_and_format_lists_the_losses_first() {
    let repo = Repo::blessed(&usual());
    let damaged = map(|n, road| (n != 100).then(|| road.with("lit", V::Bool(true))));
    repo.archive("a", &damaged);
    let lists_first = |text: &str| {
        let [impact, loss, other] = ["breaking", "ferry is gone", "lit is new"].map(|words| text.find(words));
        assert!(impact.is_some() && impact < loss && loss < other, "{text}");
    };
    lists_first(&repo.run("check a.pmtiles --html page.html").out);
    lists_first(&repo.read("page.html"));
    lists_first(&repo.run("check a.pmtiles --format markdown").out);
    let report = repo.json("check a.pmtiles");
    assert_eq!([&report["impact"], &report["losses"][0]["value"]], ["breaking", "ferry"]);

    let checked = tilegate::check(repo.path("a.pmtiles"), &tilegate::Options::new().root(repo.path(""))).unwrap();
    assert_eq!((checked.difference.impact, checked.difference.losses.len()), (tilegate::Impact::Breaking, 1));

    lists_first(&repo.run("bless --rotate a.pmtiles").out);
    lists_first(&repo.run("diff HEAD").out);
    lists_first(&repo.commit("rotate").run("log").out);
    assert_eq!(repo.json("log")["rotations"][0]["losses"], report["losses"]);
}

#[test]
fn the_budget_of_drift_decides_how_much_may_shrink() {
    let repo = Repo::blessed(&usual());
    repo.archive("b", &map(|n, road| Some(shortened(road, n, 900))));
    repo.write("corpus/a/drift.toml", "[budget]\ndown_percent = 60").run("check b.pmtiles").says("impact: compatible");
}

#[test]
fn names_and_ids_that_are_overwritten_are_lost() {
    let with_refs = |n: i32, town: Shape| town.with("ref", format!("r{n}").as_str());
    let repo = Repo::blessed(&towns(with_refs));
    for (key, count, impact) in [("name", 200, "breaking"), ("ref", 200, "breaking"), ("name", 3, "compatible")] {
        let overwritten = |n, town| if n < count { with_value(town, key, "undefined") } else { town };
        repo.archive("b", &towns(|n, town| overwritten(n, with_refs(n, town))));
        assert_eq!(repo.json("check b.pmtiles")["impact"], impact, "{count} of {key}");
    }
}
