//! The page of `verify`: each seam and each zoom gap, drawn with its tiles side by side.

use itertools::Itertools;

use super::examples::describe;
use crate::base::feature::GeometryType;
use crate::base::support::error::Result;
use crate::base::support::text::{counted, grouped};
use crate::base::tile::Address;
use crate::examine::render::limit;
use crate::examine::render::svg::{Outline, scale};
use crate::examine::verify::pyramid::{Quarter, Side, child, neighbour, parent};
use crate::examine::verify::{Rule, SIDE_SAMPLES, Spot, VerifyResult};
use crate::read::archive::{Archive, Reader};
use crate::snapshot::canon::Policy;
use crate::ui::report::Report;
use crate::ui::report::page::{Figure, Page, Swatch};

const MAX_FIGURES: usize = 200;
const MAX_FIGURE_BYTES: usize = 350_000;

/// The side of a tile. This length and the next two are in the units of a tile's picture.
const TILE: u32 = 4096;
const GUTTER: u32 = 256;
const LABEL_HEIGHT: u32 = 640;

const FILL: &str = "#56b4e9";
const MARK: &str = "#d55e00";
const EMPTY: &str = "#fff";
const ABSENT: &str = "#d5dae0";

/// Returns a legend in which the colour of the marks means `mark`.
const fn legend(mark: &'static str) -> [Swatch; 4] {
    [
        Swatch { colour: MARK, meaning: mark },
        Swatch { colour: FILL, meaning: "the layer's polygons" },
        Swatch { colour: EMPTY, meaning: "no polygons" },
        Swatch { colour: ABSENT, meaning: "no tile" },
    ]
}

static SEAM_LEGEND: [Swatch; 4] = legend("where a polygon stops at the tile's edge");
static GAP_LEGEND: [Swatch; 4] = legend("where the tile differs from the zooms above and below");

/// Draws one layer of an archive's tiles.
struct FigureDrawer<'a> {
    archive: &'a Archive,
    layer: &'a str,
}

impl FigureDrawer<'_> {
    /// Draws a tile's polygons, clipped at its edges as in a map viewer. A missing tile is grey.
    fn tile(&self, tile: Address, left: u32, top: u32) -> Result<String> {
        let mut background = ABSENT;
        let mut polygons = String::new();
        if let Some(entry) = self.archive.entries_with_faults(&[tile.ids()])?.flatten().next() {
            background = EMPTY;
            let mut reader = Reader::new(self.archive);
            let bytes = reader.read(&entry)?.inflate().unwrap_or_default();
            let decoded = limit::decode(bytes, &[self.layer.to_owned()], &Policy::default());
            for layer in decoded.iter().flat_map(|tile| &tile.layers) {
                let areas = layer.features.iter().filter(|feature| feature.kind == GeometryType::POLYGON);
                let paths = areas.map(|feature| format!("<path d=\"{}\"/>", Outline::of(feature).data)).join("");
                polygons += &format!("<g fill=\"{FILL}\"{}>{paths}</g>", scale(layer.extent));
            }
        }
        let size = format!("width=\"{TILE}\" height=\"{TILE}\"");
        let frame = format!("<rect {size} fill=\"none\" stroke=\"#59626b\" stroke-width=\"24\"/>");
        Ok(format!("<svg x=\"{left}\" y=\"{top}\" {size}><rect {size} fill=\"{background}\"/>{polygons}{frame}</svg>"))
    }

    /// Draws two neighbouring tiles, and marks the `samples` of their shared edge where polygons are missing.
    fn seam(&self, tile: Address, side: Side, samples: u64) -> Result<String> {
        let other = neighbour(tile, side).expect("a seam has a tile on either side");
        let tiles = if side.is_far() { [tile, other] } else { [other, tile] };
        // The edge is upright if the two tiles are side by side. Otherwise one tile is above the other.
        let is_upright = side.axis() == 0;
        let mut drawing = String::new();
        for (tile, offset) in tiles.into_iter().zip([0, TILE]) {
            if is_upright {
                drawing += &self.tile(tile, offset, 0)?;
                drawing += &label(&tile.to_string(), offset + TILE / 2, TILE + LABEL_HEIGHT * 3 / 4);
            } else {
                drawing += &self.tile(tile, 0, offset)?;
                drawing += &label(&tile.to_string(), TILE + TILE / 2, offset + TILE / 2);
            }
        }
        let step = TILE / SIDE_SAMPLES;
        let mut edge = String::new();
        for sample in set_bits(samples) {
            let along = sample * step;
            edge += &if is_upright { format!("M{TILE} {along}v{step}") } else { format!("M{along} {TILE}h{step}") };
        }
        drawing += &mark(&edge, 96);
        Ok(picture(2 * TILE, if is_upright { TILE + LABEL_HEIGHT } else { 2 * TILE }, &drawing))
    }

    /// Draws the same area at three zooms: a quarter of the parent, the tile, and its four children. `blocks` has a bit
    /// for each square of an 8 by 8 grid over the tile, row by row, and the squares whose bits are set are marked.
    fn zoom_gap(&self, tile: Address, blocks: u64) -> Result<String> {
        let own_quarter = Quarter::at(tile.x, tile.y);
        let half = TILE / 2;
        let above = parent(tile).expect("a gap has a zoom above it");
        let above_view = format!("{} {} {half} {half}", own_quarter.column() * half, own_quarter.row() * half);
        let mut below = String::new();
        for quarter in Quarter::ALL {
            below += &self.tile(child(tile, quarter), quarter.column() * TILE, quarter.row() * TILE)?;
        }
        let own = self.tile(tile, 0, 0)? + &mark(&set_bits(blocks).map(block_path).join(""), 40);
        let drawing = [
            panel(0, &format!("in {above}"), &above_view, &self.tile(above, 0, 0)?),
            panel(1, &tile.to_string(), &format!("0 0 {TILE} {TILE}"), &own),
            panel(2, &format!("zoom {}", tile.z + 1), &format!("0 0 {0} {0}", 2 * TILE), &below),
        ];
        Ok(picture(3 * TILE + 2 * GUTTER, TILE + LABEL_HEIGHT, &drawing.concat()))
    }
}

