//! A text with `{z}`, `{x}` and `{y}` or `{-y}` in it, such as the URL of a tile. It may also have the other
//! placeholders that MapLibre fills in.

use super::Address;

/// Half of the width of the map in Web Mercator, in metres.
const HALF_OF_THE_WORLD: f64 = std::f64::consts::PI * 6_378_137.0;

#[derive(Clone, Copy, Debug)]
struct Placeholder {
    name: &'static str,
    /// Appends the text that replaces the placeholder for a tile.
    fill: fn(Address, &mut String),
}

const PLACEHOLDERS: [Placeholder; 8] = [
    Placeholder { name: "{z}", fill: |tile, out| push_number(tile.z.into(), out) },
    Placeholder { name: "{x}", fill: |tile, out| push_number(tile.x, out) },
    Placeholder { name: "{y}", fill: |tile, out| push_number(tile.y, out) },
    Placeholder { name: "{-y}", fill: |tile, out| push_number(tile.row_from_south(), out) },
    Placeholder { name: "{prefix}", fill: |tile, out| out.push_str(&format!("{:x}{:x}", tile.x % 16, tile.y % 16)) },
    // MapLibre fills in `@2x` on a high-density screen, which makes no difference to a vector tile.
    Placeholder { name: "{ratio}", fill: |_, _| {} },
    Placeholder { name: QUADKEY, fill: push_quadkey },
    Placeholder { name: BOX_IN_METRES, fill: push_box_in_metres },
];
const QUADKEY: &str = "{quadkey}";
const BOX_IN_METRES: &str = "{bbox-epsg-3857}";

fn push_number(number: u32, out: &mut String) {
    out.push_str(itoa::Buffer::new().format(number));
}

/// Appends a quadkey, which has one digit for each zoom. Each digit selects a quarter of the tile at the zoom before.
fn push_quadkey(tile: Address, out: &mut String) {
    for bit in (0..tile.z).rev() {
        push_number((tile.x >> bit & 1) + 2 * (tile.y >> bit & 1), out);
    }
}

/// Appends the west, south, east and north edges of a tile in Web Mercator metres, separated by commas.
fn push_box_in_metres(tile: Address, out: &mut String) {
    let tile_width = 2.0 * HALF_OF_THE_WORLD / f64::from(tile.z).exp2();
    let column = f64::from(tile.x);
    let row = f64::from(tile.row_from_south());
    let edges =
        [column, row, column + 1.0, row + 1.0].map(|tiles| (tiles * tile_width - HALF_OF_THE_WORLD).to_string());
    out.push_str(&edges.join(","));
}

/// Returns the position of the first placeholder in a text, and that placeholder.
fn first_placeholder(text: &str) -> Option<(usize, Placeholder)> {
    let found = PLACEHOLDERS.into_iter().filter_map(|placeholder| Some((text.find(placeholder.name)?, placeholder)));
    found.min_by_key(|(at, _)| *at)
}

/// A text with placeholders. It is split once, so that filling it in for many tiles is quick.
#[derive(Clone, Debug)]
pub(crate) struct AddressTemplate {
    /// Each placeholder, paired with the literal text that comes before it.
    parts: Vec<(String, Placeholder)>,
    /// The literal text after the last placeholder.
    end: String,
}

impl AddressTemplate {
    pub fn new(mut text: &str) -> Self {
        let mut parts = Vec::new();
        while let Some((at, placeholder)) = first_placeholder(text) {
            parts.push((text[..at].to_owned(), placeholder));
            text = &text[at + placeholder.name.len()..];
        }
        Self { parts, end: text.to_owned() }
    }

    #[cfg(feature = "remote")]
    pub fn has_placeholders(&self) -> bool {
        !self.parts.is_empty()
    }

    /// Returns the first placeholder that is missing, if the template does not give each tile a different text.
    pub fn lacking(&self) -> Option<&'static str> {
        let has = |name: &str| self.parts.iter().any(|(_, placeholder)| placeholder.name == name);
        if has(QUADKEY) || has(BOX_IN_METRES) {
            return None;
        }
        let row = if has("{-y}") { "{-y}" } else { "{y}" };
        ["{z}", "{x}", row].into_iter().find(|name| !has(name))
    }

    /// Appends the text for one tile to `out`.
    pub fn fill_into(&self, tile: Address, out: &mut String) {
        for (text, placeholder) in &self.parts {
            out.push_str(text);
            (placeholder.fill)(tile, out);
        }
        out.push_str(&self.end);
    }
}
