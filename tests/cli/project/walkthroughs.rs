//! Runs the commands of the walk for a basemap in `docs/guide.md`, as they are printed.

use crate::kit::*;

/// The lines of each shell block of that walk.
fn blocks() -> Vec<Vec<String>> {
    let text = include_str!("../../../docs/guide.md");
    let walk = &text[text.find("## You maintain a basemap").unwrap()..text.find("## Your team runs").unwrap()];
    let block =
        |rest: &str| rest.replace("\\\n", "").lines().take_while(|line| *line != "```").map(str::to_owned).collect();
    walk.split("```sh\n").skip(1).map(block).collect()
}

/// A line exits 0, unless its comment reads `exit CODE: TEXT`.
fn run(repo: &Repo, line: &str) {
    let outcome = line.split_once("# exit ").and_then(|(_, outcome)| outcome.split_once(": "));
    let (code, text) = outcome.unwrap_or(("0", ""));
    let author = "git config user.name test; git config user.email test@example.invalid";
    repo.shell(&format!("{author}; tilegate() {{ \"$T\" \"$@\"; }}; {line}")).exits(code.parse().unwrap()).says(text);
}

/// A map of roads and rivers, of which the data says how many there are.
fn build(key: &str, count: i32) -> Set {
    let names = ["transportation", "waterway"];
    let way = |number: i32| {
        line(&[[40 * number, 100], [40 * number, 200]]).with(key, ["bridge", "tunnel"][number as usize % 2])
    };
    let layers = names.map(|name| layer(name, (0..count).map(way)));
    Set::of("3/4/2", tile(layers)).meta("vector_layers", json!(names.map(|id| json!({"id": id, "fields": {}}))))
}

#[test]
fn a_change_of_code_and_new_data_go_as_the_guide_says() {
    let repo = Repo::new();
    repo.write("build", "#!/bin/sh\nmv next.mbtiles tiles.mbtiles\n").shell("chmod +x build").exits(0);
    let steps = [("brunnel", 60), ("structure", 60), ("structure", 61)];
    let blocks = blocks();
    assert_eq!(blocks.len(), steps.len());
    for (block, (key, count)) in blocks.iter().zip(steps) {
        repo.write("data.pbf", count.to_string());
        let filter = json!(["==", ["get", key], "bridge"]);
        let bridges =
            json!({"id": "bridges", "type": "line", "source": "s", "source-layer": "transportation", "filter": filter});
        repo.write(
            "style.json",
            json!({"version": 8, "sources": {"s": {"type": "vector"}}, "layers": [bridges]}).to_string(),
        );
        build(key, count).mbtiles(&repo, "next.mbtiles", "");
        block.iter().for_each(|line| run(&repo, line));
    }
    repo.run("check").exits(0);
    repo.run("store gc --check").exits(0);
    assert_eq!(repo.json("log")["rotations"].as_array().unwrap().len(), 3);
}
