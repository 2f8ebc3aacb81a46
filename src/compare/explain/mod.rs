//! Puts facts into words, and tests them against the scopes of `--expect`. It states only what the facts prove, and it
//! has at least one statement for every difference.
//!
//! `Explanation::of` walks the `Facts` one zoom at a time, and collects two lists:
//!
//! - A `Statement` is for people to read. It has a layer, zooms, a `Claim` such as "this key is gone", and an old and a
//!   new figure. `layer`, `keys`, `values` and `numbers` choose what is worth saying, and return `Remark` values, which
//!   become statements once they are given their layer and zoom. `wording` has the text of each claim.
//! - A `LayerDifference` is for the verdict. It records which parts of one layer changed at one zoom, and which parts
//!   are proved to be the only ones that changed. `classes` works out which classes of features changed.
//!
//! `Explanation::statements` joins the statements that say the same thing about different zooms, and puts the largest
//! change first. `Explanation::against` tests the differences against a list of `Scope` values, and returns the
//! `ScopeResults`: what changed outside every scope, and the scopes in which nothing changed. `narrowest_scopes` does
//! the opposite, and suggests scopes that would accept every difference.
//!
//! `drawn_statements` is separate from all this. It describes what the map's style draws, from `DrawnFacts`.
//! `Statement::readers` names the style layers that read what a statement is about.

mod classes;
mod detail;
mod drawn;
mod expect;
mod factor;
mod keys;
mod layer;
mod numbers;
mod scope;
mod statement;
mod suggest;
mod values;
mod wording;
mod words;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

pub(crate) use detail::{Move, Spread, StatementDetail};
pub(crate) use drawn::{AmountsByZoom, drawn_statements, undrawn_statements};
pub(crate) use expect::{Removals, ScopeResults};
pub(crate) use scope::Scope;
pub(crate) use statement::{Claim, KeyClaim, Statement, merged};
pub(crate) use words::{percent_change, shown_name, shown_names, shown_value, value_json};

use self::classes::ClassChanges;
use self::factor::Factor;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, Facts, LayerFacts, Row, Unchanged, Unknown, ZoomFacts};
use crate::snapshot::census::{MAX_LABEL_ZOOM, Name};

/// What differs in one layer at one zoom, in as much detail as scopes need.
#[derive(Clone, Debug)]
struct LayerDifference {
    z: u8,
    /// The layer that changed. It is `None` for a change outside every listed layer, such as a new empty tile.
    layer: Option<Name>,
    /// Which sides have the layer.
    is_present: Sides<bool>,
    /// The keys that changed, or may have changed.
    keys: BTreeSet<Name>,
    touched: TouchedParts,
    only: OnlyChange,
    classes: Fact<ClassChanges>,
    loss: LossCheck,
}

/// The parts of a layer's features that a change affects. A scope for such a part counts as used.
#[derive(Clone, Copy, Debug, Default)]
struct TouchedParts {
    /// Whether the geometry changed, or may have changed.
    geometry: bool,
    /// Whether the ids changed, or may have changed.
    ids: bool,
    /// Whether some line is known to be reversed.
    direction: bool,
}

/// Each field is true if it is proved that nothing else in the layer changed. A scope for that part then allows the
/// whole change.
///
/// This is not an enum, because several fields can be true. For example, if two features with the same attributes swap
/// their ids, that can be read as a change of only `ids` or of only `geometry`.
#[derive(Clone, Copy, Debug, Default)]
struct OnlyChange {
    /// Only the values of [`LayerDifference::keys`] changed.
    keys: bool,
    /// Only coordinates changed.
    geometry: bool,
    /// Only the direction of lines changed. This is a special case of a change of coordinates.
    direction: bool,
    /// Only the ids of features changed.
    ids: bool,
    /// Only the order of features changed.
    order: bool,
}

/// Whether a layer lost anything, which decides whether the scope `LAYER:more` allows its change.
#[derive(Clone, Copy, Debug, PartialEq)]
enum LossCheck {
    /// [`Explanation::set_losses`] has not been called, or the difference is outside every listed layer.
    NotChecked,
    /// The layer lost something.
    Found,
    /// No loss was found, but the census has too little detail to rule one out.
    Possible,
    /// It is proved that the layer lost nothing.
    RuledOut,
}

impl LayerDifference {
    /// Creates a difference about which nothing is known.
    fn new(z: u8, layer: Option<&Name>) -> Self {
        Self {
            z,
            layer: layer.cloned(),
            is_present: Sides::same(true),
            keys: BTreeSet::new(),
            touched: TouchedParts { geometry: layer.is_some(), ..TouchedParts::default() },
            only: OnlyChange::default(),
            classes: Fact::Unknown(Unknown::TooManyNames),
            loss: LossCheck::NotChecked,
        }
    }

