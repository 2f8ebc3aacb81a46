//! The rules of `verify`, one in each file.
//!
//! Each file defines a type that implements [`RuleCheck`]. It is named after the rule's variant in the table in
//! `rule.rs`. [`RuleChecks`] is generated from that table and has one instance of each type. `for_each!` runs one
//! step on all of them.
//!
//! A rule that can check one blob alone adds its findings to the layer's `LayerReport`. A rule that needs addresses or
//! several tiles collects its evidence run by run, and adds its findings to `FindingTotals`.
//!
//! The first two paragraphs of each file become the rule's row in `docs/reference/verify.md`, and a test compares
//! the two.

mod attribute_seam;
mod commands;
mod compression;
mod container;
mod coverage;
mod degenerate;
mod duplicate_feature;
mod duplicate_line;
mod feature_cap;
mod feature_jump;
mod garbled_text;
mod landmark;
mod layer_zooms;
mod line_seam;
mod metadata;
mod misattached_hole;
mod missing_icon;
mod missing_layer;
mod missing_tile;
mod mixed_types;
mod no_buffer;
mod palindrome;
mod renderer_limit;
mod ring_cap;
mod schema;
mod seam;
mod self_intersection;
mod spur;
mod structure;
mod style_unmet;
mod tessellation;
mod tile_size;
mod winding;
mod world_band;
mod zoom_gap;

/// The names that several rules use.
mod prelude {
    pub(super) use std::collections::BTreeMap;

    pub(super) use itertools::Itertools;
    pub(super) use rustc_hash::{FxHashMap, FxHashSet};

    pub(super) use crate::base::feature::rings::Polygon;
    pub(super) use crate::base::feature::{GeometryType, Point, Value};
    pub(super) use crate::base::support::error::Result;
    pub(super) use crate::base::support::text::{counted, grouped, lossy};
    pub(super) use crate::base::tile::{Address, MAX_ZOOM, Zooms, zoom_ids};
    pub(super) use crate::examine::verify::blob_report::LayerReport;
    pub(super) use crate::examine::verify::check::{AreaView, FeatureView, LayerView, RuleCheck, RunView, ShapeView};
    pub(super) use crate::examine::verify::edges::{BlobTiles, Edges};
    pub(super) use crate::examine::verify::finding::{Spot, VerifyFinding, Worst, format_attribute, format_point};
    pub(super) use crate::examine::verify::footprint::{Footprint, LayerFootprint};
    pub(super) use crate::examine::verify::layer_table::LayerId;
    pub(super) use crate::examine::verify::pyramid::{Side, neighbour};
    pub(super) use crate::examine::verify::rule::{Rule, Severity};
    pub(super) use crate::examine::verify::tile_set::TileSet;
    pub(super) use crate::examine::verify::totals::FindingTotals;
    pub(super) use crate::examine::verify::verification::Verification;
    pub(super) use crate::read::archive::Archive;
    pub(super) use crate::read::format::mvt::{self, Feature};
}

pub(super) use self::landmark::judge_all as judge_landmarks;
use self::prelude::*;
use super::rule::with_rule_table;

macro_rules! define_checks {
    ($($rule:ident, $name:literal, $severity:ident, $module:ident;)*) => {
        /// One instance of each rule's check.
        #[derive(Default)]
        pub(super) struct RuleChecks {
            $(pub $module: $module::$rule,)*
        }

        impl RuleChecks {
            pub fn has_run(&self, rule: Rule, verification: &Verification<'_>) -> bool {
                match rule {
                    $(Rule::$rule => self.$module.has_run(verification),)*
                }
            }
        }

        /// Runs one step on every check, in the order of the table:
        /// `for_each!(check in checks => check.layer(&view, &mut report))`.
        ///
        /// The macro repeats the call for each field. A loop over trait objects would also call the steps that a rule
        /// leaves empty, and those must cost nothing in the loop over features.
        macro_rules! for_each {
            ($check:ident in $checks:expr => $step:expr) => {{
                $({
                    let $check = &mut $checks.$module;
                    $step;
                })*
            }};
        }
        pub(super) use for_each;
    };
}
with_rule_table!(define_checks);
