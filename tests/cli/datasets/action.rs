//! The scripts of the GitHub Action, on pull requests against the branch `main`.

use crate::kit::*;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.github/action");

fn pull_request() -> Repo {
    let repo = two_datasets();
    repo.git("checkout -qb change").exits(0);
    repo
}

fn rotate_overlay(repo: &Repo) {
    repo.shell("$T bless --rotate --dataset overlay && $T store gc --no-cache").exits(0);
    repo.commit("rotate");
}

/// What it prints is the job's log. The summary is left in `../summary`.
fn action(repo: &Repo, variables: &str) -> Run {
    let setup = r#"tilegate() { "$T" --no-cache "$@"; }; export -f tilegate; rm -rf ../pages ../summary"#;
    let defaults = "BASE=main PAGES=../pages GITHUB_STEP_SUMMARY=../summary";
    repo.shell(&format!("{setup}; {defaults} {variables} bash '{SCRIPTS}/gate.sh'"))
}

#[test]
fn a_changed_tile_fails_until_it_is_rotated_and_then_the_rotation_is_shown() {
    let repo = pull_request();
    action(&repo, "").exits(0).omits("::error");
    repo.archive("build/shops", &overlay().put("3/4/2", numbered(2)));
    action(&repo, "").exits(1).says("::error::tilegate check did not pass").says("changed 3 4 2");
    assert_eq!(repo.read("../summary").matches("changed 3 4 2").count(), 1);
    assert!(repo.read("../pages/check.html").contains("changed 3 4 2"));
    action(&repo, "ARCHIVE=build/world.pmtiles").exits(0);
    rotate_overlay(&repo);
    action(&repo, "").exits(0).says("differs: overlay").says("Not rotated: `basemap`");
    assert!(repo.read("../pages/diff-overlay.html").contains("changed 3 4 2"));
}

/// The overlay with two layers, of which each has one number.
fn two_layers(shop: u64, road: u64) -> Set {
    let numbered = |name: &str, n: u64| layer(name, [points(&[[10, 10]]).with("n", V::Uint(n))]);
    overlay().put("3/4/2", tile([numbered("shops", shop), numbered("roads", road)]))
}

fn branch_of_two_layers() -> Repo {
    let repo = two_datasets();
    repo.write("corpus/overlay/verify.toml", "allow = ['coverage']");
    rotate_overlay(
        repo.archive("build/shops", &two_layers(1, 1))
            .write("corpus/overlay/manifest.toml", "[[tile]]\nz = 3\nx = 4\ny = 2"),
    );
    repo.git("checkout -qb change").exits(0);
    repo
}

/// Rotates under the flags, and runs the commands that `bless` prints.
fn rotate_as_told(repo: &Repo, set: &Set, flags: &str) {
    let told = repo.archive("build/shops", set).run(&format!("bless --rotate --dataset overlay {flags}")).exits(0).out;
    let commit = told.lines().find(|line| line.contains("git commit")).unwrap();
    repo.shell(&format!("$T store gc && {commit} -qm rotate")).exits(0);
}

#[test]
fn a_declared_change_passes_and_is_on_the_first_lines_of_a_short_summary() {
    let repo = branch_of_two_layers();
    rotate_as_told(&repo, &two_layers(2, 1), "--expect shops.n");
    action(&repo, "REQUIRE_EXPECT=true GITHUB_REPOSITORY=maps/tiles").exits(0).says("### expected: overlay");
    let summary = repo.read("../summary");
    assert!(summary.lines().take(12).any(|line| line.starts_with("- shops z3")), "{summary}");
    let unfolded: String = summary.split("<details>").map(|part| part.rsplit("</details>").next().unwrap()).collect();
    assert!(unfolded.lines().count() <= 20, "{summary}");
    let head = repo.git("rev-parse HEAD").out;
    let link = format!("(https://github.com/maps/tiles/blob/{}/corpus/overlay/tiles/z3-x4-y2.svg)", head.trim());
    assert!(summary.contains(&link), "{summary}");
}

