//! Owned messages, for editing a tile that the strict decoder has accepted. Values stay encoded.

use prost::Message;

use crate::base::feature::Geometry;

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Tile {
    #[prost(message, repeated, tag = "3")]
    pub layers: Vec<Layer>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Layer {
    #[prost(bytes = "vec", optional, tag = "1")]
    pub name: Option<Vec<u8>>,
    #[prost(message, repeated, tag = "2")]
    pub features: Vec<Feature>,
    #[prost(bytes = "vec", repeated, tag = "3")]
    pub keys: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = "4")]
    pub values: Vec<Vec<u8>>,
    #[prost(uint32, optional, tag = "5")]
    pub extent: Option<u32>,
    #[prost(uint32, optional, tag = "15")]
    pub version: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Feature {
    #[prost(uint64, optional, tag = "1")]
    pub id: Option<u64>,
    #[prost(uint32, repeated, tag = "2")]
    pub tags: Vec<u32>,
    #[prost(uint64, optional, tag = "3")]
    pub kind: Option<u64>,
    #[prost(bytes = "vec", optional, tag = "4")]
    pub geometry: Option<Vec<u8>>,
}

impl Feature {
    /// Leaves the feature as it is, and returns false, if a step of `geometry` does not fit in 32 bits.
    pub fn set_geometry(&mut self, geometry: &Geometry) -> bool {
        let mut bytes = Vec::new();
        let fits = geometry.encode(&mut bytes);
        if fits {
            self.geometry = Some(bytes);
        }
        fits
    }
}

impl Tile {
    /// Reads a tile. Each geometry is taken from the strict decoder, because `prost` would keep only the last piece of
    /// a geometry that is stored in several pieces.
    pub fn read(tile: &[u8]) -> Result<Self, super::Fault> {
        let layers = super::Layer::all(tile)?.iter().map(Layer::read).collect::<Result<_, _>>()?;
        Ok(Self { layers })
    }
}

impl Layer {
    /// Makes an owned copy of a layer, and checks each of its features with the strict decoder.
    fn read(wire: &super::Layer<'_>) -> Result<Self, super::Fault> {
        let to_fault = |cause: super::Cause| cause.within(wire.bytes, None);
        let mut layer = Self::decode(wire.bytes).map_err(|_| to_fault(super::Cause::Protobuf))?;
        for (index, feature) in layer.features.iter_mut().enumerate() {
            let decoded = wire.feature(index, &mut Geometry::default())?;
            for attribute in wire.attributes(&decoded) {
                attribute.map_err(to_fault)?;
            }
            if feature.geometry.is_some() {
                feature.geometry = Some(decoded.geometry.into_owned());
            }
        }
        Ok(layer)
    }
}
