//! Each rule of `verify`, firing on a defect and clearing its harmless twin; and `inspect`.

use crate::kit::*;

/// The exit code, and the rules that found something.
pub fn findings(report: &Json) -> (i64, String) {
    let fired = report["counts"].as_object().unwrap().iter().filter(|(_, count)| **count != 0);
    (report["exit_code"].as_i64().unwrap(), fired.map(|(rule, _)| rule.as_str()).collect::<Vec<_>>().join(" "))
}

fn verified(archive: Vec<u8>, flags: &str) -> (i64, String) {
    findings(&Repo::without_git().write("a.pmtiles", archive).json(&format!("verify a.pmtiles {flags}")))
}

macro_rules! rules {
    ($($name:ident: $code:literal $rules:literal, $bad:expr, $good:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(verified($bad, ""), ($code, $rules.into()));
            assert_eq!(verified($good, ""), (0, "".into()));
        }
    )*};
}

fn holding(tile: Vec<u8>) -> Vec<u8> {
    Set::of("3/4/2", tile).pmtiles()
}

fn of(name: &str, shapes: impl IntoIterator<Item = Shape>) -> Vec<u8> {
    holding(tile([layer(name, shapes)]))
}

fn patched(at: usize, bytes: &[u8]) -> Vec<u8> {
    let mut archive = Set::small().pmtiles();
    archive[at..at + bytes.len()].copy_from_slice(bytes);
    archive
}

fn by_hand(entries: &[[u64; 4]], clustered: bool) -> Vec<u8> {
    let metadata = Set::small().metadata.to_string();
    let mut archive = pmtiles_file(
        [&directory(entries), metadata.as_bytes(), b"", &[numbered(1), numbered(2)].concat()],
        [PLAIN; 2],
        [1, 1],
    );
    archive[96] = clustered.into();
    archive
}

fn size() -> u64 {
    numbered(1).len() as u64
}

fn layer_with(edit: impl Fn(&mut Layer), shape: Shape) -> Vec<u8> {
    let mut layer = layer("land", [shape]);
    edit(&mut layer);
    holding(tile([layer]))
}

fn dot() -> Shape {
    points(&[[1, 1]])
}

fn holes(count: i32) -> Shape {
    polygon(
        &[square(0, 0, 4000)]
            .into_iter()
            .chain((0..count).map(|n| hole(5 + n % 25 * 9, 5 + n / 25 * 9, 4)))
            .collect::<Vec<_>>(),
    )
}

/// Its loop is too small to show in the area.
fn looped() -> Shape {
    polygon(&[vec![[0, 0], [900, 0], [900, 902], [902, 900], [0, 900]]])
}

const A: [i32; 2] = [0, 0];
const B: [i32; 2] = [9, 0];
const C: [i32; 2] = [9, 9];

