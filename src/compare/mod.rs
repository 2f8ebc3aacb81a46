//! Compares two snapshots, without needing their archives.
//!
//! - `facts` is the only comparison of two censuses. Each `Fact` is either known, with its old and new figure, or
//!   unknown, with the reason.
//! - `explain` turns facts into `Statement` values for people to read, and tests them against the scopes of `--expect`.
//! - `known` has the exceptions that a user has accepted.
//! - `drift` tests facts against budgets, for two builds from different data, and returns `Findings`.
//!
//! Two censuses go into `Facts::between`. Both `explain` and `drift` read the result, so they cannot disagree about
//! what changed, and each of them has to say what it does with a fact that is unknown.

pub(crate) mod drift;
pub(crate) mod explain;
pub(crate) mod facts;
pub(crate) mod known;
