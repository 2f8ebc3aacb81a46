//! Parses the store object of one zoom's census. `docs/store-format.md` specifies every line.

use std::str::FromStr;

use itertools::Itertools;

use super::key::{KeyCensus, TYPE_NAMES, ValueTally};
use super::name_table::Others;
use super::sample::AttributeWords;
use super::wire_order::WireOrders;
use super::zoom::LayerMarks;
use super::{
    Amounts, Anchor, IsRepeated, Label, LayerCensus, NumberRange, Numbers, Pile, SampledAttributes, SampledFeature,
    Sketch, TILE_WIDTH, ZoomCensus,
};
use crate::base::feature::GeometryType;
use crate::base::support::text::percent_decoded;
use crate::base::tile::END_ID;
use crate::snapshot::canon::text::{parse_attribute, parse_value};
use crate::snapshot::canon::{Hash, Mark};

/// The remaining words of one line. Each method consumes the words of one field or record, and returns `None` if they
/// are missing or malformed.
pub(super) struct Words<'a>(std::str::Split<'a, char>);

impl<'a> Words<'a> {
    pub fn of(line: &'a str) -> Self {
        Self(line.split(' '))
    }

    pub fn next(&mut self) -> Option<&'a str> {
        self.0.next()
    }

    pub fn parse<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    pub fn hex<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.parse::<Mark>()?.0.try_into().ok()
    }

    fn number(&mut self) -> Option<f64> {
        self.parse().filter(|number: &f64| number.is_finite())
    }

    pub fn name(&mut self) -> Option<Vec<u8>> {
        Some(percent_decoded(self.0.next()?.strip_prefix("name=")?).into_owned())
    }

    fn tile_id(&mut self) -> Option<u64> {
        self.parse().filter(|id| *id < END_ID)
    }

    pub fn threshold(&mut self) -> Option<u64> {
        let word = self.0.next()?;
        if word == "all" { Some(u64::MAX) } else { u64::from_str_radix(word, 16).ok() }
    }

    fn attributes(&mut self) -> Option<AttributeWords> {
        let words = self.0.by_ref().map(|word| parse_attribute(word).map(|_| format!(" {word}")));
        words.collect::<Option<String>>().map(AttributeWords)
    }

    fn others(&mut self) -> Option<Others> {
        Some(Others { count: self.parse()?, fingerprint: self.parse()? })
    }

    fn order(&mut self, orders: &mut WireOrders) -> Option<()> {
        let sequence = self.name()?;
        orders.entry(&sequence).0 = self.parse()?;
        Some(())
    }

    /// Reads the rest of a `layer` line, after the name.
    fn layer(&mut self, layer: &mut LayerCensus) -> Option<()> {
        layer.version = self.parse()?;
        layer.extent = self.parse()?;
        layer.tiles = self.parse()?;
        for count in &mut layer.geometry_types {
            *count = self.parse()?;
        }
        layer.vertices = self.parse()?;
        layer.amounts.features = layer.geometry_types.into_iter().fold(0, u64::saturating_add);
        layer.content = self.parse()?;
        layer.without_attributes = self.parse()?;
        layer.without_geometry = self.parse()?;
        layer.paint_orders = self.0.by_ref().map(str::parse).try_collect().ok()?;
        Some(())
    }

    fn amounts(&mut self, features: u64) -> Option<Amounts> {
        Amounts::parse(features, self.0.by_ref())
    }

    fn inside(&mut self, layer: &mut LayerCensus) -> Option<()> {
        let points = self.parse()?;
        layer.amounts = Amounts { points, ..self.amounts(layer.features())? };
        Some(())
    }

    fn headings(&mut self, layer: &mut LayerCensus) -> Option<()> {
        for figure in layer.headings.figures_mut() {
            *figure = self.parse()?;
        }
        Some(())
    }

    fn marks(&mut self) -> Option<LayerMarks> {
        Some(LayerMarks {
            without_ids: self.parse()?,
            without_direction: self.parse()?,
            ends: self.parse()?,
            undirected_ends: self.parse()?,
        })
    }

    pub fn sketch(&mut self) -> Option<Sketch> {
        let threshold = self.threshold()?;
        let members = self.0.by_ref().map(|word| word.parse().map(|Mark(hash)| (hash, ()))).try_collect().ok()?;
        Some(Sketch { members, threshold })
    }

    fn shapes(&mut self) -> Option<Sketch<IsRepeated>> {
        let mut shapes = Sketch { threshold: self.threshold()?, ..Sketch::default() };
        for word in self.0.by_ref() {
            let hash = u64::from_str_radix(word.trim_end_matches('+'), 16).ok()?;
            shapes.members.insert(hash, IsRepeated(word.ends_with('+')));
        }
        Some(shapes)
    }

    fn position(&mut self) -> Option<[u64; 2]> {
        let is_in_tile = |coordinate: &u64| *coordinate < TILE_WIDTH;
        Some([self.parse().filter(is_in_tile)?, self.parse().filter(is_in_tile)?])
    }

    fn anchors(&mut self) -> Option<Sketch<Anchor>> {
        let mut anchors = Sketch { threshold: self.threshold()?, ..Sketch::default() };
        while let Some(hash) = self.hex() {
            anchors.members.insert(hash, Anchor { tile_id: self.tile_id()?, position: self.position()? });
        }
        Some(anchors)
    }

    fn sampled(&mut self) -> Option<SampledFeature> {
        let tile_id = self.tile_id()?;
        let direction = self.hex()?;
        let geometry = GeometryType(self.parse()?);
        let attributes = match self.0.next()? {
            "all" => SampledAttributes::All(self.attributes()?),
            "some" => SampledAttributes::Some(self.attributes()?),
            _ => SampledAttributes::Ambiguous,
        };
        Some(SampledFeature { tile_id, direction, geometry, attributes })
    }

    pub fn label(&mut self) -> Option<Label> {
        Some(Label {
            tile_id: self.tile_id()?,
            position: self.position()?,
            name: self.name()?.into(),
            languages: self.parse()?,
            digest: self.hex()?,
            names: self.attributes()?,
        })
    }

    /// Reads the rest of a `key` line, after the name.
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

    fn numbers(&mut self) -> Option<Numbers> {
        Some(Numbers {
            count: self.parse()?,
            least: self.number()?,
            greatest: self.number()?,
            mean: self.number()?,
            quantiles: [self.number()?, self.number()?, self.number()?, self.number()?, self.number()?],
            fullest_bin: NumberRange { count: self.parse()?, least: self.number()?, greatest: self.number()? },
        })
    }

    fn value(&mut self, key: &mut KeyCensus) -> Option<()> {
        let value = parse_value(self.0.next()?)?;
        let features = self.parse()?;
        let tally = ValueTally { holders: self.parse()?, feature_sum: self.parse()?, amounts: self.amounts(features)? };
        key.count_value(Hash::value(&value), tally, || value.into_owned());
        Some(())
    }

    /// Reads the rest of a line that belongs to a layer. `record` is the first word of the line.
    fn layer_record(&mut self, record: &str, layer: &mut LayerCensus) -> Option<()> {
        match record {
            "inside" => self.inside(layer)?,
            "marks" => layer.marks = self.marks()?,
            "sum" => layer.feature_sum = self.parse()?,
            "headings" => self.headings(layer)?,
            "shapes" => layer.shapes = self.shapes()?,
            "anchors" => layer.anchors = self.anchors()?,
            "pile" => layer.pile = Pile { points: self.parse()?, tile_id: self.tile_id()? },
            "names" => layer.names = self.sketch()?,
            "labels" => layer.labels.threshold = self.threshold()?,
            "label" => {
                layer.labels.members.insert(self.hex()?, self.label()?);
            }
            "feature" => {
                layer.sample.members.insert(self.hex()?, self.sampled()?);
            }
            "other-keys" => layer.keys.others = Some(self.others()?),
            "key-order" => self.order(&mut layer.key_orders)?,
            "other-key-orders" => layer.key_orders.others = Some(self.others()?),
            _ => return None,
        }
        Some(())
    }
}

