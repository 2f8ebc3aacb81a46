//! The reports of `check`, `bless`, `diff`, `log` and `render-manifest`.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use super::comparison::{comparison_json, in_words};
use super::{Exit, Report, Suggest};
use crate::baseline::Written;
use crate::gate::Diffed;
use crate::gate::log::{Log, Rotation};
use crate::gate::{Blessed, Checked, Mend, Outcome, RenderedManifest, Stale};
use crate::support::text::{counted, grouped};
use crate::tile::Address;

fn stale_line(stale: &Stale) -> String {
    format!("{} {}", stale.path.display(), stale.reason)
}

fn stale_json(stale: &[Stale]) -> Value {
    stale
        .iter()
        .map(|stale| json!({"path": stale.path.to_string_lossy(), "reason": stale.reason, "mend": stale.mend}))
        .collect()
}

fn written_line(written: &Written) -> String {
    format!("wrote {}, reused {}", counted(written.objects_written, "object"), grouped(written.objects_reused))
}

pub(crate) fn check(dataset: &str, checked: &Checked, suggest: &Suggest) -> Report {
    let comparison = &checked.comparison;
    let archive = checked.archive.display();
    let tiles = counted(checked.tiles, "tile");
    let report = if comparison.content_differs() {
        let review = if comparison.tiles.totals.buckets > 0 {
            suggest.gated("check", &checked.archive) + " --against OLD  # name the tiles in those buckets"
        } else {
            suggest.on("regress", &checked.archive) + " --against OLD --html review.html  # see which features changed"
        };
        Report::new(Exit::Fail, "mismatch")
            .headline(format!(
                "mismatch: {archive} differs from baseline {dataset}: {}",
                in_words(&comparison.tiles.totals)
            ))
            .comparison(comparison)
            .list("stale", checked.stale.iter().map(stale_line))
            .next([review, suggest.gated("bless --rotate", &checked.archive) + "  # accept the change"])
    } else if checked.stale.is_empty() {
        Report::new(Exit::Pass, "pass").headline(format!("pass: {archive} matches baseline {dataset} in all {tiles}"))
    } else {
        let rotate = checked.stale.iter().any(|stale| stale.mend == Mend::Rotate);
        Report::new(Exit::Baseline, "stale")
            .headline(format!(
                "stale: {archive} matches baseline {dataset} in all {tiles}, but files beside the baseline do not"
            ))
            .list("stale", checked.stale.iter().map(stale_line))
            .next([if rotate {
                suggest.gated("bless --rotate", &checked.archive)
            } else {
                suggest.on("render-manifest", &checked.archive)
            }])
    };
    let facts = json!({"dataset": dataset, "archive": checked.archive.to_string_lossy(), "tiles": checked.tiles, "stale": stale_json(&checked.stale)});
    report.with(comparison_json(comparison)).with(facts).warn(checked.warnings.clone())
}

