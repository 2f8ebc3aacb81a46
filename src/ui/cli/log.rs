//! `tilegate log`.

use super::args::AtArgs;
use super::session::Session;
use crate::base::support::error::Result;
use crate::base::tile::Address;
use crate::gate::log::{LogFilter, log};
use crate::ui::report::{self, Report};

/// List the git commits that changed the baseline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate log --tile 7/68/39\n  tilegate log --layer streets")]
pub(super) struct Args {
    /// List only the commits that changed this tile (in mode buckets, its group of tiles)
    #[arg(long, value_name = "Z/X/Y")]
    tile: Option<Address>,
    #[command(flatten)]
    at: AtArgs,
    /// List only the commits that changed this layer, and only their changes to it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["tile", "at"])]
    layer: Option<String>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let dataset = session.dataset()?;
        let filter = LogFilter { tile: self.at.or(self.tile)?, layer: self.layer.as_deref() };
        Ok(report::gate::log(&dataset.name, filter, &log(&dataset, filter, session.limit(), &session.pool)?))
    }
}
