//! Collects the results of the rules: their findings, and the things that they could not check.

use std::collections::{BTreeMap, BTreeSet};

use super::{BudgetFinding, DriftRule};
use crate::base::tile::ZoomList;
use crate::compare::explain::{Statement, shown_name};
use crate::compare::facts::Unknown;
use crate::compare::known::Allowed;
use crate::snapshot::census::Name;

/// Something that a rule could not check, because a fact was unknown.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Unchecked {
    rule: DriftRule,
    layer: Option<Name>,
    /// A phrase that names the thing in the warning, such as "the labels".
    what: String,
    why: Unknown,
}

/// The output of the rules. A later rule also reads it, so that it does not repeat the finding of an earlier one.
#[derive(Default)]
pub(super) struct RuleResults {
    /// The findings before they are joined, so each is about one zoom.
    pub findings: Vec<BudgetFinding>,
    /// The things that could not be checked, each with its zooms.
    unchecked: BTreeMap<Unchecked, BTreeSet<u8>>,
}

impl RuleResults {
    /// Adds a finding.
    pub fn report(&mut self, rule: DriftRule, statement: Statement) {
        self.findings.push(BudgetFinding::new(rule, statement));
    }

    /// Whether the rule already has a finding in this layer at this zoom.
    pub fn has(&self, rule: DriftRule, layer: &Name, z: u8) -> bool {
        self.findings
            .iter()
            .any(|each| each.rule == rule && each.layer() == Some(&**layer) && each.statement.zooms == [z])
    }

    /// Whether the rule already has a finding about this key at this zoom.
    pub fn has_in_key(&self, rule: DriftRule, layer: &Name, key: &Name, z: u8) -> bool {
        let is_in_key = |each: &&BudgetFinding| each.layer() == Some(&**layer) && each.key() == Some(key);
        self.findings.iter().filter(is_in_key).any(|each| each.rule == rule && each.statement.zooms == [z])
    }

    /// Records that a rule could not check something. `what` names it in the warning.
    pub fn cannot_check(&mut self, rule: DriftRule, layer: Option<&Name>, z: u8, what: &str, why: Unknown) {
        let unchecked = Unchecked { rule, layer: layer.cloned(), what: what.to_owned(), why };
        self.unchecked.entry(unchecked).or_default().insert(z);
    }

    /// Returns a warning for each thing that was not checked, unless its rule is `allowed` anyway.
    pub fn warnings(&self, allowed: &[Allowed<DriftRule>]) -> Vec<String> {
        let mut warnings = Vec::new();
        for (Unchecked { rule, layer, what, why }, zooms) in &self.unchecked {
            if allowed.iter().any(|it| it.covers(*rule, layer.as_deref())) {
                continue;
            }
            let layer = layer.as_ref().map(|name| format!("{} ", shown_name(name))).unwrap_or_default();
            let zooms = ZoomList::of(zooms.iter().copied()).labelled();
            warnings.push(format!("not checked: {layer}{zooms}: {what}, since {why}"));
        }
        warnings
    }
}
