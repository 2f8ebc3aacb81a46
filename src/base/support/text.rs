//! Keeps text from archives and users inert, and formats numbers for people.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, PercentEncode, percent_decode_str, percent_encode};

/// Whether it could move a terminal's cursor, reorder a line or break XML.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Writes a path as a JSON string. Serde's own way fails on a name that is not UTF-8.
pub(crate) fn serialize_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Spells out what is unprintable.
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

/// Whether a character that is no letter completes the letter before it, as a vowel sign or a joiner does in Hindi, Thai
/// or Persian. After an ASCII letter it does not count, so that a decomposed `é` can be told from the usual one.
pub(crate) fn completes_letter(before: &str, c: char) -> bool {
    let is_joiner = matches!(c, '\u{200c}' | '\u{200d}');
    // The standard library escapes a combining mark that stands alone, and leaves it as it is after a letter.
    let is_mark = c.escape_debug().len() > 1 && format!("a{c}").escape_debug().count() == 2;
    (is_joiner || is_mark) && before.ends_with(|last: char| !last.is_ascii())
}

/// A name or a value in double quotes, with escapes for what a reader could not see. Use this in place of `{:?}`, which
/// also escapes the vowel signs of many scripts.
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

/// Respells the bracket of `##[`, `##vso[` and their like, which CI runners obey anywhere in a line.
fn respell_command_brackets(text: &str, bracket: &str) -> String {
    let opens_command = |before: &&str| before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with("##");
    let mut out = String::with_capacity(text.len());
    for piece in text.split_inclusive('[') {
        match piece.strip_suffix('[').filter(opens_command) {
            Some(before) => out.extend([before, bracket]),
            None => out += piece,
        }
    }
    out
}

/// Breaks what a CI runner would take for a command to itself: such a bracket, and a line that starts with `::`.
pub(crate) fn without_ci_commands(text: &str) -> String {
    let defuse =
        |line: &str| if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line.to_owned() };
    respell_command_brackets(&text.split_inclusive('\n').map(defuse).join(""), "\\[")
}

/// One line that is safe on a terminal and in a CI log.
pub(crate) fn inert_line(text: &str) -> String {
    without_ci_commands(&printable(text))
}

/// Likewise for a document, which keeps its line feeds and tabs.
pub(crate) fn inert_document(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).join("\t");
    without_ci_commands(&text.split('\n').map(line).join("\n"))
}

/// Likewise for JSON, which parses to the same value: all that is respelled can stand only inside a string.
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

/// Likewise for SVG whose text went through [`xml`]. It parses to the same picture.
pub(crate) fn inert_svg(svg: &str) -> String {
    respell_command_brackets(svg, "&#91;")
}

/// A name from a tile, which need not be UTF-8.
pub(crate) fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Text for an XML element or a double-quoted attribute. The escapes are those of SVG's committed bytes.
pub(crate) fn xml(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Any bytes as one word of a store object.
pub(crate) fn percent_encoded(bytes: &[u8]) -> PercentEncode<'_> {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'=');
    percent_encode(bytes, ESCAPED)
}

pub(crate) fn percent_decoded(word: &str) -> Cow<'_, [u8]> {
    percent_decode_str(word).into()
}

/// The characters that Windows-1252 has for the bytes from 0x80 on. Latin-1 has control codes there.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// The text that gives `text` when its UTF-8 is read as Latin-1 or Windows-1252. It is `None` if there is no such text,
/// or if `text` is ASCII.
#[inline]
pub(crate) fn ungarbled(text: &[u8]) -> Option<String> {
    // The first byte of a longer character is read as one from Â to ô.
    let first = text.iter().position(|byte| !byte.is_ascii())?;
    if !matches!(text[first..], [0xc3, 0x82..=0xb4, 0xc2..=0xe2, ..]) {
        return None;
    }
    let byte = |letter: char| {
        u8::try_from(letter).ok().or_else(|| WINDOWS_1252.chars().position(|it| it == letter).map(|at| 0x80 + at as u8))
    };
    String::from_utf8(str::from_utf8(text).ok()?.chars().map(byte).collect::<Option<_>>()?).ok()
}

/// One word of a command that the user may paste into a shell.
pub(crate) fn shell(word: &str) -> String {
    let word = printable(word);
    shlex::try_quote(&word).map_or_else(|_| word.clone(), Into::into)
}

/// With `/`, which every shell takes, and never looking like a flag.
pub(crate) fn shell_path(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    shell(&if path.starts_with('-') { format!("./{path}") } else { path })
}

/// At most `max_length` characters, with an ellipsis where the rest was.
pub(crate) fn shorten(text: &str, max_length: usize) -> String {
    match text.char_indices().nth(max_length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `10234` as `10,234`.
pub(crate) fn grouped(number: u64) -> String {
    number.to_string().as_bytes().rchunks(3).rev().map(lossy).join(",")
}

/// `1 tile`, `2,048 tiles`.
pub(crate) fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

pub(crate) fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

/// A decimal number in its one plain spelling: no sign, no leading zero.
pub(crate) fn plain_number<T: std::str::FromStr>(text: &str) -> Option<T> {
    let plain = text.bytes().all(|b| b.is_ascii_digit()) && (text == "0" || !text.starts_with('0'));
    text.parse().ok().filter(|_| plain)
}
