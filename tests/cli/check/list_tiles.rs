//! `--list-tiles`, against a comparison of every address.

use std::collections::{BTreeMap, BTreeSet};

use crate::kit::*;

/// The number in each tile that is there.
type Numbers = BTreeMap<String, u64>;

/// Zooms 0 to 6, where other seeds change, add and remove some tiles, and the odd ones have a tile at zoom 8.
fn numbers(seed: u64) -> Numbers {
    let addresses = (0..=6).flat_map(|z| (0..1 << z).flat_map(move |x| (0..1 << z).map(move |y| (z, x, y))));
    let number = |(z, x, y): (u64, u64, u64)| {
        let is_edited = seed > 0 && (x * 31 + y * 17 + z) % (40 * seed) == 0;
        let number = (x / 3 + y + u64::from(is_edited)) % 5;
        (number > 0).then(|| (format!("{z}/{x}/{y}"), number))
    };
    addresses.filter_map(number).chain((seed % 2 == 1).then(|| ("8/1/2".to_owned(), 1))).collect()
}

fn write(repo: &Repo, name: &str, numbers: &Numbers) {
    let set = numbers.iter().fold(Set::of("0/0/0", numbered(9)), |set, (address, n)| set.put(address, numbered(*n)));
    repo.archive(name, &Set { zooms: [0, 6], ..set });
}

fn differing(old: &Numbers, new: &Numbers) -> BTreeSet<String> {
    old.keys().chain(new.keys()).filter(|address| old.get(*address) != new.get(*address)).cloned().collect()
}

fn listed(run: Run) -> BTreeSet<String> {
    let lines: BTreeSet<String> = run.out.lines().map(str::to_owned).collect();
    assert_eq!(lines.len(), run.out.lines().count(), "a tile is listed twice");
    lines
}

fn blessed(flags: &str) -> Repo {
    let repo = Repo::new();
    write(&repo, "a", &numbers(0));
    repo.run(&format!("bless a.pmtiles {flags}")).exits(0);
    repo.commit("bless");
    repo
}

#[test]
fn every_command_lists_exactly_the_tiles_that_differ() {
    let repo = blessed("");
    for seed in [0, 1, 2, 7] {
        write(&repo, "b", &numbers(seed));
        let expected = differing(&numbers(0), &numbers(seed));
        let code = i32::from(seed > 0);
        assert_eq!(expected.len() > 5, seed > 0);
        for line in ["check b.pmtiles", "check b.pmtiles --decode-all", "regress b.pmtiles --against a.pmtiles"] {
            assert_eq!(listed(repo.run(&format!("{line} --list-tiles")).exits(code)), expected, "{line}");
        }
        repo.run("bless --rotate b.pmtiles").exits(0);
        assert_eq!(listed(repo.run("diff HEAD --list-tiles").exits(code)), expected);
        repo.git("checkout -q -- corpus").exits(0);
    }
}

#[test]
fn a_bucket_is_listed_whole_with_a_warning_unless_the_old_archive_is_given() {
    let repo = blessed("--mode buckets --bucket-zoom 4");
    let mut edited = numbers(0);
    edited.insert("6/9/6".into(), 8);
    write(&repo, "b", &edited);
    let bucket: BTreeSet<String> = (8..12).flat_map(|x| (4..8).map(move |y| format!("6/{x}/{y}"))).collect();
    assert_eq!(listed(repo.run("check b.pmtiles --list-tiles").exits(1).says("every address in 1 bucket")), bucket);
    assert_eq!(repo.run("check b.pmtiles --list-tiles --against a.pmtiles").exits(1).omits("bucket").out, "6/9/6\n");
}

#[test]
fn a_template_spells_each_tile_and_the_exit_code_is_the_verdicts() {
    let repo = blessed("");
    let mut edited = numbers(0);
    edited.insert("3/4/2".into(), 8);
    write(&repo, "b", &edited);
    let run = repo.run("check b.pmtiles --expect land.n --list-tiles=https://example.org/{z}/{x}/{-y}.pbf?row={y}");
    assert_eq!(run.exits(0).out, "https://example.org/3/4/5.pbf?row=2\n");
    assert_eq!(repo.run("check --list-tiles b.pmtiles --expect land:geometry").exits(1).out, "3/4/2\n");
    for flags in ["--list-tiles={z}/{x}", "--list-tiles --format markdown", "--list-tiles --html page.html"] {
        repo.run(&format!("check b.pmtiles {flags}")).exits(2).omits("3/4/2");
    }
    repo.run("check --all --list-tiles").exits(2);
    repo.shell("$T check b.pmtiles --list-tiles >/dev/full").exits(4);
    assert_eq!(
        repo.write("corpus/a/policy.toml", "ignore_ids = ['*']").run("check a.pmtiles --list-tiles").exits(3).out,
        ""
    );
}
