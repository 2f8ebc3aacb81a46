//! What differs between two baselines, and whether that is all that was meant.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::baseline::manifest::PictureSpec;
use crate::baseline::{Baseline, FieldChange};
use crate::canon::{Policy, Tile, TileHash};
use crate::census::{Census, Evidence, Expectation, Explanation, LayerChange, Scope, Statement, Totals};
use crate::drift::{self, Finding};
use crate::map_style::MapStyle;
use crate::regress::{Group, TileDiff};
use crate::store::{Change, ChangeKind, Changes, Label, Mode, RootHash};
use crate::support::error::Result;
use crate::support::sides::Sides;
use crate::support::verdict::Verdict;
use crate::tile::{Address, EVERYWHERE, TileGrids, zoom_of};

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

impl Default for Detail {
    fn default() -> Self {
        Self::new(Self::DEFAULT_LIMIT, false)
    }
}

/// What the user says of a change beforehand.
#[derive(Clone, Copy, Default)]
pub(crate) struct Intent<'a> {
    /// The scopes of `--expect`, as typed.
    pub scopes: &'a [String],
    /// The style that the change must not break.
    pub map_style: Option<&'a MapStyle>,
}

impl Intent<'_> {
    /// Refuses a baseline that cannot answer to it, before any tile is read.
    pub(super) fn require_census(&self, baseline: &Baseline, dataset: &str) -> Result<()> {
        if !self.scopes.is_empty() {
            baseline.require_format_2(dataset, "--expect")?;
        }
        if let Some(style) = self.map_style {
            baseline.require_format_2(dataset, "a map style")?;
            let names = baseline.census(|_| true)?.unwrap_or_default().layer_names();
            style.require_any_layer(names.iter().map(String::as_str), &format!("baseline {dataset}"))?;
        }
        Ok(())
    }
}

/// Why two baselines' hashes cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Incomparable {
    Policy,
    Scheme,
}

impl Incomparable {
    pub fn between(baselines: Sides<&Baseline>) -> Option<Self> {
        if !baselines.map(|side| side.roots.policy).are_equal() {
            return Some(Self::Policy);
        }
        (!baselines.map(|side| side.roots.scheme()).are_equal()).then_some(Self::Scheme)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Policy => "policy",
            Self::Scheme => "scheme",
        }
    }
}

pub(crate) struct PictureContent {
    pub svg: String,
    /// The canonical text of its tile.
    pub pin: String,
}

pub(crate) struct PictureChange {
    pub spec: PictureSpec,
    pub kind: ChangeKind,
    /// Only if pictures were asked for.
    pub content: Sides<Option<PictureContent>>,
}

pub(crate) struct PinChange {
    pub tile: Address,
    pub groups: Vec<Group>,
}

/// A statement, and the ids of the style layers that read what it is about; `None` with no style.
#[derive(Clone)]
pub(crate) struct Explained {
    pub statement: Statement,
    pub style_layers: Option<BTreeSet<String>>,
}

pub(crate) struct Comparison {
    pub roots: Sides<RootHash>,
    /// The coarser of the two.
    pub mode: Mode,
    /// If so, no tiles are listed, and only counts are compared.
    pub incomparable: Option<Incomparable>,
    pub tiles: Changes,
    pub layers: Vec<LayerChange>,
    /// `None` unless both sides have a census.
    pub explanation: Option<Vec<Explained>>,
    /// The scopes that would accept the change.
    pub narrowest_scopes: Vec<Scope>,
    /// `None` if nothing was expected.
    pub expectation: Option<Expectation>,
    pub style_breaks: Vec<Finding>,
    /// By zoom, if tiles differ and both sides record it.
    pub stored_bytes: Option<Sides<BTreeMap<u8, u64>>>,
    pub contract: Vec<FieldChange>,
    pub pictures: Vec<PictureChange>,
    pub pins: Vec<PinChange>,
}

impl Comparison {
    pub fn between(baselines: Sides<&Baseline>, detail: Detail, intent: Intent<'_>) -> Result<Self> {
        let mut comparison = Self::of_tiles(baselines, detail.limit, intent)?;
        if !baselines.map(|side| side.roots.contract).are_equal() {
            comparison.contract = baselines.old.contract()?.changes_to(&baselines.new.contract()?);
        }
        if comparison.tiles.totals != Default::default() {
            comparison.stored_bytes = baselines.try_map(Baseline::stored_bytes)?.both();
            comparison.pins = pin_changes(baselines, detail.limit)?;
        }
        let svgs = baselines.map(|side| &side.roots.pictures.svgs);
        let changed =
            svgs.old.keys().merge(svgs.new.keys()).dedup().filter(|spec| svgs.old.get(spec) != svgs.new.get(spec));
        comparison.pictures = changed.map(|spec| picture_change(baselines, spec, detail)).try_collect()?;
        Ok(comparison)
    }

