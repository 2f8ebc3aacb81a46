//! An upgrade or a rotation leads from each older format to the newest one, and loses nothing.

use super::{DATASETS, GOLDEN, GOLDEN_2, GOLDEN_3, copy, flags};
use crate::kit::*;

/// The lines of `roots` that record what the user chose. The policy, the contract and the pins are named by their hashes.
fn choices(roots: &str) -> Vec<&str> {
    let starts = ["mode ", "policy ", "pin ", "svg ", "style ", "manifest "];
    roots.lines().filter(|line| starts.iter().any(|start| line.starts_with(start))).collect()
}

/// The fields of a contract that every format records.
fn gated_fields(repo: &Repo, dataset: &str) -> [Json; 5] {
    let contract: Json = repo.read(&format!("corpus/{dataset}/contract.json")).parse().unwrap();
    ["/input", "/config", "/set", "/archive/min_zoom", "/archive/max_zoom"]
        .map(|path| contract.pointer(path).unwrap().clone())
}

/// The golden datasets, blessed with no baseline before them.
fn blessed_afresh() -> Repo {
    let repo = copy(GOLDEN_3);
    repo.shell("rm -r store corpus/*/roots corpus/*/contract.json corpus/*/tiles").exits(0);
    repo.run(&format!("bless known.pmtiles {}", flags("leaves"))).exits(0);
    repo.run(&format!("bless known.pmtiles {} --mode buckets --bucket-zoom 1", flags("buckets"))).exits(0);
    repo
}

#[test]
fn a_migration_keeps_the_mode_policy_contract_and_pins_and_gives_what_a_new_bless_gives() {
    let newest = blessed_afresh();
    for golden in [GOLDEN, GOLDEN_2, GOLDEN_3] {
        for command in ["upgrade", "bless --rotate"] {
            let repo = copy(golden);
            for dataset in DATASETS {
                let path = format!("corpus/{dataset}/roots");
                let old_roots = repo.read(&path);
                let old_fields = gated_fields(&repo, dataset);
                repo.run(&format!("{command} known.pmtiles {}", flags(dataset))).exits(0);
                assert_eq!(choices(&repo.read(&path)), choices(&old_roots));
                assert_eq!(gated_fields(&repo, dataset), old_fields);
                // In format 1, `buckets` has another policy than it has later.
                if (golden, dataset) != (GOLDEN, "buckets") {
                    assert_eq!(repo.read(&path), newest.read(&path), "{command} of {dataset} in {golden}");
                }
                repo.run(&format!("check known.pmtiles {}", flags(dataset))).exits(0).omits("warning");
                repo.run(&format!("upgrade known.pmtiles {}", flags(dataset))).exits(0).says("unchanged");
            }
            repo.run("store gc").exits(0);
            repo.run("store verify").exits(0);
        }
    }
}

#[test]
fn upgrade_writes_nothing_unless_the_tiles_the_contract_and_the_policy_are_the_baselines() {
    for repo in [GOLDEN, GOLDEN_2, GOLDEN_3].map(copy) {
        let before = repo.baseline();
        for flags in DATASETS.map(flags) {
            repo.run(&format!("upgrade other.pmtiles {flags}"))
                .exits(1)
                .says("tilegate upgrade OLD")
                .omits("tilegate check");
            repo.run(&format!("upgrade known.pmtiles {flags} --set other=1")).exits(2);
        }
        repo.write("corpus/leaves/policy.toml", "ignore_ids = ['*']");
        repo.run(&format!("upgrade known.pmtiles {}", flags("leaves"))).exits(3).says("policy.toml differs");
        assert!(repo.remove("corpus/leaves/policy.toml").baseline() == before);
    }
}

#[test]
fn stale_pictures_do_not_block_an_upgrade() {
    for repo in [GOLDEN, GOLDEN_2, GOLDEN_3].map(copy) {
        repo.shell("rm -r corpus/leaves/tiles").exits(0);
        repo.run(&format!("upgrade known.pmtiles {}", flags("leaves"))).exits(0).says("to format 4");
        repo.run(&format!("check known.pmtiles {}", flags("leaves"))).exits(0);
    }
}

#[test]
fn a_rotation_settles_a_merge_of_an_old_format_with_the_newest() {
    let repo = copy(GOLDEN);
    let old = repo.read("corpus/leaves/roots");
    let new = blessed_afresh().read("corpus/leaves/roots");
    repo.write("corpus/leaves/roots", format!("<<<<<<< ours\n{old}=======\n{new}>>>>>>> theirs\n"));
    repo.run(&format!("bless --rotate known.pmtiles {}", flags("leaves"))).exits(0);
    assert_eq!(repo.read("corpus/leaves/roots"), new);
}
