//! `inspect`: the facts of an archive, a tile or a feature, as the rules of `verify` see them.

mod archive;
mod drawn;
mod feature;
mod looks;
pub(crate) mod rings;
mod sizes;
mod style_fit;
mod tile;
mod usage;

pub(crate) use archive::{ArchiveFacts, ZoomFacts, archive};
pub(crate) use drawn::{DrawnCount, DrawnCounts, UndrawnCount};
pub(crate) use feature::{FeatureFacts, PartFacts};
pub(crate) use looks::FeatureLooks;
pub(crate) use sizes::{ArchiveSizes, TileSizes, sizes};
pub(crate) use style_fit::{Lacking, StyleFit, Unread, style_fit};
pub(crate) use tile::{KeyFacts, LayerFacts, OpenTile, SpelledValue, TileFacts};
