//! `coverage`: a layer that `vector_layers` does not declare; a declared layer that no tile has is only a note.
//!
//! Why it matters: a style that uses the layer is reported as invalid.

use super::prelude::*;

#[derive(Default)]
pub(crate) struct Coverage {
    declared: Option<FxHashSet<LayerId>>,
}

impl RuleCheck for Coverage {
    fn start(&mut self, verification: &Verification<'_>, _: &mut FindingTotals<'_>) -> Result<()> {
        let declared = verification.declared_layers.as_ref();
        self.declared = declared.map(|layers| layers.iter().map(|layer| verification.layers.id(&layer.name)).collect());
        Ok(())
    }

    fn run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) {
        let Some(declared) = &self.declared else { return };
        for report in run.blob.layers.iter().filter(|report| report.is_decoded) {
            if report.layer.is_some_and(|layer| !declared.contains(&layer)) {
                let finding = VerifyFinding::new(Rule::Coverage, "vector_layers does not declare this layer");
                totals.add(Some(&run.tiles()), report.layer, &finding);
            }
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let declared = verification.declared_layers.iter().flatten().map(|layer| &layer.name);
        let unseen = declared.filter(|name| !verification.has_seen(name)).join(", ");
        if !unseen.is_empty() && !verification.filter.is_narrowed() {
            totals.notes.push(format!("declared in vector_layers, but in no tile: {unseen}"));
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        self.declared.is_some()
    }
}
