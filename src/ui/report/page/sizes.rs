//! Plots the bytes of each zoom by layer, before and after.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Figure, Page};
use crate::base::support::sides::Sides;
use crate::base::support::text::{printable, shorten, size, xml};
use crate::gate::Growth;
use crate::snapshot::census::{LayerOrKey, Sizes};
use crate::ui::report::sizes::{part_name, signed_size};

/// The colours of the layers. The last colour is for all layers that have none of their own.
const COLOURS: [&str; 8] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#b7bec5"];
const MAX_NAME_LENGTH: usize = 28;
const WIDTH: f64 = 420.0;
const BAR_LEFT: f64 = 30.0;
const BAR_WIDTH: f64 = 310.0;
const BAR_HEIGHT: f64 = 9.0;
const ROW_HEIGHT: f64 = 24.0;
const LEGEND_ROW_HEIGHT: f64 = 15.0;

/// One colour of the plot.
struct Series<'a> {
    name: String,
    layers: Vec<&'a LayerOrKey>,
}

impl Series<'_> {
    fn bytes(&self, sizes: &Sizes, z: u8) -> u64 {
        let each = self.layers.iter().filter_map(|layer| sizes.0.get(*layer)?.get(&z));
        each.fold(0, |sum, bytes| sum.saturating_add(*bytes))
    }
}

/// Assigns the colours. The layers whose size changed most get their own colours, and in a tie the larger layer does.
fn series(sizes: Sides<&Sizes>) -> Vec<Series<'_>> {
    let rank = |layer: &&LayerOrKey| {
        let bytes = sizes.map(|side| side.total(layer));
        Reverse((bytes.old.abs_diff(bytes.new), bytes.new))
    };
    let layers = sizes.old.0.keys().merge(sizes.new.0.keys()).dedup().filter(|part| part.key.is_none());
    let mut layers = layers.sorted_by_cached_key(rank);
    let alone =
        |layer| Series { name: xml(&printable(&shorten(&part_name(layer), MAX_NAME_LENGTH))), layers: vec![layer] };
    let mut series = layers.by_ref().take(COLOURS.len() - 1).map(alone).collect_vec();
    series.push(Series { name: "other layers".into(), layers: layers.collect() });
    series.retain(|series| !series.layers.is_empty());
    series
}

/// Draws the two bars of one zoom, with the old size and the change beside them.
fn zoom_row(z: u8, top: f64, series: &[Series<'_>], sizes: Sides<&Sizes>) -> String {
    let totals = sizes.map(|side| series.iter().fold(0, |sum: u64, each| sum.saturating_add(each.bytes(side, z))));
    let scale = BAR_WIDTH / totals.old.max(totals.new).max(1) as f64;
    let mut svg = format!(r#"<text y="{}">z{z}</text>"#, top + 1.5 * BAR_HEIGHT);
    for (side, y) in [(sizes.old, top), (sizes.new, top + BAR_HEIGHT + 1.0)] {
        let mut x = BAR_LEFT;
        for (each, colour) in series.iter().zip(COLOURS).filter(|(each, _)| each.bytes(side, z) > 0) {
            let width = each.bytes(side, z) as f64 * scale;
            svg += &format!(r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{BAR_HEIGHT}" fill="{colour}">"#);
            svg += &format!("<title>{} at z{z}: {}</title></rect>", each.name, size(each.bytes(side, z)));
            x += width;
        }
    }
    let change = if totals.are_equal() { String::new() } else { signed_size(totals) };
    svg +=
        &format!(r#"<text x="{WIDTH}" y="{}" text-anchor="end">{}</text>"#, top + BAR_HEIGHT - 1.0, size(totals.old));
    svg + &format!(
        r#"<text x="{WIDTH}" y="{}" text-anchor="end" font-weight="bold">{change}</text>"#,
        top + 2.0 * BAR_HEIGHT + 1.0
    )
}

/// Draws the legend in two columns, and then a row for each zoom.
fn plot(sizes: Sides<&Sizes>) -> String {
    let series = series(sizes);
    let zooms: BTreeSet<u8> =
        sizes.into_iter().flat_map(|side| side.0.values()).flat_map(|it| it.keys()).copied().collect();
    let mut svg = String::new();
    for (index, (each, colour)) in series.iter().zip(COLOURS).enumerate() {
        let x = (index % 2) as f64 * WIDTH / 2.0;
        let y = (index / 2) as f64 * LEGEND_ROW_HEIGHT;
        svg += &format!(r#"<rect x="{x}" y="{y}" width="10" height="10" fill="{colour}"/>"#);
        svg += &format!(r#"<text x="{}" y="{}">{}</text>"#, x + 14.0, y + 9.0, each.name);
    }
    let mut top = series.len().div_ceil(2) as f64 * LEGEND_ROW_HEIGHT + 8.0;
    for z in zooms {
        svg += &zoom_row(z, top, &series, sizes);
        top += ROW_HEIGHT;
    }
    format!(
        r#"<svg class="plot" viewBox="0 0 {WIDTH} {top}" font-size="10" role="img" aria-label="Bytes by zoom and layer">{svg}</svg>"#
    )
}

impl Page {
    /// Adds the plot, unless no layer changed in size or one side does not record sizes.
    pub fn add_size_plot(&mut self, growth: Option<&Growth>) {
        if let Some(growth) = growth.filter(|growth| !growth.parts.is_empty()) {
            let caption = "Uncompressed bytes: the upper bar is old, the lower is new. Each zoom has its own scale.";
            let figure = Figure { svg: plot(growth.sizes.as_ref()), caption: caption.into() };
            self.add_figure("Size by zoom and layer", &[], figure);
        }
    }
}
