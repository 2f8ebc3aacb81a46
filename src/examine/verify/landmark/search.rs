//! Looks for the features of a landmark at one zoom. If there are too few, it can also find the *nearest miss*: the
//! feature that comes closest to being selected.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::condition::value_of;
use super::place::{PlaceAtZoom, PlacedTile, RelationToPlace};
use super::{Landmark, Place};
use crate::base::feature::rings::bounds;
use crate::base::feature::{Geometry, GeometryType};
use crate::base::support::error::Result;
use crate::base::support::text::lossy;
use crate::base::tile::{Address, TileFilter, zoom_ids};
use crate::examine::verify::finding::{format_attribute, format_value};
use crate::examine::verify::geometry::TILE_PIXELS;
use crate::read::archive::{Archive, Entry, Reader};
use crate::read::format::mvt::{self, Fault, Feature, Layer};
use crate::snapshot::canon::Hash;
use crate::snapshot::census::{is_name_key, name_rank};

/// A wrong value or place counts as one fault. A wrong name counts as this many, and a wrong id as one more, because
/// such a feature is probably a different feature altogether.
const FAULTS_OF_A_NAME: usize = 3;
/// The maximum number of values in `other_values` for each key.
const MAX_OTHER_VALUES: usize = 1000;
/// This limits the memory use. Once `at_least` is met and this many cut features are remembered, each further piece
/// counts as a feature.
const MAX_CUT_FEATURES: usize = 1 << 16;

/// A feature that the message of a failure describes.
pub(crate) struct Found {
    pub tile: Address,
    /// The index of the feature in its layer.
    pub feature: usize,
    /// The feature's id and name, and its values for the keys that matter, such as `id 7, name = "Ordino", no class`.
    pub description: String,
    /// The distance from the landmark's place, or `None` if the feature is at that place.
    pub metres: Option<f64>,
}

/// What a zoom has instead of the features that a landmark selects.
pub(crate) struct Miss {
    pub nearest: Found,
    /// For each key of `where`, the values of the features that would be selected except for that one key.
    pub other_values: BTreeMap<String, BTreeSet<String>>,
}

/// How far a feature is from being selected. The fields are compared in their order.
#[derive(PartialEq, PartialOrd)]
struct Remoteness {
    faults: usize,
    metres: Option<f64>,
    /// The number of letters of the feature's values that would have to change.
    edits: usize,
}

/// A feature of the landmark's layer.
#[derive(Clone, Copy)]
struct LayerFeature<'a> {
    placed: PlacedTile,
    layer: &'a Layer<'a>,
    index: usize,
    feature: &'a Feature<'a>,
}

impl LayerFeature<'_> {
    /// Returns a hash of the id and the attributes, which is the same for every piece of the feature.
    fn identity(self) -> Hash {
        let attributes = self.layer.attributes(self.feature).flatten().sorted().collect_vec();
        Hash::of(format!("{:?} {attributes:?}", self.feature.id).as_bytes())
    }

    /// Describes the feature by its id, its name and its values for `keys`.
    fn shown<'k>(self, landmark: &Landmark, keys: impl Iterator<Item = &'k String>, metres: Option<f64>) -> Found {
        let own_keys = self.layer.attributes(self.feature).flatten().map(|(key, _)| key);
        let name_key = own_keys.filter(|key| is_name_key(key)).min_by_key(|key| name_rank(key)).map(lossy);
        let keys = name_key.into_iter().chain(keys.cloned()).unique();
        let attributes = keys.map(|key| format_attribute(&key, value_of(self.layer, self.feature, &key)));
        let id = match self.feature.id {
            Some(id) => Some(format!("id {id}")),
            None if landmark.id.is_some() => Some("no id".to_owned()),
            None => None,
        };
        let description = id.into_iter().chain(attributes).join(", ");
        Found { tile: self.placed.tile, feature: self.index, description, metres }
    }
}

/// The state and the result of a search for one landmark at one zoom.
pub(crate) struct LandmarkSearch<'a> {
    landmark: &'a Landmark,
    place: PlaceAtZoom,
    archive: &'a Archive,
    /// The search ends when it has found this many features.
    enough: u64,
    /// Hashes of the ids and attributes of the features that reach an edge. The next tile has those features too, and
    /// they must count only once.
    cut_features: BTreeSet<Hash>,
    /// Whether the search also looks at the features that the landmark does not select, to find the nearest miss.
    wants_miss: bool,
    /// The nearest miss so far.
    miss: Option<(Remoteness, Found)>,
    /// For each key of `where`, the values of the features that would be selected except for that one key.
    other_values: BTreeMap<&'a String, BTreeSet<String>>,

    /// How many features the landmark selects, and the first of them.
    pub found: u64,
    pub first_hit: Option<Found>,
    /// How many of the selected features do not meet `require`, and the first of them.
    pub unmet: u64,
    pub first_unmet: Option<Found>,
    /// Whether the archive has any tile at the landmark's place.
    pub has_tile: bool,
}

