//! The script of the GitHub Action, on pull requests against the branch `main`.

use super::{overlay, two_datasets};
use crate::kit::*;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.github/action/gate.sh");

fn pull_request() -> Repo {
    let repo = two_datasets();
    repo.git("checkout -qb change").exits(0);
    repo
}

fn rotate_overlay(repo: &Repo) {
    repo.shell("$T bless --rotate --dataset overlay && $T store gc --no-cache").exits(0);
    repo.commit("rotate");
}

/// The job's summary is printed after the script's own output.
fn action(repo: &Repo, variables: &str) -> Run {
    let setup = r#"tilegate() { "$T" --no-cache "$@"; }; export -f tilegate; rm -rf ../pages ../summary"#;
    let defaults = "BASE=main PAGES=../pages GITHUB_STEP_SUMMARY=../summary";
    repo.shell(&format!("{setup}; {defaults} {variables} bash '{SCRIPT}'; code=$?; cat ../summary; exit $code"))
}

#[test]
fn a_changed_tile_fails_until_it_is_rotated_and_then_the_rotation_is_shown() {
    let repo = pull_request();
    action(&repo, "").exits(0).omits("::error");
    repo.archive("build/shops", &overlay().put("3/4/2", numbered(2)));
    action(&repo, "").exits(1).says("::error::tilegate check did not pass");
    assert!(repo.read("../pages/check.html").contains("changed 3 4 2"));
    action(&repo, "ARCHIVE=build/world.pmtiles").exits(0);
    rotate_overlay(&repo);
    action(&repo, "").exits(0).says("differs: overlay").says("same: basemap");
    assert!(repo.read("../pages/diff-overlay.html").contains("changed 3 4 2"));
}

#[test]
fn a_rotation_that_cannot_be_compared_fails_until_it_is_accepted() {
    let repo = pull_request();
    rotate_overlay(repo.write("corpus/overlay/policy.toml", "ignore_ids = ['*']"));
    action(&repo, "").exits(2).says("::error::The baseline of overlay cannot be compared");
    action(&repo, "ACCEPT_NO_VERDICT=true").exits(0).says("::warning::The baseline of overlay");
    repo.remove("corpus/overlay").remove("store/overlay").commit("remove");
    action(&repo, "").exits(3).says("::error::The baseline of overlay");
}

#[test]
fn a_new_dataset_passes_and_is_named() {
    let repo = pull_request();
    repo.write("corpus/third/dataset.toml", "archive = 'build/shops.pmtiles'").run("bless --dataset third").exits(0);
    action(repo.commit("add"), "").exits(0).says("Dataset third is new").omits("overlay is new");
}

#[test]
fn no_slip_in_the_inputs_passes() {
    let repo = pull_request();
    for slip in ["BASE=origin/main", "GATES=", "GATES='verify chekc'", "ARCHIVE=nothing.pmtiles"] {
        action(&repo, slip).exits(2).says("::error::");
    }
    action(&repo, "ROOT=build").exits(3);
}
