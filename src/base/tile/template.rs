//! A text with `{z}`, `{x}` and `{y}` or `{-y}` in it, such as the URL of a tile.

use super::Address;

#[derive(Clone, Copy, Debug)]
struct Placeholder {
    name: &'static str,
    number: fn(Address) -> u32,
}

const PLACEHOLDERS: [Placeholder; 4] = [
    Placeholder { name: "{z}", number: |tile| tile.z.into() },
    Placeholder { name: "{x}", number: |tile| tile.x },
    Placeholder { name: "{y}", number: |tile| tile.y },
    Placeholder { name: "{-y}", number: Address::row_from_south },
];

/// The placeholder that comes first in a text, and where it starts.
fn first_placeholder(text: &str) -> Option<(usize, Placeholder)> {
    let found = PLACEHOLDERS.into_iter().filter_map(|placeholder| Some((text.find(placeholder.name)?, placeholder)));
    found.min_by_key(|(at, _)| *at)
}

#[derive(Clone, Debug)]
pub(crate) struct AddressTemplate {
    /// Each placeholder, after the text before it.
    parts: Vec<(String, Placeholder)>,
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

    /// The first placeholder that it would need to tell all tiles apart.
    pub fn lacking(&self) -> Option<&'static str> {
        let has = |name: &str| self.parts.iter().any(|(_, placeholder)| placeholder.name == name);
        let row = if has("{-y}") { "{-y}" } else { "{y}" };
        ["{z}", "{x}", row].into_iter().find(|name| !has(name))
    }

    pub fn fill_into(&self, tile: Address, out: &mut String) {
        for (text, placeholder) in &self.parts {
            out.push_str(text);
            out.push_str(itoa::Buffer::new().format((placeholder.number)(tile)));
        }
        out.push_str(&self.end);
    }
}
