//! `coverage`: a layer that `vector_layers` does not declare; the reverse is only a note.
//!
//! Why it matters: a style that uses it is reported as wrong.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::examine::verify::layer_table::LayerId;

pub(super) struct Coverage {
    declared: Option<FxHashSet<LayerId>>,
    undeclared: Finding,
}

impl Default for Coverage {
    fn default() -> Self {
        let undeclared = Finding::new(Rule::Coverage, "vector_layers does not declare this layer".into());
        Self { declared: None, undeclared }
    }
}

impl RuleCheck for Coverage {
    fn start(&mut self, verification: &Verification<'_>, _: &mut FindingTotals<'_>) -> Result<()> {
        let declared = verification.declared_layers.as_ref();
        self.declared = declared.map(|layers| layers.iter().map(|layer| verification.layers.id(&layer.name)).collect());
        Ok(())
    }

    fn run(&mut self, _: &Verification<'_>, run: &RunView<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let Some(declared) = &self.declared else { return Ok(()) };
        for report in run.blob.layers.iter().filter(|report| report.is_decoded) {
            if report.layer.is_some_and(|layer| !declared.contains(&layer)) {
                totals.add(Some(&TileSet::Run(run.entry.ids())), report.layer, &self.undeclared);
            }
        }
        Ok(())
    }

    fn finish(
        &mut self,
        verification: &Verification<'_>,
        contents: &Contents,
        totals: &mut FindingTotals<'_>,
    ) -> Result<()> {
        let declared = verification.declared_layers.iter().flatten().map(|layer| &layer.name);
        let unseen = declared.filter(|name| !verification.has_seen(name, contents)).join(", ");
        if !unseen.is_empty() && !verification.filter.is_narrowed() {
            totals.notes.push(format!("declared in vector_layers, but in no tile: {unseen}"));
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>, _: &Contents) -> bool {
        self.declared.is_some()
    }
}