#[test]
fn an_accident_beside_a_declared_change_fails_in_a_second_rotation_and_after_a_squash() {
    for (road, code) in [(1, 0), (2, 1)] {
        let repo = branch_of_two_layers();
        rotate_as_told(&repo, &two_layers(2, 1), "--expect shops.n");
        rotate_as_told(&repo, &two_layers(3, road), "");
        action(&repo, "").exits(code);
        repo.shell("git checkout -qb squashed main && git merge --squash change && git commit -q --no-edit").exits(0);
        let squashed = action(&repo, "").exits(code);
        assert_eq!(squashed.out.contains("**not expected**\n\n- roads z3"), code == 1, "{}", squashed.out);
        repo.shell("git commit -q --allow-empty -m meant --trailer 'tilegate-expect: roads'").exits(0);
        action(&repo, "").exits(0);
    }
}

#[test]
fn a_rotation_with_no_trailer_fails_only_if_one_is_required() {
    let repo = branch_of_two_layers();
    action(&repo, "REQUIRE_EXPECT=true").exits(0);
    rotate_as_told(&repo, &two_layers(2, 1), "");
    action(&repo, "").exits(0);
    action(&repo, "REQUIRE_EXPECT=true").exits(1).says("--trailer 'Tilegate-Expect: shops.n@3'");
    action(&repo, "REQUIRE_EXPECT=yes").exits(2);
}

#[test]
fn a_trailer_covers_only_the_dataset_that_its_commit_rotated() {
    let repo = branch_of_two_layers();
    rotate_as_told(&repo, &two_layers(2, 1), "--expect *");
    repo.archive("build/world", &Set::small().put("3/4/2", numbered(77)));
    repo.shell("$T bless --rotate --dataset basemap && $T store gc").exits(0);
    action(repo.commit("accident"), "")
        .exits(1)
        .says("::error::The rotation of basemap is not")
        .omits("of overlay is not");
}

