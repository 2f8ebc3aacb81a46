//! What the census says of a change, and `--expect`.

use crate::kit::*;

const RENAME: &str = "transportation z1-2  brunnel renamed to structure (35 features)";
const RETYPE: &str = "transportation z1-2  oneway: number -> string (35 features); e.g. 1 -> \"1\"";
const RENAME_SCOPES: &str = "--expect transportation.brunnel --expect transportation.structure";

#[test]
fn every_command_and_format_says_what_changed_with_no_old_archive() {
    let repo = Repo::blessed(&usual_streets());
    repo.archive("a", &streets("structure", "1".into(), "drinking_water"));
    let shops = "subclass: pharmacy -> drinking_water (3 features)";
    let explains = |line: &str, code: i32| {
        repo.run(line).exits(code).says(RENAME).says(RETYPE).says(shops).omits("oneway = ");
    };
    explains("check a.pmtiles --html page.html", 1);
    assert!(repo.read("page.html").contains("brunnel renamed to structure (35 features)"));
    repo.run("check a.pmtiles --format markdown").exits(1).says(&RENAME.replace("  ", ": ")).says(shops);
    let first = &repo.json("check a.pmtiles")["explanation"][0];
    let fields = ["layer", "zooms", "kind", "key", "value", "old", "new"].map(|field| first[field].clone());
    assert_eq!(
        json!(fields),
        json!(["transportation", [1, 2], "key-renamed", "brunnel", null, "brunnel", "structure"])
    );
    explains("bless --rotate a.pmtiles", 0);
    explains("diff HEAD", 1);
    repo.commit("rotate");
    explains("log", 0);
    assert_eq!(repo.json("log")["rotations"][0]["explanation"][0], *first);
}

#[test]
fn scopes_pass_the_meant_change_and_name_the_accident() {
    let repo = Repo::blessed(&usual_streets());
    let before = repo.baseline();
    repo.archive("meant", &streets("structure", V::Int(1), "pharmacy"));
    repo.archive("mistake", &streets("structure", "1".into(), "pharmacy"));
    assert_eq!(
        repo.run(&format!("check meant.pmtiles {RENAME_SCOPES} --format json")).exits(0).json()["status"],
        "expected"
    );
    repo.run(&format!("check mistake.pmtiles {RENAME_SCOPES}"))
        .exits(1)
        .says(&format!("not expected:\n  {RETYPE}\n\n"));
    repo.run(&format!("bless --rotate mistake.pmtiles {RENAME_SCOPES}")).exits(2).says(RETYPE);
    repo.run(&format!("check meant.pmtiles {RENAME_SCOPES} --expect poi")).exits(1).says("did not happen:\n  poi\n");
    repo.run("check a.pmtiles --expect poi").exits(1).says("did not happen");
    repo.run("check meant.pmtiles --expect transportation@2").exits(1).says("transportation z1  brunnel");
    repo.run("check meant.pmtiles --expect transportation:geometry").exits(1);
    repo.run("check meant.pmtiles --expect '*.brunnel@1-2' --expect '*.structure'").exits(0);
    for mistake in ["transportaton", "transportation.brunel", "transportation@2-1", "poi:geom", "''"] {
        repo.run(&format!("check meant.pmtiles --expect {mistake}")).exits(2).says("a scope is LAYER");
    }
    repo.run("bless meant.pmtiles --expect poi").exits(2).says("--rotate");
    assert!(repo.baseline() == before);
    repo.run(&format!("bless --rotate meant.pmtiles {RENAME_SCOPES}")).exits(0);
    repo.run(&format!("diff HEAD {RENAME_SCOPES}")).exits(0).says("expected:");
    repo.run("diff HEAD --expect transportation.brunnel").exits(1);
}

#[test]
fn a_mismatch_ends_with_a_rotation_that_works_as_printed_whatever_the_names() {
    let named = |value: &str| {
        let feature = || [points(&[[1, 1]]).with("name:de", value).with("a.b @1", value)];
        Set::of("3/4/2", tile([layer("poi.label", feature()), layer("-it's", feature()), layer("*", feature())]))
    };
    let repo = Repo::blessed(&named("old"));
    let mismatch = repo.archive("a", &named("new")).run("check a.pmtiles").exits(1).out;
    repo.run("check a.pmtiles --expect poi.label --expect \"*\"").exits(0);
    let command = mismatch.lines().last().unwrap().replacen("tilegate", "$T", 1);
    assert!(command.contains("bless --rotate --expect") && command.contains("name:de@3"), "{command}");
    repo.shell(&command).exits(0).says("rotated");
}

#[test]
fn geometry_and_keys_are_each_provable_alone_and_only_alone() {
    let built = |side: i32, kind: &str| Set::of("3/4/2", land([polygon(&[square(0, 0, side)]).with("kind", kind)]));
    let repo = Repo::blessed(&built(1000, "park"));
    repo.archive("smaller", &built(900, "park")).archive("both", &built(900, "wood"));
    repo.run("check smaller.pmtiles --expect land:geometry").exits(0).says("19% less area").says("geometry only");
    repo.run("check both.pmtiles --expect land:geometry").exits(1).says("kind = park is gone");
    repo.run("check both.pmtiles --expect land:geometry --expect land.kind").exits(1).says("the whole layer");
    repo.run("check both.pmtiles --expect land").exits(0);
}

