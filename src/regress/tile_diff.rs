//! The differences between two canonical tiles, feature by feature.

use itertools::{EitherOrBoth, Itertools};

use super::edit::{FeatureChange, Movement};
use super::pairing::Pairing;
use super::{Counts, course, displacement};
use crate::canon::{Feature, Layer, Policy, Tile};

pub(super) struct LayerDiff<'t> {
    pub name: &'t [u8],
    pub sides: [Option<&'t Layer<'t>>; 2],
    pub counts: Counts,
    /// What differs in the layer itself.
    pub remark: Option<String>,
    pub unchanged: Vec<&'t Feature<'t>>,
    pub edits: Vec<FeatureChange<'t>>,
}

impl<'t> LayerDiff<'t> {
    /// All features of both sides, unpaired. They are drawn, but counted only as their layer.
    fn unpaired(sides: [Option<&'t Layer<'t>>; 2], counts: Counts, remark: String) -> Self {
        let [old, new] = sides.map(|side| side.into_iter().flat_map(|layer| &layer.features));
        let edits = old
            .map(|old| FeatureChange { old: Some(old), new: None, movement: None })
            .chain(new.map(|new| FeatureChange { old: None, new: Some(new), movement: None }));
        let name = &sides[0].or(sides[1]).expect("a layer is on one side at least").name;
        Self { name, sides, counts, remark: Some(remark), unchanged: Vec::new(), edits: edits.collect() }
    }

    fn between(old: &'t Layer<'t>, new: &'t Layer<'t>, tolerance: u64, policy: &Policy) -> Self {
        let sides = [Some(old), Some(new)];
        if old.extent != new.extent {
            return Self::unpaired(
                sides,
                Counts { layers_changed: 1, ..Counts::default() },
                format!("extent: {} -> {}", old.extent, new.extent),
            );
        }
        let pairing = Pairing::of(&old.features, &new.features);
        let reordered = (old.ordered && !pairing.keeps_order()).then(|| "the order of features changed".to_owned());
        let remark =
            (old.version != new.version).then(|| format!("version: {} -> {}", old.version, new.version)).or(reordered);
        let features_removed = pairing.removed.len() as u64;
        let features_added = pairing.added.len() as u64;
        let mut counts =
            Counts { layers_changed: remark.is_some().into(), features_removed, features_added, ..Counts::default() };
        let mut edits = Vec::with_capacity(pairing.changed.len());
        for (a, b) in pairing.changed.iter().map(|&(a, b)| (&old.features[a], &new.features[b])) {
            let movement = ((a.kind, &a.geometry) != (b.kind, &b.geometry)).then(|| {
                let displacement = displacement::between(a, b);
                let tolerated = displacement <= tolerance && course::is_kept(a, b, tolerance, policy.any_ring_start);
                *if tolerated { &mut counts.tolerance_moved } else { &mut counts.structural_moved } += 1;
                Movement { displacement, tolerated }
            });
            counts.attributes_changed += u64::from(a.attributes != b.attributes);
            edits.push(FeatureChange { old: Some(a), new: Some(b), movement });
        }
        edits.extend(pairing.removed.iter().map(|&a| FeatureChange {
            old: Some(&old.features[a]),
            new: None,
            movement: None,
        }));
        edits.extend(pairing.added.iter().map(|&b| FeatureChange {
            old: None,
            new: Some(&new.features[b]),
            movement: None,
        }));
        Self {
            name: &old.name,
            sides,
            counts,
            remark,
            unchanged: pairing.equal.iter().map(|&(a, _)| &old.features[a]).collect(),
            edits,
        }
    }
}

pub(crate) struct TileDiff<'t> {
    /// Old, then new; `None` for an absent tile.
    pub sides: [Option<&'t Tile<'t>>; 2],
    pub(super) layers: Vec<LayerDiff<'t>>,
}

impl<'t> TileDiff<'t> {
    pub fn between(old: Option<&'t Tile<'t>>, new: Option<&'t Tile<'t>>, tolerance: u64, policy: &Policy) -> Self {
        let [before, after] = [old, new].map(|tile| tile.map_or(&[][..], |tile| &tile.layers));
        let [a, b] = [before, after].map(|layers| layers.iter().sorted_by_key(|layer| &layer.name));
        let layer = |pair: EitherOrBoth<&'t Layer<'t>>| match pair {
            EitherOrBoth::Both(old, new) => LayerDiff::between(old, new, tolerance, policy),
            EitherOrBoth::Left(old) => LayerDiff::unpaired(
                [Some(old), None],
                Counts { layers_removed: 1, ..Counts::default() },
                "layer removed".into(),
            ),
            EitherOrBoth::Right(new) => LayerDiff::unpaired(
                [None, Some(new)],
                Counts { layers_added: 1, ..Counts::default() },
                "layer added".into(),
            ),
        };
        let mut layers: Vec<LayerDiff<'t>> = a.merge_join_by(b, |a, b| a.name.cmp(&b.name)).map(layer).collect();
        // Only a tile with a repeated layer name keeps its wire order, so only there can the same names stand differently.
        if layers.iter().all(|layer| layer.sides.iter().all(Option::is_some))
            && let Some((moved, _)) = before.iter().zip(after).find(|(a, b)| a.name != b.name)
            && let Some(layer) = layers.iter_mut().find(|layer| *layer.name == *moved.name)
        {
            layer.counts.layers_changed = 1;
            layer.remark = Some("the order of layers changed".into());
        }
        Self { sides: [old, new], layers }
    }
}
