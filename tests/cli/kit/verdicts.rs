//! Runs a command, and reduces its report to what a test compares.

use super::*;

/// The rules of `drift` that fire on a tileset.
pub fn drift_rules(repo: &Repo, set: &Set, flags: &str) -> Vec<String> {
    let report = repo.archive("b", set).json(&format!("drift b.pmtiles {flags}"));
    let counts = report["counts"].as_object().unwrap_or_else(|| panic!("{report}"));
    let fired: Vec<String> = counts.iter().filter(|(_, count)| **count != 0).map(|(rule, _)| rule.clone()).collect();
    assert_eq!(report["exit_code"], i32::from(!fired.is_empty()));
    fired
}

/// Whether two tiles are one, after holding `regress` and `render` to the hash's answer.
pub fn is_same_tile(repo: &Repo, old: &[u8], new: &[u8]) -> bool {
    repo.archive("old", &Set::of("3/4/2", old.to_vec())).archive("new", &Set::of("3/4/2", new.to_vec()));
    let same = repo.root("old.pmtiles") == repo.root("new.pmtiles");
    repo.run("regress new.pmtiles --against old.pmtiles").exits(i32::from(!same));
    let [before, after] = ["old", "new"].map(|side| repo.run(&format!("render {side}.pmtiles 3/4/2")).exits(0).out);
    assert!(!same || before == after, "equal hashes, other pictures");
    same
}

/// The classes in a report of `regress` that are not zero.
pub fn regress_classes(report: &Json) -> String {
    let counted = report["totals"].as_object().unwrap().iter().filter(|(_, count)| **count != 0);
    counted.map(|(class, count)| format!("{class} {count}")).collect::<Vec<_>>().join(", ")
}

/// The lines under "what changed", less their layer and zooms.
pub fn explanation_lines(run: &Run) -> Vec<String> {
    lines_under("what changed", run)
}

/// The lines of one section of a report, less their layer and zooms.
pub fn lines_under(heading: &str, run: &Run) -> Vec<String> {
    let section = run.out.split(&format!("{heading}:\n")).nth(1).unwrap_or_else(|| panic!("{}{}", run.out, run.err));
    let lines = section.lines().take_while(|line| !line.is_empty());
    lines.map(|line| line.trim().split_once("  ").unwrap().1.trim().to_owned()).collect()
}