#[test]
fn a_limit_cuts_the_smaller_changes_but_never_a_loss() {
    let built = |count: i32, has_lake: bool| {
        let busy = (0..60).map(|n| layer(&format!("busy{n}"), (0..count).map(|at| points(&[[at, n]]))));
        Set::of("3/4/2", tile(busy.chain(has_lake.then(|| layer("water", [polygon(&[square(0, 0, 99)])])))))
    };
    let repo = Repo::blessed(&built(1, true));
    repo.archive("a", &built(9, false));
    for format in ["text", "markdown"] {
        let cut = repo.run(&format!("check a.pmtiles --format {format} --limit 2")).says("the layer is gone");
        assert_eq!(cut.says("58 smaller changes left out").out.matches("1 -> 9 features").count(), 2);
        let whole = repo.run(&format!("check a.pmtiles --format {format} --limit 0")).omits("left out");
        assert_eq!(whole.out.matches("1 -> 9 features").count(), 60);
    }
}

#[test]
fn with_very_many_layers_keys_or_values_the_census_stays_small_and_still_sees_a_change() {
    let many = |role: &str, last: i32| {
        let feature = |n: i32| points(&[[if n == 4999 { last } else { 0 }, 0]]);
        let mut one_layer =
            layer("land", (0..5000).map(|n| if role == "keys" { points(&[[0, 0]]) } else { feature(n) }));
        let value = |n: i32| Value { value: Some(V::Int(n.into())) };
        one_layer.keys = (0..5000).map(|n| format!("k{n}")).collect();
        one_layer.values = (0..5002).map(value).collect();
        for (n, feature) in (0..).zip(&mut one_layer.features) {
            feature.tags = if role == "keys" { vec![n, if n == 4999 { last as u32 } else { 0 }] } else { vec![0, n] };
        }
        let layers = (0..5000).map(|n| layer(&format!("l{n}"), [feature(n)]));
        Set::of("3/4/2", if role == "layers" { tile(layers) } else { tile([one_layer]) })
    };
    for (role, statement) in
        [("layers", "too many layers to list"), ("keys", "cannot tell which key"), ("values", "geometry only")]
    {
        let repo = Repo::blessed(&many(role, 1));
        assert!(repo.files("store").values().map(Vec::len).sum::<usize>() < 150_000, "{role}");
        repo.archive("b", &many(role, 2)).run("check b.pmtiles").exits(1).says(statement);
        repo.run("check b.pmtiles --expect '*'").exits(0);
        repo.run("check b.pmtiles --expect '*.k0'").exits(if role == "layers" { 2 } else { 1 });
    }
}

#[test]
fn across_a_change_of_policy_diff_shows_the_counts_and_refuses_a_verdict() {
    let repo = Repo::blessed(&usual_streets());
    repo.archive("a", &streets("brunnel", V::Int(1), "bakery"))
        .write("corpus/a/policy.toml", "numbers_by_value = true");
    repo.run("bless --rotate a.pmtiles --expect poi").exits(2).says("policy");
    repo.run("bless --rotate a.pmtiles").exits(0);
    repo.run("diff HEAD --html page.html").exits(2).says("different policies").says("subclass = pharmacy is gone");
    assert!(repo.read("page.html").contains("pharmacy is gone"));
}

#[test]
fn a_changed_pin_and_the_old_archive_give_feature_changes() {
    let repo = Repo::new();
    repo.archive("a", &usual_streets()).write("corpus/a/manifest.toml", "[[tile]]\nz = 1\nx = 0\ny = 0\n");
    repo.run("bless a.pmtiles").exits(0);
    repo.archive("b", &streets("structure", V::Int(1), "pharmacy"))
        .archive("c", &streets("brunnel", V::Int(1), "bakery"));
    repo.run("check b.pmtiles")
        .says("in pinned tiles:\n  1/0/0 transportation: brunnel replaced by structure, with its value (10 features)");
    repo.run("check c.pmtiles --against a.pmtiles --html page.html")
        .exits(1)
        .says("\"pharmacy\" -> \"bakery\"")
        .omits("--against");
    assert!(repo.read("page.html").contains("2/0/0"));
    repo.run("check c.pmtiles --against b.pmtiles").exits(2).says("does not match the baseline in tile 2/0/0");
}

#[test]
fn the_library_explains_and_expects() {
    let repo = Repo::blessed(&usual_streets());
    let mistake = repo.archive("mistake", &streets("structure", "1".into(), "pharmacy")).path("mistake.pmtiles");
    let options = tilegate::Options::new()
        .root(repo.path(""))
        .expect("transportation.brunnel")
        .expect("transportation.structure");
    let checked = tilegate::check(&mistake, &options).unwrap();
    assert_eq!(checked.difference.explanation.iter().map(ToString::to_string).collect::<Vec<_>>(), [RENAME, RETYPE]);
    assert!(!checked.passed() && checked.difference.unexpected[0].key.as_deref() == Some("oneway"));
    assert!(tilegate::bless(&mistake, &options.clone().rotate(true)).unwrap_err().to_string().contains("oneway"));
    let checked = tilegate::check(&mistake, &options.expect("transportation.oneway")).unwrap();
    assert!(checked.passed() && checked.verdict == tilegate::Verdict::Expected);
}
