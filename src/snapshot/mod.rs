//! Takes a snapshot, which is everything that can be computed from one archive and stored in a baseline.
//!
//! - `canon` defines which differences between two tiles matter, and hashes a tile accordingly.
//! - `store` arranges those hashes in one tree for each zoom, made of text objects that are named by their content.
//! - `scan` visits each distinct blob of an archive once, on all threads.
//! - `map_style` parses a MapLibre style and evaluates it on features.
//! - `census` counts layers, keys, values and what the style draws, so that a change can be described later without
//!   the old archive.
//!
//! A `Scan` passes each tile to a `Hasher`. The tile's hash goes to a `DigestBuilder`, which builds the trees. While
//! the hasher works, it tells the census about each feature. One pass over the bytes therefore gives both the trees and
//! the `Census`.

pub(crate) mod canon;
pub(crate) mod census;
pub(crate) mod map_style;
pub(crate) mod scan;
pub(crate) mod store;
