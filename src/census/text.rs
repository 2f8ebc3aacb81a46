//! The store object of one zoom's census.

use std::fmt::{self, Write};
use std::str::FromStr;

use itertools::Itertools;

use super::key::{KeyCensus, TYPE_NAMES, owned};
use super::name_table::Others;
use super::wire_order::WireOrders;
use super::{Amounts, LayerCensus, ZoomCensus};
use crate::canon::Hash;
use crate::canon::text::{parse_value, value_word};
use crate::support::text::{percent_decoded, percent_encoded};

fn write_others(out: &mut String, record: &str, others: Option<Others>) -> fmt::Result {
    others.map_or(Ok(()), |others| writeln!(out, "{record} {} {}", others.count, others.fingerprint))
}

fn write_orders(out: &mut String, record: &str, orders: &WireOrders) -> fmt::Result {
    for (sequence, places) in orders.iter() {
        writeln!(out, "{record} name={} {}", percent_encoded(sequence), places.0)?;
    }
    write_others(out, &format!("other-{record}s"), orders.others)
}

fn write_key(out: &mut String, name: &[u8], key: &KeyCensus) -> fmt::Result {
    let counts = key.category_counts();
    let marker = if counts.is_some() { "counted" } else { "uncounted" };
    write!(out, "key name={} {} {} {marker}", percent_encoded(name), key.holders, key.values)?;
    for (type_name, features) in key.by_type() {
        write!(out, " {type_name}:{features}")?;
    }
    writeln!(out)?;
    for count in counts.into_iter().flat_map(|counts| counts.values()).sorted_by_key(|count| &count.value) {
        writeln!(out, "value {} {}", value_word(&count.value), count.features)?;
    }
    Ok(())
}

fn write_layer(out: &mut String, name: &[u8], layer: &LayerCensus) -> fmt::Result {
    write!(out, "layer name={} {} {} {}", percent_encoded(name), layer.version, layer.extent, layer.tiles)?;
    write!(out, " {} {}", layer.geometry_types.iter().format(" "), layer.vertices)?;
    write!(out, " {} {}", layer.amounts.length, layer.amounts.area)?;
    let fingerprints = [&layer.content, &layer.without_attributes, &layer.without_geometry];
    writeln!(out, " {}", fingerprints.into_iter().chain(&layer.paint_orders).format(" "))?;
    for (name, key) in layer.keys.iter() {
        write_key(out, name, key)?;
    }
    write_others(out, "other-keys", layer.keys.others)?;
    write_orders(out, "key-order", &layer.key_orders)
}

fn write_zoom(out: &mut String, zoom: &ZoomCensus) -> fmt::Result {
    writeln!(out, "census\ntiles {}\nempty {} {}", zoom.presence, zoom.empty_tiles, zoom.empty_places)?;
    for (name, layer) in zoom.layers.iter() {
        write_layer(out, name, layer)?;
    }
    write_others(out, "other-layers", zoom.layers.others)?;
    write_orders(out, "layer-order", &zoom.layer_orders)
}

/// The words of one line.
struct Words<'a>(std::str::Split<'a, char>);

impl Words<'_> {
    fn parse<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    fn name(&mut self) -> Option<Vec<u8>> {
        Some(percent_decoded(self.0.next()?.strip_prefix("name=")?).into_owned())
    }

    fn others(&mut self) -> Option<Others> {
        Some(Others { count: self.parse()?, fingerprint: self.parse()? })
    }

    fn order(&mut self, orders: &mut WireOrders) -> Option<()> {
        let sequence = self.name()?;
        orders.entry(&sequence).0 = self.parse()?;
        Some(())
    }

    fn layer(&mut self, layer: &mut LayerCensus) -> Option<()> {
        layer.version = self.parse()?;
        layer.extent = self.parse()?;
        layer.tiles = self.parse()?;
        for count in &mut layer.geometry_types {
            *count = self.parse()?;
        }
        layer.vertices = self.parse()?;
        let features = layer.geometry_types.iter().fold(0, |sum: u64, count| sum.saturating_add(*count));
        layer.amounts = Amounts { features, length: self.parse()?, area: self.parse()? };
        layer.content = self.parse()?;
        layer.without_attributes = self.parse()?;
        layer.without_geometry = self.parse()?;
        layer.paint_orders = self.0.by_ref().map(str::parse).try_collect().ok()?;
        Some(())
    }

    fn key(&mut self, key: &mut KeyCensus) -> Option<()> {
        key.holders = self.parse()?;
        key.values = self.parse()?;
        if self.0.next()? != "counted" {
            key.counts = None;
        }
        for word in self.0.by_ref() {
            let (type_name, features) = word.split_once(':')?;
            key.types[TYPE_NAMES.iter().position(|name| *name == type_name)?] = features.parse().ok()?;
        }
        Some(())
    }

    fn value(&mut self, key: &mut KeyCensus) -> Option<()> {
        let value = parse_value(self.0.next()?)?;
        key.count_value(Hash::value(&value), self.parse()?, || owned(value));
        Some(())
    }
}

impl ZoomCensus {
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        write_zoom(&mut text, self).expect("writes to a string succeed");
        text
    }

    /// Accepts only the very text that [`ZoomCensus::to_text`] would write.
    pub fn parse(text: &str) -> Option<Self> {
        let mut zoom = Self::default();
        // The rows that the lines which follow belong to.
        let mut layer = None;
        let mut key = None;
        for line in text.strip_prefix("census\n")?.lines() {
            let mut words = Words(line.split(' '));
            match words.0.next()? {
                "tiles" => zoom.presence = words.parse()?,
                "empty" => {
                    zoom.empty_tiles = words.parse()?;
                    zoom.empty_places = words.parse()?;
                }
                "layer" => {
                    layer = Some(zoom.layers.index_of(&words.name()?));
                    key = None;
                    words.layer(zoom.layers.at(layer?))?;
                }
                "key" => {
                    let keys = &mut zoom.layers.at(layer?).keys;
                    key = Some(keys.index_of(&words.name()?));
                    words.key(keys.at(key?))?;
                }
                "value" => words.value(zoom.layers.at(layer?).keys.at(key?))?,
                "other-keys" => zoom.layers.at(layer?).keys.others = Some(words.others()?),
                "key-order" => words.order(&mut zoom.layers.at(layer?).key_orders)?,
                "other-key-orders" => zoom.layers.at(layer?).key_orders.others = Some(words.others()?),
                "other-layers" => zoom.layers.others = Some(words.others()?),
                "layer-order" => words.order(&mut zoom.layer_orders)?,
                "other-layer-orders" => zoom.layer_orders.others = Some(words.others()?),
                _ => return None,
            }
        }
        zoom.cut_to_size();
        (zoom.to_text() == text).then_some(zoom)
    }
}
