//! What a rule is shown, and when.

use super::blob_report::{BlobReport, LayerReport};
use super::edges::{Edges, Tiles};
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

pub(super) struct LayerView<'a> {
    pub id: LayerId,
    pub layer: &'a Layer<'a>,
    /// How many features the earlier layers of the same name have in this tile. `None` if there is no such layer.
    pub earlier_features: Option<usize>,
    pub is_line_layer: bool,
    pub is_area_layer: bool,
    pub schema: Option<&'a LayerSchema>,
    /// Whether what the schema does not list is a breach.
    pub is_closed: bool,
    pub style: Option<WatchedLayer<'a>>,
}

impl LayerView<'_> {
    /// The side of a pixel, in the layer's units.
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
    /// The place of the feature in its layer.
    pub index: usize,
    pub feature: &'a Feature<'a>,
}

/// The decoded geometry of a point, line or polygon feature.
pub(super) struct ShapeView<'a> {
    pub layer: &'a LayerView<'a>,
    /// The place of the feature in its layer.
    pub feature: usize,
    /// The feature's id and tags.
    pub message: &'a Feature<'a>,
    pub kind: GeometryType,
    pub geometry: &'a Geometry,
    /// The least and the greatest corner.
    pub bounds: [Point; 2],
    /// Its lines or rings; none for points.
    pub paths: &'a Paths,
}

impl ShapeView<'_> {
    /// The lines that the line rules run on.
    pub fn checked_lines(&self) -> impl Iterator<Item = &[Point]> {
        let is_checked = self.layer.is_line_layer && self.kind == GeometryType::LINE;
        self.paths.iter().take(if is_checked { usize::MAX } else { 0 })
    }
}

/// A polygon feature, with its rings grouped as MapLibre groups them.
pub(super) struct AreaView<'a> {
    pub layer: &'a LayerView<'a>,
    pub paths: &'a Paths,
    pub polygons: &'a Polygons,
    /// For each ring, whether it is known not to touch itself.
    pub is_simple: &'a [bool],
    /// The least and the greatest corner.
    pub bounds: [Point; 2],
}

impl AreaView<'_> {
    pub fn is_in_tile(&self) -> bool {
        self.layer.is_reached_by(self.bounds)
    }
}

/// A run of tiles, with what was learnt from its blob.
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
/// Each thread has an instance for the steps from `layer` to `end_tile`, which see a distinct blob once.
/// One more instance takes the steps from `start` on, and sees every run in id order.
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

    /// `number` is the polygon's place in its feature.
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

    /// This step sees each run that the filter lets through.
    #[inline(always)]
    fn run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) {}

    /// This step is like `run`, but it also sees the runs that are read only to be compared with.
    #[inline(always)]
    fn any_run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        Ok(())
    }

    /// Each side of each tile that can be decoded, with what lies beyond it. A tile that cannot counts as absent.
    #[inline(always)]
    fn edges(&mut self, own: &Tiles, beyond: Option<&Tiles>, edges: &Edges, totals: &mut FindingTotals<'_>) {}

    /// This step comes after the scan, so `verification.contents` is complete.
    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        Ok(())
    }

    /// Whether there was anything for it to judge. If not, it is reported as not run, never as clear.
    fn has_run(&self, verification: &Verification<'_>) -> bool;
}
