//! `feature-jump`: a layer in which a third of the points, and at least 4, lie 8 pixels or more from where they are at
//! the next zoom.
//!
//! Why it matters: labels are in the wrong place, and move as the user zooms.
//!
//! A point is recognised by its name, or else by its id and attributes. It is compared only if that identifies one
//! point at each of the two zooms, and at most 256 points of a layer are compared at each zoom.
//!
//! A label may move inside its polygon. So a point is left out if it lies in the box of a polygon with its name or id.
//! A wrong projection or offset moves neighbouring points alike, so a point has jumped only if the nearest compared
//! point moved in the same way. A named point that moved 64 pixels or more has jumped even without that.
//!
//! `finder` lists the known points of each blob, and `sample` follows some of them from one zoom to the next.

mod finder;
mod sample;

use self::finder::PointFinder;
use self::sample::{PointMove, PointSample};
use super::prelude::*;
use crate::snapshot::census::is_name_key;

/// A point that moves less than this has not jumped.
const MIN_PIXELS: f64 = 8.0;
/// A named point that moves this far has jumped, whatever its neighbours did.
const MIN_PIXELS_ALONE: f64 = 64.0;
const MIN_JUMPS: usize = 4;
/// Two moves are alike if they differ by no more than this share of their length.
const MAX_DIFFERENCE: f64 = 1.0 / 3.0;

/// The points of one layer that jump between two zooms.
struct Jumps {
    layer: LayerId,
    jumped: usize,
    compared: usize,
    longest: PointMove,
}

#[derive(Default)]
pub(crate) struct FeatureJump {
    // The steps that see a blob use this field.
    finder: PointFinder,

    // The steps that see the runs use these fields.
    samples: FxHashMap<LayerId, PointSample>,
    found: Vec<Jumps>,
    has_compared: bool,
}

fn distance([x, y]: [f64; 2], [other_x, other_y]: [f64; 2]) -> f64 {
    (x - other_x).hypot(y - other_y)
}

/// Whether the move at `index` is long enough to be a jump, and is either very long or like that of its neighbour.
fn is_jump(index: usize, moves: &[PointMove]) -> bool {
    let own = &moves[index];
    if own.pixels() < MIN_PIXELS {
        return false;
    }
    if own.from.point.is_named && own.pixels() >= MIN_PIXELS_ALONE {
        return true;
    }
    let others = moves[..index].iter().chain(&moves[index + 1..]);
    let gap = |other: &PointMove| distance(other.from.pixel(), own.from.pixel());
    let nearest = others.min_by(|a, b| gap(a).total_cmp(&gap(b)));
    nearest.is_some_and(|other| distance(other.step(), own.step()) <= MAX_DIFFERENCE * own.pixels())
}

impl FeatureJump {
    /// Records the layer as a finding if enough of the `moves` between two zooms are jumps.
    fn judge(&mut self, layer: LayerId, mut moves: Vec<PointMove>, verification: &Verification<'_>) {
        moves.retain(|it| verification.is_judged(it.from.tile) || verification.is_judged(it.to.tile));
        self.has_compared |= moves.len() >= MIN_JUMPS;
        let jumps = (0..moves.len()).filter(|&index| is_jump(index, &moves)).map(|index| moves[index]).collect_vec();
        if let Some(&longest) = jumps.iter().max_by(|a, b| a.pixels().total_cmp(&b.pixels()))
            && jumps.len() >= MIN_JUMPS
            && 3 * jumps.len() >= moves.len()
        {
            self.found.push(Jumps { layer, jumped: jumps.len(), compared: moves.len(), longest });
        }
    }
}

impl Jumps {
    fn report(&self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) {
        let Self { layer, jumped, compared, longest } = *self;
        let shown = if verification.is_judged(longest.from.tile) { longest.from } else { longest.to };
        let attributes = verification.attributes_of(shown.tile, layer, shown.point.feature).unwrap_or_default();
        let subject = match (attributes.iter().find(|(key, _)| is_name_key(key.as_bytes())), shown.point.id) {
            (Some((key, name)), _) if shown.point.is_named => format_attribute(key, Some(name)),
            (_, Some(id)) => format!("id {id}"),
            (_, None) => "this feature".to_owned(),
        };
        let detail = format!(
            "{jumped} of the {compared} points compared jump between zooms {} and {}; {subject} moves {:.0} pixels",
            longest.from.tile.z,
            longest.to.tile.z,
            longest.pixels()
        );
        let finding =
            VerifyFinding { feature: Some(shown.point.feature), ..VerifyFinding::new(Rule::FeatureJump, detail) };
        totals.add_in_tile(shown.tile, layer, &finding);
    }
}

impl RuleCheck for FeatureJump {
    fn layer(&mut self, layer: &LayerView<'_>, _: &mut LayerReport) {
        self.finder.start_layer(layer.layer);
    }

    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
        self.finder.add(shape, report);
    }

    fn end_tile(&mut self, reports: &mut [LayerReport]) {
        self.finder.drop_polygon_labels(reports);
    }

    fn any_run(&mut self, run: &RunView<'_>, _: &mut FindingTotals<'_>) -> Result<()> {
        for (layer, report) in run.blob.by_layer().filter(|(_, report)| !report.points.is_empty()) {
            let sample = self.samples.entry(layer).or_default();
            let moves = (sample.zoom() != run.zoom()).then(|| sample.start_zoom(run.zoom()));
            sample.add(run.entry, &report.points);
            if let Some(moves) = moves {
                self.judge(layer, moves, run.verification);
            }
        }
        Ok(())
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        for (layer, sample) in std::mem::take(&mut self.samples) {
            self.judge(layer, sample.moves(), verification);
        }
        for jumps in &self.found {
            jumps.report(verification, totals);
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        self.has_compared
    }
}
