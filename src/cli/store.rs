//! `tilegate store`.

use serde_json::json;

use super::session::Session;
use crate::gate::gc::{self, Task};
use crate::report::Report;
use crate::report::store::{StoreAction, inventories};
use crate::scan::Cache;
use crate::support::error::Result;
use crate::support::text::size;

/// Tend the objects of every dataset, or of the named one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate store gc")]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Delete the objects that no baseline reaches, and trim the cache
    #[command(after_help = "Example:\n  tilegate store gc --check")]
    Gc {
        /// List the garbage, and delete nothing
        #[arg(long)]
        dry_run: bool,
        /// Exit 3 if there is garbage, and delete nothing
        #[arg(long)]
        check: bool,
    },
    /// Check the hash and the form of every object that a baseline reaches
    #[command(after_help = "Example:\n  tilegate store verify")]
    Verify,
    /// Count objects and bytes by kind
    #[command(after_help = "Example:\n  tilegate store stats")]
    Stats,
    /// Print one object
    #[command(after_help = "Example:\n  tilegate store cat 3f2a9c")]
    Cat {
        /// Its id, or enough of the start of it
        id: String,
    },
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let datasets =
            if session.named().is_some() { vec![session.dataset()?] } else { session.project.stored_datasets()? };
        if datasets.is_empty() {
            return Err(session.project.no_baseline());
        }
        let (task, action) = match self.action {
            Action::Cat { id } => {
                let (name, text) = gc::cat(&datasets, &id)?;
                return Ok(Report::done()
                    .with(json!({"id": name.id, "name": name.to_string(), "kind": name.label.kind(), "text": text}))
                    .raw(text));
            }
            Action::Gc { check: true, .. } => (Task::Survey, StoreAction::Checked),
            Action::Gc { dry_run: true, .. } => (Task::Survey, StoreAction::DryRun),
            Action::Gc { .. } => (Task::Sweep, StoreAction::Swept),
            Action::Verify => (Task::Verify, StoreAction::Verified),
            Action::Stats => (Task::Survey, StoreAction::Stats),
        };
        let found: Vec<_> = datasets
            .iter()
            .map(|dataset| (dataset.name.clone(), gc::take_inventory(dataset, task, &session.pool)))
            .collect();
        let freed = session.cache().filter(|_| task == Task::Sweep).map_or(0, |folder| Cache::trim(&folder));
        let trimmed = (freed > 0).then(|| format!("trimmed {} from the cache", size(freed)));
        Ok(inventories(action, &found, session.limit()).text(trimmed).with(json!({"cache_bytes_freed": freed})))
    }
}
