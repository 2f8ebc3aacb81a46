//! Records which tiles lie along the four sides of a square of tiles.
//!
//! Much of a large map is one tile over and over, such as open sea. So a [`Perimeter`] names one *background*, and
//! lists only the stretches that differ from it. A square that has only one blob then costs no list at all.

use std::ops::Range;

use super::pyramid::{Quarter, Side};

/// An index into the walk's pool of tiles. It is `None` for absent tiles.
pub(super) type TilesIndex = Option<u32>;

/// Consecutive tiles along one side of a square that have the same footprint.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// `start..end` is a range of rows on a west or east side, and of columns on a north or south side.
    pub start: u32,
    pub end: u32,
    pub tiles: TilesIndex,
}

/// The default perimeter is that of a square whose tiles are all absent.
#[derive(Default)]
pub(super) struct Perimeter {
    /// The tiles at every place along the sides that no stretch covers.
    pub background: TilesIndex,
    /// The sorted stretches that differ from the background, for each side in the order of [`Side::ALL`].
    sides: [Vec<Stretch>; 4],
}

/// Reads one side of a perimeter from its west or north end.
#[derive(Clone, Copy)]
pub(super) struct SideReader<'a> {
    pub background: TilesIndex,
    pub stretches: &'a [Stretch],
}

impl SideReader<'_> {
    /// Returns the longest stretch that starts at `range.start` and stays in `range`. It may be a part of the
    /// background. Each call must start where the previous one did, or further along.
    #[inline(always)]
    pub fn first_stretch(&mut self, range: Range<u32>) -> Stretch {
        while let [first, rest @ ..] = self.stretches
            && first.end <= range.start
        {
            self.stretches = rest;
        }
        let (tiles, end) = match self.stretches.first() {
            Some(next) if next.start <= range.start => (next.tiles, next.end),
            Some(next) => (self.background, next.start),
            None => (self.background, range.end),
        };
        Stretch { start: range.start, end: end.min(range.end), tiles }
    }
}

/// Returns the background that most of the quarters have. Any choice would be correct, but this keeps the lists short.
fn commonest_background(quarters: &[Perimeter; 4]) -> TilesIndex {
    let [a, b, c, d] = quarters.each_ref().map(|quarter| quarter.background);
    if a == b || a == c || a == d {
        a
    } else if b == c || b == d {
        b
    } else {
        c
    }
}

impl Perimeter {
    #[inline(always)]
    pub fn side(&self, side: Side) -> SideReader<'_> {
        SideReader { background: self.background, stretches: &self.sides[side as usize] }
    }

    /// Lists every place where the perimeter refers to the pool.
    pub fn indices_mut(&mut self) -> impl Iterator<Item = &mut u32> {
        let of_stretches = self.sides.iter_mut().flatten().map(|stretch| &mut stretch.tiles);
        std::iter::once(&mut self.background).chain(of_stretches).flatten()
    }

    /// Makes this empty perimeter that of the square which consists of `quarters`, and empties those. `corner` is the
    /// column and row of the square's north-west tile, and `half` is the width of a quarter.
    #[inline]
    pub fn merge(&mut self, quarters: &mut [Perimeter; 4], corner: [u32; 2], half: u32) {
        self.background = commonest_background(quarters);
        // The quarters come in order along each side, so the stretches stay sorted.
        for (quarter, perimeter) in Quarter::ALL.into_iter().zip(quarters) {
            let first_column = corner[0] + quarter.column() * half;
            let first_row = corner[1] + quarter.row() * half;
            let west_or_east = if quarter.column() == 0 { Side::West } else { Side::East };
            let north_or_south = if quarter.row() == 0 { Side::North } else { Side::South };
            self.append(west_or_east, perimeter.side(west_or_east), first_row..first_row + half);
            self.append(north_or_south, perimeter.side(north_or_south), first_column..first_column + half);
            perimeter.background = None;
            perimeter.sides.iter_mut().for_each(Vec::clear);
        }
    }

    /// Adds the `range` that `part` covers to the end of one side.
    #[inline(always)]
    fn append(&mut self, side: Side, mut part: SideReader<'_>, mut range: Range<u32>) {
        if part.background == self.background {
            for &stretch in part.stretches {
                self.push(side, stretch);
            }
            return;
        }
        while !range.is_empty() {
            let stretch = part.first_stretch(range.clone());
            range.start = stretch.end;
            if stretch.tiles != self.background {
                self.push(side, stretch);
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, side: Side, stretch: Stretch) {
        let stretches = &mut self.sides[side as usize];
        match stretches.last_mut() {
            Some(last) if last.tiles == stretch.tiles && last.end == stretch.start => last.end = stretch.end,
            _ => stretches.push(stretch),
        }
    }
}