    /// Creates the difference of a listed layer, with its changed classes but without the proofs of its fingerprints.
    fn in_layer(z: u8, name: &Name, layer: &LayerFacts, zoom: &ZoomFacts) -> Self {
        Self { is_present: layer.is_present, classes: ClassChanges::of(layer, zoom), ..Self::new(z, Some(name)) }
    }

    /// Adds what the layer's fingerprints prove.
    fn with_proofs(self, kept: &Unchanged) -> Self {
        let touched = TouchedParts {
            geometry: !kept.features && !kept.parts.all_but_ids && !kept.parts.all_but_direction,
            ids: !kept.features && !kept.attributes,
            direction: kept.parts.has_reversed_lines,
        };
        let only = OnlyChange {
            keys: kept.all_but_keys(),
            geometry: kept.all_but_geometry(),
            direction: kept.parts.all_but_direction,
            ids: kept.all_but_ids(),
            order: kept.all_but_paint_order,
        };
        Self { keys: kept.changed_keys.clone(), touched, only, ..self }
    }
}

/// Everything that differs between two censuses, both in words and in the form that scopes are tested against.
#[derive(Clone, Debug, Default)]
pub(crate) struct Explanation {
    /// The statements before they are merged, so each is about one zoom.
    statements: Vec<Statement>,
    differences: Vec<LayerDifference>,
    /// The losses that [`Explanation::set_losses`] was given. Each is about one zoom.
    losses: Vec<Statement>,
}

/// A statement that is not yet tied to its layer and zoom.
struct Remark<C> {
    claim: C,
    figures: Sides<u64>,
    detail: StatementDetail,
    is_minor: bool,
}

impl<C> Remark<C> {
    fn new(claim: C, figures: Sides<u64>) -> Self {
        Self { claim, figures, detail: StatementDetail::default(), is_minor: false }
    }
}

