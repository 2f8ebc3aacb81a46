//! `mutate` and `calibrate`.

use itertools::Itertools;

use crate::kit::*;

#[test]
fn a_content_op_changes_exactly_one_tile_of_a_shared_run_as_another_reader_sees_it() {
    let repo = Repo::blessed(&Set::small());
    let before = other_reader(&repo.path("a.pmtiles")).unwrap();
    for (op, verb) in
        [("drop-tile", "removed"), ("nudge-geometry", "changed"), ("layer-version", "changed"), ("ring-cap", "changed")]
    {
        repo.run(&format!("mutate a.pmtiles -o b.pmtiles --op {op} --tile 3/1/2")).exits(0);
        let after = other_reader(&repo.path("b.pmtiles")).unwrap();
        assert_eq!(before.iter().zip(&after).positions(|(a, b)| a != b).collect_vec(), [id("3/1/2") as usize]);
        assert_eq!(repo.run("check b.pmtiles").exits(1).changes(), [format!("{verb} 3 1 2")]);
        assert_eq!(repo.json("verify b.pmtiles")["counts"]["container"], 0);
    }
}

#[test]
fn regzip_changes_every_blob_and_shuffle_the_order_and_neither_the_content() {
    for compression in [PLAIN, GZIP, BROTLI, ZSTD] {
        let repo = Repo::blessed(&Set { compression, ..Set::small() });
        repo.shell("$T mutate a.pmtiles -o b.pmtiles --op regzip && $T mutate b.pmtiles -o c.pmtiles --op regzip && $T mutate a.pmtiles -o d.pmtiles --op shuffle").exits(0);
        let [a, b, c, d] = ["a", "b", "c", "d"].map(|stem| {
            repo.run(&format!("check {stem}.pmtiles")).exits(0);
            (
                std::fs::read(repo.path(&format!("{stem}.pmtiles"))).unwrap(),
                other_reader(&repo.path(&format!("{stem}.pmtiles"))).unwrap(),
            )
        });
        assert!(a.1 == b.1 && b.1 == c.1 && b.0 != c.0 && a.1 != d.1);
        assert_eq!(a.0[99..127], b.0[99..127], "the header's zooms, bounds and centre are kept");
        let kept = Set::small()
            .runs
            .into_values()
            .map(|(_, tile)| compress(compression, &tile))
            .filter(|blob| b.0.windows(blob.len()).any(|part| part == blob));
        assert!(compression == PLAIN || kept.count() == 0);
    }
}

#[test]
fn mutate_refuses_what_it_cannot_do_and_writes_nothing() {
    let repo = Repo::without_git();
    let before = repo.archive("a", &Set::small()).files("");
    repo.run("mutate a.pmtiles -o b.pmtiles --op drop-tile --tile 3/7/7").exits(2).says("no tile 3/7/7");
    repo.run("mutate a.pmtiles -o b.pmtiles --op duplicate-line --tile 0/0/0")
        .exits(2)
        .says("nothing that duplicate-line works on");
    repo.run("mutate a.pmtiles -o ./a.pmtiles --op regzip").exits(2).says("replace the archive");
    assert!(repo.files("") == before);
}

#[test]
fn calibrate_runs_every_op_on_any_container_and_leaves_nothing() {
    let repo = Repo::without_git();
    Set::small().mbtiles(&repo, "a.mbtiles", "");
    let before = repo.files("");
    let report = repo.json("calibrate a.mbtiles");
    let found = report["trials"].as_array().unwrap().iter().map(|trial| trial["found"].as_str().unwrap()).counts();
    assert_eq!((&report["exit_code"], found["fired"], found["cleared"], found["refused"]), (&json!(0), 13, 3, 1));
    assert!(repo.files("") == before);
    repo.write("empty.pmtiles", pmtiles_file([&[0], b"{}", b"", b""], [PLAIN; 2], [0, 0]))
        .run("calibrate empty.pmtiles")
        .exits(1);
}
