//! Chooses what to say about a layer that both sides have at one zoom.

use super::{AcrossZooms, Claim, Remark, keys, values};
use crate::base::feature::GeometryType;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, LayerFacts, Unchanged};
use crate::snapshot::census::{GEOMETRY_TYPE_NAMES, Name, TILE_AREA, TILE_WIDTH, geometry_type_index};

/// Whether the two sides are proved to have the same features, apart from their attributes.
pub(super) fn keeps_features(layer: &LayerFacts) -> bool {
    matches!(&layer.kept, Fact::Known(kept) if kept.features)
}

/// Whether a change in the count of some of the layer's features is worth a statement.
///
/// It is not, if the change in the layer's total number of features can explain it. If features were added, removed or
/// reshaped, the change must also be large.
pub(super) fn stands_out(layer: &LayerFacts, counts: Sides<u64>) -> bool {
    const MIN_CHANGE: u64 = 5;
    let signed = |counts: Sides<u64>| i128::from(counts.new) - i128::from(counts.old);
    let net = signed(layer.features);
    let change = counts.new.abs_diff(counts.old);
    let is_large = change >= MIN_CHANGE && change >= counts.old / 5;
    !(net.min(0)..=net.max(0)).contains(&signed(counts)) && (is_large || keeps_features(layer))
}

/// Whether the layer has only points, and the counts show that the added or removed ones lie in the tiles' buffers.
fn changes_only_copies(layer: &LayerFacts) -> bool {
    let keeps_points = matches!(&layer.reading, Fact::Known(reading) if reading.points_inside.are_equal());
    keeps_points && layer.has_only_points() && !layer.vertices.are_equal()
}

/// Returns the remarks about how many features and tiles the layer has.
fn count_remarks(layer: &LayerFacts) -> Vec<Remark<Claim>> {
    let mut remarks = Vec::new();
    let features = layer.features;
    if !features.are_equal() {
        let claim = if changes_only_copies(layer) { Claim::BufferCopies } else { Claim::Features };
        remarks.push(Remark::new(claim, features));
    } else if !layer.tiles.are_equal() {
        remarks.push(Remark::new(Claim::Tiles, layer.tiles));
    }
    for (index, name) in GEOMETRY_TYPE_NAMES.into_iter().enumerate() {
        let counts = layer.geometry_types.map(|counts| counts[index]);
        let is_new_or_gone = (counts.old == 0 || counts.new == 0) && counts != features;
        if !counts.are_equal() && (is_new_or_gone || stands_out(layer, counts)) {
            remarks.push(Remark::new(Claim::GeometryType(name), counts));
        }
    }
    remarks
}

/// Whether both sides have features of this geometry type.
fn keeps_type(layer: &LayerFacts, kind: GeometryType) -> bool {
    layer.geometry_types.into_iter().all(|counts| counts[geometry_type_index(kind)] > 0)
}

/// Whether a length or an area changed by at least 1%, or by at least the amount `always_notable`.
fn is_notable(figures: Sides<u64>, always_notable: u64) -> bool {
    !figures.are_equal() && figures.new.abs_diff(figures.old) >= always_notable.min(figures.old / 100)
}

/// Returns the remarks about the layer's length, area and long segments.
fn size_remarks(layer: &LayerFacts) -> Vec<Remark<Claim>> {
    let Fact::Known(amounts) = layer.amounts else { return Vec::new() };
    let mut remarks = Vec::new();
    // If a geometry type is new or gone, the remark about its count already says so.
    let length = amounts.map(|amounts| amounts.length);
    if keeps_type(layer, GeometryType::LINE) && is_notable(length, TILE_WIDTH) {
        remarks.push(Remark::new(Claim::Length, length));
    }
    let area = amounts.map(|amounts| amounts.area);
    if keeps_type(layer, GeometryType::POLYGON) && is_notable(area, TILE_AREA / 4) {
        remarks.push(Remark::new(Claim::Area, area));
    }
    let long_segments = amounts.map(|amounts| amounts.long_segments);
    let has_spikes = long_segments.new >= long_segments.old.saturating_mul(2).saturating_add(5);
    if has_spikes && !long_segments.are_equal() {
        remarks.push(Remark::new(Claim::LongSegments, long_segments));
    }
    remarks
}

/// Returns the remarks about lost names, and about points that have left their tiles.
fn name_and_point_remarks(layer: &LayerFacts) -> Vec<Remark<Claim>> {
    const MIN_SAMPLED_NAMES: u64 = 3;
    let Fact::Known(reading) = &layer.reading else { return Vec::new() };
    let mut remarks = Vec::new();
    let sampled = reading.names.sampled;
    if sampled.old - sampled.new >= MIN_SAMPLED_NAMES.max(sampled.old / 20) {
        remarks.push(Remark::new(Claim::NamesLost, reading.names.estimated));
    }
    let points = reading.points_inside;
    if points.new < points.old && layer.features.are_equal() && stands_out(layer, points) {
        remarks.push(Remark::new(Claim::PointsInside, points));
    }
    remarks
}

/// Returns the remarks about changes that only fingerprints can show.
fn fingerprint_remarks(layer: &LayerFacts, kept: &Unchanged) -> Vec<Remark<Claim>> {
    let remark = |claim: Claim| Remark::new(claim, layer.features);
    let mut remarks = Vec::new();
    if kept.parts.has_reversed_lines {
        remarks.push(remark(Claim::Direction));
    }
    // `kept.features` proves that the geometry and ids are the same. `kept.attributes` proves that the attributes and
    // ids are.
    match (kept.features, kept.attributes) {
        (false, _) if kept.parts.all_but_ids => remarks.push(remark(Claim::Ids)),
        (false, true) if !kept.parts.all_but_direction => remarks.push(Remark::new(Claim::Geometry, layer.vertices)),
        (false, false) => {
            if layer.features.are_equal() && layer.extent.are_equal() && layer.version.are_equal() {
                remarks.push(remark(Claim::Content));
            }
            // These are different features, so their order cannot be compared with the old order.
            return remarks;
        }
        (false, true) | (true, _) => {}
    }
    match kept.paint_order {
        Fact::Known(true) if kept.features && !kept.all_but_keys() => remarks.push(remark(Claim::Attributes)),
        Fact::Known(true) => {}
        Fact::Known(false) => remarks.push(remark(Claim::PaintOrder)),
        Fact::Unknown(_) => remarks.push(remark(Claim::PaintOrderUnknown)),
    }
    remarks
}

/// Returns all the remarks about a layer that changed, including those about its keys.
pub(super) fn remarks(name: &Name, layer: &LayerFacts, across: &AcrossZooms<'_>) -> Vec<Remark<Claim>> {
    let remark = |claim: Claim| Remark::new(claim, layer.features);
    let proved = match &layer.kept {
        Fact::Known(kept) if kept.all_but_paint_order => return vec![remark(Claim::PaintOrder)],
        Fact::Known(kept) => fingerprint_remarks(layer, kept),
        Fact::Unknown(_) => Vec::new(),
    };
    let mut remarks = count_remarks(layer);
    remarks.extend(size_remarks(layer));
    if !layer.extent.are_equal() {
        remarks.push(remark(Claim::Extent(layer.extent)));
    }
    if !layer.version.are_equal() {
        remarks.push(remark(Claim::Version(layer.version)));
    }
    remarks.extend(proved);
    remarks.extend(keys::remarks(name, layer, across));
    if !keeps_features(layer) {
        remarks.extend(values::sizes(layer));
    }
    remarks.extend(name_and_point_remarks(layer));
    remarks
}