impl ZoomCensus {
    /// Parses a census object. It accepts only the exact text that [`ZoomCensus::to_text`] would write.
    pub fn parse(text: &str) -> Option<Self> {
        Self::from_records(text.lines().skip(1)).filter(|zoom| zoom.to_text() == text)
    }

    /// Parses the lines that follow the header. If a record is missing, its figures keep their default values.
    pub fn from_records<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut zoom = Self::default();
        // These are the rows of the latest `layer` and `key` lines. The lines that follow belong to them.
        let mut layer = None;
        let mut key = None;
        for line in lines {
            let mut words = Words::of(line);
            match words.next()? {
                "tiles" => zoom.presence = words.parse()?,
                "empty" => {
                    zoom.empty_tiles = words.parse()?;
                    zoom.empty_presence = words.parse()?;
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
                "amounts" => {
                    let row = zoom.layers.at(layer?).keys.at(key?);
                    row.amounts = words.amounts(row.features())?;
                }
                "garbled" => zoom.layers.at(layer?).keys.at(key?).garbled = words.parse()?,
                "numbers" => zoom.layers.at(layer?).keys.at(key?).numbers = Some(words.numbers()?),
                "values" => zoom.layers.at(layer?).keys.at(key?).uncounted = words.sketch()?,
                "value" => words.value(zoom.layers.at(layer?).keys.at(key?))?,
                "other-layers" => zoom.layers.others = Some(words.others()?),
                "layer-order" => words.order(&mut zoom.layer_orders)?,
                "other-layer-orders" => zoom.layer_orders.others = Some(words.others()?),
                record => words.layer_record(record, zoom.layers.at(layer?))?,
            }
        }
        zoom.cut_to_size();
        Some(zoom)
    }
}
