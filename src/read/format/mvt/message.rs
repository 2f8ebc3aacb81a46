//! The tile, layer and feature messages. An unknown field is an error: it might be content that the hash would miss.

use std::borrow::Cow;

use super::wire::{Fields, Payload, narrow};
use super::{Cause, Fault};
use crate::base::feature::{Geometry, GeometryType, Value};
use crate::base::support::text::lossy;
use crate::base::support::varint;

// A layer that states no version or no extent has these, according to the specification.
pub(crate) const DEFAULT_VERSION: u32 = 1;
pub(crate) const DEFAULT_EXTENT: u32 = 4096;

/// Yields the bytes of each layer of a tile.
#[inline(always)]
pub(crate) fn layers(tile: &[u8]) -> impl Iterator<Item = Result<&[u8], Cause>> {
    Fields::new(tile).map(|field| match field? {
        (3, Payload::Bytes(layer)) => Ok(layer),
        (number, _) => Err(Cause::Field(number)),
    })
}

/// One field of a layer. A feature and a value are still encoded.
pub(crate) enum LayerField<'a> {
    Name(&'a [u8]),
    Feature(&'a [u8]),
    Key(&'a [u8]),
    Value(&'a [u8]),
    Extent(u32),
    Version(u32),
}

impl LayerField<'_> {
    // These are the field numbers that `vector_tile.proto` gives to the repeated fields of a layer.
    pub const FEATURE: u8 = 2;
    pub const KEY: u8 = 3;
    pub const VALUE: u8 = 4;
}

/// An iterator over the fields of a layer, in the order in which they are stored.
pub(crate) struct LayerFields<'a>(Fields<'a>);

pub(crate) fn layer_fields(layer: &[u8]) -> LayerFields<'_> {
    LayerFields(Fields::new(layer))
}

impl<'a> LayerFields<'a> {
    /// Takes the next field and returns its payload, if the field has this number and fewer than 128 bytes.
    #[inline(always)]
    pub fn short(&mut self, number: u8) -> Option<&'a [u8]> {
        self.0.short(number)
    }
}

impl<'a> Iterator for LayerFields<'a> {
    type Item = Result<LayerField<'a>, Cause>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some(match self.0.next()? {
            Ok((2, Payload::Bytes(feature))) => Ok(LayerField::Feature(feature)),
            Ok((4, Payload::Bytes(value))) => Ok(LayerField::Value(value)),
            Ok((3, Payload::Bytes(key))) => Ok(LayerField::Key(key)),
            Ok((1, Payload::Bytes(name))) => Ok(LayerField::Name(name)),
            Ok((5, Payload::Varint(extent))) => narrow(extent).map(LayerField::Extent),
            Ok((15, Payload::Varint(version))) => narrow(version).map(LayerField::Version),
            Ok((number, _)) => Err(Cause::Field(number)),
            Err(cause) => Err(cause),
        })
    }
}

/// Returns a layer's name for an error message. The name is empty if it is missing or comes after broken protobuf.
fn layer_name(layer: &[u8]) -> String {
    let name = |field| if let Ok(LayerField::Name(name)) = field { Some(name) } else { None };
    lossy(layer_fields(layer).filter_map(name).last().unwrap_or_default())
}

impl Cause {
    /// Makes a [`Fault`] that names the layer and the feature. `layer` is the bytes of the layer.
    #[cold]
    pub fn within(self, layer: &[u8], feature: Option<usize>) -> Fault {
        Fault { layer: Some(layer_name(layer)), feature, cause: self }
    }
}

/// Returns the name of each layer, or `None` if the tile cannot be split into layers.
pub(crate) fn layer_names(tile: &[u8]) -> Option<Vec<String>> {
    layers(tile).map(|layer| layer.ok().map(layer_name)).collect()
}

/// Empties a list and changes the type of its items. The standard library keeps the list's memory if the two types
/// have the same size, as they do when only a lifetime differs.
#[inline]
fn recycled<Old, New>(mut list: Vec<Old>) -> Vec<New> {
    list.clear();
    list.into_iter().map(|_| unreachable!("the list is empty")).collect()
}

/// A layer as it is stored, with its features still encoded.
#[derive(Default)]
pub(crate) struct Layer<'a> {
    pub bytes: &'a [u8],
    pub name: Option<&'a [u8]>,
    pub version: Option<u32>,
    pub extent: Option<u32>,
    pub keys: Vec<&'a [u8]>,
    pub values: Vec<Value<'a>>,
    pub features: Vec<&'a [u8]>,
}

