//! Sizes: what grew, `--max-growth`, and `inspect --sizes`.

use crate::kit::*;

/// 800 shops, each with a name in German if `name_length` is not 0, and a road.
fn shops(name_length: usize) -> Set {
    let shop = |n: i32| {
        let name: String = (0..name_length)
            .map(|at| char::from(b'a' + ((n as usize * 31 + at * at * (n as usize + 7)) % 26) as u8))
            .collect();
        let shop = points(&[[n, n * 7 % 4096]]).with("ref", format!("{:x}", (n as u128 + 9).wrapping_pow(77)).as_str());
        if name_length > 0 { shop.with("name:de", format!("{n}{name}").as_str()) } else { shop }
    };
    let tile = tile([layer("poi", (0..800).map(shop)), layer("roads", [points(&[[1, 1]]).with("kind", "lane")])]);
    Set::small().put("3/4/2", tile)
}

fn blessed() -> Repo {
    let repo = Repo::new();
    repo.archive("a", &shops(0)).archive("b", &shops(20)).run("bless a.pmtiles").exits(0);
    repo.commit("bless");
    repo
}

fn part<'a>(report: &'a Json, layer: &str, key: Option<&str>) -> Option<&'a Json> {
    report["layer_sizes"].as_array().unwrap().iter().find(|part| part["layer"] == layer && part["key"].as_str() == key)
}

#[test]
fn the_layer_and_key_that_gained_bytes_are_named_and_no_other() {
    let repo = blessed();
    repo.run("check b.pmtiles").exits(1).says("sizes: total +").says("poi.name:de +").omits("roads +");
    let checked = repo.json("check b.pmtiles");
    let gain = |part: &Json| part["new"].as_u64().unwrap() - part["old"].as_u64().unwrap();
    let of_key = gain(part(&checked, "poi", Some("name:de")).unwrap());
    let of_layer = gain(part(&checked, "poi", None).unwrap());
    // Each name takes its text, four bytes of framing, and a tag of two or three.
    let texts: u64 = (0..800).map(|n: u64| 20 + n.to_string().len() as u64).sum();
    assert!((texts + 800 * 6..texts + 800 * 7 + 10).contains(&of_key) && of_key <= of_layer, "{of_key} {of_layer}");
    assert_eq!(part(&checked, "roads", None), None);
    assert_eq!(repo.json("drift b.pmtiles")["layer_sizes"], checked["layer_sizes"]);
    repo.run("bless --rotate b.pmtiles").exits(0);
    assert_eq!(repo.json("diff HEAD")["layer_sizes"], checked["layer_sizes"]);
    repo.run("check a.pmtiles --html page.html").exits(1).says("sizes: total -").says("poi.name:de -");
    let bars =
        repo.read("page.html").split("<title>poi at z3: ").skip(1).map(|rest| rest[..8].to_owned()).collect::<Vec<_>>();
    let poi = part(&checked, "poi", None).unwrap();
    assert_eq!(bars, ["new", "old"].map(|side| format!("{:.2} kB", poi[side].as_f64().unwrap() / 1000.0)));
}

#[test]
fn growth_over_the_limit_fails_every_gate_and_growth_within_it_passes() {
    let repo = blessed();
    for (command, code) in [("check --expect poi", 1), ("drift", 1), ("bless --rotate", 2)] {
        repo.run(&format!("{command} b.pmtiles --max-growth 5")).exits(code).says("grew by more than 5%:\n  z3: ");
        repo.git("diff --quiet").exits(0);
        repo.run(&format!("{command} b.pmtiles --max-growth 500%")).exits(0).omits("grew by");
    }
    repo.run("diff HEAD --expect poi --max-growth 5").exits(1);
    repo.run("diff HEAD --expect poi --max-growth 500").exits(0);
    repo.run("check a.pmtiles --expect poi --max-growth 0").exits(0);
    repo.run("check a.pmtiles --max-growth NaN").exits(2);
}

#[test]
fn the_same_tiles_in_more_bytes_fail_until_the_growth_is_accepted() {
    let repo = blessed();
    repo.archive("plain", &Set { compression: PLAIN, ..shops(0) }).run("check plain.pmtiles").exits(0);
    let failed = repo
        .run("check plain.pmtiles --max-growth 10")
        .exits(1)
        .says("but the stored size grew too much")
        .omits("z0: ");
    let accept = failed.out.lines().last().unwrap().trim().strip_prefix("tilegate ").unwrap();
    repo.run(accept.split("  #").next().unwrap()).exits(0);
    repo.run("check plain.pmtiles --max-growth 10").exits(0);
}

#[test]
fn inspect_gives_the_sizes_of_tiles_layers_and_keys() {
    let repo = Repo::without_git();
    let small = numbered(1);
    let large = land((0..50).map(|n| points(&[[n, 1]]).with("n", V::Int(n.into()))));
    let set = Set::of("4/15/0", large.clone()).run("4/0/0", 98, small.clone());
    repo.archive("a", &Set { compression: PLAIN, ..set }).run("inspect a.pmtiles --sizes").exits(0).says("land.n: ");
    let report = repo.json("inspect a.pmtiles --sizes");
    let [small, large] = [small, large].map(|tile| tile.len());
    let largest = json!({"tile": {"z": 4, "x": 15, "y": 0}, "bytes": large});
    let bytes = 98 * small + large;
    let zoom = json!({"z": 4, "tiles": 99, "bytes": bytes, "median": small, "p99": large, "largest": largest});
    assert_eq!(report["tile_sizes"], json!([zoom]));
    assert_eq!(part(&report, "land", None).unwrap()["zooms"], json!([{"z": 4, "bytes": bytes}]));
}
