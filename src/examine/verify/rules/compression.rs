//! `compression`: a tile that does not decompress as declared, is compressed twice, or has bytes after its stream.
//!
//! Why it matters: the tile is blank.
//!
//! The decoder finds and reports these faults, so this check has no steps of its own.

use super::prelude::*;

#[derive(Default)]
pub(crate) struct Compression;

impl RuleCheck for Compression {
    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.tiles > 0
    }
}
