//! Makes the objects of pinned tiles and their pictures.

use itertools::Itertools;

use super::manifest::Manifest;
use super::roots::Pictures;
use crate::archive::{Archive, Reader};
use crate::canon::{Policy, Tile};
use crate::render::{Picture, RENDERER, Style};
use crate::store::{Label, PendingObjects};
use crate::support::error::{Error, Result};
use crate::tile::Address;

/// A tile's canonical text; `None` if the archive lacks it.
pub(crate) fn pin_text(archive: &Archive, policy: &Policy, tile: Address) -> Result<Option<String>> {
    let Some(entry) = archive.find(tile)? else { return Ok(None) };
    let text = Tile::decode(Reader::new(archive).tile(&entry)?, policy).map(|tile| tile.to_text());
    text.map(Some).map_err(|fault| archive.tile_refusal(&entry, fault))
}

/// Puts a manifest's objects in the spool. Pictures are always painted from the text, so they need no archive later.
pub(crate) fn paint(
    manifest: &Manifest,
    style: &Style,
    pending: &mut PendingObjects,
    mut text_of: impl FnMut(Address) -> Result<Option<String>>,
) -> Result<(Pictures, Vec<String>)> {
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
    Ok((pictures, warnings.into_iter().unique().collect()))
}
