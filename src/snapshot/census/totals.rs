//! Each layer's totals at each zoom: all that the census of format 1 holds.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;

use super::{Census, TableRow};
use crate::base::support::error::Result;
use crate::base::support::stats::add;
use crate::base::support::text::{lossy, percent_decoded, percent_encoded, plain_number};
use crate::base::tile::zoom_of;
use crate::read::archive::{Entry, Reader};
use crate::snapshot::canon::{Fingerprint, Hash, Hasher, TileHash, Weight};
use crate::snapshot::scan::{Scan, each_blob};
use crate::snapshot::store::LeafRow;

/// Counts are per addressed tile, and stop at the greatest 64-bit number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct LayerTotal {
    pub tiles: u64,
    pub features: u64,
    pub vertices: u64,
    /// Of this layer's own content, tile by tile. No other layer's change can move it.
    #[serde(skip)]
    pub fingerprint: Fingerprint,
}

/// By zoom, and then by the layer's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Totals(pub BTreeMap<u8, BTreeMap<Vec<u8>, LayerTotal>>);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LayerChange {
    pub z: u8,
    pub layer: String,
    pub old: LayerTotal,
    pub new: LayerTotal,
}

/// The layers of one name in one tile.
struct JoinedLayer {
    name: Vec<u8>,
    hash: Hash,
    features: u64,
    vertices: u64,
}

struct SummedTile {
    hash: TileHash,
    layers: Vec<JoinedLayer>,
}

fn sum_tile(hasher: &mut Hasher<'_>, tile: &[u8], hash: TileHash) -> SummedTile {
    let mut layers: Vec<JoinedLayer> = Vec::new();
    for layer in hasher.layers().iter().sorted_by_key(|layer| layer.name_hash) {
        let name = &tile[layer.name.clone()];
        match layers.last_mut() {
            Some(earlier) if earlier.name == name => {
                earlier.hash = earlier.hash.then(layer.hash);
                earlier.features += layer.features;
                earlier.vertices += layer.vertices;
            }
            _ => layers.push(JoinedLayer {
                name: name.to_vec(),
                hash: layer.hash,
                features: layer.features,
                vertices: layer.vertices,
            }),
        }
    }
    SummedTile { hash, layers }
}

impl Totals {
    /// Decodes every blob in `scan.within`, and hands `sink` each run in id order.
    pub fn take(scan: Scan<'_>, mut sink: impl FnMut(LeafRow) -> Result<()> + Send) -> Result<Self> {
        let mut totals = Self::default();
        let sum = |hasher: &mut Hasher<'_>, reader: &mut Reader<'_>, entry: &Entry| {
            let tile = reader.tile(entry)?;
            let hash = hasher.tile(tile).map_err(|fault| scan.archive.tile_refusal(entry, fault))?;
            Ok(sum_tile(hasher, tile, hash))
        };
        let add_run = |entry: &Entry, summed: &SummedTile, _| {
            let weight = Weight::of(&entry.ids());
            let zoom = totals.0.entry(zoom_of(entry.first)).or_default();
            for layer in &summed.layers {
                let total = match zoom.get_mut(&layer.name) {
                    Some(total) => total,
                    None => zoom.entry(layer.name.clone()).or_default(),
                };
                total.tiles += entry.tiles();
                add(&mut total.features, layer.features, entry.tiles());
                add(&mut total.vertices, layer.vertices, entry.tiles());
                total.fingerprint.add(layer.hash, weight);
            }
            sink(LeafRow::run(entry.ids(), summed.hash))
        };
        each_blob(scan.pool, scan.archive, scan.within, || scan.hasher(), sum, add_run)?;
        Ok(totals)
    }

    pub fn of(census: &Census) -> Self {
        let mut totals = Self::default();
        for (z, zoom) in &census.0 {
            for (name, layer) in zoom.layers.iter() {
                let total = LayerTotal {
                    tiles: layer.tiles,
                    features: layer.features(),
                    vertices: layer.vertices,
                    fingerprint: layer.summary().fingerprint,
                };
                totals.0.entry(*z).or_default().insert(name.to_vec(), total);
            }
        }
        totals
    }

    pub fn rows(&self) -> impl Iterator<Item = (u8, &[u8], LayerTotal)> {
        self.0.iter().flat_map(|(z, layers)| layers.iter().map(|(name, total)| (*z, &name[..], *total)))
    }

    pub fn to_text(&self) -> String {
        let mut text = String::from("census\n");
        for (z, name, LayerTotal { tiles, features, vertices, fingerprint }) in self.rows() {
            text += &format!("{z} {tiles} {features} {vertices} {fingerprint} name={}\n", percent_encoded(name));
        }
        text
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut totals = Self::default();
        for line in text.strip_prefix("census\n")?.lines() {
            let (z, tiles, features, vertices, fingerprint, name) = line.split(' ').collect_tuple()?;
            let total = LayerTotal {
                tiles: plain_number(tiles)?,
                features: plain_number(features)?,
                vertices: plain_number(vertices)?,
                fingerprint: fingerprint.parse().ok()?,
            };
            let name = percent_decoded(name.strip_prefix("name=")?).into_owned();
            totals.0.entry(plain_number(z)?).or_default().insert(name, total);
        }
        Some(totals)
    }

    /// Leaves only the counts, which can be compared across policies and schemes.
    pub fn forget_fingerprints(&mut self) {
        self.0.values_mut().flat_map(BTreeMap::values_mut).for_each(|total| total.fingerprint = Fingerprint::default());
    }

    pub fn changes_to(&self, new: &Self) -> Vec<LayerChange> {
        let pairs = self.rows().merge_join_by(new.rows(), |old, new| (old.0, old.1).cmp(&(new.0, new.1)));
        let change = |pair: EitherOrBoth<(u8, &[u8], LayerTotal)>| {
            let (z, name, _) = pair.reduce(|old, _| old);
            let (old, new) = pair.map_any(|(.., total)| total, |(.., total)| total).or_default();
            (old != new).then(|| LayerChange { z, layer: lossy(name), old, new })
        };
        pairs.filter_map(change).collect()
    }
}
