//! `mixed-types`: a key that is a string in some features of a layer, and a number or boolean in others.
//!
//! Why it matters: filters skip some of them.
//!
//! There is one finding for each key of a layer.

use super::prelude::*;
use crate::base::support::text::quoted;

#[derive(Default)]
pub(crate) struct MixedTypes;

impl RuleCheck for MixedTypes {
    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        for (&layer, found) in &verification.contents.layers {
            for (key, uses) in &found.keys {
                let Some(odd) = &uses.first_unlike else { continue };
                let usual = &uses.first;
                let detail = format!(
                    "key {} is a {} here, and a {} in tile {}, feature {}",
                    quoted(key),
                    odd.kind,
                    usual.kind,
                    usual.tile,
                    usual.feature
                );
                let finding = VerifyFinding {
                    feature: Some(odd.feature),
                    key: Some(key.clone()),
                    ..VerifyFinding::new(Rule::MixedTypes, detail)
                };
                totals.add_in_tile(odd.tile, layer, &finding);
            }
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.layers.values().any(|layer| !layer.keys.is_empty())
    }
}
