//! The [`RuleCheck`] trait, which every rule implements, and the views of a tile that its steps receive.

use super::blob_report::{BlobReport, LayerReport};
use super::edges::{BlobTiles, Edges};
use super::geometry::TILE_PIXELS;
use super::layer_table::LayerId;
use super::style_watch::WatchedLayer;
use super::tile_set::TileSet;
use super::totals::FindingTotals;
use super::verification::Verification;
use crate::base::feature::rings::{Polygon, Polygons};
use crate::base::feature::{Geometry, GeometryType, Paths, Point, double_area};
use crate::base::support::error::Result;
use crate::base::tile::zoom_of;
use crate::examine::schema::LayerSchema;
use crate::read::archive::Entry;
use crate::read::format::mvt::{Feature, Layer};

/// A decoded layer, with the settings that apply to it.
pub(super) struct LayerView<'a> {
    pub id: LayerId,
    pub layer: &'a Layer<'a>,
    /// The number of features in this tile's earlier layers of the same name, or `None` if there is no such layer.
    pub earlier_features: Option<usize>,
    pub is_line_layer: bool,
    pub is_area_layer: bool,
    pub schema: Option<&'a LayerSchema>,
    /// Whether the schema is closed, so that a layer or key which it does not list is a breach.
    pub is_closed: bool,
    pub style: Option<WatchedLayer<'a>>,
}

impl LayerView<'_> {
    /// Returns the width of a pixel, in the layer's units.
    pub fn pixel(&self) -> f64 {
        f64::from(self.layer.extent()) / TILE_PIXELS
    }

    /// Whether a ring encloses at least one square pixel.
    pub fn covers_a_pixel(&self, ring: &[Point]) -> bool {
        double_area(ring).unsigned_abs() as f64 >= 2.0 * self.pixel().powi(2)
    }

    /// Whether a box reaches into the tile. MapLibre draws nothing of what lies only in the buffer.
    pub fn is_reached_by(&self, [low, high]: [Point; 2]) -> bool {
        high[0].min(high[1]) > 0 && low[0].max(low[1]) < self.layer.extent().into()
    }
}

/// A feature, with the layer whose tables its tags refer to.
#[derive(Clone, Copy)]
pub(super) struct FeatureView<'a> {
    pub layer: &'a LayerView<'a>,
    /// The index of the feature in its layer.
    pub index: usize,
    pub feature: &'a Feature<'a>,
}

/// The decoded geometry of a point, line or polygon feature.
pub(super) struct ShapeView<'a> {
    pub layer: &'a LayerView<'a>,
    /// The index of the feature in its layer.
    pub feature: usize,
    /// The feature's id and tags.
    pub message: &'a Feature<'a>,
    pub kind: GeometryType,
    pub geometry: &'a Geometry,
    /// The minimum and maximum corners of the bounding box.
    pub bounds: [Point; 2],
    /// The feature's lines or rings. This is empty for points.
    pub paths: &'a Paths,
}

impl ShapeView<'_> {
    /// Returns the lines that the line rules check. There are none unless this is a line in one of the line layers.
    pub fn checked_lines(&self) -> impl Iterator<Item = &[Point]> {
        let is_checked = self.layer.is_line_layer && self.kind == GeometryType::LINE;
        let count = if is_checked { usize::MAX } else { 0 };
        self.paths.iter().take(count)
    }
}

/// A polygon feature, with its rings grouped as MapLibre groups them.
pub(super) struct AreaView<'a> {
    pub layer: &'a LayerView<'a>,
    pub paths: &'a Paths,
    pub polygons: &'a Polygons,
    /// For each ring, whether it is known not to touch itself.
    pub is_simple: &'a [bool],
    /// The minimum and maximum corners of the bounding box.
    pub bounds: [Point; 2],
}

impl AreaView<'_> {
    pub fn is_in_tile(&self) -> bool {
        self.layer.is_reached_by(self.bounds)
    }
}

/// A run of tiles, with the report on its blob.
pub(super) struct RunView<'a> {
    pub verification: &'a Verification<'a>,
    pub entry: &'a Entry,
    pub blob: &'a BlobReport,
}

impl RunView<'_> {
    pub fn zoom(&self) -> u8 {
        zoom_of(self.entry.first)
    }

    pub fn tiles(&self) -> TileSet {
        TileSet::Run(self.entry.ids())
    }
}

/// The code of one rule. It implements only the steps that it needs.
///
/// Each thread has its own instance for the steps from `layer` to `end_tile`, which see each distinct blob once.
/// A separate instance runs `start` and all the steps below it, and sees every run in id order. So the two groups of
/// steps share no fields at run time, and pass data only through the `LayerReport`.
#[allow(unused_variables, reason = "the names say what each step is given")]
pub(super) trait RuleCheck: Default {
    #[inline(always)]
    fn layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {}

    #[inline(always)]
    fn feature(&mut self, feature: FeatureView<'_>, report: &mut LayerReport) {}

    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {}

    #[inline(always)]
    fn area(&mut self, area: &AreaView<'_>, report: &mut LayerReport) {}

    /// This step sees each polygon of an area. `number` is the index of the polygon in its feature.
    #[inline(always)]
    fn polygon(&mut self, area: &AreaView<'_>, number: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {}

    #[inline(always)]
    fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {}

    /// This step is given the reports of all layers of the blob.
    #[inline(always)]
    fn end_tile(&mut self, reports: &mut [LayerReport]) {}

    fn start(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        Ok(())
    }

    /// This step sees each run that the filter selects.
    #[inline(always)]
    fn run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) {}

    /// This step is like `run`, but it also sees the runs that are read only for comparison with their neighbours.
    #[inline(always)]
    fn any_run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        Ok(())
    }

    /// This step sees the sides of the tiles, with the tiles beyond them. `beyond` is `None` if those are absent. A
    /// tile that cannot be decoded counts as absent, so it is never `own`. The sides at the poles are left out.
    ///
    /// An edge between two copies of a seamless tile may be skipped. A rule that could find something at such an edge
    /// must add its condition to `Footprint::is_seamless`.
    #[inline(always)]
    fn edges(&mut self, own: &BlobTiles, beyond: Option<&BlobTiles>, edges: &Edges, totals: &mut FindingTotals<'_>) {}

    /// This step comes after the scan, so `verification.contents` is complete.
    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        Ok(())
    }

    /// Whether the rule had anything to check. If it did not, it is reported as not run, never as clear.
    fn has_run(&self, verification: &Verification<'_>) -> bool;
}
