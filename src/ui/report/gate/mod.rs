//! The reports of the commands that work on a baseline.

mod bless;
mod check;
mod drift;
mod history;

pub(crate) use bless::{bless, render_manifest, upgrade};
pub(crate) use check::check;
pub(super) use drift::finding_items;
pub(crate) use drift::{drift, drift_page};
pub(crate) use history::{diff, log};

use crate::gate::OutdatedFile;

pub(super) fn stale_line(stale: &OutdatedFile) -> String {
    format!("{} {}", stale.path.display(), stale.reason)
}
