//! Makes the objects of pinned tiles and their pictures.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;

use super::Dataset;
use super::config::PictureKind;
use super::manifest::Manifest;
use super::roots::Pictures;
use crate::base::support::error::{Error, Result};
use crate::base::support::text::size;
use crate::base::tile::{Address, Ids};
use crate::examine::render::{Picture, RENDERER, Style, limit, overzoom};
use crate::read::archive::{Archive, Entry, Reader};
use crate::snapshot::canon::{CanonicalTile, Policy};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::store::{ObjectId, ObjectKind, PendingObjects};

/// The limit on the attributes of a pinned tile. A pin's text repeats a value for each feature that has it, so a small
/// tile can give a huge text.
const MAX_ATTRIBUTE_BYTES: u64 = 64_000_000;

/// The style in which a dataset's pictures are painted.
pub(crate) enum PictureStyle {
    Plain(Style),
    Map(Box<MapStyle>),
}

impl PictureStyle {
    /// Returns the hash that `roots` records, which shows when the pictures have to be painted again.
    pub fn hash(&self) -> ObjectId {
        match self {
            Self::Plain(style) => style.hash(),
            Self::Map(style) => ObjectId::of(style.to_picture_record()),
        }
    }

    /// The tile that a picture is cut from, if the archive ends at the zoom `deepest` and lacks the tile itself.
    pub fn source_of(&self, tile: Address, deepest: u8) -> Address {
        match self {
            Self::Plain(_) => overzoom::source_of(tile, deepest, None),
            Self::Map(style) => overzoom::source_of(tile, deepest, Some(style)),
        }
    }
}

impl Dataset {
    /// Returns the style of the pictures. No flag can change it, so every checkout paints the same pictures.
    pub fn picture_style(&self) -> Result<PictureStyle> {
        match self.config()?.pictures {
            PictureKind::Plain => Style::read_or_built_in(&self.project.style()).map(PictureStyle::Plain),
            PictureKind::Map => self.map_style(None, None)?.map(Box::new).map(PictureStyle::Map).ok_or_else(|| {
                let config = self.file(Self::CONFIG);
                Error::refused(format!("{}: `pictures` is \"map\", but there is no map style", config.display()))
                    .hint("name its file with `map_style`")
            }),
        }
    }

    /// Where [`Dataset::picture_style`] is read from.
    pub fn picture_style_file(&self) -> PathBuf {
        match self.config() {
            Ok(config) if config.pictures == PictureKind::Plain => self.project.style(),
            Ok(config) => config.map_style.unwrap_or_else(|| self.file(Self::MAP_STYLE)),
            Err(_) => self.file(Self::CONFIG),
        }
    }
}

/// Reads the canonical text of the tiles to pin. A tile beyond the maximum zoom is cut from a tile of a lower zoom.
pub(crate) struct PinReader<'a> {
    archive: &'a Archive,
    policy: &'a Policy,
    reader: Reader<'a>,
    /// The entry that each tile is read from.
    entries: BTreeMap<Address, Entry>,
}

impl<'a> PinReader<'a> {
    /// Finds all the tiles in one walk of the directory. `deepest` is the archive's maximum zoom.
    pub fn new(
        archive: &'a Archive,
        deepest: u8,
        policy: &'a Policy,
        style: &PictureStyle,
        tiles: &[Address],
    ) -> Result<Self> {
        let wanted = tiles.iter().flat_map(|&tile| [tile, style.source_of(tile, deepest)]);
        let within: Vec<Ids> = wanted.map(Address::ids).sorted_by_key(|ids| ids.start).dedup().collect();
        let found: BTreeMap<Address, Entry> =
            archive.entries(&within)?.map_ok(|entry| (entry.address(), entry)).try_collect()?;
        let mut entries = BTreeMap::new();
        for &tile in tiles {
            if let Some(entry) = found.get(&tile).or_else(|| found.get(&style.source_of(tile, deepest))) {
                entries.insert(tile, *entry);
            }
        }
        Ok(Self { archive, policy, reader: Reader::new(archive), entries })
    }

    /// Returns the canonical text of a tile, or `None` if the archive lacks the tile.
    pub fn text(&mut self, address: Address) -> Result<Option<String>> {
        let Some(entry) = self.entries.get(&address) else { return Ok(None) };
        let unfit = |cause: String| self.archive.tile_refusal(entry, cause).hint("pin a smaller tile in manifest.toml");
        let bytes = self.reader.tile(entry)?;
        limit::check_decodable(bytes).map_err(unfit)?;
        let tile =
            CanonicalTile::decode(bytes, self.policy).map_err(|fault| self.archive.tile_refusal(entry, fault))?;
        let tile = overzoom::cut(tile, entry.address(), address);
        if tile.attribute_bytes() > MAX_ATTRIBUTE_BYTES {
            let limit = size(MAX_ATTRIBUTE_BYTES);
            let cause =
                format!("its attributes, written out for each feature, exceed {limit}, the limit for a pinned tile");
            return Err(unfit(cause));
        }
        limit::check_drawable(&tile).map_err(unfit)?;
        Ok(Some(tile.to_text()))
    }
}

pub(crate) struct RenderedPictures {
    pub pictures: Pictures,
    pub warnings: Vec<String>,
}

/// Paints the pictures of a manifest, and adds them and their pinned tiles to `pending`.
///
/// A picture is always painted from the tile's canonical text, so it can be painted again later without the archive.
pub(crate) fn paint(
    manifest: &Manifest,
    style: &PictureStyle,
    pending: &mut PendingObjects,
    mut text_of: impl FnMut(Address) -> Result<Option<String>>,
) -> Result<RenderedPictures> {
    let mut pictures =
        Pictures { style: style.hash(), manifest: manifest.hash(), renderer: RENDERER, ..Pictures::default() };
    let mut warnings = Vec::new();
    for (address, specs) in &manifest.0.iter().chunk_by(|spec| spec.tile) {
        let text = text_of(address)?;
        let pin = match &text {
            Some(text) => Some(pending.add(ObjectKind::Pin(address), text)?),
            None => None,
        };
        pictures.pins.insert(address, pin);
        let Some(text) = text else {
            warnings.push(format!("the manifest lists tile {address}, which the archive lacks"));
            continue;
        };
        let tile = CanonicalTile::from_text(&text)
            .ok_or_else(|| Error::baseline(format!("the object of pinned tile {address} is not well-formed")))?;
        for spec in specs {
            let picture = match style {
                PictureStyle::Plain(style) => Picture::of_layers(&tile, &spec.layers, style, address),
                PictureStyle::Map(style) => Picture::of_map(&tile, &spec.layers, style, address),
            };
            pictures.svgs.insert(spec.clone(), pending.add(ObjectKind::Svg(address), &picture.svg)?);
            warnings.extend(picture.warnings);
        }
    }
    Ok(RenderedPictures { pictures, warnings: warnings.into_iter().unique().collect() })
}
