//! A report as one self-contained HTML page, with maps of where tiles changed and pictures of how.

mod changes;
mod map;
mod tile;

use std::collections::BTreeSet;

use askama::Template;
pub(crate) use map::{CellMap, Mark, MarkKind};

use self::changes::GroupRow;
use super::limit::cut_ranked;
use super::{Block, Exit, Report, Table};
use crate::support::text::{counted, printable, shorten};

const SCRIPT: &str = include_str!("page.js");
const STYLES: &str = include_str!("page.css");
const WORLD: &str = include_str!("world.svg");

/// Pictures stop here, which with the caps below keeps any page under 10 MB.
const MAX_BYTES: usize = 9_000_000;
const MAX_ROWS: usize = 600;
const MAX_WARNINGS: usize = 100;
const MAX_ITEM_LENGTH: usize = 2000;
const MAX_TEXT_LENGTH: usize = 300;

fn shown(text: &str) -> String {
    shorten(&printable(text), MAX_TEXT_LENGTH)
}

struct TableCell {
    text: String,
    is_numeric: bool,
}

/// A block of the report, cut to size.
enum Part {
    Text(String),
    Table { head: Vec<TableCell>, rows: Vec<Vec<TableCell>> },
    List { title: String, items: Vec<String> },
    Code { title: &'static str, text: String },
}

pub(crate) struct Figure {
    /// Goes into the page as it is, so any text in it must be escaped already.
    pub svg: String,
    pub caption: String,
}

/// Figures under one heading.
struct Gallery {
    title: String,
    figures: Vec<Figure>,
    /// The marks of its maps, for the legend.
    mark_kinds: BTreeSet<MarkKind>,
    has_coverage: bool,
}

/// Its `Display` is the HTML.
#[derive(Default, Template)]
#[template(path = "report/page/page.html")]
pub(crate) struct Page {
    headline: String,
    passed: bool,
    /// What stands above the maps and pictures, and what stands below.
    summary: Vec<Part>,
    details: Vec<Part>,
    groups: Vec<GroupRow>,
    galleries: Vec<Gallery>,
    /// The HTML of each tile's section.
    tiles: Vec<String>,
    left_out: Vec<String>,
}

impl Page {
    pub fn new(report: &Report) -> Self {
        let mut page = Self { passed: report.exit == Exit::Pass, ..Self::default() };
        for block in &report.blocks {
            page.add_block(block);
        }
        let warnings = report.warnings().take(MAX_WARNINGS);
        page.summary.extend(warnings.map(|warning| Part::Text(format!("warning: {}", shown(warning)))));
        page
    }

    /// The page of a run that reached no verdict.
    pub fn of_failure(report: &Report) -> Self {
        let mut page = Self::new(report);
        page.headline = "tilegate has no verdict".into();
        let reasons = report.asides.iter().filter(|(kind, _)| *kind != "warning");
        page.summary.extend(reasons.map(|(kind, text)| Part::Text(format!("{kind}: {}", printable(text)))));
        page
    }

    /// As many items as a page lists. The others are counted at its top.
    fn first<'a, T>(&mut self, items: &'a [T], noun: &str) -> &'a [T] {
        if items.len() > MAX_ROWS {
            self.left_out.push(counted((items.len() - MAX_ROWS) as u64, noun));
        }
        &items[..items.len().min(MAX_ROWS)]
    }

    fn table(&mut self, table: &Table) -> Part {
        let numeric: Vec<bool> = (0..table.head.len()).map(|column| table.is_numeric(column)).collect();
        let row = |cells: &Vec<String>| {
            cells.iter().zip(&numeric).map(|(cell, &is_numeric)| TableCell { text: shown(cell), is_numeric }).collect()
        };
        Part::Table { head: row(&table.head), rows: self.first(&table.rows, "table row").iter().map(row).collect() }
    }

    fn lines(&mut self, lines: &[String]) -> Vec<String> {
        self.first(lines, "line").iter().map(|line| shown(line)).collect()
    }

    /// They must work as they are shown, so none is shortened.
    fn commands(&mut self, commands: &[String]) -> String {
        self.first(commands, "command").iter().map(|command| printable(command) + "\n").collect()
    }

    fn add_block(&mut self, block: &Block) {
        let part = match block {
            Block::Headline(text) | Block::Raw(text) => return self.headline = printable(text),
            Block::Text(text) => Part::Text(shown(text)),
            Block::Table(table) => self.table(table),
            Block::List(title, items) => Part::List { title: shown(title), items: self.lines(items) },
            Block::Ranked(title, items) => {
                let lines = cut_ranked(items, MAX_ROWS);
                self.left_out
                    .extend((lines.len() < items.len()).then(|| counted((items.len() - lines.len()) as u64, "line")));
                Part::List {
                    title: shown(title),
                    items: lines.iter().map(|line| shorten(&printable(line), MAX_ITEM_LENGTH)).collect(),
                }
            }
            Block::Commands(title, commands) => Part::Code { title, text: self.commands(commands) },
            Block::Lines(lines) => Part::Code { title: "tiles", text: self.lines(lines).join("\n") },
            Block::Next(commands) => Part::Code { title: "next", text: self.commands(commands) },
        };
        let is_detail = match &part {
            Part::Text(_) => !self.details.is_empty(),
            Part::Table { .. } => false,
            Part::List { title, .. } => title == "examples",
            Part::Code { .. } => true,
        };
        if is_detail { self.details.push(part) } else { self.summary.push(part) }
    }

    fn gallery(&mut self, title: &str) -> &mut Gallery {
        if self.galleries.iter().all(|gallery| gallery.title != title) {
            let title = title.to_owned();
            self.galleries.push(Gallery {
                title,
                figures: Vec::new(),
                mark_kinds: BTreeSet::new(),
                has_coverage: false,
            });
        }
        self.galleries.iter_mut().find(|gallery| gallery.title == title).expect("it was just added")
    }

    /// Figures with the same title stand under one heading.
    pub fn add_figure(&mut self, title: &str, figure: Figure) {
        self.gallery(title).figures.push(Figure { caption: shown(&figure.caption), ..figure });
    }

    /// Adds a map as a figure, with its corners after the caption and its marks in the legend.
    pub fn add_map(&mut self, title: &str, caption: &str, map: &CellMap) {
        self.add_figure(title, Figure { svg: map.to_svg(), caption: format!("{caption}: {}", map.corners()) });
        let gallery = self.gallery(title);
        gallery.mark_kinds.extend(map.kinds());
        gallery.has_coverage |= !map.covered.is_empty();
    }
}
