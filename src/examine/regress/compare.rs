//! Compares one pair of blobs, cheapest test first: bytes, then hashes, then the features of the layers that differ.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::group::{DiffKind, EVERY_LAYER, Group, GroupKey};
use super::hint::PolicyLine;
use super::runs::RunPair;
use super::tile_diff::LayerDiff;
use super::wording::Transition;
use super::{DifferenceCounts, IfTooLarge, Regress, Sides, TileDiff};
use crate::base::support::error::{Error, Result};
use crate::base::support::text::lossy;
use crate::examine::render::limit;
use crate::read::archive::{Archive, Entry, Reader};
use crate::read::format::mvt::{self, Fault};
use crate::snapshot::canon::{CanonicalLayer, CanonicalTile, HashedLayer, Hasher, TileHash};

/// One change of a key from an old to a new value, and the number of features that have this change.
pub(super) struct CountedTransition {
    pub key: String,
    pub transition: Transition,
    pub features: u64,
}

/// The differences of one layer in one pair of blobs. Unlike a [`LayerDiff`], it does not borrow the tiles.
pub(super) struct LayerResult {
    pub name: String,
    pub counts: DifferenceCounts,
    /// How many features moved by each displacement.
    pub displacements: BTreeMap<u64, u64>,
    pub transitions: Vec<CountedTransition>,
    pub hint: Option<PolicyLine>,
}

impl LayerResult {
    fn of(diff: &LayerDiff<'_>) -> Self {
        let mut displacements = BTreeMap::new();
        for movement in diff.features.iter().filter_map(|feature| feature.movement) {
            *displacements.entry(movement.displacement).or_default() += 1;
        }
        let attributes = diff.features.iter().flat_map(|feature| feature.attribute_diffs()).sorted_unstable();
        let transitions = attributes.dedup_with_count().map(|(features, attribute)| CountedTransition {
            key: lossy(attribute.key),
            transition: Transition::of(&attribute),
            features: features as u64,
        });
        let transitions = transitions.collect();
        Self { name: lossy(diff.name), counts: diff.counts, displacements, transitions, hint: diff.hint() }
    }
}

/// How two blobs differ. The default value means that they do not differ.
#[derive(Default)]
pub(crate) struct PairResult {
    pub(super) hashes: Sides<Option<TileHash>>,
    pub(super) counts: DifferenceCounts,
    /// How many features differ, including the features of added and removed layers and tiles.
    pub(super) features: u64,
    pub(super) layers: Vec<LayerResult>,
    pub groups: Vec<Group>,
    /// If the pair was skipped because a tile is too large, this says which limit the tile exceeds.
    pub(super) too_large: Option<String>,
}

/// One side of a pair, decompressed and hashed. An absent tile has no entry, no bytes and no layers.
#[derive(Clone, Copy)]
struct HashedTile<'t> {
    archive: &'t Archive,
    entry: Option<Entry>,
    bytes: &'t [u8],
    layers: &'t [HashedLayer],
}

impl<'t> HashedTile<'t> {
    fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        self.archive.tile_refusal(&self.entry.expect("an absent tile has no faults"), cause)
    }

    fn name_of(&self, layer: &HashedLayer) -> &'t [u8] {
        &self.bytes[layer.name.clone()]
    }

    fn layers_by_name(&self) -> Vec<&'t HashedLayer> {
        self.layers.iter().sorted_unstable_by_key(|layer| layer.name_hash).collect()
    }
}

/// The readers and hashers that one thread uses to compare blobs.
pub(super) struct Comparer<'a> {
    regress: &'a Regress<'a>,
    readers: Sides<Reader<'a>>,
    hashers: Sides<Hasher<'a>>,
}

impl<'a> Comparer<'a> {
    pub fn new(regress: &'a Regress<'a>) -> Self {
        let archives = regress.archives();
        Self { regress, readers: archives.map(Reader::new), hashers: archives.map(|_| Hasher::new(regress.policy)) }
    }

    pub fn compare_all(&mut self, pairs: &[&RunPair]) -> Result<Vec<PairResult>> {
        self.readers.old.expect(pairs.iter().filter_map(|pair| Some(pair.entries.old?.blob)));
        self.readers.new.expect(pairs.iter().filter_map(|pair| Some(pair.entries.new?.blob)));
        pairs.iter().map(|pair| self.compare(pair.entries)).collect()
    }

