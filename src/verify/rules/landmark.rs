//! `landmark`: a fact about the world, from `verify.toml`, that the tiles contradict.

use itertools::Itertools;

use super::prelude::*;
use crate::archive::{Archive, Reader};
use crate::feature::rings::Polygons;
use crate::feature::{Geometry, GeometryType};
use crate::format::mvt::{Fault, Feature, Layer};
use crate::support::error::ErrorKind;
use crate::tile::Address;
use crate::verify::bounds::world_position;
use crate::verify::geometry::TILE_PIXELS;
use crate::verify::geometry::distance::{covers, distance};
use crate::verify::landmark;

#[derive(Default)]
pub(super) struct Landmark {
    has_judged: bool,
}

/// A feature that is at a landmark.
struct Hit {
    tile: Address,
    feature: usize,
}

fn has_attributes(landmark: &landmark::Landmark, layer: &Layer<'_>, feature: &Feature<'_>) -> bool {
    landmark.attributes.iter().all(|(wanted, literal)| {
        layer.attributes(feature).flatten().any(|(key, value)| key == wanted.as_bytes() && literal.matches(value))
    })
}

/// `position` is in shares of the tile. Polygons count only in the tile that holds it.
fn find_in_tile(
    landmark: &landmark::Landmark,
    tile: &[u8],
    position: [f64; 2],
    is_home: bool,
) -> Result<Option<usize>, Fault> {
    let mut geometry = Geometry::default();
    for layer in Layer::all(tile)?.iter().filter(|layer| layer.name() == landmark.layer.as_bytes()) {
        let extent = f64::from(layer.extent());
        let point = position.map(|share| share * extent);
        let reach = landmark.within / TILE_PIXELS * extent;
        for index in 0..layer.features.len() {
            let feature = layer.feature(index, &mut geometry)?;
            if !has_attributes(landmark, layer, &feature) {
                continue;
            }
            let paths = geometry.paths();
            let is_there = match feature.kind() {
                GeometryType::POLYGON => is_home && Polygons::of(&paths).iter().any(|it| covers(&it, &paths, point)),
                GeometryType::LINE | GeometryType::POINT => paths.iter().any(|path| distance(path, point) <= reach),
                _ => false,
            };
            if is_there {
                return Ok(Some(index));
            }
        }
    }
    Ok(None)
}

/// Looks in the tile that holds the landmark, and in those that are within its reach.
fn find(landmark: &landmark::Landmark, home: Address, archive: &Archive) -> Result<Option<Hit>> {
    let side = 1_i64 << home.z;
    let [x, y] = world_position(landmark.at.longitude, landmark.at.latitude).map(|share| share * side as f64);
    let reach = landmark.within / TILE_PIXELS;
    let span = |at: f64| (at - reach).floor() as i64..=(at + reach).floor() as i64;
    let mut reader = Reader::new(archive);
    for (column, row) in span(x).cartesian_product(span(y)) {
        let Ok(tile) = Address::new(home.z.into(), column.rem_euclid(side), row) else { continue };
        let Some(entry) = archive.entries_with_faults(&[tile.ids()])?.next().transpose()? else { continue };
        let position = [x - column as f64, y - row as f64];
        let is_home = [column, row] == [home.x, home.y].map(i64::from);
        let found = find_in_tile(landmark, reader.tile(&entry)?, position, is_home);
        if let Some(feature) = found.map_err(|fault| archive.tile_refusal(&entry, fault))? {
            return Ok(Some(Hit { tile, feature }));
        }
    }
    Ok(None)
}

fn judge(
    landmark: &landmark::Landmark,
    home: Address,
    verification: &Verification<'_>,
    totals: &mut FindingTotals<'_>,
) -> Result<()> {
    let mut tile = home;
    let mut feature = None;
    let attributes = landmark.attributes.iter().map(|(key, value)| format!("{key} = {value}")).join(", ");
    let wanted = if attributes.is_empty() { "feature".to_owned() } else { format!("feature with {attributes}") };
    let cause = match find(landmark, home, verification.archive) {
        Ok(hit) if hit.is_none() == landmark.absent => return Ok(()),
        Ok(None) => format!("has no {wanted}"),
        Ok(Some(hit)) => {
            tile = hit.tile;
            feature = Some(hit.feature);
            format!("must have no {wanted}, and has one")
        }
        Err(fault) if fault.kind() == ErrorKind::Refused => format!("cannot be checked: {fault}"),
        Err(failure) => return Err(failure),
    };
    let detail = format!("{:?} at {},{} {cause}", landmark.name, landmark.at.longitude, landmark.at.latitude);
    let finding = Finding { feature, ..Finding::new(Rule::Landmark, detail) };
    totals.add(Some(&TileSet::one(tile)), Some(verification.layers.id(&landmark.layer)), &finding);
    Ok(())
}

/// A slip in a name would make an absence hold for ever.
fn unknown_name(landmark: &landmark::Landmark, verification: &Verification<'_>, contents: &Contents) -> Option<String> {
    let name = &landmark.layer;
    if !verification.knows_layer(name, contents) {
        return Some(format!("layer {name:?}"));
    }
    let seen = contents.layers.get(&verification.layers.id(name));
    let declared = verification.declared_layer(name);
    let is_known = |key: &String| {
        seen.is_some_and(|layer| layer.keys.contains_key(key)) || declared.is_some_and(|it| it.fields.contains_key(key))
    };
    landmark.attributes.keys().find(|key| !is_known(key)).map(|key| format!("key {key:?} of layer {name:?}"))
}

impl RuleCheck for Landmark {
    fn finish(
        &mut self,
        verification: &Verification<'_>,
        contents: &Contents,
        totals: &mut FindingTotals<'_>,
    ) -> Result<()> {
        let Some(deepest) = verification.zooms.map(|zooms| zooms.max) else { return Ok(()) };
        if verification.archive.single_tile().is_some() {
            return Ok(());
        }
        for landmark in
            verification.settings.landmark.iter().filter(|it| verification.filter.takes_layer(it.layer.as_bytes()))
        {
            // Clients draw deeper zooms from the deepest tiles.
            let zooms =
                landmark.zooms.map_or(deepest..=deepest, |zooms| zooms.min.min(deepest)..=zooms.max.min(deepest));
            let tiles = zooms.map(|z| Address::at(landmark.at.longitude, landmark.at.latitude, z));
            for tile in tiles.filter(|&tile| verification.is_judged(tile)) {
                self.has_judged = true;
                judge(landmark, tile, verification, totals)?;
            }
            if let Some(name) =
                unknown_name(landmark, verification, contents).filter(|_| !verification.is_narrowed_to_tiles())
            {
                let landmark = &landmark.name;
                totals.warnings.push(format!("landmark {landmark:?} names {name}, which is neither seen nor declared"));
            }
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>, _: &Contents) -> bool {
        self.has_judged
    }
}
