//! The seed of the property tests.

use proptest::test_runner::{Config, RngSeed};

/// Returns the configuration of a property test. The test runs the same cases every time, unless the variable
/// `TILEGATE_TEST_SEED` gives another seed, as `.ci/random-seeds` does.
pub fn seeded(cases: u32) -> Config {
    let seed: u64 = match std::env::var("TILEGATE_TEST_SEED") {
        Ok(text) => text.parse().expect("TILEGATE_TEST_SEED must be a whole number"),
        Err(_) => 1,
    };
    Config { cases, rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() }
}