/// The conclusions that need the facts of all zooms together.
struct AcrossZooms<'a> {
    /// The layer, old name and new name of each key that was renamed.
    renames: BTreeSet<[&'a Name; 3]>,
    /// The factor by which a key's numbers were scaled, by layer and key.
    factors: BTreeMap<[&'a Name; 2], Factor>,
}

/// The maximum number of statements about the changed labels of one layer at one zoom. New labels have the same limit.
const MAX_LABEL_STATEMENTS: usize = 100;

/// Estimates how many features a remark is about, in a layer that has this many `features`.
fn size(remark: &Remark<Claim>, features: u64) -> u64 {
    let Sides { old, new } = remark.figures;
    let size = match &remark.claim {
        _ if remark.is_minor => return 0,
        Claim::Length | Claim::Area | Claim::Geometry => {
            // If a tenth of the length changed, that counts as a tenth of the features.
            (u128::from(features) * u128::from(old.abs_diff(new)) / u128::from(old.max(new).max(1))) as u64
        }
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
    /// Explains the facts. `zooms_with_empty_tile_changes` are the zooms at which a tile with no layer was added or
    /// removed, or at which that may have happened within a bucket.
    pub fn of(facts: &Facts, zooms_with_empty_tile_changes: &BTreeSet<u8>) -> Self {
        let mut explanation = Self::default();
        let across = AcrossZooms { renames: keys::renames(facts), factors: numbers::factors(facts) };
        for (&z, zoom) in &facts.0 {
            explanation.add_whole_layers(z, zoom);
            for (name, layer) in Row::named(&zoom.layers).filter(|(_, layer)| layer.is_present.are_equal()) {
                explanation.add_layer(z, zoom, name, layer, &across);
            }
            explanation.add_labels(z, zoom);
            explanation.add_outside_layers(z, zoom, zooms_with_empty_tile_changes.contains(&z));
        }
        explanation
    }

    /// Returns the statements, largest change first. Those that say the same thing about different zooms are merged.
    pub fn statements(&self) -> Vec<Statement> {
        merged(&self.statements)
    }

    /// Iterates over the statements that a layer or a key is gone or renamed. Each is about one zoom.
    pub fn absences(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(|statement| match &statement.claim {
            Claim::Key { claim, .. } => matches!(claim, KeyClaim::Removed | KeyClaim::Renamed { .. }),
            claim => matches!(claim, Claim::LayerRemoved | Claim::LayerRenamed { .. }),
        })
    }

    /// Records the losses, which `LAYER:more` does not allow. `unchecked` has the layers and zooms at which a loss
    /// cannot be ruled out.
    pub fn set_losses(&mut self, losses: Vec<Statement>, unchecked: &BTreeSet<(Name, u8)>) {
        let lossy: BTreeSet<(Option<&Name>, u8)> = losses.iter().map(|it| (it.layer.as_ref(), it.zooms[0])).collect();
        for difference in &mut self.differences {
            let Some(layer) = &difference.layer else { continue };
            let has_own_loss = lossy.contains(&(Some(layer), difference.z));
            // A lost tile may have contained any layer that the zoom had.
            let may_be_in_lost_tile = lossy.contains(&(None, difference.z)) && difference.is_present.old;
            difference.loss = if has_own_loss {
                LossCheck::Found
            } else if may_be_in_lost_tile || unchecked.contains(&(layer.clone(), difference.z)) {
                LossCheck::Possible
            } else {
                LossCheck::RuledOut
            };
        }
        self.losses = losses;
    }

    /// Returns the layers in which the order of features changed, if nothing else changed anywhere.
    pub fn only_reordered_layers(&self) -> Option<BTreeSet<&Name>> {
        let layers = self.differences.iter().map(|it| if it.only.order { it.layer.as_ref() } else { None });
        layers.collect::<Option<BTreeSet<&Name>>>().filter(|layers| !layers.is_empty())
    }

    /// Adds a remark as a statement. `features` is the number of features in its layer.
    fn state(&mut self, z: u8, layer: Option<&Name>, remark: Remark<Claim>, features: u64) {
        let size = size(&remark, features);
        let Remark { claim, figures, detail, is_minor } = remark;
        self.statements.push(Statement { size, detail, is_minor, ..Statement::new(layer, z, claim, figures) });
    }

    /// Adds the statements about labels. A layer that is gone or new is skipped, since it has a statement of its own.
    fn add_labels(&mut self, z: u8, zoom: &ZoomFacts) {
        // A higher zoom has only a small sample of its labels, so the statements would name a few at random.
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

    /// Adds the changes that belong to no listed layer: unlisted layers, empty tiles, and the order of layers.
    fn add_outside_layers(&mut self, z: u8, zoom: &ZoomFacts, has_empty_tile_changes: bool) {
        let mut remarks = Vec::new();
        for row in &zoom.layers {
            let Row::Unlisted(unlisted) = row else { continue };
            let differs = match unlisted.is_kept {
                Fact::Known(is_kept) => !is_kept,
                Fact::Unknown(_) => !unlisted.count.are_equal(),
            };
            if differs {
                remarks.push(Remark::new(Claim::OtherLayers, unlisted.count));
            }
        }
        let empty_tiles_differ = match zoom.kept {
            // If a tile only loses its last layer or gains its first one, that is a change in that layer.
            Fact::Known(kept) => !kept.empty_tiles && !kept.tiles && has_empty_tile_changes,
            Fact::Unknown(_) => !zoom.empty_tiles.are_equal(),
        };
        if empty_tiles_differ {
            remarks.push(Remark::new(Claim::EmptyTiles, zoom.empty_tiles));
        }
        if matches!(zoom.kept, Fact::Known(kept) if !kept.layer_order) {
            remarks.push(Remark::new(Claim::LayerOrder, Sides::default()));
        }
        if !remarks.is_empty() {
            self.differences.push(LayerDifference::new(z, None));
        }
        for remark in remarks {
            self.state(z, None, remark, 0);
        }
    }

    /// Adds the layers that only one side has. They were removed, added or renamed.
    fn add_whole_layers(&mut self, z: u8, zoom: &ZoomFacts) {
        let one_sided = || Row::named(&zoom.layers).filter(|(_, layer)| !layer.is_present.are_equal());
        for (name, layer) in one_sided() {
            let keys = Row::named(&layer.keys).map(|(key, _)| key.clone()).collect();
            self.differences.push(LayerDifference { keys, ..LayerDifference::in_layer(z, name, layer, zoom) });
        }
        // A layer counts as renamed only if exactly one new layer has its content, and no other has claimed that name.
        let mut claimed_names: BTreeSet<&Name> = BTreeSet::new();
        for (name, layer) in one_sided().filter(|(_, layer)| layer.is_present.old) {
            let features = layer.features.old;
            let remark = match &layer.rename_candidates[..] {
                [new_name] if claimed_names.insert(new_name) => {
                    Remark::new(Claim::LayerRenamed { to: new_name.clone() }, Sides::same(features))
                }
                _ => Remark::new(Claim::LayerRemoved, layer.features),
            };
            self.state(z, Some(name), remark, features);
        }
        for (name, layer) in one_sided().filter(|(name, layer)| layer.is_present.new && !claimed_names.contains(name)) {
            let remark = Remark::new(Claim::LayerAdded, layer.features);
            self.state(z, Some(name), remark, layer.features.new);
        }
    }

    /// Adds the changes in a layer that both sides have.
    fn add_layer(&mut self, z: u8, zoom: &ZoomFacts, name: &Name, layer: &LayerFacts, across: &AcrossZooms<'_>) {
        if layer.is_unchanged() {
            return;
        }
        let difference = LayerDifference::in_layer(z, name, layer, zoom);
        self.differences.push(match &layer.kept {
            Fact::Known(kept) => difference.with_proofs(kept),
            Fact::Unknown(_) => difference,
        });
        let features = layer.features;
        for remark in layer::remarks(name, layer, across) {
            self.state(z, Some(name), remark, features.old.max(features.new));
        }
    }
}
