//! Writes a first style for an archive's layers.

use itertools::Itertools;

use super::Style;
use super::style::SHORTBREAD;
use crate::feature::GeometryType;

/// Words of layer names in the common schemas, bottom first, with the paint that suits them.
const KNOWN: [(&[&str], &str); 11] = [
    (&["mask"], "fill = \"#dddddd\"\nfill_opacity = 0.3"),
    (&["earth", "countr", "continent"], "fill = \"#e9e4d4\"\nstroke = \"#b5ab92\"\nstroke_width = 3"),
    (&["landuse", "site"], "fill = \"#dcd9c8\"\nfill_opacity = 0.7"),
    (&["natural", "landcover", "park", "forest", "wood"], "fill = \"#c3e0ae\"\nfill_opacity = 0.7"),
    (&["land"], "fill = \"#e9e4d4\""),
    (&["water", "ocean", "lake", "river", "physical"], "fill = \"#9cc9dc\"\nstroke_width = 6"),
    (&["building"], "fill = \"#d4c8bf\"\nstroke = \"#b3a397\"\nstroke_width = 1.5"),
    (&["name", "label"], "fill = \"#555555\"\nstroke_width = 1\npoint_radius = 6"),
    (&["transit", "rail", "aero"], "fill = \"#7d7d96\"\nfill_opacity = 0.5\nstroke_width = 3"),
    (&["road", "street", "transport", "highway"], "stroke = \"#c98f4a\"\nstroke_width = 5"),
    (&["bound", "admin", "border"], "stroke = \"#8d618b\"\nstroke_width = 6"),
];
/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const OTHERS: [&str; 6] = ["#009e73", "#0072b2", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9"];

fn table(number: usize, name: &str, kind: GeometryType) -> (usize, String) {
    let known = KNOWN.iter().position(|(words, _)| words.iter().any(|word| name.to_lowercase().contains(word)));
    let colour = OTHERS[number % OTHERS.len()];
    let paint = match (kind, known) {
        (GeometryType::POINT, _) => format!("fill = \"{colour}\"\npoint_radius = 6"),
        (_, Some(known)) => KNOWN[known].1.to_owned(),
        (GeometryType::POLYGON, None) => {
            format!("fill = \"{colour}\"\nfill_opacity = 0.35\nstroke = \"{colour}\"\nstroke_width = 2")
        }
        (_, None) => format!("stroke = \"{colour}\"\nstroke_width = 5"),
    };
    let rank = if kind == GeometryType::POINT {
        KNOWN.len() + 1
    } else {
        known.unwrap_or(if kind == GeometryType::POLYGON { 4 } else { KNOWN.len() })
    };
    (rank, format!("\n[[layer]]\nname = {}\n{paint}\n", toml::Value::from(name)))
}

/// The text of a style for these layers, each given with its commonest geometry type.
pub(crate) fn style_for(layers: &[(String, GeometryType)]) -> String {
    let built_in = Style::built_in();
    let others: Vec<&(String, GeometryType)> =
        layers.iter().filter(|(name, _)| !built_in.layers.iter().any(|layer| layer.name == *name)).collect();
    let generated = "# Layers are painted in this order, bottom first. Widths and radii are in 4096ths of the tile.\nbackground = \"#f8f6f1\"\n";
    let (start, rest) =
        if 4 * others.len() <= layers.len() { (SHORTBREAD, others) } else { (generated, layers.iter().collect()) };
    let tables = rest.iter().enumerate().map(|(number, (name, kind))| table(number, name, *kind));
    start.to_owned() + &tables.sorted_by_key(|(rank, _)| *rank).map(|(_, text)| text).join("")
}
