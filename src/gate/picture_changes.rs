//! Finds what differs in the pinned tiles of two baselines, and in their pictures.

use itertools::Itertools;

use super::ComparisonDetail;
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::tile::Address;
use crate::examine::regress::{Group, TileDiff};
use crate::gate::baseline::Baseline;
use crate::gate::baseline::manifest::PictureSpec;
use crate::snapshot::canon::{CanonicalTile, Policy};
use crate::snapshot::store::{ChangeKind, ObjectKind};

pub(crate) struct PictureContent {
    pub svg: String,
    /// The canonical text of its tile.
    pub pin: String,
}

pub(crate) struct PictureChange {
    pub spec: PictureSpec,
    pub kind: ChangeKind,
    /// The picture on each side. It is loaded only if pictures were asked for.
    pub content: Sides<Option<PictureContent>>,
}

/// The features that changed in one pinned tile.
#[derive(serde::Serialize)]
pub(crate) struct PinChange {
    pub tile: Address,
    pub groups: Vec<Group>,
}

/// Returns the pictures that were added, removed or changed.
pub(super) fn picture_changes(baselines: Sides<&Baseline>, detail: ComparisonDetail) -> Result<Vec<PictureChange>> {
    let svgs = baselines.map(|side| &side.roots.pictures.svgs);
    let specs = svgs.old.keys().merge(svgs.new.keys()).dedup();
    let changed = specs.filter(|spec| svgs.old.get(spec) != svgs.new.get(spec));
    changed.map(|spec| picture_change(baselines, spec, detail)).collect()
}

/// Loads a picture and the text of its tile. Returns `None` if the baseline has no such picture.
fn load_picture(baseline: &Baseline, spec: &PictureSpec) -> Result<Option<PictureContent>> {
    let pictures = &baseline.roots.pictures;
    let (Some(svg), Some(Some(pin))) = (pictures.svgs.get(spec), pictures.pins.get(&spec.tile)) else {
        return Ok(None);
    };
    Ok(Some(PictureContent {
        svg: baseline.text(&svg.named(ObjectKind::Svg(spec.tile)))?,
        pin: baseline.text(&pin.named(ObjectKind::Pin(spec.tile)))?,
    }))
}

fn picture_change(baselines: Sides<&Baseline>, spec: &PictureSpec, detail: ComparisonDetail) -> Result<PictureChange> {
    let kind = match baselines.map(|side| side.roots.pictures.svgs.contains_key(spec)) {
        Sides { old: false, .. } => ChangeKind::Added,
        Sides { new: false, .. } => ChangeKind::Removed,
        _ => ChangeKind::Changed,
    };
    let content = if detail.pictures {
        baselines.try_map(|side| load_picture(side, spec))?
    } else {
        Sides { old: None, new: None }
    };
    Ok(PictureChange { spec: spec.clone(), kind, content })
}

/// The feature changes of the first `limit` tiles that both sides pin, and that differ.
pub(super) fn pin_changes(baselines: Sides<&Baseline>, limit: usize) -> Result<Vec<PinChange>> {
    let pins = baselines.map(|side| &side.roots.pictures.pins);
    // An id is `None` on a side whose archive lacked the pinned tile.
    let paired = pins.old.keys().filter_map(|tile| Some((*tile, pins.map(|pins| pins.get(tile).copied()).both()?)));
    let mut changes = Vec::new();
    for (tile, ids) in paired.filter(|(_, ids)| !ids.are_equal()).take(limit) {
        let texts = baselines
            .zip(ids)
            .try_map(|(side, id)| id.map(|id| side.text(&id.named(ObjectKind::Pin(tile)))).transpose())?;
        let tiles = texts.as_ref().map(|text| CanonicalTile::from_text(text.as_deref()?));
        let groups = TileDiff::between(tiles.old.as_ref(), tiles.new.as_ref(), 0, &Policy::default()).groups();
        changes.push(PinChange { tile, groups });
    }
    Ok(changes)
}
