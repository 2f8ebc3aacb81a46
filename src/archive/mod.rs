//! PMTiles, MBTiles, folders and single tiles, all seen as sorted runs of blobs.

mod compression;
mod folder;
mod index;
mod mbtiles;
mod metadata;
pub(crate) mod pmtiles;
mod reader;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use compression::{Compression, Inflater, Limit};
pub(crate) use index::Faults;
use itertools::Itertools;
pub(crate) use metadata::Metadata;
pub(crate) use reader::Reader;

use self::folder::{Folder, Spellings};
use self::index::Index;
use self::mbtiles::Mbtiles;
use self::pmtiles::{Pmtiles, Walk};
use crate::support::error::{At, Error, Result};
use crate::tile::{Address, EVERYWHERE, Ids, zoom_ids, zoom_of};

/// The stored bytes of a tile, which many tiles may share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blob {
    /// Equal within one archive only if the bytes are.
    pub identity: [u64; 2],
    /// Where the container finds it: an offset, or the id of a tile that has it.
    pub at: u64,
    pub size: u32,
}

/// A run of tiles with one blob.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub first: u64,
    pub end: u64,
    pub blob: Blob,
}

impl Entry {
    pub fn ids(&self) -> Ids {
        self.first..self.end
    }

    pub fn tiles(&self) -> u64 {
        self.end - self.first
    }

    pub fn address(&self) -> Address {
        Address::from_id(self.first)
    }

    pub fn over(self, ids: Ids) -> Self {
        Self { first: ids.start, end: ids.end, ..self }
    }
}

pub(crate) type Entries<'a> = Box<dyn Iterator<Item = Result<Entry>> + Send + 'a>;

enum Container {
    Pmtiles(Pmtiles),
    Mbtiles(Mbtiles),
    Folder(Folder),
    Single(Entry, Vec<u8>),
}

pub(crate) struct Archive {
    pub path: PathBuf,
    container: Container,
    /// Built on first use, for the containers that have no order of their own.
    index: OnceLock<Result<(Index, Spellings)>>,
}

impl Archive {
    /// Opens a tileset, and refuses one that is cut short.
    pub fn open(path: &Path) -> Result<Self> {
        let archive = Self::open_with_faults(path)?;
        if archive.single_tile().is_some() {
            return Err(archive
                .refusal("a single tile is not an archive")
                .hint("`verify`, `inspect` and `render` read single tiles"));
        }
        let truncated = archive.pmtiles().and_then(|file| file.missing_sections().next());
        truncated.map_or(Ok(archive), Err)
    }

    /// Opens a tileset or a single tile as far as it can be read. The container is known by its bytes, not its name.
    pub fn open_with_faults(path: &Path) -> Result<Self> {
        let found = std::fs::metadata(path).at(path)?;
        let container = if found.is_dir() {
            Container::Folder(Folder::open(path)?)
        } else if found.is_file() {
            Self::open_file(path)?
        } else {
            return Err(Error::refused(format!(
                "{}: not a tile archive: it is neither a file nor a folder",
                path.display()
            )));
        };
        let archive = Self { path: path.to_owned(), container, index: OnceLock::new() };
        let format = archive.pmtiles().is_none().then(|| archive.metadata().ok()?.text("format")).flatten();
        let other = ["png", "jpg", "jpeg", "webp", "avif", "mlt", "maplibre"];
        match format.filter(|format| other.iter().any(|name| format.to_lowercase().contains(name))) {
            Some(format) => {
                Err(archive.refusal(format!("the tile type is {format}; only MVT vector tiles are supported")))
            }
            None => Ok(archive),
        }
    }

    fn open_file(path: &Path) -> Result<Container> {
        let file = File::open(path).at(path)?;
        let mut bytes = Vec::new();
        (&file).take(16).read_to_end(&mut bytes).at(path)?;
        let refusal = |cause: &str| Error::refused(format!("{}: {cause}", path.display()));
        let unzipped = path.with_extension("");
        if bytes.starts_with(pmtiles::MAGIC) {
            Pmtiles::open(path, file).map(Container::Pmtiles)
        } else if bytes.starts_with(mbtiles::MAGIC) {
            Mbtiles::open(path).map(Container::Mbtiles)
        } else if folder::has_tile_extension(path) || folder::has_tile_extension(&unzipped) {
            folder::read_limited(path, Limit::TILE, &mut bytes)?;
            let id = folder::address_in(path).unwrap_or_default().id();
            let blob = Blob::of(&bytes, 0).map_err(|cause| refusal(&cause))?;
            Ok(Container::Single(Entry { first: id, end: id + 1, blob }, bytes))
        } else if let [b'P', b'M', version @ 1..=2, 0, ..] = bytes[..] {
            Err(refusal(&format!("PMTiles version {version} is not supported, only version 3")))
        } else {
            Err(refusal("not a tile archive: expected PMTiles, MBTiles, a z/x/y folder, or a .mvt or .pbf tile"))
        }
    }

