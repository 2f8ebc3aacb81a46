//! `compression`: a tile that does not decompress as declared, is compressed twice, or has bytes after its stream.
//!
//! Why it matters: the tile is blank.
//!
//! The decoder meets these, and reports them.

use super::prelude::*;

#[derive(Default)]
pub(super) struct Compression;

impl RuleCheck for Compression {
    fn has_run(&self, _: &Verification<'_>, contents: &Contents) -> bool {
        contents.tiles > 0
    }
}
