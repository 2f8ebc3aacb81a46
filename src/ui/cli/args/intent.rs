//! The flags that say what a change was meant to be.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::MapStyleArgs;
use crate::base::support::error::Result;
use crate::compare::drift::DriftRule;
use crate::gate::Intent;
use crate::gate::baseline::Dataset;
use crate::snapshot::map_style::MapStyle;
use crate::ui::cli::session::Session;

#[derive(clap::Args)]
pub(in crate::ui::cli) struct IntentArgs {
    /// Allow changes only in LAYER, LAYER.KEY or LAYER:geometry|direction|ids, perhaps @ZOOMS; repeatable
    #[arg(long, value_name = "SCOPE")]
    expect: Vec<String>,
    /// Allow any change that leaves every layer of the map's style drawing what it drew
    #[arg(long)]
    expect_same_map: bool,
    #[command(flatten)]
    map_style: MapStyleArgs,
    #[command(flatten)]
    growth: GrowthArgs,
}

#[derive(clap::Args)]
pub(in crate::ui::cli) struct GrowthArgs {
    /// Fail if the stored size of a zoom grows by more than this; zooms under 10 kB may grow freely
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub max_growth: Option<f64>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("it must be a number of 0 or more, such as 2.5")
}

/// For the commands that have no other rule to silence.
#[derive(clap::Args)]
pub(in crate::ui::cli) struct AllowArgs {
    /// Let a style layer stop drawing
    #[arg(long, value_name = "RULE", value_parser = PossibleValuesParser::new(["style-broken"]).map(|_| DriftRule::StyleBroken))]
    pub allow: Vec<DriftRule>,
}

/// What an [`Intent`] borrows.
pub(in crate::ui::cli) struct ReadIntent {
    scopes: Vec<String>,
    map_style: Option<MapStyle>,
    expects_same_map: bool,
    allows_style_broken: bool,
    max_growth: Option<f64>,
}

impl IntentArgs {
    /// With no `dataset`, the style is that of the one that the session selects, if any.
    pub fn read(&self, session: &Session, dataset: Option<&Dataset>, allow: &[DriftRule]) -> Result<ReadIntent> {
        Ok(ReadIntent {
            scopes: self.expect.clone(),
            map_style: dataset
                .map_or_else(|| self.map_style.read(session), |dataset| self.map_style.read_for(dataset))?,
            expects_same_map: self.expect_same_map,
            allows_style_broken: allow.contains(&DriftRule::StyleBroken),
            max_growth: self.growth.max_growth,
        })
    }
}

impl ReadIntent {
    pub fn get(&self) -> Intent<'_> {
        Intent {
            scopes: &self.scopes,
            map_style: self.map_style.as_ref(),
            expects_same_map: self.expects_same_map,
            allows_style_broken: self.allows_style_broken,
            is_from_commits: false,
            max_growth: self.max_growth,
        }
    }
}
