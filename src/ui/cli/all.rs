//! `--all`: runs a command once for each dataset, as `--dataset` would.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches};

use super::args::{HtmlArgs, typed};
use super::output::{self, Format};
use super::session::Global;
use crate::base::support::disk;
use crate::base::support::error::{Error, Result};
use crate::gate::baseline::Project;
use crate::ui::report::datasets::{AllDatasets, DatasetReport};
use crate::ui::report::{Report, to_junit};

/// The commands that take `--all`.
const COMMANDS: [&str; 4] = ["check", "diff", "drift", "verify"];
/// The arguments that name an archive. An archive belongs to one dataset, so `--all` refuses them.
const ARCHIVE_ARGUMENTS: [&str; 2] = ["archive", "file"];
/// The positional arguments of `diff`. A revision may contain different datasets than the working tree.
const DIFF_SIDES: [&str; 2] = ["old", "new"];

/// Adds `--all` to a command if the command supports it.
pub(super) fn add_flag(command: clap::Command) -> clap::Command {
    if !COMMANDS.contains(&command.get_name()) {
        return command;
    }
    let help = "Run on every dataset, and exit with the highest exit code";
    // A list of tiles does not say which dataset each tile is from, so `--all` conflicts with `--list-tiles`.
    let list_flag = command.get_arguments().map(Arg::get_id).find(|id| *id == "list_tiles").cloned();
    command.arg(Arg::new("all").long("all").action(ArgAction::SetTrue).conflicts_with_all(list_flag).help(help))
}

pub(super) fn is_wanted(matches: &ArgMatches) -> bool {
    typed::<bool>(matches, "all").any(|&all| all)
}

/// Returns the names of all datasets that the command should run on. For `diff`, these are the datasets of either side.
fn dataset_names(global: &Global, matches: &ArgMatches) -> Result<BTreeSet<String>> {
    let names_archive = ARCHIVE_ARGUMENTS.iter().any(|name| typed::<PathBuf>(matches, name).next().is_some());
    if global.dataset.is_some() || names_archive {
        return Err(Error::refused("--all takes neither --dataset nor an archive")
            .hint("each dataset's dataset.toml names its archive"));
    }
    let project = Project::locate(global.root.as_deref())?;
    let sides: Vec<&String> = DIFF_SIDES.iter().flat_map(|name| typed(matches, name)).collect();
    let mut names = BTreeSet::new();
    for side in &sides {
        let folder = disk::real_path(Path::new(side));
        if folder.is_dir() && folder.parent().is_some_and(|parent| parent.ends_with("corpus")) {
            return Err(Error::refused(format!("{side} is one dataset, but `diff --all` compares git revisions")));
        }
        let unknown = |cause| Error::refused(format!("{side} is not a git revision ({cause})"));
        names.extend(project.dataset_names_at(side).map_err(unknown)?);
    }
    let reads_working_tree = sides.len() < DIFF_SIDES.len();
    if reads_working_tree {
        names.extend(project.dataset_names_here()?);
    }
    if names.is_empty() { Err(project.no_baseline()) } else { Ok(names) }
}

/// Runs the command on each dataset, and writes the combined page if the user gave `--html`. An error in one dataset
/// becomes that dataset's report, and does not stop the others.
pub(super) fn run(global: &Global, matches: &ArgMatches, command: &str) -> Result<AllDatasets> {
    let mut reports = Vec::new();
    for dataset in dataset_names(global, matches)? {
        let report = super::run_once(Global { dataset: Some(dataset.clone()), ..global.clone() }, matches);
        reports.push(DatasetReport { report: report.with_dataset(&dataset), dataset });
    }
    let mut all = AllDatasets { command: command.to_owned(), reports };
    if let Some(path) = HtmlArgs::path_in(matches) {
        disk::write_output(path, all.take_html().as_bytes())?;
    }
    Ok(all)
}

/// Prints the headline, and then the datasets that failed or changed. The summary and the other datasets are folded.
fn print_markdown(all: &AllDatasets, titles: &[Report], summary: &Report) -> io::Result<()> {
    let [headline, fold_start, fold_end] = all.markdown_frame();
    let mut parts = vec![&headline];
    let mut folded = vec![&fold_start, summary];
    for (title, each) in titles.iter().zip(&all.reports) {
        if each.is_quiet() {
            folded.extend([title, &each.report]);
        } else {
            parts.extend([title, &each.report]);
        }
    }
    parts.extend(folded);
    parts.push(&fold_end);
    output::print_in_turn(parts.into_iter(), Format::Markdown)
}

/// Prints all reports. The headline comes last in text, because people read the last lines of a terminal first. It
/// comes first in Markdown, because they read a pull request's summary from the top.
pub(super) fn show(all: &AllDatasets, format: Format, html: Option<&Path>) -> ExitCode {
    let mut summary = all.summary();
    if let Some(path) = html {
        summary = summary.note(format!("wrote {}", path.display()));
    }
    let titles: Vec<Report> = all.reports.iter().map(DatasetReport::title).collect();
    let parts = titles.iter().zip(&all.reports).flat_map(|(title, each)| [title, &each.report]);
    let written = match format {
        Format::Text => output::print_in_turn(parts.chain([&summary]), format),
        Format::Markdown => print_markdown(all, &titles, &summary),
        Format::Junit => {
            all.reports.iter().for_each(|each| output::print_asides(&each.report));
            io::stdout().write_all(to_junit(all.reports.iter().map(|each| &each.report)).as_bytes())
        }
        Format::Json => {
            all.reports.iter().for_each(|each| output::print_asides(&each.report));
            output::print(&summary, format, Some(&all.command))
        }
    };
    output::exit_code(summary.exit, written)
}
