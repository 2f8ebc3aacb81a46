//! Counts per addressed tile, and their percentiles.

use std::collections::BTreeMap;

/// Counts `each` once per tile. A run can be billions long, so sums stop at the greatest number and never wrap.
#[inline(always)]
pub(crate) fn add(sum: &mut u64, each: u64, tiles: u64) {
    *sum = sum.saturating_add(each.saturating_mul(tiles));
}

/// The least value that `percent` of the counts do not exceed; `None` if nothing was counted.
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
