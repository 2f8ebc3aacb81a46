//! `bless` and `check`: verdicts, refusals and their order.

use crate::kit::*;

#[test]
fn a_fresh_clone_names_a_nudged_tile_and_only_that_one_even_with_autocrlf() {
    let repo = Repo::new();
    repo.archive("a", &Set::large()).run("init a.pmtiles").exits(0);
    repo.run("bless a.pmtiles").exits(0);
    repo.commit("bless").run("mutate a.pmtiles -o b.pmtiles --op nudge-geometry --tile 6/20/30").exits(0);
    for autocrlf in ["false", "true"] {
        repo.git(&format!("clone -q -c core.autocrlf={autocrlf} . ../{autocrlf}")).exits(0);
        repo.run(&format!("check a.pmtiles --root ../{autocrlf}")).exits(0);
        let run = repo
            .run(&format!("check b.pmtiles --root ../{autocrlf}"))
            .exits(1)
            .says("land z6  geometry only")
            .omits("ocean");
        assert_eq!(run.changes(), ["changed 6 20 30"]);
    }
}

#[test]
fn one_changed_tile_writes_one_leaf_its_rollup_a_census_a_quarter_of_the_regions_receipts_and_sizes() {
    let repo = Repo::blessed(&Set::large());
    let before = repo.files("store");
    repo.archive("a", &Set::large().put("6/20/30", land([polygon(&[square(0, 0, 999)])])))
        .run("bless --rotate a.pmtiles")
        .exits(0)
        .says("wrote 6 objects, reused 20")
        .says("tilegate store gc");
    let mut fresh: Vec<String> = repo
        .files("store")
        .into_keys()
        .filter(|name| !before.contains_key(name))
        .map(|name| name[73..].into())
        .collect();
    fresh.sort();
    assert_eq!(fresh, ["census-z6", "leaf-z6-1-0-0", "receipts", "regions", "rollup-z6-0-0-0", "sizes"]);
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let [one, others @ ..] = [1, 2, 7].map(|threads| {
        let repo = Repo::without_git();
        repo.archive("a", &Set::large()).run(&format!("bless a.pmtiles --threads {threads}")).exits(0);
        repo.baseline()
    });
    assert!(others.iter().all(|other| *other == one));
}

#[test]
fn a_damaged_or_missing_object_or_roots_exits_3_before_the_archive_is_opened_and_a_rotation_repairs_it() {
    let repo = Repo::new();
    repo.archive("a", &Set::small())
        .write("corpus/a/manifest.toml", "[[tile]]\nz = 3\nx = 4\ny = 2\n")
        .run("bless a.pmtiles")
        .exits(0);
    let whole = repo.baseline();
    for (path, bytes) in whole.iter().filter(|(path, _)| path.starts_with("store/a/") || path.ends_with("roots")) {
        let edited = [&bytes[..bytes.len() - 2], b"#\n"].concat();
        for damage in [Some(&edited[..]), Some(&bytes[..bytes.len() - 9]), None] {
            damage.map_or_else(|| repo.remove(path), |bytes| repo.write(path, bytes));
            repo.run("check a.pmtiles").exits(3).says(path);
            repo.run("check absent.pmtiles").exits(3);
            repo.run("bless --rotate --mode leaves a.pmtiles").exits(0);
            assert!(repo.baseline() == whole, "{path} is repaired");
        }
    }
}

#[test]
fn a_newer_baseline_is_never_written_over_and_a_lost_mode_is_asked_for() {
    let repo = Repo::blessed(&Set::small());
    repo.write("corpus/a/roots", repo.read("corpus/a/roots").replace("format 4", "format 5"));
    let newer = repo.baseline();
    for command in ["check a.pmtiles", "bless --rotate a.pmtiles", "store gc"] {
        repo.run(command).exits(3).says("newer format");
    }
    assert!(repo.baseline() == newer);
    repo.write("corpus/a/roots", "").run("bless --rotate a.pmtiles").exits(2).says("--mode");
    repo.run("bless a.pmtiles").exits(3);
}

#[test]
fn bless_without_rotate_shows_what_would_change_and_writes_nothing() {
    let repo = Repo::blessed(&Set::small());
    let before = repo.baseline();
    let run = repo
        .archive("b", &Set::small().without("3/4/2"))
        .run("bless b.pmtiles")
        .exits(2)
        .says("the layer is gone (2 features)")
        .says("bless --rotate b.pmtiles");
    assert_eq!(run.changes(), ["removed 3 4 2"]);
    assert!(repo.baseline() == before);
}

