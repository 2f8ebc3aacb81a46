//! Hostile sizes under a memory cap, and damage to every byte.

use crate::kit::*;

/// 1.5 GB of address space, and a few seconds of processor time, so that a hang fails.
fn capped(repo: &Repo, line: &str) -> Run {
    let memory = if cfg!(target_os = "linux") { "ulimit -v 1500000;" } else { "" };
    repo.shell(&format!("{memory} ulimit -t 20; $T --no-cache --threads 2 {line}"))
}

fn bomb(compression: u8, mebibytes: usize) -> Vec<u8> {
    compress(compression, &vec![0; (mebibytes << 20) + 1])
}

#[test]
fn a_decompression_bomb_is_refused_by_its_limit() {
    let repo = Repo::without_git();
    for compression in [GZIP, ZSTD, BROTLI] {
        let blob = bomb(compression, 256);
        repo.write(
            "a.pmtiles",
            pmtiles_file(
                [&directory(&[[0, 1, blob.len() as u64, 0]]), b"{}", b"", &blob],
                [PLAIN, compression],
                [0, 0],
            ),
        );
        capped(&repo, "digest a.pmtiles").exits(2).says("limit of 256 MiB for a tile");
    }
    repo.write("a.pmtiles", pmtiles_file([&bomb(ZSTD, 512), b"", b"", b""], [ZSTD; 2], [0, 0]));
    capped(&repo, "digest a.pmtiles").exits(2).says("limit of 512 MiB for a directory");
    repo.write("a.pmtiles", pmtiles_file([&compress(ZSTD, &[0]), &bomb(ZSTD, 64), b"", b""], [ZSTD; 2], [0, 0]));
    capped(&repo, "bless a.pmtiles").exits(2).says("limit of 64 MiB for metadata");
}

#[test]
fn a_directory_cycle_too_deep_a_tree_and_too_deep_a_zoom_are_refused() {
    let repo = Repo::without_git();
    let pointer = directory(&[[0, 0, 5, 0]]);
    repo.write("cycle.pmtiles", pmtiles_file([&pointer, b"{}", &pointer, b""], [PLAIN; 2], [0, 0]));
    repo.archive("deep", &Set { leaf_levels: 8, ..Set::small() }).archive("last", &Set::of("31/2147483647/0", town()));
    repo.archive("past", &Set::small().run("31/2147483647/0", 2, town()));
    for (archive, cause) in [("cycle", "cycle"), ("deep", "depth limit of 8"), ("past", "limit of zoom 31")] {
        capped(&repo, &format!("digest {archive}.pmtiles")).exits(2).says(cause);
        capped(&repo, &format!("verify {archive}.pmtiles")).exits(1).says(cause);
    }
    capped(&repo, "calibrate last.pmtiles").exits(0);
}

#[test]
fn a_huge_count_sizes_no_allocation() {
    let repo = Repo::without_git();
    repo.write("a.pmtiles", pmtiles_file([&varints([1 << 60, 1, 1]), b"{}", b"", b""], [PLAIN; 2], [0, 0]));
    capped(&repo, "digest a.pmtiles").exits(2).says("too short to contain them");
    repo.archive("a", &Set::of("0/0/0", land([raw(1, &[u32::MAX - 6, 2, 2])])));
    capped(&repo, "digest a.pmtiles").exits(2).says("truncated");
    repo.archive("a", &Set::of("0/0/0", land([raw(3, &[9, 0, 0, 18, 4, 0, 0, 4, u32::MAX])])));
    capped(&repo, "render a.pmtiles 0/0/0").exits(0);
    capped(&repo, "verify a.pmtiles").exits(1).says("commands");
}

