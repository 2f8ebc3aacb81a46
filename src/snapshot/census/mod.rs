//! The census records enough about each zoom that two builds can be told apart in words, with no old archive.
//!
//! [`take`] scans an archive on all threads. Each thread counts into a census of its own, and these are merged at the end.
//! Every figure is a sum, a maximum, or a sample that is chosen by hash, so the result does not depend on the threads.
//!
//! A [`Census`] has a [`ZoomCensus`] for each zoom. That has a [`LayerCensus`] for each layer, which has a [`KeyCensus`] for
//! each key. Each level holds counts, which say how much changed, and fingerprints, which prove what did not change. Layers
//! and keys are rows of a [`NameTable`]. A table has a limit, and the names beyond it share one row, so a census stays small
//! whatever the tiles hold.
//!
//! The same scan can also give the [`Regions`], which say where on the map each layer has its content, and a [`Drawn`] for
//! each [`PaintPlan`], which says what a map style draws. [`Sizes`] has the bytes of each layer and key. It is kept apart
//! from the census because it depends on the encoding.
//!
//! `text` writes a zoom's census as a store object, and `parse` reads it back. This module compares nothing, apart from the
//! plain [`Totals`]. `compare::facts` does that.

mod amounts;
mod attributes;
mod count;
mod drawn;
mod headings;
mod key;
mod labels;
mod least;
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
pub(crate) use least::Sketch;
pub(crate) use measure::{inside_share, share_covered};
pub(crate) use name_table::{Aligned, Name, NameTable, TableRow};
pub(crate) use numbers::{NumberRange, Numbers};
pub(crate) use paint_plan::PaintPlan;
pub(crate) use regions::{LayerRegions, Regions};
pub(crate) use sample::{Anchor, AttributeWords, IsRepeated, Pile, Sample, SampledAttributes, SampledFeature};
pub(crate) use shown_names::ShownNames;
pub(crate) use sizes::{LayerOrKey, Sizes};
pub(crate) use take::{Extras, FreshCensus, take};
pub(crate) use totals::{LayerChange, LayerTotal, Totals};
pub(crate) use wire_order::WireOrders;
pub(crate) use zoom::{GEOMETRY_TYPE_NAMES, LayerCensus, ZoomCensus, geometry_type_index};

use crate::base::support::text::lossy;

/// A group of figures that a stored census may lack. A comparison treats such figures as unknown, never as zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Figures {
    /// The length, the area and the long segments of a layer or a region. The number of features is always known.
    Amounts,
    /// The marks that tell a change of ids, or of the direction of lines, from other changes.
    Marks,
    /// The sketch of a layer's names, and the number of its points that lie inside their tiles.
    NamesAndPoints,
    /// The numbers of a key, the length and area of each of its values, and the sampled features.
    Values,
    Labels,
    /// The labels beyond [`MAX_LABEL_ZOOM`], and the names and labels under keys such as `NAME` and `title`.
    AllNames,
    /// A layer's sampled shapes, anchors and largest pile of points, and a key's sampled values and garbled strings.
    Sketches,
    /// The sums that prove which classes changed, the points of each value, and the amounts of each key.
    Classes,
    /// The measure of which way lines run.
    Headings,
    /// Which of a style layer's features are visible, and their points, length and area.
    Visible,
}

/// By zoom.
#[derive(Clone, Debug, Default)]
pub(crate) struct Census(pub BTreeMap<u8, ZoomCensus>);

impl Census {
    /// Each layer, once for each zoom that has it.
    pub fn layers(&self) -> impl Iterator<Item = (&[u8], &LayerCensus)> {
        self.0.values().flat_map(|zoom| zoom.layers.iter())
    }

    pub fn layer_names(&self) -> BTreeSet<String> {
        self.layers().map(|(name, _)| lossy(name)).collect()
    }

    /// Whether every layer and key has a row of its own.
    pub fn names_everything(&self) -> bool {
        self.0.values().all(|zoom| zoom.layers.others.is_none())
            && self.layers().all(|(_, layer)| layer.keys.others.is_none())
    }
}
