//! What a branch is held to, and what its report says.

use super::generator::*;
use crate::kit::*;

#[test]
fn a_loss_fails_whether_or_not_the_branch_rotated_and_a_gain_needs_only_its_baseline() {
    let repo = Repo::generator("");
    repo.ci("").exits(0).says("impact: none").says("no commits of its own yet");
    repo.branch("gain").change("atms", "").ci("").exits(1).says("mismatch:").says("only its baseline needs updating");
    repo.rotated()
        .ci("")
        .exits(0)
        .says("impact: compatible")
        .omits("no commits of its own")
        .omits("drift gate ran")
        .omits("declared");
    repo.branch("loss").change("atms no-banks", "").ci("").exits(1).says("fail:").says("kind = bank is gone");
    for gates in ["verify", "check", "drift", "'verify\ndrift'"] {
        repo.rotated().ci(&format!("--gates {gates}")).exits(1).says("fail:").says("bank");
    }
}

#[test]
fn the_summary_starts_with_the_verdict_and_ends_with_trailers_that_accept_the_change() {
    let repo = Repo::generator("");
    let run = repo.branch("loss").change("no-service", "").rotated().ci("").exits(1);
    let lines: Vec<&str> = run.out.lines().collect();
    assert!(lines[0].starts_with("fail: ") && lines[1].starts_with("impact: breaking"), "{}", run.out);
    assert!(lines[3] == "losses:" && lines.len() <= 24, "{}", run.out);
    let markdown = repo.change("note", "    Tilegate-Expect: *").ci("--format markdown").says("- warning: ").out;
    assert!(markdown.ends_with("--trailer 'Tilegate-Expect: roads.class=service:less@3'\n```\n"));
    repo.follow(&run).ci("").exits(0).says("class = service is gone").says("), but that is declared");
    assert!(markdown.contains("- roads z3: class = service is gone (50 features)"), "{markdown}");
    run.omits("but that is declared");
}

#[test]
fn a_branch_with_scopes_may_change_nothing_else() {
    let repo = Repo::generator("");
    repo.branch("meant").change("tracks", MORE_TRACKS).rotated().ci("").exits(0);
    repo.change("atms", "").rotated().ci("").exits(1).says("not declared:\n  shops z3");
    repo.branch("both").change("tracks no-service", MORE_TRACKS).rotated().ci("").exits(1).says("service");
}

#[test]
fn require_expect_fails_a_change_of_the_tiles_that_declares_nothing() {
    let repo = Repo::generator("");
    repo.branch("change").change("comment", "").ci("--require-expect").exits(0);
    let run = repo.change("atms", "").rotated().ci("--require-expect").exits(1);
    repo.follow(&run).ci("--require-expect").exits(0);
}

#[test]
fn an_edit_of_the_style_alone_is_judged_before_and_after_its_rotation() {
    let repo = Repo::generator("");
    let mut layers = style_layers();
    layers[2]["paint"] = json!({"line-color": "red"});
    repo.branch("colour").write("style.json", style_of(&layers)).commit("Paint");
    let run = repo.ci("").exits(3).says("stale:").says("does not record the current style");
    repo.follow(&run).ci("").exits(0).says("major z3");

    layers[2]["filter"][2] = json!("mayor");
    repo.write("style.json", style_of(&layers)).commit("Typo").ci("").exits(1).says("style-broken:\n  major");
    let run = repo.rotated().ci("").exits(1).says("style-broken:\n  major");
    repo.ci("--allow style-broken:others").exits(1);
    repo.ci("--allow style-broken:mayor").exits(2);
    repo.ci("--allow style-broken").exits(0);
    repo.follow(&run).ci("").exits(0).says("declared: style-broken:major");
    repo.run("diff origin/main --expect-from-commits").exits(0);
}

