//! Describes what a map must know about an archive before it requests a tile.

use serde::Serialize;

use crate::base::support::error::Result;
use crate::base::tile::{MAX_ZOOM, zoom_ids};
use crate::read::archive::Archive;

#[derive(Serialize)]
pub(super) struct Tileset {
    name: String,
    min_zoom: u8,
    max_zoom: u8,
    /// The west, south, east and north edges, in the order that MapLibre expects.
    bounds: Option<[f64; 4]>,
    attribution: Option<String>,
    /// The names of the layers that the metadata declares.
    #[serde(skip)]
    pub layers: Vec<String>,
}

/// Returns the first of `zooms` that has a tile, or 0 if none has.
fn first_with_tiles(archive: &Archive, zooms: impl Iterator<Item = u8>) -> Result<u8> {
    for z in zooms {
        if archive.entries(&[zoom_ids(z)])?.next().is_some() {
            return Ok(z);
        }
    }
    Ok(0)
}

impl Tileset {
    /// Describes an archive. Like any other client, this trusts the declared zooms, because finding the real ones can
    /// mean reading a whole index.
    pub fn of(archive: &Archive) -> Result<Self> {
        let metadata = archive.metadata()?;
        let zooms = archive.declared_zooms(&metadata)?;
        // Bounds that MapLibre cannot fit the map to are left out.
        let bounds = archive.declared_bounds(&metadata).filter(|bounds| {
            bounds.west < bounds.east && -90.0 <= bounds.south && bounds.south < bounds.north && bounds.north <= 90.0
        });
        let min_zoom = match zooms.min {
            Some(z) => z,
            None => first_with_tiles(archive, 0..=MAX_ZOOM)?,
        };
        let max_zoom = match zooms.max {
            Some(z) => z,
            None => first_with_tiles(archive, (0..=MAX_ZOOM).rev())?,
        };
        Ok(Self {
            name: archive.path.display().to_string(),
            min_zoom,
            max_zoom,
            bounds: bounds.map(|bounds| [bounds.west, bounds.south, bounds.east, bounds.north]),
            attribution: metadata.text("attribution"),
            layers: metadata.declared_layers().unwrap_or_default(),
        })
    }
}
