//! MapLibre Tiles give the content that MVT would, with nothing repaired and nothing skipped.

use mlt_core::encoder::EncoderConfig;
use mlt_core::geo_types::{Geometry, LineString, MultiLineString, MultiPoint, MultiPolygon, Point, Polygon};
use mlt_core::{PropValue, TileLayer};

use crate::kit::*;

/// Where the PMTiles header has the tile type, and the code of MLT.
const TILE_TYPE: usize = 99;
const MLT: u8 = 6;

/// A layer `land` of one feature, with the id 7.
fn mlt_tile(geometry: impl Into<Geometry<i32>>, properties: &[(&str, PropValue)]) -> Vec<u8> {
    let mut layer = TileLayer::builder("land", 4096).unwrap();
    let keys: Vec<_> = properties.iter().map(|(key, value)| layer.add_property(*key, value.kind()).unwrap()).collect();
    let mut feature = layer.feature(geometry.into());
    feature.id(Some(7));
    for (key, (_, value)) in keys.into_iter().zip(properties) {
        feature.property(key, value.clone()).unwrap();
    }
    feature.finish().unwrap();
    layer.finish().encode(EncoderConfig::default()).unwrap()
}

fn rings(rings: &[Path]) -> Polygon<i32> {
    Polygon::new(rings[0].clone().into(), rings[1..].iter().cloned().map(LineString::from).collect())
}

fn mlt_pmtiles(set: &Set) -> Vec<u8> {
    let mut bytes = set.pmtiles();
    bytes[TILE_TYPE] = MLT;
    bytes
}

fn regress(repo: &Repo, mlt: Vec<u8>, mvt: Shape) -> Run {
    repo.write("new.pmtiles", mlt_pmtiles(&Set::of("3/4/2", mlt))).archive("old", &Set::of("3/4/2", land([mvt.id(7)])));
    repo.run("regress new.pmtiles --against old.pmtiles")
}

#[test]
fn every_type_of_geometry_equals_its_mvt_twin_and_no_other() {
    let repo = Repo::without_git();
    let path = vec![[-5, 1], [900, 2], [900, 5000]];
    let lake = [square(0, 0, 99), hole(9, 9, 5)];
    let twins: [(Geometry<i32>, Shape); 6] = [
        (Point::new(-5, 1).into(), points(&path[..1])),
        (MultiPoint::from(path.clone()).into(), points(&path)),
        (LineString::from(path.clone()).into(), line(&path)),
        (MultiLineString(vec![path.clone().into(); 2]).into(), shape(2, &[path.clone(), path.clone()])),
        (rings(&lake).into(), polygon(&lake)),
        (MultiPolygon(vec![rings(&lake); 2]).into(), polygon(&[lake.clone(), lake.clone()].concat())),
    ];
    for (index, (geometry, twin)) in twins.iter().enumerate() {
        regress(&repo, mlt_tile(geometry.clone(), &[]), twin.clone()).exits(0);
        regress(&repo, mlt_tile(geometry.clone(), &[]), twins[index ^ 1].1.clone()).exits(1);
    }
}

#[test]
fn every_type_of_value_equals_its_mvt_twin_and_a_null_is_no_attribute() {
    let repo = Repo::without_git();
    let properties = [
        ("text", PropValue::Str(Some("Åre".into()))),
        ("float", PropValue::F32(Some(0.1))),
        ("double", PropValue::F64(Some(0.1))),
        ("int", PropValue::I64(Some(i64::MIN))),
        ("small", PropValue::I32(Some(-1))),
        ("uint", PropValue::U64(Some(u64::MAX))),
        ("bool", PropValue::Bool(Some(false))),
        ("null", PropValue::Str(None)),
    ];
    let numbers = points(&[[1, 1]]).with("float", V::Float(0.1)).with("double", V::Double(0.1));
    let numbers = numbers.with("int", V::Int(i64::MIN)).with("small", V::Int(-1)).with("uint", V::Uint(u64::MAX));
    let twin = numbers.with("text", "Åre").with("bool", V::Bool(false));
    regress(&repo, mlt_tile(Point::new(1, 1), &properties), twin.clone()).exits(0);
    regress(&repo, mlt_tile(Point::new(1, 1), &properties[1..]), twin).exits(1);
}

