//! One content is one root in every container, and a container that would lose tiles is refused.

use crate::kit::*;

const INDEXED: &str = "CREATE UNIQUE INDEX at ON tiles (zoom_level, tile_column, tile_row)";
const MAP_AND_IMAGES: &str = "
    CREATE TABLE images AS SELECT DISTINCT hex(tile_data) AS tile_id, tile_data FROM tiles;
    CREATE TABLE map AS SELECT zoom_level, tile_column, tile_row, hex(tile_data) AS tile_id FROM tiles;
    CREATE UNIQUE INDEX at ON map (zoom_level, tile_column, tile_row);
    CREATE UNIQUE INDEX image ON images (tile_id);
    DROP TABLE tiles;
    CREATE VIEW tiles AS SELECT zoom_level, tile_column, tile_row, tile_data FROM map JOIN images USING (tile_id)";

#[test]
fn every_compression_and_depth_of_pmtiles_passes_one_baseline() {
    let repo = Repo::blessed(&Set::small());
    for (compression, leaf_levels) in [(PLAIN, 0), (GZIP, 3), (BROTLI, 1), (ZSTD, 7)] {
        let set = Set { compression, leaf_levels, ..Set::small() }.meta("name", json!("other"));
        repo.archive("b", &set).run("check b.pmtiles").exits(0);
        assert_eq!(repo.archive("b", &set.without("3/4/2")).run("check b.pmtiles").changes(), ["removed 3 4 2"]);
    }
}

#[test]
fn mbtiles_and_folders_pass_the_baseline_of_their_pmtiles() {
    let repo = Repo::blessed(&Set::small());
    for (compression, schema, extension) in
        [(GZIP, INDEXED, "pbf"), (ZLIB, MAP_AND_IMAGES, "mvt"), (ZSTD, "", "PBF"), (PLAIN, INDEXED, "Mvt")]
    {
        for (set, code) in [(Set::small(), 0), (Set::small().put("3/4/2", numbered(1)), 1)] {
            let set = Set { compression, ..set };
            let name = format!("{compression}-{code}");
            set.mbtiles(&repo, &format!("{name}.MBTILES"), schema);
            set.folder(&repo, &name, extension);
            for archive in [format!("{name}.MBTILES"), name] {
                assert_eq!(
                    repo.run(&format!("check {archive}")).exits(code).changes(),
                    ["changed 3 4 2"][..code as usize]
                );
                repo.run(&format!("regress {archive} --against a.pmtiles")).exits(code);
                repo.run(&format!("verify {archive}")).exits(0);
                repo.run(&format!("render {archive} 3/4/2")).exits(0);
            }
        }
    }
}

#[test]
fn reading_mbtiles_writes_nothing_beside_it() {
    let repo = Repo::without_git();
    Set::small().mbtiles(&repo, "a?b#.mbtiles", INDEXED);
    rusqlite::Connection::open(repo.path("a?b#.mbtiles")).unwrap().execute_batch("PRAGMA journal_mode = WAL").unwrap();
    let before = repo.files("");
    repo.run("digest 'a?b#.mbtiles'").exits(0);
    assert!(repo.files("") == before);
}

#[test]
fn a_row_or_file_that_is_no_tile_is_refused_by_name_and_is_a_container_finding() {
    let repo = Repo::without_git();
    Set::small().mbtiles(&repo, "negative.mbtiles", "INSERT INTO tiles VALUES (-1, 4, 1, x'')");
    Set::small().mbtiles(&repo, "twice.mbtiles", "INSERT INTO tiles VALUES (3, 4, 5, x'')");
    Set::small().folder(&repo, "folder", "pbf");
    repo.write("folder/40/9/0.pbf", "");
    for (archive, cause) in
        [("negative.mbtiles", "zoom_level -1"), ("twice.mbtiles", "(tile 3/4/2) is repeated"), ("folder", "40/9/0.pbf")]
    {
        repo.run(&format!("digest {archive}")).exits(2).says(cause);
        assert_eq!(repo.json(&format!("verify {archive}"))["counts"]["container"], 1);
    }
}

