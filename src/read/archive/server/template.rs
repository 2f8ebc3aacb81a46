//! The URL of a server's tiles, with `{z}`, `{x}` and `{y}` or `{-y}` in it.

use url::Url;

use crate::base::tile::{Address, AddressTemplate};

/// Unescapes the braces, which are escaped in a URL that was copied from a browser or built by a framework.
fn with_braces(text: &str) -> String {
    text.replace("%7B", "{").replace("%7b", "{").replace("%7D", "}").replace("%7d", "}")
}

/// Whether a URL has any placeholder, such as `{z}`.
pub(in crate::read::archive) fn is_template(text: &str) -> bool {
    AddressTemplate::new(&with_braces(text)).has_placeholders()
}

pub(super) struct Template {
    text: AddressTemplate,
    /// The URL that a relative template is resolved against.
    base: Option<Url>,
    /// The URL of the TileJSON that the user named, if any. Its user and password are also sent for tiles on its host.
    named: Option<Url>,
}

impl Template {
    /// Parses a template. With `is_tms`, `{y}` counts from the south. An error never quotes the URL.
    pub fn parse(text: &str, base: Option<&Url>, is_tms: bool) -> Result<Self, String> {
        let text = with_braces(text).replace("{y}", if is_tms { "{-y}" } else { "{y}" });
        let template = Self { text: AddressTemplate::new(&text), base: base.cloned(), named: None };
        let url = |z: u8, x: u32, y: u32| {
            template.filled(Address { z, x, y }).map_err(|cause| format!("not a valid URL: {cause}"))
        };
        let first = url(1, 0, 0)?;
        if !["http", "https"].contains(&first.scheme()) {
            return Err("a tile server needs an http:// or https:// URL".into());
        }
        // Changing each coordinate must change the path or the query, and must not change the host.
        for (placeholder, other) in [("{z}", url(2, 0, 0)?), ("{x}", url(1, 1, 0)?), ("{y}", url(1, 0, 1)?)] {
            if template.text.lacking() == Some(placeholder)
                || other[..url::Position::AfterQuery] == first[..url::Position::AfterQuery]
                || other.origin() != first.origin()
            {
                return Err(format!("the URL of the tiles needs {placeholder} in its path or query"));
            }
        }
        Ok(template)
    }

    /// Makes the template send the user and password of `named` with each tile that is on the same server.
    pub fn with_login_of(self, named: &Url) -> Self {
        Self { named: Some(named.clone()), ..self }
    }

    fn filled(&self, tile: Address) -> Result<Url, url::ParseError> {
        let mut text = String::new();
        self.text.fill_into(tile, &mut text);
        Url::options().base_url(self.base.as_ref()).parse(&text)
    }

    /// Returns the URL of one tile.
    pub fn url(&self, tile: Address) -> Url {
        let mut url = self.filled(tile).expect("only numbers in its path or query differ from those that were parsed");
        if let Some(named) = &self.named
            && named.origin() == url.origin()
            && url.username().is_empty()
        {
            // Neither call can fail, because the URL has a host.
            let _ = url.set_username(named.username());
            let _ = url.set_password(named.password());
        }
        url
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_is_filled_in_wherever_it_starts_from() {
        let base = Url::parse("https://example.org/maps/roads.json?key=1").unwrap();
        for (text, url) in [
            ("http://example.com/{z}/{x}/{y}.pbf", "http://example.com/3/4/2.pbf"),
            ("roads/%7Bz%7D/%7bx%7d/{-y}", "https://example.org/maps/roads/3/4/5"),
            ("/{prefix}/{z}/{x}/{y}{ratio}.pbf", "https://example.org/42/3/4/2.pbf"),
            ("/q{quadkey}", "https://example.org/q120"),
            (
                "/wms?bbox={bbox-epsg-3857}",
                "https://example.org/wms?bbox=0,5009377.085697312,5009377.085697312,10018754.17139462",
            ),
            ("/t?row={y}&column={x}&zoom={z}", "https://example.org/t?row=2&column=4&zoom=3"),
        ] {
            assert_eq!(
                Template::parse(text, Some(&base), false).unwrap().url(Address { z: 3, x: 4, y: 2 }).as_str(),
                url
            );
        }
    }

    #[test]
    fn a_template_that_would_fetch_one_tile_for_many_is_refused() {
        for (text, lacking) in
            [("http://a.test/{x}/{-y}", "{z}"), ("http://a.test/{z}/{x}#{y}", "{y}"), ("http://a.test/{z}/{y}", "{x}")]
        {
            assert!(Template::parse(text, None, false).is_err_and(|cause| cause.contains(lacking)), "{text}");
        }
        assert!(Template::parse("file:///{z}/{x}/{y}", None, false).is_err());
    }
}
