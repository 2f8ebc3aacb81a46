//! What the reader of an archive and the source of its bytes agree on.

/// Clients of PMTiles fetch this many bytes first, and expect the root directory among them.
pub(crate) const FIRST_FETCH: u64 = 16_384;

/// Which part of an archive a read is for. Each is read in its own order, so a remote file caches them apart.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// The header, the directories and the metadata.
    Structure,
    Tiles,
}
