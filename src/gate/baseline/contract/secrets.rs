//! Takes out of a contract the parts of an archive's metadata that may hold a secret.

use std::path::Path;

use serde_json::Value;

use super::Contract;
use crate::read::archive::display_name;
use crate::snapshot::store::ObjectId;

const HASH_PREFIX: &str = "blake3:";
const HASH_DIGITS: usize = 16;
/// These characters end a link in an attribution, whether it is HTML, Markdown or plain text.
const LINK_ENDS: [char; 10] = ['"', '\'', '<', '>', '(', ')', ' ', '\t', '\r', '\n'];

impl Contract {
    /// tippecanoe records its command line, with the user's paths and any key that a `--prefilter` is given. A hash of it
    /// still shows that it changed. The links of an attribution may have a key too.
    pub(in crate::gate::baseline) fn without_secrets(mut self) -> Self {
        if let Some(Value::String(command_line)) = self.0.pointer_mut("/build/generator_options") {
            *command_line = format!("{HASH_PREFIX}{}", &ObjectId::of(&*command_line).to_string()[..HASH_DIGITS]);
        }
        if let Some(Value::String(attribution)) = self.0.pointer_mut("/metadata/attribution") {
            *attribution = with_public_links(attribution);
        }
        self
    }
}

fn with_public_links(attribution: &str) -> String {
    let mut public = String::new();
    for piece in attribution.split_inclusive(LINK_ENDS) {
        let word = piece.trim_end_matches(LINK_ENDS);
        public += &without_link_secrets(word);
        public += &piece[word.len()..];
    }
    public
}

/// A link need not have a scheme, or even a host.
fn without_link_secrets(word: &str) -> String {
    if let Some((start, rest)) = word.split_once("//") {
        let public = display_name(Path::new(&format!("https://{rest}")));
        return format!("{start}{}", public.trim_start_matches("https:"));
    }
    match word.split_once('?') {
        Some((address, query)) if !query.is_empty() => address.to_owned(),
        _ => word.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_lose_their_secrets_and_the_text_stays() {
        for (attribution, public) in [
            (
                r#"<a href="https://a.test/c?key=1&amp;b=2" target="_blank">© A</a> <img src=//me:pw@b.test/l.png?k>"#,
                r#"<a href="https://a.test/c" target="_blank">© A</a> <img src=//b.test/l.png>"#,
            ),
            ("<a href='/terms?token=1'>Who made it?</a>", "<a href='/terms'>Who made it?</a>"),
            ("[A](http://a.test/9f3Kq7LmZ2xW8bT4cR6n/c)", "[A](http://a.test/${TILEGATE_KEY}/c)"),
            ("© A // B, a.test/c?key=1", "© A // B, a.test/c"),
        ] {
            assert_eq!(with_public_links(attribution), public);
        }
    }
}
