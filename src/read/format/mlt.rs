//! MapLibre Tiles, decoded by `mlt-core` into features as they are stored. Nothing is repaired.

use mlt_core::geo_types::{self, Coord, LineString, Polygon};
use mlt_core::{Decoder, LendingIterator, MltError, ParsedLayer01, Parser, PropValueRef};

use crate::base::feature::{Attribute, Command, CommandId, FeatureRecord, Geometry, GeometryType, Value};

/// One layer, with its columns decoded.
pub(super) struct Layer<'a>(ParsedLayer01<'a>);

/// Decodes the columns of every layer, in at most `max_bytes` of memory.
pub(super) fn layers(tile: &[u8], max_bytes: u32) -> Result<Vec<Layer<'_>>, String> {
    let mut decoder = Decoder::with_max_size(max_bytes);
    let stored = Parser::with_max_size(max_bytes).parse_layers(tile).map_err(explain)?;
    let decode = |(index, layer)| match layer {
        mlt_core::Layer::Tag01(layer) => {
            let name = layer.name();
            layer.decode_all(&mut decoder).map(Layer).map_err(|cause| format!("layer {name:?}: {}", explain(cause)))
        }
        // To skip it, as `mlt-core` would, is to pass content that was never looked at.
        mlt_core::Layer::Unknown(layer) => Err(format!("layer {index} has version {}; only 1 is known", layer.tag())),
        _ => Err(format!("layer {index} is of an unknown version")),
    };
    stored.into_iter().enumerate().map(decode).collect()
}

/// Puts into a user's words what an encoder may write on purpose, and `mlt-core` cannot read.
fn explain(cause: MltError) -> String {
    match cause {
        MltError::ParsingColumnType(code) => format!(
            "a column is of type {code}, which tilegate cannot read, as it cannot those of mixed or nested values; \
             encode each key with one plain type"
        ),
        // Only its text tells this case from the others that are not implemented.
        MltError::NotImplemented(case) if case.contains("index_buffer") => {
            "its polygons are stored as triangles with no outlines, and tilegate reads only outlines; \
             encode them with outlines, or without tessellation"
                .into()
        }
        MltError::NotImplemented(case) => format!("it uses an encoding that tilegate cannot read ({case})"),
        other => other.to_string(),
    }
}

impl Layer<'_> {
    pub fn name(&self) -> &str {
        self.0.name()
    }

    pub fn extent(&self) -> u32 {
        self.0.extent().get()
    }

    /// An error, `visit`'s too, names the layer and the feature.
    pub fn each_feature(&self, mut visit: impl FnMut(&FeatureRecord<'_>) -> Result<(), String>) -> Result<(), String> {
        let keys: Vec<String> = self.0.iterate_prop_names().map(|key| key.to_string()).collect();
        let mut record = FeatureRecord::default();
        let mut features = self.0.iter_features();
        let mut index = 0;
        while let Some(feature) = features.next() {
            let to_fault = |cause: String| format!("layer {:?}, feature {index}: {cause}", self.name());
            let feature = feature.map_err(|cause| to_fault(explain(cause)))?;
            record.id = feature.id();
            record.kind = draw(feature.geometry(), &mut record.geometry).map_err(to_fault)?;
            record.attributes.clear();
            for (key, property) in keys.iter().zip(feature.iter_all_properties()) {
                record.attributes.extend(property.map(|property| Attribute { key, value: value(property) }));
            }
            visit(&record).map_err(to_fault)?;
            index += 1;
        }
        Ok(())
    }
}

/// The width of an integer column is the encoder's choice, and no content.
fn value(property: PropValueRef<'_>) -> Value<'_> {
    match property {
        PropValueRef::Bool(truth) => Value::Bool(truth),
        PropValueRef::I8(number) => Value::Int(number.into()),
        PropValueRef::I32(number) => Value::Int(number.into()),
        PropValueRef::I64(number) => Value::Int(number),
        PropValueRef::U8(number) => Value::Uint(number.into()),
        PropValueRef::U32(number) => Value::Uint(number.into()),
        PropValueRef::U64(number) => Value::Uint(number),
        PropValueRef::F32(number) => Value::Float(number.to_bits()),
        PropValueRef::F64(number) => Value::Double(number.to_bits()),
        PropValueRef::Str(text) => Value::String(text.as_bytes().into()),
    }
}

/// Replaces `out` with the commands that draw `shape`.
fn draw(shape: &geo_types::Geometry<i32>, out: &mut Geometry) -> Result<GeometryType, String> {
    use geo_types::Geometry as Shape;
    out.commands.clear();
    out.points.clear();
    match shape {
        Shape::Point(point) => push(CommandId::Move, std::iter::once(point.0), out),
        Shape::MultiPoint(points) => push(CommandId::Move, points.0.iter().map(|point| point.0), out),
        Shape::LineString(line) => draw_path(&line.0, out),
        Shape::MultiLineString(lines) => lines.iter().for_each(|line| draw_path(&line.0, out)),
        Shape::Polygon(polygon) => draw_polygon(polygon, out),
        Shape::MultiPolygon(polygons) => polygons.iter().for_each(|polygon| draw_polygon(polygon, out)),
        _ => return Err("its geometry is of an unknown type".into()),
    }
    Ok(match shape {
        Shape::Point(_) | Shape::MultiPoint(_) => GeometryType::POINT,
        Shape::LineString(_) | Shape::MultiLineString(_) => GeometryType::LINE,
        _ => GeometryType::POLYGON,
    })
}

fn push(id: CommandId, points: impl ExactSizeIterator<Item = Coord<i32>>, out: &mut Geometry) {
    out.commands.push(Command { id, count: points.len() as u32 });
    out.points.extend(points.map(|point| [i64::from(point.x), i64::from(point.y)]));
}

fn draw_path(points: &[Coord<i32>], out: &mut Geometry) {
    push(CommandId::Move, points.iter().copied().take(1), out);
    if points.len() > 1 {
        push(CommandId::Line, points[1..].iter().copied(), out);
    }
}

/// Rings keep their direction, so a wrong winding stays wrong.
fn draw_polygon(polygon: &Polygon<i32>, out: &mut Geometry) {
    for LineString(ring) in std::iter::once(polygon.exterior()).chain(polygon.interiors()) {
        // `mlt-core` always appends a copy of the first point, even to a ring that was stored closed.
        draw_path(&ring[..ring.len().saturating_sub(1)], out);
        out.commands.push(Command::CLOSE);
    }
}
