//! `verify`, `calibrate` and `regress` on other producers' files.

use itertools::Itertools;

use crate::kit::verify::{Outcome, clean, fails, warns};
use crate::kit::*;

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn real_archives_have_their_known_tiles_polygons_and_findings_and_calibrate() {
    for (name, tiles, polygons, outcome) in [
        ("monaco-elivagar.pmtiles", 5568, 7539, warns("palindrome spur")),
        ("monaco-elivagar-simplified.pmtiles", 5568, 7499, warns("palindrome spur")),
        ("monaco-elivagar-raw.pmtiles", 58, 1631, warns("palindrome spur")),
        ("monaco-tilemaker-a.mbtiles", 23, 1727, warns("degenerate")),
        ("countries-tippecanoe.pmtiles", 873, 3506, clean()),
        ("countries-tippecanoe.mbtiles", 873, 3506, clean()),
        ("countries-gdal.pmtiles", 268, 2187, clean()),
        // The one error is a true defect: this archive's metadata has no `vector_layers`. The one seam is true
        // as well: the Via Faentina has another street's name in 13/4352/2984.
        ("firenze-protomaps.pmtiles", 108, 81066, fails("attribute-seam degenerate metadata self-intersection")),
        // So is this: the archive was cut down to one tile of zoom 7, and still declares zoom 14.
        ("lakes-planetiler.mbtiles", 1, 42, fails("container")),
    ] {
        let repo = with_real_data();
        let report = repo.json(&format!("verify archives/{name}"));
        assert_eq!([&report["tiles"], &report["polygons"], &report["error_count"]], [tiles, polygons, outcome.code]);
        assert_eq!(Outcome::of(&report), outcome, "{name}");
        repo.run(&format!("calibrate archives/{name}")).exits(0);
        repo.run(&format!("init archives/{name}")).exits(0);
        assert_eq!(repo.json("verify")["error_count"], outcome.code, "{name} under the settings that init writes");
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn each_fault_of_the_island_fires_its_rules_and_no_other() {
    let repo = with_real_data();
    for (name, outcome) in [
        ("island.pmtiles", clean()),
        ("island.mbtiles", clean()),
        ("zero-bounds.pmtiles", fails("container")),
        ("flipped-y.pmtiles", fails("container seam zoom-gap")),
        ("short-data-length.pmtiles", fails("container")),
        ("gzip-as-none.pmtiles", fails("compression")),
        ("double-gzip.pmtiles", fails("compression")),
        ("maxzoom-too-deep.mbtiles", fails("container")),
        ("no-tiles.mbtiles", fails("container")),
        ("infinity-in-metadata.mbtiles", fails("metadata")),
        ("seam.pmtiles", warns("seam")),
        ("lake-gone-at-z3.pmtiles", warns("zoom-gap")),
        ("pyramid-hole.pmtiles", warns("missing-tile zoom-gap")),
        ("roads-stop-at-z4.pmtiles", warns("layer-zooms")),
        ("no-buffer.pmtiles", warns("no-buffer")),
        ("far-vertex.pmtiles", warns("renderer-limit")),
        ("long-line.pmtiles", warns("renderer-limit")),
        ("huge-id.pmtiles", warns("renderer-limit")),
        ("type-flip.pmtiles", warns("mixed-types")),
        ("heavy-tile.pmtiles", warns("tile-size")),
    ] {
        assert_eq!(Outcome::of(&repo.json(&format!("verify island/{name}"))), outcome, "{name}");
    }
    assert_eq!(repo.json("verify island/short-data-length.pmtiles")["counts"]["container"], 1);
    repo.run("verify island/seam.pmtiles").says("seam in tile 5/19/11");
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn between_them_the_island_the_country_and_the_coast_calibrate_every_op() {
    let repo = with_real_data();
    let trials = ["island/island.pmtiles", "country/good.pmtiles", "coast/good.pmtiles"].map(|name| {
        repo.run(&format!("calibrate {name} --format json")).exits(0).json()["trials"].as_array().unwrap().clone()
    });
    let has_run =
        |op: &Json| trials.concat().iter().any(|trial| trial["op"] == *op && trial["found"] == trial["expected"]);
    assert!(trials[0].iter().all(|trial| has_run(&trial["op"])), "{trials:#?}");
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn noise_leaves_every_picture_of_a_real_archive_as_it_is() {
    for name in
        ["monaco-elivagar.pmtiles", "firenze-protomaps.pmtiles", "countries-gdal.pmtiles", "lakes-planetiler.mbtiles"]
    {
        let repo = with_real_data();
        repo.run(&format!("init archives/{name}")).exits(0);
        repo.run(&format!("bless archives/{name}")).exits(0).omits("magenta");
        let before = repo.baseline();
        assert!(before.keys().any(|path| path.ends_with(".svg")));
        for op in ["regzip", "shuffle"] {
            repo.run(&format!("mutate archives/{name} -o noise.pmtiles --op {op}")).exits(0);
            repo.run("bless --rotate noise.pmtiles").exits(0);
            assert!(repo.baseline() == before, "{name} after {op}");
        }
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn real_pairs_have_their_known_verdicts() {
    let repo = with_real_data();
    for (number, (blessed, checked, code, text)) in [
        ("monaco-elivagar.pmtiles", "monaco-elivagar-simplified.pmtiles", 2, "config.polygon_simplify_factor"),
        ("monaco-tilemaker-a.mbtiles", "monaco-tilemaker-b.mbtiles", 0, "23 tiles"),
        ("countries-tippecanoe.pmtiles", "countries-tippecanoe.mbtiles", 0, "873 tiles"),
        ("countries-tippecanoe.mbtiles", "countries-tippecanoe.pmtiles", 0, "873 tiles"),
    ]
    .into_iter()
    .enumerate()
    {
        repo.run(&format!("bless archives/{blessed} --root {number}")).exits(0);
        repo.run(&format!("check archives/{checked} --root {number}")).exits(code).says(text);
    }
    let pair = "archives/monaco-elivagar-simplified.pmtiles --against archives/monaco-elivagar.pmtiles";
    assert_eq!(repo.json(&format!("regress {pair}"))["tiles_differing"], 6);
    for (name, cause) in
        [("monaco-elivagar-raw", "locations_on_ways"), ("mlt", "no tiles"), ("png", "PNG"), ("version-4", "version 4")]
    {
        repo.run(&format!("bless archives/{name}.pmtiles")).exits(2).says(cause);
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn field_cases_have_their_known_verdicts_and_findings() {
    let repo = with_real_data();
    repo.run("calibrate cases/clean.pmtiles").exits(0);
    repo.run("bless cases/clean.pmtiles").exits(0);
    for (name, code, text, rules) in [
        ("clean.pmtiles", 0, "pass", ""),
        ("nested-leaves.pmtiles", 0, "pass", ""),
        ("zlib.mbtiles", 0, "pass", ""),
        ("paint-order.pmtiles", 0, "pass", ""),
        ("uint-for-int.pmtiles", 1, "changed 3 4 2", ""),
        ("reversed-winding.pmtiles", 1, "changed 3 4 2", "winding"),
        ("closepath-cursor.pmtiles", 1, "changed 3 4 2", "misattached-hole tessellation"),
        ("closepath-count-0.pmtiles", 1, "changed 3 4 2", "commands"),
        ("unknown-command.pmtiles", 2, "tile 3/4/2: layer \"", "commands"),
        ("501-rings.pmtiles", 1, "changed 3 4 2", "ring-cap"),
        ("crossed-ring.pmtiles", 1, "changed 3 4 2", "self-intersection tessellation"),
        ("duplicate-line.pmtiles", 1, "changed 3 4 2", "duplicate-line"),
        ("spur.pmtiles", 1, "changed 3 4 2", "spur"),
        ("duplicate-layer.pmtiles", 1, "changed 3 4 2", "structure"),
        ("wrong-count.pmtiles", 0, "pass", "container"),
        ("zlib-as-gzip.pmtiles", 2, "declared gzip", "compression"),
        ("negative-row.mbtiles", 0, "tile_row -1", "container"),
    ] {
        repo.run(&format!("check cases/{name}")).exits(code).says(text);
        let outcome =
            if ["", "spur"].contains(&rules) || name == "negative-row.mbtiles" { warns(rules) } else { fails(rules) };
        assert_eq!(Outcome::of(&repo.json(&format!("verify cases/{name}"))), outcome, "{name}");
    }
    repo.write("corpus/clean/policy.toml", "ordered_layers = ['*']\nnumbers_by_value = true")
        .run("bless --rotate cases/clean.pmtiles")
        .exits(0);
    repo.run("check cases/paint-order.pmtiles").exits(1);
    repo.run("check cases/uint-for-int.pmtiles").exits(0);
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn every_mvt_fixture_is_hashed_or_refused_by_name_and_verified_as_labelled() {
    // 016 omits the type as the invalid 003 does, and 057 lacks the points that it counts.
    const DEPARTURES: [&str; 2] = ["016", "057"];
    let repo = with_real_data();
    let mut seen = 0;
    for (path, info) in repo.files("mvt-fixtures/").into_iter().filter(|(path, _)| path.ends_with("/info.json")) {
        let folder = path.trim_end_matches("/info.json");
        let info = serde_json::from_slice::<Json>(&info).unwrap();
        let Outcome { code, rules } = Outcome::of(&repo.json(&format!("verify {folder}/tile.mvt")));
        match (info["validity"]["v2"] == true, DEPARTURES.iter().any(|number| folder.ends_with(number))) {
            (true, departs) => assert_eq!(code, i64::from(departs), "{folder}: {rules}"),
            (false, _) => assert_ne!(rules, "", "{folder}"),
        }
        let run = repo
            .archive("a", &Set::of("3/4/2", std::fs::read(repo.path(folder).join("tile.mvt")).unwrap()))
            .run("digest a.pmtiles");
        assert!(run.code == 0 || (run.code == 2 && code == 1 && run.err.contains("tile 3/4/2: ")), "{folder}: {run:?}");
        seen += 1;
    }
    assert!(seen > 60);
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn each_defect_of_the_invented_country_fires_its_own_rule_alone() {
    const RULES: [&str; 6] =
        ["missing-tile", "line-seam", "duplicate-feature", "feature-cap", "garbled-text", "style-unmet"];
    let repo = with_real_data();
    let defects =
        ["absent-tiles", "edges-misaligned", "merged-twice", "feature-cap", "garbled-names", "style-reads-name"];
    let twins = ["good", "fat-buffer", "id-suffix", "ref-dropped", "country-labels-lost"].map(|file| (file, ""));
    for (file, rule) in defects.into_iter().zip(RULES).chain(twins) {
        let report = repo.json(&format!("verify country/{file}.pmtiles --map-style country/style.json"));
        assert_eq!(RULES.iter().filter(|rule| report["counts"][rule] != 0).join(" "), rule, "{file}");
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn each_defect_of_the_coast_fires_its_own_rule_alone() {
    let repo = with_real_data();
    repo.run("init coast/good.pmtiles --map-style coast/style.json").exits(0);
    let files = repo.files("coast/").into_keys().filter(|path| path.ends_with(".pmtiles")).collect_vec();
    assert_eq!(files.len(), 16);
    for file in files {
        let expected = match file.trim_start_matches("coast/").trim_end_matches(".pmtiles") {
            "layer-failed" => warns("missing-layer"),
            "shifted-north" => warns("feature-jump"),
            "neighbours-county" => warns("attribute-seam"),
            "world-band" => warns("world-band"),
            "extent-mismatch" => fails("feature-jump line-seam seam zoom-gap"),
            _ => clean(),
        };
        assert_eq!(Outcome::of(&repo.json(&format!("verify {file} --dataset good"))), expected, "{file}");
    }
    assert_eq!(repo.json("verify coast/layer-failed.pmtiles --dataset good")["counts"]["missing-layer"], 4);
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn the_presets_find_the_true_breaches_of_other_producers_and_no_others() {
    let repo = with_real_data();
    let breaches = |line: &str| {
        let report = repo.json(&format!("verify archives/{line} --limit 0"));
        let examples = report["examples"].as_array().unwrap().iter().filter(|it| it["rule"] == "schema");
        let words = |it: &Json| ["layer", "key", "value"].iter().filter_map(|field| it[field].as_str()).join(" ");
        examples.map(words).sorted().collect_vec()
    };
    assert_eq!(
        breaches("monaco-tilemaker-a.mbtiles --schema openmaptiles"),
        [
            "poi class",
            "transportation class abandoned",
            "transportation class platform",
            "transportation service slipway",
            "transportation_name subclass construction",
            "transportation_name subclass residential",
            "transportation_name subclass unclassified",
            "water intermittent 1",
            "water_name class stream",
        ]
    );
    let (pois, others): (Vec<_>, Vec<_>) =
        breaches("monaco-elivagar.pmtiles --schema shortbread").into_iter().partition(|it| it.starts_with("pois"));
    assert_eq!(others, ["buildings dummy", "land", "land kind cliff"]);
    assert_eq!(
        pois.iter().filter_map(|it| it.rsplit(' ').next()).join(" "),
        "bicycle_parking ice_cream kindergarten parking taxi miniature_golf car_repair confectionery electronics attraction gallery museum"
    );
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn public_files_get_their_right_results() {
    let repo = with_real_data();
    repo.run("verify field/protomaps-z0.pmtiles").exits(0).says("which is of another kind");
    assert_eq!(Outcome::of(&repo.json("verify cases/duplicate-line.pmtiles")), fails("duplicate-line"));
    assert_eq!(repo.json("verify field/version-1.pbf")["rules"]["commands"], "clear");
    repo.run("verify field/version-1.pbf").exits(0);
    repo.run("verify field/lone-tile.pbf --deny seam").exits(0);
    repo.run("verify field/two-vertex-ring.mvt").exits(0).says("commands: 2 in 1 layer");
    repo.run("verify field/doubled-line-in-buffer.pbf --line-layers boundary").exits(0).says("duplicate-line: 2 in");
    assert_eq!(repo.json("verify archives/firenze-protomaps.pmtiles")["counts"]["attribute-seam"], 1);
    repo.run("verify country/two-gzip-members.mbtiles").exits(1).says("a second gzip stream").omits("trailing");
    repo.run("verify island/flipped-y.pmtiles").says("the rows seem to count from the south");
    for name in ["island/seam.pmtiles", "archives/countries-tippecanoe.pmtiles", "archives/firenze-protomaps.pmtiles"] {
        repo.run(&format!("verify {name}")).says("rules found nothing").omits("the rows seem");
    }
}
