//! One tile's section of a page: its overlay, its pictures before and after, and a sample of its differences.

use askama::Template;
use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::map::place_of;
use super::shown;
use crate::regress::overlay::{Focus, Overlay};
use crate::regress::{Describer, Sides, Subject, TileDiff};
use crate::support::text::counted;
use crate::tile::Address;

const MAX_ROWS: usize = 100;

/// Stored pictures go in as images, where a browser runs no script and fetches nothing.
fn image(svg: &str) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'"').add(b'\'').add(b'<').add(b'>').add(b'&');
    format!("data:image/svg+xml,{}", utf8_percent_encode(svg, UNSAFE))
}

/// One difference in the table under the pictures.
struct DifferenceRow {
    layer: String,
    id: String,
    change: String,
    feature: String,
    family: &'static str,
    /// Its group in words, by which the list of groups finds it.
    group: String,
    /// The CSS selector of its paths in the overlay.
    paths: String,
    focus: Focus,
}

fn selector(subject: Subject) -> String {
    match subject {
        Subject::Tile => "[data-feature]".into(),
        Subject::Layer { layer } => format!("[data-layer='{layer}'] [data-feature]"),
        Subject::Feature { layer, feature } => format!("[data-layer='{layer}'] [data-feature='{feature}']"),
    }
}

#[derive(Template)]
#[template(path = "report/page/tile.html")]
pub(super) struct TileSection {
    pub anchor: String,
    pub is_open: bool,
    title: String,
    place: String,
    total: String,
    overlay: Overlay,
    images: Sides<Option<String>>,
    rows: Vec<DifferenceRow>,
    rows_left_out: usize,
}

impl TileSection {
    pub fn new(address: Address, title: &str, diff: &TileDiff<'_>, pictures: Sides<Option<String>>) -> Self {
        let mut describer = Describer::new(diff);
        let sample = diff.sample(MAX_ROWS);
        let rows = sample.iter().map(|difference| {
            let example = describer.describe(difference);
            DifferenceRow {
                layer: shown(&example.layer),
                id: example.id.map(|id| id.to_string()).unwrap_or_default(),
                change: shown(&example.change),
                feature: shown(&example.feature.unwrap_or_default()),
                family: difference.group.kind.family(),
                group: shown(&difference.group.kind.to_string()),
                paths: selector(difference.subject),
                focus: Focus::on(diff, difference.subject),
            }
        });
        let total = diff.differences().count();
        Self {
            anchor: address.stem(),
            is_open: false,
            title: shown(title),
            place: place_of(address),
            total: counted(total as u64, "difference"),
            overlay: Overlay::of(diff),
            images: pictures.map(|svg| svg.as_deref().map(image)),
            rows: rows.collect_vec(),
            rows_left_out: total - sample.len(),
        }
    }

    /// Whether one of its rows is of this group.
    pub fn shows(&self, layer: &str, group: &str) -> bool {
        self.rows.iter().any(|row| row.layer == layer && row.group == group)
    }
}
