//! `store`, and buckets mode.

use crate::kit::*;

fn changed() -> Set {
    Set::large().put("6/20/30", town()).without("6/63/0").put("3/4/2", numbered(0))
}

#[test]
fn a_rotation_and_gc_give_the_bytes_of_a_fresh_bless() {
    for mode in ["leaves", "buckets --bucket-zoom 2"] {
        let rotated = Repo::without_git();
        let fresh = Repo::without_git();
        rotated.archive("a", &Set::large()).run(&format!("bless a.pmtiles --mode {mode}")).exits(0);
        rotated.archive("a", &changed()).run("bless --rotate a.pmtiles").exits(0);
        let littered = rotated.baseline();
        rotated.run("store gc --dry-run").exits(0).says("would delete");
        rotated.run("store gc --check").exits(3);
        assert!(rotated.baseline() == littered);
        rotated.run("store gc").exits(0);
        rotated.run("store gc --check").exits(0);
        fresh.archive("a", &changed()).run(&format!("bless a.pmtiles --mode {mode}")).exits(0);
        assert!(rotated.baseline() == fresh.baseline());
    }
}

#[test]
fn gc_deletes_nothing_in_a_broken_dataset_and_still_sweeps_the_others() {
    let repo = Repo::blessed(&Set::small());
    repo.run("bless a.pmtiles --dataset b").exits(0);
    let roots = repo.read("corpus/a/roots");
    let leaf = repo.files("store/a").into_keys().find(|name| name.contains("leaf")).unwrap();
    let garbage = |dataset: &str| format!("store/{dataset}/{}.census", "0".repeat(64));
    let breakages: [&dyn Fn() -> _; 4] = [
        &|| repo.remove("corpus/a/roots"),
        &|| repo.write("corpus/a/roots", format!("<<<<<<< ours\n{roots}=======\n>>>>>>> theirs\n")),
        &|| repo.write("corpus/a/roots", roots.replace("zoom 3 17", "zoom 3 18")),
        &|| repo.write("corpus/a/roots", &roots).write(&leaf, "damaged\n"),
    ];
    for breakage in breakages {
        let before = breakage().write(&garbage("a"), "").write(&garbage("b"), "").files("store/a");
        repo.run("store gc").exits(3).says("b: deleted 1 unused file");
        repo.run("store verify").exits(3);
        repo.run("store verify --dataset b").exits(0);
        assert!(repo.files("store/a") == before);
    }
}

#[test]
fn gc_leaves_files_that_it_does_not_recognise() {
    let repo = Repo::blessed(&Set::small());
    let before = repo
        .write("store/a/notes.txt", "mine")
        .write(&format!("store/a/{}.census.orig", "0".repeat(64)), "")
        .baseline();
    repo.run("store gc").exits(0).says("notes.txt is not an object");
    assert!(repo.baseline() == before);
}

#[test]
fn gc_keeps_the_objects_that_commit_dash_a_left_behind() {
    let repo = Repo::blessed(&Set::small());
    repo.archive("a", &Set::small().without("3/4/2")).run("bless --rotate a.pmtiles").exits(0);
    repo.git("commit -qam rotate").exits(0);
    let lacking = repo.git("ls-files --others store").out;
    repo.run("store verify").exits(0).says("9 objects that HEAD lacks");
    repo.archive("a", &Set::small().put("3/4/2", numbered(1))).run("bless --rotate a.pmtiles").exits(0);
    repo.run("store gc").exits(0).says("HEAD lacks");
    assert!(lacking.lines().all(|path| repo.path(path).exists()));
}

#[test]
fn gc_sweeps_a_draft_in_every_folder_that_is_written_to_and_counts_it_once() {
    let repo = Repo::blessed(&Set::small());
    repo.run("bless a.pmtiles --dataset b").exits(0);
    let clean = repo.write("corpus/.tilegate-notes", "mine").write("store/.tilegate-draft-folder/mine", "").baseline();
    for folder in ["corpus", "store", "corpus/a", "corpus/a/tiles", "store/a"] {
        repo.write(&format!("{folder}/.tilegate-draft-x1"), "half");
        repo.run("store gc --check").exits(3).says(".tilegate-draft-x1");
        repo.run("store gc --dry-run").says("a: would delete 1 unused file").says("b: would delete 0 unused files");
        repo.run("store gc").exits(0);
        assert!(repo.baseline() == clean, "{folder}");
    }
    repo.run("store gc --check").exits(0);
}

