//! Where at the deepest zoom each layer has its features, length and area.

use std::fmt::Write;

use itertools::Itertools;

use super::Amounts;
use super::name_table::{Name, NameTable, Others, TableRow};
use crate::support::text::{percent_decoded, percent_encoded, plain_number};
use crate::tile::{Address, Cell, Ids, overlap, zoom_of};

const MAX_REGIONS: usize = 4096;

/// One layer's amounts in each region that has any of it, in id order.
#[derive(Clone, Debug, Default)]
pub(crate) struct LayerRegions(pub Vec<(Cell, Amounts)>);

impl LayerRegions {
    #[inline]
    fn add(&mut self, region: Cell, each: Amounts, tiles: u64) {
        if self.0.last().is_none_or(|(last, _)| *last != region) {
            self.0.push((region, Amounts::default()));
        }
        self.0.last_mut().expect("it has just been given one").1.add(each, tiles);
    }

    /// The same amounts in larger regions.
    pub fn at_level(&self, level: u8) -> Self {
        let mut coarser = Self::default();
        for (region, amounts) in &self.0 {
            coarser.add(Cell::holding(region.ids().start, level), *amounts, 1);
        }
        coarser
    }
}

impl TableRow for LayerRegions {
    const MAX_ROWS: usize = 64;

    fn merge(&mut self, later: Self) {
        later.0.into_iter().for_each(|(region, amounts)| self.add(region, amounts, 1));
    }

    fn summary(&self) -> Others {
        Others::default()
    }
}

/// A *region* is a cell of the deepest level that gives at most 4,096 occupied ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Regions {
    pub z: u8,
    pub level: u8,
    pub layers: NameTable<LayerRegions>,
}

/// Takes runs in id order, and starts afresh with each deeper zoom.
#[derive(Default)]
pub(super) struct RegionsBuilder {
    regions: Regions,
    occupied: Vec<Cell>,
}

impl RegionsBuilder {
    /// `layers` is what each tile of the run holds.
    pub fn add(&mut self, mut ids: Ids, layers: &[(Name, Amounts)]) {
        let z = zoom_of(ids.start);
        if z != self.regions.z {
            *self = Self { regions: Regions { z, level: z, layers: NameTable::default() }, occupied: Vec::new() };
        }
        while !ids.is_empty() {
            let region = Cell::holding(ids.start, self.regions.level);
            let part = overlap(&region.ids(), &ids);
            for (name, amounts) in layers {
                self.regions.layers.entry(name).add(region, *amounts, part.end - part.start);
                self.regions.layers.keep_small();
            }
            if self.occupied.last() != Some(&region) {
                self.occupied.push(region);
            }
            while self.occupied.len() > MAX_REGIONS {
                self.coarsen();
            }
            ids.start = part.end;
        }
    }

    fn coarsen(&mut self) {
        self.regions.level -= 1;
        let level = self.regions.level;
        self.occupied = self.occupied.iter().map(|region| Cell::holding(region.ids().start, level)).dedup().collect();
        self.regions.layers.rows_mut().for_each(|layer| *layer = layer.at_level(level));
    }

    pub fn finish(mut self) -> Regions {
        self.regions.layers.cut(LayerRegions::MAX_ROWS);
        self.regions
    }
}

impl Regions {
    /// The regions that any layer has anything in.
    pub fn occupied(&self) -> Vec<Cell> {
        self.layers.iter().flat_map(|(_, layer)| &layer.0).map(|(region, _)| *region).sorted().dedup().collect()
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("regions {} {}\n", self.z, self.level);
        for (name, layer) in self.layers.iter() {
            text += &format!("layer name={}\n", percent_encoded(name));
            for (region, Amounts { features, length, area }) in &layer.0 {
                let Address { x, y, .. } = region.ancestor();
                writeln!(text, "{x} {y} {features} {length} {area}").expect("writes to a string succeed");
            }
        }
        if self.layers.others.is_some() {
            text += "other-layers\n";
        }
        text
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let (z, level) = lines.next()?.strip_prefix("regions ")?.split_once(' ')?;
        let mut regions = Self { z: plain_number(z)?, level: plain_number(level)?, layers: NameTable::default() };
        let mut layer = None;
        for line in lines {
            if let Some(name) = line.strip_prefix("layer name=") {
                layer = Some(regions.layers.index_of(&percent_decoded(name)));
            } else if line == "other-layers" {
                regions.layers.others = Some(Others::default());
            } else {
                let (x, y, features, length, area) = line.split(' ').collect_tuple()?;
                let ancestor = Address::new(regions.level.into(), plain_number(x)?, plain_number(y)?).ok()?;
                let amounts = Amounts {
                    features: plain_number(features)?,
                    length: plain_number(length)?,
                    area: plain_number(area)?,
                };
                regions.layers.at(layer?).add(Cell::under(ancestor, regions.z)?, amounts, 1);
            }
        }
        Some(regions)
    }
}
