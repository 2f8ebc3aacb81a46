//! What a change was meant to be.

use crate::base::support::error::{Error, Result};
use crate::gate::baseline::Baseline;
use crate::snapshot::map_style::MapStyle;

/// What the user says of a change beforehand.
#[derive(Clone, Copy, Default)]
pub(crate) struct Intent<'a> {
    /// The scopes of `--expect`, as typed.
    pub scopes: &'a [String],
    /// The style that the change must not break.
    pub map_style: Option<&'a MapStyle>,
    /// Whether every style layer must draw what it drew.
    pub expects_same_map: bool,
    pub allows_style_broken: bool,
    /// Whether it is the sum of a branch's trailers. A later commit may have undone a scope, and none allows nothing.
    pub is_from_commits: bool,
    /// By how many percent the stored size of a zoom may grow.
    pub max_growth: Option<f64>,
}

impl Intent<'_> {
    /// Whether only some changes are to pass.
    pub fn expects_something(&self) -> bool {
        self.holds_to_scopes() || self.expects_same_map
    }

    pub(super) fn holds_to_scopes(&self) -> bool {
        !self.scopes.is_empty() || self.is_from_commits && !self.expects_same_map
    }

    /// Whether the verdict depends on more than which tiles differ.
    pub(super) fn sets_conditions(&self) -> bool {
        self.expects_something() || self.max_growth.is_some()
    }

    /// Refuses a baseline that cannot answer to it, before any tile is read.
    pub(super) fn require_census(&self, baseline: &Baseline, dataset: &str) -> Result<()> {
        if self.holds_to_scopes() {
            baseline.require_summaries(dataset, "--expect")?;
        }
        if self.max_growth.is_some() {
            baseline.require_summaries(dataset, "--max-growth")?;
        }
        if self.expects_same_map && !baseline.has_recorded_map() {
            let cause = format!("baseline {dataset} has no record of a map style, and --expect-same-map needs one");
            let cure = format!(
                "first bless the old build with the old style: `tilegate bless --rotate --dataset {dataset} OLD`"
            );
            return Err(Error::baseline(cause).hint(cure));
        }
        // With a record, a style of other layers may be a migration. If it is a slip, it draws nothing, and says so.
        if let Some(style) = self.map_style.filter(|_| !baseline.has_recorded_map()) {
            baseline.require_summaries(dataset, "a map style")?;
            let names = baseline.census(|_| true)?.unwrap_or_default().layer_names();
            style.require_any_layer(names.iter().map(String::as_str), &format!("baseline {dataset}"))?;
        }
        Ok(())
    }
}
