//! Reads a tile server. The tiles of an area are fetched once into an unnamed temporary file, and every command works
//! on that file.
//!
//! A URL first becomes a [`Described`], which knows the [`Template`] of the tiles' URLs and has not asked for any tile
//! yet. The template comes from the URL itself, or from the [`TileJson`] that the URL leads to.
//!
//! [`Described::fetch`] works out the [`Area`] from the user's choice and from what the server declares, and refuses an
//! area with too many tiles. It then fetches and indexes every tile of the area. The result is a [`TileServer`], which
//! makes no further request.

mod arcgis;
mod sources;
mod template;
mod tile_json;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use url::Url;

use self::sources::SourceCollector;
use self::template::Template;
pub(super) use self::template::is_template;
use self::tile_json::TileJson;
use super::container::{Container, Fetched, Fetcher};
use super::index::{Index, IndexBuilder};
use super::remote::answer::{Expected, TileBody};
use super::remote::tiles::TileClient;
use super::{
    Area, Blob, BlobFault, Crawl, Entries, Entry, Metadata, StoredMetadata, could_not_run, refusal, tile_file,
};
use crate::base::support::disk::in_temp;
use crate::base::support::error::{Error, Result};
use crate::base::support::platform;
use crate::base::support::pool::{Event, Pool};
use crate::base::support::text::{counted, grouped};
use crate::base::tile::{Address, Ids};
use crate::read::format::TileFormat;

/// The batch size of the index. It is small, so that memory use does not grow with the area.
const ENTRIES_IN_MEMORY: usize = 1 << 15;

/// A tile server whose tiles have all been fetched.
pub(super) struct TileServer {
    name: PathBuf,
    fetched: Fetched,
    /// The metadata from the server's TileJSON, but with the zooms and bounds of the fetched area.
    metadata: Metadata,
    has_tile_json: bool,
    /// The temporary file with the bytes of the tiles. A blob's `at` is its offset in this file.
    blobs: File,
    index: Index,
    bodies: Bodies,
}

/// What the HTTP responses said about the tiles. The bytes of the tiles alone do not show this.
#[derive(Default)]
struct Bodies {
    /// The format of the tiles. It is `None` until the first tile has arrived.
    format: Option<TileFormat>,
    /// Why browsers cannot read a blob as it was sent, by the blob's identity.
    faults: FxHashMap<[u64; 2], BlobFault>,
    /// The id of the first tile that has such a blob, and the blob's identity.
    first_faulty: Option<(u64, [u64; 2])>,
}

impl Bodies {
    /// Records the response for one tile. It fails if the tile has a different format from the earlier ones.
    fn add(&mut self, entry: &Entry, body: TileBody) -> Result<(), String> {
        let format = *self.format.get_or_insert(body.format);
        if body.format != format {
            return Err(format!("it is sent as {}, and other tiles as {format}", body.format));
        }
        if let Some(fault) = body.fault {
            self.faults.insert(entry.blob.identity, fault);
            if self.first_faulty.is_none_or(|(id, _)| entry.first < id) {
                self.first_faulty = Some((entry.first, entry.blob.identity));
            }
        }
        Ok(())
    }
}

/// A server that has not been asked for a tile yet.
pub(super) struct Described {
    name: PathBuf,
    /// The URL that the user gave. For a template, this is the URL of one tile.
    named: Url,
    client: TileClient,
    template: Template,
    tile_json: Option<TileJson>,
}

impl Described {
    /// Describes a server from a URL with placeholders. `name` is the name of the URL in messages.
    pub fn by_template(name: &Path, url: &str) -> Result<Self> {
        let template = Template::parse(url, None, false).map_err(|cause| refusal(name, cause))?;
        let named = template.url(Address::default());
        let client = TileClient::new(name, &named)?;
        Ok(Self { name: name.to_owned(), named, client, template, tile_json: None })
    }

    /// Describes a server from the TileJSON at `url`. Returns `None` if the response is empty or not a JSON object.
    pub fn by_tile_json(name: &Path, url: &str) -> Result<Option<Self>> {
        let named: Url = url.parse().map_err(|cause| refusal(name, format!("not a valid URL: {cause}")))?;
        let client = TileClient::new(name, &named)?;
        let document_url = if arcgis::is_service(&named) { arcgis::document_url(&named) } else { named.clone() };
        let document = client.document(document_url)?;
        let Some(tile_json) = TileJson::parse(name, &document.body) else { return Ok(None) };
        let template = tile_json.template(&document.url).map_err(|cause| refusal(name, cause))?.with_login_of(&named);
        Ok(Some(Self { name: name.to_owned(), named, client, template, tile_json: Some(tile_json) }))
    }

    /// Takes the secrets out of the texts of its TileJSON. `given` is the URL as the user wrote it, with its variables.
    pub fn without_secrets_of(mut self, given: &Path) -> Self {
        if let Some(tile_json) = &mut self.tile_json {
            tile_json.hide_secrets(given);
        }
        self
    }

    /// Returns the area that the server's TileJSON declares.
    pub fn declared_area(&self) -> Option<Area> {
        self.tile_json.as_ref()?.declared_area().ok()
    }

