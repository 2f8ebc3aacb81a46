//! The table of ops.

use serde::Serialize;
use strum::{Display, EnumMessage, IntoStaticStr, VariantArray};

/// A change that `mutate` can make. The comment on each variant is its line in `--help`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Op {
    /// Remove one tile
    DropTile,
    /// Move one vertex by one unit
    NudgeGeometry,
    /// Change one layer's version
    LayerVersion,
    /// Change every blob's bytes, but not its content
    Regzip,
    /// Change every order that the hash ignores, but no content
    Shuffle,
    /// Reverse the rings of one polygon
    ReversedWinding,
    /// Add a polygon encoded as if ClosePath moved the cursor
    ClosepathCursor,
    /// Add a polygon of 501 rings
    RingCap,
    /// Add a ring that crosses itself
    CrossedRing,
    /// Repeat one line
    DuplicateLine,
    /// Remove a layer from one tile, where its polygons continue into a neighbour
    Seam,
    /// Remove a layer from one tile, where the zooms above and below have its polygons
    ZoomGap,
    /// Clamp the lines of one layer to the tile's edges, in every tile
    NoBuffer,
    /// Remove a layer from the maximum zoom, although it is declared there
    LayerZooms,
    /// Add a line that ends three tiles away
    RendererLimit,
    /// Add two features whose key is a number in one and a string in the other
    MixedTypes,
    /// Add a feature with 700 kB of text
    TileSize,
    /// Remove a tile that polygons run into on every side
    MissingTile,
    /// Remove a layer from one tile, where its lines enter from opposite sides
    MissingLayer,
    /// Add lines that do not meet at the edges between four tiles
    LineSeam,
    /// Add named points whose positions jump at the next zoom
    FeatureJump,
    /// Add a line whose name changes at the edge between two tiles
    AttributeSeam,
    /// Add a thin polygon around the world
    WorldBand,
    /// Add lines that each occur twice
    DuplicateFeature,
    /// Add exactly 100 points to each of four tiles
    FeatureCap,
    /// Add points whose names are encoded twice
    GarbledText,
    /// Empty the names (or another key) of one layer, in every tile
    StyleUnmet,
    /// Add a feature of a class that no sprite has an icon for
    MissingIcon,
    /// Remove a large polygon, preferably of water, from one place at the maximum zoom
    LostLake,
    /// Cover one place at the maximum zoom with water
    Flood,
    /// Remove a common key from its layer, in every tile
    LostKey,
    /// Remove the second highest zoom
    LostZoom,
    /// Remove a common key from 60% of its features
    ThinnedKey,
    /// Replace a common value with another in 70% of its features
    MergedValues,
    /// Multiply a numeric key by ten
    ScaledNumbers,
    /// Encode the names of one layer twice
    GarbledNames,
    /// Rename a label at a low zoom
    RenamedLabel,
    /// Add straight lines across one tile of the maximum zoom
    Spikes,
    /// Add a label at the lowest zoom that has labels
    InventedLabel,
    /// Give each feature of one layer the attributes of another, in every tile
    ReshuffledValues,
    /// Move every feature of one layer by a pixel or more, in every tile
    ShiftedLayer,
    /// Add 100 points on one spot at the maximum zoom
    PileUp,
    /// Remove a common key from one part of the map
    RegionalKey,
    /// Remove the attribution from the metadata
    LostAttribution,
    /// Add, remove or move 1% of the features, in every tile
    WeeklyEdits,
}

impl Op {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn help(self) -> &'static str {
        self.get_documentation().expect("every op has a comment")
    }

    /// Whether every tile has the same canonical content after the op.
    pub fn keeps_content(self) -> bool {
        matches!(self, Self::Regzip | Self::Shuffle | Self::LostAttribution)
    }

    /// Whether the op chooses what to damage from the census of the whole archive.
    fn follows_census(self) -> bool {
        use Op::*;
        matches!(self, ThinnedKey | MergedValues | ScaledNumbers | GarbledNames | RenamedLabel | Spikes)
            || matches!(self, InventedLabel | ReshuffledValues | ShiftedLayer | PileUp | RegionalKey)
    }

    /// Whether the op plants its defect in a new layer of its own.
    fn adds_a_layer(self) -> bool {
        use Op::*;
        matches!(self, LineSeam | FeatureJump | AttributeSeam | WorldBand | DuplicateFeature | FeatureCap | GarbledText)
    }

    /// Whether the user can choose the tile to change with `--tile`.
    pub(super) fn takes_a_tile(self) -> bool {
        use Op::*;
        !self.follows_census()
            && !matches!(self, WorldBand | StyleUnmet)
            && !matches!(
                self,
                Regzip | Shuffle | NoBuffer | LayerZooms | LostKey | LostZoom | LostAttribution | WeeklyEdits
            )
    }

    /// Whether the op can also make a harmless change that is similar to its defect.
    pub fn has_twin(self) -> bool {
        use Op::*;
        self.follows_census()
            || matches!(self, Seam | ZoomGap | NoBuffer | LayerZooms | RendererLimit | MixedTypes | TileSize | Flood)
            || self.adds_a_layer()
            || matches!(self, MissingTile | MissingLayer | StyleUnmet | MissingIcon | LostAttribution)
    }
}
