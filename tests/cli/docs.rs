//! Keeps the reference documents true.

use std::collections::BTreeSet;

use crate::kit::*;

fn document(name: &str) -> (String, String) {
    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    (std::fs::read_to_string(&path).unwrap_or_default(), path)
}

/// The help of a command and of all below it, less what every command repeats.
fn reference(repo: &Repo, command: &str) -> String {
    let help = repo
        .shell(&format!("COLUMNS=110 $T {command} -h"))
        .exits(0)
        .says("Example:\n  tilegate")
        .says("Exit codes:")
        .out;
    let is_own = |part: &&str| {
        command.is_empty() || !["Options of every", "Exit codes"].iter().any(|start| part.starts_with(start))
    };
    let own: Vec<&str> = help.trim_end().split("\n\n").filter(is_own).collect();
    let listed = own
        .iter()
        .filter_map(|part| part.strip_prefix("Commands:\n"))
        .flat_map(str::lines)
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let below: String = listed
        .filter(|name| !["", "help"].contains(name))
        .map(|name| reference(repo, &format!("{command} {name}")))
        .collect();
    format!("\n## tilegate{command}\n\n```text\n{}\n```\n{below}", own.join("\n\n"))
}

#[test]
fn the_command_reference_is_the_help() {
    let (text, path) = document("commands.md");
    let expected = text.split("\n## tilegate\n").next().unwrap().to_owned() + &reference(&Repo::without_git(), "");
    if std::env::var_os("TILEGATE_UPDATE_DOCS").is_some() {
        std::fs::write(path, &expected).unwrap();
    } else {
        assert!(text == expected, "the help has changed: run this test with TILEGATE_UPDATE_DOCS=1");
    }
}

fn keys(value: &Json, found: &mut BTreeSet<String>) {
    // These hold the archive's or the user's own keys.
    let is_open = |key: &str, value: &Json| ["contract", "metadata", "types"].contains(&key) && value.is_object();
    for (key, value) in value.as_object().into_iter().flatten() {
        found.insert(key.clone());
        if !is_open(key, value) {
            keys(value, found);
        }
    }
    value.as_array().into_iter().flatten().for_each(|item| keys(item, found));
}

#[test]
fn every_json_field_is_documented() {
    let repo = Repo::blessed(&Set::small());
    repo.write("corpus/a/drift.toml", "[budget]\nmin_features = 0");
    let mut found = BTreeSet::new();
    let changed = [polygon(&[square(1100, 1100, 401)]).id(1).with("kind", "wood"), polygon(&[hole(0, 0, 9)])];
    repo.archive(
        "b",
        &Set::small().put("3/4/2", land(changed)).put("0/0/0", land([points(&[[10, 10]]).with("n", V::Int(0))])),
    );
    for line in [
        "init a.pmtiles",
        "pin 3/4/2",
        "check a.pmtiles",
        "render-manifest a.pmtiles",
        "check b.pmtiles",
        "check b.pmtiles --expect land --against a.pmtiles",
        "check a.pmtiles --set k=v",
        "drift b.pmtiles",
        "upgrade a.pmtiles",
        "bless --rotate b.pmtiles --mode buckets --bucket-zoom 1",
        "diff HEAD",
        "log",
        "store gc",
        "store cat ''",
        "digest a.pmtiles",
        "regress b.pmtiles --against a.pmtiles",
        "verify b.pmtiles --geometry-stats",
        "inspect a.pmtiles",
        "inspect a.pmtiles 3/4/2",
        "inspect a.pmtiles 3/4/2 --layer land --feature 0",
        "render a.pmtiles 3/4/2",
        "rings a.pmtiles",
        "calibrate a.pmtiles",
        "zoom-overlay a.pmtiles 1/1/0 --detail-zoom 3",
        "mutate a.pmtiles -o c.pmtiles --op regzip",
        "completions zsh",
    ] {
        keys(&repo.json(line), &mut found);
    }
    let text = ["json.md", "verify.md", "drift.md"].map(|name| document(name).0).concat();
    assert_eq!(found.iter().filter(|key| !text.contains(&format!("`{key}`"))).collect::<Vec<_>>(), [""; 0]);
    insta::assert_snapshot!("json_fields", found.into_iter().collect::<Vec<_>>().join("\n"));
}
