//! `--all`.

use crate::kit::*;

/// Each dataset's name and exit code, from JSON.
fn codes(repo: &Repo, line: &str) -> Vec<String> {
    let report = repo.json(line);
    let describe = |each: &Json| format!("{} {}", each["dataset"].as_str().unwrap(), each["exit_code"]);
    report["datasets"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn every_dataset_is_run_and_the_greatest_code_is_the_result() {
    let repo = two_datasets();
    for command in ["check --all", "verify --all", "diff HEAD --all"] {
        repo.run(command).exits(0).says("of 2 datasets");
    }
    repo.archive("build/shops", &overlay().put("3/4/2", numbered(2)));
    repo.run("check --all").exits(1).says("1 mismatch, 1 pass").says("build/shops.pmtiles --dataset overlay");
    repo.run("check --all --format markdown").exits(1).says("| overlay | mismatch | 1 |").says("changed 3 4 2");
    repo.remove("build/world.pmtiles").run("check --all").exits(2).says("changed 3 4 2").says("no such file");
    assert_eq!(codes(&repo, "check --all"), ["basemap 2", "overlay 1"]);
    assert_eq!(repo.json("check --all")["status"], "refused");
    assert_eq!(codes(repo.remove("corpus/basemap"), "check --all"), ["basemap 3", "overlay 1"]);
}

#[test]
fn diff_runs_on_the_datasets_of_either_side() {
    let repo = two_datasets();
    repo.remove("corpus/overlay").remove("store/overlay");
    assert_eq!(codes(&repo, "diff HEAD --all"), ["basemap 0", "overlay 3"]);
    assert_eq!(codes(&repo, "diff HEAD HEAD --all"), ["basemap 0", "overlay 0"]);
    repo.run("diff corpus/basemap --all").exits(2);
    repo.run("diff no-such-revision --all").exits(2);
}

#[test]
fn one_page_holds_every_datasets_page_and_a_refusal_replaces_it() {
    let repo = two_datasets();
    repo.archive("build/shops", &overlay().put("3/4/2", numbered(2))).remove("build/world.pmtiles");
    repo.run("check --all --html page.html").exits(2);
    let page = repo.read("page.html");
    assert!(page.contains("world.pmtiles: no such file") && page.contains("changed 3 4 2"));
    repo.run("check --all --dataset overlay --html page.html").exits(2);
    assert!(!repo.read("page.html").contains("changed 3 4 2"));
}

#[test]
fn a_run_on_no_dataset_or_on_one_archive_is_no_pass() {
    Repo::without_git().run("verify --all").exits(3);
    two_datasets().run("check --all build/world.pmtiles").exits(2).says("neither --dataset nor an archive");
}

#[test]
fn a_dataset_that_a_sparse_checkout_leaves_out_is_not_passed_over() {
    let repo = two_datasets();
    repo.git("sparse-checkout set build corpus/basemap store/basemap").exits(0);
    repo.run("check").exits(0);
    repo.run("check --all").exits(3).says("sparse checkout");
}

#[test]
fn a_dataset_that_was_renamed_to_no_valid_name_is_refused_and_not_passed_over() {
    let repo = two_datasets();
    let rename = |from: &str, to: &str| {
        for folder in ["corpus", "store"] {
            std::fs::rename(repo.path(folder).join(from), repo.path(folder).join(to)).unwrap();
        }
    };
    for name in ["b copy", "b@2x", ".b", "-b"] {
        rename("overlay", name);
        repo.commit("rename");
        for line in ["check --all", "verify --all", "drift --all", "diff HEAD HEAD --all", "store gc --check"] {
            repo.run(line).exits(2).says(&format!("{name:?} is not a valid dataset name")).says("rename its folders");
        }
        assert!(codes(&repo, "check --all").contains(&"basemap 0".to_owned()));
        // It must not be taken for a new build of the only other dataset.
        repo.run("bless --rotate build/shops.pmtiles").exits(2).says("is not a valid dataset name");
        repo.run("check build/world.pmtiles").exits(0);
        rename(name, "overlay");
    }
    rename("overlay", "b-2x");
    repo.write("corpus/my notes/todo.txt", "").write("store/my notes/todo.txt", "").commit("rename");
    for line in ["check --all", "diff HEAD --all"] {
        assert_eq!(codes(&repo, line), ["b-2x 0", "basemap 0"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_dataset_whose_name_is_not_utf_8_is_not_passed_over() {
    let repo = two_datasets();
    repo.shell(r"for folder in corpus store; do mv $folder/overlay $folder/$'caf\xe9'; done").exits(0);
    repo.run("check --all").exits(2).says("is not a valid dataset name");
    repo.commit("rename").run("diff HEAD HEAD --all").exits(2).says("is not a valid dataset name");
}
