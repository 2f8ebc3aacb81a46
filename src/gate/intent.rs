//! Describes the change that the user expects, and the limits that it must stay within.

use crate::base::support::error::{Error, Result};
use crate::compare::drift::DriftRule;
use crate::compare::known::Allowed;
use crate::gate::baseline::{Baseline, Dataset};
use crate::snapshot::map_style::MapStyle;

/// What the user declares about a change before it is checked.
#[derive(Clone, Copy, Default)]
pub(crate) struct Intent<'a> {
    /// The scopes of `--expect`, as typed.
    pub scopes: &'a [String],
    /// The style that the change must not break.
    pub map_style: Option<&'a MapStyle>,
    /// Whether every style layer must draw what it drew.
    pub expects_same_map: bool,
    /// The rules that `--allow` silences. A comparison uses only the entries for `style-broken`.
    pub allow: &'a [Allowed<DriftRule>],
    /// Whether the scopes come from a branch's trailers. A scope that matches no change is then only a warning, because
    /// a later commit may have undone that change. With no scopes at all, every change is unexpected.
    pub is_from_commits: bool,
    /// By how many percent the stored size of a zoom may grow.
    pub max_growth: Option<f64>,
}

impl Intent<'_> {
    /// Takes `max_growth` from `dataset.toml`, unless the user gave `--max-growth`.
    pub fn with_configured_growth_limit(self, dataset: &Dataset) -> Result<Self> {
        Ok(Self { max_growth: self.max_growth.or(dataset.config()?.max_growth), ..self })
    }

    /// Whether the user has declared which changes may pass.
    pub fn expects_something(&self) -> bool {
        self.is_limited_to_scopes() || self.expects_same_map
    }

    /// Whether every change must lie within the scopes. The list of scopes may be empty if it comes from trailers.
    pub(super) fn is_limited_to_scopes(&self) -> bool {
        !self.scopes.is_empty() || self.is_from_commits && !self.expects_same_map
    }

    /// Whether the verdict depends on more than which tiles differ.
    pub(super) fn sets_conditions(&self) -> bool {
        self.expects_something() || self.max_growth.is_some()
    }

    /// Refuses a baseline that lacks the records needed to check this intent. It runs before any tile is read.
    pub(super) fn require_records(&self, baseline: &Baseline, dataset: &str) -> Result<()> {
        if self.expects_same_map && baseline.roots.map.is_none() {
            let cause = format!("baseline {dataset} has no record of a map style, and --expect-same-map needs one");
            let hint = format!(
                "first bless the old build with the old style: `tilegate bless --rotate --dataset {dataset} OLD`"
            );
            return Err(Error::baseline(cause).hint(hint));
        }
        // If the baseline records a style, a new style for other layers may be a migration, so it is not refused. If it
        // is a mistake, the comparison shows that it draws nothing.
        if let Some(style) = self.map_style
            && baseline.roots.map.is_none()
            && baseline.roots.has_census()
        {
            let names = baseline.full_census()?.layer_names();
            style.require_any_layer(names.iter().map(String::as_str), &format!("baseline {dataset}"))?;
        }
        Ok(())
    }
}
