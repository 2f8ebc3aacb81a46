//! How the help is laid out: commands by job, and under `-h` only the flags that most people use.

use clap::builder::StyledStr;
use clap::{Arg, Command};

const JOBS: [(&str, &[&str]); 5] = [
    ("Gate a build", &["init", "bless", "check", "drift", "verify"]),
    ("See what changed", &["diff", "regress", "review", "inspect", "log"]),
    ("Pictures", &["render", "pin", "render-manifest"]),
    ("Upkeep", &["store", "upgrade", "completions"]),
    ("Debug a generator, or the gates", &["rings", "zoom-overlay", "digest", "mutate", "calibrate"]),
];

const NAMING_HEADING: &str = "Other ways to name an archive";
const NAMING_FLAGS: [&str; 6] = ["file", "variant", "commit", "archive-dir", "against-commit", "against-variant"];
const RARE_FLAGS: [&str; 16] = [
    "area-layers",
    "bucket-zoom",
    "connections",
    "decode-all",
    "geometry-stats",
    "limit",
    "line-layers",
    "map-source",
    "maplibre",
    "max-examples",
    "max-tiles",
    "no-cache",
    "overlay-max",
    "root",
    "style",
    "threads",
];

const SHORT_EXIT_CODES: &str = "Exit codes: 0 pass, 1 fail, 2 refusal, 3 baseline trouble, 4 could not run";
const EXIT_CODES: &str = "\
Exit codes:
  0  pass
  1  the verdict: content differs, or there are findings
  2  refusal: bad usage, a missing or invalid archive, a differing contract
  3  baseline trouble: missing, damaged, conflicted, of a newer format, or stale
  4  could not run: a full disk, no permission";

fn lay_out_flag(flag: Arg) -> Arg {
    match flag.get_long() {
        Some(name) if NAMING_FLAGS.contains(&name) => flag.hide_short_help(true).help_heading(NAMING_HEADING),
        Some(name) if RARE_FLAGS.contains(&name) => flag.hide_short_help(true),
        _ => flag,
    }
}

fn lay_out_command(command: Command) -> Command {
    let example = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    command
        .after_help(format!("{example}\n\n{SHORT_EXIT_CODES}"))
        .after_long_help(format!("{example}\n\n{EXIT_CODES}"))
        .mut_args(lay_out_flag)
        .mut_subcommands(lay_out_command)
}

/// clap itself can only list commands under one heading.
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
    page += "\n`tilegate COMMAND -h` gives its usual flags, and `--help` all of them.\n";
    (page + SHORT_EXIT_CODES).into()
}

pub(super) fn lay_out(program: Command) -> Command {
    let page = front_page(&program);
    program.help_template(page).mut_args(lay_out_flag).mut_subcommands(lay_out_command)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_command_has_one_job_and_every_rare_flag_exists() {
        let program = crate::ui::cli::definition();
        let listed = JOBS.iter().flat_map(|(_, names)| *names).copied().sorted().collect_vec();
        assert_eq!(listed, program.get_subcommands().map(Command::get_name).sorted().collect_vec());
        let commands = program.get_subcommands().chain([&program]);
        let flags = commands.flat_map(Command::get_arguments).filter_map(Arg::get_long).collect_vec();
        assert_eq!(NAMING_FLAGS.iter().chain(&RARE_FLAGS).find(|name| !flags.contains(name)), None);
    }
}
