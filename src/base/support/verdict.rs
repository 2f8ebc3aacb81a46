//! What an operation decided. An operation that could not decide gives an error instead.

/// How a gate went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Every tile matches, or there is no finding. Exit code 0.
    Pass,
    /// Some tile differs. Exit code 1.
    Mismatch,
    /// Every tile matches, but a file beside the baseline is out of date. Exit code 3.
    Stale,
    /// Tiles differ, but only within the expected scopes, and in each of them. Exit code 0.
    Expected,
    /// A rule has findings. Exit code 1.
    Findings,
}
