//! `zoom-gap`: an area that a polygon layer covers at the zooms above and below but not at this one, or the reverse.
//!
//! Why it matters: a lake blinks as the user zooms.
//!
//! Each tile has 32 by 32 samples, which are grouped into 8 by 8 blocks. A block counts only if its samples all agree
//! at each of the three zooms. An absent tile covers nothing. A gap counts once for each tile and layer. The rule
//! skips:
//!
//! - the lowest and the highest zoom;
//! - extra polygons in a layer that is declared for one zoom only;
//! - a layer that looks exactly the same as in the parent tile, which is a pattern and not real geography;
//! - absent children outside the declared bounds, for example at the border of an extract.
//!
//! Zooms are read one after another, each in Hilbert order, and a tile's position on the curve is its children's
//! position divided by 4. So while the children's zoom is read, the two zooms above it are replayed alongside, run by
//! run. Past 4 MB a zoom's samples go to a temporary file, at 72 bytes for each run and layer.

use super::prelude::*;
use crate::base::support::disk::in_temp;
use crate::base::tile::{Ids, TileFilter, clip, first_id, overlap};
use crate::examine::verify::bounds::{is_possible, tiles_near};
use crate::examine::verify::footprint::{Blocks, blocks_of};
use crate::examine::verify::pyramid::{Quarter, parent};
use crate::examine::verify::spool::{Positions, SpoolReader, SpoolWriter};

const CHILDREN: u64 = 4;
const GRANDCHILDREN: u64 = 16;

/// Blocks of a tile that disagree with another zoom.
#[derive(Clone, Copy, Default, PartialEq)]
struct BlockGap {
    /// The blocks that the other zoom covers, but this tile does not.
    missing: u64,
    /// The blocks that this tile covers, but the other zoom does not.
    stray: u64,
}

impl BlockGap {
    fn is_empty(self) -> bool {
        self == Self::default()
    }

    fn include(&mut self, other: Self) {
        self.missing |= other.missing;
        self.stray |= other.stray;
    }

    fn finding(self, z: u8) -> VerifyFinding {
        let is_missing = self.missing != 0;
        let blocks = if is_missing { self.missing } else { self.stray };
        VerifyFinding::at_spot(Rule::ZoomGap, Spot::ZoomGap { z, blocks, is_missing })
    }
}

/// A layer in which a tile may disagree with its parent. The tile's children decide which of the two is wrong.
struct Disagreement {
    layer: LayerId,
    /// The blocks that disagree, for each quarter of its parent that the tile may be in.
    gaps: [BlockGap; 4],
    /// The blocks of the child that is being read.
    child: Blocks,
}

impl Disagreement {
    /// Returns the part of the gap in which the child agrees with the parent. `quarter` is the tile's place in its
    /// parent, and `child_quarter` is the child's place in the tile.
    fn confirmed(&self, quarter: Quarter, child_quarter: Quarter) -> BlockGap {
        let gap = self.gaps[quarter.index()];
        let child = self.child.as_quarter(child_quarter);
        BlockGap { missing: gap.missing & child.full, stray: gap.stray & blocks_of(child_quarter) & !child.touched }
    }
}

/// Compares the tiles of one zoom with their parents and their children.
#[derive(Default)]
struct ZoomComparison {
    z: u8,
    /// The layers that are declared for this zoom only. It is normal that the zooms above and below lack them.
    solitary: FxHashSet<LayerId>,
    /// The children that should exist, according to the declared bounds.
    near_bounds: TileFilter,
    disagreements: Vec<Disagreement>,
    /// The tile whose children are being checked. `gaps` has what those children have confirmed so far.
    tile: Address,
    gaps: BTreeMap<LayerId, BlockGap>,
}

impl ZoomComparison {
    fn new(z: u8, verification: &Verification<'_>) -> Self {
        let declared = verification.declared_layers.iter().flatten();
        let solitary = declared.filter(|layer| layer.min_zoom == Some(z) && layer.max_zoom == Some(z));
        let solitary = solitary.map(|layer| verification.layers.id(&layer.name)).collect();
        let near_bounds = verification.bounds.filter(is_possible).map(|bounds| tiles_near(&bounds, z + 1));
        Self { z, solitary, near_bounds: near_bounds.unwrap_or_default(), ..Self::default() }
    }

