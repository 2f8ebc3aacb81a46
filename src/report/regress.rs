//! The report of `regress`.

use std::cmp::Reverse;
use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;

use super::comparison::tiles_json;
use super::{Exit, Report, cell};
use crate::regress::{Note, Regress, Regressed};
use crate::support::text::{counted, grouped};
use crate::tile::Address;

pub(crate) struct Review<'a> {
    pub regress: &'a Regress<'a>,
    pub result: &'a Regressed,
    pub max_moved: u64,
    /// Where the policy came from, in words.
    pub policy: String,
    pub examples: Vec<(Address, Note)>,
    pub overlays: Vec<PathBuf>,
}

impl Review<'_> {
    fn verdict(&self) -> Report {
        let Regress { old, new, filter, tolerance, .. } = self.regress;
        let result = self.result;
        let differing = result.tiles.totals.tiles();
        let all = counted(result.tiles_compared, "tile");
        let sides = format!("{} against {}", new.path.display(), old.path.display());
        let narrowed = if filter.is_narrowed() { format!(", narrowed to {filter}") } else { String::new() };
        let budget = format!(
            "{} within --tol {tolerance}, of {} that --max-moved allows",
            counted(result.totals.tolerance_moved, "move"),
            grouped(self.max_moved)
        );
        let report = match (result.passes(self.max_moved), differing) {
            (true, 0) => {
                Report::new(Exit::Pass, "pass").headline(format!("pass: {sides}: no difference in {all}{narrowed}"))
            }
            (true, _) => Report::new(Exit::Pass, "pass")
                .headline(format!("pass: {sides}: only tolerated moves, in {} of {all}{narrowed}", grouped(differing))),
            (false, _) => Report::new(Exit::Fail, "differs")
                .headline(format!("differs: {sides}: in {} of {all}{narrowed}", grouped(differing))),
        };
        report.text([format!("policy: {}", self.policy)]).text((result.totals.tolerance_moved > 0).then_some(budget))
    }

    fn tables(&self, report: Report) -> Report {
        let result = self.result;
        let layers = result
            .layers
            .iter()
            .flat_map(|(z, layers)| layers.iter().map(move |(name, summary)| (z, name, summary)))
            .map(|(z, name, summary)| {
                let c = &summary.counts;
                let [p50, p95, max] =
                    summary.displacement().map_or_else(Default::default, |figures| figures.map(grouped));
                let whole = [(c.layers_added, "added"), (c.layers_removed, "removed"), (c.layers_changed, "changed")];
                let whole = whole
                    .iter()
                    .filter(|(count, _)| *count > 0)
                    .map(|(count, verb)| format!("{} {verb}", grouped(*count)))
                    .join(", ");
                let [added, removed, attributes, tolerated, moved] =
                    [c.features_added, c.features_removed, c.attributes_changed, c.tolerance_moved, c.structural_moved]
                        .map(cell);
                [
                    z.to_string(),
                    name.clone(),
                    cell(summary.tiles),
                    added,
                    removed,
                    attributes,
                    tolerated,
                    moved,
                    p50,
                    p95,
                    max,
                    whole,
                ]
            });
        let zooms = result.sizes.iter().filter(|(z, [old, new])| old != new || result.tiles.zooms.contains_key(z)).map(
            |(z, sizes)| {
                let tiles = result.tiles.zooms.get(z).copied().unwrap_or_default();
                [
                    z.to_string(),
                    cell(tiles.changed),
                    cell(tiles.added),
                    cell(tiles.removed),
                    grouped(sizes[0]),
                    grouped(sizes[1]),
                ]
            },
        );
        let keys = result
            .attributes
            .iter()
            .flat_map(|(layer, keys)| keys.iter().map(move |(key, summary)| (layer, key, summary)));
        let keys = keys.sorted_by_key(|(.., summary)| Reverse(summary.features));
        report
            .table(
                ["class", "count"],
                result
                    .totals
                    .classes()
                    .into_iter()
                    .filter(|(_, count)| *count > 0)
                    .map(|(class, count)| [class.to_owned(), grouped(count)]),
            )
            .table(
                [
                    "zoom",
                    "layer",
                    "tiles",
                    "added",
                    "removed",
                    "attributes",
                    "tolerated",
                    "structural",
                    "p50",
                    "p95",
                    "max",
                    "whole layer",
                ],
                layers,
            )
            .list(
                "attributes",
                keys.map(|(layer, key, summary)| {
                    format!(
                        "{layer}.{key}: {}, most often {}",
                        counted(summary.features, "feature"),
                        summary.commonest().transition()
                    )
                }),
            )
            .table(["zoom", "tiles changed", "tiles added", "tiles removed", "bytes before", "bytes after"], zooms)
    }

    fn json(&self) -> serde_json::Value {
        let regress = self.regress;
        let result = self.result;
        let layers = result.layers.iter().flat_map(|(z, layers)| layers.iter().map(move |(name, summary)| {
            let displacement = summary.displacement().map(|[p50, p95, max]| json!({"p50": p50, "p95": p95, "max": max}));
            json!({"z": z, "layer": name, "tiles": summary.tiles, "counts": summary.counts, "displacement": displacement})
        }));
        let attributes = result.attributes.iter().flat_map(|(layer, keys)| keys.iter().map(move |(key, summary)| {
            json!({"layer": layer, "key": key, "features": summary.features, "old": summary.commonest().old, "new": summary.commonest().new})
        }));
        let example = |(tile, note): &(Address, Note)| json!({"tile": tile, "class": note.class, "layer": note.layer, "id": note.id, "change": note.change});
        json!({
            "archive": regress.new.path.to_string_lossy(), "against": regress.old.path.to_string_lossy(), "policy": self.policy,
            "narrowed": regress.filter.is_narrowed().then(|| regress.filter.to_string()), "tol": regress.tolerance, "max_moved": self.max_moved,
            "tiles_compared": result.tiles_compared, "tiles_differing": result.tiles.totals.tiles(), "totals": result.totals,
            "layers": layers.collect_vec(), "attributes": attributes.collect_vec(),
            "sizes": result.sizes.iter().map(|(z, [old, new])| json!({"z": z, "old": old, "new": new})).collect_vec(),
            "hints": result.hints().iter().map(|(line, tiles)| json!({"policy": line, "tiles": tiles})).collect_vec(),
            "examples": self.examples.iter().map(example).collect_vec(),
            "overlays": self.overlays.iter().map(|path| path.to_string_lossy()).collect_vec(),
        })
    }

    pub fn report(&self) -> Report {
        let hints =
            self.result.hints().into_iter().map(|(line, tiles)| {
                format!("{line} would absorb a layer's differences in {}", counted(tiles, "tile"))
            });
        let folder = self.overlays.first().and_then(|path| path.parent());
        self.tables(self.verdict())
            .tile_lines(&self.result.tiles)
            .list("examples", self.examples.iter().map(|(tile, note)| format!("{tile} {note}")))
            .list("in policy.toml", hints)
            .text(folder.map(|folder| {
                format!("wrote {} to {}", counted(self.overlays.len() as u64, "overlay"), folder.display())
            }))
            .with(tiles_json(&self.result.tiles))
            .with(self.json())
    }
}
