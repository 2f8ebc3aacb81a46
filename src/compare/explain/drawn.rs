//! What is drawn otherwise, a statement for each style layer.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Claim, Statement};
use crate::compare::facts::{DrawnFacts, DrawnZoom, StyleLayerFacts};
use crate::snapshot::census::{DrawnPart, Name};

impl Statement {
    /// Its zooms are the map's.
    pub fn of_drawn(
        facts: &DrawnFacts,
        layer: &StyleLayerFacts,
        part: DrawnPart,
        zooms: &BTreeMap<u8, DrawnZoom>,
    ) -> Self {
        let source_layer = Name::from(layer.source_layer.as_bytes());
        let claim = Claim::Drawn { style_layer: layer.id.clone(), part };
        Self {
            zooms: zooms.keys().copied().collect(),
            ..Self::new(Some(&source_layer), 0, claim, facts.count(part, zooms))
        }
    }
}

/// Those that draw nothing any more come first, and then the largest changes.
pub(crate) fn drawn_statements(facts: &DrawnFacts) -> Vec<Statement> {
    let mut statements = Vec::new();
    for layer in &facts.layers {
        let kind = |(_, zoom): &(u8, DrawnZoom)| {
            (zoom.tallies.new.features > 0, zoom.tallies.new.features.cmp(&zoom.tallies.old.features))
        };
        let groups = layer.changes.iter().map(|(zoom, change)| (*zoom, *change)).into_group_map_by(kind);
        let zooms = groups.into_iter().sorted_by_key(|(kind, _)| *kind).map(|(_, zooms)| BTreeMap::from_iter(zooms));
        statements.extend(zooms.map(|zooms| Statement::of_drawn(facts, layer, DrawnPart::Features, &zooms)));
    }
    statements.sort_by_key(|it| (it.figures.new > 0, std::cmp::Reverse((it.size, it.figures.new))));
    statements
}
