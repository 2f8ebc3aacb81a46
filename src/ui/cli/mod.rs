//! The command line. It is the only module that prints.
//!
//! Each command has a file with an `Args` struct. clap derives the flags and the help from that struct, so its doc
//! comments are text that users read. `args` has the groups of flags that several commands share, and `help` lays out
//! the help pages. A run has four steps:
//!
//! 1. [`main`] parses the arguments. If the user asked for JSON, a usage error is printed as JSON too. If `--html`
//!    names a page from an earlier run, that page is replaced with one that has no verdict.
//! 2. [`run_once`] makes a [`Session`], which contains the global options, the project and the thread pool.
//! 3. The command's `Args::run` calls an operation of `gate` or `examine`, and returns a [`Report`] of its result. An
//!    error or a panic also becomes a report, so every run has an exit code that says what happened.
//! 4. [`HtmlArgs`] writes the page of `--html`, and `output` prints the report in the chosen [`Format`].
//!
//! With `--all`, `all` repeats steps 2 and 3 for each dataset, and prints the reports with a summary. `rings` and
//! `--list-tiles` write their long listings while they run, and `review` prints its report before it starts to serve.
//!
//! To add a command, write its file, and add it to `commands!` below and to `JOBS` in `help`.

mod all;
mod args;
mod bless;
mod calibrate;
mod check;
mod ci;
mod completions;
mod diff;
mod digest;
mod drift;
mod help;
mod init;
mod inspect;
mod log;
mod mutate;
mod output;
mod pin;
mod regress;
mod render;
mod render_manifest;
mod review;
mod rings;
mod session;
mod store;
mod upgrade;
mod verify;
mod zoom_overlay;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use itertools::Itertools;

use self::args::page_files::withdraw_pages;
use self::args::{ArchiveArgs, ContractArgs, HtmlArgs, typed_crawl};
use self::output::Format;
use self::session::{Global, Session};
use crate::base::support::error::{Error, Result};
use crate::base::support::{interrupt, platform};
use crate::read::archive::{display_name, is_url};
use crate::ui::report::Report;

/// Snapshot testing for vector-tile archives
#[derive(Parser)]
#[command(name = "tilegate", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
    #[command(flatten, next_help_heading = "Options of every command")]
    global: Global,
}

/// Defines the `CliCommand` enum, with one variant for the `Args` of each module, and its `run` method.
macro_rules! commands {
    ($($name:ident: $module:ident),*) => {
        #[derive(Subcommand)]
        enum CliCommand {
            $($name($module::Args),)*
        }

        impl CliCommand {
            fn run(self, session: &Session) -> Result<Report> {
                match self {
                    $(Self::$name(args) => args.run(session),)*
                }
            }
        }
    };
}

commands!(
    Init: init, Bless: bless, Ci: ci, Check: check, Drift: drift, Upgrade: upgrade,
    Digest: digest, Diff: diff, Log: log, Store: store,
    Render: render, RenderManifest: render_manifest, Pin: pin, Regress: regress, Review: review,
    Verify: verify, Inspect: inspect, Rings: rings, ZoomOverlay: zoom_overlay,
    Mutate: mutate, Calibrate: calibrate, Completions: completions
);

/// Returns clap's definition of the whole program, including the flags that are not derived from a struct.
fn definition() -> clap::Command {
    help::lay_out(Cli::command().mut_subcommands(all::add_flag).mut_subcommands(args::add_crawl_flags))
}

/// Removes secrets from a usage error. clap quotes the argument that it cannot use, which may be a URL with an API key.
fn without_secrets(mut message: String, words: &[OsString]) -> String {
    for word in words.iter().map(|word| word.to_string_lossy()) {
        let value = match word.strip_prefix("--").and_then(|flag| flag.split_once('=')) {
            Some((_flag, value)) => value,
            None => &word,
        };
        if is_url(Path::new(value)) {
            message = message.replace(value, &display_name(Path::new(value)));
        }
    }
    message
}

