//! `mutate` and `calibrate`.

use itertools::Itertools;
use prost::Message;

use crate::kit::verify::Lake;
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
        for (from, to, op) in [("a", "b", "regzip"), ("b", "c", "regzip"), ("a", "d", "shuffle")] {
            repo.run(&format!("mutate {from}.pmtiles -o {to}.pmtiles --op {op}")).exits(0);
            repo.run(&format!("check {to}.pmtiles")).exits(0);
        }
        let bytes = |stem: &str| std::fs::read(repo.path(&format!("{stem}.pmtiles"))).unwrap();
        let tiles = |stem: &str| other_reader(&repo.path(&format!("{stem}.pmtiles"))).unwrap();
        assert!(tiles("a") == tiles("b") && tiles("b") == tiles("c") && tiles("a") != tiles("d"));
        let regzipped = bytes("b");
        assert!(regzipped != bytes("c"));
        assert_eq!(bytes("a")[99..127], regzipped[99..127], "the header's zooms, bounds and centre are kept");
        let kept = Set::small()
            .runs
            .into_values()
            .map(|(_, tile)| compress(compression, &tile))
            .filter(|blob| regzipped.windows(blob.len()).any(|part| part == blob));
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
        .says("nothing that duplicate-line can change");
    repo.run("mutate a.pmtiles -o ./a.pmtiles --op regzip").exits(2).says("replace the archive");
    assert!(repo.files("") == before);
}

#[test]
fn calibrate_runs_every_op_on_any_container_and_leaves_nothing() {
    let repo = Repo::without_git();
    let dry_land = tile([layer("boundaries", [points(&[[1, 1]])])]);
    Lake::default().set().put("4/0/0", dry_land).mbtiles(&repo, "a.mbtiles", "");
    let before = repo.files("");
    let report = repo.json("calibrate a.mbtiles");
    let trials = report["trials"].as_array().unwrap();
    let unmet = trials.iter().filter(|trial| trial["found"] != trial["expected"]);
    // So small a map has no names, and no key on enough features for `drift` to count.
    assert!(unmet.clone().all(|trial| trial["found"] == "skipped"), "{trials:#?}");
    let skipped = unmet.map(|trial| trial["op"].as_str().unwrap()).join(" ");
    let of_overlays = "invented-label reshuffled-values shifted-layer regional-key lost-attribution";
    assert_eq!(
        skipped,
        format!(
            "style-unmet thinned-key merged-values scaled-numbers garbled-names renamed-label {of_overlays} lost-key"
        )
    );
    let gates_that = |reaction: &str| {
        let gates =
            trials.iter().filter(|trial| trial["found"] == reaction).map(|trial| trial["gate"].as_str().unwrap());
        gates.filter_map(|gate| gate.strip_prefix("verify ")).join(" ")
    };
    let with_twins = "seam zoom-gap no-buffer layer-zooms renderer-limit mixed-types tile-size missing-tile missing-layer \
        line-seam feature-jump attribute-seam world-band duplicate-feature feature-cap garbled-text missing-icon landmark";
    assert_eq!(gates_that("cleared"), with_twins);
    let others = "winding misattached-hole ring-cap self-intersection duplicate-line";
    assert_eq!(gates_that("fired"), format!("{others} {with_twins}"));
    assert_eq!(report["exit_code"], 0);
    assert!(repo.files("") == before);
    repo.write("empty.pmtiles", pmtiles_file([&[0], b"{}", b"", b""], [PLAIN; 2], [0, 0]))
        .run("calibrate empty.pmtiles")
        .exits(1);
}

#[test]
fn mutate_replaces_its_own_output_and_nothing_else() {
    let repo = Repo::blessed(&Set::small());
    let before = repo.archive("other", &Set::small()).write("notes.txt", "mine").files("");
    for path in ["corpus/a/roots", "corpus/a/contract.json", "other.pmtiles", "notes.txt", "corpus"] {
        repo.run(&format!("mutate a.pmtiles -o {path} --op regzip")).exits(2);
    }
    assert!(repo.files("") == before);
    repo.write("b.pmtiles", "").run("mutate a.pmtiles -o b.pmtiles --op drop-tile").exits(0);
    repo.run("mutate a.pmtiles -o b.pmtiles --op regzip").exits(0);
    repo.run("check b.pmtiles").exits(0);
}

