//! Recognises URLs, removes their secrets for printing, and fills in their variables.
//!
//! A URL may contain `${VARIABLE}` in place of a secret. The printed name is made before the variables are filled in,
//! so the value of a variable is never printed or stored.

use std::path::Path;

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::secret::with_keys_hidden;

const VARIABLE_START: &str = "${";
/// The characters that are escaped in a variable's value. `%` is not one of them, so nothing is escaped twice.
const URL_DELIMITERS: &AsciiSet = &CONTROLS.add(b'/').add(b'\\').add(b'?').add(b'#').add(b'@').add(b'&').add(b'+');
/// These characters end a link in a text, whether it is HTML, Markdown or plain.
const LINK_ENDS: [char; 10] = ['"', '\'', '<', '>', '(', ')', ' ', '\t', '\r', '\n'];

/// Whether a path starts with a scheme and `://`, or with a variable. The scheme need not be a supported one.
pub(crate) fn is_url(path: &Path) -> bool {
    UrlParts::of(&path.to_string_lossy()).is_some()
}

/// Returns the name to print. A path is unchanged. A URL loses its user, password, query and fragment, and each API key
/// in its path is replaced with a variable.
pub(crate) fn display_name(path: &Path) -> String {
    let text = path.to_string_lossy();
    match UrlParts::of(&text) {
        Some(url) => format!("{}{}{}", url.scheme, url.host, url.public_path()),
        None => text.into_owned(),
    }
}

/// Returns the form of a URL that is stored in `dataset.toml`. It is like [`display_name`], but it keeps a password or
/// a query parameter whose value is a variable, and the parameters that give the tile's address.
pub(crate) fn name_to_store(url: &Path) -> String {
    let text = url.to_string_lossy();
    let Some(url) = UrlParts::of(&text) else { return text.into_owned() };
    let password = url.user.trim_end_matches('@').rsplit(':').next().unwrap_or_default();
    let user = if is_placeholder(password) { url.user } else { "" };
    let query = url.query.split('&').filter(|parameter| has_placeholder_value(parameter)).join("&");
    let separator = if query.is_empty() { "" } else { "?" };
    format!("{}{user}{}{}{separator}{query}", url.scheme, url.host, url.public_path())
}

/// Whether the value of a query parameter, written as `name=value`, is a variable or a placeholder.
fn has_placeholder_value(parameter: &str) -> bool {
    parameter.split_once('=').is_some_and(|(_, value)| is_placeholder(value))
}

/// Whether the whole text is one variable, or one placeholder such as `{z}`.
fn is_placeholder(text: &str) -> bool {
    let name = text.trim_start_matches('$').strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)))
}

/// Replaces each `${VARIABLE}` of a URL with its value in the environment. A password or the value of a parameter is
/// escaped, so that it cannot change the host or add a parameter.
pub(crate) fn with_variables_filled(url: &Path) -> Result<String, String> {
    let text = url.to_string_lossy();
    let Some(parts) = UrlParts::of(&text) else { return Ok(text.into_owned()) };
    let end_of_user = parts.scheme.len() + parts.user.len();
    let mut filled = String::new();
    let mut rest = &*text;
    while let Some((before, from_name)) = rest.split_once(VARIABLE_START) {
        // `position` is where the variable's name starts in the whole URL.
        let position = text.len() - from_name.len();
        let name = variable_name(from_name).ok_or("`${` must be followed by the name of a variable, and by `}`")?;
        let value = variable(name).ok_or_else(|| format!("the environment variable {name} is not set, or is empty"))?;
        let is_password = position < end_of_user && from_name[name.len()..].starts_with("}@") && before.ends_with(':');
        let is_parameter = text[..position].contains('?') && before.ends_with('=');
        filled += before;
        if is_password || is_parameter {
            filled.extend(utf8_percent_encode(&value, URL_DELIMITERS));
        } else {
            filled += &value;
        }
        rest = &from_name[name.len() + "}".len()..];
    }
    Ok(filled + rest)
}

/// Returns the name of a variable, given the text that follows `${`.
fn variable_name(text: &str) -> Option<&str> {
    let (name, _) = text.split_once('}')?;
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).then_some(name)
}

/// Puts the variables of `url` back in place of their values, wherever a value follows a `/` in `text`. This is needed
/// because a server may repeat the requested URL, for example in an attribution.
#[cfg(feature = "remote")]
pub(super) fn with_variables_restored(text: &str, url: &Path) -> String {
    // A shorter value is not a key, and could easily be the start of some other word.
    const MIN_VALUE_LENGTH: usize = 4;
    let mut restored = text.to_owned();
    for name in url.to_string_lossy().split(VARIABLE_START).skip(1).filter_map(variable_name) {
        if let Some(value) = variable(name).filter(|value| value.len() >= MIN_VALUE_LENGTH) {
            restored = restored.replace(&format!("/{value}"), &format!("/${{{name}}}"));
        }
    }
    restored
}

/// Removes the secrets from each link in a text such as an attribution, in the same way as [`display_name`].
pub(crate) fn with_public_links(text: &str) -> String {
    let mut public = String::new();
    for piece in text.split_inclusive(LINK_ENDS) {
        let word = piece.trim_end_matches(LINK_ENDS);
        public += &without_link_secrets(word);
        public += &piece[word.len()..];
    }
    public
}

