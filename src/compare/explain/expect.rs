//! Holds the differences between two censuses against the scopes in which they were expected.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::scope::Part;
use super::statement::merged;
use super::{Claim, Difference, Explanation, KeyClaim, Scope, Statement};
use crate::base::tile::Zooms;
use crate::compare::facts::LabelFate;
use crate::snapshot::census::{Name, is_name_key};

/// A command with more scopes than this is no longer read before it is run.
const MAX_SUGGESTED_SCOPES: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Expectation {
    pub scopes: Vec<Scope>,
    /// What changed outside every scope.
    pub unexpected: Vec<Statement>,
    /// The scopes in which nothing changed.
    pub unmet: Vec<Scope>,
    /// Whether geometry and keys of one layer were each allowed to change, which the census cannot prove together.
    pub is_unprovable: bool,
}

impl Expectation {
    pub fn is_met(&self) -> bool {
        self.unexpected.is_empty() && self.unmet.is_empty()
    }
}

impl Difference {
    fn allowed_parts<'a>(&self, scopes: &'a [Scope]) -> BTreeSet<&'a Part> {
        scopes.iter().filter(|scope| scope.reaches(self.layer.as_deref(), self.z)).map(|scope| &scope.part).collect()
    }

    /// One-way arrows depend on the direction of lines, so that needs a scope of its own.
    fn geometry_parts(&self) -> Vec<Part> {
        let direction = self.has_reversed_lines.then_some(Part::Direction);
        (!self.is_only_direction).then_some(Part::Geometry).into_iter().chain(direction).collect()
    }

    fn is_allowed(&self, parts: &BTreeSet<&Part>) -> bool {
        parts.contains(&Part::Whole)
            || self.is_only_geometry && self.geometry_parts().iter().all(|part| parts.contains(part))
            || self.is_only_ids && parts.contains(&Part::Ids)
            || self.is_only_keys && self.keys.iter().all(|key| parts.contains(&Part::Key(key.clone())))
    }

    fn is_in(&self, scope: &Scope) -> bool {
        let touches_part = match &scope.part {
            Part::Whole => true,
            Part::Geometry => self.touches_geometry,
            Part::Direction => self.has_reversed_lines || self.touches_geometry,
            Part::Ids => self.touches_ids,
            Part::Key(key) => self.keys.contains(key),
        };
        touches_part && scope.reaches(self.layer.as_deref(), self.z)
    }

    fn narrowest_parts(&self) -> Vec<Part> {
        if self.is_only_keys && self.keys.iter().all(|key| can_be_typed(key)) {
            self.keys.iter().cloned().map(Part::Key).collect()
        } else if self.is_only_geometry {
            self.geometry_parts()
        } else if self.is_only_ids {
            vec![Part::Ids]
        } else {
            vec![Part::Whole]
        }
    }
}

fn can_be_typed(name: &[u8]) -> bool {
    str::from_utf8(name).is_ok()
}

impl Statement {
    /// A rename is about both of its layers.
    fn is_about(&self, layer: &Option<Name>) -> bool {
        self.layer == *layer || matches!(&self.claim, Claim::LayerRenamed { to } if Some(to) == layer.as_ref())
    }

    fn is_within(&self, parts: &BTreeSet<&Part>) -> bool {
        let has_key = |key: &Name| parts.contains(&Part::Key(key.clone()));
        match &self.claim {
            Claim::Key { key, claim: KeyClaim::Renamed { to } } => has_key(key) && has_key(to),
            Claim::Key { claim: KeyClaim::ValueLength(_) | KeyClaim::ValueArea(_), .. }
            | Claim::Label { claim: LabelFate::Moved, .. }
            | Claim::Geometry
            | Claim::Length
            | Claim::Area
            | Claim::LongSegments
            | Claim::PointsInside => parts.contains(&Part::Geometry),
            Claim::Key { key, .. } => has_key(key),
            Claim::NamesLost | Claim::Label { .. } => {
                parts.iter().any(|part| matches!(part, Part::Key(key) if is_name_key(key)))
            }
            Claim::Direction => parts.contains(&Part::Direction),
            Claim::Ids => parts.contains(&Part::Ids),
            _ => false,
        }
    }
}

