//! A file for each rule, and [`RuleChecks`], which takes each step with all of them.

mod commands;
mod compression;
mod container;
mod coverage;
mod degenerate;
mod duplicate_feature;
mod duplicate_line;
mod feature_cap;
mod garbled_text;
mod landmark;
mod layer_zooms;
mod line_seam;
mod metadata;
mod misattached_hole;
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
mod zoom_gap;

/// What most rules import.
mod prelude {
    pub(in crate::examine::verify::rules) use crate::base::support::error::Result;
    pub(in crate::examine::verify::rules) use crate::examine::verify::blob_report::LayerReport;
    pub(in crate::examine::verify::rules) use crate::examine::verify::check::{
        AreaView, LayerView, RuleCheck, RunView, ShapeView,
    };
    pub(in crate::examine::verify::rules) use crate::examine::verify::contents::Contents;
    pub(in crate::examine::verify::rules) use crate::examine::verify::finding::{Finding, Worst, format_point};
    pub(in crate::examine::verify::rules) use crate::examine::verify::rule::Rule;
    pub(in crate::examine::verify::rules) use crate::examine::verify::tile_set::TileSet;
    pub(in crate::examine::verify::rules) use crate::examine::verify::totals::FindingTotals;
    pub(in crate::examine::verify::rules) use crate::examine::verify::verification::Verification;
}

use self::prelude::*;
use super::edges::{Edges, Tiles};
use super::rule::with_rule_table;
use crate::base::feature::rings::Polygon;
use crate::read::format::mvt::Feature;

// The calls are spelled out, not made through a list of trait objects, so that the steps which a rule leaves empty
// cost nothing in the loop over features.
macro_rules! define_checks {
    ($($rule:ident, $name:literal, $severity:ident, $module:ident;)*) => {
        #[derive(Default)]
        pub(super) struct RuleChecks {
            $($module: $module::$rule,)*
        }

        impl RuleChecks {
            pub fn layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
                $(self.$module.layer(layer, report);)*
            }

            #[inline(always)]
            pub fn feature(&mut self, feature: &Feature<'_>, report: &mut LayerReport) {
                $(self.$module.feature(feature, report);)*
            }

            #[inline(always)]
            pub fn attributes(
                &mut self,
                layer: &LayerView<'_>,
                index: usize,
                feature: &Feature<'_>,
                report: &mut LayerReport,
            ) {
                $(self.$module.attributes(layer, index, feature, report);)*
            }

            #[inline(always)]
            pub fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
                $(self.$module.shape(shape, report);)*
            }

            #[inline(always)]
            pub fn area(&mut self, area: &AreaView<'_>, report: &mut LayerReport) {
                $(self.$module.area(area, report);)*
            }

            #[inline(always)]
            pub fn polygon(
                &mut self,
                area: &AreaView<'_>,
                number: usize,
                polygon: &Polygon<'_>,
                report: &mut LayerReport,
            ) {
                $(self.$module.polygon(area, number, polygon, report);)*
            }

            pub fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
                $(self.$module.end_layer(layer, report);)*
            }

            pub fn start(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
                $(self.$module.start(verification, totals)?;)*
                Ok(())
            }

            pub fn run(
                &mut self,
                verification: &Verification<'_>,
                run: &RunView<'_>,
                totals: &mut FindingTotals<'_>,
            ) -> Result<()> {
                $(self.$module.run(verification, run, totals)?;)*
                Ok(())
            }

            pub fn any_run(
                &mut self,
                verification: &Verification<'_>,
                run: &RunView<'_>,
                totals: &mut FindingTotals<'_>,
            ) -> Result<()> {
                $(self.$module.any_run(verification, run, totals)?;)*
                Ok(())
            }

            #[inline(always)]
            pub fn edges(
                &mut self,
                own: &Tiles,
                beyond: Option<&Tiles>,
                edges: &Edges,
                totals: &mut FindingTotals<'_>,
            ) {
                $(self.$module.edges(own, beyond, edges, totals);)*
            }

            pub fn finish(
                &mut self,
                verification: &Verification<'_>,
                contents: &Contents,
                totals: &mut FindingTotals<'_>,
            ) -> Result<()> {
                $(self.$module.finish(verification, contents, totals)?;)*
                Ok(())
            }

            pub fn has_run(&self, rule: Rule, verification: &Verification<'_>, contents: &Contents) -> bool {
                match rule {
                    $(Rule::$rule => self.$module.has_run(verification, contents),)*
                }
            }
        }
    };
}
with_rule_table!(define_checks);

pub(super) use landmark::judge_all as judge_landmarks;
