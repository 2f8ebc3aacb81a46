//! Compares an archive's contract with the one that a baseline recorded.

use crate::base::support::error::{Error, Result};
use crate::base::support::remedy::Remedy;
use crate::base::support::sides::Sides;
use crate::gate::baseline::{Baseline, Contract, ContractChanges, Dataset, Declared, FieldChange};
use crate::read::archive::Archive;

impl Dataset {
    /// The archive's contract. The `flags` override the fields that `dataset.toml` declares.
    pub(super) fn contract_of(&self, archive: &Archive, flags: &Declared) -> Result<Contract> {
        let declared = self.declared(flags)?;
        Contract::of(archive, &declared).map_err(|error| self.project.explain_missing(error, &declared.inputs))
    }
}

/// Returns how two baselines' contracts differ. There is no archive, so the new baseline's trees say where tiles are.
pub(super) fn between(baselines: Sides<&Baseline>) -> Result<ContractChanges> {
    baselines.old.contract_changes(&baselines.new.contract()?, &baselines.new.side())
}

/// Returns how the archive's contract differs from the recorded one.
///
/// It refuses the archive if a gated field differs, unless `may_differ` accepts that field.
pub(super) fn require_match(
    dataset: &Dataset,
    baseline: &Baseline,
    archive: &Archive,
    contract: &Contract,
    may_differ: impl Fn(&FieldChange) -> bool,
) -> Result<ContractChanges> {
    let changes = baseline.contract_changes(contract, archive)?;
    let mut gated = changes.gated();
    gated.retain(|field| !may_differ(field));
    if gated.is_empty() {
        return Ok(changes);
    }
    let name = &dataset.name;
    let mut refusal = match changes.hidden_tile {
        Some(tile) => archive.refusal(format!(
            "its declared bounds or zooms exclude tile {tile}, which clients could request with baseline {name}"
        )),
        None => archive.refusal(format!(
            "its contract (the build's inputs and settings) differs from that of dataset {name}, so their tiles \
             cannot be compared"
        )),
    };
    if gated.iter().any(is_missing_declaration) {
        refusal = refusal.hint("give the --input and --set flags that `bless` was given, or put them in dataset.toml");
    } else if gated.iter().any(|field| ["archive.area.bbox", "archive.area.zoom"].contains(&&*field.path)) {
        refusal =
            refusal.hint("a server is checked in the whole area that was blessed, so leave out any --bbox and --zoom");
    } else if gated.iter().all(FieldChange::is_of_input) {
        refusal = refusal.advise("for a build from new data, run", Remedy::Drift);
    }
    Err(with_warnings_and_advice(refusal.with_fields(gated), archive, name))
}

/// Whether the baseline has a field from `--input` or `--set` that this run was not given.
fn is_missing_declaration(field: &FieldChange) -> bool {
    field.new.is_null() && (field.path.starts_with("set.") || field.path == "input.given")
}

/// Adds the archive's warnings to a refusal, and then the advice to rotate.
///
/// The warnings may name the real cause, because metadata that cannot be read leaves the contract empty.
fn with_warnings_and_advice(refusal: Error, archive: &Archive, dataset: &str) -> Error {
    let rotate = Remedy::Rotate(Some(dataset.into()));
    let with_causes = archive.warnings().into_iter().fold(refusal, Error::hint);
    with_causes.advise("build with the baseline's inputs and settings, or accept the change with", rotate)
}
