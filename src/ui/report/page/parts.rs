//! Turns the blocks of a report into the parts of a page, and shortens each part to fit.

use super::{MAX_ROWS, Page, shown};
use crate::base::support::text::{printable, shorten};
use crate::ui::report::limit::{Cut, runs_left_out};
use crate::ui::report::{About, Block, Item, Shown, Table};

const MAX_SENTENCE_LENGTH: usize = 2000;

/// Makes a sentence printable and shortens it. Sentences may be longer than names and table cells.
pub(super) fn sentence(text: &str) -> String {
    shorten(&printable(text), MAX_SENTENCE_LENGTH)
}

pub(super) struct TableCell {
    pub text: String,
    pub is_numeric: bool,
}

pub(super) struct PageTableRow {
    pub cells: Vec<TableCell>,
    pub about: About,
}

/// A block of a report in the form that `page.html` shows. Its texts are printable and shortened, but not yet escaped.
pub(super) enum PagePart {
    Section(String),
    Text(String),
    Alert(String),
    Table { head: Vec<TableCell>, rows: Vec<PageTableRow> },
    List { title: String, items: Vec<Item> },
    Code { title: String, text: String },
}

impl PagePart {
    /// Returns whether the part lists changes that the filter applies to.
    pub fn lists_changes(&self) -> bool {
        matches!(self, Self::List { items, .. } if items.iter().any(|item| !item.about.zooms.is_empty()))
    }
}

fn table_cells(texts: &[String], are_numeric: &[bool]) -> Vec<TableCell> {
    texts.iter().zip(are_numeric).map(|(text, &is_numeric)| TableCell { text: shown(text), is_numeric }).collect()
}

/// Returns the zoom and the layer of a row, from the columns named `zoom` and `layer`.
fn row_about(table: &Table, row: &[String]) -> About {
    let mut about = About::default();
    for (column, cell) in table.head.iter().zip(row) {
        match column.as_str() {
            "zoom" => about.zooms.extend(cell.parse::<u8>()),
            "layer" => about.layer = Some(shown(cell)),
            _ => {}
        }
    }
    about
}

fn shown_item(item: &Item) -> Item {
    Item {
        text: sentence(&item.unaligned_text()),
        subject: None,
        shown: item.shown,
        about: About { layer: item.about.layer.as_deref().map(shown), zooms: item.about.zooms.clone() },
        command: item.command.as_deref().map(printable),
    }
}

/// Returns a block of commands or settings. No line is shortened, because users copy them.
fn code<'a>(title: &str, lines: impl Iterator<Item = &'a str>) -> PagePart {
    PagePart::Code { title: shown(title), text: lines.map(|line| printable(line) + "\n").collect() }
}

impl Page {
    fn table(&mut self, table: &Table) -> PagePart {
        let are_numeric: Vec<bool> = (0..table.head.len()).map(|column| table.is_numeric(column)).collect();
        let mut rows = Vec::new();
        for row in self.first(&table.rows, "table row") {
            rows.push(PageTableRow { cells: table_cells(row, &are_numeric), about: row_about(table, row) });
        }
        PagePart::Table { head: table_cells(&table.head, &are_numeric), rows }
    }

    /// Returns a list with the items that `--limit 0` would show. If there are too many, it keeps the items that are
    /// always shown, and the first of the others.
    fn list(&mut self, title: &str, items: &[Item]) -> PagePart {
        let items: Vec<&Item> = items.iter().filter(|item| item.shown != Shown::WhenLimited).collect();
        let cut = Cut::of(&items, MAX_ROWS, |item| item.shown == Shown::Always);
        self.leave_out(cut.left_out as usize, "line");
        PagePart::List { title: shown(title), items: cut.items.iter().map(shown_item).collect() }
    }

    fn tile_list(&mut self, lines: &[String], further: u64) -> PagePart {
        let items: Vec<Item> = lines.iter().cloned().chain(runs_left_out(further)).map(Item::from).collect();
        self.list("tiles", &items)
    }

    /// Adds a block to the summary above the pictures, or to the details below them.
    pub(super) fn add_block(&mut self, block: &Block) {
        let part = match block {
            Block::Headline(text) | Block::Raw(text) => return self.headline = printable(text),
            Block::FoldStart(_) | Block::FoldEnd => return,
            Block::Section(title) => PagePart::Section(shown(title)),
            Block::Text(text) => PagePart::Text(sentence(text)),
            Block::Alert(text) => PagePart::Alert(sentence(text)),
            Block::Table(table) => self.table(table),
            Block::List(title, items) | Block::Ranked(title, items) => self.list(title, items),
            Block::Commands(title, commands) => code(title, self.first(commands, "command").iter().map(String::as_str)),
            Block::Exceptions(title, tables) => {
                code(title, self.first(tables, "exception").iter().flat_map(|table| table.lines()))
            }
            Block::Lines(lines) => self.tile_list(lines, 0),
            Block::TileRuns(lines, further) => self.tile_list(lines, *further),
        };
        // Text stays with the block before it: once the details have started, text goes there too.
        let is_detail = match &part {
            PagePart::Text(_) => !self.details.is_empty(),
            PagePart::Section(_) | PagePart::Alert(_) | PagePart::Table { .. } => false,
            PagePart::List { title, .. } => title == "examples" || title == "tiles",
            PagePart::Code { .. } => true,
        };
        if is_detail { self.details.push(part) } else { self.summary.push(part) }
    }
}
