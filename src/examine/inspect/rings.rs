//! Lists how each polygon feature's rings are grouped, for comparison with MapLibre's own code.

use itertools::Itertools;

use crate::base::feature::rings::Polygons;
use crate::base::feature::{Geometry, GeometryType, Paths};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::text::{lossy, printable};
use crate::base::tile::{Address, EVERYWHERE};
use crate::read::archive::{Archive, Entry, Reader};
use crate::read::format::mvt::{Fault, Layer};
use crate::snapshot::scan::each_blob;

/// Returns the number of vertices in each ring. A `+` separates the rings of one polygon, and a `|` separates polygons.
fn ring_sizes(paths: &Paths) -> String {
    let mut groups = Vec::new();
    for polygon in Polygons::of(paths).iter() {
        groups.push(polygon.rings.iter().map(|ring| paths.get(ring.index).len()).join("+"));
    }
    groups.join("|")
}

/// Returns one line of text for each polygon feature of a tile, without the tile's address.
///
/// A line has the layer, the index of the feature, and its [`ring_sizes`].
fn lines(tile: &[u8]) -> Result<Vec<String>, Fault> {
    let mut lines = Vec::new();
    let mut geometry = Geometry::default();
    for layer in Layer::all(tile)? {
        let name = printable(&lossy(layer.name()));
        for index in 0..layer.features.len() {
            if layer.feature(index, &mut geometry)?.kind() == GeometryType::POLYGON {
                let groups = ring_sizes(&geometry.paths());
                lines.push(format!("{name} {index} {}", if groups.is_empty() { "-" } else { &groups }));
            }
        }
    }
    Ok(lines)
}

/// Calls `write` with the text of each tile that has polygons, in id order.
pub(crate) fn dump(archive: &Archive, pool: &Pool, mut write: impl FnMut(&str) -> Result<()> + Send) -> Result<()> {
    let list = |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| {
        lines(reader.tile(entry)?).map_err(|fault| archive.tile_refusal(entry, fault))
    };
    let write_run = |entry: &Entry, lines: &Vec<String>, _| {
        if lines.is_empty() {
            return Ok(());
        }
        for tile in entry.ids().map(Address::from_id) {
            write(&lines.iter().map(|line| format!("{tile} {line}\n")).join(""))?;
        }
        Ok(())
    };
    each_blob(pool, archive, EVERYWHERE, || (), list, write_run)
}
