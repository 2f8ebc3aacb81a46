//! `render`, `pin` and `render-manifest`: pictures of tiles.

mod map_pictures;
mod pictures;
