//! Where at one zoom each layer has its features, length and area.

use std::fmt::Write;

use itertools::Itertools;

use super::name_table::{Name, NameTable, Others, TableRow};
use super::{Amounts, Figures, TILE_WIDTH};
use crate::base::support::text::{percent_decoded, percent_encoded, plain_number};
use crate::base::tile::{Address, Cell, Ids, overlap, zoom_of};

const MAX_REGIONS: usize = 4096;
/// Regions are measured in whole pixels of a 256-pixel tile, which keeps their object small.
const PIXEL_WIDTH: u64 = TILE_WIDTH / 256;
const PIXEL_AREA: u64 = PIXEL_WIDTH * PIXEL_WIDTH;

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
    /// The figures that were not recorded.
    pub unrecorded: &'static [Figures],
}

/// Takes runs in id order, and starts afresh with each deeper zoom.
#[derive(Default)]
pub(super) struct RegionsBuilder {
    /// `None` for the zoom with the most filled tiles, or the deepest of several.
    wanted_zoom: Option<u8>,
    fullest: Option<Regions>,
    most_tiles: u64,
    regions: Regions,
    tiles: u64,
    occupied: Vec<Cell>,
}

impl RegionsBuilder {
    pub fn of_fullest_zoom() -> Self {
        Self::default()
    }

    pub fn of_zoom(z: u8) -> Self {
        Self { wanted_zoom: Some(z), ..Self::default() }
    }

    /// `layers` is what each tile of the run holds.
    pub fn add(&mut self, mut ids: Ids, layers: &[(Name, Amounts)]) {
        let z = zoom_of(ids.start);
        if self.wanted_zoom.is_some_and(|wanted| wanted != z) {
            return;
        }
        if z != self.regions.z {
            self.finish_zoom();
            self.regions = Regions { z, level: z, ..Regions::default() };
        }
        self.tiles += if layers.is_empty() { 0 } else { ids.end - ids.start };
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

    fn finish_zoom(&mut self) {
        if !self.occupied.is_empty() && self.tiles >= self.most_tiles {
            self.most_tiles = self.tiles;
            self.fullest = Some(std::mem::take(&mut self.regions));
        }
        self.tiles = 0;
        self.occupied.clear();
    }

    /// `None` if it was given no tile.
    pub fn finish(mut self) -> Option<Regions> {
        self.finish_zoom();
        let mut regions = self.fullest?;
        regions.layers.cut(LayerRegions::MAX_ROWS);
        for (_, amounts) in regions.layers.rows_mut().flat_map(|layer| &mut layer.0) {
            amounts.length -= amounts.length % PIXEL_WIDTH;
            amounts.area -= amounts.area % PIXEL_AREA;
        }
        Some(regions)
    }
}

impl Regions {
    /// The regions that any layer has anything in.
    pub fn occupied(&self) -> Vec<Cell> {
        self.layers.iter().flat_map(|(_, layer)| &layer.0).map(|(region, _)| *region).sorted().dedup().collect()
    }

    /// Four parts that interleave, so that one changed tile rewrites only a quarter of the regions.
    pub fn quarters(&self) -> impl Iterator<Item = Self> {
        (0..4).map(|quarter| {
            let is_own = |(region, _): &(Cell, Amounts)| {
                let Address { x, y, .. } = region.ancestor();
                x % 2 + y % 2 * 2 == quarter
            };
            let mut part = self.clone();
            part.layers.rows_mut().for_each(|layer| layer.0.retain(is_own));
            part
        })
    }

    /// Adds another part of the same regions.
    pub fn join(mut self, part: Self) -> Self {
        for (name, more) in part.layers.iter() {
            let layer = self.layers.entry(name);
            layer.0.extend(&more.0);
            layer.0.sort_by_key(|(region, _)| *region);
        }
        self
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("regions {} {}\n", self.z, self.level);
        text.extend(self.layers.iter().map(|(name, _)| format!("layer name={}\n", percent_encoded(name))));
        if self.layers.others.is_some() {
            text += "other-layers\n";
        }
        let mut columns = self.layers.iter().map(|(_, layer)| layer.0.iter().peekable()).collect_vec();
        for region in self.occupied() {
            let Address { x, y, .. } = region.ancestor();
            let fields = columns.iter_mut().map(|column| {
                let own = column.next_if(|(cell, _)| *cell == region);
                own.map(|(_, amounts)| to_field(*amounts)).unwrap_or_default()
            });
            writeln!(text, "{x} {y} {}", fields.format(";")).expect("writes to a string succeed");
        }
        text
    }

    /// Accepts only the very text that [`Regions::to_text`] would write.
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let (z, level) = lines.next()?.strip_prefix("regions ")?.split_once(' ')?;
        let mut regions = Self { z: plain_number(z)?, level: plain_number(level)?, ..Self::default() };
        for line in lines {
            if let Some(name) = line.strip_prefix("layer name=") {
                regions.layers.index_of(&percent_decoded(name));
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

/// `FEATURES,AREA,LENGTH`, in pixels, less the zeros at its end.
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
