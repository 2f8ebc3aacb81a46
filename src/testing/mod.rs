//! Helpers that the unit tests share.

pub mod pairs;
pub mod slow;
#[path = "../../tests/cli/kit/tiles.rs"]
pub mod tiles;

/// Returns a configuration with a fixed seed, so that a property test runs the same cases every time.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
