//! A first `verify.toml`, for the archive's own schema.

use super::LayerTypes;
use crate::feature::GeometryType;
use crate::verify::{Rule, is_boundary_layer, is_water_layer};

pub(super) fn text(layers: &LayerTypes) -> String {
    let list = |kind: GeometryType, fits: fn(&str) -> bool| {
        let names = layers.iter().filter(|(name, types)| fits(name) && types.contains_key(&kind));
        toml::Value::Array(names.map(|(name, _)| name.as_str().into()).collect())
    };
    let lines = [
        "# The settings of `tilegate verify`. Flags override them.",
        "",
        "# Warnings of these rules fail the archive.",
        &format!("deny = [\"{}\", \"{}\"]", Rule::Seam, Rule::ZoomGap),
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
