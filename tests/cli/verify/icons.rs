//! `missing-icon`, and the ways to name a sprite.

use itertools::Itertools;

use crate::kit::verify::*;
use crate::kit::*;

fn sprite(images: &[&str]) -> String {
    let image = json!({"width": 9, "height": 9, "x": 0, "y": 0, "pixelRatio": 1});
    Json::Object(images.iter().map(|name| (name.to_string(), image.clone())).collect()).to_string()
}

/// Three banks, a cafe, a point with no class, and a polygon of sand, all at zoom 3.
fn repo_with(sprites: Json, members: Json) -> Repo {
    let poi = |(x, class): (i32, &str)| points(&[[x, 9]]).with("class", class);
    let pois = [(1, "bank"), (2, "cafe"), (3, "bank"), (4, "bank")].map(poi);
    let shapes = pois.into_iter().chain([dot(), polygon(&[square(0, 0, 99)]).with("surface", "sand")]);
    let mut layer = json!({"id": "pois", "type": "symbol", "source": "map", "source-layer": "land"});
    layer.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    let style =
        json!({"version": 8, "sprite": sprites, "sources": {"map": {"type": "vector", "url": "x"}}, "layers": [layer]});
    let repo = Repo::new();
    repo.archive("a", &Set::of("3/4/2", land(shapes))).write("style.json", style.to_string());
    repo.write("sprite.json", sprite(&["cafe", "marker"]));
    repo
}

/// Each missing image with its count.
fn missing(repo: &Repo, flags: &str) -> String {
    let report = repo.json(&format!("verify a.pmtiles --map-style style.json {flags}"));
    assert!(!report["warnings"].to_string().contains("cannot be evaluated"), "{report}");
    let examples = report["examples"].as_array().unwrap_or_else(|| panic!("{report}"));
    let icons = examples.iter().filter(|example| example["rule"] == "missing-icon");
    icons.map(|example| format!("{} {}", example["value"].as_str().unwrap(), example["count"])).join(", ")
}

fn icon(expression: Json) -> Json {
    json!({"layout": {"icon-image": expression}})
}

#[test]
fn an_image_is_missing_where_maplibre_would_ask_for_it_in_vain() {
    let class = json!(["to-string", ["get", "class"]]);
    let by_class = json!({"icon-image": "{class}"});
    for (members, expected) in [
        (icon(json!(["get", "class"])), "bank 3"),
        (icon(json!("{class}")), "bank 3"),
        (icon(json!("{class}_11")), "bank_11 3, _11 2, cafe_11 1"),
        (icon(json!("marker")), ""),
        (icon(json!(["get", "code", ["literal", {"code": 7}]])), "7 6"),
        (icon(json!(["coalesce", ["image", class], ["image", "marker"]])), ""),
        (icon(json!(["coalesce", ["image", class], ["image", "dot"]])), "bank 3, dot 2"),
        (icon(json!(["coalesce", ["image", class], ["image", ""]])), ""),
        (icon(json!(["coalesce", ["get", "class"], "marker"])), "bank 3"),
        (icon(json!(["step", ["zoom"], "early", 3, "marker", 17, "late"])), "late 6"),
        (json!({"layout": {"text-field": ["format", ["image", class], {}]}}), "bank 3"),
        (json!({"layout": {"text-field": ["get", "class"]}}), ""),
        (json!({"layout": by_class, "filter": ["!=", ["get", "class"], "bank"]}), ""),
        (json!({"layout": by_class, "maxzoom": 3}), ""),
        (json!({"layout": {"icon-image": "{class}", "visibility": "none"}}), ""),
        (json!({"type": "fill", "paint": {"fill-pattern": ["coalesce", ["get", "surface"], "plain"]}}), "sand 1"),
    ] {
        assert_eq!(
            missing(&repo_with(json!("https://example.com/s"), members.clone()), "--sprite sprite.json"),
            expected,
            "{members}"
        );
    }
}

