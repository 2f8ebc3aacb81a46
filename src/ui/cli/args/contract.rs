//! The flags that add gated fields to a contract.

use std::path::PathBuf;

use super::typed;
use crate::gate::baseline::Declared;

// A command includes these only to accept the flags. It takes their values from `Session::declared`.
#[derive(clap::Args)]
pub(in crate::ui::cli) struct ContractArgs {
    /// Gate on the size and hash of a file that the build read; repeatable [default: dataset.toml's]
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// Gate on a setting of the build; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or("expected KEY=VALUE")
}

impl ContractArgs {
    /// The flags of whichever command was typed.
    pub fn declared_in(matches: &clap::ArgMatches) -> Declared {
        Declared {
            inputs: typed(matches, "input").cloned().collect(),
            settings: typed(matches, "set").cloned().collect(),
        }
    }
}
