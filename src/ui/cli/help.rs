//! Lays out the help. The front page groups the commands by job, and every page ends with the exit codes.

use clap::Command;
use clap::builder::StyledStr;

/// The headings of the front page, each with its commands. Every command must be under exactly one heading.
const JOBS: [(&str, &[&str]); 5] = [
    ("Gate a build", &["init", "bless", "ci", "check", "drift", "verify"]),
    ("See what changed", &["diff", "regress", "review", "inspect", "log"]),
    ("Pictures", &["render", "pin", "render-manifest"]),
    ("Maintenance", &["store", "upgrade", "completions"]),
    ("Debug a generator, or the gates", &["rings", "zoom-overlay", "digest", "mutate", "calibrate"]),
];

const SHORT_EXIT_CODES: &str = "Exit codes: 0 pass, 1 fail, 2 refused, 3 baseline problem, 4 could not run";
const EXIT_CODES: &str = "\
Exit codes:
  0  pass
  1  fail: the content differs, or there are findings
  2  refused: wrong usage, a missing or invalid archive, or different build inputs or settings
  3  baseline problem: it is missing, damaged, out of date, in a merge conflict, or in a newer format
  4  could not run: for example, the disk is full or permission is denied";

/// Adds the exit codes after the example of a command and of its subcommands. `-h` gets the short form of them.
fn lay_out_command(command: Command) -> Command {
    let example = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    command
        .after_help(format!("{example}\n\n{SHORT_EXIT_CODES}"))
        .after_long_help(format!("{example}\n\n{EXIT_CODES}"))
        .mut_subcommands(lay_out_command)
}

/// Builds the template of the front page, because clap can only list commands under one heading.
fn front_page(program: &Command) -> StyledStr {
    let bold = program.get_styles().get_literal();
    let header = program.get_styles().get_header();
    let mut page = String::from("{about}\n\n{usage-heading} {usage}\n\n");
    for (job, names) in JOBS {
        page += &format!("{header}{job}:{header:#}\n");
        for name in names {
            let about = program.find_subcommand(name).and_then(Command::get_about).expect("each name is a command's");
            page += &format!("  {bold}{name:17}{bold:#}{about}\n");
        }
    }
    page += "\nA baseline is a record of a good build. You commit it to git.\n";
    page += "`tilegate COMMAND -h` shows the common flags, and `--help` shows all flags.\n";
    (page + SHORT_EXIT_CODES).into()
}

pub(super) fn lay_out(program: Command) -> Command {
    let page = front_page(&program);
    program.help_template(page).mut_subcommands(lay_out_command)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_command_has_one_job() {
        let program = crate::ui::cli::definition();
        let listed = JOBS.iter().flat_map(|(_, names)| *names).copied().sorted().collect_vec();
        assert_eq!(listed, program.get_subcommands().map(Command::get_name).sorted().collect_vec());
    }
}
