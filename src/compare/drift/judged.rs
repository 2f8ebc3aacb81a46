//! What the rules have made of the facts so far: findings, and what they could not judge.

use std::collections::{BTreeMap, BTreeSet};

use super::{DriftRule, Finding};
use crate::base::tile::ZoomList;
use crate::compare::explain::{Statement, shown_name};
use crate::compare::facts::Unknown;
use crate::compare::known::Allowed;
use crate::snapshot::census::Name;

/// Something that a rule would have judged, had it been known.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Unjudged {
    rule: DriftRule,
    layer: Option<Name>,
    what: String,
    why: Unknown,
}

#[derive(Default)]
pub(super) struct Judged {
    /// Each is of one zoom.
    pub findings: Vec<Finding>,
    /// With their zooms.
    unjudged: BTreeMap<Unjudged, BTreeSet<u8>>,
}

impl Judged {
    pub fn find(&mut self, rule: DriftRule, statement: Statement) {
        self.findings.push(Finding::new(rule, statement));
    }

    pub fn has(&self, rule: DriftRule, layer: &Name, z: u8) -> bool {
        self.findings
            .iter()
            .any(|each| each.rule == rule && each.layer() == Some(&**layer) && each.statement.zooms == [z])
    }

    pub fn has_in_key(&self, rule: DriftRule, layer: &Name, key: &Name, z: u8) -> bool {
        let is_in_key = |each: &&Finding| each.layer() == Some(&**layer) && each.key() == Some(key);
        self.findings.iter().filter(is_in_key).any(|each| each.rule == rule && each.statement.zooms == [z])
    }

    pub fn cannot_judge(&mut self, rule: DriftRule, layer: Option<&Name>, z: u8, what: &str, why: Unknown) {
        let unjudged = Unjudged { rule, layer: layer.cloned(), what: what.to_owned(), why };
        self.unjudged.entry(unjudged).or_default().insert(z);
    }

    /// One for each thing that was not judged, unless its rule is `allowed` anyway.
    pub fn warnings(&self, allowed: &[Allowed<DriftRule>]) -> Vec<String> {
        let warning = |(unjudged, zooms): (&Unjudged, &BTreeSet<u8>)| {
            let layer = unjudged.layer.as_ref().map(|name| format!("{} ", shown_name(name))).unwrap_or_default();
            let zooms = ZoomList::of(zooms.iter().copied()).labelled();
            format!("not judged: {layer}{zooms}: {}, since {}", unjudged.what, unjudged.why)
        };
        self.unjudged
            .iter()
            .filter(|(unjudged, _)| !allowed.iter().any(|it| it.covers(unjudged.rule, unjudged.layer.as_deref())))
            .map(warning)
            .collect()
    }
}
