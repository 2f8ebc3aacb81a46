//! `tilegate completions`.

use super::session::Session;
use crate::base::support::error::Result;
use crate::base::support::text::lossy;
use crate::ui::report::{JsonFields, Report};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tilegate completions bash > ~/.local/share/bash-completion/completions/tilegate")]
pub(super) struct Args {
    /// The shell to print the script for
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self, _: &Session) -> Result<Report> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::definition(), "tilegate", &mut script);
        let script = lossy(&script);
        Ok(Report::done().with(JsonFields::Completions { script: &script }).raw(script))
    }
}
