//! Ignore rules that would keep a baseline out of its commit.

use crate::kit::*;

/// A project in `maps` with dataset `tiles`, which has a picture, and with `rule` in the file `source`.
fn with_rule(source: &str, rule: &str) -> Repo {
    let repo = Repo::new();
    repo.archive("tiles", &Set::small()).write(source, format!("*.pmtiles\n{rule}\n"));
    repo.run("pin 3/4/2 --dataset tiles --root maps").exits(0);
    repo
}

const BLESS: &str = "bless tiles.pmtiles --root maps";
const GC_CHECK: &str = "store gc --check --root maps";

#[test]
fn the_rule_is_named_with_a_fix_after_which_a_clone_passes() {
    let both = ["maps/corpus/.gitignore", "maps/store/.gitignore"];
    let cases = [
        (".gitignore", "tiles/", &both[..]),
        (".git/info/exclude", "*.svg", &both[..1]),
        ("maps/.gitignore", "*.json", &both[..1]),
        (".gitignore", "*.leaf-*", &both[1..]),
        (".gitignore", ".gitattributes", &both[..]),
    ];
    for (source, rule, fixes) in cases {
        let repo = with_rule(source, rule);
        let named = format!("`{rule}` at {source}:2; add the line `!{rule}` to {}", fixes.join(" and "));
        repo.run(BLESS).exits(0).says(&named);
        repo.run("render-manifest --root maps").exits(0).says(&named);
        repo.run(GC_CHECK).exits(3).says(&named);
        let report = repo.json(GC_CHECK);
        assert_eq!(report["status"], "ignored");
        assert_eq!(report["datasets"][0]["ignored"][0]["pattern"], rule);
        for fix in fixes {
            repo.write(fix, format!("!{rule}\n"));
        }
        repo.run(GC_CHECK).exits(0).omits("warning");
        repo.commit("bless").git("clone -q . clone").exits(0);
        repo.run("check tiles.pmtiles --root clone/maps").exits(0);
    }
}

#[test]
fn no_exception_is_offered_where_git_would_not_heed_it() {
    for rule in ["store/", "maps/", "/maps/corpus/*/roots"] {
        let repo = with_rule(".gitignore", rule);
        repo.run(BLESS).exits(0).says(&format!("`{rule}` at .gitignore:2; remove that rule"));
        repo.run(GC_CHECK).exits(3);
    }
}

#[test]
fn a_rule_that_hides_nothing_of_the_baseline_is_no_alarm() {
    for rule in ["/tiles/", ".DS_Store", "tiles/\n!/maps/**/tiles/"] {
        let repo = with_rule(".gitignore", rule);
        repo.write("maps/corpus/tiles/.DS_Store", "").run(BLESS).exits(0).omits("git will not");
        repo.run(GC_CHECK).exits(0);
    }
}

#[test]
fn files_that_were_added_by_force_are_no_alarm_until_a_rotation_writes_others() {
    let repo = with_rule(".gitignore", "tiles/");
    repo.run(BLESS).exits(0);
    repo.git("add -f maps").exits(0);
    repo.run(GC_CHECK).exits(0);
    repo.archive("tiles", &Set::small().without("0/0/0"));
    repo.run(&format!("{BLESS} --rotate")).exits(0).says("`tiles/` at .gitignore:2");
}
