//! What is worth saying of a layer that both sides have at one zoom.

use super::notable::{keeps_features, stands_out};
use super::{AcrossZooms, Claim, Remark, keys, values};
use crate::base::feature::GeometryType;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, Kept, LayerFacts};
use crate::snapshot::census::{GEOMETRY_TYPE_NAMES, Name, TILE_AREA, TILE_WIDTH, geometry_type_index};

/// Whether the layer has only points, and any that came or went lie in the tiles' buffers, as far as counts can tell.
fn changes_only_copies(layer: &LayerFacts) -> bool {
    let keeps_points = matches!(&layer.reading, Fact::Known(reading) if reading.points_inside.are_equal());
    keeps_points && layer.has_only_points() && !layer.vertices.are_equal()
}

/// Of how much the layer holds.
fn of_amounts(layer: &LayerFacts) -> Vec<Remark<Claim>> {
    let mut remarks = Vec::new();
    let mut state = |claim: Claim, figures: Sides<u64>, is_worth_it: bool| {
        remarks.extend((is_worth_it && !figures.are_equal()).then_some(Remark::new(claim, figures)));
    };
    let features = layer.features;
    state(if changes_only_copies(layer) { Claim::BufferCopies } else { Claim::Features }, features, true);
    state(Claim::Tiles, layer.tiles, features.are_equal());
    for (index, name) in GEOMETRY_TYPE_NAMES.into_iter().enumerate() {
        let counts = layer.geometry_types.map(|counts| counts[index]);
        let came_or_went = (counts.old == 0 || counts.new == 0) && counts != features;
        state(Claim::GeometryType(name), counts, came_or_went || stands_out(layer, counts));
    }
    let Fact::Known(amounts) = layer.amounts else { return remarks };
    let is_notable =
        |figures: Sides<u64>, always: u64| figures.new.abs_diff(figures.old) >= always.min(figures.old / 100);
    // Where a type came or went, its count has said so.
    let keeps_type =
        |kind: GeometryType| layer.geometry_types.into_iter().all(|counts| counts[geometry_type_index(kind)] > 0);
    let length = amounts.map(|amounts| amounts.length);
    state(Claim::Length, length, keeps_type(GeometryType::LINE) && is_notable(length, TILE_WIDTH));
    let area = amounts.map(|amounts| amounts.area);
    state(Claim::Area, area, keeps_type(GeometryType::POLYGON) && is_notable(area, TILE_AREA / 4));
    let long_segments = amounts.map(|amounts| amounts.long_segments);
    let has_spikes = long_segments.new >= long_segments.old.saturating_mul(2).saturating_add(5);
    state(Claim::LongSegments, long_segments, has_spikes);
    remarks
}

/// Of the layer's names, and of points that have left their tiles.
fn of_reading(layer: &LayerFacts) -> Vec<Remark<Claim>> {
    const MIN_SAMPLED_NAMES: u64 = 3;
    let Fact::Known(reading) = &layer.reading else { return Vec::new() };
    let sampled = reading.names.sampled;
    let loses_names = sampled.old - sampled.new >= MIN_SAMPLED_NAMES.max(sampled.old / 20);
    let points = reading.points_inside;
    let loses_points = points.new < points.old && layer.features.are_equal() && stands_out(layer, points);
    let names = loses_names.then(|| Remark::new(Claim::NamesLost, reading.names.estimated));
    names.into_iter().chain(loses_points.then(|| Remark::new(Claim::PointsInside, points))).collect()
}

/// Of what only fingerprints show.
fn of_fingerprints(layer: &LayerFacts, kept: &Kept) -> Vec<Remark<Claim>> {
    let remark = |claim: Claim| Remark::new(claim, layer.features);
    let keeps_header = layer.extent.are_equal() && layer.version.are_equal();
    let mut remarks = Vec::from_iter(kept.parts.has_reversed_lines.then(|| remark(Claim::Direction)));
    match (kept.features, kept.attributes) {
        (false, _) if kept.parts.all_but_ids => remarks.push(remark(Claim::Ids)),
        (false, true) if !kept.parts.all_but_direction => remarks.push(Remark::new(Claim::Geometry, layer.vertices)),
        // Where features came or went, the order cannot be held against what it was.
        (false, false) => {
            remarks.extend((layer.features.are_equal() && keeps_header).then(|| remark(Claim::Content)));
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

pub(super) fn remarks(name: &Name, layer: &LayerFacts, across: &AcrossZooms<'_>) -> Vec<Remark<Claim>> {
    let remark = |claim: Claim| Remark::new(claim, layer.features);
    let proved = match &layer.kept {
        Fact::Known(kept) if kept.all_but_paint_order => return vec![remark(Claim::PaintOrder)],
        Fact::Known(kept) => of_fingerprints(layer, kept),
        Fact::Unknown(_) => Vec::new(),
    };
    let mut remarks = of_amounts(layer);
    remarks.extend((!layer.extent.are_equal()).then(|| remark(Claim::Extent(layer.extent))));
    remarks.extend((!layer.version.are_equal()).then(|| remark(Claim::Version(layer.version))));
    remarks.extend(proved);
    remarks.extend(keys::remarks(name, layer, across));
    if !keeps_features(layer) {
        remarks.extend(values::sizes(layer));
    }
    remarks.extend(of_reading(layer));
    remarks
}
