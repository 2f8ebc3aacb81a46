//! `render`, `pin` and `render-manifest`: pictures of tiles.

mod cut_lines;
mod map_pictures;
mod overzoom;
mod pictures;
