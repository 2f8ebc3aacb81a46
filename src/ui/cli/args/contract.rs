//! `--input` and `--set`, which add the build's inputs and settings to the contract.

use std::path::PathBuf;

use super::typed;
use crate::gate::baseline::Declared;

// A command includes this struct only so that clap accepts the flags. It reads their values from `Session::declared`.
#[derive(clap::Args)]
pub(in crate::ui::cli) struct ContractArgs {
    /// A file that the build read; its size and hash are recorded in the baseline and compared; repeatable
    /// [default: from dataset.toml]
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// A setting of the build; it is recorded in the baseline and compared; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
}

/// Parses `KEY=VALUE`. The value may be empty, and may contain `=`.
fn setting(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.into(), value.into())),
        _ => Err("expected KEY=VALUE"),
    }
}

impl ContractArgs {
    /// Returns the values of the two flags, for any command.
    pub fn declared_in(matches: &clap::ArgMatches) -> Declared {
        Declared {
            inputs: typed(matches, "input").cloned().collect(),
            settings: typed(matches, "set").cloned().collect(),
        }
    }
}
