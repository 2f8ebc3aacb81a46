//! Scratch repositories, and fixtures to put in them.

mod maps;
mod projects;
mod seed;
mod sets;
mod tiles;
mod verdicts;
pub mod verify;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Output};

pub use maps::*;
pub use projects::*;
pub use seed::seeded;
pub use serde_json::{Value as Json, json};
pub use sets::*;
pub use tiles::*;
pub use verdicts::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tilegate");

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let out = String::from_utf8(output.stdout).unwrap();
        let err = String::from_utf8(output.stderr).unwrap();
        Self { code: output.status.code().unwrap_or(-1), out, err }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no {text:?} in:\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.out.contains(text) && !self.err.contains(text), "{text:?} in:\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON:\n{}{}", self.out, self.err))
    }

    /// The lines that name tiles.
    pub fn changes(&self) -> Vec<&str> {
        self.out
            .lines()
            .filter(|line| ["changed ", "added ", "removed ", "bucket "].iter().any(|start| line.starts_with(start)))
            .collect()
    }
}

pub struct Repo(tempfile::TempDir);

impl Repo {
    pub fn without_git() -> Self {
        let repo = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(repo.path("")).unwrap();
        repo
    }

    pub fn new() -> Self {
        let repo = Self::without_git();
        repo.git("init -q -b main").exits(0);
        repo.write(".gitignore", "*.pmtiles\n*.mbtiles\n");
        repo
    }

    /// With `a.pmtiles` blessed and committed as dataset `a`.
    pub fn blessed(set: &Set) -> Self {
        let repo = Self::new();
        repo.archive("a", set).run("bless a.pmtiles").exits(0);
        repo.commit("bless");
        repo
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.0.path().join("work").join(inside)
    }

    pub fn write(&self, inside: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(inside).parent().unwrap()).unwrap();
        std::fs::write(self.path(inside), bytes).unwrap();
        self
    }

    pub fn read(&self, inside: &str) -> String {
        std::fs::read_to_string(self.path(inside)).unwrap()
    }

    pub fn remove(&self, inside: &str) -> &Self {
        std::fs::remove_file(self.path(inside)).or_else(|_| std::fs::remove_dir_all(self.path(inside))).unwrap();
        self
    }

    pub fn archive(&self, stem: &str, set: &Set) -> &Self {
        self.write(&format!("{stem}.pmtiles"), set.pmtiles())
    }

    /// Every file under a folder, by its path in the repository.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(self.path(folder)).into_iter().flatten() {
            if entry.file_type().is_file() {
                let inside = entry.path().strip_prefix(self.path("")).unwrap().to_str().unwrap();
                files.insert(inside.replace(std::path::MAIN_SEPARATOR, "/"), std::fs::read(entry.path()).unwrap());
            }
        }
        files
    }

    pub fn baseline(&self) -> BTreeMap<String, Vec<u8>> {
        self.files("corpus").into_iter().chain(self.files("store")).collect()
    }

    pub fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(self.path(""));
        command.env("TILEGATE_CACHE_DIR", self.path("../cache"));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        // Tests that run inside a git hook must not reach the repository that started them.
        for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CLICOLOR_FORCE", "NO_COLOR"] {
            command.env_remove(inherited);
        }
        // Nor must they take the base of the pull request that they run for.
        for (name, _) in std::env::vars_os() {
            if ["GITHUB_", "CI_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command
    }

    /// Only the tests of the cache use it: finding its scope reads the whole of a large debug binary.
    pub fn run(&self, line: &str) -> Run {
        self.run_cached(&format!("--no-cache {line}"))
    }

    pub fn run_cached(&self, line: &str) -> Run {
        self.command(BINARY, line).output().unwrap().into()
    }

    pub fn json(&self, line: &str) -> Json {
        self.run(&format!("{line} --format json")).json()
    }

    /// Runs a shell script in which `$T` is the binary.
    pub fn shell(&self, script: &str) -> Run {
        self.command("bash", "-c").arg(script).env("T", BINARY).output().unwrap().into()
    }

    pub fn git(&self, line: &str) -> Run {
        self.command("git", line).output().unwrap().into()
    }

    pub fn commit(&self, subject: &str) -> &Self {
        self.git("add -A").exits(0);
        self.git(&format!("commit -q --allow-empty -m '{subject}'")).exits(0);
        self
    }

    pub fn rotate(&self, set: &Set, subject: &str) -> &Self {
        self.archive("a", set).run("bless --rotate a.pmtiles").exits(0);
        self.run("store gc").exits(0);
        self.commit(subject)
    }

    pub fn root(&self, archive: &str) -> String {
        self.run(&format!("digest {archive}")).exits(0).out
    }
}
