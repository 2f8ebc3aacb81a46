//! The hash of format 1 can miss a change, so that format passes no archive. Its trees can still be read.

use super::{GOLDEN, copy, flags};
use crate::kit::*;

/// Dataset `city` in format 1, blessed from `tagged("place", "city")`.
const GOLDEN_CITY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden-1-city");

fn tagged(key: &str, value: &str) -> Set {
    Set::of("3/4/2", land([points(&[[1, 1]]).with(key, value)]))
}

#[test]
fn a_key_and_a_value_that_trade_places_pass_neither_before_nor_after_a_migration() {
    for migration in ["upgrade", "bless --rotate"] {
        let repo = copy(GOLDEN_CITY);
        repo.archive("city", &tagged("place", "city")).archive("swapped", &tagged("city", "place"));
        repo.run("check swapped.pmtiles").exits(3).says("tilegate upgrade");
        repo.run(&format!("{migration} city.pmtiles")).exits(0);
        repo.run("check city.pmtiles").exits(0);
        repo.run("check swapped.pmtiles").exits(1).omits("upgrade");
    }
}

#[test]
fn every_verdict_on_an_archive_exits_3_and_names_the_fix() {
    let repo = copy(GOLDEN);
    let before = repo.baseline();
    for command in [
        "check",
        "check --list-tiles",
        "check --expect land",
        "drift",
        "bless --rotate --expect land",
        "bless --rotate --if-no-drift",
        "bless --rotate --max-growth 5",
    ] {
        let run = repo.run(&format!("{command} known.pmtiles {}", flags("leaves")));
        run.exits(3).says("tilegate upgrade --dataset leaves OLD --set 'golden=1'");
    }
    for command in ["diff HEAD --expect land", "diff HEAD --max-growth 5", "render-manifest"] {
        repo.run(&format!("{command} --dataset leaves")).exits(3).says("tilegate upgrade");
    }
    assert!(repo.baseline() == before);
}

#[test]
fn diff_log_and_store_work_on_its_trees_and_warn_once() {
    let repo = copy(GOLDEN);
    for command in ["diff HEAD", "log", "store verify"] {
        let run = repo.run(&format!("{command} --dataset leaves")).exits(0);
        assert_eq!(run.err.matches("tilegate upgrade").count(), 1, "{command}");
    }
    repo.shell(&format!("cp -R '{GOLDEN_CITY}'/. .")).exits(0);
    repo.run("diff corpus/leaves corpus/city --limit 0")
        .exits(1)
        .says("changed 3 4 2")
        .says("z3 boundaries: 1 -> 0 features");
    repo.run("diff corpus/leaves corpus/city --list-tiles").exits(1).says("3/4/2");
}

#[test]
fn no_comparison_across_the_migration_gives_a_verdict() {
    let repo = copy(GOLDEN);
    let rotated = repo.run(&format!("bless --rotate other.pmtiles {}", flags("leaves"))).exits(0);
    rotated.says("the scheme changed").says("z3 boundaries: 1 -> 0 features").omits("archive.bounds");
    repo.run("diff HEAD --dataset leaves").exits(2).says("different schemes");
    repo.commit("rotate").run("log --dataset leaves").exits(0).says("the scheme changed");
}

#[test]
fn digest_gives_the_same_root_beside_a_baseline_of_format_1() {
    let repo = copy(GOLDEN);
    let alone = Repo::without_git();
    alone.write("known.pmtiles", std::fs::read(repo.path("known.pmtiles")).unwrap());
    assert_eq!(repo.root("known.pmtiles --dataset leaves"), alone.root("known.pmtiles"));
}