#[test]
fn objects_are_named_by_their_blake3_and_cat_and_stats_read_them() {
    let repo = Repo::blessed(&Set::small());
    let objects = repo.files("store/a");
    for (path, bytes) in &objects {
        assert_eq!(blake3::hash(bytes).to_hex().as_str(), &path[8..72]);
        assert_eq!(repo.run(&format!("store cat {}", &path[8..20])).exits(0).out.as_bytes(), bytes);
    }
    repo.run("store cat zz").exits(2);
    let stats = &repo.json("store stats")["datasets"][0];
    assert_eq!(stats["objects"], objects.len());
    assert_eq!(stats["bytes"], objects.values().map(Vec::len).sum::<usize>());
}

#[test]
fn buckets_catch_every_change_and_the_old_archive_names_the_tiles() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::large())
        .archive("b", &changed())
        .run("bless a.pmtiles --mode buckets --bucket-zoom 3")
        .exits(0);
    assert!(repo.read("corpus/a/roots").contains(&repo.root("a.pmtiles")));
    repo.run("check a.pmtiles").exits(0);
    assert_eq!(
        repo.run("check b.pmtiles").exits(1).says("ocean z6       the layer is new").changes(),
        ["changed 3 4 2", "bucket 6 3/2/3", "bucket 6 3/7/0"]
    );
    assert_eq!(
        repo.run("check b.pmtiles --against a.pmtiles").exits(1).changes(),
        ["changed 3 4 2", "changed 6 20 30", "removed 6 63 0"]
    );
    repo.archive("c", &Set::large().put("6/21/30", town()))
        .run("check b.pmtiles --against c.pmtiles")
        .exits(2)
        .says("bucket 6 3/2/3");
    repo.archive("c", &Set::large().put("6/0/63", b"junk".to_vec()))
        .run("check b.pmtiles --against c.pmtiles")
        .exits(1)
        .says("changed 6 20 30");
    let swapped = Set::large().put("6/0/0", numbered(id("6/1/0"))).put("6/1/0", numbered(id("6/0/0")));
    assert_eq!(
        repo.archive("c", &swapped).run("check c.pmtiles").exits(1).says("land z6").changes(),
        ["bucket 6 3/0/0"]
    );
}

#[test]
fn a_first_bless_of_over_3000_leaves_stops_and_leaves_nothing() {
    let repo = Repo::without_git();
    let count = 3001 * 1024;
    let entries: Vec<[u64; 4]> = (0..count).map(|n| [id("11/0/0") + n, 1, 2 * (n % 2), 0]).collect();
    repo.write("a.pmtiles", pmtiles_file([&directory(&entries), b"{}", b"", &field(3, b"")], [PLAIN; 2], [11, 11]));
    repo.run("bless a.pmtiles").exits(2).says("--mode buckets");
    assert!(!repo.path("corpus").exists() && !repo.path("store").exists());
}

#[test]
fn a_rotation_with_gc_leaves_no_garbage_and_a_refused_one_deletes_nothing() {
    let repo = Repo::blessed(&Set::small());
    repo.archive("a", &Set::small().put("3/4/2", numbered(7))).run("bless --rotate a.pmtiles").exits(0);
    repo.archive("a", &Set::small().put("3/4/2", numbered(8)));
    let before = repo.baseline();
    repo.run("bless --rotate --gc --expect ocean a.pmtiles").exits(2);
    assert_eq!(repo.baseline(), before);
    repo.run("check a.pmtiles").exits(1).says("a.pmtiles --gc  # accept");
    repo.run("bless --rotate --gc a.pmtiles").exits(0).says("unused files").omits("store gc");
    repo.run("store gc --check").exits(0);
    repo.run("check a.pmtiles").exits(0);
}