impl<'a> Layer<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        let mut layer = Self::default();
        layer.refill(bytes).map(|()| layer)
    }

    /// Works like [`Layer::parse`], but reuses the memory of this layer's tables.
    pub fn refill(&mut self, bytes: &'a [u8]) -> Result<(), Fault> {
        self.bytes = bytes;
        self.name = None;
        self.version = None;
        self.extent = None;
        self.keys.clear();
        self.values.clear();
        self.features.clear();
        let to_fault = |cause: Cause| cause.within(bytes, None);
        for field in layer_fields(bytes) {
            match field.map_err(to_fault)? {
                LayerField::Feature(feature) => self.features.push(feature),
                LayerField::Value(value) => self.values.push(Value::parse(value).map_err(to_fault)?),
                LayerField::Key(key) => self.keys.push(key),
                LayerField::Name(name) => self.name = Some(name),
                LayerField::Extent(extent) => self.extent = Some(extent),
                LayerField::Version(version) => self.version = Some(version),
            }
        }
        Ok(())
    }

    /// Returns an empty layer that has the memory of this layer's tables, and that may borrow from another tile.
    #[inline]
    pub fn emptied<'b>(self) -> Layer<'b> {
        Layer {
            keys: recycled(self.keys),
            values: recycled(self.values),
            features: recycled(self.features),
            ..Layer::default()
        }
    }

    /// Parses every layer of a tile.
    pub fn all(tile: &'a [u8]) -> Result<Vec<Self>, Fault> {
        layers(tile).map(|bytes| Self::parse(bytes?)).collect()
    }

    pub fn name(&self) -> &'a [u8] {
        self.name.unwrap_or_default()
    }

    pub fn extent(&self) -> u32 {
        self.extent.unwrap_or(DEFAULT_EXTENT)
    }

    /// Decodes one feature, and its geometry into `geometry`.
    pub fn feature(&self, index: usize, geometry: &mut Geometry) -> Result<Feature<'a>, Fault> {
        let feature = Feature::parse(self.features[index])
            .and_then(|feature| geometry.decode(&feature.geometry).map(|()| feature));
        feature.map_err(|cause| cause.within(self.bytes, Some(index)))
    }

    /// Yields the keys and values of one of this layer's features.
    pub fn attributes<'s>(
        &'s self,
        feature: &'s Feature<'_>,
    ) -> impl Iterator<Item = Result<(&'a [u8], &'s Value<'a>), Cause>> {
        tags(&feature.tags, &self.keys, &self.values).map(|pair| pair.map(|(key, value)| (*key, value)))
    }
}

/// Yields a feature's keys and values, by looking up each pair of packed indices in the two tables.
#[inline(always)]
pub(crate) fn tags<'t, K, V>(
    packed: &[u8],
    keys: &'t [K],
    values: &'t [V],
) -> impl Iterator<Item = Result<(&'t K, &'t V), Cause>> {
    Tags { packed, at: 0, keys, values }
}

/// The iterator behind [`tags`]. It is a named type because the compiler did not inline `from_fn` into the hasher.
struct Tags<'p, 't, K, V> {
    packed: &'p [u8],
    at: usize,
    keys: &'t [K],
    values: &'t [V],
}

impl<'t, K, V> Iterator for Tags<'_, 't, K, V> {
    type Item = Result<(&'t K, &'t V), Cause>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.at >= self.packed.len() {
            return None;
        }
        let key = varint::read(self.packed, &mut self.at);
        // If the bytes end right after the key, the number of indices is odd.
        let odd = self.at == self.packed.len();
        let value = varint::read(self.packed, &mut self.at);
        let row = |index: u64| usize::try_from(index).unwrap_or(usize::MAX);
        let pair = match key.zip(value) {
            Some((key, value)) => self.keys.get(row(key)).zip(self.values.get(row(value))).ok_or(Cause::TagIndex),
            None => Err(if odd { Cause::OddTags } else { Cause::Protobuf }),
        };
        if pair.is_err() {
            // The iterator ends after its first error.
            self.at = self.packed.len();
        }
        Some(pair)
    }
}

// These are the bytes that start the fields of a feature. Each is `field number << 3 | wire type`.
const ID_KEY: u8 = 1 << 3;
const TAGS_KEY: u8 = 2 << 3 | 2;
const TYPE_KEY: u8 = 3 << 3;
const GEOMETRY_KEY: u8 = 4 << 3 | 2;

