//! Adds up counts for every addressed tile, and computes their percentiles.

use std::collections::BTreeMap;

/// Adds `each` to `sum` once for each tile. A run can have billions of tiles, so the sum saturates and never wraps.
#[inline(always)]
pub(crate) fn add(sum: &mut u64, each: u64, tiles: u64) {
    *sum = sum.saturating_add(each.saturating_mul(tiles));
}

/// Returns the smallest value such that `percent` of the counted items are at or below it, or `None` if the histogram
/// is empty. The histogram maps each value to its count.
pub(crate) fn percentile(histogram: &BTreeMap<u64, u64>, percent: u8) -> Option<u64> {
    let total: u128 = histogram.values().map(|&count| u128::from(count)).sum();
    let wanted = (total * u128::from(percent)).div_ceil(100);
    let mut seen = 0;
    for (&value, &count) in histogram {
        seen += u128::from(count);
        if seen >= wanted {
            return Some(value);
        }
    }
    None
}
