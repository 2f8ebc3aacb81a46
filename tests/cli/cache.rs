//! The cache saves time and changes no verdict.

use crate::kit::*;

fn warm(set: &Set) -> Repo {
    let repo = Repo::blessed(set);
    assert!(!repo.path("../cache").exists(), "bless has no use for it");
    repo.run_cached("check a.pmtiles").exits(0);
    assert!(!repo.files("../cache").is_empty());
    repo
}

#[test]
fn a_tile_edited_in_place_is_caught_and_reported_as_with_no_cache() {
    let repo = warm(&Set::large());
    let before = std::fs::metadata(repo.path("a.pmtiles")).unwrap();
    repo.archive("a", &Set::large().put("6/20/30", numbered(9999)));
    let file = std::fs::File::options().write(true).open(repo.path("a.pmtiles")).unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(file.metadata().unwrap().len(), before.len());
    let cold = repo.run("check a.pmtiles").exits(1);
    assert_eq!(cold.changes(), ["changed 6 20 30"]);
    (0..2).for_each(|_| assert_eq!(repo.run_cached("check a.pmtiles").exits(1).out, cold.out));
}

#[test]
fn entries_made_under_one_policy_or_compression_are_not_used_under_another() {
    let with_id = |id: u64| Set::of("3/4/2", land([points(&[[1, 1]]).id(id)]));
    let repo = Repo::without_git();
    repo.archive("a", &with_id(1))
        .archive("b", &with_id(2))
        .write("corpus/a/policy.toml", "ignore_ids = ['*']")
        .run("bless a.pmtiles")
        .exits(0);
    repo.run_cached("check b.pmtiles").exits(0);
    repo.archive("c", &Set::of("3/4/2", land([points(&[[1, 1]])])))
        .remove("corpus/a/policy.toml")
        .run("bless --rotate c.pmtiles")
        .exits(0);
    repo.run_cached("check b.pmtiles").exits(1);
    repo.run_cached("check c.pmtiles").exits(0);
    let mut mislabelled = std::fs::read(repo.path("c.pmtiles")).unwrap();
    mislabelled[98] = ZSTD;
    repo.write("c.pmtiles", mislabelled).run_cached("check c.pmtiles").exits(2);
}

#[test]
fn a_corrupt_locked_or_unusable_cache_changes_no_verdict() {
    let repo = warm(&Set::small());
    repo.archive("b", &Set::small().put("3/4/2", numbered(1)));
    let both_verdicts = || {
        repo.run_cached("check a.pmtiles").exits(0).omits("panic");
        repo.run_cached("check b.pmtiles").exits(1).omits("panic");
    };
    for (path, bytes) in repo.files("../cache") {
        repo.write(&path, bytes.iter().enumerate().map(|(at, byte)| byte ^ u8::from(at % 7 == 0)).collect::<Vec<u8>>());
        both_verdicts();
    }
    let slot =
        std::fs::File::open(std::fs::read_dir(repo.path("../cache")).unwrap().next().unwrap().unwrap().path()).unwrap();
    slot.lock().unwrap();
    both_verdicts();
    repo.remove("../cache").write("../cache", "a file");
    both_verdicts();
}

#[test]
fn checks_run_at_once() {
    let repo = warm(&Set::large());
    repo.archive("b", &Set::large().without("6/1/1"));
    let children = ["a", "b", "a", "b"].map(|stem| {
        repo.command(BINARY, &format!("check {stem}.pmtiles")).stdout(std::process::Stdio::null()).spawn().unwrap()
    });
    assert_eq!(children.map(|mut child| child.wait().unwrap().code()), [0, 1, 0, 1].map(Some));
}

#[test]
fn gc_trims_what_other_executables_left_and_nothing_else() {
    let repo = warm(&Set::small());
    let kept = repo.write("../cache/mine", "x").files("../cache");
    repo.write(&format!("../cache/{0}-{0}/sled/db", "0".repeat(32)), "old")
        .run_cached("store gc")
        .exits(0)
        .says("trimmed");
    assert!(repo.files("../cache") == kept);
}
