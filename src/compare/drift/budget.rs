//! Defines a `Budget`, which says how much may change between two builds.

use super::Measure;
use crate::base::support::sides::Sides;

/// The smallest change of each measure that can be a finding. The units are features, tile widths and tile areas.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Minimums {
    pub features: f64,
    pub length: f64,
    pub area: f64,
}

impl Minimums {
    /// Whether a figure, in the census's units, is at least the minimum of its measure. Zero never is.
    pub(super) fn reached_by(&self, measure: Measure, figure: u64) -> bool {
        let minimum = match measure {
            Measure::Features | Measure::Tiles => self.features,
            Measure::Length => self.length,
            Measure::Area => self.area,
        };
        figure > 0 && measure.in_tile_units(figure) >= minimum
    }
}

/// The limits for one layer. A change is a finding if it is over its percentage and also reaches its minimum.
///
/// A field without a comment is the setting of the same name in `drift.toml`. See `docs/reference/drift.md`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub(super) down_percent: f64,
    pub(super) up_percent: f64,
    /// How much of its share a key or a value may lose.
    pub(super) share_percent: f64,
    /// The minimums for a sharp loss. See [`SHARP_PERCENT`].
    pub minimums: Minimums,
    /// The higher minimums for a gain or a mild loss, which ordinary edits of the data also cause.
    pub(super) mild_minimums: Minimums,
    /// The minimum number of features for a key that is gone. No setting can raise it above the default.
    pub(super) min_lost_key: f64,
    /// The minimum for a regional gain of area that is not water, in tiles.
    pub min_land_gain: f64,
    /// Whether `up_percent` also applies to the gains that mappers make. It does if the user has set it.
    pub(super) checks_every_gain: bool,
    pub(super) min_tiles: f64,
    pub(super) names_percent: f64,
    pub(super) number_factor: f64,
    pub(super) range_factor: f64,
    pub(super) min_spikes: f64,
    pub(super) label_zoom: f64,
    pub(super) label_km: f64,
    pub(super) label_percent: f64,
    /// The percentage of a layer's sampled features that may change their shape, or swap their values.
    pub(super) sample_percent: f64,
    pub(super) shift_metres: f64,
}

/// A loss of at least this percentage is *sharp*.
const SHARP_PERCENT: f64 = 50.0;

impl Budget {
    pub const DEFAULT: Self = Self {
        down_percent: 10.0,
        up_percent: 50.0,
        share_percent: 25.0,
        minimums: Minimums { features: 20.0, length: 1.0, area: 0.25 },
        mild_minimums: Minimums { features: 200.0, length: 3.0, area: 1.0 },
        min_lost_key: 20.0,
        min_land_gain: 3.0,
        checks_every_gain: false,
        min_tiles: 20.0,
        names_percent: 10.0,
        number_factor: 1.25,
        range_factor: 3.0,
        min_spikes: 10.0,
        label_zoom: 8.0,
        label_km: 2.0,
        label_percent: 2.0,
        sample_percent: 50.0,
        shift_metres: 5.0,
    };

    /// Returns the budget for the keys and values of a zoom that has only some of the features. Chance decides which
    /// those are, so a key or a value must lose half its share, and the higher `mild_minimums` apply.
    pub(super) fn when_thinned(self) -> Self {
        Self { minimums: self.mild_minimums, share_percent: self.share_percent.max(SHARP_PERCENT), ..self }
    }

    /// Whether too many sampled features changed. `sampled.old` counts them all, and `sampled.new` the unchanged ones.
    pub(super) fn is_over_in_sample(&self, sampled: Sides<u64>) -> bool {
        100.0 * (sampled.old - sampled.new) as f64 > self.sample_percent * sampled.old as f64
    }

    /// The area, in tiles, at which a gain becomes too large for one update. It is a tenth of the zoom's `tiles`, or
    /// about the size of a province if that is less.
    pub fn vast_area(tiles: u64) -> f64 {
        (tiles as f64 / 10.0).min(500.0)
    }

    /// Whether there are enough features for a finding. Zero is never enough, even if the minimum is zero.
    pub(super) fn is_enough(&self, features: u64) -> bool {
        self.minimums.reached_by(Measure::Features, features)
    }

    /// Whether a key that is gone was on enough features for a finding.
    pub(super) fn is_enough_for_lost_key(&self, features: u64) -> bool {
        features > 0 && features as f64 >= self.min_lost_key
    }

    /// Returns how much more a `part` fell than it would have if it had shrunk in proportion to its `whole`.
    pub(super) fn shortfall(part: Sides<u64>, whole: Sides<u64>) -> u64 {
        let due = u128::from(part.old) * u128::from(whole.new.min(whole.old)) / u128::from(whole.old.max(1));
        (due as u64).saturating_sub(part.new)
    }

    /// Whether a `part` lost more than `share_percent` of its share of the `whole`, and enough features for a finding.
    pub(super) fn loses_share(&self, part: Sides<u64>, whole: Sides<u64>) -> bool {
        let shortfall = Self::shortfall(part, whole);
        self.is_enough(shortfall) && 100.0 * shortfall as f64 > self.share_percent * (shortfall + part.new) as f64
    }

    /// Whether a value lost too much of its share of the key. Mappers retag a few roads at a time, so the loss must
    /// also be a twentieth of the key, or reach the higher minimum.
    pub(super) fn value_loses_share(&self, value: Sides<u64>, key: Sides<u64>) -> bool {
        let shortfall = Self::shortfall(value, key);
        let is_large = shortfall >= key.old / 20 || self.mild_minimums.reached_by(Measure::Features, shortfall);
        is_large && self.loses_share(value, key)
    }

    /// Whether a fall is over `down_percent`, or a rise is over `up_percent`. The minimums are not tested.
    pub(super) fn is_over_percent(&self, figures: Sides<u64>) -> bool {
        let percent = if figures.new < figures.old { self.down_percent } else { self.up_percent };
        percent.is_finite() && 100.0 * figures.new.abs_diff(figures.old) as f64 > percent * figures.old as f64
    }

    /// Whether a figure fell by [`SHARP_PERCENT`] or more.
    pub(super) fn is_sharp_loss(figures: Sides<u64>) -> bool {
        100.0 * figures.old.saturating_sub(figures.new) as f64 >= SHARP_PERCENT * figures.old.max(1) as f64
    }

    /// Whether a change is over its percentage and also reaches its minimum.
    pub(super) fn is_exceeded(&self, measure: Measure, figures: Sides<u64>) -> bool {
        let minimums = if Self::is_sharp_loss(figures) { self.minimums } else { self.mild_minimums };
        self.is_over_percent(figures) && minimums.reached_by(measure, figures.new.abs_diff(figures.old))
    }
}
