//! Applies `--allow` to findings, and refuses a name in it that matches nothing.

use super::{BudgetFinding, DriftRule};
use crate::base::support::error::{Error, Result};
use crate::base::support::text::quoted;
use crate::compare::facts::{EvaluatedStyle, Facts};
use crate::compare::known::Allowed;

/// Drops the findings that are allowed. A finding about several style layers is kept for those that are not allowed.
pub(crate) fn drop_allowed(findings: &mut Vec<BudgetFinding>, allow: &[Allowed<DriftRule>]) {
    let is_allowed = |rule: DriftRule, name: Option<&[u8]>| allow.iter().any(|allowed| allowed.covers(rule, name));
    findings.retain_mut(|finding| match (finding.rule, &mut finding.style_layers) {
        (rule @ DriftRule::StyleBroken, Some(ids)) => {
            ids.retain(|id| !is_allowed(rule, Some(id.as_bytes())));
            !ids.is_empty()
        }
        (rule, _) => !is_allowed(rule, finding.statement.layer.as_deref()),
    });
}

/// Refuses `--allow style-broken:ID` if no style has a layer with that id.
pub(crate) fn require_allowed_style_layers(
    allow: &[Allowed<DriftRule>],
    style: Option<&EvaluatedStyle<'_>>,
) -> Result<()> {
    for allowed in allow.iter().filter(|allowed| allowed.rule == DriftRule::StyleBroken) {
        if let Some(id) = &allowed.name
            && !style.is_some_and(|style| style.has_layer(id))
        {
            let cause = "names a style layer that neither the current map style nor the recorded one has";
            return Err(Error::refused(format!("--allow {} {cause}", quoted(allowed)))
                .hint("the name after `style-broken:` is the `id` of a layer in the map's style"));
        }
    }
    Ok(())
}

/// Refuses `--allow RULE:LAYER` if neither build has that layer.
pub(crate) fn require_allowed_layers(allow: &[Allowed<DriftRule>], facts: &Facts) -> Result<()> {
    for allowed in allow.iter().filter(|allowed| allowed.rule != DriftRule::StyleBroken) {
        if let Some(name) = &allowed.name
            && facts.named_layers().all(|(_, layer, _)| **layer != *name.as_bytes())
        {
            return Err(Error::refused(format!("--allow {} names a layer that neither build has", quoted(allowed))));
        }
    }
    Ok(())
}
