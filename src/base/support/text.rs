//! Makes text from archives and users safe to print, and formats numbers for people.
//!
//! Text is *inert* if neither a terminal nor a CI runner can read any part of it as a command.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, PercentEncode, percent_decode_str, percent_encode};

/// Whether a character could move a terminal's cursor, reorder a line or break XML.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Writes a path as a JSON string. Serde's default would fail on a name that is not UTF-8.
pub(crate) fn serialize_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Replaces each unprintable character with an escape, such as `\n` or `\u{1b}`.
pub(crate) fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

/// Whether `c` is a combining mark or a joiner that belongs to the last letter of `before`, as in Hindi, Thai or
/// Persian. The result is false after an ASCII letter, so that a decomposed `é` looks different from the usual one.
pub(crate) fn completes_letter(before: &str, c: char) -> bool {
    let is_joiner = matches!(c, '\u{200c}' | '\u{200d}');
    // The standard library escapes a combining mark that stands alone, and leaves it as it is after a letter.
    let is_mark = c.escape_debug().len() > 1 && format!("a{c}").escape_debug().count() == 2;
    (is_joiner || is_mark) && before.ends_with(|last: char| !last.is_ascii())
}

/// Puts a name or a value in double quotes, and escapes invisible characters. Use this instead of `{:?}`, which also
/// escapes the vowel signs of many scripts.
pub(crate) fn quoted(text: impl Display) -> String {
    let mut out = String::from('"');
    for c in text.to_string().chars() {
        if c == '\'' || completes_letter(&out, c) {
            out.push(c);
        } else {
            out.extend(c.escape_debug());
        }
    }
    out + "\""
}

/// Replaces the `[` in `##[`, `##vso[` and similar with `bracket`. CI runners obey these commands anywhere in a line.
fn respell_command_brackets(text: &str, bracket: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for piece in text.split_inclusive('[') {
        match piece.strip_suffix('[') {
            Some(before) if starts_ci_command(before) => out.extend([before, bracket]),
            _ => out += piece,
        }
    }
    out
}

/// Whether a `[` after this text would open a command, because the text ends with `##` and optionally some letters.
fn starts_ci_command(before: &str) -> bool {
    before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##")
}

/// Escapes the text that a CI runner would read as a command: `##[` and similar, and `::` at the start of a line.
pub(crate) fn without_ci_commands(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            escaped += &line.replacen("::", "\\::", 1);
        } else {
            escaped += line;
        }
    }
    respell_command_brackets(&escaped, "\\[")
}

/// Makes text into one line that is safe on a terminal and in a CI log.
pub(crate) fn inert_line(text: &str) -> String {
    without_ci_commands(&printable(text))
}

/// Makes a document safe on a terminal and in a CI log. It keeps its line feeds and tabs.
pub(crate) fn inert_document(text: &str) -> String {
    let mut lines = text.split('\n').map(|line| line.split('\t').map(printable).join("\t"));
    without_ci_commands(&lines.join("\n"))
}

/// Makes JSON safe on a terminal and in a CI log. The result parses to the same value, because everything that is
/// escaped here can only appear inside a string.
pub(crate) fn inert_json(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_unprintable(c) {
            out += &format!("\\u{:04x}", u32::from(c));
        } else {
            out.push(c);
        }
    }
    respell_command_brackets(&out, "\\u005b")
}

/// Makes an SVG safe in a CI log, without changing the picture. Its text must already have gone through [`xml`].
pub(crate) fn inert_svg(svg: &str) -> String {
    respell_command_brackets(svg, "&#91;")
}

/// Converts bytes, such as a name from a tile, to a string. Bytes that are not UTF-8 are replaced.
pub(crate) fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Escapes text for an XML element or a double-quoted attribute. Committed SVG files contain exactly these escapes.
pub(crate) fn xml(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Encodes any bytes as one word, without spaces or `=`, for use in a store object.
pub(crate) fn percent_encoded(bytes: &[u8]) -> PercentEncode<'_> {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'=');
    percent_encode(bytes, ESCAPED)
}

/// Reverses [`percent_encoded`].
pub(crate) fn percent_decoded(word: &str) -> Cow<'_, [u8]> {
    percent_decode_str(word).into()
}

/// The characters that Windows-1252 has for the bytes from 0x80 on. Latin-1 has control codes there.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// Repairs UTF-8 text that was wrongly decoded as Latin-1 or Windows-1252. For example, `Ã©` gives `é`. Returns `None`
/// if `text` is ASCII, or cannot be the result of that mistake.
#[inline]
pub(crate) fn ungarbled(text: &[u8]) -> Option<String> {
    // In garbled text, the first byte of a multi-byte character has become a letter from Â to ô.
    let first = text.iter().position(|byte| !byte.is_ascii())?;
    if !matches!(text[first..], [0xc3, 0x82..=0xb4, 0xc2..=0xe2, ..]) {
        return None;
    }
    String::from_utf8(str::from_utf8(text).ok()?.chars().map(single_byte_of).collect::<Option<_>>()?).ok()
}

/// Returns the byte that stands for a character in Latin-1 or Windows-1252.
fn single_byte_of(letter: char) -> Option<u8> {
    if let Ok(byte) = u8::try_from(letter) {
        return Some(byte);
    }
    let index = WINDOWS_1252.chars().position(|known| known == letter)?;
    Some(0x80 + index as u8)
}

/// Quotes one word of a command, so that the user can paste it into a shell.
pub(crate) fn shell(word: &str) -> String {
    let word = printable(word);
    shlex::try_quote(&word).map_or_else(|_| word.clone(), Into::into)
}

/// Quotes a path for a shell. It uses `/`, which every shell accepts, and puts `./` before a leading `-`.
pub(crate) fn shell_path(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    shell(&if path.starts_with('-') { format!("./{path}") } else { path })
}

/// Keeps the first `max_length` characters, and replaces any others with an ellipsis.
pub(crate) fn shorten(text: &str, max_length: usize) -> String {
    match text.char_indices().nth(max_length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Formats a number with commas, for example `10,234`.
pub(crate) fn grouped(number: u64) -> String {
    number.to_string().as_bytes().rchunks(3).rev().map(lossy).join(",")
}

/// Formats a count with its noun, for example `1 tile` or `2,048 tiles`.
pub(crate) fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// Formats a number of bytes with a decimal unit, for example `1.50 MB`.
pub(crate) fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

/// Parses a decimal number that has only digits and no leading zero, so that each number has one valid spelling.
pub(crate) fn plain_number<T: std::str::FromStr>(text: &str) -> Option<T> {
    let is_plain = text.bytes().all(|b| b.is_ascii_digit()) && (text == "0" || !text.starts_with('0'));
    if is_plain { text.parse().ok() } else { None }
}
