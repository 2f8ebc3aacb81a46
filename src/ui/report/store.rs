//! The reports of `store gc`, `store verify`, `store stats` and `store cat`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::json::{self, ErrorJson};
use super::{Exit, JsonFields, Report, describe_mode};
use crate::base::support::error::Result;
use crate::base::support::text::{counted, grouped, size};
use crate::base::support::verdict::Verdict;
use crate::gate::baseline::ignored::{self, Ignored};
use crate::gate::baseline::uncommitted::KeptObjects;
use crate::gate::gc::{Inventory, StoredObject, Usage};
use crate::snapshot::store::{ObjectName, RootHash};

/// Which `store` command the report is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StoreAction {
    /// `store gc`, which has deleted the garbage.
    Swept,
    /// `store gc --dry-run`.
    DryRun,
    /// `store gc --check`, which fails if there is garbage or if git ignores a file of the baseline.
    Checked,
    /// `store verify`.
    Verified,
    /// `store stats`.
    Stats,
}

/// What was found in one dataset's part of the store.
pub(crate) struct DatasetInventory {
    pub dataset: String,
    pub inventory: Result<Inventory>,
    /// The command that deletes the dataset's garbage.
    pub gc_command: String,
}

#[derive(Serialize)]
struct InventoryJson<'a> {
    dataset: &'a str,
    root: RootHash,
    mode: &'a str,
    tiles: u64,
    objects: u64,
    bytes: u64,
    kinds: &'a BTreeMap<&'static str, Usage>,
    garbage: Vec<String>,
    garbage_bytes: u64,
    uncommitted: Vec<&'a ObjectName>,
    kept: &'a [KeptObjects],
    ignored: &'a [Ignored],
    unrecognised: Vec<String>,
}

