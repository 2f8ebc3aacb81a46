//! Judges one pair of blobs, cheapest test first: bytes, then hashes, then the features of the layers that differ.

use itertools::Itertools;

use super::hint::Hint;
use super::notes::AttributeChange;
use super::pairs::Pair;
use super::tile_diff::LayerDiff;
use super::{Counts, Regress, TileDiff};
use crate::archive::Reader;
use crate::canon::{Hash, HashedLayer, Hasher, Layer, Tile};
use crate::format::mvt::{self, Fault};
use crate::support::error::Result;
use crate::support::text::lossy;

pub(super) struct LayerVerdict {
    pub name: String,
    pub counts: Counts,
    /// Each displacement, and how many features moved by it.
    pub displacements: Vec<(u64, u64)>,
    /// Each change of an attribute, and how many features had it.
    pub attributes: Vec<(AttributeChange, u64)>,
    pub hint: Option<Hint>,
}

/// The default one says that the two sides are the same.
#[derive(Default)]
pub(super) struct PairResult {
    pub hashes: [Option<Hash>; 2],
    pub counts: Counts,
    /// How many features differ, counting those of whole layers and tiles too.
    pub weight: u64,
    pub layers: Vec<LayerVerdict>,
}

pub(super) struct Judge<'a> {
    regress: &'a Regress<'a>,
    readers: [Reader<'a>; 2],
    hashers: [Hasher<'a>; 2],
}

impl LayerVerdict {
    fn of(diff: &LayerDiff<'_>) -> Self {
        let moves = diff.edits.iter().filter_map(|edit| edit.movement).map(|movement| movement.displacement);
        let changes = diff.edits.iter().flat_map(|edit| edit.attribute_changes()).sorted_unstable().dedup_with_count();
        Self {
            name: lossy(diff.name),
            counts: diff.counts,
            displacements: moves.sorted_unstable().dedup_with_count().map(|(count, by)| (by, count as u64)).collect(),
            attributes: changes
                .map(|(count, (key, old, new))| (AttributeChange::new(key, old, new), count as u64))
                .collect(),
            hint: diff.hint(),
        }
    }
}

impl<'a> Judge<'a> {
    pub fn new(regress: &'a Regress<'a>) -> Self {
        Self {
            regress,
            readers: [regress.old, regress.new].map(Reader::new),
            hashers: [regress.policy; 2].map(Hasher::new),
        }
    }

    pub fn batch(&mut self, pairs: &[&Pair]) -> Result<Vec<PairResult>> {
        for (side, reader) in self.readers.iter_mut().enumerate() {
            reader.expect(pairs.iter().filter_map(|pair| pair.sides[side]).map(|entry| entry.blob));
        }
        pairs.iter().map(|pair| self.pair(pair)).collect()
    }

    fn pair(&mut self, pair: &Pair) -> Result<PairResult> {
        let regress = self.regress;
        let [old_reader, new_reader] = &mut self.readers;
        let archives = [regress.old, regress.new];
        let blobs = [
            pair.sides[0].map(|entry| old_reader.read(&entry)).transpose()?,
            pair.sides[1].map(|entry| new_reader.read(&entry)).transpose()?,
        ];
        if let [Some(old), Some(new)] = &blobs
            && old.bytes == new.bytes
            && regress.old.compression_of(old.bytes) == regress.new.compression_of(new.bytes)
        {
            return Ok(PairResult::default());
        }
        let refusal = |side: usize, cause: String| {
            archives[side].tile_refusal(&pair.sides[side].expect("only a side that exists can fail"), cause)
        };
        let (mut tiles, mut hashes): ([&[u8]; 2], _) = ([&[]; 2], [None; 2]);
        for (side, blob) in blobs.into_iter().enumerate() {
            let present = blob.is_some();
            tiles[side] =
                blob.map_or(Ok(&[][..]), |blob| blob.inflate()).map_err(|fault| refusal(side, fault.to_string()))?;
            hashes[side] =
                Some(self.hashers[side].tile(tiles[side]).map_err(|fault| refusal(side, fault.to_string()))?)
                    .filter(|_| present);
        }
        if hashes[0] == hashes[1] {
            return Ok(PairResult::default());
        }
        let summaries = self.hashers.each_ref().map(Hasher::layers);
        if let Some(side) = hashes.iter().position(Option::is_none).map(|absent| 1 - absent) {
            let aimed: Vec<&HashedLayer> = summaries[side]
                .iter()
                .filter(|layer| regress.filter.takes_layer(&tiles[side][layer.name.clone()]))
                .collect();
            let differs = u64::from(regress.filter.layers.is_empty() || !aimed.is_empty());
            let counts = if side == 0 {
                Counts { tiles_removed: differs, ..Counts::default() }
            } else {
                Counts { tiles_added: differs, ..Counts::default() }
            };
            return Ok(PairResult {
                hashes,
                counts,
                weight: aimed.iter().map(|layer| layer.features).sum(),
                layers: Vec::new(),
            });
        }
        let [old, new] = [0, 1].map(|side| {
            differing_layers(regress, tiles[side], summaries, side).map_err(|fault| refusal(side, fault.to_string()))
        });
        let (old, removed) = old?;
        let (new, added) = new?;
        let diff = TileDiff::between(Some(&old), Some(&new), regress.tolerance, regress.policy);
        let layers: Vec<LayerVerdict> =
            diff.layers.iter().filter(|layer| layer.counts.any()).map(LayerVerdict::of).collect();
        let mut counts = Counts::default();
        layers.iter().for_each(|layer| counts.add(&layer.counts, 1));
        let edits: usize = diff.layers.iter().map(|layer| layer.edits.len()).sum();
        Ok(PairResult { hashes, counts, weight: edits as u64 + removed + added, layers })
    }
}

/// One side's aimed layers, without those that the other side has too. With repeated names order counts, so all stay.
///
/// A layer that the other side lacks is counted whole, so its features are not decoded; their number is returned.
fn differing_layers<'t>(
    regress: &Regress<'_>,
    tile: &'t [u8],
    summaries: [&[HashedLayer]; 2],
    side: usize,
) -> Result<(Tile<'t>, u64), Fault> {
    let names = summaries
        .map(|layers| layers.iter().map(|layer| (layer.name_hash, layer.hash)).sorted_unstable().collect::<Vec<_>>());
    let repeats = names.each_ref().map(|names| names.windows(2).any(|pair| pair[0].0 == pair[1].0));
    let mut layers = Vec::new();
    let mut undecoded = 0;
    for (bytes, summary) in mvt::layers(tile).zip(summaries[side]) {
        let name = &tile[summary.name.clone()];
        match names[1 - side].binary_search_by_key(&summary.name_hash, |(name, _)| *name) {
            _ if !regress.filter.takes_layer(name) => {}
            Ok(other) if repeats == [false; 2] && names[1 - side][other].1 == summary.hash => {}
            Ok(_) => layers.push(Layer::decode(&mvt::Layer::parse(bytes?)?, regress.policy)?),
            Err(_) => {
                layers.push(Layer { name: name.into(), ..Layer::default() });
                undecoded += summary.features;
            }
        }
    }
    if !repeats[side] {
        layers.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    }
    Ok((Tile { layers }, undecoded))
}
