//! Holds findings against the known exceptions, and writes the exception that would accept one.

use super::{DriftRule, Finding};
use crate::base::support::text::lossy;
use crate::base::tile::{Cell, Zooms};
use crate::compare::known::{Known, Subject};

/// The finding is of one region at most.
pub(super) fn covers(known: &Known<DriftRule>, finding: &Finding) -> bool {
    let value = Some(finding.statement.value()).filter(|value| !value.is_null());
    let subject = |&z: &u8| Subject {
        rule: finding.rule,
        layer: finding.layer(),
        zoom: Some(z),
        key: finding.key().map(|key| &**key),
        value: value.as_ref(),
    };
    finding.statement.zooms.iter().all(|z| known.is_about(&subject(z)))
        && (known.is_everywhere() || finding.region.is_some_and(|region| known.covers(region)))
}

impl Finding {
    /// The narrowest exception that covers all of it.
    pub fn exception(&self) -> Known<DriftRule> {
        let zooms = &self.statement.zooms;
        let holds_all = |cell: &Cell| self.regions.iter().all(|region| cell.ids().contains(&region.ids().start));
        let around = self.regions.first().and_then(|first| {
            (0..=first.level).rev().map(|level| Cell::holding(first.ids().start, level)).find(holds_all)
        });
        Known {
            rule: self.rule,
            layer: self.layer().map(lossy),
            zooms: zooms.first().zip(zooms.last()).map(|(&min, &max)| Zooms { min, max }),
            key: self.key().map(|key| lossy(key)),
            value: Some(self.statement.value()).filter(|value| !value.is_null()),
            tile: None,
            region: around.map(Cell::ancestor),
            _note: None,
        }
    }
}
