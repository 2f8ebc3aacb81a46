//! A repository whose tiles depend on the files that are checked out, so that merges and reverts change them.
//!
//! Each file in `code/` switches one edit of the generator on. The file `data` says how many features each class has.

use crate::kit::*;

pub const FEWER_SERVICE_ROADS: &str = "Tilegate-Expect: roads.class=service:less";
pub const MORE_TRACKS: &str = "Tilegate-Expect: roads.class=track:more";

pub fn style_layers() -> Vec<Json> {
    let layer = |id, kind, source_layer| json!({"id": id, "type": kind, "source": "s", "source-layer": source_layer});
    let mut major = layer("major", "line", "roads");
    major["filter"] = json!(["==", ["get", "class"], "major"]);
    let mut others = layer("others", "line", "roads");
    others["filter"] = json!(["!=", ["get", "class"], "major"]);
    vec![layer("parks", "fill", "parks"), others, major, layer("shops", "circle", "shops")]
}

pub fn style_of(layers: &[Json]) -> String {
    json!({"version": 8, "sources": {"s": {"type": "vector"}, "air": {"type": "raster"}}, "layers": layers}).to_string()
}

fn tiles(has: impl Fn(&str) -> bool, count: i32) -> Set {
    let chosen = |all: &[(&'static str, bool)]| -> Vec<(i32, &str)> {
        (0..).zip(all).filter(|(_, (_, is_built))| *is_built).map(|(row, (name, _))| (row, *name)).collect()
    };
    let classes =
        chosen(&[("major", true), ("minor", true), ("service", !has("no-service")), ("track", has("tracks"))]);
    let road = |(row, class): (i32, &str), n: i32| {
        let mut ends = [[40 * n, 300 * row], [40 * n, 300 * row + 200]];
        if has("reversed") {
            ends.reverse();
        }
        let road = line(&ends).with("class", class);
        if has("no-ref") { road } else { road.with("ref", "A1") }
    };
    let roads = itertools::iproduct!(classes, 0..count).map(|(class, n)| road(class, n));
    let kinds = chosen(&[("cafe", true), ("inn", true), ("bank", !has("no-banks")), ("atm", has("atms"))]);
    let shop = |(row, kind): (i32, &str), n: i32| {
        let height = i64::from(100 + 100 * row + n) * if has("feet") { 3 } else { 1 };
        points(&[[40 * n, 2000 + 100 * row]]).with("kind", kind).with("height", V::Int(height))
    };
    let shops = itertools::iproduct!(kinds, 0..count).map(|(kind, n)| shop(kind, n));
    let town = |n: i32| {
        let name = if n == 0 && has("misspelled") { "Twon 0".to_owned() } else { format!("Town {n}") };
        points(&[[40 * n, 3000]]).with("name", name.as_str())
    };
    let parks = layer("parks", [polygon(&[square(100, 100, 900)])]);
    let layers = [parks, layer("roads", roads), layer("shops", shops), layer("towns", (0..40).map(town))];
    let declared = layers.iter().map(|layer| json!({"id": layer.name, "fields": {}})).collect();
    Set::of("3/4/2", tile(layers)).meta("vector_layers", Json::Array(declared))
}

impl Repo {
    /// A clone of the bare repository `../remote`, whose main branch has a baseline. `settings` go in `dataset.toml`.
    pub fn generator(settings: &str) -> Self {
        let repo = Self::new();
        let config = "archive = 'map.pmtiles'\ninputs = ['data']\nmap_style = 'style.json'\n";
        repo.write("corpus/map/dataset.toml", format!("{config}{settings}"));
        repo.write("corpus/map/manifest.toml", "[[tile]]\nz = 3\nx = 4\ny = 2\n");
        repo.write("data", "50").write("style.json", style_of(&style_layers())).build().run("bless").exits(0);
        repo.commit("Bless").sh("git init -q --bare -b main ../remote; git remote add origin ../remote");
        repo.sh("git push -qu origin main; git remote set-head origin main");
        repo
    }

    /// Runs a script that must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> &Self {
        self.shell(&format!("set -e; export GIT_EDITOR=true; {script}")).exits(0);
        self
    }

    pub fn built_tiles(&self) -> Set {
        tiles(|edit| self.path(&format!("code/{edit}")).exists(), self.read("data").parse().unwrap())
    }

    pub fn build(&self) -> &Self {
        self.archive("map", &self.built_tiles())
    }

    pub fn branch(&self, name: &str) -> &Self {
        self.sh(&format!("git checkout -q --no-track -B {name} origin/main"))
    }

    /// Commits some edits of the generator, with the edits as the title and `body` below it.
    pub fn change(&self, edits: &str, body: &str) -> &Self {
        edits.split(' ').for_each(|edit| _ = self.write(&format!("code/{edit}"), edit));
        self.write("../message", format!("Edit {edits}\n\n{body}\n"));
        self.sh("git add -A; git commit -q --allow-empty --cleanup=verbatim -F ../message")
    }

    /// Rotates the baseline to the build, as a part of the last commit.
    pub fn rotated(&self) -> &Self {
        self.build().run("bless --rotate --gc --dataset map").exits(0);
        self.sh("git add -A; git commit -q --amend --allow-empty --cleanup=verbatim --no-edit")
    }

    /// Builds what is checked out, and judges it.
    pub fn ci(&self, flags: &str) -> Run {
        self.build().run(&format!("ci {flags}"))
    }

    /// Runs the commands that a report ends with.
    #[track_caller]
    pub fn follow(&self, run: &Run) -> &Self {
        self.sh(&printed_commands(run))
    }

    /// Merges a branch with these options of `git merge`, and pushes the main branch.
    pub fn land(&self, options: &str) -> &Self {
        self.sh(&format!("git checkout -q main; git merge -q --no-edit {options}"));
        self.sh("git diff --cached --quiet || git commit -q --no-edit; git push -q origin main")
    }
}