#[test]
fn a_run_of_four_billion_tiles_is_never_expanded() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::of("16/0/0", town()).run("16/0/0", 4_000_000_000, town()));
    capped(&repo, "mutate a.pmtiles -o b.pmtiles --op nudge-geometry --tile 16/30000/30000").exits(0);
    repo.archive("c", &Set::of("16/0/0", town()).run("16/0/0", 4_000_000_000, numbered(1)));
    for mode in ["leaves", "buckets"] {
        capped(&repo, &format!("bless --rotate a.pmtiles --mode {mode}")).exits(0).says("4,000,000,000 tiles");
        assert_eq!(capped(&repo, "check b.pmtiles --against a.pmtiles").exits(1).changes(), ["changed 16 30000 30000"]);
        capped(&repo, "check c.pmtiles --html page.html").exits(1);
    }
    capped(&repo, "regress c.pmtiles --against a.pmtiles --html page.html").exits(1).says("in 4,000,000,000 of");
    capped(&repo, "verify a.pmtiles --geometry-stats").exits(0);
    capped(&repo, "inspect a.pmtiles").exits(0);
}

#[test]
fn a_box_over_a_run_at_the_deepest_zoom_is_counted_without_walking_its_edge() {
    let repo = Repo::without_git();
    for (stem, number) in [("a", 1), ("b", 2)] {
        repo.archive(stem, &Set::of("31/0/0", vec![]).run("31/0/0", 1 << 62, numbered(number)));
    }
    // One row of tiles, across a quarter of the world and one tile more.
    let command = "regress b.pmtiles --against a.pmtiles --bbox 0,10,90,10 --html page.html";
    capped(&repo, command).exits(1).says("in 536,870,913 of 536,870,913 tiles");
}

#[test]
fn a_tile_too_large_to_decode_is_refused_by_its_limit_unless_it_is_the_same() {
    let repo = Repo::without_git();
    repo.archive("small", &Set::of("0/0/0", town()));
    let feature_of = |vertices: usize| field(2, &field(4, &vec![0; 2 * vertices]));
    for (large, limit) in [
        (field(3, b"").repeat(200_001), "200,000 layers"),
        (field(3, &field(2, b"").repeat(2_000_001)), "2,000,000 features, keys and values"),
        (field(3, &feature_of(1_000_001)), "1,000,000 vertices in one feature"),
        (field(3, &feature_of(900_000).repeat(9)), "8,000,000 vertices and attributes"),
    ] {
        let set = Set { compression: PLAIN, ..Set::of("0/0/0", large) };
        repo.archive("a", &set).archive("same", &Set { compression: ZSTD, ..set });
        for command in ["regress a.pmtiles --against small.pmtiles", "render a.pmtiles 0/0/0"] {
            capped(&repo, command).exits(2).says(&format!("tile 0/0/0: it has over {limit}"));
        }
        capped(&repo, "regress a.pmtiles --against same.pmtiles").exits(0);
    }
}

#[test]
fn a_tile_too_large_to_compare_by_feature_is_left_out_and_check_keeps_its_verdict() {
    let mut long_line = vec![9, 0, 0, (1_000_001 << 3) | 2];
    long_line.resize(4 + 2 * 1_000_001, 2);
    let large = land([raw(2, &long_line)]);
    let ordinary = Set::small().put("0/0/0", numbered(77));
    for mode in ["leaves", "buckets --bucket-zoom 1"] {
        let repo = Repo::without_git();
        repo.archive("a", &Set::small()).run(&format!("bless a.pmtiles --mode {mode}")).exits(0);
        repo.archive("b", &ordinary.clone().run("3/7/7", 2, large.clone())).archive("c", &ordinary);
        repo.run("check b.pmtiles --against a.pmtiles --html page.html")
            .exits(1)
            .says("added 3 7 7 2")
            .says("not compared by feature: 2 differing tiles")
            .says("3/7/7, and 1 more like it: it has over 1,000,000 vertices")
            .says("n: 0 -> 77");
        assert!(repo.read("page.html").contains("the pictures of 2 differing tiles"));
        repo.run("check c.pmtiles --against a.pmtiles").exits(1).omits("not compared");
    }

    let repo = Repo::without_git();
    repo.archive("a", &Set::small().put("3/4/2", large)).run("bless a.pmtiles").exits(0);
    let report = repo.archive("b", &Set::small()).json("check b.pmtiles --against a.pmtiles --expect '*'");
    assert_eq!(report["status"], "expected");
    assert_eq!(report["features"]["too_large"]["tiles"], 1);
    assert_eq!(report["features"]["too_large"]["runs"][0]["tile"], json!({"z": 3, "x": 4, "y": 2}));
}

