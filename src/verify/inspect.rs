//! `inspect`: the facts of an archive, a tile or a feature, as the rules see them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::crossing::Crossings;
use super::lines;
use super::polygons::{self, Tessellator};
use crate::archive::{Archive, Entry, Reader};
use crate::mvt::rings::{Polygons, bounds, double_area};
use crate::mvt::{self, DEFAULT_VERSION, Geometry, Kind, Layer, Point};
use crate::scan::each_blob;
use crate::support::error::Result;
use crate::support::text::lossy;
use crate::support::work::Work;
use crate::tile::{Address, EVERYWHERE, zoom_of};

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

pub(crate) fn archive(archive: &Archive, work: &Work) -> Result<ArchiveFacts> {
    let mut facts = ArchiveFacts::default();
    let judge = |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| {
        Ok(reader.read(entry)?.inflate().ok().and_then(mvt::layer_names))
    };
    each_blob(
        work,
        archive,
        EVERYWHERE,
        || (),
        judge,
        |entry, names: &Option<Vec<String>>, fresh| {
            let (zoom, size) = (facts.zooms.entry(zoom_of(entry.first)).or_default(), u64::from(entry.blob.size));
            (zoom.tiles, zoom.bytes) =
                (zoom.tiles + entry.tiles(), zoom.bytes.saturating_add(size.saturating_mul(entry.tiles())));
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
    let (mut geometry, mut vertices, mut types, mut faults) = (Geometry::default(), 0, BTreeMap::new(), Vec::new());
    let mut values: BTreeMap<&[u8], BTreeMap<String, u64>> = BTreeMap::new();
    for index in 0..layer.features.len() {
        let counted = layer.feature(index, &mut geometry).and_then(|feature| {
            vertices += geometry.points.len() as u64;
            *types.entry(feature.kind().name()).or_default() += 1;
            let count = |pair: Result<_, mvt::Cause>| {
                pair.map(|(key, value): (_, &mvt::Value<'_>)| {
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
    let (version, features, keys) =
        (layer.version.unwrap_or(DEFAULT_VERSION), layer.features.len() as u64, values.into_iter().map(key).collect());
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
    let (kind, mut geometry, mut crossings) = (feature.kind(), Geometry::default(), Crossings::default());
    let broken = geometry.decode(&feature.geometry).inspect_err(|_| geometry = Geometry::default()).err();
    let attribute = |(key, value): (&[u8], &mvt::Value<'_>)| AttributeFacts {
        key: lossy(key),
        value: value.to_string(),
        kind: value.type_name(),
    };
    let (attributes, bad_tags): (Vec<_>, Vec<_>) = layer.attributes(&feature).map_ok(attribute).partition_result();
    let (paths, is_polygon) = (geometry.paths(), kind == Kind::POLYGON);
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
    let (mut parts, mut tessellator) = (paths.iter().map(part).collect::<Vec<_>>(), Tessellator::default());
    for (number, polygon) in Polygons::of(&paths).iter().enumerate().filter(|_| is_polygon) {
        for (place, ring) in polygon.rings.iter().enumerate() {
            (parts[ring.index].role, parts[ring.index].polygon) =
                (if place == 0 { "outer" } else { "hole" }, Some(number));
        }
        parts[polygon.rings[0].index].deviation = tessellator.deviation(&polygon, &paths);
        polygons::misattached(&polygon, &paths).for_each(|hole| parts[hole.index].misattached = true);
    }
    let faults = unread.into_iter().chain(bad_tags).chain(broken).map(|cause| cause.to_string()).collect();
    FeatureFacts { id: feature.id, kind: kind.name(), attributes, parts, faults }
}
