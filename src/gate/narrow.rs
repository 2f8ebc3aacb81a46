//! Narrows a comparison to the area that `--bbox` and `--zoom` give, or to one layer.
//!
//! A baseline has the hash of every tile, so the verdict for an area is exact. Its census covers whole zooms, so the
//! explanation can be narrowed only to the zooms at which the area differs.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Comparison, Explained, Intent};
use crate::base::support::error::{Error, Result};
use crate::base::support::sides::Sides;
use crate::base::tile::{Address, TileFilter, ZoomList, zoom_of};
use crate::compare::explain::Statement;
use crate::gate::baseline::{Baseline, Dataset};
use crate::snapshot::store::{Changes, TileChange, ZoomChanges};

/// What a narrowed comparison knows about its area, and about the rest of the map.
pub(crate) struct Narrowed {
    pub area: TileFilter,
    /// How many tiles the new side has in the area. Every address in a bucket counts.
    pub tiles: u64,
    /// What differs on the whole map.
    pub whole_map: ZoomChanges,
    /// Whether tiles outside the area differ at a zoom at which the area does. The explanation then covers those too.
    pub explains_other_tiles: bool,
}

/// Visits the parts of a change that lie in the area. A bucket cannot be divided, so it is visited whole if it touches
/// the area.
pub(super) fn visit_in_area(area: &TileFilter, change: TileChange, mut visit: impl FnMut(TileChange)) {
    if !area.takes_zoom(zoom_of(change.ids.start)) {
        return;
    }
    if change.bucket.is_none() {
        area.within_bounds(change.ids.clone()).for_each(|ids| visit(TileChange { ids, ..change.clone() }));
    } else if area.select(change.ids.clone()).tiles() > 0 {
        visit(change);
    }
}

/// The tiles that a baseline has in an area.
#[derive(Default)]
struct AreaContent {
    tiles: u64,
    /// The highest zoom at which the area has a tile.
    deepest_zoom: Option<u8>,
}

impl AreaContent {
    fn of(baseline: &Baseline, area: &TileFilter) -> Result<Self> {
        let mut content = Self::default();
        baseline.side().each_row(&area.runs(), |row| {
            let tiles = area.select(row.ids.clone()).tiles();
            if tiles > 0 {
                content.tiles += tiles;
                content.deepest_zoom = Some(zoom_of(row.ids.start));
            }
            Ok(())
        })?;
        Ok(content)
    }
}

impl Intent<'_> {
    /// Refuses the flags that cannot apply to an area. Scopes and growth are checked on whole zooms.
    pub(super) fn require_none_for_area(&self, dataset: &Dataset) -> Result<()> {
        // A limit from `dataset.toml` is not refused, since the user did not ask for it in this run.
        let gates_growth = self.max_growth.is_some() && self.max_growth != dataset.config()?.max_growth;
        if self.expects_something() || gates_growth || !self.allow.is_empty() {
            let cause = "--bbox and --zoom compare only the tiles of an area, so they cannot be used with --expect, \
                         --allow or --max-growth";
            return Err(Error::refused(cause));
        }
        Ok(())
    }
}

impl Comparison {
    /// Keeps only what differs in the area. `limit` is the maximum number of changes to list.
    pub(super) fn narrow_to(&mut self, area: &TileFilter, baselines: Sides<&Baseline>, limit: usize) -> Result<()> {
        let mut in_area = Changes::new(limit);
        if self.content_differs() {
            let add = |change| visit_in_area(area, change, |part| in_area.add(part));
            baselines.old.side().changes_to(baselines.new.side(), &area.runs(), add)?;
        }
        let content = AreaContent::of(baselines.new, area)?;
        // The warnings so far say what the census could not check on the whole map, so they do not apply to the area.
        self.warnings.clear();
        if in_area.zooms.is_empty() {
            self.warnings.extend(emptiness_warning(area, &content, baselines.new)?);
        }
        if self.unrecorded_edit.is_some() || self.map.as_ref().is_some_and(|map| !map.is_same_style) {
            self.warnings.push("the map's style was edited too, which may change how this area looks".into());
        }
        let explains_other_tiles = in_area.zooms.iter().any(|(z, counts)| self.tiles.zooms.get(z) != Some(counts));
        let whole_map = self.tiles.totals;
        self.narrowed = Some(Narrowed { area: area.clone(), tiles: content.tiles, whole_map, explains_other_tiles });
        self.tiles = in_area;
        self.keep_area(area);
        Ok(())
    }

    /// Drops all that is known to lie outside the area, and all that is about the style or the sizes.
    pub(super) fn keep_area(&mut self, area: &TileFilter) {
        let zooms: BTreeSet<u8> = self.tiles.zooms.keys().copied().collect();
        let is_at_those_zooms = |explained: &Explained| explained.statement.zooms.iter().any(|z| zooms.contains(z));
        let is_in_area = |tile: Address| area.takes_zoom(tile.z) && area.select(tile.ids()).tiles() > 0;
        self.losses.retain(is_at_those_zooms);
        if let Some(explanation) = &mut self.explanation {
            explanation.retain(is_at_those_zooms);
        }
        self.layers.retain(|layer| zooms.contains(&layer.z));
        self.style_breaks.retain(|finding| finding.statement.zooms.iter().any(|z| zooms.contains(z)));
        self.pins.retain(|pin| is_in_area(pin.tile));
        self.pictures.retain(|picture| is_in_area(picture.spec.tile));
        self.narrowest_scopes.clear();
        self.reordering = None;
        self.map = None;
        self.unrecorded_edit = None;
        self.growth = None;
    }

    /// Drops everything about other layers. The tiles that differ stay, since a tile's hash covers all its layers.
    pub(super) fn keep_layer(&mut self, layer: &str) {
        let is_of_layer = |statement: &Statement| statement.layer.as_deref() == Some(layer.as_bytes());
        self.layers.retain(|change| change.layer == layer);
        self.losses.retain(|loss| is_of_layer(&loss.statement));
        self.style_breaks.retain(|finding| is_of_layer(&finding.statement));
        if let Some(explanation) = &mut self.explanation {
            explanation.retain(|explained| is_of_layer(&explained.statement));
        }
    }

    /// Whether any change of a layer is left, for example after [`Comparison::keep_layer`].
    pub(super) fn names_a_change(&self) -> bool {
        let is_explained = self.explanation.as_ref().is_some_and(|explanation| !explanation.is_empty());
        is_explained || !self.layers.is_empty() || !self.style_breaks.is_empty()
    }
}

/// Guards against a mistake in the bounding box, which would make the check pass without comparing anything.
///
/// An area with no tile is refused. But any box touches the tiles of the lowest zooms, so an area that has no tile at
/// the highest zoom gets a warning.
fn emptiness_warning(area: &TileFilter, content: &AreaContent, baseline: &Baseline) -> Result<Option<String>> {
    let zooms = baseline.roots.trees.zooms.iter().map(|top| top.cell.z).collect_vec();
    let Some(deepest_in_area) = content.deepest_zoom else {
        let hint = format!("the tiles are at zoom {}, and a box is WEST,SOUTH,EAST,NORTH", ZoomList::of(zooms));
        return Err(Error::refused(format!("there is no tile to compare at {area}")).hint(hint));
    };
    if zooms.into_iter().any(|z| z > deepest_in_area && area.takes_zoom(z)) {
        return Ok(Some(format!(
            "the area has no tile at a higher zoom than {deepest_in_area}; is the box in the right place?"
        )));
    }
    Ok(None)
}
