//! Computes statistics of a key's numeric values. They come from a histogram over the bits of the numbers, so the
//! results of several threads can be merged without rounding errors.

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The number of low bits of a double that vary within one bin. The numbers in a bin share their sign, their exponent
/// and the next six bits, so they differ by at most one part in 64.
const BITS_WITHIN_BIN: u32 = 46;
/// The percentages of [`Numbers::quantiles`].
pub(crate) const QUANTILES: [u8; 5] = [10, 25, 50, 75, 90];

/// The statistics of a key's finite numbers. An integer above 2^53 counts as the nearest double.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Numbers {
    pub count: u64,
    pub least: f64,
    pub greatest: f64,
    pub mean: f64,
    /// The approximate quantiles. Each is the mean of the bin that contains the exact quantile.
    pub quantiles: [f64; QUANTILES.len()],
    pub fullest_bin: NumberRange,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct NumberRange {
    pub count: u64,
    pub least: f64,
    pub greatest: f64,
}

#[derive(Clone, Copy, Debug)]
struct Bin {
    count: u64,
    /// The sum of the low [`BITS_WITHIN_BIN`] bits of the numbers. It is an integer, so it does not depend on the order
    /// of the additions.
    sum: u128,
    min_bits: u64,
    max_bits: u64,
}

impl Bin {
    const EMPTY: Self = Self { count: 0, sum: 0, min_bits: u64::MAX, max_bits: 0 };

    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.sum = self.sum.saturating_add(other.sum);
        self.min_bits = self.min_bits.min(other.min_bits);
        self.max_bits = self.max_bits.max(other.max_bits);
    }

    fn range(&self) -> NumberRange {
        // For negative numbers, larger bits mean a smaller number.
        let [a, b] = [self.min_bits, self.max_bits].map(f64::from_bits);
        NumberRange { count: self.count, least: a.min(b), greatest: a.max(b) }
    }

    fn mean(&self) -> f64 {
        let start = self.min_bits >> BITS_WITHIN_BIN << BITS_WITHIN_BIN;
        let bits = start.saturating_add((self.sum / u128::from(self.count)) as u64);
        f64::from_bits(bits.clamp(self.min_bits, self.max_bits))
    }
}

/// Returns the mean of the bin in which the running count reaches `percent` of `count`. The bins must be sorted.
fn quantile(bins: &[Bin], count: u64, percent: u8) -> f64 {
    let mut left = (u128::from(count) * u128::from(percent)).div_ceil(100) as u64;
    for bin in bins {
        left = left.saturating_sub(bin.count);
        if left == 0 {
            return bin.mean();
        }
    }
    0.0
}

/// The bins that are in use, by the high bits that their numbers share.
#[derive(Clone, Debug, Default)]
pub(super) struct Histogram(FxHashMap<u32, Bin>);

impl Histogram {
    #[inline]
    pub fn add(&mut self, number: f64, count: u64) {
        if number.is_finite() && count > 0 {
            // Adding zero turns -0 into 0.
            let bits = (number + 0.0).to_bits();
            let sum = u128::from(bits % (1 << BITS_WITHIN_BIN)) * u128::from(count);
            let bin = self.0.entry((bits >> BITS_WITHIN_BIN) as u32).or_insert(Bin::EMPTY);
            bin.add(Bin { count, sum, min_bits: bits, max_bits: bits });
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (index, bin) in other.0 {
            self.0.entry(index).or_insert(Bin::EMPTY).add(bin);
        }
    }

    /// Returns the statistics, or `None` if the histogram is empty.
    pub fn into_numbers(self) -> Option<Numbers> {
        let bins = self.0.into_values().sorted_by(|a, b| a.mean().total_cmp(&b.mean())).collect_vec();
        let count = bins.iter().fold(0, |sum: u64, bin| sum.saturating_add(bin.count));
        let least = bins.first()?.range().least;
        let greatest = bins.last()?.range().greatest;
        let mean: f64 = bins.iter().map(|bin| bin.mean() * (bin.count as f64 / count as f64)).sum();
        Some(Numbers {
            count,
            least,
            greatest,
            mean: mean.clamp(least, greatest),
            quantiles: QUANTILES.map(|percent| quantile(&bins, count, percent)),
            fullest_bin: bins.iter().max_by_key(|bin| bin.count)?.range(),
        })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::{Histogram, QUANTILES};

    fn histogram<'a>(numbers: impl Iterator<Item = &'a f64>) -> Histogram {
        let mut histogram = Histogram::default();
        numbers.for_each(|number| histogram.add(*number, 1));
        histogram
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn figures_are_true_and_the_same_in_any_order(numbers in vec(-1e6..1e9, 1..200), cut in 0..200_usize) {
            let figures = histogram(numbers.iter()).into_numbers().unwrap();
            let mut merged = histogram(numbers.iter().skip(cut).rev());
            merged.merge(histogram(numbers.iter().take(cut)));
            prop_assert_eq!(merged.into_numbers(), Some(figures));

            let sorted = numbers.iter().copied().sorted_by(f64::total_cmp).collect_vec();
            prop_assert_eq!([figures.least, figures.greatest], [sorted[0], sorted[sorted.len() - 1]]);
            prop_assert!((figures.mean - sorted.iter().sum::<f64>() / sorted.len() as f64).abs() < 1e-3);
            for (percent, quantile) in QUANTILES.into_iter().zip(figures.quantiles) {
                let exact = sorted[(sorted.len() * usize::from(percent)).div_ceil(100) - 1];
                prop_assert!((quantile - exact).abs() <= exact.abs() / 64.0);
            }
        }
    }
}
