//! A text with `{z}`, `{x}` and `{y}` or `{-y}` in it, such as the URL of a tile.

use super::Address;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Placeholder {
    Zoom,
    Column,
    Row,
    RowFromSouth,
}

const PLACEHOLDERS: [(&str, Placeholder); 4] = [
    ("{z}", Placeholder::Zoom),
    ("{x}", Placeholder::Column),
    ("{y}", Placeholder::Row),
    ("{-y}", Placeholder::RowFromSouth),
];

#[derive(Clone, Debug)]
pub(crate) struct AddressTemplate {
    /// Each placeholder, after the text before it.
    parts: Vec<(String, Placeholder)>,
    end: String,
}

impl AddressTemplate {
    pub fn new(mut text: &str) -> Self {
        let mut parts = Vec::new();
        let first_in = |text: &str| {
            let found =
                PLACEHOLDERS.iter().filter_map(|&(name, placeholder)| Some((text.find(name)?, name, placeholder)));
            found.min_by_key(|(at, ..)| *at)
        };
        while let Some((at, name, placeholder)) = first_in(text) {
            parts.push((text[..at].to_owned(), placeholder));
            text = &text[at + name.len()..];
        }
        Self { parts, end: text.to_owned() }
    }

    /// The first placeholder that it would need to tell all tiles apart.
    pub fn lacking(&self) -> Option<&'static str> {
        let has = |wanted: Placeholder| self.parts.iter().any(|(_, placeholder)| *placeholder == wanted);
        let needed = if has(Placeholder::RowFromSouth) { &PLACEHOLDERS[..2] } else { &PLACEHOLDERS[..3] };
        needed.iter().find(|(_, placeholder)| !has(*placeholder)).map(|(name, _)| *name)
    }

    pub fn fill_into(&self, Address { z, x, y }: Address, out: &mut String) {
        for (text, placeholder) in &self.parts {
            let number = match placeholder {
                Placeholder::Zoom => z.into(),
                Placeholder::Column => x,
                Placeholder::Row => y,
                Placeholder::RowFromSouth => (1 << z) - 1 - y,
            };
            out.push_str(text);
            out.push_str(itoa::Buffer::new().format(number));
        }
        out.push_str(&self.end);
    }
}
