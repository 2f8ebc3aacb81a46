//! What an operation decided. An operation that could not decide gives an error instead.

/// The outcome of a gate that ran to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Every tile matches, or there is no finding. Exit code 0.
    Pass,
    /// At least one tile differs. Exit code 1.
    Mismatch,
    /// Every tile matches, but a file beside the baseline is out of date. Exit code 3.
    Stale,
    /// Tiles differ, but every change is within an expected scope, and every scope has a change. Exit code 0.
    Expected,
    /// A rule has findings. Exit code 1.
    Findings,
}