    /// Counts the tiles of an area, and fails if there are more than `max_tiles`. It stops at that limit, because an
    /// area can have too many runs to go through.
    fn count_tiles(&self, area: &Area, max_tiles: u64) -> Result<u64> {
        let mut total = 0;
        for ids in area.runs() {
            total += ids.end - ids.start;
            if total > max_tiles {
                let cause = format!("there are more than {} {area}", counted(max_tiles, "tile"));
                let hint = "choose a smaller area with --bbox and --zoom, or raise --max-tiles";
                return Err(refusal(&self.name, cause).hint(hint));
            }
        }
        Ok(total)
    }

    /// Combines the user's choice with what the server declares, to give the area that will be fetched.
    fn area_to_fetch(&self, crawl: &Crawl) -> Result<Area> {
        let area = tile_json::settle_area(crawl.area.clone(), self.tile_json.as_ref())
            .map_err(|cause| refusal(&self.name, cause))?;
        if area.zooms.is_empty() && area.tiles.is_empty() {
            let refusal = refusal(&self.name, "the server does not say what zooms it has");
            return Err(refusal.hint("give --zoom, such as 0-8, and --bbox"));
        }
        Ok(area)
    }

    /// Returns what is known about the responses in advance. The URL's extension takes priority over the metadata.
    fn expected_responses(&self, metadata: &Metadata, crawl: &Crawl) -> Result<Expected> {
        let in_metadata = metadata.tile_format().map_err(|cause| refusal(&self.name, cause))?;
        let by_extension = tile_file::format_of(self.template.url(Address::default()).path().as_ref());
        Ok(Expected { format: by_extension.or(in_metadata), absent_statuses: crawl.absent_statuses.clone() })
    }

    /// Fetches every tile of the area into a temporary file, and indexes the tiles.
    pub fn fetch(self, crawl: &Crawl, pool: &Pool) -> Result<TileServer> {
        let name = &self.name;
        let area = self.area_to_fetch(crawl)?;
        let total = self.count_tiles(&area, crawl.max_tiles)?;
        let metadata = tile_json::metadata_of(&area, self.tile_json.as_ref());
        let expected = self.expected_responses(&metadata, crawl)?;

        let blobs = in_temp(tempfile::tempfile())?;
        let mut out = BufWriter::with_capacity(1 << 16, &blobs);
        let mut index = IndexBuilder::with_batches_of(ENTRIES_IN_MEMORY);
        let mut size = 0;
        let mut done = 0;
        let mirrors = self.tile_json.as_ref().map(TileJson::mirrors).unwrap_or_default();
        let mut sources = SourceCollector::new(&self.named, mirrors);
        let mut bodies = Bodies::default();
        let template = self.template;
        let requests = area.runs().flatten().map(Address::from_id).map(move |tile| (tile, template.url(tile)));
        for fetched in self.client.tiles(requests, crawl.connections, expected) {
            let (tile, body) = fetched?;
            done += 1;
            pool.tell(Event::Progress { done, total });
            let Some(body) = body else { continue };
            let tile_refusal = |cause: String| refusal(name, format!("tile {tile}: {cause}"));
            let blob = Blob::of(&body.bytes, size).map_err(tile_refusal)?;
            let entry = Entry { first: tile.id(), end: tile.id() + 1, blob };
            in_temp(out.write_all(&body.bytes))?;
            size += body.bytes.len() as u64;
            index.add(Ok(entry))?;
            sources.add(&entry, &body.url);
            bodies.add(&entry, body).map_err(tile_refusal)?;
        }
        // If a background task ended early, the tiles that it did not fetch must not count as missing.
        if done != total {
            let cause = format!("the download stopped after {} of {} tiles", grouped(done), grouped(total));
            return Err(could_not_run(name, cause));
        }
        if size == 0 && area.tiles.is_empty() {
            return Err(no_tile(name, &area, crawl));
        }
        in_temp(out.flush())?;
        drop(out);
        let index = index.finish(|tile| refusal(name, format!("tile {tile} was fetched twice")))?;
        let has_tile_json = self.tile_json.is_some();
        let fetched = Fetched { area, sources: sources.finish() };
        Ok(TileServer { name: self.name, fetched, metadata, has_tile_json, blobs, index, bodies })
    }
}

/// Returns the refusal for an area in which the server has no tile at all. This usually means that the URL is wrong.
fn no_tile(name: &Path, area: &Area, crawl: &Crawl) -> Error {
    let refusal = refusal(name, format!("the server has no tile {area}")).hint("is the URL right, with its extension?");
    match crawl.absent_statuses.first() {
        Some(status) => {
            refusal.hint(format!("status {status} counts as a missing tile, but a wrong key may cause it too"))
        }
        None => refusal,
    }
}

impl Container for TileServer {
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
        Ok(self.bodies.format.unwrap_or(TileFormat::Mvt))
    }

    fn fetched(&self) -> Option<&Fetched> {
        Some(&self.fetched)
    }

    fn blob_fault(&self, blob: &Blob) -> Option<&BlobFault> {
        self.bodies.faults.get(&blob.identity)
    }

    /// Reports the first tile that browsers cannot read as it was sent. If a server only drops a header, its bytes
    /// still match the baseline, and `check` would pass them unread. So this must fail before `check` starts.
    fn damage(&self) -> Option<Error> {
        let (id, identity) = self.bodies.first_faulty?;
        let cause = format!("tile {}: {}", Address::from_id(id), self.bodies.faults[&identity]);
        Some(refusal(&self.name, cause).hint("`tilegate verify` lists every such tile, under the rule `compression`"))
    }
}
