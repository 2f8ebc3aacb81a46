//! `ci`, on branches that bring a defect which someone reported in public, and that declare nothing.

use crate::kit::*;

/// Says for each archive of a folder whether a branch that rotates to it is stopped.
fn assert_stopped(folder: &str, harmful: &[&str], harmless: &[&str]) {
    let repo = Repo::new();
    copy_real_data(&repo, &format!("{folder}/good.pmtiles"), "map.pmtiles");
    copy_real_data(&repo, &format!("{folder}/style.json"), "style.json");
    repo.run("init map.pmtiles --map-style style.json").exits(0);
    repo.run("bless").exits(0);
    repo.commit("Bless");
    for name in harmful.iter().chain(harmless) {
        repo.git("checkout -qB change main").exits(0);
        copy_real_data(&repo, &format!("{folder}/{name}.pmtiles"), "map.pmtiles");
        repo.run("bless --rotate --gc --dataset map").exits(0);
        let run = repo.commit("Change").run("ci --base main --gates check");
        assert_eq!(run.code, i32::from(harmful.contains(name)), "{name}: {}", run.out);
    }
}

#[test]
#[ignore = "needs TILEGATE_TEST_DATA"]
fn damage_that_is_no_loss_is_stopped_on_the_country_and_on_the_coast() {
    let harmful = ["country-labels-lost", "flow-in-thousands", "flow-sentinel", "oneway-reversed"];
    assert_stopped("country", &harmful, &["flow-up-2-percent", "id-suffix"]);
    assert_stopped(
        "coast",
        &["islands-drowned", "layer-failed", "no-attribution", "shifted-north", "world-band"],
        &["points-unbuffered"],
    );
}
