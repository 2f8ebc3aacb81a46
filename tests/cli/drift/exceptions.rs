//! The exceptions that `drift` prints accept what was looked at, and no more.

use crate::kit::*;

/// Writes the printed exceptions for all findings of `seen`, which must then pass, and still finds each of the `others`.
#[track_caller]
fn assert_accepts_only(baseline: &Set, seen: &Set, others: &[Set]) {
    let repo = Repo::blessed(baseline);
    let report = repo.archive("b", seen).json("drift b.pmtiles");
    let printed: String =
        report["findings"].as_array().unwrap().iter().map(|it| it["accept"].as_str().unwrap()).collect();
    assert!(!printed.is_empty());
    repo.write("corpus/a/drift.toml", &printed).run("drift b.pmtiles").exits(0).omits("matches nothing");
    for (index, other) in others.iter().enumerate() {
        assert!(!drift_rules(&repo, other, "--allow region").is_empty(), "case {index} passes under\n{printed}");
    }
}

fn dots(count: i32) -> Set {
    Set::of("3/4/2", land((0..count).map(|n| points(&[[n, 7]]))))
}

/// Six points in each tile of zoom 3.
fn villages() -> Set {
    Set::of("3/0/0", Vec::new()).with_every_tile(land((0..6).map(|n| points(&[[99 + n, 99]]))))
}

impl Set {
    fn with_every_tile(mut self, tile: Vec<u8>) -> Self {
        self.runs = (id("3/0/0")..id("4/0/0")).map(|each| (each, (1, tile.clone()))).collect();
        self
    }
}

#[test]
fn one_for_a_gain_accepts_neither_a_loss_nor_a_greater_gain() {
    assert_accepts_only(&dots(1000), &dots(1600), &[dots(1), dots(800), dots(1601)]);
    assert_accepts_only(&dots(1000), &dots(700), &[dots(699), dots(1600)]);
}

#[test]
fn one_for_some_lost_tiles_accepts_no_other() {
    let lost = |tiles: &[&str]| tiles.iter().fold(villages(), |set, tile| set.without(tile));
    assert_accepts_only(&villages(), &lost(&["3/2/2"]), &[lost(&["3/5/5"]), lost(&["3/2/2", "3/5/5"])]);
    assert_accepts_only(&villages(), &lost(&["3/2/2", "3/5/5"]), &[lost(&["3/2/2", "3/5/2"])]);
}

#[test]
fn one_for_a_lake_on_the_middle_of_the_world_accepts_no_other_lake() {
    let lake = tile([layer("water", [polygon(&[square(0, 0, 3000)])])]);
    let pond = tile([layer("water", [polygon(&[square(0, 0, 9)])])]);
    let dry = |tiles: &[&str]| {
        tiles.iter().fold(villages().with_every_tile(lake.clone()), |set, at| set.put(at, pond.clone()))
    };
    let repo = Repo::blessed(&dry(&[]));
    let report = repo.archive("b", &dry(&["3/3/3", "3/4/4"])).json("drift b.pmtiles");
    repo.write("corpus/a/drift.toml", report["findings"][0]["accept"].as_str().unwrap())
        .run("drift b.pmtiles")
        .exits(0);
    assert_eq!(drift_rules(&repo, &dry(&["3/1/6"]), ""), ["region"]);
}

#[test]
fn one_for_a_label_or_a_number_accepts_no_other_change_of_it() {
    let one = |edit: &dyn Fn(Shape) -> Shape| towns(|n, town| if n == 7 { edit(town) } else { town });
    let renamed = |name: &str| one(&|town| with_value(town, "name", name));
    let moved = |y: i32| one(&|town| Shape { geometry: points(&[[140, y]]).geometry, ..town });
    let deleted = one(&|town| Shape { attributes: Vec::new(), ..town });
    assert_accepts_only(&one(&|town| town), &renamed("Évry"), &[renamed("Vandalville"), deleted.clone(), moved(170)]);
    assert_accepts_only(&one(&|town| town), &moved(170), &[moved(900), deleted]);

    let prices = |factor: f64| places(|n, point| point.with("price", V::Double(f64::from(100 + n) * factor)));
    let price = |n: i32| V::Double(if n % 4 == 0 { -1.0 } else { f64::from(100 + n) * 1.6 });
    let with_placeholders = places(|n, point| point.with("price", price(n)));
    assert_accepts_only(&prices(1.0), &prices(1.6), &[prices(0.001), prices(1000.0), with_placeholders]);
}

#[test]
fn one_that_gives_no_size_accepts_any_and_only_drift_knows_sizes() {
    let repo = Repo::blessed(&dots(1000));
    let known = "[[known]]\nrule = 'amount'\nlayer = 'land'\nzooms = '3'\n";
    repo.write("corpus/a/drift.toml", known);
    assert!(drift_rules(&repo, &dots(1600), "").is_empty() && drift_rules(&repo, &dots(700), "").is_empty());
    repo.write("corpus/a/drift.toml", format!("{known}region = []")).run("drift b.pmtiles").exits(2).says("line 5");
    repo.write("corpus/a/verify.toml", "\n[[known]]\nrule = 'seam'\nchange = 3\n");
    repo.run("verify a.pmtiles").exits(2).says("verify.toml, line 2");
}

#[cfg(unix)]
#[test]
fn a_settings_file_that_is_a_broken_link_is_refused() {
    for (file, commands) in [
        ("a/drift.toml", &["drift a.pmtiles", "check b.pmtiles", "ci b.pmtiles --base main"][..]),
        ("a/policy.toml", &["bless --rotate a.pmtiles", "check a.pmtiles", "ci a.pmtiles --base main"]),
        ("a/verify.toml", &["verify a.pmtiles", "drift a.pmtiles"]),
        ("a/dataset.toml", &["check a.pmtiles"]),
        ("a/manifest.toml", &["bless --rotate a.pmtiles"]),
        ("a/map-style.json", &["drift a.pmtiles"]),
        ("style.toml", &["bless --rotate a.pmtiles"]),
    ] {
        let repo = Repo::blessed(&dots(10));
        repo.archive("b", &dots(11)).sh(&format!("ln -sf ../moved corpus/{file}"));
        for command in commands {
            let run = repo.run(command).says("it is a symbolic link to ../moved, which does not exist");
            assert!(run.code >= 2, "{file}: {command}: {run:?}");
        }
    }
}
