//! `tilegate log`.

use super::args::AtArgs;
use super::session::Session;
use crate::base::support::error::Result;
use crate::base::tile::Address;
use crate::gate::log;
use crate::ui::report::{self, Report};

/// List the baseline's rotations from git history
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate log --tile 7/68/39")]
pub(super) struct Args {
    /// Only the commits that changed this tile, or in buckets mode its bucket
    #[arg(long, value_name = "Z/X/Y")]
    tile: Option<Address>,
    #[command(flatten)]
    at: AtArgs,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let dataset = session.dataset()?;
        let tile = self.at.or(self.tile)?;
        Ok(report::gate::log(&dataset.name, tile, &log::log(&dataset, tile, session.limit(), &session.pool)?))
    }
}
