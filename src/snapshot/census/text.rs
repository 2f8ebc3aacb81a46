//! Writes one zoom's census as a store object. `parse` reads it, and `docs/store-format.md` specifies every line.

use std::fmt::{self, Write};

use itertools::Itertools;

use super::key::{KeyCensus, ValueTally};
use super::name_table::Others;
use super::smallest_hashes::SmallestHashes;
use super::wire_order::WireOrders;
use super::{
    Amounts, Anchor, Headings, IsRepeated, Labels, LayerCensus, NumberRange, Numbers, SampledAttributes,
    SampledFeature, Sketch, ZoomCensus,
};
use crate::base::support::text::percent_encoded;
use crate::snapshot::canon::text::value_word;

const HEADER: &str = "census 4";

fn write_others(out: &mut String, record: &str, others: Option<Others>) -> fmt::Result {
    match others {
        Some(others) => writeln!(out, "{record} {} {}", others.count, others.fingerprint),
        None => Ok(()),
    }
}

fn write_orders(out: &mut String, record: &str, orders: &WireOrders) -> fmt::Result {
    for (sequence, holders) in orders.iter() {
        writeln!(out, "{record} name={} {}", percent_encoded(sequence), holders.0)?;
    }
    write_others(out, &format!("other-{record}s"), orders.others)
}

fn threshold<T>(sample: &SmallestHashes<T>) -> String {
    if sample.threshold == u64::MAX { "all".to_owned() } else { format!("{:x}", sample.threshold) }
}

/// Writes a sketch as one line that starts with `record`. It writes nothing for an empty sketch.
pub(super) fn write_sketch(out: &mut String, record: &str, sketch: &Sketch) -> fmt::Result {
    if sketch.members.is_empty() {
        return Ok(());
    }
    writeln!(out, "{record} {} {:x}", threshold(sketch), sketch.members.keys().format(" "))
}

fn write_shapes(out: &mut String, layer: &LayerCensus) -> fmt::Result {
    write!(out, "shapes {}", threshold(&layer.shapes))?;
    for (hash, IsRepeated(is_repeated)) in &layer.shapes.members {
        write!(out, " {hash:x}{}", if *is_repeated { "+" } else { "" })?;
    }
    write!(out, "\nanchors {}", threshold(&layer.anchors))?;
    for (hash, Anchor { tile_id, position: [x, y] }) in &layer.anchors.members {
        write!(out, " {hash:x} {tile_id} {x} {y}")?;
    }
    writeln!(out)
}

fn write_numbers(out: &mut String, numbers: &Numbers) -> fmt::Result {
    let Numbers { count, least, greatest, mean, quantiles, fullest_bin } = numbers;
    write!(out, "numbers {count} {least:?} {greatest:?} {mean:?} {:?}", quantiles.iter().format(" "))?;
    let NumberRange { count, least, greatest } = fullest_bin;
    writeln!(out, " {count} {least:?} {greatest:?}")
}

fn write_key(out: &mut String, name: &[u8], key: &KeyCensus) -> fmt::Result {
    let counts = key.category_counts();
    let marker = if counts.is_some() { "counted" } else { "uncounted" };
    write!(out, "key name={} {} {} {marker}", percent_encoded(name), key.holders, key.values)?;
    for (type_name, features) in key.by_type() {
        write!(out, " {type_name}:{features}")?;
    }
    writeln!(out)?;
    if !key.amounts.stored_sizes().is_empty() {
        writeln!(out, "amounts {}", key.amounts.stored_sizes().iter().format(" "))?;
    }
    if key.garbled > 0 {
        writeln!(out, "garbled {}", key.garbled)?;
    }
    if let Some(numbers) = &key.numbers {
        write_numbers(out, numbers)?;
    }
    if counts.is_none() {
        write_sketch(out, "values", &key.value_sketch())?;
    }
    for count in counts.into_iter().flat_map(|counts| counts.values()).sorted_by_key(|count| &count.value) {
        let ValueTally { amounts, holders, feature_sum } = count.tally;
        write!(out, "value {} {} {holders} {feature_sum}", value_word(&count.value), amounts.features)?;
        for size in amounts.stored_sizes() {
            write!(out, " {size}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_sampled(out: &mut String, hash: u64, feature: &SampledFeature) -> fmt::Result {
    write!(out, "feature {hash:x} {} {:x} {} ", feature.tile_id, feature.direction, feature.geometry.0)?;
    match &feature.attributes {
        SampledAttributes::All(words) => writeln!(out, "all{}", words.0),
        SampledAttributes::Some(words) => writeln!(out, "some{}", words.0),
        SampledAttributes::Ambiguous => writeln!(out, "ambiguous"),
    }
}

fn write_layer(out: &mut String, name: &[u8], layer: &LayerCensus) -> fmt::Result {
    write!(out, "layer name={} {} {} {}", percent_encoded(name), layer.version, layer.extent, layer.tiles)?;
    write!(out, " {} {}", layer.geometry_types.iter().format(" "), layer.vertices)?;
    let fingerprints = [&layer.content, &layer.without_attributes, &layer.without_geometry];
    writeln!(out, " {}", fingerprints.into_iter().chain(&layer.paint_orders).format(" "))?;
    let Amounts { length, area, long_segments, points, .. } = layer.amounts;
    writeln!(out, "inside {points} {length} {area} {long_segments}")?;
    let marks = layer.marks;
    writeln!(out, "marks {} {} {} {}", marks.without_ids, marks.without_direction, marks.ends, marks.undirected_ends)?;
    writeln!(out, "sum {}", layer.feature_sum)?;
    if layer.headings != Headings::default() {
        writeln!(out, "headings {}", layer.headings.figures().format(" "))?;
    }
    write_shapes(out, layer)?;
    if layer.pile.points > 0 {
        writeln!(out, "pile {} {}", layer.pile.points, layer.pile.tile_id)?;
    }
    write_sketch(out, "names", &layer.names)?;
    write_labels(out, &layer.labels)?;
    for (hash, feature) in &layer.sample.members {
        write_sampled(out, *hash, feature)?;
    }
    for (name, key) in layer.keys.iter() {
        write_key(out, name, key)?;
    }
    write_others(out, "other-keys", layer.keys.others)?;
    write_orders(out, "key-order", &layer.key_orders)
}

/// Writes the `labels` line and a `label` line for each label. It writes nothing if the layer has no labels.
pub(super) fn write_labels(out: &mut String, labels: &Labels) -> fmt::Result {
    if labels.members.is_empty() && labels.is_whole() {
        return Ok(());
    }
    writeln!(out, "labels {}", threshold(labels))?;
    for (hash, label) in &labels.members {
        write!(out, "label {hash:x} {} {}", label.tile_id, label.position.iter().format(" "))?;
        write!(out, " name={}", percent_encoded(&label.name))?;
        writeln!(out, " {} {:x}{}", label.languages, label.digest, label.names.0)?;
    }
    Ok(())
}

fn write_zoom(out: &mut String, zoom: &ZoomCensus) -> fmt::Result {
    writeln!(out, "{HEADER}\ntiles {}\nempty {} {}", zoom.presence, zoom.empty_tiles, zoom.empty_presence)?;
    for (name, layer) in zoom.layers.iter() {
        write_layer(out, name, layer)?;
    }
    write_others(out, "other-layers", zoom.layers.others)?;
    write_orders(out, "layer-order", &zoom.layer_orders)
}

impl ZoomCensus {
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        write_zoom(&mut text, self).expect("writes to a string succeed");
        text
    }
}
