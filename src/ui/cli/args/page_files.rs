//! Replaces the HTML pages of an earlier run, so that nobody mistakes their verdict for this run's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::output::first_bytes;
use crate::base::support::disk;
use crate::base::support::error::Error;
use crate::base::support::text::lossy;
use crate::ui::report::Report;
use crate::ui::report::ci::is_page_name;
use crate::ui::report::page::Page;

const FLAG: &str = "--html";
/// The title of a page starts within this many bytes.
const HEAD_BYTES: u64 = 1024;

/// Returns whether the file is a page that tilegate wrote.
fn is_own_page(path: &Path) -> bool {
    let head = lossy(&first_bytes(path, HEAD_BYTES));
    head.trim_start().starts_with("<!doctype html>") && head.contains("<title>tilegate: ")
}

/// Returns the files in a folder whose names `ci` uses for its pages.
fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths = disk::paths_in(folder).unwrap_or_default();
    paths.retain(|path| is_page_name(&disk::name_of(path)));
    paths
}

/// Returns the values of `--html`. It reads the raw arguments, because clap stops at the first usage error.
fn named_paths(words: &[OsString]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let mut options = words.iter().take_while(|word| *word != "--");
    while let Some(word) = options.next() {
        if word == FLAG {
            paths.extend(options.next().map(PathBuf::from));
        } else if let Some((FLAG, path)) = word.to_str().and_then(|word| word.split_once('=')) {
            paths.push(path.into());
        }
    }
    paths
}

/// Replaces each existing tilegate page that the command line names with a page that has no verdict and shows `cause`.
/// It never creates a file or replaces any other file. Returns a warning for each page that it could not replace.
pub(in crate::ui::cli) fn withdraw_pages(words: &[OsString], cause: &Error) -> Vec<String> {
    let mut paths = named_paths(words);
    // For `ci`, the value of `--html` is a folder of pages.
    if words.iter().any(|word| word == "ci") {
        paths.extend(paths.clone().iter().flat_map(|folder| pages_in(folder)));
    }
    let mut warnings = Vec::new();
    for path in paths.iter().filter(|path| is_own_page(path)) {
        let html = Page::of_failure(&Report::failure(cause)).into_html();
        if let Err(error) = disk::write_output(path, html.as_bytes()) {
            warnings.push(format!("the page was not replaced: {error}"));
        }
    }
    warnings
}
