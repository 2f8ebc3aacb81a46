//! `rotate = "after-merge"`, under which branches carry only their trailers and the main branch rotates.

use super::generator::*;
use crate::kit::*;

fn team() -> Repo {
    Repo::generator("rotate = 'after-merge'")
}

/// What the workflow of the main branch does.
#[track_caller]
fn rotate_on_main(repo: &Repo) -> String {
    repo.ci("--commit").exits(0).says("git push");
    repo.sh("git push -q; test -z \"$(git status --porcelain)\"; $T --no-cache check; $T --no-cache store gc --check");
    repo.git("log -1 --format=%B").out
}

#[test]
fn two_branches_that_are_open_at_once_merge_with_no_conflict_and_are_rotated_on_main() {
    for (merge, rotates_between) in [("--no-ff", true), ("--no-ff", false), ("--squash", false)] {
        let repo = team();
        repo.branch("first").change("no-service", FEWER_SERVICE_ROADS).ci("--patch ../p").exits(0);
        repo.branch("second").change("atms", "").ci("").exits(0);
        assert!(!repo.path("../p").exists());
        repo.land(&format!("{merge} first"));
        if rotates_between {
            rotate_on_main(&repo);
        }
        let message = rotate_on_main(repo.land(&format!("{merge} second")));
        assert!(message.starts_with("Rotate the baseline of map\n\npass: "), "{message}");
        assert!(message.contains("kind = atm is new") && message.contains("service is gone") != rotates_between);
        let head = repo.git("rev-parse HEAD").out;
        repo.ci("--commit").exits(0).omits("git push");
        assert_eq!(repo.git("rev-parse HEAD").out, head);
    }
}

#[test]
fn a_branch_that_starts_before_the_rotation_inherits_the_trailers_and_no_more() {
    let repo = team();
    repo.branch("first").change("no-service", FEWER_SERVICE_ROADS).land("--no-ff first");
    repo.branch("harmless").change("atms", "").ci("").exits(0);
    repo.branch("declared").change("tracks", MORE_TRACKS).ci("").exits(0);
    repo.change("atms", "").ci("").exits(1).says("not declared:\n  shops");
    repo.branch("harmful")
        .change("no-banks", "")
        .ci("")
        .exits(1)
        .says("not declared:\n  shops z3  kind = bank is gone");
}

#[test]
fn the_main_branch_commits_nothing_that_fails() {
    let repo = team();
    repo.branch("change").change("tracks no-banks", MORE_TRACKS).land("--no-ff change");
    let head = repo.git("rev-parse HEAD").out;
    let run = repo.ci("--commit").exits(1).says("bank is gone");
    assert_eq!((repo.git("rev-parse HEAD").out, repo.git("status --porcelain").out), (head, String::new()));
    rotate_on_main(repo.follow(&run));
}

#[test]
fn trailers_that_led_to_no_rotation_allow_no_later_accident() {
    let repo = team();
    repo.branch("idle").change("comment", "Tilegate-Expect: *").land("--no-ff idle");
    assert!(rotate_on_main(&repo).starts_with("Confirm"));
    repo.branch("accident").change("no-banks", "").ci("").exits(1);
    repo.land("accident").ci("--commit").exits(1);
}

#[test]
fn a_data_update_and_a_code_branch_can_land_in_either_order() {
    for rotates_between in [true, false] {
        let repo = team();
        repo.branch("code").change("no-ref", "Tilegate-Expect: roads.ref").ci("").exits(0);
        repo.branch("data").write("data", "48").commit("New data").ci("").exits(0);
        repo.land("--no-ff data");
        if rotates_between {
            rotate_on_main(&repo);
        }
        // The branch still builds the old data, and its merge with the main branch builds the new.
        repo.sh("git checkout -q code").ci("").exits(0);
        repo.sh("git checkout -q --detach main; git merge -q --no-edit code").ci("").exits(0);
        repo.change("no-banks", "").ci("").exits(1).says("bank");
        rotate_on_main(repo.land("--no-ff code"));
    }
}

#[test]
fn new_data_that_is_not_rotated_yet_hides_no_small_loss_of_a_branch() {
    let repo = team();
    repo.write("data", "5").commit("A small extract").rotated().sh("git push -q");
    repo.write("data", "6").commit("New data").sh("git push -q");
    repo.branch("gain").change("atms", "").ci("").exits(0);
    repo.branch("loss").change("no-banks", "").ci("").exits(1).says("bank is gone").omits("--trailer");
}

#[test]
fn a_merge_that_was_reverted_leaves_no_trailer() {
    let repo = team();
    repo.branch("wide").change("no-service", "Tilegate-Expect: *").land("--no-ff wide");
    repo.sh("git revert --no-edit -m 1 HEAD; git push -q").ci("--commit").exits(0).omits("git push");
    repo.branch("accident").change("no-banks", "").ci("").exits(1);
}

#[test]
fn a_branch_that_rotates_or_changes_the_policy_must_bring_the_right_baseline() {
    let repo = team();
    repo.branch("rotated").change("atms", "").rotated().change("tracks", "").ci("").exits(1).says("mismatch:");
    repo.branch("policy").write("corpus/map/policy.toml", "ignore_ids = ['*']").commit("Ignore ids");
    repo.ci("--accept-no-verdict").exits(3);
    repo.rotated().ci("--accept-no-verdict").exits(0);
    repo.land("--no-ff policy").ci("--commit").exits(0);
}

#[test]
fn a_near_miss_on_the_main_branch_blocks_the_rotation_and_no_other_branch() {
    let repo = team();
    repo.change("atms", "Tilegate-Expects: shops")
        .sh("git push -q")
        .ci("--commit")
        .exits(2)
        .says("Tilegate-Rotated: map");
    repo.branch("other").change("comment", "Tilegate-Rotated: map").ci("").exits(0);
    rotate_on_main(repo.land("other"));
}

#[test]
fn a_commit_is_refused_without_the_setting_or_with_files_that_are_not_committed() {
    Repo::generator("").ci("--commit").exits(2).says("after-merge");
    let repo = team();
    repo.change("atms", "").write("data", "49").ci("--commit").exits(2).says("data differs from HEAD");
    repo.sh("git checkout data").write("corpus/map/notes.txt", "mine").ci("--commit").exits(0);
    assert_eq!(repo.git("status --porcelain").out, "?? corpus/map/notes.txt\n");
}
