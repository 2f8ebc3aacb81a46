//! A first `verify.toml`, for the archive's own schema.

use std::collections::BTreeMap;

use super::LayerTypes;
use crate::base::feature::GeometryType;
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::tile::{TileFilter, is_boundary_layer, is_water_layer};
use crate::examine::verify::{Rule, Settings, Severity, verify};
use crate::read::archive::Archive;

/// What `verify` makes of the archive under the settings that were drafted for it.
#[derive(Default)]
pub(crate) struct SettingsTrial {
    /// If there are any, their rule is not denied.
    pub zoom_gaps: u64,
    /// How many each rule finds.
    pub errors: BTreeMap<Rule, u64>,
}

pub(super) struct Draft {
    pub text: String,
    pub trial: SettingsTrial,
}

/// A sparse sample of tiles has zoom gaps by design. It has no seams for being sparse, so those are always denied.
pub(super) fn draft(layers: &LayerTypes, archive: &Archive, pool: &Pool) -> Result<Draft> {
    let settings: Settings = toml::from_str(&text(layers, false)).expect("the draft is valid");
    let verified = verify(archive, &settings, TileFilter::NONE, pool)?;
    let mut trial = SettingsTrial { zoom_gaps: verified.count(Rule::ZoomGap), ..SettingsTrial::default() };
    for group in verified.groups.iter().filter(|group| group.level == Severity::Error) {
        let errors = trial.errors.entry(group.rule).or_default();
        *errors = errors.saturating_add(group.count);
    }
    Ok(Draft { text: text(layers, trial.zoom_gaps == 0), trial })
}

fn text(layers: &LayerTypes, denies_zoom_gaps: bool) -> String {
    let deny = if denies_zoom_gaps {
        format!("deny = [\"{}\", \"{}\"]", Rule::Seam, Rule::ZoomGap)
    } else {
        format!("deny = [\"{}\"] # Add \"{}\" once the archive has none.", Rule::Seam, Rule::ZoomGap)
    };
    let list = |kind: GeometryType, fits: fn(&str) -> bool| {
        let names = layers.iter().filter(|(name, types)| fits(name) && types.contains_key(&kind));
        toml::Value::Array(names.map(|(name, _)| name.as_str().into()).collect())
    };
    let lines = [
        "# The settings of `tilegate verify`. Flags override them.",
        "",
        "# Warnings of these rules fail the archive.",
        &deny,
        "# In these layers a ring that crosses itself is an error.",
        &format!("area_layers = {}", list(GeometryType::POLYGON, is_water_layer)),
        "# In these layers no line may be drawn twice.",
        &format!("line_layers = {}", list(GeometryType::LINE, is_boundary_layer)),
        "",
        "# A fact about the world that every build must keep:",
        "# [[landmark]]",
        "# name = \"Lake Geneva\"",
        "# at = [6.55, 46.45]",
        "# zooms = \"6-14\"",
        "# layer = \"water\"",
    ];
    lines.join("\n") + "\n"
}
