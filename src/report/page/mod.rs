//! A report as one self-contained HTML page, with maps of where tiles changed and pictures of how.

mod map;

use askama::Template;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Block, Exit, Report, Table};
use crate::canon::{Policy, Tile};
use crate::gate::{Comparison, PictureChange};
use crate::regress::overlay::Overlay;
use crate::regress::{Regress, Regressed, TileDiff};
use crate::render::{Picture, Style};
use crate::support::error::Result;
use crate::support::text::{counted, printable, shorten};
use crate::tile::TileGrids;

const SCRIPT: &str = include_str!("page.js");
const STYLES: &str = include_str!("page.css");

/// Pictures stop here, which with the caps below keeps any page under 10 MB.
const MAX_BYTES: usize = 9_000_000;
const MAX_ROWS: usize = 600;
const MAX_NOTES: usize = 100;
const MAX_TEXT_LENGTH: usize = 300;

fn shown(text: &str) -> String {
    shorten(&printable(text), MAX_TEXT_LENGTH)
}

/// Stored pictures go in as images, where a browser runs no script and fetches nothing.
fn image(svg: &str) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'"').add(b'\'').add(b'<').add(b'>').add(b'&');
    format!("data:image/svg+xml,{}", utf8_percent_encode(svg, UNSAFE))
}

#[derive(Template)]
#[template(path = "tile.html")]
struct TileSection<'a> {
    title: String,
    overlay: Overlay,
    images: [Option<String>; 2],
    notes: Vec<[String; 3]>,
    notes_left_out: u64,
    legend: &'a [(&'a str, &'a str)],
}

/// A block of the report, cut to size.
enum Part {
    Text(String),
    Table { head: Vec<(String, bool)>, rows: Vec<Vec<(String, bool)>> },
    List(String, Vec<String>),
    Code(&'static str, String),
}

#[derive(Template)]
#[template(path = "page.html")]
pub(crate) struct Page {
    headline: String,
    passed: bool,
    summary: Vec<Part>,
    details: Vec<Part>,
    maps: Vec<(String, String)>,
    tiles: Vec<String>,
    left_out: Vec<String>,
    room: usize,
}

impl Page {
    pub const MAX_TILES: usize = 24;

    fn new(report: &Report, changes: &TileGrids, coverage: &TileGrids) -> Self {
        let maps =
            changes.0.iter().map(|(z, grid)| (format!("zoom {z}"), map::draw(grid, coverage.0.get(z)))).collect();
        let (headline, summary, details, tiles, left_out) = Default::default();
        let mut page =
            Self { headline, passed: report.exit == Exit::Pass, summary, details, maps, tiles, left_out, room: 0 };
        report.blocks.iter().for_each(|block| page.add_block(block));
        page.summary.extend(
            report.warnings().take(MAX_NOTES).map(|warning| Part::Text(format!("warning: {}", shown(warning)))),
        );
        page.room = MAX_BYTES.saturating_sub(page.to_string().len());
        page
    }

