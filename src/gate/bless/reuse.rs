//! Keeps the old baseline's objects where the new ones differ only in details that do not matter. A rebuild of the same
//! tiles then does not change `roots`.

use crate::base::support::error::Result;
use crate::gate::baseline::{Baseline, Contract, Roots};
use crate::read::archive::Archive;
use crate::snapshot::scan::receipts;
use crate::snapshot::store::{ObjectId, ObjectKind, ObjectName};

/// Replaces the pending object `unwanted` by one with the old `text`. That object becomes pending too, so the rotation
/// repairs its file if it is missing or damaged.
fn swap_pending(new: &mut Baseline, unwanted: ObjectName, text: &str) -> Result<ObjectId> {
    new.pending.remove(&unwanted);
    new.pending.add(unwanted.label, text)
}

/// Puts the old receipts, sizes and contract into `new` where they can be kept. `contract` is that of the archive, and
/// `max_growth` is the limit that the archive was checked against, if any.
pub(in crate::gate) fn keep_what_is_alike(
    old: &Baseline,
    new: &mut Baseline,
    contract: &Contract,
    archive: &Archive,
    max_growth: Option<f64>,
) -> Result<()> {
    // With a limit, the new sizes are recorded. Otherwise the accepted growth would count against every later build.
    if max_growth.is_none() {
        keep_receipts_if_alike(old, new)?;
    }
    keep_contract_if_alike(old, new, contract, archive)
}

/// Keeps the old receipts and sizes if the tiles have the same content, even though their bytes differ.
fn keep_receipts_if_alike(old: &Baseline, new: &mut Baseline) -> Result<()> {
    if old.roots.trees != new.roots.trees || old.roots.policy != new.roots.policy {
        return Ok(());
    }
    let spans = receipts::spans(&new.side().leaves()?);
    let (Some(fresh), Ok(Some(kept))) = (new.roots.receipts, old.receipts(&spans)) else { return Ok(()) };
    new.roots.receipts = Some(swap_pending(new, fresh.named(ObjectKind::Receipts), &receipts::to_text(&kept))?);
    if let (Some(fresh), Ok(Some(kept))) = (new.roots.sizes, old.sizes()) {
        new.roots.sizes = Some(swap_pending(new, fresh.named(ObjectKind::Sizes), &kept.to_text())?);
    }
    Ok(())
}

/// Keeps the old contract if only fields such as the commit hash or the generator's version differ.
fn keep_contract_if_alike(old: &Baseline, new: &mut Baseline, contract: &Contract, archive: &Archive) -> Result<()> {
    let only_contract_differs = old.roots == Roots { contract: old.roots.contract, ..new.roots.clone() };
    if let Ok(kept) = old.contract()
        && only_contract_differs
        && kept.can_stand_for(contract, archive)?
    {
        let text = old.text(&old.roots.contract.named(ObjectKind::Contract))?;
        new.roots.contract = swap_pending(new, new.roots.contract.named(ObjectKind::Contract), &text)?;
    }
    Ok(())
}
