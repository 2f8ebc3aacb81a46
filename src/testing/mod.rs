//! Helpers that the unit tests share.

pub mod pairs;
#[path = "../../tests/cli/kit/seed.rs"]
mod seed;
pub mod slow;
#[path = "../../tests/cli/kit/tiles.rs"]
pub mod tiles;

pub use seed::seeded;