    fn first<'a, T>(&mut self, items: &'a [T], what: &str) -> &'a [T] {
        self.left_out.extend((items.len() > MAX_ROWS).then(|| counted((items.len() - MAX_ROWS) as u64, what)));
        &items[..items.len().min(MAX_ROWS)]
    }

    fn table(&mut self, table: &Table) -> Part {
        let numeric: Vec<bool> = (0..table.head.len()).map(|column| table.is_numeric(column)).collect();
        let row = |cells: &Vec<String>| cells.iter().map(|cell| shown(cell)).zip(numeric.iter().copied()).collect();
        Part::Table { head: row(&table.head), rows: self.first(&table.rows, "table row").iter().map(row).collect() }
    }

    fn add_block(&mut self, block: &Block) {
        let mut texts =
            |items: &[String]| self.first(items, "line").iter().map(|item| shown(item)).collect::<Vec<String>>();
        let (part, is_detail) = match block {
            Block::Headline(text) | Block::Raw(text) => return self.headline = printable(text),
            Block::List(title, items) => (Part::List(shown(title), texts(items)), title == "examples"),
            Block::Lines(lines) => (Part::Code("tiles", texts(lines).join("\n")), true),
            Block::Next(commands) => (Part::Code("next", texts(commands).join("\n")), true),
            Block::Text(text) => (Part::Text(shown(text)), !self.details.is_empty()),
            Block::Table(table) => (self.table(table), false),
        };
        if is_detail { &mut self.details } else { &mut self.summary }.push(part);
    }

    /// Adds a tile's overlay, and its old and new pictures, if they fit. Says whether they did.
    fn add_tile(&mut self, title: &str, diff: &TileDiff<'_>, pictures: [Option<&str>; 2]) -> bool {
        let mut all = diff.notes();
        let notes = all
            .by_ref()
            .take(MAX_NOTES)
            .map(|note| [shown(&note.layer), note.id.map(|id| id.to_string()).unwrap_or_default(), shown(&note.change)])
            .collect();
        let overlay = Overlay::of(diff);
        let images = pictures.map(|svg| svg.map(image));
        let legend = &Overlay::LEGEND;
        let section =
            TileSection { title: shown(title), overlay, images, notes, notes_left_out: all.count() as u64, legend }
                .to_string();
        let fits = section.len() <= self.room;
        if fits {
            self.room -= section.len();
            self.tiles.push(section);
        }
        fits
    }

    fn leave_out(&mut self, tiles: u64, noun: &str) {
        self.left_out.extend((tiles > 0).then(|| format!("the pictures of {}", counted(tiles, noun))));
    }

    /// The page of a run that reached no verdict.
    pub fn of_failure(report: &Report) -> Self {
        let mut page = Self::new(report, &TileGrids::default(), &TileGrids::default());
        page.headline = "tilegate has no verdict".into();
        let reasons = report.asides.iter().filter(|(kind, _)| *kind != "warning");
        page.summary.extend(reasons.map(|(kind, text)| Part::Text(format!("{kind}: {}", printable(text)))));
        page
    }

    /// The page of `regress`: its pictures are the most changed tiles.
    pub fn of_regress(report: &Report, regress: &Regress<'_>, result: &Regressed, style: &Style) -> Result<Self> {
        let mut page = Self::new(report, &result.tiles.grid, &result.coverage);
        let mut unshown = result.tiles.totals.tiles();
        for standout in result.standouts().take(Self::MAX_TILES) {
            let shown = regress.revisit(standout, |diff| {
                let pictures = diff.sides.map(|tile| Some(Picture::of_layers(tile?, &[], style, standout.tile).svg));
                page.add_tile(&standout.to_string(), diff, pictures.each_ref().map(Option::as_deref))
            })?;
            unshown -= if shown { standout.tiles } else { 0 };
        }
        page.leave_out(unshown, "differing tile");
        Ok(page)
    }

    /// The page of `check` or `diff`: its pictures are the pinned tiles, compared from their stored content.
    pub fn of_comparison(report: &Report, comparison: &Comparison, coverage: &TileGrids) -> Self {
        let mut page = Self::new(report, &comparison.tiles.grid, coverage);
        let mut add = |change: &&PictureChange| {
            let [old, new] = change
                .content
                .each_ref()
                .map(|side| Some(Tile::from_text(&side.as_ref()?.1)?.only(&change.spec.layers)));
            let diff = TileDiff::between(old.as_ref(), new.as_ref(), 0, &Policy::default());
            page.add_tile(
                &format!("{} ({})", change.spec.tile, change.spec.file_name()),
                &diff,
                change.content.each_ref().map(|side| Some(side.as_ref()?.0.as_str())),
            )
        };
        let too_large = comparison.pictures.iter().filter(|change| !add(change)).count();
        page.leave_out(too_large as u64, "pinned tile");
        if comparison.content_differs() && comparison.pictures.is_empty() {
            page.summary.push(Part::Text("No pinned tile changed, so there are no pictures. `tilegate regress --html` draws any tile from two archives.".into()));
        }
        page
    }
}