pub(crate) fn bless(dataset: &str, archive: &Path, blessed: &Blessed, suggest: &Suggest) -> Report {
    let trees = &blessed.roots.trees;
    let name = archive.display();
    let size = format!("{}, {} mode", counted(trees.tiles(), "tile"), trees.mode.name());
    let (exit, headline, next): (_, _, Vec<String>) = match blessed.outcome {
        Outcome::Blessed => (
            Exit::Pass,
            format!("blessed {name} as baseline {dataset}: {size}"),
            suggest.commit().into_iter().chain([suggest.gated("check", archive)]).collect(),
        ),
        Outcome::Rotated => (
            Exit::Pass,
            format!("rotated baseline {dataset} to {name}: {size}"),
            [suggest.plain("store gc")].into_iter().chain(suggest.commit()).collect(),
        ),
        Outcome::Unchanged => {
            (Exit::Pass, format!("unchanged: baseline {dataset} already is {name}: {size}"), Vec::new())
        }
        Outcome::Refused => (
            Exit::Refusal,
            format!("refused: baseline {dataset} exists, and {name} replaces it only with --rotate"),
            vec![suggest.gated("bless --rotate", archive)],
        ),
    };
    let mut report = Report::new(exit, blessed.outcome).headline(headline);
    if exit == Exit::Pass {
        report = report.text([format!("root {}", blessed.roots.root), written_line(&blessed.written)]);
    }
    let mut against = Vec::new();
    for (old, comparison) in &blessed.comparisons {
        let summary =
            (!comparison.policies_differ).then(|| format!("against {old}: {}", in_words(&comparison.tiles.totals)));
        report = report.text(summary).comparison(comparison);
        let mut fields = comparison_json(comparison);
        fields["against"] = json!(old);
        fields["policies_differ"] = json!(comparison.policies_differ);
        against.push(fields);
    }
    let facts = json!({
        "dataset": dataset, "archive": archive.to_string_lossy(), "root": blessed.roots.root, "tiles": trees.tiles(),
        "mode": trees.mode.name(), "bucket_zoom": trees.mode.bucket_zoom(), "comparisons": against,
    });
    let report = report.next(next).with(facts).with(json!(blessed.written));
    if exit == Exit::Pass {
        report.warn(blessed.warnings.clone())
    } else {
        report.with_error(&crate::Error::refused("nothing was written: add --rotate to replace the baseline"))
    }
}

pub(crate) fn diff(old: &str, new: Option<&str>, diffed: &Diffed) -> Report {
    let comparison = &diffed.comparison;
    let sides = format!("{} from {old} to {}", diffed.dataset, new.unwrap_or("the working tree"));
    let (exit, status) = if comparison.content_differs() { (Exit::Fail, "differs") } else { (Exit::Pass, "same") };
    Report::new(exit, status)
        .headline(format!("{status}: {sides}: {}", in_words(&comparison.tiles.totals)))
        .comparison(comparison)
        .with(comparison_json(comparison))
        .with(json!({"dataset": diffed.dataset, "old": old, "new": new, "objects_read": diffed.objects_read}))
}

pub(crate) fn log(dataset: &str, tile: Option<Address>, log: &Log) -> Report {
    let line = |Rotation { commit, changes }: &Rotation| {
        let changes = changes.as_ref().map_or_else(|why| format!("unknown: {why}"), in_words);
        format!("{:.10} {} {} ({changes})", commit.id, commit.date, commit.subject)
    };
    let entry = |Rotation { commit, changes }: &Rotation| json!({"commit": commit.id, "date": commit.date, "subject": commit.subject, "totals": changes.as_ref().ok(), "unknown": changes.as_ref().err()});
    Report::done()
        .lines(log.rotations.iter().map(line).collect())
        .text(tile.filter(|_| log.rotations.is_empty()).map(|tile| format!("no commit of {dataset} changed tile {tile}")))
        .text((log.left_out > 0).then(|| format!("{} left out; --limit 0 lists them all", counted(log.left_out, "older commit"))))
        .warn(log.shallow.then(|| "this clone is shallow, so older rotations are not listed".to_owned()))
        .with(json!({"dataset": dataset, "tile": tile, "rotations": log.rotations.iter().map(entry).collect_vec(), "commits_left_out": log.left_out}))
}

pub(crate) fn render_manifest(dataset: &str, rendered: &RenderedManifest, suggest: &Suggest) -> Report {
    let written = &rendered.written;
    let copies = format!(
        "review copies: {} written, {} removed",
        grouped(written.copies_written),
        grouped(written.copies_removed)
    );
    Report::done()
        .headline(format!("baseline {dataset} has {}, all fresh", counted(rendered.pictures, "picture")))
        .text([written_line(written), copies])
        .next([suggest.plain("store gc")].into_iter().chain(suggest.commit()).filter(|_| written.roots_changed))
        .warn(rendered.warnings.clone())
        .warn(rendered.stale.iter().map(|stale| format!("{}; only `bless --rotate` mends that", stale_line(stale))))
        .with(json!({"dataset": dataset, "pictures": rendered.pictures, "stale": stale_json(&rendered.stale)}))
        .with(json!(written))
}
