//! The reports of `diff` and `log`.

use itertools::Itertools;
use serde::Serialize;

use crate::base::support::text::shell;
use crate::base::support::verdict::Verdict;
use crate::base::tile::Address;
use crate::gate::log::{Log, LogFilter, Rotation};
use crate::gate::trailers::Trailers;
use crate::gate::{DiffResult, Impact};
use crate::snapshot::store::ZoomChanges;
use crate::ui::report::comparison::{comparison_json, in_area, in_words};
use crate::ui::report::explanation::{ExplainedJson, explained_json};
use crate::ui::report::impact::{allow_flags, broken_style_lines, expect_flags, other_changes};
use crate::ui::report::limit::left_out;
use crate::ui::report::lines::loss_lines;
use crate::ui::report::suggest::declaring_commit;
use crate::ui::report::{JsonFields, Report, Suggest};

/// Starts the report of `diff` with its verdict and its headline.
fn diff_opening(old: &str, new: Option<&str>, diffed: &DiffResult) -> Report {
    let comparison = &diffed.comparison;
    let sides =
        format!("{} from {old} to {}{}", diffed.dataset, new.unwrap_or("the working tree"), in_area(comparison));
    let verdict = match diffed.verdict() {
        Ok(verdict) => verdict,
        Err(refusal) => {
            return Report::failure(&refusal).headline(format!("no verdict: {sides}: only counts can be compared"));
        }
    };
    let status = match verdict {
        Verdict::Pass => "same",
        Verdict::Expected => "expected",
        _ => "differs",
    };
    let only_style_changed = !comparison.content_differs() && comparison.impact() != Impact::None;
    let style = match comparison.impact() {
        Impact::Breaking if only_style_changed => ", but the style is broken",
        _ if only_style_changed => ", but the style changed",
        _ => "",
    };
    Report::new(verdict, status).headline(format!("{status}: {sides}: {}{style}", in_words(&comparison.tiles.totals)))
}

/// Returns the command that allows a mismatch, if there are scopes that cover it.
fn allowing_command(old: &str, new: Option<&str>, diffed: &DiffResult, suggest: &Suggest) -> Option<String> {
    let comparison = &diffed.comparison;
    let scopes = &comparison.narrowest_scopes;
    if scopes.is_empty() || comparison.verdict_on_content() != Verdict::Mismatch {
        return None;
    }
    if diffed.trailers.is_some() {
        return Some(declaring_commit(&Trailers::of(scopes, false, &[])) + "  # if all of these changes are intended");
    }
    let revisions = [old].into_iter().chain(new).map(shell).join(" ");
    let command = format!("diff {revisions}{}{}", expect_flags(scopes), allow_flags(comparison));
    Some(suggest.plain(&command) + "  # allow just this change")
}

fn declared_line(trailers: &Trailers) -> String {
    let values = trailers.expected().join(", ");
    if values.is_empty() { "the commits declare nothing".to_owned() } else { format!("the commits declare: {values}") }
}

pub(crate) fn diff(old: &str, new: Option<&str>, diffed: &DiffResult, suggest: &Suggest) -> Report {
    let comparison = &diffed.comparison;
    let mut report = diff_opening(old, new, diffed).area_caveats(comparison);
    if comparison.content_differs() {
        report = report.text(diffed.trailers.as_ref().map(declared_line));
    }
    let trailers = diffed.trailers.as_ref().map(|trailers| trailers.expected().collect());
    report
        .comparison(comparison)
        .next(allowing_command(old, new, diffed, suggest))
        .with(comparison_json(comparison))
        .with_dataset(&diffed.dataset)
        .with(JsonFields::Diff { old, new, objects_read: diffed.objects_read, trailers })
        .warn(diffed.warnings.clone())
}

#[derive(Serialize)]
struct MergedJson<'a> {
    commit: &'a str,
    subject: &'a str,
}

#[derive(Serialize)]
struct RotationJson<'a> {
    commit: &'a str,
    date: &'a str,
    subject: &'a str,
    /// If the commit merged a branch, these are the commits of that branch that updated the baseline.
    merged: Vec<MergedJson<'a>>,
    totals: Option<ZoomChanges>,
    impact: Option<Impact>,
    losses: Vec<ExplainedJson<'a>>,
    explanation: Vec<ExplainedJson<'a>>,
    /// The reason why the commit's changes could not be computed.
    unknown: Option<&'a String>,
}

#[derive(Serialize)]
struct LogJson<'a> {
    dataset: &'a str,
    tile: Option<Address>,
    layer: Option<&'a str>,
    rotations: Vec<RotationJson<'a>>,
    commits_left_out: u64,
}

fn rotation_json(Rotation { commit, merged, changes }: &Rotation) -> RotationJson<'_> {
    let known = changes.as_ref().ok();
    let comparison = known.and_then(|changes| changes.comparison.as_deref());
    RotationJson {
        commit: &commit.id,
        date: &commit.date,
        subject: &commit.subject,
        merged: merged.iter().map(|commit| MergedJson { commit: &commit.id, subject: &commit.subject }).collect(),
        totals: known.map(|changes| changes.totals),
        impact: comparison.map(|comparison| comparison.impact()),
        losses: comparison.iter().flat_map(|comparison| &comparison.losses).map(explained_json).collect(),
        explanation: comparison.iter().flat_map(|it| it.explanation.iter().flatten()).map(explained_json).collect(),
        unknown: changes.as_ref().err(),
    }
}

pub(crate) fn log(dataset: &str, filter: LogFilter<'_>, log: &Log) -> Report {
    let LogFilter { tile, layer } = filter;
    let mut report = Report::done();
    // The lines of consecutive commits are collected into one block, until a commit has changes to explain.
    let mut lines = Vec::new();
    for Rotation { commit, merged, changes } in &log.rotations {
        let totals = match changes {
            Ok(changes) => in_words(&changes.totals),
            Err(why) => format!("unknown: {why}"),
        };
        lines.push(format!("{:.10} {} {} ({totals})", commit.id, commit.date, commit.subject));
        lines.extend(merged.iter().map(|commit| format!("  merges {:.10} {}", commit.id, commit.subject)));
        if let Ok(changes) = changes
            && let Some(comparison) = &changes.comparison
            && comparison.impact() != Impact::None
        {
            report = report
                .lines(std::mem::take(&mut lines))
                .impact(comparison)
                .ranked(&format!("what {:.10} lost", commit.id), loss_lines(&comparison.losses))
                .ranked(&format!("what {:.10} broke in the style", commit.id), broken_style_lines(comparison))
                .ranked(&format!("what {:.10} changed", commit.id), other_changes(comparison, &[]));
        }
    }
    let untouched = if log.rotations.is_empty() { tile } else { None };
    let rotations = log.rotations.iter().map(rotation_json).collect();
    report
        .lines(lines)
        .text(untouched.map(|tile| format!("no commit of {dataset} changed tile {tile}")))
        .text(left_out(log.left_out, "older commit"))
        .warn(log.shallow.then(|| "this clone is shallow, so older commits are not listed".to_owned()))
        .warn(log.format_warning.clone())
        .with(LogJson { dataset, tile, layer, rotations, commits_left_out: log.left_out })
}
