//! Puts facts into words, and tests them against the scopes of `--expect`. It states only what the facts prove, and it
//! has at least one statement for every difference.
//!
//! `Explanation::of` walks the `Facts` one zoom at a time, and collects two lists:
//!
//! - A `Statement` is for people to read. It has a layer, zooms, a `Claim` such as "this key is gone", and an old and a
//!   new figure. `layer`, `keys`, `values` and `numbers` choose what is worth saying, and return `Remark` values, which
//!   become statements once they are given their layer and zoom. `wording` has the text of each claim.
//! - A `Difference` is for the verdict. It records which parts of one layer changed at one zoom, and which parts are
//!   proved to be the only ones that changed. `classes` works out which classes of features those are.
//!
//! `Explanation::statements` joins the statements that say the same thing about different zooms, and puts the largest
//! change first. `Explanation::against` tests the differences against a list of `Scope` values, and gives an
//! `Expectation`: what changed outside every scope, and the scopes in which nothing changed. `narrowest_scopes` works
//! the other way round, and suggests scopes that would accept every difference.
//!
//! `drawn_statements` is separate from all this. It describes what the map's style draws, from `DrawnFacts`. `readers` names
//! the style layers that read what a statement is about.

mod classes;
mod detail;
mod drawn;
mod expect;
mod factor;
mod keys;
mod layer;
mod notable;
mod numbers;
mod readers;
mod scope;
mod statement;
mod suggest;
mod values;
mod wording;
mod words;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

pub(crate) use detail::{Detail, Move, Spread};
pub(crate) use drawn::{AmountsByZoom, drawn_statements, undrawn_statements};
pub(crate) use expect::{Expectation, Removals};
pub(crate) use scope::Scope;
pub(crate) use statement::{Claim, KeyClaim, Statement, merged};
pub(crate) use words::{percent_change, shown_name, shown_names, shown_value, value_json};

use self::classes::ClassChanges;
use self::factor::Factor;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, Facts, LayerFacts, Row, Unknown, ZoomFacts};
use crate::snapshot::census::{MAX_LABEL_ZOOM, Name};

/// What differs in one layer at one zoom, as far as scopes need to know.
#[derive(Clone, Debug)]
struct Difference {
    z: u8,
    /// `None` for what belongs to no listed layer.
    layer: Option<Name>,
    is_present: Sides<bool>,
    /// The keys that changed, or may have.
    keys: BTreeSet<Name>,
    /// Whether geometry changed, or may have.
    touches_geometry: bool,
    /// Whether it is proved that nothing changed but `keys`.
    is_only_keys: bool,
    /// Whether it is proved that nothing changed but coordinates.
    is_only_geometry: bool,
    /// Whether, of those, only the direction of lines did.
    is_only_direction: bool,
    has_reversed_lines: bool,
    /// Whether ids changed, or may have.
    touches_ids: bool,
    is_only_ids: bool,
    /// Whether it is proved that nothing changed but the order of features.
    is_only_order: bool,
    classes: Fact<ClassChanges>,
    /// Whether it is proved that the layer lost nothing. [`Explanation::set_losses`] decides this and the next.
    has_no_loss: bool,
    /// Whether no loss was found, but the census holds too little to rule one out.
    may_hide_loss: bool,
}

impl Difference {
    /// A difference of which nothing is known.
    fn new(z: u8, layer: Option<&Name>) -> Self {
        Self {
            z,
            layer: layer.cloned(),
            is_present: Sides::same(true),
            keys: BTreeSet::new(),
            touches_geometry: layer.is_some(),
            is_only_keys: false,
            is_only_geometry: false,
            is_only_direction: false,
            has_reversed_lines: false,
            touches_ids: false,
            is_only_ids: false,
            is_only_order: false,
            classes: Fact::Unknown(Unknown::TooManyNames),
            has_no_loss: false,
            may_hide_loss: false,
        }
    }

