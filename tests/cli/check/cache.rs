//! The cache saves time where receipts miss, and changes no verdict.

use crate::kit::*;

/// Tiles large enough to be cached. Builds with another `noise` differ in bytes and not in content.
fn build(noise: usize, last_id: u64) -> Set {
    let padded = |id: u64| {
        let layer = layer("land", [points(&[[1, 1]]).id(id)]);
        tile([Layer { keys: vec!["unused".repeat(50 + noise)], ..layer }])
    };
    Set { compression: PLAIN, ..Set::of("3/0/0", padded(1)) }.put("3/0/1", padded(2)).put("3/4/2", padded(last_id))
}

fn hits(repo: &Repo, archive: &str, code: i32) -> Json {
    repo.run_cached(&format!("check {archive}.pmtiles --format json")).exits(code).json()["cache_hits"].clone()
}

/// With `b.pmtiles`, a twin of the blessed archive, in the cache, and `c.pmtiles`, which differs from it in one tile.
fn warm() -> Repo {
    let repo = Repo::blessed(&build(0, 3));
    assert_eq!(hits(&repo, "a", 0), 0);
    assert!(!repo.path("../cache").exists(), "neither bless nor a check whose receipts all hit has a use for it");
    repo.archive("b", &build(1, 3)).archive("c", &build(1, 4));
    assert_eq!(hits(&repo, "b", 0), 0);
    repo
}

#[test]
fn a_blob_that_was_decoded_before_is_not_decoded_again() {
    let repo = warm();
    assert_eq!(hits(&repo, "b", 0), 3);
    assert_eq!(hits(&repo, "c", 1), 2);
    assert_eq!(repo.run_cached("check c.pmtiles").out, repo.run("check c.pmtiles").out);
    assert_eq!(repo.json("check b.pmtiles")["cache_hits"], 0, "--no-cache");
    assert_eq!(repo.run_cached("check b.pmtiles --decode-all --format json").json()["cache_hits"], 0);
}

#[test]
fn entries_made_under_one_policy_or_compression_are_not_used_under_another() {
    let repo = warm();
    repo.write("corpus/a/policy.toml", "ignore_ids = ['*']").run("bless --rotate a.pmtiles").exits(0);
    assert_eq!(hits(&repo, "c", 0), 0);
    let mut mislabelled = build(1, 4).pmtiles();
    mislabelled[98] = ZSTD;
    repo.write("c.pmtiles", mislabelled).run_cached("check c.pmtiles").exits(2);
}

#[test]
fn a_file_that_fails_its_checksum_is_not_believed() {
    let repo = warm();
    let (path, whole) = repo.files("../cache").pop_first().unwrap();
    for at in [0, 20, whole.len() - 1] {
        let mut damaged = whole.clone();
        damaged[at] ^= 1;
        assert_eq!(hits(repo.write(&path, damaged), "b", 0), 0);
    }
    assert_eq!(hits(&repo, "b", 0), 3, "it is written afresh");
}

#[test]
#[cfg(unix)]
fn a_cache_that_cannot_be_read_or_written_neither_blocks_nor_kills_a_check() {
    let repo = warm();
    repo.shell("for file in ../cache/*; do rm $file; mkfifo $file; done").exits(0);
    assert_eq!(hits(&repo, "b", 0), 0);
    repo.remove("../cache").shell("ulimit -f 0; $T check b.pmtiles").exits(0).says("pass");
    assert!(repo.files("../cache").is_empty(), "no draft is left");
    repo.remove("../cache").write("../cache", "a file");
    assert_eq!(hits(&repo, "c", 1), 0);
}

#[test]
fn checks_run_at_once() {
    let repo = warm();
    let start = |stem: &str| {
        repo.command(BINARY, &format!("check {stem}.pmtiles")).stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    assert_eq!(["b", "c", "b", "c"].map(start).map(|mut child| child.wait().unwrap().code()), [0, 1, 0, 1].map(Some));
}

#[test]
fn the_oldest_of_too_many_files_are_evicted() {
    let repo = warm();
    for age in 1..=9 {
        let name = format!("../cache/{age:032}-{age:032}");
        let file = std::fs::File::options().write(true).open(repo.write(&name, "old").path(&name)).unwrap();
        file.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(age * 60)).unwrap();
    }
    hits(&repo, "c", 1);
    let kept = repo.files("../cache");
    assert_eq!(kept.len(), 8);
    assert!(kept.keys().all(|name| !name.ends_with(&format!("{:032}", 8)) && !name.ends_with(&format!("{:032}", 9))));
}

#[test]
fn gc_trims_what_other_executables_left_and_nothing_else() {
    let repo = warm();
    let kept = repo.write("../cache/mine", "x").files("../cache");
    repo.write(&format!("../cache/{0}-{0}", "1".repeat(32)), "old").run_cached("store gc").exits(0).says("trimmed");
    assert!(repo.files("../cache") == kept);
}