#[test]
fn each_of_several_sprites_has_its_own_prefix() {
    let sprites = json!([{"id": "default", "url": "https://example.com/sprite"}, {"id": "poi", "url": "https://example.com/maki?key=1"}]);
    let repo =
        repo_with(sprites, icon(json!(["match", ["get", "class"], "bank", "poi:bank", "cafe", "poi:cafe", "marker"])));
    repo.write("maki@2x.json", sprite(&["bank", "marker"])).write("other.json", sprite(&["cafe"]));
    assert_eq!(missing(&repo, "--sprite maki@2x.json --sprite sprite.json"), "poi:cafe 1");
    assert_eq!(missing(&repo, "--sprite poi=other.json --sprite default=other.json"), "poi:bank 3, marker 2");
    assert_eq!(missing(&repo, "--sprite other.json --sprite sprite.json"), "poi:bank 3");
    assert_eq!(missing(&repo, "--sprite sprite.json"), "");
    let run = |flags: &str| repo.run(&format!("verify a.pmtiles --map-style style.json {flags}"));
    run("--sprite sprite.json").exits(0).says("no file is given for the sprite \"poi\"");
    run("--sprite other.json").exits(2).says("--sprite ID=FILE");
    run("--sprite pio=other.json").exits(2).says("the style has no sprite \"pio\"");
    run("--sprite sprite.json --sprite default=other.json").exits(2).says("another file is already given");

    let only = repo_with(
        json!([{"id": "poi", "url": "https://example.com/maki"}]),
        icon(json!(["match", ["get", "class"], "cafe", "poi:cafe", "marker"])),
    );
    assert_eq!(missing(&only, "--sprite sprite.json"), "marker 5");
}

#[test]
fn the_datasets_sprite_serves_verify_and_ci() {
    let repo = repo_with(json!("https://example.com/s"), icon(json!("{class}")));
    repo.run("init a.pmtiles --map-style style.json").exits(0);
    repo.run("bless").exits(0);
    repo.write("corpus/a/verify.toml", "deny = ['missing-icon']\nallow = ['style-unmet']");
    repo.run("verify").exits(0).says("missing-icon is denied, but it cannot run");
    let config = repo.read("corpus/a/dataset.toml");
    for value in ["'sprite.json'", "['sprite.json']", "{ default = 'sprite.json' }"] {
        repo.write("corpus/a/dataset.toml", format!("{config}sprite = {value}"));
        repo.run("verify").exits(1).says("the sprite lacks \"bank\", which style layer \"pois\" asks for (3 like it)");
    }
    repo.commit("Start").run("ci --base HEAD").exits(1).says("the sprite lacks \"bank\"");
    let with_sprite = repo.read("corpus/a/dataset.toml");
    repo.write("corpus/a/dataset.toml", &config).run("ci --base HEAD").says("would have found:\n  missing-icon");
    repo.write("corpus/a/dataset.toml", with_sprite);
    repo.write("sprite.json", format!("\u{feff}{}\r\n", sprite(&["bank", "cafe"]))).run("ci --base HEAD").exits(0);
    repo.write("corpus/a/verify.toml", "deny = ['missing-icon']\n[[known]]\nrule = 'missing-icon'\nvalue = 'bank'");
    repo.write("sprite.json", sprite(&["cafe"])).run("verify").exits(0);
    repo.write("sprite.json", sprite(&[])).run("verify").exits(1).says("lacks \"cafe\"");
    assert!(repo.remove("sprite.json").run("verify").says("sprite.json").code > 1);
}

#[test]
fn a_style_layer_that_cannot_be_evaluated_is_named_and_is_not_clear() {
    let area = json!({"type": "Polygon", "coordinates": [[[0, 0], [9, 0], [9, 9], [0, 0]]]});
    let repo = repo_with(
        json!("https://example.com/s"),
        json!({"layout": {"icon-image": "{class}"}, "filter": ["within", area]}),
    );
    let run = repo.run("verify a.pmtiles --map-style style.json --sprite sprite.json --format json");
    assert_eq!(run.says("style layer \"pois\" cannot be evaluated").json()["rules"]["missing-icon"], "not_run");
}

#[test]
fn a_sprite_that_cannot_be_used_is_refused() {
    let repo = repo_with(json!("https://example.com/s"), icon(json!("{class}")));
    repo.run("verify a.pmtiles --sprite sprite.json").exits(2).says("there is no map style");
    let run = |file: &str| repo.run(&format!("verify a.pmtiles --map-style style.json --sprite {file}"));
    run("style.json").exits(2).says("style.json: not a sprite index").says("line 1");
    run("https://example.com/s.json?key=1").exits(2).says("no URL is fetched");
    repo.write("sprite.png", b"\x89PNG");
    assert!(run("sprite.png").says("the JSON file beside its PNG").code > 1);
}
