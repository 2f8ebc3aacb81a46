//! `compression`: a tile that does not decompress as declared. The decoder meets these, and reports them.

use super::prelude::*;

#[derive(Default)]
pub(super) struct Compression;

impl Check for Compression {
    fn has_run(&self, _: &Subject<'_>, inventory: &Inventory) -> bool {
        inventory.tiles > 0
    }
}
