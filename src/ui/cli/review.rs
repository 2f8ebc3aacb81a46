//! `tilegate review`.

use std::path::PathBuf;

use super::args::{AgainstArgs, ArchiveArgs, ChosenPolicy, MapStyleArgs, PolicyArgs};
use super::output;
use super::session::Session;
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::support::text::counted;
use crate::examine::regress::Regress;
use crate::ui::report::{JsonFields, Report};
use crate::ui::review::{Maplibre, Review, ReviewServer};

/// Show two archives as maps in a browser
#[derive(clap::Args)]
#[command(after_help = "Example:
  tilegate review new.pmtiles --against old.pmtiles --open
  tilegate review new.pmtiles --against https://example.com/tiles.pmtiles --map-style style.json")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    #[command(flatten)]
    against: AgainstArgs,
    #[command(flatten)]
    map_style: MapStyleArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    /// The port to listen on, at 127.0.0.1 [default: any free port]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Open the page in the default browser
    #[arg(long)]
    open: bool,
    /// Serve MapLibre GL JS from its npm package in this folder [default: the page loads it from a CDN]
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    maplibre: Option<PathBuf>,
}

/// Compares the archives, and prints the result to standard error. The server keeps running even if this fails.
fn compare(review: &Review<'_>) {
    let report = match review.compare() {
        Ok(tiles) => Report::done().note(format!("the comparison found {}", counted(tiles, "differing tile"))),
        Err(error) => Report::failure(&error),
    };
    output::print_asides(&report);
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let ChosenPolicy { policy, source: policy_source } = self.policy.read(session)?;
        let map_style = self.map_style.read(session)?;
        let maplibre = match &self.maplibre {
            Some(folder) => Maplibre::read(folder)?,
            None => Maplibre::default(),
        };
        let Sides { old, new } = &self.against.open_both(session, &self.archive)?;
        let review = Review::new(Regress::new(old, new, &policy, &session.pool), map_style, maplibre)?;
        let server = ReviewServer::bind(self.port.unwrap_or(0))?;
        let url = server.url();
        let not_opened = if self.open { open::that_detached(&url).err() } else { None };
        let report = Report::done()
            .text([format!("{} against {}; policy: {policy_source}", new.path.display(), old.path.display())])
            .text([format!("serving until Ctrl-C at {url}")])
            .warn(old.warnings())
            .warn(new.warnings())
            .warn(not_opened.map(|cause| format!("no browser could be opened: {cause}")))
            .with(JsonFields::Review { url: &url });
        // The server never returns, so the report with its URL is printed here and not by `main`.
        output::show(&session.finish(report), session.global.format, Some("review"));
        std::thread::scope(|scope| {
            scope.spawn(|| compare(&review));
            server.serve(&review)
        })
    }
}
