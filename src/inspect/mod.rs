//! `inspect`: the facts of an archive, a tile or a feature, as the rules see them.

pub(crate) mod rings;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use crate::archive::{Archive, Entry, Reader};
use crate::feature::rings::{Polygons, bounds, double_area};
use crate::feature::{Geometry, GeometryType, Point};
use crate::format::mvt::{self, DEFAULT_VERSION, Layer};
use crate::scan::each_blob;
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::support::text::lossy;
use crate::tile::{Address, EVERYWHERE, zoom_of};
use crate::verify::geometry::crossing::Crossings;
use crate::verify::geometry::lines;
use crate::verify::geometry::polygons::{self, Tessellator};

const LARGEST_TILES: usize = 5;
const COMMONEST_VALUES: usize = 5;

#[derive(Default, Serialize)]
pub(crate) struct ZoomFacts {
    pub tiles: u64,
    /// Of the addressed tiles, as stored.
    pub bytes: u64,
    pub layers: BTreeSet<String>,
}

#[derive(Default)]
pub(crate) struct ArchiveFacts {
    pub zooms: BTreeMap<u8, ZoomFacts>,
    pub largest: Vec<(Address, u64)>,
    /// Tiles whose layers could not be read.
    pub unreadable: u64,
}

pub(crate) fn archive(archive: &Archive, pool: &Pool) -> Result<ArchiveFacts> {
    let mut facts = ArchiveFacts::default();
    let judge = |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| {
        Ok(reader.read(entry)?.inflate().ok().and_then(mvt::layer_names))
    };
    each_blob(
        pool,
        archive,
        EVERYWHERE,
        || (),
        judge,
        |entry, names: &Option<Vec<String>>, fresh| {
            let zoom = facts.zooms.entry(zoom_of(entry.first)).or_default();
            let size = u64::from(entry.blob.size);
            zoom.tiles = zoom.tiles + entry.tiles();
            zoom.bytes = zoom.bytes.saturating_add(size.saturating_mul(entry.tiles()));
            let unseen: Vec<String> =
                names.iter().flatten().filter(|name| !zoom.layers.contains(*name)).cloned().collect();
            zoom.layers.extend(unseen);
            facts.unreadable += if names.is_none() { entry.tiles() } else { 0 };
            let rank = facts.largest.partition_point(|(_, other)| *other >= size);
            if fresh && rank < LARGEST_TILES {
                facts.largest.insert(rank, (entry.address(), size));
                facts.largest.truncate(LARGEST_TILES);
            }
            Ok(())
        },
    )?;
    Ok(facts)
}

#[derive(Serialize)]
pub(crate) struct KeyFacts {
    pub key: String,
    pub features: u64,
    pub distinct_values: u64,
    /// Each with the features that have it.
    pub commonest: Vec<(String, u64)>,
}

#[derive(Serialize)]
pub(crate) struct LayerFacts {
    pub name: String,
    pub version: u32,
    pub extent: u32,
    pub features: u64,
    pub vertices: u64,
    pub types: BTreeMap<&'static str, u64>,
    pub keys: Vec<KeyFacts>,
    /// What could not be decoded, and so is not counted.
    pub faults: Vec<String>,
}