#[test]
fn no_error_exits_1_and_json_covers_refusals() {
    let repo = Repo::blessed(&Set::small());
    let whole = Set::small().pmtiles();
    repo.write("cut.pmtiles", &whole[..whole.len() - 1]).write("head.pmtiles", &whole[..60]).write("empty.pmtiles", "");
    for (line, code, text) in [
        ("check cut.pmtiles", 2, "truncated"),
        ("check head.pmtiles", 2, "truncated"),
        ("check empty.pmtiles", 2, "not a tile archive"),
        ("check absent.pmtiles", 2, "absent.pmtiles: no such file"),
        ("check", 2, "no archive"),
        ("check a.pmtiles --wrong", 2, "--wrong"),
        ("check a.pmtiles --dataset ../a", 2, "is not a valid dataset name"),
        ("check a.pmtiles --dataset b", 3, "missing"),
        ("check a.pmtiles --root elsewhere", 3, "no baseline"),
    ] {
        repo.run(line).exits(code).says(text);
        let report = repo.json(line);
        assert!(report["exit_code"] == code && report["error"]["message"].as_str().unwrap().contains(text), "{report}");
    }
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let mut other = Set::large();
    other.runs.iter_mut().for_each(|(id, run)| run.1 = numbered(id + 9));
    let repo = Repo::blessed(&Set::large());
    repo.archive("b", &other);
    for (archive, code) in [("a", 0), ("b", 1)] {
        for reader in ["head -1", "true"] {
            repo.shell(&format!("$T check {archive}.pmtiles --no-cache --limit 0 | {reader}; exit ${{PIPESTATUS[0]}}"))
                .exits(code)
                .omits("error");
        }
    }
    assert_eq!(repo.run("check b.pmtiles --limit 0").changes().len(), 4107);
    assert_eq!(repo.run("check b.pmtiles --limit 7").says("4,100 more lines left out").changes().len(), 7);
}

#[test]
fn a_changed_run_is_one_line_with_its_length() {
    let repo = Repo::blessed(&Set::small());
    assert_eq!(
        repo.archive("b", &Set::small().run("3/0/0", 16, town())).run("check b.pmtiles").changes(),
        ["changed 3 0 0 16"]
    );
}

#[test]
fn the_baseline_is_anchored_at_the_git_root_and_several_datasets_need_a_name() {
    let repo = Repo::blessed(&Set::small());
    repo.shell("mkdir -p deep/er corpus/fuzz && cd deep/er && $T check ../../a.pmtiles --no-cache").exits(0);
    repo.run("bless a.pmtiles --dataset b").exits(0);
    repo.archive("c", &Set::small()).run("check c.pmtiles").exits(2).says("several datasets: a, b");
    repo.run("check --file a.pmtiles --dataset b").exits(0);
}

#[test]
fn an_archive_is_found_by_dataset_variant_and_commit() {
    let repo = Repo::blessed(&Set::small());
    let head = repo.git("rev-parse --short HEAD").out.trim().to_owned();
    repo.archive("data/tilegen/a-raw-old", &Set::small().without("3/4/2"));
    repo.run("check --dataset a --variant raw")
        .exits(2)
        .says(&format!("a-raw-{head}.pmtiles"))
        .says("candidates: a-raw-old.pmtiles");
    repo.archive(&format!("data/tilegen/a-raw-{head}"), &Set::small())
        .run("check --variant raw")
        .exits(0)
        .says(&head)
        .omits("modified");
    repo.run("check --variant raw --commit old").exits(1);
    repo.run("regress --variant raw --against-commit old").exits(1).says("added 3 4 2");
    repo.run("regress --variant raw").exits(2).says("--against");
    repo.run("render --variant raw 3/4/2").exits(0).says("<svg");
    repo.write(".gitignore", "*.pmtiles\n").run("check --variant raw").exits(0).says("tracked files are modified");
}

#[test]
fn the_sample_passes_its_committed_baseline() {
    let root = env!("CARGO_MANIFEST_DIR");
    Repo::without_git().run(&format!("check '{root}/tests/sample/world.pmtiles' --root '{root}'")).exits(0);
}

#[test]
fn the_library_gives_the_commands_results() {
    let repo = Repo::blessed(&Set::small());
    let options = tilegate::Options::new().root(repo.path(""));
    let other = repo.archive("b", &Set::small().without("3/4/2")).path("b.pmtiles");
    assert_eq!(format!("root {}\n", tilegate::digest(&other, &options).unwrap().root), repo.root("b.pmtiles"));
    assert_eq!(tilegate::bless(&other, &options).unwrap_err().kind(), tilegate::ErrorKind::Refused);
    assert!(tilegate::check(&other, &options).unwrap().to_string().contains("removed 3 4 2"));
    assert!(!tilegate::diff("HEAD", None, &options).unwrap().differs);
    assert!(tilegate::bless(&other, &options.clone().rotate(true)).unwrap().changed);
    let change = &tilegate::diff("HEAD", None, &options).unwrap().changes[0];
    assert_eq!((change.kind, change.z, change.x, change.y), (tilegate::ChangeKind::Removed, 3, 4, 2));
}
