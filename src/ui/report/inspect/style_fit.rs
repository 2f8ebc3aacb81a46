//! The part of `inspect --map-style` that compares what the style reads with what the archive contains.

use itertools::Itertools;

use super::drawn::with_counts;
use crate::base::support::text::{grouped, quoted, shorten, size};
use crate::base::tile::ZoomList;
use crate::examine::inspect::{StyleFit, UnmetNeed, Unread};
use crate::ui::report::{JsonFields, Report};

const MAX_NAMES_LENGTH: usize = 80;

fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// Returns the line for a missing layer, a missing key, or all the missing values of one key.
fn lacking_line(lacks: &[UnmetNeed]) -> String {
    let UnmetNeed { layer, key, value, .. } = &lacks[0];
    let values = shorten(&lacks.iter().filter_map(|it| it.value.as_ref()).join(", "), MAX_NAMES_LENGTH);
    let what = match key {
        None => format!("layer {}", quoted(layer)),
        Some(key) if value.is_none() => format!("key {} of {}", quoted(key), quoted(layer)),
        Some(key) => format!("{} = {values} in {}", quoted(key), quoted(layer)),
    };
    let readers = lacks.iter().flat_map(|it| &it.style_layers).unique().collect_vec();
    let names = shorten(&readers.iter().join(", "), MAX_NAMES_LENGTH);
    match readers.len() {
        1 => format!("{what}, at the zooms where style layer {names} reads it"),
        _ => format!("{what}, at the zooms where style layers {names} read it"),
    }
}

/// Returns whether two needs are missing values of the same key, which are reported in one line.
fn share_a_line(a: &UnmetNeed, b: &UnmetNeed) -> bool {
    a.value.is_some() && a.layer == b.layer && a.key == b.key
}

/// Returns the row for a key, or for a whole layer, that no style layer reads.
fn unread_row(unread: &Unread, total_bytes: u64) -> [String; 5] {
    let key = unread.key.clone().unwrap_or_else(|| "(all of it)".into());
    let zooms = ZoomList::of(unread.zooms.iter().copied()).to_string();
    [unread.layer.clone(), key, zooms, grouped(unread.bytes), percent(unread.bytes, total_bytes)]
}

/// Adds how the style fits the archive. Without a style, it adds only a `null` field to the JSON.
pub(crate) fn with_style_fit(report: Report, fit: Option<&StyleFit>) -> Report {
    let report = report.with(JsonFields::StyleFit { map_style: fit });
    let Some(fit) = fit else { return report };
    let unread =
        format!("{} of {}, or {}", size(fit.unread_bytes), size(fit.bytes), percent(fit.unread_bytes, fit.bytes));
    let lacking = fit.lacking.chunk_by(share_a_line).map(lacking_line);
    with_counts(report, &fit.counts)
        .list(&format!("read by {}, but missing from the archive", fit.style), lacking)
        .text([format!("data that no style layer reads: {unread}, uncompressed")])
        .table(
            ["layer", "unread key", "zooms", "bytes", "share"],
            fit.unread.iter().map(|it| unread_row(it, fit.bytes)),
        )
}
