//! `--policy`, for the commands that hash tiles with no baseline.

use std::path::PathBuf;

use crate::base::support::error::Result;
use crate::snapshot::canon::Policy;
use crate::ui::cli::session::Session;

/// Where a policy is from, if not from a file.
const DEFAULT_POLICY: &str = "the default";

#[derive(clap::Args)]
pub(in crate::ui::cli) struct PolicyArgs {
    /// The policy [default: the dataset's, else none]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl PolicyArgs {
    /// The policy, and where it is from.
    pub fn read(&self, session: &Session) -> Result<(Policy, String)> {
        let file = match &self.policy {
            Some(file) => Some(file.clone()),
            None => session.optional_file("policy.toml")?,
        };
        match file {
            Some(path) => Ok((Policy::read(&path)?, path.display().to_string())),
            None => Ok((Policy::default(), DEFAULT_POLICY.into())),
        }
    }

    /// Reads the policy for a command that gates nothing, where a doubt about the dataset is only a warning.
    pub fn read_if_clear(&self, session: &Session) -> Result<(Policy, String)> {
        match session.optional_file("policy.toml") {
            Err(doubt) if self.policy.is_none() && session.named().is_none() => {
                session.warn(format!("no policy is applied, since {doubt}; {}", doubt.hints().join("; ")));
                Ok((Policy::default(), DEFAULT_POLICY.into()))
            }
            _ => self.read(session),
        }
    }
}
