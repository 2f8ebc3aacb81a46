//! The rules that ask a feature to agree with itself in two tiles, and `world-band`.

use itertools::Itertools;

use crate::kit::verify::*;
use crate::kit::*;

fn count(set: &Set, rule: &str, flags: &str) -> u64 {
    report_with(set.pmtiles(), flags)["counts"][rule].as_u64().unwrap()
}

/// Tile 2/0/0 and its north-western child. `shapes` is told by how much to scale the places of zoom 2.
fn two_zooms(shapes: impl Fn(i32) -> Vec<Layer>) -> Set {
    Set { zooms: [2, 3], ..Set::of("2/0/0", tile(shapes(1))) }.put("3/0/0", tile(shapes(2)))
}

/// Twelve points, of which each is moved at the deeper zoom by the pixels that `step` gives for its number.
fn moved(identify: impl Fn(i32, Shape) -> Shape, step: impl Fn(i32) -> [i32; 2]) -> impl Fn(i32) -> Vec<Layer> {
    move |scale| {
        let place = |n: i32| {
            let [right, down] = step(n).map(|pixels| pixels * 8 * (scale - 1));
            points(&[[(600 + n * 70 + right) * scale, (900 + down) * scale]])
        };
        vec![layer("land", (0..12).map(|n| identify(n, place(n))))]
    }
}

fn named(n: i32, shape: Shape) -> Shape {
    shape.with("name", format!("Town {n}").as_str())
}

fn with_id(n: i32, shape: Shape) -> Shape {
    shape.id(n as u64 + 1)
}

/// A move of so many pixels, in another direction than its neighbours take.
fn scattered(n: i32, pixels: i32) -> [i32; 2] {
    [[pixels, 0], [0, pixels], [-pixels, 0], [0, -pixels]][n as usize % 4]
}

#[test]
fn points_known_by_name_or_id_jump_if_a_third_of_them_move_alike_by_eight_pixels() {
    let jumps = |identify: fn(i32, Shape) -> Shape, step: fn(i32) -> [i32; 2]| {
        count(&two_zooms(moved(identify, step)), "feature-jump", "")
    };
    assert_eq!(jumps(named, |_| [0, 9]), 1);
    assert_eq!(jumps(with_id, |_| [0, 9]), 1);
    assert_eq!(jumps(named, |_| [0, 7]), 0);
    assert_eq!(jumps(named, |n| [0, if n < 5 { 20 } else { 0 }]), 1);
    assert_eq!(jumps(named, |n| [0, if n < 3 { 20 } else { 0 }]), 0);
    assert_eq!(jumps(|_, shape| shape.with("name", "Stop"), |_| [0, 20]), 0, "the name is not unique");
    assert_eq!(jumps(|n, shape| shape.id(n as u64 % 3 + 1), |_| [0, 20]), 0, "the ids repeat");
    let set = two_zooms(moved(named, |_| [0, 20]));
    assert_eq!(["--zoom 2", "--zoom 3", "--tile 3/0/0"].map(|flags| count(&set, "feature-jump", flags)), [1; 3]);
    let detail = report_with(set.pmtiles(), "")["examples"][0]["detail"].to_string();
    assert!(detail.contains("12 of the 12 points") && detail.contains("moves 20 pixels"), "{detail}");
}

#[test]
fn labels_may_move_inside_their_polygons_and_ids_may_be_given_afresh_in_each_tile() {
    let jumps = |set: Set| count(&set, "feature-jump", "");
    assert_eq!(jumps(two_zooms(moved(named, |n| scattered(n, 20)))), 0);
    assert_eq!(jumps(two_zooms(moved(with_id, |n| scattered(n, 70)))), 0);
    assert_eq!(jumps(two_zooms(moved(named, |n| scattered(n, 70)))), 1);
    let with_lakes = |identify: fn(i32, Shape) -> Shape| {
        two_zooms(|scale| {
            let lake = |n: i32| identify(n, polygon(&[square(500 * scale, 800 * scale, 1000 * scale)]));
            [vec![layer("ocean", (0..12).map(lake))], moved(named, |_| [0, 20])(scale)].concat()
        })
    };
    assert_eq!(jumps(with_lakes(named)), 0);
    assert_eq!(jumps(with_lakes(|n, shape| named(n + 50, shape))), 1, "these are the polygons of other labels");
}

