//! Tests on real data. The files are not in this repository: `TILEGATE_TEST_DATA` names their folder.

mod check;
mod ci;
mod drift;
#[cfg(feature = "mlt")]
mod mlt;
mod verify;
