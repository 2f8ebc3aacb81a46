//! Runs the commands of the two walks in `docs/workflow.md`, as they are printed.

use crate::kit::*;

/// The lines of each shell block from the first walk to the end of the second.
fn blocks() -> Vec<Vec<&'static str>> {
    let text = include_str!("../../docs/workflow.md");
    let walks = &text[text.find("## A pull request").unwrap()..text.find("## Exit codes").unwrap()];
    let block = |rest: &'static str| rest.lines().take_while(|line| *line != "```").collect();
    walks.split("```sh\n").skip(1).map(block).collect()
}

/// A line exits 0, unless its comment reads `exit CODE: TEXT`.
fn run(repo: &Repo, line: &str) {
    let outcome = line.split_once("# exit ").and_then(|(_, outcome)| outcome.split_once(": "));
    let (code, text) = outcome.unwrap_or(("0", ""));
    let author = "git config user.name test; git config user.email test@example.invalid";
    repo.shell(&format!("{author}; tilegate() {{ \"$T\" \"$@\"; }}; {line}")).exits(code.parse().unwrap()).says(text);
}

/// A map of parks, of which the data says how many there are.
fn build(key: &str, parks: i32) -> Set {
    let park = |number: i32| polygon(&[square(40 * number, 100, 30)]).with(key, "park");
    Set::of("3/4/2", land((0..parks).map(park))).meta("vector_layers", json!([{"id": "land", "fields": {}}]))
}

#[test]
fn a_pull_request_and_a_weekly_data_update_go_as_the_manual_says() {
    let repo = Repo::new();
    repo.write("build", "#!/bin/sh\ncp next.pmtiles tiles.pmtiles\n").shell("chmod +x build").exits(0);
    let steps = [("kind", 60), ("class", 60), ("class", 61)];
    let blocks = blocks();
    assert_eq!(blocks.len(), steps.len());
    for (block, (key, parks)) in blocks.iter().zip(steps) {
        repo.write("data.pbf", parks.to_string()).archive("next", &build(key, parks));
        block.iter().for_each(|line| run(&repo, line));
    }
    assert_eq!(repo.json("log")["rotations"].as_array().unwrap().len(), 3);
}
