//! Everything that is printed: reports, documents and progress.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::archive::Archive;
use crate::report::{Exit, Report};
use crate::store::ObjectName;
use crate::support::disk;
use crate::support::error::Result;
use crate::support::pool::Event;
use crate::support::text::printable;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Markdown,
}

pub(super) fn show(report: &Report, format: Format, command: Option<&str>) -> ExitCode {
    let _ = anstream::stderr().write_all(report.asides().as_bytes());
    let written = match format {
        Format::Text => anstream::stdout().write_all(report.to_text().as_bytes()),
        Format::Json => io::stdout().write_all(report.to_json(command).as_bytes()),
        Format::Markdown => io::stdout().write_all(report.to_markdown().as_bytes()),
    };
    // A reader that has seen enough does not change the verdict. A report lost to a full disk is no pass.
    match written.and_then(|()| io::stdout().flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            let _ = writeln!(io::stderr(), "error: standard output: {cause}");
            ExitCode::from(Exit::CouldNotRun as u8)
        }
        _ => ExitCode::from(report.exit as u8),
    }
}

/// Parses the path of a picture, a page or a listing. A slip must not write one over an archive or a baseline.
pub(super) fn document_path(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    let is_baseline =
        || path.ends_with("roots") || path.file_name().and_then(|name| ObjectName::parse(name.to_str()?)).is_some();
    if path.is_file() && (is_baseline() || Archive::open_with_faults(&path).is_ok()) {
        return Err("that would replace an archive or a part of a baseline".into());
    }
    Ok(path)
}

/// Sends a picture to a file, or else to standard output. `what` says what it is of.
pub(super) fn picture(svg: String, what: String, out: Option<&Path>) -> Result<Report> {
    let Some(path) = out else {
        return Ok(Report::done().with(json!({"svg": svg, "output": null})).note(format!("drew {what}")).raw(svg));
    };
    disk::write_output(path, svg.as_bytes())?;
    Ok(Report::done()
        .text([format!("wrote {}: {what}", path.display())])
        .with(json!({"svg": null, "output": path.to_string_lossy()})))
}

/// Shows a bar on a terminal, once a job has run long enough to wait for.
pub(super) fn watcher() -> impl Fn(Event<'_>) + Send + Sync {
    let start = Instant::now();
    let is_terminal = io::stderr().is_terminal();
    let bar = Mutex::new(None::<ProgressBar>);
    move |event| match event {
        Event::Waiting(folder) => drop(writeln!(
            io::stderr(),
            "waiting for another tilegate to finish with {}",
            printable(&folder.to_string_lossy())
        )),
        Event::Progress { done, total } if is_terminal && start.elapsed() > Duration::from_millis(200) => {
            let mut bar = bar.lock().expect("no holder of the lock panics");
            let style = || {
                ProgressStyle::with_template("{wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left")
                    .expect("the template is valid")
            };
            if done < total {
                bar.get_or_insert_with(|| ProgressBar::new(total).with_style(style())).set_position(done);
            } else if let Some(finished) = bar.take() {
                finished.finish_and_clear();
            }
        }
        Event::Progress { .. } => {}
    }
}
