//! The factor by which the numbers of a key were scaled.

use itertools::Itertools;

use crate::base::support::sides::Sides;

/// Fewer pairs than this fit some factor by chance.
const MIN_PAIRS: usize = 3;
const MAX_SIGNIFICANT_DIGITS: usize = 4;
const TOLERANCE: f64 = 0.0005;

/// What every sampled number was multiplied by, or divided by, as it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Factor {
    pub divides: bool,
    bits: u64,
}

impl Factor {
    pub fn written(self) -> f64 {
        f64::from_bits(self.bits)
    }

    pub fn ratio(self) -> f64 {
        if self.divides { self.written().recip() } else { self.written() }
    }
}

/// The roundest factor that takes every old number to its new one, up to the new ones' own rounding.
pub(super) fn factor_of(pairs: &[Sides<f64>]) -> Option<Factor> {
    if pairs.iter().filter(|pair| !pair.are_equal()).map(|pair| pair.old.to_bits()).unique().count() < MIN_PAIRS {
        return None;
    }
    let is_step = |step: &f64| pairs.iter().all(|pair| (pair.new / step - (pair.new / step).round()).abs() < 1e-3);
    let step = [1.0, 0.1, 0.01].into_iter().find(is_step).unwrap_or(0.0);
    let ratio = pairs.iter().map(|pair| pair.new * pair.old.signum()).sum::<f64>()
        / pairs.iter().map(|pair| pair.old.abs()).sum::<f64>();
    let divides = ratio.abs() <= 0.5;
    let written = if divides { ratio.recip() } else { ratio };
    let rounded =
        |digits: usize| format!("{written:.digits$e}").parse::<f64>().ok().filter(|number| number.is_normal());
    let fits = |factor: &Factor| {
        let slack =
            |pair: &Sides<f64>| if factor.written() == 1.0 { step } else { step.max(TOLERANCE * pair.new.abs()) };
        pairs.iter().all(|pair| {
            pair.are_equal() && pair.old == 0.0 || (pair.new - pair.old * factor.ratio()).abs() < slack(pair)
        })
    };
    (0..MAX_SIGNIFICANT_DIGITS)
        .filter_map(rounded)
        .map(|written| Factor { divides, bits: written.to_bits() })
        .find(fits)
}
