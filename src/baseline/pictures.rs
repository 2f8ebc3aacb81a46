//! Makes the objects of pinned tiles and their pictures.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::manifest::Manifest;
use super::roots::Pictures;
use crate::archive::{Archive, Entry, Reader};
use crate::canon::{Policy, Tile};
use crate::render::{Picture, RENDERER, Style, limit};
use crate::store::{Label, PendingObjects};
use crate::support::error::{Error, Result};
use crate::support::text::size;
use crate::tile::{Address, Ids};

/// A pin's text spells a value out for each feature that has it, so a small tile can make a huge one.
const MAX_ATTRIBUTE_BYTES: u64 = 64_000_000;

/// Reads the canonical text of tiles that are to be pinned.
pub(crate) struct PinReader<'a> {
    archive: &'a Archive,
    policy: &'a Policy,
    reader: Reader<'a>,
    entries: BTreeMap<Address, Entry>,
}

impl<'a> PinReader<'a> {
    /// Finds all the tiles in one walk of the directory.
    pub fn new(archive: &'a Archive, policy: &'a Policy, tiles: impl Iterator<Item = Address>) -> Result<Self> {
        let within: Vec<Ids> = tiles.map(Address::ids).sorted_by_key(|ids| ids.start).dedup().collect();
        let entries = archive.entries(&within)?.map_ok(|entry| (entry.address(), entry)).try_collect()?;
        Ok(Self { archive, policy, reader: Reader::new(archive), entries })
    }

    /// `None` if the archive lacks the tile.
    pub fn text(&mut self, address: Address) -> Result<Option<String>> {
        let Some(entry) = self.entries.get(&address) else { return Ok(None) };
        let unfit = |cause: String| self.archive.tile_refusal(entry, cause).hint("pin a smaller tile in manifest.toml");
        let bytes = self.reader.tile(entry)?;
        limit::check_decodable(bytes).map_err(unfit)?;
        let tile = Tile::decode(bytes, self.policy).map_err(|fault| self.archive.tile_refusal(entry, fault))?;
        if tile.attribute_bytes() > MAX_ATTRIBUTE_BYTES {
            let limit = size(MAX_ATTRIBUTE_BYTES);
            return Err(unfit(format!("its attributes, spelled out, are over the limit of {limit} for a pinned tile")));
        }
        limit::check_drawable(&tile).map_err(unfit)?;
        Ok(Some(tile.to_text()))
    }
}

pub(crate) struct Painted {
    pub pictures: Pictures,
    pub warnings: Vec<String>,
}

/// Adds a manifest's objects to `pending`.
/// Pictures are always painted from the text, so they need no archive later.
pub(crate) fn paint(
    manifest: &Manifest,
    style: &Style,
    pending: &mut PendingObjects,
    mut text_of: impl FnMut(Address) -> Result<Option<String>>,
) -> Result<Painted> {
    let mut pictures =
        Pictures { style: style.hash(), manifest: manifest.hash(), renderer: RENDERER, ..Pictures::default() };
    let mut warnings = Vec::new();
    for (address, specs) in &manifest.0.iter().chunk_by(|spec| spec.tile) {
        let text = text_of(address)?;
        pictures.pins.insert(address, text.as_ref().map(|text| pending.add(Label::Pin(address), text)).transpose()?);
        let Some(text) = text else {
            warnings.push(format!("the manifest lists tile {address}, which the archive lacks"));
            continue;
        };
        let tile = Tile::from_text(&text)
            .ok_or_else(|| Error::baseline(format!("the object of pinned tile {address} is not well-formed")))?;
        for spec in specs {
            let picture = Picture::of_layers(&tile, &spec.layers, style, address);
            pictures.svgs.insert(spec.clone(), pending.add(Label::Svg(address), &picture.svg)?);
            warnings.extend(picture.warnings);
        }
    }
    Ok(Painted { pictures, warnings: warnings.into_iter().unique().collect() })
}
