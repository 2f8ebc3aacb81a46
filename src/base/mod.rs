//! The foundation: types and helpers that know nothing of archives or baselines.
//!
//! - `support` has what any program needs: the error type, verdicts, atomic writes, locks, git and the thread pool.
//! - `tile` says where a tile is. Its `Address`, `Cell` and runs of `Ids` are how every other module names tiles.
//! - `feature` says what a tile contains. Its `Geometry` and `Value` are the same for every tile format.
//!
//! No data starts or ends here. The other folders pass these types to each other.

pub(crate) mod feature;
pub(crate) mod support;
pub(crate) mod tile;
