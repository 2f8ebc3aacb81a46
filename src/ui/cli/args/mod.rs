//! Groups of arguments that several commands share.
//!
//! A command includes a group, such as [`ArchiveArgs`], with `#[command(flatten)]`, and calls its methods to get the
//! values. Code that runs for every command has no such struct, and reads clap's matches with [`typed`] instead.

mod allow;
mod archive;
mod contract;
mod crawl;
mod html;
mod intent;
mod list;
mod map_style;
pub(super) mod output;
pub(super) mod page_files;
mod place;
mod policy;

pub(super) use allow::{AllowArgs, AllowedParser};
pub(super) use archive::{AgainstArgs, ArchiveArgs};
pub(super) use contract::ContractArgs;
pub(super) use crawl::{add_crawl_flags, typed_crawl};
pub(super) use html::HtmlArgs;
pub(super) use intent::{GrowthArgs, IntentArgs};
pub(super) use list::ListArgs;
pub(super) use map_style::{MapStyleArgs, map_style_path};
pub(super) use place::{AreaArgs, AtArgs, FilterArgs, TileArgs};
pub(super) use policy::{ChosenPolicy, PolicyArgs};

/// Returns the values of the argument `name` in the command that the user typed. The result is empty if that command
/// has no such argument. This is for code that is shared by all commands, and so does not have their `Args`.
pub(super) fn typed<'a, T>(matches: &'a clap::ArgMatches, name: &str) -> impl Iterator<Item = &'a T> + use<'a, T>
where
    T: Clone + Send + Sync + 'static,
{
    matches.subcommand().and_then(|(_, arguments)| arguments.try_get_many(name).ok()?).into_iter().flatten()
}
