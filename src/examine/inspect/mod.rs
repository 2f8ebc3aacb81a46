//! `inspect` describes an archive, a tile or a feature. It gives no verdict.
//!
//! - [`archive`] returns the [`ArchiveFacts`]: the tiles and layers of each zoom, and the largest tiles.
//! - [`sizes`] measures the stored tiles of each zoom, and how many bytes each layer and key takes.
//! - [`OpenTile`] decodes one tile. It gives a [`TileSummary`] of the tile's layers and keys, or the [`FeatureFacts`]
//!   of one feature. It measures geometry in the same way as the rules of `verify`, so that a user can examine a
//!   finding.
//! - [`style_fit`] compares a map style with the archive's census. Its [`StyleFit`] says what the style draws, what the
//!   style reads but the archive lacks, and which bytes the style never reads.
//! - `rings` lists how the rings of every polygon in the archive are grouped.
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
