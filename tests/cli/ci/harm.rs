//! Damage that is no loss and breaks no style layer, and that a branch still has to declare.

use super::generator::*;
use crate::kit::*;

#[test]
fn damage_that_would_stop_new_data_stops_a_change_of_code_until_it_is_declared() {
    let repo = Repo::generator("");
    for (edit, named) in [("feet", "number: shops"), ("misspelled", "Twon 0"), ("reversed", "roads z3")] {
        let run = repo.branch("change").change(edit, "").rotated().ci("").exits(1).says(named);
        repo.follow(&run).ci("").exits(0);
    }
}

#[test]
fn a_scope_for_more_does_not_accept_a_damaged_label_and_a_scope_for_its_key_does() {
    let repo = Repo::generator("");
    repo.branch("more").change("misspelled", "Tilegate-Expect: towns:more").rotated().ci("").exits(1).says("Twon 0");
    repo.branch("key").change("misspelled", "Tilegate-Expect: towns.name").rotated().ci("").exits(0);
}

#[test]
fn dropped_pieces_of_a_line_fail_and_merged_or_simplified_ones_pass() {
    let long = |y: i32| line(&[[0, y], [500, y + 90], [1000, y]]);
    let roads = |shapes: Vec<Shape>| Set::of("3/4/2", land((0..10).map(|n| long(100 * n)).chain(shapes)));
    let pieces = || (0..40).map(|n| line(&[[10 * n, 3000], [10 * n + 10, 3000]])).collect();
    let repo = Repo::blessed(&roads(pieces()));
    let judge =
        |set: &Set| repo.sh("git checkout -qB change main").rotate(set, "Change").run("ci a.pmtiles --base main");
    judge(&roads(Vec::new())).exits(1).says("less length");
    judge(&roads(vec![line(&[[0, 3000], [400, 3000]])])).exits(0);
    let straight = (0..10).map(|n| line(&[[0, 100 * n], [1000, 100 * n]]));
    judge(&Set::of("3/4/2", land(straight.chain(pieces())))).exits(0);
}

#[test]
fn features_that_are_gone_from_one_place_fail_even_if_the_layer_is_within_its_budget() {
    let roads = |count: i32| land((0..count).map(|n| line(&[[0, 4 * n], [900, 4 * n]])));
    let map = |in_village: i32| Set::of("3/4/2", roads(900)).put("3/1/1", roads(in_village));
    let repo = Repo::blessed(&map(60));
    let judge =
        |set: &Set| repo.sh("git checkout -qB change main").rotate(set, "Change").run("ci a.pmtiles --base main");
    judge(&map(1)).exits(1).says("impact: compatible").says("region: land");
    judge(&map(160)).exits(0);
}

#[test]
fn a_fill_or_a_background_that_is_laid_over_other_layers_must_be_declared() {
    let repo = Repo::generator("");
    let judge =
        |layers: &[Json]| repo.branch("style").write("style.json", style_of(layers)).commit("Edit").rotated().ci("");
    let usual = style_layers();
    let in_order = |order: [usize; 4]| order.map(|index| usual[index].clone());
    judge(&in_order([0, 2, 1, 3])).exits(0).says("it is now painted before");
    let run = judge(&in_order([1, 2, 3, 0])).exits(1).says("parks: it is now painted after others, major, shops");
    repo.follow(&run).ci("").exits(0);

    let paper = [json!({"id": "paper", "type": "background"})];
    judge(&[&paper[..], &usual].concat()).exits(0);
    let run = judge(&[&usual[..], &paper].concat()).exits(1).says("paper: it is now painted after");
    repo.follow(&run).ci("").exits(0);
    judge(&[&usual[..], &[json!({"id": "photo", "type": "raster", "source": "air"})]].concat()).exits(1).says("photo");
}

#[test]
fn a_layer_that_grows_many_times_over_or_water_that_floods_a_region_needs_a_scope() {
    let squares =
        |count: i32, side: i32| (0..count).map(move |n| polygon(&[square(100 * (n % 40), 100 * (n / 40), side)]));
    let map = |houses: i32, lake: i32| {
        let sea = tile([layer("water", squares(1, 4096))]);
        let town = tile([layer("houses", squares(houses, 20)), layer("water", squares(1, lake))]);
        Set::of("3/4/2", town).run("3/0/0", 16, sea)
    };
    let repo = Repo::blessed(&map(100, 100));
    let line = "ci a.pmtiles --base main --gates check";
    let judge = |set: &Set| repo.sh("git checkout -qB change main").rotate(set, "Change").run(line);
    judge(&map(400, 200)).exits(0);
    for (set, scope) in [(map(900, 100), "houses:more"), (map(100, 4000), "water:more")] {
        judge(&set).exits(1).says("findings of drift");
        repo.change("note", &format!("Tilegate-Expect: {scope}")).run(line).exits(0);
    }
}

#[test]
fn a_value_that_spreads_to_nearly_every_feature_needs_a_scope() {
    let road = |n: i32, one_in: i32| {
        let road = line(&[[0, 10 * n], [900, 10 * n]]);
        if n % one_in == 0 { road.with("oneway", V::Int(1)) } else { road }
    };
    let map = |one_in: i32| Set::of("3/4/2", land((0..400).map(|n| road(n, one_in))));
    let repo = Repo::blessed(&map(8));
    let line = "ci a.pmtiles --base main";
    let judge = |set: &Set| repo.sh("git checkout -qB change main").rotate(set, "Change").run(line);
    judge(&map(2)).exits(0);
    repo.follow(&judge(&map(1)).exits(1).says("oneway")).run(line).exits(0);
}

#[test]
fn a_style_that_loses_its_urls_or_the_names_in_its_labels_must_be_declared() {
    let repo = Repo::generator("");
    let mut usual: Json = serde_json::from_str(&repo.read("style.json")).unwrap();
    let towns = json!({"id": "towns", "type": "symbol", "source": "s", "source-layer": "towns", "layout": {"text-field": "{name}"}});
    usual["layers"].as_array_mut().unwrap().push(towns);
    usual["sources"]["s"]["url"] = json!("https://example.com/tiles.json?key=SECRET");
    usual["glyphs"] = json!("https://example.com/{fontstack}/{range}.pbf");
    repo.write("style.json", usual.to_string()).commit("Add labels").rotated().sh("git push -q");
    for (member, value, code) in [
        ("/sources/s/url", json!("https://example.com/v2.json"), 0),
        ("/sources/s/url", json!("http://localhost:8080/tiles.json?key=SECRET"), 1),
        ("/glyphs", Json::Null, 1),
        ("/layers/4/layout/text-field", json!(["upcase", ["get", "name"]]), 0),
        ("/layers/4/layout/text-field", json!("name"), 1),
    ] {
        let mut style = usual.clone();
        *style.pointer_mut(member).unwrap() = value;
        let run = repo.branch("style").write("style.json", style.to_string()).commit("Edit").rotated().ci("");
        repo.follow(&run.exits(code).omits("SECRET")).ci("").exits(0);
    }
}

#[test]
fn a_source_whose_rows_are_flipped_must_be_declared() {
    let repo = Repo::generator("");
    let flipped = repo.read("style.json").replace(r#""type":"vector""#, r#""type":"vector","scheme":"tms""#);
    let run = repo.branch("style").write("style.json", flipped).commit("Flip").rotated().ci("").exits(1).says("scheme");
    repo.follow(&run).ci("").exits(0);
}
