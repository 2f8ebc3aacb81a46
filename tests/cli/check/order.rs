//! The order in which features are painted, and the direction in which lines run.

use super::styled::{filtered, style};
use crate::kit::*;

fn overlapping(is_reversed: bool) -> Set {
    let mut parks: Vec<Shape> =
        (0..9).map(|n| polygon(&[square(9 * n, 0, 99)]).with("rank", V::Int(n.into()))).collect();
    if is_reversed {
        parks.reverse();
    }
    Set::of("3/4/2", tile([layer("roads", parks)]))
}

#[test]
fn init_gates_the_paint_order_and_a_mismatch_prints_the_policy_that_accepts_it() {
    let repo = Repo::new();
    repo.write("style.json", style(&[filtered("it", json!(true))])).archive("a", &overlapping(false));
    repo.run("init a.pmtiles --map-style style.json").exits(0);
    repo.run("bless").exits(0);
    repo.archive("a", &overlapping(true));
    repo.run("check --expect-same-map").exits(1).says("painted in a different order");
    assert_eq!(repo.run("check --list-tiles").exits(1).out, "3/4/2\n");
    repo.run("check").exits(1).says("ordered_layers = []");

    repo.write("corpus/a/policy.toml", "ordered_layers = []").run("bless --rotate").exits(0);
    repo.archive("a", &overlapping(false)).run("check").exits(0);
    repo.run("check --expect-same-map").exits(0).says("order");
}

#[test]
fn init_leaves_the_order_alone_where_the_producer_varies_it() {
    let repo = Repo::new();
    let metadata = json!({"generator": "tilemaker"});
    repo.archive("a", &Set { metadata, ..overlapping(false) }).run("init a.pmtiles").exits(0);
    repo.run("bless").exits(0);
    assert!(
        !repo.files("corpus").values().any(|file| String::from_utf8_lossy(file).contains("ordered_layers = [\"*\"]"))
    );
}

/// 200 one-way roads. The first 150 are in pairs that run side by side in opposite directions.
fn one_way_roads(nudge: impl Fn(i32, i32) -> i32, is_reversed: impl Fn(i32) -> bool) -> Set {
    let road = |n: i32| {
        let route = if n < 150 { n / 2 } else { n };
        let [x, y] = [route * 397 % 3000, route * 151 % 3000 + n % 2 * 40];
        let corners = [[x, y], [x + 150, y + 40], [x + 200 + route * 3, y + 300 - route * 5]];
        let mut path: Path = (0..).zip(corners).map(|(at, [x, y])| [x + nudge(n, at), y - nudge(n + 1, at)]).collect();
        if (n % 2 == 1) != is_reversed(n) {
            path.reverse();
        }
        line(&path).with("oneway", V::Int(1))
    };
    Set::of("3/4/2", tile([layer("roads", (0..200).map(road))]))
}

#[test]
fn roads_that_are_reversed_while_they_move_are_not_geometry_alone() {
    let repo = Repo::blessed(&one_way_roads(|_, _| 0, |_| false));
    let nudges: [fn(i32, i32) -> i32; 2] = [|_, _| 1, |n, at| (n * 7 + at * 5) % 3 - 1];
    let reversals: [fn(i32) -> bool; 4] = [|_| true, |n| n % 2 == 0, |n| n < 150, |n| n == 199];
    for nudge in nudges {
        repo.archive("b", &one_way_roads(nudge, |_| false)).run("check b.pmtiles --expect roads:geometry").exits(0);
        for is_reversed in reversals {
            repo.archive("b", &one_way_roads(nudge, is_reversed));
            repo.run("check b.pmtiles --expect roads:geometry").exits(1).says("lines reversed");
            repo.run("check b.pmtiles --expect roads:geometry --expect roads:direction").exits(0);
        }
    }
}

#[test]
fn more_does_not_accept_lines_that_are_known_to_be_reversed() {
    let built = |is_lit: bool, is_reversed: bool| {
        let ends = |n: i32| if is_reversed { [[900, n], [0, n]] } else { [[0, n], [900, n]] };
        let road = |n: i32| if is_lit { line(&ends(n)).with("lit", V::Bool(true)) } else { line(&ends(n)) };
        Set::of("3/4/2", tile([layer("roads", (0..50).map(road))]))
    };
    let repo = Repo::blessed(&built(false, false));
    repo.archive("b", &built(true, false)).run("check b.pmtiles --expect roads:more").exits(0);
    repo.archive("b", &built(true, true))
        .run("check b.pmtiles")
        .says("--expect roads:direction@3 --expect roads:more@3");
    let refused = repo.run("check b.pmtiles --expect roads:more").exits(1);
    assert!(matches!(&lines_under("not expected", &refused)[..], [line] if line.contains("lines reversed")));
    repo.run("check b.pmtiles --expect roads:more --expect roads:direction").exits(0);
}