/// Removes the secrets from a word if it is a link. The link need not have a scheme, or even a host.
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

/// Returns a name that is safe to print, if a path does not exist, looks like a URL with a typo at its start, and
/// contains a secret.
pub(super) fn name_of_mistyped_url(path: &Path) -> Option<String> {
    let text = path.to_string_lossy();
    let (first, _) = text.split_once('/')?;
    // The first part must look like a host or a scheme, and not like `.`, `..` or a hidden folder.
    if !first.contains(['.', ':']) || first.starts_with('.') || path.exists() {
        return None;
    }
    let address = text.split_once("//").map_or(&*text, |(_, address)| address);
    let name = without_link_secrets(&format!("//{address}")).split_off("//".len());
    (name != address).then_some(name)
}

/// Reads an environment variable. An empty one counts as unset, because CI passes a missing secret as an empty value.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The parts of a URL, which need not be a valid one.
struct UrlParts<'a> {
    /// The scheme with its `://`. It is empty if the URL starts with a variable.
    scheme: &'a str,
    /// The user and the password, with the `@` after them.
    user: &'a str,
    host: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> UrlParts<'a> {
    /// Splits a URL. Returns `None` if the text is a path.
    fn of(text: &'a str) -> Option<Self> {
        let rest = match text.split_once("://") {
            Some((scheme, rest)) if is_scheme(scheme) => rest,
            _ if text.starts_with(VARIABLE_START) => text,
            _ => return None,
        };
        let (user, rest_after_user) = rest.split_at(host_start(rest));
        let without_fragment = rest_after_user.split('#').next().unwrap_or_default();
        let (address, query) = without_fragment.split_once('?').unwrap_or((without_fragment, ""));
        let (host, path) = address.split_at(address.find('/').unwrap_or(address.len()));
        Some(Self { scheme: &text[..text.len() - rest.len()], user, host, path, query })
    }

    /// Returns the path with its keys hidden. An S3 path is unchanged, because S3 credentials come from the
    /// environment.
    fn public_path(&self) -> String {
        if self.scheme.eq_ignore_ascii_case("s3://") { self.path.to_owned() } else { with_keys_hidden(self.path) }
    }
}

/// Whether a text can be the scheme of a URL. A single letter cannot, because it is a drive on Windows.
fn is_scheme(text: &str) -> bool {
    text.len() > 1 && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '+')
}

/// Finds the host in the text that follows `://`.
fn host_start(rest: &str) -> usize {
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let start = authority.rfind('@').map_or(0, |at| at + 1);
    let host = &authority[start..];
    let has_bad_port = match host.rsplit_once(':') {
        Some((_, port)) => !host.ends_with(']') && port.parse::<u16>().is_err() && !is_placeholder(port),
        None => false,
    };
    // An unescaped `/` in a password ends the authority early, so the start of the password looks like a bad port.
    if has_bad_port { rest.rfind('@').map_or(0, |at| at + 1) } else { start }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_named_without_its_secrets_and_a_path_as_it_is() {
        for (given, shown) in [
            ("https://example.org/a.pmtiles?Signature=secret#secret", "https://example.org/a.pmtiles"),
            ("HTTP://me:secret@example.org:8080/v@2/a.pmtiles", "HTTP://example.org:8080/v@2/a.pmtiles"),
            ("https://me:se@cret@example.org/a?to=me@example.org", "https://example.org/a"),
            ("s3://key:se/cr?et@bucket/a.pmtiles", "s3://bucket/a.pmtiles"),
            ("http://[::1]/v@2/a.pmtiles", "http://[::1]/v@2/a.pmtiles"),
            ("http://a.test/9f3Kq7LmZ2xW8bT4cR6n/{z}/{x}/{y}", "http://a.test/${TILEGATE_KEY}/{z}/{x}/{y}"),
            ("s3://bucket/9f3Kq7LmZ2xW8bT4cR6n.pmtiles", "s3://bucket/9f3Kq7LmZ2xW8bT4cR6n.pmtiles"),
            ("${SERVER}/a.json?key=secret", "${SERVER}/a.json"),
            ("http://a.test:${PORT}/v@2/a.json", "http://a.test:${PORT}/v@2/a.json"),
            ("9f3Kq7LmZ2xW8bT4cR6n/a.pmtiles", "9f3Kq7LmZ2xW8bT4cR6n/a.pmtiles"),
            ("out/me@home/a?b#.mbtiles", "out/me@home/a?b#.mbtiles"),
            ("./http://a?b", "./http://a?b"),
        ] {
            assert_eq!(display_name(Path::new(given)), shown);
        }
    }

    #[test]
    fn a_stored_url_keeps_the_password_and_the_parameters_that_are_variables_or_placeholders() {
        for (given, stored) in [
            ("https://me:${PASSWORD}@a.test/t?key=${KEY}", "https://me:${PASSWORD}@a.test/t?key=${KEY}"),
            ("https://me:secret@a.test/t?z={z}&key=secret&x={x}&y={-y}", "https://a.test/t?z={z}&x={x}&y={-y}"),
            ("https://${USER}:secret@a.test/t?key=secret${END}&auth={\"key\":1}", "https://a.test/t"),
        ] {
            assert_eq!(name_to_store(Path::new(given)), stored);
        }
    }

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
