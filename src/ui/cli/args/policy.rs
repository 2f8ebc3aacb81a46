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
    /// Returns the policy, and where it is from.
    pub fn read(&self, session: &Session) -> Result<(Policy, String)> {
        read_or_default(self.file(session)?)
    }

    /// Reads the policy for a command that gates nothing, where a doubt about the dataset is only a warning.
    pub fn read_if_clear(&self, session: &Session) -> Result<(Policy, String)> {
        match self.file(session) {
            Err(doubt) if session.named().is_none() => {
                session.warn(format!("no policy is applied, since {doubt}; {}", doubt.hints().join("; ")));
                read_or_default(None)
            }
            file => read_or_default(file?),
        }
    }

    /// The file that `--policy` names, or else the dataset's own.
    fn file(&self, session: &Session) -> Result<Option<PathBuf>> {
        match &self.policy {
            Some(file) => Ok(Some(file.clone())),
            None => session.optional_file("policy.toml"),
        }
    }
}

fn read_or_default(file: Option<PathBuf>) -> Result<(Policy, String)> {
    match file {
        Some(path) => Ok((Policy::read(&path)?, path.display().to_string())),
        None => Ok((Policy::default(), "the default".into())),
    }
}
