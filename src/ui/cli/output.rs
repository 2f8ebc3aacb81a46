//! Prints reports, documents and progress.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};

use crate::base::support::disk;
use crate::base::support::error::Result;
use crate::base::support::pool::{Event, locked};
use crate::base::support::text::{inert_line, inert_svg};
use crate::ui::report::{Exit, JsonFields, Report, to_junit};

/// A run that is shorter than this shows no progress bar, which would only flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Markdown,
    // Only `verify` takes this. A doc comment here would change the layout of every help page.
    Junit,
}

/// Prints a report, and returns the exit code of the process.
pub(super) fn show(report: &Report, format: Format, command: Option<&str>) -> ExitCode {
    exit_code(report.exit, print(report, format, command))
}

/// Prints the report's errors, hints, warnings and notes to standard error.
pub(super) fn print_asides(report: &Report) {
    let _ = anstream::stderr().write_all(report.asides().as_bytes());
}

/// Prints a report in one format. `command` is the value of the `command` field in JSON.
pub(super) fn print(report: &Report, format: Format, command: Option<&str>) -> io::Result<()> {
    print_asides(report);
    match format {
        Format::Text => anstream::stdout().write_all(report.to_text().as_bytes())?,
        Format::Json => io::stdout().write_all(report.to_json(command).as_bytes())?,
        Format::Markdown => io::stdout().write_all(report.to_markdown().as_bytes())?,
        Format::Junit => io::stdout().write_all(to_junit([report]).as_bytes())?,
    }
    io::stdout().flush()
}

/// Prints reports with an empty line between them.
pub(super) fn print_in_turn<'a>(reports: impl Iterator<Item = &'a Report>, format: Format) -> io::Result<()> {
    for (index, report) in reports.enumerate() {
        if index > 0 {
            writeln!(io::stdout())?;
        }
        print(report, format, None)?;
    }
    Ok(())
}

/// Returns the report's exit code, or "could not run" if printing failed, for example on a full disk. A closed pipe
/// (as with `| head`) does not change the exit code.
pub(super) fn exit_code(exit: Exit, printed: io::Result<()>) -> ExitCode {
    match printed {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            let _ = writeln!(io::stderr(), "error: standard output: {cause}");
            ExitCode::from(Exit::CouldNotRun as u8)
        }
        _ => ExitCode::from(exit as u8),
    }
}

/// Writes a picture to the file `out`, or returns a report that prints it. `what` describes the picture to the user.
pub(super) fn picture(svg: String, what: String, out: Option<&Path>) -> Result<Report> {
    let Some(path) = out else {
        let report = Report::done().with(JsonFields::Picture { svg: Some(&svg), output: None });
        return Ok(report.note(format!("drew {what}")).raw(inert_svg(&svg)));
    };
    disk::write_output(path, svg.as_bytes())?;
    Ok(Report::done()
        .text([format!("wrote {}: {what}", path.display())])
        .with(JsonFields::Picture { svg: None, output: Some(path.to_string_lossy()) }))
}

/// Returns a handler for the pool's events. On a terminal, it shows a progress bar after [`PROGRESS_DELAY`].
pub(super) fn watcher() -> impl Fn(Event<'_>) + Send + Sync {
    let start = Instant::now();
    let is_terminal = io::stderr().is_terminal();
    let bar = Mutex::new(None::<ProgressBar>);
    move |event| match event {
        Event::Waiting(folder) => {
            let folder = inert_line(&folder.to_string_lossy());
            let _ = writeln!(io::stderr(), "waiting for another tilegate to finish with {folder}");
        }
        Event::Progress { done, total } if is_terminal && start.elapsed() > PROGRESS_DELAY => {
            let mut bar = locked(&bar);
            if done < total {
                bar.get_or_insert_with(|| progress_bar(total)).set_position(done);
            } else if let Some(finished) = bar.take() {
                finished.finish_and_clear();
            }
        }
        Event::Progress { .. } => {}
    }
}

fn progress_bar(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left");
    ProgressBar::new(total).with_style(style.expect("the template is valid"))
}
