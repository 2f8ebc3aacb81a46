//! Turns the typed result of a command into a [`Report`], and shows it as text, JSON, Markdown, HTML or JUnit XML.
//!
//! Each command has a function that builds its report, such as [`gate::check`] or [`verify::verify`]. A few commands
//! with little to say build theirs in `cli`. A report has four parts:
//!
//! - The [`Exit`] code. `exit` is the only place that maps a verdict or an error to one.
//! - The blocks, which are for people: a headline, text, tables, lists, and the commands to type next. [`Suggest`]
//!   builds those commands with the flags that the user typed.
//! - The JSON fields, which are for programs. [`Report::with`] adds them from a type that derives `Serialize`. That
//!   type is a result itself, a struct beside the function that builds the report, or a variant of [`JsonFields`].
//! - The asides, such as warnings and hints, which go to standard error in every format.
//!
//! [`Report::limited`] then cuts the blocks to `--limit`, and leaves the JSON as it is. `terminal` and `markdown` turn
//! the blocks into text. `page` turns them into HTML, before they are cut, and adds maps and pictures. `datasets` joins
//! the reports of `--all`. Nothing here prints.
//!
//! A report contains raw text, which may come from an archive. Each format escapes all text in one place, so the code
//! that builds a report does not need to escape anything.

pub(crate) mod ci;
mod comparison;
pub(crate) mod datasets;
mod exit;
mod explanation;
pub(crate) mod gate;
mod impact;
pub(crate) mod init;
pub(crate) mod inspect;
mod item;
pub(crate) mod json;
mod junit;
mod limit;
mod lines;
mod markdown;
pub(crate) mod mutate;
pub(crate) mod page;
pub(crate) mod regress;
mod sizes;
pub(crate) mod store;
mod suggest;
mod terminal;
pub(crate) mod verify;

use std::path::Path;

pub(crate) use exit::Exit;
pub(crate) use item::{About, Item, Shown};
pub(crate) use json::JsonFields;
pub(crate) use junit::to_junit;
pub(crate) use limit::Limits;
use serde::Serialize;
use serde_json::{Map, Value};
pub(crate) use suggest::Suggest;

use self::json::ErrorJson;
use self::junit::TestResult;
use crate::base::support::error::Error;
use crate::base::support::text::{counted, grouped, inert_json};
use crate::base::support::verdict::Verdict;
use crate::base::tile::{Bounds, Cell};
use crate::snapshot::store::Mode;

/// The title of the commands at the end of a report. `--limit` never shortens this list.
const NEXT: &str = "next";

pub(crate) struct Table {
    head: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Returns whether a column contains only numbers. Such a column is aligned to the right.
    fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().all(|row| row[column].bytes().all(|byte| byte.is_ascii_digit() || b",.-".contains(&byte)))
    }
}

/// One piece of the text of a report. Each output format decides how to lay it out.
enum Block {
    /// The verdict, in the colour of the exit code.
    Headline(String),
    /// The title of the blocks that follow, up to the next section.
    Section(String),
    Text(String),
    /// An important line, which is highlighted even if the report passes.
    Alert(String),
    Table(Table),
    /// A title and its items. A limit keeps the first items.
    List(String, Vec<Item>),
    /// A title and its items, with the most important first. Each item's [`Shown`] says whether a limit may remove it.
    Ranked(String, Vec<Item>),
    /// Lines that programs read. They are printed without a title or an indent.
    Lines(Vec<String>),
    /// One line for each of the first runs of tiles that differ, and the number of further runs.
    TileRuns(Vec<String>, u64),
    /// A title and a list of commands.
    Commands(&'static str, Vec<String>),
    /// A title and TOML tables to copy into a settings file. A limit removes only whole tables, because a table with
    /// missing lines would accept more findings than intended.
    Exceptions(String, Vec<String>),
    /// In Markdown, the blocks between `FoldStart` and `FoldEnd` are collapsed under this title.
    FoldStart(&'static str),
    FoldEnd,
    /// A complete document, such as an SVG picture or a completion script.
    Raw(String),
}

/// The kind of an [`Aside`]. It displays as the word that is printed before the message.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum AsideKind {
    Warning,
    Note,
    Error,
    /// One field that differs, as a detail of the error before it.
    Differs,
    /// Advice on the error before it.
    Hint,
}

/// A message for standard error.
#[derive(Clone)]
struct Aside {
    kind: AsideKind,
    text: String,
}

/// The result of a command in a form that every output format can show.
///
/// A report is built by chaining methods, each of which adds something at the end. A method that takes a collection
/// adds nothing if the collection is empty, so a caller can pass an `Option` or an empty list without testing it.
pub(crate) struct Report {
    pub exit: Exit,
    blocks: Vec<Block>,
    /// The fields of the JSON object.
    fields: Map<String, Value>,
    asides: Vec<Aside>,
    /// The limit on lists that [`Self::limited`] was given. `usize::MAX` means no limit.
    limit: usize,
    /// The tests that JUnit XML lists. Only `verify` has any.
    tests: Vec<TestResult>,
    /// The page for `--html`. It is taken out when it is written.
    pub page: Option<Box<page::Page>>,
}

impl Report {
    /// Starts a report. `outcome` is a verdict or an error kind, and `status` is the word for it in JSON.
    pub fn new(outcome: impl Into<Exit>, status: impl Serialize) -> Self {
        let exit = outcome.into();
        Self {
            exit,
            blocks: Vec::new(),
            fields: Map::new(),
            asides: Vec::new(),
            limit: usize::MAX,
            tests: Vec::new(),
            page: None,
        }
        .with(JsonFields::Outcome { status: json::value(status), exit_code: exit as u8 })
    }