#[test]
fn a_few_points_are_followed_among_the_thousands_of_the_next_zoom() {
    let crowded = |step: i32| {
        two_zooms(|scale| {
            let point =
                |n: i32| with_id(n, points(&[[(n * 37 % 1900) * scale, (n % 1500 + step * (scale - 1)) * scale]]));
            vec![layer("land", (0..if scale == 1 { 10 } else { 5000 }).map(point))]
        })
    };
    assert_eq!([160, 0].map(|step| count(&crowded(step), "feature-jump", "")), [1, 0]);
}

/// Two tiles side by side. Each function is given the west end of a piece that crosses the edge between them.
fn across_an_edge(west: impl Fn(i32) -> Vec<Shape>, east: impl Fn(i32) -> Vec<Shape>) -> Set {
    Set::of("3/4/2", land(west(3596))).put("3/5/2", land(east(-500)))
}

#[test]
fn a_feature_that_crosses_an_edge_must_have_the_same_attributes_on_both_sides() {
    let field = |x: i32, crop: &str| polygon(&[square(x, 900, 1000)]).id(7).with("crop", crop);
    let road = |x: i32, y: i32, class: &str| line(&[[x, y], [x + 1000, y]]).id(7).with("class", class);
    let seams = |west: &dyn Fn(i32) -> Vec<Shape>, east: &dyn Fn(i32) -> Vec<Shape>| {
        count(&across_an_edge(west, east), "attribute-seam", "")
    };
    assert_eq!(seams(&|x| vec![field(x, "rye")], &|x| vec![field(x, "oats")]), 1);
    assert_eq!(seams(&|x| vec![field(x, "rye")], &|x| vec![field(x, "rye").with("owner", "Ann")]), 1);
    assert_eq!(seams(&|x| vec![road(x, 99, "main")], &|x| vec![road(x, 105, "path")]), 1);
    assert_eq!(seams(&|x| vec![road(x, 99, "main")], &|x| vec![road(x, 999, "path")]), 0, "an id that repeats");
    assert_eq!(seams(&|x| vec![road(x, 99, "main")], &|x| vec![road(x, 99, "path").id(8)]), 0, "two features");
    assert_eq!(
        seams(&|x| vec![road(x, 99, "bus"), road(x, 99, "tram")], &|x| vec![road(x, 99, "bus")]),
        0,
        "a route is dropped"
    );
    let renumbered = |x: i32| vec![field(x, "oats"), field(x, "rye").id(8)];
    assert_eq!(
        seams(&|x| vec![field(x, "rye"), field(x, "oats").id(8)], &renumbered),
        0,
        "ids that count in each tile"
    );
    let with = |key: &'static str, value: V| move |x: i32| vec![field(x, "rye").with(key, value.clone())];
    assert_eq!(seams(&with("size", V::Int(5)), &with("size", V::Double(5.0))), 0);
    assert_eq!(seams(&with("size", V::Int(5)), &with("size", V::Int(6))), 1);
    assert_eq!(seams(&with("name", "Long Acre".into()), &with("name", "Top Field".into())), 1);
    assert_eq!(seams(&with("name", "Long Acre".into()), &|x| vec![field(x, "rye")]), 0, "a piece with no label");
    assert_eq!(seams(&with("area_code", V::Int(5)), &with("area_code", V::Int(6))), 1);
    assert_eq!(seams(&with("way_area", V::Int(5)), &with("way_area", V::Int(6))), 0, "the area of each piece");

    let set = across_an_edge(|x| vec![field(x, "rye")], |x| vec![field(x, "oats")]);
    assert_eq!(["--tile 3/4/2", "--tile 3/5/2"].map(|flags| count(&set, "attribute-seam", flags)), [1, 1]);
    let repo = Repo::without_git();
    repo.archive("a", &set)
        .run("verify a.pmtiles")
        .says("id 7 has crop = \"rye\" here, and crop = \"oats\" in tile 3/5/2");
    repo.write("corpus/a/verify.toml", "deny = ['attribute-seam']\n[[known]]\nrule = 'attribute-seam'\nkey = 'crop'");
    repo.run("verify a.pmtiles").exits(0);
}

