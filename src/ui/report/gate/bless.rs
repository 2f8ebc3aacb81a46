//! The reports of the commands that write a baseline: `bless`, `upgrade` and `render-manifest`.

use std::path::Path;

use serde::Serialize;

use super::check::check_without_next;
use super::drift::{ACCEPT_ONCE, drift_json};
use super::stale_line;
use crate::base::support::text::{counted, grouped};
use crate::base::support::verdict::Verdict;
use crate::gate::baseline::Written;
use crate::gate::gc::Usage;
use crate::gate::trailers::Trailers;
use crate::gate::{
    BlessOutcome, BlessResult, Comparison, Incomparable, OutdatedFile, RenderedManifest, Replaced, Upgraded,
};
use crate::snapshot::store::RootHash;
use crate::ui::report::comparison::{ComparisonJson, comparison_json, in_words};
use crate::ui::report::explanation::explanation_json;
use crate::ui::report::impact::{allow_flags, expect_flags};
use crate::ui::report::suggest::OLD_ARCHIVE;
use crate::ui::report::{JsonFields, Report, Suggest, describe_mode};

const NOT_UPGRADED: &str = "nothing was written: the archive must pass `check` first";

fn written_line(written: &Written) -> String {
    format!("wrote {}, reused {}", counted(written.objects_written, "object"), grouped(written.objects_reused))
}

/// Returns the commands that delete the old baseline's objects and commit the new baseline.
fn sweep_and_commit(suggest: &Suggest, trailers: &Trailers) -> Vec<String> {
    [suggest.plain("store gc")].into_iter().chain(suggest.commit(trailers)).collect()
}

/// Returns the commit trailers that record the scopes and the allowed rules of a rotation.
fn trailers(blessed: &BlessResult) -> Trailers {
    let Some(Replaced { comparison, .. }) = blessed.replaced.first() else { return Trailers::default() };
    let scopes: &[_] = match &comparison.expectation {
        Some(expectation) => &expectation.scopes,
        None => &[],
    };
    Trailers::of(scopes, comparison.expects_same_map, &comparison.allowed)
}

#[derive(Serialize)]
struct ReplacedJson<'a> {
    against: &'a str,
    policies_differ: bool,
    #[serde(flatten)]
    comparison: ComparisonJson<'a>,
}

#[derive(Serialize)]
struct BlessJson<'a> {
    root: RootHash,
    format: u8,
    tiles: u64,
    mode: &'a str,
    bucket_zoom: Option<u8>,
    swept: Option<Usage>,
    comparisons: Vec<ReplacedJson<'a>>,
}

fn replaced_json(Replaced { name, comparison }: &Replaced) -> ReplacedJson<'_> {
    let policies_differ = comparison.incomparable == Some(Incomparable::Policy);
    ReplacedJson { against: name, policies_differ, comparison: comparison_json(comparison) }
}

/// Returns the start of a `bless` report: the headline, the JSON fields and, if it passed, what was written.
fn outcome(dataset: &str, blessed: &BlessResult, status: &str, headline: String) -> Report {
    let trees = &blessed.roots.trees;
    let report = match blessed.verdict() {
        Ok(Verdict::Pass) => Report::new(Verdict::Pass, status)
            .headline(format!("{headline}: {}, {}", counted(trees.tiles(), "tile"), describe_mode(trees.mode)))
            .text([format!("root {}", blessed.roots.root), written_line(&blessed.written)])
            .text(blessed.swept.map(|swept| format!("deleted {}", counted(swept.files, "unused file"))))
            .warn(blessed.warnings.clone()),
        Ok(verdict) => Report::new(verdict, status).headline(headline),
        Err(refusal) => Report::new(refusal.kind(), status).headline(headline).with_error(&refusal),
    };
    report.with_dataset(dataset).with_archive(&blessed.archive).with(blessed.written).with(BlessJson {
        root: blessed.roots.root,
        format: blessed.roots.format.number(),
        tiles: trees.tiles(),
        mode: trees.mode.name(),
        bucket_zoom: trees.mode.bucket_zoom(),
        swept: blessed.swept,
        comparisons: blessed.replaced.iter().map(replaced_json).collect(),
    })
}

