//! Records where on the map each layer has its features, length and area at one zoom, and where its features lack
//! their common keys.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;

use super::name_table::{Name, NameTable, Others, TableRow};
use super::parse::Words;
use super::{Amounts, Figures, TILE_WIDTH};
use crate::base::support::stats::add;
use crate::base::support::text::{percent_decoded, percent_encoded, plain_number};
use crate::base::tile::{Address, Cell};

/// Regions are measured in whole pixels of a 256-pixel tile, which keeps their object small.
pub(super) const PIXEL_WIDTH: u64 = TILE_WIDTH / 256;
pub(super) const PIXEL_AREA: u64 = PIXEL_WIDTH * PIXEL_WIDTH;

pub(crate) type CountsByRegion = BTreeMap<Cell, u64>;

fn add_counts(sums: &mut CountsByRegion, counts: impl IntoIterator<Item = (Cell, u64)>) {
    for (region, count) in counts {
        add(sums.entry(region).or_default(), count, 1);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LayerRegions {
    /// The layer's amounts in each region that contains the layer, in the order of tile ids.
    pub amounts: Vec<(Cell, Amounts)>,
    /// For each common key, the number of features in each region that lack it. In a stored object, these regions have
    /// the level [`Regions::key_level`].
    pub lacking: BTreeMap<Name, CountsByRegion>,
}

impl LayerRegions {
    /// Adds the amounts `each` for `tiles` tiles of one region. Regions must be added in the order of tile ids.
    #[inline]
    pub(super) fn add(&mut self, region: Cell, each: Amounts, tiles: u64) {
        if self.amounts.last().is_none_or(|(last, _)| *last != region) {
            self.amounts.push((region, Amounts::default()));
        }
        self.amounts.last_mut().expect("it has just been given one").1.add(each, tiles);
    }

    /// Returns the same figures, summed into the larger regions of `level`.
    pub fn at_level(&self, level: u8) -> Self {
        let mut coarser = Self::default();
        for (region, amounts) in &self.amounts {
            coarser.add(region.at_level(level), *amounts, 1);
        }
        for (key, lacking) in &self.lacking {
            let counts = lacking.iter().map(|(region, count)| (region.at_level(level), *count));
            add_counts(coarser.lacking.entry(key.clone()).or_default(), counts);
        }
        coarser
    }
}

impl TableRow for LayerRegions {
    const MAX_ROWS: usize = 64;

    fn merge(&mut self, later: Self) {
        for (region, amounts) in later.amounts {
            self.add(region, amounts, 1);
        }
    }

    fn summary(&self) -> Others {
        Others::default()
    }
}

/// The amounts of each layer in each region of one zoom. A *region* is a cell of the highest level at which at most
/// 4,096 cells contain tiles.
#[derive(Clone, Debug, Default)]
pub(crate) struct Regions {
    /// The zoom of the tiles that were measured.
    pub z: u8,
    /// The zoom of the ancestor tiles that define the regions.
    pub level: u8,
    /// The level of the regions in which missing keys are recorded. It is `None` if they are not recorded.
    pub key_level: Option<u8>,
    pub layers: NameTable<LayerRegions>,
    /// The figures that were not recorded.
    pub unrecorded: &'static [Figures],
}

impl Regions {
    /// Returns the regions that contain at least one layer, in sorted order.
    pub fn occupied(&self) -> Vec<Cell> {
        self.layers.iter().flat_map(|(_, layer)| &layer.amounts).map(|(region, _)| *region).sorted().dedup().collect()
    }

    /// Splits the regions into four parts, by whether their x and y are even or odd. Each part is stored as a separate
    /// object, so one changed tile rewrites only a quarter of the regions.
    pub fn quarters(&self) -> impl Iterator<Item = Self> {
        (0..4).map(|quarter| {
            let is_in_quarter = |region: &Cell| {
                let Address { x, y, .. } = region.ancestor();
                x % 2 + y % 2 * 2 == quarter
            };
            self.part(is_in_quarter)
        })
    }

    /// Returns a copy that has only the chosen regions, with the missing keys summed at `key_level`.
    fn part(&self, is_chosen: impl Fn(&Cell) -> bool) -> Self {
        let mut part = self.clone();
        for layer in part.layers.rows_mut() {
            layer.amounts.retain(|(region, _)| is_chosen(region));
            for lacking in layer.lacking.values_mut() {
                lacking.retain(|region, _| is_chosen(region));
            }
            layer.lacking = layer.at_level(self.key_level.unwrap_or(self.level)).lacking;
        }
        part
    }

    /// Adds another of the parts that [`Regions::quarters`] made.
    pub fn join(mut self, part: Self) -> Self {
        for (name, more) in part.layers.iter() {
            let layer = self.layers.entry(name);
            layer.amounts.extend(&more.amounts);
            layer.amounts.sort_by_key(|(region, _)| *region);
            for (key, lacking) in &more.lacking {
                add_counts(layer.lacking.entry(key.clone()).or_default(), lacking.clone());
            }
        }
        self
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("regions {} {}\n", self.z, self.level);
        text.extend(self.layers.iter().map(|(name, _)| format!("layer name={}\n", percent_encoded(name))));
        if self.layers.others.is_some() {
            text += "other-layers\n";
        }
        let mut columns = self.layers.iter().map(|(_, layer)| layer.amounts.iter().peekable()).collect_vec();
        for region in self.occupied() {
            let Address { x, y, .. } = region.ancestor();
            let fields = columns.iter_mut().map(|column| {
                let own = column.next_if(|(cell, _)| *cell == region);
                own.map(|(_, amounts)| to_field(*amounts)).unwrap_or_default()
            });
            writeln!(text, "{x} {y} {}", fields.format(";")).expect("writes to a string succeed");
        }
        if let Some(level) = self.key_level {
            text += &format!("keys {level}\n");
        }
        for (name, layer) in self.layers.iter() {
            for (key, lacking) in &layer.lacking {
                text += &format!("lacking name={} name={}", percent_encoded(name), percent_encoded(key));
                for (region, count) in lacking {
                    let Address { x, y, .. } = region.ancestor();
                    text += &format!(" {x},{y},{count}");
                }
                text.push('\n');
            }
        }
        text
    }

    /// Reads what follows the first word of a `lacking` line.
    fn read_lacking(&mut self, mut words: Words<'_>) -> Option<()> {
        let lacking = self.layers.entry(&words.name()?).lacking.entry(words.name()?.into()).or_default();
        while let Some(word) = words.next() {
            let (x, y, count) = word.split(',').collect_tuple()?;
            let ancestor = Address::new(self.key_level?.into(), plain_number(x)?, plain_number(y)?).ok()?;
            lacking.insert(Cell::under(ancestor, self.z)?, plain_number(count)?);
        }
        Some(())
    }

    /// Parses a `regions` object. It accepts only the exact text that [`Regions::to_text`] would write.
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let (z, level) = lines.next()?.strip_prefix("regions ")?.split_once(' ')?;
        let mut regions = Self { z: plain_number(z)?, level: plain_number(level)?, ..Self::default() };
        for line in lines {
            if let Some(name) = line.strip_prefix("layer name=") {
                regions.layers.index_of(&percent_decoded(name));
            } else if let Some(level) = line.strip_prefix("keys ") {
                regions.key_level = Some(plain_number(level).filter(|level| *level <= regions.level)?);
            } else if let Some(rest) = line.strip_prefix("lacking ") {
                regions.read_lacking(Words::of(rest))?;
            } else if line == "other-layers" {
                regions.layers.others = Some(Others::default());
            } else {
                let (x, y, fields) = line.split(' ').collect_tuple()?;
                let ancestor = Address::new(regions.level.into(), plain_number(x)?, plain_number(y)?).ok()?;
                let region = Cell::under(ancestor, regions.z)?;
                for (layer, field) in regions.layers.rows_mut().zip(fields.split(';')) {
                    if !field.is_empty() {
                        layer.add(region, parse_field(field)?, 1);
                    }
                }
            }
        }
        regions.layers.cut(LayerRegions::MAX_ROWS);
        (regions.to_text() == text).then_some(regions)
    }
}

/// Formats amounts as `FEATURES,AREA,LENGTH`, in pixels and without trailing zeros.
fn to_field(amounts: Amounts) -> String {
    match [amounts.features, amounts.area / PIXEL_AREA, amounts.length / PIXEL_WIDTH] {
        [features, 0, 0] => features.to_string(),
        [features, area, 0] => format!("{features},{area}"),
        [features, area, length] => format!("{features},{area},{length}"),
    }
}

fn parse_field(field: &str) -> Option<Amounts> {
    let mut numbers = field.split(',');
    let mut next = |unit: u64| numbers.next().map_or(Some(0), plain_number::<u64>)?.checked_mul(unit);
    Some(Amounts { features: next(1)?, area: next(PIXEL_AREA)?, length: next(PIXEL_WIDTH)?, ..Amounts::default() })
}
