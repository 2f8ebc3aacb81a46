//! `drift` on long lines, overlapping polygons and maps that grow.

use super::passes;
use crate::kit::*;

/// A tileset of all the tiles of zoom 4. `content` is given each tile's column and row.
fn grid(content: impl Fn(i32, i32) -> Vec<Layer>) -> Set {
    let mut set = Set::of("4/0/0", Vec::new());
    let tile_at = |each: u64| tile(content(coord(each).x() as i32, coord(each).y() as i32));
    set.runs = (id("4/0/0")..id("5/0/0")).map(|each| (each, (1, tile_at(each)))).collect();
    set
}

/// A piece of a line that runs from west to east through a tile and its buffer.
fn crossing(x: i32, y: i32) -> Shape {
    line(&[[-64, y], [1500 + x, y + 40], [2900, y - 40], [4160, y]])
}

#[test]
fn the_id_of_a_long_line_is_no_class_but_its_kind_is() {
    // Each of 48 lines crosses two rows of tiles.
    let cables = |id_of: &dyn Fn(i32) -> Option<String>, kind_of: fn(i32) -> &'static str| {
        grid(|x, y| {
            let cable =
                |n: i32| Some(crossing(x, 100 + 80 * n).with("ref", id_of(n)?.as_str()).with("kind", kind_of(n)));
            vec![layer("cables", (0..6).filter_map(|own| cable(y / 2 * 6 + own)))]
        })
    };
    let usual_id = |n: i32| Some(format!("cable {n}"));
    let usual_kind = |n: i32| if n % 6 == 0 { "power" } else { "data" };
    let repo = Repo::blessed(&cables(&usual_id, usual_kind));
    assert!(passes(&repo, &cables(&|n| if n == 7 { None } else { usual_id(n) }, usual_kind)));
    assert!(passes(&repo, &cables(&|n| usual_id(n + 100), usual_kind)));
    assert_eq!(drift_rules(&repo, &cables(&usual_id, |_| "data"), ""), ["value-lost"]);
    assert_eq!(drift_rules(&repo, &cables(&|_| Some("null".into()), usual_kind), ""), ["value-lost"]);
}

#[test]
fn a_tile_that_loses_its_last_feature_passes_and_one_that_roads_still_run_into_fails() {
    let hut = |x: i32, y: i32| layer("huts", [points(&[[2000 + x, 2000 + y]])]);
    let repo = Repo::blessed(&grid(|x, y| vec![hut(x, y)]));
    assert!(passes(&repo, &grid(|x, y| vec![hut(x, y)]).without("4/5/5")));
    assert!(passes(&repo, &grid(|x, y| vec![hut(x, y)]).put("4/5/5", Vec::new())));

    let road = |x: i32| layer("roads", [crossing(x, 2000)]);
    let repo = Repo::blessed(&grid(|x, _| vec![road(x)]));
    assert_eq!(drift_rules(&repo, &grid(|x, _| vec![road(x)]).without("4/5/5"), ""), ["tile-lost"]);
    let ends_short = |x: i32| {
        layer("roads", [line(&[[if x < 5 { -64 } else { 500 }, 2000], [if x < 5 { 3500 } else { 4160 }, 2000]])])
    };
    let rerouted = grid(|x, y| vec![if y == 5 && (x == 4 || x == 6) { ends_short(x) } else { road(x) }]);
    assert!(passes(&repo, &rerouted.without("4/5/5")));
}

#[test]
fn a_lost_tile_fails_if_it_held_several_features_or_the_zoom_above_still_shows_one() {
    let village = |huts: i32| vec![layer("huts", (0..huts).map(|n| points(&[[2000 + n, 2000]])))];
    let repo = Repo::blessed(&grid(|_, _| village(6)));
    assert_eq!(drift_rules(&repo, &grid(|_, _| village(6)).without("4/5/5"), ""), ["tile-lost"]);

    let with_parent =
        |at: i32| Set { zooms: [3, 4], ..grid(|_, _| village(1)) }.put("3/2/2", land([points(&[[at, at]])]));
    assert_eq!(drift_rules(&Repo::blessed(&with_parent(3000)), &with_parent(3000).without("4/5/5"), ""), ["tile-lost"]);
    assert!(passes(&Repo::blessed(&with_parent(1000)), &with_parent(1000).without("4/5/5")));
}

#[test]
fn a_layer_that_failed_in_one_tile_fails_and_one_whose_lines_were_deleted_there_passes() {
    let ground = || layer("land", [polygon(&[square(0, 0, 4096)])]);
    let built = |roads: &dyn Fn(i32, i32) -> Option<Shape>| {
        grid(|x, y| [ground()].into_iter().chain(roads(x, y).map(|road| layer("roads", [road]))).collect())
    };
    let repo = Repo::blessed(&built(&|x, _| Some(crossing(x, 2000))));
    assert_eq!(drift_rules(&repo, &built(&|x, y| ([x, y] != [5, 5]).then(|| crossing(x, 2000))), ""), ["region"]);
    repo.run("drift b.pmtiles").says("roads z4: 100% less length").says("in 4/5/5");
    assert!(passes(&repo, &built(&|x, y| (y != 5).then(|| crossing(x, 2000)))));
}

