//! Baselines of the released formats, and `upgrade`.

mod format_1;
pub mod golden;
