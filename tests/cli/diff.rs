//! `diff`, `log`, and merges.

use crate::kit::*;

#[test]
fn diff_reads_few_objects_from_old_revisions_after_gc() {
    let repo = Repo::blessed(&Set::large());
    repo.rotate(&Set::large().put("6/20/30", town()), "one").rotate(&Set::large().put("6/0/0", town()), "two");
    repo.remove("corpus").remove("store").remove("a.pmtiles");
    assert_eq!(
        repo.run("diff HEAD~2 HEAD~1").exits(1).says("4,096 -> 4,097 features").omits("z3").changes(),
        ["changed 6 20 30"]
    );
    assert_eq!(repo.json("diff HEAD~2 HEAD~1")["objects_read"], 11);
    assert_eq!(repo.json("diff HEAD HEAD")["objects_read"], 0);
    repo.run("diff no-such-revision").exits(2);
    repo.run("diff -- --output=x HEAD").exits(2);
    assert!(!repo.path("x").exists());
}

#[test]
fn diff_takes_folders_and_works_at_the_coarser_mode() {
    let repo = Repo::blessed(&Set::large());
    repo.archive("b", &Set::large().put("6/20/30", town()));
    repo.run("bless a.pmtiles --root ../same --mode buckets --bucket-zoom 4").exits(0);
    repo.run("bless b.pmtiles --root ../other --mode buckets --bucket-zoom 1").exits(0);
    repo.run("diff ../same/corpus/a").exits(0);
    assert_eq!(repo.run("diff HEAD ../other/corpus/b --dataset a").exits(1).changes(), ["bucket 6 1/0/0"]);
    assert_eq!(repo.run("diff ../other/corpus/b").exits(1).changes(), ["bucket 6 1/0/0"]);
    assert_eq!(repo.run("diff ../other/corpus/b/ ../same/corpus/a").exits(1).changes(), ["bucket 6 1/0/0"]);
}

#[test]
fn log_lists_rotations_and_finds_those_of_one_tile() {
    let repo = Repo::blessed(&Set::small());
    repo.rotate(&Set::small().run("3/0/0", 16, town()), "sea")
        .commit("unrelated")
        .rotate(&Set::small().run("3/0/0", 16, town()).without("3/4/2"), "town");
    let subjects = |flags: &str| {
        let log = repo.run(&format!("log {flags}")).exits(0).out;
        log.lines()
            .filter(|line| line.starts_with(|c: char| c.is_ascii_hexdigit()))
            .map(|line| line[22..].to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(subjects(""), ["town (1 tile removed)", "sea (16 tiles changed)", "bless (26 tiles added)"]);
    assert_eq!(subjects("--tile 3/1/1"), ["sea (1 tile changed)", "bless (1 tile added)"]);
    assert_eq!(subjects("--at 10,50 --zoom 3"), ["town (1 tile removed)", "bless (1 tile added)"]);
}

#[test]
fn two_rotations_conflict_in_roots_and_a_third_is_the_way_out() {
    let repo = Repo::blessed(&Set::large());
    let ours = |set: Set| set.put("0/0/0", town());
    let theirs = |set: Set| set.put("6/20/30", town());
    repo.git("checkout -qb side").exits(0);
    repo.rotate(&theirs(Set::large()), "theirs").git("checkout -q main").exits(0);
    repo.rotate(&ours(Set::large()), "ours").git("merge side").exits(1).says("corpus/a/roots");
    repo.archive("a", &ours(theirs(Set::large())))
        .run("check a.pmtiles")
        .exits(3)
        .says("conflicted")
        .says("tilegate bless --rotate --dataset a a.pmtiles");
    let run = repo.run("bless --rotate --dataset a a.pmtiles").exits(0).says("against HEAD").says("against MERGE_HEAD");
    assert_eq!(run.omits("bytes before").changes(), ["changed 6 20 30", "changed 0 0 0"]);
    repo.run("store gc").exits(0);
    repo.git("add -A corpus store").exits(0);
    repo.git("commit -q --no-edit").exits(0);
    assert!(repo.baseline() == Repo::blessed(&ours(theirs(Set::large()))).baseline());
}

#[test]
fn log_keeps_the_rotations_of_a_branch_whose_baseline_a_merge_replaced() {
    let repo = Repo::blessed(&Set::small());
    repo.git("checkout -qb side").exits(0);
    repo.rotate(&Set::small().without("3/4/2"), "theirs").git("checkout -q main").exits(0);
    repo.rotate(&Set::small().put("3/4/2", numbered(1)), "ours").git("merge side").exits(1);
    repo.rotate(&Set::small().without("3/4/2"), "merged")
        .run("log --tile 3/4/2")
        .says("ours")
        .says("theirs")
        .says("merged");
}

#[test]
fn log_lists_a_merged_pull_request_once_and_names_its_commits() {
    let repo = Repo::blessed(&Set::small());
    let first = Set::small().put("0/0/0", town());
    repo.git("checkout -qb side").exits(0);
    repo.rotate(&first, "first step").rotate(&first.without("3/4/2"), "second step");
    repo.git("checkout -q main").exits(0);
    repo.git("merge -q --no-ff -m pull side").exits(0);
    let rotations = &repo.json("log")["rotations"];
    assert_eq!(rotations.as_array().unwrap().len(), 2);
    assert_eq!(rotations[0]["merged"][1]["subject"], "first step");
    let run = repo.run("log").says("pull (1 tile changed, 1 tile removed)\n  merges ");
    assert_eq!(run.out.matches("second step").count(), 1);
    assert_eq!(repo.json("log --tile 3/4/2")["rotations"].as_array().unwrap().len(), 2);
}

#[test]
fn log_finds_the_rotations_of_one_layer_and_says_only_what_they_did_to_it() {
    let map = |roads: i32, shops: i32| {
        let of = |name: &str, count: i32| layer(name, (0..count).map(|n| points(&[[n, n]])));
        Set::of(
            "3/4/2",
            tile([of("roads", roads), of("shops", shops)].into_iter().filter(|it| !it.features.is_empty())),
        )
    };
    let repo = Repo::blessed(&map(5, 0));
    repo.rotate(&map(5, 3), "open").rotate(&map(9, 3), "build").rotate(&map(2, 0), "close");
    let subjects = |layer: &str| {
        let log = repo.json(&format!("log --layer {layer}"));
        log["rotations"].as_array().unwrap().iter().map(|it| it["subject"].to_string()).collect::<String>()
    };
    assert_eq!(subjects("shops"), r#""close""open""#);
    assert_eq!(subjects("roads"), r#""close""build""bless""#);
    repo.run("log --layer shops").exits(0).says("shops").omits("roads");
    repo.run("log --layer shop").exits(2).says(r#"has a layer "shop""#);
}