#[test]
fn a_long_value_that_many_features_share_is_compared_and_never_spelt_out() {
    let repo = Repo::without_git();
    let mut shared = layer("land", [points(&[[1, 1]]).with("k", V::Text("x".repeat(2_000_000)))]);
    shared.features = vec![shared.features[0].clone(); 200];
    repo.archive("a", &Set::of("0/0/0", tile([shared]))).archive("b", &Set::of("0/0/0", land([])));
    capped(&repo, "render a.pmtiles 0/0/0").exits(2).says("its picture would be over the limit");
    capped(&repo, "regress a.pmtiles --against b.pmtiles --html page.html --overlay svg").exits(1);
    let page = repo.read("page.html");
    assert!(page.contains("Tile 0/0/0") && page.len() < 1_000_000, "{}", page.len());
}

#[test]
fn a_flipped_bit_in_an_archive_never_passes_with_other_content() {
    for compression in [PLAIN, GZIP] {
        let set = Set { compression, leaf_levels: 1, ..Set::small() };
        let repo = Repo::blessed(&set);
        let whole = set.pmtiles();
        let options = tilegate::Options::new().root(repo.path(""));
        let content = other_reader(&repo.path("a.pmtiles")).unwrap();
        let mut outcomes = [0; 3];
        for (at, bit) in (0..whole.len()).flat_map(|at| [(at, 1 << (at % 7)), (at, 0x80)]) {
            let mut bytes = whole.clone();
            bytes[at] ^= bit;
            let path = repo.write("b.pmtiles", bytes).path("b.pmtiles");
            let verdict =
                tilegate::check(&path, &options).map(|checked| checked.passed()).map_err(|error| error.kind());
            match verdict {
                Ok(true) => assert!(other_reader(&path).is_none_or(|tiles| tiles == content), "byte {at} passed"),
                Ok(false) => {
                    assert!(other_reader(&path).is_none_or(|tiles| tiles != content), "byte {at} raised a false alarm")
                }
                Err(kind) => assert_eq!(kind, tilegate::ErrorKind::Refused),
            }
            outcomes[verdict.map_or(2, usize::from)] += 1;
        }
        assert!(outcomes[1] > 0 && outcomes[2] > 0 && (outcomes[0] > 0 || compression == GZIP), "{outcomes:?}");
    }
}

#[test]
fn a_flipped_bit_anywhere_in_a_baseline_is_baseline_trouble() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::of("0/0/0", numbered(1)))
        .write("corpus/a/manifest.toml", "[[tile]]\nz=0\nx=0\ny=0")
        .run("bless a.pmtiles")
        .exits(0);
    let options = tilegate::Options::new().root(repo.path(""));
    for (path, whole) in
        repo.baseline().into_iter().filter(|(path, _)| !path.ends_with("attributes") && !path.ends_with("toml"))
    {
        for at in 0..whole.len() {
            let mut bytes = whole.clone();
            bytes[at] ^= 1 << (at % 8);
            match tilegate::check(repo.write(&path, bytes).path("a.pmtiles"), &options) {
                Ok(checked) => assert!(
                    checked.verdict == tilegate::Verdict::Stale && path.contains("corpus") && !path.ends_with("roots"),
                    "{path}, byte {at}"
                ),
                Err(error) => assert_eq!(error.kind(), tilegate::ErrorKind::Baseline, "{path}, byte {at}"),
            }
        }
        repo.write(&path, whole);
    }
}