#[test]
fn polygons_may_overlap_more_or_less_and_may_not_leave_a_gap() {
    let strip = |from: i32, to: i32| polygon(&[vec![[from, 0], [to, 0], [to, 4096], [from, 4096]]]);
    let sectors = |in_the_middle: &[[i32; 2]]| {
        grid(|x, y| {
            let is_middle = (4..7).contains(&x) && (4..7).contains(&y);
            let strips = if is_middle { in_the_middle } else { &[[0, 4096]] };
            vec![layer("airspace", strips.iter().map(|[from, to]| strip(*from, *to)))]
        })
    };
    let repo = Repo::blessed(&sectors(&[[0, 2000], [0, 2000], [0, 2000], [2000, 4096]]));
    assert!(passes(&repo, &sectors(&[[0, 2000], [2000, 4096]])));
    assert!(passes(&repo, &sectors(&[[0, 4096]; 4])));
    assert_eq!(drift_rules(&repo, &sectors(&[[0, 2000]; 3]), ""), ["region"]);

    let covered = |last_of_four: i32| {
        grid(|_, _| {
            vec![layer(
                "airspace",
                [0, 1365, 2730].map(|x| strip(x, x + 1366)).into_iter().chain([strip(0, last_of_four)]),
            )]
        })
    };
    assert_eq!(drift_rules(&Repo::blessed(&covered(9)), &covered(4096), "--allow shift"), ["amount"]);
}

#[test]
fn roads_and_woods_may_grow_by_half_and_may_not_be_copied() {
    let built = |roads: &[i32], woods: &[(i32, &str)]| {
        grid(|x, y| {
            let road = |n: &i32| line(&[[x + 16 * y, 100 * n], [2000, 100 * n]]);
            let own_woods = if x < 3 && y < 3 { woods } else { &[(100, "wood")] };
            let wood = |(side, class): &(i32, &str)| polygon(&[square(x, y, *side)]).with("class", *class);
            vec![layer("roads", roads.iter().map(road)), layer("landcover", own_woods.iter().map(wood))]
        })
    };
    let small = (100, "wood");
    let repo = Repo::blessed(&built(&[1, 2, 3], &[small]));
    assert!(passes(&repo, &built(&[1, 2, 3, 4, 5], &[small])));
    assert!(passes(&repo, &built(&[1, 2, 3], &[small, (3000, "wood")])));
    assert_eq!(drift_rules(&repo, &built(&[1, 2, 3, 1, 2], &[small]), ""), ["amount"]);
    assert_eq!(drift_rules(&repo, &built(&[1, 2, 3, 4, 5, 6], &[small]), ""), ["amount"]);
    assert_eq!(drift_rules(&repo, &built(&[1, 2, 3], &[small, (3000, "beach")]), ""), ["region"]);
    repo.write("corpus/a/drift.toml", "[layer.roads]\nup_percent = 50");
    assert_eq!(drift_rules(&repo, &built(&[1, 2, 3, 4, 5], &[small]), ""), ["amount"]);
}

#[test]
fn only_a_layer_of_ferries_is_exempt_from_spikes() {
    for (name, is_exempt) in [("ferries", true), ("ferry_routes", true), ("ferrovie", false)] {
        let built = |spikes: i32| {
            let usual = (0..2000).map(|n| line(&[[0, n], [900, n]]));
            Set::of("3/4/2", tile([layer(name, usual.chain((0..spikes).map(|n| line(&[[0, n], [4096, 900]]))))]))
        };
        assert_eq!(passes(&Repo::blessed(&built(0)), &built(12)), is_exempt, "{name}");
    }
}

#[test]
fn a_layer_that_is_gone_counts_its_features_at_all_zooms_together() {
    let built = |zooms_with_airport: u8| {
        let layers = |z: u8| ["land", "airports"].into_iter().take(1 + usize::from(z < zooms_with_airport));
        let at = |z: u8| tile(layers(z).map(|name| layer(name, [points(&[[9, 9]])])));
        (1..5).fold(Set { zooms: [0, 4], ..Set::of("0/0/0", at(0)) }, |set, z| set.put(&format!("{z}/0/0"), at(z)))
    };
    assert_eq!(drift_rules(&Repo::blessed(&built(5)), &built(0), ""), ["layer-lost"]);
    assert!(passes(&Repo::blessed(&built(2)), &built(0)));
}

#[test]
fn a_finding_has_a_place_or_a_cause_only_where_that_is_known() {
    let shops = |rare: &'static str| {
        grid(|x, y| {
            let count = if [x, y] == [1, 1] { 90 } else { 1 };
            let kind = if x > 12 { rare } else { "cafe" };
            vec![layer("shops", (0..count).map(|n| points(&[[n + 100 * x, y]]).with("kind", kind)))]
        })
    };
    let repo = Repo::blessed(&shops("bank"));
    let report = repo.archive("b", &shops("cafe")).json("drift b.pmtiles");
    assert_eq!([&report["findings"][0]["rule"], &report["findings"][0]["region"]], [&json!("value-lost"), &Json::Null]);

    let waters = |dry: &[i32]| {
        let water = |x: i32| polygon(&[square(0, 0, 3000)]).with("class", format!("class {}", x.min(2)).as_str());
        grid(|x, y| {
            vec![layer("water", [water(x)]), layer("land", [points(&[[9, 9]])])]
                .split_off(usize::from(y == 3 && dry.contains(&x)))
        })
    };
    let repo = Repo::blessed(&waters(&[]));
    let causes = |dry: &[i32]| {
        let report = repo.archive("b", &waters(dry)).json("drift b.pmtiles");
        report["findings"].as_array().unwrap().iter().map(|it| it["cause"]["value"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(causes(&[0]), ["class 0"]);
    assert_eq!(causes(&[0, 9]), [Json::Null, Json::Null]);
}
