//! What differs between two baselines, and whether that is all that was meant.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Growth, Intent, contract};
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::support::verdict::Verdict;
use crate::base::tile::{Address, EVERYWHERE, TileGrids, zoom_of};
use crate::compare::drift::{Finding, StyleFacts, skim};
use crate::compare::explain::{Expectation, Explanation, Scope, Statement, drawn_statements, shown_name};
use crate::compare::facts::{DrawnFacts, Fact, Facts};
use crate::examine::regress::{Group, TileDiff};
use crate::gate::baseline::manifest::PictureSpec;
use crate::gate::baseline::{Baseline, FieldChange};
use crate::snapshot::canon::{Policy, Tile, TileHash};
use crate::snapshot::census::{Census, LayerChange, Totals};
use crate::snapshot::store::{Change, ChangeKind, Changes, Label, Mode, RootHash};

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

/// Why two baselines' hashes cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Incomparable {
    Policy,
    Scheme,
}

impl Incomparable {
    pub fn between(baselines: Sides<&Baseline>) -> Option<Self> {
        if !baselines.map(|side| side.roots.policy).are_equal() {
            return Some(Self::Policy);
        }
        (!baselines.map(|side| side.roots.format.scheme()).are_equal()).then_some(Self::Scheme)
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

#[derive(serde::Serialize)]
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

/// How the map differs, as drawn.
pub(crate) struct MapChange {
    pub statements: Vec<Statement>,
    /// What else differs, in words.
    pub others: Vec<String>,
    pub is_same_style: bool,
}

impl MapChange {
    fn of(drawn: &DrawnFacts, facts: &Facts) -> Self {
        let in_use = drawn.layers.iter().filter(|layer| drawn.new.layers.contains_key(&layer.id));
        let in_use: BTreeSet<&[u8]> = in_use.map(|layer| layer.source_layer.as_bytes()).collect();
        let may_be_reordered = facts.named_layers().filter(|(_, name, layer)| {
            let keeps_order = matches!(&layer.kept, Fact::Known(kept) if kept.paint_order == Fact::Known(true));
            in_use.contains(&***name) && layer.is_present.are_equal() && !keeps_order
        });
        let orders = may_be_reordered
            .map(|(_, name, _)| format!("the gated paint order of {} is not proved the same", shown_name(name)));
        let frame = (!drawn.keeps_frame)
            .then(|| "the style layers that draw, their order, or what the tiles have no part in".to_owned());
        let statements = drawn_statements(drawn);
        let others = orders.unique().chain(frame.filter(|_| statements.is_empty())).collect();
        Self { statements, others, is_same_style: drawn.is_same_style }
    }

    pub fn is_same(&self) -> bool {
        self.statements.is_empty() && self.others.is_empty()
    }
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
    /// `None` unless both sides have a record of what the style draws.
    pub map: Option<MapChange>,
    pub expects_same_map: bool,
    /// The trailers that allow nothing, since nothing changed there.
    pub idle_trailers: Vec<String>,
    /// If tiles differ or growth is gated, and both sides record sizes.
    pub growth: Option<Growth>,
    pub contract: Vec<FieldChange>,
    pub pictures: Vec<PictureChange>,
    pub pins: Vec<PinChange>,
}

impl Comparison {
    pub fn between(
        baselines: Sides<&Baseline>,
        detail: Detail,
        intent: Intent<'_>,
        style: Option<StyleFacts<'_>>,
    ) -> Result<Self> {
        let mut comparison = Self::of_tiles(baselines, detail.limit, intent, style)?;
        if !baselines.map(|side| side.roots.contract).are_equal() {
            comparison.contract = contract::between(baselines)?.fields;
        }
        if comparison.tiles.totals != Default::default() {
            comparison.pins = pin_changes(baselines, detail.limit)?;
        }
        let receipts = baselines.map(|side| side.roots.receipts);
        if comparison.content_differs() || !receipts.are_equal() || intent.max_growth.is_some() {
            let sizes = baselines.try_map(Baseline::sizes)?;
            let stored = baselines.try_map(Baseline::stored_bytes)?.both();
            comparison.growth = stored.map(|stored| Growth::between(stored, sizes, intent.max_growth));
        }
        let svgs = baselines.map(|side| &side.roots.pictures.svgs);
        let changed =
            svgs.old.keys().merge(svgs.new.keys()).dedup().filter(|spec| svgs.old.get(spec) != svgs.new.get(spec));
        comparison.pictures = changed.map(|spec| picture_change(baselines, spec, detail)).try_collect()?;
        Ok(comparison)
    }

    /// Only the tiles, and what the censuses say.
    pub fn of_tiles(
        baselines: Sides<&Baseline>,
        limit: usize,
        intent: Intent<'_>,
        style: Option<StyleFacts<'_>>,
    ) -> Result<Self> {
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
            map: None,
            expects_same_map: intent.expects_same_map,
            idle_trailers: Vec::new(),
            growth: None,
            contract: Vec::new(),
            pictures: Vec::new(),
            pins: Vec::new(),
        };
        let mut zooms_with_empty_tile_changes = BTreeSet::new();
        if comparison.content_differs() && comparison.incomparable.is_none() {
            let empty_tile = Some(TileHash::of_empty_tile());
            baselines.old.side().changes_to(baselines.new.side(), EVERYWHERE, |change: Change| {
                let is_empty_or_absent = |hash: Option<TileHash>| hash == empty_tile || hash.is_none();
                if is_empty_or_absent(change.old) && is_empty_or_absent(change.new) {
                    zooms_with_empty_tile_changes.insert(zoom_of(change.ids.start));
                }
                comparison.tiles.add(change);
            })?;
        }
        if !baselines.old.roots.has_census() || !baselines.new.roots.has_census() {
            if comparison.content_differs() {
                comparison.list_layers(baselines.try_map(Baseline::totals)?);
            }
            return Ok(comparison);
        }
        // Scopes and styles are compared with every zoom. An explanation needs only the zooms that differ.
        let needs_all = intent.holds_to_scopes() || style.is_some() && comparison.content_differs();
        let is_wanted = |z: u8| needs_all || baselines.old.roots.census.get(&z) != baselines.new.roots.census.get(&z);
        let censuses = baselines.try_map(|side| side.census(is_wanted))?;
        let policy = if censuses.new.0.is_empty() { Policy::default() } else { baselines.old.policy()? };
        comparison.list_layers(censuses.as_ref().map(Totals::of));
        let facts = Facts::between(censuses.as_ref(), comparison.incomparable.is_none().then_some(&policy));
        let explanation = Explanation::of(&facts, &zooms_with_empty_tile_changes);
        comparison.explain(&explanation, &facts, style);
        if intent.allows_style_broken {
            comparison.style_breaks.clear();
        }
        comparison.hold_to_scopes(&explanation, censuses.as_ref(), intent)?;
        Ok(comparison)
    }

    fn list_layers(&mut self, mut totals: Sides<Totals>) {
        if self.incomparable.is_some() {
            totals.as_mut().map(Totals::forget_fingerprints);
        }
        self.layers = totals.old.changes_to(&totals.new);
    }

    fn explain(&mut self, explanation: &Explanation, facts: &Facts, style: Option<StyleFacts<'_>>) {
        let explained = |statement: Statement| Explained {
            style_layers: style.map(|style| skim::readers(&statement, style.style, facts)),
            statement,
        };
        self.explanation = Some(explanation.statements().into_iter().map(explained).collect());
        self.style_breaks = style.map(|style| style.breaks(facts)).unwrap_or_default();
        self.map = style.and_then(|style| style.drawn).map(|drawn| MapChange::of(drawn, facts));
    }

    fn hold_to_scopes(
        &mut self,
        explanation: &Explanation,
        censuses: Sides<&Census>,
        intent: Intent<'_>,
    ) -> Result<()> {
        if self.incomparable.is_some() {
            return Ok(());
        }
        self.narrowest_scopes = explanation.narrowest_scopes();
        if !intent.holds_to_scopes() {
            return Ok(());
        }
        let mut scopes = Vec::new();
        for text in intent.scopes {
            match Scope::resolve(text, censuses) {
                Ok(scope) => scopes.push(scope),
                Err(_) if intent.is_from_commits => self.idle_trailers.push(text.clone()),
                Err(error) => return Err(error),
            }
        }
        let mut expectation = explanation.against(scopes);
        if intent.is_from_commits {
            let are_all_idle = expectation.unmet.len() == expectation.scopes.len();
            self.idle_trailers.extend(expectation.unmet.drain(..).map(|scope| scope.to_string()));
            if !self.content_differs() || are_all_idle && intent.expects_same_map {
                return Ok(());
            }
        }
        self.expectation = Some(expectation);
        Ok(())
    }

    pub fn content_differs(&self) -> bool {
        !self.roots.are_equal()
    }

    pub fn is_overgrown(&self) -> bool {
        self.growth.as_ref().is_some_and(Growth::is_over_limit)
    }

    pub fn verdict(&self) -> Verdict {
        if self.is_overgrown() { Verdict::Mismatch } else { self.verdict_on_content() }
    }

    pub fn verdict_on_content(&self) -> Verdict {
        let keeps_map = !self.expects_same_map || self.map.as_ref().is_some_and(MapChange::is_same);
        match &self.expectation {
            _ if !keeps_map => Verdict::Mismatch,
            Some(expectation) if expectation.is_met() && self.style_breaks.is_empty() => Verdict::Expected,
            None if !self.content_differs() => Verdict::Pass,
            None if self.expects_same_map => Verdict::Expected,
            Some(_) | None => Verdict::Mismatch,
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
