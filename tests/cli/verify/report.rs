//! What `verify` prints and draws.

use itertools::Itertools;

use crate::kit::verify::*;
use crate::kit::*;

#[test]
fn the_report_opens_with_errors_and_gives_a_habit_one_line() {
    let repo = Repo::without_git();
    let stutter = || (0..50).map(|n| line(&[[n, 0], [n, 9], [n, 9]]));
    let habit = tile([layer("land", stutter()), layer("ocean", stutter())]);
    let set = Set::small().run("3/0/0", 16, habit.clone()).put("2/0/0", habit);
    repo.archive("a", &set.put("3/7/7", land([dot().id(u64::MAX), with_holes(500)])));
    let out = repo.run("verify a.pmtiles").exits(1).says("has 1 error and 1 warning, not counting minor ones,").out;
    assert!(out.find("ring-cap") < out.find("renderer-limit") && out.find("renderer-limit") < out.find("degenerate"));
    let habit_lines = out.lines().filter(|line| line.contains("degenerate")).collect_vec();
    let line =
        "  degenerate: 1,700 in 2 layers, for example in tile 2/0/0, layer \"land\", feature 0: vertex 0,9 is repeated";
    assert_eq!(habit_lines, [line]);
    repo.run("verify a.pmtiles --limit 0").says("tilegate inspect a.pmtiles 2/0/0 --layer ocean --feature 0");
    repo.run("verify a.pmtiles --format markdown").says("| ring-cap | error | land | 3 | 1 | 501 rings |");
    let report = repo.json("verify a.pmtiles");
    assert_eq!([&report["warning_count"], &report["minor_count"]], [1701, 1700]);
}

#[test]
fn each_example_prints_an_inspect_command_that_explains_it() {
    let repo = Repo::without_git();
    let shapes = [dot(), polygon(&[square(0, 0, 99), hole(200, 0, 50)]).with("kind", "park"), raw(2, &[12])];
    let set = lake_without(|_, tile| tile == "4/9/9").without("3/5/5");
    repo.archive("my tiles", &set.put("4/0/0", tile([layer("-it's", shapes)])).put("4/0/1", b"junk".to_vec()));
    let report = repo.json("verify 'my tiles.pmtiles' --limit 0");
    let commands = report["examples"].as_array().unwrap().iter().map(|example| example["inspect"].as_str().unwrap());
    let explained = commands.map(|command| repo.run(command.strip_prefix("tilegate ").unwrap()).exits(0).out).join("");
    let about_feature = ["outside its outer ring's box", "-2500", "200,0 to 250,50", "park"];
    let about_tiles = ["unknown geometry command 4", "broken protobuf", "tile 4/9/9", "tile 2/2/2"];
    for text in about_feature.into_iter().chain(about_tiles) {
        assert!(explained.contains(text), "{text} in {explained}");
    }
}

#[test]
fn the_page_draws_a_seam_beside_its_neighbour_and_a_gap_between_its_zooms() {
    let repo = Repo::without_git();
    repo.archive("a", &lake_without(|_, tile| tile == "4/9/9").without("3/5/5"));
    repo.run("verify a.pmtiles --html page.html").exits(0);
    let page = repo.read("page.html");
    let figures = page.split("<figure>").skip(1).map(|figure| figure.split("<figcaption>").next().unwrap());
    let labels = figures.map(|svg| {
        let picture = roxmltree::Document::parse(svg).unwrap();
        assert!(picture.descendants().any(|node| node.has_tag_name("g") && node.has_children()), "{svg}");
        picture.descendants().filter_map(|node| node.has_tag_name("text").then(|| node.text()).flatten()).join(", ")
    });
    let labels = labels.collect_vec();
    assert!(labels.contains(&"4/8/9, 4/9/9".to_owned()), "{labels:?}");
    assert_eq!(labels.last().unwrap(), "in 2/2/2, 3/5/5, zoom 4");
    repo.run("verify a.pmtiles --html page.html --layer raods").exits(2);
    assert!(repo.read("page.html").contains("no verdict"));
}