/// Returns the SVG path data of one square of the 8 by 8 grid over a tile.
fn block_path(index: u32) -> String {
    let side = TILE / 8;
    format!("M{} {}h{side}v{side}h-{side}z", index % 8 * side, index / 8 * side)
}

/// Returns the indexes of the bits that are set, lowest first.
fn set_bits(word: u64) -> impl Iterator<Item = u32> {
    (0..u64::BITS).filter(move |bit| word >> bit & 1 == 1)
}

fn mark(path: &str, width: u32) -> String {
    format!("<path d=\"{path}\" fill=\"none\" stroke=\"{MARK}\" stroke-width=\"{width}\"/>")
}

fn label(text: &str, x: u32, y: u32) -> String {
    format!("<text x=\"{x}\" y=\"{y}\" text-anchor=\"middle\" style=\"font-size:440px\">{text}</text>")
}

/// Shows the part `view_box` of a drawing at the size of a tile.
fn panel(column: u32, title: &str, view_box: &str, drawing: &str) -> String {
    let left = column * (TILE + GUTTER);
    let title = label(title, left + TILE / 2, TILE + LABEL_HEIGHT * 3 / 4);
    format!("<svg x=\"{left}\" width=\"{TILE}\" height=\"{TILE}\" viewBox=\"{view_box}\">{drawing}</svg>{title}")
}

fn picture(width: u32, height: u32, drawing: &str) -> String {
    format!("<svg viewBox=\"0 0 {width} {height}\" role=\"img\">{drawing}</svg>")
}

/// Returns the page of `verify`. It draws as many seams and zoom gaps as fit, and says how many it left out.
pub(crate) fn page(report: &Report, archive: &Archive, verified: &VerifyResult) -> Result<Page> {
    let mut page = Page::new(report);
    let mut drawn = Vec::new();
    let mut room = page.room();
    let examples = verified.examples.iter().chain(&verified.other_spots);
    for example in examples.filter(|example| example.spot.is_some()).take(MAX_FIGURES) {
        let Some(tile) = example.tile else { continue };
        let painter = FigureDrawer { archive, layer: example.layer.as_deref().unwrap_or_default() };
        let (title, legend, svg) = match example.spot {
            Some(Spot::Seam { side, samples }) => ("Seams", &SEAM_LEGEND, painter.seam(tile, side, samples)?),
            Some(Spot::ZoomGap { blocks, .. }) => ("Zoom gaps", &GAP_LEGEND, painter.zoom_gap(tile, blocks)?),
            None => continue,
        };
        if svg.len() <= MAX_FIGURE_BYTES.min(room) {
            room -= svg.len();
            page.add_figure(title, legend, Figure { svg, caption: describe(example) });
            drawn.push(example.rule);
        }
    }
    for (rule, noun) in [(Rule::Seam, "seam"), (Rule::ZoomGap, "zoom gap")] {
        let groups = verified.groups.iter().filter(|group| group.rule == rule);
        let found = groups.fold(0_u64, |sum, group| sum.saturating_add(group.count));
        let not_drawn = found.saturating_sub(drawn.iter().filter(|&&other| other == rule).count() as u64);
        if not_drawn > 0 {
            page.left_out.push(format!("the pictures of {} of {}", grouped(not_drawn), counted(found, noun)));
        }
    }
    Ok(page)
}
