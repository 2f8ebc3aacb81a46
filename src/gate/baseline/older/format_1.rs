//! Reads the totals and the contract of format 1, and computes its tile hash.

use std::ops::Range;

use itertools::Itertools;
use serde_json::Value as Json;

use crate::base::feature::Value;
use crate::base::support::error::Result;
use crate::base::support::text::{percent_decoded, plain_number};
use crate::gate::baseline::contract::{Contract, is_placeholder};
use crate::read::archive::{Entry, Reader};
use crate::read::format::mvt;
use crate::snapshot::canon::{Hash, HashedFeature, HashedLayer, Hasher, LayerParts, Observer, Policy, TileHash};
use crate::snapshot::census::{LayerTotal, Totals};
use crate::snapshot::scan::{Scan, each_blob};
use crate::snapshot::store::{DigestBuilder, LeafRow, Mode, PendingObjects, TreeDigest};

pub(super) const SCHEME: &str = "xxh3-128-canonical-1";

/// Parses the object with each layer's totals. A line is `ZOOM TILES FEATURES VERTICES FINGERPRINT name=LAYER`.
pub(crate) fn parse_totals(text: &str) -> Option<Totals> {
    let mut totals = Totals::default();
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

fn retain_members(object: Option<&mut Json>, keep: impl Fn(&str, &Json) -> bool) {
    if let Some(Json::Object(members)) = object {
        members.retain(|key, value| keep(key, value));
    }
}

/// Returns the part of a contract that format 1 records. That excludes the metadata, the bounds, and every Planetiler
/// source but `osm`. Format 1 does record Planetiler's placeholders, but they are dropped since they identify nothing.
pub(super) fn recorded_part(contract: &Contract) -> Contract {
    let mut json = contract.json.clone();
    retain_members(Some(&mut json), |key, _| key != "metadata");
    retain_members(json.get_mut("archive"), |key, _| key != "bounds");
    if json["source"] == "derived" {
        retain_members(json.get_mut("input"), |key, value| {
            key == "given" || key.starts_with("planetiler:osm:") && !is_placeholder(key, value.as_str().unwrap_or(""))
        });
    }
    Contract { json, input_names: contract.input_names.clone() }
}

/// Computes the tile hash of format 1 by observing today's hasher. The hashes of keys, values and geometries are the
/// same as today's, and only the way to combine them differs.
struct OlderHasher<'a> {
    policy: &'a Policy,
    /// The hashes of the current layer's keys and values, in the order of the layer's tables.
    keys: Vec<Hash>,
    values: Vec<Hash>,
    /// Whether the policy says that the order of features matters in the current layer.
    is_ordered: bool,
    /// The hashes of the current layer's features so far.
    features: Vec<Hash>,
    /// The hashes of the finished layers' names. If a name is repeated, the order of the layers matters.
    layer_names: Vec<Hash>,
    layers: Vec<Hash>,
}

impl<'a> OlderHasher<'a> {
    fn new(policy: &'a Policy) -> Self {
        let [keys, values, features, layer_names, layers] = Default::default();
        Self { policy, keys, values, is_ordered: false, features, layer_names, layers }
    }
}

/// Combines hashes. It chains them if their order matters, and otherwise adds them.
fn combined(hashes: impl IntoIterator<Item = Hash>, is_ordered: bool) -> Hash {
    let mut whole = Hash::default();
    for hash in hashes {
        if is_ordered { whole = whole.then(hash) } else { whole += hash }
    }
    whole
}

impl Observer for OlderHasher<'_> {
    fn key(&mut self, _range: Range<usize>, hash: Hash) {
        self.keys.push(hash);
    }

    fn value(&mut self, _range: Range<usize>, _value: &Value<'_>, hash: Hash) {
        self.values.push(hash);
    }

    fn start_layer(&mut self, name: &[u8], _extent: u32, _version: u32) {
        self.is_ordered = self.policy.is_ordered(name);
    }

    fn feature(&mut self, feature: &HashedFeature<'_>) {
        let parts = &feature.parts;
        let pairs = mvt::tags(feature.tags, &self.keys, &self.values).flatten();
        // This product is the flaw of format 1. For about one pair of strings in four, it stays the same when the key
        // and the value are swapped.
        let products =
            pairs.filter(|(key, _)| **key != Hash::IGNORED_KEY).map(|(key, value)| key.0.wrapping_mul(value.0));
        let attributes = combined(products.map(Hash), parts.attributes.repeats_key);
        let sum = parts.geometry.0.wrapping_add(attributes.0).wrapping_add(u128::from(parts.kind.0) << 64);
        self.features.push(Hash::of_words([parts.id.map_or(!sum, |id| sum.wrapping_add(id.into()))]));
    }

    fn end_layer(&mut self, _layer: &HashedLayer, parts: &LayerParts, _paint_order: &[Hash]) {
        let features = combined(self.features.drain(..), self.is_ordered);
        self.layers.push(Hash::of_words([parts.name.0, features.0, parts.header()]));
        self.layer_names.push(parts.name);
        self.keys.clear();
        self.values.clear();
    }
}

/// Hashes every tile as format 1 did, and adds the objects of their trees to `pending`.
pub(super) fn digest(scan: Scan<'_>, mode: Mode, pending: &mut PendingObjects) -> Result<TreeDigest> {
    let hash = |hasher: &mut Hasher<'_>, reader: &mut Reader<'_>, entry: &Entry| {
        let mut older = OlderHasher::new(scan.policy);
        hasher
            .observed_tile(reader.tile(entry)?, &mut older)
            .map_err(|fault| scan.archive.tile_refusal(entry, fault))?;
        let repeats_name = !older.layer_names.iter().all_unique();
        Ok(TileHash(Hash::of_words([combined(older.layers, repeats_name).0])))
    };
    let mut builder = DigestBuilder::new(mode, |name, text: &[u8]| pending.insert(name, text));
    let add_run = |entry: &Entry, hash: &TileHash, _: bool| builder.push(LeafRow::run(entry.ids(), *hash));
    each_blob(scan.pool, scan.archive, scan.within, || Hasher::new(scan.policy), hash, add_run)?;
    builder.finish()
}
