//! What every other module stands on: errors, files, git, threads and safe text.

pub(crate) mod disk;
pub(crate) mod error;
pub(crate) mod git;
pub(crate) mod interrupt;
pub(crate) mod stats;
pub(crate) mod text;
pub(crate) mod typed;
pub(crate) mod varint;
pub(crate) mod work;

/// Property tests run the same cases every time.
#[cfg(test)]
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