    /// Finds the layers in which a tile (`own`) may disagree with its parent (`above`). `below` is one of its children.
    fn find_disagreements(&mut self, above: &Footprint, own: &Footprint, below: &Footprint) {
        self.disagreements.clear();
        if above.is_unknown || own.is_unknown || below.is_unknown {
            return;
        }
        let new_here = own.layers.iter().filter(|footprint| above.layer(footprint.layer).is_none());
        for layer in above.layers.iter().chain(new_here).map(|footprint| footprint.layer) {
            let blocks = |footprint: &Footprint| footprint.layer(layer).map(|it| it.blocks()).unwrap_or_default();
            let quarters = |footprint: &Footprint| footprint.layer(layer).map(|it| it.quarters).unwrap_or_default();
            let parents = quarters(above);
            // Real geography never looks the same at twice the scale, unless it is uniform. So this is a pattern, such
            // as a grid.
            if quarters(own) == parents {
                continue;
            }
            let own = blocks(own);
            let may_stray = if self.solitary.contains(&layer) { 0 } else { own.full };
            let gaps =
                parents.map(|above| BlockGap { missing: above.full & !own.touched, stray: may_stray & !above.touched });
            if gaps.iter().any(|gap| !gap.is_empty()) {
                self.disagreements.push(Disagreement { layer, gaps, child: blocks(below) });
            }
        }
    }

    /// Checks the current disagreements against a range of children. The footprints of the child, the tile and the
    /// parent must be the same for the whole range.
    fn judge(
        &mut self,
        children: Positions,
        is_absent: bool,
        verification: &Verification<'_>,
        totals: &mut FindingTotals<'_>,
    ) {
        let first_tile = first_id(self.z);
        let first_child = first_id(self.z + 1);
        let child_ids = first_child + children.start..first_child + children.end;
        let tiles = first_tile + children.start / CHILDREN..first_tile + children.end.div_ceil(CHILDREN);
        for judged in clip(tiles, &verification.runs.judged) {
            let under = |id: u64| first_child + (id - first_tile) * CHILDREN;
            let judged_children = overlap(&child_ids, &(under(judged.start)..under(judged.end)));
            for ids in verification.filter.within_bounds(judged_children) {
                self.judge_children(ids, is_absent, totals);
            }
        }
    }

    /// Checks the children with these ids. The 16 grandchildren of one parent include every combination of quarters
    /// once. So the parents whose grandchildren are all in `ids` are checked together, and only the rest one by one.
    fn judge_children(&mut self, ids: Ids, is_absent: bool, totals: &mut FindingTotals<'_>) {
        let first_child = first_id(self.z + 1);
        let first_parent = (ids.start - first_child).div_ceil(GRANDCHILDREN);
        let parents = first_parent..first_parent.max((ids.end - first_child) / GRANDCHILDREN);
        let whole = first_child + parents.start * GRANDCHILDREN..first_child + parents.end * GRANDCHILDREN;
        for id in ids.start..whole.start.min(ids.end) {
            self.judge_child(Address::from_id(id), is_absent, totals);
        }
        if !parents.is_empty() {
            self.judge_under(parents, totals);
        }
        for id in whole.end..ids.end {
            self.judge_child(Address::from_id(id), is_absent, totals);
        }
    }

    fn judge_child(&mut self, child: Address, is_absent: bool, totals: &mut FindingTotals<'_>) {
        // An extract keeps the whole of each tile that touches its bounds, but drops the children that do not touch
        // them.
        if is_absent && self.near_bounds.select(child.ids()).tiles() == 0 {
            return;
        }
        let tile = parent(child).expect("the zoom has one above it");
        if tile != self.tile {
            self.report_tile(totals);
            self.tile = tile;
        }
        for disagreement in &self.disagreements {
            let gap = disagreement.confirmed(Quarter::at(tile.x, tile.y), Quarter::at(child.x, child.y));
            if !gap.is_empty() {
                self.gaps.entry(disagreement.layer).or_default().include(gap);
            }
        }
    }

