//! Tools that work on the tiles of an archive and need no baseline.
//!
//! - `render` draws a tile as an SVG `Picture`.
//! - `schema` describes the layers, keys and values that an archive may have.
//! - `regress` compares two archives feature by feature, with a `TileDiff` for each tile that differs.
//! - `verify` runs rules that find defects in a single archive.
//! - `inspect` describes an archive, a tile or a feature.
//! - `mutate` copies an archive and plants a defect in the copy, which shows whether a gate can catch it.
//!
//! Each tool reads tiles from an `Archive` and returns a typed result. The `gate` folder combines some of those results
//! with a baseline, and the `ui` folder shows them.

pub(crate) mod inspect;
pub(crate) mod mutate;
pub(crate) mod regress;
pub(crate) mod render;
pub(crate) mod schema;
pub(crate) mod verify;
