//! Describes how the sizes of zooms, layers and keys changed, in text and in JSON.

use itertools::Itertools;
use serde::Serialize;

use super::Report;
use super::json::{AtZoom, by_zoom};
use crate::base::support::sides::Sides;
use crate::base::support::text::{lossy, size};
use crate::compare::explain::shown_name;
use crate::gate::{Growth, percent_gained};
use crate::snapshot::census::LayerOrKey;

const MAX_LAYERS_NAMED: usize = 3;
const MAX_KEYS_NAMED: usize = 3;
/// A layer or a key is named only if its change is at least the largest change divided by this number.
const NOISE_RATIO: u64 = 10;

/// Returns `layer` for a layer, and `layer.key` for a key.
pub(super) fn part_name(part: &LayerOrKey) -> String {
    [&part.layer].into_iter().chain(&part.key).map(|name| shown_name(name)).join(".")
}

/// The figures of a layer or of one of its keys.
#[derive(Serialize)]
pub(super) struct PartJson<T> {
    layer: String,
    key: Option<String>,
    #[serde(flatten)]
    figures: T,
}

pub(super) fn part_json<T>(part: &LayerOrKey, figures: T) -> PartJson<T> {
    PartJson { layer: lossy(&part.layer), key: part.key.as_deref().map(lossy), figures }
}

/// Formats a change in size with its sign, such as `+41 kB`.
pub(super) fn signed_size(bytes: Sides<u64>) -> String {
    format!("{}{}", if bytes.new < bytes.old { '-' } else { '+' }, size(bytes.old.abs_diff(bytes.new)))
}

fn signed_percent(bytes: Sides<u64>) -> String {
    match percent_gained(bytes) {
        _ if bytes.old == 0 => "new".to_owned(),
        percent if percent.abs() < 0.05 => "about the same".to_owned(),
        percent if percent.abs() < 10.0 => format!("{percent:+.1}%"),
        percent => format!("{percent:+.0}%"),
    }
}

/// Returns a line such as `sizes: total +11% (+41 kB stored); uncompressed: poi +7 kB, poi.name:de +6 kB`. Returns
/// `None` if no size changed.
pub(super) fn growth_line(growth: &Growth) -> Option<String> {
    let total = growth.stored_total();
    // The parts are sorted by the size of their change, with the largest first.
    let largest = growth.parts.first().map_or(0, |(_, bytes)| bytes.old.abs_diff(bytes.new));
    let notable = growth.parts.iter().take_while(|(_, bytes)| bytes.old.abs_diff(bytes.new) >= largest / NOISE_RATIO);
    let layers = notable.clone().filter(|(part, _)| part.key.is_none()).take(MAX_LAYERS_NAMED);
    let keys = notable.filter(|(part, _)| part.key.is_some()).take(MAX_KEYS_NAMED);
    let parts =
        layers.chain(keys).map(|(part, bytes)| format!("{} {}", part_name(part), signed_size(*bytes))).join(", ");
    let stored = format!("sizes: total {} ({} stored)", signed_percent(total), signed_size(total));
    if !parts.is_empty() {
        Some(format!("{stored}; uncompressed: {parts}"))
    } else if total.are_equal() {
        None
    } else {
        Some(stored)
    }
}

#[derive(Default, Serialize)]
pub(super) struct GrowthJson {
    sizes: Vec<AtZoom<Sides<u64>>>,
    layer_sizes: Vec<PartJson<Sides<u64>>>,
    overgrown: Vec<AtZoom<Sides<u64>>>,
}

pub(super) fn growth_json(growth: Option<&Growth>) -> GrowthJson {
    let Some(growth) = growth else { return GrowthJson::default() };
    let layer_sizes = growth.parts.iter().map(|(part, bytes)| part_json(part, *bytes)).collect();
    GrowthJson { sizes: by_zoom(growth.zooms.clone()), layer_sizes, overgrown: by_zoom(growth.overgrown()) }
}

/// Returns the `--max-growth` flag that would just allow this growth. Returns `None` if no zoom grew too much, or if
/// one of those zooms is new, because no percentage allows growth from 0 bytes.
pub(super) fn allowing_flag(growth: &Growth) -> Option<String> {
    let largest = growth.overgrown().map(|(_, bytes)| percent_gained(bytes)).reduce(f64::max)?;
    largest.is_finite().then(|| format!(" --max-growth {}", largest.ceil()))
}

impl Report {
    /// Adds the zooms that grew by more than the limit, if there is a limit.
    pub(super) fn overgrown_zooms(self, growth: Option<&Growth>) -> Self {
        let Some(growth) = growth else { return self };
        let Some(limit) = growth.limit else { return self };
        let lines = growth
            .overgrown()
            .map(|(z, bytes)| format!("z{z}: {} -> {} ({})", size(bytes.old), size(bytes.new), signed_percent(bytes)));
        self.whole_list(&format!("grew by more than {limit}%"), lines)
    }
}
