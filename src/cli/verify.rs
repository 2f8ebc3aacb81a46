//! `tilegate verify`.

use super::args::{ArchiveArgs, FilterArgs};
use super::session::Session;
use crate::archive::Archive;
use crate::report;
use crate::report::Report;
use crate::support::error::Error;
use crate::support::error::Result;
use crate::verify::{Rule, Settings, verify};

/// Find defects in an archive itself; needs no baseline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate verify tiles.pmtiles --deny spur --line-layers admin")]
pub(super) struct Args {
    #[command(flatten)]
    archive: ArchiveArgs,
    /// Silence a rule; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<Rule>,
    /// Make a rule's warnings errors; repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',', hide_possible_values = true)]
    deny: Vec<Rule>,
    /// Print ring statistics of the area layers for each zoom
    #[arg(long)]
    geometry_stats: bool,
    /// The layers that the line rules run on [default: boundaries]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    line_layers: Option<Vec<String>>,
    /// The layers in which a crossed ring is an error [default: ocean]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    area_layers: Option<Vec<String>>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        if let Some(rule) = self.allow.iter().find(|rule| self.deny.contains(rule)) {
            return Err(Error::refused(format!("rule {rule} is both allowed and denied")));
        }
        // With several datasets, leaving their settings unused could turn a denied rule into a pass.
        if !session.project.datasets_with("verify.toml")?.is_empty() {
            session.project.choose(session.named())?;
        }
        let file = session.project.optional_file(session.named(), "verify.toml")?;
        let read = file.as_deref().map_or_else(|| Ok(Settings::default()), Settings::read)?;
        let settings = Settings {
            allow: read.allow.into_iter().filter(|rule| !self.deny.contains(rule)).chain(self.allow).collect(),
            deny: read.deny.into_iter().chain(self.deny).collect(),
            line_layers: self.line_layers.unwrap_or(read.line_layers),
            area_layers: self.area_layers.unwrap_or(read.area_layers),
            geometry_stats: self.geometry_stats || read.geometry_stats,
            known: read.known,
        };
        let archive = Archive::open_with_faults(&self.archive.path(session)?)?;
        let filter = self.filter.into_filter()?;
        let verified = verify(&archive, &settings, &filter, &session.pool)?;
        Ok(report::verify::verify(&archive.path, &verified, &filter, session.limit())
            .text(file.map(|path| format!("settings: {}", path.display()))))
    }
}