rules! {
    container_counts: 1 "container", patched(72, &[99]), patched(72, &[26]);
    container_entry_and_blob_counts: 1 "container", patched(88, &[12]), patched(80, &[11, 0, 0, 0, 0, 0, 0, 0, 11]);
    container_zooms: 1 "container", patched(101, &[2]), patched(101, &[3]);
    container_bounds: 1 "container", patched(106, &910_000_000_i32.to_le_bytes()), patched(106, &[0; 4]);
    container_clustered_flag: 1 "container", by_hand(&[[1, 1, size(), size()], [2, 1, size(), 0]], true), by_hand(&[[1, 1, size(), size()], [2, 1, size(), 0]], false);
    container_zero_length: 1 "container", by_hand(&[[1, 1, 0, 0]], false), by_hand(&[[1, 1, size(), 0]], true);
    container_overlap: 1 "container", by_hand(&[[1, 2, size(), 0], [2, 1, size(), 0]], false), by_hand(&[[1, 1, size(), 0], [2, 1, size(), 0]], false);
    container_late_root: 1 "container", Set { leaf_levels: 0, ..Set::large() }.pmtiles(), Set::large().pmtiles();
    metadata_without_layers: 1 "metadata", Set { metadata: json!({}), ..Set::small() }.pmtiles(), Set::small().meta("more", json!(1)).pmtiles();
    metadata_that_is_no_object: 1 "metadata", Set { metadata: json!("text"), ..Set::small() }.pmtiles(), Set::small().pmtiles();
    coverage: 1 "coverage", of("roads", [dot()]), of("land", [dot()]);
    compression: 1 "compression", patched(98, &[ZSTD]), patched(98, &[GZIP]);
    structure_repeated_layer: 1 "structure", holding([land([]), land([])].concat()), holding(town());
    structure_repeated_key: 1 "structure", of("land", [dot().with("k", "a").with("k", "b")]), of("land", [dot().with("k", "a"), dot().with("k", "b")]);
    structure_text: 1 "structure", holding(land([dot().with("k", "é")]).iter().map(|&byte| if byte == 0xa9 { b'x' } else { byte }).collect()), of("land", [dot().with("k", "é")]);
    structure_pieces: 1 "structure", holding(wire_feature(&[0x18, 1, 0x22, 1, 9, 0x22, 2, 2, 2])), holding(wire_feature(&[0x18, 1, 0x22, 3, 9, 2, 2]));
    commands: 1 "commands", of("land", [raw(3, &[9, 0, 0, 18, 4, 0, 0, 4, 7])]), of("land", [raw(3, &[9, 0, 0, 18, 4, 0, 0, 4, 15])]);
    winding: 1 "winding", of("land", [polygon(&[hole(0, 0, 9)])]), layer_with(|layer| layer.version = Some(1), polygon(&[hole(0, 0, 9)]));
    tessellation: 1 "tessellation", of("land", [polygon(&[square(0, 0, 99), hole(9, 9, 50), hole(20, 20, 50)])]), of("land", [holes(2)]);
    misattached_hole: 1 "misattached-hole", of("land", [polygon(&[square(0, 0, 999), hole(998, 5, 2)])]), of("land", [polygon(&[square(0, 0, 999), hole(997, 5, 2)])]);
    ring_cap: 1 "ring-cap", of("land", [holes(500)]), of("land", [holes(499)]);
    self_intersection_in_the_ocean: 1 "self-intersection", of("ocean", [looped()]), of("ocean", [polygon(&[vec![A, [20, 0], [20, 20], [10, 0], [0, 20]]])]);
    self_intersection_elsewhere: 0 "self-intersection", of("land", [looped()]), of("land", [line(&[A, C, B, [0, 9]])]);
    duplicate_line_across_features: 1 "duplicate-line", of("boundaries", [line(&[A, B, C]), line(&[C, B, A])]), of("land", [line(&[A, B]), line(&[A, B])]);
    duplicate_line_in_one_feature: 1 "duplicate-line", of("boundaries", [shape(2, &[vec![A, B], vec![A, B]])]), of("boundaries", [shape(2, &[vec![A, B], vec![B, C]])]);
    palindrome: 0 "palindrome spur", of("boundaries", [line(&[A, B, C, B, A])]), of("land", [line(&[A, B, A])]);
    spur: 0 "spur", of("boundaries", [line(&[A, B, C, B, [20, 0]])]), of("boundaries", [line(&[A, B, C, A])]);
    degenerate_repeated_vertex: 0 "degenerate", of("land", [line(&[A, B, B])]), of("land", [points(&[B, B])]);
    degenerate_flat_ring: 0 "degenerate", of("land", [polygon(&[square(0, 0, 9), vec![A, B, [20, 0]]])]), of("land", [polygon(&[vec![A, B, C]])]);
    degenerate_omitted_extent: 0 "degenerate", layer_with(|layer| layer.extent = None, dot()), layer_with(|layer| layer.extent = Some(512), dot());
    degenerate_unknown_type: 0 "degenerate", of("land", [raw(0, &[9, 2, 2])]), of("land", [raw(1, &[9, 2, 2])]);
    degenerate_far_vertex: 0 "degenerate", of("land", [points(&[[0, -32 * 4096 - 1]])]), of("land", [points(&[[0, -32 * 4096]])]);
}

#[test]
fn a_ring_of_200_000_vertices_is_searched_but_not_tessellated() {
    let comb: Path = (0..100_000)
        .flat_map(|y| [[0, y], [4000, y]].into_iter().cycle().skip(y as usize % 2).take(2))
        .chain([[-5, 99_999], [-5, 0]])
        .collect();
    assert_eq!(
        verified(of("boundaries", [polygon(std::slice::from_ref(&comb)), line(&comb)]), "--area-layers boundaries"),
        (0, "degenerate".into())
    );
}

