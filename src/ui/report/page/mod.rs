//! A report as one self-contained HTML page, with maps of where tiles changed and pictures of how.
//!
//! [`Page::new`] turns the blocks of a report into text, lists and tables (`parts`). Each command then adds what it has:
//!
//! - `changes` adds the groups of differences (`groups`), and a picture of each (`examples`, `tile`).
//! - `map_figures` and `findings` add maps (`map`), and `backdrop` draws the ground under them.
//! - `sizes` adds a plot of bytes.
//!
//! `page.html` lays all of that out. Elements say which zoom, layer and family of changes they are about in `data-`
//! attributes, by which `filter.js` narrows the page.

mod backdrop;
mod changes;
mod examples;
mod findings;
mod groups;
mod map;
mod map_figures;
mod names;
mod parts;
mod place;
mod sizes;
mod square;
mod tile;

use std::collections::BTreeSet;

use askama::Template;

use self::changes::Drawable;
use self::groups::GroupRow;
use self::map::MarkKind;
use self::map_figures::MapFigure;
use self::parts::{Part, sentence};
use self::tile::Section;
use super::{Exit, Report};
use crate::base::support::text::{counted, printable, shorten};
use crate::examine::regress::Topic;

const SCRIPT: &str = concat!(include_str!("tile.js"), include_str!("filter.js"), include_str!("page.js"));
const STYLES: &str = include_str!("page.css");
const WORLD: &str = include_str!("world.svg");

/// Pictures stop here, which leaves room for what is added after them.
pub(super) const MAX_BYTES: usize = 9_000_000;
/// No page is larger than this.
const MAX_FINISHED_BYTES: usize = 9_990_000;
const MAX_ROWS: usize = 600;
const MAX_TEXT_LENGTH: usize = 300;

pub(super) fn shown(text: &str) -> String {
    shorten(&printable(text), MAX_TEXT_LENGTH)
}

pub(crate) struct Figure {
    /// Goes into the page as it is, so any text in it must be escaped already.
    pub svg: String,
    pub caption: String,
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

struct PageLink {
    file_name: String,
    headline: String,
}

/// Its `Display` is the HTML.
#[derive(Default, Template)]
#[template(path = "ui/report/page/page.html")]
pub(crate) struct Page {
    pub headline: String,
    passed: bool,
    pub has_no_verdict: bool,
    links: Vec<PageLink>,
    /// What stands above the maps and pictures, and what stands below.
    summary: Vec<Part>,
    details: Vec<Part>,
    groups: Vec<GroupRow>,
    groups_left_out: usize,
    galleries: Vec<Gallery>,
    /// The marks of the maps refer to these by their index.
    topics: Vec<Topic>,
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
        let warnings: Vec<&String> = report.warnings().collect();
        for warning in page.first(&warnings, "warning") {
            page.summary.push(Part::Text(format!("warning: {}", sentence(warning))));
        }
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

    /// The HTML to write to a file.
    pub fn into_html(mut self) -> String {
        let html = self.to_string();
        if html.len() <= MAX_FINISHED_BYTES {
            return html;
        }
        self.shrink_to(MAX_FINISHED_BYTES, str::len);
        self.to_string()
    }

    /// Links to another page in the same folder.
    pub fn add_link(&mut self, file_name: &str, page: &Self) {
        self.links.push(PageLink { file_name: file_name.to_owned(), headline: shown(&page.headline) });
    }

    /// How many bytes of pictures the page can still take.
    pub fn room(&self) -> usize {
        MAX_BYTES.saturating_sub(self.to_string().len())
    }

    fn has_filter(&self) -> bool {
        let lists_changes = self.summary.iter().any(Part::lists_changes);
        lists_changes || !self.groups.is_empty() || !self.sections.is_empty()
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
        self.leave_out(items.len().saturating_sub(MAX_ROWS), noun);
        &items[..items.len().min(MAX_ROWS)]
    }

    fn leave_out(&mut self, count: usize, noun: &str) {
        if count > 0 {
            self.left_out.push(counted(count as u64, noun));
        }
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
}
