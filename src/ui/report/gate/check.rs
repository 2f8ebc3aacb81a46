//! The report of `check`.

use super::stale_line;
use crate::base::support::text::{counted, shell_path};
use crate::base::support::verdict::Verdict;
use crate::base::tile::TileFilter;
use crate::gate::{CheckResult, Fix, Impact};
use crate::ui::report::comparison::{comparison_json, in_area, in_words};
use crate::ui::report::impact::{allow_flags, expect_flags};
use crate::ui::report::sizes::allowing_flag;
use crate::ui::report::{JsonFields, Report, Suggest};

/// Returns whether a file of the baseline is out of date in a way that only `bless --rotate` can fix.
fn needs_rotation(checked: &CheckResult) -> bool {
    checked.stale.iter().any(|stale| stale.fix == Fix::Rotate)
}

/// Returns the `bless --rotate` command that accepts the change. It keeps the user's expectations if the change met
/// them. Otherwise it uses the narrowest scopes that cover the change.
fn accepting_rotation(checked: &CheckResult, suggest: &Suggest) -> String {
    let comparison = &checked.comparison;
    let is_content_accepted = comparison.verdict_on_content() != Verdict::Mismatch;
    let mut breaks_style = !comparison.style_breaks.is_empty();
    let mut flags = match &comparison.expectation {
        // Scopes are checked with the baseline's policy, so a rotation to a new policy cannot have scopes.
        _ if needs_rotation(checked) => String::new(),
        Some(expectation) if expectation.is_met() => expect_flags(&expectation.scopes),
        None if comparison.expects_same_map && is_content_accepted => String::new(),
        _ => {
            breaks_style = !comparison.broken_under_narrowest_scopes.is_empty();
            expect_flags(&comparison.narrowest_scopes)
        }
    };
    if comparison.expects_same_map && is_content_accepted && !needs_rotation(checked) {
        flags += " --expect-same-map";
    }
    let purpose = if flags.is_empty() { "accept the change" } else { "accept just this change" };
    let condition = if breaks_style { ", once the style is fixed" } else { "" };
    flags += &allow_flags(comparison);
    flags += &comparison.growth.as_ref().and_then(allowing_flag).unwrap_or_default();
    format!("{}  # {purpose}{condition}", suggest.rotation(&flags, &checked.archive.path))
}

/// Returns the next commands after a check of one area. They include no rotation, because that accepts the whole map.
fn next_commands_for_area(checked: &CheckResult, area: &TileFilter, suggest: &Suggest) -> Vec<String> {
    let check = suggest.gated("check", &checked.archive.path);
    let mut commands = Vec::new();
    if checked.comparison.content_differs() && checked.features.is_none() {
        let bbox = area.bounds.iter().map(|bounds| format!(" --bbox={bounds}"));
        let flags: String = bbox.chain(area.zooms.iter().map(|zooms| format!(" --zoom {zooms}"))).collect();
        commands
            .push(format!("{check}{flags} --against {}  # see which features changed there", suggest.old_archive()));
    }
    commands.push(format!("{check}  # check the whole map"));
    commands
}

/// Returns the commands that show the change in more detail, and that accept it.
fn next_commands(checked: &CheckResult, suggest: &Suggest) -> Vec<String> {
    let archive = &checked.archive.path;
    let comparison = &checked.comparison;
    if let Some(narrowed) = &comparison.narrowed {
        return next_commands_for_area(checked, &narrowed.area, suggest);
    }
    if let Some(file) = checked.stale.iter().find(|file| file.is_unreadable) {
        return vec![format!("{}  # after you fix {}", suggest.gated("check", archive), shell_path(&file.path))];
    }
    let is_style_edited = comparison.map.as_ref().is_some_and(|map| !map.is_same_style);
    if !comparison.content_differs() && !is_style_edited {
        // The tiles and the style are the same, so only the sizes or the baseline's own files can need an update.
        let growth_flag = comparison.growth.as_ref().and_then(allowing_flag).unwrap_or_default();
        return match checked.verdict() {
            _ if comparison.is_overgrown() => {
                vec![suggest.rotation(&growth_flag, archive) + "  # accept the growth"]
            }
            Verdict::Stale if needs_rotation(checked) => vec![suggest.rotation("", archive)],
            Verdict::Stale => vec![suggest.on("render-manifest", archive)],
            _ => Vec::new(),
        };
    }
    let mut commands = Vec::new();
    if comparison.content_differs() && checked.features.is_none() && checked.verdict() == Verdict::Mismatch {
        let purpose = if comparison.tiles.totals.buckets > 0 {
            "see which tiles in those buckets changed"
        } else {
            "see which features changed"
        };
        let check = suggest.gated("check", archive);
        commands.push(format!("{check} --against {} --html review.html  # {purpose}", suggest.old_archive()));
    }
    commands.push(accepting_rotation(checked, suggest));
    commands
}

