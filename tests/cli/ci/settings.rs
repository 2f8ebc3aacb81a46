//! Branches that change the gates themselves.

use crate::kit::*;

#[test]
fn a_loosened_budget_is_named_with_what_the_bases_budget_would_have_found() {
    let repo = Repo::generator("");
    repo.branch("loose").write("corpus/map/drift.toml", "allow = ['number']\n[budget]\nmin_tiles = 3");
    repo.commit("Loosen").ci("").exits(0).says(r#"drift.toml: allow: added ["number"]"#).omits("would have found");
    let run = repo.change("feet", "").rotated().ci("").exits(0).says("only because it changes the settings");
    run.says("the base's settings would have found:\n  number: shops");
    let changed = json!({"file": "corpus/map/drift.toml", "setting": "budget.min_tiles", "old": null, "new": 3});
    assert_eq!(repo.json("ci")["datasets"][0]["settings_changed"][1], changed);
}

#[test]
fn a_loosened_schema_or_verify_toml_is_named_and_an_edited_comment_is_not() {
    let repo = Repo::generator("");
    let kinds = |values: &str| format!("[layer.shops.key.kind]\nvalues = ['cafe', 'inn', 'bank'{values}]");
    repo.write("corpus/map/verify.toml", "schema = '../../schemas/map.toml'");
    repo.write("schemas/map.toml", "extends = 'shops.toml'").write("schemas/shops.toml", kinds(""));
    repo.commit("Add a schema").sh("git push -q");

    repo.branch("comment").write("schemas/map.toml", "\u{feff}# A comment.\r\nextends = \"shops.toml\"\r\n");
    repo.commit("Comment").ci("").exits(0).omits("settings");
    repo.change("atms", "").rotated().ci("").exits(1).says("errors of verify");
    let would_have_found = "would have found:\n  schema in layer \"shops\"";
    repo.write("schemas/shops.toml", kinds(", 'atm'"))
        .ci("")
        .exits(0)
        .says("schemas/shops.toml")
        .says(would_have_found);
    repo.sh("git checkout -q schemas; rm corpus/map/verify.toml");
    repo.ci("").exits(0).says("verify.toml: schema: removed").says(would_have_found);
}

#[test]
fn a_new_policy_needs_a_person_and_still_hides_no_loss() {
    let repo = Repo::generator("");
    repo.branch("policy").write("corpus/map/policy.toml", "ignore_attributes = ['kind']").commit("Ignore").rotated();
    repo.ci("").exits(2).says("the policy of dataset map changed").says("policy.toml: ignore_attributes");
    repo.ci("--accept-no-verdict").exits(0).says("not checked, but accepted");
    repo.change("no-banks", "").rotated().ci("--accept-no-verdict").exits(1).says("bank is gone");
}

#[test]
fn a_branch_that_takes_the_style_out_of_the_gate_needs_a_person() {
    let repo = Repo::generator("");
    repo.branch("record").run("bless --rotate --gc --no-map-style").exits(0);
    repo.commit("Drop the record").ci("").exits(3).says("does not record the current style");
    let config = repo.read("corpus/map/dataset.toml").replace("map_style = 'style.json'", "");
    repo.write("corpus/map/dataset.toml", &config).ci("").exits(2).says("no longer records a map style");
    repo.ci("--accept-no-verdict").exits(0);
    repo.sh("git reset -q --hard origin/main").write("corpus/map/dataset.toml", &config);
    repo.ci("").exits(2).says("no longer names a map style");
}

#[test]
fn a_dataset_that_is_removed_renamed_or_moved_needs_a_person() {
    let repo = Repo::generator("");
    repo.branch("removed").sh("git rm -rq corpus store").commit("Remove").ci("").exits(3).says("removes dataset map");
    repo.ci("--accept-no-verdict").exits(0);
    repo.branch("renamed").sh("git mv corpus/map corpus/new; git mv store/map store/new").commit("Rename");
    repo.ci("").exits(3).says("removes dataset map");
    repo.branch("moved").sh("mkdir maps; git mv corpus store data style.json maps; mv map.pmtiles maps").commit("Move");
    repo.run("ci --root maps").exits(3).says("may have been moved to dataset");
    repo.run("ci --root maps --accept-no-verdict").exits(0);
}

#[test]
fn zooms_that_shut_out_tiles_need_a_person() {
    let repo = Repo::blessed(&Set::small());
    repo.sh("git checkout -qb change").archive("a", &Set { zooms: [1, 3], ..Set::small() });
    repo.run("bless --rotate --gc --dataset a a.pmtiles").exits(0);
    repo.commit("Hide").run("ci a.pmtiles --base main --gates check").exits(2).says("exclude tile 0/0/0");
}
