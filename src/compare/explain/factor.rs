//! Finds the factor by which the numbers of a key were scaled, for example by a change of unit.

use itertools::Itertools;

use crate::base::support::sides::Sides;

/// With fewer distinct changed numbers than this, some factor would fit by chance.
const MIN_PAIRS: usize = 3;
/// The maximum number of significant digits in a factor.
const MAX_SIGNIFICANT_DIGITS: usize = 4;
/// The relative error that a scaled number may have.
const TOLERANCE: f64 = 0.0005;

/// The number that every sampled value was multiplied or divided by, in the form that a report shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Factor {
    /// Whether the values were divided by the number. If not, they were multiplied by it.
    pub divides: bool,
    /// The bits of an `f64`, so that the type can derive `Ord`.
    bits: u64,
}

impl Factor {
    /// The number after the `×` or `÷` sign.
    pub fn written(self) -> f64 {
        f64::from_bits(self.bits)
    }

    /// The new value divided by the old value.
    pub fn ratio(self) -> f64 {
        if self.divides { self.written().recip() } else { self.written() }
    }
}

/// Returns the step that all the new numbers seem to be rounded to: 1, 0.1 or 0.01. Returns 0 if there is none.
fn rounding_step(pairs: &[Sides<f64>]) -> f64 {
    let is_step = |step: &f64| pairs.iter().all(|pair| (pair.new / step - (pair.new / step).round()).abs() < 1e-3);
    [1.0, 0.1, 0.01].into_iter().find(is_step).unwrap_or(0.0)
}

/// Whether the factor turns the old number into the new one, which may have been rounded to `step`.
fn fits(factor: Factor, pair: Sides<f64>, step: f64) -> bool {
    // A factor of 1 claims that the numbers were only rounded, so it gets no further tolerance.
    let slack = if factor.written() == 1.0 { step } else { step.max(TOLERANCE * pair.new.abs()) };
    pair.are_equal() && pair.old == 0.0 || (pair.new - pair.old * factor.ratio()).abs() < slack
}

/// Finds the factor with the fewest digits that turns every old number into its new one, allowing for rounding.
pub(super) fn factor_of(pairs: &[Sides<f64>]) -> Option<Factor> {
    if pairs.iter().filter(|pair| !pair.are_equal()).map(|pair| pair.old.to_bits()).unique().count() < MIN_PAIRS {
        return None;
    }
    let step = rounding_step(pairs);
    // This is the average ratio, in which large numbers count most, because rounding affects them least.
    let ratio = pairs.iter().map(|pair| pair.new * pair.old.signum()).sum::<f64>()
        / pairs.iter().map(|pair| pair.old.abs()).sum::<f64>();
    let divides = ratio.abs() <= 0.5;
    let written = if divides { ratio.recip() } else { ratio };
    for digits in 0..MAX_SIGNIFICANT_DIGITS {
        let Ok(rounded) = format!("{written:.digits$e}").parse::<f64>() else { continue };
        let factor = Factor { divides, bits: rounded.to_bits() };
        if rounded.is_normal() && pairs.iter().all(|pair| fits(factor, *pair, step)) {
            return Some(factor);
        }
    }
    None
}
