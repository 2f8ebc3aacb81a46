//! `dataset.toml`, and which dataset a command is about.

use crate::kit::*;

#[test]
fn an_archive_selects_the_dataset_that_names_it_or_that_it_is_named_like() {
    let repo = two_datasets();
    repo.run("check build/world.pmtiles").exits(0).says("baseline basemap");
    repo.shell("cd build && $T check --no-cache --file ./shops.pmtiles").exits(0).says("baseline overlay");
    repo.archive("other/overlay", &overlay()).run("check other/overlay.pmtiles").exits(0).says("baseline overlay");
    repo.archive("x", &overlay()).run("check x.pmtiles").exits(2).says("several datasets: basemap, overlay");
    repo.run("check build/shops.pmtiles --dataset basemap").exits(1).says("baseline basemap");
    repo.run("check").exits(2).says("several datasets");
    repo.run("check --dataset Basemap").exits(2).says("only in case");
}

#[test]
fn two_datasets_that_name_one_archive_need_a_choice() {
    let repo = two_datasets();
    repo.write("corpus/overlay/dataset.toml", "archive = 'build/world.pmtiles'");
    repo.run("bless --rotate build/world.pmtiles").exits(2).says("several datasets");
}

#[test]
fn the_only_dataset_takes_an_archive_of_any_name_and_needs_no_argument() {
    let repo = Repo::blessed(&Set::small());
    repo.run("check").exits(2).says("corpus/a/dataset.toml");
    repo.write("corpus/a/dataset.toml", "archive = 'a.pmtiles'");
    for command in ["check", "verify", "digest", "render 3/4/2"] {
        repo.shell(&format!("cd corpus && $T --no-cache {command}")).exits(0);
    }
    repo.archive("other", &Set::small().without("3/4/2")).run("check other.pmtiles").exits(1);
    repo.run("bless --rotate other.pmtiles").exits(0).says("rotated baseline a");
    repo.run("check").exits(1);
}

#[test]
fn a_second_dataset_never_drops_the_policy() {
    let repo = two_datasets();
    let with_id = |id| Set::of("3/4/2", land([points(&[[1, 1]]).id(id)]));
    repo.archive("build/shops", &with_id(1)).archive("x", &with_id(1)).archive("y", &with_id(2));
    repo.run("regress x.pmtiles --against y.pmtiles").exits(1);
    repo.write("corpus/overlay/policy.toml", "ignore_ids = ['*']");
    for command in ["regress x.pmtiles --against y.pmtiles", "digest x.pmtiles"] {
        repo.run(command).exits(2).says("these datasets have a policy.toml: overlay");
        repo.run(&format!("{command} --dataset overlay")).exits(0);
    }
    repo.run("regress build/shops.pmtiles --against y.pmtiles").exits(0);
}

#[test]
fn against_published_reads_the_copy_that_the_dataset_names() {
    let repo = two_datasets();
    let regress = "regress build/shops.pmtiles --against published";
    repo.run(regress).exits(2).says("corpus/overlay/dataset.toml");
    overlay().folder(&repo, "published", "mvt");
    repo.run(regress).exits(0);
    repo.archive("live", &overlay().put("3/4/2", numbered(2)));
    repo.write("corpus/overlay/dataset.toml", "archive = 'build/shops.pmtiles'\npublished = 'live.pmtiles'");
    repo.run(regress).exits(1).says("live.pmtiles");
}

#[test]
fn a_slip_in_dataset_toml_is_refused_with_its_line() {
    let repo = Repo::blessed(&Set::small());
    for mistake in ["input = ['x']", "inputs = 'x'", "published = ''", "set = { a = [1] }", "set = { 'a=b' = 1 }"] {
        repo.write("corpus/a/dataset.toml", format!("archive = 'a.pmtiles'\n{mistake}\n"));
        repo.run("check").exits(2).says("dataset.toml, line 2");
    }
    repo.write("corpus/a/dataset.toml", "\u{feff}archive = 'a.pmtiles'\r\n").run("check").exits(0);
}

#[test]
fn the_commands_that_end_a_merge_of_two_rotations_work_as_printed() {
    let repo = Repo::new();
    let flags = "--root maps --set simplify=2";
    let rotate = |set: Set| {
        repo.archive("my tiles", &set).run(&format!("bless --rotate 'my tiles.pmtiles' {flags}")).exits(0);
        repo.run("store gc --root maps").exits(0);
        repo.commit("rotate");
    };
    rotate(Set::large());
    repo.git("checkout -qb side").exits(0);
    rotate(Set::large().put("6/20/30", town()));
    repo.git("checkout -q main").exits(0);
    rotate(Set::large().put("6/20/31", town()));
    repo.git("merge side").exits(1).says("rename/rename");

    repo.archive("my tiles", &Set::large().put("6/20/30", town()).put("6/20/31", town()));
    let check = format!("check 'my tiles.pmtiles' {flags}");
    repo.shell(&printed_commands(&repo.run(&check).exits(3))).exits(0);
    repo.git("commit -q --no-edit").exits(0);
    repo.run(&check).exits(0);
    repo.run("store gc --check --root maps").exits(0).omits("warning");
    assert_eq!(repo.git("status --porcelain").out, "");
}

