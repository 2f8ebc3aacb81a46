//! A whole feature, as the decoder of any tile format can give it.

use super::{Geometry, GeometryType, Value};

#[derive(Debug, Default)]
pub(crate) struct FeatureRecord<'a> {
    pub id: Option<u64>,
    pub kind: GeometryType,
    pub geometry: Geometry,
    pub attributes: Vec<Attribute<'a>>,
}

#[derive(Debug)]
pub(crate) struct Attribute<'a> {
    pub key: &'a str,
    pub value: Value<'a>,
}