    /// Checks and reports all four tiles under each of `parents`.
    fn judge_under(&mut self, parents: Positions, totals: &mut FindingTotals<'_>) {
        self.report_tile(totals);
        let first_parent = first_id(self.z - 1);
        for disagreement in &self.disagreements {
            for quarter in Quarter::ALL {
                let mut gap = BlockGap::default();
                for child_quarter in Quarter::ALL {
                    gap.include(disagreement.confirmed(quarter, child_quarter));
                }
                if !gap.is_empty() {
                    let parents = first_parent + parents.start..first_parent + parents.end;
                    let tiles = TileSet::Children { parents, quarter };
                    totals.add(Some(&tiles), Some(disagreement.layer), &gap.finding(self.z));
                }
            }
        }
    }

    fn report_tile(&mut self, totals: &mut FindingTotals<'_>) {
        while let Some((layer, gap)) = self.gaps.pop_first() {
            totals.add_in_tile(self.tile, layer, &gap.finding(self.z));
        }
    }
}

#[derive(Default)]
pub(crate) struct ZoomGap {
    /// The zoom that is being read. `next_position` is the first of its positions that has not been handled yet.
    z: u8,
    next_position: u64,
    /// The footprints of zoom `z` so far.
    written: SpoolWriter,
    /// The footprints of zoom `z - 1`, whose tiles are the ones that are being checked.
    one_above: SpoolReader,
    /// The footprints of zoom `z - 2`, which are the parents of those tiles.
    two_above: SpoolReader,
    /// The comparison for the zoom above `z`, if that zoom is to be checked.
    comparison: Option<ZoomComparison>,
    has_judged: bool,
}

impl ZoomGap {
    /// Advances to the position `end`. All tiles on the way have the footprint `tiles`, or are absent if it is `None`.
    fn pass(
        &mut self,
        end: u64,
        tiles: Option<&Footprint>,
        verification: &Verification<'_>,
        totals: &mut FindingTotals<'_>,
    ) -> Result<()> {
        let mut position = std::mem::replace(&mut self.next_position, end);
        let Some(comparison) = &mut self.comparison else { return Ok(()) };
        while position < end {
            let own = in_temp(self.one_above.at(position / CHILDREN))?;
            let above = in_temp(self.two_above.at(position / GRANDCHILDREN))?;
            // The three footprints stay the same up to the position `next`.
            let next = end.min(own.end.saturating_mul(CHILDREN)).min(above.end.saturating_mul(GRANDCHILDREN));
            comparison.find_disagreements(above.footprint, own.footprint, tiles.unwrap_or(&Footprint::default()));
            if !comparison.disagreements.is_empty() {
                comparison.judge(position..next, tiles.is_none(), verification, totals);
            }
            position = next;
        }
        Ok(())
    }

    /// Finishes every zoom before `z`, including those that have no tiles.
    fn move_to_zoom(&mut self, z: u8, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let Some(occupied) = verification.zooms else { return Ok(()) };
        while self.z < z {
            self.pass(1 << (2 * self.z), None, verification, totals)?;
            if let Some(comparison) = &mut self.comparison {
                comparison.report_tile(totals);
            }
            let finished = in_temp(std::mem::take(&mut self.written).finish())?;
            self.two_above = std::mem::replace(&mut self.one_above, finished);
            in_temp(self.two_above.rewind())?;
            let is_between = occupied.min < self.z && self.z < occupied.max;
            let is_judged = is_between && clip(zoom_ids(self.z), &verification.runs.judged).next().is_some();
            self.comparison = is_judged.then(|| ZoomComparison::new(self.z, verification));
            self.has_judged |= is_judged;
            self.z += 1;
            self.next_position = 0;
        }
        Ok(())
    }
}

impl RuleCheck for ZoomGap {
    fn any_run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let verification = run.verification;
        if verification.settings.allow.contains(&Rule::ZoomGap) {
            return Ok(());
        }
        let z = run.zoom();
        self.move_to_zoom(z, verification, totals)?;
        let positions = run.entry.first - first_id(z)..run.entry.end - first_id(z);
        // The tiles between the previous run and this one are absent.
        self.pass(positions.start, None, verification, totals)?;
        self.pass(positions.end, Some(&run.blob.footprint), verification, totals)?;
        if verification.zooms.is_some_and(|occupied| z < occupied.max) {
            in_temp(self.written.add(positions, &run.blob.footprint))?;
        }
        Ok(())
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        self.move_to_zoom(verification.zooms.map_or(0, |occupied| occupied.max + 1), verification, totals)
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        self.has_judged && verification.contents.polygons > 0
    }
}