/// Returns the command that repeats a refused rotation with the narrowest scopes that accept the change.
fn rotation_with_scopes(comparison: &Comparison, archive: &Path, suggest: &Suggest) -> String {
    let flags = expect_flags(&comparison.narrowest_scopes) + &allow_flags(comparison);
    let is_broken = !comparison.broken_under_narrowest_scopes.is_empty();
    let condition = if is_broken { "once the style is fixed" } else { "if all of these changes are intended" };
    format!("{}  # {condition}", suggest.rotation(&flags, archive))
}

fn next_commands(blessed: &BlessResult, suggest: &Suggest) -> Vec<String> {
    let archive = &blessed.archive;
    let comparisons = blessed.replaced.iter().map(|old| &old.comparison);
    // A rotation that changes the contract is refused unless it names the dataset.
    let changes_contract = comparisons.clone().flat_map(|comparison| &comparison.contract).any(|field| field.gated);
    let named = suggest.naming_dataset();
    let rotating = if changes_contract { &named } else { suggest };
    match blessed.outcome {
        BlessOutcome::Blessed => {
            suggest.commit(&Trailers::default()).into_iter().chain([suggest.gated("check", archive)]).collect()
        }
        BlessOutcome::Rotated if blessed.swept.is_some() => suggest.commit(&trailers(blessed)).into_iter().collect(),
        BlessOutcome::Rotated => sweep_and_commit(suggest, &trailers(blessed)),
        BlessOutcome::Unchanged | BlessOutcome::Overgrown => Vec::new(),
        BlessOutcome::NeedsRotation => suggest.after_refused_bless(archive, rotating),
        BlessOutcome::Unexpected => comparisons
            .filter(|comparison| !comparison.narrowest_scopes.is_empty())
            .map(|comparison| rotation_with_scopes(comparison, archive, rotating))
            .collect(),
        BlessOutcome::Drifted => vec![format!("{}  # {ACCEPT_ONCE}", rotating.rotation("", archive))],
    }
}

/// Returns a line that says that a baseline contains samples of the data. Users should know this before they commit.
fn samples_line(suggest: &Suggest) -> String {
    format!(
        "the baseline contains samples of your data, such as names and values; to leave a key out, add it to \
         `ignore_attributes` in {} and run `bless --rotate --gc` before you commit",
        suggest.file("policy.toml").display()
    )
}

/// Adds the changes from each baseline that `bless` replaced, or refused to replace.
fn with_replaced(mut report: Report, replaced: &[Replaced]) -> Report {
    for Replaced { name, comparison } in replaced {
        if comparison.incomparable.is_none() {
            report = report.text([format!("against {name}: {}", in_words(&comparison.tiles.totals))]);
        }
        // A merge is compared with both of its parents. The details of both would make the report too long.
        report = if replaced.len() > 1 {
            report.comparison_summary(comparison).tile_lines(&comparison.tiles)
        } else {
            report.comparison(comparison)
        };
    }
    report
}