    /// Compares two blobs. Each test that can show them to be equal returns early, and the cheapest comes first.
    fn compare(&mut self, entries: Sides<Option<Entry>>) -> Result<PairResult> {
        let regress = self.regress;
        let archives = regress.archives();
        let readers = self.readers.as_mut().zip(entries);
        let blobs = readers.try_map(|(reader, entry)| entry.map(|entry| reader.read(&entry)).transpose())?;
        // Equal stored bytes mean equal tiles only if both archives decode them in the same way.
        if let Sides { old: Some(old), new: Some(new) } = &blobs
            && old.bytes == new.bytes
            && archives.old.tile_format() == archives.new.tile_format()
            && archives.old.compression_of(old.bytes) == archives.new.compression_of(new.bytes)
        {
            return Ok(PairResult::default());
        }
        let tiles = archives.zip(entries).zip(blobs).try_map(|((archive, entry), blob)| {
            let mut tile = HashedTile { archive, entry, bytes: &[], layers: &[] };
            if let Some(blob) = blob {
                tile.bytes = blob.inflate().map_err(|cause| tile.refusal(cause))?;
            }
            Ok::<_, Error>(tile)
        })?;
        // An absent tile has no bytes either, but it differs from an empty tile.
        if entries.both().is_some() && tiles.old.bytes == tiles.new.bytes {
            return Ok(PairResult::default());
        }
        for tile in tiles {
            match (limit::check_decodable(tile.bytes), regress.settings.if_too_large) {
                (Ok(()), _) => {}
                (Err(cause), IfTooLarge::Refuse) => return Err(tile.refusal(cause)),
                (Err(cause), IfTooLarge::LeaveOut) => {
                    return Ok(PairResult { too_large: Some(cause), ..PairResult::default() });
                }
            }
        }
        let hashes = self.hashers.as_mut().zip(tiles).try_map(|(hasher, tile)| {
            let hash = hasher.tile(tile.bytes).map_err(|fault| tile.refusal(fault))?;
            Ok::<_, Error>(tile.entry.map(|_| hash))
        })?;
        if hashes.are_equal() {
            return Ok(PairResult::default());
        }
        let tiles =
            tiles.zip(self.hashers.as_ref()).map(|(tile, hasher)| HashedTile { layers: hasher.layers(), ..tile });
        let result = match entries {
            Sides { old: None, .. } => whole_tile(regress, tiles.new, DiffKind::TileAdded),
            Sides { new: None, .. } => whole_tile(regress, tiles.old, DiffKind::TileRemoved),
            _ => compare_layers(regress, tiles)?,
        };
        Ok(PairResult { hashes, ..result })
    }
}

/// Returns the result for a tile that only one side has. The tile does not count as a difference if `--layer` is given
/// and names none of its layers.
fn whole_tile(regress: &Regress<'_>, tile: HashedTile<'_>, kind: DiffKind) -> PairResult {
    let layers = tile.layers.iter().filter(|layer| regress.filter.takes_layer(tile.name_of(layer))).collect_vec();
    if layers.is_empty() && !regress.filter.layers.is_empty() {
        return PairResult::default();
    }
    let is_added = kind == DiffKind::TileAdded;
    PairResult {
        counts: DifferenceCounts {
            tiles_added: is_added.into(),
            tiles_removed: (!is_added).into(),
            ..DifferenceCounts::default()
        },
        features: layers.iter().map(|layer| layer.features).sum(),
        groups: vec![Group { key: GroupKey { layer: EVERY_LAYER.into(), kind }, count: 1 }],
        ..PairResult::default()
    }
}

/// Decodes the layers whose hashes differ, and compares their features.
fn compare_layers(regress: &Regress<'_>, tiles: Sides<HashedTile<'_>>) -> Result<PairResult> {
    let mut result = PairResult::default();
    let decoded = tiles.zip(tiles.swapped()).try_map(|(tile, other)| {
        differing_layers(regress, tile, other, &mut result.features).map_err(|fault| tile.refusal(fault))
    })?;
    let diff = TileDiff::between(Some(&decoded.old), Some(&decoded.new), regress.settings.tolerance, regress.policy);
    for layer in diff.layers.iter().filter(|layer| layer.counts.any()) {
        result.counts.add(&layer.counts, 1);
        result.features += layer.features.len() as u64;
        result.layers.push(LayerResult::of(layer));
    }
    result.groups = diff.groups();
    Ok(result)
}

/// Whether two layers have the same name. The layers must come from [`HashedTile::layers_by_name`].
fn has_repeated_name(by_name: &[&HashedLayer]) -> bool {
    by_name.windows(2).any(|pair| pair[0].name_hash == pair[1].name_hash)
}

/// Decodes the chosen layers of `tile`, except those that are identical in `other`. If either tile repeats a layer
/// name, the order of layers matters, so identical layers are kept too.
///
/// A layer that `other` lacks is a single difference, so it is not decoded. It is returned empty, and its number of
/// features is added to `undecoded_features`.
fn differing_layers<'t>(
    regress: &Regress<'_>,
    tile: HashedTile<'t>,
    other: HashedTile<'_>,
    undecoded_features: &mut u64,
) -> Result<CanonicalTile<'t>, Fault> {
    let others = other.layers_by_name();
    let keeps_wire_order = has_repeated_name(&tile.layers_by_name());
    let order_counts = keeps_wire_order || has_repeated_name(&others);
    let mut layers = Vec::new();
    for (bytes, layer) in mvt::layers(tile.bytes).zip(tile.layers) {
        let name = tile.name_of(layer);
        if !regress.filter.takes_layer(name) {
            continue;
        }
        match others.binary_search_by_key(&layer.name_hash, |other| other.name_hash) {
            Ok(found) if !order_counts && others[found].hash == layer.hash => {}
            Ok(_) => layers.push(CanonicalLayer::decode(&mvt::Layer::parse(bytes?)?, regress.policy)?),
            Err(_) => {
                layers.push(CanonicalLayer { name: name.into(), ..CanonicalLayer::default() });
                *undecoded_features += layer.features;
            }
        }
    }
    if !keeps_wire_order {
        layers.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    }
    Ok(CanonicalTile { layers })
}
