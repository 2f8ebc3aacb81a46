//! The flags that say which tiles of a server are fetched, and how.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::Resettable;
use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::place::tile_at;
use super::typed;
use crate::base::tile::{Address, Bounds, Zooms};
use crate::read::archive::{Area, Crawl};

const COMMANDS: [&str; 8] = ["init", "bless", "check", "drift", "verify", "inspect", "regress", "review"];
/// Their `--bbox` and `--zoom` narrow any archive.
const COMMANDS_THAT_NARROW: [&str; 2] = ["verify", "regress"];
/// Given a tile, they need no other.
const COMMANDS_OF_ONE_TILE: [&str; 5] = ["verify", "regress", "inspect", "render", "rings"];
const HEADING: &str = "For a tile server";
const MAX_CONNECTIONS: u64 = 1024;

/// Gives the flags to a command, if it is one that takes them.
pub(in crate::ui::cli) fn add_crawl_flags(command: clap::Command) -> clap::Command {
    let name = command.get_name().to_owned();
    if !COMMANDS.contains(&name.as_str()) {
        return command;
    }
    let flag = |name: &'static str, value_name: &'static str| {
        Arg::new(name).long(name).value_name(value_name).help_heading(HEADING)
    };
    let bbox =
        flag("bbox", "W,S,E,N").value_parser(value_parser!(Bounds)).allow_hyphen_values(true).action(ArgAction::Append);
    let bbox = bbox.help("Fetch the tiles that touch this box; repeatable [default: the dataset's, else TileJSON's]");
    let zoom = flag("zoom", "Z").value_parser(value_parser!(Zooms)).value_delimiter(',').action(ArgAction::Append);
    let zoom = zoom.help("Fetch this zoom, or a range such as 0-8 [default: the dataset's, else TileJSON's]");
    let command = match name.as_str() {
        "inspect" => {
            let help = "The zoom of --at, or the zooms to fetch from a tile server";
            command.mut_arg("zoom", |zoom| zoom.requires(Resettable::Reset).help(help)).arg(bbox)
        }
        name if COMMANDS_THAT_NARROW.contains(&name) => command,
        _ => command.args([bbox, zoom]),
    };
    let connections = flag("connections", "N").value_parser(value_parser!(u64).range(1..=MAX_CONNECTIONS));
    let max_tiles = flag("max-tiles", "N").value_parser(value_parser!(u64));
    command.args([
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
    let needs_server = has_area && !COMMANDS_THAT_NARROW.contains(&command);
    Crawl { area, connections: connections.unwrap_or(default.connections), max_tiles, needs_server }
}