    /// Only the tiles, and what the censuses say.
    pub fn of_tiles(baselines: Sides<&Baseline>, limit: usize, intent: Intent<'_>) -> Result<Self> {
        let mut comparison = Self {
            roots: baselines.map(|side| side.roots.root),
            mode: baselines.old.roots.trees.mode.coarser(baselines.new.roots.trees.mode),
            incomparable: Incomparable::between(baselines),
            tiles: Changes::new(limit),
            layers: Vec::new(),
            explanation: None,
            narrowest_scopes: Vec::new(),
            expectation: None,
            style_breaks: Vec::new(),
            stored_bytes: None,
            contract: Vec::new(),
            pictures: Vec::new(),
            pins: Vec::new(),
        };
        let mut zooms_with_empty_tile_changes = BTreeSet::new();
        if comparison.content_differs() && comparison.incomparable.is_none() {
            let empty_tile = Some(baselines.old.roots.scheme().empty_tile());
            baselines.old.side().changes_to(baselines.new.side(), EVERYWHERE, |change: Change| {
                let is_empty_or_absent = |hash: Option<TileHash>| hash == empty_tile || hash.is_none();
                if is_empty_or_absent(change.old) && is_empty_or_absent(change.new) {
                    zooms_with_empty_tile_changes.insert(zoom_of(change.ids.start));
                }
                comparison.tiles.add(change);
            })?;
        }
        let census_ids = baselines.map(|side| side.roots.format_2().map(|parts| &parts.census));
        match census_ids.both() {
            Some(ids) => {
                // Names and styles are held against every zoom. An explanation needs only those that differ.
                let needs_all = !intent.scopes.is_empty() || intent.map_style.is_some() && comparison.content_differs();
                let is_wanted = |z: u8| needs_all || ids.old.get(&z) != ids.new.get(&z);
                let censuses = baselines.try_map(|side| side.census(is_wanted))?.map(Option::unwrap_or_default);
                let policy = if censuses.new.0.is_empty() { Policy::default() } else { baselines.old.policy()? };
                let evidence = match comparison.incomparable {
                    None => Evidence::Fingerprints {
                        policy: &policy,
                        zooms_with_empty_tile_changes: &zooms_with_empty_tile_changes,
                    },
                    Some(_) => Evidence::CountsOnly,
                };
                comparison.list_layers(censuses.as_ref().map(Totals::of));
                comparison.explain(censuses.as_ref(), evidence, intent)?;
            }
            None if comparison.content_differs() => comparison.list_layers(baselines.try_map(Baseline::totals)?),
            None => {}
        }
        Ok(comparison)
    }

    fn list_layers(&mut self, mut totals: Sides<Totals>) {
        if self.incomparable.is_some() {
            totals.as_mut().map(Totals::forget_fingerprints);
        }
        self.layers = totals.old.changes_to(&totals.new);
    }

    fn explain(&mut self, censuses: Sides<&Census>, evidence: Evidence<'_>, intent: Intent<'_>) -> Result<()> {
        let explanation = Explanation::of(censuses, evidence);
        let explained = |statement: Statement| Explained {
            style_layers: intent.map_style.map(|style| drift::style::readers(&statement, style, censuses)),
            statement,
        };
        self.explanation = Some(explanation.statements().into_iter().map(explained).collect());
        self.style_breaks =
            intent.map_style.map(|style| drift::style::every_break(style, censuses)).unwrap_or_default();
        if self.incomparable.is_some() {
            return Ok(());
        }
        self.narrowest_scopes = explanation.narrowest_scopes();
        if !intent.scopes.is_empty() {
            let scopes = intent.scopes.iter().map(|text| Scope::resolve(text, censuses)).try_collect()?;
            self.expectation = Some(explanation.against(scopes));
        }
        Ok(())
    }

    pub fn content_differs(&self) -> bool {
        !self.roots.are_equal()
    }

    pub fn verdict(&self) -> Verdict {
        match &self.expectation {
            Some(expectation) if expectation.is_met() && self.style_breaks.is_empty() => Verdict::Expected,
            None if !self.content_differs() => Verdict::Pass,
            _ => Verdict::Mismatch,
        }
    }

    /// Where `new` has tiles, if pictures were asked for.
    pub(super) fn coverage(&self, new: &Baseline, detail: Detail) -> Result<TileGrids> {
        if detail.pictures { new.side().coverage(&self.tiles) } else { Ok(TileGrids::default()) }
    }
}

fn picture_change(baselines: Sides<&Baseline>, spec: &PictureSpec, detail: Detail) -> Result<PictureChange> {
    let load = |side: &Baseline| {
        let pictures = &side.roots.pictures;
        let (true, Some(svg), Some(Some(pin))) =
            (detail.pictures, pictures.svgs.get(spec), pictures.pins.get(&spec.tile))
        else {
            return Ok(None);
        };
        let svg = side.text(&svg.named(Label::Svg(spec.tile)))?;
        side.text(&pin.named(Label::Pin(spec.tile))).map(|pin| Some(PictureContent { svg, pin }))
    };
    let kind = match baselines.map(|side| side.roots.pictures.svgs.contains_key(spec)) {
        Sides { old: false, .. } => ChangeKind::Added,
        Sides { new: false, .. } => ChangeKind::Removed,
        _ => ChangeKind::Changed,
    };
    Ok(PictureChange { spec: spec.clone(), kind, content: baselines.try_map(load)? })
}

/// The feature changes of the first `limit` tiles that both sides pin, and that differ.
fn pin_changes(baselines: Sides<&Baseline>, limit: usize) -> Result<Vec<PinChange>> {
    let pins = baselines.map(|side| &side.roots.pictures.pins);
    let paired = pins.old.keys().filter_map(|tile| Some((*tile, pins.map(|pins| pins.get(tile).copied()).both()?)));
    let mut changes = Vec::new();
    for (tile, ids) in paired.filter(|(_, ids)| !ids.are_equal()).take(limit) {
        let texts =
            baselines.zip(ids).try_map(|(side, id)| id.map(|id| side.text(&id.named(Label::Pin(tile)))).transpose())?;
        let tiles = texts.as_ref().map(|text| Tile::from_text(text.as_deref()?));
        let groups = TileDiff::between(tiles.old.as_ref(), tiles.new.as_ref(), 0, &Policy::default()).groups();
        changes.push(PinChange { tile, groups });
    }
    Ok(changes)
}
