//! Decodes MapLibre Tiles with `mlt-core` and writes them as MVT. Each feature stays as it is stored, without repairs.

use mlt_core::geo_types::{self, Coord, LineString, Polygon};
use mlt_core::{Decoder, LendingIterator, MltError, ParsedLayer01, Parser, PropValueRef};

use super::mvt::LayerEncoder;
use crate::base::feature::{Command, CommandId, Geometry, GeometryType, Value};
use crate::base::support::text::quoted;

/// Replaces `out` with the tile in MVT's encoding, which may take at most `max_bytes`.
pub(super) fn as_mvt<'a>(tile: &[u8], max_bytes: usize, out: &'a mut Vec<u8>) -> Result<&'a [u8], String> {
    out.clear();
    for layer in layers(tile, max_bytes as u32)? {
        append_layer(&layer, max_bytes, out)?;
    }
    Ok(out)
}

/// Decodes the columns of every layer, in at most `max_bytes` of memory.
fn layers(tile: &[u8], max_bytes: u32) -> Result<Vec<ParsedLayer01<'_>>, String> {
    let mut decoder = Decoder::with_max_size(max_bytes);
    let stored = Parser::with_max_size(max_bytes).parse_layers(tile).map_err(explain)?;
    let mut decoded = Vec::with_capacity(stored.len());
    for (index, layer) in stored.into_iter().enumerate() {
        let layer = match layer {
            mlt_core::Layer::Tag01(layer) => layer,
            // `mlt-core` would skip this layer, but then the gate would pass content that it never checked.
            mlt_core::Layer::Unknown(layer) => {
                return Err(format!("layer {index} has version {}; only 1 is known", layer.tag()));
            }
            _ => return Err(format!("layer {index} is of an unknown version")),
        };
        let name = layer.name();
        match layer.decode_all(&mut decoder) {
            Ok(layer) => decoded.push(layer),
            Err(cause) => return Err(format!("layer {}: {}", quoted(name), explain(cause))),
        }
    }
    Ok(decoded)
}

/// Turns an error of `mlt-core` into a message. Encodings that are valid but unsupported get their own explanation.
fn explain(cause: MltError) -> String {
    match cause {
        MltError::ParsingColumnType(code) => format!(
            "a column is of type {code}, which tilegate cannot read (mixed and nested values are not supported); \
             encode each key with one plain type"
        ),
        // `mlt-core` has no variant for this case, so it can only be recognised by its text.
        MltError::NotImplemented(case) if case.contains("index_buffer") => {
            "its polygons are stored as triangles with no outlines, and tilegate reads only outlines; \
             encode them with outlines, or without tessellation"
                .into()
        }
        MltError::NotImplemented(case) => format!("it uses an encoding that tilegate cannot read ({case})"),
        other => other.to_string(),
    }
}

/// Appends one layer to an MVT tile. An error names the layer and the feature.
fn append_layer(layer: &ParsedLayer01<'_>, max_bytes: usize, out: &mut Vec<u8>) -> Result<(), String> {
    let mut encoder = LayerEncoder::new(layer.name(), layer.extent().get());
    let keys: Vec<String> = layer.iterate_prop_names().map(|key| key.to_string()).collect();
    let mut geometry = Geometry::default();
    let mut features = layer.iter_features();
    let mut index = 0;
    while let Some(feature) = features.next() {
        let to_fault = |cause: String| format!("layer {}, feature {index}: {cause}", quoted(layer.name()));
        let feature = feature.map_err(|cause| to_fault(explain(cause)))?;
        let kind = draw(feature.geometry(), &mut geometry).map_err(to_fault)?;
        let properties = keys.iter().zip(feature.iter_all_properties());
        let attributes = properties.filter_map(|(key, property)| Some((key.as_str(), value(property?))));
        encoder.add(feature.id(), kind, &geometry, attributes).map_err(to_fault)?;
        if out.len() + encoder.size() > max_bytes {
            return Err(to_fault(format!("the tile decodes to over {} MiB", max_bytes >> 20)));
        }
        index += 1;
    }
    encoder.finish(out);
    Ok(())
}

/// Converts a property to a value. The width of an integer column is the encoder's choice, so it is not content.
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

/// Appends one command with all these points.
fn push(id: CommandId, points: impl ExactSizeIterator<Item = Coord<i32>>, out: &mut Geometry) {
    out.commands.push(Command { id, count: points.len() as u32 });
    out.points.extend(points.map(|point| [i64::from(point.x), i64::from(point.y)]));
}

/// Appends a MoveTo for the first point, and a LineTo for the others.
fn draw_path(points: &[Coord<i32>], out: &mut Geometry) {
    push(CommandId::Move, points.iter().copied().take(1), out);
    if points.len() > 1 {
        push(CommandId::Line, points[1..].iter().copied(), out);
    }
}

/// Appends the rings of a polygon. They keep their direction, so a wrong winding stays wrong.
fn draw_polygon(polygon: &Polygon<i32>, out: &mut Geometry) {
    for LineString(ring) in std::iter::once(polygon.exterior()).chain(polygon.interiors()) {
        // `mlt-core` always appends a copy of the first point, even to a ring that was stored closed.
        draw_path(&ring[..ring.len().saturating_sub(1)], out);
        out.commands.push(Command::CLOSE);
    }
}
