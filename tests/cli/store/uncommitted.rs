//! gc, and the objects that git left behind when it took `roots`.

use crate::kit::*;

fn bless(repo: &Repo, number: u64) {
    repo.archive(&format!("a{number}"), &Set::small().put("3/4/2", numbered(number)));
    repo.run(&format!("bless --rotate a{number}.pmtiles --dataset a --root maps")).exits(0);
}

fn git(repo: &Repo, lines: &[&str]) {
    for line in lines {
        repo.git(line).exits(0);
    }
}

fn gc(repo: &Repo) -> Run {
    repo.run("store gc --root maps")
}

/// A project in `maps` with build 0 committed, and build 1 blessed.
fn rotated() -> Repo {
    let repo = Repo::new();
    bless(&repo, 0);
    repo.commit("bless");
    bless(&repo, 1);
    repo
}

#[test]
fn a_baseline_that_was_put_aside_is_whole_after_gc_while_real_garbage_goes() {
    let cases: [(&str, &[&str], &[&str]); 4] = [
        ("stash@{0}", &["stash"], &["stash pop"]),
        ("stash@{1}", &["stash", "rm -q .gitignore", "stash"], &["stash pop stash@{1}"]),
        ("branch side", &["checkout -qb side", "commit -qam rotate", "checkout -q main"], &["checkout -q side"]),
        ("the index", &["add maps/corpus", "restore --source HEAD maps/corpus"], &["restore maps/corpus"]),
    ];
    for (holder, put_aside, bring_back) in cases {
        let repo = rotated();
        git(&repo, put_aside);
        repo.write(&format!("maps/store/a/{}.census", "0".repeat(64)), "");
        gc(&repo).exits(0).says("deleted 1 unused file").says(&format!("that {holder} may need"));
        assert_eq!(repo.json("store gc --check --root maps")["datasets"][0]["kept"][0]["needed_by"], holder);
        repo.run("store gc --check --root maps").exits(0);
        git(&repo, bring_back);
        repo.run("check a1.pmtiles --root maps").exits(0);
    }
}

#[test]
fn the_objects_go_once_nothing_needs_them() {
    let cases: [&[&str]; 3] = [
        &["stash", "stash drop"],
        &["checkout -qb side", "commit -qam rotate", "checkout -q main", "branch -D side"],
        &["checkout -qb side", "add -A", "commit -qm rotate", "checkout -q main", "restore --source side maps/store"],
    ];
    for lines in cases {
        let repo = rotated();
        git(&repo, lines);
        git(&repo, &["restore maps"]);
        gc(&repo).exits(0).omits("deleted 0").omits("warning");
        assert_eq!(repo.git("status --porcelain").out, "");
    }
}

#[test]
fn a_stash_that_holds_its_untracked_files_needs_none_kept() {
    let repo = rotated();
    git(&repo, &["stash -u", "restore --overlay --source stash@{0}^3 maps/store"]);
    gc(&repo).exits(0).omits("deleted 0").omits("warning");
    git(&repo, &["stash pop"]);
    repo.run("check a1.pmtiles --root maps").exits(0);
}

#[test]
fn both_baselines_of_a_stash_are_kept_the_staged_one_too() {
    let repo = rotated();
    git(&repo, &["add maps/corpus"]);
    bless(&repo, 2);
    git(&repo, &["stash"]);
    gc(&repo).exits(0).says("deleted 0");
}

#[test]
fn the_autostash_of_a_stopped_rebase_or_merge_is_heeded() {
    for (start, end) in [("rebase --autostash side", "rebase --abort"), ("merge --autostash side", "merge --abort")] {
        let repo = rotated();
        for (branch, text) in [("-b side", "theirs"), ("main", "ours")] {
            git(&repo, &[&format!("checkout -q {branch}")]);
            git(repo.write("code", text), &["add code", &format!("commit -qm {text}")]);
        }
        repo.git(start).exits(1);
        gc(&repo).exits(0).says("that the autostash may need");
        git(&repo, &[end]);
        repo.run("check a1.pmtiles --root maps").exits(0);
    }
}

#[test]
fn a_branch_of_a_newer_format_keeps_only_what_git_does_not_hold() {
    let repo = rotated();
    repo.write("maps/corpus/a/roots", "format 99\n");
    git(&repo, &["checkout -qb side", "commit -qam newer", "checkout -q main"]);
    gc(&repo).exits(0).says("deleted 0").says("branch side");
    bless(&repo, 1);
    gc(&repo).exits(0).omits("deleted 0").omits("warning");
}

#[test]
fn gc_deletes_nothing_when_git_cannot_read_a_branch_or_a_stash() {
    for reference in [".git/refs/heads/side", ".git/refs/stash"] {
        for content in ["garbage".to_owned(), "1".repeat(40)] {
            let repo = rotated();
            git(&repo, &["stash"]);
            let before = repo.write(reference, &content).write("maps/store/.tilegate-draft-x1", "").files("maps");
            gc(&repo).exits(4).says("nothing was deleted");
            assert!(repo.files("maps") == before, "{reference}: {content}");
        }
    }
}

#[test]
fn the_objects_of_earlier_commits_are_kept_until_git_has_a_copy() {
    let repo = rotated();
    for number in [2, 3] {
        git(&repo, &["commit -qam rotate"]);
        bless(&repo, number);
    }
    git(&repo, &["commit -qam rotate"]);
    bless(&repo, 4);
    bless(&repo, 3);
    let run = gc(&repo).exits(0).omits("deleted 0").says("commit them, so that git has a copy");
    assert_eq!(run.err.matches("that commit ").count(), 2);
    for (commit, number) in [("main~2", 1), ("main~1", 2), ("main", 3)] {
        git(&repo, &["restore maps", &format!("checkout -q {commit}")]);
        repo.run(&format!("check a{number}.pmtiles --root maps")).exits(0);
    }
    git(&repo, &["checkout -q main"]);
    repo.commit("add the objects");
    gc(&repo).exits(0).omits("warning");
}

#[test]
fn the_objects_of_a_commit_that_only_a_remote_branch_or_another_working_tree_has_are_kept() {
    for holder in ["update-ref refs/remotes/origin/side HEAD", "worktree add -q --detach ../other"] {
        let repo = rotated();
        git(&repo, &["commit -qam rotate", holder, "reset -q --hard HEAD~1"]);
        gc(&repo).exits(0).says("deleted 0").says("that commit ");
    }
}
