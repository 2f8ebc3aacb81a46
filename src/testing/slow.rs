//! The canonical form written the slow, obvious way: `prost`, strings and sorting.

use itertools::Itertools;
use prost::Message;

use super::tiles::{Feature, Layer, Tile, V};
use crate::snapshot::canon::Policy;

type Points = Vec<[i128; 2]>;

fn commands(geometry: &[u32]) -> Vec<(u32, u32, Points)> {
    let mut numbers = geometry.iter().copied();
    let mut cursor = [0; 2];
    let mut commands = Vec::new();
    while let Some(word) = numbers.next() {
        let point = |_| {
            cursor = cursor.map(|at| at + numbers.next().map(|n| i128::from(n >> 1) ^ -i128::from(n & 1)).unwrap());
            cursor
        };
        commands.push((word & 7, word >> 3, (0..if word & 7 == 7 { 0 } else { word >> 3 }).map(point).collect()));
    }
    commands
}

fn area(ring: &Points) -> i128 {
    ring.iter().circular_tuple_windows().map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum()
}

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
                    ring.truncate(ring.len() - usize::from(ring.first() == ring.last()));
                    ring = (0..ring.len()).map(|at| [&ring[at..], &ring[..at]].concat()).min()?;
                }
                match polygons.last_mut() {
                    Some(polygon) if area(&polygon[0]).signum() != area(&ring).signum() => polygon.push(ring),
                    _ => polygons.push(vec![ring]),
                }
            }
            polygons.iter_mut().filter(|_| policy.any_ring_start).for_each(|polygon| polygon[1..].sort());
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

fn unless_repeated(mut items: Vec<(String, String)>) -> String {
    if items.iter().map(|(name, _)| name).all_unique() {
        items.sort();
    }
    format!("{items:?}")
}

fn layer(layer: &Layer, policy: &Policy) -> (String, String) {
    let name = layer.name.clone().unwrap_or_default();
    let feature = |feature: &Feature| {
        let pair = |tag: &[u32]| {
            (layer.keys[tag[0] as usize].clone(), value(layer.values[tag[1] as usize].value.as_ref().unwrap(), policy))
        };
        let attributes =
            feature.tags.chunks(2).map(pair).filter(|(key, _)| !policy.ignore_attributes.contains(key)).collect();
        let geometry = components(feature, policy)
            .map_or(format!("{:?}", feature.geometry), |parts| format!("{:?}", parts.iter().sorted().collect_vec()));
        format!(
            "{:?} {} {} {geometry}",
            feature.id.filter(|_| policy.ignore_ids.is_empty()),
            feature.kind.unwrap_or(0),
            unless_repeated(attributes)
        )
    };
    let paint_step = |feature: &Feature| {
        let last_value = |key: &String| {
            let tag = feature.tags.chunks(2).rfind(|tag| layer.keys[tag[0] as usize] == *key)?;
            Some(value(layer.values[tag[1] as usize].value.as_ref().unwrap(), policy))
        };
        policy.ordered_by.values().flatten().map(last_value).collect_vec()
    };
    let paint_order = layer.features.iter().map(paint_step).dedup().collect_vec();
    let mut features = layer.features.iter().map(feature).collect_vec();
    if !policy.ordered_layers.contains(&name) && !policy.ordered_layers.contains("*") {
        features.sort();
    }
    (name, format!("{} {} {features:?} {paint_order:?}", layer.version.unwrap_or(1), layer.extent.unwrap_or(4096)))
}

pub fn canonical(tile: &[u8], policy: &Policy) -> String {
    unless_repeated(Tile::decode(tile).unwrap().layers.iter().map(|each| layer(each, policy)).collect())
}
