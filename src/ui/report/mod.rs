//! Turns the typed result of a command into a [`Report`], and shows a report as text, JSON, Markdown, HTML or JUnit XML.
//!
//! Each command has a function that builds its report, such as [`gate::check`] or [`verify::verify`]. A few commands
//! with little to say build theirs in `cli`. A report has four parts:
//!
//! - The [`Exit`] code. `exit` is the only place that maps a verdict or an error to one.
//! - The blocks, which are for people: a headline, text, tables, lists, and the commands to type next. [`Suggest`]
//!   spells those commands with the flags that the user typed.
//! - The JSON fields, which are for programs. [`Report::with`] adds them from a type that derives `Serialize`. That
//!   type is a result itself, a struct beside the function that builds the report, or a variant of [`Fields`].
//! - The asides, such as warnings and hints, which go to standard error in every format.
//!
//! [`Report::limited`] then cuts the blocks to `--limit`, and leaves the JSON as it is. `terminal` and `markdown` turn
//! the blocks into text. `page` turns them into HTML, before they are cut, and adds maps and pictures. `datasets` joins
//! the reports of `--all`. Nothing here prints.
//!
//! A report holds raw text, which may come from an archive. Each format escapes all of it in one place, so the code
//! that builds a report cannot forget to.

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
mod region;
pub(crate) mod regress;
mod sizes;
pub(crate) mod store;
mod suggest;
mod terminal;
pub(crate) mod verify;

use std::path::Path;

pub(crate) use exit::Exit;
pub(crate) use item::{About, Item, Shown};
pub(crate) use json::Fields;
pub(crate) use junit::to_junit;
pub(crate) use limit::Limits;
pub(crate) use region::{region_bounds, region_edges};
use serde::Serialize;
use serde_json::{Map, Value};
pub(crate) use suggest::Suggest;

use self::json::ErrorJson;
use self::junit::TestResult;
use crate::base::support::error::Error;
use crate::base::support::text::{counted, grouped, inert_json};
use crate::base::support::verdict::Verdict;

/// The title of the commands that a report ends with. No limit cuts them.
const NEXT: &str = "next";

pub(crate) struct Table {
    head: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Whether a column is of numbers, which line up on the right.
    fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().all(|row| row[column].bytes().all(|byte| byte.is_ascii_digit() || b",.-".contains(&byte)))
    }
}