impl<'a> LandmarkSearch<'a> {
    fn new(landmark: &'a Landmark, z: u8, archive: &'a Archive, enough: u64) -> Self {
        Self {
            landmark,
            place: PlaceAtZoom { place: landmark.place, z },
            archive,
            enough,
            cut_features: BTreeSet::new(),
            wants_miss: false,
            miss: None,
            other_values: BTreeMap::new(),
            found: 0,
            first_hit: None,
            unmet: 0,
            first_unmet: None,
            has_tile: false,
        }
    }

    /// Counts the features that the landmark selects, until there are `enough`.
    pub fn run(landmark: &'a Landmark, z: u8, archive: &'a Archive, enough: u64) -> Result<Self> {
        let mut search = Self::new(landmark, z, archive, enough);
        match landmark.place {
            Place::At { point, within } => {
                for placed in search.place.tiles_around(point, within / TILE_PIXELS) {
                    search.read(placed)?;
                }
            }
            Place::Box(_) | Place::Anywhere => search.scan()?,
        }
        Ok(search)
    }

    /// Whether a zoom has any feature that the landmark selects.
    pub fn has_any(landmark: &'a Landmark, z: u8, archive: &'a Archive) -> Result<bool> {
        Ok(Self::run(landmark, z, archive, 1)?.found > 0)
    }

    /// Finds the feature that comes nearest to being selected. Around a point it looks a tile further on each side.
    /// Errors are ignored here, because the result only helps to explain a failure.
    pub fn nearest_miss(landmark: &'a Landmark, z: u8, archive: &'a Archive) -> Option<Miss> {
        let mut search = Self { wants_miss: true, ..Self::new(landmark, z, archive, u64::MAX) };
        match landmark.place {
            Place::At { point, .. } => {
                for placed in search.place.tiles_around(point, 1.0) {
                    search.read(placed).ok();
                }
            }
            Place::Box(_) | Place::Anywhere => drop(search.scan()),
        }
        let other_values = search.other_values.into_iter().map(|(key, values)| (key.clone(), values)).collect();
        search.miss.map(|(_, nearest)| Miss { nearest, other_values })
    }

    /// Searches one tile, if the archive has it.
    fn read(&mut self, placed: PlacedTile) -> Result<()> {
        let archive = self.archive;
        let Some(entry) = archive.entries_with_faults(&[placed.tile.ids()])?.next().transpose()? else { return Ok(()) };
        self.visit(placed, Reader::new(archive).tile(&entry)?, &entry)
    }

