//! The flags that say which tiles of a server are fetched, and how.
//!
//! These flags are added to clap's definition here, and not derived from a struct, because `--bbox` and `--zoom` mean
//! different things in different commands. The lists below say what they mean in each.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::Resettable;
use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::place::tile_at;
use super::typed;
use crate::base::tile::{Address, Bounds, Zooms};
use crate::read::archive::{AbsentStatus, Area, Crawl};

/// The commands that get `--bbox` and `--zoom` only to choose the area of a tile server.
const COMMANDS_OF_AN_AREA: [&str; 8] = ["init", "bless", "drift", "upgrade", "digest", "review", "rings", "calibrate"];
/// The commands that already have `--zoom` for `--at`. Without `--at`, that flag chooses the zooms to fetch.
const COMMANDS_WITH_AT: [&str; 3] = ["inspect", "mutate", "zoom-overlay"];
/// The commands that have their own `--bbox` and `--zoom`, which work on any archive.
const COMMANDS_THAT_NARROW: [&str; 3] = ["check", "verify", "regress"];
/// The commands that fetch one tile or the dataset's area, and so need no flags for an area.
const COMMANDS_WITHOUT_AN_AREA: [&str; 3] = ["ci", "render", "render-manifest"];
/// The commands that fetch only one tile if the user names a tile.
const COMMANDS_OF_ONE_TILE: [&str; 5] = ["verify", "regress", "inspect", "render", "rings"];
const HEADING: &str = "For a tile server";
const MAX_CONNECTIONS: u64 = 1024;

/// Starts the definition of a flag that the help shows under [`HEADING`].
fn flag(name: &'static str, value_name: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value_name).help_heading(HEADING)
}

fn bbox_flag() -> Arg {
    flag("bbox", "W,S,E,N")
        .value_parser(value_parser!(Bounds))
        .allow_hyphen_values(true)
        .action(ArgAction::Append)
        .help("Fetch the tiles that touch this box; repeatable [default: from the dataset or the TileJSON]")
}

fn zoom_flag() -> Arg {
    flag("zoom", "Z")
        .value_parser(value_parser!(Zooms))
        .value_delimiter(',')
        .action(ArgAction::Append)
        .help("Fetch this zoom, or a range such as 0-8 [default: from the dataset or the TileJSON]")
}

/// Adds the flags for a tile server to a command if the command can read from one.
pub(in crate::ui::cli) fn add_crawl_flags(mut command: clap::Command) -> clap::Command {
    let name = command.get_name();
    if COMMANDS_OF_AN_AREA.contains(&name) {
        command = command.args([bbox_flag(), zoom_flag()]);
    } else if COMMANDS_WITH_AT.contains(&name) {
        let help = "The zoom of --at, or the zooms to fetch from a tile server";
        command = command.mut_arg("zoom", |zoom| zoom.requires(Resettable::Reset).help(help)).arg(bbox_flag());
    } else if !COMMANDS_THAT_NARROW.contains(&name) && !COMMANDS_WITHOUT_AN_AREA.contains(&name) {
        return command;
    }
    let absent = flag("absent-status", "CODE").value_parser(value_parser!(AbsentStatus));
    let absent = absent.value_delimiter(',').action(ArgAction::Append);
    let connections = flag("connections", "N").value_parser(value_parser!(u64).range(1..=MAX_CONNECTIONS));
    let max_tiles = flag("max-tiles", "N").value_parser(value_parser!(u64));
    command.args([
        absent.hide_short_help(true).help("An HTTP status that means \"no tile\", besides 204 and 404; repeatable"),
        connections.hide_short_help(true).help("How many tiles to request at the same time [default: 8]"),
        max_tiles.hide_short_help(true).help("Refuse to fetch an area with more than N tiles [default: 100000]"),
    ])
}

/// Returns the area that the arguments of `command` choose. It is empty if they choose none.
fn typed_area(matches: &ArgMatches, command: &str) -> Area {
    let mut area = Area { boxes: typed(matches, "bbox").copied().collect(), ..Area::default() };
    let at = tile_at(matches);
    // With `--at`, `--zoom` is the zoom of that one tile, and not a zoom to fetch.
    if at.is_none() {
        area.zooms.extend(typed::<Zooms>(matches, "zoom"));
    }
    if COMMANDS_OF_ONE_TILE.contains(&command) {
        // If the user leaves out the archive, clap reads the tile's address as the archive.
        let typed_as_archive =
            typed::<PathBuf>(matches, "archive").flat_map(|word| word.to_string_lossy().parse::<Address>());
        area.tiles = typed(matches, "tile").copied().chain(at).chain(typed_as_archive).collect();
    }
    area
}

/// Reads the settings for a tile server from the flags of any command.
pub(in crate::ui::cli) fn typed_crawl(matches: &ArgMatches) -> Crawl {
    let command = matches.subcommand_name().unwrap_or_default();
    let area = typed_area(matches, command);
    let has_area = !area.boxes.is_empty() || !area.zooms.is_empty();
    let default = Crawl::default();
    let connections = typed::<u64>(matches, "connections").find_map(|&count| NonZeroUsize::new(count as usize));
    let max_tiles = typed(matches, "max-tiles").copied().next().unwrap_or(default.max_tiles);
    // Only the commands that narrow can apply an area to a file, and even they can apply only one box.
    let needs_server = (has_area && !COMMANDS_THAT_NARROW.contains(&command)) || area.boxes.len() > 1;
    let absent_statuses = typed(matches, "absent-status").copied().collect();
    Crawl { area, absent_statuses, connections: connections.unwrap_or(default.connections), max_tiles, needs_server }
}