enum Block {
    /// The verdict, in the colour of the exit code.
    Headline(String),
    /// The title of all that follows, up to the next section.
    Section(String),
    Text(String),
    /// A line that a reader must not miss, whatever the verdict.
    Alert(String),
    Table(Table),
    /// A title, and items under it.
    List(String, Vec<Item>),
    /// Likewise, the largest first.
    Ranked(String, Vec<Item>),
    /// Lines that programs read, which stand as they are.
    Lines(Vec<String>),
    /// One line for each of the first runs of tiles that differ, and the number of further runs.
    TileRuns(Vec<String>, u64),
    /// A title, and commands under it.
    Commands(&'static str, Vec<String>),
    /// A title, and tables of TOML to copy into a file of settings. A limit drops whole tables, because a table that
    /// lacks some of its lines would accept more.
    Exceptions(String, Vec<String>),
    /// In Markdown, what stands between these two is folded away under the title.
    FoldStart(&'static str),
    FoldEnd,
    /// A whole document.
    Raw(String),
}

pub(crate) struct Report {
    pub exit: Exit,
    blocks: Vec<Block>,
    fields: Map<String, Value>,
    /// For standard error, each with what it starts with: `warning`, `note`, `error` or `hint`.
    asides: Vec<(&'static str, String)>,
    limit: usize,
    /// The tests that JUnit XML lists. Only `verify` has any.
    tests: Vec<TestResult>,
    /// Its `--html` page, until that is written.
    pub page: Option<Box<page::Page>>,
}

impl Report {
    /// `outcome` is a verdict or the kind of an error, and `status` the word for it in JSON.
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
        .with(Fields::Outcome { status: json::value(status), exit_code: exit as u8 })
    }

    pub fn done() -> Self {
        Self::new(Verdict::Pass, "ok")
    }

    pub fn failure(error: &Error) -> Self {
        Self::silent_failure(error).with_error(error)
    }

    /// The error decides the exit code and is in the JSON, but nothing is said of it on standard error.
    fn silent_failure(error: &Error) -> Self {
        Self::new(error.kind(), error.kind()).with(Fields::Error { error: ErrorJson::new(error) })
    }

    fn with_error(mut self, error: &Error) -> Self {
        self.asides.push(("error", error.to_string()));
        self.asides.extend(error.fields().iter().map(|field| ("differs", field.text.clone())));
        self.asides.extend(error.hints().into_iter().map(|hint| ("hint", hint)));
        self
    }

    /// Adds the fields of a value to the JSON. A field replaces an earlier one of the same name.
    pub fn with(mut self, fields: impl Serialize) -> Self {
        self.fields.extend(json::object(fields));
        self
    }

    pub fn with_dataset(self, dataset: &str) -> Self {
        self.with(Fields::Dataset { dataset })
    }

    pub fn with_archive(self, path: &Path) -> Self {
        self.with(Fields::Archive { archive: path.to_string_lossy() })
    }

    fn block(mut self, block: Block, wanted: bool) -> Self {
        self.blocks.extend(wanted.then_some(block));
        self
    }

    pub fn headline(self, text: String) -> Self {
        self.block(Block::Headline(text), true)
    }

    pub fn section(self, title: String) -> Self {
        self.block(Block::Section(title), true)
    }

    pub fn text(self, lines: impl IntoIterator<Item = String>) -> Self {
        lines.into_iter().fold(self, |report, line| report.block(Block::Text(line), true))
    }

    pub fn alert(self, text: String) -> Self {
        self.block(Block::Alert(text), true)
    }

    /// Leaves out the columns that are empty in every row.
    pub fn table<const N: usize>(self, head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let rows: Vec<[String; N]> = rows.into_iter().collect();
        let used: Vec<usize> = (0..N).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
        let rows = rows.iter().map(|row| used.iter().map(|&column| row[column].clone()).collect()).collect();
        let head = used.iter().map(|&column| head[column].to_owned()).collect();
        self.block(Block::Table(Table { head, rows }), !used.is_empty())
    }

    pub fn list(self, title: &str, items: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        let items: Vec<Item> = items.into_iter().map(Into::into).collect();
        let wanted = !items.is_empty();
        self.block(Block::List(title.to_owned(), items), wanted)
    }

    pub fn ranked(self, title: &str, items: Vec<Item>) -> Self {
        let wanted = !items.is_empty();
        self.block(Block::Ranked(title.to_owned(), items), wanted)
    }

    /// A list that its maker has cut to the limit already.
    pub fn whole_list(self, title: &str, items: impl IntoIterator<Item = impl Into<Item>>) -> Self {
        self.ranked(title, items.into_iter().map(|item| Item { shown: Shown::Always, ..item.into() }).collect())
    }

    pub fn exceptions(self, title: String, tables: Vec<String>) -> Self {
        let wanted = !tables.is_empty();
        self.block(Block::Exceptions(title, tables), wanted)
    }

    pub fn commands(self, title: &'static str, commands: impl IntoIterator<Item = String>) -> Self {
        let commands: Vec<String> = commands.into_iter().collect();
        let wanted = !commands.is_empty();
        self.block(Block::Commands(title, commands), wanted)
    }

    pub fn lines(self, lines: Vec<String>) -> Self {
        let wanted = !lines.is_empty();
        self.block(Block::Lines(lines), wanted)
    }

    pub fn next(self, commands: impl IntoIterator<Item = String>) -> Self {
        self.commands(NEXT, commands)
    }

    /// Adds what only some readers want.
    pub fn folded(self, title: &'static str, add: impl FnOnce(Self) -> Self) -> Self {
        let mut report = add(self.block(Block::FoldStart(title), true));
        let is_empty = report.blocks.pop_if(|last| matches!(last, Block::FoldStart(_))).is_some();
        report.block(Block::FoldEnd, !is_empty)
    }

    pub fn raw(self, document: String) -> Self {
        self.block(Block::Raw(document), true)
    }

    fn with_tests(self, tests: Vec<TestResult>) -> Self {
        Self { tests, ..self }
    }

    pub fn warn(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.asides.extend(warnings.into_iter().map(|warning| ("warning", warning)));
        self
    }

    pub fn note(mut self, note: String) -> Self {
        self.asides.push(("note", note));
        self
    }

    fn warnings(&self) -> impl Iterator<Item = &String> {
        self.asides.iter().filter(|(kind, _)| *kind == "warning").map(|(_, warning)| warning)
    }

    fn json(&self, command: Option<&str>) -> Value {
        let mut fields = self.fields.clone();
        fields.extend(json::object(Fields::Run { command, warnings: self.warnings().collect() }));
        Value::Object(fields)
    }

    pub fn to_json(&self, command: Option<&str>) -> String {
        inert_json(&format!("{:#}\n", self.json(command)))
    }
}

/// A count for a table, where a zero is left blank.
fn cell(count: u64) -> String {
    if count == 0 { String::new() } else { grouped(count) }
}

/// Says how many findings the `[[known]]` tables of a dataset's settings cover, if they cover any.
fn known_line(findings: u64) -> Option<String> {
    (findings > 0).then(|| format!("known exceptions cover {}", counted(findings, "finding")))
}
