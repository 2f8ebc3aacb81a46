//! Finds tilegate's trailers in the message of one commit, and the lines that look like mistyped trailers.
//!
//! The rules of `git interpret-trailers` decide whether a paragraph contains trailers. Git looks only at the last
//! paragraph. Here every paragraph but the title counts, because a squash moves trailers to the middle of a message.

use itertools::Itertools;
use strum::VariantArray;

/// A word counts as a misspelled token if at most this many edits turn it into a token.
const MAX_TYPOS: usize = 2;
/// The starts of the lines that git itself writes. A paragraph with such a line may have prose among its trailers.
const WRITTEN_BY_GIT: [&str; 2] = ["Signed-off-by: ", "(cherry picked from commit "];
const CODE_FENCES: [&str; 2] = ["```", "~~~"];

/// The name of one of tilegate's trailers, which is the word before the colon.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, VariantArray)]
pub(super) enum Token {
    #[strum(serialize = "Tilegate-Expect")]
    Expect,
    #[strum(serialize = "Tilegate-Allow")]
    Allow,
    #[strum(serialize = "Tilegate-Rotated")]
    Rotated,
}

impl Token {
    fn named(word: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|token| word.eq_ignore_ascii_case(&token.to_string()))
    }
}

/// A line of a commit message that is one of tilegate's trailers, or looks like one.
#[derive(Debug, PartialEq)]
pub(super) enum MessageLine {
    Trailer(Token, String),
    /// The line was meant as a trailer, and is not a valid one. `cause` completes a sentence that starts with the line.
    Mistake {
        text: String,
        cause: &'static str,
    },
    /// The line would be a trailer if it were not indented, quoted or in a code block.
    Example(String),
}

/// The token and the value, if git would read the line as a trailer of any kind.
fn split_trailer(line: &str) -> Option<(&str, &str)> {
    let (token, value) = line.split_once(':')?;
    let token = token.trim_end_matches([' ', '\t']);
    let is_token = !token.is_empty() && token.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_token.then_some((token, value.trim()))
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

fn is_indented_or_quoted(line: &str) -> bool {
    is_indented(line) || line.starts_with('>')
}

/// Joins each indented line to the trailer above it, whose value it continues.
fn unfolded(paragraph: &[&str]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in paragraph {
        match lines.last_mut() {
            Some(last) if is_indented(line) && split_trailer(last).is_some() => *last += &format!(" {}", line.trim()),
            _ => lines.push((*line).to_owned()),
        }
    }
    lines
}

/// Applies git's rule: either every line is a trailer, or git wrote one line and at least a quarter are trailers.
fn is_trailer_block(lines: &[String]) -> bool {
    let is_written_by_git = |line: &String| WRITTEN_BY_GIT.iter().any(|start| line.starts_with(start));
    let trailers = lines.iter().filter(|line| split_trailer(line).is_some() || is_written_by_git(line)).count();
    trailers == lines.len() || lines.iter().any(is_written_by_git) && 4 * trailers >= lines.len()
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

/// Whether some words are close to a token, if case and everything but letters are ignored.
fn resembles_token(words: &str) -> bool {
    let words = letters(words);
    Token::VARIANTS.iter().any(|token| strsim::osa_distance(&words, &letters(&token.to_string())) <= MAX_TYPOS)
}

/// Whether a line looks as if it was meant as one of tilegate's trailers. If `may_be_prose` is true, the line is in a
/// place where it could be a sentence about trailers, so it must look more like a trailer to count.
fn resembles_trailer(line: &str, may_be_prose: bool) -> bool {
    let line = line.trim_start_matches(['*', '-', '+', ' ']);
    if let Some((name, _)) = line.split_once([':', '：', '=', ';']) {
        let is_one_of_ours = !name.contains(' ') && name.to_lowercase().starts_with("tilegate-");
        if resembles_token(name) || is_one_of_ours && !may_be_prose {
            return true;
        }
    }
    // The colon may be missing. A short line counts anywhere, and a longer one only where it cannot be prose.
    let words = line.split_whitespace().collect_vec();
    match words[..] {
        [token] | [token, _] => resembles_token(token),
        [first, second, _] if resembles_token(&format!("{first}{second}")) && !may_be_prose => true,
        [token, ..] => resembles_token(token) && !may_be_prose,
        [] => false,
    }
}

/// Returns a [`MessageLine::Example`] if a line that is indented, quoted or in a code block has the form of a trailer.
fn example(line: &str) -> Option<MessageLine> {
    let text = line.trim_start_matches([' ', '\t', '>']);
    let (token, _) = split_trailer(text)?;
    Token::named(token).map(|_| MessageLine::Example(text.to_owned()))
}

fn read_paragraph(paragraph: &[&str], is_title: bool) -> Vec<MessageLine> {
    let lines = unfolded(paragraph);
    let has_trailers = !is_title && is_trailer_block(&lines);
    let has_prose = lines.iter().any(|line| split_trailer(line).is_none() && !resembles_trailer(line, false));
    let may_be_prose = is_title || has_prose;
    let mut found: Vec<MessageLine> =
        paragraph.iter().filter(|line| is_indented_or_quoted(line)).filter_map(|line| example(line)).collect();
    for line in lines.iter().filter(|line| !is_indented_or_quoted(line)) {
        let mistake = |cause: &'static str| MessageLine::Mistake { text: line.clone(), cause };
        let trailer = split_trailer(line).and_then(|(token, value)| Some((Token::named(token)?, value)));
        match trailer {
            Some((_, "")) => found.push(mistake("has no value")),
            Some((token, value)) if has_trailers => found.push(MessageLine::Trailer(token, value.to_owned())),
            Some(_) if is_title => found.push(mistake("is in the title, where git reads no trailer")),
            Some(_) => found.push(mistake("is in a paragraph with other text, where git reads no trailer")),
            None if resembles_trailer(line, may_be_prose) => found.push(mistake("looks like a mistyped trailer")),
            None => {}
        }
    }
    found
}

/// Returns the trailers, the mistakes and the examples in a message. The examples in code blocks come first.
pub(super) fn read(message: &str) -> Vec<MessageLine> {
    let mut found = Vec::new();
    let mut outside_code = Vec::new();
    let mut lines = message.trim_start().lines().map(str::trim_end);
    while let Some(line) = lines.next() {
        let fence = CODE_FENCES.iter().find(|fence| line.starts_with(**fence));
        // A fence that is never closed starts no code block.
        let length = fence.and_then(|fence| lines.clone().position(|later| later.starts_with(fence)));
        match length {
            Some(length) => {
                found.extend(lines.by_ref().take(length + 1).filter_map(example));
                // The block is replaced by an empty line, so that it ends the paragraph before it.
                outside_code.push("");
            }
            None => outside_code.push(line),
        }
    }
    for (index, paragraph) in outside_code.split(|line| line.is_empty()).enumerate() {
        let is_title = index == 0;
        // Git skips comments among trailers.
        let paragraph = paragraph.iter().copied().filter(|line| is_title || !line.starts_with('#')).collect_vec();
        found.extend(read_paragraph(&paragraph, is_title));
    }
    found
}