fn displayed(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

impl DatasetInventory {
    fn to_json(&self) -> Value {
        let dataset = &self.dataset;
        let inventory = match &self.inventory {
            Ok(inventory) => inventory,
            Err(error) => return json::value(JsonFields::StoreFailure { dataset, error: ErrorJson::new(error) }),
        };
        let usage = inventory.usage();
        json::value(InventoryJson {
            dataset,
            root: inventory.roots.root,
            mode: inventory.roots.trees.mode.name(),
            tiles: inventory.roots.trees.tiles(),
            objects: usage.files,
            bytes: usage.bytes,
            kinds: &inventory.by_kind,
            garbage: displayed(&inventory.garbage),
            garbage_bytes: inventory.garbage_usage.bytes,
            uncommitted: inventory.uncommitted.iter().flat_map(|found| &found.of_head).collect(),
            kept: inventory.uncommitted.as_ref().map_or(&[], |found| &found.kept),
            ignored: inventory.ignored.as_deref().unwrap_or_default(),
            unrecognised: displayed(&inventory.unrecognised),
        })
    }
}

fn summary(action: StoreAction, inventory: &Inventory) -> String {
    let in_words = |usage: Usage, noun: &str| format!("{} ({})", counted(usage.files, noun), size(usage.bytes));
    let kept = in_words(inventory.usage(), "object");
    let garbage = in_words(inventory.garbage_usage, "unused file");
    match action {
        StoreAction::Swept => format!("deleted {garbage}, kept {kept}"),
        StoreAction::DryRun => format!("would delete {garbage}, and keep {kept}"),
        StoreAction::Checked | StoreAction::Verified if inventory.garbage.is_empty() => {
            format!("{kept}, all intact, and no unused files")
        }
        StoreAction::Checked | StoreAction::Verified => format!("{kept}, all intact, and {garbage}"),
        StoreAction::Stats => {
            let trees = &inventory.roots.trees;
            let tiles = counted(trees.tiles(), "tile");
            format!("{tiles}, {}, {kept}, and {garbage}", describe_mode(trees.mode))
        }
    }
}

/// Returns warnings about objects that a commit or a stash needs, but that git does not have there.
pub(super) fn git_warnings(dataset: &str, inventory: &Inventory) -> Vec<String> {
    let uncommitted = match &inventory.uncommitted {
        Ok(uncommitted) => uncommitted,
        Err(cause) => {
            return vec![format!("{dataset}: cannot find out which objects the commits and stashes need: {cause}")];
        }
    };
    let mut warnings = Vec::new();
    if let Some(first) = uncommitted.of_head.first() {
        let count = counted(uncommitted.of_head.len() as u64, "object");
        let advice = "`git add store` and amend the commit";
        warnings
            .push(format!("{dataset}: the baseline in HEAD needs {count} that HEAD lacks, such as {first}; {advice}"));
    }
    for KeptObjects { needed_by, objects, is_history } in &uncommitted.kept {
        let count = counted(objects.len() as u64, "object");
        let advice =
            if *is_history { "commit them, so that git has a copy" } else { "leave them out of other commits" };
        warnings.push(format!("{dataset}: gc keeps {count} that {needed_by} may need but does not contain; {advice}"));
    }
    warnings
}

fn add_inventory(report: Report, action: StoreAction, dataset: &str, inventory: &Inventory, limit: usize) -> Report {
    let report = report.text([format!("{dataset}: {}", summary(action, inventory))]);
    let report = match action {
        StoreAction::DryRun | StoreAction::Checked => {
            report.whole_list("unused files", capped(&inventory.garbage, limit))
        }
        StoreAction::Stats => {
            let row = |(kind, usage): (&&str, &Usage)| [kind.to_string(), grouped(usage.files), grouped(usage.bytes)];
            report.table(["kind", "objects", "bytes"], inventory.by_kind.iter().map(row))
        }
        StoreAction::Swept | StoreAction::Verified => report,
    };
    let left_alone = |path: &PathBuf| format!("{} is not an object, and is left alone", path.display());
    report
        .warn(inventory.roots.format.upgrade_warning(dataset))
        .warn(git_warnings(dataset, inventory))
        .warn(ignored::warnings(dataset, &inventory.ignored))
        .warn(inventory.unrecognised.iter().map(left_alone))
}

/// Returns the first `limit` paths, and a line that counts the rest.
fn capped(paths: &[PathBuf], limit: usize) -> Vec<String> {
    let (listed, left_out) = paths.split_at(limit.min(paths.len()));
    let mut lines = displayed(listed);
    if !left_out.is_empty() {
        lines.push(format!("and {} more", grouped(left_out.len() as u64)));
    }
    lines
}

/// Returns the report for all datasets. An error in one dataset does not hide the others, but it sets the exit code.
pub(crate) fn inventories(action: StoreAction, found: &[DatasetInventory], limit: usize) -> Report {
    let errors = found.iter().filter_map(|each| each.inventory.as_ref().err());
    let mut gc_commands = Vec::new();
    if action == StoreAction::Checked {
        for each in found {
            if each.inventory.as_ref().is_ok_and(|inventory| !inventory.garbage.is_empty()) {
                gc_commands.push(each.gc_command.clone());
            }
        }
    }
    let any_is_ignored = found.iter().flat_map(|each| &each.inventory).any(Inventory::is_partly_ignored);
    let mut report = match errors.max_by_key(|error| Exit::from(error.kind())) {
        // The loop below prints every error, so this one must not be printed here too.
        Some(worst) => Report::silent_failure(worst),
        None if !gc_commands.is_empty() => Report::new(Verdict::Stale, "garbage"),
        None if action == StoreAction::Checked && any_is_ignored => {
            Report::new(Verdict::Stale, "ignored").headline("ignored: git will not commit all of the baseline".into())
        }
        None => Report::done(),
    };
    for each in found {
        report = match &each.inventory {
            Ok(inventory) => add_inventory(report, action, &each.dataset, inventory, limit),
            Err(error) => report.with_error(error),
        };
    }
    let datasets = found.iter().map(DatasetInventory::to_json).collect_vec();
    report.next(gc_commands).with(JsonFields::Datasets { datasets })
}

/// Returns the report of `store cat`.
pub(crate) fn object(StoredObject { name, text }: StoredObject) -> Report {
    Report::done().with(JsonFields::StoreCat { id: name.id, name, kind: name.label.kind(), text: &text }).raw(text)
}
