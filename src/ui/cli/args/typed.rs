//! Reads an argument of whichever command was typed, for the code that serves every command.

use clap::ArgMatches;

/// The values of the command's argument `name`; none if it has no such argument.
pub(in crate::ui::cli) fn typed<'a, T>(matches: &'a ArgMatches, name: &str) -> impl Iterator<Item = &'a T> + use<'a, T>
where
    T: Clone + Send + Sync + 'static,
{
    matches.subcommand().and_then(|(_, arguments)| arguments.try_get_many(name).ok()?).into_iter().flatten()
}
