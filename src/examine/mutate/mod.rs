//! `mutate` copies an archive and plants one defect, or only noise, in the copy. That shows whether a gate notices it.
//!
//! A [`Mutation`] names the archive and an [`Op`]. Writing it has two stages:
//!
//! 1. The op looks through the archive with a `TileSearch` for something to work on, and returns a `Plan`: some ranges
//!    of tiles, the edit to make to each, and perhaps new metadata. If the op finds nothing, no file is written.
//! 2. `rewrite` copies the archive to a PMTiles file of MVT tiles, and applies the edit on the way.
//!
//! The caller gets back [`Planted`], which says where the change is, so that `calibrate` can check that a gate names
//! the right place. Many ops also have a *twin*: a harmless change that is similar to the defect. The rule that finds
//! the defect must not report the twin.
//!
//! The ops are in `one_tile`, `across_tiles`, `added_layer`, `styled`, `new_data`, `values`, `overlay`, `shuffle` and
//! `weekly_edits`. `stamp` marks each output, so that `mutate` overwrites only empty files and its own earlier outputs.

mod across_tiles;
mod added_layer;
mod edit;
mod new_data;
mod one_tile;
mod op;
mod overlay;
mod plan;
mod rewrite;
mod search;
mod shuffle;
mod stamp;
mod styled;
mod survey;
mod values;
mod weekly_edits;

use std::path::Path;

pub(crate) use self::op::Op;
pub(crate) use self::plan::Planted;
use self::plan::{ALL_IDS, Plan, Planting, TileEdit};
use self::search::TileSearch;
use crate::base::support::disk::real_path;
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::base::tile::{Address, Zooms, zoom_ids};
use crate::examine::verify::occupied_zooms;
use crate::read::archive::{Archive, Metadata};
use crate::snapshot::canon::Policy;

pub(crate) struct Mutation<'a> {
    pub archive: &'a Archive,
    pub op: Op,
    /// The tile to change. If this is `None`, the op chooses one.
    pub tile: Option<Address>,
    /// The seed that chooses which features `weekly-edits` edits.
    pub seed: u64,
    /// The policy says in which layers the order of features matters. `shuffle` keeps the order there.
    pub policy: &'a Policy,
    pub pool: &'a Pool,
}

impl<'a> Mutation<'a> {
    pub const DEFAULT_SEED: u64 = 1;

    /// Writes a PMTiles archive with the op's change. Returns `None` and writes nothing if the op finds nothing to
    /// change.
    pub fn write(&self, out: &Path) -> Result<Option<Planted>> {
        self.write_with(Planting::Defect, out)
    }

    /// Like [`Mutation::write`], but plants the op's harmless twin. The op must have a twin.
    pub fn write_twin(&self, out: &Path) -> Result<Option<Planted>> {
        self.write_with(Planting::Twin, out)
    }

    fn write_with(&self, planting: Planting, out: &Path) -> Result<Option<Planted>> {
        if real_path(out) == real_path(&self.archive.path) {
            return Err(self.archive.refusal("the output would replace the archive itself"));
        }
        stamp::guard(out)?;
        let Some(plan) = self.plan(planting)? else { return Ok(None) };
        rewrite::write(self.archive, &plan, self.pool, out)?;
        Ok(Some(plan.planted))
    }

