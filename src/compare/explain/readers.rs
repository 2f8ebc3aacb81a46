//! Names the style layers that read what a statement is about.

use std::collections::BTreeSet;

use super::{Claim, KeyClaim, Statement};
use crate::base::support::text::lossy;
use crate::compare::facts::StyleFacts;

impl Statement {
    /// The ids of the style layers that may read its layer and key at its zooms, under the old name or a new one.
    ///
    /// A style layer that reads a key may be affected by any of its values, as through `!=`.
    pub fn readers(&self, style: &StyleFacts<'_>) -> BTreeSet<String> {
        let mut layers: Vec<String> = self.layer.iter().map(|name| lossy(name)).collect();
        let mut keys: Vec<String> = self.key().iter().map(|(key, _)| lossy(key)).collect();
        match &self.claim {
            Claim::LayerRenamed { to } => layers.push(lossy(to)),
            Claim::Key { claim: KeyClaim::Renamed { to }, .. } => keys.push(lossy(to)),
            _ => {}
        }
        let mut ids = BTreeSet::new();
        for painter in &style.today.painters {
            let reads_layer = layers.is_empty() || layers.contains(&painter.source_layer);
            let reads_key = keys.is_empty() || keys.iter().any(|key| painter.may_read_key(key));
            if reads_layer && reads_key && self.zooms.iter().any(|&z| style.today.reads_zoom(painter, z, style.deepest))
            {
                ids.insert(painter.id.clone());
            }
        }
        ids
    }
}
