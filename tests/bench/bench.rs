//! Times the commands beside the least work that any check must do. `docs/performance.md` has the method.
//!
//! `cargo bench -- [ARCHIVE [FEW_CHANGED [ALL_CHANGED]]]`

mod floor;
mod generate;
#[allow(dead_code, unused_imports, reason = "the benchmark uses a part of it")]
#[path = "../cli/kit/mod.rs"]
mod kit;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use itertools::Itertools;

const ROUNDS: usize = 5;

struct Cost {
    seconds: f64,
    peak_megabytes: f64,
}

/// A line of the table: a command, and the floor that it is held against.
struct Row {
    name: &'static str,
    floor: &'static str,
    command: String,
}

/// Runs a command that must reach a verdict.
#[allow(clippy::zombie_processes, reason = "wait4 reaps it")]
fn measure(command: &mut Command) -> Cost {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("the command starts");
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers.
    let mut usage = unsafe { std::mem::zeroed::<libc::rusage>() };
    // SAFETY: both pointers are to locals that outlive the call.
    unsafe { libc::wait4(child.id() as i32, &mut status, 0, &mut usage) };
    assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) <= 1, "{command:?} failed");
    let units_in_a_megabyte = if cfg!(target_os = "macos") { 1e6 } else { 1e3 };
    Cost { seconds: start.elapsed().as_secs_f64(), peak_megabytes: usage.ru_maxrss as f64 / units_in_a_megabyte }
}

/// Work that would raise this process's peak memory runs in a child, since children start from that figure.
fn helper(task: &str, path: &Path) -> Command {
    let mut command = Command::new(std::env::current_exe().expect("the benchmark has a path"));
    command.arg(task).arg(path);
    command
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    values.sorted_by(f64::total_cmp).nth(ROUNDS / 2).expect("every round has run")
}

/// Makes the archives and the baselines that the rows use, and returns the rows.
fn prepare(repo: &kit::Repo, archives: &[String]) -> Vec<Row> {
    let tilegate = |line: &str| measure(&mut repo.command(kit::BINARY, line));
    for (given, link) in archives.iter().zip(["old", "few", "all"]) {
        let archive = std::fs::canonicalize(given).expect("the archive exists");
        std::os::unix::fs::symlink(archive, repo.path(link)).expect("the link is new");
    }
    if archives.is_empty() {
        measure(&mut helper("--generate", &repo.path("")));
    }
    tilegate("mutate old -o one --op nudge-geometry");
    tilegate("mutate old -o recompressed --op regzip");
    let fits_leaves = repo.run("bless old --dataset d").code == 0;
    let mode = if fits_leaves { "--dataset d --mode leaves" } else { "--dataset d --mode buckets" };
    tilegate(&format!("bless --rotate old {mode}"));
    tilegate(&format!("bless one --root other {mode}"));
    tilegate(&format!("bless recompressed --root other-bytes {mode}"));
    tilegate("check old --root other-bytes");

    let few = if repo.path("few").exists() { "few" } else { "one" };
    repo.git("init -q -b main branch").exits(0);
    for (branch, archive) in [("main", "old"), ("change", few)] {
        tilegate(&format!("bless --rotate --gc {archive} --root branch {mode}"));
        let commit = format!("git checkout -qB {branch} && git add -A && git commit -qm {branch}");
        repo.shell(&format!("cd branch && {commit}")).exits(0);
    }
    let row = |name: &'static str, floor: &'static str, command: &str| Row { name, floor, command: command.into() };
    let mut rows = vec![
        row("check, passing", "read", "check old --no-cache"),
        row("check `--decode-all`", "inflate", "check old --decode-all --no-cache"),
        row("check, all bytes differ", "inflate", "check old --root other-bytes --no-cache"),
        row("the same, with a warm cache", "inflate", "check old --root other-bytes"),
        row("check, one tile changed", "inflate", "check one --no-cache"),
        row("first bless", "inflate", &format!("bless old --root fresh {mode}")),
        row("drift", "inflate", "drift one"),
        row("ci, on a rotated branch", "inflate", &format!("ci {few} --root branch --base main --gates check")),
        row("diff, one tile apart", "inflate", "diff other/corpus/d"),
        row("regress, few tiles differ", "inflate", &format!("regress {few} --against old")),
        row("verify", "inflate", "verify old"),
    ];
    if repo.path("all").exists() {
        rows.push(row("regress, all tiles differ", "inflate", "regress all --against old"));
    }
    rows
}

fn run(archives: &[String]) {
    let repo = kit::Repo::without_git();
    let rows = prepare(&repo, archives);
    println!("| Command | Seconds | Floor | Times the floor | Peak MB |\n|---|--:|---|--:|--:|");
    for Row { name, floor, command } in rows {
        let mut floors = Vec::new();
        let mut costs = Vec::new();
        for _ in 0..ROUNDS {
            let _ = std::fs::remove_dir_all(repo.path("fresh"));
            floors.push(measure(&mut helper(&format!("--{floor}"), &repo.path("old"))).seconds);
            costs.push(measure(&mut repo.command(kit::BINARY, &command)));
        }
        let seconds = median(costs.iter().map(|cost| cost.seconds));
        let ratio = median(costs.iter().zip(&floors).map(|(cost, floor)| cost.seconds / floor));
        let floor_seconds = median(floors.into_iter());
        let peak = costs.iter().map(|cost| cost.peak_megabytes).fold(0.0, f64::max);
        println!("| {name} | {seconds:.3} | {floor}, {floor_seconds:.3} s | {ratio:.2} | {peak:.0} |");
    }
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match &args[..] {
        [task, path] if task == "--inflate" || task == "--read" => floor::run(Path::new(path), task == "--inflate"),
        [task, path] if task == "--generate" => generate::run(Path::new(path)),
        archives => run(archives),
    }
}