    /// Returns the plan of the op, or `None` if the archive has nothing that the op can change.
    fn plan(&self, planting: Planting) -> Result<Option<Plan<'a>>> {
        let Self { op, seed, policy, .. } = *self;
        let search = self.search()?;
        let zooms = occupied_zooms(self.archive)?.unwrap_or(Zooms { min: 0, max: 0 });
        // Some ops work at the maximum zoom, unless the user asked for a tile at another zoom.
        let deepest = if self.tile.is_some() { search.clone() } else { search.narrowed(zoom_ids(zooms.max)) };
        let everywhere = Planted::default();
        match op {
            Op::DropTile => one_tile::drop_tile(&search),
            Op::NudgeGeometry => one_tile::plan(op, &search, one_tile::nudge_vertex),
            Op::LayerVersion => one_tile::plan(op, &search, one_tile::change_version),
            Op::Regzip => Ok(Some(Plan::new(ALL_IDS, TileEdit::Recompress, everywhere))),
            Op::Shuffle => Ok(Some(Plan::change(ALL_IDS, |tile| shuffle::shuffle(tile, policy), everywhere))),
            Op::ReversedWinding => one_tile::plan(op, &search, one_tile::reverse_rings),
            Op::ClosepathCursor => one_tile::plan(op, &search, one_tile::add_displaced_hole),
            Op::RingCap => one_tile::plan(op, &search, one_tile::add_501_rings),
            Op::CrossedRing => one_tile::plan(op, &search, one_tile::add_crossed_ring),
            Op::DuplicateLine => one_tile::plan(op, &search, one_tile::repeat_line),
            Op::Seam => across_tiles::seam(&search, planting),
            Op::ZoomGap => across_tiles::zoom_gap(&search, zooms, planting),
            Op::NoBuffer => across_tiles::no_buffer(&search, planting),
            Op::LayerZooms => across_tiles::layer_zooms(&search, zooms, planting),
            Op::RendererLimit => one_tile::plan(op, &search, |layer| one_tile::add_far_line(layer, planting)),
            Op::MixedTypes => one_tile::plan(op, &search, |layer| one_tile::add_unlike_values(layer, planting)),
            Op::TileSize => one_tile::plan(op, &search, |layer| one_tile::add_long_text(layer, planting)),
            Op::MissingTile => across_tiles::missing_tile(&search, planting),
            Op::MissingLayer => across_tiles::missing_layer(&search, planting),
            Op::LineSeam => added_layer::line_seam(&search, planting),
            Op::FeatureJump => added_layer::feature_jump(&search, zooms, planting),
            Op::AttributeSeam => added_layer::attribute_seam(&search, planting),
            Op::WorldBand => added_layer::world_band(&search, planting),
            Op::DuplicateFeature => added_layer::duplicate_feature(&search, planting),
            Op::FeatureCap => added_layer::feature_cap(&search, planting),
            Op::GarbledText => added_layer::garbled_text(&search, planting),
            Op::StyleUnmet => styled::style_unmet(&search, planting),
            Op::MissingIcon => styled::missing_icon(&search, planting),
            Op::LostLake => new_data::lost_lake(&deepest),
            Op::Flood => new_data::flood(&deepest, planting),
            Op::LostKey => new_data::lost_key(&deepest),
            Op::LostZoom => Ok(values::lost_zoom(zooms)),
            Op::ThinnedKey => values::thinned_key(&search, planting),
            Op::MergedValues => values::merged_values(&search, planting),
            Op::ScaledNumbers => values::scaled_numbers(&search, planting),
            Op::GarbledNames => values::garbled_names(&search, planting),
            Op::RenamedLabel => values::renamed_label(&search, planting),
            Op::Spikes => values::spikes(&deepest, planting),
            Op::InventedLabel => overlay::invented_label(&search, planting),
            Op::ReshuffledValues => overlay::reshuffled_values(&search, planting),
            Op::ShiftedLayer => overlay::shifted_layer(&search, planting),
            Op::PileUp => overlay::pile_up(&deepest, planting),
            Op::RegionalKey => overlay::regional_key(&deepest, planting),
            Op::LostAttribution => overlay::lost_attribution(&search, planting),
            Op::WeeklyEdits => Ok(Some(Plan::change(ALL_IDS, move |tile| weekly_edits::edit(tile, seed), everywhere))),
        }
    }

    /// Returns a search of the tile that the user chose, or of all tiles if the user chose none.
    fn search(&self) -> Result<TileSearch<'a>> {
        let within = match self.tile {
            Some(_) if !self.op.takes_a_tile() => {
                return Err(Error::refused(format!("{} changes many tiles, so it takes no --tile", self.op)));
            }
            Some(tile) => self.archive.entry(tile)?.ids(),
            None => ALL_IDS,
        };
        Ok(TileSearch { archive: self.archive, pool: self.pool, within })
    }
}

/// Copies an archive's tiles into a PMTiles archive. If `metadata` is given, it replaces the archive's own.
pub(crate) fn copy(archive: &Archive, metadata: Option<Metadata>, pool: &Pool, out: &Path) -> Result<()> {
    let plan = Plan { parts: Vec::new(), metadata, planted: Planted::default() };
    rewrite::write(archive, &plan, pool, out)
}
