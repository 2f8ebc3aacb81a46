//! `inspect` describes an archive, a tile or a feature. It gives no verdict.
//!
//! - [`archive`] returns the [`ArchiveFacts`]: the container, the metadata, and the tiles of each zoom.
//! - [`sizes`] finds the sizes of the tiles, and the largest ones.
//! - [`OpenTile`] decodes one tile. It gives [`TileSummary`] about the tile's layers and keys, or the [`FeatureFacts`]
//!   of one feature. It measures geometry in the same way as the rules of `verify`, so that a user can examine a
//!   finding.
//! - [`style_fit`] compares a map style with the archive's census. Its [`StyleFit`] says what the style draws, what the
//!   style reads but the archive lacks, and which bytes the style never reads.
//! - `rings` lists the rings of the polygons in a tile.
//!
//! The facts are plain data, which `ui::report` shows as text or JSON.

mod archive;
mod drawn;
mod feature;
mod looks;
pub(crate) mod rings;
mod sizes;
mod style_fit;
mod tile;

pub(crate) use archive::{ArchiveFacts, ZoomSummary, archive};
pub(crate) use drawn::{DrawnCount, DrawnCounts, UndrawnCount};
pub(crate) use feature::{FeatureFacts, PartFacts};
pub(crate) use looks::FeatureLooks;
pub(crate) use sizes::{ArchiveSizes, TileSizes, sizes};
pub(crate) use style_fit::{StyleFit, UnmetNeed, Unread, style_fit};
pub(crate) use tile::{KeySummary, LayerSummary, OpenTile, SpelledValue, TileSummary};
