//! Finds the keys that tile services put in the paths of their URLs.
//!
//! Nothing marks such a key, so it is recognised by its appearance: it is long, and it is not made of words. A name
//! that is mistaken for a key costs the user one edit of `dataset.toml`, but a key that is missed is a leak. So in case
//! of doubt, the text counts as a key.

use percent_encoding::percent_decode_str;

/// The environment variable that stands for the first key of a URL.
pub(crate) const KEY_VARIABLE: &str = "TILEGATE_KEY";
/// The characters that end a key. They separate the segments of a path, or the parts of one segment.
const DELIMITERS: [char; 8] = ['/', '{', '}', ';', ',', ':', '@', '&'];
const MAX_EXTENSION_LENGTH: usize = 8;
/// A key has at least this many characters that are not part of a word.
const MIN_KEY_LENGTH: usize = 16;
/// A key of digits has at least this length. A date with its time, such as `20261231T120000Z`, is shorter.
const MIN_LENGTH_OF_NUMERIC_KEY: usize = 18;
/// Text counts as random if at least one character in this many is an oddity. See [`oddities`].
const CHARACTERS_PER_ODDITY: usize = 7;
/// Words rarely have more consonants in a row.
const MAX_CONSONANTS_IN_A_ROW: usize = 3;

/// Replaces each key in the path of a URL with a variable: `${TILEGATE_KEY}`, then `${TILEGATE_KEY_2}`, and so on.
pub(super) fn with_keys_hidden(path: &str) -> String {
    let mut hidden = String::new();
    let mut keys = 0;
    for part in path.split_inclusive(DELIMITERS) {
        let stem = without_extension(part.trim_end_matches(DELIMITERS));
        if !looks_like_a_key(&percent_decode_str(stem).decode_utf8_lossy()) {
            hidden += part;
            continue;
        }
        keys += 1;
        let suffix = if keys == 1 { String::new() } else { format!("_{keys}") };
        hidden += &format!("${{{KEY_VARIABLE}{suffix}}}{}", &part[stem.len()..]);
    }
    hidden
}

/// Removes an extension such as `.json`. An ending that is long or has digits stays, because it may be part of a key.
fn without_extension(name: &str) -> &str {
    let Some((stem, extension)) = name.rsplit_once('.') else { return name };
    let is_extension = extension.len() <= MAX_EXTENSION_LENGTH && extension.chars().all(|c| c.is_ascii_alphabetic());
    if is_extension { stem } else { name }
}

/// Whether a text has enough random characters to be a key. A name such as `denmark-default-1a2b3c4` has too few.
fn looks_like_a_key(text: &str) -> bool {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric());
    let random_characters: usize = pieces.filter(|piece| is_random(piece.as_bytes())).map(str::len).sum();
    random_characters >= MIN_KEY_LENGTH
}

/// Whether a piece of text looks random. `piece` must have only ASCII letters and digits.
fn is_random(piece: &[u8]) -> bool {
    // A piece with only digits, `T` and `Z` may be a date with its time, so only its length can show that it is a key.
    if piece.iter().all(|character| matches!(character, b'0'..=b'9' | b'T' | b'Z')) {
        return piece.len() >= MIN_LENGTH_OF_NUMERIC_KEY;
    }
    oddities(piece) * CHARACTERS_PER_ODDITY >= piece.len()
}

