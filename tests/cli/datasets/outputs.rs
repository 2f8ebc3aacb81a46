//! No path that a command writes to may be an archive's or a baseline's.

use crate::kit::*;

/// Files of every kind that must survive, in a project with the blessed archive `a.pmtiles`.
fn precious_files() -> (Repo, Vec<String>) {
    let repo = Repo::without_git();
    repo.write("corpus/a/manifest.toml", "[[tile]]\nz = 3\nx = 4\ny = 2\n").write("corpus/a/policy.toml", "");
    repo.archive("a", &Set::small()).run("bless a.pmtiles").exits(0);
    let mut raster = Set::small().pmtiles();
    raster[99] = 2;
    repo.write("raster", raster).write("cut.PMTILES", "PM");
    Set::small().mbtiles(&repo, "database", "");
    Set::small().folder(&repo, "folder", "mvt");
    repo.write("folder/metadata.json", "{}").shell("ln -s corpus/a/contract.json link.html").exits(0);
    let archives = ["raster", "cut.PMTILES", "database", "folder/3/4/2.mvt", "folder/metadata.json"];
    let spellings = ["link.html", "new/../corpus/a/policy.toml", "corpus/style.toml"];
    let paths = repo.baseline().into_keys().chain(archives.into_iter().chain(spellings).map(String::from)).collect();
    (repo, paths)
}

#[test]
fn no_output_replaces_an_archive_or_a_part_of_a_baseline() {
    let (repo, paths) = precious_files();
    let before = repo.files("");
    for path in paths.iter().map(String::as_str).chain(["a.pmtiles"]) {
        repo.run(&format!("check a.pmtiles --html {path}")).exits(2).says("would replace");
        repo.run(&format!("render a.pmtiles 3/4/2 -o {path}")).exits(2).says("would replace");
        repo.run(&format!("mutate a.pmtiles --op regzip -o {path}")).exits(2);
    }
    repo.run("regress a.pmtiles --against a.pmtiles --overlay corpus/a/tiles").exits(2).says("would replace");
    assert!(repo.files("") == before);
    for harmless in ["page.html", "page.html", "corpus/a/page.html", "metadata.json"] {
        repo.run(&format!("check a.pmtiles --html {harmless}")).exits(0);
    }
}

#[test]
fn more_pictures_than_descriptors_can_be_blessed() {
    let repo = Repo::without_git();
    let pins: String = (0..60).map(|x| format!("[[tile]]\nz = 6\nx = {x}\ny = 0\n")).collect();
    repo.archive("a", &Set::large()).write("corpus/a/manifest.toml", pins);
    repo.shell("ulimit -n 32 && $T bless a.pmtiles --threads 2").exits(0);
    assert_eq!(repo.files("corpus/a/tiles").len(), 60);
}