    /// Starts the report of a command that succeeded and has no verdict to give, such as `render`.
    pub fn done() -> Self {
        Self::new(Verdict::Pass, "ok")
    }

    /// Returns the report of a run that ended with an error.
    pub fn failure(error: &Error) -> Self {
        Self::silent_failure(error).with_error(error)
    }

    /// Starts a report that has the error's exit code and JSON, but does not print the error to standard error.
    fn silent_failure(error: &Error) -> Self {
        Self::new(error.kind(), error.kind()).with(JsonFields::Error { error: ErrorJson::new(error) })
    }

    /// Adds an error with its details and hints to the asides. It does not change the exit code or the JSON.
    fn with_error(mut self, error: &Error) -> Self {
        self.add_asides(AsideKind::Error, [error.to_string()]);
        self.add_asides(AsideKind::Differs, error.fields().iter().map(|field| field.text.clone()));
        self.add_asides(AsideKind::Hint, error.hints());
        self
    }

    fn add_asides(&mut self, kind: AsideKind, texts: impl IntoIterator<Item = String>) {
        self.asides.extend(texts.into_iter().map(|text| Aside { kind, text }));
    }

    /// Adds the fields of a value to the JSON. A field replaces an earlier one of the same name.
    pub fn with(mut self, fields: impl Serialize) -> Self {
        self.fields.extend(json::object(fields));
        self
    }

    pub fn with_dataset(self, dataset: &str) -> Self {
        self.with(JsonFields::Dataset { dataset })
    }

    pub fn with_archive(self, path: &Path) -> Self {
        self.with(JsonFields::Archive { archive: path.to_string_lossy() })
    }

    fn block(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }

    pub fn headline(self, text: String) -> Self {
        self.block(Block::Headline(text))
    }

    pub fn section(self, title: String) -> Self {
        self.block(Block::Section(title))
    }

    pub fn text(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.blocks.extend(lines.into_iter().map(Block::Text));
        self
    }

    pub fn alert(self, text: String) -> Self {
        self.block(Block::Alert(text))
    }

    /// Adds a table, without the columns that are empty in every row.
    pub fn table<const N: usize>(self, head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let rows: Vec<[String; N]> = rows.into_iter().collect();
        let used: Vec<usize> = (0..N).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
        if used.is_empty() {
            return self;
        }
        let rows = rows.iter().map(|row| used.iter().map(|&column| row[column].clone()).collect()).collect();
        let head = used.iter().map(|&column| head[column].to_owned()).collect();
        self.block(Block::Table(Table { head, rows }))
    }

    pub fn list(self, title: &str, items: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        let items: Vec<Item> = items.into_iter().map(Into::into).collect();
        if items.is_empty() { self } else { self.block(Block::List(title.to_owned(), items)) }
    }

    /// Adds a list in which each item's [`Shown`] says whether `--limit` may remove it.
    pub fn ranked(self, title: &str, items: Vec<Item>) -> Self {
        if items.is_empty() { self } else { self.block(Block::Ranked(title.to_owned(), items)) }
    }

