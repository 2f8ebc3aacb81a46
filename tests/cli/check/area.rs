//! `check` and `diff` with `--bbox` and `--zoom`: does a change affect one area?

use crate::kit::*;

/// This box lies in 3/4/2, and in 6/34/20.
const TOWN: &str = "--bbox 12,53,13,54";
const FAR_AWAY: &str = "6/5/50";

fn commands(repo: &Repo, set: &Set) -> [&'static str; 2] {
    repo.archive("b", set).run("bless b.pmtiles --root ../b --dataset a").exits(0);
    ["check b.pmtiles", "diff HEAD ../b/corpus/a"]
}

#[test]
fn a_change_outside_the_area_passes_and_the_report_says_what_was_not_judged() {
    let repo = Repo::blessed(&Set::large());
    for command in commands(&repo, &Set::large().without(FAR_AWAY)) {
        repo.run(command).exits(1);
        let run = repo.run(&format!("{command} {TOWN}")).exits(0).says("in the area at bbox 12,53,13,54");
        run.says("only for the tiles of that area; on the whole map, 1 tile removed").omits("breaking").omits("bless");
        let report = repo.json(&format!("{command} {TOWN}"));
        assert_eq!(
            (&report["impact"], &report["losses"], &report["changes"]),
            (&json!("none"), &json!([]), &json!([]))
        );
        assert_eq!(report["area"]["tiles"], 4);
        assert_eq!(report["area"]["whole_map"]["removed"], 1);
        repo.run(&format!("{command} --zoom 0-5")).exits(0).says("at zoom 0-5");
        assert_eq!(repo.run(&format!("{command} {TOWN} --list-tiles")).exits(0).out, "");
    }
}

#[test]
fn the_summary_of_all_datasets_says_that_it_is_for_an_area() {
    let repo = Repo::blessed(&Set::small());
    repo.write("corpus/a/dataset.toml", "archive = 'a.pmtiles'");
    let first_line =
        |flags: &str| repo.run(&format!("check --all --format markdown{flags}")).out.lines().next().map(str::to_owned);
    assert!(first_line(" --zoom 3").unwrap().contains("only in the area"));
    assert!(!first_line("").unwrap().contains("area"));
}

#[test]
fn a_tile_that_changes_comes_or_goes_in_the_area_fails_and_no_other_is_listed() {
    let elsewhere = || Set::large().put(FAR_AWAY, town());
    for (set, line) in [
        (elsewhere().put("6/34/20", town()), "changed 6 34 20"),
        (elsewhere().without("6/34/20"), "removed 6 34 20"),
        (elsewhere().put("5/17/10", town()), "added 5 17 10"),
    ] {
        let repo = Repo::blessed(&Set::large());
        for command in commands(&repo, &set) {
            let run = repo.run(&format!("{command} {TOWN} --zoom 5,6")).exits(1).omits("bless");
            assert_eq!(run.changes(), [line]);
            assert_eq!(run.out.contains("include some outside the area"), !line.starts_with("added"));
            let listed = repo.run(&format!("{command} {TOWN} --list-tiles")).exits(1).out;
            assert_eq!(listed.trim().replace('/', " "), line.split_once(' ').unwrap().1);
            repo.run(&format!("{command} {TOWN} --zoom 0-4")).exits(0);
        }
    }
}

#[test]
fn a_run_of_tiles_that_crosses_the_edge_of_the_area_is_cut_there() {
    let repo = Repo::blessed(&Set::small());
    for command in commands(&repo, &Set::small().run("3/0/0", 16, town())) {
        assert_eq!(repo.run(&format!("{command} --bbox=-100,70,-99,71")).exits(1).changes(), ["changed 3 1 1"]);
    }
}

#[test]
fn a_bucket_that_touches_the_area_fails_until_the_old_archive_names_its_tiles() {
    let repo = Repo::new();
    repo.archive("a", &Set::large()).run("bless a.pmtiles --mode buckets --bucket-zoom 1").exits(0);
    let check = format!("check b.pmtiles {TOWN}");
    repo.archive("b", &Set::large().put("6/60/5", town())).run(&check).exits(1).says("may be outside the area");
    repo.run(&format!("{check} --against a.pmtiles")).exits(0);
    repo.archive("b", &Set::large().put("6/60/5", town()).put("6/34/20", town()));
    assert_eq!(repo.run(&format!("{check} --against a.pmtiles")).exits(1).changes(), ["changed 6 34 20"]);
    repo.archive("b", &Set::large().put(FAR_AWAY, town())).run(&check).exits(0);
}

#[test]
fn an_area_that_could_only_pass_or_that_has_conditions_is_refused() {
    let repo = Repo::blessed(&Set::small());
    for command in commands(&repo, &Set::small().without("3/4/2")) {
        repo.run(&format!("{command} --zoom 16")).exits(2).says("no tile to compare").says("at zoom 0-3");
        repo.run(&format!("{command} --bbox 100,-60,101,-59")).exits(0).says("is the box in the right place?");
        repo.run(&format!("{command} {TOWN} --zoom 3")).exits(1);
        repo.run(&format!("{command} {TOWN} --bbox 1,1,2,2")).exits(2).says("one");
        for condition in ["--expect land", "--max-growth 5", "--allow style-broken"] {
            repo.run(&format!("{command} {TOWN} {condition}")).exits(2).says("only the tiles of an area");
        }
    }
}

#[test]
fn an_edit_of_the_style_is_named_since_it_may_change_any_area() {
    use super::styled::{blessed, style, style_layer};
    let repo = blessed(&[style_layer("roads", json!({}))]);
    let commands = ["check a.pmtiles --zoom 3", "diff HEAD --zoom 3"];
    for command in commands {
        repo.run(command).exits(0).omits("style was edited");
    }
    repo.write("corpus/a/map-style.json", style(&[style_layer("roads", json!({"minzoom": 10}))]));
    for command in commands {
        repo.run(command).exits(0).says("style was edited");
    }
}
