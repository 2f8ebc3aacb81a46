//! The flags that say what a change was meant to be.

use super::MapStyleArgs;
use crate::cli::session::Session;
use crate::gate::Intent;
use crate::map_style::MapStyle;
use crate::support::error::Result;

#[derive(clap::Args)]
pub(in crate::cli) struct IntentArgs {
    /// Allow changes in LAYER, LAYER.KEY or LAYER:geometry, with @ZOOMS if wanted, and nowhere else; repeatable
    #[arg(long, value_name = "SCOPE")]
    expect: Vec<String>,
    #[command(flatten)]
    map_style: MapStyleArgs,
}

/// What an [`Intent`] borrows.
pub(in crate::cli) struct ReadIntent {
    scopes: Vec<String>,
    map_style: Option<MapStyle>,
}

impl IntentArgs {
    pub fn read(&self, session: &Session) -> Result<ReadIntent> {
        Ok(ReadIntent { scopes: self.expect.clone(), map_style: self.map_style.read(session)? })
    }
}

impl ReadIntent {
    pub fn get(&self) -> Intent<'_> {
        Intent { scopes: &self.scopes, map_style: self.map_style.as_ref() }
    }
}