pub(crate) fn layer(layer: &Layer<'_>) -> LayerFacts {
    let mut geometry = Geometry::default();
    let mut vertices = 0;
    let mut types = BTreeMap::new();
    let mut faults = Vec::new();
    let mut values: BTreeMap<&[u8], BTreeMap<String, u64>> = BTreeMap::new();
    for index in 0..layer.features.len() {
        let counted = layer.feature(index, &mut geometry).and_then(|feature| {
            vertices += geometry.points.len() as u64;
            *types.entry(feature.kind().name()).or_default() += 1;
            let count = |pair: Result<_, mvt::Cause>| {
                pair.map(|(key, value): (_, &crate::feature::Value<'_>)| {
                    *values.entry(key).or_default().entry(value.to_string()).or_default() += 1
                })
            };
            layer.attributes(&feature).try_for_each(count).map_err(|cause| cause.within(layer.bytes, Some(index)))
        });
        faults.extend(counted.err().map(|fault| fault.to_string()));
    }
    let key = |(key, counts): (&[u8], BTreeMap<String, u64>)| KeyFacts {
        key: lossy(key),
        features: counts.values().sum(),
        distinct_values: counts.len() as u64,
        commonest: counts.into_iter().sorted_by_key(|(_, count)| Reverse(*count)).take(COMMONEST_VALUES).collect(),
    };
    let version = layer.version.unwrap_or(DEFAULT_VERSION);
    let features = layer.features.len() as u64;
    let keys = values.into_iter().map(key).collect();
    LayerFacts { name: lossy(layer.name()), version, extent: layer.extent(), features, vertices, types, keys, faults }
}

#[derive(Serialize)]
pub(crate) struct AttributeFacts {
    pub key: String,
    pub value: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
}

#[derive(Serialize)]
pub(crate) struct PartFacts {
    pub vertices: usize,
    pub signed_area: Option<f64>,
    pub role: &'static str,
    pub bbox: [Point; 2],
    pub polygon: Option<usize>,
    /// Of the polygon that this ring starts.
    pub deviation: Option<f64>,
    pub misattached: bool,
    pub crossing: Option<[Point; 2]>,
    pub spur: Option<Point>,
}

#[derive(Serialize)]
pub(crate) struct FeatureFacts {
    pub id: Option<u64>,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub attributes: Vec<AttributeFacts>,
    pub parts: Vec<PartFacts>,
    pub faults: Vec<String>,
}

/// As much of a feature as can be decoded.
pub(crate) fn feature(layer: &Layer<'_>, index: usize) -> FeatureFacts {
    let (feature, unread) = mvt::Feature::parse(layer.features[index])
        .map_or_else(|cause| (Default::default(), Some(cause)), |feature| (feature, None));
    let kind = feature.kind();
    let mut geometry = Geometry::default();
    let mut crossings = Crossings::default();
    let broken = geometry.decode(&feature.geometry).inspect_err(|_| geometry = Geometry::default()).err();
    let attribute = |(key, value): (&[u8], &crate::feature::Value<'_>)| AttributeFacts {
        key: lossy(key),
        value: value.to_string(),
        kind: value.type_name(),
    };
    let (attributes, bad_tags): (Vec<_>, Vec<_>) = layer.attributes(&feature).map_ok(attribute).partition_result();
    let paths = geometry.paths();
    let is_polygon = kind == GeometryType::POLYGON;
    let part = |path: &[Point]| PartFacts {
        vertices: path.len(),
        signed_area: is_polygon.then(|| double_area(path) as f64 / 2.0),
        role: if !is_polygon {
            kind.name()
        } else if double_area(path) == 0 {
            "skipped"
        } else {
            "clamped"
        },
        bbox: bounds(path),
        polygon: None,
        deviation: None,
        misattached: false,
        crossing: is_polygon.then(|| crossings.find(path)).flatten(),
        spur: lines::spur(path),
    };
    let mut parts = paths.iter().map(part).collect::<Vec<_>>();
    let mut tessellator = Tessellator::default();
    for (number, polygon) in Polygons::of(&paths).iter().enumerate().filter(|_| is_polygon) {
        for (place, ring) in polygon.rings.iter().enumerate() {
            parts[ring.index].role = if place == 0 { "outer" } else { "hole" };
            parts[ring.index].polygon = Some(number);
        }
        parts[polygon.rings[0].index].deviation = tessellator.deviation(&polygon, &paths);
        polygons::misattached(&polygon, &paths).for_each(|hole| parts[hole.index].misattached = true);
    }
    let faults = unread.into_iter().chain(bad_tags).chain(broken).map(|cause| cause.to_string()).collect();
    FeatureFacts { id: feature.id, kind: kind.name(), attributes, parts, faults }
}
