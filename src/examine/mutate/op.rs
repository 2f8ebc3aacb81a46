//! The table of ops.

use std::fmt;

use serde::{Serialize, Serializer};

macro_rules! ops {
    ($($op:ident, $name:literal, $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Op {
            $($op,)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$op => $name,)*
                }
            }

            pub fn help(self) -> &'static str {
                match self {
                    $(Self::$op => $help,)*
                }
            }
        }
    };
}

ops! {
    DropTile, "drop-tile", "Remove one tile";
    NudgeGeometry, "nudge-geometry", "Move one vertex by one unit";
    LayerVersion, "layer-version", "Change one layer's version";
    Regzip, "regzip", "Change every blob's bytes, and no content";
    Shuffle, "shuffle", "Change every order that the hash absorbs, and no content";
    ReversedWinding, "reversed-winding", "Reverse the rings of one polygon";
    ClosepathCursor, "closepath-cursor", "Add a polygon encoded as if ClosePath moved the cursor";
    RingCap, "ring-cap", "Add a polygon of 501 rings";
    CrossedRing, "crossed-ring", "Add a ring that crosses itself";
    DuplicateLine, "duplicate-line", "Repeat one line";
    Seam, "seam", "Remove a layer from one tile, where its polygons run on into a neighbour";
    ZoomGap, "zoom-gap", "Remove a layer from one tile, where the zooms above and below have its polygons";
    NoBuffer, "no-buffer", "Press the lines of one layer inside their tiles, in every tile";
    LayerZooms, "layer-zooms", "Remove a layer from the deepest zoom, for which it is declared";
    RendererLimit, "renderer-limit", "Add a line that ends three tiles away";
    MixedTypes, "mixed-types", "Add two features whose key is a number in one and a string in the other";
    TileSize, "tile-size", "Add a feature with 700 kB of text";
    LostLake, "lost-lake", "Remove a large polygon, of water if there is any, from one place at the deepest zoom";
    Flood, "flood", "Cover one place at the deepest zoom with water";
    LostKey, "lost-key", "Remove a common key from its layer, in every tile";
    LostZoom, "lost-zoom", "Remove the zoom before the deepest";
    ThinnedKey, "thinned-key", "Remove a common key from six features in ten";
    MergedValues, "merged-values", "Give seven in ten of the features that have a common value another";
    ScaledNumbers, "scaled-numbers", "Multiply a numeric key by ten";
    GarbledNames, "garbled-names", "Encode the names of one layer twice";
    RenamedLabel, "renamed-label", "Rename a label that the map shows early";
    Spikes, "spikes", "Add straight lines across one tile of the deepest zoom";
    WeeklyEdits, "weekly-edits", "Add, remove or move one feature in a hundred, in every tile";
}

impl Op {
    pub fn alias(self) -> Option<&'static str> {
        match self {
            Self::ReversedWinding => Some("reverse-winding"),
            Self::RingCap => Some("501-rings"),
            _ => None,
        }
    }

    pub fn keeps_content(self) -> bool {
        matches!(self, Self::Regzip | Self::Shuffle)
    }

    /// Whether it chooses what to damage from the census of the whole archive.
    fn follows_census(self) -> bool {
        let of_names = matches!(self, Self::GarbledNames | Self::RenamedLabel);
        of_names || matches!(self, Self::ThinnedKey | Self::MergedValues | Self::ScaledNumbers | Self::Spikes)
    }

    pub(super) fn takes_a_tile(self) -> bool {
        !self.follows_census()
            && self != Self::LostZoom
            && !matches!(
                self,
                Self::Regzip | Self::Shuffle | Self::NoBuffer | Self::LayerZooms | Self::LostKey | Self::WeeklyEdits
            )
    }

    /// Whether it can also make a change that is much like its defect, and harmless.
    pub fn has_twin(self) -> bool {
        let compares_tiles = matches!(self, Self::Seam | Self::ZoomGap | Self::NoBuffer | Self::LayerZooms);
        compares_tiles
            || self.follows_census()
            || matches!(self, Self::RendererLimit | Self::MixedTypes | Self::TileSize | Self::Flood)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Op {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
