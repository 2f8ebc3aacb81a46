//! The maps of `drift` and `diff`.

use crate::kit::*;

const CITY_TILES: [&str; 4] = ["12/2176/1492", "12/2177/1492", "12/2176/1493", "12/2177/1493"];

/// A lake and a named town in each of four tiles, under one tile that has a lake too.
fn city(edit: impl Fn(&str, Vec<Layer>) -> Vec<Layer>) -> Set {
    let lake = || layer("water", [polygon(&[square(500, 500, 3000)])]);
    let ground = || layer("land", [polygon(&[square(0, 0, 4096)])]);
    let mut set = Set::of("11/1088/746", tile(edit("11/1088/746", vec![ground(), lake()])));
    for (index, address) in CITY_TILES.into_iter().enumerate() {
        let town = points(&[[2000, 2000]]).with("name", format!("<Town {index}>").as_str());
        set = set.put(address, tile(edit(address, vec![ground(), lake(), layer("places", [town])])));
    }
    Set { zooms: [11, 12], ..set }
}

fn without_lake_in(address: &str) -> Set {
    city(|tile, mut layers| {
        if tile == address {
            layers.remove(1);
        }
        layers
    })
}

/// The maps of a page, each with its caption.
fn maps(page: &str) -> Vec<&str> {
    let figures = page.split("<figure").filter_map(|rest| Some(rest.split_once("</figure>")?.0));
    figures.filter(|figure| figure.contains("class=\"map\"")).collect()
}

#[test]
fn a_lake_that_is_gone_at_one_zoom_is_mapped_on_the_archive() {
    let repo = Repo::blessed(&city(|_, layers| layers));
    repo.archive("b", &without_lake_in("11/1088/746"));
    repo.run("drift b.pmtiles --html page.html").exits(1).says("layer-lost: water z11");
    let page = repo.read("page.html");
    let [map] = maps(&page)[..] else { panic!("{page}") };
    assert!(map.contains("water z11 (layer-lost), with every tile of z11 that differs"), "{map}");
    assert!(map.contains("1 tile in 11/1088/746, from lon,lat 11.25,43.71 to 11.43,43.83"), "{map}");
    assert!(map.contains("<image ") && map.contains("&lt;Town "));
}

#[test]
fn lost_labels_are_mapped_by_name() {
    let set = |count: i32| {
        let towns =
            (0..count).map(|n| points(&[[500 + n * 1000, 500 + n * 1000]]).with("name", format!("<T{n}>").as_str()));
        Set::of("3/4/2", tile([layer("places", towns)]))
    };
    let repo = Repo::blessed(&set(4));
    repo.archive("b", &set(2)).run("drift b.pmtiles --html page.html").exits(1);
    let page = repo.read("page.html");
    let [map] = maps(&page)[..] else { panic!("{page}") };
    assert_eq!(map.matches("<circle class=\"removed\"").count(), 2);
    assert!(map.contains(">&lt;T2&gt;</text>") && map.contains(">&lt;T3&gt;</text>") && !map.contains("T1"), "{map}");
}

#[test]
fn the_map_of_a_diff_has_the_pinned_tiles_and_the_names_of_places() {
    let repo = Repo::new();
    repo.write("corpus/a/manifest.toml", "[[tile]]\nz = 11\nx = 1088\ny = 746\n");
    repo.archive("a", &city(|_, layers| layers)).run("bless a.pmtiles").exits(0);
    repo.commit("bless").rotate(&without_lake_in(CITY_TILES[0]), "drain").remove("a.pmtiles");
    repo.run("diff HEAD~1 --html page.html").exits(1);
    let page = repo.read("page.html");
    let [map] = maps(&page)[..] else { panic!("{page}") };
    assert_eq!(map.matches("<image ").count(), 1);
    assert!((0..4).all(|n| map.contains(&format!(">&lt;Town {n}&gt;</text>"))), "{map}");
}
