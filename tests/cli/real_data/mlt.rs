//! Archives of MapLibre Tiles that its own encoder wrote.

use crate::kit::*;

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn an_mlt_archive_differs_from_its_mvt_original_only_in_number_types() {
    let data = std::env::var("TILEGATE_TEST_DATA").expect("TILEGATE_TEST_DATA is set");
    let repo = Repo::without_git();
    repo.write("by-value.toml", "numbers_by_value = true");
    for (mlt, mvt) in [("countries", "archives/countries-tippecanoe"), ("island", "island/island")] {
        let command = format!("regress {data}/mlt/{mlt}.pmtiles --against {data}/{mvt}.pmtiles");
        let report = repo.json(&command);
        assert_eq!(regress_classes(&report), format!("attributes_changed {}", report["totals"]["attributes_changed"]));
        assert_eq!(report["hints"], json!([{"policy": "numbers_by_value = true", "tiles": report["tiles_differing"]}]));
        repo.run(&format!("{command} --policy by-value.toml")).exits(0);
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn converted_archives_differ_from_their_originals_only_in_the_types_of_integers() {
    for (mlt, mvt) in [
        ("mlt/countries.pmtiles", "archives/countries-tippecanoe.pmtiles"),
        ("mlt/island.pmtiles", "island/island.pmtiles"),
    ] {
        let repo = Repo::without_git();
        copy_real_data(&repo, mlt, "new.pmtiles");
        copy_real_data(&repo, mvt, "old.pmtiles");
        repo.run("regress new.pmtiles --against old.pmtiles").exits(1).says("numbers_by_value");
        repo.write("corpus/old/policy.toml", "numbers_by_value = true\n").run("bless old.pmtiles").exits(0);
        assert_eq!(repo.root("new.pmtiles"), repo.root("old.pmtiles"));
        repo.run("check new.pmtiles").exits(0);
        repo.run("regress new.pmtiles --against old.pmtiles").exits(0);
        repo.run("calibrate new.pmtiles").exits(0);
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn an_archive_with_no_tiles_cannot_be_blessed() {
    let repo = Repo::without_git();
    copy_real_data(&repo, "archives/mlt.pmtiles", "a.pmtiles");
    repo.run("bless a.pmtiles").exits(2).says("no tiles");
}