/// A feature that borrows all its bytes. [`Feature::parse_plain`] returns it.
#[derive(Debug, PartialEq)]
pub(crate) struct PlainFeature<'a> {
    pub id: Option<u64>,
    pub kind: GeometryType,
    pub tags: &'a [u8],
    pub geometry: &'a [u8],
}

/// A feature whose tags and geometry are still packed varints.
#[derive(Default)]
pub(crate) struct Feature<'a> {
    pub id: Option<u64>,
    pub kind: Option<GeometryType>,
    pub tags: Cow<'a, [u8]>,
    pub geometry: Cow<'a, [u8]>,
    /// Whether `tags` or `geometry` came in several pieces, which were joined.
    pub in_pieces: bool,
}

impl<'a> Feature<'a> {
    /// Parses a feature. Its fields may come in any order, and a packed field may come in several pieces.
    #[inline(always)]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Cause> {
        let mut feature = Self::default();
        let mut has_geometry = false;
        let mut has_tags = false;
        for field in Fields::new(bytes) {
            match field? {
                (4, Payload::Bytes(piece)) if !has_geometry => {
                    has_geometry = true;
                    feature.geometry = piece.into();
                }
                (2, Payload::Bytes(piece)) if !has_tags => {
                    has_tags = true;
                    feature.tags = piece.into();
                }
                (3, Payload::Varint(kind)) => feature.kind = Some(GeometryType(kind)),
                (1, Payload::Varint(id)) => feature.id = Some(id),
                (number @ (2 | 4), Payload::Bytes(piece)) => {
                    join(if number == 2 { &mut feature.tags } else { &mut feature.geometry }, piece)?;
                    feature.in_pieces = true;
                }
                (2 | 4, Payload::Varint(_)) => return Err(Cause::Unpacked),
                (number, _) => return Err(Cause::Field(number)),
            }
        }
        Ok(feature)
    }

    /// Parses a feature on the fast path. This handles the usual encoding, where each field key is one byte and each
    /// packed field is in one piece. After `None` the feature may still be valid, and [`Feature::parse`] must decide.
    #[inline(always)]
    pub fn parse_plain(bytes: &'a [u8]) -> Option<PlainFeature<'a>> {
        let mut id = None;
        let mut kind = 0;
        let mut tags = None;
        let mut geometry = None;
        let mut rest = bytes;
        // This splits off a payload whose length is a varint of one or two bytes.
        let packed = |after: &'a [u8]| match *after {
            [size @ ..0x80, ref onward @ ..] => onward.split_at_checked(size.into()),
            [low, high @ ..0x80, ref onward @ ..] => {
                onward.split_at_checked(usize::from(low & 0x7f) | usize::from(high) << 7)
            }
            _ => None,
        };
        // Each round tries the fields in the order of their numbers. Most producers need one round, and others two.
        loop {
            let before = rest.len();
            if let [ID_KEY, after @ ..] = rest {
                let (number, size) = varint::read_long(after)?;
                id = Some(number);
                rest = &after[size..];
            }
            if let ([TAGS_KEY, after @ ..], None) = (rest, tags) {
                let (piece, onward) = packed(after)?;
                tags = Some(piece);
                rest = onward;
            }
            if let [TYPE_KEY, number @ ..0x80, after @ ..] = rest {
                kind = *number;
                rest = after;
            }
            if let ([GEOMETRY_KEY, after @ ..], None) = (rest, geometry) {
                let (piece, onward) = packed(after)?;
                geometry = Some(piece);
                rest = onward;
            }
            if rest.is_empty() {
                let kind = GeometryType(kind.into());
                return Some(PlainFeature { id, kind, tags: tags.unwrap_or_default(), geometry: geometry? });
            }
            if rest.len() == before {
                return None;
            }
        }
    }

    /// Returns the geometry type. A feature that states none has type 0, which is unknown.
    pub fn kind(&self) -> GeometryType {
        self.kind.unwrap_or_default()
    }
}

/// Appends another piece of a packed field, as protobuf requires. A varint may not span two pieces.
#[cold]
fn join(packed: &mut Cow<'_, [u8]>, piece: &[u8]) -> Result<(), Cause> {
    if packed.last().is_some_and(|&byte| byte >= 0x80) {
        return Err(Cause::Protobuf);
    }
    packed.to_mut().extend_from_slice(piece);
    Ok(())
}