    /// Searches the tiles of the zoom, or those in the landmark's box, until it has found enough.
    fn scan(&mut self) -> Result<()> {
        let archive = self.archive;
        let bounds = if let Place::Box(bounds) = self.landmark.place { Some(bounds) } else { None };
        let filter = TileFilter { bounds, ..TileFilter::default() };
        let zoom = [zoom_ids(self.place.z)];
        let mut reader = Reader::new(archive);
        for entry in archive.entries_with_faults(&zoom)? {
            let entry = entry?;
            for tile in filter.within_bounds(entry.ids()).flatten().map(Address::from_id) {
                let placed = PlacedTile { tile, corner: [tile.x, tile.y].map(f64::from) };
                let found_before = self.found;
                self.visit(placed, reader.tile(&entry)?, &entry)?;
                if self.found >= self.enough {
                    return Ok(());
                }
                // The tiles of a run have the same content. So after one whole tile has been searched, the others
                // matter only for reaching `at_least`.
                let needs_more = self.found > found_before && self.found < self.landmark.at_least;
                if !needs_more && self.place.box_in(placed) == [[0.0; 2], [1.0; 2]] {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Searches the landmark's layer in one decompressed tile. Fails if the tile cannot be decoded.
    fn visit(&mut self, placed: PlacedTile, tile: &[u8], entry: &Entry) -> Result<()> {
        self.has_tile = true;
        self.search_layers(placed, tile).map_err(|fault| self.archive.tile_refusal(entry, fault))
    }

    fn search_layers(&mut self, placed: PlacedTile, tile: &[u8]) -> Result<(), Fault> {
        let mut geometry = Geometry::default();
        let mut layer = Layer::default();
        for bytes in mvt::layers(tile) {
            layer.refill(bytes?)?;
            if layer.name() != self.landmark.layer.as_bytes() {
                continue;
            }
            for index in 0..layer.features.len() {
                self.search_feature(placed, &layer, index, &mut geometry)
                    .map_err(|cause| cause.within(layer.bytes, Some(index)))?;
            }
        }
        Ok(())
    }

    /// Looks at one feature. Its geometry is decoded only if the feature may be selected, or may be the nearest miss.
    fn search_feature(
        &mut self,
        placed: PlacedTile,
        layer: &Layer<'_>,
        index: usize,
        geometry: &mut Geometry,
    ) -> Result<(), mvt::Cause> {
        let feature = Feature::parse(layer.features[index])?;
        let candidate = LayerFeature { placed, layer, index, feature: &feature };
        let faults = self.faults(candidate);
        let may_be_nearer = self.wants_miss && self.miss.as_ref().is_none_or(|(best, _)| faults <= best.faults);
        if faults > 0 && !may_be_nearer {
            return Ok(());
        }
        geometry.decode(&feature.geometry)?;
        let has_known_type = (GeometryType::POINT..=GeometryType::POLYGON).contains(&feature.kind());
        if has_known_type && !geometry.points.is_empty() {
            self.consider(candidate, faults, geometry);
        }
        Ok(())
    }

    /// Scores how much the feature's id and attributes differ from those that the landmark selects. A match scores 0.
    fn faults(&self, candidate: LayerFeature<'_>) -> usize {
        let has_other_id = self.landmark.id.is_some_and(|id| candidate.feature.id != Some(id));
        let keys = self.landmark.attributes.unmet_keys(candidate.layer, candidate.feature);
        let of_keys: usize = keys.map(|key| if is_name_key(key.as_bytes()) { FAULTS_OF_A_NAME } else { 1 }).sum();
        of_keys + if has_other_id { FAULTS_OF_A_NAME + 1 } else { 0 }
    }

    /// Counts a feature if the landmark selects it. Otherwise, it keeps the feature if it is the nearest miss so far.
    fn consider(&mut self, candidate: LayerFeature<'_>, faults: usize, geometry: &Geometry) {
        let LayerFeature { placed, layer, feature, .. } = candidate;
        let extent = f64::from(layer.extent());
        let metres = match self.place.position(placed, feature.kind(), &geometry.paths(), extent) {
            RelationToPlace::InBuffer => return,
            RelationToPlace::There if faults == 0 => return self.count(candidate, geometry),
            RelationToPlace::There => None,
            RelationToPlace::Away(units) => Some(placed.metres(units / extent)),
        };
        if !self.wants_miss {
            return;
        }
        if faults == 1 && metres.is_none() {
            self.note_other_value(candidate);
        }
        let faults = faults + usize::from(metres.is_some());
        let remoteness = Remoteness { faults, metres, edits: self.landmark.attributes.edits_to_meet(layer, feature) };
        if self.miss.as_ref().is_none_or(|(best, _)| remoteness < *best) {
            self.miss = Some((remoteness, candidate.shown(self.landmark, self.landmark.attributes.0.keys(), metres)));
        }
    }

    /// Remembers the value of the one key in which a feature at the landmark's place differs from `where`.
    fn note_other_value(&mut self, LayerFeature { layer, feature, .. }: LayerFeature<'_>) {
        for key in self.landmark.attributes.unmet_keys(layer, feature) {
            let values = self.other_values.entry(key).or_default();
            if values.len() < MAX_OTHER_VALUES {
                values.extend(value_of(layer, feature, key).map(format_value));
            }
        }
    }

    /// Counts a selected feature and tests `require` on it, unless another piece of it has been counted already.
    fn count(&mut self, candidate: LayerFeature<'_>, geometry: &Geometry) {
        let LayerFeature { layer, feature, .. } = candidate;
        let Landmark { attributes, require, .. } = self.landmark;
        let [low, high] = bounds(&geometry.points);
        // A line or polygon that touches an edge may continue in the next tile. A point on the west or north edge
        // belongs to this tile.
        let first_inside = if feature.kind() == GeometryType::POINT { 0 } else { 1 };
        let is_whole = low[0].min(low[1]) >= first_inside && high[0].max(high[1]) < layer.extent().into();
        // A point in the buffer is skipped, because only the tile that contains the point draws it.
        if feature.kind() == GeometryType::POINT && geometry.points.len() == 1 && !is_whole {
            return;
        }
        let is_counted_roughly = self.found >= self.landmark.at_least && self.cut_features.len() >= MAX_CUT_FEATURES;
        let is_new = is_whole || is_counted_roughly || self.cut_features.insert(candidate.identity());
        if !is_new {
            return;
        }
        self.found += 1;
        self.first_hit.get_or_insert_with(|| candidate.shown(self.landmark, attributes.0.keys(), None));
        if require.unmet_keys(layer, feature).next().is_some() {
            self.unmet += 1;
            self.first_unmet
                .get_or_insert_with(|| candidate.shown(self.landmark, require.unmet_keys(layer, feature), None));
        }
    }
}