/// Counts the characters that would be unusual in a name made of words, such as `VectorTileServer`. These are a switch
/// between digits and letters, a capital that does not start a word, and a consonant after too many others.
fn oddities(piece: &[u8]) -> usize {
    let mut oddities = 0;
    let mut consonants = 0;
    for (index, &character) in piece.iter().enumerate() {
        let previous = piece[index.saturating_sub(1)];
        let is_inner_capital = previous.is_ascii_lowercase() && character.is_ascii_uppercase();
        let next_two = piece.get(index + 1..index + 3);
        let starts_a_word = is_inner_capital && next_two.is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
        let is_consonant = character.is_ascii_alphabetic() && !b"aeiouAEIOU".contains(&character);
        if starts_a_word || !is_consonant {
            consonants = 0;
        }
        consonants += usize::from(is_consonant);

        let mixes_digits_and_letters = previous.is_ascii_digit() != character.is_ascii_digit();
        if mixes_digits_and_letters || (is_inner_capital && !starts_a_word) || consonants > MAX_CONSONANTS_IN_A_ROW {
            oddities += 1;
        }
    }
    oddities
}

#[cfg(test)]
mod tests {
    use xxhash_rust::xxh3::xxh3_64_with_seed;

    use super::*;

    const HEX: &str = "0123456789abcdef";
    const BASE_36: &str = "0123456789abcdefghijklmnopqrstuvwxyz";
    const BASE_62: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const BASE_64: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";

    /// Puts a random character of the alphabet in place of each `x` of the pattern.
    fn random_key(pattern: &str, alphabet: &str, seed: u64) -> String {
        let mut key = String::new();
        for (index, character) in pattern.chars().enumerate() {
            let choice = xxh3_64_with_seed(&index.to_le_bytes(), seed) as usize % alphabet.len();
            key.push(if character == 'x' { alphabet.as_bytes()[choice].into() } else { character });
        }
        key
    }

    #[test]
    fn at_least_99_in_100_random_keys_of_each_usual_form_are_found() {
        for (pattern, alphabet) in [
            ("x".repeat(16), BASE_62),
            ("x".repeat(20), BASE_62),
            ("x".repeat(20), BASE_36),
            ("x".repeat(32), HEX),
            ("x".repeat(43), BASE_64),
            ("x".repeat(32), &BASE_62[10..]),
            ("x".repeat(20), &HEX[..10]),
            (format!("pk_live_{}", "x".repeat(24)), BASE_62),
            ("xxxxxxxx-xxxx-4xxx-xxxx-xxxxxxxxxxxx".into(), HEX),
        ] {
            let found = (0..2000).filter(|&seed| looks_like_a_key(&random_key(&pattern, alphabet, seed))).count();
            assert!(found >= 1980, "{found} of 2000 keys like {}", random_key(&pattern, alphabet, 0));
        }
    }

    #[test]
    fn the_names_that_servers_and_people_choose_are_no_keys() {
        for path in [
            "/arcgis/rest/services/World_Basemap_v2/VectorTileServer/tile/{z}/{y}/{x}.pbf",
            "/services/OpenStreetMapBasemap_GCS_v2/OSOpenZoomstack/WebMercatorQuad/GoogleMapsCompatible",
            "/planet/20261231_001001_pt/planet-2026-12-28T000000Z.pmtiles",
            "/builds/20261231T120000Z/20261231235959123/denmark-default-1a2b3c4d5e.pmtiles",
            "/gwc/tms/1.0.0/topp:ne_10m_admin_0_countries@EPSG%3A900913@pbf/{z}/{x}/{-y}.pbf",
            "/ch.swisstopo.leichte-basiskarte.vt/grundwasserschutzgebiete,public.function_zxy_query",
            "/%D0%9C%D0%BE%D1%81%D0%BA%D0%B2%D0%B0%D0%9C%D0%BE%D1%81/${MY_KEY}/mapbox.mapbox-streets-v8.json",
        ] {
            assert_eq!(with_keys_hidden(path), path);
        }
    }

    #[test]
    fn each_key_gets_a_variable_of_its_own_and_an_extension_stays() {
        assert_eq!(
            with_keys_hidden("/v1/9f3Kq7LmZ2xW8bT4cR6n/0b1e5c7a9d3f4e6b8a2c1d0e9f7a5b3c.json"),
            "/v1/${TILEGATE_KEY}/${TILEGATE_KEY_2}.json"
        );
    }
}
