//! Opens an archive. The container is detected from the first bytes, and the tile format from what it declares.

use std::path::Path;
use std::sync::OnceLock;

use super::container::Container;
use super::folder::Folder;
use super::local::LocalFile;
use super::location::name_of_mistyped_url;
use super::mbtiles::{self, Mbtiles};
use super::pmtiles::{self, Pmtiles};
#[cfg(feature = "remote")]
use super::server::{Described, is_template};
use super::source::ByteSource;
use super::tile_file::{self, SingleTile};
#[cfg(feature = "remote")]
use super::with_variables_filled;
use super::{Archive, Area, Crawl, display_name, is_folder_template, is_url, refusal};
use crate::base::support::error::{At, ErrorKind, Result};
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::read::format::TileFormat;

impl Archive {
    /// Opens a tileset that is not a tile server.
    pub fn open(path: &Path) -> Result<Self> {
        Self::crawl(path, &Crawl::default(), &Pool::new(None))?.whole()
    }

    /// Returns the archive, but refuses a single tile and a tileset that is known to be damaged.
    pub fn whole(self) -> Result<Self> {
        if self.single_tile().is_some() {
            let refusal = self.refusal("a single tile is not an archive");
            return Err(refusal.hint("`verify`, `inspect` and `render` read single tiles"));
        }
        self.container.damage().map_or(Ok(self), Err)
    }

    /// Opens a tileset or a single tile, even if it is damaged. `crawl` says what to fetch from a tile server.
    pub fn crawl(path: &Path, crawl: &Crawl, pool: &Pool) -> Result<Self> {
        let mut archive = Self {
            path: display_name(path).into(),
            container: if is_url(path) { open_url(path, crawl, pool)? } else { open_path(path, pool)? },
            tile_format: TileFormat::Mvt,
            metadata: OnceLock::new(),
            narrowed_to: None,
        };
        if crawl.needs_server && archive.area().is_none() {
            let cause = "this is not a tile server, and here --bbox and --zoom only choose what to fetch from a server";
            let hint = "`check`, `diff`, `regress` and `verify` can be limited to one box on any archive";
            return Err(archive.refusal(cause).hint(hint));
        }
        archive.tile_format = archive.container.tile_format(&|| archive.format_in_metadata())?;
        archive.tile_format.ensure_supported().map_err(|cause| archive.refusal(cause))?;
        Ok(archive)
    }

    /// Opens two tilesets to compare. Two servers are fetched over the same area. If only one side is a server, the
    /// other side is limited to that server's area.
    pub fn crawl_both(paths: Sides<&Path>, crawl: &Crawl, pool: &Pool) -> Result<Sides<Self>> {
        let mut crawl = crawl.clone();
        if crawl.area.depends_on_server() {
            // Both sides are fetched over everything that either server declares, so tiles on only one side are seen.
            let declared = paths.map(|path| declared_area(path).unwrap_or_default());
            let of_both = declared.old.union(&declared.new);
            crawl.area = crawl.area.or(of_both.clone()).following(&of_both);
        }
        let mut old = Self::crawl(paths.old, &crawl, pool)?.whole()?;
        let mut new = Self::crawl(paths.new, &crawl, pool)?.whole()?;
        if !is_plainly_one_server(paths) {
            new.require_other_tiles_than(&old)?;
        }
        match (old.area(), new.area()) {
            (None, Some(served)) => old.narrowed_to = Some(crawl.area.or(served.clone()).runs().collect()),
            (Some(served), None) => new.narrowed_to = Some(crawl.area.or(served.clone()).runs().collect()),
            _ => {}
        }
        Ok(Sides { old, new })
    }

    /// Refuses two servers whose tiles came from the same URLs, since their comparison could only pass.
    fn require_other_tiles_than(&self, old: &Self) -> Result<()> {
        let (Some(own), Some(other)) = (self.container.fetched(), old.container.fetched()) else { return Ok(()) };
        if !own.sources.are_the_same_as(&other.sources) {
            return Ok(());
        }
        let host = self.other_hosts().iter().chain(old.other_hosts()).next();
        let place = host.map(|host| format!(" at {host}")).unwrap_or_default();
        let cause = format!(
            "its tiles come from the same URLs{place} as those of {}, so they would be compared with themselves",
            old.path.display()
        );
        Err(self
            .refusal(cause)
            .hint("fix `tiles` in the TileJSON, or give each server's own URL with {z}, {x} and {y}"))
    }

    /// Returns the tile format that the metadata names. Invalid metadata names none, and is reported elsewhere.
    fn format_in_metadata(&self) -> Result<Option<TileFormat>> {
        match self.stored_metadata() {
            Ok(stored) => stored.metadata.tile_format().map_err(|cause| self.refusal(cause)),
            Err(fault) if fault.kind() == ErrorKind::Refused => Ok(None),
            Err(failure) => Err(failure),
        }
    }
}

/// Whether the user gave the same URL twice, or a template and the TileJSON right beside its tiles. Such a comparison
/// is intentional: it shows whether the server's answers vary.
fn is_plainly_one_server(paths: Sides<&Path>) -> bool {
    paths.old == paths.new || is_tile_json_of(paths.old, paths.new) || is_tile_json_of(paths.new, paths.old)
}

