//! The modules import each other only in the order that `docs/development.md` lists.

use std::collections::BTreeSet;
use std::path::Path;

/// A module uses only the modules in the rows above its own. `gate` stands for the operations beside `gate::baseline`.
const ORDER: &[&[&str]] = &[
    &["base::support"],
    &["base::tile"],
    &["base::feature"],
    &["read::format"],
    &["read::archive"],
    &["snapshot::canon"],
    &["snapshot::store"],
    &["snapshot::scan"],
    &["snapshot::map_style"],
    &["snapshot::census"],
    &["compare::facts"],
    &["compare::explain", "compare::known"],
    &["compare::drift"],
    &["examine::render"],
    &["examine::schema"],
    &["examine::regress", "examine::verify"],
    &["examine::inspect", "examine::mutate"],
    &["gate::baseline"],
    &["gate"],
    &["ui::report"],
    &["ui::review"],
    &["ui::api", "ui::cli"],
];
/// The crate's roots, and what only tests and fuzzers compile.
const UNORDERED: [&str; 4] = ["lib", "main", "testing", "fuzz"];

/// The module that a path from the crate's root lies in, and that module's row.
fn module_of(path: &str) -> Option<(&'static str, usize)> {
    let mut modules = ORDER.iter().enumerate().flat_map(|(row, names)| names.iter().map(move |name| (*name, row)));
    modules.find(|(name, _)| path == *name || path.starts_with(&format!("{name}::")))
}

/// The path that a text starts with. A list in braces gives one path for each of its members.
fn paths_at_start(text: &str) -> Vec<String> {
    let text = text.trim_start();
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').unwrap_or(text.len());
    let (path, rest) = text.split_at(end);
    let Some(list) = rest.strip_prefix('{') else { return vec![path.to_owned()] };
    let members = list.split('}').next().unwrap().split(',').filter(|member| !member.trim().is_empty());
    members.flat_map(paths_at_start).map(|member| format!("{path}{member}")).collect()
}

/// Every path that a file names, from the crate's root. `own` is the path of the file's own module.
fn imports(own: &[&str], source: &str) -> BTreeSet<String> {
    let code: Vec<&str> = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n");
    let mut paths: BTreeSet<String> = code.split("crate::").skip(1).flat_map(paths_at_start).collect();
    for relative in code.split("\nuse ").filter(|item| item.starts_with("super::")).flat_map(paths_at_start) {
        let rest = relative.trim_start_matches("super::");
        let levels_up = (relative.len() - rest.len()) / "super::".len();
        paths.insert([&own[..own.len() - levels_up], &[rest]].concat().join("::"));
    }
    paths
}

/// A path that lies in no module counts too, since the root's own items come from `ui::api`.
fn imports_out_of_order(own: &[&str], source: &str) -> Vec<String> {
    let (module, own_row) = module_of(&own.join("::")).unwrap_or_else(|| panic!("{own:?} has no row in the order"));
    let is_allowed = |path: &String| {
        path.starts_with("testing") || module_of(path).is_some_and(|(name, row)| name == module || row < own_row)
    };
    imports(own, source).into_iter().filter(|path| !is_allowed(path)).collect()
}

#[test]
fn a_module_imports_only_those_above_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut seen = BTreeSet::new();
    let mut breaches = Vec::new();
    for entry in walkdir::WalkDir::new(&src) {
        let file = entry.unwrap().into_path();
        if file.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let inside = file.strip_prefix(&src).unwrap().with_extension("");
        let own: Vec<&str> = inside.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        // The `mod.rs` of a folder only lists that folder's modules.
        if UNORDERED.contains(&own[0]) || own.len() == 1 {
            continue;
        }
        for path in imports_out_of_order(&own, &std::fs::read_to_string(&file).unwrap()) {
            breaches.push(format!("{} uses {path}", inside.display()));
        }
        seen.insert(module_of(&own.join("::")));
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
    assert_eq!(seen.len(), ORDER.concat().len(), "the order lists a module that is gone");
}

#[test]
fn an_import_from_below_or_beside_is_found_however_it_is_written() {
    let source = "use crate::base::tile::Cell;\nuse crate::examine::{render, verify};\nuse super::super::mutate::Op;\n\
                  use super::Group;\nlet _ = crate::gate::digest();\nuse crate::Options;";
    let found = imports_out_of_order(&["examine", "regress", "summary"], source);
    assert_eq!(found, ["Options", "examine::mutate::Op", "examine::verify", "gate::digest"]);
}