#[test]
fn the_command_after_pin_works_as_printed() {
    let repo = two_datasets();
    repo.shell(&printed_commands(&repo.run("pin 3/4/2 --dataset overlay").exits(0))).exits(0);
    assert!(repo.path("corpus/overlay/tiles/z3-x4-y2.svg").exists());
}

#[test]
fn a_maplibre_style_given_as_the_style_of_pictures_is_sent_to_map_style() {
    let repo = Repo::blessed(&Set::small());
    repo.write("style.json", r#"{"version": 8}"#);
    repo.run("render a.pmtiles 3/4/2 --style style.json").exits(2).says("use --map-style");
}

#[test]
fn init_records_the_archive_inputs_and_settings_and_flags_override_them() {
    let repo = Repo::new();
    repo.archive("build/world", &Set::small()).write("data/one", "1").write("data/two", "2");
    let init = repo.shell("cd build && $T init world.pmtiles --input ../data/one --set a.b=1 --set c=x").exits(0);
    assert!(repo.read("corpus/world/dataset.toml").contains(r#"inputs = ["data/one"]"#));
    repo.shell(&format!("cd build; {}", printed_commands(&init.omits("--input")))).exits(0);
    repo.run("check").exits(0);
    repo.run("check --set c=x --input data/one").exits(0);
    repo.run("check --set c=y").exits(2).says("set.c").omits("set.a.b");
    repo.run("check --input data/two").exits(2).says("input.given");
    repo.write("data/one", "changed").run("check").exits(2).says("input.given").says("(data/one changed)");
    repo.remove("data/one").run("check").exits(2).says("data/one comes from `inputs` in corpus/world/dataset.toml");
    repo.run("check --input absent").exits(2).omits("comes from");
    repo.run("check absent.pmtiles").exits(2).omits("comes from");
}

#[test]
fn the_first_steps_lead_to_init_and_a_second_init_says_that_it_saves_nothing() {
    let repo = Repo::new();
    repo.archive("shops", &Set::small()).write("one", "1").write("two", "22");
    for command in ["check", "drift", "bless", "verify"] {
        repo.run(command).says("tilegate init").omits("--variant");
    }
    repo.run("init shops.pmtiles --input typo").exits(2).says("typo: no such file");
    assert!(!repo.path("corpus").exists());
    let init = "init shops.pmtiles --input one --input two";
    repo.run(init).exits(0).omits("exists already").omits("not saved");
    repo.run(init).exits(0).says("exists already").omits("not saved");
    repo.run("init shops.pmtiles --input two").exits(0).says("not saved").says("edit corpus/shops/dataset.toml");
    repo.run("check --dataset shops").exits(3).says("tilegate bless").omits("tilegate init").omits("the datasets are");
    repo.run("bless").exits(0);
    repo.commit("Bless");
    for command in ["check", "drift", "bless", "ci --base main"] {
        repo.run(&format!("{command} --dataset shop")).says("the datasets are: shops").omits("tilegate bless");
    }
    // The new size moves this file behind the other one in the contract.
    repo.write("one", "333").run("check").exits(2).says("(one changed)").omits("two changed");
}

#[test]
fn a_number_in_dataset_toml_is_the_setting_that_its_spelling_would_be() {
    let repo = Repo::without_git();
    repo.archive("a", &Set::small()).run("bless a.pmtiles --set version=1.10 --set fast=true").exits(0);
    repo.write("corpus/a/dataset.toml", "[set]\nversion = 1.10\nfast = true").run("check a.pmtiles").exits(0);
    repo.write("corpus/a/dataset.toml", "[set]\nversion = 1.1\nfast = true").run("check a.pmtiles").exits(2);
}

#[test]
fn init_starts_a_second_dataset_unless_the_archive_is_the_first_ones() {
    let repo = Repo::blessed(&Set::small());
    repo.archive("renamed", &Set::small()).run("init renamed.pmtiles").exits(0).says("dataset a ");
    repo.run("render-manifest").exits(0);
    let before = repo.read("corpus/a/roots");
    let init = repo.archive("build/street", &overlay()).run("init build/street.pmtiles").exits(0);
    repo.shell(&printed_commands(&init.says("dataset street"))).exits(0);
    repo.run("check --all").exits(0).says("2 pass");
    assert_eq!(repo.read("corpus/a/roots"), before);
}

#[test]
fn bless_of_a_stranger_to_the_only_dataset_offers_a_second_one() {
    let repo = Repo::blessed(&Set::small());
    let other = Set::small().without("3/4/2");
    repo.archive("street", &other).run("bless street.pmtiles").exits(2).says("bless street.pmtiles --dataset street");
    repo.archive("a", &other).run("bless a.pmtiles").exits(2).says("bless --rotate a.pmtiles").omits("--dataset");
}