    /// Adds a list that `--limit` does not shorten. A caller with a long list applies the limit itself.
    pub fn whole_list(self, title: &str, items: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        self.ranked(title, items.into_iter().map(|item| Item { shown: Shown::Always, ..item.into() }).collect())
    }

    /// Adds `[[known]]` tables that the user can copy into a settings file to accept findings.
    pub fn exceptions(self, title: String, tables: Vec<String>) -> Self {
        if tables.is_empty() { self } else { self.block(Block::Exceptions(title, tables)) }
    }

    pub fn commands(self, title: &'static str, commands: impl IntoIterator<Item = String>) -> Self {
        let commands: Vec<String> = commands.into_iter().collect();
        if commands.is_empty() { self } else { self.block(Block::Commands(title, commands)) }
    }

    /// Adds lines for programs to read, without a title or an indent.
    pub fn lines(self, lines: Vec<String>) -> Self {
        if lines.is_empty() { self } else { self.block(Block::Lines(lines)) }
    }

    /// Adds the commands that the user should run next.
    pub fn next(self, commands: impl IntoIterator<Item = String>) -> Self {
        self.commands(NEXT, commands)
    }

    /// Adds the details that `add` produces, which Markdown collapses under the title. An empty fold is left out.
    pub fn folded(self, title: &'static str, add: impl FnOnce(Self) -> Self) -> Self {
        let mut report = add(self.block(Block::FoldStart(title)));
        if matches!(report.blocks.last(), Some(Block::FoldStart(_))) {
            report.blocks.pop();
        } else {
            report.blocks.push(Block::FoldEnd);
        }
        report
    }

    pub fn raw(self, document: String) -> Self {
        self.block(Block::Raw(document))
    }

    fn with_tests(self, tests: Vec<TestResult>) -> Self {
        Self { tests, ..self }
    }

    pub fn warn(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.add_asides(AsideKind::Warning, warnings);
        self
    }

    pub fn note(mut self, note: String) -> Self {
        self.add_asides(AsideKind::Note, [note]);
        self
    }

    fn warnings(&self) -> impl Iterator<Item = &String> {
        self.asides.iter().filter(|aside| aside.kind == AsideKind::Warning).map(|aside| &aside.text)
    }

    /// Returns the whole JSON object, which also has the command's name and the warnings.
    fn json(&self, command: Option<&str>) -> Value {
        let mut fields = self.fields.clone();
        fields.extend(json::object(JsonFields::Run { command, warnings: self.warnings().collect() }));
        Value::Object(fields)
    }

    pub fn to_json(&self, command: Option<&str>) -> String {
        inert_json(&format!("{:#}\n", self.json(command)))
    }
}

/// Formats a count for a table. A zero is left blank.
fn cell(count: u64) -> String {
    if count == 0 { String::new() } else { grouped(count) }
}

/// Explains a baseline's mode to a user who may not know its name.
fn describe_mode(mode: Mode) -> &'static str {
    match mode {
        Mode::Leaves => "one hash for each tile (mode `leaves`)",
        Mode::Buckets(_) => "one hash for each group of tiles (mode `buckets`)",
    }
}

/// Returns a line that counts the findings that the `[[known]]` tables in the settings cover, if there are any.
fn known_line(findings: u64) -> Option<String> {
    (findings > 0).then(|| format!("known exceptions cover {}", counted(findings, "finding")))
}

/// Returns the bounding box of a census region in degrees. `inset` is the fraction of the side to remove at each edge.
/// The degrees are rounded, with more digits for a smaller region.
fn region_bounds(region: Cell, inset: f64) -> Bounds {
    let tile = region.ancestor();
    let tiles_across_world = f64::from(tile.z).exp2();
    let precision = 10_f64.powf((tiles_across_world * 4.0).log10().ceil().max(2.0));
    let rounded = |degrees: f64| (degrees * precision).round() / precision;
    let (west, north) = tile.point(inset, inset).lon_lat();
    let (east, south) = tile.point(1.0 - inset, 1.0 - inset).lon_lat();
    Bounds { west: rounded(west), south: rounded(south), east: rounded(east), north: rounded(north) }
}

/// Returns the west, south, east and north edges of a whole region.
pub(crate) fn region_edges(region: Cell) -> [f64; 4] {
    region_bounds(region, 0.0).edges()
}
