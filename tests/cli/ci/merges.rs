//! Branches that bring their own baselines, through commits and conflicts.

use super::generator::*;
use crate::kit::*;

const EXPECT_TRACKS: &str = "bless --rotate --gc --expect roads.class=track:more";

#[test]
fn the_printed_commit_takes_the_code_with_the_baseline_and_its_trailers_pass() {
    let repo = Repo::generator("");
    let mut layers = style_layers();
    layers.pop();
    repo.branch("change").write("code/tracks", "").sh("git add code").write("style.json", style_of(&layers));
    let told = repo.write("code/tracks", "edited").build().run(&format!("{EXPECT_TRACKS} --allow style-broken:shops"));
    repo.sh(&(printed_commands(&told.exits(0)) + " -m 'Add tracks'"));
    assert_eq!(repo.git("status --porcelain").out, "");
    repo.ci("").exits(0).says("declared: roads.class=track:more, style-broken:shops");
}

#[test]
fn a_conflict_with_new_data_or_new_code_is_settled_under_the_branchs_own_scopes() {
    for (start, finish) in [("merge main", "git commit -q --no-edit"), ("rebase main", "git rebase --continue")] {
        for (file, text) in [("data", "48"), ("code/atms", "")] {
            let repo = Repo::generator("");
            repo.branch("change").change("tracks", MORE_TRACKS).rotated();
            repo.branch("other").write(file, text).commit("Other").rotated().land("other");
            repo.sh("git checkout -q change").ci("").exits(0);
            repo.git(start).exits(1);
            repo.write("code/no-banks", "").build().run(EXPECT_TRACKS).exits(2).says("bank is gone");
            repo.remove("code/no-banks").build().run(EXPECT_TRACKS).exits(0);
            repo.sh(&format!("git add -A; {finish}")).ci("").exits(0);
        }
    }
}

#[test]
fn a_conflict_names_each_difference_once_and_only_the_parents_of_this_merge() {
    let repo = Repo::generator("");
    repo.branch("change").change("tracks", "").rotated();
    repo.branch("other").change("atms", "").rotated().land("other");
    repo.sh("git checkout -q change; git update-ref REBASE_HEAD main~1").git("merge main").exits(1);
    let refused = repo.write("data", "48").build().run("bless --rotate").exits(2);
    assert_eq!(refused.err.matches("differs: input.given.0.xxh3_128").count(), 1, "{}", refused.err);
    repo.run("bless --rotate --dataset map").exits(0).says("against MERGE_HEAD").omits("REBASE_HEAD");
}
