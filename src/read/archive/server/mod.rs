//! A tile server. The tiles of an area are fetched once, into a file with no name, and every command works on that
//! file.
//!
//! A URL first becomes a [`Described`], which knows the [`Template`] of the tiles' URLs and has not asked for any tile
//! yet. The template comes from the URL itself, or from the [`TileJson`] that the URL leads to.
//!
//! [`Described::fetch`] settles the [`Area`] from the user's choice and from what the server declares, and refuses an
//! area with too many tiles. It then fetches and indexes every tile of the area. The result is a [`Server`], which
//! makes no further request.

mod template;
mod tile_json;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use url::Url;

use self::template::Template;
pub(super) use self::template::is_template;
use self::tile_json::TileJson;
use super::container::{Container, Fetcher};
use super::index::{Index, IndexBuilder};
use super::remote::tiles::{TileBody, TileClient};
use super::{
    Area, Blob, Crawl, Entries, Entry, Metadata, StoredMetadata, could_not_run, display_name, refusal, tile_file,
};
use crate::base::support::disk::in_temp;
use crate::base::support::error::{Error, Result};
use crate::base::support::platform;
use crate::base::support::pool::{Event, Pool};
use crate::base::support::text::{counted, grouped};
use crate::base::tile::{Address, Ids};
use crate::read::format::TileFormat;

/// Few, so that memory does not grow with the area.
const ENTRIES_IN_MEMORY: usize = 1 << 15;

pub(super) struct Server {
    area: Area,
    /// Those of its TileJSON, but with the zooms and bounds of the area.
    metadata: Metadata,
    has_tile_json: bool,
    tile_format: TileFormat,
    blobs: File,
    index: Index,
    warnings: Vec<Error>,
}

/// A server that has not been asked for a tile yet.
pub(super) struct Described {
    name: PathBuf,
    client: TileClient,
    template: Template,
    tile_json: Option<TileJson>,
    warnings: Vec<Error>,
}

impl Described {
    pub fn by_template(url: &Path) -> Result<Self> {
        let name = PathBuf::from(display_name(url));
        let template = Template::parse(&url.to_string_lossy(), None, false).map_err(|cause| refusal(&name, cause))?;
        let client = TileClient::new(&name, &template.url(Address::default()))?;
        Ok(Self { name, client, template, tile_json: None, warnings: Vec::new() })
    }

    /// `None` if what is there is no JSON object.
    pub fn by_tile_json(url: &Path) -> Result<Option<Self>> {
        let name = PathBuf::from(display_name(url));
        let url: Url =
            url.to_string_lossy().parse().map_err(|cause| refusal(&name, format!("not a valid URL: {cause}")))?;
        let client = TileClient::new(&name, &url)?;
        let document = client.document(url.clone())?;
        let Some(tile_json) = TileJson::parse(&name, &document.body) else { return Ok(None) };
        let template = tile_json.template(&document.url).map_err(|cause| refusal(&name, cause))?;
        // The TileJSON of a staging server may well name production.
        let tiles_origin = template.url(Address::default()).origin();
        let elsewhere = || refusal(&name, format!("its tiles are fetched from {}", tiles_origin.ascii_serialization()));
        let warnings = (tiles_origin != url.origin()).then(elsewhere).into_iter().collect();
        Ok(Some(Self { name, client, template, tile_json: Some(tile_json), warnings }))
    }

    /// What its TileJSON says that it has.
    pub fn declared_area(&self) -> Option<Area> {
        tile_json::settle_area(Area::default(), self.tile_json.as_ref()).ok()
    }

    /// It stops at the limit, since an area can have more runs than could ever be counted.
    fn count_tiles(&self, area: &Area, max_tiles: u64) -> Result<u64> {
        let add_run = |sum: u64, ids: Ids| Some(sum + (ids.end - ids.start)).filter(|&sum| sum <= max_tiles);
        area.runs().try_fold(0, add_run).ok_or_else(|| {
            refusal(&self.name, format!("there are more than {} {area}", counted(max_tiles, "tile")))
                .hint("choose less with --bbox and --zoom, or raise --max-tiles")
        })
    }

