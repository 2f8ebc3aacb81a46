//! `--policy`, for the commands that hash tiles with no baseline.

use std::path::PathBuf;

use crate::base::support::error::Result;
use crate::snapshot::canon::Policy;
use crate::ui::cli::session::Session;

#[derive(clap::Args)]
pub(in crate::ui::cli) struct PolicyArgs {
    /// The policy [default: the dataset's, else none]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl PolicyArgs {
    /// The policy, and where it is from.
    pub fn read(&self, session: &Session) -> Result<(Policy, String)> {
        session.policy(self.policy.as_deref())
    }

    /// For a command that gates nothing.
    pub fn read_if_clear(&self, session: &Session) -> Result<(Policy, String)> {
        session.policy_if_clear(self.policy.as_deref())
    }
}
