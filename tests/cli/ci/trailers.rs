//! Trailers through squashes, rebases and reverts.

use super::generator::*;
use crate::kit::*;

const REBASE: &str =
    "git checkout -q main; git commit -q --allow-empty -m Other; git push -q; git rebase -q main change";

#[test]
fn trailers_survive_each_kind_of_squash_and_still_allow_nothing_else() {
    let on_github = "git reset -q --soft main; git commit -qm 'Title (#1)' -m \"$(git log --reverse --format='* %B' main..ORIG_HEAD)\"";
    let by_rebase = "GIT_SEQUENCE_EDITOR='sed -i.old 2s/pick/squash/' git rebase -qi main";
    let by_merge = "git checkout -qB squashed main; git merge -q --squash change; git commit -q --no-edit";
    let repo = Repo::generator("");
    for squash in [on_github, by_rebase, by_merge] {
        for (second, code) in [("comment", 0), ("no-banks", 1)] {
            repo.branch("change")
                .change("no-service", FEWER_SERVICE_ROADS)
                .change(second, "A body.")
                .rotated()
                .sh(squash);
            assert_eq!(repo.git("rev-list --count main..HEAD").out, "1\n");
            repo.ci("").exits(code).says("declared: roads.class=service:less");
        }
    }
}

#[test]
fn a_branch_built_on_one_that_was_squashed_does_not_inherit_its_trailers() {
    let repo = Repo::generator("");
    repo.branch("first")
        .change("atms", "Tilegate-Expect: shops")
        .rotated()
        .sh("git branch second")
        .land("--squash first");
    repo.sh("git checkout -q second; git merge -q --no-edit main").change("no-banks", "").rotated();
    repo.ci("").exits(1).says("a loss is not declared");
    repo.change("meant", "Tilegate-Expect: shops").ci("").exits(0);
}

#[test]
fn a_squash_that_keeps_only_the_title_fails_until_the_trailers_are_added_again() {
    let repo = Repo::generator("");
    repo.branch("change").change("no-service", FEWER_SERVICE_ROADS).rotated();
    let run = repo.sh("git commit -q --amend -m Title").ci("").exits(1);
    repo.follow(&run).ci("").exits(0);
}

#[test]
fn a_reverted_trailer_stays_reverted_after_a_rebase_or_a_squash() {
    let reworded = "git revert -n HEAD; git commit -qm Undo -m \"This reverts commit $(git rev-parse HEAD).\"";
    let squash = "git checkout -qB squashed main; git merge -q --squash change; git commit -q --no-edit";
    let repo = Repo::generator("");
    for revert in ["git revert --no-edit HEAD", "git revert --no-edit --reference HEAD", reworded] {
        repo.branch("change").change("no-service", "Tilegate-Expect: *").sh(revert).change("no-banks", "").rotated();
        repo.ci("").exits(1).omits("declared: *");
        repo.sh(squash).ci("").exits(1).omits("declared: *");
        repo.sh(REBASE).ci("").exits(1).omits("declared: *");
        repo.run("diff main --expect-from-commits").exits(1);
    }
}

#[test]
fn a_revert_leaves_the_trailers_of_another_commit_with_the_same_title() {
    let repo = Repo::generator("");
    let retitle = |trailer: &str| format!("git commit -q --amend -m Update -m '{trailer}'");
    repo.branch("change").change("atms", "").sh(&retitle("Tilegate-Expect: *"));
    repo.change("no-service", "")
        .sh(&retitle(FEWER_SERVICE_ROADS))
        .sh("git revert --no-edit HEAD~1")
        .change("note", "");
    repo.rotated().sh(REBASE).ci("").exits(0).says("declared: roads.class=service:less\n");
}

#[test]
fn a_revert_of_a_revert_brings_the_trailers_back() {
    let repo = Repo::generator("");
    repo.branch("change").change("no-service", FEWER_SERVICE_ROADS).rotated();
    repo.sh("git revert --no-edit HEAD; git revert --no-edit HEAD").ci("").exits(0).says("declared: roads");
    repo.sh(REBASE).ci("").exits(0).says("declared: roads");
}

