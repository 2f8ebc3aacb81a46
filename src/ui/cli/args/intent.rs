//! The flags that say which changes the user expects.

use super::MapStyleArgs;
use crate::compare::drift::DriftRule;
use crate::compare::known::Allowed;
use crate::gate::Intent;
use crate::snapshot::map_style::MapStyle;

#[derive(clap::Args)]
pub(in crate::ui::cli) struct IntentArgs {
    /// Allow changes only in this scope: LAYER, LAYER.KEY, LAYER.KEY=VALUE[:more|:less] or
    /// LAYER:more|geometry|direction|ids, with an optional @ZOOMS; repeatable
    #[arg(long, value_name = "SCOPE")]
    expect: Vec<String>,
    /// Allow any change, as long as every layer of the map's style draws the same as before
    #[arg(long)]
    expect_same_map: bool,
    #[command(flatten)]
    pub map_style: MapStyleArgs,
    #[command(flatten)]
    growth: GrowthArgs,
}

#[derive(clap::Args)]
pub(in crate::ui::cli) struct GrowthArgs {
    /// Fail if the stored size of a zoom grows by more than this; zooms under 10 kB are not checked
    /// [default: from dataset.toml]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub max_growth: Option<f64>,
}

/// Parses a percentage, with or without a `%` sign.
fn percent(text: &str) -> Result<f64, &'static str> {
    match text.strip_suffix('%').unwrap_or(text).parse::<f64>() {
        Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
        _ => Err("it must be a number of 0 or more, such as 2.5"),
    }
}

impl IntentArgs {
    /// Returns the intent that the flags describe. The caller reads `map_style` with [`IntentArgs::map_style`].
    pub fn get<'a>(&'a self, map_style: Option<&'a MapStyle>, allow: &'a [Allowed<DriftRule>]) -> Intent<'a> {
        Intent {
            scopes: &self.expect,
            map_style,
            expects_same_map: self.expect_same_map,
            allow,
            is_from_commits: false,
            max_growth: self.growth.max_growth,
        }
    }
}