/// Nine tiles round 3/4/4, each with a point. Lines run into that tile from the given neighbours, at the given offsets.
fn lines_into_the_middle(entries: &[(&str, i32)]) -> Set {
    let mut set = Set::of("3/4/4", tile([layer("ocean", [dot()])]));
    for address in (3..=5).cartesian_product(3..=5).map(|(x, y)| format!("3/{x}/{y}")).filter(|it| it != "3/4/4") {
        let lines = entries.iter().filter(|(from, _)| *from == address).map(|&(from, at)| match from {
            "3/3/4" => line(&[[3000, at], [4160, at]]),
            "3/5/4" => line(&[[900, at], [-64, at]]),
            _ => line(&[[at, 3000], [at, 4160]]),
        });
        set = set.put(&address, tile([layer("ocean", [dot()]), layer("land", lines)]));
    }
    set
}

#[test]
fn a_tile_lacks_a_layer_if_its_lines_run_in_from_two_sides_and_not_only_across_a_corner() {
    let missing = |set: &Set| count(set, "missing-layer", "");
    let crossed = lines_into_the_middle(&[("3/3/4", 2000), ("3/5/4", 2000)]);
    let turning = lines_into_the_middle(&[("3/3/4", 2000), ("3/4/3", 2000)]);
    assert_eq!([missing(&crossed), missing(&turning)], [1, 1]);
    assert_eq!(missing(&lines_into_the_middle(&[("3/3/4", 200), ("3/4/3", 200)])), 0);
    assert_eq!(missing(&lines_into_the_middle(&[("3/3/4", 200), ("3/3/4", 3000)])), 0);
    assert_eq!(missing(&crossed.clone().put("3/4/4", land([line(&[[-64, 2000], [4160, 2000]])]))), 0);
    assert_eq!(missing(&crossed.clone().put("3/4/4", land([]))), 1, "the layer has no features");
    assert_eq!(missing(&crossed.clone().put("3/4/4", b"junk".to_vec())), 0, "the tile cannot be read");
    assert_eq!(missing(&crossed.clone().without("3/4/4")), 1);
    assert_eq!(missing(&crossed.clone().without("3/4/4").without("3/4/5")), 0, "a notch in the rim of an extract");
    assert_eq!(["--tile 3/4/4", "--tile 3/3/4"].map(|flags| count(&crossed, "missing-layer", flags)), [1, 0]);
    let repo = Repo::without_git();
    repo.archive("a", &crossed).run("verify a.pmtiles").says("2 lines run into it, from these sides: west, east");
}

/// The first `columns` tiles of some rows of zoom 3. Each row has a polygon between the two given heights.
fn stripes(columns: u32, rows: &[(u32, [i32; 2])]) -> Set {
    let mut set = Set::of("3/0/7", land([dot()]));
    for (x, &(y, [top, bottom])) in (0..columns).cartesian_product(rows) {
        set = set.put(
            &format!("3/{x}/{y}"),
            land([polygon(&[vec![[-64, top], [4160, top], [4160, bottom], [-64, bottom]]])]),
        );
    }
    set
}

#[test]
fn a_thin_polygon_round_the_world_is_a_band_and_the_rim_of_a_large_one_is_not() {
    let bands = |columns: u32, rows: &[(u32, [i32; 2])]| count(&stripes(columns, rows), "world-band", "");
    assert_eq!(bands(8, &[(2, [900, 910])]), 1);
    assert_eq!(bands(6, &[(2, [900, 910])]), 0);
    assert_eq!(bands(8, &[(2, [900, 1900])]), 0);
    assert_eq!(bands(8, &[(3, [4000, 4160]), (4, [-64, 90])]), 1, "a band along the equator");
    assert_eq!(bands(8, &[(3, [4000, 4160]), (4, [-64, 4160])]), 0);
    let wrapped = vec![[20, 900], [4070, 900], [4070, 930], [20, 930]];
    assert_eq!(count(&Set::of("0/0/0", land([polygon(&[square(99, 99, 99), wrapped])])), "world-band", ""), 1);
}
