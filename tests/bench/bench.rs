//! Times the commands beside the least work that any check must do. `docs/performance.md` has the method.
//!
//! `cargo bench -- [ARCHIVE [FEW_CHANGED [ALL_CHANGED]]]`

mod floor;
mod generate;
#[allow(dead_code, reason = "the benchmark uses a part of it")]
#[path = "../cli/kit/mod.rs"]
mod kit;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use itertools::Itertools;

const ROUNDS: usize = 5;

/// The seconds and the peak megabytes of a command that must reach a verdict.
#[allow(clippy::zombie_processes, reason = "wait4 reaps it")]
fn measure(command: &mut Command) -> (f64, f64) {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("the command starts");
    // SAFETY: `rusage` is plain numbers, and both pointers are to locals that outlive the call.
    let (status, usage) = unsafe {
        let mut status = 0;
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) <= 1, "{command:?} failed");
    (start.elapsed().as_secs_f64(), usage.ru_maxrss as f64 / if cfg!(target_os = "macos") { 1e6 } else { 1e3 })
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

fn run(archives: &[String]) {
    let repo = kit::Repo::without_git();
    let tilegate = |line: &str| repo.command(kit::BINARY, line);
    for (given, link) in archives.iter().zip(["old", "few", "all"]) {
        std::os::unix::fs::symlink(std::fs::canonicalize(given).expect("the archive exists"), repo.path(link))
            .expect("a link");
    }
    if archives.is_empty() {
        measure(&mut helper("--generate", &repo.path("")));
    }
    measure(&mut tilegate("mutate old -o one --op nudge-geometry"));
    let fits_leaves = repo.run("bless old --dataset d").code == 0;
    let mode = if fits_leaves { "--dataset d --mode leaves" } else { "--dataset d --mode buckets" };
    for line in [format!("bless --rotate old {mode}"), format!("bless one --root other {mode}"), "check old".into()] {
        measure(&mut tilegate(&line));
    }
    let few = if repo.path("few").exists() { "few" } else { "one" };
    let mut rows = vec![
        ("cold check", "inflate", "check old --no-cache".to_owned()),
        ("cold check, one thread", "inflate", "check old --no-cache --threads 1".into()),
        ("warm check", "read", "check old".into()),
        ("first bless", "inflate", format!("bless old --root fresh {mode}")),
        ("diff, one tile apart", "inflate", "diff other/corpus/d".into()),
        ("regress, few tiles differ", "inflate", format!("regress {few} --against old")),
        ("verify", "inflate", "verify old".into()),
    ];
    rows.extend(
        repo.path("all").exists().then(|| ("regress, all tiles differ", "inflate", "regress all --against old".into())),
    );
    println!("| Command | Seconds | Floor | Times the floor | Peak MB |\n|---|--:|---|--:|--:|");
    for (name, floor, line) in rows {
        let round = |_| {
            let _ = std::fs::remove_dir_all(repo.path("fresh"));
            (measure(&mut helper(&format!("--{floor}"), &repo.path("old"))).0, measure(&mut tilegate(&line)))
        };
        let rounds: Vec<(f64, (f64, f64))> = (0..ROUNDS).map(round).collect();
        let seconds = median(rounds.iter().map(|round| round.1.0));
        let ratio = median(rounds.iter().map(|round| round.1.0 / round.0));
        let base = median(rounds.iter().map(|round| round.0));
        let peak = rounds.iter().map(|round| round.1.1).fold(0.0, f64::max);
        println!("| {name} | {seconds:.3} | {floor}, {base:.3} s | {ratio:.2} | {peak:.0} |");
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
