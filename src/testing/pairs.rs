//! Generates pairs of tiles that are a few edits apart, so that equal and nearly equal ones are both common.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::tiles::{Path, Shape, V, layer, shape, tile};
use crate::snapshot::canon::Policy;

/// A feature in a form that is easy to edit.
#[derive(Clone, Debug)]
struct Sketch {
    kind: u32,
    paths: Vec<Path>,
    id: Option<u64>,
    attributes: Vec<(String, V)>,
    /// Numbers appended to the geometry, which make it irregular.
    tail: Vec<u32>,
}

impl Sketch {
    fn shape(&self) -> Shape {
        let mut shape = shape(self.kind, &self.paths);
        shape.geometry.extend(&self.tail);
        Shape { id: self.id, attributes: self.attributes.clone(), ..shape }
    }
}

/// The words for keys, string values and layer names. They share one list to catch a hash that confuses these roles.
const WORDS: [&str; 4] = ["a", "b", "c", "d"];

fn value() -> impl Strategy<Value = V> {
    select(vec![
        "a".into(),
        "b".into(),
        "c".into(),
        "d".into(),
        "1".into(),
        "x y%=".into(),
        V::Int(1),
        V::Uint(1),
        V::Sint(1),
        V::Float(1.0),
        V::Double(1.0),
        V::Double(0.5),
        V::Bool(true),
    ])
}

fn sketch() -> impl Strategy<Value = Sketch> {
    let coordinate = || select(vec![0, 1, 2, 70, -9000, 3_000_000, 500_000_000]);
    let odd_tails = vec![vec![15], vec![2], vec![10, 2, 2], vec![17, 0, 0, 2, 2], vec![7]];
    let tail = prop_oneof![8 => Just(vec![]), 1 => select(odd_tails)];
    let paths = vec(vec([coordinate(), coordinate()], 2..6), 1..4);
    let key = select(&WORDS[..]).prop_map(str::to_owned);
    (
        select(vec![0, 1, 2, 2, 3, 3, 3]),
        paths,
        select(vec![None, None, Some(0), Some(1), Some(u64::MAX)]),
        vec((key, value()), 0..3),
        tail,
    )
        .prop_map(|(kind, mut paths, id, attributes, tail)| {
            paths.truncate(if kind < 2 { 1 } else { 3 });
            Sketch { kind, paths, id, attributes, tail }
        })
}

type Layers = Vec<(&'static str, Vec<Sketch>)>;

fn trade_key_and_value((key, value): &mut (String, V)) {
    if let V::Text(text) = value {
        std::mem::swap(key, text);
    }
}

fn trade_values(attributes: &mut [(String, V)]) {
    if let [(_, first), (_, second), ..] = attributes {
        std::mem::swap(first, second);
    }
}

/// Applies one edit. `what` selects the kind of edit, and `target` selects the layer, the feature and the path.
fn edit(layers: &mut Layers, (what, target, other, value): (u8, usize, Sketch, V)) {
    let count = layers.len();
    let features = &mut layers[target % count].1;
    let at = target / 3 % features.len();
    let feature = &mut features[at];
    let parts = feature.paths.len();
    let path = &mut feature.paths[target / 9 % parts];
    match what {
        0 => path.rotate_left(1),
        1 => path.reverse(),
        2 => path.push(path[0]),
        3 => path[0][0] += 1,
        4 => feature.paths.rotate_left(1),
        5 => feature.paths[1..].reverse(),
        6 => feature.attributes.reverse(),
        7 => feature.attributes.iter_mut().take(1).for_each(|attribute| attribute.1 = value.clone()),
        8 => feature.id = other.id,
        9 => feature.tail = other.tail,
        10 => features.push(features[at].clone()),
        11 => features[at] = other,
        12..15 => features.reverse(),
        15 | 16 => feature.attributes.iter_mut().take(1).for_each(trade_key_and_value),
        17 => trade_values(&mut feature.attributes),
        _ => layers.reverse(),
    }
}

fn policy() -> impl Strategy<Value = Policy> {
    let names = |on: bool, name: &str| if on { [name.to_owned()].into() } else { Default::default() };
    proptest::array::uniform6(proptest::bool::weighted(0.3)).prop_map(
        move |[ordered, ordered_by, ids, keys, numbers_by_value, any_ring_start]| Policy {
            ordered_layers: names(ordered, "a"),
            ignore_ids: names(ids, "*"),
            ignore_attributes: names(keys, "a"),
            numbers_by_value,
            any_ring_start,
            ordered_by: if ordered_by {
                [("*".to_owned(), vec!["b".to_owned(), "c".into()])].into()
            } else {
                Default::default()
            },
        },
    )
}

pub fn tile_pair() -> impl Strategy<Value = ([Vec<u8>; 2], Policy)> {
    let layers = vec((select(&WORDS[..]), vec(sketch(), 1..4)), 1..4);
    (layers, vec((0..20_u8, 0..81_usize, sketch(), value()), 1..4), policy()).prop_map(|(old, edits, policy)| {
        let mut new = old.clone();
        edits.into_iter().for_each(|step| edit(&mut new, step));
        let encode = |layers: Layers| {
            tile(layers.iter().map(|(name, sketches)| layer(name, sketches.iter().map(Sketch::shape))))
        };
        ([old, new].map(encode), policy)
    })
}
