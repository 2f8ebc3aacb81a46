//! A report as one self-contained HTML page, with maps of where tiles changed and pictures of how.
//!
//! [`Page::new`] turns the blocks of a report into text, lists and tables (`parts`). Each command then adds more:
//!
//! - `changes` adds the groups of differences (`groups`), and a picture of each (`examples`, `tile`).
//! - `map_figures` and `findings` add maps (`map`), and `backdrop` draws their background.
//! - `sizes` adds a plot of bytes.
//!
//! `page.html` is the template for the whole page. Its elements have `data-` attributes with their zoom, layer and
//! family of changes, and `filter.js` uses these to filter the page.

mod backdrop;
mod changes;
mod examples;
mod findings;
mod groups;
mod map;
mod map_figures;
mod names;
mod parts;
mod sizes;
mod square;
mod tile;

use std::collections::BTreeSet;

use askama::Template;

use self::changes::Drawable;
use self::groups::GroupRow;
use self::map::MarkKind;
use self::map_figures::MapFigure;
use self::parts::{PagePart, sentence};
use self::tile::PageSection;
use super::{Aside, AsideKind, Exit, Report};
use crate::base::support::text::{counted, printable, shorten};
use crate::examine::regress::DifferenceTopic;

const SCRIPT: &str = concat!(include_str!("tile.js"), include_str!("filter.js"), include_str!("page.js"));
const STYLES: &str = include_str!("page.css");
const WORLD: &str = include_str!("world.svg");

/// No more pictures are added once a page has this size. That leaves room for the parts that are added later.
pub(super) const MAX_BYTES: usize = 9_000_000;
/// No page is larger than this.
const MAX_FINISHED_BYTES: usize = 9_990_000;
/// The maximum number of rows in a table, or of items in a list.
const MAX_ROWS: usize = 600;
const MAX_TEXT_LENGTH: usize = 300;

/// Makes a name or a table cell printable, and shortens it to fit a page.
pub(super) fn shown(text: &str) -> String {
    shorten(&printable(text), MAX_TEXT_LENGTH)
}

pub(crate) struct Figure {
    /// The SVG is inserted into the page unchanged, so any text in it must already be escaped.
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

/// A link from the index page of `ci` to one of its other pages.
struct PageLink {
    file_name: String,
    headline: String,
}

/// An HTML page that is being built. Its `Display` implementation writes the HTML.
#[derive(Default, Template)]
#[template(path = "ui/report/page/page.html")]
pub(crate) struct Page {
    pub headline: String,
    passed: bool,
    /// Whether the page shows only an error.
    pub has_no_verdict: bool,
    links: Vec<PageLink>,
    /// The parts above the maps and pictures.
    summary: Vec<PagePart>,
    /// The parts below the maps and pictures.
    details: Vec<PagePart>,
    groups: Vec<GroupRow>,
    /// The number of groups that did not fit in `groups`.
    groups_left_out: usize,
    galleries: Vec<Gallery>,
    /// The topics (one family of changes in one layer). The marks on the maps refer to them by index.
    topics: Vec<DifferenceTopic>,
    /// The pictures of tiles, with the most important first.
    sections: Vec<PageSection>,
    /// How many tiles could be drawn, so that the page can say how many pictures are missing.
    drawable: Option<Drawable>,
    /// Descriptions of what did not fit. The page lists them at its top.
    pub left_out: Vec<String>,
}

impl Page {
    /// Starts a page with the blocks and the warnings of a report.
    pub fn new(report: &Report) -> Self {
        let mut page = Self { passed: report.exit == Exit::Pass, ..Self::default() };
        for block in &report.blocks {
            page.add_block(block);
        }
        let warnings: Vec<&String> = report.warnings().collect();
        for warning in page.first(&warnings, "warning") {
            page.summary.push(PagePart::Text(format!("warning: {}", sentence(warning))));
        }
        page
    }

    /// Returns the page for a run that reached no verdict.
    pub fn of_failure(report: &Report) -> Self {
        let mut page = Self::new(report);
        page.headline = "tilegate has no verdict".into();
        page.has_no_verdict = true;
        // `new` has already added the warnings.
        for Aside { kind, text } in &report.asides {
            if *kind != AsideKind::Warning {
                page.summary.push(PagePart::Text(format!("{kind}: {}", printable(text))));
            }
        }
        page
    }

    /// Returns the HTML to write to a file, and shrinks the page first if it is too large.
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

    /// Returns how many more bytes of pictures fit in the page.
    pub fn room(&self) -> usize {
        MAX_BYTES.saturating_sub(self.to_string().len())
    }

    /// Returns whether the page has anything that the filter applies to.
    fn has_filter(&self) -> bool {
        let lists_changes = self.summary.iter().any(PagePart::lists_changes);
        lists_changes || !self.groups.is_empty() || !self.sections.is_empty()
    }

    fn all_left_out(&self) -> Vec<String> {
        self.left_out.iter().cloned().chain(self.not_drawn()).collect()
    }

    /// Removes content until `size` of the HTML is at most `max_bytes`. It removes sections from the end first, then
    /// galleries, and finally everything except the verdict.
    pub fn shrink_to(&mut self, max_bytes: usize, size: impl Fn(&str) -> usize) {
        let excess = |page: &Self| size(&page.to_string()).saturating_sub(max_bytes);
        // Measuring the page means rendering it, so sections are dropped in batches and not one at a time.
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
            self.left_out = vec!["everything except the verdict".into()];
        }
    }

    /// Returns the first [`MAX_ROWS`] items, and records how many were left out.
    fn first<'a, T>(&mut self, items: &'a [T], noun: &str) -> &'a [T] {
        self.leave_out(items.len().saturating_sub(MAX_ROWS), noun);
        &items[..items.len().min(MAX_ROWS)]
    }

    fn leave_out(&mut self, count: usize, noun: &str) {
        if count > 0 {
            self.left_out.push(counted(count as u64, noun));
        }
    }

    /// Returns the gallery with this title, and creates it if it does not exist yet.
    fn gallery(&mut self, title: &str) -> &mut Gallery {
        if self.galleries.iter().all(|gallery| gallery.title != title) {
            self.galleries.push(Gallery { title: title.to_owned(), ..Gallery::default() });
        }
        self.galleries.iter_mut().find(|gallery| gallery.title == title).expect("it was just added")
    }

    /// Adds a figure. Figures with the same title appear under one heading, and share a legend.
    pub fn add_figure(&mut self, title: &str, legend: &'static [Swatch], figure: Figure) {
        let gallery = self.gallery(title);
        gallery.legend = legend;
        gallery.figures.push(Figure { caption: shown(&figure.caption), ..figure });
    }
}