    pub fn fetch(self, crawl: &Crawl, pool: &Pool) -> Result<Server> {
        let name = &self.name;
        let area =
            tile_json::settle_area(crawl.area.clone(), self.tile_json.as_ref()).map_err(|cause| refusal(name, cause));
        let area = area.map_err(|error| error.hint("give --zoom, such as 0-8, and --bbox"))?;
        let total = self.count_tiles(&area, crawl.max_tiles)?;
        let metadata = tile_json::metadata_of(&area, self.tile_json.as_ref());
        let in_metadata = metadata.tile_format().map_err(|cause| refusal(name, cause))?;
        let by_extension = tile_file::format_of(self.template.url(Address::default()).path().as_ref());
        let tile_format = by_extension.or(in_metadata).unwrap_or(TileFormat::Mvt);

        let blobs = in_temp(tempfile::tempfile())?;
        let mut out = BufWriter::with_capacity(1 << 16, &blobs);
        let mut index = IndexBuilder::with_batches_of(ENTRIES_IN_MEMORY);
        let mut size = 0;
        let mut done = 0;
        let mut first_undeclared: Option<Address> = None;
        let template = self.template;
        let requests = area.runs().flatten().map(Address::from_id).map(move |tile| (tile, template.url(tile)));
        for fetched in self.client.tiles(requests, crawl.connections, tile_format) {
            let (tile, body) = fetched?;
            done += 1;
            pool.tell(Event::Progress { done, total });
            let Some(TileBody { bytes, has_undeclared_compression }) = body else { continue };
            if has_undeclared_compression && first_undeclared.is_none_or(|first| tile.id() < first.id()) {
                first_undeclared = Some(tile);
            }
            let blob = Blob::of(&bytes, size).map_err(|cause| refusal(name, format!("tile {tile}: {cause}")))?;
            in_temp(out.write_all(&bytes))?;
            index.add(Ok(Entry { first: tile.id(), end: tile.id() + 1, blob }))?;
            size += bytes.len() as u64;
        }
        if done != total {
            let cause = format!("only {} of {} tiles were asked for", grouped(done), grouped(total));
            return Err(could_not_run(name, cause));
        }
        if size == 0 && area.tiles.is_empty() {
            let refusal = refusal(name, format!("the server has no tile {area}"));
            return Err(refusal.hint("is the URL right, with its extension?"));
        }
        in_temp(out.flush())?;
        drop(out);
        let index = index.finish(|tile| refusal(name, format!("tile {tile} was fetched twice")))?;
        let mut warnings = self.warnings;
        if let Some(tile) = first_undeclared {
            let cause = "has a compression that no Content-Encoding declares; browsers cannot read it";
            warnings.push(refusal(name, format!("tile {tile} {cause}")));
        }
        Ok(Server { area, metadata, has_tile_json: self.tile_json.is_some(), tile_format, blobs, index, warnings })
    }
}

impl Container for Server {
    fn name(&self) -> &'static str {
        "server"
    }

    fn metadata(&self) -> Result<StoredMetadata> {
        Ok(StoredMetadata { metadata: self.metadata.clone(), is_absent: !self.has_tile_json, faults: Vec::new() })
    }

    fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        self.index.entries_within(within)
    }

    fn fetch<'r>(&'r self, blob: &Blob, fetcher: &'r mut Fetcher) -> Result<&'r [u8]> {
        fetcher.bytes.resize(blob.size as usize, 0);
        in_temp(platform::read_exact_at(&self.blobs, &mut fetcher.bytes, blob.at))?;
        Ok(&fetcher.bytes)
    }

    fn tile_format(&self, _: &dyn Fn() -> Result<Option<TileFormat>>) -> Result<TileFormat> {
        Ok(self.tile_format)
    }

    fn area(&self) -> Option<&Area> {
        Some(&self.area)
    }

    fn warnings(&self) -> Vec<Error> {
        self.warnings.clone()
    }
}
