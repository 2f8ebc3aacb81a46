//! `tilegate store`.

use super::session::Session;
use crate::base::support::error::Result;
use crate::base::support::text::size;
use crate::gate::gc::{self, Task};
use crate::snapshot::scan::Cache;
use crate::ui::report::store::{DatasetInventory, StoreAction, inventories};
use crate::ui::report::{self, JsonFields, Report};

/// Clean up, verify or read the baselines' files in store/
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate store gc")]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Delete the objects that no baseline uses (garbage), and trim the cache
    #[command(after_help = "Example:\n  tilegate store gc --check")]
    Gc {
        /// List the garbage, and delete nothing
        #[arg(long)]
        dry_run: bool,
        /// Exit with 3 if there is garbage or if git ignores a part of a baseline; delete nothing
        #[arg(long)]
        check: bool,
    },
    /// Check the hash and the format of every object that a baseline uses
    #[command(after_help = "Example:\n  tilegate store verify")]
    Verify,
    /// Count objects and bytes by kind
    #[command(after_help = "Example:\n  tilegate store stats")]
    Stats,
    /// Print one object
    #[command(after_help = "Example:\n  tilegate store cat 3f2a9c")]
    Cat {
        /// The object's id, or a unique prefix of it
        id: String,
    },
}

impl Args {
    pub fn run(self, session: &Session) -> Result<Report> {
        let datasets = match session.named() {
            Some(_) => vec![session.dataset()?],
            None => session.project.stored_datasets()?,
        };
        if datasets.is_empty() {
            return Err(session.project.no_baseline());
        }
        let action = match self.action {
            Action::Cat { id } => return gc::cat(&datasets, &id).map(report::store::object),
            Action::Gc { check: true, .. } => StoreAction::Checked,
            Action::Gc { dry_run: true, .. } => StoreAction::DryRun,
            Action::Gc { .. } => StoreAction::Swept,
            Action::Verify => StoreAction::Verified,
            Action::Stats => StoreAction::Stats,
        };
        let task = match action {
            StoreAction::Swept => Task::Sweep,
            StoreAction::Verified => Task::Verify,
            StoreAction::Checked | StoreAction::DryRun | StoreAction::Stats => Task::Survey,
        };
        let mut found = Vec::new();
        for (dataset, inventory) in datasets.iter().zip(gc::take_inventories(&datasets, task, &session.pool)) {
            let suggest = session.suggest(dataset);
            found.push(DatasetInventory {
                dataset: dataset.name.clone(),
                inventory: inventory.map_err(|error| suggest.complete_hints(error, None)),
                gc_command: suggest.plain("store gc"),
            });
        }
        let freed = match session.cache() {
            Some(folder) if task == Task::Sweep => Cache::trim(&folder),
            _ => 0,
        };
        let trimmed = (freed > 0).then(|| format!("trimmed {} from the cache", size(freed)));
        Ok(inventories(action, &found, session.limit())
            .text(trimmed)
            .with(JsonFields::StoreCache { cache_bytes_freed: freed }))
    }
}