#[test]
fn tiles_beyond_the_edge_of_the_map_are_skipped_with_one_warning() {
    let repo = Repo::blessed(&Set::small());
    let rows = "INSERT INTO tiles VALUES (0, 1, 0, x''), (3, 4, -1, x'')";
    for (name, schema) in [("plain", ""), ("indexed", INDEXED), ("shared", MAP_AND_IMAGES)] {
        Set::small().mbtiles(&repo, &format!("{name}.mbtiles"), &format!("{rows}; {schema}"));
    }
    Set::small().folder(&repo, "folder", "pbf");
    repo.write("folder/0/1/0.pbf", "").write("folder/3/-1/0.pbf", "");
    for archive in ["plain.mbtiles", "indexed.mbtiles", "shared.mbtiles", "folder"] {
        let run = repo.run(&format!("digest {archive}")).exits(0).says("2 tiles are skipped, such as the");
        assert_eq!((run.err.matches("skipped").count(), run.out), (1, repo.root("a.pmtiles")), "{archive}");
        let report = repo.json(&format!("verify {archive} --allow metadata,layer-zooms"));
        assert_eq!([&report["counts"]["container"], &report["exit_code"]], [2, 0], "{report}");
    }
}

#[test]
fn other_tile_types_are_refused_by_name() {
    let repo = Repo::without_git();
    Set::small().mbtiles(&repo, "webp.mbtiles", "UPDATE metadata SET value = 'webp' WHERE name = 'format'");
    Set::small().mbtiles(&repo, "png.mbtiles", "UPDATE tiles SET tile_data = x'89504e470d0a'");
    let mut avif = Set::small().pmtiles();
    avif[99] = 5;
    repo.write("avif.pmtiles", avif);
    for (archive, name) in [("webp.mbtiles", "webp"), ("png.mbtiles", "PNG"), ("avif.pmtiles", "AVIF")] {
        for command in ["bless", "verify"] {
            repo.run(&format!("{command} {archive}")).exits(2).says(&format!("tile type is {name}"));
        }
    }
}

#[test]
fn a_single_tile_can_be_looked_at_but_not_blessed() {
    let repo = Repo::without_git();
    repo.write("town.mvt", town()).write("town.pbf.gz", compress(GZIP, &town()));
    for file in ["town.mvt", "town.pbf.gz"] {
        repo.run(&format!("verify {file}")).exits(0).says("not run (nothing to check): container, metadata, coverage");
        repo.run(&format!("inspect {file}")).exits(0).says("boundaries");
        repo.run(&format!("render {file}")).exits(0).says("kind=park");
        repo.run(&format!("bless {file}")).exits(2).says("single tile");
    }
}

#[test]
fn a_directory_that_would_lose_tiles_is_refused() {
    let repo = Repo::without_git();
    let blob = town();
    let entry = |id: u64, run: u64| [id, run, blob.len() as u64, 0];
    let leaf = directory(&[entry(5, 1), entry(9, 1)]);
    let pointer = |id: u64| [id, 0, leaf.len() as u64, 0];
    for (root, cause) in [
        (vec![pointer(5), entry(10, 1)], None),
        (vec![entry(5, 1), entry(5, 1)], Some("unsorted or overlaps")),
        (vec![entry(5, 3), entry(7, 1)], Some("unsorted or overlaps")),
        (vec![entry(5, 1), entry(4, 1)], Some("zoom 31")),
        (vec![pointer(5), entry(8, 1)], Some("outside its parent pointer's id range")),
        (vec![pointer(6)], Some("outside its parent pointer's id range")),
        (vec![[5, 1, blob.len() as u64, 1]], Some("outside the tile data")),
    ] {
        let run = repo
            .write("a.pmtiles", pmtiles_file([&directory(&root), b"{}", &leaf, &blob], [PLAIN; 2], [2, 2]))
            .run("digest a.pmtiles");
        run.exits(if cause.is_some() { 2 } else { 0 }).says(cause.unwrap_or("3 tiles"));
    }
}

#[test]
fn bytes_after_the_first_stream_are_refused() {
    let repo = Repo::without_git();
    for compression in [GZIP, BROTLI, ZSTD] {
        let blob = compress(compression, &town()).repeat(2);
        repo.write(
            "a.pmtiles",
            pmtiles_file(
                [&directory(&[[0, 1, blob.len() as u64, 0]]), b"{}", b"", &blob],
                [PLAIN, compression],
                [0, 0],
            ),
        );
        // Brotli has no signature by which to know a second stream.
        let cause = if compression == BROTLI { "trailing bytes" } else { "has a second" };
        repo.run("digest a.pmtiles").exits(2).says("tile 0/0/0").says(cause);
    }
}

#[test]
fn a_gzip_trailer_that_understates_the_size_is_refused_as_corrupt() {
    let repo = Repo::without_git();
    let mut blob = compress(GZIP, &town().repeat(99));
    let end = blob.len();
    blob[end - 4..].fill(0);
    repo.write("t.mvt", blob).run("render t.mvt").exits(2).says("does not decompress");
}
