//! The style layers that have drawn nothing so far.
//!
//! Nearly all draw something in the first tile of their zooms, and the threads then evaluate them no more. The result
//! does not depend on when a thread learns of that: a style layer that never draws is evaluated everywhere.

use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;

use crate::snapshot::map_style::MapStyle;

pub(super) struct StyleWatch<'a> {
    pub style: &'a MapStyle,
    /// The deepest tiles that the style asks for.
    pub deepest: u8,
    /// For each of the style's painters.
    has_drawn: Vec<AtomicBool>,
}

/// The style layers of one layer of the tiles.
#[derive(Clone, Copy)]
pub(super) struct WatchedLayer<'a> {
    pub watch: &'a StyleWatch<'a>,
    /// Indices into the style's painters.
    pub painters: &'a [usize],
}

impl<'a> StyleWatch<'a> {
    /// `deepest` is the archive's deepest zoom.
    pub fn new(style: &'a MapStyle, deepest: u8) -> Self {
        let has_drawn = style.painters.iter().map(|_| AtomicBool::new(false)).collect();
        Self { style, deepest: style.deepest_zoom(deepest), has_drawn }
    }

    pub fn painters_of(&self, source_layer: &str) -> Vec<usize> {
        self.style.painters.iter().positions(|painter| painter.source_layer == source_layer).collect()
    }

    pub fn has_drawn(&self, painter: usize) -> bool {
        self.has_drawn[painter].load(Ordering::Relaxed)
    }

    pub fn note_drawn(&self, painter: usize) {
        self.has_drawn[painter].store(true, Ordering::Relaxed);
    }
}
