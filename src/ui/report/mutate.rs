//! The reports of `mutate` and `calibrate`.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::{JsonFields, Report};
use crate::base::support::text::{counted, quoted};
use crate::base::support::verdict::Verdict;
use crate::base::tile::Address;
use crate::examine::mutate::{Op, Planted};
use crate::gate::calibrate::{Calibrated, Trial};

/// Describes which tiles the op changed.
fn place(planted: &Planted) -> String {
    match (planted.tile, planted.cell) {
        (Some(tile), Some(cell)) if cell.level == cell.z => format!("tile {tile}"),
        (Some(tile), Some(cell)) => format!("the tiles of zoom {} under {}, such as {tile}", cell.z, cell.ancestor()),
        (Some(tile), None) => format!("every tile, such as {tile}"),
        (None, _) => "every tile".into(),
    }
}

#[derive(Serialize)]
struct MutateJson<'a> {
    output: String,
    op: Op,
    tile: Option<Address>,
    under: Option<Address>,
    layer: Option<&'a str>,
    key: Option<&'a str>,
}

pub(crate) fn mutate(archive: &Path, output: &Path, op: Op, planted: &Planted) -> Report {
    let layer = planted.layer.iter().map(|layer| format!(", layer {}", quoted(layer))).join("");
    let key = planted.key.iter().map(|key| format!(", key {}", quoted(key))).join("");
    let line = format!("wrote {}: {} with {op} in {}{layer}{key}", output.display(), archive.display(), place(planted));
    Report::done().text([line]).with_archive(archive).with(MutateJson {
        output: output.display().to_string(),
        op,
        tile: planted.tile,
        under: planted.cell.map(|cell| cell.ancestor()),
        layer: planted.layer.as_deref(),
        key: planted.key.as_deref(),
    })
}

fn trial_row(trial: &Trial) -> [String; 6] {
    [
        trial.op.clone(),
        trial.gate.clone(),
        trial.expected.to_string(),
        trial.found.to_string(),
        trial.tiles.iter().join(" "),
        if trial.ok { "" } else { "WRONG" }.into(),
    ]
}

pub(crate) fn calibrate(archive: &str, calibrated: &Calibrated) -> Report {
    let verdict = calibrated.verdict();
    let (status, headline) = if verdict == Verdict::Pass {
        ("pass", format!("calibrated: on {archive} every planted defect was caught and every harmless change passed"))
    } else {
        ("findings", format!("not calibrated: on {archive}, {} went wrong", counted(calibrated.failures(), "trial")))
    };
    // The failed trials come first, so that a limit removes the successful ones before them.
    let wrong_first = calibrated.trials.iter().sorted_by_key(|trial| trial.ok);
    Report::new(verdict, status)
        .headline(headline)
        .table(["op", "gate", "expected", "found", "tile", ""], wrong_first.map(trial_row))
        .with(JsonFields::Calibrate { archive, trials: &calibrated.trials })
}