#[test]
fn flags_and_the_settings_file_move_the_levels() {
    let spur = || of("land", [line(&[A, B, C, B])]);
    assert_eq!(verified(spur(), "--line-layers land"), (0, "spur".into()));
    assert_eq!(verified(spur(), "--line-layers land --deny spur"), (1, "spur".into()));
    assert_eq!(verified(of("land", [looped()]), "--area-layers land").0, 1);
    assert_eq!(verified(of("ocean", [looped()]), "--allow self-intersection"), (0, "".into()));
    let repo = Repo::without_git();
    repo.write("a.pmtiles", spur()).run("verify a.pmtiles").exits(0).says("not run: winding").says("spur");
    repo.write("corpus/a/verify.toml", "line_layers = ['land']\r\ndeny = ['spur']\r\n")
        .run("verify a.pmtiles")
        .exits(1);
    repo.run("verify a.pmtiles --allow spur").exits(0);
    repo.write("corpus/a/verify.toml", "\nallow = ['spurs']")
        .run("verify a.pmtiles")
        .exits(2)
        .says("verify.toml, line 2");
}

#[test]
fn findings_are_counted_per_addressed_tile_past_bad_tiles_less_the_known_ones() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small().put("0/0/0", b"junk".to_vec()).run("3/0/0", 16, land([holes(501)])));
    let report = repo.json("verify a.pmtiles");
    assert_eq!(
        [&report["counts"]["structure"], &report["counts"]["ring-cap"], &report["findings"][1]["most_rings"]],
        [1, 16, 502]
    );
    assert_eq!(repo.json("verify a.pmtiles --tile 3/1/1")["error_count"], 1);
    let known =
        "[[known]]\nrule = 'ring-cap'\nlayer = 'land'\ntile = '3/0/0'\n[[known]]\nrule = 'ring-cap'\nlayer = 'ocean'\n";
    let report = repo.write("corpus/a/verify.toml", known).json("verify a.pmtiles --zoom 3");
    assert_eq!([&report["counts"]["ring-cap"], &report["known"]], [15, 1]);
    assert_ne!(report["examples"][0]["tile"], json!({"z": 3, "x": 0, "y": 0}));
    repo.run("verify a.pmtiles").says("known exception 2 (ring-cap) matches nothing");
}

#[test]
fn each_example_prints_an_inspect_command_that_explains_it() {
    let repo = Repo::without_git();
    let shapes = [dot(), polygon(&[square(0, 0, 99), hole(200, 0, 50)]).with("kind", "park"), raw(2, &[12])];
    repo.archive("my tiles", &Set::small().put("3/4/2", tile([layer("-it's", shapes)])).put("0/0/0", b"junk".to_vec()));
    let report = repo.json("verify 'my tiles.pmtiles'");
    let explained: String = report["examples"]
        .as_array()
        .unwrap()
        .iter()
        .map(|example| repo.run(&example["inspect"].as_str().unwrap()[9..]).exits(0).out)
        .collect();
    for text in [
        "outside its outer ring's box",
        "-2500",
        "200,0 to 250,50",
        "park",
        "unknown geometry command 4",
        "broken protobuf",
    ] {
        assert!(explained.contains(text), "{text} in {explained}");
    }
}

#[test]
fn geometry_stats_and_inspect_count_what_is_there() {
    let repo = Repo::without_git();
    let stats = &repo.archive("a", &Set::small()).json("verify a.pmtiles --geometry-stats")["geometry_stats"];
    assert_eq!(
        *stats,
        json!([{"z": 3, "features": 17, "rings": 18, "largest_ring": 5, "p99_ring": 5, "repeated_vertices": 0, "whole_tile_fills": 16}])
    );
    let archive = repo.json("inspect a.pmtiles");
    assert_eq!(
        [&archive["tiles"], &archive["zooms"][3]["layers"], &archive["largest"][0]["tile"]["x"]],
        [&json!(26), &json!(["boundaries", "land", "ocean"]), &json!(4)]
    );
    repo.run("inspect a.pmtiles --at 5,45 --zoom 3").exits(0).says("2 polygons").says("kind: forest (1), park (1)");
    repo.run("inspect a.pmtiles 3/4/2 --layer land --feature 2").exits(2).says("no feature 2");
}

#[test]
fn a_slip_in_the_datasets_name_or_a_second_dataset_never_drops_the_settings() {
    let repo = Repo::without_git();
    repo.write("a.pmtiles", of("land", [line(&[A, B, B])])).write("corpus/a/verify.toml", "deny = ['degenerate']");
    repo.run("verify a.pmtiles --dataset aa").exits(2).says("no such dataset");
    repo.run("bless a.pmtiles --dataset b").exits(0);
    repo.archive("c", &Set::small()).run("verify c.pmtiles").exits(2).says("several datasets");
    repo.run("verify a.pmtiles --dataset a").exits(1);
    repo.run("verify a.pmtiles --dataset b").exits(0);
}
