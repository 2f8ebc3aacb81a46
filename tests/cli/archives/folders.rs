//! Folders whose names are in another order than `z/x/y`.

use crate::kit::*;

/// Copies the folder `xyz` to `to`, with each tile's column and row spelled as `spell` says.
fn respell(repo: &Repo, to: &str, spell: fn(u32, u32, u32) -> String) {
    for (path, bytes) in repo.files("xyz") {
        let numbers: Vec<u32> = path.split(['/', '.']).flat_map(str::parse).collect();
        match numbers[..] {
            [z, x, y] => repo.write(&format!("{to}/{z}/{}.pbf", spell(x, y, (1 << z) - 1 - y)), bytes),
            _ => repo.write(&format!("{to}/metadata.json"), bytes),
        };
    }
}

#[test]
fn a_template_reads_a_folder_of_each_order_and_a_plain_path_only_the_usual_one() {
    let repo = Repo::blessed(&Set::small());
    Set::small().folder(&repo, "xyz", "pbf");
    respell(&repo, "esri", |x, y, _| format!("{y}/{x}"));
    respell(&repo, "tms", |x, _, from_south| format!("{x}/{from_south}"));
    respell(&repo, "both", |x, _, from_south| format!("{from_south}/{x}"));
    let root = repo.root("a.pmtiles");
    for template in ["xyz/{z}/{x}/{y}.pbf", "esri/{z}/{y}/{x}.pbf", "tms/{z}/{x}/{-y}.pbf", "both/{z}/{-y}/{x}.pbf"] {
        assert_eq!(repo.root(template), root, "{template}");
        assert_eq!(repo.root(template.split('/').next().unwrap()) == root, template.starts_with("xyz"));
    }
    repo.run("digest esri/{y}/{x}.pbf").exits(2).says("must end with {z}/{x}/{y}.pbf or {z}/{y}/{x}.pbf");
    repo.run("digest absent/{z}/{y}/{x}.pbf").exits(2).says("absent: no such file or folder");
}

#[test]
fn init_says_which_order_it_assumed_and_records_a_template() {
    let repo = Repo::new();
    Set::small().folder(&repo, "xyz", "pbf");
    respell(&repo, "esri", |x, y, _| format!("{y}/{x}"));
    repo.run("init esri --root plain").exits(0).says("read as z/x/y").says("esri/{z}/{y}/{x}.pbf");
    let started = repo.run("init esri/{z}/{y}/{x}.pbf").exits(0).says("started dataset esri").omits("read as");
    repo.shell(&printed_commands(&started).replace("tilegate verify", "true")).says("blessed");
    repo.run("check xyz").exits(0);
    assert_eq!(repo.remove("esri/3/2/4.pbf").run("check").exits(1).changes(), ["removed 3 4 2"]);
}

#[test]
fn a_layer_with_no_features_as_esri_writes_it_gets_no_warning_about_its_colour() {
    let repo = Repo::new();
    let layers = [layer("Road tunnel", []), layer("Water area/label", [polygon(&[square(0, 0, 900)])])];
    repo.archive("a", &Set::of("3/4/2", tile(layers))).run("init a.pmtiles").exits(0);
    repo.run("bless").exits(0).omits("magenta");
    let with_a_road = tile([layer("Road tunnel", [line(&[[0, 0], [900, 900]])])]);
    repo.archive("a", &Set::of("3/4/2", with_a_road)).run("bless --rotate").exits(0).says("magenta");
}
