//! `init`: a first style and manifest, from a look at every distinct tile.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;

use crate::archive::{Archive, Entry, Reader};
use crate::baseline::Dataset;
use crate::baseline::manifest::PictureSpec;
use crate::feature::rings::{Polygons, fills_tile};
use crate::feature::{Geometry, GeometryType, Paths};
use crate::format::mvt::{Fault, Layer};
use crate::render::palette;
use crate::scan::each_blob;
use crate::support::disk;
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::support::text::lossy;
use crate::tile::{Address, EVERYWHERE};

/// A tile of this many uncompressed bytes makes an SVG of some hundred kilobytes.
const REVIEWABLE: usize = 60_000;

#[derive(Default)]
struct Traits {
    bytes: usize,
    layers: Vec<(String, GeometryType, u64)>,
    features: u64,
    vertices: u64,
    shore_vertices: u64,
    boundary_lines: u64,
    most_rings: u64,
    fills: u64,
}

type Score = fn(&Traits, u8) -> Option<u64>;

/// What each starter tile is for, and how well a tile at a zoom serves.
const ROLES: [(&str, Score); 7] = [
    ("an overview", |t, z| (t.features > t.fills).then(|| u64::from(t.vertices >= 200) << 8 | u64::from(!z))),
    ("a dense tile", |t, _| Some(t.features * t.layers.len() as u64)),
    ("a coast", |t, _| (t.shore_vertices > 8).then_some(t.shore_vertices)),
    ("a boundary junction", |t, _| (t.boundary_lines > 2).then_some(t.boundary_lines)),
    ("many rings", |t, _| (t.most_rings > 2).then_some(t.most_rings)),
    ("a sparse tile", |t, z| {
        (t.features > t.fills && t.vertices >= 12).then(|| u64::from(z) << 32 | u64::from(!(t.vertices as u32)))
    }),
    ("a full fill", |t, z| (t.fills > 0 && t.fills == t.features).then_some(z.into())),
];

fn traits((geometry, paths, polygons): &mut (Geometry, Paths, Polygons), tile: &[u8]) -> Result<Traits, Fault> {
    let mut traits = Traits { bytes: tile.len(), ..Traits::default() };
    for layer in Layer::all(tile)? {
        let name = lossy(layer.name());
        let mut kinds = Vec::new();
        let is_shore = ["ocean", "coast"].iter().any(|word| name.contains(word)) || name == "water";
        let is_boundary = crate::verify::is_boundary_layer(&name);
        for index in 0..layer.features.len() {
            let kind = layer.feature(index, geometry)?.kind();
            let vertices = geometry.points.len() as u64;
            kinds.push(kind);
            paths.trace(geometry);
            traits.features = traits.features + 1;
            traits.vertices = traits.vertices + vertices;
            traits.boundary_lines += if is_boundary && kind == GeometryType::LINE { paths.len() as u64 } else { 0 };
            if kind == GeometryType::POLYGON {
                polygons.group(paths);
                let fills = polygons.iter().any(|polygon| fills_tile(&polygon, paths, layer.extent()));
                traits.fills = traits.fills + u64::from(fills);
                traits.most_rings = traits.most_rings.max(paths.len() as u64);
                traits.shore_vertices += if is_shore && !fills { vertices } else { 0 };
            }
        }
        traits.layers.extend(
            kinds.into_iter().sorted().dedup_with_count().map(|(count, kind)| (name.clone(), kind, count as u64)),
        );
    }
    Ok(traits)
}

pub(crate) struct Started {
    /// Each file, and whether it was written; one that exists is kept.
    pub files: Vec<(PathBuf, bool)>,
    pub tiles: Vec<(Address, &'static str)>,
}

pub(crate) fn init(dataset: &Dataset, archive: &Archive, pool: &Pool) -> Result<Started> {
    let mut kinds: BTreeMap<String, BTreeMap<GeometryType, u64>> = BTreeMap::new();
    // The best few for each role, so that one can be found that no earlier role has taken.
    let mut best: [Vec<((bool, u64), Address)>; ROLES.len()] = Default::default();
    let judge = |buffers: &mut _, reader: &mut Reader<'_>, entry: &Entry| {
        traits(buffers, reader.tile(entry)?).map_err(|fault| archive.tile_refusal(entry, fault))
    };
    each_blob(pool, archive, EVERYWHERE, Default::default, judge, |entry, traits: &Traits, fresh| {
        if fresh {
            traits.layers.iter().for_each(|(name, kind, count)| {
                *kinds.entry(name.clone()).or_default().entry(*kind).or_default() += count
            });
            let tile = entry.address();
            let small = traits.bytes <= REVIEWABLE;
            for ((_, score), best) in ROLES.iter().zip(&mut best) {
                let Some(score) = score(traits, tile.z) else { continue };
                let rank = (small, if small { score } else { !(traits.bytes as u64) });
                best.insert(best.partition_point(|(other, _)| *other >= rank), (rank, tile));
                best.truncate(ROLES.len());
            }
        }
        Ok(())
    })?;
    let mut tiles: Vec<(Address, &'static str)> = Vec::new();
    for ((role, _), best) in ROLES.iter().zip(best) {
        let free = best
            .into_iter()
            .find(|((small, _), tile)| (*small || tiles.is_empty()) && tiles.iter().all(|(taken, _)| taken != tile));
        tiles.extend(free.map(|(_, tile)| (tile, *role)));
    }
    let commonest = |(name, counts): (String, BTreeMap<GeometryType, u64>)| {
        Some((name, counts.into_iter().max_by_key(|(_, count)| *count)?.0))
    };
    let style = palette::style_for(&kinds.into_iter().filter_map(commonest).collect::<Vec<_>>());
    let tables = tiles.iter().map(|(tile, role)| PictureSpec::new(*tile, Vec::new()).to_toml(Some(role))).join("\n");
    let manifest = format!("# The tiles whose pictures are committed. Add one with `tilegate pin Z/X/Y`.\n\n{tables}");
    let create = |(path, text): (PathBuf, String)| {
        let absent = path.symlink_metadata().is_err();
        Ok((path.clone(), absent && disk::ensure(&path, text.as_bytes())?))
    };
    let files = [(dataset.project.style(), style), (dataset.file("manifest.toml"), manifest)]
        .into_iter()
        .map(create)
        .collect::<Result<_>>()?;
    Ok(Started { files, tiles })
}
