//! Builds vector tiles with `prost`, sharing no code with the decoder under test.

#![allow(dead_code, reason = "the unit tests and the command-line tests each use a part")]

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct Tile {
    #[prost(message, repeated, tag = "3")]
    pub layers: Vec<Layer>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Layer {
    #[prost(string, optional, tag = "1")]
    pub name: Option<String>,
    #[prost(message, repeated, tag = "2")]
    pub features: Vec<Feature>,
    #[prost(string, repeated, tag = "3")]
    pub keys: Vec<String>,
    #[prost(message, repeated, tag = "4")]
    pub values: Vec<Value>,
    #[prost(uint32, optional, tag = "5")]
    pub extent: Option<u32>,
    #[prost(uint32, optional, tag = "15")]
    pub version: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Feature {
    #[prost(uint64, optional, tag = "1")]
    pub id: Option<u64>,
    #[prost(uint32, repeated, tag = "2")]
    pub tags: Vec<u32>,
    #[prost(uint32, optional, tag = "3")]
    pub kind: Option<u32>,
    #[prost(uint32, repeated, tag = "4")]
    pub geometry: Vec<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Value {
    #[prost(oneof = "V", tags = "1, 2, 3, 4, 5, 6, 7")]
    pub value: Option<V>,
}

#[derive(Clone, PartialEq, prost::Oneof)]
pub enum V {
    #[prost(string, tag = "1")]
    Text(String),
    #[prost(float, tag = "2")]
    Float(f32),
    #[prost(double, tag = "3")]
    Double(f64),
    #[prost(int64, tag = "4")]
    Int(i64),
    #[prost(uint64, tag = "5")]
    Uint(u64),
    #[prost(sint64, tag = "6")]
    Sint(i64),
    #[prost(bool, tag = "7")]
    Bool(bool),
}

impl From<&str> for V {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

pub type Path = Vec<[i32; 2]>;

/// A feature before it has a layer to hold its keys and values.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub id: Option<u64>,
    pub kind: Option<u32>,
    pub geometry: Vec<u32>,
    pub attributes: Vec<(String, V)>,
}

impl Shape {
    pub fn id(self, id: u64) -> Self {
        Self { id: Some(id), ..self }
    }

    pub fn with(mut self, key: &str, value: impl Into<V>) -> Self {
        self.attributes.push((key.into(), value.into()));
        self
    }
}

pub fn raw(kind: u32, geometry: &[u32]) -> Shape {
    Shape { id: None, kind: Some(kind), geometry: geometry.to_vec(), attributes: Vec::new() }
}

/// Draws each path as the geometry type `kind` asks: as points for 1, closed for 3, and else as a line.
pub fn shape(kind: u32, paths: &[Path]) -> Shape {
    const MOVE_TO: u32 = 1;
    const LINE_TO: u32 = 2;
    const CLOSE_PATH: u32 = 7;
    let command = |id: u32, count: usize| (count as u32) << 3 | id;
    let zigzag = |step: i32| ((step << 1) ^ (step >> 31)) as u32;
    let is_points = kind == 1;
    let mut numbers = Vec::new();
    let mut cursor = [0, 0];
    for path in paths {
        for (index, &[x, y]) in path.iter().enumerate() {
            match index {
                0 => numbers.push(command(MOVE_TO, if is_points { path.len() } else { 1 })),
                1 if !is_points => numbers.push(command(LINE_TO, path.len() - 1)),
                _ => {}
            }
            numbers.push(zigzag(x - cursor[0]));
            numbers.push(zigzag(y - cursor[1]));
            cursor = [x, y];
        }
        if kind == 3 {
            numbers.push(command(CLOSE_PATH, 1));
        }
    }
    raw(kind, &numbers)
}

pub fn points(points: &[[i32; 2]]) -> Shape {
    shape(1, &[points.to_vec()])
}

pub fn line(points: &[[i32; 2]]) -> Shape {
    shape(2, &[points.to_vec()])
}

pub fn polygon(rings: &[Path]) -> Shape {
    shape(3, rings)
}

pub fn square(x: i32, y: i32, side: i32) -> Path {
    vec![[x, y], [x + side, y], [x + side, y + side], [x, y + side]]
}

pub fn hole(x: i32, y: i32, side: i32) -> Path {
    square(x, y, side).into_iter().rev().collect()
}

fn row<T: PartialEq>(table: &mut Vec<T>, item: T) -> u32 {
    table.iter().position(|known| *known == item).unwrap_or_else(|| {
        table.push(item);
        table.len() - 1
    }) as u32
}

pub fn layer(name: &str, shapes: impl IntoIterator<Item = Shape>) -> Layer {
    let mut layer = Layer { name: Some(name.into()), version: Some(2), extent: Some(4096), ..Layer::default() };
    for Shape { id, kind, geometry, attributes } in shapes {
        let tag = |(key, value)| [row(&mut layer.keys, key), row(&mut layer.values, Value { value: Some(value) })];
        let tags = attributes.into_iter().flat_map(tag).collect();
        layer.features.push(Feature { id, tags, kind, geometry });
    }
    layer
}

pub fn tile(layers: impl IntoIterator<Item = Layer>) -> Vec<u8> {
    Tile { layers: layers.into_iter().collect() }.encode_to_vec()
}

/// A tile of one layer, `land`.
pub fn land(shapes: impl IntoIterator<Item = Shape>) -> Vec<u8> {
    tile([layer("land", shapes)])
}

pub fn varints(numbers: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let mut bytes = Vec::new();
    numbers.into_iter().for_each(|number| prost::encoding::encode_varint(number, &mut bytes));
    bytes
}

/// A length-delimited field, for what `prost` would not write.
pub fn field(number: u64, bytes: &[u8]) -> Vec<u8> {
    [&varints([number << 3 | 2, bytes.len() as u64]), bytes].concat()
}

/// A tile whose one feature is these bytes, in a layer `land` with one key and one value.
pub fn wire_feature(feature: &[u8]) -> Vec<u8> {
    field(
        3,
        &[layer("land", []).encode_to_vec(), field(2, feature), field(3, b"k"), field(4, &field(1, b"v"))].concat(),
    )
}