/// Returns whether the raw arguments contain `--format json`. It is for arguments that clap could not parse.
fn asks_for_json(words: &[OsString]) -> bool {
    words.iter().any(|word| word == "--format=json")
        || words.iter().tuple_windows().any(|(a, b)| a == "--format" && b == "json")
}

/// Prints a usage error, the help or the version. If the arguments ask for JSON, an error is printed as JSON.
fn usage_error(error: &clap::Error, words: &[OsString]) -> ExitCode {
    // clap returns `--help` and `--version` as errors that go to standard output.
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let text = without_secrets(error.to_string(), words);
    // The first paragraph of clap's message is the cause. The usage and the tips follow it.
    let cause = text.lines().take_while(|line| !line.is_empty()).map(str::trim).join(" ");
    let refusal = Error::refused(cause.trim_start_matches("error: "));
    let warnings = withdraw_pages(words, &refusal);
    let failure = Report::failure(&refusal);
    if asks_for_json(words) {
        return output::show(&failure.warn(warnings), Format::Json, None);
    }
    output::print_asides(&Report::done().warn(warnings));
    // clap's own output has colours and the usage, but it may be printed only if it contains no secret.
    if text == error.to_string() {
        let _ = error.print();
    } else {
        output::print_asides(&failure);
    }
    ExitCode::from(failure.exit as u8)
}

/// Runs the command in a new session. The command's own error becomes a report that keeps the session's warnings, so
/// this fails only if the command cannot be started.
fn run_command(global: Global, matches: &ArgMatches) -> Result<Report> {
    let command = CliCommand::from_arg_matches(matches).map_err(Error::refused)?;
    let archive = ArchiveArgs::path_in(matches);
    let declared = ContractArgs::declared_in(matches);
    let session = Session::new(global, archive, declared, typed_crawl(matches))?;
    let report = match command.run(&session) {
        Ok(report) => report,
        Err(error) => HtmlArgs::failure(matches, &session.complete_hints(error)),
    };
    Ok(session.finish(report))
}

/// Runs the command and returns its report. An error or a panic also becomes a report.
fn run_once(global: Global, matches: &ArgMatches) -> Report {
    let error = match catch_unwind(AssertUnwindSafe(|| run_command(global, matches))) {
        Ok(Ok(report)) => return report,
        Ok(Err(error)) => error,
        Err(_panic) => Error::could_not_run("tilegate has a bug, and reached no verdict"),
    };
    HtmlArgs::failure(matches, &error)
}

/// Returns the full name of the command, such as `check` or `store gc`.
fn command_name(matches: &ArgMatches) -> String {
    std::iter::successors(matches.subcommand(), |(_, below)| below.subcommand()).map(|(name, _)| name).join(" ")
}

/// Runs the program, and returns its exit code.
pub(crate) fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let parsed = definition().try_get_matches().and_then(|matches| Ok((Global::from_arg_matches(&matches)?, matches)));
    let (global, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return usage_error(&error, &words),
    };
    // It is safe to run without the handler. An interrupt then still leaves a complete baseline, and at worst a
    // temporary file that `store gc` deletes.
    let _ = ctrlc::set_handler(interrupt::on_signal);
    platform::survive_file_size_limit();
    // This run may be killed before it writes its pages, so the pages of an earlier run are replaced now. The warnings
    // are ignored, because the same problem is reported when this run writes its own pages.
    withdraw_pages(&words, &Error::could_not_run("the latest run has not written this page"));
    let name = command_name(&matches);
    let format = global.format;
    if format == Format::Junit && name != "verify" {
        let refusal = Error::refused(format!("only `verify` prints JUnit XML, and `{name}` does not"));
        return output::show(&HtmlArgs::save(&matches, HtmlArgs::failure(&matches, &refusal)), Format::Text, None);
    }
    if !all::is_wanted(&matches) {
        return output::show(&HtmlArgs::save(&matches, run_once(global, &matches)), format, Some(&name));
    }
    match all::run(&global, &matches, &name) {
        Ok(reports) => all::show(&reports, format, HtmlArgs::path_in(&matches)),
        Err(error) => output::show(&HtmlArgs::save(&matches, HtmlArgs::failure(&matches, &error)), format, Some(&name)),
    }
}
