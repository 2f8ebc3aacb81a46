//! A report as one self-contained HTML page, with maps of where tiles changed and pictures of how.

mod backdrop;
mod changes;
mod map;
mod place;
mod sizes;
mod tile;

use std::collections::BTreeSet;

use askama::Template;
pub(crate) use map::{CellMap, Mark, MarkKind};

use self::changes::{Drawable, GroupRow};
use self::tile::Section;
use super::limit::{Cut, cut_ranked};
use super::{Block, Exit, Report, Table};
use crate::base::support::text::{counted, printable, shorten};
use crate::base::tile::MapPoint;

const SCRIPT: &str = include_str!("page.js");
const STYLES: &str = include_str!("page.css");
const WORLD: &str = include_str!("world.svg");

/// Pictures stop here, which with the caps below keeps any page under 10 MB.
pub(super) const MAX_BYTES: usize = 9_000_000;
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
    Section(String),
    Text(String),
    Alert(String),
    Table { head: Vec<TableCell>, rows: Vec<Vec<TableCell>> },
    List { title: String, items: Vec<String> },
    Code { title: &'static str, text: String },
}

pub(crate) struct Figure {
    /// Goes into the page as it is, so any text in it must be escaped already.
    pub svg: String,
    pub caption: String,
}

struct MapFigure {
    map: CellMap,
    /// Of its tiles, if they have one.
    zoom: Option<u8>,
    backdrop: String,
    caption: String,
}

/// A colour, and what it stands for in a gallery's figures.
pub(crate) struct Swatch {
    pub colour: &'static str,
    pub meaning: &'static str,
}

/// Figures and maps under one heading.
#[derive(Default)]
struct Gallery {
    title: String,
    legend: &'static [Swatch],
    figures: Vec<Figure>,
    maps: Vec<MapFigure>,
}

impl Gallery {
    fn mark_kinds(&self) -> BTreeSet<MarkKind> {
        self.maps.iter().flat_map(|figure| figure.map.kinds()).collect()
    }

    fn has_coverage(&self) -> bool {
        self.maps.iter().any(|figure| !figure.map.covered.is_empty())
    }
}

/// Its `Display` is the HTML.
#[derive(Default, Template)]
#[template(path = "ui/report/page/page.html")]
pub(crate) struct Page {
    headline: String,
    passed: bool,
    pub has_no_verdict: bool,
    /// What stands above the maps and pictures, and what stands below.
    summary: Vec<Part>,
    details: Vec<Part>,
    groups: Vec<GroupRow>,
    galleries: Vec<Gallery>,
    /// The most needed first.
    sections: Vec<Section>,
    drawable: Option<Drawable>,
    /// What the page lacks, which it says at its top.
    pub left_out: Vec<String>,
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
        page.has_no_verdict = true;
        let reasons = report.asides.iter().filter(|(kind, _)| *kind != "warning");
        page.summary.extend(reasons.map(|(kind, text)| Part::Text(format!("{kind}: {}", printable(text)))));
        page
    }

    fn all_left_out(&self) -> Vec<String> {
        self.left_out.iter().cloned().chain(self.not_drawn()).collect()
    }

    /// Drops the last sections, then the galleries, and then all but the verdict, until `size` finds its HTML small enough.
    pub fn shrink_to(&mut self, max_bytes: usize, size: impl Fn(&str) -> usize) {
        let excess = |page: &Self| size(&page.to_string()).saturating_sub(max_bytes);
        while !self.sections.is_empty() && excess(self) > 0 {
            let mut to_drop = excess(self);
            while to_drop > 0
                && let Some(section) = self.sections.pop()
            {
                to_drop = to_drop.saturating_sub(size(&section.html));
            }
        }
        while excess(self) > 0
            && let Some(gallery) = self.galleries.pop()
        {
            self.left_out.push(format!("the section \"{}\"", gallery.title));
        }
        if excess(self) > 0 {
            self.summary.clear();
            self.details.clear();
            self.groups.clear();
            self.drawable = None;
            self.left_out = vec!["all but the verdict".into()];
        }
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
            Block::FoldStart(_) | Block::FoldEnd => return,
            Block::Section(title) => Part::Section(shown(title)),
            Block::Text(text) => Part::Text(shown(text)),
            Block::Alert(text) => Part::Alert(shown(text)),
            Block::Table(table) => self.table(table),
            Block::List(title, items) => Part::List { title: shown(title), items: self.lines(items) },
            Block::Ranked(title, items) => {
                let Cut { lines, left_out } = cut_ranked(items, MAX_ROWS);
                self.left_out.extend((left_out > 0).then(|| counted(left_out, "line")));
                Part::List {
                    title: shown(title),
                    items: lines.iter().map(|line| shorten(&printable(line), MAX_ITEM_LENGTH)).collect(),
                }
            }
            Block::Commands(title, commands) => Part::Code { title, text: self.commands(commands) },
            Block::Lines(lines) => Part::Code { title: "tiles", text: self.lines(lines).join("\n") },
        };
        let is_detail = match &part {
            Part::Text(_) => !self.details.is_empty(),
            Part::Section(_) | Part::Alert(_) | Part::Table { .. } => false,
            Part::List { title, .. } => title == "examples",
            Part::Code { .. } => true,
        };
        if is_detail { self.details.push(part) } else { self.summary.push(part) }
    }

    fn gallery(&mut self, title: &str) -> &mut Gallery {
        if self.galleries.iter().all(|gallery| gallery.title != title) {
            self.galleries.push(Gallery { title: title.to_owned(), ..Gallery::default() });
        }
        self.galleries.iter_mut().find(|gallery| gallery.title == title).expect("it was just added")
    }

    /// Figures with the same title stand under one heading, and share a legend.
    pub fn add_figure(&mut self, title: &str, legend: &'static [Swatch], figure: Figure) {
        let gallery = self.gallery(title);
        gallery.legend = legend;
        gallery.figures.push(Figure { caption: shown(&figure.caption), ..figure });
    }

    /// Adds a map, with the extent of its marks after the caption and their kinds in the legend.
    pub fn add_map(&mut self, zoom: Option<u8>, title: &str, caption: &str, map: &CellMap) {
        let caption = format!("{}: the marked tiles span {}", shown(caption), map.span());
        self.gallery(title).maps.push(MapFigure { map: map.clone(), zoom, backdrop: String::new(), caption });
    }

    /// With a dot for each difference that the page lists at its zoom.
    fn draw_map(&self, figure: &MapFigure) -> String {
        let sections = self.sections.iter().filter(|section| Some(section.address.z) == figure.zoom);
        let places: Vec<MapPoint> = sections.flat_map(|section| &section.places).copied().collect();
        figure.map.to_svg(&figure.backdrop, &places)
    }
}