    pub fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        Error::refused(format!("{}: {cause}", self.path.display()))
    }

    pub fn tile_refusal(&self, entry: &Entry, cause: impl std::fmt::Display) -> Error {
        self.refusal(format!("tile {}: {cause}", entry.address()))
    }

    pub fn container_name(&self) -> &'static str {
        match self.container {
            Container::Pmtiles(_) => "pmtiles",
            Container::Mbtiles(_) => "mbtiles",
            Container::Folder(_) => "folder",
            Container::Single(..) => "tile",
        }
    }

    pub fn pmtiles(&self) -> Option<&Pmtiles> {
        if let Container::Pmtiles(file) = &self.container { Some(file) } else { None }
    }

    /// The address of a lone tile file: what its path spells, or else 0/0/0.
    pub fn single_tile(&self) -> Option<Address> {
        if let Container::Single(entry, _) = &self.container { Some(entry.address()) } else { None }
    }

    /// Only PMTiles declares one; elsewhere each blob shows its own.
    pub fn declared_compression(&self) -> Option<Compression> {
        self.pmtiles().map(|file| file.header.tile_compression)
    }

    pub fn compression_of(&self, stored: &[u8]) -> Compression {
        self.declared_compression().unwrap_or_else(|| Compression::of(stored))
    }

    /// The compression of the first tile.
    pub fn compression(&self) -> Result<Compression> {
        match (self.declared_compression(), self.entries_with_faults(EVERYWHERE)?.flatten().next()) {
            (Some(declared), _) => Ok(declared),
            (None, Some(entry)) => Reader::new(self).stored(&entry).map(Compression::of),
            (None, None) => Ok(Compression::None),
        }
    }

    /// Whether blobs lie in the order of their first use.
    pub fn is_clustered(&self) -> bool {
        self.pmtiles().is_some_and(|file| file.header.clustered)
    }

    pub fn metadata(&self) -> Result<Metadata> {
        match &self.container {
            Container::Pmtiles(file) => {
                Metadata::parse(&self.path, &file.metadata_text()?)?.unnest(&self.path, &metadata::BLOCKS)
            }
            Container::Mbtiles(file) => file.metadata(),
            Container::Folder(folder) => folder.metadata(),
            Container::Single(..) => Ok(Metadata::default()),
        }
    }

    /// The least and greatest zoom that the header or the metadata declares.
    pub fn declared_zooms(&self, metadata: &Metadata) -> Result<[Option<u8>; 2]> {
        let zoom = |key: &str| {
            let parse = |text: String| {
                let whole = (0..=u8::MAX).find(|&zoom| text.trim().parse() == Ok(f64::from(zoom)));
                whole.ok_or_else(|| self.refusal(format!("the metadata's {key} is {text:?}, which is not a zoom")))
            };
            metadata.text(key).filter(|text| !text.is_empty()).map(parse).transpose()
        };
        self.pmtiles().map_or_else(|| Ok([zoom("minzoom")?, zoom("maxzoom")?]), |file| Ok(file.header.zooms.map(Some)))
    }

    fn index(&self) -> Result<Option<&(Index, Spellings)>> {
        let built = match &self.container {
            Container::Mbtiles(file) => self.index.get_or_init(|| Ok((file.index(None)?, Spellings::new()))),
            Container::Folder(folder) => self.index.get_or_init(|| folder.index()),
            Container::Pmtiles(_) | Container::Single(..) => return Ok(None),
        };
        built.as_ref().map(Some).map_err(Error::clone)
    }

    /// The rows or files that are no tiles, and so are missing from [`Archive::entries_with_faults`].
    pub fn left_out(&self) -> Result<Option<&Faults>> {
        Ok(self.index()?.map(|(index, _)| &index.faults))
    }

    /// The entries inside the sorted runs of `within`, in id order, none of them spanning two zooms.
    pub fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        match self.left_out()?.and_then(|faults| faults.kept.first()) {
            Some(fault) => Err(fault.clone()),
            None => self.entries_with_faults(within),
        }
    }

    /// As [`Archive::entries`], for a caller that goes on after errors.
    pub fn entries_with_faults<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        let span = within.first().zip(within.last()).map_or(0..0, |(first, last)| first.start..last.end);
        Ok(match (&self.container, self.index()?) {
            (_, Some((index, _))) => Box::new(clipped(index.entries(span)?, within)),
            (Container::Pmtiles(file), _) => Box::new(clipped(Walk::new(file, within), within)),
            (Container::Single(entry, _), _) => Box::new(clipped(std::iter::once(Ok(*entry)), within)),
            (Container::Mbtiles(_) | Container::Folder(_), None) => unreachable!("these are always indexed"),
        })
    }

    pub fn find(&self, tile: Address) -> Result<Option<Entry>> {
        if let Container::Mbtiles(file) = &self.container
            && file.copies.is_none()
        {
            let index = file.index(Some(tile))?;
            let found = index.entries(tile.ids())?.next().transpose();
            return index.faults.kept.first().cloned().map_or(found, Err);
        }
        self.entries(&[tile.ids()])?.process_results(|entries| entries.last())
    }

    /// As [`Archive::find`], with a refusal if the archive lacks the tile.
    pub fn entry(&self, tile: Address) -> Result<Entry> {
        self.find(tile)?.ok_or_else(|| self.refusal(format!("there is no tile {tile}")))
    }

    /// A tile's decompressed bytes.
    pub fn tile(&self, tile: Address) -> Result<(Entry, Vec<u8>)> {
        let entry = self.entry(tile)?;
        Ok((entry, Reader::new(self).tile(&entry)?.to_vec()))
    }
}

/// Cuts sorted entries to `within` and at the ends of zooms.
fn clipped(
    mut entries: impl Iterator<Item = Result<Entry>> + Send,
    mut within: &[Ids],
) -> impl Iterator<Item = Result<Entry>> + Send {
    let mut rest: Option<Entry> = None;
    std::iter::from_fn(move || {
        loop {
            let entry = match rest.take().map(Ok).or_else(|| entries.next())? {
                Ok(entry) => entry,
                fault => return Some(fault),
            };
            while within.first().is_some_and(|run| run.end <= entry.first) {
                within = &within[1..];
            }
            let Some(run) = within.first().filter(|run| run.start < entry.end) else { continue };
            let first = entry.first.max(run.start);
            let end = entry.end.min(run.end).min(zoom_ids(zoom_of(first)).end);
            rest = (end < entry.end).then(|| entry.over(end..entry.end));
            return Some(Ok(entry.over(first..end)));
        }
    })
}