#[test]
fn new_data_is_judged_by_drift_against_the_base_whatever_the_branch_expects() {
    let repo = Repo::generator("");
    repo.branch("week").write("data", "49").commit("New data").ci("").exits(1).says("mismatch:");
    repo.ci("--gates verify,drift").exits(0);
    repo.rotated().ci("").exits(0).says("drift gate ran").says("(data changed)").omits("build the tiles again");
    repo.write("data", "1").change("note", "Tilegate-Expect: *").ci("--gates verify,drift").exits(1);
    let run = repo.rotated().ci("").exits(1).says("findings of drift").omits("drift gate ran");
    assert_eq!(repo.json("ci")["datasets"][0]["findings"][0]["gate"], "drift");
    repo.follow(&run).ci("").exits(0);
}

#[test]
fn new_data_with_the_old_tiles_gets_a_warning() {
    let repo = Repo::generator("");
    let warning = "data changed, but no tile changed; did you build the tiles again?";
    repo.branch("week").run("drift").exits(0).omits(warning);
    repo.write("data", "49").run("drift").exits(0).says(warning);
    repo.run("bless --rotate --gc --if-no-drift").exits(0).says(warning).says("drift ran");
    repo.commit("New data").run("ci").exits(0).says(warning);
    repo.write("data", "48").build().run("drift").exits(0).omits(warning);
    repo.run("bless --rotate --gc --if-no-drift").exits(0).says("(data changed)").omits(warning);
    repo.write("data", "1").build().run("bless --rotate --gc --if-no-drift").exits(1).omits("drift ran");
}

#[test]
fn the_next_steps_name_the_file_to_fix_or_to_review() {
    let repo = Repo::generator("");
    repo.branch("policy").write("corpus/map/policy.toml", "ignore_attributes = ['ref']");
    repo.run("bless --rotate --gc").exits(0).says("may come from the edit of policy.toml");
    repo.commit("Ignore").ci("").exits(2).says("# Review this: the policy").says("edit of corpus/map/policy.toml");
    repo.ci("--accept-no-verdict").exits(0).omits("# Review");
    repo.branch("typo").write("corpus/map/manifest.toml", "typo").ci("").exits(2).omits("bless --rotate");
}

#[test]
fn one_more_input_does_not_turn_a_change_of_code_into_new_data() {
    let repo = Repo::generator("");
    let config = repo.read("corpus/map/dataset.toml");
    for inputs in ["['data', 'style.json']", "[]"] {
        repo.branch("inputs").write("corpus/map/dataset.toml", config.replace("['data']", inputs));
        repo.change("atms", "").rotated().ci("").exits(0).says("dataset.toml: inputs");
        repo.ci("").omits("build the tiles again");
        assert_eq!(repo.json("ci")["datasets"][0]["standard"], "no-loss");
    }
}

#[test]
fn an_outsiders_change_is_accepted_by_a_patch_that_leaves_the_checkout_alone() {
    let repo = Repo::generator("");
    repo.sh("git config diff.noprefix true; git config diff.renames copies; git config color.ui always");
    let before = repo.branch("outside").change("tracks", "").sh("git push -q origin outside").baseline();
    let run = repo.ci("--patch ../rotation.patch").exits(1).says("git apply --index ../rotation.patch");
    assert!(repo.baseline() == before && repo.git("status --porcelain").out.is_empty());

    // The outsider has a clone, and no build.
    repo.sh(&format!(
        "git clone -q -b outside ../remote ../clone; cd ../clone; {}; git push -q",
        printed_commands(&run)
    ));
    let patched = repo.sh("git pull -q origin outside").baseline();
    repo.ci("--patch ../rotation.patch").exits(0);
    assert_eq!(repo.read("../rotation.patch"), "");
    assert!(patched == repo.sh("git reset -q --hard HEAD~1").rotated().baseline());
}

#[test]
fn a_patch_holds_every_dataset_of_a_project_below_the_top_of_its_repository() {
    let repo = two_datasets();
    repo.sh("mkdir 'my maps'; mv corpus store build 'my maps'").commit("Move").sh("git checkout -qb change");
    repo.archive("my maps/build/shops", &overlay().put("3/4/3", numbered(1)));
    repo.write("my maps/corpus/third/dataset.toml", "archive = 'build/shops.pmtiles'").commit("Add a dataset");
    let line = "ci --root 'my maps' --base main --gates check --patch ../p";
    repo.follow(&repo.run(line).exits(3)).run(line).exits(0).says("third is new").says("have not changed: basemap");
}

