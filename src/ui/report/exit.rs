//! The one place that maps verdicts and errors to exit codes.

use crate::base::support::error::ErrorKind;
use crate::base::support::verdict::Verdict;

/// The exit code of the process. When there are several results, the highest code is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Pass = 0,
    Fail = 1,
    Refusal = 2,
    Baseline = 3,
    CouldNotRun = 4,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass | Verdict::Expected => Self::Pass,
            Verdict::Mismatch | Verdict::Findings => Self::Fail,
            Verdict::Stale => Self::Baseline,
        }
    }
}

impl From<ErrorKind> for Exit {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Refused => Self::Refusal,
            ErrorKind::Baseline => Self::Baseline,
            ErrorKind::CouldNotRun => Self::CouldNotRun,
        }
    }
}
