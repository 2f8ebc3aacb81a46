//! `calibrate`: runs every op on an archive in a scratch folder, and records what the real commands make of each.

mod check;
mod drift;
mod rules;
mod scratch;
mod trial;

use std::path::Path;

use self::scratch::Scratch;
pub(crate) use self::trial::{Calibrated, Trial};
use crate::base::support::disk::in_temp;
use crate::base::support::error::Result;
use crate::base::support::interrupt;
use crate::base::support::pool::Pool;
use crate::examine::mutate::Op;

pub(crate) fn calibrate(archive: &Path, pool: &Pool) -> Result<Calibrated> {
    let folder = in_temp(tempfile::Builder::new().prefix("tilegate-calibrate-").tempdir())?;
    let _removed_on_interrupt = interrupt::scratch(folder.path());
    let scratch = Scratch::new(archive, folder.path(), pool)?;
    let mut trials = vec![check::unchanged(&scratch)?, check::receipts_of_original(&scratch)?];
    // In a small archive a week may change nothing, so `check` can be expected neither to fire nor to clear.
    for &op in Op::ALL.iter().filter(|&&op| op != Op::WeeklyEdits) {
        let Some(planted) = scratch.mutation(op).write(&scratch.copy)? else {
            trials.push(check::skipped(op));
            continue;
        };
        trials.push(check::mutated(&scratch, op, &planted)?);
        if matches!(op, Op::NudgeGeometry | Op::Regzip) {
            trials.push(check::receipts_of_copy(&scratch, op)?);
        }
        trials.extend(drift::mutated(&scratch, op, &planted)?);
        trials.extend(rules::mutated(&scratch, op, &planted)?);
    }
    trials.extend(drift::trials(&scratch)?);
    trials.push(check::altered_contract(&scratch)?);
    Ok(Calibrated { trials })
}
