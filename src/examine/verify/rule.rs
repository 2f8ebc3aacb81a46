//! The table of rules. Each rule's file opens with what it finds and why that matters, which the docs repeat.

use serde::{Deserialize, Serialize};

/// Passes the table of rules to another macro. Reports list the rules in this order.
///
/// A line gives a rule's type, its name, its severity, and the file under `rules/` in which that type is a `RuleCheck`.
macro_rules! with_rule_table {
    ($define:ident) => {
        $define! {
            Container, "container", Error, container;
            Metadata, "metadata", Error, metadata;
            Coverage, "coverage", Error, coverage;
            Compression, "compression", Error, compression;
            Structure, "structure", Error, structure;
            Commands, "commands", Error, commands;
            Winding, "winding", Error, winding;
            Tessellation, "tessellation", Error, tessellation;
            MisattachedHole, "misattached-hole", Error, misattached_hole;
            RingCap, "ring-cap", Error, ring_cap;
            SelfIntersection, "self-intersection", Error, self_intersection;
            DuplicateLine, "duplicate-line", Error, duplicate_line;
            Landmark, "landmark", Error, landmark;
            Schema, "schema", Error, schema;
            Seam, "seam", Warning, seam;
            ZoomGap, "zoom-gap", Warning, zoom_gap;
            MissingTile, "missing-tile", Warning, missing_tile;
            LineSeam, "line-seam", Warning, line_seam;
            FeatureJump, "feature-jump", Warning, feature_jump;
            AttributeSeam, "attribute-seam", Warning, attribute_seam;
            MissingLayer, "missing-layer", Warning, missing_layer;
            WorldBand, "world-band", Warning, world_band;
            DuplicateFeature, "duplicate-feature", Warning, duplicate_feature;
            FeatureCap, "feature-cap", Warning, feature_cap;
            GarbledText, "garbled-text", Warning, garbled_text;
            StyleUnmet, "style-unmet", Warning, style_unmet;
            MissingIcon, "missing-icon", Warning, missing_icon;
            NoBuffer, "no-buffer", Warning, no_buffer;
            LayerZooms, "layer-zooms", Warning, layer_zooms;
            RendererLimit, "renderer-limit", Warning, renderer_limit;
            MixedTypes, "mixed-types", Warning, mixed_types;
            TileSize, "tile-size", Warning, tile_size;
            Palindrome, "palindrome", Minor, palindrome;
            Spur, "spur", Minor, spur;
            Degenerate, "degenerate", Minor, degenerate;
        }
    };
}
pub(super) use with_rule_table;

macro_rules! define_rule {
    ($($rule:ident, $name:literal, $severity:ident, $module:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[derive(strum::Display, strum::IntoStaticStr)]
        pub(crate) enum Rule {
            $(#[serde(rename = $name)] #[strum(serialize = $name)] $rule,)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$rule,)*];

            pub fn name(self) -> &'static str {
                self.into()
            }

            /// Returns the default severity of the rule's findings. A finding that is too small to see is minor
            /// instead, and a finding of a denied rule is an error.
            pub fn severity(self) -> Severity {
                match self {
                    $(Self::$rule => Severity::$severity,)*
                }
            }
        }
    };
}
with_rule_table!(define_rule);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    /// A warning about something that nobody is likely to see, such as a habit of the producer.
    #[serde(rename = "warning")]
    Minor,
    Warning,
    Error,
}
