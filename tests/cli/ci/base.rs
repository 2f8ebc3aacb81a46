//! Where `ci` finds its base.

use crate::kit::*;

/// A branch `change` that has lost the banks and rotated, and then made another commit. Returns the id of its base too.
fn harmful_branch() -> (Repo, String) {
    let repo = Repo::generator("");
    let base = repo.git("rev-parse HEAD").out.trim().to_owned();
    repo.branch("change").change("no-banks", "").rotated().change("comment", "");
    (repo, base)
}

fn with_variables(repo: &Repo, variables: &str) -> Run {
    repo.shell(&format!("{variables} $T --no-cache ci --gates check"))
}

fn on_github(repo: &Repo, name: &str, event: Json) -> Run {
    repo.write("../event.json", event.to_string());
    with_variables(repo, &format!("GITHUB_EVENT_NAME={name} GITHUB_EVENT_PATH=../event.json"))
}

#[test]
fn a_pull_request_and_a_merge_queue_give_the_base() {
    let (repo, base) = harmful_branch();
    // Nothing else could give the right base.
    repo.sh("git push -q origin main:release; git push -q origin change:main");
    with_variables(&repo, "").exits(0);
    for variables in [
        "GITHUB_BASE_REF=release".to_owned(),
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=release".to_owned(),
        format!("CI_MERGE_REQUEST_TARGET_BRANCH_SHA= CI_MERGE_REQUEST_DIFF_BASE_SHA={base}"),
        format!("CI_MERGE_REQUEST_TARGET_BRANCH_SHA={base}"),
    ] {
        with_variables(&repo, &variables).exits(1).says("bank is gone");
    }
    on_github(&repo, "merge_group", json!({"merge_group": {"base_sha": base}})).exits(1).says("bank is gone");
    let pull_request = json!({"pull_request": {"head": {"sha": repo.git("rev-parse HEAD").out.trim()}}});
    repo.sh("git checkout -q main").build();
    on_github(&repo, "pull_request_target", pull_request).exits(2).says("does not have the commits");
}

#[test]
fn a_push_to_the_main_branch_is_compared_with_what_it_replaced_and_any_other_with_the_main_branch() {
    let (repo, base) = harmful_branch();
    let push = |branch: &str, before: &str| {
        let event =
            json!({"ref": format!("refs/heads/{branch}"), "before": before, "repository": {"default_branch": "main"}});
        let on_gitlab = format!(
            "CI_PIPELINE_SOURCE=push CI_DEFAULT_BRANCH=main CI_COMMIT_BRANCH={branch} CI_COMMIT_BEFORE_SHA={before}"
        );
        [on_github(&repo, "push", event).code, with_variables(&repo, &on_gitlab).code]
    };
    let zeros = "0".repeat(40);
    assert_eq!(push("change", repo.git("rev-parse HEAD~1").out.trim()), [1, 1]);
    assert_eq!(push("change", &zeros), [1, 1]);
    repo.land("change");
    assert_eq!(push("main", &base), [1, 1]);
    assert_eq!(push("main", repo.git("rev-parse HEAD~1").out.trim()), [0, 0]);
    assert_eq!(push("main", &zeros), [2, 2]);
    assert_eq!(push("main", &"a".repeat(40)), [2, 2]);
}

#[test]
fn with_no_variable_the_base_is_the_remotes_default_branch_and_else_there_is_none() {
    let (repo, _) = harmful_branch();
    repo.ci("").exits(1).says("origin/main");
    repo.sh("git remote set-head origin --delete; git remote rename origin upstream")
        .ci("")
        .exits(1)
        .says("upstream/main");
    repo.sh("git remote remove upstream").ci("--accept-no-verdict").exits(2).says("there is no base").says("--base");
    on_github(&repo, "push", json!({})).exits(2);
    repo.ci("--base main").exits(1);
}

#[test]
fn a_missing_merge_base_is_blamed_on_its_own_cause() {
    let (repo, _) = harmful_branch();
    with_variables(&repo, "GIT_TEST_ASSUME_DIFFERENT_OWNER=1").exits(2).says("safe.directory").omits("fetch-depth");
    repo.ci("--base=--all").exits(2).says("a revision that was fetched").omits("fetch-depth").omits("git fetch");
    repo.ci("--base master").exits(2).says("no branch or revision master").says("`git fetch origin master:master`");
    repo.ci("--base origin/next").exits(2).says("git fetch origin next:refs/remotes/origin/next").omits("rev-parse");
    repo.sh("git rev-parse HEAD > .git/shallow").ci("").exits(2).says("fetch-depth: 0").omits("git branch -a");
    Repo::without_git().run("ci --base main").exits(2);
}
