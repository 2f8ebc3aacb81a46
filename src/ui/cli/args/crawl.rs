//! The flags that say which tiles of a server are fetched, and how.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::Resettable;
use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::place::tile_at;
use super::typed;
use crate::base::tile::{Address, Bounds, Zooms};
use crate::read::archive::{AbsentStatus, Area, Crawl};

/// These commands read an archive, and get `--bbox` and `--zoom` for a tile server.
const COMMANDS_OF_AN_AREA: [&str; 8] = ["init", "bless", "drift", "upgrade", "digest", "review", "rings", "calibrate"];
/// These have a `--zoom` for `--at` already, which then also serves for the area.
const COMMANDS_WITH_AT: [&str; 3] = ["inspect", "mutate", "zoom-overlay"];
/// These have their own `--bbox` and `--zoom`, which narrow any archive.
const COMMANDS_THAT_NARROW: [&str; 3] = ["check", "verify", "regress"];
/// These fetch one tile, or the area of the dataset.
const COMMANDS_WITHOUT_AN_AREA: [&str; 3] = ["ci", "render", "render-manifest"];
/// Given a tile, these need no other.
const COMMANDS_OF_ONE_TILE: [&str; 5] = ["verify", "regress", "inspect", "render", "rings"];
const HEADING: &str = "For a tile server";
const MAX_CONNECTIONS: u64 = 1024;

fn flag(name: &'static str, value_name: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value_name).help_heading(HEADING)
}

/// Gives the flags to a command, if it is one that takes them.
pub(in crate::ui::cli) fn add_crawl_flags(mut command: clap::Command) -> clap::Command {
    let bbox =
        flag("bbox", "W,S,E,N").value_parser(value_parser!(Bounds)).allow_hyphen_values(true).action(ArgAction::Append);
    let bbox = bbox.help("Fetch the tiles that touch this box; repeatable [default: the dataset's, else TileJSON's]");
    let zoom = flag("zoom", "Z").value_parser(value_parser!(Zooms)).value_delimiter(',').action(ArgAction::Append);
    let zoom = zoom.help("Fetch this zoom, or a range such as 0-8 [default: the dataset's, else TileJSON's]");
    let name = command.get_name();
    if COMMANDS_OF_AN_AREA.contains(&name) {
        command = command.args([bbox, zoom]);
    } else if COMMANDS_WITH_AT.contains(&name) {
        let help = "The zoom of --at, or the zooms to fetch from a tile server";
        command = command.mut_arg("zoom", |zoom| zoom.requires(Resettable::Reset).help(help)).arg(bbox);
    } else if !COMMANDS_THAT_NARROW.contains(&name) && !COMMANDS_WITHOUT_AN_AREA.contains(&name) {
        return command;
    }
    let absent = flag("absent-status", "CODE").value_parser(value_parser!(AbsentStatus));
    let absent = absent.value_delimiter(',').action(ArgAction::Append);
    let connections = flag("connections", "N").value_parser(value_parser!(u64).range(1..=MAX_CONNECTIONS));
    let max_tiles = flag("max-tiles", "N").value_parser(value_parser!(u64));
    command.args([
        absent.hide_short_help(true).help("An HTTP status that means \"no tile\", besides 204 and 404; repeatable"),
        connections.hide_short_help(true).help("How many tiles to ask for at a time [default: 8]"),
        max_tiles.hide_short_help(true).help("Refuse an area with more tiles [default: 100000]"),
    ])
}

/// From the flags of whichever command was typed.
pub(in crate::ui::cli) fn typed_crawl(matches: &ArgMatches) -> Crawl {
    let command = matches.subcommand_name().unwrap_or_default();
    let mut area = Area { boxes: typed(matches, "bbox").copied().collect(), ..Area::default() };
    let at = tile_at(matches);
    area.zooms.extend(typed::<Zooms>(matches, "zoom").filter(|_| at.is_none()));
    if COMMANDS_OF_ONE_TILE.contains(&command) {
        let typed_as_archive =
            typed::<PathBuf>(matches, "archive").flat_map(|word| word.to_string_lossy().parse::<Address>());
        area.tiles = typed(matches, "tile").copied().chain(at).chain(typed_as_archive).collect();
    }
    let has_area = !area.boxes.is_empty() || !area.zooms.is_empty();
    let default = Crawl::default();
    let connections = typed::<u64>(matches, "connections").find_map(|&count| NonZeroUsize::new(count as usize));
    let max_tiles = typed(matches, "max-tiles").copied().next().unwrap_or(default.max_tiles);
    let needs_server = (has_area && !COMMANDS_THAT_NARROW.contains(&command)) || area.boxes.len() > 1;
    let absent_statuses = typed(matches, "absent-status").copied().collect();
    Crawl { area, absent_statuses, connections: connections.unwrap_or(default.connections), max_tiles, needs_server }
}
