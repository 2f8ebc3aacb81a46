//! Chooses paint for layers that no style lists, by the words in their names.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Style;
use super::style::{LayerStyle, SHORTBREAD};
use crate::base::feature::GeometryType;
use crate::snapshot::canon::CanonicalTile;

/// The paint for layers whose names contain one of the given words.
struct Theme {
    words: &'static [&'static str],
    /// The paint, as lines of a `[[layer]]` table in `style.toml`.
    paint: &'static str,
}

/// The themes for the lines and polygons of schemas such as OpenMapTiles and Protomaps, in paint order from the bottom.
/// A layer gets the first theme that matches its name.
const THEMES: [Theme; 11] = [
    Theme { words: &["mask"], paint: "fill = \"#dddddd\"\nfill_opacity = 0.3" },
    Theme {
        words: &["earth", "countr", "continent"],
        paint: "fill = \"#e9e4d4\"\nstroke = \"#b5ab92\"\nstroke_width = 3",
    },
    Theme { words: &["landuse", "site"], paint: "fill = \"#dcd9c8\"\nfill_opacity = 0.7" },
    Theme {
        words: &["natural", "landcover", "park", "forest", "wood"],
        paint: "fill = \"#c3e0ae\"\nfill_opacity = 0.7",
    },
    Theme { words: &["land"], paint: "fill = \"#e9e4d4\"" },
    Theme { words: &["water", "ocean", "lake", "river", "physical"], paint: "fill = \"#9cc9dc\"\nstroke_width = 6" },
    Theme { words: &["building"], paint: "fill = \"#d4c8bf\"\nstroke = \"#b3a397\"\nstroke_width = 1.5" },
    Theme { words: &["name", "label"], paint: "fill = \"#555555\"\nstroke_width = 1\npoint_radius = 6" },
    Theme { words: &["transit", "rail", "aero"], paint: "fill = \"#7d7d96\"\nfill_opacity = 0.5\nstroke_width = 3" },
    Theme { words: &["road", "street", "transport", "highway"], paint: "stroke = \"#c98f4a\"\nstroke_width = 5" },
    Theme { words: &["bound", "admin", "border"], paint: "stroke = \"#8d618b\"\nstroke_width = 6" },
];

/// The rank of polygon layers that match none of the [`THEMES`]. It puts them over the land and under the water.
const UNKNOWN_POLYGON_RANK: usize = 4;

const POINT_THEMES: [Theme; 5] = [
    Theme { words: &["housenumber", "address", "building"], paint: "fill = \"#8a8a8a\"\npoint_radius = 3" },
    Theme { words: &["water", "physical"], paint: "fill = \"#4d80b3\"\npoint_radius = 6" },
    Theme { words: &["peak"], paint: "fill = \"#6b7f3a\"\npoint_radius = 8" },
    Theme { words: &["place"], paint: "fill = \"#222222\"\npoint_radius = 12" },
    Theme { words: &["poi"], paint: "fill = \"#a06a2c\"\npoint_radius = 5" },
];

const HEADER: &str = "\
# Layers are painted in this order, bottom first. Widths and radii are in 4096ths of the tile.
background = \"#f8f6f1\"
";

fn theme_index(themes: &[Theme], name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    themes.iter().position(|theme| theme.words.iter().any(|word| name.contains(word)))
}

/// Returns a colour that depends only on the name, so that a layer has the same colour in every tile.
fn own_colour(name: &str) -> String {
    let hash = xxhash_rust::xxh3::xxh3_64(name.as_bytes());
    // The hue stays below that of magenta, because magenta marks a layer that is missing from the style.
    format!("hsl({}, 70%, {}%)", hash % 280, 30 + (hash >> 32) % 3 * 10)
}

/// Returns a layer's position in the paint order. Layers of a lower rank are painted first.
pub(crate) fn rank(name: &str, kind: GeometryType) -> usize {
    match (kind, theme_index(&THEMES, name)) {
        (GeometryType::POINT, _) => THEMES.len() + 1,
        (_, Some(index)) => index,
        (GeometryType::POLYGON, None) => UNKNOWN_POLYGON_RANK,
        (_, None) => THEMES.len(),
    }
}

/// Returns the content of a layer's `[[layer]]` table.
fn table_text(name: &str, kind: GeometryType) -> String {
    let themes = if kind == GeometryType::POINT { &POINT_THEMES[..] } else { &THEMES };
    let colour = own_colour(name);
    let paint = match (theme_index(themes, name), kind) {
        (Some(index), _) => themes[index].paint.to_owned(),
        (None, GeometryType::POINT) => format!("fill = \"{colour}\"\npoint_radius = 6"),
        (None, GeometryType::POLYGON) => {
            format!("fill = \"{colour}\"\nfill_opacity = 0.35\nstroke = \"{colour}\"\nstroke_width = 2")
        }
        (None, _) => format!("stroke = \"{colour}\"\nstroke_width = 5"),
    };
    format!("name = {}\n{paint}\n", toml::Value::from(name))
}

/// Returns the paint for the features of a layer that have the geometry type `kind`.
pub(crate) fn layer_style(name: &str, kind: GeometryType) -> LayerStyle {
    toml::from_str(&table_text(name, kind)).expect("the themes are valid")
}

/// Returns a style that covers every layer of `tile`. The layers that `style` lists keep their order, and the other
/// layers are inserted between them by rank.
pub(super) fn completed(style: &Style, tile: &CanonicalTile<'_>) -> Style {
    let mut kinds = FxHashMap::<&str, GeometryType>::default();
    for layer in &tile.layers {
        let counts = layer.features.iter().map(|feature| feature.kind).counts();
        let commonest = counts.into_iter().max_by_key(|&(kind, count)| (count, kind)).map(|(kind, _)| kind);
        if let Ok(name) = str::from_utf8(&layer.name) {
            kinds.insert(name, commonest.unwrap_or_default());
        }
    }
    let rank_of = |layer: &LayerStyle| rank(&layer.name, kinds[layer.name.as_str()]);
    let listed = style.layers.iter().filter(|layer| kinds.contains_key(layer.name.as_str())).cloned();
    let listed_names: FxHashSet<&str> = style.layers.iter().map(|layer| layer.name.as_str()).collect();
    let unlisted = kinds.iter().filter(|(name, _)| !listed_names.contains(*name));
    let unlisted = unlisted.map(|(name, kind)| layer_style(name, *kind));
    let unlisted = unlisted.sorted_by_cached_key(|layer| (rank_of(layer), layer.name.clone()));
    let layers = listed.merge_by(unlisted, |listed, unlisted| rank_of(listed) <= rank_of(unlisted)).collect();
    Style { background: style.background.clone(), layers, is_built_in: false }
}

/// Returns the text of a first `style.toml` for these layers, each given with its most common geometry type.
///
/// If the built-in Shortbread style has at least three quarters of the layers, the text starts with that style.
pub(crate) fn style_for(layers: &[(String, GeometryType)]) -> String {
    let built_in = Style::built_in();
    let is_unlisted = |(name, _): &&(String, GeometryType)| built_in.layers.iter().all(|layer| layer.name != *name);
    let is_shortbread = 4 * layers.iter().filter(is_unlisted).count() <= layers.len();
    let mut text = if is_shortbread { SHORTBREAD } else { HEADER }.to_owned();
    let missing = layers.iter().filter(|layer| !is_shortbread || is_unlisted(layer));
    for (name, kind) in missing.sorted_by_cached_key(|(name, kind)| rank(name, *kind)) {
        text += "\n[[layer]]\n";
        text += &table_text(name, *kind);
    }
    text
}