#[test]
fn a_trailer_is_text_and_one_that_was_undone_is_only_named() {
    let repo = branch_of_two_layers();
    rotate_as_told(&repo, &two_layers(2, 1), "--expect shops.n");
    rotate_as_told(&repo, &two_layers(1, 2), "--expect shops.n --expect roads.n");
    action(&repo, "").exits(0).says(r#"the trailer "shops.n" allows nothing"#);

    let repo = branch_of_two_layers();
    rotate_as_told(&repo, &two_layers(2, 1), "");
    let values = ["--expect=*", "x --expect *", "$(touch ran)", "`touch ran`", "--html=ran", "::error::ran"];
    repo.write(
        "../message",
        format!("text\n\n{}", values.map(|value| format!("Tilegate-Expect: {value}\r\n")).concat()),
    );
    repo.git("commit -q --allow-empty --cleanup=verbatim -F ../message").exits(0);
    action(&repo, "").exits(1).says("not expected").omits("\n::error::ran");
    repo.shell("test ! -e ran").exits(0);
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
    for mistake in ["BASE=origin/main", "GATES=", "GATES='verify chekc'", "ARCHIVE=nothing.pmtiles"] {
        action(&repo, mistake).exits(2).says("::error::");
    }
    action(&repo, "ROOT=build").exits(3);
}

fn write_style(repo: &Repo, key: &str) {
    let dots = json!({"id": "dots", "type": "circle", "source": "s", "source-layer": "land", "filter": ["has", key]});
    let style = json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": [dots]});
    repo.write("corpus/overlay/map-style.json", style.to_string());
}

#[test]
fn a_rotation_that_breaks_the_style_fails_until_the_style_follows_or_it_is_accepted() {
    let repo = pull_request();
    write_style(&repo, "n");
    rotate_overlay(repo.archive("build/shops", &overlay().put("3/4/2", numbered(2))));
    action(&repo, "").exits(0).says("differs: overlay").omits("style-broken");

    let renamed = land([points(&[[10, 10]]).with("number", V::Uint(1))]);
    rotate_overlay(repo.archive("build/shops", &overlay().put("3/4/2", renamed)));
    action(&repo, "ACCEPT_NO_VERDICT=true").exits(1).says("::error::The rotation of overlay is style-broken");
    action(&repo, "ACCEPT_STYLE_BROKEN=true").exits(0).says("::warning::The rotation of overlay is style-broken");
    write_style(&repo, "number");
    action(&repo, "").exits(0).omits("style-broken");

    write_style(&repo, "n");
    rotate_overlay(repo.write("corpus/overlay/policy.toml", "ignore_ids = ['*']"));
    action(&repo, "ACCEPT_NO_VERDICT=true").exits(1).says("::error::The rotation of overlay is style-broken");
    action(&repo, "ACCEPT_STYLE_BROKEN=true").exits(2).says("::error::The baseline of overlay");
}

#[test]
fn a_missing_merge_base_is_blamed_on_its_own_cause() {
    let repo = pull_request();
    let distrusted = action(&repo, "GIT_TEST_ASSUME_DIFFERENT_OWNER=1");
    assert!(distrusted.says("::error::git distrusts the checkout").omits("fetch-depth").code > 1);
    action(&repo, "BASE=mian").exits(2).says("a revision that was fetched").omits("fetch-depth");
    repo.commit("more").shell("git rev-parse HEAD > .git/shallow").exits(0);
    action(&repo, "").exits(2).says("fetch-depth: 0");
}

#[test]
fn a_folders_name_is_one_dataset_and_commands_no_runner() {
    let repo = pull_request();
    repo.write("corpus/##[error]a b/roots", "").commit("add").remove("corpus/##[error]a b");
    action(&repo, "").exits(0).says("Dataset ???error?a?b is new").omits("##[");
}

#[test]
fn tilegate_is_compiled_outside_the_workspace_and_only_if_it_is_missing() {
    let repo = Repo::without_git();
    let install = |setup: &str| {
        let cargo = r#"cargo() { echo "compiled in $PWD"; test -f "${!#}/Cargo.toml"; }; export -f cargo"#;
        let variables = "RUNNER_TEMP=$(cd ../temp && pwd) GITHUB_PATH=../path PATH=/usr/bin:/bin";
        repo.shell(&format!("mkdir -p ../temp; {cargo}; {setup} {variables} bash '{SCRIPTS}/install.sh'")).exits(0)
    };
    assert!(install("").says("compiled in").out.ends_with("/temp\n"));
    install("tilegate() { :; }; export -f tilegate;").omits("compiled");
}

#[test]
fn no_trailer_that_is_reverted_misspelled_or_unprovable_lets_an_accident_pass() {
    for (message, code) in
        [("* Tilegate-Expect : roads", 0), ("Tilegate-Expects: roads", 1), ("Tilegate-Expect: same-map", 1)]
    {
        let repo = branch_of_two_layers();
        rotate_as_told(&repo, &two_layers(1, 2), "");
        action(repo.commit(message), "ACCEPT_NO_VERDICT=true").exits(code);
    }
    let repo = branch_of_two_layers();
    rotate_as_told(&repo, &two_layers(1, 2), "--expect roads");
    repo.git("revert --no-edit HEAD").exits(0);
    rotate_as_told(&repo, &two_layers(2, 3), "");
    action(repo.commit("Tilegate-Expect: shops"), "").exits(1).says("the commits declare: shops\n");
}

#[test]
fn a_baseline_that_moved_to_another_root_has_no_verdict() {
    let repo = pull_request();
    repo.shell("mkdir maps && mv corpus store build maps").exits(0);
    action(repo.commit("move"), "ROOT=maps").exits(3).says("may be it in another place");
    action(&repo, "ROOT=maps ACCEPT_NO_VERDICT=true").exits(0);
}
