//! `calibrate` shows that the gates work on a user's own archive: they must catch planted defects, and pass noise.
//!
//! [`calibrate`] first makes a `TrialDataset`: a temporary folder with a throwaway baseline of the archive. It then
//! writes a mutated copy for each [`Op`] in turn, and runs the real code of the commands on that copy:
//!
//! - `check` tests that a change of content is found where it was planted, that noise passes, that receipts do not
//!   change the result, and that an altered contract is refused.
//! - `drift` tests that a week of edits passes, and that each loss is found by the rule that is meant for it.
//! - `rules` tests that the op's rule of `verify` has more findings than it has in the original.
//!
//! The last two may also try the op's *twin*, which is a similar but harmless change that the rule must not report. The
//! twin overwrites the copy, so these trials must come after those of `check`.
//!
//! Each run is recorded as a [`Trial`], with the expected reaction and the actual one. An op that finds nothing to work
//! on is skipped, which is a failure only for `drop-tile`. [`Calibrated`] passes if no trial has failed.

mod check;
mod drift;
mod rules;
mod scratch;
mod trial;

use std::path::Path;

use self::scratch::TrialDataset;
pub(crate) use self::trial::{Calibrated, Trial};
use crate::base::support::disk::in_temp;
use crate::base::support::error::Result;
use crate::base::support::interrupt;
use crate::base::support::pool::Pool;
use crate::examine::mutate::Op;
use crate::read::archive::Archive;

/// Runs all trials on `archive`, which was opened from `path`.
pub(crate) fn calibrate(path: &Path, archive: Archive, pool: &Pool) -> Result<Calibrated> {
    let folder = in_temp(tempfile::Builder::new().prefix("tilegate-calibrate-").tempdir())?;
    let _removed_on_interrupt = interrupt::scratch(folder.path());
    let scratch = TrialDataset::new(path, archive, folder.path(), pool)?;
    let mut trials = vec![check::unchanged(&scratch)?, check::receipts_of_original(&scratch)?];
    // In a small archive a week of edits may change nothing, so there is no reaction that `check` must have to it.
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