#[test]
fn a_revert_of_a_merged_revert_brings_the_trailers_back() {
    for (merge, parent) in [("--ff-only", ""), ("--no-ff", "-m 1")] {
        let repo = Repo::generator("");
        let revert = format!("git revert --no-edit {parent} HEAD");
        repo.branch("change").change("no-service", FEWER_SERVICE_ROADS).rotated().land(&format!("{merge} change"));
        repo.branch("undo").sh(&revert).ci("").exits(0).omits("declared");
        repo.land(&format!("{merge} undo")).branch("again").sh(&revert).ci("").exits(0).says("declared: roads");
    }
}

#[test]
fn reverting_a_merged_gain_is_a_loss_that_must_be_declared() {
    let repo = Repo::generator("");
    repo.branch("gain").change("tracks", MORE_TRACKS).rotated().land("--no-ff gain");
    let run = repo.branch("undo").sh("git revert --no-edit -m 1 HEAD").ci("").exits(1).says("track is gone");
    repo.follow(&run).ci("").exits(0);
}

#[test]
fn a_near_miss_is_refused_and_an_example_allows_nothing() {
    let repo = Repo::generator("");
    for line in ["Tilegate-Expected: shops", "Tilegate-Expect shops", "Tilegate-Allow: styel-broken"] {
        repo.branch("typo").change("atms", line).rotated().ci("--accept-no-verdict").exits(2).says(line);
        repo.run("diff main --expect-from-commits").exits(2).says(line);
    }
    let example = "Write this:\n\n    Tilegate-Expect: *";
    repo.branch("example").change("atms", example).rotated().ci("").exits(0).says("is not a trailer");
    repo.change("no-banks", "").rotated().ci("").exits(1);
}

#[test]
fn a_same_map_commit_followed_by_a_scoped_one_passes_and_hides_no_accident() {
    let repo = Repo::generator("");
    for (edits, scope, code) in [
        ("tracks", MORE_TRACKS, 0),
        ("tracks no-service", MORE_TRACKS, 1),
        ("tracks no-banks", MORE_TRACKS, 1),
        ("atms", "Tilegate-Expect: shops.kind=atm:more", 0),
    ] {
        repo.branch("change").change("no-ref", "Tilegate-Expect: same-map").rotated().change(edits, scope).rotated();
        repo.ci("").exits(code);
        repo.run("diff main --expect-from-commits").exits(code);
    }
    // Without the baseline between them, the two commits must be about different layers.
    repo.sh("git checkout -qB squashed main; git merge -q --squash change; git commit -q --no-edit").ci("").exits(0);
    repo.branch("false").change("no-service", "Tilegate-Expect: same-map").rotated().ci("").exits(1);
    repo.change("atms", "Tilegate-Expect: shops").rotated().ci("").exits(1).says("service");
}

#[test]
fn a_trailer_covers_only_the_dataset_that_its_commit_rotated() {
    let repo = two_datasets();
    let rotate =
        |dataset: &str| format!("$T bless --rotate --gc --dataset {dataset}; git add -A; git commit -qm Rotate");
    repo.sh("git checkout -qb change").archive("build/shops", &Set::of("3/4/2", numbered(2)));
    repo.sh(&(rotate("overlay") + " --trailer 'Tilegate-Expect: *'")).run("ci --base main --gates check").exits(0);
    repo.archive("build/world", &Set::small().put("3/4/2", numbered(77))).sh(&rotate("basemap"));
    repo.run("ci --base main --gates check").exits(1).says("in basemap, a loss").omits("in overlay");
}

#[test]
fn a_trailer_is_text_and_one_that_was_undone_is_only_named() {
    let repo = Repo::generator("");
    let values = ["--expect=*", "x --expect *", "$(touch ran)", "--html=ran", "::error::ran", "##[error]ran"];
    let body = values.map(|value| format!("Tilegate-Expect: {value}\r\n")).concat();
    let run = repo.branch("change").change("atms", &body).rotated().ci("--format markdown").exits(1);
    run.says("allows nothing").omits("\n::error::ran").omits("##[");
    assert!(!repo.path("ran").exists());
    repo.change("note", "Tilegate-Expect: shops\nTilegate-Allow: style-broken:none").ci("").exits(0);
}
