//! Repositories that are set up in ways that several tests need.

use super::*;

pub fn overlay() -> Set {
    Set::of("3/4/2", numbered(1))
}

/// Datasets `basemap` and `overlay`, blessed and committed. Neither archive is named like its dataset.
pub fn two_datasets() -> Repo {
    let repo = Repo::new();
    repo.archive("build/world", &Set::small()).archive("build/shops", &overlay());
    repo.write("corpus/basemap/dataset.toml", "archive = 'build/world.pmtiles'\n");
    repo.write("corpus/overlay/dataset.toml", "archive = 'build/shops.pmtiles'\n");
    repo.run("bless --dataset basemap").exits(0);
    repo.run("bless build/shops.pmtiles").exits(0).says("baseline overlay");
    repo.commit("bless");
    repo
}

/// The commands that a run printed on indented lines of their own, as a script.
pub fn printed_commands(run: &Run) -> String {
    let lines = run.out.lines().chain(run.err.lines().filter_map(|line| line.strip_prefix("hint: ")));
    let commands = lines.filter(|line| line.starts_with("  tilegate ") || line.starts_with("  git "));
    commands.fold("set -e; tilegate() { $T --no-cache \"$@\"; }".to_owned(), |script, line| script + "\n" + line)
}

/// A repository in which `archives`, `cases` and the other folders lead to the data.
pub fn with_real_data() -> Repo {
    let repo = Repo::without_git();
    let data = std::env::var("TILEGATE_TEST_DATA").expect("TILEGATE_TEST_DATA is set");
    for folder in ["archives", "cases", "coast", "country", "field", "island", "mvt-fixtures", "styles"] {
        std::os::unix::fs::symlink(std::fs::canonicalize(&data).unwrap().join(folder), repo.path(folder)).unwrap();
    }
    repo
}

/// Copies a file of the real data into a repository, under `name`.
pub fn copy_real_data(repo: &Repo, file: &str, name: &str) {
    let data = std::env::var("TILEGATE_TEST_DATA").expect("TILEGATE_TEST_DATA is set");
    repo.write(name, std::fs::read(std::path::Path::new(&data).join(file)).unwrap());
}
