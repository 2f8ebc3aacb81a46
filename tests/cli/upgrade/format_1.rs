//! Format 1 keeps working, and `upgrade` leads out of it.

use crate::kit::*;
use crate::upgrade::golden::blessed_in_format_1;

fn tagged(key: &str, value: &str) -> Set {
    Set::of("3/4/2", land([points(&[[1, 1]]).with(key, value)]))
}

#[test]
fn a_key_and_a_value_that_trade_places_collide_in_format_1_and_nowhere_else() {
    let repo = blessed_in_format_1(&tagged("place", "city"));
    repo.archive("b", &tagged("city", "place"));
    repo.run("check b.pmtiles").exits(0).says("tilegate upgrade");
    repo.run("regress b.pmtiles --against a.pmtiles").exits(1);
    repo.run("upgrade a.pmtiles").exits(0).says("to format 3");
    repo.run("check b.pmtiles").exits(1).omits("upgrade");
}

#[test]
fn every_command_works_on_format_1_and_warns_once() {
    let repo = blessed_in_format_1(&Set::small());
    repo.archive("b", &Set::small().without("3/4/2"));
    let commands = [("check b.pmtiles", 1), ("bless --rotate b.pmtiles", 0), ("diff HEAD", 1), ("log", 0)];
    for (line, code) in
        commands.into_iter().chain([("digest b.pmtiles", 0), ("render-manifest", 0), ("store verify", 0)])
    {
        assert_eq!(repo.run(line).exits(code).err.matches("tilegate upgrade").count(), 1, "{line}");
    }
    repo.run("diff HEAD").says("z3 land: 2 -> 0 features");
    assert!(repo.read("corpus/a/roots").starts_with("format 1\n"), "a rotation keeps the format");
    assert!(repo.read("corpus/a/roots").contains(&repo.root("b.pmtiles")), "digest takes the dataset's scheme");
    assert_ne!(repo.root("b.pmtiles"), repo.root("b.pmtiles --scheme 2"));
}

#[test]
fn what_needs_format_2_exits_3_and_names_the_cure() {
    let repo = blessed_in_format_1(&Set::small());
    let before = repo.baseline();
    for command in ["check --expect land", "bless --rotate --expect land", "drift", "bless --rotate --if-no-drift"] {
        repo.run(&format!("{command} a.pmtiles")).exits(3).says("tilegate upgrade --dataset a a.pmtiles");
    }
    repo.run("diff HEAD --expect land").exits(3).says("tilegate upgrade");
    assert!(repo.baseline() == before);
    repo.write("corpus/a/policy.toml", "ordered_by = { land = ['kind'] }");
    repo.run("bless --rotate a.pmtiles").exits(3).says("tilegate upgrade");
}

#[test]
fn upgrade_writes_what_bless_would_and_only_for_an_archive_that_passes() {
    let repo = blessed_in_format_1(&Set::small());
    let before = repo.baseline();
    repo.archive("b", &Set::small().without("3/4/2")).run("upgrade b.pmtiles").exits(1).says("removed 3 4 2");
    repo.run("upgrade a.pmtiles --set other=1").exits(2);
    repo.write("corpus/a/policy.toml", "ignore_ids = ['*']").run("upgrade a.pmtiles").exits(3);
    assert!(repo.remove("corpus/a/policy.toml").baseline() == before);

    repo.run("upgrade a.pmtiles").exits(0).omits("format 1");
    repo.run("diff HEAD").exits(2).says("different schemes");
    repo.run("store gc").exits(0);
    assert!(repo.baseline() == Repo::blessed(&Set::small()).baseline());
    repo.run("upgrade a.pmtiles").exits(0).says("unchanged");
    repo.commit("upgrade").run("log").exits(0).says("the scheme changed");
}

#[test]
fn upgrade_keeps_the_mode_and_a_merge_keeps_the_upgrade() {
    let repo = blessed_in_format_1(&Set::small());
    repo.run("bless --rotate a.pmtiles --bucket-zoom 1").exits(0);
    let old = repo.read("corpus/a/roots");
    repo.run("upgrade a.pmtiles").exits(0).says("buckets mode");
    let new = repo.read("corpus/a/roots");
    repo.write("corpus/a/roots", format!("<<<<<<< ours\n{old}=======\n{new}>>>>>>> theirs\n"));
    repo.run("bless --rotate a.pmtiles").exits(0);
    assert_eq!(repo.read("corpus/a/roots"), new);
}
