//! What differs between two baselines.

use itertools::Itertools;

use crate::baseline::Baseline;
use crate::baseline::FieldChange;
use crate::baseline::manifest::PictureSpec;
use crate::store::{ChangeKind, Changes, Label, LayerChange, Mode, ObjectId};
use crate::support::error::Result;
use crate::tile::EVERYWHERE;

/// How much a comparison keeps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Detail {
    /// The most changes to list.
    pub limit: usize,
    /// Whether to load the content of changed pictures.
    pub pictures: bool,
}

impl Detail {
    pub const DEFAULT_LIMIT: usize = 40;

    /// A limit of 0 lists everything.
    pub fn new(limit: usize, pictures: bool) -> Self {
        Self { limit: if limit == 0 { usize::MAX } else { limit }, pictures }
    }
}

pub(crate) struct PictureChange {
    pub spec: PictureSpec,
    pub kind: ChangeKind,
    /// The old and the new side's SVG and pinned text, if they were asked for.
    pub content: [Option<(String, String)>; 2],
}

pub(crate) struct Comparison {
    pub old_root: ObjectId,
    pub new_root: ObjectId,
    /// The coarser of the two.
    pub mode: Mode,
    /// If so, hashes cannot be compared, and no tiles or layers are listed.
    pub policies_differ: bool,
    pub tiles: Changes,
    pub layers: Vec<LayerChange>,
    pub contract: Vec<FieldChange>,
    pub pictures: Vec<PictureChange>,
}

impl Comparison {
    pub fn between(old: &Baseline, new: &Baseline, detail: Detail) -> Result<Self> {
        let a = &old.roots;
        let b = &new.roots;
        let policies_differ = a.policy != b.policy;
        let mut tiles = Changes::new(detail.limit);
        let mut layers = Vec::new();
        if a.root != b.root && !policies_differ {
            old.side().changes_to(new.side(), EVERYWHERE, |change| tiles.add(change))?;
            layers = old.census()?.changes_to(&new.census()?);
        }
        let contract = if a.contract == b.contract { Vec::new() } else { old.contract()?.changes_to(&new.contract()?) };
        let specs = a.pictures.svgs.keys().merge(b.pictures.svgs.keys()).dedup();
        let changed = specs.filter(|spec| a.pictures.svgs.get(spec) != b.pictures.svgs.get(spec));
        let pictures = changed.map(|spec| picture_change(old, new, spec, detail)).try_collect()?;
        Ok(Self {
            old_root: a.root,
            new_root: b.root,
            mode: a.trees.mode.coarser(b.trees.mode),
            policies_differ,
            tiles,
            layers,
            contract,
            pictures,
        })
    }

    pub fn content_differs(&self) -> bool {
        self.old_root != self.new_root
    }
}

fn picture_change(old: &Baseline, new: &Baseline, spec: &PictureSpec, detail: Detail) -> Result<PictureChange> {
    let ids = |side: &Baseline| {
        side.roots.pictures.svgs.get(spec).copied().zip(side.roots.pictures.pins.get(&spec.tile).copied().flatten())
    };
    let load = |side: &Baseline| -> Result<Option<(String, String)>> {
        let Some((svg, pin)) = ids(side).filter(|_| detail.pictures) else { return Ok(None) };
        Ok(Some((side.text(&svg.named(Label::Svg(spec.tile)))?, side.text(&pin.named(Label::Pin(spec.tile)))?)))
    };
    let kind = match (ids(old), ids(new)) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ => ChangeKind::Changed,
    };
    Ok(PictureChange { spec: spec.clone(), kind, content: [load(old)?, load(new)?] })
}