#[test]
fn a_wrong_winding_is_not_repaired() {
    let repo = Repo::without_git();
    regress(&repo, mlt_tile(rings(&[square(0, 0, 99)]), &[]), polygon(&[square(0, 0, 99)])).exits(0);
    repo.run("verify new.pmtiles").exits(0);
    regress(&repo, mlt_tile(rings(&[hole(0, 0, 99)]), &[]), polygon(&[hole(0, 0, 99)])).exits(0);
    assert_eq!(repo.json("verify new.pmtiles")["counts"]["winding"], 1);
}

#[test]
fn mlt_in_every_container_passes_the_baseline_of_its_mvt() {
    let repo = Repo::blessed(&Set::of("3/4/2", land([points(&[[1, 1]]).id(7)])));
    for (x, code) in [(1, 0), (2, 1)] {
        let set = Set::of("3/4/2", mlt_tile(Point::new(x, 1), &[]));
        repo.write(&format!("{x}.pmtiles"), mlt_pmtiles(&set));
        let media_type = "UPDATE metadata SET value = 'application/vnd.maplibre-vector-tile' WHERE name = 'format'";
        set.mbtiles(&repo, &format!("{x}.format"), media_type);
        set.mbtiles(&repo, &format!("{x}.encoding"), "INSERT INTO metadata VALUES ('encoding', 'mlt')");
        set.folder(&repo, &format!("{x}.folder"), "mlt");
        for container in ["pmtiles", "format", "encoding", "folder"] {
            repo.run(&format!("check {x}.{container}")).exits(code);
        }
    }
    repo.run("inspect 1.folder/3/4/2.mlt").exits(0).says("1 point");
    repo.write("1.folder/3/4/3.mvt", town()).run("check 1.folder").exits(2).says("has the extension of");
}

#[test]
fn a_plain_tile_that_starts_as_zlib_does_is_still_plain() {
    let repo = Repo::without_git();
    let with_text = |size: usize| mlt_tile(Point::new(1, 1), &[("k", PropValue::Str(Some("x".repeat(size))))]);
    let tile = (1..200).map(with_text).find(|tile| tile.starts_with(&[0x78, 0x01])).unwrap();
    repo.write("tile.mlt", tile).run("inspect tile.mlt").exits(0).says("1 point");
}

#[test]
fn a_layer_of_a_newer_version_is_refused_and_not_skipped() {
    let repo = Repo::without_git();
    let tile = [mlt_tile(Point::new(1, 1), &[]), vec![3, 2, 0, 0]].concat();
    repo.write("a.pmtiles", mlt_pmtiles(&Set::of("3/4/2", tile)));
    repo.run("digest a.pmtiles").exits(2).says("tile 3/4/2: cannot be decoded as MLT: layer 1 has version 2");
    repo.run("verify a.pmtiles").exits(1).says("layer 1 has version 2");
}

#[test]
fn a_damaged_tile_is_refused_or_read_but_never_crashes() {
    let repo = Repo::without_git();
    let properties = [("kind", PropValue::Str(Some("lake".into()))), ("depth", PropValue::I32(Some(-9)))];
    let whole = mlt_tile(MultiPolygon(vec![rings(&[square(0, 0, 99), hole(9, 9, 5)]); 3]), &properties);
    let mut refusals = 0;
    for (at, bit) in (0..whole.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut tile = whole.clone();
        tile[at] ^= 1 << bit;
        repo.write("a.pmtiles", mlt_pmtiles(&Set { compression: PLAIN, ..Set::of("3/4/2", tile) }));
        if let Err(error) = tilegate::digest(repo.path("a.pmtiles"), &tilegate::Options::new().root(repo.path(""))) {
            assert_eq!(error.kind(), tilegate::ErrorKind::Refused, "byte {at}, bit {bit}: {error}");
            refusals += 1;
        }
    }
    assert!(refusals > whole.len());
}
