//! What clients read past is read, with a warning. What they cannot read is refused, with its cause.

use crate::kit::*;

/// Where the PMTiles header has these fields.
const LEAVES_LENGTH: usize = 48;
const TILE_DATA_LENGTH: usize = 64;
const TILE_COMPRESSION: usize = 98;

fn mbtiles_with_row(repo: &Repo, stem: &str, name: &str, value: &str) {
    let sql = format!("DELETE FROM metadata WHERE name = '{name}'; INSERT INTO metadata VALUES ('{name}', {value})");
    Set::small().mbtiles(repo, &format!("{stem}.mbtiles"), &sql);
}

fn pmtiles_with_metadata(metadata: &[u8]) -> Vec<u8> {
    let tile = town();
    let root = directory(&[[0, 1, tile.len() as u64, 0]]);
    pmtiles_file([&root, metadata, b"", &tile], [PLAIN; 2], [0, 0])
}

#[test]
fn a_declared_length_that_is_too_short_is_a_warning_and_one_finding() {
    let set = Set { leaf_levels: 1, ..Set::small() };
    let repo = Repo::blessed(&set);
    for (field, section) in [(TILE_DATA_LENGTH, "tile data"), (LEAVES_LENGTH, "leaf directories")] {
        let mut bytes = set.pmtiles();
        bytes[field..field + 8].copy_from_slice(&9_u64.to_le_bytes());
        repo.write("b.pmtiles", bytes);
        repo.run("check b.pmtiles").exits(0).says(&format!("declares a length of 9 for the {section}"));
        assert_eq!(repo.json("verify b.pmtiles")["counts"]["container"], 1);
    }
    repo.write("padded.pmtiles", [set.pmtiles(), vec![0; 99]].concat());
    repo.run("check padded.pmtiles").exits(0).omits("declares a length");
}

#[test]
fn a_compression_that_is_not_declared_is_named() {
    let repo = Repo::without_git();
    for (compression, name) in [(GZIP, "gzip"), (ZSTD, "zstd"), (BROTLI, "brotli"), (ZLIB, "zlib")] {
        let once = Set::of("0/0/0", compress(compression, &town()));
        repo.archive("undeclared", &Set { compression: PLAIN, ..once.clone() });
        let message = format!("is compressed with {name}, but the declared compression is none");
        repo.run("digest undeclared.pmtiles").exits(2).says(&message);

        repo.archive("twice", &once);
        once.mbtiles(&repo, &format!("{name}.mbtiles"), "");
        for archive in ["twice.pmtiles".to_owned(), format!("{name}.mbtiles")] {
            let message = format!("is compressed twice: there is {name} inside its gzip");
            repo.run(&format!("digest {archive}")).exits(2).says(&message);
            assert_eq!(repo.json(&format!("verify {archive}"))["counts"]["compression"], 1);
        }
    }
    let mut plain = Set { compression: PLAIN, ..Set::small() }.pmtiles();
    plain[TILE_COMPRESSION] = GZIP;
    repo.write("plain.pmtiles", plain).run("digest plain.pmtiles").exits(2).says("gzip (it looks uncompressed)");
}

#[test]
fn metadata_that_cannot_be_parsed_is_a_warning_and_a_finding() {
    let repo = Repo::blessed(&Set::small());
    mbtiles_with_row(&repo, "infinity", "json", r#"'{"max": Infinity}'"#);
    mbtiles_with_row(&repo, "array", "json", "'[]'");
    mbtiles_with_row(&repo, "bounds", "bounds", "'1,2,3'");
    repo.archive("text", &Set { metadata: json!("text"), ..Set::small() });
    for (archive, cause) in [
        ("infinity.mbtiles", "`json` is ignored, since it is not JSON"),
        ("array.mbtiles", "`json` is ignored, since it is not a JSON object"),
        ("bounds.mbtiles", "`bounds` is ignored, since it is not four numbers"),
        ("text.pmtiles", "the metadata is read as empty"),
    ] {
        repo.run(&format!("check {archive}")).exits(0).says(cause);
        repo.run(&format!("verify {archive}")).says(cause);
    }
}

#[test]
fn a_baseline_with_provenance_refuses_an_archive_whose_metadata_cannot_be_parsed() {
    let repo = Repo::without_git();
    let members = r#""provenance": {"schema": 1, "config": {"simplify": 2}}"#;
    repo.write("a.pmtiles", pmtiles_with_metadata(format!("{{{members}}}").as_bytes())).run("bless a.pmtiles").exits(0);
    repo.write("b.pmtiles", pmtiles_with_metadata(format!("{{{members}, \"max\": NaN}}").as_bytes()));
    repo.run("check b.pmtiles").exits(2).says("config.simplify");

    // Clients read each of these, so the provenance is still there.
    for name in [&br"cut \ud83d"[..], b"Latin-1 \xe9"] {
        let metadata = [b"\xef\xbb\xbf{\"name\": \"", name, b"\", ", members.as_bytes(), b"}"].concat();
        repo.write("b.pmtiles", pmtiles_with_metadata(&metadata)).run("check b.pmtiles").exits(0);
    }
}

#[test]
fn an_empty_json_row_is_as_good_as_none() {
    let repo = Repo::blessed(&Set::small());
    for (stem, value) in [("empty", "''"), ("null", "NULL")] {
        mbtiles_with_row(&repo, stem, "json", value);
        repo.run(&format!("check {stem}.mbtiles")).exits(0).omits("is ignored");
    }
}

#[test]
fn a_folder_may_name_its_tiles_as_servers_do_but_a_leftover_is_no_tile() {
    let repo = Repo::blessed(&Set::small());
    for suffix in ["vector.pbf", "mvt.gz", "PBF.GZ", "vector.pbf.gz"] {
        Set::small().folder(&repo, suffix, suffix);
        repo.run(&format!("check {suffix}")).exits(0);
        repo.run(&format!("inspect {suffix}/3/4/2.{suffix}")).exits(0).says("tile 3/4/2");
    }
    repo.write("mvt.gz/3/7/7.mvt.tmp", town()).run("check mvt.gz").exits(2).says("3/7/7.mvt.tmp: is not a");
    repo.write("vector.pbf/3/4/2.pbf", town()).run("check vector.pbf").exits(2).says("tile 3/4/2 is repeated");
}

#[test]
fn a_view_that_never_ends_is_refused() {
    let repo = Repo::without_git();
    let count = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n)";
    let tiles = "tiles (zoom_level, tile_column, tile_row, tile_data)";
    let views = [
        (tiles, "SELECT 30, i, 0, zeroblob(100000) FROM n"),
        (tiles, "SELECT 0, 0, 0, x'' FROM n WHERE i < 0"),
        ("metadata (name, value)", "SELECT 'name', 'value' FROM n WHERE i < 0"),
    ];
    for (index, (view, select)) in views.into_iter().enumerate() {
        let (table, _) = view.split_once(' ').unwrap();
        let sql = format!("DROP TABLE {table}; CREATE VIEW {view} AS {count} {select}");
        Set::small().mbtiles(&repo, &format!("{index}.mbtiles"), &sql);
        repo.shell(&format!("ulimit -t 60; $T bless {index}.mbtiles")).exits(2).says("a view does not end");
    }
}
