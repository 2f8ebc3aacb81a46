//! Format 4 is the one that `bless` writes. These tests pin its bytes, and what its figures can prove.

use std::collections::BTreeSet;

use super::{GOLDEN_3, GOLDEN_4, copy, flags};
use crate::kit::*;

/// How a build of the harbour differs from the one that was blessed.
#[derive(Clone, Copy, Default)]
struct Edit {
    /// Every road is moved east by this many units.
    shift: i32,
    reverses_roads: bool,
    drops_tracks: bool,
    renames_a_street: bool,
}

fn road(number: i32, edit: Edit) -> Shape {
    let [x, y] = [100 + 90 * number + edit.shift, 37 * number % 900];
    let mut path = [[x, y], [x + 60, y + 700], [x + 400, y + 1500 + 20 * number]];
    if edit.reverses_roads {
        path.reverse();
    }
    let name = if edit.renames_a_street && number == 1 { "Quay".to_owned() } else { format!("Street {number}") };
    let class = ["track", "street", "main"][number as usize % 3];
    line(&path).id(number as u64).with("class", class).with("name", name.as_str())
}

/// Buoys have very small and very large numbers, too many codes to count, and one key that only some tiles have.
fn buoy(number: i32, column: i32) -> Shape {
    let light = [1e-7, 0.25, -3.0, 1e16][number as usize % 4];
    let buoy = points(&[[13 * number % 4096, 29 * number % 4096]])
        .with("code", format!("B{column}-{number}").as_str())
        .with("light", V::Double(light));
    if column == 0 { buoy.with("owner", "HÃ¶fn") } else { buoy }
}

/// Four tiles that between them need every kind of line that is new in format 4.
fn harbour(edit: Edit) -> Set {
    let harbour_tile = |column: i32| {
        let roads = (0..30).filter(|number| !edit.drops_tracks || number % 3 != 0).map(|number| road(number, edit));
        let buoys = (0..150).map(|number| buoy(number, column));
        let moorings = (0..6).map(|number| points(&[[500, 500]]).with("name", format!("Berth {number}").as_str()));
        let signs = [points(&[[900, 900]]).with("ref", "A1"), points(&[[1900, 900]])];
        tile([
            layer("water", [polygon(&[square(-64, -64, 3000), hole(500, 500, 300)])]),
            layer("roads", roads),
            layer("buoys", buoys),
            layer("moorings", moorings),
            layer("signs", signs),
        ])
    };
    let set = Set { compression: PLAIN, zooms: [1, 2], ..Set::of("1/0/0", harbour_tile(0)) };
    set.put("2/0/0", harbour_tile(0)).put("2/1/0", harbour_tile(1)).put("2/1/1", harbour_tile(2))
}

/// Each dataset, with the archive and the flags that it was blessed with.
const BLESSED: [(&str, &str, &str); 4] = [
    ("leaves", "known", ""),
    ("buckets", "known", "--mode buckets --bucket-zoom 1"),
    ("town", "town", ""),
    ("harbour", "harbour", ""),
];

fn released() -> Repo {
    let repo = copy(GOLDEN_4);
    repo.shell(&format!("cp '{GOLDEN_3}/town.pmtiles' .")).exits(0);
    repo.archive("harbour", &harbour(Edit::default()));
    repo
}

#[test]
fn each_dataset_passes_its_archive_without_a_warning_about_its_format_and_needs_no_upgrade() {
    let repo = released();
    for (dataset, archive, _) in BLESSED {
        let arguments = format!("{archive}.pmtiles {}", flags(dataset));
        repo.run(&format!("check {arguments} --decode-all")).exits(0).omits("format");
        repo.run(&format!("drift {arguments} --max-growth 0")).exits(0).omits("format");
        repo.run(&format!("upgrade {arguments}")).exits(0).says("unchanged");
    }
}

#[test]
fn a_new_bless_writes_the_released_files_byte_for_byte() {
    let repo = released();
    let released = repo.baseline();
    repo.shell("rm -r store corpus/*/roots corpus/*/contract.json corpus/*/tiles").exits(0);
    for (dataset, archive, mode) in BLESSED {
        repo.run(&format!("bless {archive}.pmtiles {} {mode}", flags(dataset))).exits(0);
    }
    let written = repo.baseline();
    assert_eq!(written.keys().collect::<Vec<_>>(), released.keys().collect::<Vec<_>>());
    for (path, bytes) in &released {
        assert_eq!(String::from_utf8_lossy(&written[path]), String::from_utf8_lossy(bytes), "{path}");
    }
}

#[test]
fn the_released_files_have_every_kind_of_line_that_is_new_in_format_4() {
    let objects = released().files("store").into_values().map(|bytes| String::from_utf8(bytes).unwrap());
    let text: String = objects.collect();
    let kinds: BTreeSet<&str> = text.lines().filter_map(|line| line.split(' ').next()).collect();
    for kind in "sum headings shapes anchors pile amounts garbled values keys lacking shown texts".split(' ') {
        assert!(kinds.contains(kind), "no line starts with {kind}");
    }
    for field in [":textless=", ":order=", ":invisible=", " 1e-7 ", " 1e16"] {
        assert!(text.contains(field), "no line has {field:?}");
    }
}

#[test]
fn the_released_figures_prove_a_class_scope_and_the_direction_of_lines() {
    let repo = released();
    let check = |edit: Edit, scope: &str| {
        repo.archive("edited", &harbour(edit));
        repo.run(&format!("check edited.pmtiles {} --expect {scope} --allow style-broken", flags("harbour")))
    };
    let without_tracks = Edit { drops_tracks: true, ..Edit::default() };
    check(without_tracks, "roads.class=track:less").exits(0);
    check(Edit { renames_a_street: true, ..without_tracks }, "roads.class=track:less").exits(1);
    let moved = Edit { shift: 1, ..Edit::default() };
    check(moved, "roads:geometry").exits(0);
    check(Edit { reverses_roads: true, ..moved }, "roads:geometry").exits(1).says("reversed");
}

#[test]
fn the_released_record_of_the_map_tells_an_edit_of_the_style_from_none() {
    let repo = released();
    let check = format!("check harbour.pmtiles {} --expect-same-map", flags("harbour"));
    repo.run(&check).exits(0);
    let path = "corpus/harbour/map-style.json";
    repo.write(path, repo.read(path).replace(r#""main", 3"#, r#""main", 0"#));
    repo.run(&check).exits(1).says("style-broken");
}