#[test]
fn the_accidents_of_new_data_say_what_they_hit_and_can_follow_one_another() {
    let lake = tile([layer("water", [polygon(&[square(0, 0, 3000)]), polygon(&[square(3500, 0, 9)])])]);
    let field = land([polygon(&[square(0, 0, 4096)]).with("kind", "field")]);
    let repo = Repo::blessed(&Set::of("3/4/2", lake).put("3/4/3", field));
    let lost = repo.json("mutate a.pmtiles -o b.pmtiles --op lost-lake");
    assert_eq!([&lost["layer"], &lost["tile"]["y"]], [&json!("water"), &json!(2)]);
    assert_eq!(repo.json("inspect b.pmtiles 3/4/2 --layer water --feature 0")["parts"][0]["signed_area"], 81.0);
    repo.run("mutate b.pmtiles -o c.pmtiles --op flood --tile 3/4/3").exits(0).says("tile 3/4/3, layer \"ocean\"");
    let flood = repo.json("inspect c.pmtiles 3/4/3 --layer ocean --feature 0");
    assert_eq!(flood["parts"][0]["bbox"], json!([[-64, -64], [4160, 4160]]));
    repo.run("mutate c.pmtiles -o d.pmtiles --op lost-key").exits(0).says("layer \"land\", key \"kind\"");
    repo.run("inspect d.pmtiles 3/4/3").exits(0).omits("kind");
    repo.run("check d.pmtiles").exits(1);
}

#[test]
fn weekly_edits_touch_one_feature_in_a_hundred_by_their_seed_and_spare_large_ones() {
    let dots = (0..6000).map(|n| points(&[[n % 80 * 50, n / 80 * 50]]).id(n as u64));
    let fills = (0..1000).map(|n| polygon(&[square(n, 0, 3000)]));
    let repo = Repo::without_git();
    repo.archive("a", &Set::of("3/4/2", tile([layer("land", dots), layer("ocean", fills)])));
    for (stem, seed) in [("b", 1), ("c", 1), ("d", 2)] {
        repo.run(&format!("mutate a.pmtiles -o {stem}.pmtiles --op weekly-edits --seed {seed}")).exits(0);
    }
    assert_eq!(repo.root("b.pmtiles"), repo.root("c.pmtiles"));
    assert_ne!(repo.root("b.pmtiles"), repo.root("d.pmtiles"));
    let edited = other_reader(&repo.path("b.pmtiles")).unwrap().swap_remove(id("3/4/2") as usize).unwrap();
    let [dots, fills] = &Tile::decode(&*edited).unwrap().layers[..] else { panic!("a layer is lost") };
    let added = dots.features.iter().filter(|dot| dot.id.is_none()).count();
    let removed = 6000 + added - dots.features.len();
    assert!((10..35).contains(&added) && (10..35).contains(&removed), "{added} added, {removed} removed");
    assert_eq!(fills.features.len(), 1000);
    repo.run("mutate a.pmtiles -o e.pmtiles --op regzip --seed 2").exits(2).says("takes no --seed");
}

#[test]
fn rings_keeps_a_layers_name_inert() {
    let repo = Repo::without_git();
    let name = "x\n```\n::error::<img src=x>";
    repo.archive("a", &Set::of("3/4/2", tile([layer(name, [polygon(&[square(0, 0, 9)])])])));
    let line = "3/4/2 x\\n```\\n::error::<img src=x> 0 5\n";
    assert_eq!(repo.run("rings a.pmtiles").exits(0).out, line);
    let markdown = repo.run("rings a.pmtiles --format markdown").exits(0).out;
    assert_eq!(markdown, format!("```text\n{line}```\nlisted the rings of a.pmtiles\n"));
}
