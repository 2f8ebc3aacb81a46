//! Tells a URL from a path, and names it without its secrets.

use std::path::Path;

/// Whether it starts with a scheme and `://`. The scheme need not be one that can be read.
pub(crate) fn is_url(path: &Path) -> bool {
    let is_scheme = |text: &str| text.len() > 1 && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    path.to_string_lossy().split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// A path as it is, or a URL without its user, password, query and fragment.
pub(crate) fn display_name(path: &Path) -> String {
    let text = path.to_string_lossy();
    let Some((scheme, rest)) = text.split_once("://").filter(|_| is_url(path)) else {
        return text.into_owned();
    };
    let public = without_user(rest).split(['?', '#']).next().unwrap_or_default();
    format!("{scheme}://{public}")
}

/// Takes what follows `://`.
fn without_user(rest: &str) -> &str {
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host_start = authority.rfind('@').map_or(0, |at| at + 1);
    let host = &authority[host_start..];
    let port = host.rsplit_once(':').map(|(_, port)| port).filter(|_| !host.ends_with(']'));
    // A password with an unescaped `/` ends the authority early, and leaves its start where a port should be.
    if port.is_some_and(|port| port.parse::<u16>().is_err()) {
        return rest.rsplit('@').next().unwrap_or_default();
    }
    &rest[host_start..]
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
            ("out/me@home/a?b#.mbtiles", "out/me@home/a?b#.mbtiles"),
            ("./http://a?b", "./http://a?b"),
        ] {
            assert_eq!(display_name(Path::new(given)), shown);
        }
    }
}
