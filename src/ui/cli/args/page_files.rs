//! The files of `--html`. A page replaces only an earlier page, and an earlier page never keeps its verdict.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::output::{document_path, first_bytes, picture_folder};
use crate::base::support::disk;
use crate::base::support::error::{Error, Result};
use crate::base::support::text::lossy;
use crate::ui::report::Report;
use crate::ui::report::ci::{INDEX_PAGE, is_page_name};
use crate::ui::report::page::Page;

const FLAG: &str = "--html";
const REFUSAL: &str = "that would replace a file which is not a page of tilegate's; delete it, or choose another name";
/// The title of a page starts within this many bytes.
const HEAD_BYTES: u64 = 1024;

fn is_own_page(path: &Path) -> bool {
    let head = lossy(&first_bytes(path, HEAD_BYTES));
    head.trim_start().starts_with("<!doctype html>") && head.contains("<title>tilegate: ")
}

/// An empty file, such as one from `mktemp`, holds nothing to lose. Nor does a pipe or a device.
fn is_foreign_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) && !is_own_page(path)
}

/// Parses the path of one page.
pub(super) fn page_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = document_path(text)?;
    if is_foreign_file(&path) { Err(REFUSAL) } else { Ok(path) }
}

/// The files in a folder that have the names of the pages of `ci`.
fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths = disk::paths_in(folder).unwrap_or_default();
    paths.retain(|path| is_page_name(&disk::name_of(path)));
    paths
}

/// Parses the folder for the pages of `ci`.
pub(in crate::ui::cli) fn page_folder(text: &str) -> Result<PathBuf, String> {
    let folder = picture_folder(text)?;
    if is_foreign_file(&folder.join(INDEX_PAGE)) {
        return Err(format!("{INDEX_PAGE}: {REFUSAL}"));
    }
    Ok(folder)
}

pub(in crate::ui::cli) fn write_page(path: &Path, html: &str) -> Result<()> {
    if is_foreign_file(path) {
        return Err(Error::refused(format!("{}: {REFUSAL}", path.display())));
    }
    disk::write_output(path, html.as_bytes())
}

/// The values of `--html`. They are read from the words themselves, because clap stops at the first mistake.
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

/// Replaces the earlier pages that a command line names with a page that has no verdict, and gives `cause` as the
/// reason. It makes no new file. It returns a warning for each page that it could not replace.
pub(in crate::ui::cli) fn withdraw_pages(words: &[OsString], cause: &Error) -> Vec<String> {
    let mut paths = named_paths(words);
    if words.iter().any(|word| word == "ci") {
        paths.extend(paths.clone().iter().flat_map(|folder| pages_in(folder)));
    }
    let mut warnings = Vec::new();
    for path in paths.iter().filter(|path| is_own_page(path)) {
        if let Err(error) = write_page(path, &Page::of_failure(&Report::failure(cause)).into_html()) {
            warnings.push(format!("the page was not replaced: {error}"));
        }
    }
    warnings
}
