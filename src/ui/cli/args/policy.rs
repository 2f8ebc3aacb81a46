//! `--policy`, for the commands that hash tiles without a baseline.

use std::path::PathBuf;

use crate::base::support::error::Result;
use crate::snapshot::canon::Policy;
use crate::ui::cli::session::Session;

#[derive(clap::Args)]
pub(in crate::ui::cli) struct PolicyArgs {
    /// The policy file, which says which differences between tiles count [default: the dataset's policy.toml, if any]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

/// The policy that a command uses.
pub(in crate::ui::cli) struct ChosenPolicy {
    pub policy: Policy,
    /// Where the policy came from, in words for the report: the path of its file, or `the default`.
    pub source: String,
}

impl PolicyArgs {
    /// Reads the policy of `--policy` or of the dataset. If neither has one, it returns the default policy.
    pub fn read(&self, session: &Session) -> Result<ChosenPolicy> {
        read_or_default(self.file(session)?)
    }

    /// Reads the policy for a command that gives no verdict. If the dataset cannot be determined, it warns and uses
    /// the default policy.
    pub fn read_if_clear(&self, session: &Session) -> Result<ChosenPolicy> {
        match self.file(session) {
            Err(error) if session.named().is_none() => {
                session.warn(format!("no policy is applied, since {error}; {}", error.hints().join("; ")));
                read_or_default(None)
            }
            file => read_or_default(file?),
        }
    }

    /// Returns the file that `--policy` names, or the dataset's policy file.
    fn file(&self, session: &Session) -> Result<Option<PathBuf>> {
        match &self.policy {
            Some(file) => Ok(Some(file.clone())),
            None => session.optional_file("policy.toml"),
        }
    }
}

fn read_or_default(file: Option<PathBuf>) -> Result<ChosenPolicy> {
    match file {
        Some(path) => Ok(ChosenPolicy { policy: Policy::read(&path)?, source: path.display().to_string() }),
        None => Ok(ChosenPolicy { policy: Policy::default(), source: "the default".into() }),
    }
}