pub(crate) fn bless(dataset: &str, blessed: &BlessResult, suggest: &Suggest) -> Report {
    let name = blessed.archive.display();
    let (status, headline) = match blessed.outcome {
        BlessOutcome::Blessed => ("blessed", format!("blessed {name} as baseline {dataset}")),
        BlessOutcome::Rotated => ("rotated", format!("rotated baseline {dataset} to {name}")),
        BlessOutcome::Unchanged => ("unchanged", format!("unchanged: baseline {dataset} already matches {name}")),
        BlessOutcome::NeedsRotation => {
            ("refused", format!("refused: baseline {dataset} exists; to replace it with {name}, add --rotate"))
        }
        BlessOutcome::Unexpected => {
            ("refused", format!("refused: the changes from baseline {dataset} to {name} are not as expected"))
        }
        BlessOutcome::Overgrown => {
            ("refused", format!("refused: {name} has grown too much to replace baseline {dataset}"))
        }
        BlessOutcome::Drifted => {
            ("findings", format!("findings: {name} has drifted from baseline {dataset}, which was not updated"))
        }
    };
    let mut report = outcome(dataset, blessed, status, headline);
    if blessed.outcome == BlessOutcome::Blessed {
        report = report.text([samples_line(suggest)]);
    }
    if let Some(drifted) = &blessed.drifted {
        if drifted.verdict() == Verdict::Pass {
            report = report.text(["drift ran, and has no findings".to_owned()]);
        }
        report = report
            .drift_findings(drifted, suggest)
            .with(drift_json(drifted, suggest))
            .warn(drifted.findings.warnings.clone());
    }
    if blessed.outcome != BlessOutcome::Drifted {
        report = with_replaced(report, &blessed.replaced);
    }
    if let Some(first) = blessed.replaced.first() {
        report = report.with(explanation_json(&first.comparison));
    }
    report.next(next_commands(blessed, suggest))
}

/// Returns the report of `upgrade`. If the archive did not pass the check, this is the report of that check.
pub(crate) fn upgrade(dataset: &str, upgraded: &Upgraded, suggest: &Suggest) -> Report {
    let checked = &upgraded.checked;
    match &upgraded.blessed {
        Some(blessed) => {
            let format = blessed.roots.format.number();
            let headline =
                format!("upgraded baseline {dataset} to format {format}, from {}", blessed.archive.display());
            outcome(dataset, blessed, "upgraded", headline).next(sweep_and_commit(suggest, &Trailers::default()))
        }
        None if checked.verdict() == Verdict::Pass => {
            let format = checked.roots.format.number();
            Report::new(Verdict::Pass, "unchanged")
                .headline(format!("unchanged: baseline {dataset} is already in format {format}"))
                .with_dataset(dataset)
                .with_archive(&checked.archive.path)
                .with(JsonFields::Upgrade { format })
                .warn(checked.warnings.clone())
        }
        None if checked.comparison.content_differs() => {
            let with_blessed_archive =
                suggest.gated("upgrade", Path::new(OLD_ARCHIVE)) + "  # with the archive that was blessed";
            let rotation = suggest.rotation("", &checked.archive.path) + "  # or accept the change, which upgrades too";
            check_without_next(dataset, checked).next([with_blessed_archive, rotation]).note(NOT_UPGRADED.into())
        }
        None => super::check(dataset, checked, suggest).note(NOT_UPGRADED.into()),
    }
}

fn still_stale_warning(stale: &OutdatedFile) -> String {
    let advice = if stale.is_unreadable { "fix that file" } else { "only `bless --rotate` fixes that" };
    format!("{}; {advice}", stale_line(stale))
}

pub(crate) fn render_manifest(dataset: &str, rendered: &RenderedManifest, suggest: &Suggest) -> Report {
    let written = &rendered.written;
    let copies = format!("{} written, {} removed", grouped(written.copies_written), grouped(written.copies_removed));
    let next = if written.roots_changed { sweep_and_commit(suggest, &Trailers::default()) } else { Vec::new() };
    let pictures = counted(rendered.pictures, "picture");
    let headline = if written.roots_changed || written.copies_written > 0 || written.copies_removed > 0 {
        format!("baseline {dataset} was updated, and now has {pictures}")
    } else {
        format!("baseline {dataset} has {pictures}, all up to date")
    };
    Report::done()
        .headline(headline)
        .text([written_line(written), format!("readable copies (contract.json and pictures): {copies}")])
        .next(next)
        .warn(rendered.warnings.clone())
        .warn(rendered.stale.iter().map(still_stale_warning))
        .with_dataset(dataset)
        .with(JsonFields::RenderManifest { pictures: rendered.pictures, stale: &rendered.stale })
        .with(written)
}