/// Whether `document` is at one of the usual URLs for the TileJSON of `template`.
fn is_tile_json_of(template: &Path, document: &Path) -> bool {
    let template = template.to_string_lossy();
    let Some((start, _)) = template.split_once("/{") else { return false };
    let document = document.to_string_lossy();
    document.strip_prefix(start).is_some_and(|rest| ["", ".json", "/tilejson.json", "/tiles.json"].contains(&rest))
}

fn boxed(container: impl Container + 'static) -> Box<dyn Container> {
    Box::new(container)
}

/// Opens a URL. If it has no known extension, it is tried first as PMTiles and then as TileJSON.
#[cfg(feature = "remote")]
fn open_url(given: &Path, crawl: &Crawl, pool: &Pool) -> Result<Box<dyn Container>> {
    let name = display_name(given);
    let name = Path::new(&name);
    let url = &with_variables_filled(given).map_err(|cause| refusal(name, cause))?;
    let server = if is_template(url) {
        Described::by_template(name, url)?
    } else if is_surely_a_file(url) {
        return open_file_at(name, url);
    } else if has_extension(url, ".json") {
        Described::by_tile_json(name, url)?.ok_or_else(|| refusal(name, "not TileJSON: it is not a JSON object"))?
    } else {
        match open_file_at(name, url) {
            Ok(file) => return Ok(file),
            Err(not_a_file) => Described::by_tile_json(name, url)?.ok_or(not_a_file)?,
        }
    };
    server.without_secrets_of(given).fetch(crawl, pool).map(boxed)
}

#[cfg(feature = "remote")]
fn has_extension(url: &str, extension: &str) -> bool {
    display_name(Path::new(url)).to_ascii_lowercase().ends_with(extension)
}

/// Whether a URL cannot be TileJSON, because it is not a web URL or has the extension of an archive.
#[cfg(feature = "remote")]
fn is_surely_a_file(url: &str) -> bool {
    !url.to_ascii_lowercase().starts_with("http") || has_extension(url, ".pmtiles") || has_extension(url, ".mbtiles")
}

/// Returns the area that the TileJSON at a URL declares, or `None` if there is no readable TileJSON. Errors are ignored
/// here, because they are reported when the server is opened.
#[cfg(feature = "remote")]
fn declared_area(given: &Path) -> Option<Area> {
    if !is_url(given) {
        return None;
    }
    let url = &with_variables_filled(given).ok()?;
    if is_surely_a_file(url) || is_template(url) {
        return None;
    }
    Described::by_tile_json(Path::new(&display_name(given)), url).ok()??.declared_area()
}

#[cfg(not(feature = "remote"))]
fn declared_area(_: &Path) -> Option<Area> {
    None
}

#[cfg(not(feature = "remote"))]
fn open_url(url: &Path, _: &Crawl, _: &Pool) -> Result<Box<dyn Container>> {
    let cause = "this tilegate was built without its `remote` feature, so it cannot read URLs";
    Err(refusal(display_name(url).as_ref(), cause))
}

/// Opens a PMTiles file at a URL. `name` is the URL without its secrets, for messages.
#[cfg(feature = "remote")]
fn open_file_at(name: &Path, url: &str) -> Result<Box<dyn Container>> {
    let source = super::remote::RemoteFile::open(name, url)?;
    let start = source.first_bytes()?;
    if start.starts_with(pmtiles::MAGIC) {
        Pmtiles::open(Box::new(source)).map(boxed)
    } else if start.starts_with(mbtiles::MAGIC) {
        Err(refusal(source.name(), "MBTiles cannot be read from a URL, only PMTiles").hint("download the file first"))
    } else {
        Err(refusal(source.name(), unknown_container(&start, "PMTiles, TileJSON, or a URL with {z}, {x} and {y}")))
    }
}

/// Opens a local path. An archive is recognised by its first bytes, and a single tile by its extension.
fn open_path(path: &Path, pool: &Pool) -> Result<Box<dyn Container>> {
    if let Some(name) = name_of_mistyped_url(path) {
        return Err(refusal(name.as_ref(), "no such file or folder").hint("a URL must start with http:// or https://"));
    }
    if path.is_dir() || is_folder_template(path) {
        return Folder::open(path).map(boxed);
    }
    let found = std::fs::metadata(path).at(path)?;
    if !found.is_file() {
        return Err(refusal(path, "not a tile archive: it is neither a file nor a folder"));
    }
    let source = LocalFile::open(path)?;
    let start = source.first_bytes()?;
    if start.starts_with(pmtiles::MAGIC) {
        Pmtiles::open(Box::new(source)).map(boxed)
    } else if start.starts_with(mbtiles::MAGIC) {
        Mbtiles::open(path, pool).map(boxed)
    } else if tile_file::tile_extension(path).is_some() {
        SingleTile::open(path).map(boxed)
    } else {
        let expected = "PMTiles, MBTiles, a z/x/y folder, or a .mvt, .pbf or .mlt tile";
        Err(refusal(path, unknown_container(&start, expected)))
    }
}

/// Returns the message for a file whose first bytes, `start`, are not those of any supported container.
fn unknown_container(start: &[u8], expected: &str) -> String {
    match start {
        [b'P', b'M', version @ 1..=2, 0, ..] => format!("PMTiles version {version} is not supported, only version 3"),
        _ => format!("not a tile archive: expected {expected}"),
    }
}
