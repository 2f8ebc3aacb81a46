//! `--list-tiles`: prints each differing tile on a line, in place of the report.

use std::io::{self, BufWriter, Stdout, Write};

use crate::base::support::error::{Error, Result};
use crate::base::support::text::counted;
use crate::base::tile::{Address, AddressTemplate, Ids};
use crate::gate::Listed;
use crate::snapshot::store::TileChange;
use crate::ui::cli::output::Format;
use crate::ui::cli::session::Session;
use crate::ui::report::Report;

#[derive(clap::Args)]
pub(in crate::ui::cli) struct ListArgs {
    /// Print only the tiles that differ, one per line, as {z}/{x}/{y} or in a template such as a URL
    #[arg(long, value_name = "TEMPLATE", value_parser = template, conflicts_with = "html")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "{z}/{x}/{y}")]
    list_tiles: Option<AddressTemplate>,
}

fn template(text: &str) -> Result<AddressTemplate, String> {
    let template = AddressTemplate::new(text);
    match template.lacking() {
        _ if text.contains(char::is_control) => Err("it must be one line, with no control character".into()),
        Some(placeholder) => Err(format!("it needs {placeholder}")),
        None => Ok(template),
    }
}

impl ListArgs {
    /// Starts the list, or returns `None` if the user did not give `--list-tiles`.
    pub fn start(&self, session: &Session) -> Result<Option<TileList>> {
        let Some(template) = self.list_tiles.clone() else { return Ok(None) };
        if session.global.format != Format::Text {
            return Err(Error::refused("--list-tiles prints plain lines, and takes no --format"));
        }
        Ok(Some(TileList { template, out: Ok(BufWriter::with_capacity(1 << 16, io::stdout())), buckets: 0 }))
    }
}

/// Prints tiles while the comparison finds them, so that a list of any length needs no memory.
pub(in crate::ui::cli) struct TileList {
    template: AddressTemplate,
    /// The output, or the first write error. After an error the comparison continues, so that it reaches a verdict.
    out: io::Result<BufWriter<Stdout>>,
    /// The number of differing buckets (groups of tiles that have only one hash) that were listed.
    buckets: u64,
}

impl TileList {
    pub fn add_change(&mut self, change: TileChange) {
        self.buckets += u64::from(change.bucket.is_some());
        self.add_run(change.ids);
    }

    /// Prints a line for each tile id in the range.
    pub fn add_run(&mut self, mut ids: Ids) {
        let Ok(out) = &mut self.out else { return };
        let mut line = String::new();
        let written = ids.try_for_each(|id| {
            line.clear();
            self.template.fill_into(Address::from_id(id), &mut line);
            line.push('\n');
            out.write_all(line.as_bytes())
        });
        if let Err(cause) = written {
            self.out = Err(cause);
        }
    }

    /// Flushes the list, and returns a report that has the verdict and prints only warnings.
    pub fn finish(self, listed: Listed) -> Result<Report> {
        if let Err(cause) = self.out.and_then(|mut out| out.flush())
            && cause.kind() != io::ErrorKind::BrokenPipe
        {
            return Err(Error::could_not_run(format!("standard output: {cause}")));
        }
        let mut report = Report::new(listed.verdict, "listed").warn(listed.warnings);
        if self.buckets > 0 {
            let buckets = counted(self.buckets, "bucket");
            report = report.warn([format!(
                "every address in {buckets} is listed, since the baseline has only one hash for each bucket of tiles"
            )]);
        }
        Ok(report)
    }
}
