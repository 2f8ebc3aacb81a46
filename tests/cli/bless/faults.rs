//! Kills, interrupts and full disks at every write, and writers that race.

use std::process::Stdio;

use crate::kit::*;

const PINS: &str = "[[tile]]\nz = 3\nx = 4\ny = 2\n";

/// Baseline `a` with a pinned tile, and `b.pmtiles`, which changes that tile.
fn ready() -> Repo {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small()).archive("b", &Set::small().put("3/4/2", numbered(1)).put("0/0/0", town()));
    repo.write("corpus/a/manifest.toml", PINS).run("bless a.pmtiles").exits(0);
    repo
}

/// Restores the baseline and runs `line` with a fault at each step in turn, until it gets through. Returns the steps.
fn at_every_step(repo: &Repo, fault: &str, line: &str, mut after_fault: impl FnMut(Run)) -> u32 {
    repo.write("../faults.c", include_str!("faults.c"))
        .shell("cc -shared -fPIC -o ../faults.so ../faults.c -ldl")
        .exits(0);
    let start = repo.baseline();
    for step in 1.. {
        repo.remove("corpus").remove("store");
        for (path, bytes) in &start {
            repo.write(path, bytes);
        }
        let mut command = repo.command(BINARY, line);
        let run: Run = command
            .env("LD_PRELOAD", repo.path("../faults.so"))
            .env("FAULT", fault)
            .env("FAULT_AT", step.to_string())
            .output()
            .unwrap()
            .into();
        if run.code == 0 {
            return step - 1;
        }
        after_fault(run);
    }
    unreachable!()
}

/// The archive whose baseline is in place, whole.
fn whole_baseline(repo: &Repo) -> &'static str {
    repo.run("store verify").exits(0);
    let roots = repo.read("corpus/a/roots");
    ["a.pmtiles", "b.pmtiles"]
        .into_iter()
        .find(|archive| roots.contains(&repo.root(archive)))
        .expect("the old one or the new one")
}

#[test]
fn a_rotation_killed_at_any_step_leaves_the_old_baseline_or_the_new_one_and_can_be_run_again() {
    let repo = ready();
    let finished = ready();
    let mut seen = std::collections::BTreeSet::new();
    finished.shell("$T bless --rotate b.pmtiles && $T store gc").exits(0);
    at_every_step(&repo, "kill", "bless --rotate b.pmtiles", |run| {
        run.exits(-1);
        seen.insert(whole_baseline(&repo));
        repo.shell("$T bless --rotate b.pmtiles && $T store gc --no-cache").exits(0);
        assert!(repo.baseline() == finished.baseline());
    });
    assert_eq!(seen.len(), 2);
}

#[test]
fn ctrl_c_leaves_nothing_half_written_and_no_copy_stale() {
    let repo = ready();
    let steps = at_every_step(&repo, "interrupt", "bless --rotate b.pmtiles", |run| {
        run.exits(130);
        repo.run(&format!("check {}", whole_baseline(&repo))).exits(0);
        assert!(!repo.baseline().keys().any(|path| path.contains("draft")));
    });
    assert!(steps > 10);
}

#[test]
fn a_full_disk_exits_4_and_leaves_the_old_baseline_whole() {
    let repo = ready();
    let steps = at_every_step(&repo, "full", "bless --rotate b.pmtiles", |run| {
        run.exits(4).says("No space left");
        repo.run("check a.pmtiles").exits(0);
    });
    assert!(steps > 10);
    repo.shell("$T check b.pmtiles --no-cache > /dev/full").exits(4);
}

#[test]
fn a_full_disk_under_the_cache_changes_no_verdict() {
    let repo = ready();
    for (archive, code) in [("a", 0), ("b", 1)] {
        repo.shell(&format!("trap '' XFSZ; ulimit -f 1; $T check {archive}.pmtiles")).exits(code);
    }
}

#[test]
fn gc_killed_at_any_step_leaves_the_baseline_whole() {
    let repo = ready();
    repo.run("bless --rotate b.pmtiles").exits(0);
    assert_eq!(at_every_step(&repo, "kill", "store gc --no-cache", |_| _ = repo.run("check b.pmtiles").exits(0)), 14);
}

#[test]
fn rotations_and_gc_that_race_leave_one_whole_baseline() {
    let repo = ready();
    for _ in 0..10 {
        let lines = ["bless --rotate a.pmtiles", "store gc", "bless --rotate b.pmtiles", "store gc", "store verify"];
        let children = lines.map(|line| {
            repo.command(BINARY, line).arg("--no-cache").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        });
        for child in children {
            Run::from(child.wait_with_output().unwrap()).exits(0);
        }
        repo.run(&format!("check {}", whole_baseline(&repo))).exits(0);
    }
}

#[test]
fn check_changes_nothing_in_the_checkout_so_a_read_only_one_will_do() {
    let repo = ready();
    let times = || repo.shell("find . -printf '%p %T@\\n' | sort").out;
    let before = times();
    repo.shell("chmod -R a-w . && $T check b.pmtiles; code=$?; chmod -R u+w .; exit $code").exits(1);
    assert_eq!(times(), before);
}
