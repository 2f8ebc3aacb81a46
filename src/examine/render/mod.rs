//! Draws canonical tiles as SVG. The same tile and style always give the same bytes, so a baseline can pin a picture.
//!
//! A caller decodes a tile through [`limit`], which refuses a tile that would take too much memory, and then makes a
//! [`Picture`] of it in one of two kinds of style:
//!
//! - A [`Style`] is tilegate's own `style.toml`, which lists layers in paint order. [`Picture::of_layers`] draws every
//!   feature, with its attributes as a title, and paints unlisted layers in magenta. For a picture that is not pinned,
//!   [`palette`] chooses paint for the layers that the built-in style lacks.
//! - [`Picture::of_map`] takes a MapLibre style, and draws only what that style shows, with its labels.
//!
//! Both kinds use `lines` to join lines that have the same paint, so a picture does not show how lines were cut into
//! features. [`overzoom`] makes the tile to draw at a zoom above the archive's maximum zoom.
//!
//! [`svg`] has the pieces that pictures share, such as the outline of a feature. A [`crop::Crop`] cuts a picture down
//! to a part of the tile. [`descendants`] draws the rings of a higher zoom over a tile, to show what simplification
//! lost.
//!
//! Any change to the bytes of a pinned picture must increase [`RENDERER`].

pub(crate) mod crop;
pub(crate) mod descendants;
pub(crate) mod limit;
mod lines;
mod map;
pub(crate) mod overzoom;
pub(crate) mod palette;
mod picture;
mod style;
pub(crate) mod svg;

pub(crate) use picture::{Picture, RENDERER};
pub(crate) use style::Style;