#[test]
fn garbage_a_damaged_baseline_and_an_error_of_verify_each_fail() {
    let repo = Repo::generator("");
    repo.branch("garbage").change("atms", "").build().run("bless --rotate").exits(0);
    let run = repo.commit("Rotate").ci("").exits(3).says("files that no baseline uses");
    repo.follow(&run).ci("").exits(0);
    repo.sh("rm store/map/*.contract").ci("").exits(3).says("is missing");
    repo.change("no-banks", "").ci("").exits(1).says("bank is gone");

    repo.branch("verify").archive("map", &repo.built_tiles().meta("vector_layers", json!([])));
    repo.run("ci").exits(1).says("errors of verify:\n  coverage");
    repo.run("ci --gates check").exits(0);
    repo.change("note", "Tilegate-Allow: coverage").run("ci").exits(0).says("applies to this branch only");
}

#[test]
fn max_growth_in_the_settings_limits_every_gate() {
    let repo = Repo::generator("max_growth = 5");
    let plain = |repo: &Repo| _ = repo.archive("map", &Set { compression: PLAIN, ..repo.built_tiles() });
    plain(repo.branch("growth").write("data", "90").commit("More"));
    repo.run("bless --rotate --gc --dataset map").exits(2).says("grown too much");
    repo.run("drift --allow amount,region").exits(1).says("grew by more than 5%");
    repo.run("ci --allow amount --allow region").exits(1).says("the stored size grew too much");
    repo.run("bless --rotate --gc --dataset map --max-growth 9000").exits(0);
    repo.run("diff HEAD --expect '*'").exits(1).says("grew by more than 5%");
    repo.run("ci --allow amount --allow region --max-growth 9000").exits(0);
    repo.write("corpus/map/dataset.toml", "max_growth = -1").run("check map.pmtiles").exits(2).says("line 1");
}

#[test]
fn with_one_archive_the_other_datasets_are_still_judged_by_their_baselines() {
    let repo = two_datasets();
    repo.sh("git checkout -qb change").archive("build/shops", &Set::of("3/4/2", numbered(2)));
    let line = "ci build/world.pmtiles --base main";
    repo.run(line).exits(0);
    repo.run("bless --rotate --gc --dataset overlay").exits(0);
    repo.commit("Rotate").remove("build/shops.pmtiles").run(line).exits(1).says("in overlay, a loss is not declared");
    repo.run("ci --base main --dataset basemap").exits(0);
    repo.run("ci --base main").exits(2).says("build/shops.pmtiles").says("build the tiles first");
}

#[test]
fn harm_in_one_dataset_decides_the_first_word_and_the_printed_commands_settle_all() {
    let repo = two_datasets();
    repo.sh("git checkout -qb change").archive("build/shops", &Set::of("3/4/2", numbered(2)));
    repo.archive("build/world", &Set::small().put("3/7/7", numbered(1)));
    let line = "ci --base main --gates check";
    let run = repo.run(line).exits(1);
    assert!(run.out.starts_with("fail: "), "{}", run.out);
    repo.follow(&run).run(line).exits(0);
}

#[test]
fn the_library_decides_as_the_command_does() {
    let repo = Repo::generator("");
    let options = tilegate::Options::new().root(repo.path("")).base("origin/main");
    let decide = || tilegate::ci(None, &options).unwrap();
    repo.branch("change").change("no-banks", "").rotated();
    let failed = decide();
    assert!(!failed.passed() && failed.datasets[0].rotated, "{failed}");
    assert_eq!(failed.impact, Some(tilegate::Impact::Breaking));
    repo.change("note", &failed.datasets[0].accepting_trailers.join("\n"));
    assert!(decide().passed());
    assert!(tilegate::ci(None, &options.clone().gates("chekc")).is_err());
}
