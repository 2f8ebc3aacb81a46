//! The command line: a file for each command, which takes arguments in and gives a report out.

mod all;
mod args;
mod bless;
mod calibrate;
mod check;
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

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use itertools::Itertools;

use self::args::{ArchiveArgs, ContractArgs, HtmlArgs, typed_crawl};
use self::output::Format;
use self::session::{Global, Session};
use crate::base::support::error::{Error, Result};
use crate::base::support::{interrupt, platform};
use crate::ui::report::Report;

/// Snapshot testing for vector-tile archives
#[derive(Parser)]
#[command(name = "tilegate", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Options of every command")]
    global: Global,
}

macro_rules! commands {
    ($($name:ident: $module:ident),*) => {
        #[derive(Subcommand)]
        enum Command {
            $($name($module::Args),)*
        }

        impl Command {
            fn run(self, session: &Session) -> Result<Report> {
                match self {
                    $(Self::$name(args) => args.run(session),)*
                }
            }
        }
    };
}

commands!(
    Init: init, Bless: bless, Check: check, Drift: drift, Upgrade: upgrade,
    Digest: digest, Diff: diff, Log: log, Store: store,
    Render: render, RenderManifest: render_manifest, Pin: pin, Regress: regress, Review: review,
    Verify: verify, Inspect: inspect, Rings: rings, ZoomOverlay: zoom_overlay,
    Mutate: mutate, Calibrate: calibrate, Completions: completions
);

fn definition() -> clap::Command {
    help::lay_out(Cli::command().mut_subcommands(all::add_flag).mut_subcommands(args::add_crawl_flags))
}

/// A program that asked for JSON gets it even when its arguments are wrong.
fn usage_error(error: &clap::Error) -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let wants_json = words.iter().any(|word| word == "--format=json")
        || words.iter().tuple_windows().any(|(a, b)| a == "--format" && b == "json");
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let text = error.to_string();
    let cause = text.lines().take_while(|line| !line.is_empty()).map(str::trim).join(" ");
    let mut failure = Report::failure(&Error::refused(cause.trim_start_matches("error: ")));
    if let Ok(understood) = definition().ignore_errors(true).try_get_matches() {
        failure = HtmlArgs::save(&understood, HtmlArgs::attach_failure(&understood, failure));
    }
    if wants_json {
        return output::show(&failure, Format::Json, None);
    }
    let _ = error.print();
    ExitCode::from(failure.exit as u8)
}

/// Whatever goes wrong, even a panic, becomes the report.
fn run_once(global: Global, matches: &ArgMatches) -> Report {
    let run = || {
        let command = Command::from_arg_matches(matches).map_err(Error::refused)?;
        let archive = ArchiveArgs::path_in(matches);
        let declared = ContractArgs::declared_in(matches);
        let session = Session::new(global, archive, declared, typed_crawl(matches))?;
        let report = command.run(&session).unwrap_or_else(|error| failure(&session.complete_hints(error), matches));
        Ok(session.finish(report))
    };
    let bug = |_| Err(Error::could_not_run("tilegate has a bug, and reached no verdict"));
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(bug).unwrap_or_else(|error| failure(&error, matches))
}

fn failure(error: &Error, matches: &ArgMatches) -> Report {
    HtmlArgs::attach_failure(matches, Report::failure(error))
}

/// Such as `check` or `store gc`.
fn command_name(matches: &ArgMatches) -> String {
    std::iter::successors(matches.subcommand(), |(_, below)| below.subcommand()).map(|(name, _)| name).join(" ")
}

pub(crate) fn main() -> ExitCode {
    let matches = match definition().try_get_matches() {
        Ok(matches) => matches,
        Err(error) => return usage_error(&error),
    };
    let global = match Global::from_arg_matches(&matches) {
        Ok(global) => global,
        Err(error) => return usage_error(&error),
    };
    // Without a handler an interrupt still leaves a whole baseline; it may only leave a draft for `store gc`.
    let _ = ctrlc::set_handler(interrupt::on_signal);
    platform::survive_file_size_limit();
    let name = command_name(&matches);
    let format = global.format;
    if !all::is_wanted(&matches) {
        return output::show(&HtmlArgs::save(&matches, run_once(global, &matches)), format, Some(&name));
    }
    match all::run(&global, &matches, &name) {
        Ok(reports) => all::show(&reports, format, HtmlArgs::path_in(&matches)),
        Err(error) => output::show(&HtmlArgs::save(&matches, failure(&error, &matches)), format, Some(&name)),
    }
}
