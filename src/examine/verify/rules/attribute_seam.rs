//! `attribute-seam`: a line or polygon with the same id, but different attributes, on the two sides of an edge.
//!
//! Why it matters: its colour or its label changes along a straight line.
//!
//! Different features may have the same id. So two pieces count as one feature only if they also cross the edge at the
//! same places, within 2 pixels. Features may also overlap, so a piece is not reported if any piece that meets it has
//! the same attributes.
//!
//! Three things may differ: a point's attributes, because producers rank and cluster points in each tile separately; a
//! number that may measure one piece, such as an area or a length; and whether a piece has names at all.

use super::prelude::*;
use crate::examine::verify::crossings::STEPS;
use crate::examine::verify::geometry::TILE_PIXELS;
use crate::examine::verify::identity::{CutFeature, is_of_whole_feature};
use crate::snapshot::census::is_name_key;

/// Each tile simplifies a feature separately, so two pieces of it may be this many steps apart at the edge.
const REACH: u16 = (2.0 / TILE_PIXELS * STEPS as f64) as u16;
/// This bounds the time where very many features cross an edge at one place.
const MAX_PIECES_COMPARED: usize = 256;
/// Describing a seam means reading two tiles again. So seams beyond this number get a message that names no key.
const MAX_SEAMS_DESCRIBED: usize = 2000;

/// The features of one layer that disagree across some edges.
struct AttributeMismatch {
    tiles: TileSet,
    /// The number of features that disagree.
    features: u64,
    /// The piece of the first such feature on this side of the edge.
    own: CutFeature,
    /// The piece of that feature on the other side.
    facing: CutFeature,
}

#[derive(Default)]
pub(crate) struct AttributeSeam {
    /// The seams that `finish` will describe in full. Those beyond `MAX_SEAMS_DESCRIBED` are reported at once.
    seams: Vec<AttributeMismatch>,
    has_compared: bool,
}

/// Returns the pieces in the layer of `piece` that cross one `side` of a tile at the same places as `piece`.
fn pieces_at<'a>(tile: &'a Footprint, side: Side, piece: &CutFeature) -> impl Iterator<Item = &'a CutFeature> + Clone {
    let CutFeature { layer, span: [first, last], .. } = *piece;
    let start = tile.cut_features.partition_point(|cut| cut.order() < (side as u8, layer, first.saturating_sub(REACH)));
    let near = tile.cut_features[start..].iter().take(MAX_PIECES_COMPARED);
    near.take_while(move |cut| cut.order() <= (side as u8, layer, first + REACH))
        .filter(move |cut| cut.span[1].abs_diff(last) <= REACH)
}

/// Returns the piece beyond the edge that is the same feature as `piece`, if its attributes are different.
fn contradiction(piece: &CutFeature, own: &Footprint, beyond: &Footprint) -> Option<CutFeature> {
    let mut facing = pieces_at(beyond, piece.side.opposite(), piece);
    if facing.clone().any(|other| other.attributes.agree_with(piece.attributes)) {
        return None;
    }
    let other = facing.find(|other| other.id == piece.id)?;
    // The same test from the other side: the other piece may belong to a feature that overlaps `piece` in this tile.
    let has_counterpart = pieces_at(own, piece.side, other).any(|each| each.attributes.agree_with(other.attributes));
    (!has_counterpart).then_some(*other)
}

impl AttributeMismatch {
    fn plain_finding(&self) -> VerifyFinding {
        let detail = format!("id {} has different attributes in the tile to the {}", self.own.id, self.own.side);
        VerifyFinding {
            count: self.features,
            feature: Some(self.own.feature),
            ..VerifyFinding::new(Rule::AttributeSeam, detail)
        }
    }

    /// Returns a finding that names the first key that differs, or `None` if a tile cannot be read again.
    fn described_finding(&self, verification: &Verification<'_>) -> Option<VerifyFinding> {
        let CutFeature { layer, side, id, .. } = self.own;
        let tile = self.tiles.iter().next()?;
        let other_tile = neighbour(tile, side)?;
        let here = verification.attributes_of(tile, layer, self.own.feature)?;
        let there = verification.attributes_of(other_tile, layer, self.facing.feature)?;
        let mut compared = here.iter().chain(&there).filter(|(key, value)| is_of_whole_feature(key.as_bytes(), value));
        let has_names = self.own.attributes.names != 0 && self.facing.attributes.names != 0;
        let differs = |key: &String| here.get(key) != there.get(key) && (has_names || !is_name_key(key.as_bytes()));
        let (key, _) = compared.find(|(key, _)| differs(key))?;
        let [here, there] = [&here, &there].map(|attributes| format_attribute(key, attributes.get(key)));
        let detail = format!("id {id} has {here} here, and {there} in tile {other_tile} to the {side}");
        Some(VerifyFinding { key: Some(key.clone()), detail: detail.into(), ..self.plain_finding() })
    }
}

impl RuleCheck for AttributeSeam {
    #[inline(always)]
    fn edges(&mut self, own: &BlobTiles, beyond: Option<&BlobTiles>, edges: &Edges, totals: &mut FindingTotals<'_>) {
        let Some(beyond) = beyond else { return };
        if !own.is_judged || own.footprint.cut_features.is_empty() {
            return;
        }
        // Each edge counts once. It counts in the tile to its west or north, unless that tile is not judged.
        if beyond.is_judged && !edges.side.is_far() {
            return;
        }
        let mut seams: Vec<AttributeMismatch> = Vec::new();
        for piece in own.footprint.cut_features.iter().filter(|piece| piece.side == edges.side) {
            self.has_compared = true;
            let Some(facing) = contradiction(piece, &own.footprint, &beyond.footprint) else { continue };
            match seams.last_mut() {
                Some(seam) if seam.own.layer == piece.layer => seam.features += 1,
                _ => seams.push(AttributeMismatch { tiles: edges.tiles(), features: 1, own: *piece, facing }),
            }
        }
        if self.seams.len() < MAX_SEAMS_DESCRIBED {
            self.seams.extend(seams);
            return;
        }
        for seam in seams {
            totals.add(Some(&seam.tiles), Some(seam.own.layer), &seam.plain_finding());
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        for seam in &self.seams {
            let finding = seam.described_finding(verification).unwrap_or_else(|| seam.plain_finding());
            totals.add(Some(&seam.tiles), Some(seam.own.layer), &finding);
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        self.has_compared
    }
}
