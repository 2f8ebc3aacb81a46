//! Baselines of the released formats, and `upgrade`.
//!
//! The files in `tests/golden*` were written by released versions. A failure here means that users' baselines would be
//! stranded, so never update those files.

mod format_1;
mod format_2;
mod format_3;
mod format_4;
mod golden;
mod migration;

use crate::kit::*;

/// Two datasets in format 1, and `known.pmtiles`, the archive that they were blessed from.
const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden");
/// The same datasets in format 2.
const GOLDEN_2: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden-2");
/// The same in format 3, and `town`, which has labels, many numbers, buffers and a map style.
const GOLDEN_3: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden-3");
/// The same in format 4, and `harbour`, which has the figures that are new in that format.
const GOLDEN_4: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden-4");

/// The datasets that each format has. They were blessed with `--set golden=1`.
const DATASETS: [&str; 2] = ["leaves", "buckets"];

/// A repository with a golden folder committed, `known.pmtiles`, and `other.pmtiles`, which lacks tile 3/4/2.
fn copy(golden: &str) -> Repo {
    let repo = Repo::new();
    repo.shell(&format!("cp -R '{golden}'/. . && cp '{GOLDEN}/known.pmtiles' .")).exits(0);
    repo.commit("released").run("mutate known.pmtiles -o other.pmtiles --op drop-tile --tile 3/4/2").exits(0);
    repo
}

/// The flags that a golden dataset was blessed with.
fn flags(dataset: &str) -> String {
    format!("--set golden=1 --dataset {dataset}")
}
