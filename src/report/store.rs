//! The reports of `store gc`, `store verify` and `store stats`.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Exit, Report, error_json};
use crate::gate::gc::{Inventory, Usage};
use crate::support::error::Result;
use crate::support::text::{counted, grouped, size};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StoreAction {
    Swept,
    DryRun,
    /// Garbage is a failure.
    Checked,
    Verified,
    Stats,
}

fn total(inventory: &Inventory) -> Usage {
    inventory
        .by_kind
        .values()
        .fold(Usage::default(), |sum, usage| Usage { files: sum.files + usage.files, bytes: sum.bytes + usage.bytes })
}

fn dataset_json((name, found): &(String, Result<Inventory>)) -> Value {
    let paths =
        |paths: &[std::path::PathBuf]| paths.iter().map(|path| path.to_string_lossy().into_owned()).collect_vec();
    match found {
        Err(error) => json!({"dataset": name, "error": error_json(error)}),
        Ok(found) => json!({
            "dataset": name, "root": found.roots.root, "mode": found.roots.trees.mode.name(), "tiles": found.roots.trees.tiles(),
            "objects": total(found).files, "bytes": total(found).bytes, "kinds": found.by_kind,
            "garbage": paths(&found.garbage), "garbage_bytes": found.garbage_usage.bytes,
            "uncommitted": found.uncommitted.iter().map(ToString::to_string).collect_vec(), "unrecognised": paths(&found.unrecognised),
        }),
    }
}

fn dataset(report: Report, action: StoreAction, name: &str, found: &Inventory, limit: usize) -> Report {
    let usage = |usage: Usage, noun: &str| format!("{} ({})", counted(usage.files, noun), size(usage.bytes));
    let kept = usage(total(found), "object");
    let garbage = usage(found.garbage_usage, "file");
    let trees = &found.roots.trees;
    let report = report.text([match action {
        StoreAction::Swept => format!("{name}: deleted {garbage}, kept {kept}"),
        StoreAction::DryRun => format!("{name}: would delete {garbage}, and keep {kept}"),
        StoreAction::Checked | StoreAction::Verified if found.garbage.is_empty() => {
            format!("{name}: {kept}, all whole, and no garbage")
        }
        StoreAction::Checked | StoreAction::Verified => format!("{name}: {kept}, all whole, and {garbage} of garbage"),
        StoreAction::Stats => format!(
            "{name}: {} in {} mode, {kept}, and {garbage} of garbage",
            counted(trees.tiles(), "tile"),
            trees.mode.name()
        ),
    }]);
    let left_out = found
        .garbage
        .len()
        .checked_sub(limit)
        .filter(|&more| more > 0)
        .map(|more| format!("and {} more", grouped(more as u64)));
    let report = match action {
        StoreAction::DryRun | StoreAction::Checked => report
            .list("garbage", found.garbage.iter().take(limit).map(|path| path.display().to_string()).chain(left_out)),
        StoreAction::Stats => report.table(
            ["kind", "objects", "bytes"],
            found.by_kind.iter().map(|(kind, usage)| [(*kind).to_owned(), grouped(usage.files), grouped(usage.bytes)]),
        ),
        _ => report,
    };
    let lacking = found.uncommitted.first().map(|first| {
        format!(
            "{name}: HEAD's roots names {} that HEAD lacks, such as {first}; `git add store` and amend the commit",
            counted(found.uncommitted.len() as u64, "object")
        )
    });
    report
        .warn(lacking)
        .warn(found.unrecognised.iter().map(|path| format!("{} is not an object, and is left alone", path.display())))
}

/// One dataset's trouble does not stop the others, but it decides the exit code.
pub(crate) fn inventories(action: StoreAction, found: &[(String, Result<Inventory>)], limit: usize) -> Report {
    let worst = found.iter().filter_map(|(_, found)| found.as_ref().err()).max_by_key(|error| Exit::from(error.kind()));
    let has_garbage = action == StoreAction::Checked
        && found.iter().any(|(_, found)| found.as_ref().is_ok_and(|found| !found.garbage.is_empty()));
    let mut report = match worst {
        Some(error) => Report::new(error.kind(), error.kind()).with(json!({"error": error_json(error)})),
        None if has_garbage => Report::new(Exit::Baseline, "garbage"),
        None => Report::done(),
    };
    for (name, found) in found {
        report = match found {
            Ok(found) => dataset(report, action, name, found, limit),
            Err(error) => report.with_error(error),
        };
    }
    report
        .next(has_garbage.then(|| "tilegate store gc".to_owned()))
        .with(json!({"datasets": found.iter().map(dataset_json).collect_vec()}))
}
