//! Writes and parses the canonical tile as text, with one line for each feature. A pinned tile is stored in this form.

use std::fmt::Write;

use itertools::Itertools;

use super::{Attribute, CanonicalFeature, CanonicalLayer, CanonicalTile};
use crate::base::feature::{Command, CommandId, Geometry, GeometryType, Value};
use crate::base::support::text::{percent_decoded, percent_encoded};

/// Larger coordinates are rejected when parsing, which leaves room to add and subtract them without overflow.
const MAX_COORDINATE: u64 = 1 << 58;

/// Formats a value as one word, `TYPE:VALUE`. The word keeps the value's exact type and bits.
pub(crate) fn value_word(value: &Value<'_>) -> impl std::fmt::Display {
    std::fmt::from_fn(move |f| {
        write!(f, "{}:", value.type_name())?;
        match value {
            Value::String(bytes) | Value::Irregular(bytes) => write!(f, "{}", percent_encoded(bytes)),
            Value::Float(bits) => write!(f, "{bits:08x}"),
            Value::Double(bits) => write!(f, "{bits:016x}"),
            other => write!(f, "{other}"),
        }
    })
}

pub(crate) fn parse_value(word: &str) -> Option<Value<'_>> {
    Some(match word.split_once(':')? {
        ("string", text) => Value::String(percent_decoded(text)),
        ("irregular", text) => Value::Irregular(percent_decoded(text)),
        ("float", text) => Value::Float(u32::from_str_radix(text, 16).ok()?),
        ("double", text) => Value::Double(u64::from_str_radix(text, 16).ok()?),
        ("int", text) => Value::Int(text.parse().ok()?),
        ("uint", text) => Value::Uint(text.parse().ok()?),
        ("sint", text) => Value::Sint(text.parse().ok()?),
        ("bool", text) => Value::Bool(text.parse().ok()?),
        _ => return None,
    })
}

fn write_attributes(out: &mut String, attributes: &[Attribute<'_>]) -> std::fmt::Result {
    attributes.iter().try_for_each(|(key, value)| write!(out, " {}={}", percent_encoded(key), value_word(value)))
}

pub(crate) fn parse_attribute(word: &str) -> Option<Attribute<'_>> {
    let (key, value) = word.split_once('=')?;
    Some((percent_decoded(key), parse_value(value)?))
}

/// Parses one command, such as `M1,2`, `L3,4;5,6` or `Z1`, and appends it to `geometry`.
fn parse_command(word: &str, geometry: &mut Geometry) -> Option<()> {
    let (id, numbers) = match word.split_at_checked(1)? {
        ("M", numbers) => (CommandId::Move, numbers),
        ("L", numbers) => (CommandId::Line, numbers),
        ("Z", count) => {
            geometry.commands.push(Command { id: CommandId::Close, count: count.parse().ok()? });
            return Some(());
        }
        _ => return None,
    };
    let coordinate = |text: &str| text.parse::<i64>().ok().filter(|number| number.unsigned_abs() <= MAX_COORDINATE);
    let before = geometry.points.len();
    for point in numbers.split_terminator(';') {
        let (x, y) = point.split_once(',')?;
        geometry.points.push([coordinate(x)?, coordinate(y)?]);
    }
    geometry.commands.push(Command { id, count: (geometry.points.len() - before).try_into().ok()? });
    Some(())
}

fn parse_feature<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<CanonicalFeature<'a>> {
    let kind = GeometryType(words.next()?.parse().ok()?);
    let id = match words.next()? {
        "-" => None,
        id => Some(id.parse().ok()?),
    };
    let mut feature = CanonicalFeature { kind, id, geometry: Geometry::default(), attributes: Vec::new() };
    for word in words {
        if word.contains('=') {
            feature.attributes.push(parse_attribute(word)?)
        } else {
            parse_command(word, &mut feature.geometry)?
        }
    }
    Some(feature)
}

fn write_feature(out: &mut String, feature: &CanonicalFeature<'_>) -> std::fmt::Result {
    write!(out, "feature {} {}", feature.kind.0, feature.id.map_or("-".into(), |id| id.to_string()))?;
    write_attributes(out, &feature.attributes)?;
    for (command, points) in feature.geometry.steps() {
        let points = points.iter().format_with(";", |[x, y], show| show(&format_args!("{x},{y}")));
        match command.id {
            CommandId::Move => write!(out, " M{points}"),
            CommandId::Line => write!(out, " L{points}"),
            CommandId::Close => write!(out, " Z{}", command.count),
        }?;
    }
    writeln!(out)
}

fn write_layer(out: &mut String, layer: &CanonicalLayer<'_>) -> std::fmt::Result {
    let order = if layer.ordered { "ordered" } else { "sorted" };
    writeln!(out, "layer {} {} {order} name={}", layer.version, layer.extent, percent_encoded(&layer.name))?;
    for step in &layer.paint_order {
        out.push_str("order");
        write_attributes(out, step)?;
        out.push('\n');
    }
    for feature in &layer.features {
        write_feature(out, feature)?;
    }
    Ok(())
}

impl<'a> CanonicalTile<'a> {
    /// Returns the total length of the keys and string values of all features. The text form repeats a key or value for
    /// each feature that has it, so it can be much larger than the tile.
    pub fn attribute_bytes(&self) -> u64 {
        let size = |(key, value): &Attribute<'_>| match value {
            Value::String(bytes) | Value::Irregular(bytes) => key.len() + bytes.len(),
            _ => key.len(),
        };
        let features = self.layers.iter().flat_map(|layer| &layer.features);
        features.flat_map(|feature| &feature.attributes).map(|attribute| size(attribute) as u64).sum()
    }

    pub fn to_text(&self) -> String {
        let mut out = String::from("tile\n");
        for layer in &self.layers {
            write_layer(&mut out, layer).expect("writes to a string succeed");
        }
        out
    }

    pub fn from_text(text: &'a str) -> Option<Self> {
        let mut tile = Self::default();
        for line in text.strip_prefix("tile\n")?.lines() {
            let mut words = line.split(' ');
            match words.next()? {
                "feature" => tile.layers.last_mut()?.features.push(parse_feature(words)?),
                "order" => tile.layers.last_mut()?.paint_order.push(words.map(parse_attribute).collect::<Option<_>>()?),
                "layer" => {
                    let (version, extent, order, name) = words.collect_tuple()?;
                    let version = version.parse().ok()?;
                    let extent = extent.parse().ok()?;
                    let name = percent_decoded(name.strip_prefix("name=")?);
                    tile.layers.push(CanonicalLayer {
                        name,
                        version,
                        extent,
                        ordered: order == "ordered",
                        ..CanonicalLayer::default()
                    });
                }
                _ => return None,
            }
        }
        Some(tile)
    }
}
