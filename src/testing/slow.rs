//! A slow and simple reference for the canonical form, built from `prost`, strings and sorting. Tests compare the real
//! implementation with it.

use itertools::Itertools;
use prost::Message;

use super::tiles::{Feature, Layer, Tile, V};
use crate::snapshot::canon::Policy;

type Points = Vec<[i128; 2]>;

/// Decodes a geometry into its commands, each as its id, its count and its absolute points.
fn commands(geometry: &[u32]) -> Vec<(u32, u32, Points)> {
    let mut numbers = geometry.iter().copied();
    let mut cursor = [0; 2];
    let mut commands = Vec::new();
    while let Some(word) = numbers.next() {
        let id = word & 7;
        let count = word >> 3;
        let point_count = if id == 7 { 0 } else { count };
        let mut points = Vec::new();
        for _ in 0..point_count {
            cursor = cursor.map(|at| at + numbers.next().map(|n| i128::from(n >> 1) ^ -i128::from(n & 1)).unwrap());
            points.push(cursor);
        }
        commands.push((id, count, points));
    }
    commands
}

fn area(ring: &Points) -> i128 {
    ring.iter().circular_tuple_windows().map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum()
}

/// Splits a geometry into components, each of which is a list of paths. Returns `None` if the geometry is irregular.
fn components(feature: &Feature, policy: &Policy) -> Option<Vec<Vec<Points>>> {
    let commands = commands(&feature.geometry);
    let path = |chunk: &[(u32, u32, Points)]| match (feature.kind, chunk) {
        (Some(2), [(1, 1, start), (2, 1.., rest)]) | (Some(3), [(1, 1, start), (2, 2.., rest), (7, 1, _)]) => {
            Some([&start[..], rest].concat())
        }
        _ => None,
    };
    match (feature.kind?, &commands[..]) {
        (1, [(1, 1.., points)]) => Some(points.iter().map(|point| vec![vec![*point]]).collect()),
        (2, _) => commands.chunks(2).map(|chunk| Some(vec![path(chunk)?])).collect(),
        (3, _) => {
            let mut polygons: Vec<Vec<Points>> = Vec::new();
            for chunk in commands.chunks(3) {
                let mut ring = path(chunk).filter(|ring| area(ring) != 0)?;
                if policy.any_ring_start {
                    if ring.first() == ring.last() {
                        ring.pop();
                    }
                    ring = (0..ring.len()).map(|at| [&ring[at..], &ring[..at]].concat()).min()?;
                }
                match polygons.last_mut() {
                    Some(polygon) if area(&polygon[0]).signum() != area(&ring).signum() => polygon.push(ring),
                    _ => polygons.push(vec![ring]),
                }
            }
            if policy.any_ring_start {
                for polygon in &mut polygons {
                    polygon[1..].sort();
                }
            }
            Some(polygons)
        }
        _ => None,
    }
}

fn value(value: &V, policy: &Policy) -> String {
    match *value {
        V::Int(n) | V::Sint(n) if policy.numbers_by_value => format!("number {n}"),
        V::Uint(n) if policy.numbers_by_value => format!("number {n}"),
        V::Float(n) if policy.numbers_by_value => format!("number {}", f64::from(n)),
        V::Double(n) if policy.numbers_by_value => format!("number {n}"),
        _ => format!("{value:?}"),
    }
}

/// Writes named items as text. They are sorted unless a name is repeated, because their order then matters.
fn unless_repeated(mut items: Vec<(String, String)>) -> String {
    if items.iter().map(|(name, _)| name).all_unique() {
        items.sort();
    }
    format!("{items:?}")
}

/// Returns the key and the value that a pair of tag indices refers to.
fn attribute(layer: &Layer, tag: &[u32], policy: &Policy) -> (String, String) {
    (layer.keys[tag[0] as usize].clone(), value(layer.values[tag[1] as usize].value.as_ref().unwrap(), policy))
}

fn feature(layer: &Layer, feature: &Feature, policy: &Policy) -> String {
    let id = if policy.ignore_ids.is_empty() { feature.id } else { None };
    let attributes = feature.tags.chunks(2).map(|tag| attribute(layer, tag, policy));
    let attributes = attributes.filter(|(key, _)| !policy.ignore_attributes.contains(key)).collect();
    let geometry = match components(feature, policy) {
        Some(parts) => format!("{:?}", parts.iter().sorted().collect_vec()),
        None => format!("{:?}", feature.geometry),
    };
    format!("{id:?} {} {} {geometry}", feature.kind.unwrap_or(0), unless_repeated(attributes))
}

/// Returns the feature's last value for each key that the policy orders features by.
fn paint_step(layer: &Layer, feature: &Feature, policy: &Policy) -> Vec<Option<String>> {
    let mut values = Vec::new();
    for key in policy.ordered_by.values().flatten() {
        let tag = feature.tags.chunks(2).rfind(|tag| layer.keys[tag[0] as usize] == *key);
        values.push(tag.map(|tag| attribute(layer, tag, policy).1));
    }
    values
}

/// Returns the name of a layer, and its canonical content as text.
fn layer(layer: &Layer, policy: &Policy) -> (String, String) {
    let name = layer.name.clone().unwrap_or_default();
    let paint_order = layer.features.iter().map(|each| paint_step(layer, each, policy)).dedup().collect_vec();
    let mut features = layer.features.iter().map(|each| feature(layer, each, policy)).collect_vec();
    if !policy.ordered_layers.contains(&name) && !policy.ordered_layers.contains("*") {
        features.sort();
    }
    (name, format!("{} {} {features:?} {paint_order:?}", layer.version.unwrap_or(1), layer.extent.unwrap_or(4096)))
}

pub fn canonical(tile: &[u8], policy: &Policy) -> String {
    unless_repeated(Tile::decode(tile).unwrap().layers.iter().map(|each| layer(each, policy)).collect())
}