pub(crate) fn check(dataset: &str, checked: &CheckResult, suggest: &Suggest) -> Report {
    check_without_next(dataset, checked).next(next_commands(checked, suggest))
}

/// Returns the status, which is the first word of the report, and the rest of the headline.
fn status_and_finding(dataset: &str, checked: &CheckResult) -> (&'static str, String) {
    let comparison = &checked.comparison;
    let archive = checked.archive.name_with_hosts();
    let area = match checked.archive.area() {
        Some(fetched) => format!(" {fetched}"),
        None => in_area(comparison),
    };
    let matches = format!("{archive} matches baseline {dataset} in all {}{area}", counted(checked.tiles, "tile"));
    let differs = format!("{archive} differs from baseline {dataset}{area}");
    let changes = in_words(&comparison.tiles.totals);
    match (checked.verdict(), comparison.content_differs()) {
        (Verdict::Pass, _) if comparison.impact() == Impact::Breaking => {
            ("pass", format!("{matches}, but the style is broken"))
        }
        (Verdict::Pass, _) if comparison.impact() != Impact::None => {
            ("pass", format!("{matches}, but the style draws a different map"))
        }
        (Verdict::Pass, _) => ("pass", matches),
        (Verdict::Expected, _) => ("expected", format!("{differs} only as expected: {changes}")),
        (Verdict::Stale, false) => ("stale", format!("{matches}, but some of the baseline's files are out of date")),
        (Verdict::Stale, true) => {
            ("stale", format!("{differs} only as expected, but some of the baseline's files are out of date"))
        }
        // The remaining verdict is a mismatch. It can have another cause than the content of the tiles.
        (_, false) if comparison.is_overgrown() => {
            ("mismatch", format!("{matches}, but the stored size grew too much"))
        }
        (_, false) if comparison.expectation.is_none() => {
            ("mismatch", format!("{matches}, but the style draws a different map"))
        }
        (_, false) => ("mismatch", format!("{matches}, but a change was expected")),
        (_, true) => ("mismatch", format!("{differs}: {changes}")),
    }
}

/// Returns the report of a check, without the suggested commands at its end.
pub(super) fn check_without_next(dataset: &str, checked: &CheckResult) -> Report {
    let comparison = &checked.comparison;
    let (status, finding) = status_and_finding(dataset, checked);
    let mut report =
        Report::new(checked.verdict(), status).headline(format!("{status}: {finding}")).area_caveats(comparison);
    // A plain pass is only the headline.
    if comparison.verdict() != Verdict::Pass || comparison.impact() != Impact::None || comparison.expects_same_map {
        report = report.comparison(comparison);
    }
    if let Some(features) = &checked.features {
        report = report.feature_changes(&features.regressed);
    }
    report
        .list("out of date", checked.stale.iter().map(stale_line))
        .with(comparison_json(comparison))
        .with_dataset(dataset)
        .with_archive(&checked.archive.path)
        .with(JsonFields::Check {
            tiles: checked.tiles,
            stale: &checked.stale,
            leaves_decoded: checked.leaves_decoded,
            cache_hits: checked.cache_hits,
            other_hosts: checked.archive.other_hosts(),
        })
        .warn(checked.warnings.clone())
}