/// The zooms at which each part of each layer is wanted. No layer means every one.
type Wanted = BTreeMap<(Option<Name>, Part), BTreeSet<u8>>;

impl Explanation {
    pub fn against(&self, scopes: Vec<Scope>) -> Expectation {
        let by_zoom = self.statements.iter().enumerate().into_group_map_by(|(_, statement)| statement.zooms[0]);
        let mut unexpected: BTreeSet<usize> = BTreeSet::new();
        let mut is_unprovable = false;
        for difference in &self.differences {
            let parts = difference.allowed_parts(&scopes);
            if difference.is_allowed(&parts) {
                continue;
            }
            is_unprovable |= parts.contains(&Part::Geometry)
                && parts.iter().any(|part| matches!(part, Part::Key(_) | Part::Ids))
                && difference.touches_geometry;
            let own = by_zoom[&difference.z].iter().filter(|(_, statement)| statement.is_about(&difference.layer));
            let outside = own.clone().filter(|(_, statement)| !statement.is_within(&parts)).collect_vec();
            // Each statement may lie in a scope while the census cannot prove that nothing else changed.
            let named = if outside.is_empty() { own.collect_vec() } else { outside };
            assert!(!named.is_empty(), "every difference has a statement");
            unexpected.extend(named.into_iter().map(|(index, _)| index));
        }
        let is_unmet = |scope: &&Scope| !self.differences.iter().any(|difference| difference.is_in(scope));
        Expectation {
            unexpected: merged(unexpected.into_iter().map(|index| &self.statements[index])),
            unmet: scopes.iter().filter(is_unmet).cloned().collect(),
            scopes,
            is_unprovable,
        }
    }

    /// The narrowest scopes that accept every difference, made wider only if they would be too many to read.
    pub fn narrowest_scopes(&self) -> Vec<Scope> {
        let exact_zooms = |zooms: BTreeSet<u8>| Zooms::merged(zooms).collect_vec();
        let one_range = |zooms: BTreeSet<u8>| {
            zooms.first().zip(zooms.last()).map(|(&min, &max)| Zooms { min, max }).into_iter().collect_vec()
        };
        let whole_layer = |_: &Difference| vec![Part::Whole];
        let every_layer = Wanted::from([((None, Part::Whole), self.differences.iter().map(|each| each.z).collect())]);
        let choices = [
            scopes(self.wanted(Difference::narrowest_parts), exact_zooms),
            scopes(self.wanted(Difference::narrowest_parts), one_range),
            scopes(self.wanted(whole_layer), one_range),
            scopes(every_layer, one_range),
        ];
        choices.into_iter().find(|scopes| scopes.len() <= MAX_SUGGESTED_SCOPES).expect("the last is one scope at most")
    }

    fn wanted(&self, parts_of: impl Fn(&Difference) -> Vec<Part>) -> Wanted {
        let needs_every_layer = |difference: &&Difference| !difference.layer.as_deref().is_some_and(can_be_typed);
        let open_zooms: BTreeSet<u8> = self.differences.iter().filter(needs_every_layer).map(|each| each.z).collect();
        let mut wanted = Wanted::new();
        for difference in self.differences.iter().filter(|difference| !open_zooms.contains(&difference.z)) {
            for part in parts_of(difference) {
                wanted.entry((difference.layer.clone(), part)).or_default().insert(difference.z);
            }
        }
        wanted.insert((None, Part::Whole), open_zooms);
        wanted
    }
}

fn scopes(wanted: Wanted, ranges: impl Fn(BTreeSet<u8>) -> Vec<Zooms>) -> Vec<Scope> {
    let mut scopes = Vec::new();
    for ((layer, part), zooms) in wanted {
        let scope = |zooms: Zooms| Scope { layer: layer.clone(), part: part.clone(), zooms: Some(zooms) };
        scopes.extend(ranges(zooms).into_iter().map(scope));
    }
    scopes
}
