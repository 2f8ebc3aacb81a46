//! The census records enough statistics about each zoom to describe how two builds differ, without the old archive.
//!
//! [`take`] scans an archive on all threads. Each thread counts into its own census, and these are merged at the end.
//! Every figure is a sum, a maximum, or a sample that is chosen by hash, so the result does not depend on the threads.
//!
//! A [`Census`] has a [`ZoomCensus`] for each zoom. That has a [`LayerCensus`] for each layer, which has a
//! [`KeyCensus`] for each key. Each level has counts, which say how much changed, and fingerprints, which prove what
//! did not change. Layers and keys are rows of a [`NameTable`]. A table has a limit, and the names beyond it share one
//! row, so a census stays small whatever the tiles contain.
//!
//! Counts are *per addressed tile*: a blob that 100 tiles share is counted 100 times. Positions and lengths are in
//! *census units*, of which a tile is [`TILE_WIDTH`] wide whatever the layer's extent is.
//!
//! The same scan can also give the [`Regions`], which say where on the map each layer has its content, and a [`Drawn`]
//! for each [`PaintPlan`], which says what a map style draws. [`Sizes`] has the bytes of each layer and key. It is kept
//! apart from the census because it depends on the encoding.
//!
//! To follow one tile through the code, start in `count`. It calls `measure` for each geometry, `attributes` for the
//! keys and values, `pick` for the samples and labels, and `paint` for the map styles.
//!
//! `text` writes a zoom's census as a store object, and `parse` reads it back. Two censuses are compared in
//! `compare::facts`. Only the simple [`Totals`] are compared here.

mod amounts;
mod attributes;
mod count;
mod drawn;
mod headings;
mod key;
mod labels;
mod measure;
mod name_table;
mod numbers;
mod paint;
mod paint_plan;
mod parse;
mod pick;
mod regions;
mod regions_builder;
mod sample;
mod shown_names;
mod sizes;
mod smallest_hashes;
mod tables;
mod take;
mod text;
mod totals;
mod wire_order;
mod zoom;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use amounts::{Amounts, Dimension, TILE_AREA, TILE_WIDTH};
pub(crate) use drawn::{ByMapZoom, Drawn, DrawnPart, DrawnTally};
pub(crate) use headings::Headings;
pub(crate) use key::{KeyCensus, ValueTally, kind_of_type};
pub(crate) use labels::{Label, Labels, MAX_LABEL_ZOOM, is_name_key, is_plain_name_key, name_rank};
pub(crate) use measure::{inside_share, share_covered};
pub(crate) use name_table::{Aligned, Name, NameTable, TableRow};
pub(crate) use numbers::{NumberRange, Numbers};
pub(crate) use paint_plan::PaintPlan;
pub(crate) use regions::{LayerRegions, Regions};
pub(crate) use sample::{Anchor, AttributeWords, IsRepeated, Pile, Sample, SampledAttributes, SampledFeature};
pub(crate) use shown_names::ShownNames;
pub(crate) use sizes::{LayerOrKey, Sizes};
pub(crate) use smallest_hashes::Sketch;
pub(crate) use take::{Extras, FreshCensus, take};
pub(crate) use totals::{LayerChange, LayerTotal, Totals};
pub(crate) use wire_order::WireOrders;
pub(crate) use zoom::{GEOMETRY_TYPE_NAMES, LayerCensus, ZoomCensus, geometry_type_index};

use crate::base::support::text::lossy;

/// A group of figures that a stored census may lack. A comparison treats such figures as unknown, never as zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Figures {
    /// The length, the area and the long segments of a layer or a region. The number of features is always recorded.
    Amounts,
    /// The marks that distinguish a change of ids, or of the direction of lines, from other changes.
    Marks,
    /// The sketch of a layer's names, and the number of its points that lie inside their tiles.
    NamesAndPoints,
    /// The statistics of a key's numbers, the length and area of each of its values, and the sampled features.
    Values,
    /// The named points of each layer.
    Labels,
    /// The labels above [`MAX_LABEL_ZOOM`], and the names and labels under keys such as `NAME` and `title`.
    AllNames,
    /// A layer's sampled shapes, anchors and largest pile of points, and a key's sampled values and garbled strings.
    Sketches,
    /// The sums that prove which classes changed, the points of each value, and the amounts of each key.
    Classes,
    /// The sums that show in which direction lines run.
    Headings,
    /// Which of a style layer's features are visible, and their points, length and area.
    Visible,
}

/// The census of each zoom of an archive.
#[derive(Clone, Debug, Default)]
pub(crate) struct Census(pub BTreeMap<u8, ZoomCensus>);

impl Census {
    /// Returns the name and the census of each layer, once for each zoom that has the layer.
    pub fn layers(&self) -> impl Iterator<Item = (&[u8], &LayerCensus)> {
        self.0.values().flat_map(|zoom| zoom.layers.iter())
    }

    pub fn layer_names(&self) -> BTreeSet<String> {
        self.layers().map(|(name, _)| lossy(name)).collect()
    }

    /// Returns whether every layer and key has its own row, so that none is in a shared row.
    pub fn names_everything(&self) -> bool {
        self.0.values().all(|zoom| zoom.layers.others.is_none())
            && self.layers().all(|(_, layer)| layer.keys.others.is_none())
    }
}