    fn in_layer(z: u8, name: &Name, layer: &LayerFacts, zoom: &ZoomFacts) -> Self {
        Self { is_present: layer.is_present, classes: ClassChanges::of(layer, zoom), ..Self::new(z, Some(name)) }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Explanation {
    /// Each is of one zoom.
    statements: Vec<Statement>,
    differences: Vec<Difference>,
    /// Each is of one zoom.
    losses: Vec<Statement>,
}

/// A statement that is not yet tied to its layer and zoom.
struct Remark<C> {
    claim: C,
    figures: Sides<u64>,
    detail: Detail,
    is_minor: bool,
}

impl<C> Remark<C> {
    fn new(claim: C, figures: Sides<u64>) -> Self {
        Self { claim, figures, detail: Detail::default(), is_minor: false }
    }
}

/// What only the zooms together show.
struct AcrossZooms<'a> {
    /// The layer, old name and new name of each key that was renamed.
    renames: BTreeSet<[&'a Name; 3]>,
    /// The factor by which a key's numbers were scaled, by layer and key.
    factors: BTreeMap<[&'a Name; 2], Factor>,
}

/// Of one layer at one zoom.
const MAX_LABEL_STATEMENTS: usize = 100;

/// About how many features a remark concerns, in a layer of `features`.
fn size(remark: &Remark<Claim>, features: u64) -> u64 {
    let Sides { old, new } = remark.figures;
    let share_of_layer =
        || (u128::from(features) * u128::from(old.abs_diff(new)) / u128::from(old.max(new).max(1))) as u64;
    let size = match &remark.claim {
        _ if remark.is_minor => return 0,
        Claim::Length | Claim::Area | Claim::Geometry => share_of_layer(),
        Claim::Key { claim: KeyClaim::ValueLength(_) | KeyClaim::ValueArea(_), .. } => 1,
        Claim::Key { claim: KeyClaim::Merged { .. } | KeyClaim::Split { .. } | KeyClaim::Scaled(_), .. } => new,
        Claim::Key { claim: KeyClaim::Values | KeyClaim::Numbers, .. } if !remark.detail.examples.is_empty() => new,
        Claim::LayerRenamed { .. } | Claim::Extent(_) | Claim::Version(_) => new,
        Claim::Key { claim: KeyClaim::Renamed { .. } | KeyClaim::Type(_), .. } => new,
        _ => old.abs_diff(new),
    };
    size.max(1)
}

impl Explanation {
    /// At `zooms_with_empty_tile_changes` a tile with no layer came or went, or may have within a bucket.
    pub fn of(facts: &Facts, zooms_with_empty_tile_changes: &BTreeSet<u8>) -> Self {
        let mut explanation = Self::default();
        let across = AcrossZooms { renames: keys::renames(facts), factors: numbers::factors(facts) };
        for (&z, zoom) in &facts.0 {
            explanation.add_whole_layers(z, zoom);
            let in_both = Row::named(&zoom.layers).filter(|(_, layer)| layer.is_present.are_equal());
            in_both.for_each(|(name, layer)| explanation.add_layer(z, zoom, name, layer, &across));
            explanation.add_labels(z, zoom);
            explanation.add_outside_layers(z, zoom, zooms_with_empty_tile_changes.contains(&z));
        }
        explanation
    }

    /// With zooms that say the same thing merged, and the largest change first.
    pub fn statements(&self) -> Vec<Statement> {
        merged(&self.statements)
    }

    /// The statements, of one zoom each, that a layer or a key is gone or renamed.
    pub fn absences(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(|statement| match &statement.claim {
            Claim::Key { claim, .. } => matches!(claim, KeyClaim::Removed | KeyClaim::Renamed { .. }),
            claim => matches!(claim, Claim::LayerRemoved | Claim::LayerRenamed { .. }),
        })
    }

    /// Gives the losses that `LAYER:more` does not allow. `unjudged` has the layers and zooms that may hide one.
    pub fn set_losses(&mut self, losses: Vec<Statement>, unjudged: &BTreeSet<(Name, u8)>) {
        let lossy: BTreeSet<(Option<&Name>, u8)> = losses.iter().map(|it| (it.layer.as_ref(), it.zooms[0])).collect();
        for difference in &mut self.differences {
            let Some(layer) = &difference.layer else { continue };
            let has_own_loss = lossy.contains(&(Some(layer), difference.z));
            // A lost tile may have held any layer that the zoom had.
            let may_be_in_lost_tile = lossy.contains(&(None, difference.z)) && difference.is_present.old;
            let is_unjudged = may_be_in_lost_tile || unjudged.contains(&(layer.clone(), difference.z));
            difference.may_hide_loss = !has_own_loss && is_unjudged;
            difference.has_no_loss = !has_own_loss && !is_unjudged;
        }
        self.losses = losses;
    }

    /// The layers in which the order of features changed, if nothing else changed anywhere.
    pub fn only_reordered_layers(&self) -> Option<BTreeSet<&Name>> {
        let layers = self.differences.iter().map(|it| if it.is_only_order { it.layer.as_ref() } else { None });
        layers.collect::<Option<BTreeSet<&Name>>>().filter(|layers| !layers.is_empty())
    }

    fn state(&mut self, z: u8, layer: Option<&Name>, remark: Remark<Claim>, features: u64) {
        let size = size(&remark, features);
        let Remark { claim, figures, detail, is_minor } = remark;
        self.statements.push(Statement { size, detail, is_minor, ..Statement::new(layer, z, claim, figures) });
    }

    /// Where a whole layer went, its own statement has said so.
    fn add_labels(&mut self, z: u8, zoom: &ZoomFacts) {
        // The small sample of a deeper zoom would name a few labels at random.
        if z > MAX_LABEL_ZOOM {
            return;
        }
        for (_, layer) in Row::named(&zoom.layers).filter(|(_, layer)| layer.is_present.are_equal()) {
            let Fact::Known(labels) = &layer.labels else { continue };
            for changes in [&labels.changes, &labels.added] {
                // The shortest moves are the first to be left out.
                let ranked = changes
                    .iter()
                    .sorted_by_key(|change| Reverse(change.metres.map_or(u64::MAX, |metres| metres as u64)));
                self.statements.extend(ranked.take(MAX_LABEL_STATEMENTS).map(|change| Statement::of_label(z, change)));
            }
        }
    }

    /// What belongs to no listed layer.
    fn add_outside_layers(&mut self, z: u8, zoom: &ZoomFacts, has_empty_tile_changes: bool) {
        let mut remarks = Vec::new();
        for row in &zoom.layers {
            let Row::Unlisted(unlisted) = row else { continue };
            let differs = match unlisted.is_kept {
                Fact::Known(is_kept) => !is_kept,
                Fact::Unknown(_) => !unlisted.count.are_equal(),
            };
            remarks.extend(differs.then_some(Remark::new(Claim::OtherLayers, unlisted.count)));
        }
        let empty_tiles = Remark::new(Claim::EmptyTiles, zoom.empty_tiles);
        match zoom.kept {
            Fact::Known(kept) => {
                // A tile that only loses or gains its last layer is a change in that layer.
                remarks.extend((!kept.empty_tiles && !kept.tiles && has_empty_tile_changes).then_some(empty_tiles));
                remarks.extend((!kept.layer_order).then(|| Remark::new(Claim::LayerOrder, Sides::default())));
            }
            Fact::Unknown(_) => remarks.extend((!zoom.empty_tiles.are_equal()).then_some(empty_tiles)),
        }
        if !remarks.is_empty() {
            self.differences.push(Difference::new(z, None));
        }
        remarks.into_iter().for_each(|remark| self.state(z, None, remark, 0));
    }

    /// The layers that only one side has.
    fn add_whole_layers(&mut self, z: u8, zoom: &ZoomFacts) {
        let one_sided = || Row::named(&zoom.layers).filter(|(_, layer)| !layer.is_present.are_equal());
        for (name, layer) in one_sided() {
            let keys = Row::named(&layer.keys).map(|(key, _)| key.clone()).collect();
            self.differences.push(Difference { keys, ..Difference::in_layer(z, name, layer, zoom) });
        }
        let mut heirs: BTreeSet<&Name> = BTreeSet::new();
        for (name, layer) in one_sided().filter(|(_, layer)| layer.is_present.old) {
            let features = layer.features.old;
            let remark = match &layer.heirs[..] {
                [heir] if heirs.insert(heir) => {
                    Remark::new(Claim::LayerRenamed { to: heir.clone() }, Sides::same(features))
                }
                _ => Remark::new(Claim::LayerRemoved, layer.features),
            };
            self.state(z, Some(name), remark, features);
        }
        for (name, layer) in one_sided().filter(|(name, layer)| layer.is_present.new && !heirs.contains(name)) {
            let remark = Remark::new(Claim::LayerAdded, layer.features);
            self.state(z, Some(name), remark, layer.features.new);
        }
    }

    fn add_layer(&mut self, z: u8, zoom: &ZoomFacts, name: &Name, layer: &LayerFacts, across: &AcrossZooms<'_>) {
        if layer.is_unchanged() {
            return;
        }
        let anything = Difference::in_layer(z, name, layer, zoom);
        self.differences.push(match &layer.kept {
            Fact::Known(kept) => Difference {
                keys: kept.changed_keys.clone(),
                touches_geometry: !kept.features && !kept.parts.all_but_ids && !kept.parts.all_but_direction,
                is_only_direction: kept.parts.all_but_direction,
                has_reversed_lines: kept.parts.has_reversed_lines,
                touches_ids: !kept.features && !kept.attributes,
                is_only_ids: kept.all_but_ids(),
                is_only_order: kept.all_but_paint_order,
                is_only_keys: kept.all_but_keys(),
                is_only_geometry: kept.all_but_geometry(),
                ..anything
            },
            Fact::Unknown(_) => anything,
        });
        let features = layer.features;
        for remark in layer::remarks(name, layer, across) {
            self.state(z, Some(name), remark, features.old.max(features.new));
        }
    }
}
